//! Runs what a bug report shows, to see whether it happens here and which functions it goes through.

use std::rc::Rc;
use std::time::Instant;

use crate::checks::{CheckResult, Checker, build};
use crate::code::is_test;
use crate::code::output::condense;
use crate::text::{clip_middle, fingerprint, regex};
use crate::work::Reproduction;
use crate::workspace::Snapshot;
use crate::{Example, ExampleBlock, Intent, Place, Result};

const MAX_SYMPTOMS: usize = 6;
const MAX_SCRIPTS: usize = 3;
/// Replays a Python session. Reports leave out the imports, so it imports the project's own package.
const REPLAY: &str = include_str!("replay.py");
/// Makes Python list the project's functions that run.
const TRACER: &str = include_str!("tracer.py");

/// Something to run, and what the report says that it prints.
struct Trial {
    script: String,
    reported_output: String,
}

impl Trial {
    /// If the report shows an exception, only the exception's type must match.
    fn is_reproduced_by(&self, output: &str) -> bool {
        if let Some(exception) = last_exception(&self.reported_output) {
            return last_exception(output) == Some(exception);
        }
        let example = Example {
            expected: self.reported_output.clone(),
            ..Example::default()
        };
        // A lone `...` would accept any output.
        self.reported_output != "..." && example.accepts(output)
    }
}

/// What a trial's script did.
struct Trace {
    output: String,
    functions: Vec<Place>,
}

/// Runs the report's transcripts and scripts on `tree`. The result is empty unless the intent is a bug report.
pub(crate) fn run(
    checker: &mut Checker,
    intent: &Intent,
    tree: &Snapshot,
) -> Result<Rc<Reproduction>> {
    let key = (tree.id(), fingerprint(&intent.text()));
    if let Some(cached) = checker.cache.reproductions.get(&key) {
        return Ok(Rc::clone(cached));
    }
    let mut reproduction = Reproduction::default();
    for trial in find_trials(intent, tree) {
        let trace = run_traced(checker, tree, &trial.script)?;
        let is_reproduced = trial.is_reproduced_by(&trace.output);
        // The last trial that reproduces the report is kept, or else the last of all.
        if is_reproduced || reproduction.matching == 0 {
            reproduction.output = clip_middle(&condense(&trace.output), 1200);
            reproduction.full_output = clip_middle(&trace.output, 8000);
            reproduction.called_functions = trace.functions;
        }
        reproduction.tried += 1;
        reproduction.matching += usize::from(is_reproduced);
    }
    let reproduction = Rc::new(reproduction);
    let cache = &mut checker.cache.reproductions;
    cache.insert(key, Rc::clone(&reproduction));
    Ok(reproduction)
}

fn run_traced(checker: &mut Checker, tree: &Snapshot, script: &str) -> Result<Trace> {
    build::enter_built(checker, tree)?;
    let tracer_file = checker
        .executor
        .site
        .temporary_folder()
        .join("sitecustomize.py");
    std::fs::write(tracer_file, TRACER)?;
    let script =
        format!("export PYTHONPATH=$TMPDIR:$PYTHONPATH; python() {{ python3 \"$@\"; }}\n{script}");
    let time = checker.settings().example_time * 2;
    let began = Instant::now();
    let outcome = checker.executor.run_with_services(&script, time)?;
    // The script is expected to crash, so the log does not show it as a failed check.
    let result = CheckResult {
        output: outcome.output,
        ..CheckResult::passing()
    };
    checker.log("what the report shows", &result, began.elapsed());
    let listing = checker
        .executor
        .read_temporary_file("ran")
        .unwrap_or_default();
    let functions = String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(path, name)| Place::new(path, name))
        .collect();
    Ok(Trace {
        output: result.output,
        functions,
    })
}

/// A trial for each of the report's transcripts. If it has none, a trial for each of its scripts.
fn find_trials(intent: &Intent, tree: &Snapshot) -> Vec<Trial> {
    if intent.symptoms.is_empty() {
        return script_trials(intent);
    }
    let package = top_package(tree).unwrap_or_default();
    // A session often continues the previous one.
    let mut earlier_sessions = String::new();
    let mut trials = Vec::new();
    for block in intent.symptoms.iter().take(MAX_SYMPTOMS) {
        match block.examples.as_slice() {
            [session] if session.is_doctest => {
                trials.push(session_trial(&session.command, package, &earlier_sessions));
                earlier_sessions += &format!("{}\n\n", session.command);
            }
            _ => trials.push(shell_trial(block, intent, tree)),
        }
    }
    trials
}

/// For a script without a transcript, a bug report gives only the exception that it raises.
fn script_trials(intent: &Intent) -> Vec<Trial> {
    if !intent.is_bug_report {
        return Vec::new();
    }
    let text = intent.text();
    let exception = last_exception(&text).unwrap_or("(nothing to compare)");
    let scripts = intent.python_blocks.iter().take(MAX_SCRIPTS);
    scripts
        .map(|code| Trial {
            script: python_command(code),
            reported_output: exception.to_owned(),
        })
        .collect()
}

/// Only the output of the session's last statement is compared.
fn session_trial(session: &str, package: &str, earlier_sessions: &str) -> Trial {
    let lines: Vec<&str> = session.lines().collect();
    let last_input = lines
        .iter()
        .rposition(|line| line.starts_with(">>>") || line.starts_with("... "));
    let last_output = &lines[last_input.map_or(0, |index| index + 1)..];
    let arguments = shell_words::join([package, earlier_sessions, session]);
    Trial {
        script: format!("{} {arguments}", python_command(REPLAY)),
        reported_output: format!("...{}", last_output.join("\n")),
    }
}

fn shell_trial(block: &ExampleBlock, intent: &Intent, tree: &Snapshot) -> Trial {
    let commands = Vec::from_iter(block.examples.iter().map(|one| one.command.as_str()));
    let outputs = Vec::from_iter(block.examples.iter().map(|one| one.expected.as_str()));
    let mut script = commands.join("\n");
    // A Python file that the project lacks is usually the report's first block of code.
    if let Some(path) = missing_python_file(&script, tree)
        && let Some(code) = intent.python_blocks.first()
    {
        let code = shell_words::quote(code);
        let path = shell_words::quote(&path);
        script = format!("printf %s {code} > {path}\n{script}");
    }
    Trial {
        script,
        reported_output: outputs.join("\n"),
    }
}

/// A file that `script` runs with Python, and that is neither in `tree` nor written by the script.
fn missing_python_file(script: &str, tree: &Snapshot) -> Option<String> {
    regex!(r"\bpython[\d.]* +([\w./-]+\.py)")
        .captures_iter(script)
        .map(|found| found[1].to_owned())
        .find(|path| !tree.has(path) && !script.contains(&format!("> {path}")))
}

fn top_package(tree: &Snapshot) -> Option<&str> {
    tree.paths()
        .filter_map(|path| path.trim_start_matches("src/").strip_suffix("/__init__.py"))
        .find(|folder| !folder.contains('/') && !is_test(&format!("{folder}/")))
}

fn python_command(code: &str) -> String {
    format!("python3 -c {}", shell_words::quote(code))
}

/// The type of the last exception in a stack trace, without its module.
fn last_exception(text: &str) -> Option<&str> {
    let exception = regex!(r"(?m)^(?:[\w.]+\.)?(\w+(?:Error|Exception))\b");
    Some(exception.captures_iter(text).last()?.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_reproduced_by_its_last_output_or_its_exception() {
        let table = [
            (">>> f(1)\n1\n>>> f(2)\n5", "7\n5\n", true),
            (">>> f(2)\n5", "4\n", false),
            (">>> f(2)", "4\n", false),
            (">>> f(0)\nTraceback\nKeyError: 0", "m.KeyError: 1\n", true),
            (">>> f(0)\nTraceback\nKeyError: 0", "TypeError: 0\n", false),
        ];
        for (session, output, expected) in table {
            let trial = session_trial(session, "", "");
            assert_eq!(trial.is_reproduced_by(output), expected, "{session}");
        }
    }
}
