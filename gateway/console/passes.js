// The sessions and the preview links that are open, each with a way to end it.

import { attempt, send } from "./commands.js";
import { agreed, button, h, linkTo } from "./dom.js";
import { PagedList } from "./paged.js";
import { t, when } from "./strings.js";

/** @type {(verb: string, subject: string, call: import("./api.js").Call, list: PagedList) => HTMLElement} */
const ending = (verb, subject, call, list) =>
  button(verb, () =>
    attempt(async () => {
      if (!(await agreed(verb, h("p", {}, t(`${verb}Help`, subject))))) return;
      if ((await send({ verb, subject, call }, () => [t("ended")])).answer) await list.show({});
    }),
  );

/** @type {(title: string, list: PagedList) => Promise<HTMLElement>} */
async function screen(title, list) {
  await list.show({});
  const heading = h("div", { class: "heading" }, h("h1", {}, t(title)));
  return h("div", { class: "narrow" }, heading, h("p", { class: "hint" }, t(`${title}Help`)), list.element);
}

/** @type {(name: Node | string, facts: string[], end: HTMLElement) => HTMLElement} */
const row = (name, facts, end) =>
  h("li", {}, h("span", { class: "named" }, h("span", {}, name), h("small", {}, facts.join(" · "))), end);

/** @returns {Promise<HTMLElement>} */
export function sessions() {
  /** @type {(session: Pass) => HTMLElement} */
  const ofSession = ({ actor, actorId, created, expires }) => {
    const call = { method: "POST", path: "/v1/sessions/end", body: { actorId } };
    return row(
      actor,
      [actorId, t("fromUntil", when(created), when(expires))],
      ending("endSessions", actor, call, list),
    );
  };
  const list = new PagedList("sessions", ofSession, t("noSessions"));
  return screen("sessions", list);
}

/** @returns {Promise<HTMLElement>} */
export function previewLinks() {
  /** @type {(link: Pass) => HTMLElement} */
  const ofLink = ({ id, slug, actor, created, expires }) => {
    const call = { method: "DELETE", path: `/v1/preview-links/${id}` };
    const end = ending("revoke", slug || t("linkToLaunch"), call, list);
    return row(slug ? linkTo(slug) : t("linkToLaunch"), [actor, t("fromUntil", when(created), when(expires))], end);
  };
  const list = new PagedList("preview-links", ofLink, t("noPreviewLinks"), "links");
  return screen("previewLinks", list);
}
