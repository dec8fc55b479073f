//! What a candidate may hold while the model works, and no commit takes unless the user orders it:
//! ignored files, key files and links.

use crate::code::{is_secret, is_source, is_test};
use crate::text::{file_name, has_word};
use crate::workspace::{Ignored, Snapshot};
use crate::{Intent, Result};

/// `tree` without them, and a sentence for each.
pub(crate) fn without_unordered(
    parent: &Snapshot,
    tree: &Snapshot,
    intent: &Intent,
) -> Result<(Snapshot, Vec<String>)> {
    let mut ignored = Ignored::in_tree(tree);
    let moved = tree.moved(parent);
    let mut paths = Vec::new();
    let mut sentences = Vec::new();
    for path in tree.changed(parent) {
        let Some(entry) = tree.entry(&path) else {
            continue;
        };
        let is_new = !parent.has(&path) && !moved.contains_key(&path);
        let was_there = |old: &String| parent.entry(old) == Some(entry);
        let why = if entry.is_link() && !moved.get(&path).is_some_and(was_there) {
            (!intent.orders_file(&path)).then_some("is a link that the intent does not order")
        } else if is_new && is_secret(&path) {
            (!intent.orders_key_file(&path))
                .then_some("is a key file that \"May change\" does not list")
        } else if is_new && ignored.contains(&path) {
            let is_wanted = intent.lets_file_change(&path)
                || tree.text(&path).is_some() && is_part_of_the_work(&path, intent);
            (!is_wanted).then_some("is ignored by git")
        } else {
            None
        };
        if let Some(why) = why {
            sentences.push(format!("`{path}` {why}, and was left out."));
            paths.push(path);
        }
    }
    Ok((
        tree.taking(parent, paths.iter().map(String::as_str))?,
        sentences,
    ))
}

/// A broad pattern, such as `lib/` or `*.log`, must not cost the work its code or the input of a check.
fn is_part_of_the_work(path: &str, intent: &Intent) -> bool {
    is_source(path)
        || is_test(path)
        || file_name(path) == ".gitignore"
        || intent
            .examples()
            .any(|example| has_word(&example.command, path))
}
