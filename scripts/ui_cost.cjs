// The browser's part of ui_cost.py. Usage: ui_cost.cjs URL COMMAND...
// It times the opening of each view. Then it runs COMMAND, and notes when the page shows each tick.
const { execFileSync } = require("node:child_process");
const { chromium } = require("@playwright/test");

/** @typedef {import("@playwright/test").Page} Page */

const REPEATS = 5;
const LARGE_FILE = '.file[data-path="large.py"]';
const [url, program, ...words] = process.argv.slice(2);

/**
 * The milliseconds that `work` takes, until the browser has painted the result.
 * @param {Page} page
 * @param {() => Promise<unknown>} work
 */
async function timed(page, work) {
  const began = Date.now();
  await work();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return Date.now() - began;
}

/** @param {Page} page */
async function timeOpening(page) {
  /** @type {[string, () => Promise<unknown>][]} */
  const steps = [
    ["all runs open", () => page.goto(url)],
    ["the large run opens", () => page.goto(`${url}?run=large`)],
    ["its diff unfolds", () => page.locator(`${LARGE_FILE} > summary`).click()],
    ["its log unfolds", () => page.locator("#history > summary").click().then(() => page.waitForSelector("#history h3"))],
  ];
  /** @type {Record<string, number[]>} */
  const times = {};
  for (let round = 0; round < REPEATS; round++) {
    for (const [name, work] of steps) (times[name] ??= []).push(await timed(page, work));
  }
  return times;
}

/** Runs in the page, until the large run has worked and then ended. */
function watch() {
  /** @type {Record<string, number>} */
  const ticks = {};
  return new Promise((resolve) => {
    new MutationObserver(() => {
      const card = document.getElementById("run-large");
      for (const [tick] of card?.textContent?.matchAll(/tick-\w+-/g) ?? []) ticks[tick] ??= Date.now();
      if (card?.closest("#needs-you")) resolve({ ticks, ended: Date.now() });
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
  });
}

async function main() {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  const page = await browser.newPage();
  const opening = await timeOpening(page);
  const diffLines = await page.locator(`${LARGE_FILE}[open] .added`).count();
  await page.goto(url);
  const watched = page.evaluate(watch);
  execFileSync(program, words, { stdio: "ignore" });
  console.log(JSON.stringify({ opening, diffLines, ...(await watched) }));
  await browser.close();
}

main();
