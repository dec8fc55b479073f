//! Moves the paths under `/tmp` in a script to another folder. Text that only mentions one stays as it is.

use brush_parser::Token;

use super::place::SCRATCH;

/// These take a path to be a text to look for, unless there is such a file.
const SEARCHERS: [&str; 4] = ["grep", "egrep", "rg", "git"];

/// `exists` is asked of the part of a path after `/tmp`.
pub(super) fn moved(script: &str, folder: &str, exists: &dyn Fn(&str) -> bool) -> String {
    let tokens = brush_parser::tokenize_str(&format!("{script}\n")).unwrap_or_default();
    let bytes: Vec<usize> = script.char_indices().map(|(at, _)| at).collect();
    let mut places = Vec::new();
    let mut is_searching = false;
    for (position, token) in tokens.iter().enumerate() {
        let earlier = |back| {
            position
                .checked_sub(back)
                .map_or("", |at| tokens[at].to_str())
        };
        let Token::Word(word, span) = token else {
            is_searching = false;
            continue;
        };
        is_searching |= SEARCHERS.contains(&word.as_str());
        let is_heredoc_body = matches!(earlier(2), "<<" | "<<-");
        if let Some((offset, rest)) = path_in(word)
            && !is_heredoc_body
            && (!is_searching || !rest.is_empty() && exists(rest))
            && let Some(start) = bytes.get(span.start.index)
            && let Some(gap) = script[*start..].find(word.as_str())
        {
            places.push(start + gap + offset);
        }
    }
    places.sort_unstable();
    places.dedup();
    let mut script = script.to_owned();
    for at in places.into_iter().rev() {
        script.replace_range(at..at + SCRATCH.len(), folder);
    }
    script
}

/// Where `/tmp` begins in a word that is such a path, or an option or a variable with one. And what follows it.
fn path_in(word: &str) -> Option<(usize, &str)> {
    let is_a_name = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let value = match word.split_once('=') {
        Some((name, value)) if is_a_name(name) => value,
        _ => word,
    };
    let path = value.trim_start_matches(['"', '\'']);
    let rest = path.strip_prefix(SCRATCH)?.trim_end_matches(['"', '\'']);
    (rest.is_empty() || rest.starts_with('/')).then_some((word.len() - path.len(), rest))
}

#[cfg(test)]
mod tests {
    use super::moved;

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
            assert_eq!(moved(script, "/own", &|rest| rest == "/log"), expected);
        }
    }
}
