//! The user's scorer: which files belong to it, and running it.
//! The model can neither see nor change those files, and the scorer always runs with the user's version of them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{CheckResult, Checker, build};
use crate::code::is_source;
use crate::intent::named_paths;
use crate::text::one_line;
use crate::workspace::{Change, Snapshot};
use crate::{Intent, Result};

/// How many of the scorer's `MISS` lines the model is shown.
const MAX_MISSES: usize = 2;

#[derive(Clone)]
pub(crate) struct Scorer {
    command: String,
    /// The scorer's files in the project.
    pub files: Vec<String>,
    /// A tree that holds the user's version of `files`.
    original: Snapshot,
}

/// The scorer's files, as they are found in the user's checkout.
pub(crate) struct ScorerFiles {
    command: String,
    /// Relative to the project.
    inside: Vec<String>,
    pub outside: Vec<PathBuf>,
}

impl ScorerFiles {
    /// Finds the first script that `command` names, and the data files that the command or that script names.
    pub(crate) fn find(folder: &Path, command: &str, intent: &Intent) -> Self {
        let command = command.replace(&format!("{}/", folder.display()), "./");
        let demands = intent.requirements_and_constraints();
        let mut named = files_in_command(folder, &command, &demands);
        let script = named
            .iter()
            .find_map(|path| Some((path.clone(), crate::read_text(path).ok()?)));
        let mut files = Vec::new();
        if let Some((script, text)) = script {
            for name in named_paths(&text) {
                named.push(script.with_file_name(&name));
                named.push(folder.join(name));
            }
            files.push(script);
        }
        files.extend(named.into_iter().filter(|path| is_data(path, &demands)));

        let mut inside = Vec::new();
        let mut outside = Vec::new();
        for path in files.iter().filter_map(|path| path.canonicalize().ok()) {
            match path.strip_prefix(folder) {
                Ok(relative) => inside.push(relative.to_string_lossy().into_owned()),
                Err(_) => outside.push(path),
            }
        }
        Self {
            command,
            inside,
            outside,
        }
    }

    /// The files to hide from the model, from the repository's root. A file that an example uses stays visible.
    pub(crate) fn hidden_paths(&self, intent: &Intent, prefix: &str) -> Vec<String> {
        let mut hidden = Vec::new();
        for path in &self.inside {
            let mut examples = intent.examples();
            if !examples.any(|example| example.command.contains(path.as_str())) {
                hidden.push(format!("{prefix}{path}"));
            }
        }
        hidden
    }

    /// Reads the files from the checkout at `folder`.
    pub(crate) fn load(self, folder: &Path, base: &Snapshot) -> Result<Scorer> {
        let contents = self
            .inside
            .iter()
            .map(|path| Ok((path.clone(), Change::from_disk(&folder.join(path))?)))
            .collect::<Result<_>>()?;
        Ok(Scorer {
            original: base.with_revealed(&self.inside).with_changes(contents)?,
            command: self.command,
            files: self.inside,
        })
    }
}

/// The existing files among the words of `command`. If the intent names just one source file, that file
/// is the code to be scored, and is left out.
fn files_in_command(folder: &Path, command: &str, demands: &str) -> Vec<PathBuf> {
    let mut sources = named_paths(demands);
    sources.retain(|path| is_source(path));
    let mut words = shell_words::split(command).unwrap_or_default();
    words.retain(|word| sources != [word.trim_start_matches("./")]);
    let paths = words.iter().map(|word| folder.join(word));
    paths.filter(|path| path.is_file()).collect()
}

/// A file that the intent names belongs to the work, and not to the scorer.
fn is_data(path: &Path, demands: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.is_file() && !is_source(&path.to_string_lossy()) && !demands.contains(&*name)
}

/// Runs the scorer on `tree`. The result passes if it has a score. Without a scorer it has none.
pub(crate) fn run(checker: &mut Checker, tree: &Snapshot) -> Result<Rc<CheckResult>> {
    let Some(scorer) = checker.scorer.clone() else {
        return Ok(Rc::default());
    };
    checker.cached(tree, "score", |checker| {
        let files = scorer.files.iter().map(String::as_str);
        let with_scorer = tree
            .with_revealed(&scorer.files)
            .with_files_from(&scorer.original, files)?;
        build::enter_built(checker, &with_scorer)?;
        let time = checker.settings().test_time;
        let outcome = checker.executor.run_with_services(&scorer.command, time)?;
        let mut result = CheckResult::from_outcome("The scorer", outcome);
        result.passed = result.score().is_some();
        result.failure = summarize(&result);
        Ok(result)
    })
}

/// Passes if the score is at least `target`. The output is only the summary, since the rest may give answers away.
pub(super) fn run_with_target(
    checker: &mut Checker,
    tree: &Snapshot,
    target: f64,
) -> Result<Rc<CheckResult>> {
    let mut result = Rc::unwrap_or_clone(run(checker, tree)?);
    result.passed = result.score().is_some_and(|score| score >= target);
    result.output = result.failure.clone();
    Ok(Rc::new(result))
}

/// All that the model learns of a scorer's output: the score and the first misses.
fn summarize(result: &CheckResult) -> String {
    let mut lines = vec![match result.score() {
        Some(score) => format!("The score is {score}."),
        None => "The scorer gave no score: the code fails to load or run.".to_owned(),
    }];
    let misses = result
        .output
        .lines()
        .filter(|line| line.starts_with("MISS"));
    lines.extend(misses.take(MAX_MISSES).map(|line| one_line(line, 300)));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_learns_only_the_score_and_two_misses() {
        let table = [
            ("answer: 42\n0.5", "The score is 0.5."),
            (
                "MISS a\nMISS b\nMISS c\n0",
                "The score is 0.\nMISS a\nMISS b",
            ),
            (
                "Traceback",
                "The scorer gave no score: the code fails to load or run.",
            ),
        ];
        for (output, summary) in table {
            let result = CheckResult {
                output: output.to_owned(),
                ..CheckResult::default()
            };
            assert_eq!(summarize(&result), summary);
        }
    }
}
