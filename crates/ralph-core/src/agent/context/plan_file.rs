//! `plan.md`: the files and decisions of a run. The user may edit it.

use std::path::PathBuf;

use crate::Result;
use crate::code::is_test;
use crate::workspace::Snapshot;
use crate::write_atomically;

pub(crate) const FILES_HEADING: &str = "## Files\n\n";

pub(crate) struct PlanFile(pub PathBuf);

impl PlanFile {
    fn text(&self) -> String {
        crate::read_text(&self.0).unwrap_or_default()
    }

    /// Its text, unless that only lists files and so says nothing that a prompt does not.
    pub(crate) fn guidance(&self) -> Option<String> {
        let is_bare = |line: &str| {
            line.is_empty()
                || line.starts_with('#')
                || line.starts_with("- `") && line.ends_with('`')
        };
        Some(self.text()).filter(|plan| !plan.lines().all(is_bare))
    }

    pub(crate) fn files(&self, tree: &Snapshot) -> Vec<String> {
        let text = self.text();
        let ends_the_list = |line: &str| {
            line.starts_with('#') && (line.contains("Decisions") || line.contains("Strategy"))
        };
        let path_in = |line: &str| {
            let (path, _) = line
                .strip_prefix(['-', '*'])?
                .strip_prefix(" `")?
                .split_once('`')?;
            tree.writable_path(path).ok()
        };
        text.lines()
            .take_while(|line| !ends_the_list(line))
            .filter_map(path_in)
            .collect()
    }

    /// A step's files amend the schema.
    pub(crate) fn amend(
        &self,
        tree: &Snapshot,
        added: &[String],
        dropped: &[String],
    ) -> Result<()> {
        let (text, known) = (self.text(), self.files(tree));
        let new: String = added
            .iter()
            .filter(|path| !known.contains(path) && !is_test(path))
            .map(|path| format!("- `{path}`\n"))
            .collect();
        let is_kept = |line: &&str| {
            !dropped
                .iter()
                .any(|path| line.starts_with(&format!("- `{path}`")))
        };
        let kept: String = text.split_inclusive('\n').filter(is_kept).collect();
        let amended = kept.replacen(FILES_HEADING, &format!("{FILES_HEADING}{new}"), 1);
        if amended == text {
            Ok(())
        } else {
            write_atomically(&self.0, amended.as_bytes())
        }
    }
}
