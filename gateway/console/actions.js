// The editing screen's buttons. Each passes on the revisions that the editor was shown.

import { articlePath, get, newKey, once } from "./api.js";
import { agreed, button, h, labelled, modal } from "./dom.js";
import { differences, findings } from "./findings.js";
import { history } from "./history.js";
import { deliveries } from "./outcome.js";
import { t, when } from "./strings.js";

/** @typedef {import("./editor.js").Editor} Editor */

/** @type {(editor: Editor, verb: string, body: object) => Promise<void>} */
async function transition(editor, verb, body) {
  const { outcome, work } = editor;
  const done = await outcome.send({
    method: "POST",
    path: articlePath(work.article.slug, `/${verb}`),
    body,
    key: newKey(),
  });
  if (done) {
    const isLive = done.articleState === "published";
    const links = work.locales
      .filter(() => isLive)
      .map(({ code, name, tag }) => h("a", { href: done.urls[code], target: "_blank", lang: tag }, name));
    outcome.say(
      "live",
      t(isLive ? "live" : "withdrawn"),
      ...links,
      deliveries(work.article.slug, done.committedStateRevision),
    );
  }
  // The outcome stands, whether or not the screen can be brought up to date.
  await editor.refresh().catch(() => undefined);
}

/** @type {(editor: Editor) => Promise<void>} */
async function review(editor) {
  if (!(await editor.save())) return;
  const { slug } = editor.work.article;
  /** @type {Comparison} */
  const compared = await get(articlePath(slug, "/diff"));
  const body = { expectedDraftRevision: compared.draftRevision, expectedStateRevision: compared.stateRevision };
  /** @type {Findings} */
  const found = await once({ method: "POST", path: articlePath(slug, "/check"), body });
  await editor.refresh();

  const time = h("input", { type: "datetime-local", name: "at", required: true });
  const now = button(
    "publishNow",
    () => {
      dialog.close();
      return transition(editor, "publish", body);
    },
    "primary",
  );
  const later = button("schedule", async () => {
    if (!time.reportValidity()) return;
    dialog.close();
    const call = {
      method: "POST",
      path: articlePath(slug, "/schedule"),
      body: {
        ...body,
        at: new Date(time.value).toISOString(),
        expectedScheduleVersion: editor.work.article.scheduleVersion,
      },
      key: newKey(),
    };
    const done = await editor.outcome.send(call);
    if (done?.pending)
      editor.outcome.say("done", t("scheduledFor", done.schedule.draftRevision, when(done.schedule.at)));
    else if (done) editor.outcome.say("conflict", t("notPending"));
    await editor.refresh().catch(() => undefined);
  });
  const choices =
    found.violations.length > 0
      ? [h("strong", { class: "error" }, t("DRAFT_INVALID"))]
      : [now, labelled(t("orAt", Intl.DateTimeFormat().resolvedOptions().timeZone), time), later];
  const dialog = modal(
    t("reviewTitle", compared.draftRevision),
    h("ul", { class: "findings" }, ...findings(found, true)),
    editor.work.article.schedule && h("p", { class: "notice" }, t("replacesSchedule")),
    differences(compared.differences, editor.work.locales),
    h(
      "div",
      { class: "buttons" },
      ...choices,
      button("close", () => dialog.close()),
    ),
  );
}

/** @type {(editor: Editor) => Promise<void>} */
async function share(editor) {
  if (!(await editor.save())) return;
  const { article, locales } = editor.work;
  const link = await once({
    method: "POST",
    path: articlePath(article.slug, "/preview-link"),
    body: { expectedDraftRevision: article.draftRevision },
  });
  const rows = locales.map(({ code, name }) => {
    const address = location.origin + link.paths[code];
    return h(
      "div",
      { class: "source" },
      labelled(name, h("input", { readonly: true, value: address })),
      h("a", { href: address, target: "_blank" }, t("open")),
    );
  });
  const dialog = modal(
    t("share"),
    h("p", {}, t("shareHelp", article.draftRevision, when(link.expires))),
    ...rows,
    button("close", () => dialog.close()),
  );
}

/** @type {(editor: Editor) => Promise<void>} */
async function withdraw(editor) {
  const { publishedRevision, stateRevision } = editor.work.article;
  if (!(await agreed("unpublish", h("p", {}, t("unpublishHelp"))))) return;
  await transition(editor, "unpublish", {
    expectedPublishedRevision: publishedRevision,
    expectedStateRevision: stateRevision,
  });
}

/** @type {(editor: Editor) => Promise<void>} */
async function cancel(editor) {
  const { slug, schedule } = editor.work.article;
  const done = await editor.outcome.send({ method: "DELETE", path: articlePath(slug, `/schedule?id=${schedule?.id}`) });
  if (done) editor.outcome.say("done", t(done.cancelled ? "cancelled" : "notPending"));
  await editor.refresh();
}

/** @type {(editor: Editor) => Promise<void>} */
async function remove({ work, outcome }) {
  const { slug, draftRevision } = work.article;
  if (!(await agreed("delete", h("p", {}, t("deleteHelp"))))) return;
  if (!(await outcome.send({ method: "DELETE", path: articlePath(slug, `?expectedDraftRevision=${draftRevision}`) })))
    return;
  localStorage.removeItem(work.key);
  location.hash = "#/";
}

/** @type {{ name: string, needs: string, applies: (article: Article) => boolean, run: (editor: Editor) => unknown, kind?: string }[]} */
export const ACTIONS = [
  { name: "save", needs: "write", applies: () => true, run: (editor) => editor.save(), kind: "primary" },
  { name: "review", needs: "publish", applies: () => true, run: review, kind: "primary" },
  { name: "share", needs: "write", applies: ({ draftRevision }) => draftRevision > 0, run: share },
  {
    name: "history",
    needs: "read",
    applies: ({ stateRevision }) => stateRevision > 0,
    run: (editor) => history(editor, (body) => transition(editor, "rollback", body)),
  },
  { name: "cancelSchedule", needs: "publish", applies: ({ schedule }) => Boolean(schedule), run: cancel },
  { name: "unpublish", needs: "publish", applies: ({ state }) => state === "published", run: withdraw },
  {
    name: "delete",
    needs: "write",
    applies: ({ state, draftRevision }) => state === "draft" && draftRevision > 0,
    run: remove,
  },
];
