// Opens a page, acts on it, and prints what a person would meet there. Its arguments are the address and the actions.
/* global withInstalledBrowser */
const fs = require("node:fs");
const { chromium } = require("@playwright/test");

const [given, actions] = process.argv.slice(1);
const FILES = "http://localhost/";

async function open(page) {
  if (!/^https?:/.test(given)) {
    // A module does not load from a file: address.
    await page.route(`${FILES}**`, (route) => {
      const file = `.${decodeURIComponent(new URL(route.request().url()).pathname)}`;
      return route.fulfill(fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? { path: file } : { status: 404 });
    });
    return page.goto(FILES + given);
  }
  for (let tries = 0; tries < 100; tries++) {
    if (await fetch(given).then(() => true, () => false)) break;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return page.goto(given);
}

(async () => {
  const browser = await withInstalledBrowser(chromium).launch();
  const page = await browser.newPage();
  page.setDefaultTimeout(3000);
  page.on("console", (message) => console.log(`Console ${message.type()}: ${message.text()}`));
  page.on("pageerror", (error) => console.log(`Uncaught: ${error.message}`));
  page.on("requestfailed", (request) => console.log(`Failed: ${request.url()}`));
  page.on("response", (reply) => reply.status() >= 400 && console.log(`Failed: ${reply.url()} (${reply.status()})`));
  try {
    await open(page);
    await (async () => {}).constructor("page", actions)(page);
  } catch (error) {
    console.log(`Stopped: ${error.message}`);
  }
  console.log(await page.locator("body").ariaSnapshot());
  await browser.close();
})();
