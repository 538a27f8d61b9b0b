import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

// The lint runs in the root of the checkout, so the paths here are relative to that.
export default [
  { ignores: ["target/"] },
  { ...js.configs.recommended, files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["ops/peers/scripts/*.js"], languageOptions: { globals: globals.node } },
  { files: ["web/adapters/node-red/runtime/*.js"], languageOptions: { globals: { ...globals.node, PROP_PATHS: "readonly" } } },
  {
    ...css.configs.recommended,
    files: ["**/*.css"],
    language: "css/css",
    rules: {
      ...css.configs.recommended.rules,
      // A page themes the widgets through variables that the widgets' style sheet never sets.
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
      // Safari ignores user-select without a prefix, which does no harm here.
      "css/use-baseline": ["error", { allowProperties: ["user-select", "accent-color"] }],
    },
  },
];
