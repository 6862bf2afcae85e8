// The life of one command, as a pure function from its state and an event to its next state.

export const MAX_ATTEMPTS = 30;

/**
 * @typedef {object} State
 * @property {"sending" | "waiting" | "stalled" | "signedOut" | "done" | "refused" | "abandoned"} phase
 *   `waiting` tries again by itself. `stalled` and `signedOut` wait for the editor. The last three are ends.
 * @property {"unchanged" | "unknown" | "committed"} known What all of its attempts together have done.
 * @property {number} attempts Since the editor last asked for one.
 */

/**
 * @typedef {{ type: "answer" | "timer" | "retry" | "abandon" }
 *   | { type: "problem", status: number, stateCommitted?: boolean, recognisesRepeats: boolean }} Event
 */

/** @type {State} */
export const START = { phase: "sending", known: "unchanged", attempts: 1 };
/** One whose page was closed before it had an answer. @type {State} */
export const INTERRUPTED = { phase: "stalled", known: "unknown", attempts: 0 };

/** @type {(state: State) => boolean} */
export const hasEnded = ({ phase }) => ["done", "refused", "abandoned"].includes(phase);

/** @type {(state: State, event: Event) => State} */
export function step(state, event) {
  if (hasEnded(state)) return state;
  if (state.phase === "sending") {
    if (event.type === "answer") return { ...state, phase: "done", known: "committed" };
    return event.type === "problem" ? afterProblem(state, event) : state;
  }
  if (event.type === "abandon") return { ...state, phase: "abandoned" };
  if (event.type === "retry") return { ...state, phase: "sending", attempts: 1 };
  const isDue = event.type === "timer" && state.phase === "waiting";
  return isDue ? { ...state, phase: "sending", attempts: state.attempts + 1 } : state;
}

/** @type {(state: State, problem: Extract<Event, { type: "problem" }>) => State} */
function afterProblem(state, { status, stateCommitted, recognisesRepeats }) {
  if (status === 401) return { ...state, phase: "signedOut" };
  if (status < 500) {
    // The server looks for an earlier attempt before it looks at the article, so this says that there was none.
    const isProof = recognisesRepeats && [409, 422].includes(status) && state.known === "unknown";
    return { ...state, phase: "refused", known: isProof ? "unchanged" : state.known };
  }
  // An attempt that changed nothing does not undo an earlier one that may have.
  const keeps = stateCommitted === false || state.known === "committed";
  const known = keeps ? state.known : stateCommitted ? "committed" : "unknown";
  return { ...state, known, phase: status === 503 && state.attempts < MAX_ATTEMPTS ? "waiting" : "stalled" };
}
