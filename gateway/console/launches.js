// The list of launches.

import { h, labelled } from "./dom.js";
import { blockedNotices, factsOf, nameOf, statusBadge } from "./launching.js";
import { PagedList } from "./paged.js";
import { t } from "./strings.js";

const STATUSES = ["scheduled", "blocked", "released", "cancelled"];

/** @type {(launch: Launch) => HTMLElement} */
function row(launch) {
  const text = [h("span", {}, nameOf(launch)), h("small", {}, factsOf(launch))];
  return h("li", {}, h("a", { href: `#/launches/${launch.id}`, class: "titles" }, ...text), statusBadge(launch));
}

/** @type {(session: Session) => Promise<HTMLElement>} */
export async function launches({ permissions }) {
  const options = STATUSES.map((value) => h("option", { value }, t(`launch_${value}`)));
  const status = h("select", { name: "status" }, h("option", { value: "" }, t("any")), ...options);
  const list = new PagedList("launches", row, t("noLaunches"));
  status.onchange = () => list.show({ status: status.value });
  const [notices] = await Promise.all([blockedNotices(), list.show({})]);
  const next = permissions.includes("publish") && h("a", { href: "#/launch" }, t("nextLaunch"));
  return h(
    "div",
    { class: "narrow" },
    h("div", { class: "heading" }, h("h1", {}, t("launches")), next),
    ...notices,
    h("div", { class: "filters single" }, labelled(t("state"), status)),
    list.element,
  );
}
