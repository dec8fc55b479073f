//! A text as a bag of terms, and the BM25 scores of such texts for a query.
//!
//! Each identifier gives one term for itself, and one for the stem of each word in it. Terms are kept as hashes.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rust_stemmers::{Algorithm, Stemmer};

use crate::text::{identifiers, regex};

/// BM25's `k1`: how soon the repeats of a term stop counting.
const SATURATION: f64 = 1.2;
/// BM25's `b`: how much a text's length counts against it.
const LENGTH_WEIGHT: f64 = 0.75;
/// The identifier after one of these counts as defined. That is exact enough to choose which files to parse.
const DEFINING_KEYWORDS: [&str; 9] = [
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

type Term = u32;

/// The terms of each identifier seen so far, since stemming is most of the work.
pub(super) type StemCache = HashMap<String, Box<[Term]>>;

pub(super) struct Terms {
    /// Each term with its count, sorted by term.
    counts: Box<[(Term, u32)]>,
    /// The sum of the counts.
    length: u32,
    /// The identifiers that the text defines, sorted.
    defined: Box<[Term]>,
}

impl Terms {
    pub(super) fn from_text(text: &str, cache: &mut StemCache) -> Self {
        let mut name_counts = HashMap::<&str, u32>::new();
        let mut defined = Vec::new();
        let mut previous = "";
        for name in identifiers(text).filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))
        {
            *name_counts.entry(name).or_default() += 1;
            if DEFINING_KEYWORDS.contains(&previous) {
                defined.push(hash(name));
            }
            previous = name;
        }
        let mut counts = HashMap::<Term, u32>::new();
        for (name, count) in name_counts.into_iter().filter(|(name, _)| name.len() > 1) {
            if !cache.contains_key(name) {
                cache.insert(name.to_owned(), terms_of_identifier(name));
            }
            for term in &cache[name] {
                *counts.entry(*term).or_default() += count;
            }
        }
        let mut counts: Vec<(Term, u32)> = counts.into_iter().collect();
        counts.sort_unstable();
        defined.sort_unstable();
        Self {
            length: counts.iter().map(|(_, count)| count).sum(),
            counts: counts.into(),
            defined: defined.into(),
        }
    }

    fn count(&self, term: Term) -> u32 {
        let position = self.counts.binary_search_by_key(&term, |(known, _)| *known);
        position.map_or(0, |position| self.counts[position].1)
    }

    /// Whether the text has this identifier. Identifiers of one letter are not kept.
    pub(super) fn has(&self, name: &str) -> bool {
        self.count(hash(name)) > 0
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.defined.binary_search(&hash(name)).is_ok()
    }
}

fn terms_of_identifier(name: &str) -> Box<[Term]> {
    let stemmer = Stemmer::create(Algorithm::English);
    // The `~` keeps a stem apart from an identifier with the same letters.
    let stems = words(name).map(|word| hash(&format!("~{}", stemmer.stem(&word))));
    stems.chain([hash(name)]).collect()
}

fn hash(word: &str) -> Term {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    hasher.finish() as Term
}

/// The words of `text` that have three letters or more, in lower case and in the singular.
/// `snake_case` and `camelCase` are taken apart.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    regex!(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}")
        .find_iter(text)
        .filter(|word| word.len() >= 3)
        .map(|word| singular(word.as_str()).to_ascii_lowercase())
}

fn singular(word: &str) -> &str {
    match word.strip_suffix('s') {
        Some(stem) if stem.len() >= 3 && !stem.ends_with('s') => stem,
        _ => word,
    }
}

/// Each text's BM25 score for `query`, as a share of the best score.
pub(super) fn bm25(texts: &[&Terms], query: &Terms) -> Vec<f64> {
    let total_length: f64 = texts.iter().map(|text| f64::from(text.length)).sum();
    let mean_length = (total_length / texts.len().max(1) as f64).max(1.0);
    let mut scores = vec![0.0; texts.len()];
    for (term, count_in_query) in &query.counts {
        let counts: Vec<f64> = texts.iter().map(|text| text.count(*term).into()).collect();
        let texts_with_term = counts.iter().filter(|count| **count > 0.0).count() as f64;
        let rarity =
            (1.0 + (texts.len() as f64 - texts_with_term + 0.5) / (texts_with_term + 0.5)).ln();
        let weight = f64::from(*count_in_query).sqrt().min(3.0) * rarity;
        for ((score, count), text) in scores.iter_mut().zip(counts).zip(texts) {
            let length_factor =
                1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * f64::from(text.length) / mean_length;
            *score += weight * count / (count + SATURATION * length_factor);
        }
    }
    shares_of_best(scores)
}

pub(super) fn shares_of_best(scores: Vec<f64>) -> Vec<f64> {
    let best = scores.iter().copied().fold(f64::EPSILON, f64::max);
    scores.into_iter().map(|score| score / best).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_split_into_singular_words() {
        let table = [
            ("parse_rows", vec!["parse", "row"]),
            ("toCssClass", vec!["css", "class"]),
            ("MAX_ID", vec!["max"]),
        ];
        for (text, expected) in table {
            assert_eq!(Vec::from_iter(words(text)), expected);
        }
    }

    #[test]
    fn a_text_scores_by_the_stems_that_it_shares_with_the_query() {
        let cache = &mut StemCache::new();
        let parser = Terms::from_text("def parse_date(text): pass", cache);
        let cart = Terms::from_text("def total(cart): pass", cache);
        let query = Terms::from_text("Parsing dates fails", cache);
        assert_eq!(bm25(&[&parser, &cart], &query), [1.0, 0.0]);
        assert!(cart.defines("total") && cart.has("cart") && !cart.defines("cart"));
    }
}
