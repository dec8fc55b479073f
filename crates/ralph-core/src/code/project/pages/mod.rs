//! Web pages. This file finds the page that a change is for, and `playwright.rs` drives pages.

pub(super) mod playwright;

pub(crate) use playwright::{
    PLAYWRIGHT_PACKAGE, browse_script, has_playwright, installed_browser_script,
    may_use_playwright, server_address,
};

use crate::code::languages::is_source;
use crate::code::source::references;
use crate::intent::named_paths;
use crate::paths::{is_test, is_under};
use crate::text::{extension, file_name, stem};
use crate::workspace::Snapshot;

/// The page that a change to the files `changed` is for. `request` is the text that asks for the change.
pub(crate) fn page_for_change<'a>(
    tree: &'a Snapshot,
    changed: &[String],
    request: &str,
) -> Option<&'a str> {
    let web_files: Vec<&String> = changed
        .iter()
        .filter(|path| matches!(extension(path), "html" | "css" | "js" | "mjs") && !is_test(path))
        .collect();
    if web_files.is_empty() {
        return None;
    }
    let named = named_paths(request);
    let mut pages = tree.paths().filter(|path| is_a_page(tree, path));
    pages.find(|page| {
        let is_named = named.iter().any(|name| page.ends_with(name.as_str()));
        is_named
            || web_files
                .iter()
                .any(|path| belongs_to_page(tree, path, page))
    })
}

/// A template does not count as a page, since a test of its server can show it without a browser.
fn is_a_page(tree: &Snapshot, path: &str) -> bool {
    extension(path) == "html"
        && !is_test(path)
        && !is_under(path, &["doc", "docs", "examples"])
        && !tree.text(path).is_some_and(|text| is_template(&text))
}

fn is_template(html: &str) -> bool {
    ["{{", "{%", "<%"].iter().any(|mark| html.contains(mark))
}

fn belongs_to_page(tree: &Snapshot, path: &str, page: &str) -> bool {
    let links = references::in_file(page, &tree.text(page).unwrap_or_default());
    let is_loaded = links
        .iter()
        .flat_map(|link| &link.candidates)
        .any(|file| file == path);
    // A script or a style sheet that nothing uses is most likely one that the front page should load.
    path == page
        || is_loaded
        || (file_name(page) == "index.html" && extension(path) != "html" && is_unused(tree, path))
}

/// Whether no code, page or manifest names the file at `path`.
fn is_unused(tree: &Snapshot, path: &str) -> bool {
    let possible_users = tree.paths().filter(|other| {
        *other != path
            && !is_test(other)
            && (is_source(other) || file_name(other) == "package.json")
    });
    let mut texts = possible_users.filter_map(|other| tree.text(other));
    let import = format!("/{}", stem(path));
    !texts.any(|text| text.contains(file_name(path)) || text.contains(&import))
}

#[cfg(test)]
mod tests {
    use super::page_for_change;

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
            let found = page_for_change(&tree, &["app.js".to_owned()], words);
            assert_eq!(found.is_some(), expected, "{page} {manifest} {words}");
        }
    }
}
