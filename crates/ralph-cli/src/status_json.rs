//! A run's status as JSON, for `status --json`, `runs --json` and `on_finish`.
//!
//! Scripts rely on the keys. Add new ones, but never change one.

use ralph_core::{Project, Result, Run};
use serde_json::{Value, json};

use crate::now::Now;

pub(crate) fn for_all_runs(project: &Project) -> Result<Value> {
    let runs = project.runs().all()?;
    Ok(runs.iter().map(|run| for_run(project, run)).collect())
}

pub(crate) fn for_run(project: &Project, run: &Run) -> Value {
    json!({
        "status": run.status,
        "feature": run.feature,
        "branch": run.git.branch,
        "iteration": run.activity.iteration,
        "current_step": run.activity.current_step,
        "last_test_result": run.activity.last_test_result,
        "pid": run.pid,
        "state_file": project.state_file().to_string_lossy(),
        "worktree": run.git.worktree.to_string_lossy(),
        "log_file": project.run_file(run, "events.jsonl").to_string_lossy(),
        "plan_file": project.run_file(run, "plan.md").to_string_lossy(),
        "headline": run.headline(),
        "reason": run.reason,
        "requirements": run.results.requirements,
        "commits": run.git.commits,
        "context": { "used": run.activity.context_used, "window": run.activity.context_window },
        "scores": run.results.scores,
        "holdout_runs": run.results.holdout_runs,
        "probe_gap": run.results.probe_gap,
        "unguarded": run.results.unguarded,
        "old_failures": run.results.old_failures,
        "notices": run.results.notices,
        "issue": run.issue_number(),
        "questions": run.open_questions().collect::<Vec<_>>(),
        "caveats": run.results.caveats,
        "flaky": run.results.flaky,
        "handover": run.handover,
        "merged": run.git.merged,
        "cleaned": run.git.cleaned,
        "discussion": run.results.discussion.as_ref().map(|it| json!({ "asked": it.asked, "turned_down": it.turned_down })),
        "start_command": run.results.start_command,
        "pages": run.results.pages,
        "accepted_warnings": run.results.accepted_concerns(),
        "now": Now::load(project, run).map(|now| now.describe()),
    })
}
