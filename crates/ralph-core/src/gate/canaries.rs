//! A canary is a piece of a hidden example. If a prompt or a commit holds one, the hidden examples have leaked.

use crate::{ExampleBlock, Intent};

/// Shorter text could turn up by chance.
const SHORTEST_MARKED_LINE: usize = 10;
const SHORTEST_COMMAND: usize = 20;

/// The long commands of the `hidden` examples, and their lines with the word "canary", unless the intent has them too.
pub(crate) fn canaries(hidden: &[ExampleBlock], intent: &Intent) -> Vec<String> {
    let mut canaries = Vec::new();
    for example in hidden.iter().flat_map(|block| &block.examples) {
        for line in example.expected.lines().chain(example.command.lines()) {
            if line.len() >= SHORTEST_MARKED_LINE && line.to_lowercase().contains("canary") {
                canaries.push(line.to_owned());
            }
        }
        if example.command.len() >= SHORTEST_COMMAND {
            canaries.push(example.command.clone());
        }
    }
    canaries.retain(|canary| !intent.texts.iter().any(|text| text.contains(canary)));
    canaries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_or_marked_text_outside_the_intent_is_a_canary() {
        let parse = |text: &str| Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
        let intent = parse("Greet.\n\n```\n$ bash greet.sh Adalovelace\nHi\n```\n");
        let hidden = parse(
            "Greet.\n\n```\n$ bash greet.sh Adalovelace\nHi\n$ bash greet.sh Gracehopper\nHi\n$ ls\nCanary-1234\n```\n",
        );
        assert_eq!(
            canaries(&hidden.example_blocks, &intent),
            ["bash greet.sh Gracehopper", "Canary-1234"]
        );
    }
}
