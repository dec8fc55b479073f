//! Visits every command of a script, wherever it stands.

use std::collections::HashMap;

use brush_parser::ast::{
    AndOr, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, CompoundList, ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget,
    IoRedirect, Pipeline, RedirectList, SimpleCommand,
};

use super::place::{Change, PROJECT, resolve};
use super::word::{COMPUTED, DOWNLOADED, shown};
use super::{Sed, parse};
use crate::refusal::{Verdict, refuse};

const MAX_DEPTH: usize = 8;
const MAX_COMMANDS: usize = 2000;
/// Loops and variables let a short script be read many times over.
const MAX_BYTES_READ: usize = 512 * 1024;

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone)]
pub(super) struct Scope {
    pub folder: String,
    pub variables: HashMap<String, String>,
}

/// Where a command's standard input comes from.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Input {
    #[default]
    Nothing,
    File,
    Text(String),
    Pipe {
        downloaded: bool,
    },
}

pub(super) struct Walk {
    pub sed: Sed,
    pub scope: Scope,
    pub input: Input,
    pub commands: usize,
    pub changes: bool,
    pub overwrites: bool,
    pub detaches: bool,
    pub downloads: usize,
    pub downloaded_files: Vec<String>,
    /// What the `find` of the current pipeline prints.
    pub found: Option<String>,
    /// The functions whose bodies are being read.
    pub functions: Vec<String>,
    /// Files that the current pipeline reads, and those that it empties first.
    pub read: Vec<String>,
    emptied: Vec<String>,
    in_branch: bool,
    depth: usize,
    bytes_read: usize,
}

impl Walk {
    pub(super) fn new(sed: Sed) -> Self {
        Self {
            sed,
            scope: Scope {
                folder: PROJECT.to_owned(),
                variables: HashMap::new(),
            },
            input: Input::Nothing,
            commands: 0,
            changes: false,
            overwrites: false,
            detaches: false,
            downloads: 0,
            downloaded_files: Vec::new(),
            found: None,
            functions: Vec::new(),
            read: Vec::new(),
            emptied: Vec::new(),
            in_branch: false,
            depth: 0,
            bytes_read: 0,
        }
    }

    pub(super) fn script(&mut self, script: &str) -> Verdict {
        self.spend(script.len())?;
        self.nested(|walk| {
            parse::program(script)?
                .complete_commands
                .iter()
                .try_for_each(|list| walk.list(list))
        })
    }

    fn spend(&mut self, bytes: usize) -> Verdict {
        self.bytes_read += bytes + 1;
        if self.bytes_read > MAX_BYTES_READ || self.commands > MAX_COMMANDS {
            parse::too_deep()
        } else {
            Ok(())
        }
    }

    pub(super) fn nested<T>(&mut self, visit: impl FnOnce(&mut Self) -> Verdict<T>) -> Verdict<T> {
        if self.depth == MAX_DEPTH {
            return parse::too_deep();
        }
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        result
    }

    pub(super) fn in_subshell(&mut self, visit: impl FnOnce(&mut Self) -> Verdict) -> Verdict {
        let outer = self.scope.clone();
        let result = visit(self);
        self.scope = outer;
        result
    }

    fn maybe(&mut self, visit: impl FnOnce(&mut Self) -> Verdict) -> Verdict {
        let outer = std::mem::replace(&mut self.in_branch, true);
        let result = visit(self);
        self.in_branch = outer;
        result
    }

    /// After a branch that may not have run, a variable that had another value has no known one.
    pub(super) fn assign(&mut self, name: &str, value: String) {
        let is_doubtful = self.in_branch
            && self
                .scope
                .variables
                .get(name)
                .is_some_and(|old| *old != value);
        let value = if is_doubtful && !value.starts_with('/') {
            COMPUTED.into()
        } else {
            value
        };
        self.scope.variables.insert(name.to_owned(), value);
    }

    fn list(&mut self, list: &CompoundList) -> Verdict {
        for item in &list.0 {
            self.detaches |= matches!(item.1, brush_parser::ast::SeparatorOperator::Async);
            self.pipeline(&item.0.first)?;
            for AndOr::And(next) | AndOr::Or(next) in &item.0.additional {
                self.maybe(|walk| walk.pipeline(next))?;
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Verdict {
        let outer = (
            std::mem::take(&mut self.read),
            std::mem::take(&mut self.emptied),
            self.input.clone(),
        );
        let downloads = self.downloads;
        for command in &pipeline.seq {
            if pipeline.seq.len() == 1 {
                self.command(command)?;
            } else {
                self.in_subshell(|walk| walk.command(command))?;
            }
            self.input = Input::Pipe {
                downloaded: self.downloads > downloads,
            };
        }
        if let Some(file) = self
            .emptied
            .iter()
            .find(|file| file.starts_with(PROJECT) && self.read.contains(file))
        {
            let cause = format!("the shell empties {} before it is read", shown(file));
            return refuse(cause, "Write to a new file, then move that into place");
        }
        (self.read, self.emptied, self.input) = outer;
        self.found = None;
        Ok(())
    }

    fn command(&mut self, command: &Command) -> Verdict {
        self.commands += 1;
        self.spend(0)?;
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => self
                .redirects(redirects)
                .and_then(|()| self.compound(compound)),
            Command::ExtendedTest(test, redirects) => self
                .redirects(redirects)
                .and_then(|()| self.test(&test.expr)),
            Command::Function(function) => {
                self.functions.push(function.fname.value.clone());
                self.redirects(&function.body.1)?;
                self.maybe(|walk| walk.compound(&function.body.0))?;
                self.functions.pop();
                Ok(())
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Verdict {
        match compound {
            CompoundCommand::Arithmetic(command) => self.expand_text(&command.expr.value).map(drop),
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(group) => self.in_subshell(|walk| walk.list(&group.list)),
            CompoundCommand::Coprocess(process) => self.command(&process.body),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => self
                .list(&clause.0)
                .and_then(|()| self.maybe(|walk| walk.list(&clause.1.list))),
            CompoundCommand::ArithmeticForClause(clause) => {
                for part in [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten()
                {
                    self.expand_text(&part.value)?;
                    if let Some((name, _)) = part.value.split_once('=') {
                        self.assign(name.trim(), "1".to_owned());
                    }
                }
                self.list(&clause.body.list)
            }
            CompoundCommand::ForClause(clause) => {
                let mut values = Vec::new();
                for word in clause.values.iter().flatten() {
                    values.extend(self.fields(&word.value)?);
                }
                if values.is_empty() {
                    values.push(COMPUTED.into());
                }
                values.into_iter().try_for_each(|value| {
                    self.scope
                        .variables
                        .insert(clause.variable_name.clone(), value);
                    self.list(&clause.body.list)
                })
            }
            CompoundCommand::CaseClause(clause) => {
                self.fields(&clause.value.value)?;
                clause.cases.iter().try_for_each(|case| {
                    case.patterns
                        .iter()
                        .try_for_each(|pattern| self.fields(&pattern.value).map(drop))?;
                    case.cmd
                        .iter()
                        .try_for_each(|body| self.maybe(|walk| walk.list(body)))
                })
            }
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition)?;
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                self.maybe(|walk| {
                    [&clause.then]
                        .into_iter()
                        .chain(others)
                        .try_for_each(|body| walk.list(body))
                })
            }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) -> Verdict {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                    pending.extend([&**left, &**right])
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                    pending.push(inner)
                }
                ExtendedTestExpr::UnaryTest(_, word) => drop(self.fields(&word.value)?),
                ExtendedTestExpr::BinaryTest(_, left, right) => {
                    drop((self.fields(&left.value)?, self.fields(&right.value)?))
                }
            }
        }
        Ok(())
    }

    fn fields(&mut self, word: &str) -> Verdict<Vec<String>> {
        let fields = self.expand_to_fields(word)?;
        self.spend(word.len() + fields.iter().map(String::len).sum::<usize>())?;
        Ok(fields)
    }

    fn simple(&mut self, command: &SimpleCommand) -> Verdict {
        let mut words = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            self.item(item, &mut Vec::new())?;
        }
        if let Some(name) = &command.word_or_name {
            words.extend(self.fields(&name.value)?);
        }
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.item(item, &mut words)?;
        }
        self.call(&words)
    }

    fn item(&mut self, item: &Item, words: &mut Vec<String>) -> Verdict {
        match item {
            Item::IoRedirect(redirect) => self.redirect(redirect)?,
            Item::Word(word) => words.extend(self.fields(&word.value)?),
            Item::ProcessSubstitution(_, inner) => {
                words.push(self.process_substitution(&inner.list)?)
            }
            Item::AssignmentWord(assignment, _) => {
                let value = match &assignment.value {
                    AssignmentValue::Scalar(word) => self.expand(&word.value)?,
                    AssignmentValue::Array(elements) => {
                        elements
                            .iter()
                            .try_for_each(|(_, word)| self.fields(&word.value).map(drop))?;
                        COMPUTED.into()
                    }
                };
                self.spend(value.len())?;
                let name = match &assignment.name {
                    AssignmentName::VariableName(name) => name,
                    AssignmentName::ArrayElementName(name, index) => {
                        self.expand_text(index).map(|_| name)?
                    }
                };
                let declares = |first: &String| {
                    matches!(
                        first.as_str(),
                        "export" | "local" | "declare" | "readonly" | "env"
                    )
                };
                if words.first().is_none_or(declares) {
                    self.assign(
                        name,
                        if assignment.append {
                            COMPUTED.into()
                        } else {
                            value.clone()
                        },
                    );
                }
                words.push(format!("{name}={value}"));
            }
        }
        Ok(())
    }

    fn process_substitution(&mut self, list: &CompoundList) -> Verdict<String> {
        let downloads = self.downloads;
        self.in_subshell(|walk| walk.list(list))?;
        Ok(if self.downloads > downloads {
            DOWNLOADED.into()
        } else {
            "/dev/fd/63".to_owned()
        })
    }

    fn redirects(&mut self, redirects: &Option<RedirectList>) -> Verdict {
        redirects
            .iter()
            .flat_map(|list| &list.0)
            .try_for_each(|redirect| self.redirect(redirect))
    }

    fn redirect(&mut self, redirect: &IoRedirect) -> Verdict {
        use IoFileRedirectKind::{Append, DuplicateInput, Read};
        use IoFileRedirectTarget::{Duplicate, Fd, Filename, ProcessSubstitution};
        match redirect {
            IoRedirect::HereString(_, word) => self.input = Input::Text(self.expand(&word.value)?),
            IoRedirect::HereDocument(_, here) => {
                self.spend(here.doc.value.len())?;
                let text = if here.requires_expansion {
                    self.expand_text(&here.doc.value)?
                } else {
                    here.doc.value.clone()
                };
                self.input = Input::Text(text);
            }
            IoRedirect::OutputAndError(word, appends) => self.write_to(&word.value, *appends)?,
            IoRedirect::File(_, _, Fd(_)) => {}
            IoRedirect::File(_, kind, ProcessSubstitution(_, inner)) => {
                let downloaded = self.process_substitution(&inner.list)?.contains(DOWNLOADED);
                if matches!(kind, Read) {
                    self.input = Input::Pipe { downloaded };
                }
            }
            IoRedirect::File(_, _, Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') => {}
            IoRedirect::File(_, Read | DuplicateInput, Filename(word) | Duplicate(word)) => {
                let path = self.expand(&word.value)?;
                self.read.push(resolve(&self.scope.folder, &path));
                self.input = Input::File;
            }
            IoRedirect::File(_, kind, Filename(word) | Duplicate(word)) => {
                self.write_to(&word.value, matches!(kind, Append))?
            }
        }
        Ok(())
    }

    fn write_to(&mut self, word: &str, appends: bool) -> Verdict {
        let path = self.expand(word)?;
        if !appends && super::word::is_known(&path) {
            self.emptied.push(resolve(&self.scope.folder, &path));
        }
        self.may_change(&path, Change::Write)
    }

    /// Marks the files that the current command's output goes to as downloads.
    pub(super) fn note_download(&mut self) {
        self.downloads += 1;
        self.downloaded_files.extend(self.emptied.iter().cloned());
    }
}
