// The list of articles, with its filters, and the way to a new one.

import { articlePath, find, get } from "./api.js";
import { collector, tryToCollect } from "./collecting.js";
import { intentFor } from "./collection.js";
import { attempt } from "./commands.js";
import { afterTyping, button, fill, h, inLanguage, labelled, linkTo } from "./dom.js";
import { badges, explain } from "./findings.js";
import { unsavedScreens } from "./kept.js";
import { blockedNotices } from "./launching.js";
import { t } from "./strings.js";
import { Terms } from "./terms.js";

/** @type {(name: string, values: string[]) => HTMLElement} */
function choice(name, values) {
  const options = ["", ...values].map((value) => h("option", { value }, t(value || "any")));
  return labelled(t(name), h("select", { name }, ...options));
}

/** @type {(article: Summary, locales: Locale[]) => HTMLElement} */
export function titleLink({ slug, titles, topic }, locales) {
  const shown = locales.filter(({ code }) => titles[code]).map((one) => h("span", inLanguage(one), titles[one.code]));
  const facts = h("small", {}, [slug, topic.slug].filter(Boolean).join(" · "));
  return h("a", { href: `#/articles/${slug}`, class: "titles" }, ...shown, facts);
}

/** @returns {HTMLElement} */
function creating() {
  const input = h("input", { name: "slug", maxlength: "120", placeholder: "green-tea" });
  const fault = h("span", { class: "error", role: "alert" });
  const create = h("button", { class: "primary", name: "create" }, t("create"));
  const form = h("form", { class: "filters creating" }, labelled(t("newSlug"), input), create, fault);
  form.onsubmit = (event) => {
    event.preventDefault();
    const slug = input.value.trim().toLowerCase().replace(/\s+/g, "-");
    if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(slug)) return fill(fault, t("code_malformed_slug"));
    attempt(async () => {
      if (await find(articlePath(slug))) fill(fault, t("slugTaken"), " ", linkTo(slug));
      else location.hash = `#/articles/${slug}`;
    });
  };
  return form;
}

/** @type {(session: Session) => Promise<HTMLElement>} */
export async function list({ locales, permissions }) {
  const topics = new Terms("topics", locales);
  const filters = h(
    "form",
    { class: "filters", role: "search" },
    labelled(t("query"), h("input", { type: "search", name: "query", maxlength: "200" })),
    choice("state", ["draft", "published", "unpublished"]),
    choice("only", ["changed", "drifted", "scheduled", "pages"]),
    labelled(t("topic"), h("input", { name: "topic", list: "topics" })),
    topics.element,
  );
  const inAddress = new URLSearchParams(location.hash.split("?")[1]);
  inAddress.forEach((value, name) => Object.assign(filters.elements.namedItem(name) ?? {}, { value }));
  const media = inAddress.get("media");
  const rows = h("ul", { class: "articles" });
  const note = h("div", { role: "status" });
  const mayLaunch = permissions.includes("publish");
  /** @type {(article: Summary) => HTMLElement} */
  const row = (article) =>
    h(
      "li",
      {},
      titleLink(article, locales),
      h("span", { class: "badges" }, ...badges(article, locales)),
      mayLaunch && collector(article.slug, article.state === "published"),
    );
  /** The slugs of the rows that have something new to publish. A withdrawn article is left to be chosen by itself. @type {string[]} */
  let publishable = [];
  const collectShown = button("collectShown", () =>
    tryToCollect(publishable.map((slug) => [slug, intentFor(slug) || "publish"])),
  );
  collectShown.hidden = true;

  let token = "";
  let turn = 0;
  /** @param {string} pageToken */
  async function load(pageToken) {
    const own = ++turn;
    const typed = [...new FormData(filters)].map(([name, value]) => [name, String(value).trim()]);
    const query = new URLSearchParams([...typed, ["media", media ?? ""]].filter(([, value]) => value));
    if (filters.isConnected) history.replaceState(null, "", query.size > 0 ? `#/?${query}` : "#/");
    const topic = query.get("topic");
    if (topic) query.set("topic", (await topics.loaded, topics.named(topic)?.slug ?? topic.toLowerCase()));
    query.set("pageToken", pageToken);
    /** @type {{ articles: Summary[], nextPageToken: string }} */
    let page = { articles: [], nextPageToken: "" };
    try {
      // What is neither a topic's name nor a slug is no topic.
      if (/^([a-z0-9]+(-[a-z0-9]+)*)?$/.test(query.get("topic") ?? "")) page = await get(`/v1/articles?${query}`);
    } catch (error) {
      return fill(note, ...explain(error));
    }
    if (own !== turn) return;
    if (!pageToken) fill(rows);
    rows.append(...page.articles.map(row));
    const changed = page.articles.filter((one) => one.hasUnpublishedChanges && one.state !== "unpublished");
    publishable = [...(pageToken ? publishable : []), ...changed.map(({ slug }) => slug)];
    collectShown.hidden = !mayLaunch || publishable.length === 0;
    token = page.nextPageToken;
    more.hidden = !token;
    fill(note, rows.children.length === 0 && t("noArticles"));
  }
  const more = button("more", () => load(token));
  filters.onsubmit = (event) => event.preventDefault();
  afterTyping(filters, 150, () => filters.isConnected && load(""));
  const [blocked] = await Promise.all([blockedNotices(), load("")]);
  const unsaved = [...unsavedScreens()].flatMap(([href, name]) => [" ", h("a", { href }, name)]);
  return h(
    "div",
    { class: "narrow" },
    h("div", { class: "heading" }, h("h1", {}, t("articles")), permissions.includes("write") && creating()),
    ...blocked,
    unsaved.length > 0 && h("p", { class: "notice kept" }, t("unsavedHere"), ...unsaved),
    media ? h("p", { class: "notice" }, t("onlyUsers")) : undefined,
    filters,
    note,
    rows,
    h("div", { class: "buttons" }, more, collectShown),
  );
}
