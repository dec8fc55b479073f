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
    /// The time limit of one example.
    pub example_time: Duration,
    /// The time limit of a test suite.
    pub test_time: Duration,
    /// Whether Ralph may install the project's packages.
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
    /// A command that runs once. Each start gets a copy of what it leaves in `$TMPDIR`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prepare: Option<String>,
    /// A command that is tried until it succeeds, once the port is open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
}

/// Why checks cannot be given this variable. `None` if they can.
pub fn why_variable_is_invalid(name: &str, value: &str) -> Option<String> {
    let is_a_name = name.starts_with(|letter: char| !letter.is_ascii_digit())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let name = crate::one_line(name, 60);
    if !is_a_name {
        Some(format!("`{name}` is no name for a variable"))
    } else if name == "TMPDIR" {
        Some("Ralph sets TMPDIR itself".to_owned())
    } else if value.contains('\0') {
        Some(format!("the value of {name} holds a null character"))
    } else {
        None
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_needs_a_valid_name_and_value() {
        let table = [
            ("DB_URL", "x", true),
            ("", "x", false),
            ("1A", "x", false),
            ("A-B", "x", false),
            ("TMPDIR", "x", false),
            ("A", "\0", false),
        ];
        for (name, value, is_valid) in table {
            assert_eq!(
                why_variable_is_invalid(name, value).is_none(),
                is_valid,
                "{name}"
            );
        }
    }
}
