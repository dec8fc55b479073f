//! Parses search blocks, which give the old lines of an edit and then the new ones:
//!
//! ```text
//! <<<<<<< SEARCH
//! x = 1
//! =======
//! x = 2
//! >>>>>>> REPLACE
//! ```

use super::{Action, label};

pub(super) fn opens_search_block(line: &str) -> bool {
    let line = line.trim();
    (line.starts_with("<<<<") || line.starts_with("-----"))
        && line.to_uppercase().ends_with("SEARCH")
}

pub(super) fn closes_search_block(line: &str) -> bool {
    let line = line.trim();
    (line.starts_with(">>>>") || line.starts_with("+++++"))
        && line.to_uppercase().ends_with("REPLACE")
}

/// The complete search blocks in `text`. They are for `path`, until a line names another file.
pub(super) fn parse(mut path: Option<String>, text: &str) -> Vec<Action> {
    let mut edits = Vec::new();
    let mut open_block: Option<Vec<&str>> = None;
    for line in text.lines() {
        match &mut open_block {
            None if opens_search_block(line) => open_block = Some(Vec::new()),
            None => path = label::parse_path_line(line.trim()).or(path),
            Some(lines) if closes_search_block(line) => {
                edits.extend(split_at_divider(path.clone(), lines));
                open_block = None;
            }
            Some(lines) => lines.push(line),
        }
    }
    edits
}

/// Splits at the first divider. That line may really be content, such as an underline, but only
/// the code that applies the edit has the file to check against.
fn split_at_divider(path: Option<String>, lines: &[&str]) -> Option<Action> {
    let divider = lines
        .iter()
        .position(|line| line.trim() == "=======")
        .or_else(|| lines.iter().position(|line| is_miscounted_divider(line)))?;
    Some(Action::Edit {
        path,
        search: join_lines(&lines[..divider]),
        replace: join_lines(&lines[divider + 1..]),
    })
}

fn is_miscounted_divider(line: &str) -> bool {
    let line = line.trim();
    (5..=9).contains(&line.len()) && line.bytes().all(|byte| byte == b'=')
}

fn join_lines(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_needs_its_three_markers_in_some_spelling() {
        let edit = Action::Edit {
            path: Some("a.py".into()),
            search: "old\n".into(),
            replace: "new\n".into(),
        };
        let table = [
            ("<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", Some(&edit)),
            ("------- SEARCH", "=======", "+++++++ REPLACE", Some(&edit)),
            ("<<<< search", "=====", ">>>> replace", Some(&edit)),
            ("<<<<<<< SEARCH", "===", ">>>>>>> REPLACE", None),
            ("<<<<<<< SEARCH", "=======", "", None),
            ("<<<<<<< HEAD", "=======", ">>>>>>> main", None),
        ];
        for (opening, divider, closing, expected) in table {
            let text = format!("a.py\n{opening}\nold\n{divider}\nnew\n{closing}\n");
            assert_eq!(parse(None, &text).first(), expected, "{text}");
        }
    }
}
