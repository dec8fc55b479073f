//! Clearing up after runs. What cannot be proved safe elsewhere is kept.

use super::Project;
use crate::checks::{remove_folder, remove_jobs_folder};
use crate::workspace::{Branch, Snapshot};
use crate::{Result, Run};

const KEPT: &str = "refs/ralph/cleaned";
const DAYS_KEPT: u64 = 30;

impl Project {
    /// What cleaning up this run would lose, and how to save it. An error while looking is such a reason too.
    pub fn would_lose(&self, run: &Run) -> Option<String> {
        let look = || -> Result<Option<String>> {
            let branch = Branch::of(self.git()?, run);
            let is_revised = !run.revisions.is_empty() && !run.status.is_finished();
            if is_revised || self.store().has_feedback(&run.feature) {
                return Ok(Some(format!(
                    "it has feedback that is not worked in. Go on with `ralph resume --run {}`",
                    run.feature
                )));
            }
            if branch.tip().is_some_and(|tip| tip.to_string() != run.base) && !self.is_taken(run)? {
                return Ok(Some(format!(
                    "it has commits that are not merged. Take them with `ralph merge --run {}`",
                    run.feature
                )));
            }
            branch.relink()?;
            Ok(branch.unsaved_file()?.map(|path| {
                format!(
                    "it has edits in its worktree, such as {}. Commit or move them",
                    run.worktree.join(path).display()
                )
            }))
        };
        look().unwrap_or_else(|error| Some(format!("{error}. Save what you need from there")))
    }

    /// Removes the worktree, caches and branch of each run that `may_drop` agrees to; its record and log stay.
    /// A branch that one of the user's checkouts is on always stays.
    pub fn clean(&self, may_drop: &mut dyn FnMut(&Run) -> bool) -> Result<Vec<String>> {
        if self.runs()?.is_empty() {
            return Ok(Vec::new());
        }
        let mut cleaned = Vec::new();
        for listed in self.runs()?.into_iter().filter(|run| !run.cleaned) {
            let lock = match self.store().lock_run(&listed.feature) {
                // The others can be cleaned while one is alive.
                Err(_)
                    if self.feature.is_none()
                        && self
                            .runs()?
                            .iter()
                            .any(|run| run.pid.is_none() && !run.cleaned) =>
                {
                    continue;
                }
                lock => lock?,
            };
            let run = &mut self.clone().aimed_at(Some(listed.feature)).latest_run()?;
            if !may_drop(run) {
                continue;
            }
            let branch = Branch::of(self.git()?, run);
            self.keep(run, &branch)?;
            let is_in_use = branch.is_checked_out_elsewhere().unwrap_or(true);
            branch.remove_worktree()?;
            if !is_in_use {
                branch.delete()?;
            }
            remove_jobs_folder(&run.sandbox_folder())?;
            run.worktree.parent().map(remove_folder).transpose()?;
            // Goes only if this was the repository's last run.
            let _ = run.worktree.ancestors().nth(2).map(std::fs::remove_dir);
            run.cleaned = true;
            self.store().save(run, &lock)?;
            cleaned.push(run.feature.clone());
        }
        self.forget_old_work()?;
        Ok(cleaned)
    }

    /// Stores the run's commits and the edits in its worktree under `KEPT`, in a commit that bears today's date.
    fn keep(&self, run: &Run, branch: &Branch) -> Result<()> {
        let git = self.git()?;
        let Some(tip) = branch.tip() else {
            return Ok(());
        };
        let committed = Snapshot::of_commit(git, tip, "")?;
        // A worktree that cannot be read was asked about in `would_lose`.
        let tree = branch
            .hand_edits(&committed)
            .ok()
            .flatten()
            .unwrap_or(committed);
        let author = git2::Signature::now("Ralph", "ralph@localhost")?;
        let message = format!("Keep {} as it was before `ralph clean`\n", run.branch);
        let kept = git.commit(
            None,
            &author,
            &author,
            &message,
            &git.find_tree(tree.id())?,
            &[&git.find_commit(tip)?],
        )?;
        Ok(git
            .reference(
                &format!("{KEPT}/{}", run.feature),
                kept,
                true,
                "ralph clean",
            )
            .map(drop)?)
    }

    fn forget_old_work(&self) -> Result<()> {
        let oldest = (crate::event::now() / 1000).saturating_sub(DAYS_KEPT * 24 * 3600);
        for mut reference in self.git()?.references_glob(&format!("{KEPT}/*"))?.flatten() {
            if reference.peel_to_commit()?.time().seconds().unsigned_abs() < oldest {
                reference.delete()?;
            }
        }
        Ok(())
    }

    /// How to get back what `clean` removed of the run named `feature`.
    pub fn way_back(feature: &str) -> String {
        format!("For {DAYS_KEPT} days, `git branch {feature} {KEPT}/{feature}` brings it back.")
    }
}
