// Signs in, and shows the screen that the address names.

import { auditTrail } from "./audit.js";
import { collectionLink } from "./collecting.js";
import { attempt, showInterrupted, tray } from "./commands.js";
import { Composer } from "./composing.js";
import { agreed, button, fill, h, otherLanguage } from "./dom.js";
import { Editor } from "./editor.js";
import { erasureReport } from "./erasing.js";
import { erasures } from "./erasures.js";
import { explain } from "./findings.js";
import { forgetWhenErased } from "./forgetting.js";
import { unsavedScreens } from "./kept.js";
import { LaunchScreen } from "./launch.js";
import { launches } from "./launches.js";
import { launchReport } from "./launching.js";
import { list } from "./list.js";
import { library } from "./media.js";
import { previewLinks, sessions } from "./passes.js";
import { report } from "./reports.js";
import { ReviewScreen } from "./reviewing.js";
import { waitingForMe } from "./reviews.js";
import { currentSession, expiryNotice, signOut, user } from "./session.js";
import { language, t } from "./strings.js";
import { Translation } from "./translate.js";
import { tree } from "./tree.js";

/** The label of each screen that is not named after an article. @type {Record<string, string>} */
const TITLES = {
  tree: "pages",
  media: "media",
  launch: "nextLaunch",
  launches: "launches",
  erasures: "erasures",
  reviews: "waitingForMe",
  links: "previewLinks",
  sessions: "sessions",
  audit: "audit",
};

const [bar, view] = [...document.querySelectorAll("#bar, #view")];
let screen = new AbortController();
/** @type {Editor | undefined} */
let editing;

/** @returns {Promise<void>} */
async function leave() {
  const unsaved = [...unsavedScreens().values()];
  if (unsaved.length === 0 || (await agreed("signOut", h("p", {}, t("signOutHelp", unsaved.join(", "))))))
    await signOut();
}

/** @param {Session} [session] */
function showBar(session) {
  /** @type {(permission: string, ...names: string[]) => string[][]} */
  const given = (permission, ...names) =>
    session?.permissions.includes(permission) ? names.map((name) => [`#/${name}`, TITLES[name]]) : [];
  const screens = [
    ["#/", "articles"],
    ...(session?.requiresApproval ? given("review", "reviews") : []),
    ["#/tree", "pages"],
    ["#/media", "media"],
    ["#/launches", "launches"],
    ...given("write", "links"),
    ...given("admin", "erasures", "sessions", "audit"),
  ];
  const here = location.hash.split("?")[0] || "#/";
  const links = screens.map(([href, name]) => h("a", { href, "aria-current": href === here && "page" }, t(name)));
  const site = session && h("a", { href: session.baseUrl, target: "_blank" }, t("site"));
  fill(
    bar,
    h("nav", {}, h("strong", {}, "Diptych"), ...links, site, session && collectionLink(here === "#/launch")),
    h("div", { class: "buttons" }, session?.name, otherLanguage(), session && button("signOut", () => attempt(leave))),
  );
}

/** The screen's name, and a slug or a launch's ID, and a locale. @returns {string[]} */
const address = () => /^#\/(\w+)(?:\/([\w-]+))?(?:\/([\w-]+))?/.exec(location.hash)?.slice(1) ?? [];

/** @type {(session: Session, signal: AbortSignal) => Promise<HTMLElement>} */
async function open(session, signal) {
  const [name, slug, locale] = address();
  document.title = `${slug ?? t(TITLES[name] ?? "articles")} · Diptych`;
  const translated = session.locales.find(({ code }) => code === locale);
  if (name === "translate" && translated) return new Translation(session, slug, translated, signal).open();
  if (name === "tree") return tree(session);
  if (name === "media") return library(session);
  if (name === "launch") return new Composer(session, signal).open();
  if (name === "launches") return slug ? new LaunchScreen(session, slug, signal).open() : launches(session);
  if (name === "review" && slug) return new ReviewScreen(session, slug).open();
  if (name === "reviews") return waitingForMe(session);
  if (name === "links") return previewLinks();
  if (name === "sessions") return sessions();
  if (name === "audit") return auditTrail();
  if (name === "erasures") return erasures();
  if (name !== "articles" || !slug) return list(session);
  const editor = new Editor(session, slug, signal);
  await editor.open();
  if (!signal.aborted) editing = editor;
  return editor.element;
}

/** @type {(locales: Locale[]) => import("./commands.js").Report} */
const anyReport = (locales) => (answer, order) => {
  if (["launch", "rollbackLaunch"].includes(order.verb)) return launchReport(answer, order);
  return (order.verb.startsWith("erase") ? erasureReport : report(locales))(answer, order);
};

/** Opens the screen anew if it may have the erased text. @param {import("./forgetting.js").Erased} erased */
function dropErased({ slug, isWhole }) {
  const [name, shown] = address();
  const isOfOneArticle = ["articles", "translate", "review"].includes(name);
  if (name === "media" || (isOfOneArticle && shown !== slug)) return;
  if (isOfOneArticle && isWhole) history.replaceState(null, "", "#/");
  fill(view);
  route();
}

async function route() {
  screen.abort();
  editing = undefined;
  const { signal } = (screen = new AbortController());
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  // The last screen must take no more typing.
  view.toggleAttribute("inert", true);
  try {
    const isFirst = user === undefined;
    const session = await currentSession();
    if (isFirst) showInterrupted(anyReport(session.locales));
    const shown = await open(session, signal);
    if (signal.aborted) return;
    showBar(session);
    fill(view, shown);
  } catch (error) {
    if (signal.aborted) return;
    fill(view, h("p", { class: "notice" }, ...explain(error)), button("tryAgain", route));
  }
  view.toggleAttribute("inert", false);
  view.querySelectorAll("[data-shown]").forEach((element) => element.dispatchEvent(new Event("shown")));
}

document.documentElement.lang = language;
view.before(expiryNotice());
document.body.append(tray);
showBar();
forgetWhenErased(dropErased);
addEventListener("hashchange", async ({ oldURL, newURL }) => {
  if (editing && !editing.isKept) {
    history.replaceState(null, "", oldURL);
    if (!(await agreed("discard", h("p", {}, t("notKept"))))) return;
    history.replaceState(null, "", newURL);
  }
  route();
});
route();
