//! Runs a model's command on its candidate, and takes what the command writes into the candidate.

use std::time::Duration;

use git2::Oid;
use ralph_guard::Approved;
use ralph_sandbox::Ending;

use super::executor::Executor;
use super::git;
use super::own_files::ConversationFolders;
use super::scratch::JobWrites;
use super::services::Services;
use crate::Result;
use crate::checks::{Checker, build};
use crate::code::pages;
use crate::text::has_word;
use crate::work::{CommandRun, ConversationFiles};
use crate::workspace::Snapshot;

/// In the command, git shows `head` as the last commit, and the rest of `tree` as changes to it.
/// A run with hidden checks passes no `head`, since the history may hold them.
pub(crate) fn run_command(
    checker: &mut Checker,
    head: Option<Oid>,
    tree: &Snapshot,
    command: &Approved,
    own_files: &mut ConversationFiles,
) -> Result<CommandRun> {
    checker.announce("the model's command");
    let time = time_limit(checker);
    let services = if command.only_reads() {
        checker.executor.enter(tree)?;
        Services::default()
    } else {
        build::enter_set_up(checker, tree)?;
        checker.executor.services()?.clone()
    };
    let executor = &mut checker.executor;
    let folders = ConversationFolders::open(own_files, &executor.site)?;
    let has_own_files = folders.restore_untracked(executor.scratch.root(), tree)?;
    executor.scratch.record_job();

    let confinement = executor.confinement.with_temporary(&folders.temporary);
    let usual_confinement = std::mem::replace(&mut executor.confinement, confinement);
    let script = with_preamble(executor, head, tree, folders.script_with_real_tmp(command));
    let outcome = services.run_beside(&script, time, &mut |script, time| {
        executor.run(script, time)
    });
    executor.confinement = usual_confinement;
    let outcome = outcome?;

    let mut written = if command.only_reads() && !has_own_files {
        JobWrites::default()
    } else {
        executor.scratch.read_changes(tree)?
    };
    written.changes.retain(|path, _| !services.owns_path(path));
    written.refused.retain(|path| !services.owns_path(path));
    folders.hide_real_tmp_in_files(&mut written.changes);
    let tree = tree.with_changes(written.changes)?;
    written
        .untracked
        .retain(|path| belongs_to_the_conversation(path, &tree, &services));
    folders.stash_untracked(executor.scratch.root(), written.untracked.iter());

    let mut output = folders.hide_real_tmp(&outcome.output);
    if outcome.ending != Ending::Exited(0) {
        output.extend(folders.forbidden_tmp_hint(&output));
    }
    Ok(CommandRun {
        output,
        ending: outcome.ending,
        tree,
        not_kept: written.refused,
    })
}

/// Long enough to run the project's tests.
fn time_limit(checker: &Checker) -> Duration {
    let settings = checker.settings();
    let time = (settings.example_time * 6).max(checker.longest_suite_time * 2);
    time.min(settings.test_time)
}

/// `script`, after the lines that set up git and the browser if it may need them.
fn with_preamble(
    executor: &mut Executor,
    head: Option<Oid>,
    tree: &Snapshot,
    mut script: String,
) -> String {
    if let Some(head) = head
        && has_word(&script, "git")
    {
        let stand_in = git::throwaway_repository_script(&mut executor.confinement, head, tree);
        let root = shell_words::quote(&executor.scratch.root().to_string_lossy()).into_owned();
        script = format!("(cd {root} && {stand_in}git reset -q) || exit 1\n{script}");
    }
    if pages::has_playwright(tree) {
        script = format!("{}\n{script}", pages::installed_browser_script());
    }
    script
}

/// Whether an untracked path is kept for the conversation's next command. What the services made is not.
fn belongs_to_the_conversation(path_from_root: &str, tree: &Snapshot, services: &Services) -> bool {
    let path = path_from_root
        .strip_prefix(tree.prefix())
        .unwrap_or(path_from_root);
    !tree.has_folder_from_root(path_from_root)
        && !services.owns_path(path)
        && !services.owns_untracked_file(path_from_root)
}
