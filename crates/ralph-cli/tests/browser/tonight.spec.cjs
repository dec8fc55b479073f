// The model writes without end on a script that is named `slow`, until a hint tells it to hurry.
const { button, card, expect, ralph, statusOf, test } = require("./fixtures.cjs");

test.describe.configure({ mode: "serial" });

async function add(page, text) {
  const box = page.getByLabel("What should Ralph do?");
  await box.fill(text);
  await button(page, "Add the work").click();
  await expect(box).toHaveValue("");
}

function intent(name) {
  return `Make ${name}.sh print 1.\n\n## Examples\n\n\`\`\`\n$ bash ${name}.sh\n1\n\`\`\`\n`;
}

function nameOf(title) {
  return JSON.parse(ralph("runs", "--json")).find((run) => run.feature.includes(title)).feature;
}

test("a sentence starts a run, which shows its step, its speed and its time", async ({ page }) => {
  await add(page, intent("slow"));
  const run = card(page, "Tonight", "slow.sh");
  await expect(run).toContainText("Step 1");
  await expect(run).toContainText("1 of 1 requirement left");
  await expect(run).toContainText("The model is working on the code");
  await expect(run).toContainText(/Tokens a second\s*\d/);

  // The box keeps its text and its focus while the figures around it change.
  await run.getByLabel("A hint for the model").pressSequentially("Half a thought");
  for (const figure of [run.getByText("tokens written"), run.getByRole("definition").first()]) {
    await expect(figure).not.toHaveText(await figure.innerText());
  }
  await page.keyboard.type(".");
  await expect(run.getByLabel("A hint for the model")).toHaveValue("Half a thought.");
});

test("a pasted issue joins the queue, and an entry can be removed", async ({ page }) => {
  await add(page, JSON.stringify({ number: 7, title: "Add the issue script", body: intent("issue") }));
  await add(page, intent("unwanted"));
  await expect(page.locator("#queue li")).toHaveCount(2);
  await page.getByRole("button", { name: /Remove.*unwanted/ }).click();
  await expect(page.locator("#queue li")).toHaveText([/Add the issue script/]);
  expect(ralph("queue", "list")).not.toContain("3.");
});

test("everything stops, and the queue starts again", async ({ page }) => {
  await button(page, "Stop everything").click();
  await expect(card(page, "Needs you", "slow.sh")).toContainText("Stopped");
  await button(page, "Start the queue").click();
  await expect(card(page, "Tonight", "slow.sh")).toContainText("At work");
});

test("one run stops, and the queue goes on with the next", async ({ page }) => {
  await button(card(page, "Tonight", "slow.sh"), "Stop").click();
  await expect(card(page, "Needs you", "slow.sh")).toContainText("Stopped");
  await expect(card(page, "Needs you", "issue script")).toContainText("To check");
});

test("a run that is killed shows as interrupted, and what was typed for it stays", async ({ page }) => {
  await button(card(page, "Needs you", "slow.sh"), "Resume").click();
  await card(page, "Tonight", "slow.sh").getByRole("link", { name: "Details" }).click();
  await page.getByLabel("A hint for the model").fill("Please hurry");
  process.kill(statusOf(nameOf("slow")).pid, "SIGKILL");
  await expect(page.getByText("Interrupted", { exact: true })).toBeVisible();
  await expect(page.getByLabel("A hint for the model")).toHaveValue("Please hurry");
  await page.reload();
  await expect(page.getByLabel("A hint for the model")).toHaveValue("Please hurry");
});

test("an open page finds its server again, with what has happened meanwhile", async ({ page, ui }) => {
  const address = ui.url;
  await ui.kill();
  await expect(page.getByRole("status")).toContainText("Not connected");
  await page.getByLabel("What should Ralph do?").fill("Kept");
  await button(page, "Add the work").click();
  await expect(page.getByRole("alert")).toContainText("Ralph does not answer");

  ralph("resume", "--detach", "--run", nameOf("slow"));
  await ui.start();
  expect(ui.url).toBe(address);
  await expect(card(page, "Tonight", "slow.sh")).toContainText("At work");
  await expect(page.getByRole("status")).toBeEmpty();
  await expect(page.getByLabel("What should Ralph do?")).toHaveValue("Kept");
});

test("a hint reaches the model", async ({ page }) => {
  const run = card(page, "Tonight", "slow.sh");
  await run.getByLabel("A hint for the model").fill("Please hurry");
  await button(run, "Steer").click();
  await expect(run.getByLabel("A hint for the model")).toHaveValue("");
  await button(run, "Stop").click();
  await button(card(page, "Needs you", "slow.sh"), "Resume").click();
  await expect(card(page, "Ready to merge", "slow.sh")).toContainText("1 verified");
});

test("an item that is refused is named, and its text stays", async ({ page }) => {
  const items = JSON.stringify([{ id: 7, title: "Add old.sh", status: "done" }]);
  await page.getByLabel("What should Ralph do?").fill(items);
  await button(page, "Add the work").click();
  await expect(page.getByRole("alert")).toContainText("Not queued");
  await expect(page.getByLabel("What should Ralph do?")).toHaveValue(items);
});

test("work that cannot start says why, and loses no text", async ({ page, ui }) => {
  await ui.kill();
  await ui.start("--model", "missing");
  await page.getByLabel("What should Ralph do?").fill(intent("late"));
  await button(page, "Add the work").click();
  await expect(page.getByRole("alert")).toContainText("does not have that model");
  await expect(page.getByLabel("What should Ralph do?")).toHaveValue(intent("late"));
  await expect(page.locator("#queue")).toContainText("It did not start");
});
