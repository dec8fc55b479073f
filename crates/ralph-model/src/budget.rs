//! One token budget for prompt, thinking and answer.

/// What a chat template adds to a prompt, a default system message included.
const TEMPLATE_TOKENS: usize = 64;
const MARGIN: f64 = 1.08;
const MOST_ANSWER_TOKENS: usize = 8192;
const MOST_THINKING_TOKENS: usize = 8192;

/// Divides a window, and estimates sizes where the server cannot count.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    window: usize,
    thinking: usize,
    /// Real tokens for each estimated one; `None` until the server has counted a prompt.
    scale: Option<f64>,
}

impl Budget {
    pub fn new(window: usize) -> Self {
        Self {
            window,
            thinking: 0,
            scale: None,
        }
    }

    pub fn window(&self) -> usize {
        self.window
    }

    /// The size of `text`, erring on the large side.
    pub fn tokens(&self, text: &str) -> usize {
        (rough_tokens(text) * self.scale.unwrap_or(1.0) * MARGIN).ceil() as usize
    }

    /// The most that a prompt may take if `answer` tokens must follow it.
    pub fn prompt_room(&self, answer: usize) -> usize {
        self.window
            .saturating_sub(answer + self.thinking + TEMPLATE_TOKENS)
    }

    /// The room kept for an answer that is code.
    pub fn code_room(&self) -> usize {
        (self.window / 4).min(MOST_ANSWER_TOKENS / 2)
    }

    /// The most that an answer may take when the prompt leaves more than was kept for it.
    pub fn longest_answer(&self) -> usize {
        (self.window / 2).min(MOST_ANSWER_TOKENS)
    }

    /// The room kept for a thought.
    pub fn thinking(&self) -> usize {
        self.thinking
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        self.scale.is_some()
    }

    pub(crate) fn prompt_tokens(&self, prompt: &str) -> usize {
        self.tokens(prompt) + TEMPLATE_TOKENS
    }

    /// The output cap for a prompt of this size, or `None` if the least answer would not fit after it.
    pub(crate) fn cap(&self, prompt_tokens: usize, least: usize, most: usize) -> Option<usize> {
        let left = self.window.checked_sub(prompt_tokens)?;
        (left >= least.max(1) + self.thinking)
            .then(|| left.min(most.max(least).max(1) + self.thinking))
    }

    /// This budget with at most so much room for a thought.
    pub(crate) fn thinking_at_most(self, tokens: usize) -> Self {
        Self {
            thinking: self.thinking.min(tokens),
            ..self
        }
    }

    pub(crate) fn resize(&mut self, window: usize) {
        self.window = window;
        self.thinking = self.thinking.min(window / 4);
    }

    /// Sets room aside for a thought; more each time, up to a quarter of the window.
    pub(crate) fn allow_thinking(&mut self) {
        self.thinking = (self.thinking * 2)
            .max(self.window / 8)
            .min(self.window / 4)
            .min(MOST_THINKING_TOKENS);
    }

    /// Learns from a real count: at once when the estimate was low, slowly when it was high.
    pub(crate) fn calibrate(&mut self, prompt: &str, counted: usize) {
        let seen = (counted as f64 / (rough_tokens(prompt) + TEMPLATE_TOKENS as f64 / 2.0))
            .clamp(0.7, 8.0);
        let old = self.scale.unwrap_or(1.0);
        self.scale = Some(seen.max((old + seen) / 2.0));
    }

    /// The server refused a prompt that the estimate had let through.
    pub(crate) fn distrust(&mut self) {
        self.scale = Some(self.scale.unwrap_or(1.0) * 1.3);
    }
}

/// Digits and signs are mostly tokens of their own, words run to about four letters, and other scripts go by bytes.
fn rough_tokens(text: &str) -> f64 {
    let hundredths = |byte: u8| match byte {
        b'a'..=b'z' => 24,
        b' ' => 12,
        b'A'..=b'Z' => 45,
        b'0'..=b'9' | b'\n' => 100,
        _ => 70,
    };
    text.bytes().map(hundredths).sum::<u64>() as f64 / 100.0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Budget;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn prompt_and_cap_never_pass_the_window(
            window in 2048..=131_072_usize, prompt in 0..140_000_usize, least in 0..9000_usize, most in 0..200_000_usize, thinks in 0..4,
        ) {
            let mut budget = Budget::new(window);
            (0..thinks).for_each(|_| budget.allow_thinking());
            match budget.cap(prompt, least, most) {
                Some(cap) => prop_assert!(prompt + cap <= window && cap >= least + budget.thinking() && cap > 0),
                None => prop_assert!(prompt + least.max(1) + budget.thinking() > window),
            }
        }
    }

    #[test]
    fn a_low_estimate_is_corrected_at_once() {
        let (mut budget, prompt) = (Budget::new(8192), "word ".repeat(1000));
        budget.calibrate(&prompt, 3000);
        assert!((3000..3400).contains(&budget.prompt_tokens(&prompt)));
    }
}
