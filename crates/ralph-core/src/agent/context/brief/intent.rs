//! The parts of a prompt that come from the intent and the project's rules.

use super::Brief;
use crate::agent::context::{AgentsMd, Allowance};
use crate::code::Query;
use crate::intent::ShownThread;
use crate::text::fenced;
use crate::work::{Check, Step};

/// The model can keep an intent of this size in mind whole.
const SHORT_INTENT_BYTES: usize = 2500;
/// A fixed estimate, so that every request shortens a thread alike, and the server's cache holds.
const BYTES_IN_A_TOKEN: usize = 3;

impl Brief {
    pub(crate) fn has_short_intent(&self) -> bool {
        self.intent.texts.iter().map(String::len).sum::<usize>() <= SHORT_INTENT_BYTES
    }

    /// Whether prompts hold all that the intent asks for. They may lack a thread's less important comments.
    pub(crate) fn shows_whole_intent(&self, tokens: &Allowance) -> bool {
        match self.shortened_thread(tokens) {
            Some(thread) => thread.has_all_work && self.has_room_beside_thread(tokens),
            None => tokens.size(&self.intent.text()) <= tokens.most_for_intent(),
        }
    }

    /// The intent's thread as prompts show it.
    pub(crate) fn shortened_thread(&self, tokens: &Allowance) -> Option<ShownThread> {
        let thread = &self.intent.thread.as_ref()?.thread;
        let mut max_bytes = tokens.most_for_intent() * BYTES_IN_A_TOKEN;
        if self.has_room_beside_thread(tokens) {
            max_bytes -= self.bytes_beside_thread();
        }
        Some(thread.shown_within(max_bytes))
    }

    /// Whether the other files and the feedback leave the thread at least half of the intent's room.
    fn has_room_beside_thread(&self, tokens: &Allowance) -> bool {
        self.bytes_beside_thread() <= tokens.most_for_intent() * BYTES_IN_A_TOKEN / 2
    }

    fn bytes_beside_thread(&self) -> usize {
        self.intent.text_with_thread_as("").len()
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
        let intent = match self.shortened_thread(tokens) {
            Some(thread) if self.has_room_beside_thread(tokens) => {
                self.intent.text_with_thread_as(&thread.text)
            }
            Some(thread) => thread.text + "\n" + &self.constraints(),
            None if self.shows_whole_intent(tokens) => self.intent.text(),
            None => self.title_and_constraints(),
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
        let whole = match self.shortened_thread(&room) {
            Some(thread) if thread.has_all_work => self.intent.text_with_thread_as(&thread.text),
            _ => self.intent.text(),
        };
        if room.fits(&whole) {
            return vec![whole];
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
        format!("# {}\n{}", self.intent.title, self.constraints())
    }

    fn constraints(&self) -> String {
        let mut text = String::new();
        if !self.intent.constraints.is_empty() {
            text += "\nConstraints:\n";
        }
        for constraint in &self.intent.constraints {
            text += &format!("- {constraint}\n");
        }
        text
    }
}
