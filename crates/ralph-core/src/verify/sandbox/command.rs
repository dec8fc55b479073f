//! Runs a model's command on its candidate.

use crate::code::pages;
use git2::Oid;
use ralph_guard::Approved;

use super::git;
use crate::Result;
use crate::text::has_word;
use crate::verify::Verifier;
use crate::work::CommandRun;
use crate::workspace::Snapshot;

impl Verifier {
    /// Git shows `head` as the last commit, and the rest of `tree` as changes to it.
    pub(crate) fn command(
        &mut self,
        head: Oid,
        tree: &Snapshot,
        command: &Approved,
    ) -> Result<CommandRun> {
        // The history may hold the hidden checks.
        let may_see_history = self.standard.hidden().is_empty() && self.checker.scorer.is_none();
        let usual = self.checker.executor.site.settings.example_time * 6;
        let time = usual
            .max(self.checker.suite_time * 2)
            .min(self.checker.test_time());
        let executor = &mut self.checker.executor;
        executor.enter(tree)?;
        let confinement = executor.confinement.clone();
        let mut script = command.script().to_owned();
        if may_see_history && has_word(&script, "git") {
            let stand_in = git::stand_in(&mut executor.confinement, head, tree);
            let root = shell_words::quote(&executor.scratch.root().to_string_lossy()).into_owned();
            script = format!("(cd {root} && {stand_in}git reset -q) || exit 1\n{script}");
        }
        if pages::has_playwright(tree) {
            script = format!("{}\n{script}", pages::with_installed_browser());
        }
        let outcome = executor.run(&script, time);
        executor.confinement = confinement;
        let outcome = outcome?;
        let (changes, not_kept) = if command.only_reads() {
            Default::default()
        } else {
            executor.scratch.changes(tree)?
        };
        Ok(CommandRun {
            output: outcome.output,
            ending: outcome.ending,
            tree: tree.with(changes)?,
            not_kept,
        })
    }
}
