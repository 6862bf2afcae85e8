// Who is signed in. The form never opens by itself over someone who is typing.

import { Problem, SIGNED_OUT, get, once } from "./api.js";
import { button, fill, h, labelled, modal, otherLanguage } from "./dom.js";
import { explain } from "./findings.js";
import { t } from "./strings.js";

/** Tells this browser's other tabs whose cookie they now send. */
const WHO = "diptych.user";
export const SIGNED_IN = "diptych-signed-in";

/** Whose page this is. @type {string | undefined} */
export let user;
/** @type {Promise<void> | undefined} */
let signingIn;
let isLeaving = false;

/** Nothing of one person's stays on screen for another. @returns {void} */
function startAnew() {
  isLeaving = true;
  location.reload();
}

/** Asks before the page is closed while `isAtRisk`. @type {(isAtRisk: () => boolean, signal?: AbortSignal) => void} */
export const guard = (isAtRisk, signal) =>
  addEventListener("beforeunload", (event) => !isLeaving && isAtRisk() && event.preventDefault(), { signal });

/** @param {string} name */
function tellOtherTabs(name) {
  try {
    localStorage.setItem(WHO, name);
  } catch {
    // They find out when they next change screens.
  }
}

/** @returns {Promise<Session>} */
export async function currentSession() {
  const caller = await get("/v1/caller").catch(async (error) => {
    if (Problem.of(error).status !== 401) throw error;
    await signIn();
    return get("/v1/caller");
  });
  if (user !== undefined && user !== caller.name) startAnew();
  user ??= caller.name;
  return { ...caller, ...(await get("/v1/locales")) };
}

/** @returns {Promise<void>} */
export const signIn = () => (signingIn ??= askForToken().finally(() => (signingIn = undefined)));

/** @returns {Promise<void>} */
function askForToken() {
  const token = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const refusal = h("p", { role: "alert", class: "error" });
  const buttons = h("p", { class: "buttons" }, h("button", { class: "primary", name: "signIn" }, t("signIn")));
  buttons.append(otherLanguage());
  const form = h("form", {}, h("p", {}, t("signInHelp")), labelled(t("token"), token), refusal, buttons);
  const dialog = modal(t("signIn"), form);
  token.focus();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await once({ method: "POST", path: "/console/session", body: { token: token.value.trim() } });
      const { name } = await get("/v1/caller");
      tellOtherTabs(name);
      if (user !== undefined && user !== name) return startAnew();
      dialog.close("done");
    } catch (error) {
      fill(refusal, ...(Problem.of(error).status === 401 ? [t("wrongToken")] : explain(error)));
    }
  };
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.returnValue !== "done") return dialog.showModal();
      dialog.remove();
      dispatchEvent(new Event(SIGNED_IN));
      resolve();
    };
  });
}

/** @returns {Promise<void>} */
export async function signOut() {
  await once({ method: "DELETE", path: "/console/session" });
  tellOtherTabs("");
  startAnew();
}

/** Shows while the sign-in has expired. @returns {HTMLElement} */
export function expiryNotice() {
  const notice = h("p", { class: "notice expired", role: "alert", hidden: true });
  notice.append(t("expired"), " ", button("signInAgain", signIn, "primary"));
  addEventListener(SIGNED_OUT, () => (notice.hidden = user === undefined));
  addEventListener(SIGNED_IN, () => (notice.hidden = true));
  addEventListener("storage", ({ key, newValue }) => {
    if (key === WHO && newValue !== user) startAnew();
  });
  return notice;
}
