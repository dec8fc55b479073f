//! A search index: caches the stemmed words of a project's files, so that each version of a file is read only once.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use git2::Oid;

use super::terms::{StemCache, Terms, bm25};
use crate::code::languages::is_source;
use crate::code::paths::without_extension;
use crate::code::project::manifests::LOCK_FILES;
use crate::paths::{is_dependency, is_key_file, is_test};
use crate::text::{extension, file_name, has_word};
use crate::workspace::Snapshot;

/// Files to search: those of a git tree, or of a folder on disk.
pub(crate) trait Files {
    /// Each path, with an id that changes when the file's content does.
    fn list(&self) -> Vec<(&str, Oid)>;
    fn read(&self, path: &str) -> Option<String>;
}

impl Files for Snapshot {
    fn list(&self) -> Vec<(&str, Oid)> {
        self.files().map(|(path, entry)| (path, entry.id)).collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.text(path)
    }
}

/// Only the files of a tree that have these paths.
pub(crate) struct SelectedFiles<'a>(pub &'a Snapshot, pub &'a [String]);

impl Files for SelectedFiles<'_> {
    fn list(&self) -> Vec<(&str, Oid)> {
        let Self(tree, paths) = self;
        paths
            .iter()
            .filter_map(|path| Some((path.as_str(), tree.entry(path)?.id)))
            .collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        let Self(tree, _) = self;
        tree.text(path)
    }
}

/// A non-test source file.
pub(super) struct SourceFile {
    pub path: String,
    id: Oid,
    pub terms: Rc<Terms>,
    /// The terms of the path itself, without its extension.
    pub path_terms: Terms,
}

#[derive(Default)]
pub(crate) struct Index {
    terms_by_id: RefCell<HashMap<Oid, Rc<Terms>>>,
    /// The last result of [`Self::sources`], sorted by path. The next call then costs only what changed.
    sources: RefCell<Vec<SourceFile>>,
    stems: RefCell<StemCache>,
}

/// False for dependencies, generated files and secrets.
pub(super) fn is_indexed(path: &str) -> bool {
    !is_dependency(path)
        && !path.contains(".min.")
        && extension(path) != "lock"
        && !LOCK_FILES.contains(&file_name(path))
        && !is_key_file(path)
}

impl Index {
    pub(super) fn terms(&self, text: &str) -> Terms {
        Terms::from_text(text, &mut self.stems.borrow_mut())
    }

    /// The non-test source files, sorted by path.
    pub(super) fn sources(&self, files: &dyn Files) -> Ref<'_, [SourceFile]> {
        let mut listed = files.list();
        listed.sort_unstable_by_key(|(path, _)| *path);
        // Both lists are sorted, so one pass finds the files that are unchanged.
        let mut previous = self.sources.take().into_iter().peekable();
        let mut sources = Vec::new();
        for (path, id) in listed {
            while previous.next_if(|old| old.path.as_str() < path).is_some() {}
            if let Some(unchanged) = previous.next_if(|old| old.path == path && old.id == id) {
                sources.push(unchanged);
            } else if is_source(path) && !is_test(path) && is_indexed(path) {
                sources.push(SourceFile {
                    path: path.to_owned(),
                    id,
                    terms: self.file_terms(files, path, id),
                    path_terms: self.terms(without_extension(path)),
                });
            }
        }
        self.sources.replace(sources);
        Ref::map(self.sources.borrow(), Vec::as_slice)
    }

    /// The files that `wanted` accepts, sorted by their similarity to `text`.
    pub(crate) fn most_similar_files(
        &self,
        tree: &Snapshot,
        wanted: &dyn Fn(&str) -> bool,
        text: &str,
    ) -> Vec<String> {
        let files = self.terms_by_path(tree, wanted);
        let terms: Vec<&Terms> = files.iter().map(|(_, terms)| terms.as_ref()).collect();
        let scores = bm25(&terms, &self.terms(text));
        let mut ranked: Vec<(&str, f64)> =
            files.iter().map(|(path, _)| *path).zip(scores).collect();
        ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        ranked
            .into_iter()
            .map(|(path, _)| path.to_owned())
            .collect()
    }

    /// The source files and tests that have `name` as a word.
    pub(crate) fn files_using(&self, tree: &Snapshot, name: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for (path, terms) in self.terms_by_path(tree, &is_source) {
            // Terms are hashes, which can collide, so a hit is confirmed in the text. A one-letter name has no term.
            let may_have_name = name.len() < 2 || terms.has(name);
            if may_have_name && tree.text(path).is_some_and(|text| has_word(&text, name)) {
                paths.push(path.to_owned());
            }
        }
        paths
    }

    fn terms_by_path<'a>(
        &self,
        files: &'a dyn Files,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<(&'a str, Rc<Terms>)> {
        files
            .list()
            .into_iter()
            .filter(|(path, _)| wanted(path) && is_indexed(path))
            .map(|(path, id)| (path, self.file_terms(files, path, id)))
            .collect()
    }

    fn file_terms(&self, files: &dyn Files, path: &str, id: Oid) -> Rc<Terms> {
        let mut terms_by_id = self.terms_by_id.borrow_mut();
        let terms = terms_by_id.entry(id).or_insert_with(|| {
            let text = files.read(path).unwrap_or_default();
            Rc::new(self.terms(&text))
        });
        Rc::clone(terms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sources_follow_a_change_of_the_tree() {
        let (_folder, old) =
            crate::tree_of(&[("a.py", "half"), ("b.py", "half"), ("test_a.py", "half")]);
        let new = old.with_text("a.py", "double").unwrap();
        let index = Index::default();
        for (tree, expected) in [(&old, vec!["a.py", "b.py"]), (&new, vec!["b.py"])] {
            let sources = index.sources(tree);
            let with_name = sources.iter().filter(|source| source.terms.has("half"));
            assert_eq!(
                Vec::from_iter(with_name.map(|source| source.path.as_str())),
                expected
            );
        }
    }

    #[test]
    fn files_using_matches_whole_words_and_skips_generated_files() {
        let (_folder, tree) = crate::tree_of(&[
            ("a.js", "half(n)"),
            ("b.js", "half_up(m)"),
            ("a.min.js", "half(n)"),
        ]);
        for name in ["half", "n"] {
            assert_eq!(Index::default().files_using(&tree, name), ["a.js"]);
        }
    }
}
