// Showing what differs between two texts.

import { h, inLanguage } from "./dom.js";
import { fieldName } from "./findings.js";
import { t } from "./strings.js";

/** Lines of unchanged text that are shown beside a change. */
const CONTEXT = 2;

/** @type {(field: string, locales: Locale[]) => Locale | undefined} */
export const ownerOf = (field, locales) =>
  locales.find(({ code }) => field.startsWith(`editions.${code}.`) || field === `topic.names.${code}`);

/** Spans of the kind `without` are left out, which gives one side. @type {(spans: Span[], locale?: Locale, without?: string) => HTMLElement} */
export function marked(spans, locale, without) {
  const shown = spans.map(({ kind, text }, place) => {
    if (kind === without) return false;
    // The end of a line takes no room, so a mark on it could not be seen.
    if (kind !== "same") return h(kind === "added" ? "ins" : "del", {}, text.replaceAll("\n", "¶\n"));
    const lines = text.split("\n");
    const before = place > 0 ? lines.slice(0, CONTEXT) : [];
    const after = place < spans.length - 1 ? lines.slice(-CONTEXT) : [];
    return !without && lines.length > 2 * CONTEXT + 1 ? [...before, "⋯", ...after].join("\n") : text;
  });
  if (!shown.some(Boolean)) return h("p", { class: "difference empty" }, t("nothing"));
  return h("p", { class: "difference", ...(locale && inLanguage(locale)) }, ...shown);
}

/** Each language in a column. @type {(found: Difference[], locales: Locale[]) => HTMLElement} */
export function differences(found, locales) {
  /** @type {(locale?: Locale) => HTMLElement[]} */
  const of = (locale) =>
    found
      .filter(({ field }) => ownerOf(field, locales) === locale)
      .map(({ field, spans, coarse }) => {
        const note = coarse && h("p", { class: "notice" }, t("coarse"));
        return h("div", {}, h("h3", {}, fieldName(field)), note, marked(spans, locale));
      });
  /** @type {(locale: Locale) => HTMLElement[]} */
  const unchanged = ({ tag, name }) => [h("h3", { lang: tag }, name), h("p", {}, t("noChange"))];
  const columns = locales.map((locale) => h("div", {}, ...(of(locale).length ? of(locale) : unchanged(locale))));
  return h("div", { class: "differences" }, ...of(undefined), h("div", { class: "columns" }, ...columns));
}
