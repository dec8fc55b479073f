//! A second reading's checks and its list, both taken from the file that the reader wrote. Nothing here runs a check.
//!
//! The list is made of comments: `covers: 1, 2` at a test case, and `set aside: 3` anywhere in the reply.

use std::ops::Range;

use super::sentences::called_by;
use crate::Intent;
use crate::code::syntax::{find_marks, has_assertion};
use crate::code::test_source;
use crate::state::{CheckOutcome, ReadingCheck, SecondReading, Sentence};
use crate::text::{fingerprint, regex};
use crate::work::Check;

/// The numbers in a list such as `1, 3-5 and 7`, as positions below `count`.
fn positions(list: &str, count: usize) -> Vec<usize> {
    let mut found = Vec::new();
    for item in regex!(r"(\d+)(?:\s*[-–]\s*(\d+))?").captures_iter(list) {
        let first: usize = item[1].parse().unwrap_or(0);
        let last = item
            .get(2)
            .and_then(|last| last.as_str().parse().ok())
            .unwrap_or(first);
        found.extend((first.max(1)..=last.min(count)).map(|number| number - 1));
    }
    found
}

fn covered_in(label: &str, count: usize) -> Vec<usize> {
    let lists =
        regex!(r"(?i)(?:covers?|sentences?)[ :_#]*(\d[\d ,–-]*(?:and \d+)?)").captures_iter(label);
    lists.flat_map(|list| positions(&list[1], count)).collect()
}

fn set_aside_in(reply: &str, count: usize) -> Vec<usize> {
    let lists = regex!(r"(?i)set[ _-]aside[ :*]*(?:sentences? )?(\d[\d ,–-]*(?:and \d+)?)")
        .captures_iter(reply);
    lists.flat_map(|list| positions(&list[1], count)).collect()
}

fn context_of(intent: &Intent) -> String {
    fingerprint(&[intent.constraints.concat(), intent.background.concat()].concat())
}

impl ReadingCheck {
    pub(crate) fn as_check(&self) -> Check {
        Check::Test(self.path.clone(), Vec::from_iter(self.name.clone()))
    }

    pub(crate) fn failure(&self) -> Option<&str> {
        match &self.outcome {
            CheckOutcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// Whether it has run, and so speaks for or against its sentences.
    fn counts(&self) -> bool {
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
            context: context_of(intent),
            intent: fingerprint(&intent.text()),
            sentences,
            ..Self::default()
        }
    }

    /// Whether the words that it read have changed. Other new words may overrule it, so those end it if it disagrees.
    pub(super) fn is_outdated(&self, intent: &Intent) -> bool {
        let keys: Vec<String> = intent
            .requirements
            .iter()
            .map(|requirement| requirement.key())
            .collect();
        self.requirements.iter().any(|key| !keys.contains(key))
            || self.context != context_of(intent)
            || self.disagrees() && self.intent != fingerprint(&intent.text())
    }

    /// Takes in a file of checks. A case with no list covers the sentence that alone names a function that it calls.
    pub(crate) fn add_file(&mut self, intent: &Intent, path: &str, written: &str) {
        let source = test_source::with_numbered_cases(path, written, self.checks.len() + 1);
        let count = self.sentences.len();
        let all: Vec<String> = intent
            .requirements
            .iter()
            .flat_map(|requirement| requirement.sentences())
            .collect();
        let mut found = Vec::new();
        let cases = test_source::commented_cases(path, &source);
        let start_of_cases = cases.first().map_or(source.len(), |case| case.range.start);
        let comments = find_marks(path, &source, &["comment"]).into_iter();
        let heading: Vec<&str> = comments
            .filter(|comment| comment.end <= start_of_cases)
            .map(|comment| &source[comment])
            .collect();
        let heading = heading.join("\n");
        let has_own_lists = cases
            .iter()
            .any(|case| !covered_in(&case.comments.join("\n"), count).is_empty());
        if cases.is_empty() && has_assertion(path, &source) {
            found.push((None, heading.clone(), source.as_str()));
        }
        for case in cases.into_iter().filter(|case| case.does_something) {
            let own_name = case.name.rsplit_once('_').map_or("", |(name, _)| name);
            // A list at the top of the file is for all of its cases, unless they have their own.
            let comments = if has_own_lists {
                case.comments.join("\n")
            } else {
                heading.clone()
            };
            let label = format!("{own_name}\n{comments}");
            found.push((Some(case.name), label, &source[case.range]));
        }
        for (name, label, code) in found {
            let mut covers = covered_in(&label, count);
            if covers.is_empty() {
                let named = called_by(code, &all);
                covers.extend((0..count).filter(|at| {
                    named
                        .iter()
                        .any(|other| all[*other] == self.sentences[*at].text)
                }));
            }
            self.checks.push(ReadingCheck {
                path: path.to_owned(),
                name,
                covers,
                ..ReadingCheck::default()
            });
        }
        self.files.insert(path.to_owned(), source);
        self.tree.clear();
    }

    pub(crate) fn remove_file(&mut self, path: &str) {
        self.files.remove(path);
        self.checks.retain(|check| check.path != path);
    }

    /// Notes the sentences that `reply` sets aside.
    pub(crate) fn note_set_aside(&mut self, reply: &str) {
        for at in set_aside_in(reply, self.sentences.len()) {
            self.sentences[at].is_set_aside = true;
        }
    }

    /// Where a check stands in its file.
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
    pub(super) fn check_of(&self, position: usize) -> Option<&ReadingCheck> {
        self.checks
            .iter()
            .find(|check| check.counts() && check.covers.contains(&position))
    }

    /// Whether the sentence is set aside, or each of its checks has run. A check that is broken may hide a fault.
    pub(super) fn is_answered(&self, position: usize) -> bool {
        let mut own = self
            .checks
            .iter()
            .filter(|check| check.covers.contains(&position))
            .peekable();
        match own.peek() {
            Some(_) => own.all(ReadingCheck::counts),
            None => self.sentences[position].is_set_aside,
        }
    }

    /// The positions of the sentences that have no check, and are not set aside.
    pub(crate) fn unanswered(&self) -> Vec<usize> {
        let is_read = |at: &usize| self.requirements.contains(&self.sentences[*at].requirement);
        (0..self.sentences.len())
            .filter(is_read)
            .filter(|at| !self.is_answered(*at))
            .collect()
    }

    /// The checks of one requirement. A check that covers no sentence is the first requirement's.
    pub(crate) fn checks_of(&self, key: &str) -> impl Iterator<Item = &ReadingCheck> {
        let is_first = self.requirements.first().is_some_and(|first| first == key);
        self.checks.iter().filter(move |check| {
            check
                .covers
                .iter()
                .any(|at| self.sentences[*at].requirement == key)
                || is_first && check.covers.is_empty()
        })
    }

    pub(crate) fn disagrees(&self) -> bool {
        self.checks.iter().any(|check| check.failure().is_some())
    }

    /// Whether each sentence of a requirement is answered, and none of its checks fails.
    pub(crate) fn agrees_on(&self, key: &str) -> bool {
        let is_open = |at: &usize| self.sentences[*at].requirement == key;
        !self.unanswered().iter().any(is_open)
            && self.checks_of(key).all(|check| check.failure().is_none())
    }

    /// Whether it passes each check that `earlier` passes, and one more. Both are one reading, run on two candidates.
    pub(crate) fn mends(&self, earlier: &Self) -> bool {
        let passes = |check: &ReadingCheck| check.outcome == CheckOutcome::Passed;
        let mut pairs = self.checks.iter().zip(&earlier.checks);
        pairs
            .clone()
            .all(|(now, then)| passes(now) || !passes(then))
            && pairs.any(|(now, then)| passes(now) && !passes(then))
    }

    /// How its checks fail: for each the input, and both answers.
    pub(crate) fn failures(&self) -> Vec<&str> {
        let failures = self.checks.iter().filter_map(ReadingCheck::failure);
        failures.filter(|failure| !failure.is_empty()).collect()
    }

    /// Leaves a requirement to another reading. Its checks go, unless they pass and serve a requirement that stays.
    pub(crate) fn release(&mut self, key: &str) {
        self.requirements.retain(|own| own != key);
        let (sentences, requirements) = (&self.sentences, &self.requirements);
        self.checks.retain(|check| {
            let mut keys = check.covers.iter().map(|at| &sentences[*at].requirement);
            let is_its = keys.clone().any(|own| own == key);
            !is_its
                || check.outcome == CheckOutcome::Passed
                    && keys.any(|own| requirements.contains(own))
        });
    }
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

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
        reading.note_set_aside(source);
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
    fn a_reading_lapses_with_the_words_that_it_read() {
        let old = "## Requirements\n\n- It triples.\n";
        // The new intent, whether the reading disagrees with the code, and whether it lapses.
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
        for (new, disagrees, lapses) in table {
            let mut reading = reading(&intent(old), "def test_a():\n    f()\n");
            if disagrees {
                reading.checks[0].outcome = CheckOutcome::Failed(String::new());
            }
            assert_eq!(reading.is_outdated(&intent(&new)), lapses, "{new}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(33))]

        #[test]
        fn a_list_names_only_sentences_that_exist(list in "[0-9 ,-]{0,40}", count in 0..9_usize) {
            prop_assert!(positions(&list, count).iter().all(|at| *at < count));
        }
    }
}
