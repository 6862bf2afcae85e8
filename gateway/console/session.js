// Who is signed in. The form never opens by itself over someone who is typing.

import { Problem, SIGNED_OUT, get, once } from "./api.js";
import { button, fill, h, labelled, modal, otherLanguage } from "./dom.js";
import { explain } from "./findings.js";
import { t } from "./strings.js";

/** Tells this browser's other tabs whose cookie they now send. */
const WHO = "diptych.user";
export const SIGNED_IN = "diptych-signed-in";

/** Is set from signing out until the next sign-in, which the provider must then not skip. */
const NOBODY = "";
const REFUSALS = ["stale", "denied", "noAccess", "unavailable"];

/** Two people may have one name. A token's holder is known by its name alone. @type {(caller: { id?: string, name: string }) => string} */
const keyOf = ({ id, name }) => (!id || id.startsWith("token:") ? name : id);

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
  if (user === undefined) tellOtherTabs(keyOf(caller));
  else if (user !== keyOf(caller)) startAnew();
  user ??= keyOf(caller);
  return { ...caller, ownLocales: caller.locales, ...(await get("/v1/locales")) };
}

/** @returns {Promise<void>} */
export const signIn = () => (signingIn ??= askForToken().finally(() => (signingIn = undefined)));

/** Whether this person may change an edition, or without one what the editions share. @type {(session: Session, code?: string) => boolean} */
export const mayWrite = ({ permissions, ownLocales }, code) =>
  permissions.includes("write") && (ownLocales.length === 0 || ownLocales.includes(code ?? ""));

/** The way to the provider, and why it last failed. Unsaved text is kept in this browser meanwhile. @returns {HTMLElement} */
function providerOffer() {
  const refused = REFUSALS.find((code) => code === new URLSearchParams(location.search).get("refused"));
  history.replaceState(null, "", `/console/${location.hash}`);
  const query = new URLSearchParams({ return: `/console/${location.hash}` });
  if (refused === "noAccess" || localStorage.getItem(WHO) === NOBODY) query.set("anew", "1");
  const go = button("signInWithProvider", () => location.assign(`/console/sign-in?${query}`), "primary");
  const refusal = refused && h("p", { role: "alert", class: "error" }, t(`refused_${refused}`));
  return h("div", { class: "provider" }, refusal, h("p", {}, go));
}

/** @returns {Promise<void>} */
async function askForToken() {
  const { provider } = await get("/console/sign-in/ways").catch(() => ({ provider: false }));
  const token = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const refusal = h("p", { role: "alert", class: "error" });
  const buttons = h(
    "p",
    { class: "buttons" },
    h("button", { class: !provider && "primary", name: "signIn" }, t("signIn")),
  );
  buttons.append(otherLanguage());
  const form = h(
    "form",
    {},
    h("p", {}, t(provider ? "orToken" : "signInHelp")),
    labelled(t("token"), token),
    refusal,
    buttons,
  );
  const dialog = modal(t("signIn"), provider && providerOffer(), form);
  if (!provider) token.focus();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await once({ method: "POST", path: "/console/session", body: { token: token.value.trim() } });
      const name = keyOf(await get("/v1/caller"));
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
  tellOtherTabs(NOBODY);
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
