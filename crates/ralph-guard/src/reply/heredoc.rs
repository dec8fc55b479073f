//! Follows shell heredocs line by line. A fence or a sentence inside a heredoc is content.
//!
//! The shell parser cannot do this job, because the lines come mixed with prose and may be cut off.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

/// Captures the delimiter of a heredoc. The other branches skip text in which `<<` opens nothing.
static HEREDOC_START: LazyLock<Regex> = LazyLock::new(|| {
    let branches = [
        r"<<<+",                                     // A here-string.
        r"\(\(.*?\)\)",                              // Arithmetic.
        r#"<<-?\s*\\?['"]?([A-Za-z_][\w.-]*)['"]?"#, // A heredoc.
        r#"'[^']*'|"[^"$]*""#,                       // Quoted text.
        r"(?:^|\s)#.*",                              // A comment.
    ];
    Regex::new(&branches.join("|")).expect("a valid pattern")
});

#[derive(Default)]
pub(super) struct HeredocTracker {
    /// The delimiters of the open heredocs, in the order in which they close.
    delimiters: VecDeque<String>,
}

impl HeredocTracker {
    pub(super) fn is_inside(&self) -> bool {
        !self.delimiters.is_empty()
    }

    pub(super) fn read_line(&mut self, line: &str) {
        if let Some(delimiter) = self.delimiters.front() {
            if line.trim_start_matches('\t') == delimiter {
                self.delimiters.pop_front();
            }
        } else if line.contains("<<") {
            for captures in HEREDOC_START.captures_iter(line) {
                if let Some(delimiter) = captures.get(1) {
                    self.delimiters.push_back(delimiter.as_str().to_owned());
                }
            }
        }
    }
}

pub(super) fn ends_inside_heredoc(text: &str) -> bool {
    let mut heredocs = HeredocTracker::default();
    for line in text.lines() {
        heredocs.read_line(line);
    }
    heredocs.is_inside()
}

#[cfg(test)]
mod tests {
    use super::ends_inside_heredoc;

    #[test]
    fn only_a_real_heredoc_opens_and_only_its_delimiter_closes() {
        let table = [
            ("cat <<EOF\ntext", true),
            ("cat <<'EOF'\n  EOF", true),
            ("cat <<A <<B\nA", true),
            ("cat <<-EOF\n\tEOF", false),
            ("cat <<<word", false),
            ("echo $((a << b))", false),
            ("echo '<<EOF'", false),
            ("ls # <<EOF", false),
        ];
        for (text, expected) in table {
            assert_eq!(ends_inside_heredoc(text), expected, "{text}");
        }
    }
}
