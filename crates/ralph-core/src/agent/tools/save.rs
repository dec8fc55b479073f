//! Saves a file for `edit` and `write`, and tells the model what changed.

use similar::TextDiff;

use super::{CallError, Workbench, list_briefly};
use crate::text::{clip_middle, plural};
use crate::{code, edit};

/// The model knows what it wrote. It only needs the ends of a long change, to see how they fit the lines around them.
const LINES_AT_EACH_END: usize = 3;

impl Workbench {
    /// Makes `new` the text of the file. `model_texts` are the parts of `new` that the model wrote.
    pub(super) fn save(
        &mut self,
        path: &str,
        new: &str,
        model_texts: &[String],
    ) -> Result<String, CallError> {
        let old = self.tree.text(path);
        let before = old.as_deref().unwrap_or_default();
        if let Some(leak) = model_texts
            .iter()
            .find_map(|text| edit::find_leak(path, before, new, text))
        {
            return Err(format!("`{path}` was not changed. {leak}").into());
        }
        if old.as_deref() == Some(new) {
            return Err(format!("`{path}` has this text already, so nothing changed.").into());
        }
        self.tree = self.tree.with_text(path, new)?;
        for text in model_texts {
            self.seen.add(text);
        }
        let lines = plural(new.lines().count(), "line");
        let mut result = match &old {
            // The model has just written all of it, and need not read it again.
            Some(_) if model_texts == [new] => format!("Replaced `{path}`, with {lines}."),
            Some(old) => format!(
                "Changed `{path}`.\n{}",
                self.describe_changed_lines(old, new)
            ),
            None => format!("Made `{path}`, with {lines}."),
        };
        // A file's definitions cannot be listed while it has a syntax error.
        if let Some(error) = code::new_syntax_error(path, before, new) {
            return Ok(format!(
                "{result}\nIt no longer parses: {}",
                clip_middle(&error, 300)
            ));
        }
        let mut removed_names = code::public_names(path, before);
        let kept_names = code::public_names(path, new);
        removed_names.retain(|name| !kept_names.contains(name));
        if !removed_names.is_empty() {
            result += &format!("\nIt no longer defines: {}.", list_briefly(&removed_names));
        }
        Ok(result)
    }

    fn describe_changed_lines(&self, old: &str, new: &str) -> String {
        let lines: Vec<&str> = new.lines().collect();
        let mut parts = Vec::new();
        for group in TextDiff::from_lines(old, new).grouped_ops(2) {
            let Some((first, last)) = group.first().zip(group.last()) else {
                continue;
            };
            let range = first.new_range().start..last.new_range().end.min(lines.len());
            let shown = first_and_last_lines(lines.get(range.clone()).unwrap_or_default());
            parts.push(format!(
                "Lines {}-{} are now:\n{shown}",
                range.start + 1,
                range.end
            ));
        }
        self.result_allowance()
            .take_start(&parts.join("\n"), usize::MAX)
    }
}

/// `lines`, without the middle if they are many.
fn first_and_last_lines(lines: &[&str]) -> String {
    if lines.len() <= 3 * LINES_AT_EACH_END {
        return lines.join("\n");
    }
    let (start, rest) = lines.split_at(LINES_AT_EACH_END);
    let (middle, end) = rest.split_at(rest.len() - LINES_AT_EACH_END);
    let gap = format!("[{} not shown]", plural(middle.len(), "line"));
    [start, &[&gap], end].concat().join("\n")
}
