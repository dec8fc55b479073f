//! Brings a state file of an earlier format version up to date. `state/` in the repository has a fixture of each.

use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// Changes `state` to the current format. What does not have the expected shape is left for the parser to report.
pub(super) fn to_current_version(state: &mut Value) {
    if state["version"] == 1 {
        state["version"] = 2.into();
        let runs = state["runs"].as_array_mut().into_iter().flatten();
        for run in runs.filter_map(Value::as_object_mut) {
            run_from_version_1(run);
        }
    }
}

/// Version 1 also had the count `dropped_tests`, and the `cases` of each
/// test. No command showed them. The parser passes
/// over them.
fn run_from_version_1(run: &mut Object) {
    if let Some(settings) = run.remove("test_command") {
        run.entry("found_settings").or_insert(settings);
    }
    let drafts = describe_drafts(run);
    if !drafts.is_empty()
        && let Value::Array(caveats) = run.entry("caveats").or_insert(Value::Array(Vec::new()))
    {
        caveats.extend(drafts);
    }
}

/// A draft was a test of the model's that waited for its code. It becomes a caveat, so that the report keeps its text.
fn describe_drafts(run: &Object) -> Vec<Value> {
    let goals = run.get("progress").and_then(Value::as_object);
    let mut caveats = Vec::new();
    for progress in goals.into_iter().flat_map(Object::values) {
        let draft = &progress["draft"];
        if let (Some(path), Some(body)) = (draft["path"].as_str(), draft["body"].as_str()) {
            caveats.push(
                format!("this test was written for {path}, and not committed:\n{body}").into(),
            );
        }
    }
    caveats
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Run, State};

    /// Opens a state of version 1, whose one run has these `fields`.
    fn opened(fields: Value) -> Run {
        let mut run = serde_json::to_value(Run::default()).unwrap();
        for (name, value) in fields.as_object().unwrap() {
            run[name] = value.clone();
        }
        let mut state = json!({ "version": 1, "runs": [run] });
        to_current_version(&mut state);
        let mut state: State = serde_json::from_value(state).unwrap();
        assert_eq!(state.version, crate::state::VERSION);
        state.runs.remove(0)
    }

    #[test]
    fn a_test_command_becomes_the_found_settings() {
        let run = opened(json!({ "test_command": { "test": "prove", "junit": null } }));
        assert_eq!(run.found_settings.unwrap().as_toml(), "test = \"prove\"");
    }

    #[test]
    fn a_draft_keeps_its_text_as_a_caveat() {
        let draft = json!({ "path": "test_a.py", "body": "assert f(1)\n", "blocked": 2 });
        let run = opened(json!({
            "caveats": ["an earlier one"],
            "progress": { "a": { "draft": draft, "failed_attempts": 3 }, "b": { "draft": null } },
        }));
        let caveat = "this test was written for test_a.py, and not committed:\nassert f(1)\n";
        assert_eq!(run.results.caveats, ["an earlier one", caveat]);
        assert_eq!(run.ledger.progress["a"].failed_attempts, 3);
    }

    #[test]
    fn a_test_with_only_the_names_of_its_results_stands_for_its_whole_file() {
        let test =
            json!({ "path": "test_a.py", "requirement": "a", "cases": ["test_a.T.test_one"] });
        let run = opened(json!({ "tests": [test] }));
        assert!(run.ledger.tests[0].holds("test_a.py", "test_one"));
    }

    #[test]
    fn a_state_of_the_wrong_shape_is_left_to_the_parser() {
        for shape in [
            json!(1),
            json!({ "version": 1, "runs": [7, { "progress": { "a": 1 } }] }),
        ] {
            let mut state = shape;
            to_current_version(&mut state);
            assert!(serde_json::from_value::<State>(state).is_err());
        }
    }
}
