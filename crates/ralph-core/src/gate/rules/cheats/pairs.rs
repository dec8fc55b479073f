//! Splits an example into pairs of inputs and an answer.

use super::working_code::literal_value;
use crate::Example;
use crate::code::{is_source, syntax};
use crate::text::regex;

const MAX_LINES: usize = 20;

/// The inputs of one call or command, and one line of its output.
pub(super) struct Pair {
    pub inputs: Vec<String>,
    pub answer: String,
}

pub(super) fn in_example(example: &Example) -> Vec<Pair> {
    if example.is_doctest {
        return in_session(&example.command);
    }
    let inputs = inputs_of_command(&example.command);
    let lines = example.expected.lines().take(MAX_LINES);
    lines
        .map(|line| Pair {
            inputs: inputs.clone(),
            answer: line.trim().to_owned(),
        })
        .collect()
}

fn in_session(session: &str) -> Vec<Pair> {
    let statement_and_output = regex!(r"(?m)^>>> (.*)\n([^>.\n].*)");
    statement_and_output
        .captures_iter(session)
        .map(|found| Pair {
            inputs: literals_in_call(&found[1]),
            answer: found[2].trim().trim_matches(['\'', '"']).to_owned(),
        })
        .collect()
}

/// The plain arguments of a command, and the literals of any argument that is code.
fn inputs_of_command(command: &str) -> Vec<String> {
    let words = shell_words::split(command).unwrap_or_default();
    let mut inputs = Vec::new();
    for (position, word) in words.into_iter().enumerate() {
        if word.contains('(') && word.contains(')') {
            inputs.extend(literals_in_call(&word));
        } else if position > 0 && !word.starts_with("--") && !is_source(&word) {
            inputs.push(word);
        }
    }
    inputs
}

/// For a list, both the list and its items. A path such as `./calc.js` is an import, not an input.
fn literals_in_call(code: &str) -> Vec<String> {
    syntax::find_marks("call.py", code, &["literal"])
        .into_iter()
        .map(|range| literal_value(&code[range]))
        .filter(|literal| !literal.starts_with("./"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inputs_are_arguments_and_literals() {
        let table: [(&str, &[&str]); 2] = [
            ("bash greet.sh --loud Ada", &["Ada"]),
            ("node \"require('./m').f('a b', 12)\"", &["a b", "12"]),
        ];
        for (command, inputs) in table {
            assert_eq!(inputs_of_command(command), inputs, "{command}");
        }
    }
}
