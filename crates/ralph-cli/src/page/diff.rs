//! A patch, laid out file by file, with syntax colours.

use minijinja::{HtmlEscape, Value};
use ralph_core::{FileChange, LOCK_FILES, Patch, PatchLine, Result, Span, colour_lines, is_test};
use serde::Serialize;

/// Files are unfolded until they show this many lines together.
const UNFOLDED_LINES: usize = 160;
/// The first file is unfolded even above that, unless it has more lines than this.
const MAX_LINES_OF_FIRST_FILE: usize = 400;
/// Colours need the whole of each file to be parsed. Once this much has been, the other files get none.
const MAX_PARSED_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 2000;

#[derive(Serialize)]
pub(super) struct ShownDiff {
    files: Vec<ShownFile>,
    added: usize,
    removed: usize,
}

#[derive(Serialize)]
struct ShownFile {
    change: FileChange,
    is_unfolded: bool,
    /// The file has lines that do not fit in the page.
    is_left_out: bool,
    hunks: Vec<Vec<Row>>,
}

/// The kind of a line, its number, and its HTML. A removed line has the number of the line that now follows it.
#[derive(Serialize)]
struct Row(&'static str, u32, Value);

impl ShownDiff {
    /// The code comes first, then the tests, and then the lock files.
    pub(super) fn new(patch: &Patch, max_lines: usize) -> Result<Self> {
        let mut changes = Vec::from_iter(patch.files()?.into_iter().enumerate());
        changes.sort_by_key(|(_, change)| (is_a_lock_file(change), is_test(&change.path)));
        let mut diff = Self {
            files: Vec::new(),
            added: changes.iter().map(|(_, change)| change.added).sum(),
            removed: changes.iter().map(|(_, change)| change.removed).sum(),
        };
        let mut shown_lines = 0;
        let mut unfolded_lines = 0;
        let mut parsed_bytes = 0;
        for (position, change) in changes {
            let changed_lines = change.added + change.removed;
            let is_left_out = shown_lines + changed_lines > max_lines;
            let mut hunks = Vec::new();
            if !is_left_out {
                shown_lines += changed_lines;
                let mut texts = <[String; 2]>::default();
                if parsed_bytes < MAX_PARSED_BYTES && !is_a_lock_file(&change) {
                    texts = patch.texts(position);
                    parsed_bytes += texts[0].len() + texts[1].len();
                }
                hunks = to_rows(&change.path, &patch.hunks(position)?, &texts);
            }
            let lines: usize = hunks.iter().map(Vec::len).sum();
            let room = if diff.files.is_empty() {
                MAX_LINES_OF_FIRST_FILE
            } else {
                UNFOLDED_LINES
            };
            let is_unfolded =
                lines > 0 && unfolded_lines + lines <= room && !is_a_lock_file(&change);
            if is_unfolded {
                unfolded_lines += lines;
            }
            diff.files.push(ShownFile {
                change,
                is_unfolded,
                is_left_out,
                hunks,
            });
        }
        Ok(diff)
    }
}

fn is_a_lock_file(change: &FileChange) -> bool {
    LOCK_FILES.contains(&change.path.rsplit('/').next().unwrap_or_default())
}

/// `texts` are the whole file before and after. Where one is empty, its lines get no colours.
fn to_rows(path: &str, hunks: &[Vec<PatchLine>], texts: &[String; 2]) -> Vec<Vec<Row>> {
    let [old, new] = texts.each_ref().map(|text| match text.as_str() {
        "" => Vec::new(),
        text => colour_lines(path, text),
    });
    let mut all_rows = Vec::new();
    for hunk in hunks {
        let mut next_number = hunk.iter().find_map(|line| line.new_number).unwrap_or(1);
        let mut rows = Vec::new();
        for line in hunk {
            let (kind, side, number) = match (line.old_number, line.new_number) {
                (Some(_), Some(number)) => ("same", &new, number),
                (None, Some(number)) => ("added", &new, number),
                (number, None) => ("removed", &old, number.unwrap_or(1)),
            };
            let spans = side.get(number as usize - 1).map(Vec::as_slice);
            rows.push(Row(kind, next_number, to_html(&line.text, spans)));
            next_number += u32::from(line.new_number.is_some());
        }
        all_rows.push(rows);
    }
    all_rows
}

fn to_html(text: &str, spans: Option<&[Span]>) -> Value {
    if text.len() > MAX_LINE_BYTES {
        let (start, rest) = text.split_at(text.floor_char_boundary(MAX_LINE_BYTES));
        return format!("{start} [and {} more characters]", rest.chars().count()).into();
    }
    let Some(spans) = spans else {
        return text.into();
    };
    let mut html = String::new();
    for Span { text, colour } in spans {
        let text = HtmlEscape(text);
        html += &match colour.map(<&str>::from) {
            Some(class) => format!("<span class=\"{class}\">{text}</span>"),
            None => text.to_string(),
        };
    }
    Value::from_safe_string(html)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_the_colours_of_its_side_and_a_number_in_the_new_file() {
        let line = |old_number, new_number, text: &str| PatchLine {
            old_number,
            new_number,
            text: text.to_owned(),
        };
        let hunk = vec![
            line(Some(1), Some(1), "a"),
            line(Some(2), None, "b < 1"),
            line(None, Some(2), "# <b>"),
        ];
        let texts = ["a\nb < 1\n", "a\n# <b>\n"].map(str::to_owned);
        let rows = to_rows("a.py", &[hunk], &texts).remove(0);
        let rows = Vec::from_iter(
            rows.iter()
                .map(|Row(kind, number, html)| format!("{kind} {number} {html}")),
        );
        let expected = [
            "same 1 a",
            "removed 2 b &lt; <span class=\"constant\">1</span>",
            "added 2 <span class=\"comment\"># &lt;b&gt;</span>",
        ];
        assert_eq!(rows, expected);
    }
}
