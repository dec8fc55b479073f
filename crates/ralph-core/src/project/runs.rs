//! The stored runs as they stand now: the repository may have moved since, and so may a run's branch.

use std::path::{Path, PathBuf};

use git2::{Oid, Repository};

use super::Project;
use crate::workspace::{self, Branch, history};
use crate::{Commit, Environment, Error, Result, Run, State, Status, Verdict};

impl Run {
    pub(crate) fn is_the_models(&self, commit: Oid) -> bool {
        self.models_commits.contains(&commit.to_string())
    }

    /// Ralph has made `commit` again as `copy`.
    pub(crate) fn note_copy(&mut self, commit: Oid, copy: Oid) {
        if self.is_the_models(commit) {
            self.models_commits.insert(copy.to_string());
        }
    }

    /// Where the run begins, if its branch is at `tip`. After a merge or a rebase that is where the branch leaves
    /// the checkout's history, unless that is the run's own merged work.
    pub(crate) fn fork_point(&self, repository: &Repository, tip: Oid) -> Result<Oid> {
        let base: Oid = self.base.parse()?;
        let Some(fork) = workspace::head_commit(repository)?
            .and_then(|head| repository.merge_base(head, tip).ok())
        else {
            return Ok(base);
        };
        let mut own = self.commits.iter().filter_map(|own| own.id.parse().ok());
        let is_own = own.any(|own| history::contains(repository, fork, own));
        let has_moved = fork != tip && history::contains(repository, fork, base)
            || !history::contains(repository, tip, base);
        Ok(if has_moved && !is_own { fork } else { base })
    }

    /// Takes the branch's commits for its own, up to `tip`. Gives those that it had and that are gone.
    pub(crate) fn follow(&mut self, repository: &Repository, tip: Oid) -> Result<Vec<Commit>> {
        let base = self.fork_point(repository, tip)?;
        let mut gone = std::mem::take(&mut self.commits);
        for id in history::between(repository, base, tip)? {
            let (subject, id) = (history::subject(repository, id)?, id.to_string());
            let known = gone
                .iter()
                .position(|old| old.id == id)
                .or(gone.iter().position(|old| old.subject == subject));
            let iteration = known.map_or(self.iteration, |at| gone.remove(at).iteration);
            self.commits.push(Commit {
                id,
                subject,
                iteration,
            });
        }
        (self.base, self.head) = (base.to_string(), tip.to_string());
        Ok(gone)
    }

    fn pause(&mut self, reason: &str) {
        if self.status.is_finished() {
            (self.status, self.reason) = (Status::Stopped, Some(reason.to_owned()));
        }
    }
}

impl Project {
    /// The same project, with every command about a run aimed at the run named `feature`.
    pub fn aimed_at(self, feature: Option<String>) -> Self {
        Self {
            feature: feature.map(|name| name.trim_start_matches("ralph/").to_owned()),
            ..self
        }
    }

    /// In a run's worktree: the project that the run was started from, and the run's name. Elsewhere: this project.
    pub fn out_of_a_worktree(self) -> Result<(Self, Option<String>)> {
        let Some(git) = self.repository.as_ref().filter(|git| git.is_worktree()) else {
            return Ok((self, None));
        };
        let is_here = |run: &Run| {
            run.worktree
                .canonicalize()
                .is_ok_and(|path| path == self.root)
        };
        let Some(run) = self.store().load()?.runs.into_iter().find(is_here) else {
            return Ok((self, None));
        };
        // The user may have started it in a linked worktree of their own, which then holds the intent.
        let of_the_intent = run
            .intents
            .first()
            .and_then(|path| Repository::discover(path.parent()?).ok());
        let is_the_same = |other: &Repository| {
            other.commondir().canonicalize().ok() == git.commondir().canonicalize().ok()
        };
        let checkout = match of_the_intent.filter(is_the_same) {
            Some(checkout) => checkout,
            None => Repository::open(git.commondir())?,
        };
        let environment = Environment {
            folder: checkout.workdir().unwrap_or(&self.root).join(&run.prefix),
            ..self.environment.clone()
        };
        Ok((Self::open(environment, &[])?, Some(run.feature)))
    }

    pub fn state(&self) -> Result<State> {
        let mut state = self.store().load()?;
        let has_moved = |run: &&mut Run| !run.worktree.starts_with(self.run_folder(&run.feature));
        for run in state.runs.iter_mut().filter(has_moved) {
            let paths = run
                .intents
                .iter_mut()
                .chain(&mut run.options.holdout)
                .chain(&mut run.options.probe);
            paths.for_each(|path| *path = self.moved_here(path).unwrap_or(path.clone()));
            if self
                .git()
                .is_ok_and(|git| Branch::of(git, run).worktree_is_anothers())
            {
                (run.worktree, run.worktree_ready) =
                    (self.run_folder(&run.feature).join("worktree"), false);
            }
        }
        Ok(state)
    }

    /// Where a file is now, if it was in this repository before a move or a copy.
    fn moved_here(&self, path: &Path) -> Option<PathBuf> {
        let was_root =
            |folder: &&Path| !folder.exists() || folder.join(".git/ralph/state.json").exists();
        let here = |folder: &Path| {
            path.strip_prefix(folder)
                .ok()
                .map(|rest| self.root.join(rest))
        };
        path.ancestors()
            .skip(1)
            .filter(was_root)
            .filter_map(here)
            .filter(|now| now.exists())
            .last()
    }

    /// Records that the run conflicts with the checkout, or breaks it, so that a resume brings it up to date.
    pub fn note_behind(&self, feature: &str) -> Result<()> {
        let _lock = self.store().lock_run(feature)?;
        self.store().change(|state| {
            state
                .runs
                .iter_mut()
                .filter(|run| run.feature == feature)
                .for_each(|run| run.is_behind = true);
        })
    }

    /// Whether `merge --all` has left the run, and nobody has merged it or brought it up to date since.
    pub(crate) fn is_behind(&self, run: &Run) -> Result<bool> {
        if !run.is_behind || !self.has_unmerged_commits(run)? {
            return Ok(false);
        }
        let git = self.git()?;
        let tip = self.tip(run)?;
        Ok(workspace::head_commit(git)?.is_some_and(|head| !history::contains(git, tip, head)))
    }

    /// A verdict belongs to one tree, so none stands for a branch that a person has changed.
    pub(crate) fn as_it_stands(&self, mut run: Run) -> Result<Run> {
        let Ok(git) = self.git() else { return Ok(run) };
        let is_at_rest =
            run.status != Status::Running && run.pending_from.is_none() && !run.cleaned;
        if let Some(tip) = Branch::of(git, &run)
            .tip()
            .filter(|tip| is_at_rest && tip.to_string() != run.head)
        {
            let tree = |commit| git.find_commit(commit).map(|commit| commit.tree_id()).ok();
            if tree(tip) != tree(run.head.parse()?) {
                for report in run
                    .requirements
                    .iter_mut()
                    .filter(|report| report.verdict == Verdict::Verified)
                {
                    (report.verdict, report.basis) = (
                        Verdict::Unverified,
                        "not checked since the branch moved".to_owned(),
                    );
                }
                run.pause("the branch has moved; `ralph resume` checks it again");
            }
            run.follow(git, tip)?;
        }
        if is_at_rest || run.cleaned {
            run.merged = self.is_taken(&run).unwrap_or(run.merged);
        }
        if self.is_behind(&run)? {
            run.pause("it does not merge with newer commits; `ralph resume` brings it up to date");
        }
        if self.store().has_feedback(&run.feature) {
            run.pause("feedback is waiting");
        }
        Ok(run)
    }

    /// The runs that commands are about, the latest last: all, or the one that this project is aimed at.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let mut runs = self.state()?.runs;
        if let Some(feature) = &self.feature {
            runs.retain(|run| run.feature == *feature);
            if runs.is_empty() {
                return Err(Error::setup(
                    format!("there is no run named {feature}"),
                    "`ralph runs` lists them.",
                ));
            }
        }
        runs.into_iter().map(|run| self.as_it_stands(run)).collect()
    }

    pub fn latest_run(&self) -> Result<Run> {
        self.runs()?.pop().ok_or_else(|| {
            Error::setup(
                "there has been no run here",
                "Write intent.md, or run `ralph discover`; then `ralph start`.",
            )
        })
    }
}
