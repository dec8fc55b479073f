//! A suite is a test runner applied to one folder of a project. This file gives a suite's files and commands.
//!
//! `detect.rs` finds a project's suites, and `placement.rs` chooses the file for a new test.

mod detect;
mod placement;

pub(super) use detect::{detect_suite, other_suites};

use super::pages::playwright::{self, PageTests};
pub(crate) use crate::code::languages::holds_tests;
use crate::code::languages::javascript::JAVASCRIPT;
use crate::code::languages::{Language, language_of};
pub(crate) use crate::code::paths::folder_of;
use crate::code::paths::folders_above;
use crate::code::runners::SelectCases;
use crate::text::stem;
use crate::workspace::Snapshot;

/// The commands have the placeholders that [`Runner`](crate::code::runners::Runner) describes.
#[derive(Clone, Default)]
pub(crate) struct Suite {
    /// The runner's name, or the custom command.
    pub name: String,
    /// Where the suite runs: empty, or ending in `/`.
    pub folder: String,
    pub language: Option<&'static Language>,
    /// A command that succeeds if the runner is installed.
    pub probe: String,
    pub(super) suite_command: String,
    /// `None` if single files cannot be run.
    pub(super) file_command: Option<String>,
    pub(super) select_cases: Option<SelectCases>,
    /// The template for the path of a new test file.
    pub(super) test_file: Option<String>,
    /// What a test looks like, for the prompt.
    pub sample_test: String,
    /// Where the user's own command writes a JUnit report.
    pub junit_path: Option<String>,
    /// The command is the user's or the Makefile's. It runs even if Ralph sees no test files.
    pub is_custom: bool,
    /// Tells the project's Playwright tests apart, so that other suites leave them out.
    pub(super) page_tests: Option<PageTests>,
    /// This is Playwright's suite.
    pub drives_pages: bool,
}

impl Suite {
    pub(super) fn for_page_tests(page_tests: PageTests) -> Self {
        let command = playwright::test_command();
        Self {
            name: "playwright".to_owned(),
            language: Some(&JAVASCRIPT),
            probe: "command -v playwright".to_owned(),
            suite_command: format!("{command} {{files}}"),
            file_command: Some(format!("{command} {{file}}")),
            test_file: Some(page_tests.test_file().to_owned()),
            sample_test: playwright::SAMPLE_TEST.to_owned(),
            page_tests: Some(page_tests),
            drives_pages: true,
            ..Self::default()
        }
    }

    /// The suite's name and folder, for a message.
    pub(crate) fn title(&self) -> String {
        if self.folder.is_empty() {
            format!("`{}`", self.name)
        } else {
            format!("`{}` in {}", self.name, self.folder)
        }
    }

    /// Whether the file at `path` is in this suite's folder and language. It need not be a test.
    pub(super) fn covers(&self, path: &str) -> bool {
        let (Some(file_language), Some(language)) = (language_of(path), self.language) else {
            return false;
        };
        let is_a_page_test = self.page_tests.is_some_and(|tests| tests.has(path));
        path.starts_with(&self.folder)
            && file_language.has_same_tool(language)
            && is_a_page_test == self.drives_pages
    }

    /// The test files that this suite runs.
    pub(crate) fn files<'a>(&self, tree: &'a Snapshot) -> Vec<&'a str> {
        let runs_inner_projects = self
            .language
            .is_some_and(|language| language.has_workspaces);
        tree.paths()
            .filter(|path| holds_tests(path) && self.covers(path))
            .filter(|path| runs_inner_projects || project_folder(tree, path) == self.folder)
            .collect()
    }

    /// The command that runs all of this suite's tests, or `None` if there are none.
    /// It leaves out the folders of `others`, which have their own commands.
    pub(super) fn command(&self, tree: &Snapshot, others: &[Suite]) -> Option<String> {
        let files = self.files(tree);
        // A compiled project's runner may find tests in files that Ralph does not take for test files.
        let is_a_compiled_project = self.language.is_some_and(|language| {
            language.is_compiled && tree.has(&format!("{}{}", self.folder, language.manifests[0]))
        });
        if files.is_empty() && !self.is_custom && !is_a_compiled_project {
            return None;
        }
        let files: Vec<String> = files
            .iter()
            .map(|path| quote_path(&path[self.folder.len()..]))
            .collect();
        let mut ignored = String::new();
        for other in others {
            if let Some(inner_folder) = other.folder.strip_prefix(&self.folder)
                && !inner_folder.is_empty()
            {
                ignored += &format!(" --ignore={}", quote_path(inner_folder));
            }
        }
        let command = self
            .suite_command
            .replace("{files}", &files.join(" "))
            .replace("{ignored}", &ignored);
        Some(self.in_folder(&command))
    }

    /// The command that runs the tests in one file.
    pub(crate) fn command_for(&self, path: &str) -> Option<String> {
        Some(self.in_folder(&self.filled_file_command(path)?))
    }

    /// [`Self::command_for`] as a person would type it, without the parts that make Ralph's report.
    pub(crate) fn plain_command_for(&self, path: &str) -> Option<String> {
        let script = self.filled_file_command(path)?;
        // The runner's call comes last, except for a line that joins its reports and returns its status.
        let line = script
            .lines()
            .rfind(|line| !line.starts_with("status="))
            .unwrap_or(&script);
        let call = line.rsplit("; ").next().unwrap_or(line);
        let words: Vec<&str> = call
            .split(' ')
            .filter(|word| !is_report_option(word))
            .collect();
        let command = words.join(" ");
        if self.folder.is_empty() {
            Some(command)
        } else {
            Some(format!("cd {} && {command}", quote_path(&self.folder)))
        }
    }

    /// The arguments that narrow [`Self::command_for`] to the cases of these names, if the runner can do that.
    pub(crate) fn select_arguments(&self, names: &[String]) -> Option<String> {
        if names.is_empty() {
            return None;
        }
        if self.drives_pages {
            return playwright::select_titles(names);
        }
        if !names.iter().all(|name| needs_no_quotes(name)) {
            return None;
        }
        self.select_cases.map(|select| select(names))
    }

    fn filled_file_command(&self, path: &str) -> Option<String> {
        let template = self.file_command.as_ref()?;
        Some(fill_file_placeholders(
            template,
            path.strip_prefix(&self.folder)?,
        ))
    }

    /// Makes `command` run in the suite's folder, where it finds that project's modules and programs.
    fn in_folder(&self, command: &str) -> String {
        if self.folder.is_empty() {
            return command.to_owned();
        }
        let folder = quote_path(&self.folder);
        let variables = "PYTHONPATH=$PWD:$PWD/src:$PYTHONPATH PATH=$PWD/node_modules/.bin:$PATH";
        format!("cd {folder} && export {variables} || exit\n{command}")
    }
}

fn is_report_option(word: &str) -> bool {
    ["{report}", "--json", "reporter="]
        .iter()
        .any(|part| word.contains(part))
}

fn needs_no_quotes(name: &str) -> bool {
    name.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// `path` as one shell word, which no program takes for an option.
pub(super) fn quote_path(path: &str) -> String {
    let prefix = if path.starts_with('-') { "./" } else { "" };
    shell_words::quote(&format!("{prefix}{path}")).into_owned()
}

/// Fills `{file}` and `{stem}` in a command. A path that itself has such a placeholder is left as it is.
pub(crate) fn fill_file_placeholders(template: &str, path: &str) -> String {
    let pieces: Vec<String> = template
        .split("{file}")
        .map(|piece| piece.replace("{stem}", &quote_path(stem(path))))
        .collect();
    pieces.join(&quote_path(path))
}

/// The nearest folder above `path` that is a project in the file's language. It is empty for the top folder.
fn project_folder<'a>(tree: &Snapshot, path: &'a str) -> &'a str {
    let Some(language) = language_of(path) else {
        return "";
    };
    folders_above(path)
        .find(|folder| {
            language
                .project_files
                .iter()
                .any(|name| tree.has(&format!("{folder}{name}")))
        })
        .unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_is_one_argument_of_a_command() {
        let table = [
            ("tests/a.py", "run tests/a.py a"),
            ("my tests/a.py", "run 'my tests/a.py' a"),
            ("-a.py", "run ./-a.py ./-a"),
            ("{stem}/a.py", "run {stem}/a.py a"),
        ];
        for (path, expected) in table {
            assert_eq!(fill_file_placeholders("run {file} {stem}", path), expected);
        }
    }

    #[test]
    fn a_persons_command_has_no_report() {
        let table = [
            ("", "a.test.js", "node --test a.test.js"),
            (
                "web/",
                "web/a.test.js",
                "cd web/ && jest --ci --runTestsByPath a.test.js",
            ),
            (
                "",
                "ATest.java",
                "gradle --offline --no-daemon test --tests '*'ATest",
            ),
        ];
        let (_folder, tree) =
            crate::tree_of(&[("web/package.json", r#""jest""#), ("build.gradle", "")]);
        for (folder, path, expected) in table {
            let suite = detect_suite(&tree, folder, language_of(path).unwrap(), "").unwrap();
            assert_eq!(suite.plain_command_for(path).unwrap(), expected);
        }
    }

    #[test]
    fn only_cases_with_plain_names_are_selected() {
        let table: [(&[&str], Option<&str>); 3] = [
            (&["test_a", "test_b"], Some(" -k test_a -k test_b")),
            (&["test_a", "test b"], None),
            (&[], None),
        ];
        let (_folder, tree) = crate::tree_of(&[]);
        let suite = detect_suite(&tree, "", language_of("a.py").unwrap(), "").unwrap();
        for (names, expected) in table {
            let names: Vec<String> = names.iter().map(ToString::to_string).collect();
            assert_eq!(suite.select_arguments(&names).as_deref(), expected);
        }
    }
}
