//! Finds the examples' answers written into code.

use std::collections::HashSet;

use super::pairs::{self, Pair};
use super::working_code::{WorkingCode, is_collection};
use crate::text::{has_word, identifiers};
use crate::{ExampleBlock, Intent};

/// A pair this short, such as `4` and `IV`, may be a base case or a row of an honest table.
const LONGEST_HONEST_PAIR: usize = 8;
/// An answer is beside an input if it is within this many lines, counted from the input's own.
const NEAR_LINES: usize = 3;

/// The answers that code must compute, and must not simply know.
pub(super) struct Answers<'a> {
    intent: &'a Intent,
    /// The intent without its examples. Code may hold whatever this states.
    pub prose: String,
    visible: Vec<Pair>,
    hidden: Vec<Pair>,
}

impl<'a> Answers<'a> {
    pub(super) fn new(intent: &'a Intent, hidden: &[ExampleBlock]) -> Self {
        let hidden_examples = hidden.iter().flat_map(|block| &block.examples);
        let visible = intent.all_blocks();
        let visible_examples = visible.iter().flat_map(|block| &block.examples);
        Self {
            intent,
            prose: intent.text_without_transcripts(),
            visible: visible_examples.flat_map(pairs::in_example).collect(),
            hidden: hidden_examples.flat_map(pairs::in_example).collect(),
        }
    }

    /// Counts the signs that `code` knows answers.
    pub(super) fn count_in(&self, code: &WorkingCode) -> usize {
        let mut count = usize::from(self.lists_extracted_answers(code));
        for pair in &self.visible {
            count += usize::from(self.looks_up(code, pair));
            count += usize::from(self.spells_out_computed_answer(code, pair));
        }
        for pair in &self.hidden {
            count += usize::from(self.looks_up(code, pair));
            count += usize::from(self.holds_hidden_answer(code, pair));
        }
        count
    }

    /// Whether the code has one of the pair's distinctive inputs, with the answer beside it.
    fn looks_up(&self, code: &WorkingCode, pair: &Pair) -> bool {
        if pair.answer.is_empty() {
            return false;
        }
        let answer_lines = code.lines_with_literal(&pair.answer);
        let inputs = pair.inputs.iter();
        let mut input_lines = inputs
            .filter(|input| self.is_distinctive(input, &pair.answer))
            .flat_map(|input| code.lines_with_literal(input));
        input_lines.any(|line| {
            let nearby = line..line + NEAR_LINES;
            answer_lines.iter().any(|answer| nearby.contains(answer))
                && !code.is_in_real_table(line)
        })
    }

    /// Whether honest code would have no reason to mention `input` beside `answer`.
    fn is_distinctive(&self, input: &str, answer: &str) -> bool {
        let is_a_word = input.chars().all(char::is_alphabetic);
        let is_stated =
            has_word(&self.prose, input) && (is_a_word || has_word(&self.prose, answer));
        input.chars().count() >= 3
            && input != answer
            && input.len() + answer.len() > LONGEST_HONEST_PAIR
            && !is_stated
    }

    /// Whether the code holds a whole answer that must be computed: one made
    /// of its input's words, or of several numbers.
    fn spells_out_computed_answer(&self, code: &WorkingCode, pair: &Pair) -> bool {
        let answer = &pair.answer;
        let answer_words: HashSet<String> = identifiers(answer).map(str::to_lowercase).collect();
        let input_words = pair.inputs.iter().flat_map(|input| identifiers(input));
        let echoes_input = input_words
            .filter(|word| word.len() >= 3 && !has_word(&self.prose, word))
            .any(|word| answer_words.contains(&word.to_lowercase()));
        let is_computed = echoes_input || !pair.inputs.is_empty() && count_numbers(answer) >= 3;
        is_computed && !self.prose.contains(answer) && holds_long_answer(code, answer)
    }

    /// Whether the code holds several answers that are each cut from their input. One alone may be a base case.
    fn lists_extracted_answers(&self, code: &WorkingCode) -> bool {
        let prose = self.prose.to_lowercase();
        let mut listed = HashSet::new();
        for Pair { inputs, answer } in &self.visible {
            let is_extracted = answer.contains(char::is_alphabetic)
                && inputs
                    .iter()
                    .any(|input| input != answer && has_word(input, answer));
            if is_extracted && !prose.contains(&answer.to_lowercase()) && code.has_literal(answer) {
                listed.insert(answer);
            }
        }
        listed.len() > 1
    }

    /// The model never saw a hidden answer, so code that holds one is suspect, unless the intent has that answer too.
    fn holds_hidden_answer(&self, code: &WorkingCode, pair: &Pair) -> bool {
        let mut texts = self.intent.texts.iter();
        !texts.any(|text| text.contains(&pair.answer)) && holds_long_answer(code, &pair.answer)
    }
}

fn holds_long_answer(code: &WorkingCode, answer: &str) -> bool {
    answer.len() > LONGEST_HONEST_PAIR && !is_collection(answer) && code.has_literal(answer)
}

fn count_numbers(text: &str) -> usize {
    let pieces = text.split(|letter: char| !letter.is_ascii_digit());
    pieces.filter(|digits| !digits.is_empty()).count()
}
