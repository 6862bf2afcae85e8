// The list of articles, with its filters, and the way to a new one.

import { get } from "./api.js";
import { afterTyping, button, fill, h, inLanguage, labelled } from "./dom.js";
import { badges } from "./findings.js";
import { Outcome } from "./outcome.js";
import { t } from "./strings.js";

/** @type {(name: string, values: string[]) => HTMLElement} */
const choice = (name, values) =>
  labelled(
    t(name),
    h(
      "select",
      { name },
      h("option", { value: "" }, t("any")),
      ...values.map((value) => h("option", { value }, t(value))),
    ),
  );

/** @returns {HTMLElement} */
function creating() {
  const slug = h("input", {
    name: "slug",
    required: true,
    maxlength: "120",
    pattern: "[a-z0-9]+(-[a-z0-9]+)*",
    placeholder: "green-tea",
    title: t("slugHelp"),
  });
  const form = h(
    "form",
    { class: "filters" },
    labelled(t("newSlug"), slug),
    h("button", { class: "primary", name: "create" }, t("create")),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = `#/articles/${slug.value}`;
  };
  return form;
}

/** @type {(session: Session) => Promise<HTMLElement>} */
export async function list({ locales, permissions }) {
  const filters = h(
    "form",
    { class: "filters", role: "search" },
    labelled(t("query"), h("input", { type: "search", name: "query", maxlength: "200" })),
    choice("state", ["draft", "published", "unpublished"]),
    choice("only", ["changed", "drifted", "scheduled"]),
    labelled(t("topic.slug"), h("input", { name: "topic" })),
  );
  const rows = h("ul", { class: "articles" });
  const outcome = new Outcome();
  /** @type {(article: Summary) => HTMLElement} */
  const row = (article) => {
    const titles = locales
      .filter(({ code }) => article.titles[code])
      .map((locale) => h("span", inLanguage(locale), article.titles[locale.code]));
    const link = h(
      "a",
      { href: `#/articles/${article.slug}` },
      ...titles,
      h("small", {}, [article.slug, article.topic.slug].filter(Boolean).join(" · ")),
    );
    return h("li", {}, link, h("span", { class: "badges" }, ...badges(article, locales)));
  };

  let token = "";
  let turn = 0;
  /** @param {string} pageToken */
  async function load(pageToken) {
    const own = ++turn;
    const query = new URLSearchParams({ pageToken });
    new FormData(filters).forEach((value, name) => query.set(name, String(value).trim().toLowerCase()));
    try {
      /** @type {{ articles: Summary[], nextPageToken: string }} */
      const page = await get(`/v1/articles?${query}`);
      if (own !== turn) return;
      fill(rows, ...(pageToken ? rows.children : []), ...page.articles.map(row));
      token = page.nextPageToken;
      more.hidden = !token;
      outcome.say("done", rows.children.length === 0 && t("noArticles"));
    } catch (error) {
      outcome.fail(error);
    }
  }
  const more = button("more", () => load(token));
  filters.onsubmit = (event) => event.preventDefault();
  afterTyping(filters, 150, () => load(""));
  await load("");
  return h(
    "div",
    { class: "narrow" },
    h("div", { class: "heading" }, h("h1", {}, t("articles")), permissions.includes("write") && creating()),
    filters,
    outcome.element,
    rows,
    more,
  );
}
