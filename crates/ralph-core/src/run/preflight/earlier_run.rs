//! Decides whether a start continues an earlier run of the same intent files.

use crate::intent::Labels;
use crate::run::assembly::{LockedRun, Startup};
use crate::workspace::Branch;
use crate::{Intent, Options, Project, Result, Run, State};

/// What decides whether an earlier run is continued.
#[derive(Debug, Clone, Copy)]
struct Facts {
    situation: Situation,
    is_finished: bool,
    /// `ralph clean` has removed the run's branch.
    is_cleaned: bool,
    is_merged: bool,
    has_unmerged_commits: bool,
}

/// How this start relates to the earlier run. The first variant that fits applies.
#[derive(Debug, Clone, Copy)]
enum Situation {
    /// The run was finished and merged, and the user has since undone its work.
    Undone,
    /// See [`is_settled`].
    Settled,
    /// The intent has the same text, or feedback waits for the run.
    SameWork,
    /// The intent has changed, but keeps its title or one of its requirements.
    EditedIntent,
    UnrelatedIntent,
}

/// The rule: whether the earlier run is continued. If not, a new run is made.
fn should_continue(facts: Facts) -> bool {
    match facts.situation {
        Situation::Undone | Situation::UnrelatedIntent => false,
        // Work that was cleaned away without a merge is gone, and must be done again.
        Situation::Settled => !facts.is_cleaned || facts.is_merged,
        Situation::EditedIntent if facts.is_finished => facts.has_unmerged_commits,
        Situation::EditedIntent | Situation::SameWork => !facts.is_cleaned,
    }
}

/// Removes the run that this start continues from `startup.state`, and locks it.
pub(super) fn take_from_state(startup: &mut Startup, intent: &Intent) -> Result<Option<LockedRun>> {
    let Startup {
        project,
        state,
        settings,
        ..
    } = startup;
    let Some(position) = state
        .runs
        .iter()
        .rposition(|run| has_same_files(project, run))
    else {
        return Ok(None);
    };
    let facts = gather_facts(project, &state.runs[position], intent, &settings.flags)?;
    if !should_continue(facts) {
        return Ok(None);
    }
    let mut run = state.runs.remove(position);
    restart_if_empty(project, state, &mut run)?;
    let lock = project.store().lock_run(&run.feature)?;
    Ok(Some(LockedRun { run, lock }))
}

/// Whether `run` has the project's intent files and folder. If the user named a run, it must be that one.
fn has_same_files(project: &Project, run: &Run) -> bool {
    let wanted = project.feature.as_ref();
    wanted.is_none_or(|name| *name == run.feature)
        && run.input.intents == project.intents
        && run.git.prefix == project.prefix()
}

fn gather_facts(project: &Project, run: &Run, intent: &Intent, given: &Options) -> Result<Facts> {
    let work = project.work_of(run);
    let is_finished = run.status.is_finished();
    let has_feedback = project.store().inbox(&run.feature).has_feedback();
    let flags = given.clone().or(run.input.options.clone());
    let situation = if is_finished && !has_feedback && work.was_undone()? && !work.has_hand_edits()
    {
        Situation::Undone
    } else if is_settled(project, run, intent, &flags) {
        Situation::Settled
    } else if run.input.intent_texts == intent.files || has_feedback {
        Situation::SameWork
    } else if run.title == intent.title || shares_a_requirement(run, intent) {
        Situation::EditedIntent
    } else {
        Situation::UnrelatedIntent
    };
    Ok(Facts {
        situation,
        is_finished,
        is_cleaned: run.git.cleaned,
        is_merged: run.git.merged,
        has_unmerged_commits: is_finished && work.has_unmerged_commits()?,
    })
}

fn shares_a_requirement(run: &Run, intent: &Intent) -> bool {
    run.intent().is_ok_and(|old| {
        let mut requirements = old.requirements.iter();
        requirements.any(|requirement| intent.requirements.contains(requirement))
    })
}

/// Whether `run` is finished, nothing new is asked of it, and its verdicts still describe its branch.
pub(super) fn is_settled(project: &Project, run: &Run, intent: &Intent, flags: &Options) -> bool {
    let work = project.work_of(run);
    if !run.status.is_finished() || work.is_behind().unwrap_or(true) {
        return false;
    }
    let asks_for_the_same = run.input.intent_texts == intent.files
        && flags.holdout == run.input.options.holdout
        && flags.score == run.input.options.score;
    if !asks_for_the_same {
        return false;
    }
    if run.git.cleaned {
        return true;
    }
    !branch_has_moved(project, run)
        && !work.has_hand_edits()
        && project.store().inbox(&run.feature).is_empty()
        && labels_give_same_requirements(project, run)
}

fn branch_has_moved(project: &Project, run: &Run) -> bool {
    let Ok(repository) = project.git() else {
        return false;
    };
    let tip = Branch::for_run(repository, run).tip();
    tip.is_some_and(|tip| tip.to_string() != run.git.head)
}

/// The user may have corrected the labels of the intent's blocks, and so changed what the requirements are.
fn labels_give_same_requirements(project: &Project, run: &Run) -> bool {
    let Ok(intent) = project.runs().intent_of(run) else {
        return false;
    };
    if intent.undecided.is_empty() || !project.run_file(run, Labels::FILE).exists() {
        return true;
    }
    let current = intent.requirements.iter().map(|one| &one.text);
    let reported = run.results.requirements.iter().map(|one| &one.text);
    current.eq(reported)
}

/// A run that has made nothing yet restarts from the user's latest commit.
fn restart_if_empty(project: &Project, state: &State, run: &mut Run) -> Result<()> {
    let has_work = run.git.base != run.git.head || project.work_of(run).has_hand_edits();
    if run.status.is_finished() || has_work {
        return Ok(());
    }
    let tip = Branch::for_run(project.git()?, run).tip();
    if tip.is_none_or(|tip| tip.to_string() != run.git.head) {
        return Ok(());
    }
    let Some(start) = project.starting_point()? else {
        return Ok(());
    };
    let start = start.to_string();
    let must_stay = project.start.is_none() && builds_on_unmerged_run(run, state);
    if start != run.git.base && !must_stay {
        run.git.branch_still_at = Some(run.git.head.clone());
        run.git.head = start.clone();
        run.git.base = start;
    }
    Ok(())
}

fn builds_on_unmerged_run(run: &Run, state: &State) -> bool {
    state.runs.iter().any(|other| {
        other.git.head == run.git.base && other.git.head != other.git.base && !other.git.merged
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_run_is_continued_only_while_its_work_is_wanted_and_there() {
        use Situation::*;
        let table = [
            (Undone, "finished merged", false),
            (Settled, "finished has-commits", true),
            (Settled, "finished merged cleaned", true),
            (Settled, "finished cleaned", false),
            (SameWork, "", true),
            (SameWork, "finished merged", true),
            (SameWork, "finished merged cleaned", false),
            (EditedIntent, "", true),
            (EditedIntent, "cleaned", false),
            (EditedIntent, "finished has-commits", true),
            (EditedIntent, "finished merged", false),
            (UnrelatedIntent, "", false),
            (UnrelatedIntent, "finished has-commits", false),
        ];
        for (situation, run, expected) in table {
            let facts = Facts {
                situation,
                is_finished: run.contains("finished"),
                is_cleaned: run.contains("cleaned"),
                is_merged: run.contains("merged"),
                has_unmerged_commits: run.contains("has-commits"),
            };
            assert_eq!(should_continue(facts), expected, "{facts:?}");
        }
    }

    #[test]
    fn a_run_builds_on_another_only_if_that_has_unmerged_commits() {
        let run_between = |base: &str, head: &str| {
            let mut run = Run::default();
            run.git.base = base.to_owned();
            run.git.head = head.to_owned();
            run
        };
        // The other run's base and head, and whether it is merged.
        let table = [
            ("a", "b", false, true),
            ("a", "b", true, false),
            ("b", "b", false, false),
            ("a", "c", false, false),
        ];
        for (base, head, is_merged, expected) in table {
            let mut other = run_between(base, head);
            other.git.merged = is_merged;
            let state = State {
                runs: vec![other],
                ..State::default()
            };
            let found = builds_on_unmerged_run(&run_between("b", "b"), &state);
            assert_eq!(found, expected, "{base}..{head}");
        }
    }
}
