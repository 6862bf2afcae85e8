// The audit trail, of everyone or of one person.

import { everything } from "./api.js";
import { attempt } from "./commands.js";
import { button, h, linkTo } from "./dom.js";
import { PagedList } from "./paged.js";
import { has, t, when } from "./strings.js";

/** @type {(entry: Messages["AuditEntry"]) => HTMLElement} */
function row({ time, actor, actorId, action, slug, draftRevision, subject }) {
  const who = h("a", { href: `#/audit?${new URLSearchParams({ actorId })}`, title: actorId }, actor);
  const deed = h(
    "span",
    {},
    who,
    " · ",
    has(`did_${action}`) ? t(`did_${action}`) : action,
    slug && " · ",
    slug && linkTo(slug),
  );
  const facts = [draftRevision > 0 && t("ofRevision", draftRevision), subject].filter(Boolean).join(" · ");
  return h("li", {}, h("span", { class: "named" }, deed, facts && h("small", {}, facts)), h("small", {}, when(time)));
}

/** @param {Record<string, string>} filters @returns {Promise<void>} */
async function download(filters) {
  const entries = await everything(`/v1/audit?${new URLSearchParams(filters)}`, "entries");
  const href = URL.createObjectURL(new Blob(entries.map((entry) => `${JSON.stringify(entry)}\n`)));
  h("a", { href, download: "audit.jsonl" }).click();
  URL.revokeObjectURL(href);
}

/** @returns {Promise<HTMLElement>} */
export async function auditTrail() {
  const filters = { actorId: new URLSearchParams(location.hash.split("?")[1]).get("actorId") ?? "" };
  const list = new PagedList("audit", row, t("nothingAudited"), "entries");
  await list.show(filters);
  const exporting = button("exportAudit", () => attempt(() => download(filters)));
  const everyone = h("a", { href: "#/audit" }, t("everyone"));
  return h(
    "div",
    { class: "narrow" },
    h("div", { class: "heading" }, h("h1", {}, t("audit")), exporting),
    h("p", { class: "hint" }, t("auditHelp")),
    filters.actorId && h("p", { class: "named" }, h("span", {}, t("onlyOf", filters.actorId), " ", everyone)),
    list.element,
  );
}
