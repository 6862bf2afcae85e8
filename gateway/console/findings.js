// Showing what the server found: an article's status, violations and warnings, and differences.

import { h, inLanguage } from "./dom.js";
import { has, language, t, when } from "./strings.js";

/** Lines of unchanged text that are shown beside a change. */
const CONTEXT = 2;

/** @type {(article: ArticleStatus, locales: Locale[]) => HTMLElement[]} */
export function badges({ state, hasUnpublishedChanges, staleLocales, schedule }, locales) {
  const stale = locales.filter(({ code }) => staleLocales.includes(code));
  return [
    [state, t(state)],
    ...(state === "published" && hasUnpublishedChanges ? [["changed", t("changed")]] : []),
    ...stale.map(({ name }) => ["drifted", t("behind", name)]),
    ...(schedule ? [["scheduled", t("scheduledFor", schedule.draftRevision, when(schedule.at))]] : []),
  ].map(([kind, text]) => h("span", { class: `badge ${kind}` }, text));
}

/** `editions.zh.title` as people say it. @type {(path: string) => string} */
export function fieldName(path) {
  const [, group, locale, name] =
    /^(?:draft\.)?(editions|topic\.names)\.([\w-]+)\.?((?:details\.)?\w*)/.exec(path) ?? [];
  const [, detail, row] = /^(?:draft\.)?(details\.\w+)(?:\[(\d+))?/.exec(path) ?? [];
  if (detail && has(detail)) return t(detail) + (row ? ` ${Number(row) + 1}` : "");
  if (!locale) return has(path) ? t(path) : path;
  const part = group === "editions" ? name : "topicName";
  return (
    new Intl.DisplayNames(language, { type: "language" }).of(locale.split("-")[0]) + (has(part) ? ` · ${t(part)}` : "")
  );
}

/** The server explains in English. @type {(found: Violation, kind: string, withField?: boolean) => HTMLLIElement} */
export function finding({ field, code, description, line }, kind, withField) {
  const isWhole = ["required", "translation_drift", "past"].includes(code) && !line;
  const lead = [withField && fieldName(field), line && t("line", line)].filter(Boolean).join(", ");
  const summary = (isWhole || language !== "en") && has(`code_${code}`) && `${t(`code_${code}`)} `;
  return h("li", { class: kind }, lead && `${lead}: `, summary, !isWhole && h("span", { lang: "en" }, description));
}

/** @type {(found: Findings, withField?: boolean) => HTMLLIElement[]} */
export const findings = ({ violations, warnings }, withField) => [
  ...violations.map((found) => finding(found, "error", withField)),
  ...warnings.map((found) => finding(found, "warning", withField)),
];

/** @type {(difference: Difference, locale?: Locale) => HTMLElement} */
function difference({ field, spans, coarse }, locale) {
  const shown = spans.map(({ kind, text }, place) => {
    if (kind !== "same") return h(kind === "added" ? "ins" : "del", {}, text);
    const lines = text.split("\n");
    const before = place > 0 ? lines.slice(0, CONTEXT) : [];
    const after = place < spans.length - 1 ? lines.slice(-CONTEXT) : [];
    return lines.length > 2 * CONTEXT + 1 ? [...before, "⋯", ...after].join("\n") : text;
  });
  return h(
    "div",
    {},
    h("h3", {}, fieldName(field)),
    coarse && h("p", { class: "notice" }, t("coarse")),
    h("p", { class: "difference", ...(locale && inLanguage(locale)) }, ...shown),
  );
}

/** Each language in a column. @type {(found: Difference[], locales: Locale[]) => HTMLElement} */
export function differences(found, locales) {
  /** @type {(field: string) => Locale | undefined} */
  const owner = (field) =>
    locales.find(({ code }) => field.startsWith(`editions.${code}.`) || field === `topic.names.${code}`);
  /** @type {(locale?: Locale) => HTMLElement[]} */
  const of = (locale) => found.filter(({ field }) => owner(field) === locale).map((one) => difference(one, locale));
  const columns = locales.map((locale) =>
    h(
      "div",
      {},
      ...(of(locale).length ? of(locale) : [h("h3", { lang: locale.tag }, locale.name), h("p", {}, t("noChange"))]),
    ),
  );
  return h("div", { class: "differences" }, ...of(undefined), h("div", { class: "columns" }, ...columns));
}
