//! What a second reading says: which checks it has, which sentences they cover, and whether they pass.
//!
//! The checks are taken from the file that the reader wrote. `agreement.rs` runs them.

use std::ops::Range;

use super::sentence_lists::{parse_covered, parse_set_aside};
use super::sentences::sentences_naming_calls;
use crate::code::syntax::{find_marks, has_assertion};
use crate::code::test_source;
use crate::state::{CheckOutcome, ReadingCheck, SecondReading, Sentence};
use crate::text::fingerprint;
use crate::work::Check;
use crate::{Intent, Requirement};

/// A test case in the reader's file.
struct WrittenCase<'a> {
    /// `None` for a file that is a plain script of assertions.
    name: Option<String>,
    /// The positions of the sentences that the case's name or comments list.
    listed: Vec<usize>,
    code: &'a str,
}

/// The cases of a file that assert or call something. `count` is the number of the reading's sentences.
fn parse_cases<'a>(path: &str, source: &'a str, count: usize) -> Vec<WrittenCase<'a>> {
    let cases = test_source::commented_cases(path, source);
    let start_of_cases = cases.first().map_or(source.len(), |case| case.range.start);
    let top_comments = comments_before(path, source, start_of_cases);
    if cases.is_empty() && has_assertion(path, source) {
        let listed = parse_covered(&top_comments, count);
        return vec![WrittenCase {
            name: None,
            listed,
            code: source,
        }];
    }
    // A list at the top of the file is for all of its cases, unless any case has its own.
    let has_own_lists = cases
        .iter()
        .any(|case| !parse_covered(&case.comments.join("\n"), count).is_empty());
    let mut written = Vec::new();
    for case in cases.into_iter().filter(|case| case.does_something) {
        // Strip the number that Ralph appended to the name, so that it is not read as a sentence's number.
        let given_name = case.name.rsplit_once('_').map_or("", |(name, _)| name);
        let comments = if has_own_lists {
            case.comments.join("\n")
        } else {
            top_comments.clone()
        };
        written.push(WrittenCase {
            listed: parse_covered(&format!("{given_name}\n{comments}"), count),
            name: Some(case.name),
            code: &source[case.range],
        });
    }
    written
}

fn comments_before(path: &str, source: &str, end: usize) -> String {
    let mut comments = Vec::new();
    for range in find_marks(path, source, &["comment"]) {
        if range.end <= end {
            comments.push(&source[range]);
        }
    }
    comments.join("\n")
}

/// A fingerprint of the parts of the intent that apply to every requirement.
fn context_fingerprint(intent: &Intent) -> String {
    fingerprint(&[intent.constraints.concat(), intent.background.concat()].concat())
}

impl ReadingCheck {
    pub(crate) fn as_check(&self) -> Check {
        Check::TestFile(self.path.clone(), Vec::from_iter(self.name.clone()))
    }

    pub(crate) fn failure(&self) -> Option<&str> {
        match &self.outcome {
            CheckOutcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// Whether the check has run, and has no fault of its own.
    fn has_result(&self) -> bool {
        !matches!(self.outcome, CheckOutcome::NotRun | CheckOutcome::Broken)
    }
}

impl SecondReading {
    /// A reading of `sentences` that has no checks yet.
    pub(crate) fn new(intent: &Intent, sentences: Vec<Sentence>) -> Self {
        let mut requirements: Vec<String> = sentences
            .iter()
            .map(|sentence| sentence.requirement.clone())
            .collect();
        requirements.dedup();
        Self {
            requirements,
            context: context_fingerprint(intent),
            intent: fingerprint(&intent.text()),
            sentences,
            ..Self::default()
        }
    }

    /// Whether the text that the reading was made from has changed.
    ///
    /// A reading that disagrees with the code is outdated by any edit of the intent, which may be the user's answer.
    pub(super) fn is_outdated(&self, intent: &Intent) -> bool {
        let keys = Vec::from_iter(intent.requirements.iter().map(Requirement::key));
        self.requirements.iter().any(|key| !keys.contains(key))
            || self.context != context_fingerprint(intent)
            || (self.disagrees() && self.intent != fingerprint(&intent.text()))
    }

    /// Adds a file that the reader wrote, and a check for each of its cases.
    pub(crate) fn add_file(&mut self, intent: &Intent, path: &str, written: &str) {
        let source = test_source::with_numbered_cases(path, written, self.checks.len() + 1);
        for case in parse_cases(path, &source, self.sentences.len()) {
            let covers = if case.listed.is_empty() {
                self.guess_covered(intent, case.code)
            } else {
                case.listed
            };
            self.checks.push(ReadingCheck {
                path: path.to_owned(),
                name: case.name,
                covers,
                ..ReadingCheck::default()
            });
        }
        self.files.insert(path.to_owned(), source);
        self.tree.clear();
    }

    /// A case with no list covers a sentence if it calls a function that only this sentence of the intent names.
    fn guess_covered(&self, intent: &Intent, code: &str) -> Vec<usize> {
        let all = Vec::from_iter(intent.requirements.iter().flat_map(Requirement::sentences));
        let naming = sentences_naming_calls(code, &all);
        let texts = Vec::from_iter(naming.into_iter().map(|position| &all[position]));
        (0..self.sentences.len())
            .filter(|position| texts.contains(&&self.sentences[*position].text))
            .collect()
    }

    pub(crate) fn remove_file(&mut self, path: &str) {
        self.files.remove(path);
        self.checks.retain(|check| check.path != path);
    }

    /// Marks the sentences that `reply` sets aside as asking for nothing.
    pub(crate) fn mark_set_aside(&mut self, reply: &str) {
        for at in parse_set_aside(reply, self.sentences.len()) {
            self.sentences[at].is_set_aside = true;
        }
    }

    /// The bytes of a check in its file.
    pub(super) fn range_of(&self, check: &ReadingCheck) -> Range<usize> {
        let source = &self.files[&check.path];
        let mut cases = test_source::commented_cases(&check.path, source).into_iter();
        let case = cases.find(|case| Some(&case.name) == check.name.as_ref());
        case.map_or(0..source.len(), |case| case.range)
    }

    pub(crate) fn code_of(&self, check: &ReadingCheck) -> &str {
        &self.files[&check.path][self.range_of(check)]
    }

    /// The first check that ran for the sentence at `position`.
    pub(super) fn first_check_covering(&self, position: usize) -> Option<&ReadingCheck> {
        self.checks
            .iter()
            .find(|check| check.has_result() && check.covers.contains(&position))
    }

    /// Whether the sentence is set aside, or each of its checks has run. A check that is broken may hide a fault.
    pub(super) fn is_answered(&self, position: usize) -> bool {
        let checks = self.checks.iter();
        let covering = Vec::from_iter(checks.filter(|check| check.covers.contains(&position)));
        if covering.is_empty() {
            return self.sentences[position].is_set_aside;
        }
        covering.iter().all(|check| check.has_result())
    }

    /// The positions of the sentences that have no check, and are not set aside.
    pub(crate) fn unanswered(&self) -> Vec<usize> {
        let mut positions = Vec::new();
        for (position, sentence) in self.sentences.iter().enumerate() {
            if self.requirements.contains(&sentence.requirement) && !self.is_answered(position) {
                positions.push(position);
            }
        }
        positions
    }

    /// The checks of one requirement. A check that covers no sentence is the first requirement's.
    pub(crate) fn checks_of(&self, key: &str) -> impl Iterator<Item = &ReadingCheck> {
        let is_first = self.requirements.first().is_some_and(|first| first == key);
        self.checks.iter().filter(move |check| {
            let mut covered = check.covers.iter().map(|at| &self.sentences[*at]);
            covered.any(|sentence| sentence.requirement == key)
                || (is_first && check.covers.is_empty())
        })
    }

    /// Whether any of the reading's checks fails on the code.
    pub(crate) fn disagrees(&self) -> bool {
        self.checks.iter().any(|check| check.failure().is_some())
    }

    /// Whether each sentence of a requirement is answered, and none of its checks fails.
    pub(crate) fn agrees_on(&self, key: &str) -> bool {
        let is_open = |at: &usize| self.sentences[*at].requirement == key;
        !self.unanswered().iter().any(is_open)
            && self.checks_of(key).all(|check| check.failure().is_none())
    }

    /// Whether every check that passed in `earlier` still passes, and another one too.
    /// Both are the same reading, run on two candidates.
    pub(crate) fn improves_on(&self, earlier: &Self) -> bool {
        let mut has_gained = false;
        for (new, old) in self.checks.iter().zip(&earlier.checks) {
            let passes = new.outcome == CheckOutcome::Passed;
            let passed_before = old.outcome == CheckOutcome::Passed;
            if passed_before && !passes {
                return false;
            }
            has_gained |= passes && !passed_before;
        }
        has_gained
    }

    /// How the failing checks fail. Each text has the input, the expected answer and the actual one.
    pub(crate) fn failures(&self) -> Vec<&str> {
        let failures = self.checks.iter().filter_map(ReadingCheck::failure);
        failures.filter(|failure| !failure.is_empty()).collect()
    }

    /// Removes a requirement and its checks. A check stays if it passes and covers a remaining requirement.
    pub(crate) fn release(&mut self, key: &str) {
        self.requirements.retain(|own| own != key);
        self.checks.retain(|check| {
            let keys = Vec::from_iter(
                check
                    .covers
                    .iter()
                    .map(|at| &self.sentences[*at].requirement),
            );
            let covers_released = keys.iter().any(|covered| *covered == key);
            let covers_remaining = keys
                .iter()
                .any(|covered| self.requirements.contains(covered));
            !covers_released || (covers_remaining && check.outcome == CheckOutcome::Passed)
        });
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::verdict) fn intent(text: &str) -> Intent {
        Intent::parse(&[("intent.md".into(), text.into())]).unwrap()
    }

    /// A reading of the whole intent, whose checks pass.
    pub(in crate::verdict) fn reading(intent: &Intent, source: &str) -> SecondReading {
        let mut sentences = Vec::new();
        for requirement in &intent.requirements {
            sentences.extend(requirement.sentences().into_iter().map(|text| Sentence {
                requirement: requirement.key(),
                text,
                is_set_aside: false,
            }));
        }
        let mut reading = SecondReading::new(intent, sentences);
        reading.add_file(intent, "test_a.py", source);
        reading.mark_set_aside(source);
        for check in &mut reading.checks {
            check.outcome = CheckOutcome::Passed;
        }
        reading
    }

    #[test]
    fn each_sentence_is_covered_set_aside_or_left_open() {
        let intent = intent("`triple(n)` triples. Negatives fail. Thanks!");
        let body = "def test_a():\n    assert triple(2) == 6\n";
        let table: [(String, &[usize]); 10] = [
            (format!("# covers: 1, 2\nimport calc\n\n\n{body}"), &[2]),
            (
                format!("# covers: 1, 2\nimport calc\n\n\n# covers: 2\n{body}"),
                &[0, 2],
            ),
            (format!("# covers: 1, 2\n{body}# set aside: 3\n"), &[]),
            (format!("# Covers 1-3\n{body}"), &[]),
            (format!("# Sentences 1 and 2\n{body}"), &[2]),
            (body.replace("test_a", "test_sentence_2"), &[0, 2]),
            (body.to_owned(), &[1, 2]),
            (format!("# covers: 9\n{body}# set aside: none\n"), &[1, 2]),
            (
                "# covers: 1, 2, 3\ndef test_a():\n    pass\n".to_owned(),
                &[0, 1, 2],
            ),
            (
                "def test_a():\n    assert f('covers: 2')\n".to_owned(),
                &[0, 1, 2],
            ),
        ];
        for (source, open) in table {
            assert_eq!(reading(&intent, &source).unanswered(), open, "{source}");
        }
    }

    #[test]
    fn a_broken_check_leaves_its_sentence_open_beside_one_that_passes() {
        let intent = intent("Add `triple` and `square`.");
        let mut reading = reading(
            &intent,
            "def test_a():\n    triple(2)\ndef test_b():\n    square(2)\n",
        );
        assert!(reading.unanswered().is_empty());
        reading.checks[1].outcome = CheckOutcome::Broken;
        assert_eq!(reading.unanswered(), [0]);
    }

    #[test]
    fn a_reading_is_outdated_when_its_text_changes() {
        let old = "## Requirements\n\n- It triples.\n";
        // The new intent, whether the reading disagrees with the code, and whether it is outdated.
        let table = [
            (old.to_owned(), true, false),
            (old.replace("triples", "halves"), false, true),
            (
                format!("{old}\n## Glossary\n\nTo triple is to add three.\n"),
                false,
                true,
            ),
            (format!("{old}- It halves.\n"), false, false),
            (format!("{old}- It halves.\n"), true, true),
        ];
        for (new, disagrees, is_outdated) in table {
            let mut reading = reading(&intent(old), "def test_a():\n    f()\n");
            if disagrees {
                reading.checks[0].outcome = CheckOutcome::Failed(String::new());
            }
            assert_eq!(reading.is_outdated(&intent(&new)), is_outdated, "{new}");
        }
    }

    #[test]
    fn a_released_requirement_leaves_only_passing_checks_that_another_needs() {
        let intent = intent("## Requirements\n\n- It triples.\n- It halves.\n");
        let table = [
            ("1", CheckOutcome::Broken, true),
            ("2", CheckOutcome::Passed, false),
            ("1, 2", CheckOutcome::Passed, true),
            ("1, 2", CheckOutcome::Broken, false),
        ];
        for (covers, outcome, stays) in table {
            let mut reading = reading(
                &intent,
                &format!("# covers: {covers}\ndef test_a():\n    f()\n"),
            );
            reading.checks[0].outcome = outcome;
            reading.release(&intent.requirements[1].key());
            assert_eq!(!reading.checks.is_empty(), stays, "{covers}");
        }
    }
}
