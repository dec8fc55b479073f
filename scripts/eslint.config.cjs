const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  // Node's files hold functions that run in a page, too.
  { files: ["**/*.cjs"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/page.js"], languageOptions: { sourceType: "module" } },
];
