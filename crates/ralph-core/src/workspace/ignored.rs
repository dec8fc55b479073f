//! Which paths git ignores in one tree. Its own `.gitignore` files count, though no checkout has them yet.

use std::collections::HashMap;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Snapshot;

pub(crate) struct Ignored {
    tree: Snapshot,
    /// The rules of the checkout's commit, once they have been needed.
    committed: Option<Option<Box<Self>>>,
    /// By folder: empty, or ending in `/`.
    rules: HashMap<String, Gitignore>,
}

impl Ignored {
    pub(crate) fn in_tree(tree: &Snapshot) -> Self {
        Self {
            tree: tree.clone(),
            committed: None,
            rules: HashMap::new(),
        }
    }

    pub(crate) fn contains(&mut self, path: &str) -> bool {
        self.by_the_tree(path).unwrap_or_else(|| {
            let from_root = format!("{}{path}", self.tree.prefix());
            let by_the_checkout = self.tree.repository.is_path_ignored(from_root);
            by_the_checkout.unwrap_or(false) && !self.has_lost_its_rule(path)
        })
    }

    fn by_the_tree(&mut self, path: &str) -> Option<bool> {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        if folders.any(|folder| self.by_own_rules(folder, true) == Some(true)) {
            return Some(true);
        }
        self.by_own_rules(path, false)
    }

    /// Whether the checkout's commit has a rule for `path`, which this tree has taken out.
    fn has_lost_its_rule(&mut self, path: &str) -> bool {
        let committed = self.committed.get_or_insert_with(|| {
            let commit = self.tree.repository.head().ok()?.target()?;
            Some(Box::new(Self::in_tree(&self.tree.at(commit).ok()?)))
        });
        committed.as_mut().and_then(|rules| rules.by_the_tree(path)) == Some(true)
    }

    /// What the nearest `.gitignore` with a rule for `path` says.
    fn by_own_rules(&mut self, path: &str, is_folder: bool) -> Option<bool> {
        let starts = path.rmatch_indices('/').map(|(at, _)| at + 1);
        for start in starts.chain([0]) {
            let (folder, rest) = path.split_at(start);
            match self.rules_in(folder).matched(rest, is_folder) {
                Match::Ignore(_) => return Some(true),
                Match::Whitelist(_) => return Some(false),
                Match::None => {}
            }
        }
        None
    }

    fn rules_in(&mut self, folder: &str) -> &Gitignore {
        self.rules.entry(folder.to_owned()).or_insert_with(|| {
            let text = self
                .tree
                .text(&format!("{folder}.gitignore"))
                .unwrap_or_default();
            let mut builder = GitignoreBuilder::new("");
            for line in text.lines() {
                // Git too passes over a line that is no pattern.
                let _ = builder.add_line(None, line);
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Ignored;
    use crate::workspace::tree_of;

    #[test]
    fn the_trees_own_ignore_files_count_and_the_nearest_wins() {
        let (_folder, tree) = tree_of(&[
            (".gitignore", "*.db\r\n/out/\n"),
            ("seed/.gitignore", "!first.db\n"),
            ("out/.gitignore", "!kept.txt\n"),
        ]);
        let table = [
            ("todo.db", true),
            ("seed/other.db", true),
            ("seed/first.db", false),
            ("out/kept.txt", true),
            ("src/out/a.txt", false),
        ];
        for (path, is_ignored) in table {
            assert_eq!(Ignored::in_tree(&tree).contains(path), is_ignored, "{path}");
        }
    }
}
