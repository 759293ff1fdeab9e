import js from "@eslint/js";
import globals from "globals";

// The game's text must stay text, so the page may use nothing that parses it.
const PARSERS = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["bindings/lua/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...PARSERS], "no-new-func": "error" },
  },
  { files: ["tests/inspector/*.js"], languageOptions: { globals: globals.node } },
];
