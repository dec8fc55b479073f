//! What the user has allowed a project's `ralph.toml`. The record is kept outside the repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ralph_core::{Error, Project, Result};

use crate::{settings, terminal};

/// Settings that need trust, with their values.
pub(crate) type Grants = BTreeMap<String, String>;

fn file(project: &Project) -> PathBuf {
    project.environment().data.join("trust.json")
}

/// By the folder of each settings file. A record that cannot be read allows nothing.
fn record(project: &Project) -> BTreeMap<String, Grants> {
    std::fs::read(file(project))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

fn name(project: &Project) -> String {
    let nearest = project
        .settings_files()
        .into_iter()
        .find(|path| path.exists());
    nearest
        .unwrap_or_else(|| project.folder.join("ralph.toml"))
        .display()
        .to_string()
}

/// Fails unless the user has allowed just these values.
pub(crate) fn demand(project: &Project, asked: &Grants) -> Result<()> {
    let allowed = record(project).remove(&name(project)).unwrap_or_default();
    let new = asked
        .iter()
        .filter(|(key, value)| allowed.get(*key) != Some(value));
    let new: Vec<String> = new
        .map(|(key, value)| format!("`{key}` ({value})"))
        .collect();
    if new.is_empty() {
        return Ok(());
    }
    Err(Error::setup(
        format!(
            "{} sets {}, which you have not allowed",
            name(project),
            new.join(" and ")
        ),
        "Such a setting says where your code goes, or what the model's code may reach. Allow it with `ralph trust`, or take it out.",
    ))
}

/// `ralph trust`.
pub(crate) fn allow(project: &Project) -> Result<u8> {
    let asked = settings::grants(project)?;
    let mut record = record(project);
    record.insert(name(project), asked.clone());
    let data = &project.environment().data;
    std::fs::create_dir_all(data).map_err(Error::at(data))?;
    ralph_core::write_atomically(
        &file(project),
        &serde_json::to_vec_pretty(&record).map_err(std::io::Error::other)?,
    )?;
    if asked.is_empty() {
        terminal::say("This project asks for nothing that needs your trust.");
        return Ok(0);
    }
    terminal::say(&format!(
        "Allowed for {}, until a value changes:",
        name(project)
    ));
    for (key, value) in &asked {
        let meaning = match key.as_str() {
            "server" => "prompts, with your code in them, go there",
            "readable" => "the model's code can read that",
            "loopback" => "on macOS, the model's code can reach every server on this machine",
            "pass_env" => "the model's code gets these variables of yours",
            "host_ports" => {
                "the model's code can use your servers on these ports, and change their data"
            }
            _ => "that sandbox is used, though a stronger one may work",
        };
        terminal::say(&format!("  {key} = {value}  ({meaning})"));
    }
    Ok(0)
}
