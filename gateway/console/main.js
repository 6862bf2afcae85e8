// Signs in, and shows the screen that the address names.

import { get, once } from "./api.js";
import { agreed, button, fill, h, otherLanguage } from "./dom.js";
import { Editor } from "./editor.js";
import { list } from "./list.js";
import { Outcome } from "./outcome.js";
import { language, t } from "./strings.js";

const [bar, view] = [...document.querySelectorAll("#bar, #view")];
let screen = new AbortController();
/** @type {Editor | undefined} */
let editing;

/** @param {Session} [session] */
function showBar(session) {
  const signOut = button("signOut", () =>
    once({ method: "DELETE", path: "/console/session" }).then(() => location.reload()),
  );
  fill(
    bar,
    h(
      "nav",
      {},
      h("strong", {}, "Diptych"),
      h("a", { href: "#/" }, t("articles")),
      session && h("a", { href: session.baseUrl, target: "_blank" }, t("site")),
    ),
    h("div", { class: "buttons" }, session?.name, otherLanguage(), session && signOut),
  );
}

async function route() {
  screen.abort();
  editing = undefined;
  const { signal } = (screen = new AbortController());
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  const slug = /^#\/articles\/([a-z0-9-]+)$/.exec(location.hash)?.[1];
  document.title = `${slug ?? t("articles")} · Diptych`;
  try {
    /** @type {Session} */
    const session = { ...(await get("/v1/caller")), ...(await get("/v1/locales")) };
    const editor = slug && new Editor(session, slug, signal);
    if (editor) await editor.open();
    const shown = editor ? editor.element : await list(session);
    if (signal.aborted) return;
    editing = editor || undefined;
    showBar(session);
    fill(view, shown);
  } catch (error) {
    const outcome = new Outcome();
    outcome.fail(error);
    fill(view, outcome.element, button("tryAgain", route));
  }
}

document.documentElement.lang = language;
showBar();
addEventListener("hashchange", async ({ oldURL, newURL }) => {
  if (editing && !editing.isKept) {
    history.replaceState(null, "", oldURL);
    if (!(await agreed("discard", h("p", {}, t("notKept"))))) return;
    history.replaceState(null, "", newURL);
  }
  route();
});
route();
