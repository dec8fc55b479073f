//! Visits every command of a script, however deeply it is nested, and stops at the first refusal.
//!
//! The walk acts like a shell that runs nothing. It follows variables, the working folder and pipes
//! as far as the script's text allows. This file has that state. Each child module adds the methods
//! for one part of the language:
//!
//! - `syntax`: lists, pipelines, loops, conditions and assignments.
//! - `redirect`: redirections and heredocs.
//! - `word`: the expansion of words.
//! - `programs`: one command, once its words are expanded.
//! - `wrappers` and `find`: programs that run other programs.

mod find;
mod programs;
mod redirect;
mod syntax;
mod word;
mod wrappers;

use std::collections::HashMap;

use super::path::{self, Change};
use super::value::{DOWNLOADED, PROJECT};
use super::{SedDialect, parse};
use crate::refusal::{Result, refuse};

const MAX_DEPTH: usize = 8;
const MAX_COMMANDS: usize = 2000;
/// Bounds the work, since loops and variables can make the walk read a short script many times over.
const MAX_BYTES_READ: usize = 512 * 1024;

/// What a script does, as far as the walk can tell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Effects {
    pub may_change_files: bool,
    /// It names a file of the project to delete or write over.
    pub overwrites: bool,
    /// It starts a process in the background.
    pub detaches: bool,
}

/// The state that a subshell inherits, and cannot change for its parent.
#[derive(Clone)]
struct Scope {
    working_folder: String,
    variables: HashMap<String, String>,
}

/// Where a command's standard input comes from.
#[derive(Clone, Default, PartialEq)]
enum Input {
    #[default]
    Nothing,
    File,
    /// A heredoc or a here-string.
    Text(String),
    Pipe,
    /// A pipe that carries downloaded text.
    Download,
}

/// The files that one pipeline uses, as absolute paths.
#[derive(Default)]
struct PipelineFiles {
    read: Vec<String>,
    /// The targets of `>`. The shell empties them before any command starts.
    truncated: Vec<String>,
}

pub(super) struct Walk {
    pub effects: Effects,
    pub commands_visited: usize,
    sed: SedDialect,
    scope: Scope,
    input: Input,
    pipeline_files: PipelineFiles,
    /// A path that stands for the output of a `find` in the current pipeline.
    find_output: Option<String>,
    /// If this grows while a part of the script is visited, that part downloads something.
    download_count: usize,
    downloaded_files: Vec<String>,
    /// The functions whose bodies are being visited.
    enclosing_functions: Vec<String>,
    /// The commands being visited may or may not run.
    in_branch: bool,
    depth: usize,
    bytes_read: usize,
}

impl Walk {
    pub(super) fn new(sed: SedDialect) -> Self {
        Self {
            effects: Effects::default(),
            commands_visited: 0,
            sed,
            scope: Scope {
                working_folder: PROJECT.to_owned(),
                variables: HashMap::new(),
            },
            input: Input::Nothing,
            pipeline_files: PipelineFiles::default(),
            find_output: None,
            download_count: 0,
            downloaded_files: Vec::new(),
            enclosing_functions: Vec::new(),
            in_branch: false,
            depth: 0,
            bytes_read: 0,
        }
    }

    pub(super) fn visit_script(&mut self, script: &str) -> Result<()> {
        self.count_work(script.len())?;
        self.one_level_deeper(|walk| {
            for list in &parse::script(script)?.complete_commands {
                walk.visit_list(list)?;
            }
            Ok(())
        })
    }

    /// Refuses a script that takes too long to judge.
    fn count_work(&mut self, bytes: usize) -> Result<()> {
        self.bytes_read += bytes + 1;
        if self.bytes_read > MAX_BYTES_READ || self.commands_visited > MAX_COMMANDS {
            return parse::refuse_as_too_deep();
        }
        Ok(())
    }

    fn one_level_deeper<T>(&mut self, visit: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return parse::refuse_as_too_deep();
        }
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        result
    }

    fn in_subshell(&mut self, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer_scope = self.scope.clone();
        let result = visit(self);
        self.scope = outer_scope;
        result
    }

    /// Visits commands that may or may not run.
    fn as_branch(&mut self, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let was_in_branch = std::mem::replace(&mut self.in_branch, true);
        let result = visit(self);
        self.in_branch = was_in_branch;
        result
    }

    fn set_variable(&mut self, name: &str, value: String) {
        self.scope.variables.insert(name.to_owned(), value);
    }

    fn absolute(&self, path: &str) -> String {
        path::resolve(&self.scope.working_folder, path)
    }

    fn is_in_project_or_tmp(&self, path: &str) -> bool {
        path::is_in_project_or_tmp(&self.absolute(path))
    }

    /// Records that the script changes `path`, and refuses if it must not.
    fn visit_change(&mut self, path: &str, change: Change) -> Result<()> {
        let absolute = self.absolute(path);
        if change == Change::OneFile && path::is_stream(&absolute) {
            return Ok(());
        }
        self.effects.may_change_files = true;
        self.effects.overwrites |= !path::is_in_tmp(&absolute);
        path::check_change(&self.scope.working_folder, path, change)
    }

    /// Whether `word` is downloaded text, or the path of a downloaded file.
    fn is_download(&self, word: &str) -> bool {
        word.contains(DOWNLOADED) || self.downloaded_files.contains(&self.absolute(word))
    }
}

fn refuse_to_run_download() -> Result<()> {
    refuse(
        "this would run code from a download, unseen",
        "Write the code in the project, or add a dependency to its manifest",
    )
}
