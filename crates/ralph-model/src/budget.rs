//! Divides a model's window between the prompt, the thinking and the answer.

/// What a chat template adds to a prompt, including a default system message.
const TEMPLATE_TOKENS: usize = 64;
/// Estimates are raised by this factor, because one that is too low overflows the window.
const SAFETY_MARGIN: f64 = 1.08;
const MAX_ANSWER_TOKENS: usize = 8192;
const MAX_THINKING_TOKENS: usize = 8192;

/// Divides a window, and estimates sizes where the server cannot count. All sizes are in tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    window: usize,
    thinking_room: usize,
    /// Real tokens for each estimated token. `None` until the server has counted a prompt.
    scale: Option<f64>,
}

impl Budget {
    pub fn new(window: usize) -> Self {
        Self {
            window,
            thinking_room: 0,
            scale: None,
        }
    }

    pub fn window(&self) -> usize {
        self.window
    }

    /// The estimated size of `text`, erring on the large side.
    pub fn estimate_tokens(&self, text: &str) -> usize {
        (rough_tokens(text) * self.scale() * SAFETY_MARGIN).ceil() as usize
    }

    /// The most that a prompt may take if `answer` tokens must follow it.
    pub fn prompt_room(&self, answer: usize) -> usize {
        self.window
            .saturating_sub(answer + self.thinking_room + TEMPLATE_TOKENS)
    }

    /// The room to reserve for an answer that is code.
    pub fn tokens_reserved_for_code(&self) -> usize {
        (self.window / 4).min(MAX_ANSWER_TOKENS / 2)
    }

    /// The most that an answer may take, however short the prompt is.
    pub fn longest_answer(&self) -> usize {
        (self.window / 2).min(MAX_ANSWER_TOKENS)
    }

    /// The room that is reserved for thinking.
    pub fn thinking_room(&self) -> usize {
        self.thinking_room
    }

    /// The estimated size of `prompt` once the chat template has been applied.
    pub(crate) fn estimate_prompt(&self, prompt: &str) -> usize {
        self.estimate_tokens(prompt) + TEMPLATE_TOKENS
    }

    /// How much the model may write, thinking included, after a prompt of this size.
    /// `None` if not even `min_answer` fits.
    pub(crate) fn output_cap(
        &self,
        prompt_tokens: usize,
        min_answer: usize,
        max_answer: usize,
    ) -> Option<usize> {
        let min_answer = min_answer.max(1);
        let max_answer = max_answer.max(min_answer);
        let room_left = self.window.checked_sub(prompt_tokens)?;
        if room_left < min_answer + self.thinking_room {
            return None;
        }
        Some(room_left.min(max_answer + self.thinking_room))
    }

    /// A copy of this budget that reserves at most `tokens` for thinking.
    pub(crate) fn with_thinking_at_most(self, tokens: usize) -> Self {
        Self {
            thinking_room: self.thinking_room.min(tokens),
            ..self
        }
    }

    pub(crate) fn resize(&mut self, window: usize) {
        self.window = window;
        self.thinking_room = self.thinking_room.min(window / 4);
    }

    /// The first call reserves an eighth of the window for thinking. Each further call doubles
    /// the room, up to a quarter of the window.
    pub(crate) fn grow_thinking_room(&mut self) {
        self.thinking_room = (self.thinking_room * 2)
            .max(self.window / 8)
            .min(self.window / 4)
            .min(MAX_THINKING_TOKENS);
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        self.scale.is_some()
    }

    /// Corrects the estimates by the server's count of `prompt`. An underestimate could overflow the window, so it is
    /// corrected fully. An overestimate is corrected only halfway.
    pub(crate) fn calibrate(&mut self, prompt: &str, counted: usize) {
        let estimated = rough_tokens(prompt) + TEMPLATE_TOKENS as f64 / 2.0;
        let measured_scale = (counted as f64 / estimated).clamp(0.7, 8.0);
        let halfway = (self.scale() + measured_scale) / 2.0;
        self.scale = Some(measured_scale.max(halfway));
    }

    /// For when the server refuses a prompt as too long, and gives no count to calibrate by.
    pub(crate) fn raise_estimates(&mut self) {
        self.scale = Some(self.scale() * 1.3);
    }

    fn scale(&self) -> f64 {
        self.scale.unwrap_or(1.0)
    }
}

/// An estimate that needs no tokenizer.
fn rough_tokens(text: &str) -> f64 {
    let hundredths: u64 = text.bytes().map(hundredths_of_a_token).sum();
    hundredths as f64 / 100.0
}

/// A token holds about four lower-case letters, but only one digit. Punctuation and non-ASCII
/// bytes cost nearly a token each.
fn hundredths_of_a_token(byte: u8) -> u64 {
    match byte {
        b'a'..=b'z' => 24,
        b' ' => 12,
        b'A'..=b'Z' => 45,
        b'0'..=b'9' | b'\n' => 100,
        _ => 70,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Budget;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn prompt_and_cap_never_pass_the_window(
            window in 2048..=131_072_usize,
            prompt in 0..140_000_usize,
            min_answer in 0..9000_usize,
            max_answer in 0..200_000_usize,
            growths in 0..4,
        ) {
            let mut budget = Budget::new(window);
            for _ in 0..growths {
                budget.grow_thinking_room();
            }
            let needed = min_answer.max(1) + budget.thinking_room();
            match budget.output_cap(prompt, min_answer, max_answer) {
                Some(cap) => prop_assert!(prompt + cap <= window && cap >= needed),
                None => prop_assert!(prompt + needed > window),
            }
        }
    }

    #[test]
    fn the_room_for_thinking_doubles_up_to_its_limits() {
        // The window, how often the room has grown, and the room.
        let table = [
            (8192, 0, 0),
            (8192, 1, 1024),
            (8192, 2, 2048),
            (8192, 3, 2048),
            (131_072, 1, 8192),
        ];
        for (window, growths, expected) in table {
            let mut budget = Budget::new(window);
            for _ in 0..growths {
                budget.grow_thinking_room();
            }
            assert_eq!(budget.thinking_room(), expected, "{window}, {growths}");
        }
    }

    #[test]
    fn a_smaller_window_shrinks_the_room_for_thinking() {
        let mut budget = Budget::new(32_768);
        budget.grow_thinking_room();
        budget.resize(2048);
        assert_eq!(budget.thinking_room(), 512);
    }

    #[test]
    fn a_low_estimate_is_corrected_at_once() {
        let prompt = "word ".repeat(1000);
        let mut budget = Budget::new(8192);
        budget.calibrate(&prompt, 3000);
        assert!((3000..3400).contains(&budget.estimate_prompt(&prompt)));
    }

    #[test]
    fn a_high_estimate_is_corrected_by_half() {
        // With half of the template's tokens, this prompt is estimated at 1000.
        let prompt = "1".repeat(968);
        let mut budget = Budget::new(8192);
        budget.calibrate(&prompt, 750);
        assert_eq!(budget.scale(), 0.875);
    }
}
