//! Steering a run, reading its work, and taking it.

use std::rc::Rc;

use git2::{Oid, Repository};

use super::Project;
use crate::checks::Checker;
use crate::code::results::Case;
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::work::Check;
use crate::workspace::merge::{Merge, copied_tip, has_changes, is_merged, is_trying_out};
use crate::workspace::{self, Branch, Identity, Snapshot, history};
use crate::{Error, ErrorKind, ProjectSettings, Result, Run};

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
        let patch = std::fs::read(&path).map_err(Error::at(&path))?;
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
            || has_changes(git, run.base.parse()?, tip).unwrap_or(false))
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
        let is_held = has_changes(self.git()?, run.base.parse()?, tip).unwrap_or(false);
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

    /// Merges the latest run. False if the checkout already had its commits.
    pub fn merge(&self, settings: &ProjectSettings) -> Result<bool> {
        self.merge_latest(settings, false)
    }

    /// The same, as one commit.
    pub fn squash(&self, settings: &ProjectSettings) -> Result<bool> {
        self.merge_latest(settings, true)
    }

    fn merge_latest(&self, settings: &ProjectSettings, as_one: bool) -> Result<bool> {
        let feature = self.latest_run()?.feature;
        let _lock = self.store().lock_run(&feature)?;
        let mut run = self.clone().aimed_at(Some(feature)).latest_run()?;
        let steps: String = run
            .commits
            .iter()
            .map(|commit| format!("- {}\n", commit.subject))
            .collect();
        let message = as_one.then(|| {
            format!(
                "{}\n\n{steps}\nRequirements: {}.\n",
                crate::one_line(&run.title, 72),
                run.headline()
            )
        });
        let had_commits = self.of_run(&run).merge_run(
            &mut run,
            settings,
            message.as_deref(),
            &Events::new(|_| ()),
        )?;
        self.store().change(|state| {
            for stored in state
                .runs
                .iter_mut()
                .filter(|stored| stored.feature == run.feature)
            {
                stored.merged = run.merged;
                stored.copied.clone_from(&run.copied);
            }
        })?;
        Ok(had_commits)
    }

    /// A run that builds on another's work would not be whole without it.
    fn refuse_out_of_order(&self, run: &Run) -> Result<()> {
        for below in self
            .state()?
            .runs
            .iter()
            .filter(|other| other.feature != run.feature)
        {
            if below.commits.iter().any(|commit| commit.id == run.base)
                && !is_merged(self.git()?, run.base.parse()?)?
                && self.has_unmerged_commits(below)?
            {
                let hint = format!(
                    "Take that first, with `ralph merge --run {}`.",
                    below.feature
                );
                return Err(Error::setup(
                    format!(
                        "{} builds on {}, which is not merged",
                        run.branch, below.branch
                    ),
                    hint,
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn merge_run(
        &self,
        run: &mut Run,
        settings: &ProjectSettings,
        squash: Option<&str>,
        events: &Events,
    ) -> Result<bool> {
        let _turn = self.store().wait_for("merge")?;
        let (git, tip, has_commits) =
            (self.git()?, self.tip(run)?, self.has_unmerged_commits(run)?);
        if has_commits {
            self.refuse_out_of_order(run)?;
            let identity = Identity::find(Some(git), &self.environment)?;
            let mut merge = Merge::prepare(git, &identity, run, tip, squash)?;
            if let Some(message) = squash.filter(|_| crate::checks::has_hooks(git)) {
                let folder = tempfile::tempdir()?;
                let site =
                    self.site(settings, &merge.before, folder.path().join("site"), events)?;
                let mut checker =
                    Checker::new(site, Toolchain::detect(&merge.after, None, settings))?;
                let parent = git.find_commit(merge.commit)?.parent_id(0)?;
                let message = checker.hooked_squash(&identity, parent, &merge.after, message)?;
                merge = Merge::prepare(git, &identity, run, tip, Some(&message))?;
            }
            if merge.after.id() != git.find_commit(tip)?.tree_id() {
                self.check_again(run, &merge, settings, events)?;
            }
            let copy = Some(merge.commit).filter(|commit| !history::contains(git, *commit, tip));
            merge.make(run)?;
            run.copied = copy.map(|copy| crate::state::Copied {
                tip: tip.to_string(),
                copy: copy.to_string(),
            });
        }
        run.merged |= !run.cleaned && tip.to_string() != run.base;
        Ok(has_commits)
    }

    /// Whatever passes on either side must pass on the merged tree.
    fn check_again(
        &self,
        run: &Run,
        merge: &Merge,
        settings: &ProjectSettings,
        events: &Events,
    ) -> Result<()> {
        let intent = run.intent()?;
        let folder = tempfile::tempdir()?;
        let found = run.found_settings.clone().unwrap_or_default();
        let settings = &settings.clone().with_found(&found);
        let site = self.site(settings, &merge.before, folder.path().join("site"), events)?;
        let mut checker = Checker::new(
            site,
            Toolchain::detect(&merge.after, Some(&intent), settings),
        )?;
        let sides: [Snapshot; 2] = [merge.after.at(self.tip(run)?)?, merge.before.clone()];
        let mut checks = Check::of_blocks(&intent.blocks);
        let own_examples = checks.len();
        checks.extend(crate::checks::inherited_examples(
            self.git()?,
            &self.state()?,
            workspace::head_commit(self.git()?)?.unwrap_or(run.base.parse()?),
            &run.prefix,
            &intent,
        ));
        let merged_cases = checker.suite(&merge.after)?;
        for side in &sides {
            let suite = checker.suite(side)?;
            let is_at_stake = |name: &String| {
                !run.flaky.contains(name)
                    && (merged_cases.cases.contains_key(name) || !merged_cases.passed)
            };
            checks.extend(
                suite
                    .cases
                    .iter()
                    .filter(|(name, case)| **case == Case::Passed && is_at_stake(name))
                    .map(|(name, _)| Check::Case(name.clone())),
            );
        }
        let mut failure = None;
        if let Some(build) = checker.build(&merge.after)?.filter(|ran| !ran.passed)
            && checker.build(&sides[0])?.is_some_and(|ran| ran.passed)
        {
            failure = Some(build);
        }
        for (index, check) in checks.iter().enumerate() {
            let side = &sides[usize::from(index >= own_examples)];
            let ran = checker.run(&merge.after, check)?;
            if failure.is_none()
                && !ran.passed
                && (matches!(check, Check::Case(_)) || checker.run(side, check)?.passed)
            {
                failure = Some(ran);
            }
        }
        let Some(ran) = failure else { return Ok(()) };
        let hint = format!(
            "Nothing was changed. To take the work anyway, run `git merge {:.7}`.",
            merge.commit
        );
        Err(Error::new(
            ErrorKind::Checks,
            format!(
                "the base has moved, and a check fails on the merged code:\n{}",
                ran.failure
            ),
            hint,
        ))
    }
}
