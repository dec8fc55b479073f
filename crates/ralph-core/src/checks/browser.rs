//! Opens web pages in a headless browser, to see whether they load without errors and what they show.

use std::rc::Rc;
use std::time::Duration;

use super::{CheckResult, Checker, build};
use crate::Result;
use crate::code::{pages, start};
use crate::state::SCREENSHOT;
use crate::text::{extension, file_name, regex};
use crate::workspace::Snapshot;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_ERRORS: usize = 4;
const BLANK_PAGE: &str = "blank-page.html";
/// The browser's log does not distinguish errors from other messages, so this script marks the errors.
/// It is one line, so that the page keeps its line numbers.
const ERROR_REPORTER: &str = "<script>(() => { const say = console.log, fail = (what) => say('PAGE-ERROR ' + what); \
    console.error = (...parts) => fail(parts.join(' ')); \
    addEventListener('error', (e) => { const from = e.target.src || e.target.href || ''; \
    if (e.message) fail(e.message + ' at ' + e.filename + ':' + e.lineno); else if (from.startsWith('file:')) fail('cannot load ' + from); }, true); \
    addEventListener('unhandledrejection', (e) => fail(e.reason)); addEventListener('load', () => say('PAGE-LOADED')); })()</script>";
/// `--no-sandbox` is there because the browser's own sandbox cannot start inside Ralph's.
const BROWSER_OPTIONS: &str = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --allow-file-access-from-files --enable-logging=stderr \
    --virtual-time-budget=3000 --window-size=900,800 --user-data-dir=\"$TMPDIR/profile\" --screenshot=\"$TMPDIR/page.png\"";

/// Loads the page that the `changed` files affect. `None` if there is no such page, or no browser.
pub(crate) fn load_changed_page(
    checker: &mut Checker,
    tree: &Snapshot,
    changed: &[String],
) -> Result<Option<Rc<CheckResult>>> {
    let Some(page) = find_affected_page(tree, changed) else {
        return Ok(None);
    };
    let Some(browser) = checker.executor.site.environment.browser() else {
        checker.events().note(format!(
            "{page} was not loaded: neither Chromium nor Chrome is installed"
        ));
        return Ok(None);
    };
    let result = checker.cached(tree, &format!("{page} loads"), |checker| {
        load(checker, tree, page, &browser.to_string_lossy())
    })?;
    Ok(Some(result))
}

/// Whether the browser works in this sandbox at all. Only then is a page to blame for not loading.
pub(crate) fn can_load_blank_page(checker: &mut Checker, tree: &Snapshot) -> Result<bool> {
    let tree = tree.with_text(BLANK_PAGE, "<!doctype html>")?;
    let result = load_changed_page(checker, &tree, &[BLANK_PAGE.to_owned()])?;
    Ok(result.is_some_and(|result| result.passed))
}

/// The roles and names that a screen reader finds on `page`. `None` without Playwright or a browser.
pub(crate) fn accessibility_tree(
    checker: &mut Checker,
    tree: &Snapshot,
    page: &str,
) -> Result<Option<String>> {
    let environment = &checker.executor.site.environment;
    if !pages::has_playwright(tree) || environment.missing_browser_warning().is_some() {
        return Ok(None);
    }
    let address = pages::server_address(tree).unwrap_or_else(|| page.to_owned());
    let script = format!(
        "{}\n{}",
        pages::installed_browser_script(),
        pages::browse_script(&address, "", start::command(tree).as_deref())
    );
    build::enter_built(checker, tree)?;
    let outcome = checker.executor.run_with_services(&script, TIME_LIMIT)?;
    // The other lines come from the console, and may quote the code.
    let nodes: Vec<&str> = outcome
        .output
        .lines()
        .filter(|line| line.trim_start().starts_with("- "))
        .collect();
    Ok(Some(nodes.join("\n")))
}

/// The first changed page that loads from files, or else the index page.
fn find_affected_page<'a>(tree: &Snapshot, changed: &'a [String]) -> Option<&'a str> {
    let affects_pages = changed
        .iter()
        .any(|path| matches!(extension(path), "html" | "css" | "js" | "mjs"));
    if !affects_pages {
        return None;
    }
    let paths = changed.iter().map(String::as_str);
    let changed_pages = paths.filter(|path| extension(path) == "html");
    changed_pages
        .chain(["index.html", "public/index.html"])
        .find(|path| tree.text(path).is_some_and(|html| is_static(&html)))
}

/// Whether a page needs no template engine, bundler or server.
fn is_static(html: &str) -> bool {
    !regex!(r#"\{\{|\{%|<%|src=["'](/|https?:|[^"']*\.(tsx?|jsx)["'])"#).is_match(html)
}

fn load(checker: &mut Checker, tree: &Snapshot, page: &str, browser: &str) -> Result<CheckResult> {
    let html = with_error_reporter(&tree.text(page).unwrap_or_default());
    build::enter_built(checker, &tree.with_text(page, &html)?)?;
    let script = format!(
        "{} {BROWSER_OPTIONS} \"$PWD\"/{}",
        shell_words::quote(browser),
        shell_words::quote(page)
    );
    let outcome = checker.executor.run(&script, TIME_LIMIT)?;
    let log = outcome.output.replace("file://", "");
    let errors = parse_errors(&log);
    if errors.is_empty() && !log.contains("PAGE-LOADED") {
        checker.events().warn(format!(
            "the browser did not finish loading {page}, so its smoke test shows nothing"
        ));
        return Ok(CheckResult {
            failure: format!("`{page}` does not finish loading."),
            output: log,
            ..CheckResult::default()
        });
    }
    let passed = errors.is_empty();
    if passed
        && page != BLANK_PAGE
        && let Some(picture) = checker.executor.read_temporary_file("page.png")
    {
        std::fs::write(checker.executor.site.folder.join(SCREENSHOT), picture)?;
    }
    let errors = errors.join("\n");
    Ok(CheckResult {
        passed,
        failure: format!("`{}` shows errors in a browser:\n{errors}", file_name(page)),
        output: errors,
        ..CheckResult::default()
    })
}

/// The script comes first, but after the doctype, which must begin the page.
fn with_error_reporter(html: &str) -> String {
    let has_doctype = html.trim_start().to_lowercase().starts_with("<!doctype");
    match html.split_once('>') {
        Some((doctype, rest)) if has_doctype => format!("{doctype}>{ERROR_REPORTER}{rest}"),
        _ => format!("{ERROR_REPORTER}{html}"),
    }
}

fn parse_errors(log: &str) -> Vec<&str> {
    let marked = log
        .lines()
        .filter_map(|line| line.split_once("PAGE-ERROR "));
    marked
        .filter_map(|(_, rest)| rest.split("\", source").next())
        .take(MAX_ERRORS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn the_affected_page_is_a_changed_static_one_or_the_index() {
        let (_folder, tree) = tree_of(&[
            ("index.html", "<p>"),
            ("about.html", "<p>"),
            ("template.html", "<p>{{ name }}"),
            ("bundled.html", "<script src=\"main.tsx\">"),
        ]);
        let table = [
            ("about.html", Some("about.html")),
            ("app.js", Some("index.html")),
            ("template.html", Some("index.html")),
            ("bundled.html", Some("index.html")),
            ("server.py", None),
        ];
        for (changed, page) in table {
            assert_eq!(find_affected_page(&tree, &[changed.to_owned()]), page);
        }
    }

    #[test]
    fn the_error_reporter_follows_the_doctype() {
        let table = [
            ("<!DOCTYPE html><p>", "<!DOCTYPE html>*<p>"),
            ("<p>", "*<p>"),
        ];
        for (html, expected) in table {
            let html = with_error_reporter(html);
            assert_eq!(html.replace(ERROR_REPORTER, "*"), expected);
        }
    }

    #[test]
    fn only_marked_lines_are_errors() {
        let log = "[1] \"hello\", source: a.js\n[2] \"PAGE-ERROR no x\", source: a.js (3)\n";
        assert_eq!(parse_errors(log), ["no x"]);
    }
}
