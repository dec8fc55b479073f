// Has Playwright start the Chromium or Chrome that is installed, where it has downloaded none of its own.
/* global contentBox */
const fs = require("node:fs");
const path = require("node:path");

const names = ["chromium", "chromium-browser", "google-chrome", "chrome"];
const installed = process.env.PATH.split(":")
  .flatMap((folder) => names.map((name) => path.join(folder, name)))
  .concat("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
  .find((program) => fs.existsSync(program));

// Takes a picture of each page as its test leaves it.
function photograph(browser, picture) {
  const newContext = browser.newContext.bind(browser);
  browser.newContext = async (options) => {
    const context = await newContext(options);
    const close = context.close.bind(context);
    context.close = async (reason) => {
      const page = context.pages().at(-1);
      await page
        ?.evaluate(contentBox)
        .then((clip) => page.screenshot({ path: picture, clip, fullPage: true }))
        .catch(() => {});
      return close(reason);
    };
    return context;
  };
}

function adapt(chromium) {
  const launch = chromium.launch.bind(chromium);
  const own = fs.existsSync(chromium.executablePath()) ? {} : { executablePath: installed };
  chromium.launch = async (options) => {
    const browser = await launch({ ...own, ...options });
    if (process.env.RALPH_PICTURE) photograph(browser, process.env.RALPH_PICTURE);
    return browser;
  };
  return chromium;
}

// Of Playwright's own processes, only its workers start a browser.
if (/playwright/.test(process.argv[1] ?? "") && process.send) {
  adapt(require(require.resolve("playwright-core", { paths: [fs.realpathSync(process.argv[1])] })).chromium);
}
globalThis.withInstalledBrowser = adapt;
