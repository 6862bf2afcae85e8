// The box in which a body is written: a textarea with line numbers and an undo history of its own.

import { h, letterOf } from "./dom.js";
import { Undo, apply, caretAfter, spliceOf, splicesOf } from "./undo.js";

/** Typing that pauses for longer begins a new step. */
const SAME_STEP = 1000;
const MAX_KEPT_CHARACTERS = 200_000;

/** @type {(text: string) => number} */
const fingerprint = (text) => [...text].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) | 0, text.length);

export class BodyBox {
  #undo = new Undo();
  #text = "";
  /** @type {string[]} */
  #lines = [];
  #typedAt = 0;
  #isFresh = true;

  /**
   * @param {Record<string, string | boolean>} attributes
   * @param {{ read: () => any, write: (value: unknown) => void }} memo Keeps the history while the page is away.
   * @param {AbortSignal} signal
   */
  constructor(attributes, memo, signal) {
    this.memo = memo;
    this.area = h("textarea", { ...attributes, class: "markdown" });
    /** Has each line again, unseen, so that its number stands where the line wraps to. */
    this.numbers = h("div", { class: "numbers", "aria-hidden": "true", lang: attributes.lang, dir: attributes.dir });
    this.element = h("div", { class: "body" }, this.numbers, this.area);
    this.area.addEventListener("scroll", () => (this.numbers.scrollTop = this.area.scrollTop));
    this.area.addEventListener("input", (event) => this.#typed(event));
    this.area.addEventListener("keydown", (event) => this.#shortcut(event));
    this.area.addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      this.step(event.inputType === "historyUndo" ? "undo" : "redo");
    });
    addEventListener("pagehide", () => this.#remember(), { signal });
    signal.addEventListener("abort", () => this.#remember());
  }

  #remember() {
    const { done, undone } = this.#undo;
    let room = MAX_KEPT_CHARACTERS;
    const oldest = done.findLastIndex(({ removed, inserted }) => (room -= removed.length + inserted.length) < 0) + 1;
    const hasSteps = done.length + undone.length > 0;
    this.memo.write(hasSteps && { done: done.slice(oldest), undone, of: fingerprint(this.#text) });
  }

  /** @param {Event} event */
  #typed(event) {
    if (this.area.value === this.#text) return;
    const { inputType, isComposing } = event instanceof InputEvent ? event : { inputType: "", isComposing: false };
    const isTyping = isComposing || /^(insertText|insertComposition|deleteContent)/.test(inputType);
    const goesOn = isTyping && (event.timeStamp - this.#typedAt < SAME_STEP || (isComposing && this.#typedAt > 0));
    this.#typedAt = isTyping ? event.timeStamp : 0;
    this.#undo.record(spliceOf(this.#text, this.area.value), goesOn);
    this.#number();
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    const way = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[letterOf(event)];
    if (!way || !(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing) return;
    event.preventDefault();
    this.step(way === "undo" ? "undo" : "redo");
  }

  /** @param {"undo" | "redo"} way */
  step(way) {
    const splice = this.area.readOnly ? undefined : this.#undo.take(way);
    if (splice) this.#edit(splice, "end");
  }

  /** An edit that the editor asked for. @param {number} start @param {number} end @param {string} inserted */
  replace(start, end, inserted) {
    const splice = { at: start, removed: this.#text.slice(start, end), inserted };
    this.#undo.record(splice, false);
    this.#edit(splice, "end");
  }

  /** Puts something else in the place of a text, if that is still there. @param {string} old @param {string} inserted */
  swap(old, inserted) {
    const splice = { at: this.#text.indexOf(old), removed: old, inserted };
    if (splice.at < 0) return;
    this.#undo.makeRoom(splice);
    this.#edit(splice, "preserve");
  }

  /** @param {import("./undo.js").Splice} splice @param {SelectionMode} caret */
  #edit(splice, caret) {
    if (caret === "end") this.area.focus();
    this.#splice(splice, [splice]);
    const end = splice.at + splice.inserted.length;
    if (caret === "end") this.area.setSelectionRange(end, end);
    this.area.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** The caret keeps to its text. @param {import("./undo.js").Splice} splice @param {import("./undo.js").Splice[]} parts The same, in detail. */
  #splice(splice, parts) {
    const { area } = this;
    const [start, end] = [area.selectionStart, area.selectionEnd].map((caret) => parts.reduce(caretAfter, caret));
    // Half of a pair of surrogates cannot be set by itself.
    if (/\p{Surrogate}/u.test(splice.inserted + " " + splice.removed)) area.value = apply(this.#text, splice);
    else area.setRangeText(splice.inserted, splice.at, splice.at + splice.removed.length);
    area.setSelectionRange(start, end);
    this.#typedAt = 0;
    this.#number();
  }

  /** The text as the editor's work has it. @param {string} markdown @param {boolean} isUndoable */
  show(markdown, isUndoable) {
    const text = markdown.replace(/\r\n?/g, "\n");
    if (this.#isFresh) {
      this.#isFresh = false;
      this.area.value = text;
      this.area.setSelectionRange(0, 0);
      const { done = [], undone = [], of } = this.memo.read() ?? {};
      if (of !== undefined && of === fingerprint(text)) Object.assign(this.#undo, { done, undone });
      return this.#number();
    }
    if (text === this.#text) return;
    const splice = spliceOf(this.#text, text);
    const parts = splicesOf(this.#text, text);
    if (isUndoable) this.#undo.record(splice, false);
    else parts.forEach((part) => this.#undo.makeRoom(part));
    this.#splice(splice, parts);
  }

  /** Only the lines that have changed are drawn again. */
  #number() {
    this.#text = this.area.value;
    const old = this.#lines;
    const lines = (this.#lines = this.#text.split("\n"));
    const shorter = Math.min(old.length, lines.length);
    let first = 0;
    while (first < shorter && old[first] === lines[first]) first++;
    let tail = 0;
    while (tail < shorter - first && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
    const drawn = this.numbers.children;
    for (let count = old.length - tail - first; count > 0; count--) drawn[first].remove();
    const fresh = new DocumentFragment();
    for (const line of lines.slice(first, lines.length - tail)) fresh.append(h("div", {}, line || " "));
    this.numbers.insertBefore(fresh, drawn[first] ?? null);
    this.numbers.scrollTop = this.area.scrollTop;
  }

  /** In pixels. Lines count from 1. @param {number} line @returns {number} */
  topOf(line) {
    const drawn = this.numbers.children[line - 1];
    return drawn instanceof HTMLElement ? drawn.offsetTop : 0;
  }

  /** Selects a line. @param {number} line */
  goTo(line) {
    const start = this.#lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(start, start + (this.#lines[line - 1]?.length ?? 0));
    this.area.scrollTop = this.topOf(line) - this.area.clientHeight / 3;
  }

  /** The lines that are headings. @returns {number[]} */
  get headings() {
    let isInCode = false;
    return this.#lines.flatMap((line, place) => {
      if (/^\s*(```|~~~)/.test(line)) isInCode = !isInCode;
      return !isInCode && /^#{1,6} /.test(line) ? [place + 1] : [];
    });
  }
}
