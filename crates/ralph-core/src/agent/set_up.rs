//! Has the model find out what the project's tests need: a command, variables, a build or a service.

use std::collections::BTreeMap;

use minijinja::context;
use ralph_guard::SedDialect;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::client::Role;
use super::prompt::Prompt;
use super::{Agent, Brief, CommandRunner, json};
use crate::code::manifests::is_manifest;
use crate::settings::FoundSettings;
use crate::settings::why_variable_is_invalid;
use crate::text::{clip_middle, fenced};
use crate::workspace::Snapshot;
use crate::{Result, Service};

const MAX_SHOWN_FILES: usize = 8;
/// The starts of the paths of files that set up a machine for the tests.
const CI_FILES: [&str; 7] = [
    ".github/workflows/",
    ".gitlab-ci",
    ".circleci/",
    ".travis",
    "compose.",
    "docker-compose",
    ".devcontainer",
];
const VARIABLE_FILES: [&str; 2] = [".env.example", ".env.sample"];
const GUIDE_FILES: [&str; 5] = ["makefile", "justfile", "tox.ini", "contributing", "readme"];

/// Settings that the model proposes.
pub(crate) struct Proposal {
    pub settings: FoundSettings,
    /// Why the settings may not be tried, if they may not.
    pub refusal: Option<String>,
    /// Lines for `ralph.toml` that only the user may put there.
    pub lines_needing_trust: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SettingsReply {
    /// This is not called `command`, since JSON with that key would be read as a call of `run`.
    #[schemars(with = "String", length(max = 400))]
    test: Option<String>,
    #[schemars(with = "String", length(max = 200))]
    junit: Option<String>,
    #[schemars(with = "BTreeMap<String, String>")]
    env: BTreeMap<String, Value>,
    #[schemars(with = "String", length(max = 400))]
    setup: Option<String>,
    #[schemars(length(max = 4))]
    services: Vec<ProposedService>,
    #[schemars(length(max = 8))]
    pass_env: Vec<String>,
    #[schemars(length(max = 4))]
    host_ports: Vec<u16>,
}

#[derive(Deserialize, JsonSchema)]
struct ProposedService {
    run: String,
    port: u16,
    #[schemars(with = "String")]
    #[serde(default)]
    prepare: Option<String>,
    #[schemars(with = "String")]
    #[serde(default)]
    ready: Option<String>,
}

pub(crate) fn has_ci_files(tree: &Snapshot) -> bool {
    tree.paths().any(|path| starts_with_any(path, &CI_FILES))
}

/// Whether CI starts any servers. Most CI systems, and compose files, list them under the key `services`.
pub(crate) fn ci_has_services(tree: &Snapshot) -> bool {
    let files = tree.paths().filter(|path| starts_with_any(path, &CI_FILES));
    files
        .filter_map(|path| tree.text(path))
        .any(|text| text.contains("services:"))
}

fn starts_with_any(path: &str, starts: &[&str]) -> bool {
    let path = path.to_lowercase();
    starts.iter().any(|start| path.starts_with(start))
}

/// How likely a file is to say what the tests need. The likeliest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    SetsUpAMachine,
    Manifest,
    Guide,
    WorkflowWithoutTests,
}

fn rank(path: &str, tree: &Snapshot) -> Option<Rank> {
    let is_ci_file = starts_with_any(path, &CI_FILES);
    if is_ci_file && path.starts_with(".github/") && !tree.text(path)?.contains("test") {
        Some(Rank::WorkflowWithoutTests)
    } else if is_ci_file || starts_with_any(path, &VARIABLE_FILES) {
        Some(Rank::SetsUpAMachine)
    } else if !path.contains('/') && is_manifest(path) {
        Some(Rank::Manifest)
    } else {
        starts_with_any(path, &GUIDE_FILES).then_some(Rank::Guide)
    }
}

/// The files that may say what the tests need.
#[derive(Debug, PartialEq)]
struct ChosenFiles<'a> {
    shown: Vec<&'a str>,
    /// The prompt gives only the paths of these.
    named: Vec<&'a str>,
}

/// A model with tools is shown only the likeliest kind of file, since it can read the rest.
fn choose_files(tree: &Snapshot, has_tools: bool) -> ChosenFiles<'_> {
    let paths = tree.paths();
    let mut ranked = Vec::from_iter(paths.filter_map(|path| Some((rank(path, tree)?, path))));
    ranked.sort_unstable();
    ranked.truncate(MAX_SHOWN_FILES);
    let shown_count = ranked.partition_point(|(rank, _)| !has_tools || *rank == ranked[0].0);
    let mut shown = Vec::from_iter(ranked.into_iter().map(|(_, path)| path));
    let named = shown.split_off(shown_count);
    ChosenFiles { shown, named }
}

/// Asks the model for settings. `fault` says how the tests fail, with the `last` proposal if there was one.
pub(crate) fn propose(
    agent: &mut Agent,
    brief: &Brief,
    runner: CommandRunner,
    last: Option<&FoundSettings>,
    fault: &str,
) -> Result<Option<Proposal>> {
    let prompt = build_prompt(agent, brief, last, fault)?;
    let reply = json::look_and_answer::<SettingsReply>(
        agent,
        brief,
        runner,
        Purpose::Plan,
        Role::Planner,
        &prompt,
    )?;
    Ok(reply.map(|reply| reply.into_proposal(&brief.base)))
}

fn build_prompt(
    agent: &Agent,
    brief: &Brief,
    last: Option<&FoundSettings>,
    fault: &str,
) -> Result<Prompt> {
    let whole = agent.allowance(Role::Planner);
    let mut tokens = whole.share(whole.left / 2);
    let mut shown = brief.opening(&mut tokens);
    shown.push(brief.project_outline("", &mut tokens));
    let tests = brief
        .base
        .paths()
        .filter(|path| crate::code::is_test(path) && crate::code::is_source(path));
    let tests = Vec::from_iter(tests.take(5));
    let files = choose_files(&brief.base, agent.has_tools(Role::Planner));
    for path in files.shown {
        let start = tokens.take_start(&brief.base.text(path).unwrap_or_default(), tokens.left / 3);
        shown.push(format!("{path}\n{}", fenced("", &start)));
    }
    let runner_name = brief
        .toolchain
        .main_suite
        .as_ref()
        .map(|runner| &runner.name);
    let last = last.and_then(|last| serde_json::to_string(last).ok());
    let values = context! {
        tests,
        further => files.named,
        runner => runner_name,
        last,
        fault => clip_middle(fault, 2000),
    };
    Prompt::new(shown, "set_up", values)
}

impl ProposedService {
    fn into_service(self) -> Service {
        Service {
            run: self.run,
            port: self.port,
            prepare: non_blank(self.prepare),
            ready: non_blank(self.ready),
        }
    }
}

impl SettingsReply {
    fn into_proposal(self, tree: &Snapshot) -> Proposal {
        let needing_trust = self.needing_trust();
        let settings = FoundSettings {
            test: non_blank(self.test),
            junit: self.junit.and_then(|path| tree.writable_path(&path).ok()),
            env: self
                .env
                .into_iter()
                .map(|(name, value)| (name, variable_text(value)))
                .collect(),
            setup: non_blank(self.setup),
            services: self
                .services
                .into_iter()
                .map(ProposedService::into_service)
                .collect(),
        };
        Proposal {
            refusal: find_refusal(&settings),
            settings,
            lines_needing_trust: needing_trust,
        }
    }

    fn needing_trust(&self) -> Option<String> {
        let mut names = self.pass_env.clone();
        names.retain(|name| why_variable_is_invalid(name, "").is_none());
        let mut lines = Vec::new();
        if !names.is_empty() {
            lines.push(format!("pass_env = {names:?}"));
        }
        if !self.host_ports.is_empty() {
            lines.push(format!("host_ports = {:?}", self.host_ports));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

fn non_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// A model may give a variable's value as a number or a boolean.
fn variable_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Why `settings` may not be tried. Their commands must pass the guard, as all of the model's commands do.
fn find_refusal(settings: &FoundSettings) -> Option<String> {
    let mut commands = Vec::new();
    commands.extend(&settings.test);
    commands.extend(&settings.setup);
    for service in &settings.services {
        commands.push(&service.run);
        commands.extend(&service.prepare);
        commands.extend(&service.ready);
    }
    for command in commands {
        if let Err(refusal) = ralph_guard::approve(command, SedDialect::NATIVE) {
            return Some(format!("`{command}` was not run: {refusal}"));
        }
    }
    settings
        .env
        .iter()
        .find_map(|(name, value)| why_variable_is_invalid(name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_with_tools_is_shown_only_the_likeliest_kind_of_file() {
        let ci = ".github/workflows/ci.yml";
        let table = [
            ("run: pytest", true, vec![ci], vec!["go.mod", "README.md"]),
            (
                "run: pytest",
                false,
                vec![ci, "go.mod", "README.md"],
                vec![],
            ),
            ("run: publish", true, vec!["go.mod"], vec!["README.md", ci]),
        ];
        for (workflow, has_tools, shown, named) in table {
            let files = [(ci, workflow), ("README.md", "x"), ("go.mod", "x")];
            let (_folder, tree) = crate::workspace::tree_of(&files);
            assert_eq!(choose_files(&tree, has_tools), ChosenFiles { shown, named });
        }
    }

    #[test]
    fn a_proposal_is_refused_if_the_guard_refuses_any_of_its_commands() {
        use serde_json::json;
        let table = [
            (json!({ "test": "pytest", "env": { "PORT": 80 } }), false),
            (json!({ "setup": "git commit" }), true),
            (
                json!({ "services": [{ "run": "redis-server", "port": 1, "ready": "git commit" }] }),
                true,
            ),
        ];
        let (_folder, tree) = crate::workspace::tree_of(&[]);
        for (reply, is_refused) in table {
            let parsed: SettingsReply = serde_json::from_value(reply.clone()).unwrap();
            assert_eq!(
                parsed.into_proposal(&tree).refusal.is_some(),
                is_refused,
                "{reply}"
            );
        }
    }
}
