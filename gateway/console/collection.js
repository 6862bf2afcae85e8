// The articles that this person has collected for the next launch. Each has a memo, so that tabs do not overwrite each other's.

import { newKey } from "./api.js";
import { memo, memosAfter } from "./kept.js";

export const MAX_MEMBERS = 200;
/** Is sent to the window when this tab or another has changed the collection. */
export const COLLECTED = "diptych-collected";
const MEMOS = "collected/";

/** What the launch is to do with an article. Empty for one that is not in it. @typedef {"publish" | "withdraw" | ""} Intent */

/** @type {(slug: string) => Intent} */
export const intentFor = (slug) => memo(localStorage, MEMOS + slug).read() ?? "";

/** @returns {string[]} */
export const collected = () => memosAfter(MEMOS).sort();

export const launchName = () => memo(localStorage, "launchName");
const lastRequest = () => memo(localStorage, "launchRequest");

/** False if some did not fit, in the launch or in the browser. @type {(changes: [string, Intent][]) => boolean} */
export function collect(changes) {
  const slugs = new Set(collected());
  for (const [slug, intent] of changes) {
    if (!intent) slugs.delete(slug);
    else if (slugs.size < MAX_MEMBERS) slugs.add(slug);
    memo(localStorage, MEMOS + slug).write(slugs.has(slug) && intent);
  }
  dispatchEvent(new Event(COLLECTED));
  return changes.every(([slug, intent]) => intentFor(slug) === intent);
}

/** A request keeps its key until it has gone through, even if it was given up and is made again. @type {(request: object) => string} */
export function keyFor(request) {
  const text = JSON.stringify(request);
  const last = lastRequest().read();
  const key = last?.text === text ? last.key : newKey();
  lastRequest().write({ text, key });
  return key;
}

/** Takes out what has been launched, and leaves what was collected meanwhile. @type {(slugs: string[]) => void} */
export function clearLaunched(slugs) {
  lastRequest().write(undefined);
  launchName().write(undefined);
  collect(slugs.map((slug) => [slug, ""]));
}

addEventListener("storage", ({ key }) => {
  if (key === null || key.includes(`/${MEMOS}`)) dispatchEvent(new Event(COLLECTED));
});
