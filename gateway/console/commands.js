// Sends commands, and shows each in a row of its own on every screen. A command is only ever repeated as it was.

import { Problem, once } from "./api.js";
import { button, fill, h } from "./dom.js";
import { explain } from "./findings.js";
import { INTERRUPTED, START, hasEnded, step } from "./machine.js";
import { SIGNED_IN, guard, user } from "./session.js";
import { t } from "./strings.js";

const RETRY_AFTER = 1000;
const BRIEFLY = 8000;
const MAX_ENDED_ROWS = 3;

export const tray = h("div", { id: "commands", role: "status" });
/** Those that have not ended. @type {Set<Command>} */
const pending = new Set();
/** @type {Set<(command: Command) => void>} */
const watchers = new Set();

/**
 * @typedef {object} Order
 * @property {string} verb Names it, as `verb_…` in the strings.
 * @property {string} subject A slug, or a file's name.
 * @property {import("./api.js").Call} call
 */
/** What a command that is done has done. @typedef {(answer: any, order: Order) => import("./dom.js").Child[]} Report */

/** @type {(row: HTMLElement) => HTMLElement} */
const closer = (row) => button("dismissMessage", () => row.remove(), "quiet");

/** @param {HTMLElement} row @param {boolean} isBrief */
function markEnded(row, isBrief) {
  row.classList.add("ended");
  row.append(closer(row));
  if (isBrief) setTimeout(() => row.remove(), BRIEFLY);
  const forgettable = tray.querySelectorAll(".ended:not([data-kind=unknown])");
  [...forgettable].slice(0, -MAX_ENDED_ROWS).forEach((old) => old.remove());
}

/** For what is no command. @type {(kind: string, ...children: import("./dom.js").Child[]) => void} */
export function notify(kind, ...children) {
  tray.querySelector(".note")?.remove();
  const row = h("div", { class: "outcome note", "data-kind": kind }, h("div", {}, ...children));
  tray.append(row);
  markEnded(row, kind === "done");
}

/** Runs an action that only reads, and says why if it fails. @type {(action: () => unknown) => Promise<void>} */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    notify("refused", ...explain(error));
  }
}

class Command {
  state = START;
  row = h("div", { class: "outcome" });
  /** @type {Problem | undefined} */
  problem;
  /** @type {any} */
  answer;
  #wake = () => {};

  /** @param {Order} order @param {Report} report */
  constructor(order, report) {
    this.order = order;
    this.report = report;
    this.row.dataset.command = `${order.verb} ${order.subject}`;
  }

  /** @param {import("./machine.js").Event} event */
  take(event) {
    this.state = step(this.state, event);
    this.#show();
    this.#tell();
    this.#wake();
  }

  #tell() {
    for (const watcher of watchers) watcher(this);
  }

  /** @returns {Promise<Command>} */
  async run() {
    pending.add(this);
    remember();
    tray.append(this.row);
    this.#show();
    this.#tell();
    while (!hasEnded(this.state)) await (this.state.phase === "sending" ? this.#send() : this.#wait());
    pending.delete(this);
    remember();
    if (this.state.phase === "abandoned") this.row.remove();
    else markEnded(this.row, this.state.phase === "done" && !this.order.call.key);
    return this;
  }

  async #send() {
    const { call, verb } = this.order;
    try {
      this.answer = await once(call);
      this.take({ type: "answer" });
    } catch (error) {
      this.problem = Problem.of(error);
      const { status, document } = this.problem;
      const recognisesRepeats = Boolean(call.key) || ["save", "delete"].includes(verb);
      this.take({ type: "problem", status, stateCommitted: document.stateCommitted, recognisesRepeats });
    }
  }

  async #wait() {
    // A row that waits for the editor is not drawn again, or its buttons would lose the focus.
    const isAutomatic = this.state.phase === "waiting";
    const timer = isAutomatic ? setTimeout(() => this.take({ type: "timer" }), RETRY_AFTER) : undefined;
    await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    clearTimeout(timer);
  }

  #show() {
    const { phase, known } = this.state;
    const { verb, subject } = this.order;
    const why = this.problem && known !== "committed" ? explain(this.problem) : [];
    const isErasing = known === "committed" && verb.startsWith("erase");
    const soFar = [`${t(isErasing ? "ERASURE_PENDING" : known)} `, ...why];
    const retry = button("tryAgain", () => this.take({ type: "retry" }));
    const giveUp = button("giveUp", () => this.take({ type: "abandon" }));
    const parts = {
      sending: () => (this.problem ? [...soFar, ` ${t("tryingAgain")}`] : [t("working")]),
      waiting: () => [...soFar, ` ${t("tryingAgain")}`],
      stalled: () => [...soFar, h("p", { class: "buttons" }, retry, giveUp)],
      signedOut: () => [`${t(known)} ${t("waitsForSignIn")}`],
      done: () => this.report(this.answer, this.order),
      refused: () => [`${t(known === "unknown" ? "unconfirmed" : known)} `, ...explain(this.problem)],
      abandoned: () => [],
    }[phase]();
    const isPlain = phase === "done" || (phase === "sending" && !this.problem);
    this.row.dataset.kind = isPlain || (phase === "refused" && known === "unchanged") ? phase : known;
    fill(this.row, h("div", {}, h("strong", {}, `${t(`verb_${verb}`)} · ${subject}`), " ", ...parts));
  }
}

/** @returns {string} */
const storageKey = () => `diptych.commands.${user}`;

/** Those with a key are safe to repeat at any time, so they outlive a reload. @returns {void} */
function remember() {
  const orders = [...pending].map(({ order }) => order).filter(({ call }) => call.key);
  try {
    sessionStorage.setItem(storageKey(), JSON.stringify(orders));
  } catch {
    // The page still asks before it is closed.
  }
}

/** Shows the commands that this tab had under way when it was reloaded. @type {(report: Report) => void} */
export function showInterrupted(report) {
  for (const order of JSON.parse(sessionStorage.getItem(storageKey()) ?? "[]"))
    Object.assign(new Command(order, report), { state: INTERRUPTED }).run();
}

/** Ends when the command has. It has an `answer` if it is done. @type {(order: Order, report: Report) => Promise<Command>} */
export function send(order, report) {
  const command = new Command(order, report);
  // It takes the place of an earlier one of its kind, unless that one's outcome is still open.
  for (const earlier of pending)
    if (earlier.row.dataset.command === command.row.dataset.command && earlier.state.known === "unchanged")
      earlier.take({ type: "abandon" });
  for (const row of tray.querySelectorAll(".ended"))
    if (row instanceof HTMLElement && [undefined, command.row.dataset.command].includes(row.dataset.command))
      row.remove();
  return command.run();
}

/** Reports each command when it begins and whenever its state changes, also one from before a reload. @type {(watcher: (command: Command) => void, signal?: AbortSignal) => void} */
export function watchCommands(watcher, signal) {
  watchers.add(watcher);
  signal?.addEventListener("abort", () => watchers.delete(watcher));
}

/** @type {(verb: string) => boolean} */
export const isUnderWay = (verb) => [...pending].some(({ order, state }) => order.verb === verb && !hasEnded(state));

/** Has the commands that wait try again now. @type {(applies: (command: Command) => boolean) => void} */
export const hurry = (applies) => [...pending].filter(applies).forEach((command) => command.take({ type: "retry" }));

/** Has the commands that wait give up. @type {(applies: (command: Command) => boolean) => void} */
export const abandon = (applies) =>
  [...pending].filter(applies).forEach((command) => command.take({ type: "abandon" }));

addEventListener(SIGNED_IN, () => hurry(({ state }) => state.phase === "signedOut"));
addEventListener("online", () => hurry(({ order, state }) => order.verb === "save" || state.phase === "waiting"));
guard(() => pending.size > 0);
