//! Reaches the model server, and starts Ollama if it is installed but not running.

use std::os::unix::process::CommandExt;

use ralph_core::{Environment, Options, Project, Result, Settings};
use ralph_model::{Address, Server};

use crate::args::{ModelFlags, RunFlags};
use crate::{machine, settings, terminal};

pub(crate) const STARTED_OLLAMA: &str = "Started Ollama, which will keep running.";

/// The settings of a command that needs a server and a model, but starts no run.
pub(crate) struct ModelSettings {
    pub settings: Settings,
    /// The flags, with the configured values for those that were not given.
    pub options: Options,
}

impl ModelSettings {
    pub(crate) fn resolve(project: &Project, flags: &ModelFlags) -> Result<Self> {
        let flags = RunFlags {
            server: flags.server.iter().cloned().collect(),
            model: flags.model.clone(),
            ..RunFlags::default()
        };
        let settings = settings::resolve(project, &flags)?;
        let options = settings.flags.clone().or(settings.configured.clone());
        Ok(Self { settings, options })
    }

    pub(crate) async fn connect(&self, environment: &Environment) -> Result<Server> {
        let start_server = |address: &Address| {
            let has_started = start_ollama(environment, address);
            if has_started {
                terminal::say(STARTED_OLLAMA);
            }
            has_started
        };
        ralph_core::connect(&self.settings, &self.options, &start_server).await
    }
}

/// Starts Ollama if it is installed and `address` is where it would listen. Returns whether it did.
pub(crate) fn start_ollama(environment: &Environment, address: &Address) -> bool {
    let ollama_address: Address = environment
        .variable("OLLAMA_HOST")
        .and_then(|host| host.parse().ok())
        .unwrap_or_default();
    if *address != ollama_address || !address.is_loopback() {
        return false;
    }
    let Some(ollama) = environment.find_program("ollama") else {
        return false;
    };
    let _ = std::fs::create_dir_all(&environment.data);
    // The shell puts Ollama in the background, so that it outlives Ralph.
    machine::silent_command("/bin/sh")
        .args(["-c", "\"$0\" serve >\"$1\" 2>&1 &"])
        .arg(ollama)
        .arg(environment.data.join("ollama.log"))
        .env("OLLAMA_HOST", address.to_string())
        .env_remove("RALPH_API_KEY")
        .current_dir("/")
        .process_group(0)
        .status()
        .is_ok()
}
