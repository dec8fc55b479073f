//! Takes one commit out of a run, with no model.

use git2::Oid;

use super::parts::{Extras, assemble, open_durably};
use super::{commit, hand_edits, verdicts};
use crate::checks;
use crate::event::Events;
use crate::stop::StopSignal;
use crate::verdict::Rerun;
use crate::workspace::{Branch, Identity, history};
use crate::{Error, Event, Project, Result, Run, Settings, Status};

/// Replays the later commits without the one that `name` names, and checks the result. Gives the run, and the
/// reference under which its old tip stays.
pub fn drop_commit(project: &Project, mut settings: Settings, name: &str) -> Result<(Run, String)> {
    let shown = project.runs().latest()?;
    let (mut project, lock) = (
        project.for_run(&shown),
        project.store().lock_run(&shown.feature)?,
    );
    let repository = std::rc::Rc::new(open_durably(&project)?);
    project.repository = Some(repository.clone());
    let branch = Branch::for_run(&repository, &shown);
    let tip = branch.tip().filter(|_| !shown.git.cleaned).ok_or_else(|| {
        Error::setup(
            format!("{} is gone", shown.git.branch),
            "`ralph runs` lists the runs.",
        )
    })?;
    let commits = history::commits_between(&repository, shown.git.base.parse()?, tip)?;
    let wanted = repository
        .revparse_single(name)
        .and_then(|found| found.peel_to_commit())
        .ok();
    let position = wanted
        .and_then(|wanted| commits.iter().position(|id| *id == wanted.id()))
        .ok_or_else(|| {
            let hint = format!(
                "`git log --oneline {:.7}..{}` lists them.",
                shown.git.base, shown.git.branch
            );
            Error::setup(
                format!("{name} is not one of the commits of {}", shown.git.branch),
                hint,
            )
        })?;
    branch.relink_worktree()?;
    if branch.has_worktree()
        && !crate::workspace::uncommitted_paths(&branch.open_worktree()?)?.is_empty()
    {
        let hint = "Nothing was changed. Commit or stash them there first.";
        return Err(Error::setup(
            format!("{} has uncommitted edits", shown.git.worktree.display()),
            hint,
        ));
    }
    let (identity, dropped) = (
        Identity::from_git_settings(Some(&repository), &project.environment)?,
        commits[position],
    );
    if history::has_a_merge(&repository, &commits[position..]) {
        return Err(Error::setup(
            format!("{name} is a merge, or a merge follows it"),
            "Nothing was changed. Run `git revert` in the worktree, or use `ralph revise`.",
        ));
    }
    let parent: Oid = repository.find_commit(dropped)?.parent_id(0)?;
    let new_tip = history::replay(
        &repository,
        &identity,
        &commits[position + 1..],
        parent,
        "Drop that commit first, or use `ralph revise`.",
    )?;

    let mut state = project.runs().state()?;
    let stored = state
        .runs
        .extract_if(.., |run| run.feature == shown.feature)
        .next();
    let run = stored.unwrap_or(shown);
    let (intent, options) = (
        project.runs().intent_of(&run)?,
        run.input.options.clone().or(settings.configured.clone()),
    );
    let extras = Extras::load(
        &project,
        &mut settings,
        options,
        &intent,
        Events::new(|_| ()),
        StopSignal::default(),
    )?;
    let (mut judge, mut workspace, mut journal) =
        assemble(project, settings, extras, intent, run, state, lock)?;
    journal.events.log_to(&journal.file("events.jsonl"))?;
    commit::recover(&workspace, &mut journal)?;
    workspace.branch.await_worktree()?;
    hand_edits::adopt(&mut judge, &mut workspace, &mut journal)?;

    let copies = history::commits_between(&repository, parent, new_tip)?;
    for (commit, copy) in commits[position + 1..].iter().zip(copies) {
        journal.run.git.record_copy(*commit, copy);
    }
    let kept = format!(
        "refs/ralph/{}/before-drop-{dropped:.7}",
        journal.run.feature
    );
    repository.reference(&kept, tip, true, "ralph drop")?;
    let (old, subject) = (
        workspace.head.clone(),
        history::subject(&repository, dropped)?,
    );
    (workspace.commit, workspace.head) = (new_tip, old.at_commit(new_tip)?);
    hand_edits::follow_new_tip(&mut judge, &mut workspace, &mut journal)?;
    let was_finished = journal.run.status.is_finished();
    journal.run.status = journal.stop_with(
        Status::Stopped,
        &format!("the commit \"{subject}\" was dropped"),
    );
    (
        journal.run.git.pending_from,
        journal.run.results.requirements,
    ) = (Some(tip.to_string()), Vec::new());
    journal.save()?;
    commit::move_branch(&old, &workspace, &mut journal)?;
    journal
        .events
        .note(format!("Dropped {dropped:.7} {subject}"));

    let assessment = verdicts::update(&mut judge, &workspace, &mut journal, Rerun::Everything)?;
    let builds =
        checks::build::new_failure(&mut judge.checker, &workspace.base, &workspace.head)?.is_none();
    if was_finished
        && builds
        && assessment.goals.is_empty()
        && assessment.unread.is_empty()
        && judge.criteria.holdout.is_empty()
    {
        journal.run.status = assessment.final_status();
    }
    journal.save()?;
    journal.events.emit(Event::Finished {
        status: journal.run.status,
        headline: journal.run.headline(),
    });
    Ok((journal.run, kept))
}
