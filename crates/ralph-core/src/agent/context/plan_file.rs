//! `plan.md`: the files and decisions of a run. The user may edit it.

use std::path::PathBuf;

use crate::Result;
use crate::code::is_test;
use crate::workspace::Snapshot;
use crate::write_atomically;

pub(crate) const FILES_HEADING: &str = "## Files\n\n";

/// The path of `plan.md`. The file is read each time, so that the user's edits count at once.
pub(crate) struct PlanFile(pub PathBuf);

impl PlanFile {
    fn text(&self) -> String {
        crate::read_text(&self.0).unwrap_or_default()
    }

    /// The plan's text. `None` if the plan only lists files, which a prompt does anyway.
    pub(crate) fn guidance(&self) -> Option<String> {
        let text = self.text();
        text.lines().any(is_guidance).then_some(text)
    }

    /// The files that the plan lists, without any that may not be written.
    pub(crate) fn files(&self, tree: &Snapshot) -> Vec<String> {
        let text = self.text();
        let list = text.lines().take_while(|line| !ends_the_file_list(line));
        list.filter_map(listed_path)
            .filter_map(|path| tree.writable_path(path).ok())
            .collect()
    }

    /// Updates the plan's list of files after a step.
    pub(crate) fn update_files(
        &self,
        tree: &Snapshot,
        added: &[String],
        dropped: &[String],
    ) -> Result<()> {
        let text = self.text();
        let known = self.files(tree);
        let new: String = added
            .iter()
            .filter(|path| !known.contains(path) && !is_test(path))
            .map(|path| format!("- `{path}`\n"))
            .collect();
        let mut kept = String::new();
        for line in text.split_inclusive('\n') {
            let is_dropped = dropped
                .iter()
                .any(|path| line.starts_with(&format!("- `{path}`")));
            if !is_dropped {
                kept += line;
            }
        }
        let amended = kept.replacen(FILES_HEADING, &format!("{FILES_HEADING}{new}"), 1);
        if amended == text {
            Ok(())
        } else {
            write_atomically(&self.0, amended.as_bytes())
        }
    }
}

/// Whether a line is more than a heading or a path.
fn is_guidance(line: &str) -> bool {
    let is_only_a_path = line.starts_with("- `") && line.ends_with('`');
    !line.is_empty() && !line.starts_with('#') && !is_only_a_path
}

fn ends_the_file_list(line: &str) -> bool {
    line.starts_with('#') && (line.contains("Decisions") || line.contains("Strategy"))
}

/// The path in backticks that a list item begins with.
fn listed_path(line: &str) -> Option<&str> {
    let item = line.strip_prefix(['-', '*'])?.strip_prefix(" `")?;
    let (path, _) = item.split_once('`')?;
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_list_a_file_and_may_guide_the_model() {
        let table = [
            ("## Files", None, false),
            ("- `a.py`", Some("a.py"), false),
            ("* `a.py`: the parser", Some("a.py"), true),
            ("- Use `a.py`.", None, true),
        ];
        for (line, path, guides) in table {
            assert_eq!(listed_path(line), path, "{line}");
            assert_eq!(is_guidance(line), guides, "{line}");
        }
    }
}
