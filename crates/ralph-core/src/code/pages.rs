//! Web pages, and the Playwright tests that drive them.

use super::suites::Suite;
use super::{is_test, of_path, references};
use crate::intent::named_paths;
use crate::paths::is_under;
use crate::text::{extension, file_name, stem};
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

/// A script that opens a page, runs `actions` on it, and prints what it shows. `start` starts its server.
pub(crate) fn browse_script(address: &str, actions: &str, start: Option<&str>) -> String {
    let script = shell_words::join([
        "node",
        "-e",
        include_str!("browse.cjs"),
        "--",
        address,
        actions,
    ]);
    match super::start::port_in(address).zip(start) {
        Some((port, start)) => format!("export PORT={port}\n(\n{start}\n) &\n{script}"),
        None => script,
    }
}

/// The address of the server that Playwright's settings name.
pub(crate) fn server_address(tree: &Snapshot) -> Option<String> {
    let settings = ["js", "ts", "mjs", "cjs"]
        .iter()
        .find_map(|ending| tree.text(&format!("playwright.config.{ending}")))?;
    Some(format!(
        "http://localhost:{}/",
        super::start::port_in(&settings)?
    ))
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

/// The page that a change to `paths` is for, where `words` ask for the change.
pub(crate) fn page_of<'a>(tree: &'a Snapshot, paths: &[String], words: &str) -> Option<&'a str> {
    let paths: Vec<&String> = paths
        .iter()
        .filter(|path| matches!(extension(path), "html" | "css" | "js" | "mjs") && !is_test(path))
        .collect();
    if paths.is_empty() {
        return None;
    }
    let named = named_paths(words);
    tree.paths()
        .filter(|path| is_a_page(tree, path))
        .find(|page| {
            let links = references::of_file(page, &tree.text(page).unwrap_or_default());
            let is_loaded = |path: &str| {
                links
                    .iter()
                    .any(|link| link.candidates.iter().any(|file| file == path))
            };
            let is_front_page = file_name(page) == "index.html";
            named.iter().any(|name| page.ends_with(name.as_str()))
                || paths.iter().any(|path| {
                    path == page || is_loaded(path) || is_front_page && is_unused(tree, path)
                })
        })
}

/// A template is no page: a server's test can show it.
fn is_a_page(tree: &Snapshot, path: &str) -> bool {
    let is_template = |text: String| ["{{", "{%", "<%"].iter().any(|mark| text.contains(mark));
    extension(path) == "html"
        && !is_test(path)
        && !is_under(path, &["doc", "docs", "examples"])
        && !tree.text(path).is_some_and(is_template)
}

/// Whether no code, page or manifest names this file. Beside a page, it is a script that the page fails to load.
fn is_unused(tree: &Snapshot, path: &str) -> bool {
    let may_use_it = |other: &&str| {
        *other != path
            && !is_test(other)
            && (super::is_source(other) || file_name(other) == "package.json")
    };
    let mut texts = tree
        .paths()
        .filter(may_use_it)
        .filter_map(|other| tree.text(other));
    let import = format!("/{}", stem(path));
    extension(path) != "html"
        && !texts.any(|text| text.contains(file_name(path)) || text.contains(&import))
}

#[cfg(test)]
mod tests {
    use super::page_of;

    #[test]
    fn a_script_is_for_a_page_that_loads_it_or_should() {
        let loads = "<script src=\"app.js\"></script>";
        // The page, the manifest, the words, and whether `app.js` is for the page.
        let table = [
            (loads, "{}", "", true),
            ("<p>", "{}", "", true),
            ("<p>", r#"{"main": "app.js"}"#, "", false),
            (
                "<p>",
                r#"{"main": "app.js"}"#,
                "Add a button to `index.html`.",
                true,
            ),
            ("{{ title }}", "{}", "", false),
        ];
        for (page, manifest, words, expected) in table {
            let (_folder, tree) = crate::tree_of(&[
                ("index.html", page),
                ("package.json", manifest),
                ("app.js", ""),
            ]);
            let found = page_of(&tree, &["app.js".to_owned()], words);
            assert_eq!(found.is_some(), expected, "{page} {manifest} {words}");
        }
    }
}
