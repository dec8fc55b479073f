//! Taking runs into the checkout. Several are merged as one: all of them, or none.

use git2::Oid;

use super::Project;
use crate::checks::{self, Checker, has_hooks};
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::state::Copied;
use crate::workspace::merge::{Merge, is_merged};
use crate::workspace::{Identity, history};
use crate::{Error, ProjectSettings, Result, Run, State};

fn squash_message(run: &Run) -> String {
    let steps: String = run
        .commits
        .iter()
        .map(|commit| format!("- {}\n", commit.subject))
        .collect();
    format!(
        "{}\n\n{steps}\nRequirements: {}.\n",
        crate::one_line(&run.title, 72),
        run.headline()
    )
}

impl Project {
    /// Merges these runs of one project, in order. With `squashes`, each becomes one commit.
    /// False if the checkout already had their commits.
    pub fn merge(
        &self,
        features: &[&str],
        settings: &ProjectSettings,
        squashes: bool,
    ) -> Result<bool> {
        let locks = features
            .iter()
            .map(|feature| self.store().lock_run(feature));
        let _locks = locks.collect::<Result<Vec<_>>>()?;
        let mut runs = self.state()?.runs;
        runs.retain(|run| features.contains(&run.feature.as_str()));
        runs.sort_by_key(|run| features.iter().position(|feature| *feature == run.feature));
        let runs = runs.into_iter().map(|run| self.as_it_stands(run));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        let had_commits = self.merge_runs(&mut runs, settings, squashes, &Events::new(|_| ()))?;
        self.store().change(|state| {
            for stored in &mut state.runs {
                if let Some(run) = runs.iter().find(|run| run.feature == stored.feature) {
                    stored.merged = run.merged;
                    stored.copied.clone_from(&run.copied);
                }
            }
        })?;
        Ok(had_commits)
    }

    pub(crate) fn merge_runs(
        &self,
        runs: &mut [Run],
        settings: &ProjectSettings,
        squashes: bool,
        events: &Events,
    ) -> Result<bool> {
        let _turn = self.store().wait_for("merge")?;
        let mut due = Vec::new();
        for run in runs {
            let tip = self.tip(run)?;
            if self.has_unmerged_commits(run)? {
                due.push((run, tip));
            } else {
                run.merged |= !run.cleaned && tip.to_string() != run.base;
            }
        }
        let Some((first, _)) = due.first() else {
            return Ok(false);
        };
        let project = self.of_run(first);
        let git = self.git()?;
        let state = self.state()?;
        let identity = Identity::find(Some(git), &self.environment)?;
        let mut merge = Merge::begin(git, first)?;
        let mut commits = Vec::new();
        for (position, (run, tip)) in due.iter().enumerate() {
            let is_earlier = |other: &Run| {
                due[..position]
                    .iter()
                    .any(|(run, _)| run.feature == other.feature)
            };
            self.refuse_out_of_order(run, &state, &is_earlier)?;
            merge = if squashes {
                project.squashed(&merge, &identity, run, *tip, settings, events)?
            } else {
                merge.and(&identity, run, *tip, None)?
            };
            commits.push(merge.commit);
        }
        merge.refuse_overwriting()?;
        let taken = Vec::from_iter(due.iter().map(|(run, _)| &**run));
        project.check_again(&taken, &merge, &state, settings, events)?;
        let branches = Vec::from_iter(taken.iter().map(|run| run.branch.as_str()));
        merge.make(&branches.join(" "))?;
        for ((run, tip), commit) in due.into_iter().zip(commits) {
            run.merged |= !run.cleaned;
            run.copied = (!history::contains(git, commit, tip)).then(|| Copied {
                tip: tip.to_string(),
                copy: commit.to_string(),
            });
        }
        Ok(true)
    }

    /// `merge`, and then the work of `run` as one commit that the repository's hooks accept.
    fn squashed(
        &self,
        merge: &Merge,
        identity: &Identity,
        run: &Run,
        tip: Oid,
        settings: &ProjectSettings,
        events: &Events,
    ) -> Result<Merge> {
        let message = squash_message(run);
        let squashed = merge.and(identity, run, tip, Some(&message))?;
        if !has_hooks(self.git()?) {
            return Ok(squashed);
        }
        let folder = tempfile::tempdir()?;
        let site = self.site(settings, &merge.before, folder.path().join("site"), events)?;
        let mut checker = Checker::new(site, Toolchain::detect(&squashed.after, None, settings))?;
        let message = checks::hooks::run_on_squash(
            &mut checker,
            identity,
            merge.commit,
            &squashed.after,
            &message,
        )?;
        merge.and(identity, run, tip, Some(&message))
    }

    /// A run that builds on another's work would not be whole without it.
    fn refuse_out_of_order(
        &self,
        run: &Run,
        state: &State,
        is_earlier: &dyn Fn(&Run) -> bool,
    ) -> Result<()> {
        for below in state
            .runs
            .iter()
            .filter(|other| other.feature != run.feature)
        {
            if below.commits.iter().any(|commit| commit.id == run.base)
                && !is_earlier(below)
                && !is_merged(self.git()?, run.base.parse()?)?
                && self.has_unmerged_commits(below)?
            {
                return Err(Error::setup(
                    format!(
                        "{} builds on {}, which is not merged",
                        run.branch, below.branch
                    ),
                    format!(
                        "Take that first, with `ralph merge --run {}`.",
                        below.feature
                    ),
                ));
            }
        }
        Ok(())
    }
}
