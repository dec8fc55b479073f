//! The checks must notice: they fail on the parent, on bodies that do nothing, and on most small mutations.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::agreement::{fails_on, with_reading};
use super::pieces::{self, Piece};
use super::{Ledger, where_now};
use crate::checks::{self, Checker};
use crate::code::mutants::{self, Mutant};
use crate::code::syntax;
use crate::intent::code_names;
use crate::state::{CheckOutcome, ReadingCheck, SecondReading, Sensitivity};
use crate::text::{fingerprint, has_word, squeezed};
use crate::work::{Check, Standard};
use crate::workspace::Snapshot;
use crate::{Intent, Result};

const MOST_MUTANTS: usize = 5;
const FEWEST_LINES_OF_A_REWRITE: usize = 3;
/// A mutant that survives costs a run of each.
const MOST_OTHER_CHECKS: usize = 8;
/// Past this, no further mutant is tried once the checks lead by two.
const MUTATION_TIME: Duration = Duration::from_secs(12);

/// The work that a reading's checks are tried against.
pub(crate) struct Work<'a> {
    intent: &'a Intent,
    /// The tree from before the requirements were asked for.
    parent: Snapshot,
    tree: &'a Snapshot,
    /// The pieces of code that the requirements' own commits changed.
    places: Vec<String>,
    /// The coder's tests and the user's examples that pass. They help to catch mutations.
    other_checks: Vec<Check>,
    /// The keys of the requirements whose attempts were chosen by a call that their text states.
    chosen_by_a_call: Vec<String>,
}

impl<'a> Work<'a> {
    pub(crate) fn of(
        checker: &mut Checker,
        standard: &'a Standard,
        ledger: &Ledger,
        tree: &'a Snapshot,
        reading: &SecondReading,
    ) -> Result<Self> {
        let mut tests = ledger.tests();
        tests.sort_by_key(|test| !reading.requirements.contains(&test.requirement));
        let mut other_checks: Vec<Check> = tests
            .iter()
            .filter_map(|test| where_now(&checker.toolchain, tree, test))
            .collect();
        other_checks.extend(Check::of_blocks(&standard.intent.blocks));
        other_checks.truncate(MOST_OTHER_CHECKS);
        let failing = checker.failing(tree, &other_checks)?;
        other_checks.retain(|check| !failing.contains(check));
        let mut chosen_by_a_call = reading.requirements.clone();
        chosen_by_a_call.retain(|key| ledger.progress(key).was_chosen_by_its_call);
        Ok(Self {
            intent: &standard.intent,
            parent: ledger.parent_of(reading, &standard.base)?,
            tree,
            places: ledger.places_of(reading),
            other_checks,
            chosen_by_a_call,
        })
    }
}

impl Sensitivity {
    /// The checks must catch most mutations.
    pub(crate) fn misses_mutations(&self) -> bool {
        !self.survivors.is_empty() && self.caught <= self.survivors.len()
    }

    pub(crate) fn survivors_in_words(&self) -> String {
        format!(
            "the checks still pass with {} put in the code by mistake",
            self.survivors.join(", or with ")
        )
    }
}

/// Tries the reading's passing checks. Checks that have noticed everything once are not tried again.
pub(crate) fn measure(
    checker: &mut Checker,
    work: &Work,
    reading: &mut SecondReading,
) -> Result<()> {
    let mut pieces = pieces::at(&work.parent, work.tree, &work.places);
    let tried = fingerprint(&format!(
        "{}{:?}",
        pieces::content_of(&pieces),
        tests_as_text(work)
    ));
    if let Some(known) = &reading.sensitivity
        && (known.tried == tried || known.gaps.is_empty() && !known.misses_mutations())
    {
        return Ok(());
    }
    let mut found = Sensitivity {
        tried,
        ..Sensitivity::default()
    };
    let mut noticed_by = Vec::new();
    for requirement in &work.intent.requirements {
        let key = requirement.key();
        let mut checks = passing(reading, &key);
        if !reading.requirements.contains(&key) || checks.is_empty() {
            continue;
        }
        // A part of one text may only describe what stays as it was.
        if work.intent.is_one_text {
            checks = reading
                .checks
                .iter()
                .filter(|check| check.outcome == CheckOutcome::Passed)
                .collect();
        }
        let mut older = Vec::new();
        if !fails_on(checker, &work.parent, reading, &checks)? {
            // A tick says that the work is there already, so the checks are about the code that it names.
            if requirement.ticked {
                older = pieces::named(work.tree, &code_names(&requirement.text));
            }
            if called(&older, reading, &checks).is_empty() {
                found
                    .gaps
                    .insert(key, "its checks pass without the change too".to_owned());
                continue;
            }
        }
        if work.chosen_by_a_call.contains(&key)
            && let Some(doubt) =
                doubt_of_a_chosen_fix(checker, work, reading, &checks, &pieces, &requirement.text)?
        {
            found.gaps.insert(key, doubt);
            continue;
        }
        pieces.extend(older);
        noticed_by.extend(checks.iter().map(|check| (*check).clone()));
        let hollowed = called(&pieces, reading, &checks);
        if let Some(first) = hollowed.first()
            && !notices_hollow(checker, work.tree, reading, &hollowed, &checks)?
        {
            found.gaps.insert(
                key,
                format!(
                    "its checks still pass if `{}` does nothing",
                    first.changed.name
                ),
            );
        }
    }
    if found.gaps.len() < reading.requirements.len() && !noticed_by.is_empty() {
        let checks = [by_file(&noticed_by), work.other_checks.clone()].concat();
        try_mutants(
            checker,
            &with_reading(work.tree, reading)?,
            &pieces,
            &checks,
            &mut found,
        )?;
    }
    reading.sensitivity = Some(found);
    Ok(())
}

fn tests_as_text(work: &Work) -> Vec<Option<String>> {
    let text = |check: &Check| match check {
        Check::Test(path, _) => work.tree.text(path),
        other => Some(other.name()),
    };
    work.other_checks.iter().map(text).collect()
}

fn passing<'a>(reading: &'a SecondReading, key: &'a str) -> Vec<&'a ReadingCheck> {
    let checks = reading.checks_of(key);
    checks
        .filter(|check| check.outcome == CheckOutcome::Passed)
        .collect()
}

/// One check for each file, so that its cases run together.
fn by_file(checks: &[ReadingCheck]) -> Vec<Check> {
    let mut files = std::collections::BTreeMap::<&str, Vec<String>>::new();
    for check in checks {
        let names = files.entry(&check.path).or_default();
        names.extend(check.name.clone().filter(|name| !names.contains(name)));
    }
    files
        .into_iter()
        .map(|(path, names)| Check::Test(path.to_owned(), names))
        .collect()
}

/// An attempt that was chosen by the call in `text` may be right for that call alone.
fn doubt_of_a_chosen_fix(
    checker: &mut Checker,
    work: &Work,
    reading: &SecondReading,
    checks: &[&ReadingCheck],
    pieces: &[Piece],
    text: &str,
) -> Result<Option<String>> {
    if let Some(piece) = pieces.iter().find(|piece| is_written_anew(piece)) {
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
        "only the call that the text states shows the fix".to_owned(),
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
    changed >= FEWEST_LINES_OF_A_REWRITE && body.is_some_and(|body| 2 * changed > count(body))
}

/// Whether a check has a literal that `text` does not have.
fn has_a_new_value(reading: &SecondReading, check: &ReadingCheck, text: &str) -> bool {
    let source = &reading.files[&check.path];
    let code = syntax::without_comments(&check.path, source);
    let case = reading.range_of(check);
    let text = squeezed(text);
    let literals = syntax::marked(&check.path, source, &["literal"]).into_iter();
    literals
        .filter(|range| case.contains(&range.start))
        .any(|range| !text.contains(&squeezed(&code[range])))
}

/// The functions with a new body that these checks name.
fn called<'a>(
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

fn notices_hollow(
    checker: &mut Checker,
    tree: &Snapshot,
    reading: &SecondReading,
    functions: &[&Piece],
    checks: &[&ReadingCheck],
) -> Result<bool> {
    let mut mutants: Vec<(&Piece, Mutant)> = functions
        .iter()
        .filter_map(|piece| Some((*piece, piece.changed.hollowed(&piece.path)?)))
        .collect();
    // From the end of each file, so that the ranges before stay right.
    mutants.sort_by_key(|(piece, mutant)| (&piece.path, std::cmp::Reverse(mutant.range.start)));
    mutants.dedup_by_key(|(piece, mutant)| (piece.path.clone(), mutant.range.start));
    let real = with_reading(tree, reading)?;
    let mut hollow = real.clone();
    for (piece, mutant) in mutants {
        let source = hollow.text(&piece.path).unwrap_or_default();
        hollow = hollow.with_text(&piece.path, &mutant.applied(&source))?;
    }
    let checks: Vec<ReadingCheck> = checks.iter().map(|check| (*check).clone()).collect();
    Ok(checks::mutants::is_caught(checker, &real, &hollow, &by_file(&checks))? != Some(false))
}

/// Tries mutants that are spread evenly over the change, until most are known to be caught or missed.
fn try_mutants(
    checker: &mut Checker,
    tree: &Snapshot,
    pieces: &[Piece],
    checks: &[Check],
    found: &mut Sensitivity,
) -> Result<()> {
    let mut all = Vec::new();
    for piece in pieces {
        let mutants = mutants::in_lines(&piece.path, &piece.source, &piece.changed.lines);
        all.extend(mutants.into_iter().map(|mutant| (piece, mutant)));
    }
    let count = all.len().min(MOST_MUTANTS);
    let began = Instant::now();
    for number in 0..count {
        let missed = found.survivors.len();
        let is_decided = found.caught.max(missed) * 2 > count;
        let is_late = began.elapsed() > MUTATION_TIME && found.caught >= missed + 2;
        if is_decided || is_late {
            break;
        }
        let (piece, mutant) = &all[(2 * number + 1) * all.len() / (2 * count)];
        let mutated = tree.with_text(&piece.path, &mutant.applied(&piece.source))?;
        match checks::mutants::is_caught(checker, tree, &mutated, checks)? {
            Some(true) => found.caught += 1,
            Some(false) => found.survivors.push(mutant.describe(&piece.source)),
            None => {}
        }
    }
    Ok(())
}
