//! Expands words as far as the script's text allows, and visits the commands inside them.
//!
//! A part that cannot be known becomes a placeholder from `value`. Any number becomes `1`.

use brush_parser::ast::CompoundList;
use brush_parser::word::{
    Parameter, ParameterExpr, SpecialParameter, TildeExpr, WordPiece, WordPieceWithSource,
};

use super::Walk;
use crate::refusal::{Result, refuse};
use crate::shell::parse;
use crate::shell::value::{CHILD_PID, COMPUTED, DOWNLOADED, HOME, TMP, UNSET};

const MAX_VALUE_BYTES: usize = 64 * 1024;
const MAX_BRACE_WORD_BYTES: usize = 512;

impl Walk {
    pub(super) fn expand_word(&mut self, word: &str) -> Result<String> {
        if word.starts_with(['“', '‘']) {
            return refuse(
                "the shell does not read curly quotes as quotes",
                "Use straight quotes",
            );
        }
        self.expand_pieces(word, &parse::word(word)?)
    }

    /// The arguments that a word becomes. Without quotes, it splits at spaces and at `{a,b}`.
    pub(super) fn expand_and_split(&mut self, word: &str) -> Result<Vec<String>> {
        let value = self.expand_word(word)?;
        let arguments = if word.contains(['\'', '"', '\\']) {
            vec![value]
        } else {
            value.split_whitespace().flat_map(expand_braces).collect()
        };
        self.count_work(word.len() + arguments.iter().map(String::len).sum::<usize>())?;
        Ok(arguments)
    }

    /// Expands text in which only `$` and backticks are special, such as a heredoc or arithmetic.
    pub(super) fn expand_text(&mut self, text: &str) -> Result<String> {
        if !text.contains(['$', '`']) {
            return Ok(text.to_owned());
        }
        self.one_level_deeper(|walk| walk.expand_pieces(text, &parse::heredoc(text)?))
    }

    /// Expands `<(…)`.
    pub(super) fn expand_process_substitution(&mut self, list: &CompoundList) -> Result<String> {
        let downloads_before = self.download_count;
        self.in_subshell(|walk| walk.visit_list(list))?;
        if self.download_count > downloads_before {
            return Ok(DOWNLOADED.into());
        }
        Ok("/dev/fd/63".to_owned())
    }

    fn expand_pieces(&mut self, source: &str, pieces: &[WordPieceWithSource]) -> Result<String> {
        let mut value = String::new();
        for piece in pieces {
            value += &self.expand_piece(source, piece)?;
            if value.len() > MAX_VALUE_BYTES {
                return parse::refuse_as_too_deep();
            }
        }
        Ok(value)
    }

    fn expand_piece(&mut self, source: &str, piece: &WordPieceWithSource) -> Result<String> {
        let value = match &piece.piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => text.clone(),
            WordPiece::AnsiCQuotedText(text) if text.contains('\\') => COMPUTED.into(),
            WordPiece::AnsiCQuotedText(text) => text.clone(),
            WordPiece::EscapeSequence(text) => {
                text.chars().skip(1).filter(|c| *c != '\n').collect()
            }
            WordPiece::DoubleQuotedSequence(inner)
            | WordPiece::GettextDoubleQuotedSequence(inner) => self.expand_pieces(source, inner)?,
            WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
            WordPiece::TildeExpansion(_) => HOME.to_owned(),
            WordPiece::ParameterExpansion(expression) => match self.plain_parameter(expression) {
                Some(value) => value,
                None => {
                    let text = source.get(piece.start_index..piece.end_index);
                    self.expand_parameter_operation(text.unwrap_or_default())?
                }
            },
            WordPiece::CommandSubstitution(script)
            | WordPiece::BackquotedCommandSubstitution(script) => {
                self.expand_command_substitution(script)?
            }
            WordPiece::ArithmeticExpression(expression) => {
                self.expand_text(&expression.value)?;
                "1".to_owned()
            }
        };
        Ok(value)
    }

    /// The value of `$name`, `$!` or `$$`.
    fn plain_parameter(&self, expression: &ParameterExpr) -> Option<String> {
        let ParameterExpr::Parameter {
            parameter,
            indirect: false,
        } = expression
        else {
            return None;
        };
        match parameter {
            Parameter::Named(name) => Some(self.variable(name)),
            Parameter::Special(SpecialParameter::LastBackgroundProcessId) => Some(CHILD_PID.into()),
            Parameter::Special(SpecialParameter::ProcessId) => Some("1".to_owned()),
            _ => None,
        }
    }

    /// Expands text such as `${name:-default}` or `${name%.py}`.
    fn expand_parameter_operation(&mut self, text: &str) -> Result<String> {
        let inside = text
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'));
        // A default, a pattern or an index may contain commands.
        let expanded = self.expand_text(inside.unwrap_or_default())?;
        let name_end = expanded.find(|c: char| !c.is_alphanumeric() && c != '_');
        let (name, operation) = expanded.split_at(name_end.unwrap_or(0));
        let value = self.variable(name);
        if let Some(default) = operation
            .strip_prefix(":-")
            .or(operation.strip_prefix(":="))
        {
            if value.starts_with(UNSET) {
                return Ok(default.replacen('~', HOME, 1));
            }
            return Ok(value);
        }
        // Other operations are not evaluated. A dangerous value is assumed to stay dangerous.
        let is_dangerous = !name.is_empty() && value.starts_with([UNSET, '/']);
        if is_dangerous || operation.starts_with(":?") {
            return Ok(value);
        }
        Ok(COMPUTED.into())
    }

    /// Expands `$(…)`.
    fn expand_command_substitution(&mut self, script: &str) -> Result<String> {
        let downloads_before = self.download_count;
        self.in_subshell(|walk| walk.visit_script(script))?;
        if self.download_count > downloads_before {
            return Ok(DOWNLOADED.into());
        }
        let words: Vec<&str> = script.split_whitespace().collect();
        let output = match words[..] {
            ["pwd"] => self.variable("PWD"),
            ["mktemp"] | ["mktemp", "-d"] => format!("{TMP}/made"),
            ["jobs", "-p"] => CHILD_PID.into(),
            _ => COMPUTED.into(),
        };
        Ok(output)
    }

    fn variable(&self, name: &str) -> String {
        if let Some(value) = self.scope.variables.get(name) {
            return value.clone();
        }
        match name {
            "HOME" => HOME.to_owned(),
            "PWD" => self.scope.working_folder.clone(),
            "TMPDIR" => TMP.to_owned(),
            "RANDOM" | "USER" => "1".to_owned(),
            _ => UNSET.into(),
        }
    }
}

/// Expands the first `{a,b}` in a word.
fn expand_braces(word: &str) -> Vec<String> {
    if word.len() < MAX_BRACE_WORD_BYTES
        && let Some((prefix, rest)) = word.split_once('{')
        && let Some((choices, suffix)) = rest.split_once('}')
        && choices.contains(',')
    {
        return choices
            .split(',')
            .map(|choice| expand_tilde(format!("{prefix}{choice}{suffix}")))
            .collect();
    }
    vec![word.to_owned()]
}

fn expand_tilde(word: String) -> String {
    match word.strip_prefix('~') {
        Some(rest) => format!("{HOME}{rest}"),
        None => word,
    }
}

#[cfg(test)]
mod tests {
    use crate::SedDialect;
    use crate::shell::value::display;
    use crate::shell::walk::Walk;

    #[test]
    fn a_word_is_expanded_as_far_as_it_can_be_known() {
        // Each row has a script, a word that follows it, and the word's arguments.
        let table: [(&str, &str, &[&str]); 9] = [
            ("a='x y'", "$a", &["x", "y"]),
            ("a='x y'", "\"$a\"", &["x y"]),
            ("true", "{~,src}/a", &["~/a", "src/a"]),
            ("true", "${a:-build}", &["build"]),
            ("cd src", "$(pwd)", &["./src"]),
            ("(cd src)", "$PWD", &["."]),
            ("true", "$(date)", &["$…"]),
            ("a=x; true && a=y", "$a", &["$…"]),
            ("a=x; true && a=/", "$a", &["/"]),
        ];
        for (script, word, expected) in table {
            let mut walk = Walk::new(SedDialect::Gnu);
            walk.visit_script(script).unwrap();
            let arguments = walk.expand_and_split(word).unwrap();
            let shown: Vec<String> = arguments.iter().map(|word| display(word)).collect();
            assert_eq!(shown, expected, "{script}; {word}");
        }
    }
}
