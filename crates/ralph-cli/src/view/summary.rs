//! How a run stands, and what to type next.

use ralph_core::{Project, Run, Status, Verdict, one_line, plural};

use crate::terminal::{Tone, indented, paint, span};

/// Each with what it does.
pub(crate) fn next_commands(project: &Project, run: &Run) -> Vec<(&'static str, &'static str)> {
    let can_merge = project.work_of(run).has_unmerged_commits().unwrap_or(false);
    let handover = run.handover.as_ref();
    let has_an_attempt = handover.is_some_and(|handover| handover.best_attempt.is_some());
    match run.status {
        Status::Running => vec![("ralph logs -f", "follow it"), ("ralph stop", "end it")],
        _ if run.cleaned => vec![("ralph start", "begin a new run")],
        Status::Done | Status::Unverified if can_merge => {
            vec![
                ("ralph diff", "read the work"),
                ("ralph merge", "take it"),
                ("ralph revise \"a change\"", "ask for more"),
                ("ralph report", "see how it went"),
            ]
        }
        Status::Done | Status::Unverified => {
            vec![
                ("ralph report", "see how it went"),
                ("ralph clean", "remove its worktree and branch"),
            ]
        }
        _ if run.open_questions().next().is_some() => {
            vec![
                (
                    "ralph revise \"your answer\"",
                    "answer with a requirement, and go on",
                ),
                ("ralph steer \"your answer\"", "or answer with a hint; then"),
                ("ralph resume", "go on"),
            ]
        }
        Status::Stuck => {
            vec![
                (
                    "ralph steer \"a hint\"",
                    "or edit the intent or the worktree; then",
                ),
                ("ralph resume", "go on"),
            ]
        }
        _ if can_merge || has_an_attempt => vec![
            ("ralph resume", "go on"),
            ("ralph diff", "read the work so far"),
        ],
        _ => vec![("ralph resume", "go on")],
    }
}

pub(crate) fn summary(project: &Project, run: &Run) -> String {
    let tone = match run.status {
        Status::Done => Tone::Good,
        Status::Stuck | Status::Failed => Tone::Bad,
        _ => Tone::Warn,
    };
    let plain = |text: String| paint(Tone::Plain, &text);
    let mut lines = vec![format!(
        "{}: {}",
        paint(tone, run.status.name()),
        paint(Tone::Strong, &run.headline())
    )];
    lines.extend(
        run.open_questions()
            .map(|question| paint(Tone::Strong, &format!("  The model asks: {question}"))),
    );
    lines.extend(
        run.reason
            .as_ref()
            .filter(|_| !run.status.is_finished())
            .map(|reason| plain(format!("  ({reason})"))),
    );
    for requirement in &run.requirements {
        let (tone, mark) = match requirement.verdict {
            Verdict::Verified => (Tone::Good, "✓"),
            Verdict::Unverified => (Tone::Warn, "?"),
            Verdict::Failing => (Tone::Bad, "✗"),
            Verdict::Open => (Tone::Faint, "·"),
        };
        let basis = if requirement.basis.is_empty() {
            String::new()
        } else {
            paint(
                Tone::Faint,
                &format!(" ({})", one_line(&requirement.basis, 400)),
            )
        };
        lines.push(format!(
            "  {} {}{basis}",
            paint(tone, mark),
            one_line(&requirement.text, 90)
        ));
        lines.extend(
            requirement
                .disagreement
                .as_ref()
                .map(|failure| paint(Tone::Faint, &indented(failure, 6))),
        );
        if let Some(objection) = &requirement.objection {
            lines.push(paint(
                Tone::Faint,
                &format!("      The coder objects: {objection}"),
            ));
        }
    }
    lines.extend(
        run.open_findings()
            .into_iter()
            .map(|finding| paint(Tone::Warn, &format!("  The spec review doubts {finding}"))),
    );
    lines.extend(
        run.flaky
            .iter()
            .map(|name| paint(Tone::Warn, &format!("  Flaky before the run: {name}"))),
    );
    lines.extend(
        run.unguarded
            .iter()
            .map(|suite| paint(Tone::Warn, &format!("  Could not run {suite}"))),
    );
    lines.extend(run.old_failures.iter().map(|tests| {
        paint(
            Tone::Warn,
            &format!("  Not passing before or after: {tests}"),
        )
    }));
    lines.extend(
        run.caveats
            .iter()
            .map(|caveat| paint(Tone::Warn, &format!("  Note: {caveat}"))),
    );
    let best = run
        .scores
        .iter()
        .rfind(|entry| entry.accepted)
        .zip(run.options.score.as_ref());
    lines.extend(
        best.map(|(entry, scoring)| format!("Score: {} of {}", entry.score, scoring.target)),
    );
    lines.extend(run.holdout_runs.last().map(|last| {
        format!(
            "Holdout: {} of {} pass, after {}",
            last.passed,
            last.total,
            plural(run.holdout_runs.len(), "run")
        )
    }));
    lines.extend(run.probe_gap.map(|gap| format!("Probe gap: {gap:.2}")));
    let place = if run.merged { "merged from" } else { "on" };
    lines.push(plain(format!(
        "{} {place} {}; {}, {}",
        plural(run.commits.len(), "commit"),
        run.branch,
        plural(run.iteration as usize, "iteration"),
        span(run.updated.saturating_sub(run.started))
    )));
    if !run.status.is_finished() {
        lines.extend(
            run.current_step
                .as_ref()
                .map(|step| plain(format!("Step: {step}"))),
        );
        lines.extend((run.status == Status::Running).then(|| {
            format!(
                "Context: {}",
                super::gauge(run.context_used, run.context_window)
            )
        }));
        if let Some(handover) = run
            .handover
            .as_ref()
            .filter(|_| run.status != Status::Running)
        {
            lines.push(plain(indented(&handover.failure, 2)));
            lines.extend(
                handover
                    .doubt
                    .as_ref()
                    .map(|doubt| paint(Tone::Warn, doubt)),
            );
            lines.extend(
                handover
                    .best_attempt
                    .as_ref()
                    .map(|path| plain(format!("Best attempt: {}", path.display()))),
            );
        }
        lines
            .extend((!run.cleaned).then(|| plain(format!("Worktree: {}", run.worktree.display()))));
    } else if !run.merged && !run.cleaned && !run.commits.is_empty() {
        let how = run
            .start_command
            .as_ref()
            .map(|command| format!(", with: {command}"))
            .unwrap_or_default();
        lines.push(plain(format!("Try it in {}{how}", run.worktree.display())));
    }
    let commands = next_commands(project, run)
        .into_iter()
        .map(|(command, does)| {
            format!(
                "\n  {}  {does}",
                paint(Tone::Strong, &format!("{command:13}"))
            )
        });
    format!(
        "{}\nNext:{}",
        lines.join("\n"),
        commands.collect::<String>()
    )
}
