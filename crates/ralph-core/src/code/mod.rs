//! What Ralph knows of languages, and the index and ranking built on that.

mod clues;
pub(crate) mod commands;
mod data;
pub(crate) mod imports;
pub(crate) mod index;
mod interface;
mod key_files;
pub(crate) mod languages;
pub(crate) mod locate;
pub(crate) mod manifests;
pub(crate) mod mentions;
pub(crate) mod mutants;
mod names;
pub(crate) mod outline;
pub(crate) mod output;
pub(crate) mod pages;
pub(crate) mod python_packages;
pub(crate) mod query;
pub(crate) mod rank;
pub(crate) mod references;
pub(crate) mod results;
pub(crate) mod search;
pub(crate) mod secrets;
pub(crate) mod start;
pub(crate) mod suites;
pub(crate) mod syntax;
pub(crate) mod test_errors;
pub(crate) mod test_source;
pub(crate) mod tokens;
pub(crate) mod toolchain;
pub(crate) mod usage;

pub(crate) use data::broken_format;
pub(crate) use index::{Among, Index};
pub(crate) use interface::{new_signatures, without_bodies, without_work};
pub(crate) use names::{
    bodiless, is_result_of, last_word, public_names, stubs, test_cases, without_cases,
};
pub(crate) use query::Query;

pub(crate) use crate::paths::{is_secret, is_test};
use crate::text::{extension, file_name};

pub(crate) struct Language {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Fence tags; the first is the one that prompts use.
    pub tags: &'static [&'static str],
    /// Words in an intent that choose this language.
    pub words: &'static [&'static str],
    pub manifests: &'static [&'static str],
    /// A folder with one of these is a project of its own.
    pub project_files: &'static [&'static str],
    /// Whether the runner of a project also runs the tests of those inside it.
    pub has_workspaces: bool,
    /// Wrong code may well not build, which shows nothing about a test.
    pub is_compiled: bool,
    /// A new project's `.gitignore`.
    pub ignored: &'static str,
    /// Prints `ready` and nothing else, if the toolchain works.
    pub hello: &'static str,
    pub linters: &'static [Linter],
    /// A function's body that does nothing.
    pub hollow_body: &'static str,
    /// The program without which nothing runs, and where to get it.
    pub tool: (&'static str, &'static str),
    pub grammar: fn() -> tree_sitter::Language,
    /// Checks the syntax of `{file}`. Without one, the grammar decides.
    pub syntax: Option<&'static str>,
    /// Runs when the first manifest exists.
    pub build: Option<&'static str>,
    /// The first manifest of a new project, with `{name}` in it.
    pub scaffold: Option<&'static str>,
    /// Where code goes when nothing names a file; `{name}` is the feature.
    pub main_file: &'static str,
    /// A line that only this language starts with.
    pub telltale: &'static str,
    /// The first whose signs are found is used.
    pub runners: &'static [RunnerRow],
    pub queries: &'static syntax::Queries,
    /// What the file at a path means by an `@module` of its own.
    pub resolve: fn(&str, &str) -> Option<references::Target>,
    pub is_public: fn(&outline::Item, &str) -> bool,
}

/// A tool that the project may have settings for. One that is not installed is passed over.
pub(crate) struct Linter {
    pub name: &'static str,
    /// A pattern looked for in the names of the project's top files, and in its manifests.
    pub signs: &'static str,
    pub role: LinterRole,
    /// A checker lists its complaints of `{files}`; a formatter prints `{file}` as it should be.
    pub command: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinterRole {
    Formats,
    /// It reads only the files that it is given.
    ChecksFiles,
    ChecksProject,
}

pub(crate) struct RunnerRow {
    pub name: &'static str,
    /// A pattern looked for in the manifests, the first test files and the intent.
    pub signs: &'static str,
    /// Succeeds if the runner is installed.
    pub probe: &'static str,
    /// `{report}` is a JUnit file to write, `{files}` every test file, `{file}` one of them and `{stem}` its bare name.
    pub all: &'static str,
    pub one: &'static str,
    /// The arguments that narrow `one` to the cases of these names, which are plain words.
    pub select: Option<fn(&[String]) -> String>,
    /// A generated test's path; `{tests}` is the folder where the project keeps them.
    pub test_file: &'static str,
    /// What a test file looks like, for the prompt.
    pub shape: &'static str,
}

pub(crate) fn of_path(path: &str) -> Option<&'static Language> {
    let ending = extension(path);
    languages::ALL
        .into_iter()
        .find(|language| language.extensions.contains(&ending))
}

pub(crate) fn of_tag(tag: &str) -> Option<&'static Language> {
    languages::ALL
        .into_iter()
        .find(|language| language.tags.contains(&tag))
}

/// The fence tag for a file.
pub(crate) fn tag_for(path: &str) -> &str {
    of_path(path).map_or(extension(path), |language| language.tags[0])
}

/// Whether a fence's tag allows its block to be the file at `path`.
pub(crate) fn tag_suits(tag: &str, path: &str) -> bool {
    match (of_tag(tag), of_path(path)) {
        (Some(tagged), Some(own)) => tagged.tool.0 == own.tool.0,
        (Some(_), None) => extension(path).is_empty() && file_name(path) != "Makefile",
        (None, Some(_)) => matches!(tag, "" | "code"),
        (None, None) => {
            !matches!(tag, "console" | "output")
                && (tag == extension(path) || !is_source(&format!("a.{tag}")))
        }
    }
}

/// Code, in a language that Ralph knows or not.
pub(crate) fn is_source(path: &str) -> bool {
    of_path(path).is_some() || crate::paths::is_code(path)
}

/// What the grammar or the file's format says against `new`, if it said nothing against `old`.
pub(crate) fn new_syntax_error(path: &str, old: &str, new: &str) -> Option<String> {
    let Some(language) = of_path(path) else {
        return broken_format(path, old, new);
    };
    let line = outline::first_error(language, new)?;
    if outline::first_error(language, old).is_some() {
        return None;
    }
    Some(format!(
        "line {line}: {}",
        new.lines().nth(line - 1).unwrap_or_default()
    ))
}
