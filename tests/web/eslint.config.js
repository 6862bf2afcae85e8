import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  ...typescript.config({ files: ["docs/callers/*.ts"], extends: [typescript.configs.strict] }),
];
