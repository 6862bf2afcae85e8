// How an article stands now. This is apart from what any command has done, and is kept current.

import { articlePath, find } from "./api.js";
import { pause } from "./dom.js";

const EVERY = 2000;

export class Standing {
  /** Undefined while there is no such article. @type {Article | undefined} */
  article;
  /** False until it has been read, and while it cannot be. */
  isCurrent = false;
  #asked = 0;
  #shown = 0;

  /** @param {string} slug @param {() => void} changed */
  constructor(slug, changed) {
    this.slug = slug;
    this.changed = changed;
  }

  /** @returns {Promise<Article | undefined>} */
  async refresh() {
    const turn = ++this.#asked;
    const known = this.article;
    try {
      const found = await find(articlePath(this.slug, `?knownDraftRevision=${known?.draftRevision ?? 0}`));
      if (turn > this.#shown) this.#take(found && { draft: known?.draft, ...found }, true);
    } catch (error) {
      if (turn > this.#shown) this.#take(this.article, false);
      throw error;
    } finally {
      this.#shown = Math.max(turn, this.#shown);
    }
    return this.article;
  }

  /** @param {Article | undefined} article @param {boolean} isCurrent */
  #take(article, isCurrent) {
    /** @type {(one?: Article) => string} */
    const status = (one) => JSON.stringify({ ...one, draft: undefined });
    const isNews = isCurrent !== this.isCurrent || status(article) !== status(this.article);
    this.article = article;
    this.isCurrent = isCurrent;
    if (isNews) this.changed();
  }

  /** For after a command, whose outcome stands whether or not this can be read. @returns {Promise<unknown>} */
  tryToRefresh = () => this.refresh().catch(() => undefined);

  /** @param {() => boolean} isWanted */
  async watch(isWanted) {
    for (await pause(EVERY); isWanted(); await pause(EVERY)) if (!document.hidden) await this.tryToRefresh();
  }
}
