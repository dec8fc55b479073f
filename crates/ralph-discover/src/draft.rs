//! The draft's requirements, and the two ways in which the model may reword them.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Answers;
use crate::adviser::overlap;
use crate::synthesis::own_requirements;

/// The share of the user's words that scenarios must hold.
const LEAST_KEPT: f64 = 0.8;

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Change {
    /// From 1. With 0, nothing is replaced.
    number: usize,
    #[schemars(length(max = 8), inner(length(max = 300)))]
    becomes: Vec<String>,
}

/// Whether `scenarios` hold every number of `said`, and nearly every word.
pub(crate) fn keep_the_words(said: &str, scenarios: &[String]) -> bool {
    let all = scenarios.join(" ");
    let mut numbers = said.split(|letter: char| !letter.is_ascii_digit());
    overlap(said, &all) >= LEAST_KEPT && numbers.all(|number| all.contains(number))
}

impl Answers {
    /// The user's own, the answers to follow-ups, the comments that the user made requirements, and the model's.
    pub(crate) fn requirements(&self) -> Vec<String> {
        let decided = self
            .follow_ups
            .iter()
            .filter(|asked| !asked.answer.trim().is_empty());
        let decided = decided
            .map(|asked| format!("{} {}", asked.question, asked.answer))
            .collect();
        [
            own_requirements(self),
            decided,
            self.comments.clone(),
            self.added.clone(),
        ]
        .concat()
    }

    /// False if the requirements stay as they are.
    pub(crate) fn apply(&mut self, mut changes: Vec<Change>) -> bool {
        let before = self.requirements();
        changes.retain(|change| change.number <= before.len());
        // From the last, so that the numbers of the others hold.
        changes.sort_by_key(|change| std::cmp::Reverse(change.number));
        changes.dedup_by(|one, other| one.number == other.number && one.number > 0);
        for Change {
            number,
            mut becomes,
        } in changes
        {
            becomes.retain(|text| !text.trim().is_empty());
            match number.checked_sub(1) {
                Some(position) => self.replace(position, becomes),
                None => self.added.extend(becomes),
            }
        }
        self.requirements() != before
    }

    fn replace(&mut self, position: usize, becomes: Vec<String>) {
        let mut own = own_requirements(self);
        let Some(further) = position.checked_sub(own.len()) else {
            for example in &mut self.confirmed {
                example.shows = match example.shows {
                    Some(shown) if shown == position && becomes.len() != 1 => None,
                    Some(shown) if shown > position => Some(shown + becomes.len() - 1),
                    other => other,
                };
            }
            own.splice(position..=position, becomes);
            self.scenarios = own;
            self.is_revised = true;
            return;
        };
        let mut decided: Vec<_> = self
            .follow_ups
            .iter_mut()
            .filter(|asked| !asked.answer.trim().is_empty())
            .collect();
        match further.checked_sub(decided.len()) {
            None => decided[further].answer.clear(),
            Some(at) if at < self.comments.len() => drop(self.comments.remove(at)),
            Some(at) => drop(self.added.remove(at - self.comments.len())),
        }
        self.added.extend(becomes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(texts: &[&str]) -> Vec<String> {
        texts.iter().map(|text| (*text).to_owned()).collect()
    }

    #[test]
    fn scenarios_that_lose_a_behaviour_or_a_number_are_not_taken() {
        let said = "I add a task, tick it off and see the last 20";
        assert!(keep_the_words(
            said,
            &texts(&["I add a task.", "I tick it off and", "I see the last 20."])
        ));
        assert!(!keep_the_words(
            said,
            &texts(&["I add a task.", "I see the last 20."])
        ));
        assert!(!keep_the_words(
            said,
            &texts(&["I add a task.", "I tick it off and", "I see the last ones."])
        ));
    }

    #[test]
    fn a_change_touches_only_the_requirement_that_it_names() {
        let mut answers = Answers {
            experience: "- a and b\n- c".to_owned(),
            added: texts(&["d"]),
            ..Answers::default()
        };
        let change = |number, becomes: &[&str]| Change {
            number,
            becomes: texts(becomes),
        };
        assert!(answers.apply(vec![
            change(1, &["a", "b"]),
            change(3, &[]),
            change(0, &["e"]),
            change(9, &["f"])
        ]));
        assert_eq!(answers.requirements(), ["a", "b", "c", "e"]);
        assert!(!answers.apply(vec![change(2, &["b"])]));
    }
}
