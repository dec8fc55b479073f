//! Playwright, which drives web pages for the project's tests and for the model's `browse` tool.
//!
//! Playwright is not in `runners`, since its suite runs beside a project's unit tests and not in their place.

use crate::Intent;
use crate::code::project::start::port_in;
use crate::paths::{is_test, is_under};
use crate::text::file_name;
use crate::workspace::Snapshot;

pub(crate) const PLAYWRIGHT_PACKAGE: &str = "@playwright/test";
pub(crate) const SAMPLE_TEST: &str = "import { expect, test } from '@playwright/test';

test('what a person does', async ({ page }) => {
  await page.goto(address);
  await page.getByRole('button', { name }).click();
  await expect(page.getByText(text)).toBeVisible();
});";

pub(crate) fn has_playwright(tree: &Snapshot) -> bool {
    tree.text("package.json")
        .is_some_and(|manifest| manifest.contains(PLAYWRIGHT_PACKAGE))
}

/// Whether the project has Playwright, or the intent names it.
pub(crate) fn may_use_playwright(tree: &Snapshot, intent: &Intent) -> bool {
    has_playwright(tree) || intent.text().to_lowercase().contains("playwright")
}

/// Tells which test files are Playwright's. Those under `e2e/` always are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PageTests {
    /// False if the project's `.spec.` files belong to another runner.
    includes_spec_files: bool,
}

impl PageTests {
    /// `None` if the project does not have Playwright.
    pub(crate) fn detect(tree: &Snapshot) -> Option<Self> {
        if !has_playwright(tree) {
            return None;
        }
        let specs: Vec<&str> = tree.paths().filter(|path| is_spec(path)).collect();
        let has_own_spec_outside_e2e = specs.iter().any(|path| {
            !is_under(path, &["e2e"])
                && tree
                    .text(path)
                    .is_some_and(|text| text.contains(PLAYWRIGHT_PACKAGE))
        });
        Some(Self {
            includes_spec_files: specs.is_empty() || has_own_spec_outside_e2e,
        })
    }

    pub(crate) fn has(self, path: &str) -> bool {
        is_test(path) && (is_under(path, &["e2e"]) || (self.includes_spec_files && is_spec(path)))
    }

    /// The template for the path of a new test file.
    pub(crate) fn test_file(self) -> &'static str {
        if self.includes_spec_files {
            "{tests}{name}.spec.js"
        } else {
            "e2e/{name}.spec.js"
        }
    }
}

fn is_spec(path: &str) -> bool {
    file_name(path).contains(".spec.")
}

/// Runs the test files that are appended to it.
pub(crate) fn test_command() -> String {
    format!(
        "{}; PLAYWRIGHT_JUNIT_OUTPUT_NAME={{report}} playwright test --reporter=line,junit",
        installed_browser_script()
    )
}

/// The arguments that run only the tests with these titles. `None` if a title is computed when the test runs.
pub(crate) fn select_titles(titles: &[String]) -> Option<String> {
    if titles.iter().any(|title| title.contains(['$', '%', '\\'])) {
        return None;
    }
    let patterns: Vec<String> = titles.iter().map(|title| regex::escape(title)).collect();
    let pattern = format!(" ({})( @|$)", patterns.join("|"));
    Some(format!(" --grep {}", shell_words::quote(&pattern)))
}

/// A script after which Playwright starts the installed browser, if it has downloaded none of its own.
pub(crate) fn installed_browser_script() -> String {
    let hook = [super::CONTENT_BOX, include_str!("installed_browser.cjs")].concat();
    let hook = shell_words::quote(&hook);
    format!(
        "printf %s {hook} > \"$TMPDIR/hook.cjs\"; export NODE_OPTIONS=\"--require=$TMPDIR/hook.cjs\""
    )
}

/// A script that opens a page, runs `actions` on it, and prints what it shows.
/// If the address is on this machine, the script first starts the server with `start_command`.
pub(crate) fn browse_script(address: &str, actions: &str, start_command: Option<&str>) -> String {
    let script = shell_words::join([
        "node",
        "-e",
        include_str!("browse.cjs"),
        "--",
        address,
        actions,
    ]);
    match (port_in(address), start_command) {
        (Some(port), Some(start)) => format!("export PORT={port}\n(\n{start}\n) &\n{script}"),
        _ => script,
    }
}

/// The address of the server that Playwright's settings name.
pub(crate) fn server_address(tree: &Snapshot) -> Option<String> {
    let settings = ["js", "ts", "mjs", "cjs"]
        .iter()
        .find_map(|ending| tree.text(&format!("playwright.config.{ending}")))?;
    let port = port_in(&settings)?;
    Some(format!("http://localhost:{port}/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spec_files_are_playwrights_unless_another_runner_has_them() {
        // An existing file, its text, and whether a new spec file outside `e2e/` is Playwright's.
        let table = [
            ("a.js", "", true),
            ("tests/a.spec.js", PLAYWRIGHT_PACKAGE, true),
            ("tests/a.spec.js", "vitest", false),
            ("e2e/a.spec.js", PLAYWRIGHT_PACKAGE, false),
        ];
        for (path, text, expected) in table {
            let (_folder, tree) =
                crate::tree_of(&[("package.json", PLAYWRIGHT_PACKAGE), (path, text)]);
            let page_tests = PageTests::detect(&tree).unwrap();
            assert_eq!(page_tests.has("tests/b.spec.js"), expected, "{path} {text}");
            assert!(page_tests.has("e2e/b.spec.js"));
        }
    }
}
