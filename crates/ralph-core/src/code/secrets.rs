//! The values of the user's key files and passed variables. No prompt, log, page or commit gets them.

use std::collections::BTreeMap;

use super::key_files;
use crate::Intent;
use crate::paths::is_secret;
use crate::workspace::Snapshot;

const MASK: &str = "[hidden secret]";
/// A value of only letters, up to this many, may be a common word.
const LONGEST_WORD: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Care {
    Masked,
    /// The user's intent is about its file. The model may see it, and no commit may copy it.
    Shown,
    /// The source or the intent holds it, so it is no secret.
    None,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Secrets(BTreeMap<String, Care>);

impl Secrets {
    /// Adds what checks get from outside the repository: key files as paths and texts, and variables.
    /// `source` must hold nothing of the model's.
    pub(crate) fn add_lent<'a>(
        &mut self,
        files: &[(String, String)],
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        source: &Snapshot,
    ) {
        let in_files = files
            .iter()
            .flat_map(|(path, text)| key_files::secrets_in(path, text));
        let in_variables =
            variables.flat_map(|(name, value)| key_files::secrets_in_variable(name, value));
        self.add(in_files.chain(in_variables).collect(), source);
    }

    /// Adds the values in the key files of `tree`, and follows the user's own words on all. A pasted text lifts nothing.
    pub(crate) fn add_committed(&mut self, tree: &Snapshot, intent: &Intent, source: &Snapshot) {
        let mut shown = Vec::new();
        for path in tree.paths().filter(|path| is_secret(path)) {
            let values = key_files::secrets_in(path, &checked_out(tree, path).unwrap_or_default());
            if intent.is_about_key_file(path) {
                shown.extend(values.clone());
            }
            self.add(values, source);
        }
        let own_text = intent.own_text();
        for (value, care) in &mut self.0 {
            if own_text.contains(value) {
                *care = Care::None;
            } else if *care == Care::Masked && shown.contains(value) {
                *care = Care::Shown;
            }
        }
    }

    fn add(&mut self, mut values: Vec<String>, source: &Snapshot) {
        values.retain(|value| !self.0.contains_key(value));
        let mut paths = source.paths().filter(|path| !is_secret(path));
        while !values.is_empty()
            && let Some(path) = paths.next()
        {
            let text = source.text(path).unwrap_or_default();
            let held = values.extract_if(.., |value| text.contains(value.as_str()));
            self.0.extend(held.map(|value| (value, Care::None)));
        }
        self.0
            .extend(values.into_iter().map(|value| (value, Care::Masked)));
    }

    fn those(&self, counts: fn(Care) -> bool) -> Vec<&str> {
        let values = self.0.iter().filter(|(_, care)| counts(**care));
        values.map(|(value, _)| value.as_str()).collect()
    }

    pub(crate) fn masked(&self, text: &str) -> String {
        let mut values = self.those(|care| care == Care::Masked);
        values.retain(|value| text.contains(value));
        // One may be a part of another.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values
            .iter()
            .fold(text.to_owned(), |text, value| text.replace(value, MASK))
    }

    /// What a change from `before` to `after` adds: where it begins, and what it is, in words that do not repeat it.
    pub(crate) fn added(&self, before: &str, after: &str) -> Option<(usize, String)> {
        let values = self.those(|care| care != Care::None);
        let mut new = values.iter().filter(|value| !before.contains(**value));
        if let Some(at) = new.find_map(|value| place_of(value, after)) {
            return Some((
                at,
                "a value from one of the project's key files or passed variables".to_owned(),
            ));
        }
        if values.is_empty() {
            return None;
        }
        let (at, _) = after
            .match_indices(MASK)
            .nth(before.matches(MASK).count())?;
        Some((
            at,
            "the mark that stands for a secret in what you are shown".to_owned(),
        ))
    }
}

/// A value that may be a common word counts only where it is a whole value: in quotes, after `=`, or in an address.
fn place_of(value: &str, text: &str) -> Option<usize> {
    let may_be_a_word = value.len() <= LONGEST_WORD && value.chars().all(char::is_alphabetic);
    let is_whole = |at: &usize| {
        let rest = &text[at + value.len()..];
        text[..*at].ends_with(['"', '\'', '=', ':'])
            && (rest.is_empty() || rest.starts_with(['"', '\'', '@', '\r', '\n']))
    };
    let mut places = text.match_indices(value).map(|(at, _)| at);
    places.find(|at| !may_be_a_word || is_whole(at))
}

/// A filter may decrypt a key file for the checks.
fn checked_out(tree: &Snapshot, path: &str) -> Option<String> {
    let from_root = format!("{}{path}", tree.prefix());
    if tree.is_filtered(&from_root) {
        String::from_utf8(tree.smudged(&from_root, tree.entry(path)?).ok()?).ok()
    } else {
        tree.text(path)
    }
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
        secrets.add_lent(&[], variables.into_iter(), &tree_of(&[]).1);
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
            assert!(secrets.added("", "A = 'made-up-secret'").is_some());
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
            assert_eq!(secrets.added("", text).is_some(), is_refused, "{text}");
        }
    }
}
