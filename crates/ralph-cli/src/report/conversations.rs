//! What Ralph and the model said to each other, grouped by step.

use ralph_core::Event;
use serde::Serialize;

use crate::view::describe_failed_checkpoint;

/// Longer messages are cut, so that the page of a long run still opens.
const MAX_MESSAGE_CHARS: usize = 6000;

#[derive(Default, Serialize)]
pub(super) struct Conversations {
    steps: Vec<StepMessages>,
}

#[derive(Serialize)]
struct StepMessages {
    title: String,
    messages: Vec<Message>,
}

/// A prompt, a reply, a call of a tool, or a rejection by the gate.
#[derive(Serialize)]
struct Message {
    label: String,
    text: String,
    failed: bool,
}

impl Conversations {
    pub(super) fn add_event(&mut self, event: &Event) {
        if let Event::Step {
            iteration, title, ..
        } = event
        {
            self.steps.push(StepMessages {
                title: format!("Step {iteration}: {title}"),
                messages: Vec::new(),
            });
        }
        let Some(message) = Message::from_event(event) else {
            return;
        };
        match self.steps.last_mut() {
            Some(step) => step.messages.push(message),
            None => self.steps.push(StepMessages {
                title: "Before the first step".to_owned(),
                messages: vec![message],
            }),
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
