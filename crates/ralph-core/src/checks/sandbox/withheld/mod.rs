//! Explains a failure that the sandbox may have caused.
//!
//! The user's shell has variables, files and servers that the sandbox withholds. This module guesses from an error's
//! text whether a job lacked one of those. A guess adds a hint, and can keep a run from being done. It grants nothing.

mod error_text;
mod lack;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use git2::{Repository, Status, StatusOptions};
use ralph_sandbox::{Backend, Network, Outcome};

pub(crate) use lack::Lack;

use super::runner::{HINT_START, JobRunner};
use super::site::Site;
use crate::Result;
use crate::paths::is_dependency;
use crate::text::{has_word, regex};

const SET_BY_ANY_SHELL: [&str; 5] = ["PWD", "OLDPWD", "SHLVL", "SHELL", "TMPDIR"];
const ENV_FILES: [&str; 3] = [".env", ".env.test", ".env.local"];

/// What the user has outside the sandbox.
pub(crate) struct Withheld {
    checkout: PathBuf,
    /// Paths that are hidden on purpose. No hint may name them.
    hidden: Vec<PathBuf>,
    /// The names of the user's variables that a project might read.
    variables: Vec<String>,
    env_file_variables: Vec<EnvFileVariable>,
    /// Listed on first use, since that takes a walk over the checkout.
    untracked: OnceLock<Vec<Untracked>>,
}

/// A variable that an uncommitted `.env` file of the checkout sets.
struct EnvFileVariable {
    name: String,
    file: &'static str,
}

/// A file or folder of the checkout that git does not track.
struct Untracked {
    /// Relative to the project's folder. A folder's path ends in `/`.
    path: String,
    is_ignored: bool,
}

impl JobRunner<'_> {
    /// Runs `script`, and makes the paths in its output relative.
    /// If the script seems to have failed because of the sandbox, a hint is appended.
    pub(crate) fn run_with_hint(
        &self,
        script: &str,
        time: Duration,
        withheld: &Withheld,
    ) -> Result<Outcome> {
        let mut outcome = self.run(script, time)?;
        outcome.output = self.with_relative_paths(&outcome.output);
        if !outcome.ending.is_success()
            && let Some(lack) = withheld.find_lack_in_output(&outcome.output, self)
        {
            outcome.output += &format!("{HINT_START}{lack})");
        }
        Ok(outcome)
    }
}

impl Withheld {
    pub(crate) fn new(site: &Site) -> Self {
        let names = site.environment.variables.keys();
        Self {
            checkout: site.checkout.clone(),
            hidden: site.hidden.clone(),
            variables: names
                .filter(|name| may_be_for_project(name))
                .cloned()
                .collect(),
            env_file_variables: read_env_files(site),
            untracked: OnceLock::new(),
        }
    }

    /// What a test that failed with `error` seems to lack.
    pub(crate) fn find_lack_in_error(&self, error: &str, runner: &JobRunner) -> Option<Lack> {
        self.find_lacking_socket_or_file(error, runner)
            .or_else(|| self.find_lacking_variable(runner, &|name| has_word(error, name)))
            .or_else(|| error_text::parse_connection_failure(error))
    }

    /// What a test that was skipped for `reason` seems to lack. A reason can name a file without any error message.
    pub(crate) fn find_lack_in_skip_reason(
        &self,
        reason: &str,
        runner: &JobRunner,
    ) -> Option<Lack> {
        let first_line = reason.lines().next()?;
        error_text::possible_paths(first_line)
            .find_map(|path| self.find_untracked_file(path, runner.folder))
            .or_else(|| self.find_lack_in_error(reason, runner))
    }

    /// What any job that failed with `output` seems to lack. Only a forbidden socket, an ignored file or a hidden
    /// file counts here. The other signs are just as likely to be faults of the code.
    pub(crate) fn find_lack_in_output(&self, output: &str, runner: &JobRunner) -> Option<Lack> {
        self.find_lacking_socket_or_file(output, runner)
            .filter(|lack| !matches!(lack, Lack::Uncommitted(_)))
    }

    /// A variable of the user's that `source` seems to read, and that jobs do not get.
    pub(crate) fn find_lacking_variable_in_source(
        &self,
        source: &str,
        runner: &JobRunner,
    ) -> Option<Lack> {
        self.find_lacking_variable(runner, &|name| error_text::reads_variable(source, name))
    }

    fn find_lacking_variable(
        &self,
        runner: &JobRunner,
        is_mentioned: &dyn Fn(&str) -> bool,
    ) -> Option<Lack> {
        for name in &self.variables {
            if runner.confinement.value(name).is_none() && is_mentioned(name) {
                return Some(Lack::Variable(name.clone()));
            }
        }
        for EnvFileVariable { name, file } in &self.env_file_variables {
            if runner.confinement.value(name).is_none()
                && is_mentioned(name)
                && !runner.folder.join(file).exists()
            {
                return Some(Lack::Ignored((*file).to_owned()));
            }
        }
        None
    }

    fn find_lacking_socket_or_file(&self, error: &str, runner: &JobRunner) -> Option<Lack> {
        let has_no_sockets = runner.confinement.policy.network == Network::Closed;
        if has_no_sockets && error_text::reports_forbidden_socket(error) {
            return Some(Lack::Loopback);
        }
        error_text::unavailable_paths(error).find_map(|path| {
            if path.starts_with('/') {
                is_hidden_by_sandbox(Path::new(path), runner).then(|| Lack::Hidden(path.into()))
            } else {
                self.find_untracked_file(path, runner.folder)
            }
        })
    }

    /// The untracked file of the checkout that `mention` may refer to, if the folder `scratch` lacks that file.
    fn find_untracked_file(&self, mention: &str, scratch: &Path) -> Option<Lack> {
        let untracked = self
            .untracked
            .get_or_init(|| list_untracked(&self.checkout).unwrap_or_default());
        let file = untracked.iter().find(|file| {
            error_text::may_refer_to(mention, &file.path)
                && !scratch.join(&file.path).exists()
                && !self.hidden.contains(&self.checkout.join(&file.path))
        })?;
        if file.is_ignored {
            Some(Lack::Ignored(file.path.clone()))
        } else {
            Some(Lack::Uncommitted(file.path.clone()))
        }
    }
}

/// Whether a project might read the variable `name`. A short or lower-case name would match ordinary words.
fn may_be_for_project(name: &str) -> bool {
    name.len() > 2
        && !name.contains(char::is_lowercase)
        && !name.starts_with("RALPH_")
        && !SET_BY_ANY_SHELL.contains(&name)
}

fn read_env_files(site: &Site) -> Vec<EnvFileVariable> {
    let assignment = regex!(r"(?m)^(?:export +)?([A-Z]\w{2,}) *=");
    let mut variables = Vec::new();
    for file in ENV_FILES {
        if site.users_tree.has(file) {
            continue;
        }
        let text = crate::read_text(&site.checkout.join(file)).unwrap_or_default();
        for captures in assignment.captures_iter(&text) {
            let name = captures[1].to_owned();
            variables.push(EnvFileVariable { name, file });
        }
    }
    variables
}

/// The project's untracked files and folders, without installed dependencies.
fn list_untracked(checkout: &Path) -> Option<Vec<Untracked>> {
    let repository = Repository::discover(checkout).ok()?;
    let root = repository.workdir()?.canonicalize().ok()?;
    // `join("")` adds a trailing `/` to a non-empty path.
    let prefix = checkout.strip_prefix(root).ok()?.join("");
    let prefix = prefix.to_str()?;
    let mut options = StatusOptions::new();
    options
        .include_untracked(true)
        .include_ignored(true)
        .exclude_submodules(true)
        .update_index(false);
    let statuses = repository.statuses(Some(&mut options)).ok()?;
    let mut untracked = Vec::new();
    for entry in statuses.iter() {
        if entry.status().intersects(Status::WT_NEW | Status::IGNORED)
            && let Ok(path_from_root) = entry.path()
            && let Some(path) = path_from_root.strip_prefix(prefix)
            && !is_dependency(path)
        {
            untracked.push(Untracked {
                path: path.to_owned(),
                is_ignored: entry.status().is_ignored(),
            });
        }
    }
    Some(untracked)
}

/// Whether `path` exists on the machine, but a job cannot see it.
fn is_hidden_by_sandbox(path: &Path, runner: &JobRunner) -> bool {
    let Ok(path) = path.canonicalize() else {
        return false;
    };
    // Each back end provides these two folders by itself, without a rule in the policy.
    let is_provided = path.starts_with("/dev") || path.starts_with("/proc");
    runner.backend != Backend::Unconfined
        && !is_provided
        && runner.confinement.policy.hides_all_of(&path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_distinctive_variable_can_be_blamed() {
        let table = [
            ("DATABASE_URL", true),
            ("DB", false),
            ("npm_token", false),
            ("RALPH_MODEL", false),
            ("SHELL", false),
        ];
        for (name, expected) in table {
            assert_eq!(super::may_be_for_project(name), expected, "{name}");
        }
    }
}
