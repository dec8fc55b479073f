//! A picture of the page for each requirement that a browser checked.

use crate::state::{GeneratedTest, picture_file};
use crate::verify::Verifier;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Error, Result};

impl Verifier {
    /// Runs one test of each such requirement again, and keeps the page as that test leaves it.
    pub(crate) fn photograph(&mut self, head: &Snapshot, tests: &[GeneratedTest]) -> Result<()> {
        for requirement in &self.intent().requirements {
            let file = picture_file(&self.checker.executor.site.folder, &requirement.text);
            let _ = std::fs::remove_file(&file);
            let mut own = tests
                .iter()
                .filter(|test| test.requirement == requirement.key());
            let Some(command) = own.find_map(|test| self.command_that_drives(head, test)) else {
                continue;
            };
            self.checker.enter_built(head)?;
            let script = format!(
                "export RALPH_PICTURE=\"$TMPDIR/page.png\"\n{}",
                command.replace("{report}", "\"$TMPDIR/report\"")
            );
            let time = self.checker.test_time();
            self.checker.executor.run(&script, time)?;
            if let Some(picture) = self.checker.executor.collect("page.png") {
                std::fs::write(&file, picture).map_err(Error::at(&file))?;
            }
        }
        Ok(())
    }

    /// The command for the first case of `test`, if that drives a page.
    fn command_that_drives(&self, head: &Snapshot, test: &GeneratedTest) -> Option<String> {
        let Check::Test(path, names) = self.where_now(head, test)? else {
            return None;
        };
        let suite = self
            .checker
            .toolchain
            .suite_for(&path)
            .filter(|suite| suite.drives_pages)?;
        let title = names
            .first()
            .map(|name| regex::escape(name))
            .unwrap_or_default();
        Some(format!(
            "{} --grep={}",
            suite.command_for(&path)?,
            shell_words::quote(&title)
        ))
    }
}
