//! Opens web pages in a headless browser: whether one loads with no error, and what it shows.

use std::rc::Rc;
use std::time::Duration;

use crate::Result;
use crate::checks::{Checker, Ran};
use crate::code::{pages, start};
use crate::text::{extension, file_name, regex};
use crate::workspace::Snapshot;

const BLANK: &str = "blank-page.html";
/// The browser's log does not tell an error from a message, so the page marks its own. One line keeps line numbers.
const WATCHER: &str = "<script>(() => { const say = console.log, fail = (what) => say('PAGE-ERROR ' + what); \
    console.error = (...parts) => fail(parts.join(' ')); \
    addEventListener('error', (e) => { const from = e.target.src || e.target.href || ''; \
    if (e.message) fail(e.message + ' at ' + e.filename + ':' + e.lineno); else if (from.startsWith('file:')) fail('cannot load ' + from); }, true); \
    addEventListener('unhandledrejection', (e) => fail(e.reason)); addEventListener('load', () => say('PAGE-LOADED')); })()</script>";

/// The page that these changes bear on. One that needs a bundler or a server cannot be loaded from files.
fn page_for(tree: &Snapshot, changed: &[String]) -> Option<String> {
    let is_for_browsers = changed
        .iter()
        .any(|path| matches!(extension(path), "html" | "css" | "js" | "mjs"));
    let pages = changed
        .iter()
        .map(String::as_str)
        .filter(|path| extension(path) == "html")
        .chain(["index.html", "public/index.html"]);
    let is_static = |path: &&str| {
        tree.text(path).is_some_and(|page| {
            !regex!(r#"\{\{|\{%|<%|src=["'](/|https?:|[^"']*\.(tsx?|jsx)["'])"#).is_match(&page)
        })
    };
    pages
        .into_iter()
        .find(is_static)
        .filter(|_| is_for_browsers)
        .map(str::to_owned)
}

impl Checker {
    /// `None` if there is no page, or no browser.
    pub(crate) fn page(&mut self, tree: &Snapshot, changed: &[String]) -> Result<Option<Rc<Ran>>> {
        let Some(page) = page_for(tree, changed) else {
            return Ok(None);
        };
        let Some(browser) = self.executor.site.environment.browser() else {
            self.executor.site.events.note(format!(
                "{page} was not loaded: neither Chromium nor Chrome is installed"
            ));
            return Ok(None);
        };
        self.once(tree, &format!("{page} loads"), |this| {
            this.load(tree, &page, &browser.to_string_lossy())
        })
        .map(Some)
    }

    fn load(&mut self, tree: &Snapshot, page: &str, browser: &str) -> Result<Ran> {
        let source = tree.text(page).unwrap_or_default();
        let has_doctype = source.trim_start().to_lowercase().starts_with("<!doctype");
        let after_doctype = source
            .find('>')
            .filter(|_| has_doctype)
            .map_or(0, |end| end + 1);
        self.enter_built(&tree.with_text(
            page,
            &[&source[..after_doctype], WATCHER, &source[after_doctype..]].concat(),
        )?)?;
        // The browser's own sandbox cannot start inside Ralph's.
        let options = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --allow-file-access-from-files --enable-logging=stderr \
            --virtual-time-budget=3000 --window-size=900,800 --user-data-dir=\"$TMPDIR/profile\" --screenshot=\"$TMPDIR/page.png\"";
        let script = format!(
            "{} {options} \"$PWD\"/{}",
            shell_words::quote(browser),
            shell_words::quote(page)
        );
        let output = self
            .executor
            .run(&script, Duration::from_secs(60))?
            .output
            .replace("file://", "");
        let errors: Vec<&str> = output
            .lines()
            .filter_map(|line| line.split_once("PAGE-ERROR ")?.1.split("\", source").next())
            .take(4)
            .collect();
        if errors.is_empty() && !output.contains("PAGE-LOADED") {
            self.executor.site.events.warn(format!(
                "the browser did not finish loading {page}, so its smoke test shows nothing"
            ));
            return Ok(Ran {
                failure: format!("`{page}` does not finish loading."),
                output,
                ..Ran::default()
            });
        }
        if let Some(picture) = self
            .executor
            .collect("page.png")
            .filter(|_| errors.is_empty() && page != BLANK)
        {
            std::fs::write(
                self.executor.site.folder.join(crate::state::SCREENSHOT),
                picture,
            )?;
        }
        let failure = format!(
            "`{}` shows errors in a browser:\n{}",
            file_name(page),
            errors.join("\n")
        );
        Ok(Ran {
            passed: errors.is_empty(),
            output: errors.join("\n"),
            failure,
            ..Ran::default()
        })
    }

    /// The page as a person meets it: its accessibility tree. `None` without Playwright or a browser.
    pub(crate) fn accessibility_tree(
        &mut self,
        tree: &Snapshot,
        page: &str,
    ) -> Result<Option<String>> {
        if !pages::has_playwright(tree)
            || self.executor.site.environment.lack_of_a_browser().is_some()
        {
            return Ok(None);
        }
        let address = pages::server_address(tree).unwrap_or_else(|| page.to_owned());
        let script = format!(
            "{}\n{}",
            pages::with_installed_browser(),
            pages::browse_script(&address, "", start::command(tree).as_deref())
        );
        self.enter_built(tree)?;
        let output = self
            .executor
            .run_with_services(&script, Duration::from_secs(60))?
            .output;
        // The other lines are from the console, and may quote the code.
        let nodes: Vec<&str> = output
            .lines()
            .filter(|line| line.trim_start().starts_with("- "))
            .collect();
        Ok(Some(nodes.join("\n")))
    }

    /// Whether the browser works in this sandbox at all, so that a page which does not load is the page's fault.
    pub(crate) fn loads_a_blank_page(&mut self, tree: &Snapshot) -> Result<bool> {
        let blank = [BLANK.to_owned()];
        Ok(self
            .page(&tree.with_text(&blank[0], "<!doctype html>")?, &blank)?
            .is_some_and(|ran| ran.passed))
    }
}
