//! Finds out whether the passing checks of a second reading would fail on wrong code. If not, they prove nothing.
//!
//! There are three trials. A trial that the checks miss becomes a gap in the evidence.
//!
//! 1. The checks must fail without the change.
//! 2. They must fail if the changed functions do nothing.
//! 3. Together with the coder's tests, they must catch most of a few small mutations of the changed lines.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::agreement::{fails_on, with_reading};
use super::pieces::{self, Piece};
use super::{Ledger, generated_tests};
use crate::checks::{self, Checker};
use crate::code::mutants::{self, Mutant};
use crate::code::syntax;
use crate::intent::code_names;
use crate::state::{CheckOutcome, ReadingCheck, SecondReading, Sensitivity};
use crate::text::{fingerprint, has_word, normalize_code};
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;
use crate::{Intent, Requirement, Result};

const MAX_MUTANTS: usize = 5;
const MIN_LINES_OF_A_REWRITE: usize = 3;
/// A mutant that survives costs one run of each of these checks.
const MAX_OTHER_CHECKS: usize = 8;
/// After this long, trial 3 ends early if the checks have caught two more mutants than they have missed.
const MUTATION_TIME: Duration = Duration::from_secs(12);

/// The work that a reading's checks are tried against.
struct Work<'a> {
    intent: &'a Intent,
    /// The files from before the requirements were asked for.
    parent: Snapshot,
    tree: &'a Snapshot,
    /// The pieces of code that the requirements' own commits changed.
    pieces: Vec<Piece>,
    /// The coder's tests and the user's examples that pass. They help to catch mutations.
    other_checks: Vec<Check>,
}

impl Sensitivity {
    /// Whether the checks catch no more mutations than they miss.
    pub(crate) fn misses_mutations(&self) -> bool {
        !self.survivors.is_empty() && self.caught <= self.survivors.len()
    }

    pub(crate) fn describe_survivors(&self) -> String {
        format!(
            "the tests still pass with a line changed to {}",
            self.survivors.join(", or to ")
        )
    }
}

/// Runs the trials on `tree`, and stores what they find in `reading.sensitivity`.
/// They are not run again on the same code and tests, or once the checks have passed all of them.
pub(crate) fn measure(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    tree: &Snapshot,
    reading: &mut SecondReading,
) -> Result<()> {
    let parent = ledger.tree_before(reading, &criteria.base)?;
    let mut work = Work {
        intent: &criteria.intent,
        pieces: pieces::changed_at(&parent, tree, &ledger.places_of(reading)),
        parent,
        tree,
        other_checks: other_passing_checks(checker, criteria, ledger, tree, reading)?,
    };
    let code = pieces::fingerprint_of(&work.pieces);
    let tried = fingerprint(&format!("{code}{:?}", tests_as_text(&work)));
    if let Some(known) = &reading.sensitivity
        && (known.tried == tried || known.gaps.is_empty() && !known.misses_mutations())
    {
        return Ok(());
    }

    let mut found = Sensitivity {
        tried,
        ..Sensitivity::default()
    };
    let mut useful_checks = Vec::new();
    for requirement in &criteria.intent.requirements {
        let key = requirement.key();
        let checks = passing_checks(reading, &key, work.intent);
        if checks.is_empty() {
            continue;
        }
        // Trial 1.
        let Some(older_code) =
            try_without_the_change(checker, &work, reading, &checks, requirement)?
        else {
            let gap = "its checks pass without the change too";
            found.gaps.insert(key, gap.to_owned());
            continue;
        };
        if ledger.progress(&key).was_picked_by_reported_call
            && let Some(gap) = overfitting_gap(checker, &work, reading, &checks, &requirement.text)?
        {
            found.gaps.insert(key, gap);
            continue;
        }
        work.pieces.extend(older_code);
        useful_checks.extend(checks.iter().copied());
        // Trial 2.
        let functions = called_functions(&work.pieces, reading, &checks);
        if let Some(first) = functions.first()
            && !fails_on_empty_bodies(checker, tree, reading, &functions, &checks)?
        {
            let name = &first.changed.name;
            let gap = format!("its checks still pass if `{name}` does nothing");
            found.gaps.insert(key, gap);
        }
    }
    // Trial 3.
    if found.gaps.len() < reading.requirements.len() && !useful_checks.is_empty() {
        let checks = [by_file(&useful_checks), work.other_checks].concat();
        let tested = with_reading(tree, reading)?;
        try_mutants(checker, &tested, &work.pieces, &checks, &mut found)?;
    }
    reading.sensitivity = Some(found);
    Ok(())
}

/// The coder's tests, those of the reading's requirements first, and then the user's examples.
fn other_passing_checks(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &Ledger,
    tree: &Snapshot,
    reading: &SecondReading,
) -> Result<Vec<Check>> {
    let mut tests = ledger.tests();
    tests.sort_by_key(|test| !reading.requirements.contains(&test.requirement));
    let mut checks = generated_tests::as_checks(&tests, &checker.toolchain, tree);
    checks.extend(Check::from_blocks(&criteria.intent.all_blocks()));
    checks.truncate(MAX_OTHER_CHECKS);
    let failing = checker.failing(tree, &checks)?;
    checks.retain(|check| !failing.contains(check));
    Ok(checks)
}

/// Trial 1. Returns `None` if the trial finds a gap. Otherwise it returns the extra functions for trials 2 and 3.
/// There are none unless the requirement is ticked and its checks pass without the change.
///
/// A ticked checkbox says that the requirement was met before the run. So its checks may pass without the change, if
/// they call a function that it names. The later trials then use that function.
fn try_without_the_change(
    checker: &mut Checker,
    work: &Work,
    reading: &SecondReading,
    checks: &[&ReadingCheck],
    requirement: &Requirement,
) -> Result<Option<Vec<Piece>>> {
    let series = "trying the checks without the change".to_owned();
    if checker.in_series(series, |checker| {
        fails_on(checker, &work.parent, reading, checks)
    })? {
        return Ok(Some(Vec::new()));
    }
    if !requirement.ticked {
        return Ok(None);
    }
    let named = pieces::find_by_name(work.tree, &code_names(&requirement.text));
    let is_called = !called_functions(&named, reading, checks).is_empty();
    Ok(is_called.then_some(named))
}

fn tests_as_text(work: &Work) -> Vec<Option<String>> {
    let text = |check: &Check| match check {
        Check::TestFile(path, _) => work.tree.text(path),
        other => Some(other.name()),
    };
    work.other_checks.iter().map(text).collect()
}

/// The checks to try for the requirement `key`. There are none if the reading has no passing check of it.
fn passing_checks<'a>(
    reading: &'a SecondReading,
    key: &str,
    intent: &Intent,
) -> Vec<&'a ReadingCheck> {
    let passes = |check: &&ReadingCheck| check.outcome == CheckOutcome::Passed;
    let own: Vec<&ReadingCheck> = reading.checks_of(key).filter(passes).collect();
    if own.is_empty() || !reading.requirements.iter().any(|read| read == key) {
        return Vec::new();
    }
    // Ralph has split one long text into requirements. One part alone may only describe behaviour that does not
    // change, so the checks of all parts are tried together.
    if intent.is_one_split_text {
        return reading.checks.iter().filter(passes).collect();
    }
    own
}

/// One check for each file, so that its cases run together.
fn by_file(checks: &[&ReadingCheck]) -> Vec<Check> {
    let mut files = std::collections::BTreeMap::<&str, Vec<String>>::new();
    for check in checks {
        let names = files.entry(&check.path).or_default();
        names.extend(check.name.clone().filter(|name| !names.contains(name)));
    }
    files
        .into_iter()
        .map(|(path, names)| Check::TestFile(path.to_owned(), names))
        .collect()
}

/// Ralph may have run the call in the bug report `text` on each attempt, and kept the first that got it right. Such a
/// fix may be overfitted to that call. Returns the gap, unless a check with other values shows the fix too.
fn overfitting_gap(
    checker: &mut Checker,
    work: &Work,
    reading: &SecondReading,
    checks: &[&ReadingCheck],
    text: &str,
) -> Result<Option<String>> {
    if let Some(piece) = work.pieces.iter().find(|piece| is_written_anew(piece)) {
        return Ok(Some(format!(
            "`{}` was written anew, so its other results may have changed",
            piece.changed.name
        )));
    }
    let mut unseen = checks.to_vec();
    unseen.retain(|check| has_a_new_value(reading, check, text));
    if fails_on(checker, &work.parent, reading, &unseen)? {
        return Ok(None);
    }
    Ok(Some(
        "the fix was checked only with the call in the bug report".to_owned(),
    ))
}

/// Whether several lines of a function have changed, and they are most of it.
fn is_written_anew(piece: &Piece) -> bool {
    let code = syntax::without_comments(&piece.path, &piece.source);
    let count = |range: &Range<usize>| {
        let lines = code[range.clone()].lines();
        lines.filter(|line| !line.trim().is_empty()).count()
    };
    let changed: usize = piece.changed.lines.iter().map(count).sum();
    let body = piece.changed.body.as_ref();
    changed >= MIN_LINES_OF_A_REWRITE && body.is_some_and(|body| 2 * changed > count(body))
}

/// Whether a check has a literal that `text` does not have.
fn has_a_new_value(reading: &SecondReading, check: &ReadingCheck, text: &str) -> bool {
    let source = &reading.files[&check.path];
    let code = syntax::without_comments(&check.path, source);
    let case = reading.range_of(check);
    let text = normalize_code(text);
    let literals = syntax::find_marks(&check.path, source, &["literal"]).into_iter();
    literals
        .filter(|range| case.contains(&range.start))
        .any(|range| !text.contains(&normalize_code(&code[range])))
}

/// The functions that these checks name and whose body has changed.
fn called_functions<'a>(
    pieces: &'a [Piece],
    reading: &SecondReading,
    checks: &[&ReadingCheck],
) -> Vec<&'a Piece> {
    let code: String = checks.iter().map(|check| reading.code_of(check)).collect();
    pieces
        .iter()
        .filter(|piece| piece.changed.has_new_body && has_word(&code, piece.own_name()))
        .collect()
}

fn fails_on_empty_bodies(
    checker: &mut Checker,
    tree: &Snapshot,
    reading: &SecondReading,
    functions: &[&Piece],
    checks: &[&ReadingCheck],
) -> Result<bool> {
    let mut mutants: Vec<(&Piece, Mutant)> = functions
        .iter()
        .filter_map(|piece| Some((*piece, piece.changed.with_empty_body(&piece.path)?)))
        .collect();
    // Edit each file from its end, so that the earlier byte ranges stay valid.
    mutants.sort_by_key(|(piece, mutant)| (&piece.path, std::cmp::Reverse(mutant.range.start)));
    mutants.dedup_by_key(|(piece, mutant)| (piece.path.clone(), mutant.range.start));
    let real = with_reading(tree, reading)?;
    let mut hollow = real.clone();
    for (piece, mutant) in mutants {
        let source = hollow.text(&piece.path).unwrap_or_default();
        hollow = hollow.with_text(&piece.path, &mutant.apply_to(&source))?;
    }
    let series = "trying the checks on empty functions".to_owned();
    let caught = checker.in_series(series, |checker| {
        checks::mutants::is_caught(checker, &real, &hollow, &by_file(checks))
    })?;
    Ok(caught != Some(false))
}

/// Tries mutants that are spread evenly over the change, until more than half of them are caught or missed.
fn try_mutants(
    checker: &mut Checker,
    tree: &Snapshot,
    pieces: &[Piece],
    checks: &[Check],
    found: &mut Sensitivity,
) -> Result<()> {
    let mut all = Vec::new();
    for piece in pieces {
        let mutants = mutants::find_mutants(&piece.path, &piece.source, &piece.changed.lines);
        all.extend(mutants.into_iter().map(|mutant| (piece, mutant)));
    }
    let count = all.len().min(MAX_MUTANTS);
    let began = Instant::now();
    for number in 0..count {
        let missed = found.survivors.len();
        let is_decided = found.caught.max(missed) * 2 > count;
        let is_late = began.elapsed() > MUTATION_TIME && found.caught >= missed + 2;
        if is_decided || is_late {
            break;
        }
        // The mutant in the middle of each of `count` equal slices.
        let (piece, mutant) = &all[(2 * number + 1) * all.len() / (2 * count)];
        let mutated = tree.with_text(&piece.path, &mutant.apply_to(&piece.source))?;
        let series = format!("trying the checks on mutation {} of {count}", number + 1);
        let caught = checker.in_series(series, |checker| {
            checks::mutants::is_caught(checker, tree, &mutated, checks)
        })?;
        match caught {
            Some(true) => found.caught += 1,
            Some(false) => found.survivors.push(mutant.describe(&piece.source)),
            None => {}
        }
    }
    Ok(())
}
