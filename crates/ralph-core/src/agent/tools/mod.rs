//! The tools that a model works with.
//!
//! To add a tool, write a module here with a type that implements [`Tool`], and add that type to [`ALL`].
//! `search.rs` is a short example. `workbench`, `output`, `save` and `outside` are not tools, but what the tools share.

mod ask;
mod browse;
mod edit;
mod output;
mod outside;
mod read;
mod run;
mod save;
mod search;
mod submit;
mod workbench;
mod write;

use ralph_guard::{Approved, Call};
use serde_json::{Map, Value, json};

pub(super) use workbench::{Submitted, Workbench};

use crate::work::CommandRun;
use crate::{Error, Result};

const MAX_NAMED_FILES: usize = 12;

/// Every tool, in the order that the model is told of them.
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

    /// Does what `call` asks, and returns the text that the model gets.
    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, CallError>;

    /// Whether a call hands the work over, to the gate or to the user.
    fn ends_the_turn(&self) -> bool {
        false
    }

    /// Whether the tool is offered only where a browser can run.
    fn needs_browser(&self) -> bool {
        false
    }
}

/// How a tool is described to the model.
struct Spec {
    name: &'static str,
    /// What other agents call this tool. A model that was trained on one of them uses its names.
    aliases: &'static [&'static str],
    description: &'static str,
    /// The name and the JSON type of each argument.
    required: &'static [(&'static str, &'static str)],
    optional: &'static [(&'static str, &'static str)],
}

impl Spec {
    fn has_name(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }

    /// The tool's definition, in the server's format.
    fn to_json(&self) -> Value {
        let mut properties = Map::new();
        for (name, json_type) in self.required.iter().chain(self.optional) {
            properties.insert(
                (*name).to_owned(),
                json!({ "type": json_type, "description": "" }),
            );
        }
        let required: Vec<&str> = self.required.iter().map(|(name, _)| *name).collect();
        json!({
            "type": "function",
            "function": {
                "name": self.name,
                "description": self.description,
                "parameters": { "type": "object", "properties": properties, "required": required },
            },
        })
    }
}

/// Runs commands for the tools.
pub(super) trait Shell {
    /// Runs a command of the model's, and logs it as `script`.
    /// `command` is the guard's approval or refusal. The inner error says why the command did not run.
    fn run(
        &mut self,
        workbench: &mut Workbench,
        command: Result<Approved, String>,
        script: &str,
    ) -> Result<Result<CommandRun, String>>;

    /// Runs a command that Ralph wrote for a `read` or a `write`. It is neither reviewed nor logged.
    fn run_unreviewed(
        &mut self,
        workbench: &mut Workbench,
        command: &Approved,
    ) -> Result<CommandRun>;
}

/// Why a call failed.
#[derive(Debug)]
pub(super) enum CallError {
    /// The call names no tool, or lacks an argument. The text is for the model.
    Malformed(String),
    /// The call was understood, but did nothing. The text is for the model.
    Refused(String),
    /// The run cannot go on.
    Fatal(Error),
}

impl From<String> for CallError {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// The value of an argument that the call must have.
fn require<T>(value: Option<T>, argument: &str) -> Result<T, CallError> {
    value.ok_or_else(|| {
        CallError::Malformed(format!(
            "The call needs the argument `{argument}`, as text."
        ))
    })
}

/// `paths` as a list for the model. A long list is cut short.
fn list_briefly(paths: &[String]) -> String {
    match paths.split_at_checked(MAX_NAMED_FILES) {
        Some((named, rest)) if !rest.is_empty() => {
            format!("{}, and {} more", named.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}

/// The tool definitions, in the server's format.
pub(super) fn definitions(with_browser: bool) -> Vec<Value> {
    let offered = ALL
        .iter()
        .filter(|tool| with_browser || !tool.needs_browser());
    offered.map(|tool| tool.spec().to_json()).collect()
}

/// The names of the tools that every conversation has, as a list for the model.
pub(super) fn names() -> String {
    let always_offered = ALL.iter().filter(|tool| !tool.needs_browser());
    let names: Vec<&str> = always_offered.map(|tool| tool.spec().name).collect();
    names.join(", ")
}

/// The tool that `call` means.
fn find(call: &Call) -> Option<&'static dyn Tool> {
    // Some agents have one editor tool, whose argument `command` says whether to view, create or replace.
    let name = match call.text_argument(&["command"]) {
        Some(command) if call.name.contains("edit") => command,
        _ => call.name.clone(),
    };
    ALL.iter().copied().find(|tool| tool.spec().has_name(&name))
}

pub(super) fn is_known(call: &Call) -> bool {
    find(call).is_some()
}

/// Whether `call` hands the work in, or gives up on it.
pub(super) fn ends_the_turn(call: &Call) -> bool {
    find(call).is_some_and(|tool| tool.ends_the_turn())
}

/// The name of the tool that `call` means, or else the name that it gives.
pub(super) fn name_of(call: &Call) -> &str {
    find(call).map_or(&call.name, |tool| tool.spec().name)
}

/// The path, text or command that a call is about.
pub(super) fn subject_of(call: &Call) -> String {
    call.path()
        .or_else(|| call.script())
        .or_else(|| first_text_argument(call))
        .unwrap_or_default()
}

fn first_text_argument(call: &Call) -> Option<String> {
    let mut values = call.arguments.as_object()?.values();
    let text = values.find_map(Value::as_str)?;
    text.trim().lines().next().map(str::to_owned)
}

/// Makes a call, and returns the text that the model gets.
pub(super) fn execute(
    call: &Call,
    workbench: &mut Workbench,
    shell: &mut dyn Shell,
) -> Result<String, CallError> {
    let Some(tool) = find(call) else {
        let names = names();
        return Err(CallError::Malformed(format!(
            "There is no tool `{}`. The tools are: {names}. To make or change code, call write or edit.",
            call.name
        )));
    };
    // Arguments that could not be parsed arrive as a single string.
    if call
        .arguments
        .as_str()
        .is_some_and(|text| !text.trim().is_empty())
    {
        return Err(CallError::Malformed(
            "The arguments are no valid JSON object. Send the call again.".to_owned(),
        ));
    }
    tool.call(call, workbench, shell)
}

#[cfg(test)]
pub(super) mod testing {
    use super::*;

    /// Each command prints its own script, and writes `made.txt`.
    pub(crate) struct Echo;

    impl Shell for Echo {
        fn run(
            &mut self,
            workbench: &mut Workbench,
            command: Result<Approved, String>,
            script: &str,
        ) -> Result<Result<CommandRun, String>> {
            let tree = workbench.tree.with_text("made.txt", "x")?;
            let ending = ralph_sandbox::Ending::Exited(0);
            Ok(command.map(|_| CommandRun {
                output: script.replace(';', "\n"),
                ending,
                tree,
                not_kept: Vec::new(),
            }))
        }

        /// Fails, as if the file were not there.
        fn run_unreviewed(
            &mut self,
            workbench: &mut Workbench,
            _: &Approved,
        ) -> Result<CommandRun> {
            Ok(CommandRun {
                output: String::new(),
                ending: ralph_sandbox::Ending::Exited(1),
                tree: workbench.tree.clone(),
                not_kept: Vec::new(),
            })
        }
    }

    pub(crate) struct Bench {
        pub workbench: Workbench,
        _folder: tempfile::TempDir,
    }

    impl Bench {
        pub(crate) fn with(files: &[(&str, &str)]) -> Self {
            let (_folder, tree) = crate::workspace::tree_of(files);
            Self {
                workbench: Workbench::new(tree, ralph_model::Budget::new(4096)),
                _folder,
            }
        }

        pub(crate) fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
            execute(&Call::new(name, arguments), &mut self.workbench, &mut Echo)
                .map_err(|fault| format!("{fault:?}"))
        }

        pub(crate) fn text(&self, path: &str) -> String {
            self.workbench.tree.text(path).unwrap()
        }
    }

    #[test]
    fn no_two_tools_have_a_name_in_common() {
        let mut seen = std::collections::HashSet::new();
        for spec in ALL.iter().map(|tool| tool.spec()) {
            for name in spec.aliases.iter().chain([&spec.name]) {
                assert!(seen.insert(*name), "{name}");
            }
        }
    }

    #[test]
    fn a_call_finds_its_tool_by_any_name() {
        let table = [
            ("bash", json!({ "command": "view" }), "run", false),
            (
                "str_replace_editor",
                json!({ "command": "view" }),
                "read",
                false,
            ),
            ("finish", json!({}), "submit", true),
            ("ask_user", json!({}), "ask", true),
            ("fly", json!({}), "fly", false),
        ];
        for (given, arguments, name, is_last) in table {
            let call = Call::new(given, arguments);
            assert_eq!(name_of(&call), name);
            assert_eq!(ends_the_turn(&call), is_last, "{given}");
        }
    }

    #[test]
    fn a_call_that_cannot_be_read_says_why() {
        let mut workbench = Bench::with(&[]);
        assert!(
            workbench
                .call("fly", json!({}))
                .unwrap_err()
                .contains("read, search, edit")
        );
        assert!(
            workbench
                .call("read", json!({}))
                .unwrap_err()
                .contains("`path`")
        );
        assert!(
            workbench
                .call("read", json!("{\"path\": "))
                .unwrap_err()
                .contains("JSON")
        );
    }
}
