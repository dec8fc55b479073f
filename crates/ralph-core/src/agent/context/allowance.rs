//! Spending the tokens of a prompt.

use ralph_model::Budget;

/// The tokens that a prompt has left.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance {
    budget: Budget,
    pub left: usize,
}

impl Allowance {
    pub(crate) fn new(budget: Budget, answer: usize) -> Self {
        Self {
            budget,
            left: budget.prompt_room(answer),
        }
    }

    /// What is left once the definitions of these tools are paid for.
    pub(crate) fn without_tools(mut self, tools: &[serde_json::Value]) -> Self {
        for tool in tools {
            self.spend(&tool.to_string());
        }
        self
    }

    pub(crate) fn window(&self) -> usize {
        self.budget.window()
    }

    /// As many of the last `texts` as fit in `most` tokens.
    pub(crate) fn take_newest(&mut self, texts: &[String], most: usize) -> Vec<String> {
        let mut share = self.share(most);
        let newest = texts
            .iter()
            .rev()
            .map(|text| share.take_start(text, usize::MAX));
        let taken: Vec<String> = newest.take_while(|text| text != "[…]").collect();
        taken
            .into_iter()
            .rev()
            .inspect(|text| self.spend(text))
            .collect()
    }

    pub(crate) fn size(&self, text: &str) -> usize {
        self.budget.estimate_tokens(text) + 2
    }

    /// Part of this allowance, to be filled before the rest is.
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

    /// Spends on `text` if all of it fits.
    pub(crate) fn take(&mut self, text: &str) -> bool {
        let fits = self.fits(text);
        if fits {
            self.spend(text);
        }
        fits
    }

    /// The first lines of `text` that fit in `most` tokens. A mark stands for the rest.
    pub(crate) fn take_start(&mut self, text: &str, most: usize) -> String {
        let mut share = self.share(most);
        let start = if share.fits(text) {
            text.to_owned()
        } else {
            text.split_inclusive('\n')
                .take_while(|line| share.take(line))
                .collect::<String>()
                + "[…]"
        };
        self.spend(&start);
        start
    }
}
