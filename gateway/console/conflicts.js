// Choosing, block by block, between my text and a colleague's.

import { marked, ownerOf } from "./differences.js";
import { button, h, modal } from "./dom.js";
import { fieldName } from "./findings.js";
import { t } from "./strings.js";

/** @type {(conflict: Conflict, locales: Locale[]) => HTMLElement} */
function row({ id, field, spans }, locales) {
  /** @type {(value: string, shown?: HTMLElement) => HTMLElement} */
  const option = (value, shown) => {
    const radio = h("input", { type: "radio", name: id, value, required: true });
    return h("div", {}, h("label", { class: "check" }, radio, t(`keep_${value}`)), shown);
  };
  const locale = ownerOf(field, locales);
  return h(
    "fieldset",
    { class: "conflict" },
    h("legend", {}, fieldName(field)),
    h(
      "div",
      { class: "columns" },
      option("mine", marked(spans, locale, "removed")),
      option("theirs", marked(spans, locale, "added")),
    ),
    field.endsWith(".markdown") && option("both"),
  );
}

/** Answers undefined if the editor puts it off. @type {(slug: string, conflicts: Conflict[], locales: Locale[]) => Promise<Record<string, string> | undefined>} */
export function choose(slug, conflicts, locales) {
  const buttons = h(
    "div",
    { class: "buttons" },
    h("button", { class: "primary", name: "saveChoices" }, t("saveChoices")),
    button("close", () => dialog.close()),
  );
  const form = h("form", { class: "differences" }, ...conflicts.map((one) => row(one, locales)), buttons);
  const dialog = modal(t("conflictTitle", slug), h("p", {}, t("conflictHelp")), form);
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve(Object.fromEntries([...new FormData(form)].map(([id, choice]) => [id, String(choice)])));
      dialog.close();
    };
    dialog.addEventListener("close", () => resolve(undefined));
  });
}
