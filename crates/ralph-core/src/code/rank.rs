//! Where a text points in a project: its files, and the definitions in them, the likeliest first.

use super::clues::{Clues, Frame};
use super::index::{Files, Index, Source, Terms, bm25, shares};
use super::outline::{self, Kind, flatten};
use crate::Place;
use crate::text::{has_word, stem};

/// Only this many of the likeliest files are parsed.
const PARSED: usize = 12;
/// The weights of what speaks for a file: the text's words in it, the title's, the title's in its path, the named things
/// that it defines, its frames, quoted messages, its own path in the text, and that the reproduction ran it.
const FILE_WEIGHTS: [f64; 8] = [1.0, 0.5, 0.3, 0.5, 0.6, 0.3, 0.2, 0.5];
/// The same for a definition: the text's words, the title's, its name, its class's, its frames, messages, a use by a
/// named definition, and that the reproduction ran it.
const DEFINITION_WEIGHTS: [f64; 8] = [1.0, 0.5, 0.4, 0.15, 0.8, 0.4, 0.15, 0.5];
/// What a file's best definition adds to it.
const BEST_DEFINITION: f64 = 0.3;

pub(crate) struct Ranked {
    pub path: String,
    score: f64,
    /// The likeliest first.
    pub definitions: Vec<(f64, String)>,
}

fn weighed(signs: [f64; 8], weights: [f64; 8]) -> f64 {
    signs
        .iter()
        .zip(weights)
        .map(|(sign, weight)| sign * weight)
        .sum()
}

/// The source files that are no tests. `ran` has the functions that the reproduction ran.
pub(crate) fn rank(index: &Index, files: &dyn Files, text: &str, ran: &[Place]) -> Vec<Ranked> {
    let sources = index.sources(files);
    let clues = Clues::in_text(text, &|frame| {
        sources.iter().any(|source| frame.is_in(&source.path))
    });
    let (texts, asked, title) = (
        sources
            .iter()
            .map(|source| &*source.terms)
            .collect::<Vec<_>>(),
        index.terms(text),
        index.terms(&clues.title),
    );
    let paths: Vec<_> = sources.iter().map(|source| &source.of_path).collect();
    let (by_words, by_title, by_path) = (
        bm25(&texts, &asked),
        bm25(&texts, &title),
        bm25(&paths, &title),
    );
    let mut by_names = vec![0.0; sources.len()];
    for (name, weight) in &clues.names {
        let homes: Vec<usize> = (0..texts.len())
            .filter(|at| texts[*at].defines(name))
            .collect();
        // A name that every file uses says little of the one that defines it.
        let users = if homes.is_empty() {
            0
        } else {
            texts.iter().filter(|terms| terms.has(name)).count()
        };
        let rarity = (1.0 + texts.len() as f64 / users.max(1) as f64).ln();
        homes
            .iter()
            .for_each(|at| by_names[*at] += weight * rarity / homes.len() as f64);
    }
    let by_names = shares(by_names);
    let file = |(at, Source { path, terms, .. }): (usize, &Source)| {
        let may_say = |message: &&String| {
            message
                .split([' ', ','])
                .all(|word| word.len() < 2 || terms.has(word))
        };
        let says = clues
            .messages
            .iter()
            .filter(may_say)
            .any(|message| files.read(path).is_some_and(|text| text.contains(message)));
        let module = path
            .rsplit_once('.')
            .map_or(path.as_str(), |(bare, _)| bare)
            .trim_start_matches("src/");
        let is_named = clues.modules.iter().any(|named| {
            named.contains(module) && has_word(named, module)
                || named
                    .strip_suffix("/py")
                    .is_some_and(|bare| bare.ends_with(stem(path)))
        });
        let in_trace = clues
            .frames
            .iter()
            .filter(|frame| frame.is_in(path))
            .map(|frame| frame.weight)
            .fold(0.0, f64::max);
        let was_run = ran.iter().any(|place| place.path == *path);
        let signs = [
            by_words[at],
            by_title[at],
            by_path[at],
            by_names[at],
            in_trace,
            says.into(),
            is_named.into(),
            was_run.into(),
        ];
        let is_aside = crate::paths::is_under(
            path,
            &[
                "doc",
                "docs",
                "example",
                "examples",
                "benchmark",
                "benchmarks",
                "testing",
                "vendor",
                "vendored",
            ],
        );
        tracing::trace!(path, ?signs, is_aside, "a file's signs");
        Ranked {
            path: path.clone(),
            score: weighed(signs, FILE_WEIGHTS) * if is_aside { 0.6 } else { 1.0 },
            definitions: Vec::new(),
        }
    };
    let mut ranked: Vec<Ranked> = sources.iter().enumerate().map(file).collect();
    let sort =
        |ranked: &mut Vec<Ranked>| ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
    sort(&mut ranked);
    ranked.truncate(2 * PARSED);
    let parsed = ranked.len().min(PARSED);
    rank_definitions(
        &mut ranked[..parsed],
        index,
        files,
        &clues,
        [&asked, &title],
        ran,
    );
    sort(&mut ranked);
    ranked
}

fn rank_definitions(
    ranked: &mut [Ranked],
    index: &Index,
    files: &dyn Files,
    clues: &Clues,
    [asked, title]: [&Terms; 2],
    ran: &[Place],
) {
    let mut all: Vec<(usize, String, String)> = Vec::new();
    for (at, file) in ranked.iter().enumerate() {
        let source = files.read(&file.path).unwrap_or_default();
        let items = outline::of_file(&file.path, &source);
        let functions = flatten(&items)
            .into_iter()
            .filter(|(_, item)| item.kind == Kind::Function);
        all.extend(functions.map(|(name, item)| (at, name, item.text(&source).to_owned())));
    }
    let terms: Vec<Terms> = all
        .iter()
        .map(|(_, name, text)| index.terms(&format!("{name} {name} {text}")))
        .collect();
    let texts: Vec<&Terms> = terms.iter().collect();
    let (by_words, by_title) = (bm25(&texts, asked), bm25(&texts, title));
    let weight_of = |name: &str| clues.names.get(name).map_or(0.0, |weight| weight.min(1.5));
    let own = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let named: Vec<&Terms> = all
        .iter()
        .zip(&terms)
        .filter(|((_, name, _), _)| weight_of(&own(name)) >= 1.0)
        .map(|(_, terms)| terms)
        .collect();
    for (position, (at, name, text)) in all.iter().enumerate() {
        let (file, own) = (&mut ranked[*at], own(name));
        let is_here = |frame: &&Frame| frame.function == own && frame.is_in(&file.path);
        let signs = [
            by_words[position],
            by_title[position],
            if own.starts_with("__") {
                0.0
            } else {
                weight_of(&own)
            },
            name.rsplit('.').nth(1).map_or(0.0, weight_of),
            clues
                .frames
                .iter()
                .filter(is_here)
                .map(|frame| frame.weight)
                .fold(0.0, f64::max),
            clues
                .messages
                .iter()
                .any(|message| text.contains(message))
                .into(),
            named
                .iter()
                .any(|user| user.has(&own) && !user.defines(&own))
                .into(),
            ran.iter()
                .any(|place| place.path == file.path && place.name.as_ref() == Some(&own))
                .into(),
        ];
        tracing::trace!(path = file.path, name, ?signs, "a definition's signs");
        file.definitions
            .push((weighed(signs, DEFINITION_WEIGHTS), name.clone()));
    }
    for file in ranked {
        file.definitions
            .sort_by(|one, other| other.0.total_cmp(&one.0));
        file.score += BEST_DEFINITION * file.definitions.first().map_or(0.0, |(score, _)| *score);
    }
}

/// The definitions of all files in one order, in which the files still first appear by their own rank.
pub(crate) fn places(ranked: &[Ranked]) -> Vec<Place> {
    let mut all = Vec::new();
    for file in ranked.iter().filter(|file| file.score > 0.0) {
        let best = file.definitions.first().map_or(0.0, |(score, _)| *score);
        all.extend(file.definitions.is_empty().then(|| {
            (
                file.score,
                Place {
                    path: file.path.clone(),
                    name: None,
                },
            )
        }));
        let shown = file.definitions.iter().take(6).zip(0..);
        all.extend(shown.map(|((score, name), at)| {
            (
                file.score - 0.6 * (best - score) - 0.03 * f64::from(at),
                Place::new(&file.path, name),
            )
        }));
    }
    all.sort_by(|one, other| other.0.total_cmp(&one.0));
    all.into_iter().take(40).map(|(_, place)| place).collect()
}
