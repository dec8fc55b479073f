//! Text from outside: read it, shorten it, and keep it from acting as anything but text.

use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// The largest intent, answers or settings file. The longest public spec that we know has 40,515 characters.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

/// A pattern that is compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use regex;

/// Reads a file that a person wrote, with `\n` for every line end.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::at(path))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::setup(
            format!("{} is larger than 1 MiB", path.display()),
            "Split it, or move data out of it.",
        ));
    }
    decode(&bytes).ok_or_else(|| {
        Error::setup(
            format!("{} is binary, or not UTF-8 text", path.display()),
            "Save it as plain text in UTF-8.",
        )
    })
}

/// UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed && !text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `text` with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    let is_obeyed = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(is_obeyed, "\u{fffd}")
}

/// `text` on one printable line of at most `most` characters, cut between words.
pub fn one_line(text: &str, most: usize) -> String {
    let line = printable(
        &text
            .split_whitespace()
            .take(most)
            .collect::<Vec<_>>()
            .join(" "),
    );
    if line.chars().count() <= most {
        return line;
    }
    let cut: String = line.chars().take(most.saturating_sub(1)).collect();
    let whole_words = cut
        .rsplit_once(' ')
        .map(|(words, _)| words)
        .filter(|words| words.len() > most / 2);
    format!(
        "{}…",
        whole_words
            .unwrap_or(&cut)
            .trim_end_matches([',', ';', ':'])
    )
}

/// The start and the end of `text`, within about `most` bytes.
pub(crate) fn clip(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = (
        text.floor_char_boundary(most / 2),
        text.ceil_char_boundary(text.len() - most / 2),
    );
    format!("{}\n[…]\n{}", &text[..head], &text[tail..])
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lower-case words joined by `separator`, fit for a branch or a file name.
pub(crate) fn slug(text: &str, separator: &str, most_words: usize) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(most_words);
    words
        .map(|word| word.chars().take(16).collect::<String>().to_lowercase())
        .collect::<Vec<_>>()
        .join(separator)
}

/// A short hash that is the same in every release, for keys in the state.
pub(crate) fn fingerprint(text: &str) -> String {
    git2::Oid::hash_object(git2::ObjectType::Blob, text.as_bytes())
        .map(|id| id.to_string()[..10].to_owned())
        .unwrap_or_default()
}

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// Each name that a bracket follows, as in a call.
pub(crate) fn called_names(text: &str) -> impl Iterator<Item = &str> {
    let names = text
        .match_indices('(')
        .filter_map(|(at, _)| text[..at].rsplit(|letter| !is_in_a_name(letter)).next());
    names.filter(|name| !name.is_empty())
}

/// Scripts that put no spaces between words may touch a name, so their letters are no part of it.
fn is_in_a_name(letter: char) -> bool {
    letter == '_' || letter.is_alphanumeric() && letter < '\u{2e80}'
}

pub(crate) fn has_word(text: &str, word: &str) -> bool {
    !word.is_empty()
        && text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(is_in_a_name)
                && !text[at + word.len()..].starts_with(is_in_a_name)
        })
}

/// Whether `text` holds any of `words`, in either letter case. The words are in lower case.
pub(crate) fn holds_any(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// `body` in a fence that nothing inside it can close.
pub(crate) fn fenced(tag: &str, body: &str) -> String {
    let longest = body
        .lines()
        .map(|line| {
            line.trim_start()
                .bytes()
                .take_while(|byte| *byte == b'`')
                .count()
        })
        .max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!("{fence}{tag}\n{}\n{fence}", body.trim_end())
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

/// Code without its white space, and with one kind of quote, to compare two spellings of it.
pub(crate) fn squeezed(code: &str) -> String {
    code.split_whitespace()
        .collect::<String>()
        .replace('\'', "\"")
}
