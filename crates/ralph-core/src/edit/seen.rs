//! Remembers which lines a model has seen. If it deletes a line that it never saw, that is an accident.

use std::collections::HashSet;

/// The lines that a model has been shown, or has written itself. Indentation is ignored.
#[derive(Default)]
pub(crate) struct SeenLines {
    lines: HashSet<String>,
}

impl SeenLines {
    pub(crate) fn add(&mut self, text: &str) {
        self.lines
            .extend(text.lines().map(|line| line.trim().to_owned()));
    }

    /// Whether the model has seen every line of `text` that has words.
    pub(crate) fn contains_all(&self, text: &str) -> bool {
        text.lines()
            .all(|line| !has_words(line) || self.lines.contains(line.trim()))
    }
}

/// False for a blank line, and for a line of brackets or other punctuation.
pub(super) fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::SeenLines;

    #[test]
    fn indentation_and_punctuation_need_not_have_been_seen() {
        let mut seen = SeenLines::default();
        seen.add("a = 1\n  b = 2\n");
        let table = [("    a = 1\n\n}\nb = 2", true), ("a = 1\nc = 3", false)];
        for (text, expected) in table {
            assert_eq!(seen.contains_all(text), expected, "{text}");
        }
    }
}
