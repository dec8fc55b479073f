//! The words of a project's files, and their BM25 scores for a text. Each blob is read once.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use git2::Oid;
use rust_stemmers::{Algorithm, Stemmer};

use super::manifests::LOCK_FILES;
use super::{is_secret, is_source, is_test};
use crate::paths::is_dependency;
use crate::text::{extension, file_name, has_word, identifiers};
use crate::workspace::Snapshot;

/// BM25's usual constants: how soon repeats of a word stop counting, and how much a text's length counts against it.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// The word after one of these is defined there. That is near enough to choose which files to parse.
const DEFINERS: [&str; 9] = [
    "def",
    "class",
    "fn",
    "func",
    "function",
    "struct",
    "enum",
    "trait",
    "interface",
];

/// Files to search: a tree, or a folder as it is.
pub(crate) trait Files {
    /// Each path, with something that changes when its content does.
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

/// A few files of a tree.
pub(crate) struct Among<'a>(pub &'a Snapshot, pub &'a [String]);

impl Files for Among<'_> {
    fn list(&self) -> Vec<(&str, Oid)> {
        self.1
            .iter()
            .filter_map(|path| Some((path.as_str(), self.0.entry(path)?.id)))
            .collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.0.text(path)
    }
}

/// A text as the hashes of its identifiers and of the stems of their words.
#[derive(Default)]
pub(super) struct Terms {
    /// Sorted, each with its count.
    counts: Box<[(u32, u32)]>,
    length: u32,
    defined: Box<[u32]>,
}

impl Terms {
    fn count(&self, term: u32) -> u32 {
        self.counts
            .binary_search_by_key(&term, |(known, _)| *known)
            .map_or(0, |at| self.counts[at].1)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.count(hash(name)) > 0
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.defined.binary_search(&hash(name)).is_ok()
    }
}

fn hash(word: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    hasher.finish() as u32
}

/// Each text's score for `query`, as a share of the best.
pub(super) fn bm25(texts: &[&Terms], query: &Terms) -> Vec<f64> {
    let mean =
        texts.iter().map(|text| f64::from(text.length)).sum::<f64>() / texts.len().max(1) as f64;
    let mut scores = vec![0.0; texts.len()];
    for (term, asked) in &query.counts {
        let counts: Vec<f64> = texts.iter().map(|text| text.count(*term).into()).collect();
        let having = counts.iter().filter(|count| **count > 0.0).count() as f64;
        let weight = f64::from(*asked).sqrt().min(3.0)
            * (1.0 + (texts.len() as f64 - having + 0.5) / (having + 0.5)).ln();
        for ((score, count), text) in scores.iter_mut().zip(counts).zip(texts) {
            let damping = SATURATION
                * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * f64::from(text.length) / mean.max(1.0));
            *score += weight * count / (count + damping);
        }
    }
    shares(scores)
}

/// Each as a share of the largest.
pub(super) fn shares(scores: Vec<f64>) -> Vec<f64> {
    let best = scores.iter().copied().fold(f64::EPSILON, f64::max);
    scores.into_iter().map(|score| score / best).collect()
}

pub(super) struct Source {
    pub path: String,
    id: Oid,
    pub terms: Rc<Terms>,
    /// Of the path itself, without its ending.
    pub of_path: Terms,
}

#[derive(Default)]
pub(crate) struct Index {
    blobs: RefCell<HashMap<Oid, Rc<Terms>>>,
    /// What was last listed as source, by path, so that a new tree costs only what differs.
    sources: RefCell<Vec<Source>>,
    /// The terms of each identifier, since stemming is most of the work.
    stems: RefCell<HashMap<String, Box<[u32]>>>,
}

/// Not a dependency, generated or a secret.
pub(super) fn is_searched(path: &str) -> bool {
    !is_dependency(path)
        && !path.contains(".min.")
        && extension(path) != "lock"
        && !LOCK_FILES.contains(&file_name(path))
        && !is_secret(path)
}

impl Index {
    pub(super) fn terms(&self, text: &str) -> Terms {
        let (mut names, mut defined, mut previous) = (HashMap::<&str, u32>::new(), Vec::new(), "");
        for name in identifiers(text).filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))
        {
            *names.entry(name).or_default() += 1;
            defined.extend(DEFINERS.contains(&previous).then(|| hash(name)));
            previous = name;
        }
        let (mut stems, stemmer, mut counts) = (
            self.stems.borrow_mut(),
            Stemmer::create(Algorithm::English),
            HashMap::<u32, u32>::new(),
        );
        for (name, count) in names.into_iter().filter(|(name, _)| name.len() > 1) {
            if !stems.contains_key(name) {
                let parts = super::query::words(name)
                    .map(|word| hash(&format!("~{}", stemmer.stem(&word))));
                stems.insert(name.to_owned(), parts.chain([hash(name)]).collect());
            }
            stems[name]
                .iter()
                .for_each(|term| *counts.entry(*term).or_default() += count);
        }
        let mut counts: Vec<(u32, u32)> = counts.into_iter().collect();
        counts.sort_unstable();
        defined.sort_unstable();
        Terms {
            length: counts.iter().map(|(_, count)| count).sum(),
            counts: counts.into(),
            defined: defined.into(),
        }
    }

    /// The source files that are no tests.
    pub(super) fn sources(&self, files: &dyn Files) -> Ref<'_, [Source]> {
        let mut known = self.sources.take().into_iter().peekable();
        let mut listed = files.list();
        listed.sort_unstable_by_key(|(path, _)| *path);
        let source = |(path, id): (&str, Oid)| {
            while known.next_if(|old| old.path.as_str() < path).is_some() {}
            known
                .next_if(|old| old.path == path && old.id == id)
                .or_else(|| {
                    (is_source(path) && !is_test(path) && is_searched(path)).then(|| Source {
                        path: path.to_owned(),
                        id,
                        terms: self.of_blob(files, path, id),
                        of_path: self.terms(path.rsplit_once('.').map_or(path, |(bare, _)| bare)),
                    })
                })
        };
        self.sources
            .replace(listed.into_iter().filter_map(source).collect());
        Ref::map(self.sources.borrow(), Vec::as_slice)
    }

    fn of_blob(&self, files: &dyn Files, path: &str, id: Oid) -> Rc<Terms> {
        let read = || Rc::new(self.terms(&files.read(path).unwrap_or_default()));
        Rc::clone(self.blobs.borrow_mut().entry(id).or_insert_with(read))
    }

    fn files<'a>(
        &self,
        files: &'a dyn Files,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<(&'a str, Rc<Terms>)> {
        files
            .list()
            .into_iter()
            .filter(|(path, _)| wanted(path) && is_searched(path))
            .map(|(path, id)| (path, self.of_blob(files, path, id)))
            .collect()
    }

    /// These files, the nearest to `text` first.
    pub(crate) fn nearest(
        &self,
        tree: &Snapshot,
        wanted: &dyn Fn(&str) -> bool,
        text: &str,
    ) -> Vec<String> {
        let files = self.files(tree, wanted);
        let scores = bm25(
            &files.iter().map(|(_, terms)| &**terms).collect::<Vec<_>>(),
            &self.terms(text),
        );
        let mut ranked: Vec<_> = scores.into_iter().zip(files).collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        ranked
            .into_iter()
            .map(|(_, (path, _))| path.to_owned())
            .collect()
    }

    /// The source files that hold `name` as a word.
    pub(crate) fn users(&self, tree: &Snapshot, name: &str) -> Vec<String> {
        let likely = self
            .files(tree, &is_source)
            .into_iter()
            .filter(|(_, terms)| name.len() < 2 || terms.has(name));
        likely
            .filter(|(path, _)| tree.text(path).is_some_and(|text| has_word(&text, name)))
            .map(|(path, _)| path.to_owned())
            .collect()
    }
}
