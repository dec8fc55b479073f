//! Has the model find out how the project's tests are run, where Ralph cannot run them.

use minijinja::context;
use ralph_guard::{Approved, Sed};
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::models::Role;
use super::prompt::Prompt;
use super::{Agent, Brief, Runner};
use crate::Result;
use crate::text::{clip, fenced};

const MOST_SHOWN_FILES: usize = 6;

#[derive(Deserialize, JsonSchema)]
struct Proposed {
    /// JSON with the key `command` would be read as a call of `run`.
    #[schemars(length(max = 400))]
    test: String,
    #[serde(default)]
    #[schemars(length(max = 200))]
    junit: String,
}

/// Whether a file is likely to say how the tests are run.
fn tells_how(path: &str) -> bool {
    const STARTS: [&str; 7] = [
        "readme",
        "contributing",
        "makefile",
        "justfile",
        "tox.ini",
        ".github/workflows/",
        ".gitlab-ci",
    ];
    let lower = path.to_lowercase();
    STARTS.iter().any(|start| lower.starts_with(start))
        || !path.contains('/') && crate::code::manifests::is_manifest(path)
}

/// A command, and the JUnit file that it writes. `fault` says why the last way did not work.
pub(crate) fn propose(
    agent: &mut Agent,
    brief: &Brief,
    runner: Runner,
    fault: &str,
) -> Result<Option<(Approved, Option<String>)>> {
    let whole = agent.allowance(Role::Planner);
    let mut tokens = whole.share(whole.left / 2);
    let mut shown = brief.opening(&mut tokens);
    shown.push(brief.project_outline("", &mut tokens));
    let tests: Vec<&str> = brief
        .base
        .paths()
        .filter(|path| crate::code::is_test(path))
        .take(5)
        .collect();
    for path in brief
        .base
        .paths()
        .filter(|path| tells_how(path))
        .take(MOST_SHOWN_FILES)
    {
        let start = tokens.take_start(&brief.base.text(path).unwrap_or_default(), tokens.left / 3);
        shown.push(format!("{path}\n{}", fenced("", &start)));
    }
    let prompt = Prompt::new(
        shown,
        "set_up",
        context! { tests, fault => clip(fault, 1200) },
    )?;
    let proposed =
        agent.look_and_answer::<Proposed>(brief, runner, Purpose::Plan, Role::Planner, &prompt)?;
    Ok(proposed.and_then(|Proposed { test, junit }| {
        Some((
            ralph_guard::approve(&test, Sed::NATIVE).ok()?,
            brief.base.writable(&junit).ok(),
        ))
    }))
}
