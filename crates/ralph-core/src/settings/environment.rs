//! The process's folder and variables. Only the command line reads them; the libraries are handed this copy.

use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone)]
pub struct Environment {
    /// The folder that Ralph was started in.
    pub folder: PathBuf,
    pub home: PathBuf,
    /// Where worktrees and caches go.
    pub data: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Environment {
    /// An empty variable counts as not set.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// Where `program` is on the user's `PATH`.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        std::env::split_paths(self.variable("PATH")?)
            .map(|folder| folder.join(program))
            .find(|path| path.is_file())
    }

    /// The Chromium or Chrome that is installed.
    pub(crate) fn browser(&self) -> Option<PathBuf> {
        const ON_A_MAC: &str = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        let names = ["chromium", "chromium-browser", "google-chrome", "chrome"];
        if let Some(path) = names.iter().find_map(|name| self.find_program(name)) {
            return Some(path);
        }
        let on_a_mac = PathBuf::from(ON_A_MAC);
        on_a_mac.exists().then_some(on_a_mac)
    }

    /// A warning for the user if no browser is installed.
    pub fn missing_browser_warning(&self) -> Option<&'static str> {
        let has_playwrights_own = self.variable("PLAYWRIGHT_BROWSERS_PATH").is_some()
            || [".cache", "Library/Caches"]
                .iter()
                .any(|caches| self.home.join(caches).join("ms-playwright").exists());
        (self.browser().is_none() && !has_playwrights_own).then_some(
            "no browser is installed, so no check can drive a page. Install Chromium or Chrome, or run `npx playwright install chromium`",
        )
    }
}
