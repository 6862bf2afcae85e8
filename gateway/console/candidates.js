// A collected article on the launch screen. It keeps the revisions that it was made with, which are the ones that it shows.

import { articlePath, find } from "./api.js";
import { collect } from "./collection.js";
import { button, fill, h, inLanguage } from "./dom.js";
import { findings, reasonText } from "./findings.js";
import { MemberRow, requests } from "./members.js";
import { scheduleNotice } from "./publishing.js";
import { t } from "./strings.js";

export class Candidate {
  /** What the last dry run would refuse it with. */
  reason = "";
  #found = h("div");
  #schedule = h("div");

  /** @param {CheckedItem} checked @param {Locale[]} locales @param {AbortSignal} signal */
  constructor({ slug, withdraw, draftRevision, publishedRevision, stateRevision, reason }, locales, signal) {
    const expected = withdraw
      ? { expectedPublishedRevision: publishedRevision }
      : { expectedDraftRevision: draftRevision };
    /** @type {LaunchItem} */
    this.item = { slug, withdraw, ...expected, expectedStateRevision: stateRevision };
    const revision = withdraw ? publishedRevision : draftRevision;
    const sides = `from=${stateRevision}&${withdraw ? "to=0" : `toDraft=${draftRevision}`}`;
    this.row = new MemberRow({ slug, withdraw, revision }, sides, locales, signal);
    this.row.notes.append(this.#found, this.#schedule);
    this.row.changes.hidden = reason === "NOT_FOUND";
    const remove = button("remove", () => collect([[slug, ""]]));
    remove.ariaLabel = `${t("remove")} · ${slug}`;
    this.row.badges.append(remove);
    this.row.load();
    // The titles and a schedule only inform, so the launch does not wait for them.
    requests.take(() => this.#describe()).catch(() => undefined);
  }

  async #describe() {
    const { locales, signal, titles } = this.row;
    if (signal.aborted) return;
    /** @type {Article | undefined} */
    const article = await find(articlePath(this.item.slug));
    fill(
      titles,
      ...locales.map((locale) => h("span", inLanguage(locale), article?.draft.editions[locale.code]?.title)),
    );
    fill(this.#schedule, scheduleNotice(article));
  }

  /** @param {CheckedItem} checked @param {boolean} hasUnsaved @param {() => unknown} lookAgain */
  show(checked, hasUnsaved, lookAgain) {
    const { reason } = checked;
    this.reason = reason;
    this.row.element.classList.toggle("refused", reason !== "");
    const again = reason.endsWith("_STALE") && button("lookAgain", lookAgain);
    fill(
      this.#found,
      reason && h("p", { class: "error" }, h("strong", {}, reasonText(reason)), " ", again),
      h("ul", { class: "findings" }, ...findings(checked, true)),
      hasUnsaved && !checked.withdraw && h("p", { class: "notice" }, t("unsavedNotLaunched")),
    );
  }
}
