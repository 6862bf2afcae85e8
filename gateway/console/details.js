// An article's details: its kind, its place in a tree, its paths, tags, authors, cover and fields.

import { button, fill, h, inLanguage, labelled } from "./dom.js";
import { findings } from "./findings.js";
import { pickMedia } from "./media.js";
import { Rows } from "./rows.js";
import { t } from "./strings.js";
import { NO_EDITION_DETAILS, canonical } from "./work.js";

/** A part of the panel, and how to bring it up to date. @typedef {{ element: HTMLElement, show: () => void }} Control */

/** @type {(path: string, input: HTMLInputElement | HTMLSelectElement, read: () => string, write: (text: string) => void) => Control} */
function text(path, input, read, write) {
  input.name = path;
  input.oninput = () => write(input.value);
  const show = () => {
    if (input.value.trim() !== read()) input.value = read();
  };
  return { element: labelled(t(path.replace(/^editions\.[^.]+\./, "")), input), show };
}

/** @type {(name: string, label: string, read: () => boolean, write: (isOn: boolean) => void) => Control} */
function checkbox(name, label, read, write) {
  const input = h("input", { type: "checkbox", name });
  input.oninput = () => write(input.checked);
  return { element: h("label", { class: "check" }, input, label), show: () => (input.checked = read()) };
}

/** @type {(options: string[][]) => HTMLSelectElement} */
const select = (options) => h("select", {}, ...options.map(([value, label]) => h("option", { value }, label)));

/** @type {(title: string, read: () => Record<string, string>, write: (fields: Record<string, string>) => void) => Control} */
function fields(title, read, write) {
  const columns = [
    { name: "fieldName", label: t("name") },
    { name: "fieldValue", label: t("value") },
  ];
  const rows = new Rows(title, "addField", columns, (all) => {
    // A name that is there twice must not replace the first. The server refuses this spelling, and quotes it.
    const named = all.map(([name, value], at) => [
      all.findIndex(([other]) => other === name) < at ? `${name} ×2 (${at + 1})` : name,
      value,
    ]);
    write(Object.fromEntries(named));
  });
  return { element: rows.element, show: () => rows.show(Object.entries(read())) };
}

export class DetailsPanel {
  #summary = h("span", { class: "hint" });
  #findings = h("ul", { class: "findings" });
  /** What each language's last preview found. @type {Map<string, Findings>} */
  #found = new Map();

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    const { locales } = editor.session;
    const place = this.#place();
    const lists = [
      this.#tags(),
      this.#authors(),
      fields(
        t("details.fields"),
        () => this.#now.fields,
        (all) => this.#set("fields", all),
      ),
    ];
    const languages = this.#languages();
    const editions = locales.map((locale) => this.#edition(locale));
    this.controls = [...place, ...lists, ...languages, ...editions.flat()];
    /** @type {(controls: Control[]) => HTMLElement[]} */
    const elements = (controls) => controls.map(({ element }) => element);
    const columns = editions.map((controls, at) =>
      h("div", {}, h("h3", { lang: locales[at].tag }, locales[at].name), ...elements(controls)),
    );
    const form = h(
      "fieldset",
      { disabled: !editor.mayWrite() },
      h("div", { class: "filters" }, ...elements(place)),
      h("div", { class: "columns" }, ...columns),
      ...elements(lists),
      h("div", { class: "filters" }, ...elements(languages)),
    );
    this.element = h(
      "div",
      { class: "details" },
      this.#findings,
      h("details", {}, h("summary", {}, t("details"), this.#summary), form),
    );
  }

  /** @returns {Details} */
  get #now() {
    return this.editor.work.details();
  }

  /** @template {keyof Details} Name @param {Name} name @param {Details[Name]} value */
  #set(name, value) {
    this.editor.change(`details.${name}`, canonical(value));
    this.#summarise();
  }

  /** @returns {Control[]} */
  #place() {
    const kinds = select([
      ["", t("kind_article")],
      ["page", t("kind_page")],
    ]);
    const chooseCover = button("chooseCover", async () => {
      const upload = await pickMedia(this.editor.session);
      if (!upload) return;
      this.#set("cover", upload.media.path);
      this.editor.show();
    });
    return [
      text(
        "details.kind",
        kinds,
        () => (this.#now.kind === "page" ? "page" : ""),
        (kind) => this.#set("kind", kind),
      ),
      text(
        "details.parent",
        h("input"),
        () => this.#now.parent,
        (slug) => this.#set("parent", slug.trim()),
      ),
      text(
        "details.order",
        h("input", { type: "number", step: "1" }),
        () => String(this.#now.order || ""),
        (order) => this.#set("order", Math.trunc(Number(order)) || 0),
      ),
      text(
        "details.cover",
        h("input"),
        () => this.#now.cover,
        (cover) => this.#set("cover", cover.trim()),
      ),
      { element: chooseCover, show: () => {} },
      checkbox(
        "details.unlisted",
        t("details.unlisted"),
        () => this.#now.unlisted,
        (isOn) => this.#set("unlisted", isOn),
      ),
    ];
  }

  /** @returns {Control} */
  #tags() {
    const { locales } = this.editor.session;
    const names = locales.map((locale) => ({
      name: `tagName.${locale.code}`,
      label: locale.name,
      attributes: inLanguage(locale),
    }));
    /** Choosing a tag that the site has fills in its names. @type {(slug: string) => string[] | undefined} */
    const complete = (slug) => {
      const known = this.editor.tags.find(slug);
      return known && locales.map(({ code }) => known.names[code] ?? "");
    };
    const slug = { name: "tagSlug", label: t("tagSlug"), attributes: { list: this.editor.tags.element.id }, complete };
    const rows = new Rows(t("details.tags"), "addTag", [slug, ...names], (all) => {
      const tags = all.map(([slug, ...texts]) => ({
        slug,
        names: Object.fromEntries(locales.map(({ code }, at) => [code, texts[at]])),
      }));
      this.#set("tags", tags);
    });
    const show = () =>
      rows.show(this.#now.tags.map(({ slug, names }) => [slug, ...locales.map(({ code }) => names[code] ?? "")]));
    return { element: rows.element, show };
  }

  /** @returns {Control} */
  #authors() {
    const columns = [
      { name: "authorName", label: t("name") },
      { name: "authorUrl", label: t("sourceUrl") },
    ];
    const rows = new Rows(t("details.authors"), "addAuthor", columns, (all) =>
      this.#set(
        "authors",
        all.map(([name, url]) => ({ name, url })),
      ),
    );
    return { element: rows.element, show: () => rows.show(this.#now.authors.map(({ name, url }) => [name, url])) };
  }

  /** @returns {Control[]} */
  #languages() {
    const { locales } = this.editor.session;
    const only = locales.map(({ code, name }) =>
      checkbox(
        `details.locales.${code}`,
        t("onlyIn", name),
        () => this.#now.locales.includes(code),
        (isOn) => {
          const others = this.#now.locales.filter((other) => other !== code);
          this.#set("locales", isOn ? [...others, code] : others);
        },
      ),
    );
    const leads = select([["", "—"], ...locales.map(({ code, name }) => [code, name])]);
    return [
      text(
        "details.lead",
        leads,
        () => this.#now.lead,
        (lead) => this.#set("lead", lead),
      ),
      text(
        "details.replaces",
        h("input"),
        () => this.#now.replaces.join(" "),
        (slugs) => this.#set("replaces", slugs.split(/[\s,，]+/).filter(Boolean)),
      ),
      ...only,
    ];
  }

  /** @param {Locale} locale @returns {Control[]} */
  #edition(locale) {
    const { editor } = this;
    const part = `editions.${locale.code}`;
    const now = () => editor.work.edition(locale.code).details ?? NO_EDITION_DETAILS;
    /** @type {(news: Partial<EditionDetails>) => void} */
    const set = (news) => {
      editor.change(part, { ...editor.work.edition(locale.code), details: { ...now(), ...news } });
      this.#summarise();
    };
    const usual = `/${locale.code}/articles/${editor.work.slug}`;
    const aliases = new Rows(t("aliases"), "addAlias", [{ name: "alias", label: t("details.path") }], (all) =>
      editor.change(part, { ...editor.work.edition(locale.code), aliases: all.map(([path]) => path) }),
    );
    const showAliases = () => aliases.show(editor.work.edition(locale.code).aliases.map((path) => [path]));
    return [
      text(
        `${part}.details.path`,
        h("input", { placeholder: usual }),
        () => now().path,
        (path) => set({ path: path.trim() }),
      ),
      text(
        `${part}.details.navTitle`,
        h("input", inLanguage(locale)),
        () => now().navTitle,
        (title) => set({ navTitle: title.trim() }),
      ),
      { element: aliases.element, show: showAliases },
      fields(
        t("editionFields"),
        () => now().fields,
        (all) => set({ fields: all }),
      ),
    ];
  }

  /** What matters most is in view while the panel is closed. */
  #summarise() {
    const { work, session } = this.editor;
    const { kind, parent, unlisted, tags, locales } = this.#now;
    const parts = [
      kind === "page" && t("kind_page"),
      unlisted && t("details.unlisted"),
      ...session.locales.map(({ code, name }) => locales.includes(code) && t("onlyIn", name)),
      parent && `↑ ${parent}`,
      ...session.locales.map(({ code }) => work.edition(code).details?.path),
      ...tags.map(({ slug }) => `#${slug}`),
    ];
    this.#summary.textContent = parts.filter(Boolean).join(" · ");
  }

  show() {
    for (const { show } of this.controls) show();
    this.#summarise();
  }

  /** @param {Locale} locale @param {Findings} found */
  mark({ code }, found) {
    this.#found.set(code, found);
    /** @type {(kind: keyof Findings) => Violation[]} */
    const own = (kind) => {
      const all = [...this.#found.values()].flatMap((one) => one[kind]);
      const here = all.filter(
        ({ field }) => /(^|\.)(details\.|aliases\[|slug$)/.test(field) && !field.endsWith("topic.slug"),
      );
      return [...new Map(here.map((one) => [JSON.stringify(one), one])).values()];
    };
    fill(this.#findings, ...findings({ violations: own("violations"), warnings: own("warnings") }, true));
  }
}
