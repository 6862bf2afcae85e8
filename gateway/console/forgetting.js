// Once an article's text has been erased, no tab of this browser shows it or keeps it.

import { collect } from "./collection.js";
import { abandon, watchCommands } from "./commands.js";
import { forget } from "./kept.js";
import { hasEnded } from "./machine.js";

/** @typedef {{ slug: string, isWhole: boolean }} Erased */

const otherTabs = new BroadcastChannel("diptych.erased");

/**
 * @param {(erased: Erased) => void} closeScreen Must end a screen that has the text, before it returns. A screen
 *   stores its undo history as it ends.
 */
export function forgetWhenErased(closeScreen) {
  /** @param {Erased} erased */
  const take = (erased) => {
    const { slug, isWhole } = erased;
    abandon(({ order }) => ["save", "restore"].includes(order.verb) && order.subject === slug);
    closeScreen(erased);
    forget(slug);
    if (isWhole) collect([[slug, ""]]);
  };
  otherTabs.onmessage = ({ data }) => take(data);

  /** @param {import("./commands.js").Order} order */
  const announce = ({ verb, subject }) => {
    const erased = { slug: subject, isWhole: verb === "eraseArticle" };
    take(erased);
    otherTabs.postMessage(erased);
  };
  /** What is known of each erasure that has not ended. @type {Map<import("./commands.js").Order, string>} */
  const underWay = new Map();
  // An erasure finishes without this page. So the text goes as soon as it may have begun, also if the page is closed.
  watchCommands(({ order, state }) => {
    if (!["eraseArticle", "eraseReleases"].includes(order.verb)) return;
    const before = underWay.get(order) ?? state.known;
    if (state.known !== "unchanged" && state.known !== before) announce(order);
    if (hasEnded(state)) underWay.delete(order);
    else underWay.set(order, state.known);
  });
  addEventListener("pagehide", () => [...underWay.keys()].forEach(announce));
}
