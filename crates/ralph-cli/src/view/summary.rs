//! The summary of a run, which `ralph status` prints and with which a run ends.

use ralph_core::{Handover, Project, RequirementReport, Run, Status, Verdict, one_line, plural};

use super::format::{context_gauge, format_duration, indent};
use super::hints::aim_hints;
use super::next_commands::{NextCommand, next_commands};
use crate::terminal::{Tone, paint};

/// For example "done: 2 verified". The text is not coloured, and not yet safe to print.
pub(crate) fn status_line(run: &Run) -> String {
    format!("{}: {}", run.status.name(), run.headline())
}

pub(crate) fn run_summary(project: &Project, run: &Run) -> String {
    let mut run = run.clone();
    run.reason = run
        .reason
        .map(|reason| aim_hints(project, &run.feature, &reason));
    format_summary(&run, &next_commands(project, &run))
}

fn format_summary(run: &Run, next: &[NextCommand]) -> String {
    let mut summary = Summary::default();
    summary.add_headline(run);
    for requirement in &run.results.requirements {
        summary.add_requirement(requirement);
    }
    summary.add_discussion(run);
    summary.add_warnings(run);
    summary.add_scores(run);
    summary.add_totals(run);
    if run.status.is_finished() {
        summary.add_how_to_try(run);
    } else {
        summary.add_unfinished_work(run);
    }
    summary.add_next_commands(next);
    summary.lines.join("\n")
}

#[derive(Default)]
struct Summary {
    lines: Vec<String>,
}

impl Summary {
    fn add(&mut self, tone: Tone, text: String) {
        self.lines.push(paint(tone, &text));
    }

    fn add_headline(&mut self, run: &Run) {
        let tone = match run.status {
            Status::Done => Tone::Good,
            Status::Stuck | Status::Failed => Tone::Bad,
            _ => Tone::Warn,
        };
        let status = paint(tone, run.status.name());
        let headline = paint(Tone::Strong, &run.headline());
        self.lines.push(format!("{status}: {headline}"));
        for question in run.open_questions() {
            self.add(Tone::Strong, format!("  The model asks: {question}"));
        }
        if let Some(reason) = &run.reason
            && !run.status.is_finished()
        {
            self.add(Tone::Plain, format!("  The run ended early: {reason}"));
        }
    }

    fn add_requirement(&mut self, requirement: &RequirementReport) {
        let mark = match requirement.verdict {
            Verdict::Verified => paint(Tone::Good, "✓"),
            Verdict::Unverified => paint(Tone::Warn, "?"),
            Verdict::Failing => paint(Tone::Bad, "✗"),
            Verdict::Open => paint(Tone::Faint, "·"),
        };
        let mut line = format!("  {mark} {}", one_line(&requirement.text, 90));
        if !requirement.basis.is_empty() {
            line += &paint(
                Tone::Faint,
                &format!(" ({})", one_line(&requirement.basis, 400)),
            );
        }
        self.lines.push(line);
        if let Some(failure) = &requirement.disagreement {
            self.add(Tone::Faint, indent(failure, 6));
        }
        if let Some(objection) = &requirement.objection {
            self.add(
                Tone::Faint,
                format!("      The model objects to this check: {objection}"),
            );
        }
    }

    fn add_discussion(&mut self, run: &Run) {
        let Some(discussion) = &run.results.discussion else {
            return;
        };
        self.add(Tone::Plain, format!("  Asked: {}", discussion.asked));
        for proposal in &discussion.turned_down {
            self.add(Tone::Plain, format!("  Turned down: {proposal}"));
        }
    }

    fn add_warnings(&mut self, run: &Run) {
        for finding in run.open_findings() {
            self.add(
                Tone::Warn,
                format!("  The model's review found a possible fault in {finding}"),
            );
        }
        for test in &run.results.flaky {
            self.add(Tone::Warn, format!("  Flaky before the run: {test}"));
        }
        for tests in &run.results.unguarded {
            self.add(Tone::Warn, format!("  Could not run {tests}"));
        }
        for tests in &run.results.old_failures {
            self.add(
                Tone::Warn,
                format!("  Not passing before or after the run: {tests}"),
            );
        }
        for caveat in &run.results.caveats {
            self.add(Tone::Warn, format!("  Note: {caveat}"));
        }
    }

    /// The results of `--score`, `--holdout` and `--probe`.
    fn add_scores(&mut self, run: &Run) {
        if let Some(scoring) = &run.input.options.score
            && let Some(best) = run.results.scores.iter().rfind(|entry| entry.accepted)
        {
            self.add(
                Tone::Plain,
                format!("Score: {} (target {})", best.score, scoring.target),
            );
        }
        if let Some(last) = run.results.holdout_runs.last() {
            let counts = format!("{} of {}", last.passed, last.total);
            let tries = plural(run.results.holdout_runs.len(), "time");
            self.add(
                Tone::Plain,
                format!("Holdout: {counts} hidden examples pass (tried {tries})"),
            );
        }
        if let Some(gap) = run.results.probe_gap {
            let meaning = "the share of examples that pass, minus the share of probes that pass";
            self.add(Tone::Plain, format!("Probe gap: {gap:.2} ({meaning})"));
        }
    }

    fn add_totals(&mut self, run: &Run) {
        let commits = plural(run.git.commits.len(), "commit");
        let place = if run.git.merged { "merged from" } else { "on" };
        let iterations = plural(run.activity.iteration as usize, "iteration");
        let time = format_duration(run.updated.saturating_sub(run.started));
        self.add(
            Tone::Plain,
            format!("{commits} {place} {}; {iterations}, {time}", run.git.branch),
        );
    }

    fn add_how_to_try(&mut self, run: &Run) {
        if run.git.merged || run.git.cleaned || run.git.commits.is_empty() {
            return;
        }
        let mut line = format!("Try it in {}", run.git.worktree.display());
        if let Some(command) = &run.results.start_command {
            line += &format!(", with: {command}");
        }
        self.add(Tone::Plain, line);
    }

    fn add_unfinished_work(&mut self, run: &Run) {
        if let Some(step) = &run.activity.current_step {
            self.add(Tone::Plain, format!("Current step: {step}"));
        }
        if run.status == Status::Running {
            let gauge = context_gauge(run.activity.context_used, run.activity.context_window);
            self.add(Tone::Plain, format!("Context: {gauge}"));
        } else if let Some(handover) = &run.handover {
            self.add_handover(handover);
        }
        if !run.git.cleaned {
            self.add(
                Tone::Plain,
                format!("Worktree: {}", run.git.worktree.display()),
            );
        }
    }

    fn add_handover(&mut self, handover: &Handover) {
        self.add(Tone::Plain, indent(&handover.failure, 2));
        if let Some(doubt) = &handover.doubt {
            self.add(Tone::Warn, doubt.clone());
        }
        if let Some(patch) = &handover.best_attempt {
            self.add(Tone::Plain, format!("Best attempt: {}", patch.display()));
        }
    }

    fn add_next_commands(&mut self, next: &[NextCommand]) {
        self.lines.push("Next:".to_owned());
        let width = next
            .iter()
            .map(|next| next.command.len())
            .max()
            .unwrap_or(0);
        for NextCommand { command, purpose } in next {
            let command = paint(Tone::Strong, &format!("{command:width$}"));
            self.lines.push(format!("  {command}  {purpose}"));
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
        let next = choose_commands(run, !run.git.commits.is_empty());
        console::strip_ansi_codes(&format_summary(run, &next)).into_owned()
    }

    #[test]
    fn a_finished_run_says_how_to_try_and_merge_it() {
        let mut run = run_with(Status::Done, "verified", "by your example");
        run.results.start_command = Some("npm start".into());
        run.git.commits.push(Commit {
            id: "1234567".into(),
            subject: "Greet".into(),
            iteration: 1,
        });
        insta::assert_snapshot!(summary(&run), @r#"
        done: 1 verified
          ✓ It greets. (by your example)
        1 commit on ralph/greet; 2 iterations, 1m 15s
        Try it in /worktree, with: npm start
        Next:
          ralph diff               read the changes
          ralph merge              merge them into your checkout
          ralph revise "a change"  ask for more work
          ralph report             write a page with the details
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
          · It greets.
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
