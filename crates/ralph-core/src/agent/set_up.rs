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
use super::{Agent, Brief, Runner, json};
use crate::code::manifests::is_manifest;
use crate::settings::FoundSettings;
use crate::settings::variable_fault;
use crate::text::{clip_middle, fenced};
use crate::workspace::Snapshot;
use crate::{Result, Service};

const MOST_SHOWN_FILES: usize = 8;
/// How the paths begin of the files that set up a machine for the tests.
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
const OTHER_FILES: [&str; 5] = ["makefile", "justfile", "tox.ini", "contributing", "readme"];

pub(crate) struct Proposal {
    pub settings: FoundSettings,
    /// Why they may not be tried.
    pub refusal: Option<String>,
    /// Lines for `ralph.toml` that only the user may put there.
    pub needing_trust: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Reply {
    /// JSON with the key `command` would be read as a call of `run`.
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
    tree.paths().any(|path| begins_as(path, &CI_FILES))
}

/// Most CI systems, and compose files, list their servers under this key.
pub(crate) fn ci_has_services(tree: &Snapshot) -> bool {
    let files = tree.paths().filter(|path| begins_as(path, &CI_FILES));
    files
        .filter_map(|path| tree.text(path))
        .any(|text| text.contains("services:"))
}

fn begins_as(path: &str, starts: &[&str]) -> bool {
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
    let is_ci_file = begins_as(path, &CI_FILES);
    if is_ci_file && path.starts_with(".github/") && !tree.text(path)?.contains("test") {
        Some(Rank::WorkflowWithoutTests)
    } else if is_ci_file || begins_as(path, &VARIABLE_FILES) {
        Some(Rank::SetsUpAMachine)
    } else if !path.contains('/') && is_manifest(path) {
        Some(Rank::Manifest)
    } else {
        begins_as(path, &OTHER_FILES).then_some(Rank::Guide)
    }
}

/// The files to show, and those only to name. A model with tools is shown the likeliest kind, and may read the rest.
fn files_that_tell(tree: &Snapshot, has_tools: bool) -> (Vec<&str>, Vec<&str>) {
    let paths = tree.paths();
    let mut ranked = Vec::from_iter(paths.filter_map(|path| Some((rank(path, tree)?, path))));
    ranked.sort_unstable();
    ranked.truncate(MOST_SHOWN_FILES);
    let shown = ranked.partition_point(|(rank, _)| !has_tools || *rank == ranked[0].0);
    let mut paths = Vec::from_iter(ranked.into_iter().map(|(_, path)| path));
    let named = paths.split_off(shown);
    (paths, named)
}

/// `fault` says how the tests fail, with the `last` proposal if there was one.
pub(crate) fn propose(
    agent: &mut Agent,
    brief: &Brief,
    runner: Runner,
    last: Option<&FoundSettings>,
    fault: &str,
) -> Result<Option<Proposal>> {
    let whole = agent.allowance(Role::Planner);
    let mut tokens = whole.share(whole.left / 2);
    let mut shown = brief.opening(&mut tokens);
    shown.push(brief.project_outline("", &mut tokens));
    let tests = brief
        .base
        .paths()
        .filter(|path| crate::code::is_test(path) && crate::code::is_source(path));
    let tests = Vec::from_iter(tests.take(5));
    let (files, further) = files_that_tell(&brief.base, agent.has_tools(Role::Planner));
    for path in files {
        let start = tokens.take_start(&brief.base.text(path).unwrap_or_default(), tokens.left / 3);
        shown.push(format!("{path}\n{}", fenced("", &start)));
    }
    let runner_name = brief
        .toolchain
        .main_suite
        .as_ref()
        .map(|runner| &runner.name);
    let last = last.and_then(|last| serde_json::to_string(last).ok());
    let prompt = Prompt::new(
        shown,
        "set_up",
        context! { tests, further, runner => runner_name, last, fault => clip_middle(fault, 2000) },
    )?;
    let reply = json::look_and_answer::<Reply>(
        agent,
        brief,
        runner,
        Purpose::Plan,
        Role::Planner,
        &prompt,
    )?;
    Ok(reply.map(|reply| reply.into_proposal(&brief.base)))
}

impl Reply {
    fn into_proposal(self, tree: &Snapshot) -> Proposal {
        let needing_trust = self.needing_trust();
        let service = |service: ProposedService| Service {
            run: service.run,
            port: service.port,
            prepare: unless_blank(service.prepare),
            ready: unless_blank(service.ready),
        };
        let variable = |(name, value): (String, Value)| {
            (
                name,
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            )
        };
        let settings = FoundSettings {
            test: unless_blank(self.test),
            junit: self.junit.and_then(|path| tree.writable_path(&path).ok()),
            env: self.env.into_iter().map(variable).collect(),
            setup: unless_blank(self.setup),
            services: self.services.into_iter().map(service).collect(),
        };
        Proposal {
            refusal: refusal(&settings),
            settings,
            needing_trust,
        }
    }

    fn needing_trust(&self) -> Option<String> {
        let mut names = self.pass_env.clone();
        names.retain(|name| variable_fault(name, "").is_none());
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

fn unless_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// Each command must pass the guard, as any other of the model's does.
fn refusal(settings: &FoundSettings) -> Option<String> {
    let of_services = settings.services.iter().flat_map(|service| {
        [
            Some(&service.run),
            service.prepare.as_ref(),
            service.ready.as_ref(),
        ]
    });
    let commands = [settings.test.as_ref(), settings.setup.as_ref()].into_iter();
    let refused = commands.chain(of_services).flatten().find_map(|command| {
        let refusal = ralph_guard::approve(command, SedDialect::NATIVE).err()?;
        Some(format!("`{command}` was not run: {refusal}"))
    });
    refused.or_else(|| {
        let mut variables = settings.env.iter();
        variables.find_map(|(name, value)| variable_fault(name, value))
    })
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
            assert_eq!(files_that_tell(&tree, has_tools), (shown, named));
        }
    }
}
