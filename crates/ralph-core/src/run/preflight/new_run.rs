//! Makes the record of a new run. A folder without a repository or a commit gets those first.

use git2::{Oid, Repository};

use crate::clock::now_in_millis;
use crate::run::assembly::{LockedRun, Startup};
use crate::state::Lock;
use crate::text::slug;
use crate::workspace::{Identity, Snapshot};
use crate::{Error, GitRecord, Intent, Project, Result, Run, State, UserInput};

const MAX_RUNS_OF_ONE_NAME: u32 = 1000;
const MAX_WORDS_IN_A_NAME: usize = 5;

pub(super) fn make_repository(startup: &mut Startup) -> Result<()> {
    startup.state.made_repository = true;
    let store = startup.project.store();
    store.update(|stored| stored.made_repository = true)?;
    Repository::init(&startup.project.root)?;
    startup.events.note("This folder is now a git repository.");
    Ok(())
}

/// A run with a name of its own. It is not saved, and has no branch yet.
pub(super) fn create(
    project: &Project,
    state: &State,
    intent: &Intent,
    identity: &Identity,
) -> Result<LockedRun> {
    let base = match project.starting_point()? {
        Some(commit) => commit,
        None => commit_the_folder(project, state, identity)?,
    };
    let (feature, lock) = claim_name(project, &intent.title)?;
    if project.git()?.find_reference("refs/heads/ralph").is_ok() {
        return Err(Error::setup(
            "a branch named `ralph` leaves no room for Ralph's own, which are named ralph/…",
            "Rename it: `git branch -m ralph another-name`.",
        ));
    }
    let run = Run {
        git: GitRecord {
            branch: format!("ralph/{feature}"),
            worktree: project.run_folder(&feature).join("worktree"),
            prefix: project.prefix(),
            base: base.to_string(),
            head: base.to_string(),
            ..GitRecord::default()
        },
        input: UserInput {
            intents: project.intents.clone(),
            ..UserInput::default()
        },
        feature,
        started: now_in_millis(),
        updated: now_in_millis(),
        ..Run::default()
    };
    Ok(LockedRun { run, lock })
}

/// The names that a run with this title may have, the best first.
fn possible_names(title: &str) -> impl Iterator<Item = String> {
    let mut name = slug(title, "-", MAX_WORDS_IN_A_NAME);
    if name.is_empty() {
        name = "work".to_owned();
    }
    (1..MAX_RUNS_OF_ONE_NAME).map(move |number| match number {
        1 => name.clone(),
        _ => format!("{name}-{number}"),
    })
}

/// The first free name, with its lock. The lock is taken first, since another process may be choosing the same name.
fn claim_name(project: &Project, title: &str) -> Result<(String, Lock)> {
    let repository = project.git()?;
    for name in possible_names(title) {
        let Ok(lock) = project.store().lock_run(&name) else {
            continue;
        };
        let Ok(state) = project.runs().state() else {
            continue;
        };
        let has_run = state.runs.iter().any(|run| run.feature == name);
        let branch = format!("refs/heads/ralph/{name}");
        if !has_run && repository.find_reference(&branch).is_err() {
            return Ok((name, lock));
        }
    }
    Err(Error::setup(
        "no name for the run is free",
        "Give the intent another title.",
    ))
}

/// Commits the folder's files as a root commit. HEAD moves to it only in a repository that Ralph made.
fn commit_the_folder(project: &Project, state: &State, identity: &Identity) -> Result<Oid> {
    let repository = project.git()?;
    let tree = Snapshot::from_folder(repository, &project.root, "", &|_| false)?;
    let commit = identity.commit(repository, tree.id(), &[], "Add the folder's files\n")?;
    if state.made_repository {
        let mut index = repository.index()?;
        index.read_tree(&repository.find_tree(tree.id())?)?;
        index.write()?;
        let head = repository.find_reference("HEAD")?;
        let branch = head.symbolic_target()?.unwrap_or("HEAD");
        repository.reference(branch, commit, true, "ralph")?;
    }
    Ok(commit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_named_after_its_title_and_then_numbered() {
        let table = [
            ("Triple numbers", ["triple-numbers", "triple-numbers-2"]),
            ("", ["work", "work-2"]),
        ];
        for (title, names) in table {
            assert_eq!(Vec::from_iter(possible_names(title).take(2)), names);
        }
    }
}
