// The site's pages as their drafts arrange them. Moving one saves drafts, and readers see it once those are published.

import { articlePath, everything, get, newKey } from "./api.js";
import { attempt, send } from "./commands.js";
import { button, fill, h } from "./dom.js";
import { badges } from "./findings.js";
import { memo } from "./kept.js";
import { titleLink } from "./list.js";
import { report } from "./reports.js";
import { t } from "./strings.js";

const SPACING = 10;

/** The order that each sibling must be given for them to stand like this. @type {(siblings: { slug: string, order: number }[]) => Map<string, number>} */
export function ordersFor(siblings) {
  const orders = new Map();
  /** @type {{ slug: string, order: number } | undefined} */
  let last;
  for (const { slug, order } of siblings) {
    const isInPlace = !last || order > last.order || (order === last.order && slug > last.slug);
    last = { slug, order: isInPlace ? order : (last?.order ?? 0) + SPACING };
    if (!isInPlace) orders.set(slug, last.order);
  }
  return orders;
}

/** @type {(session: Session) => Promise<HTMLElement>} */
export async function tree({ locales, permissions }) {
  const waiting = memo(localStorage, "moved");
  /** The live pages in which nothing but the order waits, with the revisions to publish. @type {Map<string, { draftRevision: number, stateRevision: number }>} */
  const moved = new Map(waiting.read());
  /** @type {Set<string>} */
  const closed = new Set();
  const shown = h("div");
  let isMoving = false;

  /** @param {Summary[]} siblings @param {number} place @param {number} step */
  async function move(siblings, place, step) {
    const arranged = siblings.with(place, siblings[place + step]).with(place + step, siblings[place]);
    for (const [slug, order] of ordersFor(arranged)) {
      /** @type {Article} */
      const { draft, draftRevision, state, hasUnpublishedChanges } = await get(articlePath(slug));
      const body = { expectedDraftRevision: draftRevision, draft: { ...draft, details: { ...draft.details, order } } };
      const call = { method: "PUT", path: articlePath(slug, "/draft"), body };
      const { answer } = await send({ verb: "move", subject: slug, call }, () => [t("moved")]);
      if (!answer) break;
      const isOnlyMoved = !hasUnpublishedChanges || moved.get(slug)?.draftRevision === draftRevision;
      // A publish would cancel a schedule.
      if (state === "published" && isOnlyMoved && !answer.schedule)
        moved.set(slug, { draftRevision: answer.draftRevision, stateRevision: answer.stateRevision });
      waiting.write([...moved]);
    }
    await load();
  }

  async function publish() {
    for (const [slug, { draftRevision, stateRevision }] of moved) {
      const body = { expectedDraftRevision: draftRevision, expectedStateRevision: stateRevision };
      const call = { method: "POST", path: articlePath(slug, "/publish"), body, key: newKey() };
      await send({ verb: "publish", subject: slug, call }, report(locales));
    }
    await load();
  }
  const publishOrder = button("publishOrder", () => attempt(publish), "primary");

  /** @type {(siblings: Summary[], place: number, name: string, step: number) => HTMLElement} */
  function mover(siblings, place, name, step) {
    const element = button(name, async () => {
      if (isMoving) return;
      isMoving = true;
      await attempt(() => move(siblings, place, step));
      isMoving = false;
      const again = shown.querySelector(`[data-page="${siblings[place].slug}"] [name=${name}]`);
      if (again instanceof HTMLElement) again.focus();
    });
    element.ariaLabel = `${t(name)} · ${siblings[place].slug}`;
    return Object.assign(element, { textContent: step < 0 ? "↑" : "↓", disabled: !siblings[place + step] });
  }

  /** @type {(siblings: Summary[], below: Map<string, Summary[]>) => HTMLElement} */
  function level(siblings, below) {
    siblings.sort((a, b) => a.order - b.order || (a.slug < b.slug ? -1 : 1));
    const rows = siblings.map((page, place) => {
      const movers = [mover(siblings, place, "moveUp", -1), mover(siblings, place, "moveDown", 1)];
      const end = h(
        "span",
        { class: "badges" },
        ...badges(page, locales),
        ...(permissions.includes("write") ? movers : []),
      );
      const children = below.get(page.slug);
      const summary = children && h("summary", {}, t("below", children.length));
      const rest = children && h("details", { open: !closed.has(page.slug) }, summary, level(children, below));
      rest?.addEventListener("toggle", () => (rest.open ? closed.delete(page.slug) : closed.add(page.slug)));
      return h("li", {}, h("div", { "data-page": page.slug }, titleLink(page, locales), end), rest);
    });
    return h("ul", { class: "tree" }, ...rows);
  }

  async function load() {
    /** @type {Summary[]} */
    const pages = await everything("/v1/articles?only=pages", "articles");
    for (const [slug, { draftRevision, stateRevision }] of moved) {
      const now = pages.find((page) => page.slug === slug);
      if (now?.draftRevision !== draftRevision || now.stateRevision !== stateRevision || now.schedule)
        moved.delete(slug);
    }
    waiting.write([...moved]);
    const parents = new Map(pages.map(({ slug, parent }) => [slug, parent]));
    /** Drafts may form a circle, which only a publish refuses. @type {(page: Summary) => boolean} */
    const isInACircle = ({ slug, parent }) => {
      let above = parent;
      for (let left = parents.size; left > 0 && above && above !== slug; left--) above = parents.get(above) ?? "";
      return above === slug;
    };
    /** @type {Map<string, Summary[]>} */
    const below = new Map();
    for (const page of pages) {
      const parent = parents.has(page.parent) && !isInACircle(page) ? page.parent : `/${page.parent}`;
      below.set(parent, [...(below.get(parent) ?? []), page]);
    }
    const tops = [...below].filter(([parent]) => parent.startsWith("/")).sort();
    const sections = tops.flatMap(([parent, roots]) => [
      parent !== "/" && h("h2", {}, t("belowArticle", parent.slice(1))),
      level(roots, below),
    ]);
    fill(shown, ...sections, pages.length === 0 && h("p", {}, t("noPages")));
    publishOrder.hidden = moved.size === 0 || !permissions.includes("publish");
  }

  await load();
  const heading = h("div", { class: "heading" }, h("h1", {}, t("pages")), publishOrder);
  return h("div", { class: "narrow" }, heading, h("p", { class: "hint" }, t("treeHelp")), shown);
}
