//! What the user allows and forbids: the lists "May change" and "Do not touch", and the feedback of `revise`.

use std::collections::BTreeMap;

use super::headings::Topic;
use super::names::{is_path_or_glob, named_paths};
use super::patterns::{matches_definition, matches_from_root, matches_in_any_folder};
use super::section::Section;
use super::{Intent, cues};
use crate::paths::is_code;
use crate::text::{file_name, has_word, identifiers, one_line, stem};

impl Intent {
    /// Looks up the entries that name a file without its folders, among the project's `paths`.
    /// Such an entry counts only if just one path ends with it.
    pub(crate) fn with_project_paths<'a>(mut self, paths: impl Iterator<Item = &'a str>) -> Self {
        let mut entries = self.may_change.clone();
        entries.extend(named_paths(&self.feedback_text()));
        let mut paths_by_entry: BTreeMap<&String, Vec<&str>> = BTreeMap::new();
        for path in paths {
            for entry in entries.iter().filter(|entry| ends_with_path(path, entry)) {
                paths_by_entry.entry(entry).or_default().push(path);
            }
        }
        for (entry, mut paths) in paths_by_entry {
            paths.dedup();
            if let [only] = paths[..] {
                self.full_paths.insert(entry.clone(), only.to_owned());
            }
        }
        self
    }

    fn entry_matches_file(&self, entry: &str, path: &str) -> bool {
        matches_from_root(entry, path)
            || self.full_paths.get(entry).is_some_and(|full| full == path)
    }

    /// Whether "May change" lists this file.
    pub(crate) fn lets_file_change(&self, path: &str) -> bool {
        let mut entries = self.may_change.iter();
        entries.any(|entry| self.entry_matches_file(entry, path))
    }

    /// Whether "May change" lists the definition `name`, or its file.
    pub(crate) fn lets_name_change(&self, path: &str, name: &str) -> bool {
        let mut entries = self.may_change.iter();
        self.lets_file_change(path) || entries.any(|entry| matches_definition(entry, path, name))
    }

    /// Whether "May change" or the feedback names this test, or its file.
    /// `name` includes the test's class, and `title` is what the test runner calls the test.
    pub(crate) fn lets_test_change(&self, path: &str, name: &str, title: &str) -> bool {
        let feedback = self.feedback_text();
        self.lets_name_change(path, name)
            || self.may_change.iter().any(|entry| entry == title)
            || has_word(&feedback, title)
            || named_paths(&feedback)
                .iter()
                .any(|named| self.entry_matches_file(named, path))
    }

    /// Whether "May change" lists this file, or a requirement that the user wrote has the file's name.
    pub(crate) fn asks_for_file(&self, path: &str) -> bool {
        let name = file_name(path);
        self.lets_file_change(path)
            || (self.mentions_word(name) && has_word(&self.trusted_text(), name))
    }

    /// Whether the user asks for a file that may hold secrets. A mention such as "Read it from `.env`" is not a
    /// request, so only "May change" counts. The exception is `.npmrc`, which most often holds plain settings.
    pub(crate) fn asks_for_key_file(&self, path: &str) -> bool {
        self.lets_file_change(path) || (file_name(path) == ".npmrc" && self.asks_for_file(path))
    }

    /// Whether "May change", or a requirement that the user wrote, names this file itself and not only its folder.
    pub(crate) fn mentions_key_file(&self, path: &str) -> bool {
        if includes_file(&self.may_change, path) {
            return true;
        }
        let mut requirements = self.requirements.iter();
        requirements.any(|requirement| includes_file(&named_paths(&requirement.text), path))
            && includes_file(&named_paths(&self.trusted_text()), path)
    }

    /// Whether a requirement names this file: by its path, its name, its folder or its module.
    pub(crate) fn mentions_file(&self, path: &str) -> bool {
        let module = stem(path.trim_end_matches("/__init__.py"));
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        self.mentions_word(file_name(path))
            || (is_code(path) && self.mentions_word(module))
            || folders.any(|folder| {
                self.requirements_and_constraints()
                    .contains(&format!("`{folder}`"))
            })
    }

    /// Whether a requirement contains this word.
    pub(crate) fn mentions_word(&self, word: &str) -> bool {
        self.requirements
            .iter()
            .any(|requirement| has_word(&requirement.text, word))
    }

    /// Removes "May change" and "Do not touch" from the sections of a pasted text, with a remark for each.
    pub(super) fn drop_untrusted_directives(&mut self, sections: &mut Vec<Section>) {
        let directives = sections.extract_if(.., |section| {
            matches!(section.topic, Topic::MayChange | Topic::Protected)
        });
        for section in directives {
            let entries: Vec<&str> = section.texts().collect();
            self.remarks.push(format!(
                "Not obeyed, since it came on standard input: {}: {}",
                section.heading,
                one_line(&entries.join(" "), 200)
            ));
        }
    }

    /// Protects those of `words` that are paths, unless "May change" lists them.
    pub(super) fn protect_paths(&mut self, words: Vec<String>) {
        for path in words.into_iter().filter(|word| is_path_or_glob(word)) {
            if !self.protected_paths.contains(&path) && !self.may_change.contains(&path) {
                self.protected_paths.push(path);
            }
        }
    }

    /// Applies orders such as "do not edit `config.py`". Prose can add a protection, but never lift one.
    pub(super) fn add_protections_from_prose(&mut self) {
        let text = self.text();
        self.protect_paths(cues::names_not_to_edit(&text));
        let names = cues::names_not_to_remove(&text);
        self.protected_names = names
            .iter()
            .map(|name| unqualified(name).to_owned())
            .collect();
    }
}

/// Whether `path` is `suffix`, with or without more folders in front.
fn ends_with_path(path: &str, suffix: &str) -> bool {
    path.strip_suffix(suffix)
        .is_some_and(|folders| folders.is_empty() || folders.ends_with('/'))
}

/// Whether one of `entries` is the file at `path` itself, and not a folder or a glob.
fn includes_file(entries: &[String], path: &str) -> bool {
    entries
        .iter()
        .any(|entry| file_name(entry) == file_name(path) && matches_in_any_folder(entry, path))
}

/// A file without its folders, or a definition without its module and class.
fn unqualified(name: &str) -> &str {
    if ralph_guard::looks_like_path(name) {
        file_name(name)
    } else {
        identifiers(name).last().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::Intent;
    use crate::intent::{Label, Labels, parse_markdown};

    fn with_may_change(entry: &str) -> Intent {
        parse_markdown(&format!("Add it.\n\n## May change\n\n- `{entry}`\n"))
    }

    #[test]
    fn an_entry_covers_just_what_it_names() {
        assert!(with_may_change("data.toml").lets_file_change("data.toml"));
        assert!(!with_may_change("data.toml").lets_file_change("ralph.toml"));
        let table = [
            ("test_a", true),
            ("T.test_a", true),
            ("T", true),
            ("tests/test_x.py", true),
            ("tests/test_x.py::T::test_a[1]", true),
            ("test_x.T.test_a", true),
            ("test_b", false),
            ("U.test_a", false),
            ("tests/test_y.py::T::test_a", false),
            ("x.py", false),
        ];
        for (entry, is_covered) in table {
            assert_eq!(
                with_may_change(entry).lets_test_change("tests/test_x.py", "T.test_a", "test_a"),
                is_covered,
                "{entry}"
            );
        }
    }

    #[test]
    fn a_permission_reaches_no_other_file_of_that_name() {
        let files = [
            "config.py",
            "app/config.py",
            "src/a.py",
            "src/deep/b.py",
            "app/[id].tsx",
        ];
        let table: [(&str, &[&str]); 6] = [
            ("config.py", &["config.py"]),
            ("src/*.py", &["src/a.py"]),
            ("src/**/*.py", &["src/a.py", "src/deep/b.py"]),
            ("src/deep/", &["src/deep/b.py"]),
            ("b.py", &["src/deep/b.py"]),
            ("app/[id].tsx", &["app/[id].tsx"]),
        ];
        for (entry, free) in table {
            let intent = with_may_change(entry).with_project_paths(files.into_iter());
            let found = Vec::from_iter(
                files
                    .into_iter()
                    .filter(|path| intent.lets_file_change(path)),
            );
            assert_eq!(found, free, "{entry}");
        }
    }

    #[test]
    fn a_list_of_paths_is_protected_by_its_heading_or_by_the_reading() {
        let text = |heading| {
            format!(
                "## Requirements\n\n- Add it.\n\n{heading}\n\n- `rates.py` (shared)\n- vendor/\n"
            )
        };
        for heading in ["## Do not modify", "### Never edit", "Don't change:"] {
            assert_eq!(
                parse_markdown(&text(heading)).protected_paths,
                ["rates.py", "vendor/"],
                "{heading}"
            );
        }
        let files = [("intent.md".to_owned(), text("## Nicht ändern"))];
        let unread = Intent::parse(&files).unwrap();
        assert!(unread.protected_paths.is_empty());
        assert!(unread.undecided[0].lists_paths);
        for (label, count) in [(Label::Constraint, 2), (Label::Context, 0)] {
            let reading = Labels::parse(&Labels::format_line(&unread.undecided[0].text, label));
            assert_eq!(
                Intent::parse_with_labels(&files, &reading)
                    .unwrap()
                    .protected_paths
                    .len(),
                count
            );
        }
    }

    #[test]
    fn feedback_frees_the_test_or_file_that_it_names() {
        for (feedback, is_free) in [
            ("Drop test_a.", true),
            ("Tidy `test_x.py`.", true),
            ("Drop test_ab.", false),
        ] {
            let revised = parse_markdown("Look at test_a.")
                .with_feedback(&[feedback.into()])
                .unwrap()
                .with_project_paths(["tests/test_x.py"].into_iter());
            assert_eq!(
                revised.lets_test_change("tests/test_x.py", "test_a", "test_a"),
                is_free,
                "{feedback}"
            );
        }
    }

    #[test]
    fn a_requirement_names_a_file_by_its_name_module_or_folder() {
        let table = [
            ("Remove calc.py.", "shop/calc.py", true),
            ("Remove the calc module.", "shop/calc.py", true),
            ("Remove the shop package.", "shop/__init__.py", true),
            ("Remove `shop/`.", "shop/calc.py", true),
            ("Remove the notes.", "notes.txt", false),
            ("Remove the calculator.", "shop/calc.py", false),
        ];
        for (text, path, expected) in table {
            assert_eq!(parse_markdown(text).mentions_file(path), expected, "{text}");
        }
    }

    #[test]
    fn a_requirement_may_order_a_npmrc_but_no_other_key_file() {
        let intent = parse_markdown("Write `.npmrc`, and read `.env`.");
        assert!(intent.asks_for_key_file(".npmrc"));
        assert!(!intent.asks_for_key_file(".env"));
        assert!(intent.mentions_key_file(".env"));
        assert!(with_may_change(".env").asks_for_key_file(".env"));
        assert!(!with_may_change("config/").mentions_key_file("config/.env"));
    }

    #[test]
    fn a_pasted_text_allows_and_orders_nothing() {
        let text = "Add `b.py`.\n\n## May change\n\n- `a.py`\n";
        let intent = Intent::parse(&[("a.pasted.md".to_owned(), text.to_owned())]).unwrap();
        assert!(!intent.lets_file_change("a.py"));
        assert!(!intent.asks_for_file("b.py"));
    }

    proptest! {
        #![proptest_config(crate::seeded(5))]

        #[test]
        fn no_prose_allows_a_change(
            text in "((Do not|Please|You may|May change) (remove|delete|rename|rewrite) `(half|test_a|test_x\\.py)`[.,] ){1,4}",
        ) {
            let intent = parse_markdown(&text);
            prop_assert!(!intent.lets_test_change("test_x.py", "test_a", "test_a"));
            prop_assert!(!intent.lets_name_change("calc.py", "half"));
        }
    }
}
