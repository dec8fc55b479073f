//! Validated settings. The command line resolves flags, variables and files into these.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use ralph_model::{Address, ApiKey, Patience};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::state::FoundSettings;

/// What the library may know of the process that it runs in.
#[derive(Clone)]
pub struct Environment {
    pub folder: PathBuf,
    pub home: PathBuf,
    /// Where worktrees and caches go.
    pub data: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// Where `program` is on the user's `PATH`.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        std::env::split_paths(self.variable("PATH")?)
            .map(|folder| folder.join(program))
            .find(|path| path.is_file())
    }

    /// The Chromium or Chrome that is installed.
    pub(crate) fn browser(&self) -> Option<PathBuf> {
        const ON_A_MAC: &str = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        ["chromium", "chromium-browser", "google-chrome", "chrome"]
            .iter()
            .find_map(|name| self.find_program(name))
            .or(Some(PathBuf::from(ON_A_MAC)).filter(|path| path.exists()))
    }

    /// Why no test can drive a page here, and how to mend that. `None` if there is a browser.
    pub fn lack_of_a_browser(&self) -> Option<&'static str> {
        let has_playwrights_own = self.variable("PLAYWRIGHT_BROWSERS_PATH").is_some()
            || [".cache", "Library/Caches"]
                .iter()
                .any(|caches| self.home.join(caches).join("ms-playwright").exists());
        (self.browser().is_none() && !has_playwrights_own).then_some(
            "no browser is installed, so no check can drive a page. Install Chromium or Chrome, or run `npx playwright install chromium`",
        )
    }
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub credential: Option<Credential>,
    /// A server that is down at the start is waited for, as it is during a run.
    pub waits_for_server: bool,
    /// A finished run goes on if a second reading disagrees with its code.
    pub retries_disagreements: bool,
    pub patience: Patience,
    /// The models that `ralph bench` saw solve tasks in this repository, the best first.
    pub proven_models: Vec<String>,
    /// Given for this start; these override what a resumed run recorded.
    pub given: Options,
    /// From variables and files.
    pub configured: Options,
    pub max_iterations: u32,
    pub max_time: Option<Duration>,
    pub project: ProjectSettings,
}

/// An API key, and the servers that it may be sent to.
#[derive(Debug, Clone)]
pub enum Credential {
    /// It was set beside these servers.
    For(ApiKey, Vec<String>),
    /// It is for whichever server the user names, and not for these, which only the project names.
    NotFor(ApiKey, Vec<String>),
}

impl Credential {
    pub(crate) fn key_for(&self, server: &Address) -> Option<ApiKey> {
        match self {
            Self::For(key, servers) => servers.contains(&server.to_string()).then(|| key.clone()),
            Self::NotFor(key, servers) => {
                (!servers.contains(&server.to_string())).then(|| key.clone())
            }
        }
    }
}

/// Choices for a run. It records those given as flags, so that `resume` needs none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    pub server: Option<String>,
    /// Further servers that draw candidates beside the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub more_servers: Vec<String>,
    /// How many conversations work on a step at once; one for each server if not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallel: Option<usize>,
    pub model: Option<String>,
    pub planner_model: Option<String>,
    pub context: Option<usize>,
    pub holdout: Option<PathBuf>,
    pub probe: Option<PathBuf>,
    pub score: Option<Scoring>,
    pub merge: bool,
    /// Whether a model that can think does; if this is not given, only for the plan and on a plateau.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think: Option<bool>,
}

impl Options {
    /// These options, with `others` filling the gaps.
    pub fn or(self, others: Self) -> Self {
        Self {
            more_servers: if self.server.is_some() {
                self.more_servers
            } else {
                others.more_servers
            },
            server: self.server.or(others.server),
            parallel: self.parallel.or(others.parallel),
            model: self.model.or(others.model),
            planner_model: self.planner_model.or(others.planner_model),
            context: self.context.or(others.context),
            holdout: self.holdout.or(others.holdout),
            probe: self.probe.or(others.probe),
            score: self.score.or(others.score),
            think: self.think.or(others.think),
            merge: self.merge || others.merge,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scoring {
    pub command: String,
    pub target: f64,
}

/// How the project is built, tested and confined.
#[derive(Debug, Clone)]
pub struct ProjectSettings {
    pub build: Option<String>,
    pub test: Option<String>,
    /// Starts the service that examples call.
    pub start: Option<String>,
    /// Runs one test file, named by `{file}`.
    pub test_one: Option<String>,
    /// Where a generated test goes, with `{name}` in it.
    pub test_file: Option<String>,
    /// The JUnit XML file that `test` writes.
    pub junit: Option<String>,
    pub example_time: Duration,
    pub test_time: Duration,
    pub install: bool,
    pub loopback: bool,
    /// Variables for every check.
    pub env: BTreeMap<String, String>,
    /// Runs on each tree before its build and its checks.
    pub setup: Option<String>,
    pub services: Vec<Service>,
    /// The user's variables that checks get.
    pub pass_env: Vec<String>,
    /// The ports of the user's machine that checks may reach.
    pub host_ports: Vec<u16>,
    /// Further paths that checks may read.
    pub readable: Vec<PathBuf>,
    /// The back ends to try, in order.
    pub sandboxes: Vec<ralph_sandbox::Backend>,
}

/// A server that tests need. Each job starts its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub run: String,
    pub port: u16,
    /// Runs once. Each start gets a copy of what it leaves in `$TMPDIR`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prepare: Option<String>,
    /// Is tried until it succeeds, once the port is open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
}

/// Why checks cannot be given this variable.
pub fn variable_fault(name: &str, value: &str) -> Option<String> {
    let is_a_name = name.starts_with(|letter: char| !letter.is_ascii_digit())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let name = crate::one_line(name, 60);
    if !is_a_name {
        Some(format!("`{name}` is no name for a variable"))
    } else if name == "TMPDIR" {
        Some("Ralph sets TMPDIR itself".to_owned())
    } else {
        value
            .contains('\0')
            .then(|| format!("the value of {name} holds a null character"))
    }
}

impl ProjectSettings {
    /// These settings, with what a run has found filling the gaps.
    pub(crate) fn with_found(mut self, found: &FoundSettings) -> Self {
        if let Some(test) = &found.test
            && self.test.is_none()
        {
            self.test = Some(test.clone());
            self.test_one.get_or_insert_with(|| test.clone());
            self.junit.clone_from(&found.junit);
        }
        self.setup = self.setup.or(found.setup.clone());
        self.env = found.env.clone().into_iter().chain(self.env).collect();
        for service in &found.services {
            let is_taken = self.services.iter().any(|own| own.port == service.port);
            if !is_taken && !self.host_ports.contains(&service.port) {
                self.services.push(service.clone());
            }
        }
        self
    }
}

impl Default for ProjectSettings {
    fn default() -> Self {
        Self {
            build: None,
            test: None,
            start: None,
            test_one: None,
            test_file: None,
            junit: None,
            example_time: Duration::from_secs(20),
            test_time: Duration::from_secs(900),
            install: true,
            loopback: false,
            env: BTreeMap::new(),
            setup: None,
            services: Vec::new(),
            pass_env: Vec::new(),
            host_ports: Vec::new(),
            readable: Vec::new(),
            sandboxes: ralph_sandbox::Backend::NATIVE.to_vec(),
        }
    }
}
