//! The parts of a prompt that come from the run so far: the plan, a reproduced bug, notes, and the user's words.

use super::Brief;
use crate::agent::context::Allowance;
use crate::text::fenced;

impl Brief {
    /// The stack trace from running a bug report's code. It is empty after the first commit, which may move its lines.
    pub(crate) fn bug_report_output(&self) -> &str {
        if self.has_commits() {
            ""
        } else {
            &self.reproduction.full_output
        }
    }

    /// The plan, and the output of a bug report's code.
    pub(crate) fn findings_so_far(&self, tokens: &mut Allowance) -> Vec<String> {
        let mut parts = Vec::new();
        if let Some(plan) = self.plan.guidance() {
            parts.push(tokens.take_start(plan.trim(), tokens.window() / 8));
        }
        if let Some(text) = self.describe_reproduction()
            && tokens.try_spend(&text)
        {
            parts.push(text);
        }
        parts
    }

    /// The notes on `notes_topic`, and then the user's answers and steering.
    pub(crate) fn guidance(
        &self,
        notes_topic: Option<&str>,
        tokens: &mut Allowance,
    ) -> Vec<String> {
        // The user's words matter more than the notes, so they get their tokens first.
        let from_the_user = tokens.take_newest(&self.user_messages(), tokens.window() / 4);
        let notes = notes_topic
            .map(|topic| self.notes.for_topic(topic))
            .unwrap_or_default();
        let mut parts = Vec::new();
        if !notes.is_empty() {
            let notes = tokens.take_start(&notes, tokens.window() / 16);
            parts.push(format!("Notes from earlier attempts:\n{notes}"));
        }
        parts.extend(from_the_user);
        parts
    }

    fn has_commits(&self) -> bool {
        self.head.id() != self.base.id()
    }

    /// What a bug report's code printed, if that adds anything to the report.
    fn describe_reproduction(&self) -> Option<String> {
        let output = &self.reproduction.output;
        if self.reproduction.tried == 0 || output.trim().is_empty() || self.has_commits() {
            return None;
        }
        let lead = if self.reproduction.matching == 0 {
            "Run here, the report's code gives something else"
        } else if output.contains("File \"") {
            "Run here, the report's code fails so"
        } else {
            return None;
        };
        Some(format!("{lead}:\n{}", fenced("", output)))
    }

    /// The user's answers to questions, and then the steering.
    fn user_messages(&self) -> Vec<String> {
        let mut messages = Vec::new();
        for question in &self.questions {
            if let Some(answer) = &question.answer {
                messages.push(format!(
                    "On the step \"{}\", the user was asked: {}\nThe user then said: {answer}",
                    question.step, question.text
                ));
            }
        }
        for text in &self.steering {
            messages.push(format!("The user adds: {text}"));
        }
        messages
    }
}
