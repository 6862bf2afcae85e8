// Asking for a review, and the list of drafts that wait for one.

import { articlePath } from "./api.js";
import { send } from "./commands.js";
import { agreed, h, inLanguage, labelled } from "./dom.js";
import { PagedList } from "./paged.js";
import { t, when } from "./strings.js";

/** The look of each status. @type {Record<string, string>} */
const KINDS = { waiting: "scheduled", approved: "published", rejected: "unpublished", outdated: "changed" };

/** @type {(slug: string, status: string) => HTMLElement | undefined} */
export const reviewBadge = (slug, status) =>
  KINDS[status]
    ? h("a", { class: `badge ${KINDS[status]}`, href: `#/review/${slug}` }, t(`review_${status}`))
    : undefined;

/** @type {(name: string) => HTMLTextAreaElement} */
export const commentBox = (name) => h("textarea", { name, rows: "3", maxlength: "4000" });

/** @type {(editor: import("./editor.js").Editor) => Promise<void>} */
export async function submit({ saver, work, standing, signal }) {
  if (!(await saver.save()) || signal.aborted) return;
  const { slug, revision } = work;
  const comment = commentBox("comment");
  const help = h("p", {}, t("submitHelp", revision));
  if (!(await agreed("submitForReview", help, labelled(t("wordToReviewer"), comment)))) return;
  const body = { expectedDraftRevision: revision, comment: comment.value };
  const call = { method: "POST", path: articlePath(slug, "/review"), body };
  await send({ verb: "submitForReview", subject: slug, call }, () => [t("submitted")]);
  await standing.tryToRefresh();
}

/** @type {(locales: Locale[]) => (review: Review) => HTMLElement} */
const row =
  (locales) =>
  ({ slug, titles, draftRevision, submittedBy, submittedAt }) => {
    const named = locales.filter(({ code }) => titles[code]).map((one) => h("span", inLanguage(one), titles[one.code]));
    return h(
      "li",
      {},
      h("a", { class: "titles", href: `#/review/${slug}` }, ...named, h("small", {}, slug)),
      h("small", {}, t("submittedBy", draftRevision, submittedBy, when(submittedAt))),
    );
  };

/** @param {Session} session @returns {Promise<HTMLElement>} */
export async function waitingForMe({ locales }) {
  const list = new PagedList("reviews", row(locales), t("nothingWaits"));
  await list.show({ only: "mine" });
  const heading = h("div", { class: "heading" }, h("h1", {}, t("waitingForMe")));
  return h("div", { class: "narrow" }, heading, h("p", { class: "hint" }, t("waitingHelp")), list.element);
}
