//! Suggests what the user could type next, for the summary and the report.

use std::borrow::Cow;

use ralph_core::{Project, Run, Status};
use serde::Serialize;

use super::hints::{aim_command, has_several_runs};

#[derive(Clone, Serialize)]
pub(crate) struct NextCommand {
    pub command: Cow<'static, str>,
    pub purpose: &'static str,
}

const fn suggest(command: &'static str, purpose: &'static str) -> NextCommand {
    NextCommand {
        command: Cow::Borrowed(command),
        purpose,
    }
}

const FOLLOW: NextCommand = suggest("ralph logs -f", "follow the run");
const STOP: NextCommand = suggest("ralph stop", "stop the run");
const START: NextCommand = suggest("ralph start", "begin a new run");
const DIFF: NextCommand = suggest("ralph diff", "read the changes");
const MERGE: NextCommand = suggest("ralph merge", "merge them into your checkout");
const REVISE: NextCommand = suggest("ralph revise \"a change\"", "ask for more work");
const UI: NextCommand = suggest("ralph ui", "see it all in your browser");
const ACCEPT: NextCommand = suggest("ralph accept", "say that you have checked the rest");
const CLEAN: NextCommand = suggest("ralph clean", "remove the run's worktree and branch");
const RESUME: NextCommand = suggest("ralph resume", "continue the run");
const STEER: NextCommand = suggest(
    "ralph steer \"a hint\"",
    "give a hint, or edit the intent or the worktree; then resume",
);
const ANSWER_BY_REVISING: NextCommand = suggest(
    "ralph revise \"your answer\"",
    "answer with a requirement, and continue",
);
const ANSWER_BY_STEERING: NextCommand = suggest(
    "ralph steer \"your answer\"",
    "or answer with a hint; then resume",
);

pub(crate) fn next_commands(project: &Project, run: &Run) -> Vec<NextCommand> {
    let has_unmerged_commits = project.work_of(run).has_unmerged_commits().unwrap_or(false);
    let mut commands = choose_commands(run, has_unmerged_commits);
    if has_several_runs(project) {
        for next in &mut commands {
            next.command = aim_command(&next.command, &run.feature).into();
        }
    }
    commands
}

pub(super) fn choose_commands(run: &Run, has_unmerged_commits: bool) -> Vec<NextCommand> {
    let has_best_attempt = run
        .handover
        .as_ref()
        .is_some_and(|handover| handover.best_attempt.is_some());
    if run.status == Status::Running {
        vec![UI, FOLLOW, STOP]
    } else if run.git.cleaned {
        vec![START]
    } else if run.status.is_finished() {
        let mut commands = if has_unmerged_commits {
            vec![UI, DIFF, MERGE, REVISE]
        } else {
            vec![UI, REVISE, CLEAN]
        };
        if run.status == Status::Unverified {
            commands.insert(2, ACCEPT);
        }
        commands
    } else if run.open_questions().next().is_some() {
        vec![ANSWER_BY_REVISING, ANSWER_BY_STEERING, RESUME]
    } else if run.status == Status::Stuck {
        vec![STEER, RESUME]
    } else if has_unmerged_commits || has_best_attempt {
        vec![RESUME, DIFF]
    } else {
        vec![RESUME]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suggestions_fit_the_status_and_the_unmerged_commits() {
        let table = [
            (Status::Running, true, "ui logs stop"),
            (Status::Done, true, "ui diff merge revise"),
            (Status::Unverified, true, "ui diff accept merge revise"),
            (Status::Done, false, "ui revise clean"),
            (Status::Stuck, true, "steer resume"),
            (Status::Limit, true, "resume diff"),
            (Status::Stopped, false, "resume"),
        ];
        for (status, has_unmerged_commits, expected) in table {
            let mut run = Run::default();
            run.status = status;
            let commands = choose_commands(&run, has_unmerged_commits);
            let verbs: Vec<&str> = commands
                .iter()
                .filter_map(|next| next.command.split(' ').nth(1))
                .collect();
            assert_eq!(verbs.join(" "), expected, "{status:?}");
        }
    }
}
