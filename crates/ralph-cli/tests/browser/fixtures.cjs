// Gives each test a page that `ralph ui` serves, and fails the test if that page has an error or loads from elsewhere.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { createInterface } = require("node:readline");
const base = require("@playwright/test");

const { expect } = base;

function ralph(...words) {
  return execFileSync(process.env.RALPH, words, { encoding: "utf8" });
}

function statusOf(run) {
  return JSON.parse(ralph("status", "--json", "--run", run));
}

class Ui {
  async start(...flags) {
    this.process = spawn(process.env.RALPH, ["ui", "--no-open", ...flags]);
    [this.url] = await once(createInterface(this.process.stdout), "line");
  }

  async kill() {
    this.process.kill("SIGKILL");
    await once(this.process, "exit");
  }
}

const test = base.test.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  ui: async ({}, use) => {
    const ui = new Ui();
    await ui.start();
    await use(ui);
    await ui.kill();
  },
  page: async ({ page, ui }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(ui.url) || faults.push(request.url()));
    await page.goto(ui.url);
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** The card of the run whose title has these words, in the section with this name. */
function card(page, section, title) {
  return page.getByRole("region", { name: section }).getByRole("article", { name: title });
}

function button(within, name) {
  return within.getByRole("button", { name, exact: true });
}

module.exports = { button, card, expect, ralph, statusOf, test };
