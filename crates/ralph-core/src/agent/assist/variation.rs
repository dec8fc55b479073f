//! A model that cannot repair its code has often nearly written the repair. A variation keeps a failed reply up to
//! such a fork and takes the other token, so the server's cache holds all but the few tokens that follow.

use std::collections::HashSet;

use ralph_model::{Completion, Fork};

use crate::agent::code_prompt::CodeQuestion;
use crate::agent::hang_up::block_end;
use crate::code::locate::place_in_error;
use crate::text::{fingerprint, regex};
use crate::work::{Approach, Failed};

/// For one fresh sample and all that descends from it.
const MOST_VARIATIONS: u32 = 10;
/// A variation differs by its fork, so the rest may be nearly the model's best guess.
const TEMPERATURE: f64 = 0.3;
/// What a request and its checks cost beside the writing, as bytes written.
const OVERHEAD_BYTES: usize = 14;

#[derive(Default)]
pub(super) struct Variations {
    parent: Option<Parent>,
    left: u32,
    /// Samples often begin alike, and no two of them should take one fork.
    taken: HashSet<String>,
}

struct Parent {
    asked: CodeQuestion,
    /// Up to the closing fence.
    text: String,
    nearness: f64,
    /// The most promising last.
    forks: Vec<Fork>,
    /// Bytes that its variations may still write: near a fresh sample's cost, so that both get their turn.
    allowance: usize,
}

impl Variations {
    /// Makes a failed reply the parent of the next variations, unless it is one that came no nearer.
    /// With no failure, it was a copy of the faulty code.
    pub(super) fn offer(
        &mut self,
        mut asked: CodeQuestion,
        reply: Completion,
        failed: Option<&Failed>,
        approach: Approach,
    ) {
        let (nearness, mut forks) = (failed.map_or(0.5, |failed| failed.rejection.nearness), reply.forks);
        let Some(end) = block_end(&reply.text).filter(|_| failed.is_none_or(|failed| !failed.rejection.breaks_a_rule))
        else {
            return;
        };
        let text = reply.text[..=end].to_owned();
        if approach.is_extra() {
            let Some(parent) = self.parent.take_if(|parent| {
                failed.is_some() && nearness > parent.nearness && parent.asked.prompt.text() == asked.prompt.text()
            }) else {
                return;
            };
            let shared = text.bytes().zip(parent.text.bytes()).take_while(|(one, other)| one == other).count();
            forks.extend(parent.forks.into_iter().filter(|fork| fork.at + fork.chosen.len() <= shared));
            asked = parent.asked;
        } else {
            self.left = MOST_VARIATIONS;
        }
        let suspect = failed.and_then(|failed| {
            let (path, line) = place_in_error(&failed.candidate.tree, &failed.rejection.output)?;
            let source = failed.candidate.tree.text(&path)?;
            let line = source.lines().nth(line.checked_sub(1)?)?.trim();
            text.find(line).map(|at| at..at + line.len())
        });
        // Only a value of the wrong type is likely to come from code below the line that fails on it.
        let last = suspect
            .as_ref()
            .filter(|_| failed.is_some_and(|failed| !failed.rejection.output.contains("TypeError")))
            .map(|line| line.end);
        forks.retain(|fork| {
            fork.at + fork.chosen.len() <= text.len()
                && fork.at <= last.unwrap_or(text.len())
                && changes_meaning(&text, fork)
        });
        let promise = |fork: &Fork| {
            let weight = match &suspect {
                Some(line) if fork.at > line.end => 0.1,
                Some(line) if fork.at + 1 >= line.start => 4.0,
                _ => 1.0,
            };
            weight * fork.chance / cost(&text, fork) as f64
        };
        forks.sort_by(|one, other| promise(one).total_cmp(&promise(other)));
        let allowance = (text.len().saturating_sub(asked.opening.len()) as f64 * (0.4 + 1.2 * nearness)) as usize;
        self.parent = Some(Parent { asked, text, nearness, forks, allowance });
    }

    /// The parent's question, with the reply begun up to and including its most promising fork.
    pub(super) fn next(&mut self) -> Option<CodeQuestion> {
        let parent = self.parent.as_mut().filter(|_| self.left > 0)?;
        loop {
            let affordable = parent.forks.iter().rposition(|fork| cost(&parent.text, fork) <= parent.allowance)?;
            let fork = parent.forks.remove(affordable);
            let opening = format!("{}{}", &parent.text[..fork.at], fork.other);
            if self.taken.insert(fingerprint(&regex!(r";?\n+").replace_all(&opening, "\n"))) {
                parent.allowance -= cost(&parent.text, &fork);
                self.left -= 1;
                return Some(CodeQuestion { opening, temperature: TEMPERATURE, ..parent.asked.clone() });
            }
        }
    }
}

fn cost(text: &str, fork: &Fork) -> usize {
    text.len() - fork.at + OVERHEAD_BYTES
}

/// False for another spelling of the same program: spacing, quotes, a comment, or the name of something new.
fn changes_meaning(text: &str, fork: &Fork) -> bool {
    let (before, after) = text.split_at(fork.at);
    let (line_before, line_after) =
        (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default());
    let bare = |token: &str| token.replace([' ', ';'], "").replace('"', "'");
    let indent = |token: &str| token.rsplit_once('\n').map(|(_, indent)| indent.len());
    let is_gap = |token: &str| bare(token).trim().is_empty();
    if is_gap(&fork.chosen) && is_gap(&fork.other) {
        return indent(&fork.chosen).zip(indent(&fork.other)).is_some_and(|(one, other)| one != other);
    }
    if line_before.is_empty() && (fork.chosen == "\n" || fork.other == "\n") {
        return false;
    }
    let is_comment = |code: &str| regex!(r#"(^|\s)(#|//|/\*|""")"#).is_match(code);
    let is_in_docstring = before.matches("\"\"\"").count() % 2 == 1;
    let is_naming = regex!(r"^\s*(def|class|function|fn|func|for|let|const|var)\b[\w ]*$").is_match(line_before)
        || regex!(r"^\s*\w+$").is_match(line_before) && regex!(r"^\w* = ").is_match(line_after);
    let is_word = |token: &str| regex!(r"^ ?\w+$").is_match(token);
    let is_prose = is_in_docstring || is_comment(line_before) || is_comment(&fork.other) || fork.other.contains("```");
    !(is_prose || bare(&fork.chosen) == bare(&fork.other) || is_naming && is_word(&fork.other))
}

#[cfg(test)]
mod tests {
    use ralph_model::Fork;

    use super::changes_meaning;

    #[test]
    fn another_spelling_of_the_same_program_is_no_variation() {
        let text = "def area(side):\n    # twice\n    total = side * 2\n    return total\n";
        let judge = |chosen: &str, other: &str| {
            let fork = Fork { at: text.find(chosen).unwrap(), chosen: chosen.into(), other: other.into(), chance: 0.3 };
            changes_meaning(text, &fork)
        };
        for (chosen, other) in [(" area", " size"), (" twice", " square"), (" *", "*"), (" return", " #")] {
            assert!(!judge(chosen, other), "{chosen:?} for {other:?}");
        }
        assert!(!judge("\n   ", ";") && !judge("def", "\n"));
        assert!(judge(" *", " **") && judge(" return", " print") && judge("\n   ", "\n       "));
    }
}
