// The screen of the next launch: every collected article with its differences and findings, and the way to release them.

import { ask } from "./api.js";
import { Candidate } from "./candidates.js";
import { COLLECTED, collect, collected, intentFor, keyFor, launchName } from "./collection.js";
import { attempt, isUnderWay, send, watchCommands } from "./commands.js";
import { agreed, button, fill, h, labelled } from "./dom.js";
import { explain } from "./findings.js";
import { unsavedScreens } from "./kept.js";
import { launchReport } from "./launching.js";
import { FEW, tally, unfolder } from "./members.js";
import { showLinks, timeForm } from "./publishing.js";
import { t, when } from "./strings.js";

/** Changes that come this close together share one dry run. */
const GATHER = 100;

export class Composer {
  /** By slug. @type {Map<string, Candidate>} */
  #candidates = new Map();
  /** Whether the last dry run is of the collection as it is now. @type {"running" | "done" | "failed"} */
  #dryRun = "running";
  #turn = 0;
  #timer = 0;
  #name = h("input", { name: "launchName", maxlength: "300", value: launchName().read() ?? "" });
  #rows = h("ul", { class: "members" });
  #fault = h("div", { class: "error", role: "alert" });
  #verdict = h("div", { class: "verdict", role: "status" });
  #release = h("fieldset");
  #empty = h("p", {}, t("nothingCollected"), " ", h("a", { href: "#/" }, t("articles")));
  #filled = h("div");

  /** @param {Session} session @param {AbortSignal} signal Ends with the screen. */
  constructor(session, signal) {
    this.session = session;
    this.signal = signal;
  }

  /** @returns {Promise<HTMLElement>} */
  async open() {
    const { signal } = this;
    const { permissions } = this.session;
    this.#name.oninput = () => launchName().write(this.#name.value);
    this.#rows.addEventListener("compared", () => this.#showVerdict());
    addEventListener(COLLECTED, () => this.#checkSoon(), { signal });
    watchCommands(({ order }) => order.verb === "launch" && this.#showVerdict(), signal);
    if (permissions.includes("publish")) this.#release.append(timeForm("launchNow", (at) => this.#launch(at)));
    const tools = [
      button("checkAgain", () => this.#check()),
      unfolder(this.#rows),
      permissions.includes("write") && button("share", () => attempt(() => this.#share())),
      button("removeAll", () => this.#removeAll()),
    ];
    fill(
      this.#filled,
      h("p", { class: "hint" }, t("composeHelp")),
      h("div", { class: "filters" }, labelled(t("launchName"), this.#name), h("div", { class: "buttons" }, ...tools)),
      h("div", { class: "release" }, h("div", {}, this.#verdict, this.#fault), this.#release),
      this.#rows,
    );
    await this.#check();
    const heading = h("div", { class: "heading" }, h("h1", {}, t("nextLaunch")));
    return h("div", { class: "narrow" }, heading, this.#empty, this.#filled);
  }

  /** @returns {LaunchItem[]} */
  get #items() {
    return [...this.#candidates.values()].map(({ item }) => item);
  }

  #checkSoon() {
    this.#turn++;
    this.#dryRun = "running";
    this.#showVerdict();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.signal.aborted || this.#check(), GATHER);
  }

  /** A dry run of the revisions on screen, and of the newest for an article that is not there yet. */
  async #check() {
    const turn = ++this.#turn;
    for (const [slug, { item }] of this.#candidates)
      if (intentFor(slug) !== (item.withdraw ? "withdraw" : "publish")) this.#drop(slug);
    const items = collected().map(
      (slug) => this.#candidates.get(slug)?.item ?? { slug, withdraw: intentFor(slug) === "withdraw" },
    );
    this.#empty.hidden = items.length > 0;
    this.#filled.hidden = items.length === 0;
    this.#dryRun = "running";
    this.#showVerdict();
    if (items.length === 0) return;
    try {
      /** @type {Messages["CheckLaunchResponse"]} */
      const found = await ask("/v1/launches/check", { items }, true);
      if (turn !== this.#turn) return;
      this.#show(found.items);
      this.#dryRun = "done";
      fill(this.#fault);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#dryRun = "failed";
      fill(this.#fault, ...explain(error));
    }
    this.#showVerdict();
  }

  /** @param {string} slug */
  #drop(slug) {
    this.#candidates.get(slug)?.row.element.remove();
    this.#candidates.delete(slug);
  }

  /** Rows that are there stay where they are, so that none loses the focus. @param {CheckedItem[]} items */
  #show(items) {
    const unsaved = unsavedScreens();
    const earlier = this.#candidates;
    this.#candidates = new Map();
    items.forEach((checked, place) => {
      const { slug } = checked;
      const candidate = earlier.get(slug) ?? new Candidate(checked, this.session.locales, this.signal);
      this.#candidates.set(slug, candidate);
      candidate.show(checked, unsaved.has(`#/articles/${slug}`), () => this.#lookAgain(slug));
      if (earlier.has(slug)) return;
      candidate.row.changes.open = items.length <= FEW;
      this.#rows.insertBefore(candidate.row.element, this.#rows.children[place] ?? null);
    });
  }

  /** Goes on to the article's newest revisions, and opens their differences. @param {string} slug */
  async #lookAgain(slug) {
    this.#drop(slug);
    await this.#check();
    const row = this.#candidates.get(slug)?.row;
    if (!row) return;
    row.changes.open = true;
    row.changes.querySelector("summary")?.focus();
  }

  /** Why it cannot be released just now. Empty if it can. @returns {string} */
  get #obstacle() {
    const candidates = [...this.#candidates.values()];
    const refused = candidates.filter(({ reason }) => reason).length;
    const loaded = candidates.filter(({ row }) => row.isLoaded).length;
    if (isUnderWay("launch")) return t("launchUnderWay");
    if (this.#dryRun !== "done") return t(this.#dryRun === "running" ? "checking" : "notChecked");
    if (refused > 0) return t("notReady", refused);
    return loaded < candidates.length ? t("comparing", loaded, candidates.length) : "";
  }

  #showVerdict() {
    const obstacle = this.#obstacle;
    const first = this.#rows.querySelector(".refused");
    const jump = first && button("showRefused", () => first.querySelector("a")?.focus(), "quiet");
    const verdict = h("strong", { class: obstacle ? "warning" : "done" }, obstacle || t("launchReady"));
    fill(this.#verdict, h("div", {}, tally(this.#items)), verdict, " ", jump ?? undefined);
    this.#release.disabled = obstacle !== "";
  }

  async #share() {
    const link = await ask("/v1/launches/preview-link", { items: this.#items }, true);
    if (!this.signal.aborted) showLinks(link, this.session.locales, t("shareLaunchHelp", when(link.expires)));
  }

  async #removeAll() {
    if (await agreed("removeAll", h("p", {}, t("removeAllHelp")))) collect(collected().map((slug) => [slug, ""]));
  }

  /** @param {string} [at] */
  async #launch(at) {
    if (this.#obstacle) return;
    const name = this.#name.value.trim();
    const body = { items: this.#items, name, at };
    const help = at ? t("scheduleLaunchHelp", when(at)) : t("launchNowHelp");
    const what = h("p", {}, h("strong", {}, name || t("unnamedLaunch")), h("br"), tally(body.items));
    if (!(await agreed(at ? "schedule" : "launchNow", what, h("p", {}, help)))) return;
    const call = { method: "POST", path: "/v1/launches", body, key: keyFor(body), isSlow: true };
    const { answer } = await send({ verb: "launch", subject: name || t("unnamedLaunch"), call }, launchReport);
    if (this.signal.aborted) return;
    if (answer) location.hash = `#/launches/${answer.id}`;
    else await this.#check();
  }
}
