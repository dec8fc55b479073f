//! One file for each language. To add a language, write its file and list it in [`ALL`].

pub(super) mod c;
pub(super) mod csharp;
pub(super) mod go;
pub(super) mod java;
pub(super) mod javascript;
pub(super) mod php;
pub(super) mod python;
pub(super) mod ruby;
pub(super) mod rust;
pub(super) mod shell;
mod typescript;

pub(super) mod fence_tags;
mod queries;

use queries::Queries;

use super::paths::folder_of;
use crate::paths::{is_code, is_test, is_under};
use crate::text::{extension, file_name};

/// If a project has the manifests of two languages, the one that is listed later is its main language.
pub(crate) static ALL: &[&Language] = &[
    &c::CPP,
    &c::C,
    &csharp::CSHARP,
    &java::JAVA,
    &php::PHP,
    &ruby::RUBY,
    &python::PYTHON,
    &javascript::JAVASCRIPT,
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &rust::RUST,
    &go::GO,
    &shell::SHELL,
];

pub(crate) struct Language {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// The tags of a Markdown fence that mean this language. Prompts use the first.
    pub fence_tags: &'static [&'static str],
    /// The words by which an intent chooses this language.
    pub intent_words: &'static [&'static str],
    /// The files that show that a project is in this language. The first is the main manifest.
    pub manifests: &'static [&'static str],
    /// A folder with one of these files is a project of its own.
    pub project_files: &'static [&'static str],
    /// Whether a project's test runner also runs the tests of the projects inside it.
    pub has_workspaces: bool,
    /// In a compiled language a mutant may fail to build, which shows nothing about the tests.
    pub is_compiled: bool,
    /// A new project's `.gitignore`.
    pub gitignore: &'static str,
    /// A command that prints `ready` and nothing else, if the toolchain works.
    pub smoke_test: &'static str,
    pub linters: &'static [Linter],
    /// A function body that does nothing.
    pub empty_body: &'static str,
    /// The program that the language needs, and a hint on how to install it.
    pub tool: (&'static str, &'static str),
    pub grammar: fn() -> tree_sitter::Language,
    /// A command that checks the syntax of `{file}`. Without one, the grammar checks it.
    pub syntax_check: Option<&'static str>,
    /// The command that builds a project that has the main manifest.
    pub build: Option<&'static str>,
    /// The main manifest of a new project. `{name}` is the project's name.
    pub new_manifest: Option<&'static str>,
    /// Where code goes when nothing names a file. `{name}` is the feature.
    pub main_file: &'static str,
    /// A pattern for a line that no other language has.
    pub distinctive_line: &'static str,
    /// Its tree-sitter queries.
    pub queries: &'static Queries,
    /// Resolves an import of `module` in the file `importer` to candidate paths. `None` if it is not a project file.
    pub resolve_import: fn(importer: &str, module: &str) -> Option<ImportTarget>,
    /// Whether other files may use a declaration.
    pub is_public: fn(&Declaration) -> bool,
}

impl Language {
    /// Languages with one tool share their test runners, as JavaScript and TypeScript do.
    pub(super) fn has_same_tool(&self, other: &Self) -> bool {
        self.tool == other.tool
    }

    /// Whether the language's tool finds the tests by itself, wherever they are in the source.
    /// Go and Rust do so, and they are the languages that cannot start without a manifest.
    pub(super) fn has_tests_in_source(&self) -> bool {
        self.new_manifest.is_some()
    }

    pub(super) fn has_extension_of(&self, path: &str) -> bool {
        self.extensions.contains(&extension(path))
    }
}

/// The files that an import may mean.
pub(crate) struct ImportTarget {
    /// The likeliest first.
    pub candidates: Vec<String>,
    /// False if the import may just as well mean an installed package.
    pub is_local: bool,
}

/// What a language needs to know to tell whether an item of a file is public.
pub(crate) struct Declaration<'a> {
    /// Without the name of its class.
    pub name: &'a str,
    /// The first line, without comments or attributes.
    pub signature: &'a str,
    pub is_function_or_class: bool,
}

/// A linter or formatter. It runs only if the project has settings for it, and it is installed.
pub(crate) struct Linter {
    pub name: &'static str,
    /// A pattern that detects such settings, in the names of the files in the project's root or in its manifests.
    pub signs: &'static str,
    pub role: LinterRole,
    /// A checker lists its complaints about `{files}`. A formatter prints `{file}` as it should be.
    pub command: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinterRole {
    Formats,
    /// Reads only the files that it is given.
    ChecksFiles,
    /// Reads the whole project.
    ChecksProject,
}

/// The language of the file at `path`, by its extension.
pub(crate) fn language_of(path: &str) -> Option<&'static Language> {
    let ending = extension(path);
    ALL.iter()
        .copied()
        .find(|language| language.extensions.contains(&ending))
}

/// Whether the file is code, even in a language that is not in [`ALL`].
pub(crate) fn is_source(path: &str) -> bool {
    language_of(path).is_some() || is_code(path)
}

/// Whether a runner would look for test cases in this file. The helpers and data of tests hold none.
pub(crate) fn holds_tests(path: &str) -> bool {
    if !is_test(path) || language_of(path).is_none() {
        return false;
    }
    let name = file_name(path);
    let is_named_as_a_test = is_test(name) && name != "test_helper.rb";
    // JavaScript's runners take every script in these folders.
    let is_a_script =
        matches!(extension(path), "js" | "cjs" | "mjs") && is_under(path, &["test", "__tests__"]);
    let is_a_helper = name.starts_with('_') || is_under(path, &["fixtures", "support", "helpers"]);
    // In Rust and C, each file directly under `tests/` is a test program.
    let is_a_program = matches!(extension(path), "rs" | "c" | "cc" | "cpp")
        && folder_of(path).rsplit('/').nth(1) == Some("tests");
    is_named_as_a_test || (is_a_script && !is_a_helper) || is_a_program
}

#[cfg(test)]
mod tests {
    use crate::code::outline::{file_items, flatten};
    use crate::code::{mutants, syntax, test_case_names};

    #[test]
    fn each_language_has_an_outline_and_changed_functions() {
        let table = [
            (
                "a.c",
                "#include <a.h>\nstatic int *twice(int n) { return n * 2; }\n",
                "twice",
            ),
            (
                "a.cpp",
                "namespace a {\nclass B {\n  int twice(int n) { return n * 2; }\n};\n}\n",
                "a.B.twice",
            ),
            (
                "A.cs",
                "using B;\nclass A {\n  public int Twice(int n) { return n * 2; }\n}\n",
                "A.Twice",
            ),
            (
                "A.java",
                "package b;\nclass A {\n  int twice(int n) { return n * 2; }\n}\n",
                "A.twice",
            ),
            (
                "a.php",
                "<?php\nclass A {\n  function twice($n) { return $n * 2; }\n}\n",
                "A.twice",
            ),
            (
                "a.rb",
                "require 'b'\nmodule A\n  def self.twice(n)\n    n * 2\n  end\nend\n",
                "A.twice",
            ),
        ];
        for (path, source, name) in table {
            let items = file_items(path, source);
            assert_eq!(flatten(&items).pop().unwrap().0, name, "{path}");
            assert_eq!(
                mutants::find_changes(path, &source.replace('2', "3"), source)[0].name,
                name,
                "{path}"
            );
            assert_eq!(
                syntax::find_marks(path, source, &["operator"]).len(),
                1,
                "{path}"
            );
        }
    }

    #[test]
    fn each_framework_has_test_cases_that_assert() {
        let table = [
            (
                "ATest.java",
                "class ATest {\n  @Test\n  void adds() { assertEquals(1, 1); }\n}\n",
                "adds",
            ),
            (
                "ATests.cs",
                "class ATests {\n  [Fact]\n  public void Adds() { Assert.Equal(1, 1); }\n}\n",
                "Adds",
            ),
            (
                "ATest.php",
                "<?php\nclass ATest {\n  function testAdds() { $this->assertSame(1, 1); }\n}\n",
                "testAdds",
            ),
            (
                "a_test.rb",
                "class ATest\n  def test_adds\n    assert_equal 1, 1\n  end\nend\n",
                "test_adds",
            ),
            (
                "a_spec.rb",
                "RSpec.describe A do\n  it 'adds' do\n    expect(1).to eq 1\n  end\nend\n",
                "adds",
            ),
        ];
        for (path, source, name) in table {
            assert_eq!(test_case_names(path, source), [name], "{path}");
            assert!(
                crate::code::is_test(path) && syntax::has_assertion(path, source),
                "{path}"
            );
        }
    }

    #[test]
    fn helpers_and_data_hold_no_tests() {
        let table = [
            ("tests/test_a.py", true),
            ("tests/conftest.py", false),
            ("tests/test_a.json", false),
            ("test/a.js", true),
            ("test/helpers/a.js", false),
            ("test/test_helper.rb", false),
            ("tests/a.rs", true),
            ("tests/common/mod.rs", false),
        ];
        for (path, expected) in table {
            assert_eq!(super::holds_tests(path), expected, "{path}");
        }
    }
}
