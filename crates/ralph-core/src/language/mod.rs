//! A language is a row of data: how to detect, check, build, test and outline it.

pub(crate) mod outline;
pub(crate) mod references;
pub(crate) mod results;
mod rows;
pub(crate) mod toolchain;

use rows::LANGUAGES;

use crate::edit::mend::Mend;
use crate::text::{extension, file_name, regex};

pub(crate) struct Language {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Fence tags; the first is the one that prompts use.
    pub tags: &'static [&'static str],
    /// Words in an intent that choose this language.
    pub words: &'static [&'static str],
    pub manifests: &'static [&'static str],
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
    /// The first whose signs are found is used; the last needs none.
    pub runners: &'static [RunnerRow],
    pub references: fn(&str, &str) -> Vec<references::Reference>,
    pub mends: &'static [Mend],
    pub module_form: Option<ModuleForm>,
    /// Takes `{names}` from a file of the project, given as a dotted `{module}` or a relative `{path}`.
    pub import: Option<&'static str>,
    pub program_form: Option<ProgramForm>,
}

/// How a program gets its arguments and its input, in a language where a small model would prompt for them instead.
pub(crate) struct ProgramForm {
    pub first_line: &'static str,
    pub arguments: &'static str,
    pub input: &'static str,
}

/// How a test called `{name}` is begun for a small model.
#[derive(Clone, Copy)]
pub(crate) struct TestForm {
    pub library: Option<&'static str>,
    /// Ends inside the first assertion, at `{command}`.
    pub program: &'static str,
    /// What follows the last assertion.
    pub closing: &'static str,
}

/// How a module that exports by hand is written.
pub(crate) struct ModuleForm {
    /// What an example that loads such a module holds.
    pub loaded_by: &'static str,
    pub function: &'static str,
    pub exports: &'static str,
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
    /// A generated test's path; `{tests}` is the folder where the project keeps them.
    pub test_file: &'static str,
    /// What a test file looks like, for the prompt.
    pub shape: &'static str,
    pub form: Option<TestForm>,
}

pub(crate) fn of_path(path: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.extensions.contains(&extension(path)))
}

pub(crate) fn of_tag(tag: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.tags.contains(&tag))
}

pub(crate) fn all() -> &'static [Language] {
    &LANGUAGES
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
            !matches!(tag, "console" | "output") && (tag == extension(path) || !is_source(&format!("a.{tag}")))
        }
    }
}

/// Code, in a language with a row or without.
pub(crate) fn is_source(path: &str) -> bool {
    const OTHERS: &str = "html css c h cc cpp hpp java kt rb php pl lua swift cs ex exs hs zig sql awk vue svelte tcl";
    of_path(path).is_some() || OTHERS.split(' ').any(|other| other == extension(path))
}

pub(crate) fn is_test(path: &str) -> bool {
    regex!(r"(^|/)(tests?|__tests__|spec)/|(^|/)(test[_-][^/]*|tests?\.\w+)$|[._-](test|spec)\.\w+$").is_match(path)
}

pub(crate) fn is_command(word: &str) -> bool {
    word.starts_with("./")
        || matches!(word, "python" | "sh" | "npm" | "npx" | "make" | "ruby" | "perl" | "java")
        || LANGUAGES.iter().any(|language| language.tool.0 == word)
}

/// Dependencies, build output and caches: never committed, with or without an ignore file.
pub(crate) fn is_leftover(path: &str) -> bool {
    regex!(r"(^|/)(node_modules|\.venv|venv|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.tox|[^/]+\.egg-info|\.DS_Store|\.coverage)(/|$)|^(target|dist|build|coverage)(/|$)|\.(pyc|o|so|class|swp)$").is_match(path)
}

pub(crate) fn is_secret(path: &str) -> bool {
    regex!(r"^(\.env(\.\w+)?|\.netrc|\.npmrc|\.pypirc|id_(rsa|ed25519|ecdsa)|credentials(\.json)?|.*\.(pem|key|p12))$")
        .is_match(file_name(path))
        && !matches!(extension(path), "example" | "sample" | "template")
}
