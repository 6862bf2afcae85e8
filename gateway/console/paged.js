// One of the API's lists, a page at a time.

import { get } from "./api.js";
import { button, fill, h } from "./dom.js";
import { explain } from "./findings.js";

export class PagedList {
  #rows = h("ul", { class: "articles" });
  #note = h("div", { role: "status" });
  #more = button("more", () => this.#load(this.#token));
  #filters = {};
  #token = "";
  #turn = 0;
  element = h("div", {}, this.#note, this.#rows, this.#more);

  /** @param {string} name Of its route and of its field. @param {(item: any) => HTMLElement} row @param {string} ifEmpty @param {string} field If it has another name. */
  constructor(name, row, ifEmpty, field = name) {
    this.field = field;
    this.name = name;
    this.row = row;
    this.ifEmpty = ifEmpty;
  }

  /** Begins again at the first page. @param {Record<string, string>} filters */
  show(filters) {
    this.#filters = filters;
    this.#more.hidden = true;
    fill(this.#rows);
    return this.#load("");
  }

  /** @param {string} pageToken */
  async #load(pageToken) {
    const turn = ++this.#turn;
    try {
      const page = await get(`/v1/${this.name}?${new URLSearchParams({ ...this.#filters, pageToken })}`);
      if (turn !== this.#turn) return;
      this.#rows.append(...page[this.field].map(this.row));
      this.#token = page.nextPageToken;
      this.#more.hidden = !this.#token;
      fill(this.#note, !this.#rows.hasChildNodes() && !this.#token && this.ifEmpty);
    } catch (error) {
      if (turn === this.#turn) fill(this.#note, ...explain(error));
    }
  }
}
