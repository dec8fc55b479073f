//! Visits the nodes of the syntax tree: lists, pipelines, loops, conditions and assignments.

use std::mem;

use brush_parser::ast::{
    AndOr, ArithmeticForClauseCommand, Assignment, AssignmentName, AssignmentValue,
    CaseClauseCommand, Command, CommandPrefixOrSuffixItem as CommandItem, CompoundCommand,
    CompoundList, CompoundListItem, ExtendedTestExpr, ForClauseCommand, FunctionBody,
    IfClauseCommand, Pipeline, SeparatorOperator, SimpleCommand, WhileOrUntilClauseCommand,
};

use super::{Input, Walk};
use crate::refusal::{Result, refuse};
use crate::shell::arguments::is_one_of;
use crate::shell::value::{COMPUTED, PROJECT, display};

/// After these programs, an argument such as `A=1` sets a variable.
const PROGRAMS_THAT_ASSIGN: &str = "export local declare readonly env";

impl Walk {
    pub(super) fn visit_list(&mut self, list: &CompoundList) -> Result<()> {
        for CompoundListItem(pipelines, separator) in &list.0 {
            self.effects.detaches |= matches!(separator, SeparatorOperator::Async);
            self.visit_pipeline(&pipelines.first)?;
            for AndOr::And(pipeline) | AndOr::Or(pipeline) in &pipelines.additional {
                self.as_branch(|walk| walk.visit_pipeline(pipeline))?;
            }
        }
        Ok(())
    }

    fn visit_pipeline(&mut self, pipeline: &Pipeline) -> Result<()> {
        let outer_files = mem::take(&mut self.pipeline_files);
        let outer_input = self.input.clone();
        let downloads_before = self.download_count;
        for command in &pipeline.seq {
            if pipeline.seq.len() == 1 {
                self.visit_command(command)?;
            } else {
                self.in_subshell(|walk| walk.visit_command(command))?;
            }
            self.input = if self.download_count > downloads_before {
                Input::Download
            } else {
                Input::Pipe
            };
        }
        let files = mem::replace(&mut self.pipeline_files, outer_files);
        self.input = outer_input;
        self.find_output = None;
        for file in &files.truncated {
            if file.starts_with(PROJECT) && files.read.contains(file) {
                return refuse(
                    format!("the shell empties {} before it is read", display(file)),
                    "Write to a new file, then move that into place",
                );
            }
        }
        Ok(())
    }

    fn visit_command(&mut self, command: &Command) -> Result<()> {
        self.commands_visited += 1;
        self.count_work(0)?;
        match command {
            Command::Simple(simple) => self.visit_simple_command(simple),
            Command::Compound(compound, redirects) => {
                self.visit_redirects(redirects.as_ref())?;
                self.visit_compound(compound)
            }
            Command::ExtendedTest(test, redirects) => {
                self.visit_redirects(redirects.as_ref())?;
                self.visit_test(&test.expr)
            }
            Command::Function(function) => {
                let FunctionBody(body, redirects) = &function.body;
                self.enclosing_functions.push(function.fname.value.clone());
                self.visit_redirects(redirects.as_ref())?;
                self.as_branch(|walk| walk.visit_compound(body))?;
                self.enclosing_functions.pop();
                Ok(())
            }
        }
    }

    fn visit_compound(&mut self, compound: &CompoundCommand) -> Result<()> {
        match compound {
            CompoundCommand::Arithmetic(command) => {
                self.expand_text(&command.expr.value)?;
                Ok(())
            }
            CompoundCommand::BraceGroup(group) => self.visit_list(&group.list),
            CompoundCommand::Subshell(group) => {
                self.in_subshell(|walk| walk.visit_list(&group.list))
            }
            CompoundCommand::Coprocess(process) => self.visit_command(&process.body),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let WhileOrUntilClauseCommand(condition, body, ..) = clause;
                self.visit_list(condition)?;
                self.as_branch(|walk| walk.visit_list(&body.list))
            }
            CompoundCommand::ArithmeticForClause(clause) => self.visit_arithmetic_for(clause),
            CompoundCommand::ForClause(clause) => self.visit_for(clause),
            CompoundCommand::CaseClause(clause) => self.visit_case(clause),
            CompoundCommand::IfClause(clause) => self.visit_if(clause),
        }
    }

    fn visit_arithmetic_for(&mut self, clause: &ArithmeticForClauseCommand) -> Result<()> {
        let expressions = [&clause.initializer, &clause.condition, &clause.updater];
        for expression in expressions.into_iter().flatten() {
            self.expand_text(&expression.value)?;
            // The variable holds a number, and any number is judged alike.
            if let Some((name, _)) = expression.value.split_once('=') {
                self.assign(name.trim(), "1".to_owned());
            }
        }
        self.visit_list(&clause.body.list)
    }

    /// Visits the body once for each value.
    fn visit_for(&mut self, clause: &ForClauseCommand) -> Result<()> {
        let mut values = Vec::new();
        for word in clause.values.iter().flatten() {
            values.extend(self.expand_and_split(&word.value)?);
        }
        if values.is_empty() {
            values.push(COMPUTED.into());
        }
        for value in values {
            self.set_variable(&clause.variable_name, value);
            self.visit_list(&clause.body.list)?;
        }
        Ok(())
    }

    fn visit_case(&mut self, clause: &CaseClauseCommand) -> Result<()> {
        self.expand_and_split(&clause.value.value)?;
        for case in &clause.cases {
            for pattern in &case.patterns {
                self.expand_and_split(&pattern.value)?;
            }
            if let Some(body) = &case.cmd {
                self.as_branch(|walk| walk.visit_list(body))?;
            }
        }
        Ok(())
    }

    fn visit_if(&mut self, clause: &IfClauseCommand) -> Result<()> {
        self.visit_list(&clause.condition)?;
        self.as_branch(|walk| {
            walk.visit_list(&clause.then)?;
            for alternative in clause.elses.iter().flatten() {
                if let Some(condition) = &alternative.condition {
                    walk.visit_list(condition)?;
                }
                walk.visit_list(&alternative.body)?;
            }
            Ok(())
        })
    }

    /// Visits `[[ … ]]`. It uses a loop, because a long chain of `&&` would overflow the stack.
    fn visit_test(&mut self, test: &ExtendedTestExpr) -> Result<()> {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                    pending.push(left);
                    pending.push(right);
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                    pending.push(inner);
                }
                ExtendedTestExpr::UnaryTest(_, word) => {
                    self.expand_and_split(&word.value)?;
                }
                ExtendedTestExpr::BinaryTest(_, left, right) => {
                    self.expand_and_split(&left.value)?;
                    self.expand_and_split(&right.value)?;
                }
            }
        }
        Ok(())
    }

    fn visit_simple_command(&mut self, command: &SimpleCommand) -> Result<()> {
        // What stands before the program's name is not among its arguments.
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            self.visit_item(item, &mut Vec::new())?;
        }
        let mut words = Vec::new();
        if let Some(name) = &command.word_or_name {
            words.extend(self.expand_and_split(&name.value)?);
        }
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.visit_item(item, &mut words)?;
        }
        self.visit_program(&words)
    }

    /// Adds what `item` expands to, if anything, to the command's `words`.
    fn visit_item(&mut self, item: &CommandItem, words: &mut Vec<String>) -> Result<()> {
        match item {
            CommandItem::IoRedirect(redirect) => self.visit_redirect(redirect)?,
            CommandItem::Word(word) => words.extend(self.expand_and_split(&word.value)?),
            CommandItem::ProcessSubstitution(_, subshell) => {
                words.push(self.expand_process_substitution(&subshell.list)?);
            }
            CommandItem::AssignmentWord(assignment, _) => {
                let (name, value) = self.expand_assignment(assignment)?;
                let sets_variable = words
                    .first()
                    .is_none_or(|program| is_one_of(program, PROGRAMS_THAT_ASSIGN));
                words.push(format!("{name}={value}"));
                if sets_variable {
                    self.assign(
                        name,
                        if assignment.append {
                            COMPUTED.into()
                        } else {
                            value
                        },
                    );
                }
            }
        }
        Ok(())
    }

    /// The variable's name and its new value.
    fn expand_assignment<'a>(&mut self, assignment: &'a Assignment) -> Result<(&'a str, String)> {
        let value = match &assignment.value {
            AssignmentValue::Scalar(word) => self.expand_word(&word.value)?,
            AssignmentValue::Array(elements) => {
                for (_, word) in elements {
                    self.expand_and_split(&word.value)?;
                }
                COMPUTED.into()
            }
        };
        self.count_work(value.len())?;
        match &assignment.name {
            AssignmentName::VariableName(name) => Ok((name, value)),
            AssignmentName::ArrayElementName(name, index) => {
                self.expand_text(index)?;
                Ok((name, value))
            }
        }
    }

    /// A branch may not run, so a variable that it changes has no known value afterwards. An
    /// absolute path is kept, because it is the more dangerous of the two values.
    fn assign(&mut self, name: &str, value: String) {
        let changes_value = self
            .scope
            .variables
            .get(name)
            .is_some_and(|old| *old != value);
        if self.in_branch && changes_value && !value.starts_with('/') {
            self.set_variable(name, COMPUTED.into());
        } else {
            self.set_variable(name, value);
        }
    }
}
