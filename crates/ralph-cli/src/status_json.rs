//! A run's status as JSON, for `status --json`, `runs --json` and `on_finish`.
//!
//! Scripts rely on the keys. Add new ones, but never change one.

use ralph_core::{Project, Result, Run};
use serde_json::{Value, json};

pub(crate) fn for_all_runs(project: &Project) -> Result<Value> {
    let runs = project.runs().all()?;
    Ok(runs.iter().map(|run| for_run(project, run)).collect())
}

pub(crate) fn for_run(project: &Project, run: &Run) -> Value {
    json!({
        "status": run.status,
        "feature": run.feature,
        "branch": run.branch,
        "iteration": run.iteration,
        "current_step": run.current_step,
        "last_test_result": run.last_test_result,
        "pid": run.pid,
        "state_file": project.state_file().to_string_lossy(),
        "worktree": run.worktree.to_string_lossy(),
        "log_file": project.run_file(run, "events.jsonl").to_string_lossy(),
        "plan_file": project.run_file(run, "plan.md").to_string_lossy(),
        "headline": run.headline(),
        "reason": run.reason,
        "requirements": run.requirements,
        "commits": run.commits,
        "context": { "used": run.context_used, "window": run.context_window },
        "scores": run.scores,
        "holdout_runs": run.holdout_runs,
        "probe_gap": run.probe_gap,
        "unguarded": run.unguarded,
        "old_failures": run.old_failures,
        "notices": run.notices,
        "issue": run.issue(),
        "questions": run.open_questions().collect::<Vec<_>>(),
        "caveats": run.caveats,
        "flaky": run.flaky,
        "handover": run.handover,
        "merged": run.merged,
        "start_command": run.start_command,
    })
}
