// The text being edited, and the revision that it began from.

import { articlePath } from "./api.js";

/** @type {EditionDetails} */
export const NO_EDITION_DETAILS = { path: "", navTitle: "", fields: {} };
/** @type {Edition} */
const BLANK = { title: "", description: "", markdown: "", sources: [], aliases: [], details: NO_EDITION_DETAILS };
/** @type {Details} */
const NO_DETAILS = {
  kind: "",
  parent: "",
  order: 0,
  unlisted: false,
  tags: [],
  authors: [],
  cover: "",
  fields: {},
  locales: [],
  lead: "",
  replaces: [],
};

/** JSON that does not depend on the order in which keys were added. @type {(value: unknown) => string} */
export const canonical = (value) =>
  JSON.stringify(value, (_, part) =>
    part?.constructor === Object ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => canonical(a) === canonical(b);

/** @type {Draft} */
const NO_DRAFT = { topic: { slug: "", names: {} }, editions: {} };

export class Work {
  /** 0 for a new article. */
  revision = 0;
  /** Whether `base` is not that revision's text, so that the server cannot merge a save by itself. */
  isDetached = false;

  /** @param {string} slug @param {Locale[]} locales */
  constructor(slug, locales) {
    this.slug = slug;
    this.locales = locales;
    /** What the editor began from. */
    this.base = this.#split(NO_DRAFT);
    this.mine = { ...this.base };
  }

  /** @param {Draft} draft @returns {Parts} */
  #split({ topic, editions, date, details }) {
    const own = this.locales.flatMap(({ code }) => [
      [`topic.names.${code}`, topic.names[code] ?? ""],
      [`editions.${code}`, { ...BLANK, ...editions[code] }],
    ]);
    const each = Object.entries({ ...NO_DETAILS, ...details }).map(([name, value]) => [
      `details.${name}`,
      canonical(value),
    ]);
    return { "topic.slug": topic.slug, date: date ?? "", ...Object.fromEntries([...own, ...each]) };
  }

  /** @param {Parts} parts @returns {Details} */
  details(parts = this.mine) {
    const each = Object.keys(NO_DETAILS).map((name) => [name, JSON.parse(String(parts[`details.${name}`]))]);
    return Object.fromEntries(each);
  }

  /** @param {string} code @param {Parts} parts @returns {Edition} */
  edition(code, parts = this.mine) {
    return /** @type {Edition} */ (parts[`editions.${code}`]);
  }

  /** Details that it neither has nor had are left out, which an earlier release needs. @type {(code: string, parts: Parts) => Edition} */
  #editionToSend = (code, parts) => {
    const { details, ...rest } = this.edition(code, parts);
    const hasNone = [details, this.edition(code, this.base).details].every((it) => same(it, NO_EDITION_DETAILS));
    return hasNone ? rest : { ...rest, details };
  };

  /** @param {Locale[]} locales @param {Parts} parts @returns {Draft} */
  draft(locales = this.locales, parts = this.mine) {
    const names = Object.fromEntries(locales.map(({ code }) => [code, String(parts[`topic.names.${code}`])]));
    const editions = Object.fromEntries(locales.map(({ code }) => [code, this.#editionToSend(code, parts)]));
    const hasNone = same(this.details(parts), NO_DETAILS) && same(this.details(this.base), NO_DETAILS);
    return {
      topic: { slug: String(parts["topic.slug"]), names },
      editions,
      date: String(parts.date) || undefined,
      details: hasNone ? undefined : this.details(parts),
    };
  }

  /** @returns {string[]} */
  get changed() {
    return Object.keys(this.base).filter((part) => !same(this.mine[part], this.base[part]));
  }

  /** Goes on from a revision. @param {number} revision @param {Draft} stored @param {Draft} mine */
  rebase(revision, stored = NO_DRAFT, mine = stored) {
    this.revision = revision;
    this.isDetached = false;
    this.base = this.#split(stored);
    this.mine = this.#split(mine);
  }

  /** Takes in the answer to a save, and keeps what has been typed since. @param {Parts} sent @param {Article} saved */
  saved(sent, { draftRevision, draft }) {
    const typed = this.mine;
    this.rebase(draftRevision, draft);
    for (const part of Object.keys(sent).filter((name) => !same(typed[name], sent[name]))) {
      this.mine[part] = typed[part];
      this.isDetached ||= !same(this.base[part], sent[part]);
      this.base[part] = sent[part];
    }
  }

  /** @param {boolean} flagOthers @returns {import("./api.js").Call} */
  saving(flagOthers) {
    const code = this.changed.length === 1 && /^editions\.(.*)/.exec(this.changed[0])?.[1];
    const text = code ? { edition: this.#editionToSend(code, this.mine) } : { draft: this.draft() };
    const body = { ...text, expectedDraftRevision: this.revision, merge: true, flagOthers };
    return { method: "PUT", path: articlePath(this.slug, code ? `/draft/${code}` : "/draft"), body };
  }

  /** @returns {Unsaved | undefined} */
  get unsaved() {
    const { base, mine, revision, isDetached } = this;
    return this.changed.length > 0 ? { base, mine, revision, isAttached: !isDetached } : undefined;
  }

  /** @param {Unsaved} kept */
  resume({ base, mine, revision, isAttached }) {
    /** A copy may be from before the site had a locale, or the console a field. @type {(parts: Parts) => Parts} */
    const whole = (parts) => {
      const each = Object.entries(this.#split(NO_DRAFT)).map(([name, blank]) => {
        const kept = parts[name] ?? blank;
        return [name, typeof kept === "string" ? kept : { ...BLANK, ...kept }];
      });
      return Object.fromEntries(each);
    };
    this.base = whole(base);
    this.mine = whole(mine);
    this.revision = revision ?? this.revision;
    this.isDetached = !isAttached && this.revision > 0;
  }
}
