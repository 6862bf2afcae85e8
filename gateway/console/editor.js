// The editing screen: both editions side by side, saving, and conflicts.

import { ACTIONS } from "./actions.js";
import { Problem, articlePath, get } from "./api.js";
import { DetailsPanel } from "./details.js";
import { afterTyping, button, fill, h, inLanguage } from "./dom.js";
import { EditionPane, Field } from "./edition.js";
import { badges, fieldName } from "./findings.js";
import { Outcome } from "./outcome.js";
import { t } from "./strings.js";
import { Work } from "./work.js";

export class Editor {
  outcome = new Outcome();
  isComposing = false;
  /** Whether the text on screen would outlive the page. */
  isKept = true;
  #status = h("span", { class: "badges" });
  #unsaved = h("span", { class: "unsaved" });
  #notices = h("div");
  /** @type {Promise<boolean> | undefined} */
  #saving;

  /** @param {Session} session @param {string} slug @param {AbortSignal} signal Ends with the screen. */
  constructor(session, slug, signal) {
    this.session = session;
    this.work = new Work(slug, session.locales);
    this.shared = [
      ["topic.slug", "tea"],
      ["date", "2030-03-09"],
    ].map(([path, placeholder]) => {
      return new Field(path, t(path), h("input", { placeholder, readonly: !this.may("write") }), (text) =>
        this.change(path, text.trim()),
      );
    });
    this.shared.forEach((field) =>
      field.control.addEventListener("change", () => field.show(String(this.work.mine[field.path]))),
    );
    this.panes = session.locales.map((locale) => new EditionPane(locale, this));
    this.details = new DetailsPanel(this);
    this.actions = ACTIONS.filter(({ needs }) => this.may(needs)).map(({ name, run, applies, kind }) => ({
      applies,
      element: button(name, () => this.#attempt(() => run(this)), kind),
    }));
    const shared = h("div", { class: "shared" }, ...this.shared.map((field) => field.element));
    for (const element of [shared, this.details.element])
      afterTyping(element, 100, () => this.panes.forEach((pane) => pane.preview()));
    this.element = h(
      "div",
      {},
      h(
        "div",
        { class: "toolbar" },
        h("div", { class: "heading" }, h("h1", {}, slug), this.#status, this.#unsaved),
        h("div", { class: "buttons" }, ...this.actions.map(({ element }) => element)),
        this.outcome.element,
      ),
      this.#notices,
      shared,
      this.details.element,
      h("div", { class: "columns editions" }, ...this.panes.map((pane) => pane.element)),
    );
    addEventListener("compositionstart", () => (this.isComposing = true), { signal, capture: true });
    addEventListener("compositionend", () => (this.isComposing = false), { signal, capture: true });
    addEventListener("keydown", (event) => this.#shortcut(event), { signal });
    addEventListener("beforeunload", (event) => !this.isKept && event.preventDefault(), { signal });
    // Another tab may have taken this one's copy for its own.
    addEventListener("storage", ({ key, newValue }) => key === this.work.key && newValue === null && this.work.keep(), {
      signal,
    });
  }

  /** @param {string} permission @returns {boolean} */
  may(permission) {
    return this.session.permissions.includes(permission);
  }

  /** @param {() => unknown} action */
  async #attempt(action) {
    try {
      await action();
    } catch (error) {
      this.outcome.fail(error);
    }
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || event.isComposing || !this.may("write")) return;
    event.preventDefault();
    this.#attempt(() => this.save());
  }

  /** @returns {Promise<Article>} */
  #fetch() {
    const { article, locales } = this.work;
    return get(articlePath(article.slug)).catch((error) => {
      if (Problem.of(error).status !== 404) throw error;
      // If it has been deleted meanwhile, the text on screen is all that is left of it.
      const blank = new Work(article.slug, locales);
      [this.work.base, this.work.article] = [blank.base, blank.article];
      return blank.article;
    });
  }

  async open() {
    this.work.merge(await this.#fetch());
    this.work.resume();
    if (this.work.changed.length > 0) this.outcome.say("done", t("resumed"));
    this.show();
  }

  async refresh() {
    const article = await this.#fetch();
    this.work.merge(article);
    this.show();
  }

  /** @param {string} part @param {string | Edition} value */
  change(part, value) {
    this.work.mine[part] = value;
    this.#keep();
  }

  #keep() {
    const isSaved = this.work.changed.length === 0;
    this.isKept = this.work.keep() || isSaved;
    this.#unsaved.textContent = isSaved ? "" : t(this.isKept ? "unsaved" : "notKept");
  }

  /** Whether the server now has all that was on screen. @returns {Promise<boolean>} */
  save() {
    return (this.#saving ??= this.#save().finally(() => (this.#saving = undefined)));
  }

  /** @returns {Promise<boolean>} */
  async #save() {
    const { work, outcome } = this;
    if (Object.keys(work.theirs).length > 0) {
      outcome.say("conflict", t("conflict"));
      return false;
    }
    if (work.changed.length === 0) return work.article.draftRevision > 0;
    const sent = { ...work.mine };
    const saved = await outcome.send(work.saving(), async ({ status }) => {
      if (status !== 409) return;
      await this.refresh();
      outcome.say("conflict", t(Object.keys(work.theirs).length > 0 ? "conflict" : "merged"));
    });
    if (!saved) return false;
    work.merge(saved, sent);
    this.show();
    outcome.say("done", t("saved", saved.draftRevision));
    return true;
  }

  show() {
    const { work, session } = this;
    this.#keep();
    fill(this.#status, ...badges(work.article, session.locales));
    for (const { element, applies } of this.actions) element.hidden = !applies(work.article);
    for (const field of this.shared) field.show(String(work.mine[field.path]));
    this.details.show();
    fill(
      this.#notices,
      ...this.shared.map((field) => this.#conflict(field.path)),
      ...Object.keys(work.details()).map((name) => this.#conflict(`details.${name}`)),
      ...work.leftovers().map((key) => this.#leftover(key)),
    );
    for (const pane of this.panes) {
      const { locale } = pane;
      fill(
        pane.notices,
        this.#drift(locale),
        this.#conflict(`topic.names.${locale.code}`, locale),
        this.#conflict(`editions.${locale.code}`, locale),
      );
      pane.show();
    }
  }

  /** @param {Locale} locale @returns {HTMLElement | false} */
  #drift({ code }) {
    const { slug, staleLocales, draftRevision } = this.work.article;
    const mark = button("markCurrent", () =>
      this.#attempt(async () => {
        const call = {
          method: "POST",
          path: articlePath(slug, `/draft/${code}/current`),
          body: { expectedDraftRevision: draftRevision },
        };
        if (await this.outcome.send(call)) this.outcome.say("done", t("markedCurrent"));
        await this.refresh();
      }),
    );
    return (
      staleLocales.includes(code) &&
      h("p", { class: "notice drift" }, t("code_translation_drift"), " ", this.may("write") && mark)
    );
  }

  /** @param {string} part @param {Locale} [locale] @returns {HTMLElement | false} */
  #conflict(part, locale) {
    const theirs = this.work.theirs[part];
    if (theirs === undefined) return false;
    const text =
      typeof theirs === "string"
        ? theirs
        : [
            theirs.title,
            theirs.description,
            theirs.markdown,
            ...theirs.sources.map(({ title, url }) => `${title} <${url}>`),
            ...[theirs.details?.path, theirs.details?.navTitle].filter(Boolean),
            ...Object.entries(theirs.details?.fields ?? {}).map(([name, value]) => `${name}: ${value}`),
          ].join("\n\n");
    /** @type {(kept: string | Edition) => void} */
    const settle = (kept) => {
      // Aliases have no field here, so nobody has chosen to drop theirs.
      const isEdition = typeof kept !== "string" && typeof theirs !== "string";
      this.work.mine[part] = isEdition ? { ...kept, aliases: theirs.aliases } : kept;
      delete this.work.theirs[part];
      this.outcome.say("done", t("settled"));
      this.show();
    };
    const label = t("theirs", fieldName(part));
    return h(
      "div",
      { class: "notice conflict" },
      h("h3", {}, label),
      h(
        "textarea",
        {
          readonly: true,
          rows: typeof theirs === "string" ? "1" : "9",
          "aria-label": label,
          ...(locale && inLanguage(locale)),
        },
        text,
      ),
      h(
        "p",
        { class: "buttons" },
        button("keepMine", () => settle(this.work.mine[part])),
        button("useTheirs", () => settle(theirs)),
      ),
    );
  }

  /** @param {string} key @returns {HTMLElement} */
  #leftover(key) {
    const resume = button("resume", () => {
      if (this.work.changed.length > 0) return this.outcome.say("conflict", t("saveFirst"));
      this.work.resume(key);
      this.show();
    });
    const discard = button("discard", () => {
      localStorage.removeItem(key);
      this.show();
    });
    return h("p", { class: "notice" }, t("leftover"), " ", resume, " ", discard);
  }
}
