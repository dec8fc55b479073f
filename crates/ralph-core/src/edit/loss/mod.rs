//! Keeps a reply from deleting content by accident.
//!
//! A model that rewrites a file often sends only a part of it, or writes "the rest is unchanged"
//! in place of the rest. So the new text is compared with the old. Lost lines are put back where
//! that is safe, and otherwise the reply is refused. The wording of a comment never matters, so
//! this works in any human language.

mod lines;

use std::collections::HashSet;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::line_ends::keeping_line_ends;
use super::seen::{SeenLines, has_words};
use crate::code::{self, syntax};
use crate::text::{extension, one_line};

/// A reply that replaces a file, or whole definitions in it.
pub(super) struct Rewrite<'a> {
    pub path: &'a str,
    pub old: &'a str,
    pub new: &'a str,
    pub seen: &'a SeenLines,
    /// The text came through the tool `write`, so the model meant it as the whole file.
    pub is_meant_whole: bool,
    /// What the step asks for. It may name a section to remove.
    pub step_text: &'a str,
}

/// The new text of a file that the tool `write` replaces with `content`.
pub(crate) fn replace_whole_file(
    path: &str,
    old: &str,
    content: &str,
    seen: &SeenLines,
) -> Result<String, String> {
    if old.is_empty() {
        return Ok(content.to_owned());
    }
    let new = &content.replace("\r\n", "\n");
    keeping_line_ends(old, |old| {
        restore_lost_lines(&Rewrite {
            path,
            old,
            new,
            seen,
            is_meant_whole: true,
            step_text: "",
        })
    })
}

/// The new text, with the lines that it would lose put back.
pub(super) fn restore_lost_lines(rewrite: &Rewrite) -> Result<String, String> {
    let diff = Diff::new(rewrite);
    let rewritten_functions = lines::rewritten_functions(rewrite.path, rewrite.old, rewrite.new);
    let mut result: Vec<&str> = Vec::new();
    let mut last_loss = None;
    for hunk in &diff.hunks {
        let old_range = hunk.old_range();
        let new_lines = &diff.new_lines[hunk.new_range()];
        let is_in_rewritten_function = rewritten_functions
            .iter()
            .any(|function| function.start <= old_range.start && old_range.end <= function.end);
        if matches!(hunk.tag(), DiffTag::Equal | DiffTag::Insert)
            || (is_in_rewritten_function && diff.is_seen(hunk))
        {
            result.extend(new_lines);
            continue;
        }
        let removal = diff.examine(hunk);
        if removal.is_intended(rewrite) {
            result.extend(new_lines);
        } else if removal.can_be_restored(rewrite.path) {
            result.extend(&removal.restored_lines);
            last_loss = Some(removal);
        } else {
            return Err(removal.refusal(rewrite.path));
        }
    }
    let Some(loss) = last_loss else {
        return Ok(rewrite.new.to_owned());
    };
    // If the reply did nothing but lose lines, the model must hear that nothing changed.
    if result == diff.old_lines {
        return Err(loss.refusal(rewrite.path));
    }
    let last_line_end = if rewrite.old.ends_with('\n') {
        "\n"
    } else {
        ""
    };
    Ok(result.join("\n") + last_line_end)
}

/// A rewrite compared line by line. Indentation is ignored.
struct Diff<'a> {
    rewrite: &'a Rewrite<'a>,
    old_lines: Vec<&'a str>,
    new_lines: Vec<&'a str>,
    hunks: Vec<DiffOp>,
    /// Every line that any hunk adds, trimmed. A removed line that is among these has only moved.
    added_lines: HashSet<&'a str>,
    /// The indices of the old lines that are only a comment. Empty unless the file is code.
    comment_lines: HashSet<usize>,
}

impl<'a> Diff<'a> {
    fn new(rewrite: &'a Rewrite) -> Self {
        let old_trimmed: Vec<&str> = rewrite.old.lines().map(str::trim).collect();
        let new_trimmed: Vec<&str> = rewrite.new.lines().map(str::trim).collect();
        let hunks = capture_diff_slices(Algorithm::Patience, &old_trimmed, &new_trimmed);
        let mut added_lines = HashSet::new();
        for hunk in &hunks {
            if hunk.tag() != DiffTag::Equal {
                added_lines.extend(&new_trimmed[hunk.new_range()]);
            }
        }
        let mut comment_lines = HashSet::new();
        if is_code(rewrite.path) {
            let code = syntax::without_comments(rewrite.path, rewrite.old);
            for (index, line) in code.lines().enumerate() {
                if line.trim().is_empty() {
                    comment_lines.insert(index);
                }
            }
        }
        Self {
            rewrite,
            old_lines: rewrite.old.lines().collect(),
            new_lines: rewrite.new.lines().collect(),
            hunks,
            added_lines,
            comment_lines,
        }
    }

    /// Whether the model has seen every line that `hunk` removes.
    fn is_seen(&self, hunk: &DiffOp) -> bool {
        let old_lines = &self.old_lines[hunk.old_range()];
        old_lines
            .iter()
            .all(|line| self.rewrite.seen.contains_all(line))
    }

    /// Works out what became of each line that `hunk` removes, and what took their place.
    fn examine(&self, hunk: &DiffOp) -> Removal<'a> {
        let path = self.rewrite.path;
        let old_lines = &self.old_lines[hunk.old_range()];
        let new_lines = &self.new_lines[hunk.new_range()];
        let edited_into = lines::pair_edited_lines(path, old_lines, new_lines);
        // A reply that changes any line may be only a fragment of the file. A reply that only removes lines is not, so
        // in that case the step's text can justify a removal.
        let only_removes = self.added_lines.is_empty();
        let is_in_named_section = lines::in_named_sections(old_lines, self.rewrite.step_text);

        let mut removal = Removal {
            is_seen: self.is_seen(hunk),
            ..Removal::default()
        };
        for (index, &line) in old_lines.iter().enumerate() {
            if let Some(new_index) = edited_into[index] {
                removal.restored_lines.push(new_lines[new_index]);
            } else if only_removes && is_in_named_section[index] {
                continue;
            } else if !has_words(line) {
                removal.restored_lines.push(line);
            } else if !self.added_lines.contains(line.trim()) {
                removal.restored_lines.push(line);
                removal.lost_lines.push(line);
                if !self
                    .comment_lines
                    .contains(&(hunk.old_range().start + index))
                {
                    removal.content_lost += 1;
                }
            }
        }
        for (index, line) in new_lines.iter().enumerate() {
            if edited_into.contains(&Some(index)) {
                continue;
            }
            if lines::is_remark(path, line) {
                removal.adds_remark = true;
            } else if has_words(line) {
                removal.content_added += 1;
            }
        }
        removal
    }
}

/// What one hunk of the diff loses, and what it adds in that place.
#[derive(Default)]
struct Removal<'a> {
    /// The removed lines that were not edited or moved, and whose removal the step did not ask for.
    lost_lines: Vec<&'a str>,
    /// How many lines were lost, not counting comments in code.
    content_lost: usize,
    /// How many wholly new lines were added, not counting remarks (see `lines::is_remark`).
    content_added: usize,
    /// A wholly new line is a comment or an ellipsis.
    adds_remark: bool,
    /// The model has seen all the removed lines.
    is_seen: bool,
    /// The hunk's lines as they would be with its edits made and nothing lost.
    restored_lines: Vec<&'a str>,
}

impl Removal<'_> {
    /// Whether a remark such as `# ...` stands where content was.
    fn has_placeholder(&self) -> bool {
        self.adds_remark && self.content_lost > 0
    }

    fn is_intended(&self, rewrite: &Rewrite) -> bool {
        if self.lost_lines.is_empty() {
            return true;
        }
        let is_deliberate = self.is_seen && !self.has_placeholder();
        if rewrite.is_meant_whole && is_deliberate {
            return true;
        }
        let lost = self.content_lost;
        let added = self.content_added;
        if !is_code(rewrite.path) {
            // No test will notice lost prose or data, so about as much must be added as is lost.
            return lost <= added || (lost == added + 1 && added > 1 && !self.has_placeholder());
        }
        if added == 0 {
            // A comment may be replaced by another, but not simply deleted.
            return if lost == 0 {
                self.adds_remark
            } else {
                is_deliberate
            };
        }
        // New code may well be shorter than the code that it replaces.
        let most_lost = if self.has_placeholder() {
            added + 2
        } else {
            2 * added + 3
        };
        is_deliberate || lost <= most_lost
    }

    fn can_be_restored(&self, path: &str) -> bool {
        // Code that is omitted without a placeholder may have been deleted on purpose, so it is not restored.
        let omits_code = is_code(path) && self.content_lost > 0 && !self.has_placeholder();
        // Restoring would mean guessing the order of old and new content or, in JSON, where the commas belong.
        self.content_added == 0 && extension(path) != "json" && !omits_code
    }

    fn refusal(&self, path: &str) -> String {
        format!(
            "It would remove {} of `{path}`, from `{}` on. Keep every line that the step is not about, or send an edit of just the lines that change.",
            crate::plural(self.lost_lines.len(), "line"),
            one_line(self.lost_lines.first().unwrap_or(&""), 60)
        )
    }
}

fn is_code(path: &str) -> bool {
    code::language_of(path).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTINGS: &str = "[web]\nworkers = 2\n[mail]\nhost = relay\n";
    const CODE: &str = "retries = 3\nhost = name()\nprint(host)\n";

    /// The model has seen all of `old`, and answered with a block.
    fn restore(path: &str, old: &str, new: &str) -> Result<String, String> {
        let mut seen = SeenLines::default();
        seen.add(old);
        restore_lost_lines(&Rewrite {
            path,
            old,
            new,
            seen: &seen,
            is_meant_whole: false,
            step_text: "Change the mail section.",
        })
    }

    #[test]
    fn lines_that_a_fragment_or_a_placeholder_leaves_out_come_back() {
        let table = [
            (
                "a.ini",
                SETTINGS,
                "[web]\nworkers = 8\n",
                SETTINGS.replace('2', "8"),
            ),
            (
                "a.py",
                CODE,
                "retries = 5\n# the rest as before\n",
                CODE.replace('3', "5"),
            ),
            (
                "a.py",
                "# Why.\nf()\nx = 1\n",
                "f()\nx = 2\n",
                "# Why.\nf()\nx = 2\n".into(),
            ),
        ];
        for (path, old, new, expected) in table {
            assert_eq!(restore(path, old, new), Ok(expected), "{new}");
        }
    }

    #[test]
    fn a_removal_that_was_asked_for_or_deliberate_is_kept() {
        let table = [
            ("a.ini", SETTINGS, "[web]\nworkers = 2\n"),
            (
                "a.ini",
                SETTINGS,
                "[mail]\nhost = relay\n[web]\nworkers = 2\n",
            ),
            ("a.py", CODE, "retries = 3\n"),
        ];
        for (path, old, new) in table {
            assert_eq!(restore(path, old, new).as_deref(), Ok(new));
        }
    }

    #[test]
    fn a_loss_that_cannot_be_undone_is_refused() {
        let table = [
            (
                "a.json",
                "{\n\"first\": 1,\n\"b\": 2\n}\n",
                "{\n\"first\": 5\n}\n",
                "1 line of",
            ),
            ("a.ini", SETTINGS, "[web]\nzzz\n", "3 lines of"),
            ("a.ini", SETTINGS, "[mail]\nhost = relay\n", "2 lines of"),
        ];
        for (path, old, new, expected) in table {
            let refusal = restore(path, old, new).unwrap_err();
            assert!(refusal.contains(expected), "{refusal}");
        }
    }

    #[test]
    fn the_tool_write_may_remove_only_code_that_the_model_has_seen() {
        let mut seen = SeenLines::default();
        assert!(replace_whole_file("a.py", CODE, "retries = 5\n", &seen).is_err());
        seen.add(CODE);
        assert_eq!(
            replace_whole_file("a.py", CODE, "retries = 5\n", &seen).unwrap(),
            "retries = 5\n"
        );
    }
}
