//! Go: checks use the user's module cache. If that lacks a module, Ralph runs `go mod download`.

use super::Provider;
use super::install::Install;
use crate::Result;
use crate::checks::sandbox::folders::quote_path;

const MANIFEST: &str = "go.mod";
const DOWNLOAD: &str = "go mod download";
/// Turns `direct` in `GOPROXY` into `off`. A module's name is an address, so with `direct` a name that the model
/// chose could make Go contact any host.
const PROXY_ONLY: &str = "GOPROXY=$(go env GOPROXY | sed -E 's/(^|[,|])direct/\\1off/g') ";

impl Provider<'_> {
    pub(super) fn provide_go(&mut self) -> Result<()> {
        let manifest = self.tree.text(MANIFEST).unwrap_or_default();
        if !manifest.lines().any(|line| line.starts_with("require")) {
            return Ok(());
        }
        let Some(cache) = self.cache_to_fill("GOMODCACHE", DOWNLOAD)? else {
            return Ok(());
        };
        let users_tree = &self.site.users_tree;
        let mut script = format!("GOMODCACHE={} {DOWNLOAD}", quote_path(&cache));
        if self.tree.entry(MANIFEST) != users_tree.entry(MANIFEST) {
            script.insert_str(0, PROXY_ONLY);
        }
        let install = Install {
            manifest: MANIFEST,
            manual_command: DOWNLOAD,
            tool: "go",
            script: &script,
            helper_files: &[],
        };
        let tree = users_tree.with_files_from(self.tree, [MANIFEST])?;
        self.try_install_in_copy(&tree, &install)?;
        Ok(())
    }
}
