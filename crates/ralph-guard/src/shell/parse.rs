//! brush-parser behind limits: it backtracks, so its time grows steeply with nesting.

use brush_parser::ast::Program;
use brush_parser::word::WordPieceWithSource;
use brush_parser::{ParserOptions, Token};

use crate::Refusal;
use crate::refusal::{Verdict, refuse};

const MAX_BLOCK_DEPTH: usize = 8;
const MAX_EXPANSION_DEPTH: usize = 4;
const MAX_EXPANSIONS: usize = 500;

pub(super) fn too_deep<T>() -> Verdict<T> {
    refuse(
        "the command nests too deeply to be checked",
        "Split it into simpler commands",
    )
}

fn unreadable(error: impl std::fmt::Display) -> Refusal {
    Refusal::new(
        format!("the command is not complete, valid shell ({error})"),
        "Close every quote, heredoc, loop and bracket, and send it again",
    )
}

/// The parser has known panics on odd heredocs and huge numbers; a script that it cannot read is refused, quietly.
fn attempt<T, E: std::fmt::Display>(
    parse: impl FnOnce() -> Result<T, E> + std::panic::UnwindSafe,
) -> Verdict<T> {
    static QUIETED: std::sync::Once = std::sync::Once::new();
    thread_local!(static IS_PARSING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    QUIETED.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_PARSING.get() {
                usual(panic)
            }
        }));
    });
    IS_PARSING.set(true);
    let parsed = std::panic::catch_unwind(parse);
    IS_PARSING.set(false);
    parsed
        .map_err(|_| unreadable("it cannot be read"))?
        .map_err(unreadable)
}

pub(super) fn program(script: &str) -> Verdict<Program> {
    if ["$(", "${", "$["]
        .iter()
        .map(|opener| script.matches(opener).count())
        .sum::<usize>()
        > MAX_EXPANSIONS
    {
        return too_deep();
    }
    let options = ParserOptions::default();
    let tokens = attempt(|| {
        brush_parser::uncached_tokenize_str(&format!("{script}\n"), &options.tokenizer_options())
    })?;
    let mut depth = 0_usize;
    for (position, token) in tokens.iter().enumerate() {
        let is_heredoc_body = position
            .checked_sub(2)
            .is_some_and(|at| matches!(tokens[at].to_str(), "<<" | "<<-"));
        match token.to_str() {
            "(" | "{" | "[[" | "if" | "case" | "do" | "coproc" => depth += 1,
            ")" | "}" | "]]" | "fi" | "esac" | "done" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_BLOCK_DEPTH
            || matches!(token, Token::Word(text, _) if !is_heredoc_body && is_too_nested(text))
        {
            return too_deep();
        }
    }
    if tokens
        .windows(2)
        .any(|pair| is_huge_descriptor(&pair[0], &pair[1]))
    {
        return refuse(
            "the number before a redirection is no file descriptor",
            "Put a space before the `>` or `<`",
        );
    }
    let tokens = with_brackets_apart(&tokens);
    attempt(|| brush_parser::parse_tokens(&tokens, &options))
}

/// The parser panics on `99999999999>file`.
fn is_huge_descriptor(number: &Token, next: &Token) -> bool {
    let overflows = number.to_str().bytes().all(|byte| byte.is_ascii_digit())
        && number.to_str().parse::<i32>().is_err();
    overflows
        && next.to_str().starts_with(['<', '>'])
        && number.location().end.index == next.location().start.index
}

/// The parser takes `( (a) )` for arithmetic, where the shell runs `a`. A line break between the brackets tells it so.
fn with_brackets_apart(tokens: &[Token]) -> Vec<Token> {
    let mut spaced: Vec<Token> = Vec::new();
    for token in tokens {
        let is_apart = |last: &Token| {
            last.to_str() == token.to_str()
                && last.location().end.index != token.location().start.index
        };
        if matches!(token.to_str(), "(" | ")") && spaced.last().is_some_and(is_apart) {
            spaced.push(Token::Operator("\n".to_owned(), token.location().clone()));
        }
        spaced.push(token.clone());
    }
    spaced
}

pub(super) fn word(text: &str) -> Verdict<Vec<WordPieceWithSource>> {
    if is_too_nested(text) {
        return too_deep();
    }
    attempt(|| brush_parser::word::parse(text, &ParserOptions::default()))
}

pub(super) fn heredoc(text: &str) -> Verdict<Vec<WordPieceWithSource>> {
    if is_too_nested(&text.replace('\'', "")) {
        return too_deep();
    }
    attempt(|| brush_parser::word::parse_heredoc(text, &ParserOptions::default()))
}

/// Brackets count from the first expansion that is still open; elsewhere they are plain text.
fn is_too_nested(text: &str) -> bool {
    if text.starts_with('\'') && text.ends_with('\'') && text.matches('\'').count() == 2 {
        return false;
    }
    let (mut awaited, mut previous) = (Vec::new(), ' ');
    for character in text.chars() {
        let counts = previous == '$' || !awaited.is_empty();
        match character {
            '(' if counts || "@!*+?".contains(previous) => awaited.push(')'),
            '{' if counts => awaited.push('}'),
            '[' if counts => awaited.push(']'),
            _ if awaited.last() == Some(&character) && previous != '\\' => drop(awaited.pop()),
            _ => {}
        }
        if awaited.len() > MAX_EXPANSION_DEPTH {
            return true;
        }
        previous = character;
    }
    false
}
