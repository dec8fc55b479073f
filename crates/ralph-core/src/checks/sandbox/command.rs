//! Runs a model's command on its candidate.

use crate::code::pages;
use git2::Oid;
use ralph_guard::Approved;

use super::git;
use super::services::Services;
use crate::Result;
use crate::checks::Checker;
use crate::text::has_word;
use crate::work::CommandRun;
use crate::workspace::Snapshot;

impl Checker {
    /// Git shows `head` as the last commit, and the rest of `tree` as changes to it.
    /// A run with hidden checks passes no `head`, since the history may hold them.
    pub(crate) fn command(
        &mut self,
        head: Option<Oid>,
        tree: &Snapshot,
        command: &Approved,
    ) -> Result<CommandRun> {
        let usual = self.executor.site.settings.example_time * 6;
        let time = usual.max(self.suite_time * 2).min(self.test_time());
        if command.only_reads() {
            self.executor.enter(tree)?;
        } else {
            self.enter_set_up(tree)?;
        }
        let executor = &mut self.executor;
        let services = if command.only_reads() {
            Services::default()
        } else {
            executor.services()?.clone()
        };
        let confinement = executor.confinement.clone();
        let mut script = command.script().to_owned();
        if let Some(head) = head
            && has_word(&script, "git")
        {
            let stand_in = git::stand_in(&mut executor.confinement, head, tree);
            let root = shell_words::quote(&executor.scratch.root().to_string_lossy()).into_owned();
            script = format!("(cd {root} && {stand_in}git reset -q) || exit 1\n{script}");
        }
        if pages::has_playwright(tree) {
            script = format!("{}\n{script}", pages::with_installed_browser());
        }
        let outcome = services.around(&script, time, &mut |script, time| {
            executor.run(script, time)
        });
        executor.confinement = confinement;
        let outcome = outcome?;
        let (mut changes, mut not_kept) = if command.only_reads() {
            Default::default()
        } else {
            executor.scratch.changes(tree)?
        };
        changes.retain(|path, _| !services.have_written(path));
        not_kept.retain(|path| !services.have_written(path));
        Ok(CommandRun {
            output: outcome.output,
            ending: outcome.ending,
            tree: tree.with(changes)?,
            not_kept,
        })
    }
}
