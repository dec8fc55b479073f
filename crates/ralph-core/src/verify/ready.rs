//! From a candidate to something that may be committed: the gate, then the repository's own hooks.

use super::Verifier;
use super::gate::{Gate, Judgement, Passed};
use super::hooks::Hooked;
use crate::state::GeneratedTest;
use crate::text::one_line;
use crate::work::{Aim, Candidate, Check, Rejection, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Checkpoint, Error, Event, Result, code};

/// A tree that passed the gate and the hooks, with its message.
pub(crate) struct Ready {
    passed: Passed,
    pub message: String,
}

impl Ready {
    pub(crate) fn tree(&self) -> &Snapshot {
        self.passed.tree()
    }
}

/// The subject, what it is for or its cause, the change, and the evidence.
fn message(step: &Step, candidate: &Candidate, parent: &Snapshot, is_fix: bool) -> String {
    let tree = &candidate.tree;
    let mut paths = tree.changed(parent);
    let moved = tree.moved(parent);
    paths.retain(|path| !moved.values().any(|old| old == path));
    let change = |path: String| {
        let (old, new) = (parent.text(moved.get(&path).unwrap_or(&path)), tree.text(&path).unwrap_or_default());
        let verb = match moved.get(&path) {
            Some(from) => &format!("Move {from} to"),
            None if !tree.has(&path) => "Remove",
            None if old.is_some() => "Change",
            None => "Add",
        };
        let functions =
            code::mutants::changed(&path, &old.unwrap_or_default(), &new).into_iter().map(|changed| changed.name);
        let names = functions.filter(|name| !name.is_empty()).collect::<Vec<_>>().join(", ");
        format!("- {}\n", one_line(&format!("{verb} {path}{}{names}", if names.is_empty() { "" } else { ": " }), 200))
    };
    let changes: String = paths.into_iter().take(20).map(change).collect();
    let name = |check: &Check| match check {
        Check::Test(path, names) if !names.is_empty() => format!("{path}: {}", names.join(", ")),
        other => other.name(),
    };
    let evidence: String =
        step.checks.iter().take(12).map(|check| format!("- {}\n", one_line(&name(check), 200))).collect();
    let evidence = if evidence.is_empty() {
        "No check shows this step; it builds, and breaks nothing.\n".to_owned()
    } else {
        format!("Now passing:\n{evidence}")
    };
    // "Here is the fix:" says nothing.
    let cause = Some(candidate.hypothesis.trim_start_matches("Cause:").trim())
        .filter(|cause| is_fix && cause.len() > 20 && !cause.ends_with(':'));
    let why =
        cause.map_or_else(|| format!("For: {}", one_line(&step.goal.text, 400)), |cause| format!("Cause: {cause}"));
    format!("{}\n\n{why}\n\n{changes}\n{evidence}", one_line(&step.title, 72))
}

/// A step that is to fill stubs must fill at least one.
fn leaves_stubs(step: &Step, tree: &Snapshot) -> Option<Rejection> {
    let Aim::Stubs(path, names) = &step.goal.aim else { return None };
    let left = code::stubs(path, &tree.text(path)?);
    let reason = format!("`{}` is still a stub. Write its real body.", names.first()?);
    names.iter().all(|name| left.contains(name)).then(|| Rejection::new(Checkpoint::Acceptance, reason))
}

impl Verifier {
    /// Judges a candidate without a word to the user. Also gives the checkpoints that it passed.
    fn try_gate(
        &mut self,
        head: &Snapshot,
        candidate: &Candidate,
        checks: &[Check],
        tests: &[GeneratedTest],
    ) -> Result<(Judgement, Vec<Checkpoint>)> {
        let Self { checker, standard, steadiness, .. } = self;
        Gate { checker, standard, tests, steadiness }.judge(head, &candidate.tree, &candidate.named, checks)
    }

    pub(crate) fn gate(
        &mut self,
        workspace: &Workspace,
        step: &Step,
        candidate: &Candidate,
        tests: &[GeneratedTest],
    ) -> Result<Result<Ready, Rejection>> {
        // The tests that a step retires are unpinned for that step alone.
        let intent = std::rc::Rc::clone(&self.standard.intent);
        if !step.retires.is_empty() {
            std::rc::Rc::make_mut(&mut self.standard.intent)
                .may_change
                .extend(step.retires.iter().map(|(_, name)| name.clone()));
        }
        let verdict = self.gate_and_hooks(workspace, step, candidate, tests);
        self.standard.intent = intent;
        verdict
    }

    fn gate_and_hooks(
        &mut self,
        workspace: &Workspace,
        step: &Step,
        candidate: &Candidate,
        tests: &[GeneratedTest],
    ) -> Result<Result<Ready, Rejection>> {
        let (judgement, mut passed) = match leaves_stubs(step, &candidate.tree) {
            Some(rejection) => (Err(rejection), Vec::new()),
            None => self.try_gate(&workspace.head, candidate, &step.checks, tests)?,
        };
        let verdict = match judgement {
            Ok(tree) => self.obey_hooks(
                workspace,
                step,
                tree,
                &message(step, candidate, &workspace.head, self.standard.intent.is_report),
                tests,
            )?,
            Err(rejection) => Err(rejection),
        };
        let (failed, reason) =
            verdict.as_ref().err().map(|rejection| (rejection.checkpoint, rejection.reason.clone())).unzip();
        // A suite that cannot run has not been passed.
        let is_unguarded =
            passed.contains(&Checkpoint::Regression) && !self.checker.suite(&candidate.tree)?.unguarded.is_empty();
        passed.retain(|checkpoint| {
            Some(*checkpoint) != failed && !(is_unguarded && *checkpoint == Checkpoint::Regression)
        });
        self.checker.events().emit(Event::Gate { passed, failed, reason: reason.unwrap_or_default() });
        Ok(verdict)
    }

    fn obey_hooks(
        &mut self,
        workspace: &Workspace,
        step: &Step,
        mut passed: Passed,
        message: &str,
        tests: &[GeneratedTest],
    ) -> Result<Result<Ready, Rejection>> {
        let mut message = message.to_owned();
        for _ in 0..4 {
            match self.checker.hooks(workspace, passed.tree(), &message)? {
                Hooked::Accepted(message, tree) if tree.id() == passed.tree().id() => {
                    return Ok(Ok(Ready { passed, message }));
                }
                Hooked::Accepted(_, tree) => {
                    let changed = Candidate { named: tree.changed(&workspace.head), tree, hypothesis: String::new() };
                    match self.try_gate(&workspace.head, &changed, &step.checks, tests)?.0 {
                        Ok(again) => passed = again,
                        Err(rejection) => return Ok(Err(rejection)),
                    }
                }
                Hooked::TreeRefused(reason) => return Ok(Err(Rejection::new(Checkpoint::Build, reason))),
                // The commonest rule is Conventional Commits.
                Hooked::MessageRefused(_) if !message.starts_with("feat: ") => {
                    let mut letters = message.chars();
                    message =
                        format!("feat: {}{}", letters.next().unwrap_or_default().to_lowercase(), letters.as_str());
                }
                Hooked::MessageRefused(output) => {
                    return Err(Error::setup(
                        format!("the repository's commit-msg hook refuses Ralph's messages: {output}"),
                        "Let it accept commits on ralph/ branches, then run `ralph resume`.",
                    ));
                }
            }
        }
        Ok(Err(Rejection::new(
            Checkpoint::Build,
            "The repository's pre-commit hook changes the files each time it runs.",
        )))
    }
}
