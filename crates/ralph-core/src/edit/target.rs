//! Applies the actions of a model without tools. A block may not say which file it is for, or
//! whether it is the whole file, so both are worked out here.

use ralph_guard::{Action, Block, Placement};

use super::line_ends::keeping_line_ends;
use super::loss::{Rewrite, restore_lost_lines};
use super::merge::merge;
use super::search::{LocationHint, apply_search_block, replace_lines};
use super::seen::SeenLines;
use super::stray_tests::without_stray_tests;
use crate::code::outline::{self, Item, ItemKind, MAIN_GUARD};
use crate::code::{self, fence_tag_suits, public_names};
use crate::text::{extension, file_name};
use crate::workspace::Snapshot;

/// The form of answer that the prompt asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum AnswerForm {
    /// The whole file.
    Whole,
    /// Only the definitions that change.
    Definitions,
    /// Search blocks.
    Edits,
}

impl AnswerForm {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

/// The file that the model was asked for, and all else that is needed to apply its answer.
pub(crate) struct Target<'a> {
    pub tree: &'a Snapshot,
    pub file: &'a str,
    pub mode: AnswerForm,
    /// The step's other files. A block in another language than `file` goes to one of these.
    pub other_files: &'a [String],
    /// What the step asks for. It may name a method's class, or a section to remove.
    pub step_text: &'a str,
    pub seen: &'a SeenLines,
}

impl Target<'_> {
    /// The path and the new text of the file that `action` changes, if it changes one. `written`
    /// lists the files that earlier actions of the same reply changed.
    pub(crate) fn apply_action(
        &self,
        action: &Action,
        written: &[String],
    ) -> Result<Option<(String, String)>, String> {
        let path = match action {
            Action::Code(block) => self.path_for_block(block, written),
            Action::Edit { path, search, .. } | Action::Hunk { path, search, .. } => {
                Some(self.path_for_edit(path.as_deref(), search))
            }
            _ => None,
        };
        let Some(path) = path else {
            return Ok(None);
        };
        let path = self.tree.writable_path(path)?;
        let old = self.tree.text(&path).unwrap_or_default();
        let new = keeping_line_ends(&old, |old| self.apply(action, &path, old))?;
        Ok(Some((path, new)))
    }

    /// Resolves a block's label to a path. A bare name means the step's file of that name, unless the project's root
    /// has such a file.
    pub(crate) fn resolve_label<'a>(&'a self, label: &'a str) -> &'a str {
        if self.tree.has(label) {
            return label;
        }
        let others = self.other_files.iter().map(String::as_str);
        let mut step_files = std::iter::once(self.file).chain(others);
        step_files
            .find(|path| file_name(path) == label)
            .unwrap_or(label)
    }

    fn path_for_edit<'a>(&'a self, label: Option<&'a str>, search: &str) -> &'a str {
        let Some(label) = label else {
            return self.file;
        };
        let path = self.resolve_label(label);
        // A label such as `Parser.run` looks like a path, but names a method in the step's file.
        let creates_file = search.trim().is_empty();
        if creates_file || path.contains('/') || self.tree.has(path) {
            path
        } else {
            self.file
        }
    }

    /// `None` for a block that belongs in no file, such as an example of use.
    fn path_for_block<'a>(&'a self, block: &'a Block, written: &[String]) -> Option<&'a str> {
        if let Some(label) = &block.path {
            return Some(self.resolve_label(label));
        }
        let mut candidates = Vec::new();
        candidates.extend(self.mentioned_path(block, written));
        candidates.push(self.file);
        if !block.tag.is_empty() && !fence_tag_suits(&block.tag, self.file) {
            candidates.extend(self.other_files.iter().map(String::as_str));
        }
        for path in candidates {
            if fence_tag_suits(&block.tag, path) && !written.iter().any(|written| written == path) {
                return Some(path);
            }
        }
        // Definitions for one file may come in several blocks.
        let adds_definitions = self.mode == AnswerForm::Definitions
            && fence_tag_suits(&block.tag, self.file)
            && defines_code(self.file, &block.body);
        adds_definitions.then_some(self.file)
    }

    /// The path in the sentence above `block`, if the block is likely to be that file's content.
    fn mentioned_path<'a>(&'a self, block: &'a Block, written: &[String]) -> Option<&'a str> {
        let path = self.resolve_label(block.mentioned_path.as_deref()?);
        let is_step_file = self.other_files.iter().any(|other| other == path);
        let is_extra_new_file = !written.is_empty()
            && !self.tree.has(path)
            && !block.tag.is_empty()
            && block.script().is_none();
        (is_step_file || is_extra_new_file).then_some(path)
    }

    fn apply(&self, action: &Action, path: &str, old: &str) -> Result<String, String> {
        let edited = match action {
            Action::Code(block) => return self.apply_block(block, path, old),
            Action::Edit {
                search, replace, ..
            } => apply_search_block(old, search, replace),
            Action::Hunk {
                line,
                below,
                search,
                replace,
                ..
            } => replace_lines(old, search, replace, &LocationHint { line: *line, below }),
            _ => Ok(old.to_owned()),
        };
        edited.map_err(|error| format!("In `{path}`: {error}"))
    }

    fn apply_block(&self, block: &Block, path: &str, old: &str) -> Result<String, String> {
        if is_unparsed_edit(block, path, old) {
            return Err(format!(
                "That block is an edit that cannot be read, and not the content of `{path}`. Send it again, with each marker."
            ));
        }
        let new = self.place_block(block, path, old)?;
        restore_lost_lines(&Rewrite {
            path,
            old,
            new: &without_stray_tests(path, old, &new, self.step_text),
            seen: self.seen,
            is_meant_whole: false,
            step_text: self.step_text,
        })
    }

    /// Appends the block to the file, merges it into the file, or takes it as the whole file.
    fn place_block(&self, block: &Block, path: &str, old: &str) -> Result<String, String> {
        let body = &block.body;
        match (block.placement, code::language_of(path)) {
            (Placement::Append, _) if old.is_empty() || old.ends_with('\n') => {
                Ok(format!("{old}{body}"))
            }
            (Placement::Append, _) => Ok(format!("{old}\n{body}")),
            (Placement::AsAsked, Some(language)) if !self.is_whole_file(body, path, old) => {
                merge(language, old, body, self.step_text)
            }
            _ => Ok(body.clone()),
        }
    }

    /// Whether `body` is all of a source file. Asked for a whole file, a small model often sends
    /// only what it changed. Asked for a part of a script, it often sends the whole script.
    fn is_whole_file(&self, body: &str, path: &str, old: &str) -> bool {
        if old.trim().is_empty() {
            return true;
        }
        let old_names = public_names(path, old);
        let new_names = public_names(path, body);
        let keeps_all_names = old_names.iter().all(|name| new_names.contains(name));
        let old_items = outline::file_items(path, old);
        let new_items = outline::file_items(path, body);

        let was_asked_for_whole = self.mode == AnswerForm::Whole && path == self.file;
        if !was_asked_for_whole {
            return keeps_all_names
                && has_statements(&old_items)
                && has_statements(&new_items)
                && body.len() > old.len() * 2 / 3;
        }
        match (has_main_code(&old_items), has_main_code(&new_items)) {
            (false, _) => keeps_all_names,
            // A block that has definitions and reaches the file's end is whole, even with new names.
            (true, true) => keeps_all_names || !new_names.is_empty(),
            (true, false) => old_names.is_empty(),
        }
    }
}

/// Whether `block` is a patch or a search block that was too malformed to become an edit.
fn is_unparsed_edit(block: &Block, path: &str, old: &str) -> bool {
    if matches!(extension(path), "diff" | "patch") {
        return false;
    }
    let has_markers = block
        .body
        .lines()
        .any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>"));
    let may_contain_markers = old.contains("<<<<<<<") || path.ends_with(".md");
    ralph_guard::is_patch(&block.body)
        || matches!(block.tag.as_str(), "diff" | "patch")
        || (has_markers && !may_contain_markers)
}

/// Whether `source` defines a function or a class that is not a test case.
fn defines_code(path: &str, source: &str) -> bool {
    outline::file_items(path, source).iter().any(|item| {
        matches!(item.kind, ItemKind::Function | ItemKind::Container) && !item.is_test_case(source)
    })
}

fn has_statements(items: &[Item]) -> bool {
    items.iter().any(|item| item.kind == ItemKind::Statement)
}

/// Whether a file has code that runs when the file is started.
fn has_main_code(items: &[Item]) -> bool {
    has_statements(items) || items.iter().any(|item| item.name == MAIN_GUARD)
}

#[cfg(test)]
mod tests {
    use ralph_guard::Reply;

    use super::*;

    const A: &str = "def a():\n    return 1\n";
    const B: &str = "def b():\n    return 2\n";
    const MAIN: &str = "if __name__ == '__main__':\n    a()\n";

    fn with_target(mode: AnswerForm, test: impl FnOnce(&Target)) {
        let (_folder, tree) = crate::workspace::tree_of(&[("src/app.py", A)]);
        test(&Target {
            tree: &tree,
            file: "src/app.py",
            mode,
            other_files: &["web/page.js".to_owned()],
            step_text: "",
            seen: &SeenLines::default(),
        });
    }

    #[test]
    fn a_block_goes_to_its_label_or_to_the_steps_file_in_its_language() {
        let edit = "<<<<<<< SEARCH\n    return 1\n=======\n    return 2\n>>>>>>> REPLACE\n";
        let table = [
            (format!("```python\n{B}```"), Some("src/app.py")),
            (format!("app.py\n```\n{B}```"), Some("src/app.py")),
            (format!("other.py\n```\n{B}```"), Some("other.py")),
            (format!("App.run\n```\n{edit}```"), Some("src/app.py")),
            ("```js\nlet a;\n```".to_owned(), Some("web/page.js")),
            ("```bash\npython3 src/app.py\n```".to_owned(), None),
        ];
        with_target(AnswerForm::Definitions, |target| {
            for (reply, expected) in table {
                let change = target
                    .apply_action(&Reply::parse(&reply).actions[0], &[])
                    .unwrap();
                assert_eq!(change.unzip().0.as_deref(), expected, "{reply}");
            }
        });
    }

    #[test]
    fn a_block_is_the_whole_file_only_if_nothing_seems_left_out() {
        let table = [
            (AnswerForm::Whole, A.to_owned(), [A, B].concat(), true),
            (AnswerForm::Whole, [A, B].concat(), A.to_owned(), false),
            (AnswerForm::Whole, [A, MAIN].concat(), A.to_owned(), false),
            (
                AnswerForm::Whole,
                [A, MAIN].concat(),
                [B, MAIN].concat(),
                true,
            ),
            (
                AnswerForm::Definitions,
                A.to_owned(),
                [A, B].concat(),
                false,
            ),
            (
                AnswerForm::Definitions,
                "print(1)\n".into(),
                "print(2)\n".into(),
                true,
            ),
        ];
        for (mode, old, body, expected) in table {
            with_target(mode, |target| {
                let is_whole = target.is_whole_file(&body, target.file, &old);
                assert_eq!(is_whole, expected, "{mode:?}\n{old}\n{body}");
            });
        }
    }

    #[test]
    fn a_malformed_edit_is_content_only_in_a_file_that_may_hold_one() {
        let table = [
            ("a.txt", "<<<<<<< SEARCH\nold\n", true),
            ("a.md", "<<<<<<< SEARCH\nold\n", false),
            ("a.md", "@@ -1 +1 @@\n", true),
            ("a.patch", "@@ -1 +1 @@\n", false),
        ];
        for (path, body, expected) in table {
            let block = Block {
                body: body.to_owned(),
                ..Block::default()
            };
            assert_eq!(
                is_unparsed_edit(&block, path, ""),
                expected,
                "{path}: {body}"
            );
        }
    }
}
