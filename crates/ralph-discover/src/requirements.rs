//! The list of requirements that the answers give, and how a revision changes that list.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Answers;

/// One change that the model makes to the numbered list of requirements.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct RequirementChange {
    /// The requirement to replace, counted from 1. The number 0 only adds.
    number: usize,
    #[schemars(length(max = 8), inner(length(max = 300)))]
    becomes: Vec<String>,
}

impl Answers {
    /// The requirements in the user's own words.
    pub(crate) fn own_requirements(&self) -> Vec<String> {
        if !self.scenarios.is_empty() {
            return self.scenarios.clone();
        }
        for answer in [&self.experience, &self.idea, &self.problem] {
            if !answer.trim().is_empty() {
                return split_statements(answer);
            }
        }
        vec!["The examples pass.".to_owned()]
    }

    /// Every requirement, in the order of the intent.
    pub(crate) fn all_requirements(&self) -> Vec<String> {
        let mut requirements = self.own_requirements();
        for follow_up in self.answered_follow_ups() {
            requirements.push(format!("{} {}", follow_up.question, follow_up.answer));
        }
        requirements.extend_from_slice(&self.comments);
        requirements.extend_from_slice(&self.added_by_model);
        requirements
    }

    /// Applies the model's changes, and returns whether any requirement is different now.
    pub(crate) fn apply_changes(&mut self, mut changes: Vec<RequirementChange>) -> bool {
        let before = self.all_requirements();
        changes.retain(|change| change.number <= before.len());
        // The last requirement is changed first, so that the numbers of the others stay valid.
        changes.sort_by_key(|change| Reverse(change.number));
        changes.dedup_by(|one, other| one.number == other.number && one.number > 0);
        for change in changes {
            let mut texts = change.becomes;
            texts.retain(|text| !text.trim().is_empty());
            match change.number {
                0 => self.added_by_model.extend(texts),
                number => self.replace_requirement(number - 1, texts),
            }
        }
        self.all_requirements() != before
    }

    /// `position` counts in the list of all requirements.
    fn replace_requirement(&mut self, position: usize, texts: Vec<String>) {
        let own_count = self.own_requirements().len();
        if position < own_count {
            self.replace_own_requirement(position, texts);
        } else {
            self.remove_later_requirement(position - own_count);
            self.added_by_model.extend(texts);
        }
    }

    fn replace_own_requirement(&mut self, position: usize, texts: Vec<String>) {
        for example in &mut self.confirmed_examples {
            example.requirement = match example.requirement {
                // The requirement is split or removed, so the example no longer belongs to a single one.
                Some(shown) if shown == position && texts.len() != 1 => None,
                Some(shown) if shown > position => Some(shown + texts.len() - 1),
                unchanged => unchanged,
            };
        }
        let mut scenarios = self.own_requirements();
        scenarios.splice(position..=position, texts);
        self.scenarios = scenarios;
        self.is_revised = true;
    }

    /// `position` counts from the first requirement after the user's own.
    fn remove_later_requirement(&mut self, mut position: usize) {
        for follow_up in &mut self.follow_ups {
            if !follow_up.is_answered() {
                continue;
            }
            if position == 0 {
                follow_up.answer.clear();
                return;
            }
            position -= 1;
        }
        if position < self.comments.len() {
            self.comments.remove(position);
        } else {
            self.added_by_model.remove(position - self.comments.len());
        }
    }
}

/// Splits an answer that is a list, or has a statement on each line. Any other answer stays whole.
pub(crate) fn split_statements(answer: &str) -> Vec<String> {
    let answer = answer.trim();
    let lines: Vec<&str> = answer
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();

    let items: Option<Vec<&str>> = lines.iter().copied().map(list_item_text).collect();
    let statements = match items {
        Some(items) => items,
        None if lines.iter().copied().all(is_statement) => lines,
        None => vec![answer],
    };
    statements
        .into_iter()
        .map(|statement| statement.trim().to_owned())
        .collect()
}

/// What follows the bullet or the number, if `line` is an item of a list.
fn list_item_text(line: &str) -> Option<&str> {
    let (marker, text) = line.split_once(' ')?;
    let is_bullet = matches!(marker, "-" | "*" | "•");
    let is_number = marker
        .strip_suffix(['.', ')'])
        .is_some_and(|number| number.parse::<u8>().is_ok());
    if (is_bullet || is_number) && !text.trim().is_empty() {
        Some(text)
    } else {
        None
    }
}

/// Whether `line` is several words that do not lead on to the next line.
fn is_statement(line: &str) -> bool {
    line.starts_with(char::is_alphabetic)
        && line.trim().contains(' ')
        && !line.trim_end().ends_with([':', ','])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::answers::{ConfirmedExample, FollowUp};

    fn change(number: usize, becomes: &[&str]) -> RequirementChange {
        RequirementChange {
            number,
            becomes: becomes.iter().map(|text| (*text).to_owned()).collect(),
        }
    }

    /// Answers whose requirements are "a", "b", "c? yes", "d" and "e".
    fn answers() -> Answers {
        let answered = FollowUp {
            question: "c?".to_owned(),
            answer: "yes".to_owned(),
            ..FollowUp::default()
        };
        Answers {
            experience: "- a\n- b".to_owned(),
            follow_ups: vec![FollowUp::default(), answered],
            comments: vec!["d".to_owned()],
            added_by_model: vec!["e".to_owned()],
            ..Answers::default()
        }
    }

    #[test]
    fn an_answer_is_split_only_if_each_line_stands_alone() {
        let table: [(&str, &[&str]); 7] = [
            ("", &[]),
            ("- add\n\n* tick\n• see", &["add", "tick", "see"]),
            ("1. add\n2) tick", &["add", "tick"]),
            ("I add it\nI tick it", &["I add it", "I tick it"]),
            ("I add it,\nand tick it", &["I add it,\nand tick it"]),
            ("I can:\n- add", &["I can:\n- add"]),
            ("add\ntick", &["add\ntick"]),
        ];
        for (answer, expected) in table {
            assert_eq!(split_statements(answer), expected, "{answer}");
        }
    }

    #[test]
    fn a_change_touches_only_the_requirement_that_it_names() {
        let unchanged = "a, b, c? yes, d, e";
        let table = [
            (vec![change(1, &["x", "y"])], "x, y, b, c? yes, d, e"),
            (vec![change(3, &["x"])], "a, b, d, e, x"),
            (vec![change(4, &[])], "a, b, c? yes, e"),
            (vec![change(5, &[" "])], "a, b, c? yes, d"),
            (vec![change(0, &["x"])], "a, b, c? yes, d, e, x"),
            (vec![change(1, &[]), change(4, &[])], "b, c? yes, e"),
            (vec![change(4, &[]), change(4, &[])], "a, b, c? yes, e"),
            (vec![change(2, &["b"])], unchanged),
            (vec![change(9, &["x"])], unchanged),
        ];
        for (changes, expected) in table {
            let mut answers = answers();
            let has_changed = answers.apply_changes(changes);
            assert_eq!(answers.all_requirements().join(", "), expected);
            assert_eq!(has_changed, expected != unchanged, "{expected}");
        }
    }

    #[test]
    fn an_example_follows_its_requirement() {
        // The example shows the second requirement, at position 1.
        let table = [
            (change(1, &["x", "y"]), Some(2)),
            (change(1, &[]), Some(0)),
            (change(2, &["x"]), Some(1)),
            (change(2, &["x", "y"]), None),
            (change(2, &[]), None),
        ];
        for (change, expected) in table {
            let mut answers = answers();
            answers.confirmed_examples.push(ConfirmedExample {
                transcript: String::new(),
                requirement: Some(1),
            });
            answers.apply_changes(vec![change]);
            assert_eq!(answers.confirmed_examples[0].requirement, expected);
        }
    }
}
