//! The settings that say how a project is built, tested and confined.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
