//! The parts of a prompt that come from the intent and the project's rules.

use super::Brief;
use crate::agent::context::{AgentsMd, Allowance};
use crate::code::Query;
use crate::text::fenced;
use crate::work::{Check, Step};

/// The model can keep an intent of this size in mind whole.
const SHORT_INTENT_BYTES: usize = 2500;

impl Brief {
    pub(crate) fn has_short_intent(&self) -> bool {
        self.intent.texts.iter().map(String::len).sum::<usize>() <= SHORT_INTENT_BYTES
    }

    /// Whether the intent is short enough for prompts to hold all of it.
    pub(crate) fn shows_whole_intent(&self, tokens: &Allowance) -> bool {
        tokens.size(&self.intent.text()) <= tokens.window() * 3 / 10
    }

    /// The goal's text. `None` if the goal is the whole intent, and the prompt shows that already.
    pub(crate) fn goal_text<'a>(&self, step: &'a Step, tokens: &Allowance) -> Option<&'a str> {
        if step.is_whole_intent && self.shows_whole_intent(tokens) {
            return None;
        }
        Some(&step.goal.text)
    }

    /// The intent and the top-level rules. Requests begin with these, so that they stay in the server's cache.
    pub(crate) fn opening(&self, tokens: &mut Allowance) -> Vec<String> {
        let intent = if self.shows_whole_intent(tokens) {
            self.intent.text()
        } else {
            self.title_and_constraints()
        };
        tokens.spend(&intent);
        vec![intent, self.rules.clone().top_level(tokens)]
    }

    /// The `AGENTS.md` rules that `opening` does not include.
    pub(crate) fn subfolder_rules(&self) -> AgentsMd {
        let mut rules = self.rules.clone();
        rules.skip_top_level();
        rules
    }

    /// The opening. For a long intent, the examples in `checks` and the sections that match `query` follow.
    pub(crate) fn intent_parts(
        &self,
        query: &Query,
        checks: &[Check],
        tokens: &mut Allowance,
    ) -> Vec<String> {
        let mut parts = self.opening(tokens);
        if self.shows_whole_intent(tokens) {
            return parts;
        }
        let mut share = tokens.share(tokens.window() / 6);
        let examples = checks.iter().filter_map(Check::example);
        let transcripts = examples.map(|example| fenced("", &example.transcript()));
        for text in transcripts.chain(self.related_sections(query)) {
            if share.try_spend(&text) && tokens.try_spend(&text) {
                parts.push(text);
            }
        }
        parts
    }

    /// The whole intent, in as many parts as are needed for each to fit in `room`.
    pub(crate) fn split_intent(&self, room: Allowance) -> Vec<String> {
        if room.fits(&self.intent.text()) {
            return vec![self.intent.text()];
        }
        let mut parts: Vec<String> = Vec::new();
        let mut left_in_part = room.share(0);
        for requirement in &self.intent.requirements {
            let line = format!("\n- {}", requirement.text);
            if let Some(part) = parts.last_mut()
                && left_in_part.try_spend(&line)
            {
                *part += &line;
                continue;
            }
            let part = self.title_and_constraints() + &line;
            left_in_part = room;
            left_in_part.spend(&part);
            parts.push(part);
        }
        parts
    }

    /// The background and the requirements that match `query`, the best first. Text that the query holds is left out.
    fn related_sections(&self, query: &Query) -> Vec<String> {
        let requirements = self
            .intent
            .requirements
            .iter()
            .map(|requirement| &requirement.text);
        let mut sections = Vec::new();
        for text in self.intent.background.iter().chain(requirements) {
            let weight = query.weight_of_text(text);
            if weight > 1.0 && !query.contains_text(text) {
                sections.push((weight, text));
            }
        }
        sections.sort_by(|one, other| other.0.total_cmp(&one.0));
        sections.into_iter().map(|(_, text)| text.clone()).collect()
    }

    /// What a prompt always shows of the intent, however long that is.
    fn title_and_constraints(&self) -> String {
        let mut text = format!("# {}\n", self.intent.title);
        if !self.intent.constraints.is_empty() {
            text += "\nConstraints:\n";
        }
        for constraint in &self.intent.constraints {
            text += &format!("- {constraint}\n");
        }
        text
    }
}
