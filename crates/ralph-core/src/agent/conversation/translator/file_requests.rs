//! Asks a model for one file at a time, the code first. Turns each fenced block or patch of its reply into the call that
//! a model with tools would make.

use minijinja::context;
use ralph_guard::{Action, Block, Call, Reply};
use ralph_model::Purpose;
use serde_json::json;

use crate::Result;
use crate::agent::client::{CodeWatcher, StopCondition};
use crate::agent::context::view;
use crate::agent::conversation::{Feedback, FeedbackKind};
use crate::agent::prompt::render;
use crate::agent::tools::Workbench;
use crate::code::locate::file_in_error;
use crate::code::outline::{self, ItemKind};
use crate::code::{self, Query, fence_tag_suits, imports, is_test};
use crate::edit::{self, AnswerForm, Target};
use crate::text::fenced;
use crate::workspace::Snapshot;

/// A model that writes a longer file of the user's again leaves lines out.
const SHORT_FILE_LINES: usize = 30;
/// A script this short is simpler to write again than to edit.
const SHORT_SCRIPT_LINES: usize = 80;
const NO_CHANGE: &str = "NO CHANGE";

/// The files that a step needs from the model, and which of them to ask for next.
pub(crate) struct FileRequests {
    /// The last commit.
    pub head: Snapshot,
    /// The files that the code is likeliest to go in.
    pub files: Vec<String>,
    pub test_file: Option<String>,
    /// The words of the step.
    pub about: String,
    /// Old tests are to be replaced, where a block of tests otherwise only adds its cases.
    pub rewrites_tests: bool,
    /// No check fails yet, so the work may be there already.
    pub may_skip: bool,
    /// The files still to be asked for.
    pub pending: Vec<String>,
    /// What a test looks like in this project, if the runner's own sample is to be shown.
    pub test_shape: Option<String>,
}

impl FileRequests {
    fn file(&self) -> &str {
        self.pending
            .iter()
            .chain(&self.files)
            .chain(&self.test_file)
            .next()
            .map_or("", String::as_str)
    }

    fn adds_tests(&self) -> bool {
        self.purpose() == Purpose::Test && !self.rewrites_tests
    }

    pub(super) fn purpose(&self) -> Purpose {
        if self.files.is_empty() || self.test_file.as_deref() == Some(self.file()) {
            Purpose::Test
        } else {
            Purpose::Code
        }
    }

    pub(super) fn stop_condition(&self) -> StopCondition {
        StopCondition::WholeCode(CodeWatcher::new(self.file(), !self.adds_tests()))
    }

    pub(super) fn are_all_answered(&self) -> bool {
        self.pending.is_empty()
    }

    /// The form of reply that suits the file as it is now.
    fn mode(&self, bench: &Workbench) -> AnswerForm {
        let path = self.file();
        let source = bench.tree.text(path).unwrap_or_default();
        let items = outline::file_items(path, &source);
        let lines = source.lines().count();
        let has_definitions = items
            .iter()
            .any(|item| matches!(item.kind, ItemKind::Function | ItemKind::Container));
        let is_script = items
            .iter()
            .any(|item| item.kind == ItemKind::Statement || item.name == outline::MAIN_GUARD);
        let is_broken = code::new_syntax_error(path, "", &source).is_some();
        let most_lines = if self.head.has(path) {
            SHORT_FILE_LINES
        } else {
            SHORT_SCRIPT_LINES
        };
        match () {
            () if lines <= most_lines
                && bench.seen.contains_all(&source)
                && (is_broken || is_script || !has_definitions) =>
            {
                AnswerForm::Whole
            }
            () if has_definitions && !is_broken => AnswerForm::Definitions,
            () => AnswerForm::Edits,
        }
    }

    /// What to ask for next, with the file if the model has not seen it.
    pub(super) fn instruction(&self, bench: &mut Workbench) -> Result<String> {
        let file = self.file();
        let source = bench
            .tree
            .text(file)
            .filter(|source| !source.trim().is_empty());
        let is_unseen = |source: &&String| {
            !self.adds_tests()
                && !source
                    .lines()
                    .any(|line| line.len() > 12 && bench.seen.contains_all(line))
                && !bench.seen.contains_all(source)
        };
        let mut room = bench.room();
        let shown = source.as_ref().filter(is_unseen).map(|source| {
            view::file(
                file,
                source,
                &Query::new(&self.about),
                &mut room,
                usize::MAX,
            )
        });
        bench.seen.add(shown.as_deref().unwrap_or_default());
        let mode = if self.adds_tests() {
            "tests"
        } else {
            self.mode(bench).name()
        };
        let may_skip =
            source.is_some() && (self.may_skip || self.files.len() > 1) && !self.adds_tests();
        let sample = self
            .test_shape
            .as_ref()
            .filter(|_| self.adds_tests())
            .map(|shape| {
                let imports = imports::needed_for_change(&self.head, &bench.tree);
                fenced(
                    code::fence_tag_for(file),
                    &imports::sample_with_imports(&bench.tree, file, shape, &imports),
                )
            });
        render(
            "fenced",
            context! { shown, file, mode, may_skip, sample, exists => source.is_some() },
        )
    }

    /// The call that does what `action` says, if anything is to be done. Its file joins `answered`.
    pub(super) fn call_for(
        &self,
        action: &Action,
        reply: &Reply,
        bench: &Workbench,
        answered: &mut Vec<String>,
    ) -> Result<Option<Call>, String> {
        let tree = &bench.tree;
        let target = Target {
            tree,
            file: self.file(),
            mode: self.mode(bench),
            other_files: &self.files,
            step_text: &self.about,
            seen: &bench.seen,
        };
        let quoted = |path: &str| {
            shell_words::quote(&format!("./{}", target.resolve_label(path))).into_owned()
        };
        let run = |command: String| Ok(Some(Call::new("run", json!({ "command": command }))));
        let change = match action {
            Action::Delete(path) => return run(format!("rm {}", quoted(path))),
            Action::Move { from, to } => {
                let folder = to.rsplit_once('/').map_or(".", |(folder, _)| folder);
                return run(format!(
                    "mkdir -p {} && mv -n {} {}",
                    quoted(folder),
                    quoted(from),
                    quoted(to)
                ));
            }
            Action::Code(block) if self.adds_tests() && self.is_for_tests(block) => {
                self.add_tests(block, tree, answered)?
            }
            _ => target
                .apply_action(action, answered)?
                .map(|(path, new)| self.with_imports(path, new, tree)),
        };
        let Some((path, new)) = change else {
            // Beside code, a shell block only shows how to use it. Alone, it is a command.
            return match action {
                Action::Code(block) if reply.actions.len() == 1 => {
                    block.script().map_or(Ok(None), run)
                }
                _ => Ok(None),
            };
        };
        answered.push(path.clone());
        Ok(match tree.text(&path) {
            Some(old) if old == new => None,
            Some(old) => Some(Call::new(
                "edit",
                json!({ "path": path, "old": old, "new": new }),
            )),
            None => Some(Call::new("write", json!({ "path": path, "content": new }))),
        })
    }

    /// A new test file that comes beside the code gets its imports too.
    fn with_imports(&self, path: String, new: String, tree: &Snapshot) -> (String, String) {
        if !is_test(&path) || self.head.has(&path) {
            return (path, new);
        }
        let imports = imports::needed_for_change(&self.head, tree);
        let text = imports::with_fixed_imports(tree, &path, &new, &imports);
        (path, text)
    }

    fn is_for_tests(&self, block: &Block) -> bool {
        block
            .path
            .as_deref()
            .map_or(fence_tag_suits(&block.tag, self.file()), is_test)
    }

    fn add_tests(
        &self,
        block: &Block,
        tree: &Snapshot,
        answered: &[String],
    ) -> Result<Option<(String, String)>, String> {
        let path = tree.writable_path(
            block
                .path
                .as_deref()
                .filter(|path| path.contains('/') || tree.has(path))
                .unwrap_or(self.file()),
        )?;
        if answered.contains(&path) || !code::syntax::has_assertion(&path, &block.body) {
            return Ok(None);
        }
        if let Some(error) = code::new_syntax_error(&path, "", &block.body) {
            return Err(format!("The test does not parse: {error}"));
        }
        let test = imports::with_fixed_imports(
            tree,
            &path,
            &block.body,
            &imports::needed_for_change(&self.head, tree),
        );
        let text = edit::text_with_tests_added(tree, &path, &test);
        Ok(Some((path, text)))
    }

    /// Moves on past the files that a reply has `answered` for. The error says why the reply was of no use.
    pub(super) fn mark_answered(&mut self, text: &str, answered: &[String]) -> Result<(), String> {
        // The loop degrades: with no test to be had, the code is still submitted.
        let is_skipped = self.adds_tests() || text.to_uppercase().contains(NO_CHANGE);
        if answered.is_empty() && !is_skipped {
            return Err(format!("It held no code block for `{}`.", self.file()));
        }
        let asked = self.file().to_owned();
        self.pending
            .retain(|path| *path != asked && !answered.contains(path));
        Ok(())
    }

    /// Chooses the file to ask for after a rejection.
    pub(super) fn choose_file_after(&mut self, feedback: &Feedback, tree: &Snapshot) {
        self.may_skip = feedback.kind == FeedbackKind::Doubt;
        if let (FeedbackKind::MissingTest, Some(test_file)) = (feedback.kind, &self.test_file) {
            self.pending = vec![test_file.clone()];
            return;
        }
        let changed = tree.changed_since(&self.head);
        let in_error = file_in_error(tree, &feedback.output).filter(|path| changed.contains(path));
        let named = changed
            .into_iter()
            .find(|path| feedback.text.starts_with(&format!("`{path}`")) && !is_test(path));
        let file = named.or(in_error).or_else(|| self.files.first().cloned());
        self.pending = file.into_iter().collect();
        let turn = usize::from(!self.files.is_empty());
        self.files.rotate_left(turn);
    }
}
