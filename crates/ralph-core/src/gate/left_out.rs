//! Ignored files, key files and links. A candidate may hold them while the model works, but no commit takes
//! them unless the intent orders it.

use crate::code::{is_key_file, is_source, is_test};
use crate::text::{file_name, has_word};
use crate::workspace::{IgnoreRules, Snapshot};
use crate::{Intent, Result};

/// `tree` without such files, and a sentence for the model on each.
pub(crate) fn without_forbidden_files(
    parent: &Snapshot,
    tree: &Snapshot,
    intent: &Intent,
) -> Result<(Snapshot, Vec<String>)> {
    let mut ignored = IgnoreRules::in_tree(tree);
    let old_paths = tree.renames_since(parent);
    let mut left_out = Vec::new();
    let mut sentences = Vec::new();
    for path in tree.changed_since(parent) {
        let Some(entry) = tree.entry(&path) else {
            continue;
        };
        let old_path = old_paths.get(&path);
        let is_new = !parent.has(&path) && old_path.is_none();
        let is_only_moved = old_path.is_some_and(|old_path| parent.entry(old_path) == Some(entry));
        let (is_ordered, description) = if entry.is_link() && !is_only_moved {
            let description = "is a link that the intent does not order";
            (intent.asks_for_file(&path), description)
        } else if is_new && is_key_file(&path) {
            let description = "is a key file that \"May change\" does not list";
            (intent.asks_for_key_file(&path), description)
        } else if is_new && ignored.is_ignored(&path) {
            (
                is_part_of_the_work(tree, &path, intent),
                "is ignored by git",
            )
        } else {
            continue;
        };
        if !is_ordered {
            sentences.push(format!("`{path}` {description}, and was left out."));
            left_out.push(path);
        }
    }
    let tree = tree.with_files_from(parent, left_out.iter().map(String::as_str))?;
    Ok((tree, sentences))
}

/// A broad pattern in `.gitignore`, such as `lib/` or `*.log`, must not exclude new code or an example's input.
fn is_part_of_the_work(tree: &Snapshot, path: &str, intent: &Intent) -> bool {
    if intent.lets_file_change(path) {
        return true;
    }
    let mut examples = intent.examples();
    let is_needed = is_source(path)
        || is_test(path)
        || file_name(path) == ".gitignore"
        || examples.any(|example| has_word(&example.command, path));
    is_needed && tree.text(path).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn ignored_files_and_keys_are_left_out_unless_the_work_needs_them() {
        let text = "Count lines.\n\n```\n$ wc -l < in.log\n1\n```\n";
        let intent = Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
        let (_folder, parent) = tree_of(&[(".gitignore", "*.log\nlib/\n")]);
        let table = [
            ("notes.txt", true),
            ("lib/count.py", true),
            ("in.log", true),
            ("out.log", false),
            (".env", false),
        ];
        for (path, is_kept) in table {
            let tree = parent.with_text(path, "A=1\n").unwrap();
            let (tree, _) = without_forbidden_files(&parent, &tree, &intent).unwrap();
            assert_eq!(tree.has(path), is_kept, "{path}");
        }
    }
}
