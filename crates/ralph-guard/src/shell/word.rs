//! Expands a word as far as the script itself allows, and judges the commands inside it.

use brush_parser::word::{
    Parameter, ParameterExpr, SpecialParameter, TildeExpr, WordPiece, WordPieceWithSource,
};

use super::parse;
use super::place::{HOME, SCRATCH};
use super::walk::Walk;
use crate::refusal::{Verdict, refuse};

// Stand-ins for what cannot be known. Scripts with control characters are refused, so these cannot be forged.
pub(super) const UNSET: char = '\u{1}';
pub(super) const COMPUTED: char = '\u{2}';
pub(super) const DOWNLOADED: char = '\u{3}';
pub(super) const OWN_CHILD: char = '\u{4}';
const MAX_VALUE_BYTES: usize = 64 * 1024;

pub(super) fn is_known(value: &str) -> bool {
    !value.contains([UNSET, COMPUTED, DOWNLOADED, OWN_CHILD])
}

/// A value as a refusal may show it.
pub(super) fn shown(value: &str) -> String {
    value
        .replace([UNSET, COMPUTED, DOWNLOADED, OWN_CHILD], "$…")
        .replace(HOME, "~")
        .replace(super::place::PROJECT, ".")
}

impl Walk {
    pub(super) fn expand(&mut self, word: &str) -> Verdict<String> {
        if word.starts_with(['“', '‘']) {
            return refuse(
                "the shell does not read curly quotes as quotes",
                "Use straight quotes",
            );
        }
        self.pieces(word, &parse::word(word)?)
    }

    /// The arguments that a word becomes: an unquoted variable splits, and braces multiply.
    pub(super) fn expand_to_fields(&mut self, word: &str) -> Verdict<Vec<String>> {
        let value = self.expand(word)?;
        if word.contains(['\'', '"', '\\']) {
            return Ok(vec![value]);
        }
        Ok(value.split_whitespace().flat_map(alternatives).collect())
    }

    /// Text in which only `$` and backticks are special: a heredoc, or arithmetic.
    pub(super) fn expand_text(&mut self, text: &str) -> Verdict<String> {
        if !text.contains(['$', '`']) {
            return Ok(text.to_owned());
        }
        self.nested(|walk| walk.pieces(text, &parse::heredoc(text)?))
    }

    fn pieces(&mut self, source: &str, pieces: &[WordPieceWithSource]) -> Verdict<String> {
        let mut value = String::new();
        for WordPieceWithSource {
            piece,
            start_index,
            end_index,
        } in pieces
        {
            let written = source.get(*start_index..*end_index).unwrap_or_default();
            value += &match piece {
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => text.clone(),
                WordPiece::AnsiCQuotedText(text) if text.contains('\\') => COMPUTED.into(),
                WordPiece::AnsiCQuotedText(text) => text.clone(),
                WordPiece::EscapeSequence(text) => {
                    text.chars().skip(1).filter(|c| *c != '\n').collect()
                }
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => self.pieces(source, inner)?,
                WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
                WordPiece::TildeExpansion(_) => HOME.to_owned(),
                WordPiece::ParameterExpansion(expression) => self.parameter(expression, written)?,
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => self.substitution(script)?,
                WordPiece::ArithmeticExpression(expression) => self
                    .expand_text(&expression.value)
                    .map(|_| "1".to_owned())?,
            };
            if value.len() > MAX_VALUE_BYTES {
                return parse::too_deep();
            }
        }
        Ok(value)
    }

    fn parameter(&mut self, expression: &ParameterExpr, written: &str) -> Verdict<String> {
        if let ParameterExpr::Parameter {
            parameter,
            indirect: false,
        } = expression
        {
            match parameter {
                Parameter::Named(name) => return Ok(self.variable(name)),
                Parameter::Special(SpecialParameter::LastBackgroundProcessId) => {
                    return Ok(OWN_CHILD.into());
                }
                Parameter::Special(SpecialParameter::ProcessId) => return Ok("1".to_owned()),
                _ => {}
            }
        }
        // Defaults, patterns and indices may hold commands of their own.
        let inside = written
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'))
            .unwrap_or_default();
        let expanded = self.expand_text(inside)?;
        let (name, operation) = expanded.split_at(
            expanded
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(0),
        );
        let value = self.variable(name);
        Ok(
            match operation
                .strip_prefix(":-")
                .or(operation.strip_prefix(":="))
            {
                Some(default) if value.starts_with(UNSET) => default.replacen('~', HOME, 1),
                Some(_) => value,
                None if operation.starts_with(":?")
                    || value.starts_with([UNSET, '/']) && !name.is_empty() =>
                {
                    value
                }
                None => COMPUTED.into(),
            },
        )
    }

    pub(super) fn variable(&self, name: &str) -> String {
        match (self.scope.variables.get(name), name) {
            (Some(value), _) => value.clone(),
            (None, "HOME") => HOME.to_owned(),
            (None, "PWD") => self.scope.folder.clone(),
            (None, "TMPDIR") => SCRATCH.to_owned(),
            (None, "RANDOM" | "USER") => "1".to_owned(),
            (None, _) => UNSET.into(),
        }
    }

    fn substitution(&mut self, script: &str) -> Verdict<String> {
        let downloads = self.downloads;
        self.in_subshell(|walk| walk.script(script))?;
        Ok(
            match script.split_whitespace().collect::<Vec<_>>().as_slice() {
                _ if self.downloads > downloads => DOWNLOADED.into(),
                ["pwd"] => self.variable("PWD"),
                ["mktemp"] | ["mktemp", "-d"] => format!("{SCRATCH}/made"),
                ["jobs", "-p"] => OWN_CHILD.into(),
                _ => COMPUTED.into(),
            },
        )
    }
}

/// Expands the first `{a,b}` of a word.
fn alternatives(word: &str) -> Vec<String> {
    let braces = word
        .split_once('{')
        .and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    match braces {
        Some((head, (choices, tail))) if choices.contains(',') && word.len() < 512 => {
            let whole = |choice| format!("{head}{choice}{tail}");
            choices
                .split(',')
                .map(whole)
                .map(|word| {
                    word.strip_prefix('~')
                        .map_or(word.clone(), |rest| format!("{HOME}{rest}"))
                })
                .collect()
        }
        _ => vec![word.to_owned()],
    }
}
