//! Settles a disagreement between the code and its second reading. Fresh candidates are written, and the first that
//! the reading agrees with is taken, unless an arbiter sides with the code that it would replace.
//! A check is outvoted only if a fresh candidate and an arbiter both side with the code.

use super::commit::Accepted;
use super::iteration::Iteration;
use crate::agent::{Outcome, arbiter};
use crate::checks;
use crate::code::{self, is_test, pages};
use crate::state::SecondReading;
use crate::text::{identifiers, squeezed};
use crate::verdict::{agreement, dispute, pieces};
use crate::work::{Candidate, Dispute, Start, Step};
use crate::workspace::Snapshot;
use crate::{Event, Result, one_line};

const MOST_FRESH_CANDIDATES: usize = 3;
const MOST_VOTES: usize = 4;
const TEMPERATURE: f64 = 0.7;

/// The fresh candidates that have passed the gate, and the votes so far.
#[derive(Default)]
struct Contest {
    /// The reading with all that the votes have since taken out of it.
    before_votes: SecondReading,
    rivals: Vec<Accepted>,
    votes: usize,
    /// How each check fails that the arbiter has upheld.
    upheld: Vec<String>,
    /// A rival sides with the reading, and the arbiter with the code. No further candidate can settle that.
    is_tied: bool,
}

impl Iteration<'_> {
    pub(super) fn settle_disagreement(&mut self) -> Result<()> {
        let Some(held) = self
            .held
            .as_ref()
            .filter(|_| self.held_reading().is_some_and(SecondReading::disagrees))
        else {
            return Ok(());
        };
        let first = held.ready.tree().clone();
        let start = self.without_the_work(&first)?;
        let step = Step {
            failure: String::new(),
            ..self.step.clone()
        };
        self.stop_mending_own_tests();
        let mut contest = Contest {
            before_votes: self.held_reading().cloned().unwrap_or_default(),
            ..Contest::default()
        };
        let mut written = 0;
        while written < MOST_FRESH_CANDIDATES.max(self.agent.lanes()) && self.goes_on(&contest) {
            let fresh = Start {
                temperature: TEMPERATURE,
                dispute: Some(self.dispute(&start, &first)?),
                ..Start::default()
            };
            let starts = vec![fresh; self.agent.lanes()];
            written += starts.len();
            self.journal.events.emit(Event::Attempt {
                number: u32::try_from(written).unwrap_or(u32::MAX) + 1,
                approach: "a fresh candidate, to settle the disagreement".to_owned(),
            });
            self.write_rivals(&step, &starts, &start, &mut contest)?;
        }
        if self.is_settled() {
            return self.measure_sensitivity().map(drop);
        }
        let reading = self.held_reading().cloned();
        self.set_reading(reading.map(|reading| SecondReading {
            was_argued: true,
            ..reading
        }));
        Ok(())
    }

    fn held_reading(&self) -> Option<&SecondReading> {
        self.held.as_ref()?.landed.reading.as_ref()
    }

    fn is_settled(&self) -> bool {
        !self.held_reading().is_some_and(SecondReading::disagrees)
    }

    fn goes_on(&self, contest: &Contest) -> bool {
        !self.is_settled() && !contest.is_tied
    }

    /// Where a fresh candidate starts. If the disputed code is committed already, its files are as they were before it.
    fn without_the_work(&self, first: &Snapshot) -> Result<Snapshot> {
        let head = &self.workspace.head;
        let Some(reading) = self
            .held_reading()
            .filter(|_| self.step.goal.disagreement.is_some())
        else {
            return Ok(head.clone());
        };
        let parent = self
            .journal
            .ledger
            .parent_of(reading, &self.workspace.base)?;
        let places = self.journal.ledger.progress(&self.step.goal.key).pieces;
        let own = pieces::changed(&parent, first)
            .into_iter()
            .filter(|piece| places.contains(&piece.place()));
        let paths: Vec<String> = own.map(|piece| piece.path).collect();
        head.taking(&parent, paths.iter().map(String::as_str))
    }

    fn dispute(&mut self, start: &Snapshot, first: &Snapshot) -> Result<Dispute> {
        let mut files = first.changed(start);
        files.retain(|path| !is_test(path));
        let mut dispute = Dispute::default();
        if let Some(page) = pages::page_of(first, &files, &self.step.goal.text) {
            dispute.page =
                checks::browser::accessibility_tree(&mut self.judge.checker, first, page)?;
        }
        let text = |tree: &Snapshot, path: &str| tree.text(path).unwrap_or_default();
        for path in files.iter().filter(|_| dispute.page.is_none()) {
            dispute.signatures.extend(code::new_signatures(
                path,
                &text(start, path),
                &text(first, path),
            ));
        }
        let changed = pieces::changed(&self.workspace.base, first);
        let mut names: Vec<String> = changed
            .iter()
            .flat_map(|piece| identifiers(&piece.changed.name))
            .map(str::to_owned)
            .collect();
        names.extend(
            crate::intent::code_names(&self.step.goal.text)
                .into_iter()
                .map(str::to_owned),
        );
        if let Some(reading) = self.held_reading() {
            dispute.inputs = dispute::inputs(reading, &names);
        }
        Ok(dispute)
    }

    /// Runs a conversation for each of `starts`, until they are over or the disagreement is settled.
    fn write_rivals(
        &mut self,
        step: &Step,
        starts: &[Start],
        start: &Snapshot,
        contest: &mut Contest,
    ) -> Result<()> {
        let mut lanes = self.open_lanes(step, starts, start)?;
        while self.goes_on(contest)
            && let Some(outcome) = self.next_outcome(&mut lanes)?
        {
            let Outcome::Submitted(mut candidate) = outcome else {
                continue;
            };
            if !self.is_new_work(&candidate.tree, start, contest) {
                continue;
            }
            self.lend_tests(&mut candidate)?;
            match self.pass_the_gate(&mut candidate)? {
                Ok(rival) if self.contradicts_a_vote(&rival, contest)? => {
                    let note =
                        "A fresh candidate gives an answer that was outvoted, and is not taken.";
                    self.journal.events.note(note);
                }
                Ok(rival) => self.weigh(rival, contest)?,
                // A model without tools does better afresh than with a repair.
                Err(_) if self.uses_the_adapter => {}
                Err(rejection) => {
                    let feedback = self.feedback_on(&rejection);
                    lanes.reject(self.agent, &feedback)?;
                }
            }
        }
        self.agent.hang_up();
        Ok(())
    }

    /// Whether its code differs from that at the start, and from each candidate's so far.
    fn is_new_work(&self, tree: &Snapshot, start: &Snapshot, contest: &Contest) -> bool {
        let code_of = |tree: &Snapshot, path: &str| {
            squeezed(&code::syntax::without_comments(
                path,
                &tree.text(path).unwrap_or_default(),
            ))
        };
        let differs = |other: &Snapshot| {
            tree.changed(other)
                .iter()
                .any(|path| !is_test(path) && code_of(tree, path) != code_of(other, path))
        };
        differs(start)
            && self
                .held
                .iter()
                .chain(&contest.rivals)
                .all(|known| differs(known.ready.tree()))
    }

    /// A candidate gets each test file of the first that it has not changed itself. It keeps the cases that it passes.
    fn lend_tests(&self, candidate: &mut Candidate) -> Result<()> {
        let head = &self.workspace.head;
        let Some(first) = self.held.as_ref().map(|held| held.ready.tree()) else {
            return Ok(());
        };
        let own = candidate.tree.changed(head);
        let mut lent = first.changed(head);
        lent.retain(|path| is_test(path) && !own.contains(path));
        candidate.tree = candidate
            .tree
            .taking(first, lent.iter().map(String::as_str))?;
        Ok(())
    }

    /// A candidate that shares the reader's mistake would pass all that is left of the reading.
    fn contradicts_a_vote(&mut self, rival: &Accepted, contest: &Contest) -> Result<bool> {
        if contest.votes == 0 {
            return Ok(false);
        }
        let intent = self.judge.intent();
        let mut results = contest.before_votes.clone();
        let tree = rival.ready.tree();
        agreement::run(&mut self.judge.checker, &intent, tree, &mut results)?;
        Ok(self
            .held_reading()
            .is_some_and(|voted| dispute::passes_an_outvoted_check(&results, voted)))
    }

    /// Runs the reading on every candidate, and votes on its checks, until one candidate agrees or no vote is left.
    fn weigh(&mut self, rival: Accepted, contest: &mut Contest) -> Result<()> {
        contest.rivals.push(rival);
        let intent = self.judge.intent();
        while let Some(mut reading) = self.held_reading().cloned() {
            let mut results = Vec::new();
            for candidate in self.held.iter().chain(&contest.rivals) {
                let mut result = reading.clone();
                agreement::run(
                    &mut self.judge.checker,
                    &intent,
                    candidate.ready.tree(),
                    &mut result,
                )?;
                results.push(result);
            }
            reading = results.remove(0);
            self.set_reading(Some(reading.clone()));
            if !reading.disagrees() {
                return Ok(());
            }
            if let Some(winner) = dispute::winner(&reading, &results) {
                if let Some(position) = dispute::overturned(&reading, &results[winner])
                    && self.arbiter_sides_with_the_code(&reading, position, contest)?
                {
                    self.journal.events.note(
                        "A fresh candidate sides with the second reading, and an arbiter with the code. The code stays.",
                    );
                    contest.is_tied = true;
                    return Ok(());
                }
                self.journal
                    .events
                    .note("A fresh candidate passes more of the second reading, and is taken.");
                self.held = Some(contest.rivals.remove(winner));
                self.set_reading(Some(results.remove(winner)));
                continue;
            }
            if !self.vote(&mut reading, &results, contest)? {
                return Ok(());
            }
            self.set_reading(Some(reading));
        }
        Ok(())
    }

    /// Puts each check that a rival fails alike to the arbiter. True once one is outvoted.
    fn vote(
        &mut self,
        reading: &mut SecondReading,
        rivals: &[SecondReading],
        contest: &mut Contest,
    ) -> Result<bool> {
        for position in dispute::seconded(reading, &Vec::from_iter(rivals)) {
            if contest.votes == MOST_VOTES {
                break;
            }
            if self.arbiter_sides_with_the_code(reading, position, contest)? {
                let name = one_line(&reading.checks[position].as_check().name(), 120);
                self.journal.events.note(format!(
                    "Two candidates and an arbiter outvote a check of the second reading: {name}"
                ));
                dispute::outvote(reading, position);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// On the check at `position`. A check that it has upheld is not put to it again.
    fn arbiter_sides_with_the_code(
        &mut self,
        reading: &SecondReading,
        position: usize,
        contest: &mut Contest,
    ) -> Result<bool> {
        let check = &reading.checks[position];
        let failure = check.failure().unwrap_or_default().to_owned();
        if contest.upheld.contains(&failure) {
            return Ok(false);
        }
        contest.votes += 1;
        let brief = self.journal.brief(self.judge, self.workspace)?;
        let code = reading.code_of(check);
        let does = arbiter::sides_with_the_code(self.agent, &brief, &self.step, code, &failure)?;
        if !does {
            contest.upheld.push(failure);
        }
        Ok(does)
    }
}
