//! `ask`: ends the work on a step, with a question for the user.

use ralph_guard::Call;

use super::{CallError, Shell, Spec, Submitted, Tool, Workbench, require};

pub(super) struct Ask;

impl Tool for Ask {
    fn spec(&self) -> Spec {
        Spec {
            name: "ask",
            aliases: &["ask_user", "ask_followup_question"],
            description: "Give up, and leave the user a question for tomorrow. Only if the task is impossible, or a check is wrong",
            required: &[("question", "string")],
            optional: &[],
        }
    }

    fn ends_the_turn(&self) -> bool {
        true
    }

    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        _: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let question = call.text_argument(&["question", "message", "text"]);
        let question = require(question.filter(|text| !text.trim().is_empty()), "question")?;
        if !workbench.may_ask {
            let refusal = "Nobody can answer that here. Go on with what the text above says.";
            return Err(refusal.to_owned().into());
        }
        workbench.submitted = Some(Submitted::Question(question));
        Ok("Asked.".to_owned())
    }
}
