// Building the page. Everything goes in as text or as an attribute, never as markup.

import { language, switchLanguage, t } from "./strings.js";

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string | boolean | undefined>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/** @type {(element: Element, ...children: Child[]) => void} */
export const fill = (element, ...children) =>
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));

/**
 * A second click does nothing while the first is at work. The button keeps the focus meanwhile.
 * @type {(name: string, action: () => unknown, kind?: string) => HTMLButtonElement}
 */
export function button(name, action, kind) {
  const element = h("button", { type: "button", name, class: kind }, t(name));
  element.onclick = async () => {
    if (element.ariaDisabled === "true") return;
    element.ariaDisabled = "true";
    try {
      await action();
    } finally {
      element.ariaDisabled = null;
    }
  };
  return element;
}

/** @type {() => HTMLButtonElement} */
export const otherLanguage = () =>
  Object.assign(button("otherLanguage", switchLanguage), { lang: language === "en" ? "zh-CN" : "en" });

/** @type {(text: string, control: HTMLElement) => HTMLLabelElement} */
export const labelled = (text, control) => h("label", {}, h("span", {}, text), control);

/** @type {(slug: string) => HTMLElement} */
export const linkTo = (slug) => h("a", { href: `#/articles/${slug}` }, slug);

/** @type {(locale: Locale) => Record<string, string>} */
export const inLanguage = (locale) => ({ lang: locale.tag, dir: locale.direction });

/** @type {(title: string, ...children: Child[]) => HTMLDialogElement} */
export function modal(title, ...children) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", { tabindex: "-1", autofocus: true }, title), ...children);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before an action, which the button `verb` then takes.
 * @type {(verb: string, ...children: Child[]) => Promise<boolean>}
 */
export function agreed(verb, ...children) {
  const dialog = modal(t(verb), ...children);
  dialog.append(
    h(
      "p",
      { class: "buttons" },
      button(verb, () => dialog.close("yes"), "primary"),
      button("close", () => dialog.close()),
    ),
  );
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/** A dialog that only shows. @type {(title: string, ...children: Child[]) => HTMLDialogElement} */
export function panel(title, ...children) {
  const close = button("close", () => dialog.close());
  const dialog = modal(title, ...children, h("div", { class: "buttons" }, close));
  return dialog;
}

/** A value with a button that copies it. @type {(label: string, value: string) => HTMLElement[]} */
export function copyable(label, value) {
  const input = h("input", { readonly: true, value });
  const copy = button("copy", async () => {
    input.select();
    // A console on plain HTTP has no clipboard API.
    await (navigator.clipboard?.writeText(value) ?? Promise.reject()).catch(() => document.execCommand("copy"));
    copy.textContent = t("copied");
  });
  return [labelled(label, input), copy];
}

/** The Latin letter of a key, with Caps Lock too, and on a keyboard of another script. @type {(event: KeyboardEvent) => string} */
export const letterOf = ({ key, code }) => (/^[a-z]$/i.test(key) ? key : code.replace(/^Key/, "")).toLowerCase();

/** Runs `action` once the element is on the page. @type {(element: HTMLElement, action: () => void) => void} */
export function whenShown(element, action) {
  element.dataset.shown = "";
  element.addEventListener("shown", action);
}

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Runs `action` once typing has paused. Half-composed Chinese does not count as typed.
 * @type {(element: HTMLElement, milliseconds: number, action: () => void) => void}
 */
export function afterTyping(element, milliseconds, action) {
  let timer = 0;
  /** @param {Event} event */
  const typed = (event) => {
    clearTimeout(timer);
    if (!(event instanceof InputEvent && event.isComposing)) timer = setTimeout(action, milliseconds);
  };
  element.addEventListener("input", typed);
  element.addEventListener("compositionend", typed);
}
