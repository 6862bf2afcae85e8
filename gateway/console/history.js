// An article's saves and releases: comparing any two, bringing one back as the draft, rolling back, and erasing.

import { articlePath, get } from "./api.js";
import { send } from "./commands.js";
import { differences } from "./differences.js";
import { agreed, button, fill, h, labelled, panel } from "./dom.js";
import { eraseReleases } from "./erasing.js";
import { explain } from "./findings.js";
import { launchLink, membershipNotice } from "./launching.js";
import { scheduleNotice, transition } from "./publishing.js";
import { deliveries } from "./reports.js";
import { withAllDetails } from "./saving.js";
import { t, when } from "./strings.js";

/** A release as `=3`, and a draft revision as `Draft=3`. It follows `from` or `to` in a comparison's query. @typedef {string} Version */

/** @type {(editor: import("./editor.js").Editor) => Promise<void>} */
export async function history(editor) {
  const article = await editor.standing.refresh();
  if (article) await new History(editor, article).open();
}

class History {
  #failure = h("div", { class: "error", role: "alert" });
  #from = h("select", { name: "from" });
  #to = h("select", { name: "to" });
  #shown = h("div");
  /** The releases that are ticked for erasure. @type {Set<number>} */
  #ticked = new Set();
  #eraseTicked = button("eraseReleases", () => this.#guarded(() => this.#erase())());
  /** @type {HTMLDialogElement | undefined} */
  #dialog;

  /** @param {import("./editor.js").Editor} editor @param {Article} article */
  constructor(editor, article) {
    this.editor = editor;
    this.article = article;
    this.current = `Draft=${article.draftRevision}`;
  }

  async open() {
    const drafts = await this.#list("drafts", (saved) => this.#draftRow(saved));
    const releases = await this.#list("releases", (release) => this.#releaseRow(release));
    this.#eraseTicked.disabled = true;
    if (this.editor.may("admin") && this.article.stateRevision > 0) releases.append(" ", this.#eraseTicked);
    // It opens on the last change there was.
    const earlier = this.#from.options[1] ?? this.#from.options[0];
    this.#from.value = earlier.value;
    this.#from.onchange = this.#to.onchange = this.#guarded(() => this.#showChosen());
    await this.#guarded(() => this.#showChosen())();
    if (this.editor.signal.aborted) return;
    this.#dialog = panel(
      `${t("history")} · ${this.article.slug}`,
      this.#failure,
      h("div", { class: "columns" }, drafts, releases),
      h("div", { class: "filters" }, labelled(t("compareFrom"), this.#from), labelled(t("compareTo"), this.#to)),
      this.#shown,
    );
  }

  /** @type {(action: () => Promise<unknown>) => () => Promise<unknown>} */
  #guarded = (action) => () => action().catch((error) => fill(this.#failure, ...explain(error)));

  /** @param {string} kind @param {(item: any) => HTMLElement} row @returns {Promise<HTMLElement>} */
  async #list(kind, row) {
    const rows = h("ol", { class: "releases", tabindex: "0", "aria-label": t(kind) });
    let token = "";
    const load = async () => {
      const page = await get(articlePath(this.article.slug, `/${kind}?pageSize=10&pageToken=${token}`));
      rows.append(...page[kind].map(row));
      token = page.nextPageToken;
      more.hidden = !token;
    };
    const more = button("more", this.#guarded(load));
    await load();
    return h("div", {}, h("h3", {}, t(kind)), rows.children.length > 0 ? rows : h("p", {}, t("noReleases")), more);
  }

  /** @param {Version} version @param {string} name */
  #offer(version, name) {
    for (const select of [this.#from, this.#to]) select.append(h("option", { value: version }, name));
  }

  /** @param {Version} from @param {Version} to @returns {Promise<HTMLElement>} */
  async #compare(from, to) {
    const found = await get(articlePath(this.article.slug, `/diff?from${from}&to${to}`));
    return differences(found.differences, this.editor.work.locales);
  }

  async #showChosen() {
    const [from, to] = [this.#from.value, this.#to.value];
    // A first revision is all new.
    const found = await this.#compare(this.#from.options.length === 1 ? "=0" : from, to);
    if (from === this.#from.value && to === this.#to.value) fill(this.#shown, found);
  }

  /** @param {Messages["DraftRevision"]} saved @returns {HTMLElement} */
  #draftRow({ draftRevision: own, author, time }) {
    const version = `Draft=${own}`;
    this.#offer(version, t("revision", own));
    const bringBack = async () => {
      const { draft } = await get(articlePath(this.article.slug, `/drafts/${own}`));
      const body = withAllDetails({ draft }, this.editor.work);
      await this.#restore(version, t("revision", own), "PUT", "/draft", body);
    };
    const mayRestore = version !== this.current && this.editor.may("write");
    return h(
      "li",
      { "data-draft": String(own) },
      h("span", {}, h("strong", {}, t("revision", own)), h("br"), time && `${when(time)} · ${author}`),
      mayRestore && button("restore", this.#guarded(bringBack)),
    );
  }

  /** @param {Release} release @returns {HTMLElement} */
  #releaseRow({ type, state, stateRevision: own, publishedRevision, time, tokenName, ...how }) {
    const { editor, article } = this;
    if (!how.erased) this.#offer(`=${own}`, t("release", own));
    const progress = h("div");
    const cause = how.erasure ? "anErasure" : how.rerendered ? "rerendered" : how.scheduled ? "bySchedule" : type;
    const what = how.rolledBackTo ? t("rolledBackTo", how.rolledBackTo) : t(cause);
    const facts = t("releaseFacts", publishedRevision, when(time), tokenName);
    const copy = () => this.#restore(`=${own}`, t("release", own), "POST", `/releases/${own}/restore`, {});
    const hasText = state === "published" && !how.erased;
    const mayRollBack = hasText && own !== article.stateRevision && editor.may("publish");
    const rollBack = this.#guarded(() => this.#rollBack(own));
    const buttons = [
      button("delivery", () => fill(progress, deliveries(article.slug, own))),
      hasText && editor.may("write") && button("restore", this.#guarded(copy)),
      mayRollBack && button("rollback", rollBack),
      hasText && editor.may("admin") && this.#tickBox(own),
    ];
    const erased = how.erased && h("span", { class: "badge unpublished" }, t("textErased"));
    const launch = how.launchId && launchLink(how.launchId, t("partOfLaunch"));
    return h(
      "li",
      { "data-release": String(own) },
      h("span", {}, h("strong", {}, `${t("release", own)} · ${what}`), " ", erased, " ", launch, h("br"), facts),
      h("span", { class: "buttons" }, ...buttons),
      progress,
    );
  }

  /** @param {number} release @returns {HTMLElement} */
  #tickBox(release) {
    const box = h("input", { type: "checkbox", name: "toErase" });
    box.onchange = () => {
      if (box.checked) this.#ticked.add(release);
      else this.#ticked.delete(release);
      this.#eraseTicked.disabled = this.#ticked.size === 0;
    };
    return h("label", { class: "check" }, box, t("toErase"));
  }

  async #erase() {
    fill(this.#failure);
    if (await eraseReleases(this.article.slug, [...this.#ticked], this.editor.signal)) this.#dialog?.close();
  }

  /** @param {number} target */
  async #rollBack(target) {
    const { slug, stateRevision } = this.article;
    const shown = await this.#compare(`=${stateRevision}`, `=${target}`);
    const notice = scheduleNotice(await this.editor.standing.refresh());
    const membership = await membershipNotice(slug);
    if (this.editor.signal.aborted) return;
    if (!(await agreed("rollback", h("p", {}, t("rollbackHelp", slug, target)), notice, membership, shown))) return;
    this.#dialog?.close();
    transition(this.editor, "rollback", { toStateRevision: target, expectedStateRevision: stateRevision });
  }

  /** @param {Version} version @param {string} name @param {string} method @param {string} rest @param {object} body */
  async #restore(version, name, method, rest, body) {
    const { slug, draftRevision, saved } = this.article;
    if (this.editor.work.changed.length > 0) return fill(this.#failure, t("saveFirst"));
    const help = h("p", {}, t("restoreHelp", name, draftRevision, saved?.author || t("someone")));
    const shown = await this.#compare(this.current, version);
    if (this.editor.signal.aborted || !(await agreed("restore", help, shown))) return;
    this.#dialog?.close();
    const call = { method, path: articlePath(slug, rest), body: { ...body, expectedDraftRevision: draftRevision } };
    await send({ verb: "restore", subject: slug, call }, (answer) => [t("saved", answer.draftRevision)]);
    await this.editor.standing.tryToRefresh();
  }
}
