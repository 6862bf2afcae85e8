// A list of rows of text fields, to which rows can be added.

import { button, fill, h, labelled } from "./dom.js";

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} label
 * @property {Record<string, string>} [attributes]
 * @property {(text: string) => string[] | undefined} [complete] The values that go with this one in the next columns.
 */

export class Rows {
  #list = h("div");
  /** @type {string[][]} */
  #rows = [];
  /** What the rows last came to. @type {string | undefined} */
  #told;

  /**
   * @param {string} title
   * @param {string} add The name of the button that adds a row.
   * @param {Column[]} columns
   * @param {(rows: string[][]) => void} changed It is not told of rows that are blank.
   */
  constructor(title, add, columns, changed) {
    this.columns = columns;
    this.changed = changed;
    const more = button(add, () => {
      this.#rows.push(columns.map(() => ""));
      this.#draw();
      this.#list.lastElementChild?.querySelector("input")?.focus();
    });
    this.element = h("fieldset", {}, h("legend", {}, title), this.#list, more);
  }

  /** Drawing them again would take the caret away, so only news is drawn. @param {string[][]} rows */
  show(rows) {
    if (JSON.stringify(rows) === this.#told) return;
    this.#told = JSON.stringify(rows);
    this.#rows = rows;
    this.#draw();
  }

  #tell() {
    const filled = this.#rows.filter((row) => row.some((text) => text.trim() !== ""));
    this.#told = JSON.stringify(filled);
    this.changed(filled);
  }

  #draw() {
    fill(this.#list, ...this.#rows.map((row) => this.#row(row)));
  }

  /** @param {string[]} row @returns {HTMLElement} */
  #row(row) {
    /** @type {HTMLLabelElement[]} */
    const fields = this.columns.map(({ name, label, attributes, complete }, place) => {
      const input = h("input", { ...attributes, name, value: row[place] });
      input.oninput = () => {
        row[place] = input.value;
        complete?.(input.value)?.forEach((text, ahead) => {
          row[place + 1 + ahead] = text;
          Object.assign(fields[place + 1 + ahead].control ?? {}, { value: text });
        });
        this.#tell();
      };
      return labelled(label, input);
    });
    const remove = button("remove", () => {
      this.#rows = this.#rows.filter((other) => other !== row);
      this.#tell();
      this.#draw();
      this.element.dispatchEvent(new Event("input", { bubbles: true }));
    });
    return h("div", { class: "source" }, ...fields, remove);
  }
}
