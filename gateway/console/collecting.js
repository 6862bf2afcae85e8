// The controls that put articles into the next launch. All of them follow the collection, whichever tab changes it.

import { COLLECTED, MAX_MEMBERS, collect, collected, intentFor } from "./collection.js";
import { notify } from "./commands.js";
import { h } from "./dom.js";
import { t } from "./strings.js";

/** @typedef {import("./collection.js").Intent} Intent */

/** Says so if some did not fit. @type {(changes: [string, Intent][]) => void} */
export function tryToCollect(changes) {
  if (!collect(changes)) notify("refused", t("collectionFull", MAX_MEMBERS));
}

/** @param {HTMLSelectElement} select */
function showIntent(select) {
  select.value = intentFor(select.dataset.collects ?? "");
  select.classList.toggle("chosen", select.value !== "");
}

/** @type {(slug: string, isLive: boolean) => HTMLSelectElement} */
export function collector(slug, isLive) {
  const options = ["", "publish", "withdraw"].map((value) => h("option", { value }, t(`intent_${value || "none"}`)));
  const select = h("select", { "data-collects": slug, "aria-label": `${t("nextLaunch")} · ${slug}` }, ...options);
  select.onchange = () => tryToCollect([[slug, /** @type {Intent} */ (select.value)]]);
  offerWithdrawal(select, isLive);
  showIntent(select);
  return select;
}

/** @type {(select: HTMLSelectElement, isLive: boolean) => void} */
export function offerWithdrawal(select, isLive) {
  select.options[2].disabled = !isLive;
}

/** @param {HTMLElement} link */
function showCount(link) {
  const count = collected().length;
  link.textContent = t("about", t("nextLaunch"), count);
  link.hidden = count === 0;
}

/** Shows while anything is collected. @type {(isCurrent: boolean) => HTMLElement} */
export function collectionLink(isCurrent) {
  const link = h("a", { id: "collected", href: "#/launch", "aria-current": isCurrent && "page" });
  showCount(link);
  return link;
}

addEventListener(COLLECTED, () => {
  const link = document.getElementById("collected");
  if (link) showCount(link);
  for (const select of document.querySelectorAll("select")) if (select.dataset.collects) showIntent(select);
});
