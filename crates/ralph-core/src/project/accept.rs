//! `ralph accept`: records that the user has checked what Ralph could not.

use std::collections::BTreeSet;
use std::path::Path;

use git2::Oid;

use super::Project;
use crate::{Error, Result, Run, Verdict, plural};

/// Accepts the requirements with these `numbers`, counted from 1. With none, it accepts all that is left to check.
/// Returns the run as it is afterwards.
pub fn accept(project: &Project, numbers: &[usize]) -> Result<Run> {
    let name = project.runs().latest_as_stored()?.feature;
    let lock = project.store().lock_run(&name)?;
    // The run may have changed before the lock was taken.
    let project = project.clone().with_run(Some(name));
    let mut run = project.runs().latest_as_stored()?;

    let checked_tree = unchanged_tree(&project, &run)?;
    let texts = if numbers.is_empty() {
        all_left_to_check(&run)?
    } else {
        numbered_requirements(&run, numbers)?
    };
    run.results.accept(&checked_tree.to_string(), texts);
    if run.status.is_finished() {
        run.status = run.results.done_or_unverified();
    }
    project.store().save(&run, &lock)?;
    project.runs().refresh(run)
}

/// The tree that Ralph checked. It fails if the user may have been looking at other code.
fn unchanged_tree(project: &Project, run: &Run) -> Result<Oid> {
    let git = project.git()?;
    let work = project.work_of(run);
    let tree = git.find_commit(run.git.head.parse()?)?.tree()?;
    if git.find_commit(work.tip()?)?.tree_id() != tree.id() {
        return Err(Error::setup(
            "the run's branch has moved since it was checked",
            "Run `ralph resume` to check it again.",
        ));
    }
    // New files do not count, since an app that the user tries may store its data there.
    let mut edits = work.hand_edits().into_iter();
    if let Some(path) = edits.find(|path| tree.get_path(Path::new(path)).is_ok()) {
        return Err(Error::setup(
            format!(
                "{} has an edit that is not committed",
                run.git.worktree.join(path).display()
            ),
            "Run `ralph resume` to commit and check it, or undo the edit.",
        ));
    }
    Ok(tree.id())
}

fn all_left_to_check(run: &Run) -> Result<BTreeSet<String>> {
    if !run.status.is_finished() {
        return Err(Error::setup(
            format!("the run has not finished ({})", run.headline()),
            "Continue with `ralph resume`, or take it as it is with `ralph merge`.",
        ));
    }
    let mut texts = BTreeSet::from_iter(run.results.open_concerns());
    for report in &run.results.requirements {
        if report.verdict == Verdict::Unverified {
            texts.insert(report.text.clone());
        }
    }
    Ok(texts)
}

fn numbered_requirements(run: &Run, numbers: &[usize]) -> Result<BTreeSet<String>> {
    let reports = &run.results.requirements;
    let mut texts = BTreeSet::new();
    for number in numbers {
        let Some(report) = number.checked_sub(1).and_then(|index| reports.get(index)) else {
            let count = plural(reports.len(), "requirement");
            return Err(Error::setup(
                format!("there is no requirement {number}: the run has {count}"),
                "`ralph status` shows their numbers.",
            ));
        };
        if matches!(report.verdict, Verdict::Failing | Verdict::Open) {
            return Err(Error::setup(
                format!("the work on requirement {number} is not finished"),
                "Continue with `ralph resume`, or take the run as it is with `ralph merge`.",
            ));
        }
        texts.insert(report.text.clone());
    }
    Ok(texts)
}
