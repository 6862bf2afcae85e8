// The language of the console, and its text in that language.

import { FAULTS } from "./faults.js";
import { LABELS } from "./labels.js";
import { PEOPLE } from "./people.js";

const STRINGS = { ...LABELS, ...PEOPLE, ...FAULTS };
const CHOICE = "diptych.language";

/** @type {"en" | "zh-CN"} */
export const language = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

/** @returns {void} */
export function switchLanguage() {
  localStorage.setItem(CHOICE, language === "en" ? "zh-CN" : "en");
  location.reload();
}

/** @type {(key: string) => boolean} */
export const has = (key) => Object.hasOwn(STRINGS, key);

/** Each `{}` takes the next value. @type {(key: string, ...values: (string | number)[]) => string} */
export const t = (key, ...values) =>
  STRINGS[key][language === "en" ? 0 : 1].replaceAll("{}", () => String(values.shift()));

/** @type {(time: string) => string} */
export const when = (time) =>
  new Date(time).toLocaleString(language, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });
