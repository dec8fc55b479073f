//! Settles a disagreement between the kept candidate and its second reading. Either may be wrong.
//!
//! Fresh conversations write rival candidates. Each is told the disputed input, and no answer.
//!
//! - If a rival agrees with the reading, it replaces the kept candidate, unless the arbiter sides with the kept one.
//! - If a rival gives the same answer as the kept candidate, and the arbiter sides with them, the check is outvoted.
//!
//! The arbiter is a fresh conversation that sees only the intent, the input and both answers.

use super::Iteration;
use super::advice::{find_missed_mutations, keep_reading};
use super::submit::{Judgement, Submissions};
use crate::agent::{Outcome, arbiter};
use crate::checks;
use crate::code::{self, is_test, pages};
use crate::intent::code_names;
use crate::run::commit::Accepted;
use crate::state::SecondReading;
use crate::text::{identifiers, normalize_code};
use crate::verdict::{agreement, dispute, pieces};
use crate::work::{ConversationStart, Dispute, Step};
use crate::workspace::Snapshot;
use crate::{Event, Result, one_line};

const MAX_RIVALS: usize = 3;
const MAX_VOTES: usize = 4;
const TEMPERATURE: f64 = 0.7;

/// Does nothing unless the kept candidate's second reading disagrees with it.
pub(super) fn settle(iteration: &mut Iteration, submissions: &mut Submissions) -> Result<()> {
    let Some((first, reading)) = disputed(iteration) else {
        return Ok(());
    };
    let mut contest = Contest {
        start: without_the_work(iteration, &first, &reading)?,
        before_votes: reading,
        rivals: Vec::new(),
        votes: 0,
        upheld: Vec::new(),
        is_tied: false,
    };
    submissions.stop_mending_own_tests();
    let mut written = 0;
    while written < MAX_RIVALS.max(iteration.agent.parallel_conversations())
        && contest.goes_on(iteration)
    {
        let start = ConversationStart {
            temperature: TEMPERATURE,
            dispute: Some(describe_dispute(iteration, &contest.start, &first)?),
            ..ConversationStart::default()
        };
        let starts = vec![start; iteration.agent.parallel_conversations()];
        written += starts.len();
        iteration.journal.events.emit(Event::Attempt {
            number: u32::try_from(written).unwrap_or(u32::MAX) + 1,
            approach: "from scratch, to see whether the code or the check is wrong".to_owned(),
        });
        contest.write_rivals(iteration, submissions, &starts)?;
    }
    match disputed(iteration) {
        Some((_, mut reading)) => {
            reading.dispute_is_over = true;
            keep_reading(iteration, reading);
        }
        None => {
            find_missed_mutations(iteration)?;
        }
    }
    Ok(())
}

fn kept_reading<'a>(iteration: &'a Iteration) -> Option<&'a SecondReading> {
    iteration.kept.as_ref()?.result.reading.as_ref()
}

fn kept_with_reading(iteration: &Iteration) -> Option<(Snapshot, SecondReading)> {
    let kept = iteration.kept.as_ref()?;
    Some((kept.ready.tree().clone(), kept.result.reading.clone()?))
}

/// The kept candidate's files and its reading, if they disagree.
fn disputed(iteration: &Iteration) -> Option<(Snapshot, SecondReading)> {
    kept_with_reading(iteration).filter(|(_, reading)| reading.disagrees())
}

/// The last commit. If the disputed code is committed already, its files are put back as they were before it.
fn without_the_work(
    iteration: &Iteration,
    disputed: &Snapshot,
    reading: &SecondReading,
) -> Result<Snapshot> {
    let head = &iteration.workspace.head;
    let goal = &iteration.step.goal;
    if goal.disagreement.is_none() {
        return Ok(head.clone());
    }
    let ledger = &iteration.journal.ledger;
    let parent = ledger.tree_before(reading, &iteration.workspace.base)?;
    let places = ledger.progress(&goal.key).pieces;
    let mut own = pieces::changed(&parent, disputed);
    own.retain(|piece| places.contains(&piece.place()));
    head.with_files_from(&parent, own.iter().map(|piece| piece.path.as_str()))
}

/// What a rival is told: the disputed inputs, and the names or the page that the reading's checks use.
fn describe_dispute(
    iteration: &mut Iteration,
    start: &Snapshot,
    disputed: &Snapshot,
) -> Result<Dispute> {
    let goal_text = &iteration.step.goal.text;
    let mut files = disputed.changed_since(start);
    files.retain(|path| !is_test(path));
    let mut dispute = Dispute::default();
    if let Some(page) = pages::page_for_change(disputed, &files, goal_text) {
        dispute.page =
            checks::browser::accessibility_tree(&mut iteration.judge.checker, disputed, page)?;
    }
    if dispute.page.is_none() {
        for path in &files {
            let old = start.text(path).unwrap_or_default();
            let new = disputed.text(path).unwrap_or_default();
            dispute
                .signatures
                .extend(code::new_signatures(path, &old, &new));
        }
    }
    let mut names = Vec::new();
    for piece in pieces::changed(&iteration.workspace.base, disputed) {
        names.extend(identifiers(&piece.changed.name).map(str::to_owned));
    }
    names.extend(code_names(goal_text).into_iter().map(str::to_owned));
    if let Some(reading) = kept_reading(iteration) {
        dispute.inputs = dispute::failing_inputs(reading, &names);
    }
    Ok(dispute)
}

/// The rivals and the votes so far.
struct Contest {
    /// The files that each rival starts with.
    start: Snapshot,
    /// The reading as it was before any of its checks was outvoted.
    before_votes: SecondReading,
    /// The rivals that have passed the gate.
    rivals: Vec<Accepted>,
    votes: usize,
    /// The failure of each check that the arbiter has sided with.
    upheld: Vec<String>,
    /// A rival sides with the reading, and the arbiter with the kept candidate. No further rival can settle that.
    is_tied: bool,
}

impl Contest {
    fn goes_on(&self, iteration: &Iteration) -> bool {
        !self.is_tied && kept_reading(iteration).is_some_and(SecondReading::disagrees)
    }

    /// Runs a conversation for each of `starts`, until they are over or the disagreement is settled.
    fn write_rivals(
        &mut self,
        iteration: &mut Iteration,
        submissions: &mut Submissions,
        starts: &[ConversationStart],
    ) -> Result<()> {
        // The step's failure would show the answer that the reading expects.
        let step = Step {
            failure: String::new(),
            ..iteration.step.clone()
        };
        let mut conversations = iteration.open_conversations(&step, starts, &self.start)?;
        while self.goes_on(iteration)
            && let Some(outcome) = iteration.next_outcome(&mut conversations)?
        {
            let Outcome::Submitted(mut candidate) = outcome else {
                continue;
            };
            if !self.is_new_work(iteration, &candidate.tree) {
                continue;
            }
            candidate.tree = with_kept_tests(iteration, &candidate.tree)?;
            match submissions.send_to_gate(iteration, candidate)? {
                Judgement::Passed(rival) => self.add_rival(iteration, *rival)?,
                Judgement::Rejected(failed) if iteration.coder.learns_from_feedback => {
                    let feedback = submissions.feedback_on(&failed.rejection);
                    conversations.send_back(iteration.agent, &feedback)?;
                }
                Judgement::Rejected(_) => {}
            }
        }
        iteration.agent.cancel_requests();
        Ok(())
    }

    /// Whether the code of `tree` differs from the start, and from each candidate so far.
    fn is_new_work(&self, iteration: &Iteration, tree: &Snapshot) -> bool {
        let mut candidates = iteration.kept.iter().chain(&self.rivals);
        has_other_code(tree, &self.start)
            && candidates.all(|candidate| has_other_code(tree, candidate.ready.tree()))
    }

    fn add_rival(&mut self, iteration: &mut Iteration, rival: Accepted) -> Result<()> {
        if self.contradicts_a_vote(iteration, &rival)? {
            let note = "A fresh candidate gives an answer that was outvoted, and is not taken.";
            iteration.journal.events.note(note);
            return Ok(());
        }
        self.rivals.push(rival);
        while self.compare_candidates(iteration)? == Round::Changed {}
        Ok(())
    }

    /// Whether `rival` passes an outvoted check. If so, it shares the reading's mistake, which no other check catches.
    fn contradicts_a_vote(&self, iteration: &mut Iteration, rival: &Accepted) -> Result<bool> {
        if self.votes == 0 {
            return Ok(false);
        }
        let results = results_on(iteration, &self.before_votes, rival.ready.tree())?;
        Ok(kept_reading(iteration)
            .is_some_and(|voted| dispute::passes_an_outvoted_check(&results, voted)))
    }

    /// Runs the reading on every candidate. Then a rival may replace the kept candidate, or a check may be outvoted.
    fn compare_candidates(&mut self, iteration: &mut Iteration) -> Result<Round> {
        let Some((kept, reading)) = kept_with_reading(iteration) else {
            return Ok(Round::Unchanged);
        };
        let mut kept_results = results_on(iteration, &reading, &kept)?;
        let mut rival_results = Vec::new();
        for rival in &self.rivals {
            rival_results.push(results_on(iteration, &reading, rival.ready.tree())?);
        }
        keep_reading(iteration, kept_results.clone());
        if !kept_results.disagrees() {
            return Ok(Round::Unchanged);
        }
        let Some(winner) = dispute::find_winner(&kept_results, &rival_results) else {
            let round = self.vote(iteration, &mut kept_results, &rival_results)?;
            keep_reading(iteration, kept_results);
            return Ok(round);
        };
        if let Some(position) =
            dispute::find_overturned_check(&kept_results, &rival_results[winner])
            && self.arbiter_sides_with_the_code(iteration, &kept_results, position)?
        {
            iteration.journal.events.note(
                "A fresh candidate sides with the second reading, and an arbiter with the code. The code stays.",
            );
            self.is_tied = true;
            return Ok(Round::Unchanged);
        }
        let note = "A fresh candidate passes more of the second reading, and is taken.";
        iteration.journal.events.note(note);
        iteration.kept = Some(self.rivals.remove(winner));
        keep_reading(iteration, rival_results.remove(winner));
        Ok(Round::Changed)
    }

    /// Asks the arbiter about each check that a rival fails in the same way, until one is outvoted.
    fn vote(
        &mut self,
        iteration: &mut Iteration,
        reading: &mut SecondReading,
        rival_results: &[SecondReading],
    ) -> Result<Round> {
        for position in dispute::confirmed_failures(reading, &Vec::from_iter(rival_results)) {
            if self.votes == MAX_VOTES {
                break;
            }
            if self.arbiter_sides_with_the_code(iteration, reading, position)? {
                let name = one_line(&reading.checks[position].as_check().name(), 120);
                iteration.journal.events.note(format!(
                    "Two candidates and an arbiter outvote a check of the second reading: {name}"
                ));
                dispute::outvote(reading, position);
                return Ok(Round::Changed);
            }
        }
        Ok(Round::Unchanged)
    }

    /// Asks about the check at `position`. The arbiter is not asked again about a check that it has upheld.
    fn arbiter_sides_with_the_code(
        &mut self,
        iteration: &mut Iteration,
        reading: &SecondReading,
        position: usize,
    ) -> Result<bool> {
        let check = &reading.checks[position];
        let failure = check.failure().unwrap_or_default().to_owned();
        if self.upheld.contains(&failure) {
            return Ok(false);
        }
        self.votes += 1;
        let brief = iteration.brief()?;
        let code = reading.code_of(check);
        let step = &iteration.step;
        if arbiter::finds_program_right(iteration.agent, &brief, step, code, &failure)? {
            return Ok(true);
        }
        self.upheld.push(failure);
        Ok(false)
    }
}

/// Whether a comparison has changed the kept candidate or its reading. If so, the candidates are compared again.
#[derive(PartialEq, Eq)]
enum Round {
    Changed,
    Unchanged,
}

/// A copy of `reading` that has its results on `tree`.
fn results_on(
    iteration: &mut Iteration,
    reading: &SecondReading,
    tree: &Snapshot,
) -> Result<SecondReading> {
    let judge = &mut *iteration.judge;
    let mut results = reading.clone();
    agreement::run(
        &mut judge.checker,
        &judge.criteria.intent,
        tree,
        &mut results,
    )?;
    Ok(results)
}

/// `rival` with each test file of the kept candidate that the rival has not changed itself.
fn with_kept_tests(iteration: &Iteration, rival: &Snapshot) -> Result<Snapshot> {
    let head = &iteration.workspace.head;
    let Some(kept) = &iteration.kept else {
        return Ok(rival.clone());
    };
    let own = rival.changed_since(head);
    let mut tests = kept.ready.tree().changed_since(head);
    tests.retain(|path| is_test(path) && !own.contains(path));
    rival.with_files_from(kept.ready.tree(), tests.iter().map(String::as_str))
}

/// Whether two trees differ in more than tests, comments and white space.
fn has_other_code(tree: &Snapshot, other: &Snapshot) -> bool {
    let paths = tree.changed_since(other);
    paths
        .iter()
        .any(|path| !is_test(path) && bare_code(tree, path) != bare_code(other, path))
}

fn bare_code(tree: &Snapshot, path: &str) -> String {
    let source = tree.text(path).unwrap_or_default();
    normalize_code(&code::syntax::without_comments(path, &source))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rival_must_differ_in_more_than_tests_comments_and_white_space() {
        let (_folder, tree) = crate::tree_of(&[("a.py", "x = 1\n")]);
        let table = [
            ("a.py", "x = 2\n", true),
            ("b.py", "y = 1\n", true),
            ("a.py", "x  =  1\n\n", false),
            ("a.py", "# One.\nx = 1\n", false),
            ("test_a.py", "assert True\n", false),
        ];
        for (path, text, differs) in table {
            let rival = tree.with_text(path, text).unwrap();
            assert_eq!(has_other_code(&rival, &tree), differs, "{path}: {text}");
        }
    }
}
