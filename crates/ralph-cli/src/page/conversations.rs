//! What Ralph and the model said to each other, grouped by step.

use std::collections::VecDeque;

use ralph_core::Event;
use serde::Serialize;

use crate::view::describe_failed_checkpoint;

/// Longer messages are cut, and only the latest are kept, so that the page of a long run still opens.
const MAX_MESSAGE_CHARS: usize = 6000;
const MAX_MESSAGES: usize = 1000;

#[derive(Default, Serialize)]
pub(super) struct Conversations {
    steps: VecDeque<StepMessages>,
    /// How many messages there were, with those that are no longer kept.
    total: usize,
}

#[derive(Serialize)]
struct StepMessages {
    title: String,
    messages: VecDeque<Message>,
}

/// A prompt, a reply, a call of a tool, or a rejection by the gate.
#[derive(Serialize)]
struct Message {
    label: String,
    text: String,
    failed: bool,
}

impl Conversations {
    /// `step` is the title of the step that the event belongs to.
    pub(super) fn add_event(&mut self, step: &str, event: &Event) {
        let Some(message) = Message::from_event(event) else {
            return;
        };
        match self.steps.back_mut() {
            Some(last) if last.title == step => last.messages.push_back(message),
            _ => self.steps.push_back(StepMessages {
                title: step.to_owned(),
                messages: [message].into(),
            }),
        }
        self.total += 1;
        if self.total > MAX_MESSAGES
            && let Some(first) = self.steps.front_mut()
        {
            first.messages.pop_front();
            self.steps.pop_front_if(|first| first.messages.is_empty());
        }
    }
}

impl Message {
    fn from_event(event: &Event) -> Option<Self> {
        let mut message = match event {
            Event::Prompt { purpose, text, .. } => Self {
                label: format!("Ralph's prompt ({purpose})"),
                text: text.clone(),
                failed: false,
            },
            Event::Reply { text, thinking, .. } => Self {
                label: "The model's reply".to_owned(),
                text: format!("{thinking}\n\n{text}"),
                failed: false,
            },
            Event::Call {
                tool,
                subject,
                arguments,
                result,
                failed,
            } => Self {
                label: format!("{tool} {subject}"),
                text: format!("{arguments}\n\n{result}"),
                failed: *failed,
            },
            Event::Gate {
                failed: Some(checkpoint),
                reason,
                ..
            } => Self {
                label: format!("Rejected: {}", describe_failed_checkpoint(*checkpoint)),
                text: reason.clone(),
                failed: true,
            },
            _ => return None,
        };
        message.text = message
            .text
            .trim()
            .chars()
            .take(MAX_MESSAGE_CHARS)
            .collect();
        if message.text.is_empty() {
            return None;
        }
        Some(message)
    }
}
