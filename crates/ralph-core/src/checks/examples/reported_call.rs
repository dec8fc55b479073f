//! Runs a call that a bug report states in its prose, such as `half(5)`. Python only.

use serde::Deserialize;

use crate::Result;
use crate::checks::{CheckResult, Checker, build};
use crate::code::imports::python_module;
use crate::code::public_names;
use crate::intent::code_spans;
use crate::text::called_names;
use crate::work::ReportedCall;
use crate::workspace::Snapshot;

const SCRIPT: &str = include_str!("reported_call.py");

/// The last line that the script prints.
#[derive(Deserialize)]
struct CallOutcome {
    /// What the call did, in words.
    result: String,
    /// Those of the given values that the call did not give.
    #[serde(rename = "others")]
    other_values: Vec<String>,
}

/// Finds a call and its wanted value in the code spans of `report`. The report must state one call of a
/// function in `path`, and just one value that this call does not give on `tree`.
pub(crate) fn find(
    checker: &mut Checker,
    tree: &Snapshot,
    path: &str,
    report: &str,
) -> Result<Option<ReportedCall>> {
    let functions = public_names(path, &tree.text(path).unwrap_or_default());
    let (mut calls, values): (Vec<&str>, Vec<&str>) =
        code_spans(report).partition(|span| calls_any(span, &functions));
    calls.dedup();
    let [call] = calls[..] else {
        return Ok(None);
    };
    let Some(outcome) = run_call(checker, tree, path, call, &values)? else {
        return Ok(None);
    };
    let [wanted] = outcome.other_values.as_slice() else {
        return Ok(None);
    };
    Ok(Some(ReportedCall {
        path: path.to_owned(),
        call: call.to_owned(),
        wanted: wanted.clone(),
    }))
}

fn calls_any(code: &str, functions: &[String]) -> bool {
    called_names(code).any(|name| functions.iter().any(|function| function == name))
}

/// For the model: what the call does on `tree`, if it runs and does not give the wanted value.
pub(crate) fn describe_mismatch(
    checker: &mut Checker,
    tree: &Snapshot,
    reported: &ReportedCall,
) -> Result<Option<String>> {
    let ReportedCall { path, call, wanted } = reported;
    match run_call(checker, tree, path, call, &[wanted])? {
        Some(outcome) if !outcome.other_values.is_empty() => Ok(Some(format!(
            "`{call}` {}. It should give `{wanted}`.",
            outcome.result
        ))),
        _ => Ok(None),
    }
}

/// Runs `call` and compares its value with each of `values`. `None` if the call cannot be run.
fn run_call(
    checker: &mut Checker,
    tree: &Snapshot,
    path: &str,
    call: &str,
    values: &[&str],
) -> Result<Option<CallOutcome>> {
    let Some(module) = python_module(path) else {
        return Ok(None);
    };
    let script = shell_words::join([&["python3", "-c", SCRIPT, &module, call], values].concat());
    let name = format!("{call} against {}", values.join(", "));
    let result = checker.cached(tree, &name, |checker| {
        build::enter_built(checker, tree)?;
        let time = checker.settings().example_time;
        let outcome = checker.executor.run_with_services(&script, time)?;
        Ok(CheckResult::from_outcome("The call", outcome))
    })?;
    let last_line = result.output.lines().last().unwrap_or_default();
    Ok(serde_json::from_str(last_line).ok())
}
