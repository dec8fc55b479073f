//! Lets an edit work on `\n` alone, whatever line ends the file has.

use similar::{Algorithm, DiffTag, capture_diff_slices};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Calls `edit` on the text of `file`, with `\n` for each line end and no byte order mark. In the
/// result, the mark and the ends of unchanged lines are as they were.
pub(super) fn keeping_line_ends(
    file: &str,
    edit: impl FnOnce(&str) -> Result<String, String>,
) -> Result<String, String> {
    let original = file.trim_start_matches(BYTE_ORDER_MARK);
    let mark = &file[..file.len() - original.len()];
    let normalised = original.replace("\r\n", "\n");
    let edited = edit(&normalised)?;

    let original_lines = split_lines(original);
    let edited_lines = split_lines(&edited);
    let mut result = mark.to_owned();
    for hunk in capture_diff_slices(
        Algorithm::Patience,
        &split_lines(&normalised),
        &edited_lines,
    ) {
        let old_range = hunk.old_range();
        if hunk.tag() == DiffTag::Equal {
            result += &original_lines[old_range].concat();
            continue;
        }
        for (offset, line) in edited_lines[hunk.new_range()].iter().enumerate() {
            // A new line ends like the line that it replaces, or else like the line above it.
            let lines_so_far = (old_range.start + offset + 1).min(old_range.end).max(1);
            if last_line_end_is_crlf(&original_lines, lines_so_far) {
                result += &line.replace('\n', "\r\n");
            } else {
                result += line;
            }
        }
    }
    Ok(result)
}

fn split_lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Looks only at the first `count` lines.
fn last_line_end_is_crlf(lines: &[&str], count: usize) -> bool {
    let last_ended = lines.iter().take(count).rfind(|line| line.ends_with('\n'));
    last_ended.is_some_and(|line| line.ends_with("\r\n"))
}

#[cfg(test)]
mod tests {
    use super::keeping_line_ends;

    #[test]
    fn old_lines_keep_their_ends_and_new_lines_follow_their_neighbours() {
        let table = [
            ("a\r\nb\nc\r\n", "a\nB\nc\n", "a\r\nB\nc\r\n"),
            ("a\nb\r\nc\n", "a\nB\nc\n", "a\nB\r\nc\n"),
            ("a\r\n", "top\na\nend\n", "top\r\na\r\nend\r\n"),
            ("\u{feff}a\n", "b\n", "\u{feff}b\n"),
            ("", "a\n", "a\n"),
        ];
        for (file, edited, expected) in table {
            let result = keeping_line_ends(file, |_| Ok(edited.to_owned()));
            assert_eq!(result.unwrap(), expected, "{file:?}");
        }
    }
}
