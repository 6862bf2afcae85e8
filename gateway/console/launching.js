// How launches stand, wherever that is shown: in a command's row, in a list, or as a warning.

import { everything, get } from "./api.js";
import { clearLaunched } from "./collection.js";
import { watchCommands } from "./commands.js";
import { fill, h, linkTo, pause } from "./dom.js";
import { reasonText } from "./findings.js";
import { requests } from "./members.js";
import { t, when } from "./strings.js";

const EVERY = 2000;
const BADGES = { scheduled: "scheduled", released: "published", blocked: "blocked", rolledBack: "unpublished" };

/** @type {(id: string, rest?: string) => string} */
export const launchPath = (id, rest = "") => `/v1/launches/${encodeURIComponent(id)}${rest}`;

/** @type {(id: string) => Promise<Launch>} */
export const getLaunch = async (id) => (await get(launchPath(id))).launch;

/** @type {(launch: Launch) => string} */
export const nameOf = ({ name, rollbackOf }) => name || t(rollbackOf ? "verb_rollbackLaunch" : "unnamedLaunch");

/** @type {(id: string, text: string) => HTMLElement} */
export const launchLink = (id, text) => h("a", { href: `#/launches/${id}` }, text);

/** @type {(launch: Launch) => HTMLElement} */
export function statusBadge({ status, rolledBackBy }) {
  const shown = /** @type {keyof BADGES} */ (rolledBackBy ? "rolledBack" : status);
  return h("span", { class: `badge ${BADGES[shown] ?? ""}` }, t(`launch_${shown}`));
}

/** @type {(launch: Launch) => string} */
export function factsOf({ itemCount, created, at, released, actor }) {
  const time = released ? t("releasedAt", when(released)) : at ? t("setFor", when(at)) : when(created);
  return [t("memberCount", itemCount), time, actor].filter(Boolean).join(" · ");
}

/** The members that have blocked it, each with why. @type {(launch: Launch) => HTMLElement} */
export function blockers({ items }) {
  const blocking = items.filter(({ blockedBy }) => blockedBy);
  const rows = blocking.map(({ slug, blockedBy }) => h("li", {}, linkTo(slug), t("colon"), reasonText(blockedBy)));
  return h("ul", { class: "refusals", tabindex: "0" }, ...rows);
}

/** Reports each change, and undefined while it cannot be read. @type {(id: string, isWanted: () => boolean, changed: (launch?: Launch) => void) => Promise<void>} */
export async function watchLaunch(id, isWanted, changed) {
  let last = "";
  do {
    if (!document.hidden) {
      const launch = await getLaunch(id).catch(() => undefined);
      const now = JSON.stringify(launch ?? null);
      if (now !== last) changed(launch);
      last = now;
    }
    await pause(EVERY);
  } while (isWanted());
}

/** An answer may be a replay, so the present is always read. @type {import("./commands.js").Report} */
export function launchReport({ id, stateCommitted, items }) {
  const present = h("span");
  watchLaunch(
    id,
    () => present.isConnected,
    (launch) => fill(present, launch && statusBadge(launch)),
  );
  return [
    `${t(stateCommitted ? "wasLaunched" : "launchWasScheduled", items.length)} `,
    present,
    launchLink(id, t("open")),
  ];
}

/** A notice for each blocked launch. A screen that has other work goes without if they cannot be read. @returns {Promise<HTMLElement[]>} */
export async function blockedNotices() {
  /** @type {Launch[]} */
  const launches = await everything("/v1/launches?status=blocked", "launches").catch(() => []);
  return launches.map((launch) => {
    const name = h("strong", {}, launchLink(launch.id, nameOf(launch)));
    return h("div", { class: "notice blocked" }, name, t("colon"), t("launchBlocked"), blockers(launch));
  });
}

/** By its name, if that can be read. @type {(id: string) => Promise<HTMLElement>} */
export const namedLink = async (id) => launchLink(id, await getLaunch(id).then(nameOf, () => id));

/** Warns of the scheduled launches that a transition of this article would block. @type {(slug: string) => Promise<HTMLElement | undefined>} */
export async function membershipNotice(slug) {
  try {
    /** A list leaves out the members. @type {Launch[]} */
    const listed = await everything("/v1/launches?status=scheduled", "launches");
    const launches = await Promise.all(listed.map(({ id }) => requests.take(() => getLaunch(id))));
    const own = launches.filter(({ items }) => items.some((member) => member.slug === slug));
    const links = own.flatMap((launch) => [" ", launchLink(launch.id, nameOf(launch))]);
    return own.length > 0 ? h("p", { class: "notice" }, t("blocksLaunches"), ...links) : undefined;
  } catch {
    // A warning that cannot be read must not stop a publish.
    return undefined;
  }
}

watchCommands(({ order, state, answer }) => {
  if (order.verb !== "launch" || state.phase !== "done") return;
  clearLaunched(answer.items.map((/** @type {LaunchMember} */ { slug }) => slug));
});
