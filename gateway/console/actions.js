// The editing screen's buttons. Each passes on the revisions that its dialog showed.

import { articlePath, ask } from "./api.js";
import { notify, send } from "./commands.js";
import { agreed, h } from "./dom.js";
import { eraseArticle } from "./erasing.js";
import { history } from "./history.js";
import { membershipNotice } from "./launching.js";
import { review, scheduleNotice, showLinks, showSchedule, transition } from "./publishing.js";
import { submit } from "./reviews.js";
import { mayWrite } from "./session.js";
import { t, when } from "./strings.js";

/** @typedef {import("./editor.js").Editor} Editor */

/** @type {(editor: Editor) => Promise<void>} */
async function share({ saver, work, signal }) {
  if (!(await saver.save())) return;
  const { slug, revision, locales } = work;
  const link = await ask(articlePath(slug, "/preview-link"), { expectedDraftRevision: revision });
  if (!signal.aborted) showLinks(link, locales, t("shareHelp", revision, when(link.expires)));
}

/** Asks about the article as it stands now, and answers that. @type {(editor: Editor, verb: string) => Promise<Article | undefined>} */
async function confirmed({ standing, signal }, verb) {
  const [article, membership] = await Promise.all([standing.refresh(), membershipNotice(standing.slug)]);
  if (!article || signal.aborted) return undefined;
  const help = h("p", {}, t(`${verb}Help`, article.slug));
  return (await agreed(verb, help, scheduleNotice(article), membership)) ? article : undefined;
}

/** @type {(editor: Editor) => Promise<void>} */
async function withdraw(editor) {
  const article = await confirmed(editor, "unpublish");
  if (!article) return;
  const { publishedRevision, stateRevision } = article;
  transition(editor, "unpublish", {
    expectedPublishedRevision: publishedRevision,
    expectedStateRevision: stateRevision,
  });
}

/** @type {(editor: Editor) => Promise<void>} */
async function cancel({ standing }) {
  const { slug, article } = standing;
  const call = { method: "DELETE", path: articlePath(slug, `/schedule?id=${article?.schedule?.id ?? 0}`) };
  const { answer, row } = await send({ verb: "cancelSchedule", subject: slug, call }, () => [t("cancelled")]);
  if (answer?.cancelled === false) row.remove();
  await standing.tryToRefresh();
  if (answer?.cancelled === false) notify("refused", t(standing.article?.schedule ? "scheduleReplaced" : "notPending"));
}

/** @type {(editor: Editor) => Promise<void>} */
async function remove(editor) {
  const { work, signal } = editor;
  if (!(await confirmed(editor, "delete"))) return;
  const call = { method: "DELETE", path: articlePath(work.slug, `?expectedDraftRevision=${work.revision}`) };
  if (!(await send({ verb: "delete", subject: work.slug, call }, () => [t("deleted")])).answer) return;
  work.rebase(0);
  editor.show();
  if (!signal.aborted) location.hash = "#/";
}

/** @type {(editor: Editor) => Promise<void>} */
async function discard(editor) {
  const warning = editor.saver.running && h("p", { class: "notice" }, t("saveUnderWay"));
  if (!(await agreed("discardChanges", h("p", {}, t("discardHelp")), warning))) return;
  editor.saver.stop();
  const { article } = editor.standing;
  editor.work.rebase(article?.draftRevision ?? 0, article?.draft);
  editor.show(true);
}

/**
 * @typedef {object} Action
 * @property {string} name
 * @property {string} needs A permission.
 * @property {(article: Article | undefined, hasUnsaved: boolean) => boolean} applies
 * @property {(session: Session) => boolean} [isOffered]
 * @property {(editor: Editor) => unknown} run
 * @property {string} [kind]
 */

/** @type {Action[]} */
export const ACTIONS = [
  { name: "save", needs: "write", applies: () => true, run: ({ saver }) => saver.save(), kind: "primary" },
  {
    name: "askForReview",
    needs: "write",
    isOffered: ({ requiresApproval }) => requiresApproval,
    applies: (article, hasUnsaved) =>
      hasUnsaved || Boolean(article?.hasUnpublishedChanges && !["waiting", "approved"].includes(article.reviewStatus)),
    run: submit,
    kind: "primary",
  },
  { name: "review", needs: "publish", applies: () => true, run: review, kind: "primary" },
  { name: "discardChanges", needs: "write", applies: (_, hasUnsaved) => hasUnsaved, run: discard },
  { name: "share", needs: "write", applies: Boolean, run: share },
  { name: "history", needs: "read", applies: Boolean, run: history },
  { name: "showSchedule", needs: "read", applies: (article) => Boolean(article?.schedule), run: showSchedule },
  { name: "cancelSchedule", needs: "publish", applies: (article) => Boolean(article?.schedule), run: cancel },
  { name: "unpublish", needs: "publish", applies: (article) => article?.state === "published", run: withdraw },
  {
    name: "delete",
    needs: "write",
    isOffered: (session) => mayWrite(session),
    applies: (article) => article?.state === "draft",
    run: remove,
  },
  { name: "erase", needs: "admin", applies: Boolean, run: eraseArticle },
];
