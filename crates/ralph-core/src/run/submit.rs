//! What a `submit` does: the gate, and then the second reading.

use super::commit::Accepted;
use super::iteration::Iteration;
use super::own_tests;
use crate::agent::{self, Feedback, Wants};
use crate::checks;
use crate::code::{is_source, is_test};
use crate::gate::{self, Ready, Submission};
use crate::state::{GeneratedTest, SecondReading, Sensitive};
use crate::verdict::{Landed, pieces, sensitivity, users_checks};
use crate::work::{Aim, Candidate, Check, Failed, Rejection, Step};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result, edit, one_line};

/// A model that changes nothing against a failing second reading is asked again this often.
const MOST_IDLE_ATTEMPTS: u32 = 4;
const NO_TEST: &str =
    "The change passes the checks so far, but no test shows it. Add a test that fails without it.";

pub(super) enum Judged {
    Taken,
    /// It passed the gate, and the model gets a chance to tidy it or to earn "verified".
    Improvable(Feedback),
    Rejected(Box<Failed>),
}

/// What the model has heard in this iteration. It hears each of the first four once.
#[derive(Default)]
pub(super) struct Told {
    side_effects: Vec<Sensitive>,
    missing_test: bool,
    disagreement: bool,
    missed_mutations: bool,
    /// How often a test of its own has stopped it.
    pub own_test_failures: u32,
    /// The summary of the first candidate that passed. Later ones only tell of repairs or of a dispute.
    pub summary: Option<String>,
    /// The last files that the gate rejected for good, as the model submitted them.
    rejected: Option<(git2::Oid, Failed)>,
    /// Whether the last submission was those files again.
    pub is_unchanged: bool,
}

impl Told {
    /// With other checks, the same files may pass.
    pub(super) fn forget_rejection(&mut self) {
        self.rejected = None;
    }

    pub(super) fn at_the_start_of(step: &Step) -> Self {
        Self {
            disagreement: step.goal.disagreement.is_some(),
            ..Self::default()
        }
    }
}

impl Iteration<'_> {
    pub(super) fn submit(&mut self, mut candidate: Candidate) -> Result<Judged> {
        let said = candidate.summary.clone();
        let accepted = match self.pass_the_gate(&mut candidate)? {
            Ok(accepted) => accepted,
            Err(rejection) => {
                if self.told.is_unchanged && !said.trim().is_empty() {
                    self.journal.ledger.attempts(&self.step.goal).objection =
                        Some(one_line(&said, 600));
                }
                return Ok(Judged::Rejected(Box::new(Failed {
                    tree: candidate.tree,
                    rejection,
                })));
            }
        };
        if accepted.landed.has_commit {
            self.told.summary = Some(candidate.summary);
        }
        if let Some(question) = self.question_on(&accepted)? {
            self.held.get_or_insert(accepted);
            return Ok(self.advise(question, Wants::Opinion));
        }
        self.take(accepted, &said)
    }

    /// A question on what the candidate does that may be an accident. Without tools a model can do nothing about it.
    fn question_on(&mut self, accepted: &Accepted) -> Result<Option<String>> {
        let intent = &self.judge.standard.intent;
        let mut new = accepted.ready.sensitive().to_vec();
        new.retain(|change| {
            change.may_be_an_accident()
                && !change.is_ordered_by(intent)
                && !self.told.side_effects.contains(change)
        });
        if new.is_empty() || self.uses_the_adapter {
            return Ok(None);
        }
        let question = agent::task::side_effects(&new)?;
        self.told.side_effects.extend(new);
        Ok(Some(question))
    }

    /// Judges a candidate. Files that were just rejected for good get the same answer, and no check runs.
    pub(super) fn pass_the_gate(
        &mut self,
        candidate: &mut Candidate,
    ) -> Result<Result<Accepted, Rejection>> {
        let submitted = candidate.tree.id();
        let repeated = self
            .told
            .rejected
            .clone()
            .filter(|(id, _)| *id == submitted);
        self.told.is_unchanged = repeated.is_some();
        if let Some((_, failed)) = repeated {
            self.journal
                .events
                .note("The same work was submitted again, and was not checked again.");
            candidate.tree = failed.tree;
            return Ok(Err(failed.rejection));
        }
        let verdict = self.complete_and_judge(candidate)?;
        if let Err(rejection) = &verdict {
            let is_final = !self.uses_the_adapter && !rejection.may_give_way();
            let failed = Failed {
                tree: candidate.tree.clone(),
                rejection: rejection.clone(),
            };
            self.told.rejected = is_final.then_some((submitted, failed));
        }
        Ok(verdict)
    }

    fn complete_and_judge(
        &mut self,
        candidate: &mut Candidate,
    ) -> Result<Result<Accepted, Rejection>> {
        if let Some(first) = &self.told.summary {
            candidate.summary.clone_from(first);
        }
        let head = &self.workspace.head;
        let written = self.with_updated_tests(&candidate.tree)?;
        let (completed, left_out) = self.completed(&written)?;
        candidate.tree = completed;
        if !left_out.is_empty() {
            self.journal.events.note(&left_out);
        }
        let added = candidate.tree.changed(&written);
        self.find_language(&candidate.tree);
        let mut verdict = self.gate(candidate)?;
        if let Err(rejection) = &verdict
            && !rejection.outdated.is_empty()
            && self.update_old_tests(candidate, &rejection.outdated.clone())?
        {
            verdict = self.gate(candidate)?;
        }
        let mut caveats = Vec::new();
        while let Err(Rejection {
            own_failing_tests: Some(failing),
            ..
        }) = &verdict
            && self.gives_up_own_test()
            && let Some(tree) = own_tests::without(head, &candidate.tree, failing)?
        {
            caveats.push(format!(
                "a test of the model's own fails, and was left out: {}",
                failing.name()
            ));
            // What Ralph added may have been for that test alone.
            (candidate.tree, _) =
                self.completed(&tree.taking(&written, added.iter().map(String::as_str))?)?;
            verdict = self.gate(candidate)?;
        }
        self.journal
            .note_score(self.judge, candidate, verdict.as_ref().err())?;
        match verdict {
            Ok(ready) => Ok(Ok(self.accepted(ready, caveats)?)),
            Err(mut rejection) => {
                rejection.reason = format!("{left_out}\n{}", rejection.reason)
                    .trim_start()
                    .to_owned();
                Ok(Err(rejection))
            }
        }
    }

    /// `tree` with the manifest, lock file and other such files that it needs, and without what no commit takes.
    /// The text says what that was.
    fn completed(&mut self, tree: &Snapshot) -> Result<(Snapshot, String)> {
        let head = &self.workspace.head;
        let is_free = |name: &str| !self.journal.project.folder.join(name).exists();
        let intent = self.judge.intent();
        let tree = edit::with_scaffold(head, tree, &intent, &is_free)?;
        let (tree, left_out) = gate::without_unordered(head, &tree, &intent)?;
        let tree =
            checks::with_lock_file(&mut self.judge.checker, &self.workspace.base, head, &tree)?;
        Ok((tree, one_line(&left_out.join(" "), 600)))
    }

    /// Puts a candidate in the project's format, and before the five checkpoints.
    fn gate(&mut self, candidate: &mut Candidate) -> Result<Result<Ready, Rejection>> {
        let head = &self.workspace.head;
        let may_be_there = matches!(self.step.goal.aim, Aim::Requirement(_) | Aim::Finding(..));
        if candidate.tree.id() == head.id() && !may_be_there && self.step.checks.is_empty() {
            return Ok(Err(Rejection::new(
                Checkpoint::Acceptance,
                "Nothing was changed.",
            )));
        }
        let is_judged_by_a_call = self.is_judged_by_a_call();
        let checker = &mut self.judge.checker;
        if is_judged_by_a_call
            && let Some(reported) = &self.step.reported_call
            && let Some(miss) = checks::examples::reported_call::describe_mismatch(
                checker,
                &candidate.tree,
                reported,
            )?
        {
            self.journal.events.note(one_line(&miss, 200));
            return Ok(Err(Rejection::new(Checkpoint::Acceptance, miss)));
        }
        candidate.tree = checks::formatters::format_changes(checker, head, &candidate.tree)?;
        let rewritten = self
            .rewritten
            .as_ref()
            .map(|tree| checks::formatters::format_changes(checker, head, tree))
            .transpose()?;
        // A model without tools is asked for no summary. What it says before its code can only explain the step.
        let summary = match self.uses_the_adapter && self.step.goal.aim != Aim::Score {
            true => format!(
                "{}\n\n{}",
                one_line(&self.step.title, 72),
                candidate.summary
            ),
            false => candidate.summary.clone(),
        };
        let submission = Submission {
            standard: &self.judge.standard,
            step: &self.step,
            tree: &candidate.tree,
            summary: &summary,
            generated: &self.journal.ledger.tests(),
            rewritten: rewritten.as_ref(),
        };
        let verdict = gate::judge(
            checker,
            &mut self.judge.steadiness,
            self.workspace,
            &submission,
        )?;
        self.journal.run.last_test_result = Some(match &verdict {
            Ok(_) => "passed".to_owned(),
            Err(rejection) => format!("failed: {}", rejection.checkpoint.name()),
        });
        self.journal.run.flaky = self.judge.steadiness.flaky.clone();
        Ok(verdict)
    }

    fn accepted(&mut self, ready: Ready, caveats: Vec<String>) -> Result<Accepted> {
        let head = &self.workspace.head;
        let tree = ready.tree();
        let mut tests = Vec::new();
        for check in ready.tests() {
            if let (Check::Test(path, names), Aim::Requirement(_)) = (check, &self.step.goal.aim) {
                tests.push(GeneratedTest {
                    path: path.clone(),
                    requirement: self.step.goal.key.clone(),
                    cases: Vec::new(),
                    names: names.clone(),
                });
            }
        }
        let landed = Landed {
            has_commit: tree.id() != head.id(),
            pieces: pieces::changed(head, tree)
                .iter()
                .map(|piece| piece.place())
                .collect(),
            tests,
            replaced_tests: ready.replaced_tests(),
            sensitive: ready.sensitive().to_vec(),
            repairs_suite: ready.replaced_tests().is_empty()
                && users_checks::repairs_suite(
                    &mut self.judge.checker,
                    &self.workspace.base,
                    head,
                    tree,
                )?,
            reading: None,
        };
        let title = ready.message.lines().next().unwrap_or_default().to_owned();
        let step = Step {
            title,
            ..self.step.clone()
        };
        Ok(Accepted {
            step,
            ready,
            landed,
            caveats,
        })
    }

    /// Keeps a candidate that passed the gate, and finds out what speaks for it. `said` is the model's summary of it.
    fn take(&mut self, accepted: Accepted, said: &str) -> Result<Judged> {
        let tree = accepted.ready.tree().clone();
        let earlier = self.held.replace(accepted);
        let known = earlier
            .as_ref()
            .and_then(|earlier| earlier.landed.reading.clone());
        self.set_reading(known.clone());
        if self.lacks_a_test()? && !self.told.missing_test {
            self.told.missing_test = true;
            return Ok(self.advise(NO_TEST.to_owned(), Wants::Test));
        }
        if !self.step.finishes {
            return Ok(Judged::Taken);
        }
        let Some(mut reading) = self.second_reading(known.clone())? else {
            return Ok(Judged::Taken);
        };
        if !reading.disagrees() {
            return self.take_agreed(reading);
        }
        let text = agent::task::disagreement(self.agent, &reading.failures())?;
        let has_no_work = tree.id() == self.workspace.head.id() && self.step.goal.steps.is_empty();
        if has_no_work
            && self.journal.ledger.attempts(&self.step.goal).failed() < MOST_IDLE_ATTEMPTS
        {
            self.held = None;
            let reason = format!(
                "Nothing was changed, and a check of the requirement fails.\n{}",
                reading.failures().join("\n")
            );
            return Ok(Judged::Rejected(Box::new(Failed {
                tree,
                rejection: Rejection::new(Checkpoint::Acceptance, reason),
            })));
        }
        if !self.told.disagreement {
            self.told.disagreement = true;
            self.set_reading(Some(reading));
            return Ok(self.advise(text, Wants::Opinion));
        }
        // A repair that mends no check may as well have spoiled the work.
        if let Some(known) = known.filter(|known| !reading.mends(known)) {
            self.held = earlier;
            reading = known;
        }
        reading.objection = Some(one_line(said, 400))
            .filter(|said| !said.is_empty() && Some(said) != self.told.summary.as_ref());
        self.set_reading(Some(reading));
        Ok(Judged::Taken)
    }

    /// No check of the reading fails. The checks must also notice wrong code.
    fn take_agreed(&mut self, reading: SecondReading) -> Result<Judged> {
        self.set_reading(Some(reading));
        let missed = self.measure_sensitivity()?;
        match missed {
            Some(missed) if !self.told.missed_mutations && self.may_have_a_test() => {
                self.told.missed_mutations = true;
                Ok(self.advise(
                    format!("The change passes, but {missed}. Add a test that would fail there."),
                    Wants::Test,
                ))
            }
            _ => Ok(Judged::Taken),
        }
    }

    /// Tries the checks of the held candidate on wrong code. Gives the mutations that they miss, if that is too many.
    pub(super) fn measure_sensitivity(&mut self) -> Result<Option<String>> {
        let Some(held) = &mut self.held else {
            return Ok(None);
        };
        let after = self.journal.ledger.after(&held.step, &held.landed);
        let Some(reading) = held
            .landed
            .reading
            .as_mut()
            .filter(|reading| reading.unanswered().is_empty())
        else {
            return Ok(None);
        };
        let checker = &mut self.judge.checker;
        let work = sensitivity::Work::of(
            checker,
            &self.judge.standard,
            &after,
            held.ready.tree(),
            reading,
        )?;
        sensitivity::measure(checker, &work, reading)?;
        let found = reading.sensitivity.clone().unwrap_or_default();
        for key in found.gaps.keys() {
            if !self.step.is_whole_intent
                && *key != self.step.goal.key
                && !self.journal.ledger.progress(key).settled
            {
                reading.release(key);
            }
        }
        Ok(found.misses_mutations().then(|| found.survivors_in_words()))
    }

    pub(super) fn set_reading(&mut self, reading: Option<SecondReading>) {
        if let Some(held) = &mut self.held {
            held.landed.reading = reading;
        }
    }

    /// Whether the held candidate changes code, and neither it nor the user has a test of that.
    fn lacks_a_test(&mut self) -> Result<bool> {
        let Some(held) = &self.held else {
            return Ok(false);
        };
        let mut files = held.ready.tree().changed(&self.workspace.head);
        files.retain(|path| is_source(path) && !is_test(path));
        let has_checks = !held.landed.tests.is_empty()
            || !self.step.checks.is_empty()
            || held.landed.repairs_suite
            || !held.caveats.is_empty()
            || self.step.goal.disagreement.is_some();
        if files.is_empty() || has_checks || !self.may_have_a_test() {
            return Ok(false);
        }
        let brief = self.journal.brief(self.judge, self.workspace)?;
        Ok(brief
            .test_home(&Step {
                files,
                ..self.step.clone()
            })
            .is_some())
    }

    fn advise(&self, text: String, wants: Wants) -> Judged {
        self.journal.events.note(one_line(&text, 240));
        Judged::Improvable(Feedback {
            text,
            output: String::new(),
            wants,
        })
    }
}
