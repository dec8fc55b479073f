//! What the user's plain orders allow: the lists "May change" and "Do not touch", and `revise`.
//! An entry covers exactly what it names.

use std::collections::BTreeMap;

use globset::GlobBuilder;

use super::headings::Topic;
use super::markdown::{Part, Section};
use super::{Intent, cues, named_paths};
use crate::text::{file_name, has_word, identifiers, one_line, stem};

/// Whether `pattern` is this path, a folder above it, or a glob for it. Only `**` crosses folders.
fn covers(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let mut places = path
        .match_indices('/')
        .map(|(at, _)| &path[..at])
        .chain([path]);
    // Brackets may be part of a name, as in `[id].tsx`.
    if places.clone().any(|place| place == pattern) {
        return true;
    }
    if !pattern.contains(['*', '?', '[', '{']) {
        return false;
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.is_ok_and(|glob| {
        let matcher = glob.compile_matcher();
        places.any(|place| matcher.is_match(place))
    })
}

/// The same in any folder. A protection may reach further than was meant, and leave to change may not.
pub(crate) fn protects(pattern: &str, path: &str) -> bool {
    let mut ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    covers(pattern, path)
        || !pattern.starts_with("./")
            && !pattern.starts_with('/')
            && ends.any(|end| covers(pattern, end))
}

/// Whether `entry` is the definition `name` of the file at `path`, or the class around it. It may
/// have its file or module in front, and brackets behind.
fn is_definition(entry: &str, path: &str, name: &str) -> bool {
    let entry = match entry.split_once("::") {
        Some((file, rest)) if protects(file, path) => rest,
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

/// A file, a folder or a glob.
pub(super) fn is_a_path(word: &str) -> bool {
    let plain = word.trim_start_matches('/').replace('*', "a");
    word.ends_with('/') || named_paths(&plain) == [plain.trim_start_matches("./")]
}

impl Intent {
    /// People leave a file's folders out. Such an entry means the one of `paths` that ends so, if only one does.
    pub(crate) fn with_files_of<'a>(mut self, paths: impl Iterator<Item = &'a str>) -> Self {
        let mut entries = self.may_change.clone();
        entries.extend(named_paths(&self.feedback()));
        let mut found: BTreeMap<&String, Vec<&str>> = BTreeMap::new();
        for path in paths {
            let is_its_end = |entry: &&String| {
                path.strip_suffix(entry.as_str())
                    .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
            };
            for entry in entries.iter().filter(is_its_end) {
                found.entry(entry).or_default().push(path);
            }
        }
        for (entry, mut paths) in found {
            paths.dedup();
            if let [only] = paths[..] {
                self.whole_paths.insert(entry.clone(), only.to_owned());
            }
        }
        self
    }

    fn entry_covers(&self, entry: &str, path: &str) -> bool {
        covers(entry, path)
            || self
                .whole_paths
                .get(entry)
                .is_some_and(|whole| whole == path)
    }

    fn feedback(&self) -> String {
        self.texts[self.texts.len() - self.late..].join("\n")
    }

    /// What the user wrote. A stranger may have written a pasted text.
    pub(crate) fn own_text(&self) -> String {
        if self.is_pasted {
            self.feedback()
        } else {
            self.text()
        }
    }

    pub(crate) fn lets_file_change(&self, path: &str) -> bool {
        self.may_change
            .iter()
            .any(|entry| self.entry_covers(entry, path))
    }

    /// Whether "May change" lists this file, or a requirement of the user's own has its name.
    pub(crate) fn orders_file(&self, path: &str) -> bool {
        let name = file_name(path);
        self.lets_file_change(path) || self.names(name) && has_word(&self.own_text(), name)
    }

    /// "Read it from `.env`" orders no such file. `.npmrc` is most often a file of plain settings.
    pub(crate) fn orders_key_file(&self, path: &str) -> bool {
        self.lets_file_change(path) || file_name(path) == ".npmrc" && self.orders_file(path)
    }

    /// Whether "May change" or a requirement of the user's own names this key file. A folder around it does not count.
    pub(crate) fn is_about_key_file(&self, path: &str) -> bool {
        let is_it = |named: &String| file_name(named) == file_name(path) && protects(named, path);
        let is_named_in = |text: &str| named_paths(text).iter().any(is_it);
        let mut requirements = self.requirements.iter();
        self.may_change.iter().any(is_it)
            || requirements.any(|requirement| is_named_in(&requirement.text))
                && is_named_in(&self.own_text())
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
        let feedback = self.feedback();
        self.lets_name_change(path, name)
            || self.may_change.iter().any(|entry| entry == title)
            || has_word(&feedback, title)
            || named_paths(&feedback)
                .iter()
                .any(|named| self.entry_covers(named, path))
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

    /// Protects those of `words` that are paths, unless "May change" lists them.
    pub(super) fn protect(&mut self, words: Vec<String>) {
        for path in words.into_iter().filter(|word| is_a_path(word)) {
            if !self.protected.contains(&path) && !self.may_change.contains(&path) {
                self.protected.push(path);
            }
        }
    }

    /// Prose may add a protection, and can lift none.
    pub(super) fn add_protections(&mut self) {
        let text = self.text();
        self.protect(cues::left_alone(&text));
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
    use crate::intent::{Label, Reading};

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
    fn leave_to_change_reaches_no_other_file_of_that_name() {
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
            let intent = listing(entry).with_files_of(files.into_iter());
            let found = Vec::from_iter(
                files
                    .into_iter()
                    .filter(|path| intent.lets_file_change(path)),
            );
            assert_eq!(found, free, "{entry}");
        }
        assert!(super::protects("config.py", "app/config.py"));
        assert!(!super::protects("src/*.py", "src/deep/b.py"));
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
                intent(&text(heading)).protected,
                ["rates.py", "vendor/"],
                "{heading}"
            );
        }
        let files = [("intent.md".to_owned(), text("## Nicht ändern"))];
        let unread = Intent::parse(&files).unwrap();
        assert!(unread.protected.is_empty() && unread.undecided[0].lists_paths);
        for (label, count) in [(Label::Constraint, 2), (Label::Context, 0)] {
            let reading = Reading::parse(&Reading::line(&unread.undecided[0].text, label));
            assert_eq!(
                Intent::parse_as(&files, &reading).unwrap().protected.len(),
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
            let revised = intent("Look at test_a.")
                .revised(&[feedback.to_owned()])
                .unwrap()
                .with_files_of(["tests/test_x.py"].into_iter());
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
