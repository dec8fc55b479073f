//! `ralph merge`: merges runs into the checkout. Of several runs, either all are merged or none.

use git2::Oid;

use super::{Project, merge_check, site};
use crate::checks::{Checker, has_hooks, hooks};
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::state::Copied;
use crate::workspace::merge::{MergePlan, is_merged};
use crate::workspace::{Identity, history};
use crate::{Error, ProjectSettings, Result, Run, State};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergeStyle {
    KeepCommits,
    /// Each run becomes one commit.
    Squash,
}

fn squash_message(project: &Project, run: &Run) -> String {
    // An issue's title is a stranger's text, and may name what was turned down.
    let is_pasted = run.intent().is_ok_and(|intent| intent.is_pasted);
    let title = if is_pasted {
        project.runs().title_of(run)
    } else {
        run.title.clone()
    };
    let steps: String = run
        .git
        .commits
        .iter()
        .map(|commit| format!("- {}\n", commit.subject))
        .collect();
    format!(
        "{}\n\n{steps}\nRequirements: {}.\n",
        crate::one_line(&title, 72),
        run.headline()
    )
}

/// Merges the runs with these names, in order. Returns false if the checkout already had their commits.
pub fn merge_runs(
    project: &Project,
    features: &[&str],
    settings: &ProjectSettings,
    style: MergeStyle,
) -> Result<bool> {
    let mut locks = Vec::new();
    for feature in features {
        locks.push(project.store().lock_run(feature)?);
    }
    let mut stored = project.runs().state()?.runs;
    stored.retain(|run| features.contains(&run.feature.as_str()));
    stored.sort_by_key(|run| features.iter().position(|feature| *feature == run.feature));
    let mut runs = Vec::new();
    for run in stored {
        runs.push(project.runs().refresh(run)?);
    }
    let had_commits = merge_loaded_runs(project, &mut runs, settings, style, &Events::silent())?;
    project.store().update(|state| {
        for stored in &mut state.runs {
            if let Some(run) = runs.iter().find(|run| run.feature == stored.feature) {
                stored.git.merged = run.git.merged;
                stored.git.copied.clone_from(&run.git.copied);
            }
        }
    })?;
    Ok(had_commits)
}

/// Like [`merge_runs`], for runs that the caller has locked. They are marked as merged, and the caller must save them.
pub(crate) fn merge_loaded_runs(
    project: &Project,
    runs: &mut [Run],
    settings: &ProjectSettings,
    style: MergeStyle,
    events: &Events,
) -> Result<bool> {
    let _merge_lock = project.store().wait_for_lock("merge")?;
    let mut unmerged = Vec::new();
    for run in runs {
        let tip = project.work_of(run).tip()?;
        if project.work_of(run).has_unmerged_commits()? {
            unmerged.push((run, tip));
        } else {
            run.git.merged |= !run.git.cleaned && tip.to_string() != run.git.base;
        }
    }
    let Some((first, _)) = unmerged.first() else {
        return Ok(false);
    };
    let project = &project.for_run(first);
    let git = project.git()?;
    let state = project.runs().state()?;
    let identity = Identity::from_git_settings(Some(git), &project.environment)?;
    let mut merge = MergePlan::begin(git, first)?;
    let mut commits = Vec::new();
    for (position, (run, tip)) in unmerged.iter().enumerate() {
        let earlier = Vec::from_iter(unmerged[..position].iter().map(|(run, _)| &**run));
        refuse_out_of_order(project, run, &state, &earlier)?;
        merge = if style == MergeStyle::Squash {
            with_squashed_run(project, &merge, &identity, run, *tip, settings, events)?
        } else {
            merge.with_run(&identity, run, *tip, None)?
        };
        commits.push(merge.commit);
    }
    merge.require_no_work_at_risk()?;
    let runs = Vec::from_iter(unmerged.iter().map(|(run, _)| &**run));
    merge_check::refuse_new_failures(project, &runs, &merge, &state, settings, events)?;
    let branches = Vec::from_iter(runs.iter().map(|run| run.git.branch.as_str()));
    merge.apply(&branches.join(" "))?;
    for ((run, tip), commit) in unmerged.into_iter().zip(commits) {
        run.git.merged |= !run.git.cleaned;
        run.git.copied = (!history::contains(git, commit, tip)).then(|| Copied {
            tip: tip.to_string(),
            copy: commit.to_string(),
        });
    }
    Ok(true)
}

/// Adds the work of `run` to `merge`, as one commit. The repository's hooks may refuse it, or change its message.
fn with_squashed_run(
    project: &Project,
    merge: &MergePlan,
    identity: &Identity,
    run: &Run,
    tip: Oid,
    settings: &ProjectSettings,
    events: &Events,
) -> Result<MergePlan> {
    let message = squash_message(project, run);
    let squashed = merge.with_run(identity, run, tip, Some(&message))?;
    if !has_hooks(project.git()?) {
        return Ok(squashed);
    }
    let folder = tempfile::tempdir()?;
    let site = site::create(
        project,
        settings,
        &merge.before,
        folder.path().join("site"),
        events,
    )?;
    let mut checker = Checker::new(site, Toolchain::detect(&squashed.after, None, settings))?;
    let message = hooks::run_on_squash(
        &mut checker,
        identity,
        merge.commit,
        &squashed.after,
        &message,
    )?;
    merge.with_run(identity, run, tip, Some(&message))
}

/// Fails if `run` builds on a run that is neither merged nor among the `earlier` runs of this merge.
fn refuse_out_of_order(
    project: &Project,
    run: &Run,
    state: &State,
    earlier: &[&Run],
) -> Result<()> {
    for other in &state.runs {
        let mut commits = other.git.commits.iter();
        let builds_on_it =
            other.feature != run.feature && commits.any(|commit| commit.id == run.git.base);
        let is_earlier = earlier.iter().any(|run| run.feature == other.feature);
        if builds_on_it
            && !is_earlier
            && !is_merged(project.git()?, run.git.base.parse()?)?
            && project.work_of(other).has_unmerged_commits()?
        {
            return Err(Error::setup(
                format!(
                    "{} builds on {}, which is not merged",
                    run.git.branch, other.git.branch
                ),
                format!(
                    "Take that first, with `ralph merge --run {}`.",
                    other.feature
                ),
            ));
        }
    }
    Ok(())
}
