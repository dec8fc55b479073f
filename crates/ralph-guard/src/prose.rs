//! Distinguishes an English sentence from a shell command. A shell parser cannot, since most sentences are valid
//! shell.

const SENTENCE_OPENERS: [&str; 18] = [
    "i", "i'll", "i'm", "i’ll", "we", "we'll", "let's", "now", "first", "next", "here", "here's",
    "this", "that", "the", "please", "ok", "sure",
];
/// Words that are common in sentences and rare in commands.
const COMMON_WORDS: [&str; 9] = [
    "the", "an", "will", "should", "is", "are", "you", "me", "we",
];
/// Commands whose arguments may read like a sentence.
const COMMANDS_THAT_TAKE_TEXT: [&str; 6] = ["echo", "printf", "grep", "rg", "for", "touch"];
const CAPITALISED_COMMANDS: [&str; 2] = ["R", "Rscript"];
const MAX_WORDS_READ: usize = 40;

/// Whether a line is a sentence.
pub(crate) fn is_prose(line: &str) -> bool {
    let mut words: Vec<&str> = line.split_whitespace().take(MAX_WORDS_READ).collect();
    if words.first().is_some_and(|word| is_list_marker(word)) {
        words.remove(0);
    }
    let Some(first) = words.first().map(|word| word.trim_start_matches("**")) else {
        return false;
    };
    if starts_a_command(first) {
        return false;
    }
    let unpunctuated = first.trim_end_matches([',', '.', '!', ':', '*']);
    let has_more_words = words.len() > 1;
    // A lone word in capitals, such as `EOF`, is not a sentence.
    let is_capitalised = first.starts_with(char::is_uppercase)
        && (first.contains(char::is_lowercase) || has_more_words || unpunctuated != first);
    let has_opener =
        has_more_words && SENTENCE_OPENERS.contains(&unpunctuated.to_lowercase().as_str());
    is_capitalised || has_opener || is_plain_english(&words)
}

fn is_list_marker(word: &str) -> bool {
    matches!(word, "-" | "*") || word.trim_end_matches(['.', ')']).parse::<u8>().is_ok()
}

fn starts_a_command(word: &str) -> bool {
    word.contains(['=', '/', '$', '(', ')', '{', '<', '`'])
        || CAPITALISED_COMMANDS.contains(&word)
        || COMMANDS_THAT_TAKE_TEXT.contains(&word)
}

fn is_plain_english(words: &[&str]) -> bool {
    let mut characters = words.iter().flat_map(|word| word.chars());
    words.len() >= 3
        && characters.all(|c| c.is_alphabetic() || ",.'’:!?".contains(c))
        && words.iter().any(|word| COMMON_WORDS.contains(word))
}

#[cfg(test)]
mod tests {
    use super::is_prose;

    #[test]
    fn a_sentence_is_told_from_a_command() {
        let table = [
            ("Done.", true),
            ("1. Run the tests", true),
            ("**Note** this", true),
            ("now run pytest", true),
            ("create the file and add it", true),
            ("", false),
            ("EOF", false),
            ("ls src", false),
            ("FOO=1 make", false),
            ("Rscript a.R", false),
            ("echo the end is near", false),
        ];
        for (line, expected) in table {
            assert_eq!(is_prose(line), expected, "{line}");
        }
    }
}
