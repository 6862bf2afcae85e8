// Reviewing a draft, and publishing it now or later.

import { articlePath, ask, find, get, newKey } from "./api.js";
import { send } from "./commands.js";
import { differences } from "./differences.js";
import { button, copyable, h, labelled, modal, panel } from "./dom.js";
import { findings } from "./findings.js";
import { membershipNotice } from "./launching.js";
import { report } from "./reports.js";
import { t, when } from "./strings.js";

/** @typedef {import("./editor.js").Editor} Editor */

/** It goes on whatever becomes of the screen. @type {(editor: Editor, verb: string, body: object) => Promise<void>} */
export async function transition({ work, standing }, verb, body) {
  const call = { method: "POST", path: articlePath(work.slug, `/${verb}`), body, key: newKey() };
  await send({ verb, subject: work.slug, call }, report(work.locales));
  await standing.tryToRefresh();
}

/** @type {(article?: Article) => HTMLElement | undefined} */
export const scheduleNotice = (article) =>
  article?.schedule &&
  h("p", { class: "notice" }, t("dropsSchedule", article.schedule.draftRevision, when(article.schedule.at)));

/** A preview link in each language. @type {(link: { paths: Record<string, string>, origin: string }, locales: Locale[], help: string) => void} */
export function showLinks({ paths, origin }, locales, help) {
  const rows = locales
    .filter(({ code }) => paths[code])
    .map(({ code, name }) => {
      const address = (origin || location.origin) + paths[code];
      const open = h("a", { href: address, target: "_blank" }, t("open"));
      return h("div", { class: "source" }, ...copyable(name, address), open);
    });
  panel(t("share"), h("p", {}, help), ...rows);
}

/**
 * A time to publish at, and the one button that goes with it.
 * @param {string | undefined} now The button's name while no time is given. Without it, a time is needed.
 * @param {(at?: string) => void} go Gets no time for "now".
 * @returns {HTMLElement}
 */
export function timeForm(now, go) {
  const mayBeNow = now !== undefined;
  const time = h("input", { type: "datetime-local", name: "at", max: "9998-12-31T23:59" });
  const submit = h("button", { class: "primary" });
  const fault = h("span", { class: "error", role: "alert" });
  const label = t(mayBeNow ? "orAt" : "newTime", Intl.DateTimeFormat().resolvedOptions().timeZone);
  const form = h("form", { class: "buttons", novalidate: true }, labelled(label, time), submit, fault);
  const isNow = () => mayBeNow && !time.value && !time.validity.badInput;
  const name = () => {
    submit.name = now && isNow() ? now : "schedule";
    submit.textContent = t(submit.name);
  };
  for (const type of ["input", "keyup", "change"]) time.addEventListener(type, name);
  name();
  form.onsubmit = (event) => {
    event.preventDefault();
    const at = new Date(time.value);
    fault.textContent = "";
    if (isNow()) go();
    else if (!time.validity.valid || Number.isNaN(at.getTime())) fault.textContent = t("code_malformed_at");
    else if (at.getTime() <= Date.now()) fault.textContent = t("code_past");
    else go(at.toISOString());
  };
  return form;
}

/** @type {(editor: Editor) => Promise<void>} */
export async function review(editor) {
  const { saver, standing, work, signal } = editor;
  if (!(await saver.save())) return;
  /** @type {Comparison} */
  const compared = await get(articlePath(work.slug, "/diff"));
  const seen = { expectedDraftRevision: compared.draftRevision, expectedStateRevision: compared.stateRevision };
  /** @type {Findings} */
  const found = await ask(articlePath(work.slug, "/check"), seen);
  const [article, membership] = await Promise.all([standing.refresh(), membershipNotice(work.slug)]);
  if (signal.aborted) return;

  const form = timeForm("publishNow", (at) => {
    dialog.close();
    if (at) transition(editor, "schedule", { ...seen, at, expectedScheduleVersion: article?.scheduleVersion });
    else transition(editor, "publish", seen);
  });
  /** @type {import("./findings.js").Jump} */
  const jump = ({ field, line }) => {
    dialog.close();
    editor.panes.find(({ markdown }) => field.endsWith(markdown.path))?.box.goTo(line ?? 1);
  };
  const isUnapproved = found.warnings.some(({ code }) => code === "approval_required");
  const obstacle = found.violations.length > 0 ? "DRAFT_INVALID" : isUnapproved && "APPROVAL_REQUIRED";
  const choice = obstacle ? h("strong", { class: "error" }, t(obstacle)) : form;
  const close = button("close", () => dialog.close());
  const dialog = modal(
    t("reviewTitle", work.slug, compared.draftRevision),
    h("ul", { class: "findings" }, ...findings(found, true, jump)),
    scheduleNotice(article),
    membership,
    differences(compared.differences, work.locales),
    h("div", { class: "buttons" }, choice, close),
  );
}

/** What the pending schedule will publish, and a way to move it. @type {(editor: Editor) => Promise<void>} */
export async function showSchedule(editor) {
  const { standing, work, signal } = editor;
  const article = await standing.refresh();
  if (!article?.schedule) return;
  const { draftRevision, at } = article.schedule;
  /** @type {Comparison | undefined} */
  const compared = await find(articlePath(work.slug, `/diff?toDraft=${draftRevision}`));
  if (signal.aborted) return;
  const form = timeForm(undefined, (later) => {
    dialog.close();
    const seen = { expectedDraftRevision: draftRevision, expectedStateRevision: article.stateRevision };
    const body = { ...seen, at: later, keepText: true, expectedScheduleVersion: article.scheduleVersion };
    transition(editor, "schedule", body);
  });
  const close = button("close", () => dialog.close());
  const dialog = modal(
    `${work.slug} · ${t("scheduledFor", draftRevision, when(at))}`,
    compared ? differences(compared.differences, work.locales) : h("p", {}, t("noLongerKept")),
    h("div", { class: "buttons" }, editor.may("publish") && form, close),
  );
}
