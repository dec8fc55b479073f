//! Keeps the user's secrets out of prompts, logs, pages and commits.
//!
//! [`Secrets`] knows the values in the user's key files and passed variables, which `key_files.rs` picks out.
//! `tokens.rs` recognises any other key by its form.

mod key_files;
mod randomness;
pub(crate) mod tokens;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::Intent;
use crate::paths::is_key_file;
use crate::workspace::Snapshot;

const MASK: &str = "[hidden secret]";
/// A value of only letters, and no longer than this, may be a common word.
const LONGEST_WORD: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Protection {
    /// Nobody is shown the value, and no commit may copy it.
    Masked,
    /// The intent is about the value's file, so the model may see it. No commit may copy it.
    Shown,
    /// The source or the intent has the value already, so it is not secret.
    Public,
}

/// Each known value, with how it is protected.
#[derive(Debug, Clone, Default)]
pub(crate) struct Secrets(BTreeMap<String, Protection>);

impl Secrets {
    /// Adds the secrets that checks get from outside the repository.
    /// `files` has paths and texts, and `variables` has names and values.
    ///
    /// A value in the tree `source` counts as public, so that tree must have nothing that the model wrote.
    pub(crate) fn add_external<'a>(
        &mut self,
        files: &[(String, String)],
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        source: &Snapshot,
    ) {
        let mut values = Vec::new();
        for (path, text) in files {
            values.extend(key_files::secrets_in(path, text));
        }
        for (name, value) in variables {
            values.extend(key_files::secrets_in_variable(name, value));
        }
        self.add(values, source);
    }

    /// Adds the secrets in the key files of `tree`, and lowers the
    /// protection of any value where the intent asks for it.
    /// Only the user's own words can lower it. Pasted text cannot.
    pub(crate) fn add_committed(&mut self, tree: &Snapshot, intent: &Intent, source: &Snapshot) {
        let mut shown = Vec::new();
        for path in tree.paths().filter(|path| is_key_file(path)) {
            let text = checked_out_text(tree, path).unwrap_or_default();
            let values = key_files::secrets_in(path, &text);
            if intent.mentions_key_file(path) {
                shown.extend(values.clone());
            }
            self.add(values, source);
        }
        let own_text = intent.trusted_text();
        for (value, protection) in &mut self.0 {
            if own_text.contains(value) {
                *protection = Protection::Public;
            } else if *protection == Protection::Masked && shown.contains(value) {
                *protection = Protection::Shown;
            }
        }
    }

    /// A new value is masked, unless it also appears in a file of `source` other than a key file.
    fn add(&mut self, mut values: Vec<String>, source: &Snapshot) {
        values.retain(|value| !self.0.contains_key(value));
        for path in source.paths().filter(|path| !is_key_file(path)) {
            if values.is_empty() {
                break;
            }
            let text = source.text(path).unwrap_or_default();
            for value in values.extract_if(.., |value| text.contains(value.as_str())) {
                self.0.insert(value, Protection::Public);
            }
        }
        for value in values {
            self.0.insert(value, Protection::Masked);
        }
    }

    fn values_with(&self, protections: &[Protection]) -> Vec<&str> {
        self.0
            .iter()
            .filter(|(_, protection)| protections.contains(protection))
            .map(|(value, _)| value.as_str())
            .collect()
    }

    /// `text` with a mask in place of each secret.
    pub(crate) fn masked(&self, text: &str) -> String {
        let mut values = self.values_with(&[Protection::Masked]);
        values.retain(|value| text.contains(value));
        // The longest goes first, since one value may be a part of another.
        values.sort_by_key(|value| Reverse(value.len()));
        let mut masked = text.to_owned();
        for value in values {
            masked = masked.replace(value, MASK);
        }
        masked
    }

    /// Finds a secret, or a copy of the mask, that `after` has and `before` lacks.
    /// Gives its offset, and a description that does not repeat the value.
    pub(crate) fn find_added(&self, before: &str, after: &str) -> Option<(usize, String)> {
        let values = self.values_with(&[Protection::Masked, Protection::Shown]);
        if values.is_empty() {
            return None;
        }
        let mut new_values = values.iter().filter(|value| !before.contains(**value));
        if let Some(at) = new_values.find_map(|value| find_value(value, after)) {
            let description = "a value from one of the project's key files or passed variables";
            return Some((at, description.to_owned()));
        }
        let masks_before = before.matches(MASK).count();
        let (at, _) = after.match_indices(MASK).nth(masks_before)?;
        let description = "the mark that stands for a secret in what you are shown";
        Some((at, description.to_owned()))
    }
}

/// The offset of `value` in `text`.
/// A value that may be a common word counts only where it stands as a whole: in quotes, after `=`, or in an address.
fn find_value(value: &str, text: &str) -> Option<usize> {
    let may_be_a_word = value.len() <= LONGEST_WORD && value.chars().all(char::is_alphabetic);
    if !may_be_a_word {
        return text.find(value);
    }
    let mut offsets = text.match_indices(value).map(|(at, _)| at);
    offsets.find(|at| {
        let rest = &text[at + value.len()..];
        text[..*at].ends_with(['"', '\'', '=', ':'])
            && (rest.is_empty() || rest.starts_with(['"', '\'', '@', '\r', '\n']))
    })
}

/// The file as the checks see it. A git filter may decrypt a key file when it is checked out.
fn checked_out_text(tree: &Snapshot, path: &str) -> Option<String> {
    let from_root = format!("{}{path}", tree.prefix());
    if !tree.is_filtered(&from_root) {
        return tree.text(path);
    }
    let bytes = tree.smudged(&from_root, tree.entry(path)?).ok()?;
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::{MASK, Secrets};
    use crate::Intent;
    use crate::workspace::tree_of;

    const ENV: &str = "A_TOKEN=made-up-secret\nB_PASSWORD=changeme\nC_KEY=in-the-source\n";

    fn secrets(name: &str, intent: &str) -> Secrets {
        let (_folder, tree) = tree_of(&[(".env", ENV), ("app.py", "C = 'in-the-source'\n")]);
        let intent = Intent::parse(&[(name.to_owned(), intent.to_owned())]).unwrap();
        let mut secrets = Secrets::default();
        secrets.add_committed(&tree, &intent, &tree);
        secrets
    }

    #[test]
    fn a_passed_variable_is_masked_unless_it_is_a_short_setting() {
        let variables = [
            ("MODE", "test"),
            ("DB_PASS", "s3cr3t"),
            ("URL", "pg://me:hunter2@db/a"),
        ];
        let mut secrets = Secrets::default();
        secrets.add_external(&[], variables.into_iter(), &tree_of(&[]).1);
        let text = secrets.masked("test s3cr3t pg://me:hunter2@db/a hunter2");
        assert_eq!(text.replace(MASK, "*"), "test * * *");
    }

    #[test]
    fn only_the_users_own_demand_lifts_the_mask_and_no_commit_may_copy_the_value() {
        let table = [
            ("intent.md", "Sort `.env`.", false),
            (
                "intent.md",
                "## Requirements\n\n- Sort.\n\n## Background\n\nI have a `.env`.",
                true,
            ),
            ("3.pasted.md", "Sort `.env`. It has made-up-secret.", true),
        ];
        for (name, intent, is_masked) in table {
            let secrets = secrets(name, intent);
            assert_eq!(
                secrets.masked("made-up-secret") == MASK,
                is_masked,
                "{intent}"
            );
            assert!(secrets.find_added("", "A = 'made-up-secret'").is_some());
        }
    }

    #[test]
    fn a_word_or_a_value_that_the_source_holds_may_be_written() {
        let secrets = secrets("intent.md", "Sort it.");
        assert_eq!(secrets.masked("in-the-source"), "in-the-source");
        let table = [
            ("D = 'in-the-source'", false),
            ("def changeme(): pass  # changeme", false),
            ("login('changeme')", true),
            (MASK, true),
        ];
        for (text, is_refused) in table {
            assert_eq!(secrets.find_added("", text).is_some(), is_refused, "{text}");
        }
    }
}
