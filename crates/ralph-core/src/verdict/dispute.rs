//! Where the code and a second reading disagree, either may be wrong. Fresh candidates, the rivals, then vote.
//!
//! Each [`SecondReading`] here is the same reading, with the results of one candidate. `held` has the results of the
//! candidate that would be committed so far.

use super::agreement::NEVER_ENDS;
use crate::code::{Query, test_source};
use crate::state::{CheckOutcome, ReadingCheck, SecondReading};
use crate::text::file_name;

/// How many of the disputed inputs a rival is shown.
const MAX_INPUTS: usize = 3;

/// The position of the rival that replaces `held`. It must pass more checks, and all that `held` passes. If it still
/// fails some, another rival must give the same answers.
pub(crate) fn find_winner(held: &SecondReading, rivals: &[SecondReading]) -> Option<usize> {
    let has_a_twin = |rival: &SecondReading| {
        let alike = rivals.iter().filter(|other| other.checks == rival.checks);
        alike.count() > 1
    };
    rivals
        .iter()
        .position(|rival| rival.improves_on(held) && (!rival.disagrees() || has_a_twin(rival)))
}

/// The position of the first check that `held` fails with a wrong answer, and that `winner` passes.
pub(crate) fn find_overturned_check(held: &SecondReading, winner: &SecondReading) -> Option<usize> {
    let mut pairs = held.checks.iter().zip(&winner.checks);
    pairs.position(|(old, new)| fails_with_an_answer(old) && new.outcome == CheckOutcome::Passed)
}

/// A check that hangs, or that printed nothing, gives no answer to compare.
fn fails_with_an_answer(check: &ReadingCheck) -> bool {
    check
        .failure()
        .is_some_and(|failure| !failure.is_empty() && !failure.ends_with(NEVER_ENDS))
}

/// The positions of the checks that `held` fails just as a rival does, and that no rival passes.
pub(crate) fn confirmed_failures(held: &SecondReading, rivals: &[&SecondReading]) -> Vec<usize> {
    let mut positions = Vec::new();
    for (position, check) in held.checks.iter().enumerate() {
        let outcomes = Vec::from_iter(rivals.iter().map(|rival| &rival.checks[position].outcome));
        if fails_with_an_answer(check)
            && outcomes.contains(&&check.outcome)
            && !outcomes.contains(&&CheckOutcome::Passed)
        {
            positions.push(position);
        }
    }
    positions
}

/// Takes out the assertion at which a check fails. The rest of the check must still pass, so run the reading again.
pub(crate) fn outvote(reading: &mut SecondReading, position: usize) {
    let check = &mut reading.checks[position];
    let source = &reading.files[&check.path];
    let lines = failing_lines(check);
    let rest = check
        .name
        .as_ref()
        .and_then(|name| test_source::without_assertion(&check.path, source, name, &lines));
    check.outvoted.extend(check.failure().map(str::to_owned));
    match rest {
        Some(rest) => {
            reading.files.insert(check.path.clone(), rest);
        }
        None => check.outcome = CheckOutcome::Outvoted,
    }
    reading.tree.clear();
}

/// Whether a candidate passes a check that lost a vote. `results` are its results on the reading before the votes.
pub(crate) fn passes_an_outvoted_check(results: &SecondReading, voted: &SecondReading) -> bool {
    let mut pairs = results.checks.iter().zip(&voted.checks);
    pairs.any(|(before, after)| {
        before.outcome == CheckOutcome::Passed && after.outvoted.len() > before.outvoted.len()
    })
}

/// How the failing checks call the definitions of `names`. The answers that they expect are left out.
pub(crate) fn failing_inputs(reading: &SecondReading, names: &[String]) -> Vec<String> {
    let mut inputs = Vec::new();
    for check in &reading.checks {
        if inputs.len() < MAX_INPUTS
            && check.failure().is_some()
            && let Some(name) = &check.name
        {
            let source = &reading.files[&check.path];
            let lines = failing_lines(check);
            inputs.extend(test_source::input_of(
                &check.path,
                source,
                name,
                &lines,
                names,
            ));
        }
    }
    inputs
}

/// The lines of its own file that a check's failure points at.
pub(super) fn failing_lines(check: &ReadingCheck) -> Vec<usize> {
    let mut places = Query::new(check.failure().unwrap_or_default()).places;
    places.retain(|(path, _)| file_name(path) == file_name(&check.path));
    places.into_iter().map(|(_, line)| line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::reading::tests::{intent, reading};

    fn giving(outcome: &CheckOutcome) -> SecondReading {
        let mut reading = reading(
            &intent("It triples."),
            "def test_a():\n    assert f(1) == 4\n    assert f(2) == 6\n",
        );
        reading.checks[0].outcome = outcome.clone();
        reading
    }

    fn failed(text: &str) -> CheckOutcome {
        CheckOutcome::Failed(text.to_owned())
    }

    #[test]
    fn a_failure_is_confirmed_only_by_the_same_answer_and_by_no_pass() {
        let table = [
            (failed("3 != 4"), vec![failed("3 != 4")], true),
            (
                failed("3 != 4"),
                vec![failed("5 != 4"), failed("3 != 4")],
                true,
            ),
            (failed("3 != 4"), vec![failed("5 != 4")], false),
            (
                failed("3 != 4"),
                vec![failed("3 != 4"), CheckOutcome::Passed],
                false,
            ),
            (failed("3 != 4"), vec![], false),
            (failed(""), vec![failed("")], false),
            (failed(NEVER_ENDS), vec![failed(NEVER_ENDS)], false),
        ];
        for (row, (held, rivals, expected)) in table.iter().enumerate() {
            let rivals: Vec<SecondReading> = rivals.iter().map(giving).collect();
            let found = confirmed_failures(&giving(held), &Vec::from_iter(&rivals));
            assert_eq!(!found.is_empty(), *expected, "row {row}");
        }
    }

    #[test]
    fn a_rival_wins_by_passing_all_or_by_passing_more_beside_a_twin() {
        let results = |outcomes: [&str; 2]| {
            let source = "def test_a():\n    assert f(1)\ndef test_b():\n    assert f(2)\n";
            let mut reading = reading(&intent("It triples."), source);
            for (check, failure) in reading.checks.iter_mut().zip(outcomes) {
                if !failure.is_empty() {
                    check.outcome = failed(failure);
                }
            }
            reading
        };
        // An empty text stands for a pass.
        let table = [
            (["1", "2"], vec![["", "3"], ["", ""]], Some(1)),
            (["1", "2"], vec![["", "3"], ["", "3"]], Some(0)),
            (["1", "2"], vec![["", "3"], ["", "4"]], None),
            (["1", "2"], vec![["", "3"]], None),
            (["1", ""], vec![["", "3"], ["", "3"]], None),
        ];
        for (row, (held, rivals, expected)) in table.into_iter().enumerate() {
            let rivals: Vec<SecondReading> = rivals.into_iter().map(results).collect();
            assert_eq!(find_winner(&results(held), &rivals), expected, "row {row}");
        }
    }

    #[test]
    fn only_an_answer_is_overturned_and_only_by_a_pass() {
        let table = [
            (failed("3 != 4"), CheckOutcome::Passed, Some(0)),
            (failed("3 != 4"), failed("5 != 4"), None),
            (failed(NEVER_ENDS), CheckOutcome::Passed, None),
            (CheckOutcome::Passed, CheckOutcome::Passed, None),
        ];
        for (row, (held, winner, expected)) in table.into_iter().enumerate() {
            let found = find_overturned_check(&giving(&held), &giving(&winner));
            assert_eq!(found, expected, "row {row}");
        }
    }

    #[test]
    fn a_candidate_contradicts_a_vote_only_by_passing_what_was_outvoted() {
        let untouched = giving(&failed("test_a.py:2: 3 != 4"));
        let mut voted = untouched.clone();
        outvote(&mut voted, 0);
        let table = [
            (CheckOutcome::Passed, &voted, true),
            (failed("3 != 4"), &voted, false),
            (CheckOutcome::Passed, &untouched, false),
        ];
        for (row, (outcome, reading, expected)) in table.into_iter().enumerate() {
            let found = passes_an_outvoted_check(&giving(&outcome), reading);
            assert_eq!(found, expected, "row {row}");
        }
    }

    #[test]
    fn a_vote_takes_out_one_assertion_at_a_time() {
        let mut reading = giving(&failed("test_a.py:2: 3 != 4"));
        assert_eq!(failing_inputs(&reading, &["f".to_owned()]), ["f(1)"]);
        outvote(&mut reading, 0);
        let rest = &reading.files["test_a.py"];
        assert!(!rest.contains("f(1)") && rest.contains("f(2)") && reading.disagrees());
        reading.checks[0].outcome = failed("test_a.py:3: 7 != 6");
        outvote(&mut reading, 0);
        assert!(!reading.disagrees() && reading.checks[0].outvoted.len() == 2);
    }
}
