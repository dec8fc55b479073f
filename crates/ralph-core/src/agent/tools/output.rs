//! Fits a tool's result into the window. The model can read what is left out through the path `@output`.

use super::workbench::{OUTPUT_PATH, Workbench};
use crate::agent::context::Allowance;
use crate::text::plural;

const LONGEST_LINE: usize = 2000;
const MAX_RESULT_TOKENS: usize = 3000;

impl Workbench {
    /// The tokens that one result may take.
    pub(crate) fn result_allowance(&self) -> Allowance {
        Allowance::new(self.budget, 0).share((self.budget.window() / 6).min(MAX_RESULT_TOKENS))
    }

    /// `output` if it fits in a result. Else its start and its end, and how to get the rest.
    pub(crate) fn shorten_output(&mut self, output: &str) -> String {
        let room = self.result_allowance();
        if room.fits(output) {
            return output.to_owned();
        }
        let start = lines_that_fit(output.lines(), room.share(room.left / 3));
        let count = output.lines().count();
        let mut end = lines_that_fit(
            output.lines().rev().take(count - start.len()),
            room.share(room.left * 3 / 5),
        );
        end.reverse();
        let left_out = plural(count - start.len() - end.len(), "line");
        let gap = format!(
            "[{left_out} left out. {}]",
            self.keep_output(output, start.len() + 1)
        );
        [start, vec![gap], end].concat().join("\n")
    }

    /// Keeps `output`, and returns the sentence that says how to read it from `line` on.
    pub(crate) fn keep_output(&mut self, output: &str, line: usize) -> String {
        output.clone_into(&mut self.long_output);
        format!("For all of it, read the path {OUTPUT_PATH} with offset {line}.")
    }
}

/// The first of `lines`, as many as fit in `room`.
pub(super) fn lines_that_fit<'a>(
    lines: impl Iterator<Item = &'a str>,
    mut room: Allowance,
) -> Vec<String> {
    let longest = LONGEST_LINE.min(room.left);
    lines
        .map(|line| clip_line(line, longest))
        .take_while(|line| room.try_spend(line))
        .collect()
}

fn clip_line(line: &str, longest: usize) -> String {
    if line.len() <= longest {
        return line.to_owned();
    }
    let (start, rest) = line.split_at(line.floor_char_boundary(longest));
    let left_out = plural(rest.chars().count(), "more character");
    format!("{start}[{left_out} on this line]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_between_characters() {
        let table = [
            ("abc", "abc"),
            ("abcd", "abc[1 more character on this line]"),
            ("abéd", "ab[2 more characters on this line]"),
        ];
        for (line, expected) in table {
            assert_eq!(clip_line(line, 3), expected);
        }
    }
}
