// A body's undo history. The browser's own is lost whenever a script sets the text.

/** @typedef {{ at: number, removed: string, inserted: string }} Splice */

const MAX_STEPS = 1000;

/** The one splice that makes `after` of `before`. @type {(before: string, after: string) => Splice} */
export function spliceOf(before, after) {
  const shorter = Math.min(before.length, after.length);
  let at = 0;
  while (at < shorter && before[at] === after[at]) at++;
  let tail = 0;
  while (tail < shorter - at && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { at, removed: before.slice(at, before.length - tail), inserted: after.slice(at, after.length - tail) };
}

/** Where each line begins, or -1 for one that is there more than once. @type {(text: string) => Map<string, number>} */
function startsOfLines(text) {
  const starts = new Map();
  let start = 0;
  for (const line of text.split("\n")) {
    starts.set(line, starts.has(line) ? -1 : start);
    start += line.length + 1;
  }
  return starts;
}

/**
 * Splices that leave alone the lines that each text has once. The last comes first, so that none moves another.
 * @type {(before: string, after: string) => Splice[]}
 */
export function splicesOf(before, after) {
  const startsAfter = startsOfLines(after);
  const kept = [...startsOfLines(before)].map(([line, start]) => [start, startsAfter.get(line) ?? -1, line.length]);
  const splices = [];
  let doneBefore = 0;
  let doneAfter = 0;
  for (const [startBefore, startAfter, length] of [...kept, [before.length, after.length, 0]]) {
    if (startBefore < doneBefore || startAfter < doneAfter) continue;
    const splice = spliceOf(before.slice(doneBefore, startBefore), after.slice(doneAfter, startAfter));
    if (splice.removed || splice.inserted) splices.push({ ...splice, at: doneBefore + splice.at });
    doneBefore = startBefore + length;
    doneAfter = startAfter + length;
  }
  return splices.reverse();
}

/** Where a caret stands after a splice. @type {(caret: number, splice: Splice) => number} */
export function caretAfter(caret, { at, removed, inserted }) {
  if (caret <= at) return caret;
  if (caret < at + removed.length) return Math.min(caret, at + inserted.length);
  return caret + inserted.length - removed.length;
}

/** @type {(text: string, splice: Splice) => string} */
export const apply = (text, { at, removed, inserted }) =>
  text.slice(0, at) + inserted + text.slice(at + removed.length);

/** `step` with a later splice of its own text folded in. @type {(step: Splice, later: Splice) => Splice | undefined} */
function absorb(step, later) {
  const at = later.at - step.at;
  if (at < 0 || at + later.removed.length > step.inserted.length) return undefined;
  return { ...step, inserted: apply(step.inserted, { ...later, at }) };
}

export class Undo {
  /** @type {Splice[]} */
  done = [];
  /** @type {Splice[]} */
  undone = [];

  /** An edit of the editor's own. @param {Splice} splice @param {boolean} goesOn Whether it continues the last. */
  record(splice, goesOn) {
    const last = this.done.at(-1);
    const joined = goesOn && last && absorb(last, splice);
    if (joined) this.done.pop();
    this.done = [...this.done, joined || splice].slice(-MAX_STEPS);
    this.undone = [];
  }

  /** An edit from elsewhere, which undoing is to leave alone. One that overlaps a step becomes a step. @param {Splice} splice */
  makeRoom(splice) {
    const steps = [...this.done];
    const growth = splice.inserted.length - splice.removed.length;
    let { at } = splice;
    for (let place = steps.length - 1; place >= 0; place--) {
      const step = steps[place];
      if (at + splice.removed.length <= step.at) steps[place] = { ...step, at: step.at + growth };
      else if (at >= step.at + step.inserted.length) at += step.removed.length - step.inserted.length;
      else {
        const joined = absorb(step, { ...splice, at });
        if (!joined) return this.record(splice, false);
        steps[place] = joined;
        break;
      }
    }
    this.done = steps;
    this.undone = [];
  }

  /** The splice to apply, if there is a step that way. @param {"undo" | "redo"} way @returns {Splice | undefined} */
  take(way) {
    const [from, to] = way === "undo" ? [this.done, this.undone] : [this.undone, this.done];
    const step = from.pop();
    if (!step) return undefined;
    const inverse = { at: step.at, removed: step.inserted, inserted: step.removed };
    to.push(inverse);
    return inverse;
  }
}
