// The translator's screen: each open change beside the paragraph that it concerns.

import { articlePath, get } from "./api.js";
import { attempt, notify, send } from "./commands.js";
import { marked } from "./differences.js";
import { button, fill, h, inLanguage, labelled, letterOf, whenShown } from "./dom.js";
import { findings } from "./findings.js";
import { memo, memosAfter } from "./kept.js";
import { guard, mayWrite } from "./session.js";
import { followed, isPlaced, startingText } from "./splices.js";
import { Standing } from "./standing.js";
import { t } from "./strings.js";

/** The rest appear as these are dealt with. */
const MAX_SHOWN = 100;

export class Translation {
  #cards = h("ol", { class: "changes" });
  #count = h("span", { class: "badge", role: "status" });
  #notices = h("div");
  #isBusy = false;
  #last = Promise.resolve();
  #loads = 0;
  /** @type {Drift | undefined} */
  #drift;

  /** @param {Session} session @param {string} slug @param {Locale} locale @param {AbortSignal} signal */
  constructor(session, slug, locale, signal) {
    this.session = session;
    this.slug = slug;
    this.locale = locale;
    this.signal = signal;
    this.mayWrite = mayWrite(session, locale.code);
    const memos = `translation/${slug}/${locale.code}/`;
    /** One for each change, so that tabs do not overwrite each other's. @param {string} id */
    this.memo = (id) => memo(localStorage, memos + id);
    /** What has been typed and not saved, with what it began from, by change. @type {Record<string, { from: string, text: string }>} */
    this.typed = Object.fromEntries(memosAfter(memos).map((id) => [id, this.memo(id).read()]));
    this.path = articlePath(slug, `/draft/${locale.code}`);
  }

  /** @returns {Promise<HTMLElement>} */
  async open() {
    const { signal } = this;
    await this.#load();
    const standing = new Standing(this.slug, () => !this.#isBusy && attempt(() => this.#load()));
    standing.watch(() => !signal.aborted);
    addEventListener("keydown", (event) => this.#shortcut(event), { signal });
    guard(() => Object.keys(this.typed).length > 0, signal);
    const title = h("h1", {}, `${this.slug} · `, h("span", { lang: this.locale.tag }, this.locale.name));
    const buttons = [
      h("a", { href: `#/articles/${this.slug}` }, t("openEditor")),
      button("nextArticle", () => attempt(() => this.#nextArticle())),
    ];
    const top = [h("div", { class: "heading" }, title, this.#count), h("div", { class: "buttons" }, ...buttons)];
    const keys = h("p", { class: "hint keys" }, t("translateKeys"));
    const element = h("div", {}, h("div", { class: "toolbar" }, ...top), keys, this.#notices, this.#cards);
    whenShown(element, () => this.#focus(0));
    return element;
  }

  async #load() {
    const turn = ++this.#loads;
    /** @type {Drift} */
    const drift = await get(`${this.path}/drift`);
    if (turn !== this.#loads || JSON.stringify(drift) === JSON.stringify(this.#drift)) return;
    const area = document.activeElement;
    const heirs = this.#carryOver(drift);
    const id = area?.closest("[data-change]")?.getAttribute("data-change") ?? "";
    this.#drift = drift;
    this.#show(drift);
    if (!(area instanceof HTMLTextAreaElement) || area.isConnected) return;
    // The box that she was typing in has gone. The first of its successor has her text.
    const next = document.querySelector(`[data-change="${heirs.get(id) ?? id}"] textarea`);
    if (!(next instanceof HTMLTextAreaElement)) return;
    next.focus();
    next.setSelectionRange(area.selectionStart, area.selectionEnd);
  }

  /**
   * A paragraph that is edited again is a new change, which inherits what was typed for the old one.
   * @param {Drift} drift @returns {Map<string, string>} From old IDs to new.
   */
  #carryOver({ changes, edition }) {
    const before = this.#drift?.changes ?? [];
    const fresh = changes.filter(({ id }) => before.every((change) => change.id !== id));
    const heirs = new Map();
    for (const old of before.filter(({ id }) => changes.every((change) => change.id !== id))) {
      const from = this.#drift && startingText(old, this.#drift.edition);
      const alike = fresh.filter((it) => it.field === old.field && it.afterLine === old.afterLine);
      const [heir, rival] = alike.filter((it) => startingText(it, edition) === from && !this.typed[it.id]);
      if (!heir || rival) continue;
      heirs.set(old.id, heir.id);
      this.#remember(heir.id, this.typed[old.id]);
      this.#remember(old.id);
    }
    return heirs;
  }

  /** @param {Drift} drift */
  #show({ changes, untracked, warnings, edition }) {
    this.#count.textContent = changes.length > 0 || !untracked ? t("openCount", changes.length) : t("drifted");
    // A card that is as it was stays, with its caret and its undo.
    const old = new Map([...this.#cards.querySelectorAll("li")].map((card) => [card.dataset.key, card]));
    const cards = changes.slice(0, MAX_SHOWN).map((change) => {
      const key = `${change.id} ${isPlaced(change)} ${startingText(change, edition)}`;
      return old.get(key) ?? this.#card(change, edition, key);
    });
    old.forEach((card) => cards.includes(card) || card.remove());
    cards.forEach((card, place) => {
      if (this.#cards.children[place] !== card) this.#cards.insertBefore(card, this.#cards.children[place] ?? null);
    });
    const markCurrent = this.mayWrite && button("markCurrent", () => this.#inTurn(() => this.#dismiss([])));
    const orphans = Object.keys(this.typed).filter((id) => changes.every((change) => change.id !== id));
    fill(
      this.#notices,
      untracked && h("p", { class: "notice" }, t("untracked"), " ", changes.length === 0 && markCurrent),
      !untracked && changes.length === 0 && h("p", { class: "done" }, t("upToDate")),
      ...orphans.map((id) => this.#orphan(id)),
      h("ul", { class: "findings" }, ...findings({ violations: [], warnings })),
    );
  }

  /** Text that was typed for a change which has since gone. @param {string} id @returns {HTMLElement} */
  #orphan(id) {
    const text = h("textarea", { readonly: true, ...inLanguage(this.locale) }, this.typed[id].text);
    const discard = button("discard", () => (this.#remember(id), notice.remove()));
    const notice = h("div", { class: "notice", "data-change": id }, labelled(t("orphan"), text), discard);
    return notice;
  }

  /** @param {string} id @param {{ from: string, text: string }} [typed] */
  #remember(id, typed) {
    if (typed && typed.text !== typed.from) this.typed[id] = typed;
    else delete this.typed[id];
    this.memo(id).write(this.typed[id]);
  }

  /** @param {OpenChange} change @param {Edition} edition @param {string} key @returns {HTMLLIElement} */
  #card(change, edition, key) {
    const { id, kind, field, spans } = change;
    const source = this.session.locales.find(({ code }) => code === change.sourceLocale);
    const from = startingText(change, edition);
    const typed = this.typed[id];
    // Text that began from another paragraph must not replace this one unseen.
    const isOvertaken = typed && typed.from !== from;
    const area = h("textarea", { name: "translation", readonly: !this.mayWrite, ...inLanguage(this.locale) });
    area.value = typed && !isOvertaken ? typed.text : from;
    area.oninput = () => this.#remember(id, { from, text: area.value });
    const earlier = isOvertaken && h("textarea", { readonly: true, ...inLanguage(this.locale) }, typed.text);
    const label = !isPlaced(change)
      ? "noCounterpart"
      : kind === "added" && field === "markdown"
        ? "toAdd"
        : "counterpart";
    /** @type {(name: string, without: string) => HTMLElement} */
    const side = (name, without) => h("div", {}, h("h3", {}, t(name)), marked(spans, source, without));
    const buttons = [
      button("follow", () => this.#inTurn(() => this.#follow(id, from, area.value)), "primary"),
      button("dismiss", () => this.#inTurn(() => this.#dismiss([id]))),
    ];
    return h(
      "li",
      { "data-key": key, "data-change": id },
      h("h2", {}, `${t(field === "markdown" ? "block" : field)} · ${t(`change_${kind}`)}`),
      h(
        "div",
        { class: "columns" },
        h("div", {}, kind !== "added" && side("was", "added"), kind !== "removed" && side("now", "removed")),
        h(
          "div",
          {},
          earlier && h("div", { class: "notice" }, labelled(t("counterpartChanged"), earlier)),
          labelled(t(label), area),
          this.mayWrite && h("p", { class: "buttons" }, ...buttons),
        ),
      ),
    );
  }

  /** Each command needs the revision that the one before it makes. @param {() => Promise<void>} action */
  #inTurn(action) {
    return (this.#last = this.#last.then(action, action));
  }

  /** @param {string} id @param {string} from What she began from. @param {string} text */
  async #follow(id, from, text) {
    const change = this.#drift?.changes.find((one) => one.id === id);
    if (!change || !this.#drift || from !== startingText(change, this.#drift.edition))
      return notify("refused", t("changedMeanwhile"));
    const { edition, draftRevision } = this.#drift;
    if (text === from) return notify("refused", t("editFirst"));
    const body = { expectedDraftRevision: draftRevision, edition: followed(change, edition, text), merge: true };
    const call = { method: "PUT", path: this.path, body: { ...body, follows: [id] } };
    await this.#close(id, { verb: "save", subject: this.slug, call }, (answer) => [t("saved", answer.draftRevision)]);
  }

  /** @param {string[]} changes With none, the flag. */
  async #dismiss(changes) {
    const body = { expectedDraftRevision: this.#drift?.draftRevision, changes };
    const call = { method: "POST", path: `${this.path}/current`, body };
    await this.#close(changes[0], { verb: "dismiss", subject: this.slug, call }, () => [t("markedCurrent")]);
  }

  /** @param {string} id @param {import("./commands.js").Order} order @param {import("./commands.js").Report} report */
  async #close(id, order, report) {
    this.#isBusy = true;
    const place = this.#drift?.changes.findIndex((change) => change.id === id) ?? 0;
    const sent = this.typed[id];
    const card = this.#cards.children[place];
    const { answer } = await send(order, report);
    if (answer && order.verb === "save" && this.typed[id] === sent) this.#remember(id);
    const hasMovedOn = this.#cards.contains(document.activeElement) && !card?.contains(document.activeElement);
    await attempt(() => this.#load());
    this.#isBusy = false;
    if (answer && !hasMovedOn) this.#focus(place);
  }

  /** @param {number} place */
  #focus(place) {
    const areas = this.#cards.querySelectorAll("[name=translation]");
    const next = areas[Math.max(0, Math.min(place, areas.length - 1))] ?? document.querySelector("[name=nextArticle]");
    if (this.signal.aborted || !(next instanceof HTMLElement)) return;
    next.focus({ preventScroll: true });
    (next.closest("li") ?? next).scrollIntoView({ block: "nearest" });
  }

  /** The next by slug in which this language is behind, and after the last the first. */
  async #nextArticle() {
    for (let token = this.slug, rounds = 2; rounds > 0;) {
      /** @type {{ articles: Summary[], nextPageToken: string }} */
      const page = await get(`/v1/articles?only=drifted&pageSize=200&pageToken=${token}`);
      const next = page.articles.find((it) => it.slug !== this.slug && it.staleLocales.includes(this.locale.code));
      if (this.signal.aborted) return;
      if (next) return void (location.hash = `#/translate/${next.slug}/${this.locale.code}`);
      token = page.nextPageToken;
      if (!token) rounds--;
    }
    notify("done", t("noOtherArticle"));
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const card = document.activeElement?.closest(".changes > li");
    const place = card ? [...this.#cards.children].indexOf(card) : -1;
    /** @type {(name: string) => () => void} */
    const press = (name) => () => card?.querySelector(`[name=${name}]`)?.dispatchEvent(new MouseEvent("click"));
    /** @type {Record<string, () => unknown>} */
    const withAlt = {
      arrowdown: () => this.#focus(place + 1),
      arrowup: () => this.#focus(place - 1),
      x: press("dismiss"),
      n: () => attempt(() => this.#nextArticle()),
    };
    /** @type {Record<string, () => unknown>} */
    const withControl = { enter: press("follow"), s: press("follow") };
    const isControl = event.ctrlKey || event.metaKey;
    const action = isControl === event.altKey ? undefined : (isControl ? withControl : withAlt)[letterOf(event)];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
