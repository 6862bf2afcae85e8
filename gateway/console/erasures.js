// The record of who erased what, and when.

import { h } from "./dom.js";
import { PagedList } from "./paged.js";
import { t, when } from "./strings.js";

/** @type {(erasure: Messages["Erasure"]) => HTMLElement} */
function row({ slug, sha256, stateRevisions, actor, time, finished }) {
  const part = stateRevisions.length > 0 ? t("goesReleases", stateRevisions.join(", ")) : t("wholeArticle");
  const facts = [slug ? part : t("anUpload"), when(time), actor].join(" · ");
  const kind = finished ? "delivered" : "changed";
  return h(
    "li",
    {},
    h("span", { class: "named" }, h("span", {}, slug || sha256), h("small", {}, facts)),
    h("span", { class: `badge ${kind}` }, t(finished ? "erasureFinished" : "erasureUnfinished")),
  );
}

/** @returns {Promise<HTMLElement>} */
export async function erasures() {
  const list = new PagedList("erasures", row, t("noErasures"));
  await list.show({});
  const heading = h("div", { class: "heading" }, h("h1", {}, t("erasures")));
  return h("div", { class: "narrow" }, heading, h("p", { class: "hint" }, t("erasuresHelp")), list.element);
}
