// An article's releases: comparing any two, going back to one, and copying one into the draft.

import { articlePath, get } from "./api.js";
import { agreed, button, fill, h, labelled, modal } from "./dom.js";
import { differences } from "./findings.js";
import { Outcome, deliveries } from "./outcome.js";
import { t, when } from "./strings.js";

/** @type {(editor: import("./editor.js").Editor, rollBack: (body: object) => Promise<void>) => Promise<void>} */
export async function history(editor, rollBack) {
  await editor.refresh();
  const { work } = editor;
  const { slug, stateRevision, draftRevision } = work.article;
  const rows = h("ol", { class: "releases" });
  const shown = h("div");
  const failure = new Outcome();
  const from = h("select", { name: "from" });
  const to = h("select", { name: "to" }, h("option", { value: "" }, t("theDraft")));
  /** @type {(action: () => Promise<unknown>) => () => Promise<unknown>} */
  const guarded = (action) => () => action().catch((error) => failure.fail(error));
  /** @type {(from: string | number, to: string | number) => Promise<HTMLElement>} */
  const compare = async (from, to) =>
    differences((await get(articlePath(slug, `/diff?from=${from}${to && `&to=${to}`}`))).differences, work.locales);

  /** @type {(target: number) => Promise<void>} */
  async function goBack(target) {
    if (!(await agreed("rollback", h("p", {}, t("rollbackHelp", target)), await compare(stateRevision, target))))
      return;
    dialog.close();
    await rollBack({ toStateRevision: target, expectedStateRevision: stateRevision });
  }

  /** @type {(source: number) => Promise<void>} */
  async function copy(source) {
    if (work.changed.length > 0) return failure.say("conflict", t("saveFirst"));
    if (!(await agreed("restore", h("p", {}, t("restoreHelp", source))))) return;
    dialog.close();
    const done = await editor.outcome.send({
      method: "POST",
      path: articlePath(slug, `/releases/${source}/restore`),
      body: { expectedDraftRevision: draftRevision },
    });
    if (done) editor.outcome.say("done", t("saved", done.draftRevision));
    await editor.refresh();
  }

  /** @type {(release: Release) => HTMLElement} */
  function row({
    type,
    state,
    stateRevision: own,
    publishedRevision,
    time,
    tokenName,
    rolledBackTo,
    scheduled,
    rerendered,
  }) {
    const hasText = state === "published";
    const progress = h("div");
    const cause = rerendered ? "rerendered" : scheduled ? "bySchedule" : type;
    const what = rolledBackTo ? t("rolledBackTo", rolledBackTo) : t(cause);
    return h(
      "li",
      { "data-release": String(own) },
      h(
        "span",
        {},
        h("strong", {}, `${t("release", own)} · ${what}`),
        h("br"),
        t("releaseFacts", publishedRevision, when(time), tokenName),
      ),
      h(
        "span",
        { class: "buttons" },
        button("delivery", () => fill(progress, deliveries(slug, own))),
        hasText &&
          editor.may("write") &&
          button(
            "restore",
            guarded(() => copy(own)),
          ),
        hasText &&
          own !== stateRevision &&
          editor.may("publish") &&
          button(
            "rollback",
            guarded(() => goBack(own)),
          ),
      ),
      progress,
    );
  }

  let token = "";
  async function loadMore() {
    /** @type {{ releases: Release[], nextPageToken: string }} */
    const page = await get(articlePath(slug, `/releases?pageSize=10&pageToken=${token}`));
    rows.append(...page.releases.map(row));
    for (const select of [from, to])
      select.append(
        ...page.releases.map(({ stateRevision: own }) => h("option", { value: String(own) }, t("release", own))),
      );
    token = page.nextPageToken;
    more.hidden = !token;
  }
  const more = button("more", guarded(loadMore));
  const showChosen = guarded(async () => {
    const chosen = [from.value, to.value];
    const found = await compare(from.value, to.value);
    if (chosen[0] === from.value && chosen[1] === to.value) fill(shown, found);
  });
  from.onchange = to.onchange = showChosen;
  await loadMore();
  await showChosen();
  const dialog = modal(
    t("history"),
    failure.element,
    rows,
    more,
    h("div", { class: "filters" }, labelled(t("compareFrom"), from), labelled(t("compareTo"), to)),
    shown,
    h(
      "div",
      { class: "buttons" },
      button("close", () => dialog.close()),
    ),
  );
}
