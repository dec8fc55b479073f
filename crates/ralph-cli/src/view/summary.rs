//! The summary of a run, which `ralph status` prints and with which a run ends.

use ralph_core::{
    Handover, Project, RequirementReport, Run, Status, Verdict, now_in_millis, one_line, plural,
};

use super::activity::describe_now;
use super::format::{command_table, format_duration, indent};
use super::hints::aim_hints;
use super::next_commands::{NextCommand, next_commands};
use super::one_screen::{self, Line, Rank};
use crate::now::Now;
use crate::terminal::{ScreenSize, Tone, paint};

/// For example "done: 2 verified". The text is not coloured, and not yet safe to print.
pub(crate) fn status_line(run: &Run) -> String {
    format!("{}: {}", run.status.name(), run.headline())
}

pub(crate) fn run_summary(project: &Project, run: &Run) -> String {
    Summary::of_run(project, run).into_text()
}

pub(crate) fn run_summary_for_screen(project: &Project, run: &Run, screen: ScreenSize) -> String {
    let mut summary = Summary::of_run(project, run);
    let removed = one_screen::fit(&mut summary.lines, screen);
    if removed > 0 {
        let note = format!(
            "`ralph status --full` shows {}.",
            plural(removed, "more line")
        );
        summary.add(
            Rank::Essential,
            Tone::Faint,
            aim_hints(project, &run.feature, &note),
        );
    }
    summary.into_text()
}

/// What the user can paste into a shell to see the run's work, if that is an app.
pub(crate) fn command_to_open_app(project: &Project, run: &Run) -> Option<String> {
    let command = run.results.start_command.as_ref()?;
    let folder = if run.git.merged {
        project.root()
    } else if run.git.cleaned || run.git.commits.is_empty() {
        return None;
    } else {
        &run.git.worktree
    };
    let folder = folder.join(&run.git.prefix);
    if folder == project.environment().folder {
        return Some(command.clone());
    }
    let folder = folder.to_string_lossy();
    Some(format!(
        "cd {} && {command}",
        shell_words::quote(folder.trim_end_matches('/'))
    ))
}

/// What a summary shows that is not in the run's own record.
#[derive(Default)]
struct Surroundings {
    now: Option<Now>,
    open_command: Option<String>,
    next: Vec<NextCommand>,
}

#[derive(Default)]
struct Summary {
    lines: Vec<Line>,
}

impl Summary {
    fn of_run(project: &Project, run: &Run) -> Self {
        let mut run = run.clone();
        run.reason = run
            .reason
            .map(|reason| aim_hints(project, &run.feature, &reason));
        let surroundings = Surroundings {
            now: Now::load(project, &run),
            open_command: command_to_open_app(project, &run),
            next: next_commands(project, &run),
        };
        Self::new(&run, &surroundings)
    }

    fn new(run: &Run, surroundings: &Surroundings) -> Self {
        let mut summary = Self::default();
        summary.add_headline(run);
        for (number, requirement) in (1..).zip(&run.results.requirements) {
            summary.add_requirement(number, requirement);
        }
        summary.add_discussion(run);
        summary.add_warnings(run);
        summary.add_scores(run);
        summary.add_totals(run);
        if run.status.is_finished() {
            summary.add_how_to_try(run, surroundings.open_command.as_deref());
        } else {
            summary.add_unfinished_work(run, surroundings.now.as_ref());
        }
        summary.add_next_commands(&surroundings.next);
        summary
    }

    fn into_text(self) -> String {
        Vec::from_iter(self.lines.into_iter().map(|line| line.text)).join("\n")
    }

    fn add(&mut self, rank: Rank, tone: Tone, text: String) {
        for line in text.lines() {
            self.add_painted(rank, paint(tone, line));
        }
    }

    fn add_painted(&mut self, rank: Rank, text: String) {
        self.lines.push(Line { rank, text });
    }

    fn add_warning(&mut self, text: String) {
        self.add(Rank::Detail, Tone::Warn, format!("  {text}"));
    }

    fn add_headline(&mut self, run: &Run) {
        let tone = match run.status {
            Status::Done => Tone::Good,
            Status::Stuck | Status::Failed => Tone::Bad,
            _ => Tone::Warn,
        };
        let status = paint(tone, run.status.name());
        let headline = paint(Tone::Strong, &run.headline());
        self.add_painted(Rank::Essential, format!("{status}: {headline}"));
        for question in run.open_questions() {
            self.add(
                Rank::Essential,
                Tone::Strong,
                format!("  The model asks: {question}"),
            );
        }
        if let Some(reason) = &run.reason
            && !run.status.is_finished()
        {
            self.add(
                Rank::NeedsTheUser,
                Tone::Plain,
                format!("  The run ended early: {reason}"),
            );
        }
    }

    fn add_requirement(&mut self, number: usize, requirement: &RequirementReport) {
        let (rank, mark) = match requirement.verdict {
            Verdict::Verified | Verdict::Accepted => (Rank::Settled, paint(Tone::Good, "✓")),
            Verdict::Unverified => (Rank::NeedsTheUser, paint(Tone::Warn, "?")),
            Verdict::Failing => (Rank::NeedsTheUser, paint(Tone::Bad, "✗")),
            Verdict::Open => (Rank::Detail, paint(Tone::Faint, "·")),
        };
        let mut line = format!("  {mark} {number}. {}", one_line(&requirement.text, 90));
        let basis = match requirement.verdict {
            Verdict::Accepted => "accepted by you",
            _ => &requirement.basis,
        };
        if !basis.is_empty() {
            line += &paint(Tone::Faint, &format!(" ({})", one_line(basis, 400)));
        }
        self.add_painted(rank, line);
        if !requirement.verdict.is_settled() {
            self.add_disagreement(requirement);
        }
    }

    fn add_disagreement(&mut self, requirement: &RequirementReport) {
        for disputed in &requirement.disputed_inputs {
            let text = format!(
                "      For {}\n        the check wants {}\n        the code gives  {}",
                one_line(&disputed.input, 200),
                one_line(&disputed.checks_answer, 200),
                one_line(&disputed.codes_answer, 200)
            );
            self.add(Rank::Detail, Tone::Plain, text);
        }
        if requirement.disputed_inputs.is_empty()
            && let Some(output) = &requirement.disagreement
        {
            let text = format!("      The check printed: {}", one_line(output, 400));
            self.add(Rank::Detail, Tone::Plain, text);
        }
        if let Some(objection) = &requirement.objection {
            let text = format!("      The model objects to this check: {objection}");
            self.add(Rank::Detail, Tone::Faint, text);
        }
    }

    fn add_discussion(&mut self, run: &Run) {
        let Some(discussion) = &run.results.discussion else {
            return;
        };
        self.add(
            Rank::Detail,
            Tone::Plain,
            format!("  Asked: {}", discussion.asked),
        );
        for proposal in &discussion.turned_down {
            self.add(
                Rank::Detail,
                Tone::Plain,
                format!("  Turned down: {proposal}"),
            );
        }
    }

    fn add_warnings(&mut self, run: &Run) {
        for concern in run.results.open_concerns() {
            self.add(Rank::NeedsTheUser, Tone::Warn, format!("  {concern}"));
        }
        for concern in run.results.accepted_concerns() {
            self.add(
                Rank::Settled,
                Tone::Plain,
                format!("  Accepted by you: {concern}"),
            );
        }
        for finding in run.open_findings() {
            self.add_warning(format!(
                "The model's review found a possible fault in {finding}"
            ));
        }
        for warning in run.results.page_warnings() {
            self.add_warning(warning);
        }
        for test in &run.results.flaky {
            self.add_warning(format!("Flaky before the run: {test}"));
        }
        for tests in &run.results.old_failures {
            self.add_warning(format!("Not passing before or after the run: {tests}"));
        }
        for caveat in &run.results.caveats {
            self.add_warning(format!("Note: {caveat}"));
        }
    }

    /// The results of `--score`, `--holdout` and `--probe`.
    fn add_scores(&mut self, run: &Run) {
        let mut lines = Vec::new();
        if let Some(scoring) = &run.input.options.score
            && let Some(best) = run.results.scores.iter().rfind(|entry| entry.accepted)
        {
            lines.push(format!("Score: {} (target {})", best.score, scoring.target));
        }
        if let Some(last) = run.results.holdout_runs.last() {
            let counts = format!("{} of {}", last.passed, last.total);
            let tries = plural(run.results.holdout_runs.len(), "time");
            lines.push(format!(
                "Holdout: {counts} hidden examples pass (tried {tries})"
            ));
        }
        if let Some(gap) = run.results.probe_gap {
            let meaning = "the share of examples that pass, minus the share of probes that pass";
            lines.push(format!("Probe gap: {gap:.2} ({meaning})"));
        }
        self.add(Rank::NeedsTheUser, Tone::Plain, lines.join("\n"));
    }

    fn add_totals(&mut self, run: &Run) {
        let commits = plural(run.git.commits.len(), "commit");
        let place = if run.git.merged { "merged from" } else { "on" };
        let iterations = plural(run.activity.iteration as usize, "iteration");
        let time = format_duration(run.working_millis());
        let text = format!("{commits} {place} {}; {iterations}, {time}", run.git.branch);
        self.add(Rank::Essential, Tone::Plain, text);
    }

    fn add_how_to_try(&mut self, run: &Run, open_command: Option<&str>) {
        if let Some(command) = open_command {
            self.add(
                Rank::Essential,
                Tone::Plain,
                format!("Open the app: {command}"),
            );
        } else if !run.git.merged && !run.git.cleaned && !run.git.commits.is_empty() {
            let text = format!("Try it in {}", run.git.worktree.display());
            self.add(Rank::Essential, Tone::Plain, text);
        }
    }

    fn add_unfinished_work(&mut self, run: &Run, now: Option<&Now>) {
        if let Some(step) = &run.activity.current_step {
            self.add(
                Rank::Essential,
                Tone::Plain,
                format!("Current step: {step}"),
            );
        }
        if let Some(now) = now {
            let time = format_duration(now_in_millis().saturating_sub(now.since));
            let text = format!("Now, for {time}: {}", describe_now(now));
            self.add(Rank::Essential, Tone::Plain, text);
        }
        if run.status != Status::Running
            && let Some(handover) = &run.handover
        {
            self.add_handover(handover);
        }
        if !run.git.cleaned {
            let text = format!("Worktree: {}", run.git.worktree.display());
            self.add(Rank::Essential, Tone::Plain, text);
        }
    }

    fn add_handover(&mut self, handover: &Handover) {
        self.add(Rank::Detail, Tone::Plain, indent(&handover.failure, 2));
        if let Some(doubt) = &handover.doubt {
            self.add(Rank::NeedsTheUser, Tone::Warn, doubt.clone());
        }
        if let Some(patch) = &handover.best_attempt {
            self.add(
                Rank::Essential,
                Tone::Plain,
                format!("Best attempt: {}", patch.display()),
            );
        }
    }

    fn add_next_commands(&mut self, next: &[NextCommand]) {
        self.add_painted(Rank::Essential, "Next:".to_owned());
        let rows = Vec::from_iter(next.iter().map(|next| [&*next.command, next.purpose]));
        for line in command_table(&rows) {
            self.add_painted(Rank::Essential, line);
        }
    }
}

#[cfg(test)]
mod tests {
    use ralph_core::Commit;
    use serde_json::json;

    use super::*;
    use crate::view::next_commands::choose_commands;

    fn run_with(status: Status, verdict: &str, basis: &str) -> Run {
        let requirement =
            json!({ "text": "It greets.", "verdict": verdict, "basis": basis, "evidence": [] });
        let mut run = Run::default();
        run.status = status;
        run.results.requirements = vec![serde_json::from_value(requirement).unwrap()];
        run.git.branch = "ralph/greet".into();
        run.git.worktree = "/worktree".into();
        run.activity.iteration = 2;
        run.updated = 75_000;
        run
    }

    fn summary(run: &Run) -> String {
        let surroundings = Surroundings {
            next: choose_commands(run, !run.git.commits.is_empty()),
            ..Surroundings::default()
        };
        console::strip_ansi_codes(&Summary::new(run, &surroundings).into_text()).into_owned()
    }

    #[test]
    fn a_finished_run_says_how_to_try_and_merge_it() {
        let mut run = run_with(Status::Done, "verified", "by your example");
        run.git.commits.push(Commit {
            id: "1234567".into(),
            subject: "Greet".into(),
            iteration: 1,
        });
        insta::assert_snapshot!(summary(&run), @r#"
        done: 1 verified
          ✓ 1. It greets. (by your example)
        1 commit on ralph/greet; 2 iterations, 1m 15s
        Try it in /worktree
        Next:
          ralph ui                 see it all in your browser
          ralph diff               read the changes
          ralph merge              merge them into your checkout
          ralph revise "a change"  ask for more work
        "#);
    }

    #[test]
    fn an_unfinished_run_says_why_it_ended_and_what_fails() {
        let mut run = run_with(Status::Limit, "open", "");
        run.reason = Some("the time limit was reached".into());
        run.activity.current_step = Some("Greet".into());
        let handover = run.handover.insert(Handover::default());
        handover.failure = "Expected: Hello".into();
        handover.best_attempt = Some("/best.patch".into());
        insta::assert_snapshot!(summary(&run), @r"
        limit: 0 verified, 1 not done yet
          The run ended early: the time limit was reached
          · 1. It greets.
        0 commits on ralph/greet; 2 iterations, 1m 15s
        Current step: Greet
          Expected: Hello
        Best attempt: /best.patch
        Worktree: /worktree
        Next:
          ralph resume  continue the run
          ralph diff    read the changes
        ");
    }
}
