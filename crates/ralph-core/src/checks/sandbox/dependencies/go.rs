//! Go: the user's module cache, and `go mod download` if that lacks something.

use super::Provider;
use super::install::Install;
use crate::Result;

const MANIFEST: &str = "go.mod";
const DOWNLOAD: &str = "go mod download";
/// A module's name is an address. Without `direct`, only the user's proxy is asked for it.
const PROXY_ONLY: &str = "GOPROXY=$(go env GOPROXY | sed -E 's/(^|[,|])direct/\\1off/g') ";

impl Provider<'_> {
    pub(super) fn go(&mut self) -> Result<()> {
        let manifest = self.tree.text(MANIFEST).unwrap_or_default();
        if !manifest.lines().any(|line| line.starts_with("require")) {
            return Ok(());
        }
        let Some(cache) = self.cache_to_fill("GOMODCACHE", DOWNLOAD)? else {
            return Ok(());
        };
        let users = &self.site.users_tree;
        let is_the_users = self.tree.entry(MANIFEST) == users.entry(MANIFEST);
        let script = format!(
            "{}GOMODCACHE={} {DOWNLOAD}",
            if is_the_users { "" } else { PROXY_ONLY },
            shell_words::quote(&cache.to_string_lossy())
        );
        let install = Install {
            manifest: MANIFEST,
            by_hand: DOWNLOAD,
            tool: "go",
            script: &script,
            helpers: &[],
        };
        let tree = users.taking(self.tree, [MANIFEST])?;
        self.install_in_a_copy(&tree, &install).map(drop)
    }
}
