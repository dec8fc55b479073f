//! Rewrites a script's paths under `/tmp` to lead to another folder. Text that only mentions such
//! a path is left alone.

use brush_parser::Token;

use super::parse::is_heredoc_body;
use super::value::TMP;

/// In a command of one of these, a path may be the text to search for.
const SEARCH_PROGRAMS: [&str; 4] = ["grep", "egrep", "rg", "git"];

/// `exists` says whether a file exists, given the part of its path after `/tmp`.
pub(super) fn replace_tmp(script: &str, folder: &str, exists: &dyn Fn(&str) -> bool) -> String {
    let mut replaced = script.to_owned();
    for start in find_tmp_paths(script, exists).into_iter().rev() {
        replaced.replace_range(start..start + TMP.len(), folder);
    }
    replaced
}

/// The byte offsets of the paths to rewrite, in order.
fn find_tmp_paths(script: &str, exists: &dyn Fn(&str) -> bool) -> Vec<usize> {
    let tokens = brush_parser::tokenize_str(&format!("{script}\n")).unwrap_or_default();
    // The tokenizer counts characters, not bytes.
    let byte_offsets: Vec<usize> = script.char_indices().map(|(offset, _)| offset).collect();
    let mut starts = Vec::new();
    let mut in_search_command = false;
    for (index, token) in tokens.iter().enumerate() {
        let Token::Word(word, span) = token else {
            in_search_command = false;
            continue;
        };
        in_search_command |= SEARCH_PROGRAMS.contains(&word.as_str());
        let Some((offset_in_word, after_tmp)) = find_tmp_in_word(word) else {
            continue;
        };
        let is_search_text = in_search_command && (after_tmp.is_empty() || !exists(after_tmp));
        if is_search_text || is_heredoc_body(&tokens, index) {
            continue;
        }
        // A token's span may start a little before its text.
        if let Some(&span_start) = byte_offsets.get(span.start.index)
            && let Some(gap) = script[span_start..].find(word.as_str())
        {
            starts.push(span_start + gap + offset_in_word);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}

/// The offset of `/tmp` in a word such as `/tmp/a`, `--out=/tmp/a` or `D="/tmp/a"`, and the rest of
/// the path.
fn find_tmp_in_word(word: &str) -> Option<(usize, &str)> {
    let value = match word.split_once('=') {
        Some((name, value)) if is_option_or_variable(name) => value,
        _ => word,
    };
    let path = value.trim_start_matches(['"', '\'']);
    let rest = path.strip_prefix(TMP)?.trim_end_matches(['"', '\'']);
    (rest.is_empty() || rest.starts_with('/')).then_some((word.len() - path.len(), rest))
}

fn is_option_or_variable(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

#[cfg(test)]
mod tests {
    use super::replace_tmp;

    #[test]
    fn a_path_is_moved_and_a_mention_is_not() {
        let table = [
            (
                "echo é >/tmp/a; cat \"/tmp/a\"",
                "echo é >/own/a; cat \"/own/a\"",
            ),
            (
                "cd /tmp && D=/tmp/a cc --out=/tmp/a",
                "cd /own && D=/own/a cc --out=/own/a",
            ),
            (
                "grep /tmp/cache /tmp/log > /tmp/b",
                "grep /tmp/cache /own/log > /own/b",
            ),
            (
                "cat <<E >/tmp/a\n/tmp/b\nE\nsh /tmp/a",
                "cat <<E >/own/a\n/tmp/b\nE\nsh /own/a",
            ),
            (
                "sed 's|a = /tmp/a|b|' x/tmp /tmpfs",
                "sed 's|a = /tmp/a|b|' x/tmp /tmpfs",
            ),
        ];
        for (script, expected) in table {
            assert_eq!(
                replace_tmp(script, "/own", &|rest| rest == "/log"),
                expected
            );
        }
    }
}
