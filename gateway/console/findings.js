// What the server found, in an editor's words: an article's status, violations and warnings, and problems.

import { Problem } from "./api.js";
import { h, linkTo } from "./dom.js";
import { has, language, t, when } from "./strings.js";

/** @type {(article: ArticleStatus, locales: Locale[]) => HTMLElement[]} */
export function badges({ slug, state, hasUnpublishedChanges, staleLocales, openChanges, schedule }, locales) {
  /** @type {(kind: string, text: string) => HTMLElement} */
  const badge = (kind, text) => h("span", { class: `badge ${kind}` }, text);
  const stale = locales
    .filter(({ code }) => staleLocales.includes(code))
    .map(({ code, name }) => {
      const text = openChanges[code] ? t("behindBy", name, openChanges[code]) : t("behind", name);
      return h("a", { class: "badge drifted", href: `#/translate/${slug}/${code}` }, text);
    });
  return [
    badge(state, t(state)),
    ...(state === "published" && hasUnpublishedChanges ? [badge("changed", t("changed"))] : []),
    ...stale,
    ...(schedule ? [badge("scheduled", t("scheduledFor", schedule.draftRevision, when(schedule.at)))] : []),
  ];
}

/** `editions.zh.title` as people say it. Empty for a field that has no such name. @type {(path: string) => string} */
export function fieldName(path) {
  const own = path.replace(/^draft\./, "");
  const [, group, locale, name] = /^(editions|topic\.names)\.([\w-]+)\.?((?:details\.)?\w*)/.exec(own) ?? [];
  const [, detail, row] = /^(?:edition\.)?((?:details\.|topic\.)?\w+)(?:\[(\d+))?/.exec(own) ?? [];
  if (!locale) return has(detail) ? t(detail) + (row ? ` ${Number(row) + 1}` : "") : "";
  const part = group === "editions" ? name : "topicName";
  const spoken = new Intl.DisplayNames(language, { type: "language" }).of(locale.split("-")[0]);
  return spoken + (has(part) ? ` · ${t(part)}` : "");
}

/** What the server's English sentence is about: the first thing that it quotes, or else an address, a tag or a limit. */
const SUBJECTS = [/"(.+?)"/, /`(.+?)`/, /(?:^| )((?:https?:|[/#])[^\s,;]+|<\w+>)/, /limit of (\d+)/, /shows ([^\s,]+)/];

/** @type {(found: Violation) => string} */
function sentence({ field, code, description }) {
  const kind = /(slug|parent|date|url|path|aliases|cover|content|fields|at)(\[\d+\])?$/.exec(field)?.[1];
  const key = [`code_${code}_${kind}`, `code_${code}`].find(has) ?? "code_malformed";
  const subject = code !== "malformed" && SUBJECTS.map((pattern) => pattern.exec(description)?.[1]).find(Boolean);
  return subject ? t("about", t(key), subject) : t(key);
}

/** @typedef {(found: Violation) => void} Jump */

/** @type {(found: Violation, kind: string, withField?: boolean, jump?: Jump) => HTMLLIElement} */
function finding(found, kind, withField, jump) {
  const place = [withField && fieldName(found.field), found.line && t("line", found.line)].filter(Boolean).join(", ");
  const lead = jump && found.line ? h("button", { type: "button", name: "goToLine", class: "quiet" }, place) : place;
  if (typeof lead !== "string") lead.onclick = () => jump?.(found);
  return h("li", { class: kind, title: found.description }, lead, place && t("colon"), sentence(found));
}

/** @type {(found: Findings, withField?: boolean, jump?: Jump) => HTMLLIElement[]} */
export const findings = ({ violations, warnings }, withField, jump) => [
  ...violations.map((found) => finding(found, "error", withField, jump)),
  ...warnings.map((found) => finding(found, "warning", withField, jump)),
];

/** @type {(reason: string) => string} */
export const reasonText = (reason) => t(has(reason) ? reason : "INTERNAL");

/** @type {(violations: Violation[]) => HTMLElement | false} */
const listed = (violations) => violations.length > 0 && h("ul", {}, ...findings({ violations, warnings: [] }, true));

/** @type {(members: Messages["RefusedMember"][]) => import("./dom.js").Child[]} */
function refusedMembers(members) {
  const rows = members.map(({ slug, reason, violations = [] }) =>
    h("li", {}, linkTo(slug), t("colon"), reasonText(reason), listed(violations)),
  );
  return [t("refusedMembers", members.length), h("ul", { class: "refusals", tabindex: "0" }, ...rows)];
}

/** Why a request failed. @type {(error: unknown) => import("./dom.js").Child[]} */
export function explain(error) {
  const { reason, violations = [], members = [], traceId } = Problem.of(error).document;
  if (members.length > 0) return refusedMembers(members);
  const why = reasonText(reason);
  return [traceId ? t("about", why, traceId) : why, listed(violations)];
}
