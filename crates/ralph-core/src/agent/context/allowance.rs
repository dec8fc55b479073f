//! Counts the tokens of a prompt while it is built. Parts that are added first have priority.

use ralph_model::Budget;

/// Stands for the lines that did not fit.
const CUT_MARK: &str = "[…]";

/// The tokens that a prompt has left.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance {
    budget: Budget,
    pub left: usize,
}

impl Allowance {
    /// The room for a prompt whose answer may take `answer_tokens`.
    pub(crate) fn new(budget: Budget, answer_tokens: usize) -> Self {
        Self {
            budget,
            left: budget.prompt_room(answer_tokens),
        }
    }

    /// What is left once the definitions of these tools are paid for.
    pub(crate) fn minus_tools(mut self, tools: &[serde_json::Value]) -> Self {
        for tool in tools {
            self.spend(&tool.to_string());
        }
        self
    }

    pub(crate) fn window(&self) -> usize {
        self.budget.window()
    }

    /// The most tokens that the intent may take of a prompt.
    pub(crate) fn most_for_intent(&self) -> usize {
        self.window() * 3 / 10
    }

    /// As many of the last `texts` as fit in `most` tokens.
    pub(crate) fn take_newest(&mut self, texts: &[String], most: usize) -> Vec<String> {
        let mut share = self.share(most);
        let mut taken = Vec::new();
        for text in texts.iter().rev() {
            let start = share.take_start(text, usize::MAX);
            if start == CUT_MARK {
                break;
            }
            self.spend(&start);
            taken.push(start);
        }
        taken.reverse();
        taken
    }

    /// The tokens that `text` costs, with the blank line after it.
    pub(crate) fn size(&self, text: &str) -> usize {
        self.budget.estimate_tokens(text) + 2
    }

    /// A separate allowance of at most `tokens`. Spending from it does not reduce `self`.
    pub(crate) fn share(&self, tokens: usize) -> Self {
        Self {
            left: self.left.min(tokens),
            ..*self
        }
    }

    pub(crate) fn spend(&mut self, text: &str) {
        self.left = self.left.saturating_sub(self.size(text));
    }

    pub(crate) fn fits(&self, text: &str) -> bool {
        self.size(text) <= self.left
    }

    /// Spends the tokens for `text` if all of it fits. Returns whether it did.
    pub(crate) fn try_spend(&mut self, text: &str) -> bool {
        let fits = self.fits(text);
        if fits {
            self.spend(text);
        }
        fits
    }

    /// Returns the first lines of `text` that fit in `most` tokens, and spends those tokens.
    pub(crate) fn take_start(&mut self, text: &str, most: usize) -> String {
        let mut share = self.share(most);
        let start = if share.fits(text) {
            text.to_owned()
        } else {
            text.split_inclusive('\n')
                .take_while(|line| share.try_spend(line))
                .collect::<String>()
                + CUT_MARK
        };
        self.spend(&start);
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowance() -> Allowance {
        Allowance::new(Budget::new(8192), 0)
    }

    #[test]
    fn a_text_is_cut_after_the_last_line_that_fits() {
        let line = "some words on a line\n";
        let text = line.repeat(20);
        let table = [
            (usize::MAX, text.clone()),
            (allowance().size(line), format!("{line}{CUT_MARK}")),
            (0, CUT_MARK.to_owned()),
        ];
        for (most, expected) in table {
            let mut tokens = allowance();
            assert_eq!(tokens.take_start(&text, most), expected);
            assert_eq!(tokens.left, allowance().left - tokens.size(&expected));
        }
    }

    #[test]
    fn the_newest_texts_are_kept_in_their_order() {
        let texts = ["old", "newer", "newest"].map(str::to_owned);
        let room = allowance().size("newer") + allowance().size("newest");
        assert_eq!(allowance().take_newest(&texts, room), ["newer", "newest"]);
    }
}
