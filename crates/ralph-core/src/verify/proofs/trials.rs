//! The trials of a requirement's checks: whether they notice missing work and wrong work, and reach
//! what was asked. Each gives its gap in words for the model and the user.

use std::time::{Duration, Instant};

use super::strength::parent_with_tests;
use super::subject::{self, Subject, Wording, literals_in};
use crate::Result;
use crate::code::mutants::{self, Mutant};
use crate::code::{is_test, syntax};
use crate::intent::Stated;
use crate::text::{has_word, one_line, squeezed};
use crate::verify::Checker;
use crate::work::Check;
use crate::workspace::Snapshot;

const MOST_MUTANTS: usize = 5;
const MOST_VALUES: usize = 8;
/// Past this, no further mutant is tried once two have been.
const MUTATION_TIME: Duration = Duration::from_secs(12);
/// Honest code holds these for many reasons.
const PLAIN_LITERALS: &str = "0 1 2 -1 [] {} () \"\" '' None null True true False false";

/// One requirement's checks on a tree where they pass.
pub(super) struct Trial<'a> {
    pub checker: &'a mut Checker,
    /// The tree from before the requirement was worked on.
    pub parent: &'a Snapshot,
    pub head: &'a Snapshot,
    pub checks: &'a [Check],
    /// The tests beside them, which pass too, and which may also catch wrong code.
    pub neighbours: &'a [Check],
    pub wording: &'a Wording,
    pub subjects: &'a [Subject],
}

impl Trial<'_> {
    /// Whether the checks fail on these mutants together. `None` if that does not even build.
    fn notices(
        &mut self,
        mutants: &[(&Subject, Mutant)],
        with_neighbours: bool,
    ) -> Result<Option<bool>> {
        let mut ordered: Vec<_> = mutants.iter().collect();
        ordered.sort_by_key(|(_, mutant)| std::cmp::Reverse(mutant.range.start));
        let mut tree = self.head.clone();
        for (subject, mutant) in ordered {
            let source = tree.text(&subject.path).unwrap_or_default();
            tree = tree.with_text(&subject.path, &mutant.applied(&source))?;
        }
        let neighbours = if with_neighbours {
            self.neighbours
        } else {
            &[]
        };
        self.checker
            .fails_as_a_mutant(&tree, &[self.checks, neighbours].concat())
    }

    /// Whether the checks still pass when `subject` always gives `value`, or with `None` does nothing.
    fn misses(
        &mut self,
        subject: &Subject,
        value: Option<&str>,
        with_neighbours: bool,
    ) -> Result<bool> {
        let Some(mutant) = subject.changed.giving(&subject.path, value) else {
            return Ok(false);
        };
        Ok(self.notices(&[(subject, mutant)], with_neighbours)? == Some(false))
    }

    /// How the first of the checks fails without the work.
    pub(super) fn failure_on_parent(&mut self) -> Result<Option<String>> {
        let before = parent_with_tests(self.parent, self.head, self.checks)?;
        for check in self.checks {
            let ran = self.checker.judge(&before, check)?;
            if !ran.passed {
                return Ok(Some(ran.failure.clone()));
            }
        }
        Ok(None)
    }

    /// The new names exist and do nothing.
    pub(super) fn hollow(&mut self) -> Result<Option<String>> {
        let new = self
            .subjects
            .iter()
            .filter(|subject| subject.changed.is_new);
        let hollowed: Vec<_> = new
            .filter_map(|subject| Some((subject, subject.changed.giving(&subject.path, None)?)))
            .collect();
        let Some((first, _)) = hollowed.first() else {
            return Ok(None);
        };
        let passes = self.notices(&hollowed, false)? == Some(false);
        Ok(passes.then(|| format!("it still passes if `{}` does nothing", first.changed.name)))
    }

    /// A function that gives one answer whatever it is asked.
    pub(super) fn constant(&mut self) -> Result<Option<String>> {
        let gap = |value: &str| {
            format!(
                "code that always gives {} would pass it",
                one_line(value, 40)
            )
        };
        let first = self.wording.assertions.first().cloned().unwrap_or_default();
        let is_called = |subject: &&Subject| {
            subject.changed.has_parameters
                && self
                    .wording
                    .text
                    .contains(&format!("{}(", subject.own_name()))
        };
        for subject in self
            .subjects
            .iter()
            .filter(is_called)
            .take(2)
            .collect::<Vec<_>>()
        {
            for value in first.iter().rev().take(2).map(String::as_str).chain(["1"]) {
                if self.misses(subject, Some(value), !subject.changed.is_new)? {
                    return Ok(Some(gap(value)));
                }
            }
        }
        // A program has no function to swap, so its text is looked at.
        let [_, .., answer] = first.as_slice() else {
            return Ok(None);
        };
        let mut programs = self
            .subjects
            .iter()
            .filter(|subject| subject.changed.name.is_empty());
        let is_recited =
            programs.any(|subject| has_word(&squeezed(&subject.code()), &squeezed(answer)));
        Ok((is_recited && self.wording.tries == 1).then(|| gap(answer)))
    }

    /// A change to an old function that spells out the input and the answer of every assertion.
    pub(super) fn recited(&self) -> Option<String> {
        let old = self
            .subjects
            .iter()
            .filter(|subject| !subject.changed.is_new);
        let code = old
            .map(Subject::code)
            .collect::<String>()
            .replace('\'', "\"")
            .replace(", ", ",");
        let is_held = |literal: &String| has_word(&code, &squeezed(literal));
        let is_telling =
            |literal: &&String| !PLAIN_LITERALS.split(' ').any(|plain| plain == *literal);
        let is_recited = |literals: &Vec<String>| {
            literals.split_last().is_some_and(|(answer, inputs)| {
                is_held(answer) && inputs.iter().filter(is_telling).any(is_held)
            })
        };
        let all = &self.wording.assertions;
        (!all.is_empty() && all.iter().all(is_recited))
            .then(|| "the code spells out the answers to its tests".to_owned())
    }

    /// How many mutants are caught, of how many, and the gap if that is not most.
    pub(super) fn mutations(&mut self) -> Result<((usize, usize), Option<String>)> {
        let mut all = Vec::new();
        for subject in self.subjects {
            let mutants = mutants::in_lines(&subject.path, &subject.source, &subject.changed.lines);
            all.extend(mutants.into_iter().map(|mutant| (subject, mutant)));
        }
        let count = all.len().min(MOST_MUTANTS);
        let began = Instant::now();
        let mut caught = 0;
        let mut survivors = Vec::new();
        // They are spread evenly over the change.
        for one in (0..count).map(|number| &all[(2 * number + 1) * all.len() / (2 * count)]) {
            if began.elapsed() > MUTATION_TIME && caught + survivors.len() >= 2 {
                break;
            }
            let (subject, mutant) = one;
            match self.notices(std::slice::from_ref(one), true)? {
                Some(true) => caught += 1,
                Some(false) => survivors.push(mutant.describe(&subject.source)),
                None => {}
            }
        }
        let gap = format!(
            "it still passes with {} put in the code by mistake",
            survivors.join(", or with ")
        );
        let is_weak = !survivors.is_empty() && caught <= survivors.len();
        Ok(((caught, caught + survivors.len()), is_weak.then_some(gap)))
    }

    /// Each name and value that is stated, and that no check reaches. `shown` is what the checks say.
    pub(super) fn unexercised(&mut self, stated: &Stated, shown: &str) -> Result<Vec<String>> {
        let mut open = Vec::new();
        for name in stated.names.iter().filter(|name| !has_word(shown, name)) {
            if !self.reaches(name)? {
                open.push(name);
            }
        }
        let unshown = stated
            .values
            .iter()
            .chain(&stated.numbers)
            .filter(|value| !self.shows(shown, value));
        for value in unshown.take(MOST_VALUES).collect::<Vec<_>>() {
            // A number in prose that the code lacks too may be a mere remark.
            let is_reached = self
                .depends_on(value)?
                .unwrap_or(!stated.values.contains(value));
            if !is_reached && !open.contains(&value) {
                open.push(value);
            }
        }
        Ok(open
            .into_iter()
            .map(|what| format!("`{what}` is not exercised"))
            .collect())
    }

    /// A function may be reached through another. Any other name counts if a changed file holds it.
    fn reaches(&mut self, name: &str) -> Result<bool> {
        let mut paths = self.head.changed(self.parent);
        paths.extend(self.subjects.iter().map(|subject| subject.path.clone()));
        paths.retain(|path| !is_test(path) && !path.ends_with(".md"));
        if let Some(function) = subject::pieces(None, self.head, &paths)
            .iter()
            .find(|piece| piece.own_name() == name)
        {
            let is_changed = self
                .subjects
                .iter()
                .any(|subject| subject.own_name() == name);
            return Ok(!self.misses(function, None, !is_changed)?);
        }
        let holds = |path: &String| {
            has_word(
                &syntax::without_comments(path, &self.head.text(path).unwrap_or_default()),
                name,
            )
        };
        Ok(paths.iter().any(holds))
    }

    fn shows(&self, shown: &str, value: &str) -> bool {
        let bare = value.trim_matches(['"', '\'']).to_lowercase();
        match bare.as_str() {
            "" => squeezed(shown).contains("\"\""),
            // An assertion of a condition does not spell out its truth.
            "true" | "false" if self.wording.assertions.len() > 1 => true,
            number if number.starts_with(|letter: char| letter.is_ascii_digit()) => {
                has_word(shown, number)
            }
            text => shown.to_lowercase().contains(text),
        }
    }

    /// Whether the checks notice when this number or string in the code is another. `None` if the code lacks it.
    fn depends_on(&mut self, value: &str) -> Result<Option<bool>> {
        let number = value.parse::<f64>().ok();
        let is_it = |literal: &str| match number {
            Some(_) => literal.parse().ok() == number,
            None => value.starts_with(['"', '\'']) && squeezed(literal) == squeezed(value),
        };
        let mut places = Vec::new();
        for subject in self.subjects {
            let literals =
                literals_in(&subject.path, &subject.source, &subject.changed.lines).concat();
            let own = literals
                .into_iter()
                .filter(|range| is_it(&subject.source[range.clone()]));
            places.extend(own.map(|range| (subject, range)));
        }
        if places.is_empty() {
            return Ok(None);
        }
        // A limit is noticed from one side only, so both are tried.
        let replacements = if number.is_some() {
            vec![format!("9{value}"), "0".to_owned()]
        } else {
            vec!["\"~\"".to_owned()]
        };
        for replacement in replacements {
            let mutant = |range: &std::ops::Range<usize>| Mutant {
                range: range.clone(),
                replacement: replacement.clone(),
            };
            let mutants: Vec<_> = places
                .iter()
                .map(|(subject, range)| (*subject, mutant(range)))
                .collect();
            if self.notices(&mutants, true)? != Some(false) {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }

    /// For the user's checks: they try one thing, and the code gives just that, whatever it is asked.
    pub(super) fn ignores_input(&self) -> Option<String> {
        let is_constant = |subject: &&Subject| {
            let body = subject
                .whole()
                .trim_matches(|letter: char| letter.is_whitespace() || "{};".contains(letter));
            let value = body.trim_start_matches("return ");
            let is_text = value.starts_with(['"', '\''])
                && value.matches(['"', '\'']).count() == 2
                && value.ends_with(['"', '\'']);
            subject.changed.has_parameters
                && (is_text
                    || value.parse::<f64>().is_ok()
                    || value.to_lowercase().parse::<bool>().is_ok())
        };
        let constant = self
            .subjects
            .iter()
            .find(is_constant)
            .filter(|_| self.wording.tries == 1)?;
        Some(format!("`{}` ignores its input", constant.changed.name))
    }
}
