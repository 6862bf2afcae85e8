// What a publish, a withdrawal, a rollback or a schedule has done, and whether that still stands.

import { articlePath, get } from "./api.js";
import { fill, h, pause } from "./dom.js";
import { Standing } from "./standing.js";
import { t, when } from "./strings.js";

/** @type {(locales: Locale[]) => import("./commands.js").Report} */
export const report =
  (locales) =>
  (answer, { verb, subject }) => {
    if (verb === "schedule") return scheduled(subject, answer.schedule);
    const release = answer.committedStateRevision;
    const links = locales
      .filter(({ code }) => answer.articleState === "published" && answer.urls[code])
      .map(({ code, name, tag }) => h("a", { href: answer.urls[code], target: "_blank", lang: tag }, name));
    const present = sinceThen(subject, ({ state, stateRevision }) =>
      stateRevision === release
        ? [t(state === "published" ? "live" : "withdrawn"), ...links]
        : [t("changedSince", t(state))],
    );
    return [`${t("madeRelease", release)} `, present, deliveries(subject, release)];
  };

/** @type {(slug: string, made: Schedule) => import("./dom.js").Child[]} */
const scheduled = (slug, { id, draftRevision, at }) => [
  `${t("wasScheduled", draftRevision, when(at))} `,
  sinceThen(slug, ({ schedule }) => [schedule?.id !== id && t(schedule ? "scheduleReplaced" : "notPending")]),
];

/** An answer may be a replay, so the present is always read. @type {(slug: string, say: (now: Article) => import("./dom.js").Child[]) => HTMLElement} */
function sinceThen(slug, say) {
  const element = h("span");
  const standing = new Standing(slug, () =>
    fill(element, ...(standing.isCurrent && standing.article ? say(standing.article) : [])),
  );
  standing.tryToRefresh();
  standing.watch(() => element.isConnected);
  return element;
}

/** A release's progress to each consumer, for up to two minutes. @type {(slug: string, stateRevision: number) => HTMLElement} */
export function deliveries(slug, stateRevision) {
  const list = h("ul", { class: "deliveries", "aria-label": t("delivery") });
  (async () => {
    for (let turn = 0; turn < 120 && (turn === 0 || list.isConnected); turn++) {
      /** @type {Messages["ListDeliveriesResponse"] | undefined} */
      const found = await get(articlePath(slug, `/releases/${stateRevision}/deliveries`)).catch(() => undefined);
      const items = found?.deliveries.map(({ consumer, status, disabled }) => {
        const shown = disabled && ["failing", "waiting"].includes(status) ? "disabled" : status;
        const name = consumer === "cache" ? t("theSite") : consumer;
        return h("li", { class: `badge ${shown}` }, `${name}: ${t(`delivery_${shown}`)}`);
      });
      if (items && items.map((item) => item.textContent).join("") !== list.textContent) fill(list, ...items);
      if (found?.deliveries.every(({ status }) => ["delivered", "unknown"].includes(status))) return;
      await pause(1000);
    }
  })();
  return list;
}
