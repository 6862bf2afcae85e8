// The JSON API. A request is only ever repeated as it was: same revisions, same key.

import { h, labelled, modal, otherLanguage, pause } from "./dom.js";
import { t } from "./strings.js";

const ATTEMPTS = 30;
const TIMEOUT = 20_000;

export class Problem extends Error {
  /** @param {number} status @param {ProblemDocument} document */
  constructor(status, document) {
    super(document.detail ?? document.reason);
    this.status = status;
    this.document = document;
  }

  /** @type {(error: unknown) => Problem} */
  static of = (error) =>
    error instanceof Problem ? error : new Problem(503, { reason: "OUTCOME_UNKNOWN", detail: t("offline") });
}

/** @typedef {{ method: string, path: string, body?: object, key?: string }} Call */

/** @type {(call: Call) => Promise<any>} */
async function exchange({ method, path, body, key }) {
  try {
    const response = await fetch(path, {
      method,
      // Another site cannot send this header, so the cookie does nothing for it.
      headers: { "Diptych-Console": "1", ...(key && { "Idempotency-Key": key }) },
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      signal: AbortSignal.timeout(body instanceof Blob ? 3 * TIMEOUT : TIMEOUT),
    });
    const answer = await response.json();
    if (!response.ok) throw new Problem(response.status, answer);
    return answer;
  } catch (error) {
    throw Problem.of(error);
  }
}

/** @type {Promise<void> | undefined} */
let signingIn;

/** Opens over whatever is on screen, so that an expired sign-in loses nothing. @returns {Promise<void>} */
function signIn() {
  const token = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const refusal = h("p", { role: "alert", class: "error" });
  const form = h(
    "form",
    {},
    h("p", {}, t("signInHelp")),
    labelled(t("token"), token),
    refusal,
    h("p", { class: "buttons" }, h("button", { class: "primary", name: "signIn" }, t("signIn")), otherLanguage()),
  );
  const dialog = modal(t("signIn"), form);
  token.focus();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await exchange({ method: "POST", path: "/console/session", body: { token: token.value.trim() } });
      dialog.close("done");
    } catch (error) {
      const { status, message } = Problem.of(error);
      refusal.textContent = status === 401 ? t("wrongToken") : message;
    }
  };
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.returnValue !== "done") return dialog.showModal();
      dialog.remove();
      signingIn = undefined;
      resolve();
    };
  });
}

/** One attempt, and another after signing in if that is what it lacked. @type {(call: Call) => Promise<any>} */
export async function once(call) {
  try {
    return await exchange(call);
  } catch (error) {
    if (Problem.of(error).status !== 401) throw error;
    await (signingIn ??= signIn());
    return exchange(call);
  }
}

/** @type {(path: string) => Promise<any>} */
export const get = (path) => once({ method: "GET", path });

/** @type {(slug: string, rest?: string) => string} */
export const articlePath = (slug, rest = "") => `/v1/articles/${encodeURIComponent(slug)}${rest}`;

/** @type {() => string} */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Repeats a write while the answer says to, and reports what is known each time. A later attempt that
 * changed nothing does not undo an earlier one that may have.
 * @type {(call: Call, known: ProblemDocument, report: () => void) => Promise<any>}
 */
export async function sendWithRetry(call, known, report) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await once(call);
    } catch (error) {
      const { status, document } = Problem.of(error);
      if (status >= 500 && known.stateCommitted !== true && document.stateCommitted !== false)
        known.stateCommitted = document.stateCommitted;
      if (status !== 503 || attempt === ATTEMPTS) throw error;
      report();
      await pause(1000);
    }
  }
}
