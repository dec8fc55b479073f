//! The `Brief`: all that a prompt may tell the model. Each child module builds some parts of a prompt from it.

mod intent;
mod progress;
mod project;

use std::rc::Rc;

use super::{AgentsMd, Notes, PlanFile};
use crate::Intent;
use crate::code::suites::Suite;
use crate::code::toolchain::Toolchain;
use crate::code::usage::Usage;
use crate::code::{Index, Query, is_source, is_test, pages, test_case_names};
use crate::state::{Discussion, Question};
use crate::work::{Check, Reproduction, Step};
use crate::workspace::Snapshot;

/// The model searches a project that has more source files than this. It is shown all of a smaller project.
const FEW_FILES: usize = 8;

/// What a run knows at one moment, for making prompts.
pub(crate) struct Brief {
    pub intent: Rc<Intent>,
    /// The commit that the run began from.
    pub base: Snapshot,
    /// The run's last commit.
    pub head: Snapshot,
    pub toolchain: Toolchain,
    pub index: Rc<Index>,
    pub plan: PlanFile,
    pub notes: Notes,
    /// What the user has added while the run was working.
    pub steering: Vec<String>,
    /// The subjects of the project's latest commits, if there are enough to show a style.
    pub commit_subjects: Vec<String>,
    /// The result of running a bug report's code on `base`.
    pub reproduction: Rc<Reproduction>,
    /// The `AGENTS.md` rules, with none marked as sent. Each prompt works on its own copy.
    pub rules: AgentsMd,
    pub questions: Vec<Question>,
    /// Only the coder is told this, so that the second reading stays independent.
    pub discussion: Option<Discussion>,
}

/// The query that finds the code for `step`.
pub(crate) fn query_for(step: &Step, failure: &str) -> Query {
    let mut query = Query::new(&format!("{}\n{}\n{failure}", step.title, step.goal.text));
    for name in definition_names(step) {
        query.require_name(name);
    }
    query
}

/// The names of the definitions that `step` is likely to change.
fn definition_names(step: &Step) -> Vec<&str> {
    step.places
        .iter()
        .filter_map(|place| place.name.as_deref())
        .collect()
}

impl Brief {
    pub(crate) fn usage(&self) -> Usage<'_> {
        Usage {
            tree: &self.head,
            intent: &self.intent,
            toolchain: &self.toolchain,
        }
    }

    /// The files that the examples among `checks` run or import.
    pub(crate) fn files_used_by(&self, checks: &[Check]) -> Vec<String> {
        let used = self.usage().files_used_by(checks);
        used.into_iter().map(|(path, _)| path).collect()
    }

    /// The source files of the last commit, without the tests.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &str> {
        self.head
            .paths()
            .filter(|path| is_source(path) && !is_test(path))
    }

    pub(crate) fn has_code(&self) -> bool {
        self.sources().next().is_some()
    }

    /// Whether the project may have tests. A large project is assumed to, since finding out means reading every file.
    pub(crate) fn may_have_tests(&self) -> bool {
        self.is_large_project()
            || self.head.paths().any(is_test)
            || self.sources().any(|path| self.has_test_cases(path))
    }

    fn has_test_cases(&self, path: &str) -> bool {
        let source = self.head.text(path).unwrap_or_default();
        !test_case_names(path, &source).is_empty()
    }

    pub(crate) fn is_large_project(&self) -> bool {
        self.sources().nth(FEW_FILES).is_some()
    }

    /// The file that a test of the step belongs in; `None` if the project has no way to run one.
    pub(crate) fn test_file_for(&self, step: &Step) -> Option<String> {
        let source = step.files.iter().find(|path| is_code(path))?;
        let names = definition_names(step).join(" ");
        let text = format!("{}\n{}\n{source} {names}", step.title, step.goal.text);
        let nearest = self.index.most_similar_files(
            &self.head,
            &|path| is_test(path) && is_source(path),
            &text,
        );
        self.suite_for(&self.head, &step.files, &step.goal.text)?
            .choose_test_file(&self.head, source, &nearest)
    }

    /// The suite that tests the work which `words` ask for in `files`.
    pub(crate) fn suite_for(
        &self,
        tree: &Snapshot,
        files: &[String],
        words: &str,
    ) -> Option<&Suite> {
        let is_work_on_a_page = files.iter().any(|path| path.ends_with(".html"))
            || pages::page_for_change(tree, files, words).is_some();
        let source = files.iter().find(|path| is_source(path)).or(files.first());
        match self.toolchain.page_suite() {
            Some(suite) if is_work_on_a_page => Some(suite),
            _ => self.toolchain.suite_for(source.map_or("", String::as_str)),
        }
    }
}

/// Whether `path` is source code other than a test. A file with no extension is taken for a script.
fn is_code(path: &str) -> bool {
    (is_source(path) || !path.contains('.')) && !is_test(path)
}
