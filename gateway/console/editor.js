// The editing screen: the editions side by side, and how the article stands.

import { ACTIONS } from "./actions.js";
import { articlePath, get } from "./api.js";
import { collector, offerWithdrawal } from "./collecting.js";
import { attempt, notify } from "./commands.js";
import { DetailsPanel } from "./details.js";
import { afterTyping, button, fill, h, letterOf } from "./dom.js";
import { EditionPane, Field } from "./edition.js";
import { badges } from "./findings.js";
import { Copy } from "./kept.js";
import { layoutSwitch } from "./preview.js";
import { Saver } from "./saving.js";
import { reviewBadge } from "./reviews.js";
import { guard, mayWrite } from "./session.js";
import { Standing } from "./standing.js";
import { t } from "./strings.js";
import { Terms } from "./terms.js";
import { awaitUploads } from "./uploads.js";
import { Work } from "./work.js";

export class Editor {
  /** Whether the text on screen would outlive the page. */
  isKept = true;
  #isComposing = false;
  #isOpen = false;
  #status = h("span", { class: "badges" });
  #unsaved = h("span", { class: "unsaved" });
  #notices = h("div");
  /** The revision whose editions were last held against each other. */
  #compared = 0;

  /** @param {Session} session @param {string} slug @param {AbortSignal} signal Ends with the screen. */
  constructor(session, slug, signal) {
    this.session = session;
    this.signal = signal;
    this.work = new Work(slug, session.locales);
    this.copy = new Copy(slug);
    this.standing = new Standing(slug, () => this.follow());
    /** @type {Saver} */
    this.saver = new Saver(this);
    this.topics = new Terms("topics", session.locales);
    this.tags = new Terms("tags", session.locales);
    this.shared = [
      this.#sharedField("topic.slug", { placeholder: "tea", list: "topics" }),
      this.#sharedField("date", { placeholder: "2030-03-09" }),
    ];
    this.panes = session.locales.map((locale) => new EditionPane(locale, this));
    this.details = new DetailsPanel(this);
    this.actions = ACTIONS.filter(({ needs, isOffered }) => this.may(needs) && (isOffered?.(session) ?? true)).map(
      ({ name, run, applies, kind }) => {
        // A save that waits for the network must not disable its button.
        const action = () => (name === "save" ? void attempt(() => run(this)) : attempt(() => run(this)));
        return { applies, kind, element: button(name, action, kind) };
      },
    );
    this.collector = collector(slug, false);
    /** @type {(kind?: string) => HTMLElement[]} */
    const buttons = (kind) => this.actions.filter((action) => action.kind === kind).map(({ element }) => element);
    const editions = h("div", { class: "columns editions" }, ...this.panes.map((pane) => pane.element));
    const shared = h("div", { class: "shared" }, ...this.shared.map((field) => field.element), layoutSwitch(editions));
    for (const element of [shared, this.details.element])
      afterTyping(element, 100, () => this.panes.forEach((pane) => pane.preview()));
    this.element = h(
      "div",
      {},
      h(
        "div",
        { class: "toolbar" },
        h("div", { class: "heading" }, h("h1", {}, slug), this.#status),
        h("div", { class: "buttons others" }, this.collector, ...buttons(undefined)),
        h("div", { class: "buttons main" }, this.#unsaved, ...buttons("primary")),
      ),
      this.#notices,
      h("div", { class: "about" }, shared, this.details.element),
      editions,
      this.topics.element,
      this.tags.element,
    );
    this.#listen();
  }

  #listen() {
    const { signal } = this;
    addEventListener("compositionstart", () => (this.#isComposing = true), { signal, capture: true });
    addEventListener("compositionend", () => (this.#isComposing = false), { signal, capture: true });
    addEventListener("keydown", (event) => this.#shortcut(event), { signal });
    guard(() => this.work.changed.length > 0, signal);
    // Another tab may have taken this one's copy for its own.
    addEventListener("storage", ({ key, newValue }) => key === this.copy.key && newValue === null && this.#keep(), {
      signal,
    });
  }

  /** @param {string} path @param {Record<string, string>} attributes @returns {Field} */
  #sharedField(path, attributes) {
    const input = h("input", { ...attributes, readonly: !this.mayWrite() });
    const field = new Field(path, t(path), input, (text) => {
      const known = path === "topic.slug" ? this.topics.named(text.trim()) : undefined;
      this.change(path, known?.slug ?? text.trim());
      for (const { locale, topic } of known ? this.panes : []) {
        this.change(topic.path, known?.names[locale.code] ?? "");
        topic.show(String(this.work.mine[topic.path]));
      }
    });
    input.addEventListener("change", () => field.show(String(this.work.mine[path])));
    return field;
  }

  /** @param {string} permission @returns {boolean} */
  may(permission) {
    return this.session.permissions.includes(permission);
  }

  /** An edition, or without one what the editions share. @param {string} [code] @returns {boolean} */
  mayWrite(code) {
    return mayWrite(this.session, code);
  }

  /** Waits until no input method is in mid-word. */
  async composed() {
    while (this.#isComposing && !this.signal.aborted)
      await new Promise((resolve) => document.addEventListener("compositionend", resolve, { once: true }));
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    const isSave = letterOf(event) === "s" && (event.ctrlKey || event.metaKey) && !event.altKey;
    if (!isSave || event.isComposing || !this.may("write")) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) attempt(() => this.saver.save());
  }

  /** @returns {boolean} */
  get isDeleted() {
    return this.work.revision > 0 && this.standing.isCurrent && !this.standing.article;
  }

  async open() {
    const article = await this.standing.refresh();
    this.work.rebase(article?.draftRevision ?? 0, article?.draft);
    const isResumed = this.#resume(this.copy.earlier);
    this.#isOpen = true;
    this.show();
    if (isResumed) notify("done", t("resumed"));
    if (isResumed) this.#awaitUploads();
    this.standing.watch(() => !this.signal.aborted);
  }

  /** @param {string | null} key @returns {boolean} */
  #resume(key) {
    /** @type {Unsaved | null} */
    const kept = JSON.parse((key && localStorage.getItem(key)) ?? "null");
    if (!key || !kept) return false;
    this.work.resume(kept);
    if (this.copy.write(this.work.unsaved)) localStorage.removeItem(key);
    return true;
  }

  #awaitUploads() {
    for (const { box } of this.panes) awaitUploads(box, this);
  }

  /** Takes in what the server now has. Text that is being edited stays as it is until it is saved. */
  follow() {
    const { work, standing } = this;
    if (!this.#isOpen) return;
    const isIdle = work.changed.length === 0 && !this.saver.running && !this.#isComposing;
    if (!isIdle || !standing.article || standing.article.draftRevision <= work.revision) return this.#showStanding();
    work.rebase(standing.article.draftRevision, standing.article.draft);
    this.show();
  }

  /** @param {string} part @param {string | Edition} value */
  change(part, value) {
    this.work.mine[part] = value;
    this.#keep();
  }

  #keep() {
    const { unsaved } = this.work;
    this.isKept = this.copy.write(unsaved);
    this.#unsaved.textContent = unsaved ? t(this.isKept ? "unsaved" : "notKept") : "";
    for (const { element, applies } of this.actions) element.hidden = !applies(this.standing.article, Boolean(unsaved));
  }

  /** @param {boolean} [isUndoable] Whether the editor asked for the text that is new on screen. */
  show(isUndoable = false) {
    for (const field of this.shared) field.show(String(this.work.mine[field.path]));
    this.details.show();
    for (const pane of this.panes) pane.show(isUndoable);
    this.#showStanding();
  }

  #showStanding() {
    const { work, session } = this;
    const { article, isCurrent } = this.standing;
    this.#keep();
    this.collector.hidden = !article || !this.may("publish");
    offerWithdrawal(this.collector, article?.state === "published");
    fill(
      this.#status,
      ...(article ? badges(article, session.locales) : [h("span", { class: "badge" }, t("notOnServer"))]),
      article && reviewBadge(article.slug, article.reviewStatus),
      !isCurrent && h("span", { class: "badge changed" }, t("mayBeOutdated")),
    );
    const isOvertaken = article && article.draftRevision > work.revision && !this.saver.running;
    const recreate = button("recreate", () => {
      work.rebase(0, undefined, work.draft());
      return attempt(() => this.saver.save());
    });
    fill(
      this.#notices,
      this.isDeleted && h("p", { class: "notice" }, t("deletedByOther"), " ", this.may("write") && recreate),
      isOvertaken && h("p", { class: "notice" }, t("overtaken", article.saved?.author || t("someone"))),
      ...this.copy.leftovers.map((key) => this.#leftover(key)),
    );
    for (const pane of this.panes) {
      const { code } = pane.locale;
      const link = h("a", { href: `#/translate/${work.slug}/${code}` }, t("seeChanges"));
      const isBehind = article?.staleLocales.includes(code);
      fill(pane.notices, isBehind && h("p", { class: "notice drift" }, t("code_translation_drift"), " ", link));
      pane.showRole(article?.lead ?? "");
    }
    if (article && this.#compared !== work.revision) this.#compareEditions().catch(() => (this.#compared = 0));
  }

  async #compareEditions() {
    const revision = (this.#compared = this.work.revision);
    for (const pane of this.panes) {
      /** @type {Drift} */
      const found = await get(articlePath(this.work.slug, `/draft/${pane.locale.code}/drift`));
      if (this.#compared === revision) pane.showUnmatched(found.draftRevision === revision ? found.warnings : []);
    }
  }

  /** @param {string} key @returns {HTMLElement} */
  #leftover(key) {
    const resume = button("resume", () => {
      if (this.work.changed.length > 0) return notify("refused", t("saveFirst"));
      this.#resume(key);
      this.show(true);
      this.#awaitUploads();
    });
    const discard = button("discard", () => {
      localStorage.removeItem(key);
      this.show();
    });
    return h("p", { class: "notice" }, t("leftover"), " ", resume, " ", discard);
  }
}
