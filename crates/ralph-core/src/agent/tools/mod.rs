//! The tools that a model works with. A new one is a file here, and a line in [`ALL`].

mod ask;
mod browse;
mod edit;
mod outside;
mod read;
mod run;
mod search;
mod submit;
mod workbench;
mod write;

use ralph_guard::{Approved, Call};
use serde_json::{Map, Value, json};

pub(super) use workbench::{Submitted, Workbench};

use crate::work::CommandRun;
use crate::{Error, Result};

const MOST_NAMED_FILES: usize = 12;

const ALL: &[&dyn Tool] = &[
    &read::Read,
    &search::Search,
    &edit::Edit,
    &write::Write,
    &run::Run,
    &submit::Submit,
    &ask::Ask,
    &browse::Browse,
];

trait Tool {
    fn spec(&self) -> Spec;

    /// Gives the result for the model.
    fn call(
        &self,
        call: &Call,
        bench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, Fault>;
}

struct Spec {
    name: &'static str,
    /// What other agents call this tool. Models that were trained there use those names.
    other_names: &'static [&'static str],
    description: &'static str,
    /// Each with its JSON type.
    required: &'static [(&'static str, &'static str)],
    optional: &'static [(&'static str, &'static str)],
}

/// Runs commands for the tools.
pub(super) trait Shell {
    /// A command of the model's. The inner error says why it did not run.
    fn run(
        &mut self,
        bench: &mut Workbench,
        command: Result<Approved, String>,
        script: &str,
    ) -> Result<Result<CommandRun, String>>;

    /// A command that stands for a `read` or a `write`. It is neither reviewed nor logged.
    fn run_for_a_tool(&mut self, bench: &mut Workbench, command: &Approved) -> Result<CommandRun>;
}

#[derive(Debug)]
pub(super) enum Fault {
    /// It names no tool, or lacks an argument.
    Malformed(String),
    /// It was understood, and did nothing.
    Refused(String),
    Fatal(Error),
}

impl From<String> for Fault {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

fn need<T>(value: Option<T>, argument: &str) -> Result<T, Fault> {
    value.ok_or_else(|| {
        Fault::Malformed(format!(
            "The call needs the argument `{argument}`, as text."
        ))
    })
}

/// `paths` as a list for the model. A long list is cut short.
fn listed(paths: &[String]) -> String {
    match paths.split_at_checked(MOST_NAMED_FILES) {
        Some((named, rest)) if !rest.is_empty() => {
            format!("{}, and {} more", named.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}

/// The tools as a server takes them.
pub(super) fn definitions(with_browser: bool) -> Vec<Value> {
    let definition = |tool: &dyn Tool| {
        let Spec {
            name,
            description,
            required,
            optional,
            ..
        } = tool.spec();
        let all = required.iter().chain(optional);
        let properties: Map<String, Value> = all
            .map(|(key, kind)| {
                (
                    (*key).to_owned(),
                    json!({ "type": kind, "description": "" }),
                )
            })
            .collect();
        let required: Vec<&str> = required.iter().map(|(key, _)| *key).collect();
        let parameters =
            json!({ "type": "object", "properties": properties, "required": required });
        json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
    };
    ALL.iter()
        .copied()
        .filter(|tool| with_browser || tool.spec().name != browse::NAME)
        .map(definition)
        .collect()
}

/// Those that every conversation has.
pub(super) fn names() -> String {
    let mut names: Vec<&str> = ALL.iter().map(|tool| tool.spec().name).collect();
    names.retain(|name| *name != browse::NAME);
    names.join(", ")
}

fn find(call: &Call) -> Option<&'static dyn Tool> {
    // An editor may do several things, by its `command`.
    let action = call
        .text_argument(&["command"])
        .filter(|_| call.name.contains("edit"));
    let name = action.as_ref().unwrap_or(&call.name);
    ALL.iter()
        .copied()
        .find(|tool| tool.spec().name == name || tool.spec().other_names.contains(&name.as_str()))
}

pub(super) fn is_known(call: &Call) -> bool {
    find(call).is_some()
}

/// Whether `call` hands the work in, or gives up on it.
pub(super) fn ends_the_turn(call: &Call) -> bool {
    matches!(name_of(call), "submit" | "ask")
}

/// The name of the tool that `call` means, or else the name that it gives.
pub(super) fn name_of(call: &Call) -> &str {
    find(call).map_or(&call.name, |tool| tool.spec().name)
}

/// The path, text or command that a call is about.
pub(super) fn subject_of(call: &Call) -> String {
    let first = || {
        call.arguments
            .as_object()?
            .values()
            .find_map(Value::as_str)
            .map(str::to_owned)
    };
    call.path()
        .or_else(|| call.script())
        .or_else(first)
        .unwrap_or_default()
}

pub(super) fn carry_out(
    call: &Call,
    bench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<String, Fault> {
    let Some(tool) = find(call) else {
        let names = names();
        return Err(Fault::Malformed(format!(
            "There is no tool `{}`. The tools are: {names}. To make or change code, call write or edit.",
            call.name
        )));
    };
    if call
        .arguments
        .as_str()
        .is_some_and(|text| !text.trim().is_empty())
    {
        return Err(Fault::Malformed(
            "The arguments are no valid JSON object. Send the call again.".to_owned(),
        ));
    }
    tool.call(call, bench, shell)
}

#[cfg(test)]
pub(super) mod testing {
    use super::*;

    /// Each command prints its own script, and writes `made.txt`.
    pub(crate) struct Echo;

    impl Shell for Echo {
        fn run(
            &mut self,
            bench: &mut Workbench,
            command: Result<Approved, String>,
            script: &str,
        ) -> Result<Result<CommandRun, String>> {
            let tree = bench.tree.with_text("made.txt", "x")?;
            let ending = ralph_sandbox::Ending::Exited(0);
            Ok(command.map(|_| CommandRun {
                output: script.replace(';', "\n"),
                ending,
                tree,
                not_kept: Vec::new(),
            }))
        }

        /// It finds nothing.
        fn run_for_a_tool(&mut self, bench: &mut Workbench, _: &Approved) -> Result<CommandRun> {
            Ok(CommandRun {
                output: String::new(),
                ending: ralph_sandbox::Ending::Exited(1),
                tree: bench.tree.clone(),
                not_kept: Vec::new(),
            })
        }
    }

    pub(crate) struct Bench {
        pub bench: Workbench,
        _folder: tempfile::TempDir,
    }

    impl Bench {
        pub(crate) fn with(files: &[(&str, &str)]) -> Self {
            let (_folder, tree) = crate::workspace::tree_of(files);
            Self {
                bench: Workbench::new(tree, ralph_model::Budget::new(4096)),
                _folder,
            }
        }

        pub(crate) fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
            carry_out(&Call::new(name, arguments), &mut self.bench, &mut Echo)
                .map_err(|fault| format!("{fault:?}"))
        }

        pub(crate) fn text(&self, path: &str) -> String {
            self.bench.tree.text(path).unwrap()
        }
    }

    #[test]
    fn a_call_that_cannot_be_read_says_why() {
        let mut bench = Bench::with(&[]);
        assert!(
            bench
                .call("fly", json!({}))
                .unwrap_err()
                .contains("read, search, edit")
        );
        assert!(
            bench
                .call("read", json!({}))
                .unwrap_err()
                .contains("`path`")
        );
        assert!(
            bench
                .call("read", json!("{\"path\": "))
                .unwrap_err()
                .contains("JSON")
        );
    }
}
