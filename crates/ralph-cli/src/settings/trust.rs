//! Settings in a project's `ralph.toml` that need the user's trust: those that choose a server or widen the sandbox.
//!
//! What the user has allowed is kept in `trust.json`, outside the repository, where no commit can change it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ralph_core::{Error, Project, Result};

use super::project::readable_paths;
use super::raw::Setting;
use super::sources::Sources;
use crate::parse;

/// Settings that need trust: their names, with their values.
pub(crate) type Grants = BTreeMap<String, String>;

/// Fails unless the user has allowed exactly the values that the project's file has.
pub(super) fn require_trust(project: &Project, sources: &Sources) -> Result<()> {
    let requested = requested_grants(project, sources)?;
    let file = settings_file_name(project);
    let allowed = load_trust(project).remove(&file).unwrap_or_default();
    let missing = missing_grants(&requested, &allowed);
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::setup(
        format!(
            "{file} sets {}, which you have not allowed",
            missing.join(" and ")
        ),
        "Such a setting says where your code is sent, or what the model's code may reach. \
         Allow it with `ralph trust`, or remove it.",
    ))
}

/// Allows all that the project's file asks for at present, and returns that.
pub(crate) fn allow_requested(project: &Project) -> Result<Grants> {
    let requested = requested_grants(project, &Sources::read(project)?)?;
    let mut trust = load_trust(project);
    trust.insert(settings_file_name(project), requested.clone());
    let data_folder = &project.environment().data;
    std::fs::create_dir_all(data_folder).map_err(Error::at_path(data_folder))?;
    let bytes = serde_json::to_vec_pretty(&trust).map_err(std::io::Error::other)?;
    ralph_core::write_atomically(&trust_file(project), &bytes)?;
    Ok(requested)
}

/// What the setting with this name lets happen, in words for the user.
pub(crate) fn explain_grant(name: &str) -> &'static str {
    match name.parse() {
        Ok(Setting::Server) => "prompts, with your code in them, are sent there",
        Ok(Setting::Readable) => "the model's code can read those paths",
        Ok(Setting::Loopback) => {
            "on macOS, the model's code can reach every server on this machine"
        }
        Ok(Setting::PassEnv) => "the model's code gets these variables of yours",
        Ok(Setting::HostPorts) => {
            "the model's code can use your servers on these ports, and change their data"
        }
        _ => "that sandbox is used, even if a stronger one is available",
    }
}

/// The path of the project's nearest `ralph.toml`. Trust is recorded under it.
pub(crate) fn settings_file_name(project: &Project) -> String {
    let nearest = project
        .settings_files()
        .into_iter()
        .find(|path| path.exists());
    let path = nearest.unwrap_or_else(|| project.folder.join("ralph.toml"));
    path.display().to_string()
}

fn requested_grants(project: &Project, sources: &Sources) -> Result<Grants> {
    let file = &sources.project_file;
    let mut grants = Grants::new();
    for key in [
        Setting::Server,
        Setting::Sandbox,
        Setting::PassEnv,
        Setting::HostPorts,
    ] {
        if let Some(value) = file.text(key) {
            grants.insert(key.to_string(), value);
        }
    }
    if file.parse(Setting::Loopback, parse::boolean)? == Some(true) {
        grants.insert(Setting::Loopback.to_string(), "true".to_owned());
    }
    // A commit can point a symbolic link elsewhere, so the user allows the place where it leads.
    let readable: Vec<String> = readable_paths(file, project)
        .into_iter()
        .map(|path| path.canonicalize().unwrap_or(path).display().to_string())
        .collect();
    if !readable.is_empty() {
        grants.insert(Setting::Readable.to_string(), readable.join(", "));
    }
    Ok(grants)
}

/// Each requested setting that is not allowed with that value, as "`name` (value)".
fn missing_grants(requested: &Grants, allowed: &Grants) -> Vec<String> {
    requested
        .iter()
        .filter(|(name, value)| allowed.get(*name) != Some(value))
        .map(|(name, value)| format!("`{name}` ({value})"))
        .collect()
}

fn trust_file(project: &Project) -> PathBuf {
    project.environment().data.join("trust.json")
}

/// What is allowed, by the path of each settings file. If `trust.json` cannot be read, nothing is.
fn load_trust(project: &Project) -> BTreeMap<String, Grants> {
    let bytes = std::fs::read(trust_file(project)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_covers_one_value_of_one_setting() {
        let grant = |name: &str, value: &str| Grants::from([(name.to_owned(), value.to_owned())]);
        let allowed = grant("pass_env", "A");
        let table = [
            (Grants::new(), ""),
            (grant("pass_env", "A"), ""),
            (grant("pass_env", "A,B"), "`pass_env` (A,B)"),
            (grant("server", "A"), "`server` (A)"),
        ];
        for (requested, expected) in table {
            assert_eq!(missing_grants(&requested, &allowed).concat(), expected);
        }
    }
}
