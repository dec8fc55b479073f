//! A commit's subject, in the style of the project's own history.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Agent;
use super::models::Role;
use super::prompt::Prompt;
use crate::Result;
use crate::text::{clip, one_line};
use crate::work::Step;

/// Fewer commits show no style.
const FEWEST_SUBJECTS: usize = 5;
const LONGEST_SUBJECT: usize = 72;

#[derive(Deserialize, JsonSchema)]
struct Proposed {
    #[schemars(length(max = LONGEST_SUBJECT))]
    subject: String,
}

/// `None` if the history shows no style, or the answer cannot be used.
pub(crate) fn in_style(
    agent: &mut Agent,
    step: &Step,
    subjects: &[String],
) -> Result<Option<String>> {
    if subjects.len() < FEWEST_SUBJECTS {
        return Ok(None);
    }
    let subjects: Vec<String> = subjects
        .iter()
        .map(|subject| one_line(subject, 100))
        .collect();
    let work = if step.is_planned {
        step.title.clone()
    } else {
        clip(&step.goal.text, 600)
    };
    let prompt = Prompt::new(Vec::new(), "subject", context! { subjects, work })?;
    let proposed = agent
        .client
        .ask_for::<Proposed>(Purpose::Message, Role::Coder, &prompt, 64)?;
    let subject = proposed.map(|proposed| one_line(&proposed.subject, LONGEST_SUBJECT));
    // A weak model gives back one of the samples.
    Ok(subject.filter(|subject| subject.len() > 8 && !subjects.contains(subject)))
}
