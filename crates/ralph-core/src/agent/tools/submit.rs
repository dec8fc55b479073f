//! `submit`: sends the candidate to the gate, once the reply's other calls are made.

use ralph_guard::Call;

use super::{Fault, Shell, Spec, Submitted, Tool, Workbench};

pub(super) struct Submit;

impl Tool for Submit {
    fn spec(&self) -> Spec {
        Spec {
            name: "submit",
            other_names: &["finish", "done", "attempt_completion", "final_answer"],
            description: "Hand in the work to be checked. `summary` is the commit message: a short subject line, and then why",
            required: &[("summary", "string")],
            optional: &[],
        }
    }

    /// A rejection takes the place of this result.
    fn call(&self, call: &Call, bench: &mut Workbench, _: &mut dyn Shell) -> Result<String, Fault> {
        let summary = call.text_argument(&["summary", "message", "result", "answer"]);
        // A question in the same reply must not be lost.
        if !matches!(bench.submitted, Some(Submitted::Question(_))) {
            bench.submitted = Some(Submitted::Work(summary.unwrap_or_default()));
        }
        Ok("Submitted.".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use crate::agent::tools::testing::Bench;

    #[test]
    fn a_submit_needs_no_summary() {
        let mut bench = Bench::with(&[]);
        bench.call("finish", serde_json::json!("")).unwrap();
        assert_eq!(
            bench.bench.submitted,
            Some(super::Submitted::Work(String::new()))
        );
    }
}
