//! Validated settings. The command line resolves flags, variables and files into these.

mod environment;
mod found;
mod project;

use std::path::PathBuf;
use std::time::Duration;

use ralph_model::{Address, ApiKey, Timeouts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use environment::Environment;
pub(crate) use found::FoundSettings;
pub use project::{ProjectSettings, Service, why_variable_is_invalid};

/// The settings of one start of a run.
#[derive(Debug, Clone)]
pub struct Settings {
    pub credential: Option<Credential>,
    /// A server that is down at the start is waited for, as it is during a run.
    pub waits_for_server: bool,
    /// A finished run goes on if a second reading disagrees with its code.
    pub retries_disagreements: bool,
    /// How long to wait for the model's server.
    pub timeouts: Timeouts,
    /// The models that `ralph bench` saw solve tasks in this repository, the best first.
    pub proven_models: Vec<String>,
    /// The flags of this start. They override the flags that a resumed run has stored.
    pub flags: Options,
    /// The options from variables and settings files. Flags override them.
    pub configured: Options,
    pub max_iterations: u32,
    pub max_time: Option<Duration>,
    pub project: ProjectSettings,
}

/// An API key, and the servers that it may be sent to.
#[derive(Debug, Clone)]
pub enum Credential {
    /// The key was set together with these servers, and goes only to them.
    For(ApiKey, Vec<String>),
    /// The key goes to any server except these, which only the project's files name.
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

/// Choices for a run. The run stores those that were given as flags, so that `resume` needs none.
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
    /// The size of the context window, in tokens.
    pub context: Option<usize>,
    /// A file of examples that the model never sees. They run when the work is done.
    pub holdout: Option<PathBuf>,
    /// A file of examples that the model never sees. They run after each commit.
    pub probe: Option<PathBuf>,
    pub score: Option<Scoring>,
    /// Whether a run that is done is merged at once.
    pub merge: bool,
    /// Whether a model that can think does. By default it thinks while it plans and codes.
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

/// A command that prints a score, and the score that the run must reach.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scoring {
    pub command: String,
    pub target: f64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn further_servers_come_from_the_options_that_name_the_first() {
        let configured = Options {
            server: Some("a".to_owned()),
            more_servers: vec!["b".to_owned()],
            ..Options::default()
        };
        for (flag, server, further) in [(None, "a", 1), (Some("c"), "c", 0)] {
            let flags = Options {
                server: flag.map(str::to_owned),
                ..Options::default()
            };
            let options = flags.or(configured.clone());
            assert_eq!(options.server.as_deref(), Some(server));
            assert_eq!(options.more_servers.len(), further);
        }
    }
}
