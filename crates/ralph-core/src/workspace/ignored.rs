//! Which paths git would ignore if a snapshot were checked out.
//!
//! The snapshot's own `.gitignore` files come first, though no checkout has them yet. For a path that they do not
//! mention, the user's other rules decide, such as `.git/info/exclude`.

use std::collections::HashMap;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Snapshot;

pub(crate) struct IgnoreRules {
    own_rules: TreeRules,
    /// The rules in the checkout's HEAD, loaded on first use. The inner `None` means that there is no commit.
    head_rules: Option<Option<TreeRules>>,
}

impl IgnoreRules {
    pub(crate) fn in_tree(tree: &Snapshot) -> Self {
        Self {
            own_rules: TreeRules::new(tree.clone()),
            head_rules: None,
        }
    }

    pub(crate) fn is_ignored(&mut self, path: &str) -> bool {
        match self.own_rules.match_file(path) {
            Match::Ignore(()) => true,
            Match::Whitelist(()) => false,
            // The checkout may still have a rule that the snapshot has deleted. Such a rule does not count.
            Match::None => self.is_ignored_in_checkout(path) && !self.is_ignored_by_head(path),
        }
    }

    fn is_ignored_in_checkout(&self, path: &str) -> bool {
        let tree = &self.own_rules.tree;
        let is_ignored = tree.repository().is_path_ignored(tree.path_from_root(path));
        is_ignored.unwrap_or(false)
    }

    fn is_ignored_by_head(&mut self, path: &str) -> bool {
        let head_rules = self.head_rules.get_or_insert_with(|| {
            let tree = &self.own_rules.tree;
            let head = tree.repository().head().ok()?.target()?;
            Some(TreeRules::new(tree.at_commit(head).ok()?))
        });
        head_rules
            .as_mut()
            .is_some_and(|rules| rules.match_file(path).is_ignore())
    }
}

#[derive(PartialEq, Eq)]
enum Kind {
    File,
    Folder,
}

/// The `.gitignore` files of one tree. Each is parsed on first use.
struct TreeRules {
    tree: Snapshot,
    /// Each key is empty or ends in `/`.
    by_folder: HashMap<String, Gitignore>,
}

impl TreeRules {
    fn new(tree: Snapshot) -> Self {
        Self {
            tree,
            by_folder: HashMap::new(),
        }
    }

    /// As in git, no rule can bring back a file from inside an ignored folder.
    fn match_file(&mut self, path: &str) -> Match<()> {
        for (slash, _) in path.match_indices('/') {
            if self.match_nearest(&path[..slash], Kind::Folder).is_ignore() {
                return Match::Ignore(());
            }
        }
        self.match_nearest(path, Kind::File)
    }

    /// The result from the nearest `.gitignore` that has a rule for `path`.
    fn match_nearest(&mut self, path: &str, kind: Kind) -> Match<()> {
        let is_folder = kind == Kind::Folder;
        let folder_lengths = path.rmatch_indices('/').map(|(slash, _)| slash + 1);
        for length in folder_lengths.chain([0]) {
            let (folder, rest) = path.split_at(length);
            let verdict = self.gitignore_in(folder).matched(rest, is_folder);
            if !verdict.is_none() {
                return verdict.map(|_rule| ());
            }
        }
        Match::None
    }

    fn gitignore_in(&mut self, folder: &str) -> &Gitignore {
        self.by_folder.entry(folder.to_owned()).or_insert_with(|| {
            let text = self.tree.text(&format!("{folder}.gitignore"));
            parse_gitignore(&text.unwrap_or_default())
        })
    }
}

fn parse_gitignore(text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in text.lines() {
        // Like git, this skips a line that is not a valid pattern.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

#[cfg(test)]
mod tests {
    use super::IgnoreRules;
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
            assert_eq!(
                IgnoreRules::in_tree(&tree).is_ignored(path),
                is_ignored,
                "{path}"
            );
        }
    }
}
