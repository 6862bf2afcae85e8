// Saving: one request at a time, merged with whatever colleagues have saved.

import { articlePath, ask } from "./api.js";
import { abandon, hurry, notify, send } from "./commands.js";
import { choose } from "./conflicts.js";
import { t } from "./strings.js";
import { same } from "./work.js";

/** A round is lost only to someone's typing or saving. */
const MAX_ROUNDS = 4;

export class Saver {
  /** Whether the next save puts the other editions behind, although it is not of the lead. */
  flagsOthers = false;
  /** A save waits for these, so that it has the files' addresses. @type {Map<string, Promise<unknown>>} */
  uploads = new Map();
  /** @type {Promise<boolean> | undefined} */
  running;
  #isAskedAgain = false;

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.work = editor.work;
  }

  /** Whether the server now has all that was on screen when it was last asked for. @returns {Promise<boolean>} */
  save() {
    this.#isAskedAgain = true;
    hurry(this.#isOwn);
    return (this.running ??= this.#whileAsked().finally(() => {
      this.running = undefined;
      this.editor.follow();
    }));
  }

  /** Tries no more. A request that has been sent may still go through. */
  stop() {
    this.#isAskedAgain = false;
    abandon(this.#isOwn);
  }

  /** @type {(command: { order: import("./commands.js").Order }) => boolean} */
  #isOwn = ({ order }) => order.verb === "save" && order.subject === this.work.slug;

  /** @returns {Promise<boolean>} */
  async #whileAsked() {
    for (let rounds = 0; this.#isAskedAgain; rounds++) {
      while (this.uploads.size > 0) await Promise.allSettled(this.uploads.values());
      this.#isAskedAgain = false;
      const outcome = await this.#round();
      if (outcome === "stopped") return false;
      if (outcome === "saved") rounds = 0;
      else if (rounds < MAX_ROUNDS) this.#isAskedAgain = true;
      else return (notify("refused", t("keepsChanging")), false);
    }
    return true;
  }

  /** @returns {Promise<"saved" | "again" | "stopped">} */
  async #round() {
    const { work, editor } = this;
    if (editor.isDeleted) return (notify("refused", t("deletedByOther")), "stopped");
    if (work.changed.length === 0 && work.revision > 0) return "saved";
    if (work.changed.length === 0) return (notify("refused", t("nothingWritten")), "stopped");
    if (work.isDetached) return this.#merge();
    const sent = { ...work.mine };
    const { answer, problem, row } = await this.#send(work.saving(this.flagsOthers), () => !same(sent, work.mine));
    if (answer) {
      this.flagsOthers = false;
      work.saved(sent, answer);
      editor.show();
    }
    await editor.standing.tryToRefresh();
    if (answer || problem?.status !== 409) return answer ? "saved" : "stopped";
    row.remove();
    work.isDetached = true;
    return "again";
  }

  /** @param {import("./api.js").Call} call @param {() => boolean} hasMore */
  #send(call, hasMore) {
    const order = { verb: "save", subject: this.work.slug, call };
    return send(order, ({ draftRevision }) => [t(hasMore() ? "savedInPart" : "saved", draftRevision)]);
  }

  /** Brings the text on screen onto the stored revision. @returns {Promise<"again" | "stopped">} */
  async #merge() {
    const { work, editor } = this;
    const mine = { ...work.mine };
    const path = articlePath(work.slug, "/merge");
    const request = { base: work.draft(work.locales, work.base), draft: work.draft() };
    /** @type {Merge} */
    const found = await ask(path, request);
    let { draftRevision: revision, theirs: stored, merged } = found;
    if (found.conflicts.length > 0) {
      if (editor.signal.aborted) return (notify("refused", t("conflictWaits", work.slug)), "stopped");
      const choices = await choose(work.slug, found.conflicts, work.locales);
      if (!choices) return (notify("refused", t("conflictWaits", work.slug)), "stopped");
      /** @type {Merge} */
      const chosen = await ask(path, { ...request, choices });
      if (chosen.draftRevision !== revision) return "again";
      merged = chosen.merged;
      // Their side is in the history already. Mine gets there by being saved first.
      if (Object.values(choices).includes("theirs")) {
        const body = { expectedDraftRevision: revision, draft: found.merged };
        const call = { method: "PUT", path: articlePath(work.slug, "/draft"), body: withAllDetails(body, work) };
        const { answer, problem } = await this.#send(call, () => true);
        if (!answer) return problem?.status === 409 ? "again" : "stopped";
        revision = answer.draftRevision;
        stored = answer.draft;
      }
    }
    if (same(mine, work.mine)) work.rebase(revision, stored, merged);
    editor.show();
    return "again";
  }
}

/** A save that says nothing of details keeps the stored ones. @type {(body: { draft: Draft }, work: { locales: Locale[] }) => object} */
export function withAllDetails(body, { locales }) {
  const { details = {}, editions } = body.draft;
  const own = locales
    .filter(({ code }) => editions[code])
    .map(({ code }) => [code, { details: {}, ...editions[code] }]);
  return { ...body, draft: { ...body.draft, details, editions: Object.fromEntries(own) } };
}
