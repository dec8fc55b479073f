//! Keeps a text from acting on GitHub or GitLab. There, "fixes #7" closes an issue, and `@name` notifies a person.

use regex::Captures;

use crate::text::regex;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// `text` with "the issue" after each word that would close one. A reference to `own_issue` stays as it is.
pub fn without_closing(text: &str, own_issue: Option<u64>) -> String {
    let closing = regex!(
        r"(?ix)
        \b(?<word>(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?):?\s+)
        (?:issues?\s+)?
        (?<issue>(?:[\w.-]+(?:/[\w.-]+)*)?\#\d+|gh-\d+|https?://\S+/(?:issues|pull|work_items)/\d+)
        (?<more>(?:\s*,|\s+and\b|\s+[\w./-]*\#\d)?)"
    );
    let own_issue = own_issue.map(|number| format!("#{number}"));
    let replaced = closing.replace_all(text, |found: &Captures| {
        // GitLab closes a whole list of issues after one word.
        if own_issue.as_deref() == Some(&found["issue"]) && found["more"].is_empty() {
            return found[0].to_owned();
        }
        format!(
            "{}the issue {}{}",
            &found["word"], &found["issue"], &found["more"]
        )
    });
    replaced.into_owned()
}

/// `text` without any sentence that only closes `issue`, such as "Fixes #7."
pub fn without_closing_sentence(text: &str, issue: u64) -> String {
    let sentence = regex!(
        r"(?im)(?<before>^|[.!?])\s*(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(?<issue>\d+)(?:\.|$)"
    );
    let replaced = sentence.replace_all(text, |found: &Captures| {
        let is_own = found["issue"] == issue.to_string();
        let kept = if is_own { &found["before"] } else { &found[0] };
        kept.to_owned()
    });
    replaced.trim().to_owned()
}

/// `text` with an invisible character after each `@` that begins a name.
pub fn without_pings(text: &str) -> String {
    let mention = regex!(r"(^|[^A-Za-z0-9])@([A-Za-z0-9])");
    let replaced = mention.replace_all(text, format!("${{1}}@{ZERO_WIDTH_SPACE}${{2}}"));
    replaced.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runs_own_issue_can_be_closed() {
        let table = [
            ("It partly fixes #77.", "It partly fixes the issue #77."),
            ("CLOSES:\na/b#7", "CLOSES:\nthe issue a/b#7"),
            ("Resolved issue GH-7", "Resolved the issue GH-7"),
            (
                "Fix https://example.invalid/a/b/issues/7",
                "Fix the issue https://example.invalid/a/b/issues/7",
            ),
            ("Fixes #3, #4", "Fixes the issue #3, #4"),
            ("Fixes #33", "Fixes the issue #33"),
            ("Keep the sign (fixes #3)", "Keep the sign (fixes #3)"),
            ("See #77, and the prefix #7", "See #77, and the prefix #7"),
        ];
        for (text, expected) in table {
            assert_eq!(without_closing(text, Some(3)), expected);
            assert_eq!(without_closing(expected, Some(3)), expected);
        }
    }

    #[test]
    fn only_a_whole_sentence_that_closes_the_issue_is_removed() {
        let table = [
            ("It adds. Fixes #3.", "It adds."),
            ("It adds.\n\nCloses #3", "It adds."),
            ("It adds. Fixes #33.", "It adds. Fixes #33."),
            ("Fixes #3 by adding.", "Fixes #3 by adding."),
        ];
        for (text, expected) in table {
            assert_eq!(without_closing_sentence(text, 3), expected);
        }
    }

    #[test]
    fn a_name_notifies_nobody_and_an_address_stays() {
        let table = [
            ("@a and (@b/team)", "@\u{200b}a and (@\u{200b}b/team)"),
            ("a@example.invalid @ noon", "a@example.invalid @ noon"),
        ];
        for (text, expected) in table {
            assert_eq!(without_pings(text), expected);
        }
    }
}
