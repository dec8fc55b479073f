// `tests/ralph/live_page.rs` prepares a night for each of these files, and runs Playwright in that project's folder.
module.exports = {
  outputDir: `${process.env.HOME}/playwright`,
  reporter: "list",
  workers: 1,
  // The limits only keep a broken test from hanging.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: { actionTimeout: 60_000, launchOptions: { executablePath: process.env.CHROMIUM } },
};
