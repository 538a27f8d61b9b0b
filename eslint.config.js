import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/"] },
  { ...js.configs.recommended, files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  {
    ...css.configs.recommended,
    files: ["**/*.css"],
    language: "css/css",
    rules: {
      ...css.configs.recommended.rules,
      // A page themes the widgets through variables that their own sheet never sets.
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
      // Safari wants a prefix for user-select, and does without it.
      "css/use-baseline": ["error", { allowProperties: ["user-select", "accent-color"] }],
    },
  },
];
