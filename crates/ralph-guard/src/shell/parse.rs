//! Calls brush-parser safely. It backtracks, so deep nesting takes it very long, and it panics on
//! some malformed scripts.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

use brush_parser::ast::Program;
use brush_parser::word::WordPieceWithSource;
use brush_parser::{ParserOptions, Token};

use crate::refusal::{Refusal, Result, refuse};

const MAX_BLOCK_DEPTH: usize = 8;
const MAX_EXPANSION_DEPTH: usize = 4;
const MAX_EXPANSIONS: usize = 500;

thread_local!(static IS_PARSING: Cell<bool> = const { Cell::new(false) });

pub(super) fn script(script: &str) -> Result<Program> {
    let expansions: usize = ["$(", "${", "$["]
        .iter()
        .map(|opener| script.matches(opener).count())
        .sum();
    if expansions > MAX_EXPANSIONS {
        return refuse_as_too_deep();
    }
    let options = ParserOptions::default();
    let tokens = run_parser(|| {
        brush_parser::uncached_tokenize_str(&format!("{script}\n"), &options.tokenizer_options())
    })?;
    if tokens_nest_too_deeply(&tokens) {
        return refuse_as_too_deep();
    }
    if tokens.array_windows().any(is_huge_descriptor) {
        return refuse(
            "the number before a redirection is no file descriptor",
            "Put a space before the `>` or `<`",
        );
    }
    let tokens = separate_subshells(&tokens);
    run_parser(|| brush_parser::parse_tokens(&tokens, &options))
}

pub(super) fn word(text: &str) -> Result<Vec<WordPieceWithSource>> {
    if word_nests_too_deeply(text) {
        return refuse_as_too_deep();
    }
    run_parser(|| brush_parser::word::parse(text, &ParserOptions::default()))
}

pub(super) fn heredoc(text: &str) -> Result<Vec<WordPieceWithSource>> {
    // Single quotes protect nothing in a heredoc.
    if word_nests_too_deeply(&text.replace('\'', "")) {
        return refuse_as_too_deep();
    }
    run_parser(|| brush_parser::word::parse_heredoc(text, &ParserOptions::default()))
}

pub(super) fn refuse_as_too_deep<T>() -> Result<T> {
    refuse(
        "the command nests too deeply to be checked",
        "Split it into simpler commands",
    )
}

/// The tokenizer puts a heredoc's body straight after `<<` and the delimiter.
pub(super) fn is_heredoc_body(tokens: &[Token], index: usize) -> bool {
    index >= 2 && matches!(tokens[index - 2].to_str(), "<<" | "<<-")
}

/// Turns both an error and a panic of the parser into a refusal.
fn run_parser<T, E: Display>(
    parse: impl FnOnce() -> std::result::Result<T, E> + UnwindSafe,
) -> Result<T> {
    silence_parser_panics();
    IS_PARSING.set(true);
    let outcome = panic::catch_unwind(parse);
    IS_PARSING.set(false);
    match outcome {
        Ok(parsed) => parsed.map_err(invalid_shell),
        Err(_) => Err(invalid_shell("it cannot be read")),
    }
}

/// Keeps the message of a caught panic off the user's terminal. Other panics print as usual.
fn silence_parser_panics() {
    static SET_HOOK: Once = Once::new();
    SET_HOOK.call_once(|| {
        let usual_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_PARSING.get() {
                usual_hook(panic)
            }
        }));
    });
}

fn invalid_shell(error: impl Display) -> Refusal {
    Refusal::new(
        format!("the command is not complete, valid shell ({error})"),
        "Close every quote, heredoc, loop and bracket, and send it again",
    )
}

fn tokens_nest_too_deeply(tokens: &[Token]) -> bool {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.to_str() {
            "(" | "{" | "[[" | "if" | "case" | "do" | "coproc" => depth += 1,
            ")" | "}" | "]]" | "fi" | "esac" | "done" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_BLOCK_DEPTH {
            return true;
        }
        if let Token::Word(text, _) = token
            && !is_heredoc_body(tokens, index)
            && word_nests_too_deeply(text)
        {
            return true;
        }
    }
    false
}

/// Only brackets inside an expansion or an extended glob count. Others are plain text.
fn word_nests_too_deeply(text: &str) -> bool {
    let is_single_quoted =
        text.starts_with('\'') && text.ends_with('\'') && text.matches('\'').count() == 2;
    if is_single_quoted {
        return false;
    }
    let mut closers = Vec::new();
    let mut previous = ' ';
    for character in text.chars() {
        let in_expansion = previous == '$' || !closers.is_empty();
        match character {
            '(' if in_expansion || "@!*+?".contains(previous) => closers.push(')'),
            '{' if in_expansion => closers.push('}'),
            '[' if in_expansion => closers.push(']'),
            _ if closers.last() == Some(&character) && previous != '\\' => {
                closers.pop();
            }
            _ => {}
        }
        if closers.len() > MAX_EXPANSION_DEPTH {
            return true;
        }
        previous = character;
    }
    false
}

/// The parser panics on `99999999999>file`.
fn is_huge_descriptor([number, operator]: &[Token; 2]) -> bool {
    let digits = number.to_str();
    digits.bytes().all(|byte| byte.is_ascii_digit())
        && digits.parse::<i32>().is_err()
        && operator.to_str().starts_with(['<', '>'])
        && are_adjacent(number, operator)
}

/// The parser takes `( (a) )` for arithmetic, but the shell runs `a`. With a line break between the
/// brackets, the parser sees the subshells too.
fn separate_subshells(tokens: &[Token]) -> Vec<Token> {
    let mut separated: Vec<Token> = Vec::new();
    for token in tokens {
        if matches!(token.to_str(), "(" | ")")
            && let Some(previous) = separated.last()
            && previous.to_str() == token.to_str()
            && !are_adjacent(previous, token)
        {
            separated.push(Token::Operator("\n".to_owned(), token.location().clone()));
        }
        separated.push(token.clone());
    }
    separated
}

fn are_adjacent(first: &Token, second: &Token) -> bool {
    first.location().end.index == second.location().start.index
}

#[cfg(test)]
mod tests {
    use super::word_nests_too_deeply;

    #[test]
    fn only_brackets_in_an_expansion_count_as_nesting() {
        let table = [
            ("$($($($(a))))", false),
            ("$($($($($(a)))))", true),
            ("${a[[[[0]]]]}", true),
            ("[[[[[[a]]]]]]", false),
            ("'$($($($($(a)))))'", false),
            ("$(a)$(b)$(c)$(d)$(e)", false),
        ];
        for (word, expected) in table {
            assert_eq!(word_nests_too_deeply(word), expected, "{word}");
        }
    }
}
