//! Taking runs into the checkout. Several are merged as one: all of them, or none.

use git2::Oid;

use super::{Project, merge_check, site};
use crate::checks::{self, Checker, has_hooks};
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

fn squash_message(run: &Run) -> String {
    let steps: String = run
        .git
        .commits
        .iter()
        .map(|commit| format!("- {}\n", commit.subject))
        .collect();
    format!(
        "{}\n\n{steps}\nRequirements: {}.\n",
        crate::one_line(&run.title, 72),
        run.headline()
    )
}

/// Merges these runs of one project, in order.
/// False if the checkout already had their commits.
pub fn merge_runs(
    project: &Project,
    features: &[&str],
    settings: &ProjectSettings,
    style: MergeStyle,
) -> Result<bool> {
    let locks = features
        .iter()
        .map(|feature| project.store().lock_run(feature));
    let _locks = locks.collect::<Result<Vec<_>>>()?;
    let mut runs = project.runs().state()?.runs;
    runs.retain(|run| features.contains(&run.feature.as_str()));
    runs.sort_by_key(|run| features.iter().position(|feature| *feature == run.feature));
    let runs = runs.into_iter().map(|run| project.runs().refresh(run));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    let had_commits = merge_loaded_runs(project, &mut runs, settings, style, &Events::new(|_| ()))?;
    project.store().change(|state| {
        for stored in &mut state.runs {
            if let Some(run) = runs.iter().find(|run| run.feature == stored.feature) {
                stored.git.merged = run.git.merged;
                stored.git.copied.clone_from(&run.git.copied);
            }
        }
    })?;
    Ok(had_commits)
}

/// The same for runs that the caller has locked. It marks them as merged, and does not save them.
pub(crate) fn merge_loaded_runs(
    project: &Project,
    runs: &mut [Run],
    settings: &ProjectSettings,
    style: MergeStyle,
    events: &Events,
) -> Result<bool> {
    let _turn = project.store().wait_for("merge")?;
    let mut due = Vec::new();
    for run in runs {
        let tip = project.work_of(run).tip()?;
        if project.work_of(run).has_unmerged_commits()? {
            due.push((run, tip));
        } else {
            run.git.merged |= !run.git.cleaned && tip.to_string() != run.git.base;
        }
    }
    let Some((first, _)) = due.first() else {
        return Ok(false);
    };
    let project = &project.for_run(first);
    let git = project.git()?;
    let state = project.runs().state()?;
    let identity = Identity::from_git_settings(Some(git), &project.environment)?;
    let mut merge = MergePlan::begin(git, first)?;
    let mut commits = Vec::new();
    for (position, (run, tip)) in due.iter().enumerate() {
        let is_earlier = |other: &Run| {
            due[..position]
                .iter()
                .any(|(run, _)| run.feature == other.feature)
        };
        refuse_out_of_order(project, run, &state, &is_earlier)?;
        merge = if style == MergeStyle::Squash {
            squashed(project, &merge, &identity, run, *tip, settings, events)?
        } else {
            merge.with_run(&identity, run, *tip, None)?
        };
        commits.push(merge.commit);
    }
    merge.require_no_work_at_risk()?;
    let taken = Vec::from_iter(due.iter().map(|(run, _)| &**run));
    merge_check::refuse_new_failures(project, &taken, &merge, &state, settings, events)?;
    let branches = Vec::from_iter(taken.iter().map(|run| run.git.branch.as_str()));
    merge.apply(&branches.join(" "))?;
    for ((run, tip), commit) in due.into_iter().zip(commits) {
        run.git.merged |= !run.git.cleaned;
        run.git.copied = (!history::contains(git, commit, tip)).then(|| Copied {
            tip: tip.to_string(),
            copy: commit.to_string(),
        });
    }
    Ok(true)
}

/// `merge`, and then the work of `run` as one commit that the repository's hooks accept.
fn squashed(
    project: &Project,
    merge: &MergePlan,
    identity: &Identity,
    run: &Run,
    tip: Oid,
    settings: &ProjectSettings,
    events: &Events,
) -> Result<MergePlan> {
    let message = squash_message(run);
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
    let message = checks::hooks::run_on_squash(
        &mut checker,
        identity,
        merge.commit,
        &squashed.after,
        &message,
    )?;
    merge.with_run(identity, run, tip, Some(&message))
}

/// A run that builds on another's work would not be whole without it.
fn refuse_out_of_order(
    project: &Project,
    run: &Run,
    state: &State,
    is_earlier: &dyn Fn(&Run) -> bool,
) -> Result<()> {
    for below in state
        .runs
        .iter()
        .filter(|other| other.feature != run.feature)
    {
        if below
            .git
            .commits
            .iter()
            .any(|commit| commit.id == run.git.base)
            && !is_earlier(below)
            && !is_merged(project.git()?, run.git.base.parse()?)?
            && project.work_of(below).has_unmerged_commits()?
        {
            return Err(Error::setup(
                format!(
                    "{} builds on {}, which is not merged",
                    run.git.branch, below.git.branch
                ),
                format!(
                    "Take that first, with `ralph merge --run {}`.",
                    below.feature
                ),
            ));
        }
    }
    Ok(())
}
