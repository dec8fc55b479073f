//! `submit`: sends the candidate to the gate, once the reply's other calls are made.

use ralph_guard::Call;

use super::{CallError, Shell, Spec, Submitted, Tool, Workbench};

pub(super) struct Submit;

impl Tool for Submit {
    fn spec(&self) -> Spec {
        Spec {
            name: "submit",
            aliases: &["finish", "done", "attempt_completion", "final_answer"],
            description: "Hand in the work to be checked. `summary` is the commit message: a short subject line, and then why",
            required: &[("summary", "string")],
            optional: &[],
        }
    }

    fn ends_the_turn(&self) -> bool {
        true
    }

    /// If the gate rejects the candidate, the model gets the rejection in place of this result.
    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        _: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let summary = call.text_argument(&["summary", "message", "result", "answer"]);
        // A question in the same reply must not be lost.
        if !matches!(workbench.submitted, Some(Submitted::Question(_))) {
            workbench.submitted = Some(Submitted::Work(summary.unwrap_or_default()));
        }
        Ok("Submitted.".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use crate::agent::tools::testing::Bench;

    #[test]
    fn a_submit_needs_no_summary() {
        let mut workbench = Bench::with(&[]);
        workbench.call("finish", serde_json::json!("")).unwrap();
        assert_eq!(
            workbench.workbench.submitted,
            Some(super::Submitted::Work(String::new()))
        );
    }
}
