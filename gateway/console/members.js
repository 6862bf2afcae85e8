// One article of a launch as a row, with its differences. A launch may have 200, so they are fetched in turns and drawn when opened.

import { articlePath, find } from "./api.js";
import { differences } from "./differences.js";
import { button, fill, h, linkTo } from "./dom.js";
import { explain } from "./findings.js";
import { t } from "./strings.js";
import { Turns } from "./turns.js";

/** Up to this many members, the differences are open from the start. */
export const FEW = 10;
/** A browser has six connections to a server, and commands need some. */
export const requests = new Turns(3);

export class MemberRow {
  titles = h("span", { class: "titles" });
  badges = h("span", { class: "badges" });
  notes = h("div");
  /** Whether the server has answered for its differences. */
  isLoaded = false;
  #summary = h("summary", {}, t("whatChanges"));
  #shown = h("div");
  #fault = h("div", { class: "error", role: "alert" });
  /** Undefined if either side is no longer kept. @type {Comparison | undefined} */
  #compared;
  /** @type {Promise<void> | undefined} */
  #loading;

  /**
   * @param {{ slug: string, withdraw: boolean, revision: number }} member
   * @param {string} sides A comparison's query. It names revisions, so its answer never changes.
   * @param {Locale[]} locales
   * @param {AbortSignal} signal
   */
  constructor({ slug, withdraw, revision }, sides, locales, signal) {
    this.path = articlePath(slug, `/diff?${sides}`);
    this.locales = locales;
    this.signal = signal;
    this.changes = h("details", {}, this.#summary, this.#shown);
    this.changes.addEventListener("toggle", () => this.changes.open && this.load().then(() => this.#draw()));
    const kind = withdraw ? "unpublished" : "published";
    const what = withdraw ? t("memberWithdraws") : t("memberPublishes", revision);
    this.badges.append(h("span", { class: `badge ${kind}` }, what));
    const name = h("span", { class: "named" }, h("strong", {}, linkTo(slug)), this.titles);
    const heading = h("div", { class: "heading" }, name, this.badges);
    this.element = h("li", { "data-member": slug }, heading, this.notes, this.#fault, this.changes);
  }

  /** Never fails: the row then says why, and offers another try. @returns {Promise<void>} */
  load() {
    return (this.#loading ??= requests.take(() => this.#fetch()));
  }

  async #fetch() {
    if (this.signal.aborted) return;
    try {
      this.#compared = await find(this.path);
      this.isLoaded = true;
      fill(this.#fault);
      if (this.#compared?.differences.length === 0) this.#summary.textContent = t("noChange");
      this.#draw();
    } catch (error) {
      this.#loading = undefined;
      const retry = button("tryAgain", () => this.load());
      fill(this.#fault, ...explain(error), " ", retry);
    }
    this.element.dispatchEvent(new Event("compared", { bubbles: true }));
  }

  #draw() {
    if (!this.isLoaded || !this.changes.open || this.#shown.hasChildNodes()) return;
    const found = this.#compared?.differences;
    fill(this.#shown, found ? differences(found, this.locales) : h("p", {}, t("noLongerKept")));
  }
}

/** Opens the differences of every row in `list`, or closes them if all are open. @type {(list: HTMLElement) => HTMLElement} */
export const unfolder = (list) =>
  button("unfoldAll", () => {
    const all = [...list.querySelectorAll("details")];
    const isAnyClosed = all.some(({ open }) => !open);
    for (const details of all) details.open = isAnyClosed;
  });

/** How many are published and withdrawn. @type {(members: { withdraw?: boolean }[]) => string} */
export function tally(members) {
  const withdrawals = members.filter(({ withdraw }) => withdraw).length;
  return t("tally", members.length - withdrawals, withdrawals);
}
