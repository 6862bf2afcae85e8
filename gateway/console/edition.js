// One language's column: its fields, its body and its live preview.

import { Problem, ask } from "./api.js";
import { BodyBox } from "./body.js";
import { afterTyping, button, fill, h, inLanguage, labelled } from "./dom.js";
import { findings } from "./findings.js";
import { memo } from "./kept.js";
import { Preview } from "./preview.js";
import { t } from "./strings.js";
import { toolbar } from "./toolbar.js";

const TYPING_PAUSE = 100;

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Control */

/** A labelled control with a place for what the server finds in it. */
export class Field {
  /** @param {string} path @param {string} label @param {Control} control @param {(text: string) => void} typed */
  constructor(path, label, control, typed) {
    this.path = path;
    this.control = control;
    this.found = h("ul", { class: "findings", id: `found-${path}` });
    control.name = path;
    control.setAttribute("aria-describedby", this.found.id);
    control.addEventListener("input", () => typed(control.value));
    this.element = h("div", { class: "field" }, labelled(label, control), this.found);
  }

  /** Setting a value ends a composition and moves the caret, so only news is set. @param {string} text */
  show(text) {
    if (this.control.value !== (this.control instanceof HTMLTextAreaElement ? text.replace(/\r\n?/g, "\n") : text))
      this.control.value = text;
  }

  /** @param {Findings} all @param {import("./findings.js").Jump} [jump] */
  mark(all, jump) {
    const own = at(this.path, all);
    this.control.ariaInvalid = String(own.violations.length > 0);
    fill(this.found, ...findings(own, false, jump));
  }
}

/** @type {(path: string, all: Findings) => Findings} */
function at(path, { violations, warnings }) {
  /** @type {(found: Violation) => boolean} */
  const isHere = ({ field }) => field.replace(/^draft\.|\[.*/g, "") === path;
  return { violations: violations.filter(isHere), warnings: warnings.filter(isHere) };
}

export class EditionPane {
  /** Above the fields: drift. */
  notices = h("div");
  #sources = h("div");
  #sourceFindings = h("ul", { class: "findings" });
  #previews = 0;
  #role = h("span", { class: "badge", hidden: true }, t("original"));
  /** @type {Findings} */
  #found = { violations: [], warnings: [] };
  /** What the saved edition has and another lacks. @type {Violation[]} */
  #unmatched = [];
  /** @type {Source[] | undefined} */
  #sourcesShown;

  /** @param {Locale} locale @param {import("./editor.js").Editor} editor */
  constructor(locale, editor) {
    const { code } = locale;
    this.locale = locale;
    this.editor = editor;
    const attributes = { ...inLanguage(locale), readonly: !editor.mayWrite(locale.code) };
    /** @type {(name: "title" | "description" | "markdown", control: Control) => Field} */
    const field = (name, control) =>
      new Field(`editions.${code}.${name}`, t(name), control, (text) => this.#change({ [name]: text }));
    this.title = field("title", h("input", attributes));
    this.description = field("description", h("textarea", { ...attributes, rows: "1", class: "description" }));
    this.box = new BodyBox(attributes, memo(sessionStorage, `undo/${editor.work.slug}/${code}`), editor.signal);
    this.markdown = field("markdown", this.box.area);
    this.box.area.ariaLabel = t("markdown");
    this.box.element.append(this.box.area);
    const tools = editor.mayWrite(locale.code) && toolbar(this.box, editor);
    const above = h("div", { class: "above" }, h("h3", {}, t("markdown")), tools);
    fill(this.markdown.element, above, this.box.element, this.markdown.found);
    this.flag = h("input", { type: "checkbox", name: "flagOthers" });
    this.flag.oninput = () => (editor.saver.flagsOthers = this.flag.checked);
    this.flagLabel = h("label", { class: "check hint" }, this.flag, t("flagOthers"));
    this.topic = new Field(`topic.names.${code}`, t("topicName"), h("input", attributes), (text) =>
      editor.change(`topic.names.${code}`, text),
    );
    this.page = new Preview(locale, this.box);
    const addSource = button("addSource", () => {
      this.#change({ sources: [...this.edition.sources, { title: "", url: "" }] });
      this.show();
      this.#sources.lastElementChild?.querySelector("input")?.focus();
    });
    this.element = h(
      "section",
      { class: "edition", "aria-label": locale.name, "data-locale": code },
      h(
        "div",
        {},
        h("div", { class: "heading" }, h("h2", { lang: locale.tag }, locale.name), this.#role),
        this.notices,
      ),
      h("div", { class: "pair" }, this.title.element, this.topic.element),
      this.description.element,
      h("div", { class: "written" }, this.markdown.element, this.flagLabel),
      this.page.element,
      h(
        "fieldset",
        { disabled: !editor.mayWrite(locale.code) },
        h("legend", {}, t("sources")),
        this.#sources,
        this.#sourceFindings,
        addSource,
      ),
    );
    afterTyping(this.element, TYPING_PAUSE, () => this.preview());
  }

  /** @returns {Edition} */
  get edition() {
    return this.editor.work.edition(this.locale.code);
  }

  /** @param {Partial<Edition>} fields */
  #change(fields) {
    this.editor.change(`editions.${this.locale.code}`, { ...this.edition, ...fields });
  }

  /** @param {boolean} [isUndoable] */
  show(isUndoable = false) {
    const { title, description, markdown, sources } = this.edition;
    this.title.show(title);
    this.description.show(description);
    this.box.show(markdown, isUndoable);
    this.flag.checked &&= this.editor.saver.flagsOthers;
    this.topic.show(String(this.editor.work.mine[this.topic.path]));
    if (JSON.stringify(sources) !== JSON.stringify(this.#sourcesShown))
      fill(this.#sources, ...sources.map((source, place) => this.#source(source, place)));
    this.#sourcesShown = sources;
    this.preview();
  }

  /** @param {Source} source @param {number} place @returns {HTMLElement} */
  #source(source, place) {
    const title = h("input", { value: source.title, name: "sourceTitle", ...inLanguage(this.locale) });
    const url = h("input", { value: source.url, name: "sourceUrl", type: "url" });
    title.oninput = url.oninput = () => {
      this.#sourcesShown = this.edition.sources.with(place, { title: title.value, url: url.value });
      this.#change({ sources: this.#sourcesShown });
    };
    const remove = button("remove", () => {
      this.#change({ sources: this.edition.sources.toSpliced(place, 1) });
      this.show();
    });
    return h("div", { class: "source" }, labelled(t("sourceTitle"), title), labelled(t("sourceUrl"), url), remove);
  }

  /** @param {string} lead A locale, or empty. */
  showRole(lead) {
    this.#role.hidden = lead !== this.locale.code;
    this.flagLabel.hidden = !lead || lead === this.locale.code || !this.editor.may("write");
  }

  /** @param {Violation[]} warnings */
  showUnmatched(warnings) {
    this.#unmatched = warnings;
    this.#markBody();
  }

  #markBody() {
    const { violations, warnings } = this.#found;
    this.markdown.mark({ violations, warnings: [...warnings, ...this.#unmatched] }, ({ line }) =>
      this.box.goTo(line ?? 1),
    );
  }

  async preview() {
    const { work } = this.editor;
    const turn = ++this.#previews;
    const path = `/preview/${this.locale.code}/${encodeURIComponent(work.slug)}`;
    /** @type {Findings & { html?: string }} */
    const found = await ask(path, { draft: work.draft([this.locale]) }).catch((error) => {
      return { violations: Problem.of(error).document.violations ?? [], warnings: [] };
    });
    if (turn !== this.#previews) return;
    for (const field of [this.title, this.description, this.topic, ...this.editor.shared]) field.mark(found);
    this.#found = found;
    this.#markBody();
    this.editor.details.mark(this.locale, found);
    fill(this.#sourceFindings, ...findings(at(`editions.${this.locale.code}.sources`, found)));
    this.page.show(found.html);
  }
}
