//! Runs a model's command on its candidate.

use crate::code::pages;
use git2::Oid;
use ralph_guard::Approved;
use ralph_sandbox::Ending;

use super::git;
use super::own_files::Folders;
use super::scratch::Written;
use super::services::Services;
use crate::Result;
use crate::checks::Checker;
use crate::text::has_word;
use crate::work::{CommandRun, OwnFiles};
use crate::workspace::Snapshot;

impl Checker {
    /// Git shows `head` as the last commit, and the rest of `tree` as changes to it.
    /// A run with hidden checks passes no `head`, since the history may hold them.
    pub(crate) fn command(
        &mut self,
        head: Option<Oid>,
        tree: &Snapshot,
        command: &Approved,
        own: &mut OwnFiles,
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
        let folders = Folders::of(own, &executor.site)?;
        let has_brought = folders.bring_into(executor.scratch.root(), tree)?;
        executor.scratch.touch();
        let with_own_files = executor.confinement.with_temporary(&folders.temporary);
        let confinement = std::mem::replace(&mut executor.confinement, with_own_files);
        let mut script = folders.with_real_paths(command);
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
        let Written {
            mut changes,
            mut not_kept,
            untracked,
        } = if command.only_reads() && !has_brought {
            Written::default()
        } else {
            executor.scratch.changes(tree)?
        };
        changes.retain(|path, _| !services.have_written(path));
        not_kept.retain(|path| !services.have_written(path));
        folders.restore_paths(&mut changes);
        let tree = tree.with(changes)?;
        let lasts = |name: &&String| {
            let path = name.strip_prefix(tree.prefix()).unwrap_or(name);
            !tree.has_folder_from_root(name)
                && !services.have_written(path)
                && !services.have_left(name)
        };
        folders.take_from(executor.scratch.root(), untracked.iter().filter(lasts));
        let mut output = folders.with_usual_paths(&outcome.output);
        if outcome.ending != Ending::Exited(0) {
            output.extend(folders.hint_for(&output));
        }
        Ok(CommandRun {
            output,
            ending: outcome.ending,
            tree,
            not_kept,
        })
    }
}
