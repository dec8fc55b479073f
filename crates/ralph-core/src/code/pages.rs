//! Web pages, and the Playwright tests that drive them.

use super::suites::Suite;
use super::{is_test, of_path, references};
use crate::paths::is_under;
use crate::text::{extension, file_name};
use crate::workspace::Snapshot;

pub(crate) const PACKAGE: &str = "@playwright/test";
const SHAPE: &str = "import { expect, test } from '@playwright/test';

test('what a person does', async ({ page }) => {
  await page.goto(address);
  await page.getByRole('button', { name }).click();
  await expect(page.getByText(text)).toBeVisible();
});";

/// Which test files are Playwright's. Those under `e2e/` always are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PageTests {
    takes_specs: bool,
}

impl PageTests {
    /// `None` if the project does not have Playwright.
    pub(super) fn of(tree: &Snapshot) -> Option<Self> {
        if !has_playwright(tree) {
            return None;
        }
        let mut specs = tree.paths().filter(|path| is_spec(path)).peekable();
        let takes_specs = specs.peek().is_none()
            || specs.any(|path| {
                !is_under(path, &["e2e"])
                    && tree.text(path).is_some_and(|text| text.contains(PACKAGE))
            });
        Some(Self { takes_specs })
    }

    pub(crate) fn has(self, path: &str) -> bool {
        is_test(path) && (is_under(path, &["e2e"]) || self.takes_specs && is_spec(path))
    }

    pub(super) fn suite(self) -> Suite {
        let all = format!(
            "{}; PLAYWRIGHT_JUNIT_OUTPUT_NAME={{report}} playwright test --reporter=line,junit",
            with_installed_browser()
        );
        Suite {
            name: "playwright".to_owned(),
            language: of_path("a.js"),
            probe: "command -v playwright".to_owned(),
            one: Some(format!("{all} {{file}}")),
            all: format!("{all} {{files}}"),
            test_file: Some(
                if self.takes_specs {
                    "{tests}{name}.spec.js"
                } else {
                    "e2e/{name}.spec.js"
                }
                .to_owned(),
            ),
            shape: SHAPE.to_owned(),
            page_tests: Some(self),
            drives_pages: true,
            ..Suite::default()
        }
    }
}

/// The option that has Playwright run only these tests. `None` if a title is computed.
pub(super) fn selecting(titles: &[String]) -> Option<String> {
    if titles.is_empty() || titles.iter().any(|title| title.contains(['$', '%', '\\'])) {
        return None;
    }
    let patterns: Vec<String> = titles.iter().map(|title| regex::escape(title)).collect();
    let pattern = format!(" ({})( @|$)", patterns.join("|"));
    Some(format!(" --grep {}", shell_words::quote(&pattern)))
}

/// A script after which Playwright starts the browser that is installed.
pub(crate) fn with_installed_browser() -> String {
    let hook = shell_words::quote(include_str!("installed_browser.cjs"));
    format!(
        "printf %s {hook} > \"$TMPDIR/hook.cjs\"; export NODE_OPTIONS=\"--require=$TMPDIR/hook.cjs\""
    )
}

pub(crate) fn has_playwright(tree: &Snapshot) -> bool {
    tree.text("package.json")
        .is_some_and(|manifest| manifest.contains(PACKAGE))
}

/// Whether the project has Playwright, or the intent names it.
pub(crate) fn may_use_playwright(tree: &Snapshot, intent: &crate::Intent) -> bool {
    has_playwright(tree) || intent.text().to_lowercase().contains("playwright")
}

fn is_spec(path: &str) -> bool {
    file_name(path).contains(".spec.")
}

/// A page that one of `paths` is, or is a script of. A template is no page: a server's test can show it.
pub(crate) fn page_of<'a>(tree: &'a Snapshot, paths: &[String]) -> Option<&'a str> {
    let paths: Vec<&String> = paths
        .iter()
        .filter(|path| matches!(extension(path), "html" | "js" | "mjs") && !is_test(path))
        .collect();
    let is_theirs = |page: &&str| {
        let text = tree.text(page).unwrap_or_default();
        let is_template = ["{{", "{%", "<%"].iter().any(|mark| text.contains(mark));
        let loads_one = || {
            references::of_file(page, &text)
                .iter()
                .any(|link| link.candidates.iter().any(|file| paths.contains(&file)))
        };
        !is_template && (paths.iter().any(|path| path == page) || loads_one())
    };
    let pages = tree
        .paths()
        .filter(|path| !paths.is_empty() && extension(path) == "html" && !is_test(path));
    pages
        .filter(|path| !is_under(path, &["doc", "docs", "examples"]))
        .find(is_theirs)
}
