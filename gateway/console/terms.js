// The topics or tags that the site has, for a field to offer.

import { get } from "./api.js";
import { fill, h } from "./dom.js";

export class Terms {
  /** @type {Map<string, Topic>} */
  #known = new Map();

  /** @param {"topics" | "tags"} kind @param {Locale[]} locales */
  constructor(kind, locales) {
    this.element = h("datalist", { id: kind });
    // Without them the field is still a field.
    this.loaded = this.#load(kind, locales).catch(() => undefined);
  }

  /** @param {string} kind @param {Locale[]} locales */
  async #load(kind, locales) {
    for (const { code } of locales)
      for (const term of (await get(`/v1/${kind}?locale=${code}&pageSize=200`))[kind])
        this.#known.set(term.slug, { ...term, names: { ...this.find(term.slug)?.names, ...term.names } });
    const label = (/** @type {Topic} */ { names }) => Object.values(names).join(" · ");
    fill(this.element, ...[...this.#known.values()].map((term) => h("option", { value: term.slug }, label(term))));
  }

  /** By its slug, or by its name in any language. @param {string} text @returns {Topic | undefined} */
  named(text) {
    const isIt = (/** @type {string} */ name) => name.toLowerCase() === text.toLowerCase();
    return this.find(text) ?? [...this.#known.values()].find(({ names }) => Object.values(names).some(isIt));
  }

  /** @param {string} slug @returns {Topic | undefined} */
  find(slug) {
    return this.#known.get(slug);
  }
}
