//! Steering a run, reading its work, and telling whether the checkout has it.

use std::rc::Rc;

use git2::{Oid, Repository};

use super::Project;
use crate::workspace::merge::{copied_tip, head_has_changes, is_merged, is_trying_out};
use crate::workspace::{self, Branch, Snapshot};
use crate::{Error, Result, Run};

const MAX_GUIDANCE_BYTES: usize = 4000;

impl Project {
    pub(crate) fn git(&self) -> Result<&Rc<Repository>> {
        self.repository.as_ref().ok_or_else(|| {
            Error::setup(
                "this folder is not a git repository",
                "Run `ralph start` first.",
            )
        })
    }

    pub(super) fn tip(&self, run: &Run) -> Result<Oid> {
        Branch::tip_of(self.git()?, run)
    }

    /// The run that `text` is for.
    fn addressee(&self, text: &str) -> Result<Run> {
        if text.trim().is_empty() || text.len() > MAX_GUIDANCE_BYTES {
            return Err(Error::setup(
                format!("guidance must be between 1 and {MAX_GUIDANCE_BYTES} bytes"),
                "Say it in a sentence or two, or edit the intent.",
            ));
        }
        let run = self.latest_run()?;
        if run.cleaned {
            let hint = "Add what you want to the intent, then run `ralph start`.";
            return Err(Error::setup(
                format!("the run {} has ended, and was cleaned up", run.feature),
                hint,
            ));
        }
        Ok(run)
    }

    pub fn steer(&self, guidance: &str) -> Result<Run> {
        let run = self.addressee(guidance)?;
        if run.status.is_finished() {
            return Err(Error::setup(
                format!("the run {} has ended", run.feature),
                "Ask for a change with `ralph revise`.",
            ));
        }
        self.store()
            .post(&run.feature, guidance.trim(), crate::state::STEERING)
            .map(|()| run)
    }

    /// Leaves feedback for a run, which takes it as a requirement when it goes on.
    pub fn revise(&self, feedback: &str) -> Result<Run> {
        let run = self.addressee(feedback)?;
        self.store()
            .post(&run.feature, feedback.trim(), crate::state::FEEDBACK)
            .map(|()| run)
    }

    fn trees(&self, run: &Run) -> Result<(Option<Oid>, Oid)> {
        let tree_of = |commit| Ok::<_, Error>(self.git()?.find_commit(commit)?.tree_id());
        Ok((Some(tree_of(run.base.parse()?)?), tree_of(self.tip(run)?)?))
    }

    /// All that the run has changed, as a patch.
    pub fn diff(&self, run: &Run) -> Result<String> {
        self.trees(run)
            .and_then(|(old, new)| workspace::patch(self.git()?, old, new))
    }

    /// The same, as a line for each file.
    pub fn diff_stat(&self, run: &Run) -> Result<String> {
        self.trees(run)
            .and_then(|(old, new)| workspace::stat(self.git()?, old, new))
    }

    /// The best attempt of a run that has stopped short, which no commit holds: as a patch, or as a line for each file.
    pub fn best_attempt(&self, run: &Run, as_stat: bool) -> Result<Option<String>> {
        let handover = run.handover.as_ref();
        let Some(name) = handover.and_then(|handover| handover.best_attempt.as_ref()?.file_name())
        else {
            return Ok(None);
        };
        let path = self.run_file(run, &name.to_string_lossy());
        // A person may have moved the file away.
        let patch = std::fs::read(&path).unwrap_or_default();
        if patch.is_empty() {
            return Ok(None);
        }
        if as_stat {
            return workspace::stat_of_patch(&patch).map(Some);
        }
        Ok(Some(String::from_utf8_lossy(&patch).into_owned()))
    }

    /// One commit's message and patch.
    pub fn show(&self, commit: &str) -> Result<(String, String)> {
        let commit = self.git()?.find_commit(commit.parse()?)?;
        let patch = workspace::patch(
            self.git()?,
            commit.parent(0).ok().map(|parent| parent.tree_id()),
            commit.tree_id(),
        )?;
        Ok((
            String::from_utf8_lossy(commit.message_bytes()).into_owned(),
            patch,
        ))
    }

    /// Whether the run's branch has commits that the checkout lacks.
    pub fn has_unmerged_commits(&self, run: &Run) -> Result<bool> {
        let Some(tip) = Branch::of(self.git()?, run).tip() else {
            return Ok(false);
        };
        Ok(tip.to_string() != run.base && !self.checkout_has(run, tip)?)
    }

    /// Whether the checkout has the run's work up to `tip`: as it is, as Ralph's copy, or as the user's.
    fn checkout_has(&self, run: &Run, tip: Oid) -> Result<bool> {
        let git = self.git()?;
        Ok(is_merged(git, tip)?
            || copied_tip(git, run)? == Some(tip)
            || head_has_changes(git, run.base.parse()?, tip).unwrap_or(false))
    }

    /// Whether the run's work is on a branch of the user's, and the checkout has it.
    pub(crate) fn is_taken(&self, run: &Run) -> Result<bool> {
        let tip = self.tip(run)?;
        Ok(tip.to_string() != run.base
            && self.checkout_has(run, tip)?
            && !is_trying_out(self.git()?, tip)?)
    }

    /// Whether the run's work was merged, and the checkout has since undone or changed it.
    pub(crate) fn was_undone(&self, run: &Run) -> Result<bool> {
        let tip = self.tip(run)?;
        let is_held = head_has_changes(self.git()?, run.base.parse()?, tip).unwrap_or(false);
        Ok(tip.to_string() != run.base && !self.has_unmerged_commits(run)? && !is_held)
    }

    /// Whether the run began from no file but its intent and Ralph's settings.
    pub(crate) fn began_with_only_the_intent(&self, run: &Run) -> bool {
        let is_ralphs =
            |path: &str| path == "ralph.toml" || run.intents.contains(&self.root.join(path));
        let base = || Snapshot::of_commit(self.git()?, run.base.parse()?, "");
        base().is_ok_and(|base| base.paths().all(is_ralphs))
    }

    /// Whether a person has changed the run's worktree since its last commit.
    pub fn has_hand_edits(&self, run: &Run) -> bool {
        Repository::open(&run.worktree).is_ok_and(|worktree| {
            workspace::uncommitted(&worktree).is_ok_and(|paths| !paths.is_empty())
        })
    }
}
