//! Runs a call that a report states in its prose, such as `half(5)`. Python only.

use serde::Deserialize;

use crate::Result;
use crate::checks::{Checker, Ran};
use crate::code::public_names;
use crate::intent::code_spans;
use crate::text::called_names;
use crate::work::ReportedCall;
use crate::workspace::Snapshot;

const SCRIPT: &str = include_str!("reported_call.py");

#[derive(Deserialize)]
struct Called {
    result: String,
    others: Vec<String>,
}

impl Checker {
    /// The first call in `text` of a function in `path`, if `text` has just one value that the call does not give on `tree`.
    pub(crate) fn find_reported_call(
        &mut self,
        tree: &Snapshot,
        path: &str,
        text: &str,
    ) -> Result<Option<ReportedCall>> {
        let functions = public_names(path, &tree.text(path).unwrap_or_default());
        let is_a_call =
            |span: &&str| called_names(span).any(|name| functions.iter().any(|own| own == name));
        let (calls, values): (Vec<&str>, Vec<&str>) = code_spans(text).partition(is_a_call);
        let Some(call) = calls
            .first()
            .filter(|first| calls.iter().all(|call| call == *first))
        else {
            return Ok(None);
        };
        let others = self
            .call(tree, path, call, &values)?
            .map(|called| called.others);
        let Some([wanted]) = others.as_deref() else {
            return Ok(None);
        };
        Ok(Some(ReportedCall {
            path: path.to_owned(),
            call: (*call).to_owned(),
            wanted: wanted.clone(),
        }))
    }

    /// What the call does on `tree`, if it runs and does not give the wanted value.
    pub(crate) fn miss_of(
        &mut self,
        tree: &Snapshot,
        reported: &ReportedCall,
    ) -> Result<Option<String>> {
        let ReportedCall { path, call, wanted } = reported;
        let called = self.call(tree, path, call, &[wanted])?;
        Ok(called
            .filter(|called| !called.others.is_empty())
            .map(|called| format!("`{call}` {}. It should give `{wanted}`.", called.result)))
    }

    fn call(
        &mut self,
        tree: &Snapshot,
        path: &str,
        call: &str,
        values: &[&str],
    ) -> Result<Option<Called>> {
        let Some(module) = crate::code::imports::python_module(path) else {
            return Ok(None);
        };
        let script =
            shell_words::join([&["python3", "-c", SCRIPT, &module, call], values].concat());
        let ran = self.once(
            tree,
            &format!("{call} against {}", values.join(", ")),
            |this| {
                this.enter_built(tree)?;
                let time = this.settings().example_time;
                Ok(Ran::plain(
                    "The call",
                    this.executor.run_with_services(&script, time)?,
                ))
            },
        )?;
        Ok(ran
            .output
            .lines()
            .last()
            .and_then(|line| serde_json::from_str(line).ok()))
    }
}
