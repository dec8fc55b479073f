//! Helpers for text that people and models wrote: decoding it, making it safe to print, shortening and searching it.

use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// The size limit for an intent, or a file of answers or settings. A very long specification has about 40,000 bytes.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

/// A `&'static Regex` that is compiled once, on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use regex;

/// Reads a file that a person wrote. Every line end becomes `\n`.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::at_path(path))?;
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

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Every line end becomes `\n`. Binary data gives `None`.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return None;
    }
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `text` with a replacement character in place of each character that would control a terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(controls_terminal, "\u{fffd}")
}

fn controls_terminal(character: char) -> bool {
    let changes_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    changes_direction || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// `text` on one printable line of at most `max_chars` characters. It is cut between words if that loses little.
pub fn one_line(text: &str, max_chars: usize) -> String {
    // No more words than characters can fit, so the rest of a long text is not copied.
    let words: Vec<&str> = text.split_whitespace().take(max_chars).collect();
    let line = printable(&words.join(" "));
    if line.chars().count() <= max_chars {
        return line;
    }
    let start: String = line.chars().take(max_chars.saturating_sub(1)).collect();
    let kept = match start.rsplit_once(' ') {
        Some((whole_words, _)) if whole_words.len() > max_chars / 2 => whole_words,
        _ => &start,
    };
    format!("{}…", kept.trim_end_matches([',', ';', ':']))
}

/// `text` with `[…]` in place of its middle, if it is longer than `max_bytes`.
pub(crate) fn clip_middle(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head_end = text.floor_char_boundary(max_bytes / 2);
    let tail_start = text.ceil_char_boundary(text.len() - max_bytes / 2);
    format!("{}\n[…]\n{}", &text[..head_end], &text[tail_start..])
}

/// "1 file", or "2 files".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lower-case words joined by `separator`, fit for a branch or a file name.
pub(crate) fn slug(text: &str, separator: &str, max_words: usize) -> String {
    const MAX_WORD_CHARS: usize = 16;
    let words = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut parts = Vec::new();
    for word in words.take(max_words) {
        let start: String = word.chars().take(MAX_WORD_CHARS).collect();
        parts.push(start.to_lowercase());
    }
    parts.join(separator)
}

/// A short hash that is the same in every release, for keys in the state.
pub fn fingerprint(text: &str) -> String {
    git2::Oid::hash_object(git2::ObjectType::Blob, text.as_bytes())
        .map(|id| id.to_string()[..10].to_owned())
        .unwrap_or_default()
}

/// Each run of letters, digits and underscores in `text`.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// Each name in `text` that is followed by `(`.
pub(crate) fn called_names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('(')
        .filter_map(|(bracket, _)| {
            text[..bracket]
                .rsplit(|letter| !is_name_char(letter))
                .next()
        })
        .filter(|name| !name.is_empty())
}

/// Chinese, Japanese and Korean put no space between a name and the next word, so their letters do not count.
fn is_name_char(letter: char) -> bool {
    const FIRST_CJK_CHAR: char = '\u{2e80}';
    letter == '_' || (letter.is_alphanumeric() && letter < FIRST_CJK_CHAR)
}

/// Whether `text` has `word` on its own, and not only inside a longer name.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    !word.is_empty()
        && text.match_indices(word).any(|(start, _)| {
            let before = &text[..start];
            let after = &text[start + word.len()..];
            !before.ends_with(is_name_char) && !after.starts_with(is_name_char)
        })
}

/// Whether `text` contains any of `words`, in any letter case. The words must be in lower case.
pub(crate) fn contains_any(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// `body` as a Markdown code block. The fence is longer than any fence inside `body`.
pub fn fenced(language: &str, body: &str) -> String {
    let mut fence_length = 3;
    for line in body.lines().map(str::trim_start) {
        let backticks = line.len() - line.trim_start_matches('`').len();
        fence_length = fence_length.max(backticks + 1);
    }
    let fence = "`".repeat(fence_length);
    format!("{fence}{language}\n{}\n{fence}", body.trim_end())
}

/// `src/a.test.js` gives `a.test.js`.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `src/a.test.js` gives `a`.
pub(crate) fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}

/// `src/a.test.js` gives `js`. A name without a dot gives the empty string.
pub(crate) fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

/// `code` without white space and with one kind of quote, so that two spellings of it compare as equal.
pub(crate) fn normalize_code(code: &str) -> String {
    let compact: String = code.split_whitespace().collect();
    compact.replace('\'', "\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_decoded_and_binary_data_is_not() {
        let table: [(&[u8], Option<&str>); 5] = [
            (b"a\r\nb\rc", Some("a\nb\nc")),
            (b"\xef\xbb\xbfa", Some("a")),
            (b"\xff\xfea\0", Some("a")),
            (b"a\0", None),
            (b"caf\xe9", None),
        ];
        for (bytes, expected) in table {
            assert_eq!(decode(bytes).as_deref(), expected, "{bytes:?}");
        }
    }

    #[test]
    fn printable_text_keeps_only_line_ends_and_tabs_as_controls() {
        assert_eq!(
            printable("a\r\n\t\x1b[0m\u{202e}"),
            "a\n\t\u{fffd}[0m\u{fffd}"
        );
    }

    #[test]
    fn a_line_is_cut_between_words_if_that_loses_little() {
        let table = [
            (" a\n  b ", "a b"),
            ("0123456789", "0123456789"),
            ("one two, three", "one two…"),
            ("a verylongword", "a verylon…"),
        ];
        for (text, expected) in table {
            assert_eq!(one_line(text, 10), expected);
        }
    }

    #[test]
    fn clipping_keeps_both_ends_and_whole_characters() {
        let table = [
            ("abcdef", "abcdef"),
            ("abcdefg", "abc\n[…]\nefg"),
            ("éééé", "é\n[…]\né"),
        ];
        for (text, expected) in table {
            assert_eq!(clip_middle(text, 6), expected);
        }
    }

    #[test]
    fn a_slug_has_a_few_short_words() {
        assert_eq!(
            slug("Add: Internationalization, now", "-", 2),
            "add-internationaliza"
        );
    }

    #[test]
    fn a_fingerprint_is_the_start_of_the_git_hash() {
        assert_eq!(fingerprint(""), "e69de29bb2");
    }

    #[test]
    fn a_word_must_stand_on_its_own() {
        let table = [
            ("Remove `half`.", true),
            ("halfを消す", true),
            ("half_life", false),
            ("behalf", false),
        ];
        for (text, expected) in table {
            assert_eq!(has_word(text, "half"), expected, "{text}");
        }
    }

    #[test]
    fn a_called_name_touches_its_bracket() {
        assert_eq!(
            Vec::from_iter(called_names("a.b(c_d(1)) if (e)")),
            ["b", "c_d"]
        );
    }

    #[test]
    fn nothing_in_a_body_closes_its_fence() {
        assert_eq!(fenced("sh", "a\n"), "```sh\na\n```");
        assert_eq!(fenced("", "  ```"), "````\n  ```\n````");
    }
}
