// One language's column: its fields, its images and its live preview.

import { Problem, once } from "./api.js";
import { afterTyping, button, fill, h, inLanguage, labelled } from "./dom.js";
import { findings } from "./findings.js";
import { t } from "./strings.js";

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

  /** @param {Findings} all */
  mark(all) {
    const own = at(this.path, all);
    this.control.ariaInvalid = String(own.violations.length > 0);
    fill(this.found, ...findings(own));
  }
}

/** @type {(path: string, all: Findings) => Findings} */
function at(path, { violations, warnings }) {
  /** @type {(found: Violation) => boolean} */
  const isHere = ({ field }) => field.replace(/^draft\.|\[.*/g, "") === path;
  return { violations: violations.filter(isHere), warnings: warnings.filter(isHere) };
}

export class EditionPane {
  /** Above the fields: drift and conflicts. */
  notices = h("div");
  #sources = h("div");
  #sourceFindings = h("ul", { class: "findings" });
  #previews = 0;
  /** @type {Source[] | undefined} */
  #sourcesShown;

  /** @param {Locale} locale @param {import("./editor.js").Editor} editor */
  constructor(locale, editor) {
    const { code } = locale;
    this.locale = locale;
    this.editor = editor;
    const attributes = { ...inLanguage(locale), readonly: !editor.may("write") };
    /** @type {(name: "title" | "description" | "markdown", control: Control) => Field} */
    const field = (name, control) =>
      new Field(`editions.${code}.${name}`, t(name), control, (text) => this.#change({ [name]: text }));
    this.title = field("title", h("input", attributes));
    this.description = field("description", h("textarea", { ...attributes, rows: "1", class: "description" }));
    this.markdown = field("markdown", h("textarea", { ...attributes, class: "markdown" }));
    this.topic = new Field(`topic.names.${code}`, t("topicName"), h("input", attributes), (text) =>
      editor.change(`topic.names.${code}`, text),
    );
    // It runs no script, whatever is in it.
    this.frame = h("iframe", { title: `${t("preview")} · ${locale.name}`, sandbox: "allow-same-origin" });
    this.previewNote = h("span", { class: "error" });
    const picker = h("input", { type: "file", multiple: true, hidden: true, accept: "image/*,.pdf" });
    picker.onchange = () => this.#insert([...(picker.files ?? [])]).then(() => (picker.value = ""));
    const addSource = button("addSource", () => {
      this.#change({ sources: [...this.edition.sources, { title: "", url: "" }] });
      this.show();
      this.#sources.lastElementChild?.querySelector("input")?.focus();
    });
    this.element = h(
      "section",
      { class: "edition", "aria-label": locale.name, "data-locale": code },
      h("div", {}, h("h2", { lang: locale.tag }, locale.name), this.notices),
      h("div", { class: "pair" }, this.title.element, this.topic.element),
      this.description.element,
      h(
        "div",
        {},
        this.markdown.element,
        editor.may("write") &&
          h(
            "p",
            { class: "hint" },
            button("addImage", () => picker.click()),
            picker,
            t("imageHint"),
          ),
      ),
      h("div", {}, h("h3", {}, t("preview"), " ", this.previewNote), this.frame),
      h(
        "fieldset",
        { disabled: !editor.may("write") },
        h("legend", {}, t("sources")),
        this.#sources,
        this.#sourceFindings,
        addSource,
      ),
    );
    afterTyping(this.element, TYPING_PAUSE, () => this.preview());
    /** @type {HTMLElement} */
    const area = this.markdown.control;
    area.addEventListener(
      "paste",
      (event) => !event.clipboardData?.types.includes("text/plain") && this.#take(event, event.clipboardData),
    );
    area.addEventListener("scroll", () => this.#follow());
    area.addEventListener("drop", (event) => this.#take(event, event.dataTransfer));
  }

  /** @returns {Edition} */
  get edition() {
    return this.editor.work.edition(this.locale.code);
  }

  /** @param {Partial<Edition>} fields */
  #change(fields) {
    this.editor.change(`editions.${this.locale.code}`, { ...this.edition, ...fields });
  }

  show() {
    const { title, description, markdown, sources } = this.edition;
    this.title.show(title);
    this.description.show(description);
    this.markdown.show(markdown);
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

  /** @param {Event} event @param {DataTransfer | null} transfer */
  #take(event, transfer) {
    if (!transfer?.files.length || !this.editor.may("write")) return;
    event.preventDefault();
    this.#insert([...transfer.files]);
  }

  /** @param {File[]} files */
  async #insert(files) {
    const { control } = this.markdown;
    for (const file of files) {
      const media = await this.editor.outcome.send({ method: "POST", path: "/v1/media", body: file });
      if (!media) return;
      while (this.editor.isComposing)
        await new Promise((resolve) => document.addEventListener("compositionend", resolve, { once: true }));
      const label = file.name.replace(/\.\w+$|[[\]\\]/g, "");
      const caret = control.selectionEnd ?? 0;
      control.setRangeText(
        `${media.mediaType.startsWith("image/") ? "!" : ""}[${label}](${media.path})\n`,
        caret,
        caret,
        "end",
      );
      control.dispatchEvent(new Event("input", { bubbles: true }));
      this.editor.outcome.say("done", t("uploaded", file.name));
    }
  }

  async preview() {
    const { work } = this.editor;
    const turn = ++this.#previews;
    const path = `/preview/${this.locale.code}/${encodeURIComponent(work.article.slug)}`;
    /** @type {Findings & { html?: string }} */
    const found = await once({ method: "POST", path, body: { draft: work.draft([this.locale]) } }).catch((error) => {
      return { violations: Problem.of(error).document.violations ?? [], warnings: [] };
    });
    if (turn !== this.#previews) return;
    for (const field of [this.title, this.description, this.markdown, this.topic, ...this.editor.shared])
      field.mark(found);
    this.editor.details.mark(this.locale, found);
    fill(this.#sourceFindings, ...findings(at(`editions.${this.locale.code}.sources`, found)));
    this.previewNote.textContent = found.html ? "" : t("previewStale");
    if (!found.html) return;
    // Only the content is swapped, so the frame keeps its styles and its scroll position.
    const shown = this.frame.contentDocument?.querySelector("main");
    const page = new DOMParser().parseFromString(found.html, "text/html");
    const main = page.querySelector("main");
    if (shown && main) return shown.replaceWith(main);
    // The site's header and footer would fill the small frame.
    if (main) page.body.replaceChildren(main);
    // The sandbox opens no window, so a click on a link leaves the preview where it is.
    page.head.prepend(h("base", { target: "_blank" }));
    this.frame.srcdoc = `<!DOCTYPE html>${page.documentElement.outerHTML}`;
  }

  /** Keeps the preview at about the place that is being edited. */
  #follow() {
    const { scrollTop, scrollHeight, clientHeight } = this.markdown.control;
    const page = this.frame.contentDocument?.scrollingElement;
    if (page)
      page.scrollTop = (scrollTop / Math.max(1, scrollHeight - clientHeight)) * (page.scrollHeight - page.clientHeight);
  }
}
