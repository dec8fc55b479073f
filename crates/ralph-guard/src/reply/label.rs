//! Finds the path that a reply gives for a block.

use super::fence::Fenced;
use super::{Block, Placement};

const BARE_NAMES: [&str; 6] = [
    "Makefile",
    "Dockerfile",
    "LICENSE",
    "Justfile",
    "Gemfile",
    "Rakefile",
];
const PRODUCTS: [&str; 9] = [
    "node.js",
    "vue.js",
    "next.js",
    "three.js",
    "d3.js",
    "react.js",
    "express.js",
    "chart.js",
    "nuxt.js",
];
const DECORATION: &[char] = &['`', '*', '"', '\'', ':', ',', '(', ')', '[', ']', ' ', '\t'];

/// Whether `word` is a file's path rather than a language tag, a product's name or a stand-in.
pub fn looks_like_path(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let longest = if stem.is_empty() { 14 } else { 6 };
        (extension.len() <= longest || matches!(extension, "properties" | "graphql" | "markdown"))
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
    });
    (has_extension || BARE_NAMES.contains(&name))
        && word.len() < 256
        && word.chars().all(|c| {
            c.is_alphanumeric() || "/._-@+ ".contains(c) || "[]()$".contains(c) && is_a_route(word)
        })
        && !word.contains("path/to/")
        && !matches!(word, "e.g" | "i.e")
        && !(word.starts_with(char::is_uppercase)
            && PRODUCTS.contains(&word.to_lowercase().as_str()))
}

/// Web frameworks name files like `app/[id]/(shop)/page.js`. A bracket after a letter is an index or a call.
fn is_a_route(word: &str) -> bool {
    let is_sound = |part: &str| {
        let opens = |open, close| {
            part.matches(open).count() == part.matches(close).count()
                && (!part.contains(open) || part.starts_with(open))
        };
        opens('[', ']') && opens('(', ')')
    };
    word.split('/').all(is_sound) && (word.contains('/') || word.starts_with('['))
}

/// `text` without the signs around it. A bracket that is closed inside it stays.
fn undecorated(text: &str) -> &str {
    let bare = text.trim_matches(DECORATION);
    let is_cut = |open, close| bare.matches(close).count() > bare.matches(open).count();
    let start = text.len() - text.trim_start_matches(DECORATION).len();
    let keeps_one = (is_cut('[', ']') || is_cut('(', ')')) && text[..start].ends_with(['[', '(']);
    &text[start - usize::from(keeps_one)..start + bare.len()]
}

/// The path on a line that says nothing else, such as `### src/a.py` or `File: **a.py**`.
pub(super) fn path_alone(line: &str) -> Option<String> {
    let mut rest = undecorated(line.trim().trim_start_matches(['#', '-', '>']));
    if let Some((number, after)) = rest.split_once(". ")
        && number.parse::<u8>().is_ok()
    {
        rest = undecorated(after);
    }
    let mut introduced = false;
    for word in [
        "filename",
        "file",
        "path",
        "append to",
        "append",
        "edit",
        "write",
        "create",
        "update",
    ] {
        if let Some((head, after)) = rest.split_at_checked(word.len())
            && head.eq_ignore_ascii_case(word)
            && after.starts_with([':', ' ', '*'])
        {
            (rest, introduced) = (undecorated(after), true);
            break;
        }
    }
    // A path with spaces must be marked off, or every short sentence would be one.
    let marked = line.contains(&format!("`{rest}`"))
        || introduced && line.contains(": ")
        || !super::is_prose(rest)
            && rest.matches(' ').count() < 3
            && line.trim_end().ends_with(':');
    (looks_like_path(rest) && (marked || !rest.contains(' '))).then(|| rest.to_owned())
}

fn in_info(info: &str) -> Option<String> {
    info.split([' ', ':', '='])
        .map(|word| word.trim_matches(['"', '\'', '{', '}']))
        .find(|word| looks_like_path(word))
        .map(str::to_owned)
}

fn in_first_comment(body: &str) -> Option<String> {
    let first = body.lines().next()?.trim();
    let comment = ["# ", "// ", "<!-- ", "/* "]
        .iter()
        .find_map(|sign| first.strip_prefix(sign))?;
    path_alone(comment.trim_end_matches("-->").trim_end_matches("*/"))
}

fn only_path_in(sentence: &str) -> Option<String> {
    let mut paths = sentence
        .split_whitespace()
        .map(|word| undecorated(word.trim_end_matches('.')))
        .filter(|word| looks_like_path(word));
    paths
        .next()
        .filter(|_| paths.next().is_none())
        .map(str::to_owned)
}

pub(super) fn block(fenced: &Fenced) -> Block {
    let above = fenced
        .before
        .lines()
        .rev()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let tag = fenced.tag();
    let appends = above
        .trim_start_matches(['#', '*', ' '])
        .to_lowercase()
        .starts_with("append")
        || fenced.info.split(' ').any(|word| word == "append");
    Block {
        path: in_info(&fenced.info)
            .or_else(|| path_alone(above))
            .or_else(|| in_first_comment(&fenced.body)),
        mentioned: only_path_in(above),
        tag: if looks_like_path(&tag) || tag == "append" {
            String::new()
        } else {
            tag
        },
        body: fenced.body.clone(),
        placement: if appends {
            Placement::Append
        } else {
            Placement::AsAsked
        },
    }
}
