// Has Playwright start the Chromium or Chrome that is installed, where it has downloaded none of its own.
const fs = require("node:fs");
const path = require("node:path");

const names = ["chromium", "chromium-browser", "google-chrome", "chrome"];
const installed = process.env.PATH.split(":")
  .flatMap((folder) => names.map((name) => path.join(folder, name)))
  .concat("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
  .find((program) => fs.existsSync(program));

// Only Playwright's workers start a browser.
if (installed && /playwright/.test(process.argv[1] ?? "") && process.send) {
  const { chromium } = require(require.resolve("playwright-core", { paths: [fs.realpathSync(process.argv[1])] }));
  if (!fs.existsSync(chromium.executablePath())) {
    const launch = chromium.launch.bind(chromium);
    chromium.launch = (options) => launch({ executablePath: installed, ...options });
  }
}
