//! Weighs how relevant a definition or a text is to a step, to choose what a prompt shows.

use std::collections::{BTreeSet, HashMap};

use super::terms::words;
use crate::text::{identifiers, regex};

/// Stop words: they appear in too many steps to show relevance.
const COMMON_WORDS: &str = "the and for with that this from are was not but has have its into when then than each any all one may must should can will \
    returns return print prints import def function const let self none true false python3 node test tests file expected actual exit line error";

/// The weight of a definition that the step names as code.
pub(crate) const NAMED_WEIGHT: f64 = 10.0;

/// What a step's text is about. Common words are left out of all its sets.
#[derive(Debug, Clone, Default)]
pub(crate) struct Query {
    text: String,
    /// Every identifier, as it is written.
    names: BTreeSet<String>,
    /// The identifiers that are written as code: in backticks, as a call, in snake_case or in camelCase.
    code_names: BTreeSet<String>,
    /// The words in the identifiers, in lower case.
    words: BTreeSet<String>,
    /// The definitions to show, whatever their weight.
    required_names: BTreeSet<String>,
    /// The paths and line numbers that the text names, as an error does.
    pub places: Vec<(String, usize)>,
}

impl Query {
    pub(crate) fn new(text: &str) -> Self {
        let code = regex!(r"`[^`\n]+`|\w+\(|\w+_\w+|[a-z]+[A-Z]\w+").find_iter(text);
        let code_names = code.flat_map(|code| identifiers(code.as_str()));
        Self {
            text: text.to_owned(),
            names: first_uncommon(identifiers(text), 400),
            code_names: first_uncommon(code_names, 100),
            words: first_uncommon(words(text), 300),
            required_names: BTreeSet::new(),
            places: find_places(text),
        }
    }

    /// How relevant a definition of this name is to the step.
    pub(crate) fn weight_of_name(&self, name: &str) -> f64 {
        let own_name = identifiers(name).last().unwrap_or_default();
        let word_count = words(own_name).count().max(1);
        let shared_count = words(own_name)
            .filter(|word| self.words.contains(word))
            .count();
        let for_words = 2.0 * shared_count as f64 / word_count as f64;
        let for_whole_name = if self.code_names.contains(own_name) {
            NAMED_WEIGHT
        } else if self.names.contains(own_name) {
            2.0
        } else {
            0.0
        };
        for_words + for_whole_name
    }

    /// How many of the step's words and names `text` has. A long text is penalized, since it has many by chance.
    pub(crate) fn weight_of_text(&self, text: &str) -> f64 {
        let shared_names: BTreeSet<&str> = identifiers(text)
            .filter(|name| self.code_names.contains(*name))
            .collect();
        let matches = self.shared_words(text).len() + 3 * shared_names.len();
        matches as f64 / (2.0 + text.len() as f64 / 200.0).ln()
    }

    /// For each of `texts`, a weight for the step's words that it has and most of the others lack.
    pub(crate) fn weights_by_rare_words(&self, texts: &[String]) -> Vec<f64> {
        let shared_by_text: Vec<BTreeSet<String>> =
            texts.iter().map(|text| self.shared_words(text)).collect();
        let mut texts_with_word = HashMap::<&String, f64>::new();
        for word in shared_by_text.iter().flatten() {
            *texts_with_word.entry(word).or_default() += 1.0;
        }
        let rarity = |word: &String| (texts.len() as f64 / texts_with_word[word]).ln() / 3.0;
        shared_by_text
            .iter()
            .map(|shared| shared.iter().map(rarity).sum())
            .collect()
    }

    fn shared_words(&self, text: &str) -> BTreeSet<String> {
        words(text)
            .filter(|word| self.words.contains(word))
            .collect()
    }

    /// Makes excerpts show the definition of this name, whatever its weight.
    pub(crate) fn require_name(&mut self, name: &str) {
        self.required_names.insert(name.to_owned());
    }

    pub(crate) fn requires_name(&self, name: &str) -> bool {
        self.required_names.contains(name)
    }

    /// Whether the step's text contains `text`.
    pub(crate) fn contains_text(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub(crate) fn code_names(&self) -> impl Iterator<Item = &str> {
        self.code_names.iter().map(String::as_str)
    }
}

fn first_uncommon(words: impl Iterator<Item = impl Into<String>>, most: usize) -> BTreeSet<String> {
    words
        .map(Into::into)
        .filter(|word: &String| is_uncommon(word))
        .take(most)
        .collect()
}

fn is_uncommon(word: &str) -> bool {
    word.len() >= 3
        && !COMMON_WORDS
            .split_whitespace()
            .any(|common| common.eq_ignore_ascii_case(word))
}

/// Each `path:3` and `"path", line 3`.
fn find_places(text: &str) -> Vec<(String, usize)> {
    let mut places = Vec::new();
    for found in regex!(r#"([\w./-]+\.\w+)(?:", line |:)(\d+)"#).captures_iter(text) {
        if let Ok(line) = found[2].parse() {
            places.push((found[1].trim_start_matches("./").to_owned(), line));
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_weighs_most_as_code_then_as_a_word_then_by_its_parts() {
        let query = Query::new("Make `total` return the discount for each price.");
        let table = [
            ("Cart.total", NAMED_WEIGHT + 2.0),
            ("discount", 4.0),
            ("net_prices", 1.0),
            ("return", 0.0),
            ("ship", 0.0),
        ];
        for (name, expected) in table {
            assert_eq!(query.weight_of_name(name), expected, "{name}");
        }
    }

    #[test]
    fn a_word_that_every_text_has_weighs_nothing() {
        let texts = ["cart discount".to_owned(), "cart".to_owned()];
        let weights = Query::new("cart discount").weights_by_rare_words(&texts);
        assert_eq!(weights, [2.0_f64.ln() / 3.0, 0.0]);
    }
}
