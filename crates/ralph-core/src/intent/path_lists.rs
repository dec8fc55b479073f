//! Reads lists of paths and names: "May change", "Do not touch", and lists like them under other headings.

use std::ops::Range;

use super::cues::forbids_changing_what_follows;
use super::markup::{find_code_spans, item_text};
use super::names::is_path_or_glob;
use super::section::Section;
use crate::text::regex;

/// A list item without its marker, split into terms.
struct Entry<'a> {
    text: &'a str,
    terms: Vec<Term<'a>>,
}

/// A code span, or a word without the markup and punctuation around it.
struct Term<'a> {
    text: &'a str,
    is_code: bool,
    /// The place of the term in its entry, backticks included.
    range: Range<usize>,
}

/// The paths that an entry begins with.
struct LeadingPaths<'a> {
    paths: Vec<String>,
    /// The rest of the entry.
    remark: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(text: &'a str) -> Self {
        let mut terms = Vec::new();
        let mut start = 0;
        for span in find_code_spans(text) {
            terms.extend(find_words(text, start..span.range.start));
            start = span.range.end;
            terms.push(Term {
                text: span.code,
                is_code: true,
                range: span.range,
            });
        }
        terms.extend(find_words(text, start..text.len()));
        Self { text, terms }
    }

    fn from_line(line: &'a str) -> Self {
        Self::parse(item_text(line).unwrap_or(line).trim())
    }

    /// The paths, names and commands in the entry. If it has code spans, only those count.
    fn names(&self) -> Vec<&'a str> {
        let spans = self.terms.iter().filter(|term| term.is_code);
        let mut names: Vec<&str> = spans.map(|term| term.text).collect();
        if names.is_empty() {
            let words = self.terms.iter().map(|term| term.text);
            names.extend(words.filter(|word| word.contains(['/', '.', '*', '_'])));
            // The whole entry may be the title of a test, or a command.
            names.push(self.text);
        }
        names
            .into_iter()
            .map(|name| name.trim_start_matches("$ "))
            .collect()
    }

    fn leading_paths(&self) -> LeadingPaths<'a> {
        let closing_markup = regex!(r"^(?:\]\([^)]*\))?(?:\*\*)?[,;\s]*");
        let mut paths = Vec::new();
        let mut position = 0;
        for term in &self.terms {
            let Some(gap) = self.text.get(position..term.range.start) else {
                break;
            };
            let follows_directly = gap.trim_matches(['*', '[']).is_empty();
            let path = term.path_prefix();
            if !follows_directly || !is_path_or_glob(path) {
                break;
            }
            paths.push(path.to_owned());
            position = term.range.end - (term.text.len() - path.len());
            let markup = closing_markup.find(&self.text[position..]);
            position += markup.map_or(0, |markup| markup.len());
        }
        LeadingPaths {
            paths,
            remark: &self.text[position..],
        }
    }
}

impl<'a> Term<'a> {
    /// The part that could be a path: `a.py(shared)` gives `a.py`. A code span is taken whole.
    fn path_prefix(&self) -> &'a str {
        if self.is_code {
            return self.text;
        }
        let prefix = regex!(r"^[\w./*-]*[\w/]").find(self.text);
        prefix.map_or("", |prefix| prefix.as_str())
    }
}

/// The words in one range of `text`. A comma ends a word, except in a glob such as `*.{js,ts}`.
fn find_words(text: &str, range: Range<usize>) -> Vec<Term<'_>> {
    let mut words = Vec::new();
    for found in regex!(r"(?:\{[^}\s]*\}|[^\s,;])+").find_iter(&text[range.clone()]) {
        let word = trim_markup(found.as_str());
        if word.contains(char::is_alphanumeric) {
            let start = range.start + found.start() + found.as_str().find(word).unwrap_or(0);
            words.push(Term {
                text: word,
                is_code: false,
                range: start..start + word.len(),
            });
        }
    }
    words
}

/// `word` without bold, link, quotes and punctuation. A Markdown parser would see emphasis in `__init__.py`.
fn trim_markup(word: &str) -> &str {
    let mut word = word.trim_end_matches(['.', ':']);
    if let Some(bold) = word
        .strip_prefix("**")
        .and_then(|rest| rest.strip_suffix("**"))
        && !bold.starts_with('/')
    {
        word = bold;
    }
    if let Some((label, _address)) = word.split_once("](") {
        word = label.trim_start_matches('[');
    }
    word.trim_start_matches(['(', '"', '\'', '`'])
        .trim_end_matches(['(', ')', '"', '\'', '`', '.', ':'])
}

/// The paths, names and commands that the items of "May change" or "Do not touch" list, each once.
pub(super) fn parse_directive(items: &[String]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for name in items.iter().flat_map(|item| Entry::parse(item).names()) {
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }
    names
}

/// The paths in the list items among `paragraphs`, if every item holds only paths and a remark in brackets.
/// An item that says more may be a rule for how to change the file.
pub(super) fn parse_plain_list(paragraphs: &[String]) -> Vec<String> {
    let mut all_paths = Vec::new();
    for item in paragraphs.iter().filter(|text| item_text(text).is_some()) {
        let LeadingPaths { paths, remark } = Entry::from_line(item).leading_paths();
        let says_more = !remark.is_empty() && !remark.starts_with('(');
        if paths.is_empty() || says_more {
            return Vec::new();
        }
        all_paths.extend(paths);
    }
    all_paths
}

/// The paths in each list that follows an order such as "Do not modify these files".
pub(super) fn find_forbidden_paths(sections: &[Section]) -> Vec<String> {
    let mut forbidden = Vec::new();
    for section in sections {
        let mut is_under_order = forbids_changing_what_follows(&section.heading);
        for line in section.texts().flat_map(str::lines).map(str::trim) {
            if !line.contains(char::is_alphanumeric) {
                continue;
            }
            let LeadingPaths { paths, remark } = Entry::from_line(line).leading_paths();
            if !paths.is_empty() {
                let is_sentence = remark.starts_with(char::is_alphabetic);
                if is_under_order && !is_sentence {
                    forbidden.extend(paths);
                }
            } else if line.trim_end_matches('*').ends_with(':') {
                is_under_order = forbids_changing_what_follows(line);
            } else if item_text(line).is_none() && !forbidden.is_empty() {
                // Prose after the list ends the order.
                is_under_order = false;
            }
        }
    }
    forbidden
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::parse_markdown;

    #[test]
    fn a_directive_lists_its_code_spans_or_else_its_words() {
        let table: [(&str, &[&str]); 7] = [
            ("`a.py` and `T.test_a`, not b.py", &["a.py", "T.test_a"]),
            ("`$ bash a.sh`", &["bash a.sh"]),
            ("adds two numbers", &["adds two numbers"]),
            ("see (a.py).", &["a.py", "see (a.py)."]),
            ("[a.py](src/a.py)", &["a.py", "[a.py](src/a.py)"]),
            ("**/gen/**", &["**/gen/**"]),
            ("*.{js,ts}", &["*.{js,ts}"]),
        ];
        for (item, expected) in table {
            assert_eq!(parse_directive(&[item.to_owned()]), expected, "{item}");
        }
    }

    #[test]
    fn a_path_without_backticks_is_listed_once() {
        assert_eq!(
            parse_directive(&["__init__.py".to_owned()]),
            ["__init__.py"]
        );
    }

    #[test]
    fn a_plain_list_has_only_paths_and_remarks_in_brackets() {
        let table: [(&str, &[&str]); 7] = [
            ("- `a.py`, b.py (shared)", &["a.py", "b.py"]),
            ("- a.py,b.py", &["a.py", "b.py"]),
            ("- **[`a.py`](a.py)**", &["a.py"]),
            ("- vendor/**", &["vendor/"]),
            ("- `calc.py` must stay free of imports.", &[]),
            ("- `calc.py`: keep it pure", &[]),
            ("- `calc.py`は純粋に保つ", &[]),
        ];
        for (item, expected) in table {
            assert_eq!(parse_plain_list(&[item.to_owned()]), expected, "{item}");
        }
    }

    #[test]
    fn an_order_protects_its_own_list_in_any_spelling_and_no_later_list() {
        let table = [
            "## Do not modify\n\n- **a.py**\n- [b.py](b.py): shared",
            "## DO NOT EDIT THESE FILES!\n\n1. `a.py`, `b.py` - shared\n2. the tests",
            "## Do not modify\n\n```\na.py\nb.py\n```",
            "## Constraints\n\nDo not modify the following files:\n\n- a.py\n- b.py",
            "## Constraints\n\n- Do not modify:\n  - `a.py`\n  - `b.py`\n- `c.py` uses no imports.",
            "## Rules\n\nDo not modify:\n\n- a.py\n- b.py\n\nLook at these.\n\n- `c.py`",
        ];
        for section in table {
            let intent = parse_markdown(&format!("## Requirements\n\n- Add it.\n\n{section}\n"));
            assert_eq!(intent.protected_paths, ["a.py", "b.py"], "{section}");
        }
    }
}
