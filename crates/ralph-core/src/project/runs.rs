//! Reads the stored runs, and updates them if the repository or a branch has moved since they were saved.

use std::path::{Path, PathBuf};

use super::Project;
use crate::forge_text::{without_closing, without_pings};
use crate::intent::Labels;
use crate::text::{fingerprint, one_line};
use crate::workspace::{Branch, follow};
use crate::{Error, Intent, Result, Run, State, Status, Verdict, read_text};

const MAX_TITLE_CHARS: usize = 100;

#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub(super) project: &'a Project,
}

impl Runs<'_> {
    /// The runs that commands work on, the latest last. If the project is aimed at one run, there is only that one.
    pub fn all(self) -> Result<Vec<Run>> {
        let stored = self.as_stored()?.into_iter();
        stored.map(|run| self.refresh(run)).collect()
    }

    pub fn latest(self) -> Result<Run> {
        self.refresh(self.latest_as_stored()?)
    }

    pub(super) fn latest_as_stored(self) -> Result<Run> {
        self.as_stored()?.pop().ok_or_else(|| {
            Error::setup(
                "there has been no run here",
                "Begin one with `ralph start -m \"what you want\"`, or with `ralph discover`.",
            )
        })
    }

    fn as_stored(self) -> Result<Vec<Run>> {
        let mut runs = self.state()?.runs;
        if let Some(feature) = &self.project.feature {
            runs.retain(|run| run.feature == *feature);
            if runs.is_empty() {
                return Err(Error::setup(
                    format!("there is no run named {feature}"),
                    "`ralph runs` lists them.",
                ));
            }
        }
        Ok(runs)
    }

    /// A text that changes when a run is saved, starts or dies, and when its branch or the checkout moves.
    /// It is far cheaper than reading the runs.
    pub fn change_stamp(self) -> String {
        let store = self.project.store();
        let saved = std::fs::metadata(store.state_file()).and_then(|file| file.modified());
        let mut commits = Vec::new();
        if let Ok(git) = self.project.git() {
            let branches = git.references_glob("refs/heads/ralph/*").into_iter();
            let references = branches.flatten().chain([git.head()]).flatten();
            commits.extend(references.map(|reference| reference.target()));
        }
        fingerprint(&format!(
            "{saved:?} {:?} {commits:?}",
            store.holders("run-")
        ))
    }

    /// The state file. Its paths are corrected if the repository was moved or copied.
    pub fn state(self) -> Result<State> {
        let mut state = self.project.store().load()?;
        for run in &mut state.runs {
            let folder = self.project.run_folder(&run.feature);
            if !run.git.worktree.starts_with(&folder) {
                self.correct_paths(run, &folder);
            }
        }
        Ok(state)
    }

    fn correct_paths(self, run: &mut Run, run_folder: &Path) {
        let input = &mut run.input;
        let paths = input
            .intents
            .iter_mut()
            .chain(&mut input.options.holdout)
            .chain(&mut input.options.probe);
        for path in paths {
            if let Some(moved) = find_after_a_move(path, &self.project.root) {
                *path = moved;
            }
        }
        // After a copy, the worktree still belongs to the original.
        if let Ok(git) = self.project.git()
            && Branch::for_run(git, run).worktree_belongs_to_another_repository()
        {
            run.git.worktree = run_folder.join("worktree");
            run.git.worktree_ready = false;
        }
    }

    /// `run` with what has happened to its branch and its inbox since it was saved.
    pub(crate) fn refresh(self, mut run: Run) -> Result<Run> {
        let Ok(git) = self.project.git() else {
            return Ok(run);
        };
        let is_at_rest =
            run.status != Status::Running && run.git.branch_still_at.is_none() && !run.git.cleaned;
        if is_at_rest
            && let Some(tip) = Branch::for_run(git, &run).tip()
            && tip.to_string() != run.git.head
        {
            let tree_of = |commit| git.find_commit(commit).map(|commit| commit.tree_id()).ok();
            if tree_of(tip) != tree_of(run.git.head.parse()?) {
                withdraw_verdicts(&mut run);
                reopen(
                    &mut run,
                    "the branch has moved; `ralph resume` checks it again",
                );
            }
            follow::adopt_commits(&mut run, git, tip)?;
        }
        if is_at_rest || run.git.cleaned {
            run.git.merged = self
                .project
                .work_of(&run)
                .is_merged()
                .unwrap_or(run.git.merged);
        }
        if self.project.work_of(&run).is_behind()? {
            reopen(
                &mut run,
                "it does not merge with newer commits; `ralph resume` brings it up to date",
            );
        }
        if self.project.store().inbox(&run.feature).has_feedback() {
            reopen(&mut run, "feedback is waiting");
        }
        Ok(run)
    }

    /// Records that a run conflicts with the checkout, or breaks it. `resume` then brings it up to date.
    pub fn mark_behind(self, feature: &str) -> Result<()> {
        let store = self.project.store();
        let _lock = store.lock_run(feature)?;
        store.update(|state| {
            for run in state.runs.iter_mut().filter(|run| run.feature == feature) {
                run.git.is_behind = true;
            }
        })
    }

    /// The intent as `run` last read it, with its labels and its feedback.
    pub fn intent_of(self, run: &Run) -> Result<Intent> {
        run.intent_with_labels(&self.labels_of(run))
    }

    /// A title for all of the run's work. It closes no other issue, and notifies nobody.
    pub fn title_of(self, run: &Run) -> String {
        let intent = self.intent_of(run).unwrap_or_default();
        // A commit's subject follows the project's style. The user's own heading fits several commits better.
        let has_own_heading = intent.has_title() && !intent.is_pasted;
        let described = run.description().and_then(|message| message.lines().next());
        let title = match (described, run.git.commits.as_slice()) {
            (Some(subject), _) => subject,
            (None, [only]) => &only.subject,
            (None, [first, ..]) if !has_own_heading => &first.subject,
            (None, _) => &run.title,
        };
        let title = one_line(title, MAX_TITLE_CHARS);
        without_pings(&without_closing(&title, run.closed_issue()))
    }

    /// How the blocks of the run's intent are labelled, by the model or by the user.
    pub(crate) fn labels_of(self, run: &Run) -> Labels {
        let path = self.project.run_file(run, Labels::FILE);
        Labels::parse(&read_text(&path).unwrap_or_default()).with_feedback(&run.input.revisions)
    }

    /// The name of the lock that a run of this project's intent holds.
    pub(crate) fn intent_lock(self) -> String {
        let project = self.project;
        let intents: Vec<&Path> = project
            .intents
            .iter()
            .map(|path| path.strip_prefix(&project.root).unwrap_or(path))
            .collect();
        let identity = format!("{} {intents:?}", project.prefix());
        format!("intent-{}", fingerprint(&identity))
    }

    /// The process that works on this project's intent.
    pub fn daemon_pid(self) -> Option<u32> {
        self.project.store().holder(&self.intent_lock())
    }

    /// The process of every run that is alive in the repository.
    pub fn daemon_pids(self) -> Vec<u32> {
        self.project.store().holders("intent-")
    }
}

/// Where `path` is under `root`, if it was in this repository before a move or a copy.
fn find_after_a_move(path: &Path, root: &Path) -> Option<PathBuf> {
    let mut found = None;
    for folder in path.ancestors().skip(1) {
        let may_have_been_the_root =
            !folder.exists() || folder.join(".git/ralph/state.json").exists();
        if may_have_been_the_root
            && let Ok(inside) = path.strip_prefix(folder)
            && root.join(inside).exists()
        {
            found = Some(root.join(inside));
        }
    }
    found
}

/// A verdict holds for one tree, so nothing is verified on a branch that a person has changed.
fn withdraw_verdicts(run: &mut Run) {
    run.results.acceptance = None;
    for report in &mut run.results.requirements {
        if report.verdict.is_settled() {
            report.verdict = Verdict::Unverified;
            report.basis = "not checked since the branch moved".to_owned();
        }
    }
}

/// Shows a finished run as stopped, since there is more to do.
fn reopen(run: &mut Run, reason: &str) {
    if run.status.is_finished() {
        run.status = Status::Stopped;
        run.reason = Some(reason.to_owned());
    }
}
