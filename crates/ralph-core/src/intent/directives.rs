//! What the user's plain orders allow: the lists "May change" and "Do not touch", and `revise`.
//! An entry covers exactly what it names.

use globset::Glob;

use super::headings::Topic;
use super::markdown::{Part, Section};
use super::{Intent, cues, named_paths};
use crate::text::{file_name, has_word, identifiers, one_line, stem};

/// Whether `pattern` is this path, a folder above it, or a glob for it.
pub(crate) fn covers(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let globs = [
        pattern.to_owned(),
        format!("{pattern}/**"),
        format!("**/{pattern}"),
    ];
    let fits =
        |glob: &String| Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(path));
    pattern == path || globs.iter().any(fits)
}

/// Whether `entry` is the definition `name` of the file at `path`, or the class around it. It may
/// have its file or module in front, and brackets behind.
fn is_definition(entry: &str, path: &str, name: &str) -> bool {
    let entry = match entry.split_once("::") {
        Some((file, rest)) if covers(file, path) => rest,
        _ if ralph_guard::looks_like_path(entry) => return false,
        _ => entry,
    };
    let entry = entry
        .split(['(', '['])
        .next()
        .unwrap_or(entry)
        .replace("::", ".");
    let whole = format!(
        ".{}.{name}.",
        path.rsplit_once('.')
            .map_or(path, |(module, _)| module)
            .replace('/', ".")
    );
    let ends_in_the_name = entry
        .rsplit('.')
        .next()
        .is_some_and(|own| name.split('.').any(|part| part == own));
    ends_in_the_name && whole.contains(&format!(".{entry}."))
}

impl Intent {
    pub(crate) fn lets_file_change(&self, path: &str) -> bool {
        self.may_change.iter().any(|entry| covers(entry, path))
    }

    pub(crate) fn lets_name_change(&self, path: &str, name: &str) -> bool {
        self.lets_file_change(path)
            || self
                .may_change
                .iter()
                .any(|entry| is_definition(entry, path, name))
    }

    /// `name` is the test's with its class, and `title` what its runner calls it.
    pub(crate) fn lets_test_change(&self, path: &str, name: &str, title: &str) -> bool {
        let feedback = self.texts[self.texts.len() - self.late..].join("\n");
        self.lets_name_change(path, name)
            || self.may_change.iter().any(|entry| entry == title)
            || has_word(&feedback, title)
            || named_paths(&feedback)
                .iter()
                .any(|named| covers(named, path))
    }

    /// Whether a requirement names this file: by its path, its name, its folder or its module.
    pub(crate) fn names_file(&self, path: &str) -> bool {
        let module = path.trim_end_matches("/__init__.py");
        let mut folders = path
            .match_indices('/')
            .map(|(at, _)| format!("`{}`", &path[..=at]));
        self.names(file_name(path))
            || crate::paths::is_code(path) && self.names(stem(module))
            || folders.any(|folder| self.demands().contains(&folder))
    }

    pub(crate) fn names(&self, word: &str) -> bool {
        self.requirements
            .iter()
            .any(|requirement| has_word(&requirement.text, word))
    }

    /// Takes the directives out of a pasted text, and says so.
    pub(super) fn disobey(&mut self, sections: &mut Vec<Section>) {
        self.is_pasted = true;
        for section in sections.extract_if(.., |section| {
            matches!(section.topic, Topic::MayChange | Topic::Protected)
        }) {
            let entries: Vec<&str> = section.parts.iter().filter_map(Part::written).collect();
            let list = one_line(&entries.join(" "), 200);
            self.remarks.push(format!(
                "Not obeyed, since it came on standard input: {}: {list}",
                section.heading
            ));
        }
    }

    /// Prose may add a protection, and can lift none.
    pub(super) fn add_protections(&mut self) {
        let text = self.text();
        for path in cues::left_alone(&text) {
            let is_a_path = path.ends_with('/') || named_paths(&path) == [path.as_str()];
            if is_a_path && !self.protected.contains(&path) && !self.may_change.contains(&path) {
                self.protected.push(path);
            }
        }
        let own_name = |name: String| match ralph_guard::looks_like_path(&name) {
            true => file_name(&name).to_owned(),
            false => identifiers(&name).last().unwrap_or_default().to_owned(),
        };
        self.kept = cues::not_to_be_removed(&text)
            .into_iter()
            .map(own_name)
            .collect();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::Intent;

    fn intent(text: &str) -> Intent {
        Intent::parse(&[("intent.md".to_owned(), text.to_owned())]).unwrap()
    }

    fn listing(entry: &str) -> Intent {
        intent(&format!("Add it.\n\n## May change\n\n- `{entry}`\n"))
    }

    #[test]
    fn an_entry_covers_just_what_it_names() {
        assert!(listing("data.toml").lets_file_change("data.toml"));
        assert!(!listing("data.toml").lets_file_change("ralph.toml"));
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
                listing(entry).lets_test_change("tests/test_x.py", "T.test_a", "test_a"),
                is_covered,
                "{entry}"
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
            let revised = intent("Look at test_a.")
                .revised(&[feedback.to_owned()])
                .unwrap();
            assert_eq!(
                revised.lets_test_change("tests/test_x.py", "test_a", "test_a"),
                is_free,
                "{feedback}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(5))]

        #[test]
        fn no_prose_lifts_a_pin(
            text in "((Do not|Please|You may|May change) (remove|delete|rename|rewrite) `(half|test_a|test_x\\.py)`[.,] ){1,4}",
        ) {
            let intent = intent(&text);
            prop_assert!(!intent.lets_test_change("test_x.py", "test_a", "test_a"));
            prop_assert!(!intent.lets_name_change("calc.py", "half"));
        }
    }
}
