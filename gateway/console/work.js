// The text being edited, and the rules that keep it from being lost or from overwriting someone else's.

import { articlePath, newKey } from "./api.js";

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
const same = (a, b) => canonical(a) === canonical(b);

export class Work {
  /** @param {string} slug @param {Locale[]} locales */
  constructor(slug, locales) {
    this.locales = locales;
    /** The article as the server last told of it. @type {Article} */
    this.article = {
      slug,
      state: "draft",
      draftRevision: 0,
      publishedRevision: 0,
      stateRevision: 0,
      hasUnpublishedChanges: false,
      staleLocales: [],
      draft: { topic: { slug: "", names: {} }, editions: {} },
    };
    this.base = this.#split(this.article.draft);
    this.mine = { ...this.base };
    /** @type {Parts} */
    this.theirs = {};
    this.prefix = `diptych.unsaved.${slug}.`;
    /** Each page has a copy of its own, so that tabs do not overwrite each other's. */
    this.key = this.prefix + newKey();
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

  /** Details that it neither has nor had are left out, which an earlier release needs. @param {string} code @returns {Edition} */
  #editionToSend(code) {
    const { details, ...rest } = this.edition(code);
    const before = /** @type {Edition} */ (this.base[`editions.${code}`]).details;
    return same(details, NO_EDITION_DETAILS) && same(before, NO_EDITION_DETAILS) ? rest : { ...rest, details };
  }

  /** @param {string} code @returns {Edition} */
  edition(code) {
    return /** @type {Edition} */ (this.mine[`editions.${code}`]);
  }

  /** @param {Locale[]} locales @returns {Draft} */
  draft(locales = this.locales) {
    const names = Object.fromEntries(locales.map(({ code }) => [code, String(this.mine[`topic.names.${code}`])]));
    const editions = Object.fromEntries(locales.map(({ code }) => [code, this.#editionToSend(code)]));
    const hasNone = same(this.details(), NO_DETAILS) && same(this.details(this.base), NO_DETAILS);
    return {
      topic: { slug: String(this.mine["topic.slug"]), names },
      editions,
      date: String(this.mine.date),
      details: hasNone ? undefined : this.details(),
    };
  }

  /** @returns {string[]} */
  get changed() {
    return Object.keys(this.base).filter((part) => !same(this.mine[part], this.base[part]));
  }

  /**
   * Takes in the server's article. What only they changed is taken over, and what only I changed is kept.
   * Where both did, my text stays and theirs is put beside it.
   * @param {Article} article
   * @param {Parts} since What my text and theirs both started from.
   */
  merge(article, since = this.base) {
    if (article.draftRevision > 0 && article.draftRevision < this.article.draftRevision) return;
    this.article = article;
    this.base = this.#split(article.draft);
    for (const [part, theirs] of Object.entries(this.base)) {
      if (!(part in since) || same(this.mine[part], since[part]) || same(this.mine[part], theirs)) {
        this.mine[part] = theirs;
        delete this.theirs[part];
      } else if (!same(theirs, since[part])) {
        this.theirs[part] = theirs;
      }
    }
  }

  /** A save of one edition cannot conflict with a colleague's save of another. @returns {import("./api.js").Call} */
  saving() {
    const { slug, draftRevision: expectedDraftRevision } = this.article;
    const code = this.changed.length === 1 && /^editions\.(.*)/.exec(this.changed[0])?.[1];
    if (code)
      return {
        method: "PUT",
        path: articlePath(slug, `/draft/${code}`),
        body: { expectedDraftRevision, edition: this.#editionToSend(code) },
      };
    return { method: "PUT", path: articlePath(slug, "/draft"), body: { expectedDraftRevision, draft: this.draft() } };
  }

  /** False if the browser will not keep it. @returns {boolean} */
  keep() {
    try {
      if (this.changed.length === 0) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, JSON.stringify({ base: this.base, mine: this.mine, theirs: this.theirs }));
      sessionStorage.setItem(this.prefix, this.key);
      return true;
    } catch {
      return false;
    }
  }

  /** The copies that other pages have left. @returns {string[]} */
  leftovers() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.prefix) && key !== this.key);
  }

  /** Goes on from a copy, which is merged with whatever has been saved since. @param {string | null} key */
  resume(key = sessionStorage.getItem(this.prefix)) {
    /** @type {Unsaved | null} */
    const kept = JSON.parse((key && localStorage.getItem(key)) ?? "null");
    if (!key || !kept) return;
    [this.mine, this.theirs] = [kept.mine, kept.theirs];
    this.merge(this.article, kept.base);
    if (this.keep()) localStorage.removeItem(key);
  }
}
