// The review screen. It shows one draft revision, and whatever is said or decided here names that revision.

import { articlePath, ask, get } from "./api.js";
import { attempt, send } from "./commands.js";
import { differences } from "./differences.js";
import { agreed, button, fill, h, inLanguage, labelled } from "./dom.js";
import { paragraphs } from "./paragraphs.js";
import { Preview } from "./preview.js";
import { commentBox, reviewBadge } from "./reviews.js";
import { t, when } from "./strings.js";

/** @typedef {Messages["Comment"]} Comment */
/** @typedef {{ locale?: string, line?: number }} Place */

/** @type {(comment: Comment, isInPlace: boolean) => HTMLElement} */
function shownComment({ author, time, draftRevision, text, quote }, isInPlace) {
  const facts = [author, when(time), ...(isInPlace ? [] : [t("ofRevision", draftRevision)])].join(" · ");
  const quoted = !isInPlace && quote && h("blockquote", { dir: "auto" }, quote);
  return h("li", {}, h("small", {}, facts), quoted, h("p", { dir: "auto" }, text));
}

export class ReviewScreen {
  #status = h("span", { class: "badges" });
  #facts = h("p", { class: "hint" });
  #buttons = h("div", { class: "buttons main" });
  #general = h("ul", { class: "comments" });
  /** @type {{ locale: string, line: number, end: number, list: HTMLElement, add: HTMLElement }[]} */
  #paragraphs = [];
  /** What was typed and has not arrived, by its place. @type {Map<string, string>} */
  #unsent = new Map();
  #revision = 0;

  /** @param {Session} session @param {string} slug */
  constructor(session, slug) {
    this.session = session;
    this.slug = slug;
  }

  /** @returns {Promise<HTMLElement>} */
  async open() {
    const { slug, session } = this;
    /** @type {Article} */
    const { draft, draftRevision } = await get(articlePath(slug));
    this.#revision = draftRevision;
    /** @type {Comparison} */
    const compared = await get(articlePath(slug, `/diff?toDraft=${draftRevision}`));
    const locales = session.locales.filter(({ code }) => draft.editions[code]);
    const texts = locales.map((locale) => this.#text(locale, draft.editions[locale.code]));
    const previews = await Promise.all(locales.map((locale) => this.#preview(locale, draft)));
    await this.#refresh();
    const edit = h("a", { href: `#/articles/${slug}` }, t("openInEditor"));
    const heading = h("div", { class: "heading" }, h("h1", {}, t("reviewOf", slug, draftRevision)), this.#status, edit);
    return h(
      "div",
      { class: "review" },
      h("div", { class: "toolbar" }, heading, this.#buttons),
      this.#facts,
      this.#general,
      h("h2", {}, t("changesFromLive")),
      differences(compared.differences, session.locales),
      h("h2", {}, t("asReadersSeeIt")),
      h("div", { class: "columns" }, ...previews),
      h("h2", {}, t("byParagraph")),
      h("div", { class: "columns" }, ...texts),
    );
  }

  /** @param {Locale} locale @param {Draft} draft @returns {Promise<HTMLElement>} */
  async #preview(locale, draft) {
    const preview = new Preview(locale);
    const found = await ask(`/preview/${locale.code}/${this.slug}`, { draft }).catch(() => ({}));
    preview.show(found.html);
    return preview.element;
  }

  /** @param {Locale} locale @param {Edition} edition @returns {HTMLElement} */
  #text(locale, { title, markdown }) {
    const rows = paragraphs(markdown).map(({ line, text }, at, all) => {
      const list = h("ul", { class: "comments" });
      const add = button("addComment", () => this.#act("addComment", "comments", { locale: locale.code, line }));
      this.#paragraphs.push({ locale: locale.code, line, end: all[at + 1]?.line ?? Infinity, list, add });
      const source = h("p", { class: "difference", ...inLanguage(locale) }, text);
      return h("div", { class: "paragraph", "data-place": `${locale.code}:${line}` }, source, add, list);
    });
    return h("div", {}, h("h3", inLanguage(locale), title), ...rows);
  }

  /** @param {string} verb @param {string} route @param {Place} place @returns {Promise<unknown>} */
  #act(verb, route, place = {}) {
    return attempt(async () => {
      const key = JSON.stringify(place);
      const comment = commentBox("comment");
      comment.value = this.#unsent.get(key) ?? "";
      const help = verb !== "addComment" && h("p", {}, t(`${verb}Help`, this.#revision));
      const isAgreed = await agreed(verb, help, labelled(t("comment"), comment));
      this.#unsent.set(key, comment.value);
      if (!isAgreed) return;
      const body = { expectedDraftRevision: this.#revision, comment: comment.value, ...place };
      const call = { method: "POST", path: articlePath(this.slug, `/review/${route}`), body };
      const { answer } = await send({ verb, subject: this.slug, call }, () => [t(`${verb}Done`)]);
      if (answer) this.#unsent.delete(key);
      await this.#refresh();
    });
  }

  async #refresh() {
    /** @type {{ review: Review }} */
    const { review } = await get(articlePath(this.slug, "/review"));
    const { status, draftRevision, submittedBy, submittedAt, decidedBy, decidedAt, mayApprove } = review;
    const { permissions } = this.session;
    const isOpen = draftRevision === this.#revision && ["waiting", "approved", "rejected"].includes(status);
    const isReviewer = permissions.includes("review");
    const mayComment = isOpen && (isReviewer || permissions.includes("write"));
    const isWaiting = isOpen && status === "waiting";
    fill(this.#status, reviewBadge(this.slug, status));
    const facts = [
      status ? t("submittedBy", draftRevision, submittedBy, when(submittedAt)) : t("NOT_SUBMITTED"),
      isOpen && decidedBy && t(`${status}By`, decidedBy, when(decidedAt)),
      isWaiting && isReviewer && !mayApprove && t("yourOwnChanges"),
      draftRevision > this.#revision && t("DRAFT_REVISION_STALE"),
    ];
    fill(this.#facts, facts.filter(Boolean).join(" "));
    fill(
      this.#buttons,
      mayComment && button("addComment", () => this.#act("addComment", "comments")),
      isOpen && isReviewer && status !== "rejected" && button("sendBack", () => this.#act("sendBack", "reject")),
      isWaiting && mayApprove && button("approve", () => this.#act("approve", "approve"), "primary"),
    );
    const elsewhere = new Set(review.comments);
    for (const { locale, line, end, list, add } of this.#paragraphs) {
      const here = review.comments.filter(
        (one) => one.draftRevision === this.#revision && one.locale === locale && one.line >= line && one.line < end,
      );
      here.forEach((one) => elsewhere.delete(one));
      fill(list, ...here.map((one) => shownComment(one, true)));
      add.hidden = !mayComment;
    }
    fill(this.#general, ...[...elsewhere].map((one) => shownComment(one, false)));
  }
}
