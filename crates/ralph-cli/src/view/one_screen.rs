//! Cuts a summary down until it fits on one screen.

use console::{measure_text_width, truncate_str};

use crate::terminal::ScreenSize;

/// The rows that the title, the note on what is left out and the shell's prompt take.
const RESERVED_ROWS: usize = 3;

/// How much a line matters, from most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// It is never cut or left out.
    Essential,
    NeedsTheUser,
    Detail,
    Settled,
}

pub(super) struct Line {
    pub rank: Rank,
    /// It is coloured, and has no line end.
    pub text: String,
}

/// Shortens and removes the lines that matter least. Returns how many it removed.
pub(super) fn fit(lines: &mut Vec<Line>, screen: ScreenSize) -> usize {
    let columns = screen.columns.max(1);
    let rows_of = |line: &Line| measure_text_width(&line.text).div_ceil(columns).max(1);
    let room = screen.rows.saturating_sub(RESERVED_ROWS);
    if lines.iter().map(rows_of).sum::<usize>() <= room {
        return 0;
    }
    for line in lines.iter_mut() {
        let rows = match line.rank {
            Rank::Essential => continue,
            Rank::NeedsTheUser => 2,
            Rank::Detail | Rank::Settled => 1,
        };
        line.text = truncate_str(&line.text, rows * columns, "…").into_owned();
    }
    let mut rows: usize = lines.iter().map(rows_of).sum();
    let mut removed = 0;
    for rank in [Rank::Settled, Rank::Detail, Rank::NeedsTheUser] {
        while rows > room
            && let Some(position) = lines.iter().rposition(|line| line.rank == rank)
        {
            rows -= rows_of(&lines.remove(position));
            removed += 1;
        }
    }
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_matters_least_goes_first_and_an_essential_line_stays_whole() {
        let all = [
            (Rank::Essential, "headline"),
            (Rank::Settled, "met"),
            (Rank::NeedsTheUser, "check"),
            (Rank::Detail, "the trace"),
        ];
        // The rows for these lines, on a screen of five columns.
        let table = [
            (6, "headline met check the trace"),
            (5, "headline met check the …"),
            (4, "headline check the …"),
            (3, "headline check"),
            (1, "headline"),
        ];
        for (rows, expected) in table {
            let mut lines = Vec::from(all.map(|(rank, text)| Line {
                rank,
                text: text.to_owned(),
            }));
            let screen = ScreenSize {
                rows: rows + RESERVED_ROWS,
                columns: 5,
            };
            let removed = fit(&mut lines, screen);
            let texts = Vec::from_iter(lines.into_iter().map(|line| line.text));
            assert_eq!(texts.join(" "), expected);
            assert_eq!(removed + texts.len(), all.len());
        }
    }
}
