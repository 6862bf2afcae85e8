// The screen of one launch that has been asked for: its members, and cancelling it or rolling it back.

import { ask, newKey } from "./api.js";
import { tryToCollect } from "./collecting.js";
import { attempt, notify, send } from "./commands.js";
import { agreed, button, fill, h } from "./dom.js";
import { reasonText } from "./findings.js";
import {
  blockers,
  factsOf,
  getLaunch,
  launchLink,
  launchPath,
  launchReport,
  nameOf,
  statusBadge,
  watchLaunch,
} from "./launching.js";
import { FEW, MemberRow, unfolder } from "./members.js";
import { showLinks } from "./publishing.js";
import { t, when } from "./strings.js";

/** The query that compares what was live with what the launch has made live, or would. @type {(member: LaunchMember) => string} */
function sidesOf({ withdraw, revision, previousStateRevision, committedStateRevision, articleState }) {
  const planned = withdraw ? "to=0" : `toDraft=${revision}`;
  return `from=${previousStateRevision}&${articleState ? `to=${committedStateRevision}` : planned}`;
}

export class LaunchScreen {
  #head = h("div");
  #rows = h("ul", { class: "members" });
  #outdated = h("p", { class: "notice", hidden: true }, t("mayBeOutdated"));
  /** As it is on screen. */
  #shown = "";
  #shownMembers = "";

  /** @param {Session} session @param {string} id @param {AbortSignal} signal Ends with the screen. */
  constructor(session, id, signal) {
    this.session = session;
    this.id = id;
    this.signal = signal;
  }

  /** @returns {Promise<HTMLElement>} */
  async open() {
    this.#show(await getLaunch(this.id));
    watchLaunch(
      this.id,
      () => !this.signal.aborted,
      (launch) => this.#show(launch),
    );
    return h("div", { class: "narrow" }, this.#head, this.#outdated, this.#rows);
  }

  /** @param {Launch} [launch] Undefined while it cannot be read. */
  #show(launch) {
    this.#outdated.hidden = Boolean(launch);
    if (!launch || this.signal.aborted || JSON.stringify(launch) === this.#shown) return;
    this.#shown = JSON.stringify(launch);
    const { status, rollbackOf, rolledBackBy, items } = launch;
    document.title = `${nameOf(launch)} · Diptych`;
    fill(
      this.#head,
      h("div", { class: "heading launch" }, h("h1", {}, nameOf(launch)), statusBadge(launch)),
      h("p", { class: "hint" }, factsOf(launch)),
      status === "blocked" &&
        h("div", { class: "notice blocked" }, t("launchBlocked"), blockers(launch), t("blockedHelp")),
      rollbackOf && h("p", {}, launchLink(rollbackOf, t("seeUndone"))),
      rolledBackBy && h("p", {}, launchLink(rolledBackBy, t("seeRollback"))),
      h("div", { class: "filters" }, ...this.#buttons(launch), unfolder(this.#rows)),
    );
    if (JSON.stringify(items) === this.#shownMembers) return;
    this.#shownMembers = JSON.stringify(items);
    fill(this.#rows, ...items.map((member) => this.#row(member, sidesOf(member), items.length).element));
  }

  /** @param {LaunchMember} member @param {string} sides @param {number} count @returns {MemberRow} */
  #row(member, sides, count) {
    const row = new MemberRow(member, sides, this.session.locales, this.signal);
    row.changes.open = count <= FEW;
    row.element.classList.toggle("refused", member.blockedBy !== "");
    fill(row.notes, member.blockedBy && h("p", { class: "error" }, h("strong", {}, reasonText(member.blockedBy))));
    return row;
  }

  /** @param {Launch} launch @returns {HTMLElement[]} */
  #buttons(launch) {
    const { status, rolledBackBy } = launch;
    /** @type {[name: string, needs: string, applies: boolean, run: () => unknown][]} */
    const actions = [
      ["share", "write", status === "scheduled", () => this.#share()],
      ["collectAgain", "publish", ["blocked", "cancelled"].includes(status), () => this.#collectAgain(launch)],
      ["cancelLaunch", "publish", ["scheduled", "blocked"].includes(status), () => this.#cancel(launch)],
      ["rollbackLaunch", "publish", status === "released" && !rolledBackBy, () => this.#rollBack(launch)],
    ];
    return actions
      .filter(([, needs, applies]) => applies && this.session.permissions.includes(needs))
      .map(([name, , , run]) => button(name, () => attempt(run)));
  }

  async #share() {
    const link = await ask(launchPath(this.id, "/preview-link"), {}, true);
    if (!this.signal.aborted) showLinks(link, this.session.locales, t("shareLaunchHelp", when(link.expires)));
  }

  /** @param {Launch} launch */
  #collectAgain({ items }) {
    tryToCollect(items.map(({ slug, withdraw }) => [slug, withdraw ? "withdraw" : "publish"]));
    location.hash = "#/launch";
  }

  /** @param {Launch} launch */
  async #cancel(launch) {
    if (!(await agreed("cancelLaunch", h("p", {}, t("cancelLaunchHelp", nameOf(launch)))))) return;
    const call = { method: "DELETE", path: launchPath(this.id) };
    const order = { verb: "cancelLaunch", subject: nameOf(launch), call };
    const { answer, row } = await send(order, () => [t("launchCancelled")]);
    if (!answer) return;
    this.#show(answer.launch);
    if (answer.launch.status === "cancelled") return;
    row.remove();
    notify("refused", t("tooLateToCancel"));
  }

  /** @param {Launch} launch */
  async #rollBack(launch) {
    const { items } = launch;
    const rows = items.map((member) => {
      const sides = `from=${member.committedStateRevision}&to=${member.previousStateRevision}`;
      const row = this.#row(member, sides, items.length);
      // Its badge says what the launch did, which is the opposite.
      fill(row.badges);
      return row.element;
    });
    const name = h("strong", {}, `${nameOf(launch)} · ${t("memberCount", items.length)}`);
    const help = h("p", {}, name, h("br"), t("rollbackLaunchHelp"));
    if (!(await agreed("rollbackLaunch", help, h("ul", { class: "members differences" }, ...rows)))) return;
    const call = { method: "POST", path: launchPath(this.id, "/rollback"), body: {}, key: newKey(), isSlow: true };
    await send({ verb: "rollbackLaunch", subject: nameOf(launch), call }, launchReport);
    this.#show(await getLaunch(this.id).catch(() => undefined));
  }
}
