//! `ralph clean`: removes what runs have left behind. Their commits and edits stay in git for 30 days.

use super::Project;
use crate::checks::{remove_folder, remove_jobs_folder};
use crate::workspace::{Branch, Snapshot};
use crate::{Result, Run};

const BACKUPS: &str = "refs/ralph/cleaned";
const DAYS_KEPT: u64 = 30;

/// What cleaning up `run` would lose, and how to save it. If that cannot be
/// found out, it returns the error as the warning.
pub fn what_cleaning_would_lose(project: &Project, run: &Run) -> Option<String> {
    find_unsaved_work(project, run)
        .unwrap_or_else(|error| Some(format!("{error}. Save what you need from there")))
}

fn find_unsaved_work(project: &Project, run: &Run) -> Result<Option<String>> {
    let feature = &run.feature;
    let branch = Branch::for_run(project.git()?, run);
    let is_being_revised = !run.input.revisions.is_empty() && !run.status.is_finished();
    if is_being_revised || project.store().inbox(feature).has_feedback() {
        return Ok(Some(format!(
            "it has feedback that is not worked in. Go on with `ralph resume --run {feature}`"
        )));
    }
    let has_commits = branch
        .tip()
        .is_some_and(|tip| tip.to_string() != run.git.base);
    if has_commits && !project.work_of(run).is_merged()? {
        return Ok(Some(format!(
            "it has commits that are not merged. Take them with `ralph merge --run {feature}`"
        )));
    }
    branch.relink_worktree()?;
    let Some(path) = branch.find_unsaved_file()? else {
        return Ok(None);
    };
    Ok(Some(format!(
        "it has edits in its worktree, such as {}. Commit or move them",
        run.git.worktree.join(path).display()
    )))
}

/// Removes the worktree, caches and branch of each run that `may_clean` agrees to. Its record and its log stay.
/// Returns the names of the runs that were cleaned.
pub fn clean_runs(
    project: &Project,
    may_clean: &mut dyn FnMut(&Run) -> bool,
) -> Result<Vec<String>> {
    let runs = project.runs().all()?;
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let mut cleaned = Vec::new();
    for listed in runs.into_iter().filter(|run| !run.git.cleaned) {
        let lock = match project.store().lock_run(&listed.feature) {
            Ok(lock) => lock,
            // A running run is skipped, so that the others can still be cleaned.
            Err(_) if has_other_runs_to_clean(project)? => continue,
            Err(error) => return Err(error),
        };
        // The run may have changed before the lock was taken.
        let mut run = project
            .clone()
            .with_run(Some(listed.feature))
            .runs()
            .latest()?;
        if may_clean(&run) {
            remove_leftovers(project, &run)?;
            run.git.cleaned = true;
            project.store().save(&run, &lock)?;
            cleaned.push(run.feature);
        }
    }
    delete_old_backups(project)?;
    Ok(cleaned)
}

/// A sentence that tells the user how to restore the cleaned run `feature`.
pub fn how_to_undo_cleaning(feature: &str) -> String {
    format!("For {DAYS_KEPT} days, `git branch {feature} {BACKUPS}/{feature}` brings it back.")
}

fn has_other_runs_to_clean(project: &Project) -> Result<bool> {
    if project.feature.is_some() {
        return Ok(false);
    }
    let runs = project.runs().all()?;
    Ok(runs.iter().any(|run| run.pid.is_none() && !run.git.cleaned))
}

fn remove_leftovers(project: &Project, run: &Run) -> Result<()> {
    let branch = Branch::for_run(project.git()?, run);
    back_up(project, run, &branch)?;
    let is_in_use = branch.is_checked_out_elsewhere().unwrap_or(true);
    branch.remove_worktree()?;
    if !is_in_use {
        branch.delete()?;
    }
    remove_jobs_folder(&run.git.sandbox_folder())?;
    if let Some(run_folder) = run.git.worktree.parent() {
        remove_folder(run_folder)?;
        if let Some(folder_of_all_runs) = run_folder.parent() {
            // This fails while another run of the repository has a folder there.
            let _ = std::fs::remove_dir(folder_of_all_runs);
        }
    }
    Ok(())
}

/// Stores the run's commits and the edits in its worktree under `BACKUPS`, in a commit with today's date.
fn back_up(project: &Project, run: &Run, branch: &Branch) -> Result<()> {
    let git = project.git()?;
    let Some(tip) = branch.tip() else {
        return Ok(());
    };
    let committed = Snapshot::from_commit(git, tip, "")?;
    // If the worktree cannot be read, only the commits are backed up.
    // `what_cleaning_would_lose` reports that error beforehand.
    let edited = branch.find_hand_edits(&committed).ok().flatten();
    let tree = git.find_tree(edited.unwrap_or(committed).id())?;
    let author = git2::Signature::now("Ralph", "ralph@localhost")?;
    let message = format!("Keep {} as it was before `ralph clean`\n", run.git.branch);
    let parent = git.find_commit(tip)?;
    let backup = git.commit(None, &author, &author, &message, &tree, &[&parent])?;
    let name = format!("{BACKUPS}/{}", run.feature);
    git.reference(&name, backup, true, "ralph clean")?;
    Ok(())
}

fn delete_old_backups(project: &Project) -> Result<()> {
    let oldest = (crate::clock::now_in_millis() / 1000).saturating_sub(DAYS_KEPT * 24 * 3600);
    for mut reference in project
        .git()?
        .references_glob(&format!("{BACKUPS}/*"))?
        .flatten()
    {
        if reference.peel_to_commit()?.time().seconds().unsigned_abs() < oldest {
            reference.delete()?;
        }
    }
    Ok(())
}
