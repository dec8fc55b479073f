//! Opens web pages in a headless browser, to see whether they load without errors and what they show.
//!
//! The browser runs in the sandbox, with the app's server if it has one. `devtools.rs` talks to it from outside, and
//! `visit.rs` says what it does there.

mod devtools;
mod fault;
mod visit;

use std::collections::HashMap;
use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use git2::Oid;
use shell_words::quote;

pub(crate) use fault::Fault;
pub(crate) use visit::PageView;

use super::{CheckResult, Checker, build};
use crate::Result;
use crate::code::pages::{self, Page};
use crate::code::start;
use crate::text::file_name;
use crate::workspace::{Snapshot, join_thread};
use visit::{APP_HAS_ENDED, Target};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const BLANK_PAGE: &str = "blank-page.html";
/// The port that an app is asked to listen on. No server of the user's is likely to have it.
const APP_PORT: u16 = 48_731;
/// Views hold pictures, so only this many are kept.
const MAX_KEPT_VIEWS: usize = 24;
/// `--no-sandbox` is there because the browser's own sandbox cannot start inside Ralph's.
const BROWSER_OPTIONS: &str = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run \
    --disable-background-networking --hide-scrollbars --allow-file-access-from-files --user-data-dir=\"$TMPDIR/profile\"";

/// The latest views, by tree and page. `None` stands for a page that did not load.
pub(super) type Views = HashMap<(Oid, Page), Option<Rc<PageView>>>;

/// The pages that a person would open to see a change to the files `changed`.
pub(crate) fn pages_affected_by(
    checker: &Checker,
    tree: &Snapshot,
    changed: &[String],
) -> Vec<Page> {
    match checker.start_command(tree) {
        Some(_) => pages::affected_in_app(tree, changed),
        None => pages::affected_files(tree, changed),
    }
}

/// Whether `page` loads without errors. `None` if `tree` has no such page, or there is no browser.
pub(crate) fn load(
    checker: &mut Checker,
    tree: &Snapshot,
    page: &Page,
) -> Result<Option<Rc<CheckResult>>> {
    if !can_open(checker, tree, page) {
        return Ok(None);
    }
    let name = page.name();
    let result = checker.cached(tree, &format!("{name} loads"), |checker| {
        let Some(view) = view(checker, tree, page)? else {
            checker.events().warn(format!(
                "the browser did not finish loading {name}, so its smoke test shows nothing"
            ));
            return Ok(CheckResult {
                failure: format!("`{name}` does not finish loading."),
                ..CheckResult::default()
            });
        };
        let errors = view.errors.join("\n");
        Ok(CheckResult {
            passed: errors.is_empty(),
            failure: format!("`{}` shows errors in a browser:\n{errors}", file_name(name)),
            output: errors,
            ..CheckResult::default()
        })
    })?;
    Ok(Some(result))
}

/// Whether the browser works in this sandbox at all. Only then is a page to blame for not loading.
pub(crate) fn can_load_blank_page(checker: &mut Checker, tree: &Snapshot) -> Result<bool> {
    let tree = tree.with_text(BLANK_PAGE, "<!doctype html>")?;
    let result = load(checker, &tree, &Page::File(BLANK_PAGE.to_owned()))?;
    Ok(result.is_some_and(|result| result.passed))
}

/// The faults at a phone's width that the pages of `tree` have, and those of `parent` do not. Each names its page.
pub(crate) fn new_faults(
    checker: &mut Checker,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for page in pages_affected_by(checker, tree, &tree.changed_since(parent)) {
        for fault in faults_of(checker, tree, &page)? {
            let old_faults = faults_of(checker, parent, &page)?;
            if !old_faults.iter().any(|old| old.is_like(&fault)) {
                found.push(format!("{} {fault}", page.name()));
            }
        }
    }
    Ok(found)
}

fn faults_of(checker: &mut Checker, tree: &Snapshot, page: &Page) -> Result<Vec<Fault>> {
    let view = view(checker, tree, page)?;
    Ok(view.map(|view| view.faults.clone()).unwrap_or_default())
}

/// What a browser finds on `page`. `None` if there is no such page or no browser, or the page does not load.
pub(crate) fn view(
    checker: &mut Checker,
    tree: &Snapshot,
    page: &Page,
) -> Result<Option<Rc<PageView>>> {
    let key = (tree.id(), page.clone());
    if let Some(known) = checker.views.get(&key) {
        return Ok(known.clone());
    }
    if !can_open(checker, tree, page) {
        return Ok(None);
    }
    checker.announce(&format!("{} in a browser", page.name()));
    let view = open(checker, tree, page)?.map(Rc::new);
    if checker.views.len() >= MAX_KEPT_VIEWS {
        checker.views.clear();
    }
    checker.views.insert(key, view.clone());
    Ok(view)
}

fn can_open(checker: &Checker, tree: &Snapshot, page: &Page) -> bool {
    let exists = match page {
        Page::File(path) => tree.has(path),
        Page::App => checker.start_command(tree).is_some(),
    };
    let has_browser = checker.executor.site.environment.browser().is_some();
    if exists && !has_browser {
        checker.events().note_once(format!(
            "{} was not loaded: neither Chromium nor Chrome is installed",
            page.name()
        ));
    }
    exists && has_browser
}

fn open(checker: &mut Checker, tree: &Snapshot, page: &Page) -> Result<Option<PageView>> {
    build::enter_built(checker, tree)?;
    // The first start of the services empties the temporary folder, so it comes before the pipes are made.
    checker.executor.services()?;
    let site = &checker.executor.site;
    let browser = site.environment.browser().unwrap_or_default();
    let mut script = format!(
        "{} {BROWSER_OPTIONS} {}",
        quote(&browser.to_string_lossy()),
        devtools::PIPE_OPTIONS
    );
    let target = match page {
        Page::File(path) => Target::File(checker.executor.folder.join(path)),
        Page::App => {
            let start = checker.start_command(tree).unwrap_or_default();
            script = format!(
                "export PORT={APP_PORT}\n( (\n{start}\n); echo {APP_HAS_ENDED} ) >>\"$TMPDIR/app.log\" 2>&1 &\n{script}"
            );
            let configured = pages::server_address(tree).and_then(|it| start::port_in(&it));
            Target::App {
                log: File::create_new(site.temporary_folder().join("app.log"))?,
                ports: configured.into_iter().chain([APP_PORT]).collect(),
            }
        }
    };
    let (connection, keep_open) = devtools::Connection::create(&site.temporary_folder())?;
    let visitor = std::thread::spawn(move || visit::visit(connection, target));
    let outcome = checker.executor.run_with_services(&script, TIME_LIMIT);
    drop(keep_open);
    let view = join_thread(visitor);
    outcome?;
    Ok(view.map(|view| view.with_texts(|text| checker.secrets().masked(text))))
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
