//! What a step is about, and how much a name or a text bears on it.

use std::collections::{BTreeSet, HashMap};

use crate::text::{identifiers, regex};

const COMMON: &str = "the and for with that this from are was not but has have its into when then than each any all one may must should can will \
    returns return print prints import def function const let self none true false python3 node test tests file expected actual exit line error";

/// The weight of a definition that the step names as code.
pub(crate) const NAMED_WEIGHT: f64 = 10.0;

/// What a step is about: the names that it uses, and the words in them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Query {
    text: String,
    /// Identifiers as written.
    names: BTreeSet<String>,
    /// Those of them that the text marks as code.
    code: BTreeSet<String>,
    words: BTreeSet<String>,
    pointed: BTreeSet<String>,
    /// Files and lines that an error points at.
    pub places: Vec<(String, usize)>,
}

/// The lower-case words of `text`, with `snake_case` and `camelCase` taken apart and plurals made singular.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    let parts = regex!(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}")
        .find_iter(text)
        .map(|word| word.as_str())
        .filter(|word| word.len() >= 3);
    parts.map(|word| {
        word.strip_suffix('s')
            .filter(|stem| stem.len() >= 3 && !stem.ends_with('s'))
            .unwrap_or(word)
            .to_ascii_lowercase()
    })
}

impl Query {
    pub(crate) fn new(text: &str) -> Self {
        let is_telling = |word: &str| {
            word.len() >= 3
                && !COMMON
                    .split_whitespace()
                    .any(|common| common.eq_ignore_ascii_case(word))
        };
        let places = regex!(r#"([\w./-]+\.\w+)(?:", line |:)(\d+)"#).captures_iter(text);
        let marked = regex!(r"`[^`\n]+`|\w+\(|\w+_\w+|[a-z]+[A-Z]\w+")
            .find_iter(text)
            .flat_map(|code| identifiers(code.as_str()));
        Self {
            text: text.to_owned(),
            pointed: BTreeSet::new(),
            names: identifiers(text)
                .filter(|name| is_telling(name))
                .take(400)
                .map(str::to_owned)
                .collect(),
            code: marked
                .filter(|name| is_telling(name))
                .take(100)
                .map(str::to_owned)
                .collect(),
            words: words(text)
                .filter(|word| is_telling(word))
                .take(300)
                .collect(),
            places: places
                .filter_map(|place| {
                    Some((
                        place[1].trim_start_matches("./").to_owned(),
                        place[2].parse().ok()?,
                    ))
                })
                .collect(),
        }
    }

    /// How much a definition of this name bears on the step.
    pub(crate) fn weight_of_name(&self, name: &str) -> f64 {
        let own = identifiers(name).last().unwrap_or_default();
        let shared = words(own).filter(|word| self.words.contains(word)).count() as f64
            / words(own).count().max(1) as f64;
        2.0 * shared
            + if self.code.contains(own) {
                NAMED_WEIGHT
            } else if self.names.contains(own) {
                2.0
            } else {
                0.0
            }
    }

    /// How much of the step's vocabulary `text` has, less for a long text, which has every word.
    pub(crate) fn weight_of_text(&self, text: &str) -> f64 {
        let shared: BTreeSet<String> = words(text)
            .filter(|word| self.words.contains(word))
            .collect();
        let uses: BTreeSet<&str> = identifiers(text)
            .filter(|name| self.code.contains(*name))
            .collect();
        (shared.len() + 3 * uses.len()) as f64 / (2.0 + text.len() as f64 / 200.0).ln()
    }

    /// For each of `texts`, a weight for the step's words that it has and most of the others lack.
    pub(crate) fn rare_words_in(&self, texts: &[String]) -> Vec<f64> {
        let shared = |text: &String| -> BTreeSet<String> {
            words(text)
                .filter(|word| self.words.contains(word))
                .collect()
        };
        let sets = Vec::from_iter(texts.iter().map(shared));
        let mut counts = HashMap::<&String, f64>::new();
        for word in sets.iter().flatten() {
            *counts.entry(word).or_default() += 1.0;
        }
        let rarity = |word: &String| (texts.len() as f64 / counts[word]).ln() / 3.0;
        sets.iter()
            .map(|set| set.iter().map(rarity).sum())
            .collect()
    }

    /// Has excerpts show this definition too.
    pub(crate) fn point_at(&mut self, name: &str) {
        self.pointed.insert(name.to_owned());
    }

    pub(crate) fn points_at(&self, name: &str) -> bool {
        self.pointed.contains(name)
    }

    /// Whether `text` is itself part of what was asked.
    pub(crate) fn is_from(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub(crate) fn code_names(&self) -> impl Iterator<Item = &str> {
        self.code.iter().map(String::as_str)
    }
}
