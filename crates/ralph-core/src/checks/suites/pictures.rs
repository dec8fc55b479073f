//! A picture of the page for each requirement that a browser checked.

use crate::checks::Checker;
use crate::state::picture_file;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Error, Result};

impl Checker {
    /// Runs the first of `tests` that drives a page, and keeps the page as that test leaves it.
    pub(crate) fn photograph(
        &mut self,
        tree: &Snapshot,
        requirement: &str,
        tests: &[Check],
    ) -> Result<()> {
        let file = picture_file(&self.executor.site.folder, requirement);
        let _ = std::fs::remove_file(&file);
        let Some(command) = tests.iter().find_map(|test| self.command_that_drives(test)) else {
            return Ok(());
        };
        self.enter_built(tree)?;
        let script = format!(
            "export RALPH_PICTURE=\"$TMPDIR/page.png\"\n{}",
            command.replace("{report}", "\"$TMPDIR/report\"")
        );
        let time = self.test_time();
        self.executor.run_with_services(&script, time)?;
        if let Some(picture) = self.executor.collect("page.png") {
            std::fs::write(&file, picture).map_err(Error::at(&file))?;
        }
        Ok(())
    }

    /// The command for the first case of `test`, if that drives a page.
    fn command_that_drives(&self, test: &Check) -> Option<String> {
        let Check::Test(path, names) = test else {
            return None;
        };
        let suite = self
            .toolchain
            .suite_for(path)
            .filter(|suite| suite.drives_pages)?;
        let selection = names.get(..1).and_then(|first| suite.selecting(first));
        Some(suite.command_for(path)? + &selection.unwrap_or_default())
    }
}
