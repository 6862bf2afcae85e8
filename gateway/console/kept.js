// Unsaved text in this browser. Each copy is one person's, and one page's, so that tabs do not overwrite each other's.

import { newKey } from "./api.js";
import { user } from "./session.js";

/** @returns {string} */
const own = () => `diptych.kept.${encodeURIComponent(user ?? "")}/`;
/** The first release's copies name nobody. */
const NOBODYS = "diptych.unsaved.";
/** Finds the slug in the key of anything that holds an article's text. */
const TEXT_OF = /^diptych\.(?:unsaved\.|kept\.[^/]*\/|memo\.[^/]*\/(?:translation|undo)\/)([a-z0-9-]+)/;

/** @type {(key: string) => string | undefined} */
function slugOf(key) {
  const prefix = [own(), NOBODYS].find((one) => key.startsWith(one));
  return prefix && key.slice(prefix.length).split(".")[0];
}

/** @type {(name: string) => string} */
const memoKey = (name) => `diptych.memo.${encodeURIComponent(user ?? "")}/${name}`;

/** What follows `start` in the names of this person's lasting memos. @type {(start: string) => string[]} */
export const memosAfter = (start) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(memoKey(start)))
    .map((key) => key.slice(memoKey(start).length));

/** The screens that have unsaved text, by their addresses, each with its name. @returns {Map<string, string>} */
export function unsavedScreens() {
  const screens = new Map();
  const slugs = Object.keys(localStorage).flatMap((key) => slugOf(key) ?? []);
  for (const slug of slugs.sort()) screens.set(`#/articles/${slug}`, slug);
  for (const name of memosAfter("translation/").sort()) {
    const [slug, locale] = name.split("/");
    screens.set(`#/translate/${slug}/${locale}`, `${slug} (${locale})`);
  }
  return screens;
}

/** Something of this person's that is nice to have again. @template T @param {Storage} storage @param {string} name */
export const memo = (storage, name) => {
  const key = memoKey(name);
  return {
    /** @returns {any} */
    read: () => JSON.parse(storage.getItem(key) ?? "null"),
    /** @param {unknown} value */
    write(value) {
      storage.removeItem(key);
      try {
        if (value) storage.setItem(key, JSON.stringify(value));
      } catch {
        // The browser is full.
      }
    },
  };
};

/** How often each article has been forgotten while this page was open. @type {Map<string, number>} */
const forgotten = new Map();

/** Removes an article's unsaved text, translations and undo history, whoever's they are. @type {(slug: string) => void} */
export function forget(slug) {
  forgotten.set(slug, (forgotten.get(slug) ?? 0) + 1);
  for (const storage of [localStorage, sessionStorage])
    for (const key of Object.keys(storage)) if (TEXT_OF.exec(key)?.[1] === slug) storage.removeItem(key);
}

export class Copy {
  #forgotten;

  /** @param {string} slug */
  constructor(slug) {
    this.slug = slug;
    this.prefix = `${own()}${slug}.`;
    this.key = this.prefix + newKey();
    this.#forgotten = forgotten.get(slug);
  }

  /** False if the browser will not keep it. @param {Unsaved | undefined} unsaved @returns {boolean} */
  write(unsaved) {
    // An answer that reaches a closed screen must not bring erased text back.
    if (this.#forgotten !== forgotten.get(this.slug)) return true;
    try {
      if (!unsaved) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, JSON.stringify(unsaved));
      if (unsaved) sessionStorage.setItem(this.prefix, this.key);
      return true;
    } catch {
      return !unsaved;
    }
  }

  /** The copy that this tab made before it was reloaded, or left the article. @returns {string | null} */
  get earlier() {
    return sessionStorage.getItem(this.prefix);
  }

  /** Those that other pages have left. @returns {string[]} */
  get leftovers() {
    return Object.keys(localStorage).filter((key) => slugOf(key) === this.slug && key !== this.key);
  }
}
