//! The names and values that a text writes as code, each of which a check must exercise.

use super::link::is_a_name;
use super::{code_spans, outside_blocks};
use crate::text::identifiers;

const KEYWORD_VALUES: [&str; 11] = [
    "None",
    "null",
    "nil",
    "undefined",
    "NaN",
    "True",
    "true",
    "False",
    "false",
    "[]",
    "{}",
];

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Stated {
    pub names: Vec<String>,
    /// Literals, options and the names of errors.
    pub values: Vec<String>,
    /// Numbers outside code, which may be mere remarks.
    pub numbers: Vec<String>,
    /// Several words in backticks or in double quotes, which may be a message.
    pub phrases: Vec<String>,
}

fn is_an_error(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        && ["Error", "Exception"]
            .iter()
            .any(|end| name.len() > end.len() && name.ends_with(end))
}

fn is_a_value(span: &str) -> bool {
    let is_quoted = ['"', '\'']
        .iter()
        .any(|quote| span.len() > 1 && span.starts_with(*quote) && span.ends_with(*quote));
    let is_option = span.starts_with("--") && !span.contains(' ');
    is_quoted
        || is_option
        || is_a_number(span.trim_start_matches('-'))
        || KEYWORD_VALUES.contains(&span)
}

fn is_a_number(word: &str) -> bool {
    word.starts_with(|letter: char| letter.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

impl Stated {
    pub(crate) fn in_text(text: &str) -> Self {
        let text = outside_blocks(text);
        let mut stated = Self::default();
        for span in code_spans(&text) {
            let head = span
                .split_once('(')
                .filter(|_| span.ends_with(')'))
                .map_or(span, |(head, _)| head);
            let name = identifiers(head).last().unwrap_or_default();
            if is_a_value(span) {
                stated.values.push(span.to_owned());
            } else if is_a_name(head) && !ralph_guard::looks_like_path(span) && !is_an_error(name) {
                stated.names.push(name.to_owned());
            } else if span.contains(' ') {
                stated.phrases.push(span.to_owned());
            }
        }
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        stated
            .values
            .extend(words.filter(|word| is_an_error(word)).map(str::to_owned));
        let prose = text.split('`').step_by(2).collect::<Vec<_>>().join(" ");
        let words = prose.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
        let numbers = words
            .map(|word| word.trim_end_matches('.'))
            .filter(|word| is_a_number(word));
        stated.numbers.extend(numbers.map(str::to_owned));
        let quoted = prose.split('"').skip(1).step_by(2);
        stated.phrases.extend(
            quoted
                .filter(|words| words.contains(' '))
                .map(str::to_owned),
        );
        for list in [&mut stated.names, &mut stated.values, &mut stated.numbers] {
            let mut seen = std::collections::HashSet::new();
            list.retain(|word| seen.insert(word.clone()));
        }
        stated
    }
}

#[cfg(test)]
mod tests {
    use super::Stated;

    #[test]
    fn the_same_is_stated_in_any_language() {
        for text in [
            "`Calc.triple(n)` in `calc.py` gives `None` for 0, or raises ValueError with `no way`.",
            "`Calc.triple(n)` in `calc.py` liefert `None` für 0 oder wirft ValueError mit `no way`.",
            "`calc.py`の`Calc.triple(n)`は0なら`None`を返すか、`no way`でValueErrorを投げる。",
        ] {
            let stated = Stated::in_text(text);
            assert_eq!(stated.names, ["triple"]);
            assert_eq!(stated.values, ["None", "ValueError"]);
            assert_eq!(stated.numbers, ["0"]);
            assert_eq!(stated.phrases, ["no way"]);
        }
    }
}
