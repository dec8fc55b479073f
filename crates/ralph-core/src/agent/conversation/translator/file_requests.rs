//! Asks a model without tools for one file at a time, the code first.
//!
//! Each fenced block or patch of a reply becomes the call that a model with tools would make.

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

/// A longer file of the user's is never asked for whole, since a model would leave lines out.
const SHORT_FILE_LINES: usize = 30;
/// The same limit for a file that is not committed yet. A short script is simpler to write again than to edit.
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
    /// Whether a block of tests replaces the old tests. Otherwise, it only adds its cases.
    pub rewrites_tests: bool,
    /// Whether the model may answer "NO CHANGE". The work may be there already if no check fails.
    pub may_skip: bool,
    /// The files still to be asked for.
    pub pending: Vec<String>,
    /// What a test looks like in this project, if the runner's own sample is to be shown.
    pub test_shape: Option<String>,
}

impl FileRequests {
    /// The file that is being asked for.
    fn current_file(&self) -> &str {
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
        if self.files.is_empty() || self.test_file.as_deref() == Some(self.current_file()) {
            Purpose::Test
        } else {
            Purpose::Code
        }
    }

    pub(super) fn stop_condition(&self) -> StopCondition {
        let file = self.current_file();
        let watcher = if self.adds_tests() {
            CodeWatcher::for_one_block(file)
        } else {
            CodeWatcher::for_several_blocks(file)
        };
        StopCondition::WholeCode(watcher)
    }

    pub(super) fn are_all_answered(&self) -> bool {
        self.pending.is_empty()
    }

    /// The form of reply that suits the file as it is now.
    fn answer_form(&self, workbench: &Workbench) -> AnswerForm {
        let path = self.current_file();
        let source = workbench.tree.text(path).unwrap_or_default();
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
        let can_be_rewritten = lines <= most_lines && workbench.seen.contains_all(&source);
        if can_be_rewritten && (is_broken || is_script || !has_definitions) {
            AnswerForm::Whole
        } else if has_definitions && !is_broken {
            AnswerForm::Definitions
        } else {
            AnswerForm::Edits
        }
    }

    /// The message that asks for the next file. It shows that file if the model has not seen it.
    pub(super) fn instruction(&self, workbench: &mut Workbench) -> Result<String> {
        let file = self.current_file();
        let source = workbench.tree.text(file).unwrap_or_default();
        let exists = !source.trim().is_empty();
        let mut shown = None;
        if exists && !self.adds_tests() && !has_seen_any_of(workbench, &source) {
            let query = Query::new(&self.about);
            let mut room = workbench.result_allowance();
            shown = Some(view::file(file, &source, &query, &mut room, usize::MAX));
        }
        workbench.seen.add(shown.as_deref().unwrap_or_default());
        let mode = if self.adds_tests() {
            "tests"
        } else {
            self.answer_form(workbench).name()
        };
        let may_skip = exists && (self.may_skip || self.files.len() > 1) && !self.adds_tests();
        let sample = self.sample_test(&workbench.tree);
        render(
            "fenced",
            context! { shown, file, mode, may_skip, sample, exists },
        )
    }

    /// The runner's sample of a test, with the imports for this change. `None` unless a new test is asked for.
    fn sample_test(&self, tree: &Snapshot) -> Option<String> {
        if !self.adds_tests() {
            return None;
        }
        let shape = self.test_shape.as_ref()?;
        let file = self.current_file();
        let imports = imports::needed_for_change(&self.head, tree);
        let sample = imports::sample_with_imports(tree, file, shape, &imports);
        Some(fenced(code::fence_tag_for(file), &sample))
    }

    /// The call that does what `action` says, if anything is to be done. The action's file is added to `answered`.
    pub(super) fn call_for(
        &self,
        action: &Action,
        reply: &Reply,
        workbench: &Workbench,
        answered: &mut Vec<String>,
    ) -> Result<Option<Call>, String> {
        let tree = &workbench.tree;
        let target = Target {
            tree,
            file: self.current_file(),
            mode: self.answer_form(workbench),
            other_files: &self.files,
            step_text: &self.about,
            seen: &workbench.seen,
        };
        let change = match action {
            Action::Delete(path) => {
                let command = format!("rm {}", shell_path(&target, path));
                return Ok(Some(run_call(command)));
            }
            Action::Move { from, to } => {
                return Ok(Some(run_call(move_command(&target, from, to))));
            }
            Action::Code(block) if self.adds_tests() && self.is_for_tests(block) => {
                self.add_tests(block, tree, answered)?
            }
            _ => target
                .apply_action(action, answered)?
                .map(|(path, new)| self.with_imports(path, new, tree)),
        };
        let Some((path, new)) = change else {
            // A shell block beside code only shows how to use the code. A shell block alone is a command.
            return match action {
                Action::Code(block) if reply.actions.len() == 1 => Ok(block.script().map(run_call)),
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

    /// Fixes the imports of a new test file that the model sent along with the code.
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
            .map_or(fence_tag_suits(&block.tag, self.current_file()), is_test)
    }

    /// The path of the test file, and its text with the cases of `block` added.
    fn add_tests(
        &self,
        block: &Block,
        tree: &Snapshot,
        answered: &[String],
    ) -> Result<Option<(String, String)>, String> {
        let path = match &block.path {
            Some(label) if label.contains('/') || tree.has(label) => label,
            _ => self.current_file(),
        };
        let path = tree.writable_path(path)?;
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
        // If the model writes no test, the code is still submitted.
        let is_skipped = self.adds_tests() || text.to_uppercase().contains(NO_CHANGE);
        if answered.is_empty() && !is_skipped {
            return Err(format!(
                "It held no code block for `{}`.",
                self.current_file()
            ));
        }
        let asked = self.current_file().to_owned();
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
        // After the next rejection, another file is tried.
        if !self.files.is_empty() {
            self.files.rotate_left(1);
        }
    }
}

/// Whether the model has seen all of `source`, or any line of it that is too long to match by chance.
fn has_seen_any_of(workbench: &Workbench, source: &str) -> bool {
    let mut long_lines = source.lines().filter(|line| line.len() > 12);
    long_lines.any(|line| workbench.seen.contains_all(line)) || workbench.seen.contains_all(source)
}

fn run_call(command: String) -> Call {
    Call::new("run", json!({ "command": command }))
}

fn move_command(target: &Target, from: &str, to: &str) -> String {
    let folder = to.rsplit_once('/').map_or(".", |(folder, _)| folder);
    format!(
        "mkdir -p {} && mv -n {} {}",
        shell_path(target, folder),
        shell_path(target, from),
        shell_path(target, to)
    )
}

/// The path that the model means by `label`, quoted for a shell.
fn shell_path(target: &Target, label: &str) -> String {
    shell_words::quote(&format!("./{}", target.resolve_label(label))).into_owned()
}
