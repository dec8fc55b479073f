//! After the gate: finds out whether the kept candidate can earn "verified", and tells the model what it lacks.
//!
//! The model is told once about each of these, in this order:
//!
//! 1. A side effect that may be an accident, such as a new file that nothing uses.
//! 2. An example in an issue that fails, although nobody has turned it down.
//! 3. A web page that has a new fault at the width of a phone.
//! 4. Changed code that has no test.
//! 5. A check of the second reading that fails.
//! 6. Mutations of the code that no check catches.

use super::Iteration;
use crate::agent::{self, Feedback, FeedbackKind};
use crate::checks::browser;
use crate::code::{is_source, is_test};
use crate::run::commit::Accepted;
use crate::run::second_reading;
use crate::state::{NotableChange, SecondReading};
use crate::verdict::{proposals, sensitivity};
use crate::work::{GoalKind, RejectedCandidate, Rejection, Step};
use crate::{Checkpoint, Result, one_line};

/// A model that changes nothing, although a check of the second reading fails, gets this many attempts.
const MAX_IDLE_ATTEMPTS: u32 = 4;
const NO_TEST: &str =
    "The change passes the checks so far, but no test shows it. Add a test that fails without it.";

/// What follows from a submission.
pub(super) enum Advice {
    /// The kept candidate is final.
    Final,
    /// The candidate has passed the gate, and the model gets a chance to improve it.
    Improve(Feedback),
    /// The attempt has failed.
    Rejected(Box<RejectedCandidate>),
}

/// Remembers what the model has heard in this step.
#[derive(Default)]
pub(super) struct Adviser {
    told_side_effects: Vec<NotableChange>,
    has_told_proposal: bool,
    has_told_page_faults: bool,
    has_asked_for_a_test: bool,
    has_told_disagreement: bool,
    has_told_mutations: bool,
}

impl Adviser {
    pub(super) fn for_step(step: &Step) -> Self {
        Self {
            // The step's prompt shows this disagreement.
            has_told_disagreement: step.goal.disagreement.is_some(),
            ..Self::default()
        }
    }

    /// Advice on `iteration.kept`, which has just replaced `earlier`. If the new candidate turns out to be no better,
    /// `earlier` is put back. `objection` is what the model said with the new one. The user is shown it if the second
    /// reading goes on disagreeing.
    pub(super) fn advise(
        &mut self,
        iteration: &mut Iteration,
        earlier: Option<Accepted>,
        objection: Option<&str>,
    ) -> Result<Advice> {
        if !self.has_told_proposal
            && let Some(text) = describe_failing_proposal(iteration)?
        {
            self.has_told_proposal = true;
            return Ok(advise(iteration, FeedbackKind::Doubt, text));
        }
        if !self.has_told_page_faults
            && let Some(text) = describe_page_faults(iteration)?
        {
            self.has_told_page_faults = true;
            return Ok(advise(iteration, FeedbackKind::Doubt, text));
        }
        if !self.has_asked_for_a_test && lacks_a_test(iteration)? {
            self.has_asked_for_a_test = true;
            return Ok(advise(
                iteration,
                FeedbackKind::MissingTest,
                NO_TEST.to_owned(),
            ));
        }
        let Some(reading) = run_second_reading(iteration)? else {
            return Ok(Advice::Final);
        };
        if reading.disagrees() {
            return self.advise_on_disagreement(iteration, reading, earlier, objection);
        }
        keep_reading(iteration, reading);
        self.advise_on_mutations(iteration)
    }

    /// Asks about changes that may be an accident, unless the model has been asked about them before.
    pub(super) fn question_on_side_effects(
        &mut self,
        iteration: &Iteration,
        candidate: &Accepted,
    ) -> Result<Option<Advice>> {
        let intent = &iteration.judge.criteria.intent;
        let mut effects = candidate.ready.notable_changes().to_vec();
        effects.retain(|effect| {
            effect.may_be_an_accident()
                && !effect.is_ordered_by(intent)
                && !self.told_side_effects.contains(effect)
        });
        if effects.is_empty() || !iteration.coder.undoes_changes {
            return Ok(None);
        }
        let question = agent::task::ask_about_side_effects(&effects)?;
        self.told_side_effects.extend(effects);
        Ok(Some(advise(iteration, FeedbackKind::Doubt, question)))
    }

    /// `reading` has run on the kept candidate. `earlier` is the candidate that was kept before that one.
    fn advise_on_disagreement(
        &mut self,
        iteration: &mut Iteration,
        mut reading: SecondReading,
        earlier: Option<Accepted>,
        objection: Option<&str>,
    ) -> Result<Advice> {
        if let Some(failed) = reject_if_idle(iteration, &reading) {
            return Ok(Advice::Rejected(Box::new(failed)));
        }
        if !self.has_told_disagreement {
            self.has_told_disagreement = true;
            let text = agent::task::describe_disagreement(iteration.agent, &reading.failures())?;
            keep_reading(iteration, reading);
            return Ok(advise(iteration, FeedbackKind::Doubt, text));
        }
        // A repair that fixes no check may have broken something else, so the earlier candidate is kept.
        if let Some(earlier) = earlier
            && let Some(earlier_reading) = &earlier.result.reading
            && !reading.improves_on(earlier_reading)
        {
            reading = earlier_reading.clone();
            iteration.kept = Some(earlier);
        }
        let objection = objection.map(|text| one_line(text, 400));
        reading.objection = objection.filter(|text| !text.is_empty());
        keep_reading(iteration, reading);
        Ok(Advice::Final)
    }

    fn advise_on_mutations(&mut self, iteration: &mut Iteration) -> Result<Advice> {
        match find_missed_mutations(iteration)? {
            Some(missed) if !self.has_told_mutations && iteration.step.should_add_a_test() => {
                self.has_told_mutations = true;
                let text =
                    format!("The change passes, but {missed}. Add a test that would fail there.");
                Ok(advise(iteration, FeedbackKind::MissingTest, text))
            }
            _ => Ok(Advice::Final),
        }
    }
}

fn advise(iteration: &Iteration, kind: FeedbackKind, text: String) -> Advice {
    iteration.journal.events.note(one_line(&text, 240));
    Advice::Improve(Feedback {
        kind,
        text,
        output: String::new(),
    })
}

/// How the kept candidate fails an example of the step's requirement that was proposed, and not turned down.
fn describe_failing_proposal(iteration: &mut Iteration) -> Result<Option<String>> {
    let (Some(kept), GoalKind::Requirement(index)) = (&iteration.kept, &iteration.step.goal.kind)
    else {
        return Ok(None);
    };
    let judge = &mut *iteration.judge;
    let tree = kept.ready.tree();
    for proposal in proposals::failing(&mut judge.checker, &judge.criteria, tree)? {
        let example = proposal.check.example();
        if proposal.still_stands && example.is_some_and(|example| example.proves.contains(index)) {
            let failure = &judge.checker.run(tree, &proposal.check)?.failure;
            return Ok(Some(format!(
                "An example in the issue fails:\n{failure}\nFix the code, unless that example is only a sketch, or was turned down."
            )));
        }
    }
    Ok(None)
}

/// What the kept candidate has made worse at the width of a phone.
fn describe_page_faults(iteration: &mut Iteration) -> Result<Option<String>> {
    let Some(kept) = &iteration.kept else {
        return Ok(None);
    };
    // A model that can only rewrite whole files is likelier to break the page than to mend it.
    if !iteration.coder.undoes_changes {
        return Ok(None);
    }
    let head = &iteration.workspace.head;
    let faults = browser::new_faults(&mut iteration.judge.checker, head, kept.ready.tree())?;
    if faults.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "The change passes the checks so far. But on a phone:\n- {}\nMend that, and submit again.",
        faults.join("\n- ")
    )))
}

/// Whether the kept candidate changes code, and neither the model nor the user has a test of that.
fn lacks_a_test(iteration: &mut Iteration) -> Result<bool> {
    let Some(kept) = &iteration.kept else {
        return Ok(false);
    };
    let step = &iteration.step;
    let mut files = kept.ready.tree().changed_since(&iteration.workspace.head);
    files.retain(|path| is_source(path) && !is_test(path));
    let has_had_a_test_left_out = !kept.caveats.is_empty();
    let has_checks = !kept.result.tests.is_empty()
        || !step.checks.is_empty()
        || kept.result.repairs_suite
        || step.goal.disagreement.is_some();
    if files.is_empty() || has_checks || has_had_a_test_left_out || !step.should_add_a_test() {
        return Ok(false);
    }
    let step = Step {
        files,
        ..step.clone()
    };
    Ok(iteration.brief()?.test_file_for(&step).is_some())
}

/// The second reading, with its results on the kept candidate. `None` if the step needs no reading.
fn run_second_reading(iteration: &mut Iteration) -> Result<Option<SecondReading>> {
    match &iteration.kept {
        Some(kept) if iteration.step.finishes_goal => second_reading::read_candidate(
            kept,
            iteration.agent,
            iteration.judge,
            iteration.workspace,
            iteration.journal,
        ),
        _ => Ok(None),
    }
}

/// Stores `reading` with the kept candidate, so that both are committed together.
pub(super) fn keep_reading(iteration: &mut Iteration, reading: SecondReading) {
    if let Some(kept) = &mut iteration.kept {
        kept.result.reading = Some(reading);
    }
}

/// Rejects a kept candidate that changes nothing, although a check of `reading` fails.
fn reject_if_idle(iteration: &mut Iteration, reading: &SecondReading) -> Option<RejectedCandidate> {
    if !iteration.step.goal.steps.is_empty() || iteration.attempts().failed() >= MAX_IDLE_ATTEMPTS {
        return None;
    }
    let idle = iteration.kept.take_if(|kept| !kept.result.has_commit)?;
    let reason = format!(
        "Nothing was changed, and a check of the requirement fails.\n{}",
        reading.failures().join("\n")
    );
    Some(RejectedCandidate {
        tree: idle.ready.tree().clone(),
        rejection: Rejection::new(Checkpoint::Acceptance, reason),
    })
}

/// Tries the kept candidate's checks on wrong code, and stores the result in its reading. Describes the mutations that
/// the checks miss, if they miss too many.
pub(super) fn find_missed_mutations(iteration: &mut Iteration) -> Result<Option<String>> {
    let Some(kept) = &mut iteration.kept else {
        return Ok(None);
    };
    let ledger = &iteration.journal.ledger;
    let ledger_after = ledger.after_step(&kept.step, &kept.result);
    let Some(reading) = &mut kept.result.reading else {
        return Ok(None);
    };
    if !reading.unanswered().is_empty() {
        return Ok(None);
    }
    let judge = &mut *iteration.judge;
    let tree = kept.ready.tree();
    sensitivity::measure(
        &mut judge.checker,
        &judge.criteria,
        &ledger_after,
        tree,
        reading,
    )?;
    let found = reading.sensitivity.clone().unwrap_or_default();
    // Another requirement may have joined the reading because it seemed to be met. If its checks show nothing, it
    // gets a step of its own.
    let step = &iteration.step;
    for key in found.gaps.keys() {
        if !step.is_whole_intent && *key != step.goal.key && !ledger.progress(key).work_is_finished
        {
            reading.release(key);
        }
    }
    Ok(found.misses_mutations().then(|| found.describe_survivors()))
}
