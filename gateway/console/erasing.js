// Erasing an article, some of its releases or an upload, after showing what will go.

import { articlePath, ask, get, newKey } from "./api.js";
import { send } from "./commands.js";
import { button, h, labelled, linkTo, modal } from "./dom.js";
import { namedLink } from "./launching.js";
import { t } from "./strings.js";

/** An upload may have no name, or one that is hard to type, so this much of its hash confirms it. */
const HASH_TYPED = 8;

/** @typedef {import("./dom.js").Child} Child */

/** @type {import("./commands.js").Report} */
export const erasureReport = () => [t("erased"), h("a", { href: "#/erasures" }, t("erasures"))];

/** Nothing if there are none. @type {(label: string, named: Child[]) => Child} */
const naming = (label, named) => named.length > 0 && h("li", {}, label, ...named.flatMap((one) => [" ", one]));

/** Nothing if it has no points. @type {(title: string, ...points: Child[]) => Child} */
const section = (title, ...points) => points.some(Boolean) && h("div", {}, h("h3", {}, title), h("ul", {}, ...points));

/** Asks for `word` to be typed, which no stray click or key does. @type {(title: string, word: string, ...children: Child[]) => Promise<boolean>} */
function agreedInWriting(title, word, ...children) {
  const typed = h("input", { name: "confirmation", autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  const erase = button("eraseForGood", () => dialog.close("yes"), "primary");
  erase.disabled = true;
  typed.oninput = () => (erase.disabled = typed.value.trim() !== word);
  const close = button("close", () => dialog.close());
  const dialog = modal(
    title,
    ...children,
    h("p", { class: "notice blocked" }, t("erasureIsFinal")),
    labelled(t("typeToConfirm", word), typed),
    h("p", { class: "buttons" }, erase, close),
  );
  dialog.classList.add("erasing");
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/** @type {(found: Messages["CheckArticleErasureResponse"], launches: HTMLElement[]) => Child[]} */
function consequences(found, launches) {
  /** @type {(applies: boolean, text: string) => Child} */
  const point = (applies, text) => applies && h("li", {}, text);
  const uploads = found.uploads.map(({ name, sha256 }) => h("code", {}, name || sha256.slice(0, HASH_TYPED)));
  return [
    section(
      t("whatGoes"),
      point(found.draft, t("goesDraft")),
      point(found.earlierDrafts > 0, t("goesEarlierDrafts", found.earlierDrafts)),
      point(found.stateRevisions.length > 0, t("goesReleases", found.stateRevisions.join(", "))),
      point(true, t("goesKept")),
    ),
    section(
      t("whatFollows"),
      point(found.withdraws, t("erasureWithdraws")),
      point(found.schedule, t("erasureCancels")),
      naming(t("blocksLaunches"), launches),
    ),
    section(
      t("whatStays"),
      point(!found.draft, t("goesDraft")),
      naming(t("staysUploads"), uploads),
      naming(t("staysShared"), found.sharedWith.map(linkTo)),
      naming(t("staysChildren"), found.children.map(linkTo)),
    ),
  ];
}

/**
 * Answers once the erasure is under way, or has been declined. It is of the revisions that the dialog showed.
 * @param {string} slug
 * @param {number[]} stateRevisions With none, the whole article.
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>}
 */
async function erase(slug, stateRevisions, signal) {
  const verb = stateRevisions.length > 0 ? "eraseReleases" : "eraseArticle";
  /** @type {Messages["CheckArticleErasureResponse"]} */
  const found = await ask(articlePath(slug, "/erase/check"), { stateRevisions }, true);
  const launches = await Promise.all(found.launches.map(namedLink));
  if (signal.aborted) return false;
  if (!(await agreedInWriting(`${t(`verb_${verb}`)} · ${slug}`, slug, ...consequences(found, launches)))) return false;
  const seen = { expectedDraftRevision: found.draftRevision, expectedStateRevision: found.stateRevision };
  const body = { ...seen, stateRevisions };
  const call = { method: "POST", path: articlePath(slug, "/erase"), body, key: newKey(), isSlow: true };
  send({ verb, subject: slug, call }, erasureReport);
  return true;
}

/** @type {(editor: import("./editor.js").Editor) => Promise<void>} */
export async function eraseArticle({ work, signal }) {
  if (await erase(work.slug, [], signal)) location.hash = "#/";
}

/** @type {(slug: string, stateRevisions: number[], signal: AbortSignal) => Promise<boolean>} */
export const eraseReleases = async (slug, stateRevisions, signal) =>
  stateRevisions.length > 0 && erase(slug, stateRevisions, signal);

/** Answers whether it has been erased. @type {(sha256: string) => Promise<boolean>} */
export async function eraseUpload(sha256) {
  const path = `/v1/media/${sha256}`;
  /** @type {Messages["CheckMediaErasureResponse"]} */
  const { name, size, live, drafts } = await get(`${path}/erasure`);
  const word = sha256.slice(0, HASH_TYPED);
  const subject = name || word;
  const isAgreed = await agreedInWriting(
    `${t("verb_eraseUpload")} · ${subject}`,
    word,
    section(t("whatGoes"), h("li", {}, t("goesUpload", Math.ceil(size / 1024)))),
    section(
      t("whoUsesIt"),
      naming(t("usedLive"), live.map(linkTo)),
      naming(t("usedInDrafts"), drafts.map(linkTo)),
      live.length + drafts.length === 0 && h("li", {}, t("usedNowhere")),
    ),
  );
  if (!isAgreed) return false;
  const call = { method: "DELETE", path, key: newKey(), isSlow: true };
  const { state } = await send({ verb: "eraseUpload", subject, call }, erasureReport);
  return state.known === "committed";
}
