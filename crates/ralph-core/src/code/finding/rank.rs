//! Ranks a project's files, and the functions in them, by how likely a bug report is about them.
//!
//! Each file gets a weighted sum of signals. The best files are then parsed, and their functions are scored likewise.

use super::clues::{CODE_IN_PROSE, Clues};
use super::index::{Files, Index, SourceFile};
use super::terms::{Terms, bm25, shares_of_best};
use crate::Place;
use crate::code::paths::without_extension;
use crate::code::source::outline::{self, ItemKind, flatten};
use crate::paths::is_under;
use crate::text::{has_word, stem};

/// A ranking has this many files at most.
const RANKED_FILES: usize = 24;
/// Only this many of the likeliest files are parsed.
const PARSED_FILES: usize = 12;
/// The share of its best function's score that a file gains.
const BEST_FUNCTION_WEIGHT: f64 = 0.3;
/// A report is seldom about the code in these folders, so its score is lowered.
const SIDE_FOLDERS: [&str; 9] = [
    "doc",
    "docs",
    "example",
    "examples",
    "benchmark",
    "benchmarks",
    "testing",
    "vendor",
    "vendored",
];
const SIDE_FOLDER_FACTOR: f64 = 0.6;
const MAX_PLACES: usize = 40;
const MAX_PLACES_PER_FILE: usize = 6;

/// A file in a ranking.
pub(crate) struct RankedFile {
    pub path: String,
    score: f64,
    /// The score and the name of each function, the likeliest first. It is empty for a file that was not parsed.
    pub definitions: Vec<(f64, String)>,
}

impl RankedFile {
    fn best_function_score(&self) -> f64 {
        self.definitions.first().map_or(0.0, |(score, _)| *score)
    }
}

/// What suggests that a report is about a file. Each number is from 0 to 1.
#[derive(Debug)]
struct FileSignals {
    has_report_words: f64,
    has_title_words: f64,
    path_has_title_words: f64,
    defines_names: f64,
    is_in_trace: f64,
    has_message: bool,
    is_named: bool,
    was_run: bool,
}

impl FileSignals {
    fn score(&self) -> f64 {
        self.has_report_words
            + 0.5 * self.has_title_words
            + 0.3 * self.path_has_title_words
            + 0.5 * self.defines_names
            + 0.6 * self.is_in_trace
            + 0.3 * f64::from(self.has_message)
            + 0.2 * f64::from(self.is_named)
            + 0.5 * f64::from(self.was_run)
    }
}

/// What suggests that a report is about a function.
#[derive(Debug)]
struct FunctionSignals {
    has_report_words: f64,
    has_title_words: f64,
    is_named: f64,
    class_is_named: f64,
    is_in_trace: f64,
    has_message: bool,
    is_used_by_named_function: bool,
    was_run: bool,
}

impl FunctionSignals {
    fn score(&self) -> f64 {
        self.has_report_words
            + 0.5 * self.has_title_words
            + 0.4 * self.is_named
            + 0.15 * self.class_is_named
            + 0.8 * self.is_in_trace
            + 0.4 * f64::from(self.has_message)
            + 0.15 * f64::from(self.is_used_by_named_function)
            + 0.5 * f64::from(self.was_run)
    }
}

/// What is known of the report.
struct Report<'a> {
    clues: Clues,
    terms: Terms,
    title_terms: Terms,
    /// The functions that ran when the report was reproduced.
    ran: &'a [Place],
}

impl Report<'_> {
    /// How surely the report means the code of this name.
    fn weight_of_name(&self, name: &str) -> f64 {
        self.clues
            .names
            .get(name)
            .map_or(0.0, |weight| weight.min(1.5))
    }

    /// The weight of the innermost frame in the file at `path`, and in `function` if one is given.
    fn weight_in_trace(&self, path: &str, function: Option<&str>) -> f64 {
        let frames = self.clues.frames.iter().filter(|frame| {
            function.is_none_or(|name| frame.function == name) && frame.is_in(path)
        });
        frames.map(|frame| frame.weight).fold(0.0, f64::max)
    }

    /// Whether the report names the file at `path`, as a path or as a module.
    fn names_file(&self, path: &str) -> bool {
        let module = without_extension(path).trim_start_matches("src/");
        self.clues.modules.iter().any(|named| {
            let is_the_module = named.contains(module) && has_word(named, module);
            is_the_module
                || named
                    .strip_suffix("/py")
                    .is_some_and(|bare| bare.ends_with(stem(path)))
        })
    }

    /// Whether the file has one of the report's messages. It is read only if it has all the words of one.
    fn quotes_file(&self, files: &dyn Files, source: &SourceFile) -> bool {
        self.clues.messages.iter().any(|message| {
            let has_every_word = message
                .split([' ', ','])
                .all(|word| word.len() < 2 || source.terms.has(word));
            has_every_word
                && files
                    .read(&source.path)
                    .is_some_and(|text| text.contains(message))
        })
    }
}

/// The source files that `text` is most likely about, the likeliest first. Tests are left out.
/// `ran` has the functions that ran when the report was reproduced.
pub(crate) fn rank(index: &Index, files: &dyn Files, text: &str, ran: &[Place]) -> Vec<RankedFile> {
    let sources = index.sources(files);
    let clues = Clues::from_report(text, &|frame| {
        sources.iter().any(|source| frame.is_in(&source.path))
    });
    let report = Report {
        terms: index.terms(text),
        title_terms: index.terms(&clues.title),
        clues,
        ran,
    };
    let mut ranked = score_files(&sources, files, &report);
    sort_by_score(&mut ranked);
    ranked.truncate(RANKED_FILES);

    let parsed_count = ranked.len().min(PARSED_FILES);
    let parsed = &mut ranked[..parsed_count];
    score_functions(parsed, index, files, &report);
    for file in parsed {
        file.definitions
            .sort_by(|(one, _), (other, _)| other.total_cmp(one));
        file.score += BEST_FUNCTION_WEIGHT * file.best_function_score();
    }
    sort_by_score(&mut ranked);
    ranked
}

fn sort_by_score(ranked: &mut [RankedFile]) {
    ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
}

fn score_files(sources: &[SourceFile], files: &dyn Files, report: &Report) -> Vec<RankedFile> {
    let texts: Vec<&Terms> = sources.iter().map(|source| source.terms.as_ref()).collect();
    let paths: Vec<&Terms> = sources.iter().map(|source| &source.path_terms).collect();
    let by_report_words = bm25(&texts, &report.terms);
    let by_title_words = bm25(&texts, &report.title_terms);
    let by_path = bm25(&paths, &report.title_terms);
    let by_defined_names = score_defined_names(&texts, &report.clues);
    let mut ranked = Vec::new();
    for (position, source) in sources.iter().enumerate() {
        let path = &source.path;
        let signals = FileSignals {
            has_report_words: by_report_words[position],
            has_title_words: by_title_words[position],
            path_has_title_words: by_path[position],
            defines_names: by_defined_names[position],
            is_in_trace: report.weight_in_trace(path, None),
            has_message: report.quotes_file(files, source),
            is_named: report.names_file(path),
            was_run: report.ran.iter().any(|place| place.path == *path),
        };
        let factor = if is_under(path, &SIDE_FOLDERS) {
            SIDE_FOLDER_FACTOR
        } else {
            1.0
        };
        tracing::trace!(path, ?signals, factor, "scored a file");
        ranked.push(RankedFile {
            path: path.clone(),
            score: signals.score() * factor,
            definitions: Vec::new(),
        });
    }
    ranked
}

/// Scores each text by the names in the report that it defines.
fn score_defined_names(texts: &[&Terms], clues: &Clues) -> Vec<f64> {
    let mut scores = vec![0.0; texts.len()];
    for (name, weight) in &clues.names {
        let definers: Vec<usize> = (0..texts.len())
            .filter(|position| texts[*position].defines(name))
            .collect();
        if definers.is_empty() {
            continue;
        }
        // A name that every file uses says little about the file that defines it.
        let users = texts.iter().filter(|terms| terms.has(name)).count();
        let rarity = (1.0 + texts.len() as f64 / users.max(1) as f64).ln();
        for position in &definers {
            scores[*position] += weight * rarity / definers.len() as f64;
        }
    }
    shares_of_best(scores)
}

struct Function {
    /// The position of its file in the ranking.
    file: usize,
    /// As `Class.method`.
    full_name: String,
    text: String,
    terms: Terms,
}

impl Function {
    fn own_name(&self) -> &str {
        self.full_name.rsplit('.').next().unwrap_or_default()
    }

    fn class_name(&self) -> Option<&str> {
        self.full_name.rsplit('.').nth(1)
    }
}

fn list_functions(ranked: &[RankedFile], index: &Index, files: &dyn Files) -> Vec<Function> {
    let mut functions = Vec::new();
    for (position, file) in ranked.iter().enumerate() {
        let source = files.read(&file.path).unwrap_or_default();
        let items = outline::file_items(&file.path, &source);
        for (full_name, item) in flatten(&items) {
            if item.kind == ItemKind::Function {
                let text = item.text(&source).to_owned();
                // The name is repeated so that its words count for more.
                let terms = index.terms(&format!("{full_name} {full_name} {text}"));
                functions.push(Function {
                    file: position,
                    full_name,
                    text,
                    terms,
                });
            }
        }
    }
    functions
}

/// Fills the `definitions` of each file.
fn score_functions(ranked: &mut [RankedFile], index: &Index, files: &dyn Files, report: &Report) {
    let functions = list_functions(ranked, index, files);
    let texts: Vec<&Terms> = functions.iter().map(|function| &function.terms).collect();
    let by_report_words = bm25(&texts, &report.terms);
    let by_title_words = bm25(&texts, &report.title_terms);
    let named_functions: Vec<&Function> = functions
        .iter()
        .filter(|function| report.weight_of_name(function.own_name()) >= CODE_IN_PROSE)
        .collect();
    for (position, function) in functions.iter().enumerate() {
        let file = &mut ranked[function.file];
        let name = function.own_name();
        let signals = FunctionSignals {
            has_report_words: by_report_words[position],
            has_title_words: by_title_words[position],
            // Every class has a method such as `__init__`, so that name does not identify one.
            is_named: if name.starts_with("__") {
                0.0
            } else {
                report.weight_of_name(name)
            },
            class_is_named: function
                .class_name()
                .map_or(0.0, |class| report.weight_of_name(class)),
            is_in_trace: report.weight_in_trace(&file.path, Some(name)),
            has_message: report
                .clues
                .messages
                .iter()
                .any(|message| function.text.contains(message)),
            is_used_by_named_function: named_functions
                .iter()
                .any(|user| user.terms.has(name) && !user.terms.defines(name)),
            was_run: report
                .ran
                .iter()
                .any(|place| place.path == file.path && place.name.as_deref() == Some(name)),
        };
        tracing::trace!(
            path = file.path,
            name = function.full_name,
            ?signals,
            "scored a function"
        );
        file.definitions
            .push((signals.score(), function.full_name.clone()));
    }
}

/// The best functions of all files in one list, the likeliest first. A file without functions is a place itself.
/// Each file's best function has the file's score, so the files first appear in their own order.
pub(crate) fn best_places(ranked: &[RankedFile]) -> Vec<Place> {
    let mut scored = Vec::new();
    for file in ranked.iter().filter(|file| file.score > 0.0) {
        if file.definitions.is_empty() {
            scored.push((
                file.score,
                Place {
                    path: file.path.clone(),
                    name: None,
                },
            ));
        }
        for (position, (score, name)) in file
            .definitions
            .iter()
            .take(MAX_PLACES_PER_FILE)
            .enumerate()
        {
            let gap_to_best = file.best_function_score() - score;
            let score = file.score - 0.6 * gap_to_best - 0.03 * position as f64;
            scored.push((score, Place::new(&file.path, name)));
        }
    }
    scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    scored
        .into_iter()
        .take(MAX_PLACES)
        .map(|(_, place)| place)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_clue_leads_to_its_function() {
        let cart = "def add(item):\n    pass\ndef total():\n    raise ValueError('the price is missing')\n";
        let (_folder, tree) = crate::tree_of(&[
            ("examples/cart.py", cart),
            ("shop/cart.py", cart),
            (
                "shop/tax.py",
                "def rate():\n    pass\ndef round_up(amount):\n    pass\n",
            ),
            ("tests/test_cart.py", cart),
        ]);
        let table = [
            ("Rounding of amounts is wrong", "shop/tax.py", "round_up"),
            ("`rate` is wrong", "shop/tax.py", "rate"),
            (
                "Crash\nValueError: the price is missing",
                "shop/cart.py",
                "total",
            ),
            (
                "Crash\nFile \"/x/shop/cart.py\", line 2, in add",
                "shop/cart.py",
                "add",
            ),
        ];
        for (report, path, function) in table {
            let ranked = rank(&Index::default(), &tree, report, &[]);
            assert_eq!(
                best_places(&ranked)[0],
                Place::new(path, function),
                "{report}"
            );
        }
    }
}
