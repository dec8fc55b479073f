// The night has left a question, two disagreements, two requirements to check, and two runs that are done.
const fs = require("node:fs");
const { button, card, expect, ralph, statusOf, test } = require("./fixtures.cjs");

const MARKUP = "<img src=x onerror=alert(1)>";

test.describe.configure({ mode: "serial" });

/** Presses Tab until `target` has the focus. */
async function tabTo(page, target) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await target.evaluate((element) => element === document.activeElement)) return;
  }
  throw new Error("the Tab key does not reach it");
}

test("what needs the user comes first, and all text stays text", async ({ page }) => {
  await expect(page.getByRole("heading", { level: 2 })).toHaveText([/Needs you/, /Ready to merge/, "Tonight"]);
  await expect(page.getByRole("article").first()).toContainText(`Which number? ${MARKUP}`);
  await expect(page.locator("img")).toHaveCount(0);
  await page.getByRole("link", { name: "one", exact: true }).click();
  await expect(page.locator("ins").first()).toHaveText(`# ${MARKUP}`);
  await expect(page.locator("img")).toHaveCount(0);
});

for (const [width, colorScheme, background] of [
  [360, "dark", "rgb(15, 18, 24)"],
  [1280, "light", "rgb(244, 245, 247)"],
]) {
  test(`at ${width} pixels, in ${colorScheme}, nothing scrolls sideways and each control has a name`, async ({ page, ui }) => {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    for (const query of ["", "?run=square", "?run=asking"]) {
      await page.goto(ui.url + query);
      await expect(page.locator("body")).toHaveCSS("background-color", background);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      expect(await page.locator("body").ariaSnapshot()).not.toMatch(/- (button|link|textbox|radio)(:|$)/m);
    }
  });
}

test("a question is answered with the keyboard alone", async ({ page }) => {
  await tabTo(page, page.getByLabel("Your answer"));
  await page.keyboard.type("Print the number one");
  await page.keyboard.press("Control+Enter");
  await expect(card(page, "Needs you", "asking")).toContainText("To check");
  expect(ralph("diff", "--run", "asking")).toContain("+echo 1");
});

test("the code's answer accepts the requirement", async ({ page }) => {
  const run = card(page, "Needs you", "square");
  await expect(run.getByRole("group", { name: "Which answer is right" }).locator("pre")).toHaveText("square(-3)");
  await expect(run.getByRole("radio", { name: "The check wants -9" })).toBeVisible();
  await tabTo(page, run.getByRole("radio", { name: "The code gives 9" }));
  await page.keyboard.press("Space");
  await tabTo(page, button(run, "Take my answer"));
  await page.keyboard.press("Enter");
  await expect(card(page, "Ready to merge", "square")).toContainText("1 accepted by you");
});

test("the check's answer has the code changed", async ({ page }) => {
  const run = card(page, "Needs you", "cube");
  await run.getByRole("radio", { name: "The check wants -27" }).check();
  await button(run, "Take my answer").click();
  await expect.poll(() => statusOf("cube").commits.length).toBe(2);
  await expect.poll(() => statusOf("cube").status).not.toBe("running");
  expect(statusOf("cube").requirements[1].text).toBe("For `cube(-3)`, the right answer is `-27`, and not `27`.");
});

test("a requirement is accepted alone, and then the rest", async ({ page }) => {
  await card(page, "Needs you", "notes").getByRole("link", { name: "Review" }).click();
  await button(page, "Accept requirement 2").click();
  await expect(page.getByText("1 accepted by you, 2 for you to check")).toBeVisible();
  await button(page, "Accept all that is left").click();
  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  await page.getByRole("link", { name: "All runs" }).click();
  await expect(card(page, "Ready to merge", "notes")).toBeVisible();
});

test("the diff has colours, a requirement its check, and the conversations are folded", async ({ page, ui }) => {
  await page.goto(`${ui.url}?run=square`);
  const keyword = page.locator(".file", { hasText: "square.py" }).locator(".keyword").first();
  await expect(keyword).toHaveText("def");
  await expect(keyword).not.toHaveCSS("color", await page.locator("h1").evaluate((it) => getComputedStyle(it).color));
  await expect(page.getByRole("region", { name: "Requirements" }).getByRole("listitem").first()).toContainText("test_");

  await expect(page.getByText("Ralph's prompt")).toHaveCount(0);
  await page.getByText("The conversations and the log").click();
  await page.getByText(/^Step 1.*messages/).click();
  await page.getByText("Ralph's prompt (code)").first().click();
  await expect(page.getByText("Do this with the tools").first()).toBeVisible();
});

test("a comment on a line outlives a reload, and becomes a revision", async ({ page, ui }) => {
  await page.goto(`${ui.url}?run=one`);
  await button(page, "Comment on line 1").click();
  await page.keyboard.type("Never mind");
  await button(page, "Discard").click();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type("Use printf here");
  await page.reload();
  await expect(page.getByLabel(/Your comment/)).toHaveValue("Use printf here");

  await button(page, "Ask for this change").click();
  await expect(page.locator("ins").last()).toContainText("printf");
  await expect(page.getByLabel(/Your comment/)).toHaveCount(0);
  await expect(page.getByText("To check", { exact: true }).first()).toBeVisible();
  expect(statusOf("one").requirements[1].text).toBe("In `one.sh`, line 2: Use printf here");
  expect(ralph("logs", "--full", "--run", "one")).toMatch(/Use printf here\s+```diff\s+\+echo 1/);
});

test("a change that cannot be asked for says why, and keeps its text", async ({ page, ui }) => {
  await page.goto(`${ui.url}?run=one`);
  const tooLong = "word ".repeat(5000);
  await page.getByLabel("What should be different?").fill(tooLong);
  await button(page, "Ask for a change").click();
  await expect(page.getByRole("alert")).toContainText("more than");
  await expect(page.getByLabel("What should be different?")).toHaveValue(tooLong);
  await button(page, "Dismiss").click();

  await page.getByLabel("What should be different?").fill("-- Keep it short");
  await button(page, "Ask for a change").click();
  await expect(page.getByRole("region", { name: "Requirements" })).toContainText("-- Keep it short");
  await expect.poll(() => statusOf("one").status).not.toBe("running");
});

test("a merge that would lose work says so, and then each way to merge works", async ({ page }) => {
  fs.writeFileSync("two.sh", "mine\n");
  await button(card(page, "Ready to merge", "two"), "Merge").click();
  await expect(page.getByRole("alert")).toContainText("uncommitted work in two.sh");
  fs.rmSync("two.sh");
  await button(card(page, "Ready to merge", "two"), "Merge").click();
  await expect(card(page, "Ready to merge", "two")).toHaveCount(0);

  await button(page, "Merge all that are done").click();
  await expect(page.getByRole("alert")).toContainText("Merged 3 of the 3");
  expect(["two.sh", "square.py", "notes.md", "one.sh"].map(fs.existsSync)).toEqual([true, true, true, false]);
  const finished = page.getByRole("region", { name: "Finished" }).getByRole("listitem");
  await expect(finished).toHaveCount(3);
  await page.getByText("Earlier runs").click();
  await expect(finished).toHaveCount(4);

  await button(card(page, "Needs you", "asking"), "Merge as it is").click();
  await expect.poll(() => fs.existsSync("asking.sh")).toBe(true);
});
