// Sends a write and says honestly what came of it: done, committed, unknown, or nothing changed.

import { Problem, articlePath, get, sendWithRetry } from "./api.js";
import { button, fill, h, pause } from "./dom.js";
import { finding } from "./findings.js";
import { has, t } from "./strings.js";

export class Outcome {
  element = h("div", { class: "outcome", role: "status" });
  /** Writes that wait for the editor to try again. No other message takes their place. @type {Set<HTMLElement>} */
  #stalled = new Set();

  /** @param {string} kind @param {import("./dom.js").Child[]} children */
  say(kind, ...children) {
    this.element.dataset.kind = kind;
    fill(this.element, ...children, ...this.#stalled);
  }

  /** @param {unknown} error @param {string} [lead] */
  fail(error, lead = "") {
    const { document, message } = Problem.of(error);
    const found = (document.violations ?? []).map((violation) => finding(violation, "error", true));
    const cause = has(document.reason) ? t(document.reason) : found.length ? "" : message;
    this.say("refused", `${lead} ${cause}`, found.length > 0 && h("ul", {}, ...found));
  }

  /**
   * Answers undefined if it was refused. If the server stays away, it waits for the editor to try again.
   * @param {import("./api.js").Call} call
   * @param {(problem: Problem) => unknown} [refused]
   * @returns {Promise<any>}
   */
  async send(call, refused) {
    /** @type {ProblemDocument} */
    const known = { reason: "", stateCommitted: false };
    const kind = () => (known.stateCommitted ? "committed" : known.stateCommitted === false ? "unchanged" : "unknown");
    for (;;) {
      this.say("working", t("working"));
      try {
        return await sendWithRetry(call, known, () => this.say(kind(), `${t(kind())} ${t("tryingAgain")}`));
      } catch (error) {
        const problem = Problem.of(error);
        if (problem.status < 500) {
          this.fail(problem, t(kind()));
          await refused?.(problem);
          return undefined;
        }
        const row = h("div", {}, `${t(kind())} `);
        this.#stalled.add(row);
        this.say(kind());
        await new Promise((resolve) => row.append(button("tryAgain", () => resolve(0))));
        this.#stalled.delete(row);
      }
    }
  }
}

/** A release's progress to each consumer, for up to two minutes. @type {(slug: string, stateRevision: number) => HTMLElement} */
export function deliveries(slug, stateRevision) {
  const list = h("ul", { class: "deliveries", "aria-label": t("delivery") });
  (async () => {
    for (let turn = 0; turn < 120 && (turn === 0 || list.isConnected); turn++) {
      /** @type {{ deliveries: { consumer: string, status: string }[] } | undefined} */
      const found = await get(articlePath(slug, `/releases/${stateRevision}/deliveries`)).catch(() => undefined);
      const items = found?.deliveries.map(({ consumer, status }) =>
        h("li", { class: `badge ${status}` }, `${consumer}: ${t(`delivery_${status}`)}`),
      );
      if (items && items.map((item) => item.textContent).join("") !== list.textContent) fill(list, ...items);
      if (found?.deliveries.every(({ status }) => ["delivered", "unknown"].includes(status))) return;
      await pause(1000);
    }
  })();
  return list;
}
