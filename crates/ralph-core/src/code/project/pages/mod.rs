//! Web pages. This file finds the page that a change is for, and `playwright.rs` drives pages.

pub(super) mod playwright;

pub(crate) use playwright::{
    PLAYWRIGHT_PACKAGE, browse_script, has_playwright, installed_browser_script,
    may_use_playwright, server_address,
};

use crate::code::languages::is_source;
use crate::code::project::start::FRONT_PAGES;
use crate::code::source::references;
use crate::intent::named_paths;
use crate::paths::{is_test, is_under};
use crate::text::{extension, file_name, regex, stem};
use crate::workspace::Snapshot;

const MAX_AFFECTED_PAGES: usize = 5;
/// A function in JavaScript that finds the part of a page that is not blank.
pub(crate) const CONTENT_BOX: &str = include_str!("content_box.js");

/// Something that a browser can open.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Page {
    /// A page that needs no template engine, bundler or server.
    File(String),
    /// The front page of the server that the project's start command runs.
    App,
}

impl Page {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::File(path) => path,
            Self::App => "the app",
        }
    }
}

/// The pages that load from files, and that a change to the files `changed` affects.
pub(crate) fn affected_files(tree: &Snapshot, changed: &[String]) -> Vec<Page> {
    let changed = web_files(changed);
    let mut paths: Vec<&str> = changed.iter().map(|path| path.as_str()).collect();
    if changed.iter().any(|path| extension(path) != "html") {
        // A script may be reached through others, so the front page always counts.
        paths.extend(FRONT_PAGES);
        paths.extend(tree.paths().filter(|page| {
            is_a_page(tree, page)
                && linked_files(tree, page)
                    .iter()
                    .any(|file| changed.contains(&file))
        }));
    }
    let mut pages = Vec::new();
    for path in paths.into_iter().filter(|path| extension(path) == "html") {
        let page = Page::File(path.to_owned());
        if !pages.contains(&page) && tree.text(path).is_some_and(|html| is_static(&html)) {
            pages.push(page);
        }
    }
    pages.truncate(MAX_AFFECTED_PAGES);
    pages
}

/// Like [`affected_files`], for a project that has a start command. Its front page is opened through its server.
pub(crate) fn affected_in_app(tree: &Snapshot, changed: &[String]) -> Vec<Page> {
    let mut pages = affected_files(tree, changed);
    // The topmost `index.html` is taken to be the page that the server gives.
    let indexes = tree
        .paths()
        .filter(|path| file_name(path) == "index.html" && !is_test(path));
    let front_page =
        indexes.min_by_key(|path| (!FRONT_PAGES.contains(path), path.matches('/').count()));
    pages.retain(|page| Some(page.name()) != front_page);
    let has_a_front_page = FRONT_PAGES.iter().any(|path| tree.has(path));
    let changes_what_is_shown = changed.iter().any(|path| match extension(path) {
        "html" | "css" | "scss" | "jsx" | "tsx" | "vue" | "svelte" => !is_test(path),
        "js" | "mjs" | "ts" => has_a_front_page && !is_test(path),
        _ => false,
    });
    if changes_what_is_shown {
        pages.insert(0, Page::App);
    }
    pages
}

/// The file at `page`, and the style sheets that it loads.
pub(crate) fn with_style_sheets(tree: &Snapshot, page: &str) -> Vec<String> {
    let mut paths = linked_files(tree, page);
    paths.retain(|path| extension(path) == "css" && tree.has(path));
    paths.insert(0, page.to_owned());
    paths
}

fn web_files(paths: &[String]) -> Vec<&String> {
    paths
        .iter()
        .filter(|path| matches!(extension(path), "html" | "css" | "js" | "mjs") && !is_test(path))
        .collect()
}

fn is_static(html: &str) -> bool {
    !is_template(html) && !regex!(r#"src=["'](/|https?:|[^"']*\.(tsx?|jsx)["'])"#).is_match(html)
}

/// The files that the scripts and style sheets of `page` may mean.
fn linked_files(tree: &Snapshot, page: &str) -> Vec<String> {
    let links = references::in_file(page, &tree.text(page).unwrap_or_default());
    links.into_iter().flat_map(|link| link.candidates).collect()
}

/// The page that a change to the files `changed` is for. `request` is the text that asks for the change.
pub(crate) fn page_for_change<'a>(
    tree: &'a Snapshot,
    changed: &[String],
    request: &str,
) -> Option<&'a str> {
    let web_files = web_files(changed);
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
    let is_loaded = linked_files(tree, page).iter().any(|file| file == path);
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
    use super::*;

    #[test]
    fn a_change_affects_its_own_pages_and_those_that_load_it() {
        let (_folder, tree) = crate::tree_of(&[
            ("index.html", "<p>"),
            ("about.html", "<link rel=\"stylesheet\" href=\"site.css\">"),
            ("template.html", "<p>{{ name }}"),
            ("bundled.html", "<script src=\"main.tsx\">"),
        ]);
        // The changed file, and the pages without and with a start command.
        let table = [
            ("about.html", "about.html", "the app, about.html"),
            ("site.css", "index.html, about.html", "the app, about.html"),
            ("app.js", "index.html", "the app"),
            ("template.html", "", "the app"),
            ("bundled.html", "", "the app"),
            ("tests/app.spec.js", "", ""),
            ("server.py", "", ""),
        ];
        let names = |pages: Vec<Page>| Vec::from_iter(pages.iter().map(Page::name)).join(", ");
        for (changed, files, in_app) in table {
            let changed = [changed.to_owned()];
            assert_eq!(names(affected_files(&tree, &changed)), files, "{changed:?}");
            assert_eq!(
                names(affected_in_app(&tree, &changed)),
                in_app,
                "{changed:?}"
            );
        }
    }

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
