//! Help for weak models. Every method's default is no help, and the rest of the agent knows only this trait.

mod opening;
mod second_opinion;
mod variation;
mod weak;

use ralph_model::Completion;

pub(super) use opening::Frame;

use super::code_prompt::CodeQuestion;
use super::models::Role;
use super::{Brief, Models};
use crate::Result;
use crate::edit::Mode;
use crate::work::{Attempt, Candidate, Failed, Step};
use crate::workspace::Snapshot;

pub(super) trait Assist {
    /// Whether this model is spared the plan and the step where the intent names the file, the tools and the review.
    fn lacks_judgement(&self, _role: Role) -> bool {
        false
    }

    /// Whether a fresh sample is likelier to pass than a repair.
    fn prefers_fresh(&self) -> bool {
        false
    }

    fn guide_code(&self, _brief: &Brief, _wanted: &Wanted) -> Guide {
        Guide::default()
    }

    /// All of a test but its assertions.
    fn frame_test(&self, _brief: &Brief, _step: &Step, _path: &str) -> Option<Frame> {
        None
    }

    /// An attempt that costs less than a fresh one, with its name.
    fn next_extra(&mut self, _step: &Step, _start: &Snapshot) -> Result<Option<(&'static str, Extra)>> {
        Ok(None)
    }

    /// Learns how an attempt went. Gives a reason if that shows the frozen test to be wrong.
    fn hear(&mut self, _brief: &Brief, _step: &Step, _attempt: &Attempt, _heard: Heard) -> Option<String> {
        None
    }

    fn forget(&mut self) {}
}

struct NoHelp;

impl Assist for NoHelp {}

pub(super) fn choose(models: &Models, is_on: bool) -> Box<dyn Assist> {
    if is_on { Box::new(weak::Weak::new(models)) } else { Box::new(NoHelp) }
}

/// The code that is about to be asked for.
pub(super) struct Wanted<'a> {
    pub step: &'a Step,
    pub attempt: &'a Attempt,
    pub tree: &'a Snapshot,
    pub file: &'a str,
    /// `None` for a new file.
    pub source: Option<&'a str>,
    /// The functions that are asked for by name.
    pub only: &'a [&'a str],
}

#[derive(Default)]
pub(super) struct Guide {
    /// Lines that the file must have.
    pub shape: Vec<String>,
    pub hints: Vec<String>,
    pub hides_test: bool,
    /// What is shown in place of the file.
    pub shown_source: Option<String>,
    pub wants_forks: bool,
    /// The start of a reply that is the whole file, and of one that is definitions.
    openings: Option<(String, String)>,
}

impl Guide {
    pub(super) fn opening(&self, mode: Mode) -> Option<String> {
        let (whole, definitions) = self.openings.as_ref().filter(|_| mode != Mode::Edits)?;
        Some(if mode == Mode::Whole { whole } else { definitions }.trim_end().to_owned())
    }
}

pub(super) enum Extra {
    Question(CodeQuestion),
    Candidate(Candidate),
}

/// How the frozen test stopped a candidate.
pub(crate) struct Stopped {
    pub without_test: Candidate,
    /// The last commit fails the test in the very same way.
    pub is_like_head: bool,
    /// The user's own code gets past the assertion that failed.
    pub has_users_codes_word: bool,
}

pub(super) enum Heard<'a> {
    Passed,
    /// The model gave back what it was shown.
    Copy(Option<Box<(CodeQuestion, Completion)>>),
    Rejected {
        failed: &'a Failed,
        by_test: Option<Stopped>,
        exchange: Option<Box<(CodeQuestion, Completion)>>,
    },
}
