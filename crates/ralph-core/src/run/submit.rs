//! What a `submit` does: the gate, and then the proofs of the tests that came with the candidate.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::commit::Accepted;
use super::iteration::Iteration;
use super::retire;
use crate::agent::{self, Feedback, Wants};
use crate::code::is_test;
use crate::ledger::Landed;
use crate::state::GeneratedTest;
use crate::text::identifiers;
use crate::verify::{Agreement, Evidence, Ready, Submission, Verifier};
use crate::work::{Aim, Candidate, Check, Failed, Rejection};
use crate::{Checkpoint, Result, edit, one_line};

/// A model that changes nothing against a failing second reading is asked again this often.
const MOST_IDLE_ATTEMPTS: u32 = 4;
/// Those that share most words with the requirement are shown.
const MOST_OLD_TESTS_TO_PAIR: usize = 6;
const NO_TEST: &str =
    "The change passes the checks so far, but no test shows it. Add a test that fails without it.";

pub(super) enum Judged {
    Taken,
    /// It passed the gate, and the model gets a chance to earn "verified".
    Improvable(Feedback),
    Rejected(Failed),
}

impl Iteration<'_> {
    pub(super) fn submit(&mut self, mut candidate: Candidate) -> Result<Judged> {
        let head = &self.workspace.head;
        let is_free = |name: &str| !self.journal.project.folder.join(name).exists();
        candidate.tree =
            edit::with_scaffold(head, &candidate.tree, &self.verifier.intent(), &is_free)?;
        candidate.tree = self.verifier.with_lock(head, &candidate.tree)?;
        self.find_language(&candidate.tree);
        if self.step.goal.aim == Aim::Score && !candidate.summary.is_empty() {
            self.step.title = format!("Raise the score: {}", one_line(&candidate.summary, 200));
        }
        let mut verdict = self.gate(&mut candidate)?;
        if let Some(rejection) = verdict
            .as_ref()
            .err()
            .filter(|rejection| !rejection.outdated.is_empty())
            && self.update_old_tests(&mut candidate, &rejection.outdated.clone())?
        {
            verdict = self.gate(&mut candidate)?;
        }
        self.journal
            .note_score(self.verifier, &candidate, verdict.as_ref().err())?;
        match verdict {
            Ok(ready) => self.take(ready),
            Err(rejection) => Ok(Judged::Rejected(Failed {
                tree: candidate.tree,
                rejection,
            })),
        }
    }

    /// Puts a candidate in the project's format, and judges it.
    fn gate(&mut self, candidate: &mut Candidate) -> Result<Result<Ready, Rejection>> {
        let head = &self.workspace.head;
        let may_be_there = matches!(self.step.goal.aim, Aim::Requirement(_) | Aim::Finding(..));
        if candidate.tree.id() == head.id() && !may_be_there && self.step.checks.is_empty() {
            return Ok(Err(Rejection::new(
                Checkpoint::Acceptance,
                "Nothing was changed.",
            )));
        }
        candidate.tree = self.verifier.formatted(head, &candidate.tree)?;
        let rewritten = self
            .rewritten
            .as_ref()
            .map(|tree| self.verifier.formatted(head, tree))
            .transpose()?;
        let submission = Submission {
            step: &self.step,
            candidate,
            generated: &self.journal.ledger.tests(),
            rewritten: rewritten.as_ref(),
        };
        let verdict = self.verifier.gate(self.workspace, &submission)?;
        self.journal.run.last_test_result = Some(match &verdict {
            Ok(_) => "passed".to_owned(),
            Err(rejection) => format!("failed: {}", rejection.checkpoint.name()),
        });
        self.journal.run.flaky = self.verifier.flaky().clone();
        Ok(verdict)
    }

    /// Gives the candidate these old tests as a conversation that never saw it rewrites them. False if it stays as it is.
    fn update_old_tests(&mut self, candidate: &mut Candidate, outdated: &[String]) -> Result<bool> {
        let head = &self.workspace.head;
        let written = match self.rewritten.clone() {
            Some(earlier) => earlier,
            None => self.rewrite_old_tests(outdated)?,
        };
        let paths = Verifier::rewritten_files(head, &written);
        self.rewritten = Some(head.taking(&written, paths.iter().map(String::as_str))?);
        if !paths.is_empty() {
            candidate.tree = edit::with_rewritten_tests(head, &candidate.tree, &written, &paths)?;
            return Ok(true);
        }
        // It wrote new tests beside the old. Feedback then outranks those of them that Ralph generated.
        if self.step.goal.is_feedback && written.id() != head.id() {
            let retired = retire::among(outdated, &self.journal.ledger.tests());
            candidate.tree = retire::without(&candidate.tree, &retired)?;
            self.step.retires = retired;
        }
        Ok(!self.step.retires.is_empty())
    }

    /// Keeps a candidate that passed the gate, and finds out what its checks are worth.
    fn take(&mut self, mut ready: Ready) -> Result<Judged> {
        let landed = self.landed(&ready)?;
        let tree = ready.tree().clone();
        let changed = tree.changed(&self.workspace.head);
        let mut step = self.step.clone();
        if !ready.tests().is_empty() && changed.iter().all(|path| is_test(path)) {
            step.title = title_for_tests(&step.title);
            ready.message = ready.message.replacen(
                &one_line(&self.step.title, 72),
                &one_line(&step.title, 72),
                1,
            );
        }
        let earlier = self.passed.replace(Accepted {
            step,
            ready,
            landed,
        });
        let Aim::Requirement(index) = self.step.goal.aim else {
            return Ok(Judged::Taken);
        };
        if !self.step.finishes {
            return Ok(Judged::Taken);
        }
        let mut evidence = self.evidence(index)?;
        if evidence.clauses.iter().any(|clause| clause.is_open()) && !evidence.offers.is_empty() {
            self.ask_for_pairs(&evidence)?;
            evidence = self.evidence(index)?;
        }
        let can_be_tested = self.may_have_a_test() && self.test_home(&tree)?.is_some();
        if evidence.checks.is_empty()
            && can_be_tested
            && !std::mem::replace(&mut self.has_asked_for_test, true)
        {
            return Ok(self.advise(NO_TEST.to_owned(), Wants::Test));
        }
        if self
            .journal
            .ledger
            .progress(&self.step.goal.key)
            .second_reading
            .is_none()
            && (!evidence.checks.is_empty() || changed.is_empty())
        {
            self.read_again(&tree)?;
            evidence = self.evidence(index)?;
        }
        let has_tries_left =
            self.journal.ledger.attempts(&self.step.goal).failed() < MOST_IDLE_ATTEMPTS;
        match &evidence.agreement {
            Agreement::Disagrees(failure) if changed.is_empty() && has_tries_left => {
                self.passed = earlier;
                let reason =
                    format!("Nothing was changed, and a test of the requirement fails.\n{failure}");
                Ok(Judged::Rejected(Failed {
                    tree,
                    rejection: Rejection::new(Checkpoint::Acceptance, reason),
                }))
            }
            Agreement::Disagrees(_) if self.has_told_disagreement => Ok(Judged::Taken),
            Agreement::Disagrees(failure) => {
                self.has_told_disagreement = true;
                let text = format!(
                    "Someone tested the requirement without seeing your code, and disagrees with it.\n{failure}\n\
                     If their test is right, fix the code and your own tests. If it is wrong, change nothing.{}",
                    gaps_in_words(&evidence)
                );
                Ok(self.advise(text, Wants::Opinion))
            }
            _ if evidence.gaps.is_empty() || !can_be_tested || self.has_told_gaps => {
                Ok(Judged::Taken)
            }
            _ => {
                self.has_told_gaps = true;
                Ok(self.advise(
                    format!(
                        "The change passes the checks so far.{}",
                        gaps_in_words(&evidence)
                    ),
                    Wants::Test,
                ))
            }
        }
    }

    fn advise(&self, text: String, wants: Wants) -> Judged {
        self.journal.events.note(one_line(&text, 240));
        Judged::Improvable(Feedback {
            text,
            output: String::new(),
            wants,
        })
    }

    fn landed(&mut self, ready: &Ready) -> Result<Landed> {
        let head = &self.workspace.head;
        let tree = ready.tree();
        let mut tests = Vec::new();
        for check in ready
            .tests()
            .iter()
            .filter(|_| matches!(self.step.goal.aim, Aim::Requirement(_)))
        {
            let Check::Test(path, names) = check else {
                continue;
            };
            tests.push(GeneratedTest {
                path: path.clone(),
                requirement: self.step.goal.key.clone(),
                cases: Vec::new(),
                names: names.clone(),
                passed_on_parent: self.verifier.passes_on_parent(head, tree, check)?,
            });
        }
        Ok(Landed {
            has_commit: tree.id() != head.id(),
            pieces: Verifier::changed_pieces(head, tree),
            tests,
            replaced_tests: ready.replaced_tests(),
            sensitive: ready.sensitive().to_vec(),
            repairs_suite: ready.replaced_tests().is_empty()
                && self.verifier.repairs_suite(head, tree)?,
        })
    }

    /// The evidence for the requirement, as it would be with the candidate that has passed.
    fn evidence(&mut self, index: usize) -> Result<Evidence> {
        let (tree, claims) = match &self.passed {
            Some(Accepted {
                step,
                ready,
                landed,
            }) => (ready.tree(), self.journal.ledger.claims_after(step, landed)),
            None => (&self.workspace.head, self.journal.ledger.claims()),
        };
        self.verifier.evidence(tree, index, &claims, false)
    }

    fn ask_for_pairs(&mut self, evidence: &Evidence) -> Result<()> {
        let clauses: Vec<String> = evidence
            .clauses
            .iter()
            .map(|clause| clause.text.clone())
            .collect();
        let (mut offers, mut old): (Vec<_>, Vec<_>) =
            evidence.offers.iter().partition(|offer| offer.is_new);
        let words: HashSet<&str> = identifiers(&self.step.goal.text).collect();
        old.sort_by_cached_key(|offer| {
            let own: HashSet<&str> = identifiers(&offer.text).collect();
            Reverse(own.intersection(&words).count())
        });
        offers.extend(old.into_iter().take(MOST_OLD_TESTS_TO_PAIR));
        let checks: Vec<_> = offers
            .into_iter()
            .map(|offer| (offer.name.clone(), offer.text.clone()))
            .collect();
        if checks == self.paired_checks {
            return Ok(());
        }
        let remarks: Vec<String> = evidence
            .clauses
            .iter()
            .filter(|clause| clause.is_remark())
            .map(|clause| clause.text.clone())
            .collect();
        let pairing = agent::pairs::propose(self.agent, &clauses, &checks, &remarks)?;
        self.paired_checks = checks;
        self.journal
            .ledger
            .note_pairs(&self.step.goal, &pairing.pairs, &pairing.remarks);
        Ok(())
    }
}

/// The subject of a commit that only tests what `title` says. One of the form `type(scope): words` keeps that form.
fn title_for_tests(title: &str) -> String {
    let is_a_type = |word: &str| ["feat", "fix", "perf", "refactor", "test"].contains(&word);
    match title.find(['(', ':']).map(|at| title.split_at(at)) {
        Some((kind, rest)) if is_a_type(kind) => format!("test{rest}"),
        _ => format!("Test: {title}"),
    }
}

fn gaps_in_words(evidence: &Evidence) -> String {
    if evidence.gaps.is_empty() {
        return String::new();
    }
    format!(
        "\nIts tests leave this open: {}. Add a test case for each, and any code that is missing.",
        evidence.gaps.join("; ")
    )
}
