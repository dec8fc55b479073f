//! What a requirement's checks are worth: whether they notice missing work and wrong work, and cover what was asked.

use std::time::{Duration, Instant};

use super::Checker;
use super::subject::{Subject, Wording, literals_in};
use crate::Result;
use crate::code::mutants::{self, Mutant};
use crate::intent::Stated;
use crate::text::{has_word, regex, squeezed};
use crate::work::{Check, Gap, GapKind};
use crate::workspace::Snapshot;

const MOST_MUTANTS: usize = 5;
/// Past this, no further mutant is tried once two have been.
const MUTATION_TIME: Duration = Duration::from_secs(12);

#[derive(Debug, Clone, Default)]
pub(crate) struct Strength {
    pub gaps: Vec<Gap>,
    /// How many mutations were caught, and of how many.
    pub caught: (usize, usize),
    /// For a refactoring: tests that were there before have been tried on it.
    pub rests_on_old_tests: bool,
    /// The files that the checks are about.
    pub files: Vec<String>,
}

/// One requirement's checks on the last commit, where they pass.
pub(super) struct Trial<'a> {
    pub checker: &'a mut Checker,
    pub head: &'a Snapshot,
    pub checks: &'a [Check],
    /// The tests beside them, which pass too, and which may also catch wrong code.
    pub neighbours: &'a [Check],
    pub wording: &'a Wording,
    pub subjects: &'a [Subject],
}

impl Trial<'_> {
    /// Whether the checks fail on these mutants together. `None` if that does not even build.
    fn notices(&mut self, mutants: &[(&Subject, Mutant)], with_neighbours: bool) -> Result<Option<bool>> {
        let (mut tree, mut ordered) = (self.head.clone(), mutants.iter().collect::<Vec<_>>());
        ordered.sort_by_key(|(_, mutant)| std::cmp::Reverse(mutant.range.start));
        for (subject, mutant) in ordered {
            tree = tree.with_text(&subject.path, &mutant.applied(&tree.text(&subject.path).unwrap_or_default()))?;
        }
        let checks = self.checks.iter().chain(self.neighbours.iter().filter(|_| with_neighbours));
        self.checker.fails_as_a_mutant(&tree, &checks.cloned().collect::<Vec<_>>())
    }

    fn misses(&mut self, subject: &Subject, mutant: Option<Mutant>, with_neighbours: bool) -> Result<bool> {
        let Some(mutant) = mutant else { return Ok(false) };
        Ok(self.notices(&[(subject, mutant)], with_neighbours)? == Some(false))
    }

    /// The new names exist and do nothing.
    pub(super) fn hollow(&mut self) -> Result<Option<Gap>> {
        let new = self.subjects.iter().filter(|subject| subject.changed.is_new);
        let hollowed: Vec<_> =
            new.filter_map(|subject| Some((subject, subject.changed.giving(&subject.path, None)?))).collect();
        let Some((first, _)) = hollowed.first() else { return Ok(None) };
        let gap = Gap::new("hollow", format!("it still passes if `{}` does nothing", first.changed.name));
        Ok((self.notices(&hollowed, false)? == Some(false)).then_some(gap))
    }

    /// For a refactoring: a changed function that no test runs.
    pub(super) fn unreached(&mut self) -> Result<Option<Gap>> {
        for subject in self.subjects.iter().take(MOST_MUTANTS) {
            if self.misses(subject, subject.changed.giving(&subject.path, None), true)? {
                return Ok(Some(Gap::new("unreached", format!("no test depends on `{}`", subject.changed.name))));
            }
        }
        Ok(None)
    }

    /// A function that gives one answer whatever it is asked.
    pub(super) fn constant(&mut self) -> Result<Option<Gap>> {
        let Wording { text, assertions, tries, .. } = self.wording;
        let gap = |value: &str| {
            Some(Gap::new("constant", format!("code that always gives {} would pass it", crate::one_line(value, 40))))
        };
        let first = assertions.first().cloned().unwrap_or_default();
        let called = self
            .subjects
            .iter()
            .filter(|subject| subject.changed.has_parameters && text.contains(&format!("{}(", subject.own_name())));
        for subject in called.take(2) {
            for value in first.iter().rev().take(2).map(String::as_str).chain(["1"]) {
                if self.misses(subject, subject.changed.giving(&subject.path, Some(value)), !subject.changed.is_new)? {
                    return Ok(gap(value));
                }
            }
        }
        // A program has no function to swap, so its text is looked at.
        let is_recited = |answer: &&String| {
            *tries == 1
                && first.len() > 1
                && self.subjects.iter().any(|subject| {
                    subject.changed.name.is_empty() && has_word(&squeezed(&subject.code()), &squeezed(answer))
                })
        };
        Ok(first.last().filter(is_recited).and_then(|answer| gap(answer)))
    }

    /// How many are caught, of how many, and the gap if that is not most.
    pub(super) fn mutations(&mut self) -> Result<((usize, usize), Option<Gap>)> {
        let of = |subject| {
            let subject: &Subject = subject;
            mutants::in_lines(&subject.path, &subject.source, &subject.changed.lines)
                .into_iter()
                .map(move |mutant| (subject, mutant))
        };
        let all: Vec<(&Subject, Mutant)> = self.subjects.iter().flat_map(of).collect();
        let (began, count, mut caught, mut survivors) = (Instant::now(), all.len().min(MOST_MUTANTS), 0, Vec::new());
        for one in (0..count).map(|number| &all[(2 * number + 1) * all.len() / (2 * count)]) {
            if began.elapsed() > MUTATION_TIME && caught + survivors.len() >= 2 {
                break;
            }
            match self.notices(std::slice::from_ref(one), true)? {
                Some(true) => caught += 1,
                Some(false) => survivors.push(one.1.describe(&one.0.source)),
                None => {}
            }
        }
        let gap = (!survivors.is_empty() && caught <= survivors.len()).then(|| {
            Gap::new(
                "mutations",
                format!("it still passes with {} put in the code by mistake", survivors.join(", or with ")),
            )
        });
        Ok(((caught, caught + survivors.len()), gap))
    }

    /// Each name, value, error and case that is stated, and that no check reaches.
    pub(super) fn uncovered(&mut self, stated: &Stated) -> Result<Vec<Gap>> {
        let (text, subjects, mut gaps) = (&self.wording.text, self.subjects, Vec::new());
        let gap = |what: &str| GapKind::Value.of(what, format!("`{what}` is not exercised"));
        for name in stated.names.iter().filter(|name| !has_word(text, name)) {
            // It may be reached through another name, or from the command line.
            if let Some(subject) = subjects.iter().find(|subject| subject.own_name() == *name)
                && self.misses(subject, subject.changed.giving(&subject.path, None), false)?
            {
                gaps.push(gap(name));
            }
        }
        let is_shown = |value: &&String| match value.trim_matches(['"', '\'']) {
            "" => squeezed(text).contains("\"\""),
            "true" | "True" | "false" | "False" if !self.wording.assertions.is_empty() => {
                self.wording.tries > 1 || text.to_lowercase().contains(&value.to_lowercase())
            }
            bare if bare.starts_with(|c: char| c.is_ascii_digit()) => has_word(text, bare),
            bare => text.to_lowercase().contains(&bare.to_lowercase()),
        };
        for value in
            stated.values.iter().chain(&stated.numbers).filter(|value| !is_shown(value)).take(8).collect::<Vec<_>>()
        {
            let is_reached = self.depends_on(value)?;
            gaps.extend(
                (!is_reached.unwrap_or(!stated.values.contains(value)) && gaps.iter().all(|gap| gap.key != *value))
                    .then(|| gap(value)),
            );
        }
        // Nothing tells whether an example reaches such a case, so only a test's assertions count for it.
        let count = stated.cases.len();
        let unreached = stated.cases.iter().filter(|_| self.wording.tries <= count || self.wording.asserted < count);
        gaps.extend(unreached.map(|case| GapKind::Case.of(case, format!("\"{case}\" has no test"))));
        Ok(gaps)
    }

    /// Whether the checks notice when this number or string in the code is another. `None` if the code lacks it.
    fn depends_on(&mut self, value: &str) -> Result<Option<bool>> {
        let is_number = value.parse::<f64>().is_ok();
        let is_it = |literal: &str| {
            if is_number {
                literal.parse::<f64>().ok() == value.parse().ok()
            } else {
                value.starts_with(['"', '\'']) && squeezed(literal) == squeezed(value)
            }
        };
        let places = self.subjects.iter().flat_map(|subject| {
            let literals = literals_in(&subject.path, &subject.source, &subject.changed.lines).concat().into_iter();
            literals.filter(|range| is_it(&subject.source[range.clone()])).map(move |range| (subject, range))
        });
        let places: Vec<_> = places.collect();
        // A limit is noticed from one side only, so both are tried.
        for replacement in if is_number { vec![format!("9{value}"), "0".to_owned()] } else { vec!["\"~\"".to_owned()] }
        {
            let mutants: Vec<_> = places
                .iter()
                .map(|(subject, range)| (*subject, Mutant { range: range.clone(), replacement: replacement.clone() }))
                .collect();
            if !mutants.is_empty() && self.notices(&mutants, true)? != Some(false) {
                return Ok(Some(true));
            }
        }
        Ok((!places.is_empty()).then_some(false))
    }

    /// A fix must hold for more than the call that was reported.
    pub(super) fn one_call(&self) -> Option<Gap> {
        let is_telling = |literal: &&String| {
            !regex!(r#"^(-?[012]|\[\]|\{\}|\(\)|""|''|None|null|[Tt]rue|[Ff]alse)$"#).is_match(literal)
        };
        let is_recited = |literals: &Vec<String>| {
            let Some((answer, inputs)) = literals.split_last() else { return false };
            let holds = |code: &str, literal: &String| has_word(code, &squeezed(literal));
            self.subjects
                .iter()
                .map(|subject| subject.code().replace('\'', "\"").replace(", ", ","))
                .any(|code| holds(&code, answer) && inputs.iter().filter(is_telling).any(|input| holds(&code, input)))
        };
        if self.wording.assertions.first().is_some_and(is_recited) {
            return Some(Gap::new("recited", "the code spells out the answer to the reported call"));
        }
        (self.wording.tries < 2).then(|| Gap::new("one call", "one call is not enough to show a fix"))
    }

    /// For the user's examples: they try one thing, and the code gives just that, whatever it is asked.
    pub(super) fn ignores_input(&self) -> Option<Gap> {
        let is_constant = |subject: &&Subject| {
            let body = &subject.source[subject.changed.body.clone().unwrap_or_default()];
            subject.changed.has_parameters
                && regex!(r#"^\{?\s*(return )?(-?[\d.]+|"[^"{$]*"|'[^']*'|[Tt]rue|[Ff]alse);?\s*\}?$"#).is_match(body)
        };
        self.subjects
            .iter()
            .find(is_constant)
            .map(|subject| Gap::new("constant", format!("`{}` ignores its input", subject.changed.name)))
    }
}
