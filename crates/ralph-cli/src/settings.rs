//! Raw settings, resolved once: a flag, then `RALPH_*`, then `ralph.toml`, then the user's config, then the default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ralph_core::{
    Credential, Error, Options, Project, ProjectSettings, Result, Scoring, Settings, read_text,
};
use ralph_model::{Address, Patience};
use ralph_sandbox::Backend;

use crate::args::{RunFlags, duration, lanes, positive};
use crate::test_needs;
use crate::trust::{self, Grants};

const KEYS: &str = "server model planner_model parallel context api_key max_iterations max_time server_wait token_wait \
    build start test test_one test_file junit example_time test_time install loopback readable sandbox think on_finish \
    env setup services pass_env host_ports";

/// Keys with their values, each with the name of the place that set it.
#[derive(Default, Clone)]
struct Raw(BTreeMap<&'static str, (String, String)>);

/// The places that settings come from, but for flags.
struct Sources {
    variables: Raw,
    project: Raw,
    user: Raw,
}

impl Sources {
    fn gather(project: &Project) -> Result<Self> {
        let environment = project.environment();
        let mut variables = Raw::default();
        let names = KEYS
            .split_whitespace()
            .map(|key| (key, format!("RALPH_{}", key.to_uppercase())));
        for (key, name) in names.chain([("server", "OLLAMA_HOST".to_owned())]) {
            if let Some(value) = environment.variable(&name) {
                variables.0.entry(key).or_insert((value.to_owned(), name));
            }
        }
        let shared = environment
            .variable("XDG_CONFIG_HOME")
            .map_or_else(|| environment.home.join(".config"), PathBuf::from);
        let user = Raw::of_files(&[shared.join("ralph/config.toml")])?;
        Ok(Self {
            variables,
            project: Raw::of_files(&project.settings_files())?,
            user,
        })
    }

    /// Each key from the first place that has it.
    fn merged(&self) -> Raw {
        Raw([&self.user, &self.project, &self.variables]
            .into_iter()
            .flat_map(|raw| raw.0.clone())
            .collect())
    }

    fn credential(&self, flags: &RunFlags) -> Option<Credential> {
        let key = self.merged().text("api_key")?.into();
        let beside_the_key = self.user.servers();
        if self.variables.text("api_key").is_none() && !beside_the_key.is_empty() {
            return Some(Credential::For(key, beside_the_key));
        }
        let given = addresses(flags.server.iter().map(String::as_str));
        let users = [given, self.variables.servers(), beside_the_key].concat();
        let mut projects = self.project.servers();
        projects.retain(|server| !users.contains(server));
        Some(Credential::NotFor(key, projects))
    }

    /// What the project's own file asks for that says where prompts go, or widens the sandbox.
    fn grants(&self, project: &Project) -> Result<Grants> {
        let mut grants = Grants::new();
        for key in ["server", "sandbox", "pass_env", "host_ports"] {
            grants.extend(self.project.text(key).map(|value| (key.to_owned(), value)));
        }
        if self.project.parsed("loopback", switch)? == Some(true) {
            grants.insert("loopback".to_owned(), "true".to_owned());
        }
        // A link in the project can be pointed elsewhere, so the user is shown where it leads.
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path).display().to_string();
        let readable: Vec<String> = readable(&self.project, project)
            .into_iter()
            .map(real)
            .collect();
        if !readable.is_empty() {
            grants.insert("readable".to_owned(), readable.join(", "));
        }
        Ok(grants)
    }
}

pub(crate) fn grants(project: &Project) -> Result<Grants> {
    Sources::gather(project)?.grants(project)
}

pub(crate) fn on_finish(project: &Project) -> Result<Option<String>> {
    Ok(Sources::gather(project)?.merged().text("on_finish"))
}

fn addresses<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    texts
        .filter_map(|text| text.parse::<Address>().ok())
        .map(|address| address.to_string())
        .collect()
}

fn readable(raw: &Raw, project: &Project) -> Vec<PathBuf> {
    let place = |path: &str| {
        path.strip_prefix("~/").map_or_else(
            || project.folder.join(path),
            |rest| project.environment().home.join(rest),
        )
    };
    raw.text("readable")
        .iter()
        .flat_map(|list| list.split(':'))
        .map(place)
        .collect()
}

impl Raw {
    fn of_files(paths: &[PathBuf]) -> Result<Self> {
        let mut raw = Self::default();
        paths
            .iter()
            .filter(|path| path.exists())
            .try_for_each(|path| raw.read(path))?;
        Ok(raw)
    }

    fn servers(&self) -> Vec<String> {
        addresses(self.text("server").iter().flat_map(|list| list.split(',')))
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let place = path.display().to_string();
        let text = read_text(path)?;
        // The parser's own message quotes the line, which may hold a key.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = error.span().map_or(0, |span| {
                text.as_bytes()[..span.start.min(text.len())]
                    .iter()
                    .filter(|byte| **byte == b'\n')
                    .count()
            }) + 1;
            Error::setup(
                format!(
                    "{place} line {line} is not TOML: {}",
                    error.message().trim()
                ),
                "Write each setting like: model = \"qwen2.5-coder:7b\"",
            )
        })?;
        for (written, value) in table {
            let plain = written.to_lowercase().replace('-', "_");
            let known = KEYS.split_whitespace().find(|key| {
                *key == plain && (!value.is_table() || ["env", "services"].contains(key))
            });
            let keys = || KEYS.split_whitespace().collect::<Vec<_>>().join(", ");
            let key = known.ok_or_else(|| {
                Error::setup(
                    format!("{place} has `{written}`, which is not a setting"),
                    format!("The settings, all at the top level, are: {}.", keys()),
                )
            })?;
            if key == "api_key" && path.ends_with("ralph.toml") {
                return Err(Error::setup(
                    format!("{place} holds an API key, where it could be committed"),
                    "Move it to RALPH_API_KEY, or to ~/.config/ralph/config.toml.",
                ));
            }
            if key == "on_finish" && path.ends_with("ralph.toml") {
                return Err(Error::setup(
                    format!(
                        "{place} sets `on_finish`, a command that would run outside the sandbox"
                    ),
                    "Move it to ~/.config/ralph/config.toml.",
                ));
            }
            let text = |value: &toml::Value| {
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned)
            };
            let value = match value.as_array() {
                _ if key == "env" || key == "services" => value.to_string(),
                Some(list) if ["server", "pass_env", "host_ports"].contains(&key) => {
                    list.iter().map(text).collect::<Vec<_>>().join(",")
                }
                Some(_) if key != "readable" => {
                    return Err(Error::setup(
                        format!("`{key}` in {place} is a list"),
                        "Write it as one value; a command is one string.",
                    ));
                }
                Some(list) => list.iter().map(text).collect::<Vec<_>>().join(":"),
                None => text(&value),
            };
            self.0.entry(key).or_insert((value, place.clone()));
        }
        Ok(())
    }

    fn text(&self, key: &str) -> Option<String> {
        self.0
            .get(key)
            .map(|(value, _)| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    fn parsed<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let fault = |why: String, place: &str| {
            Error::setup(
                format!("`{key}` in {place} cannot be used: {why}"),
                "Correct it, or remove it to get the default.",
            )
        };
        self.0
            .get(key)
            .map(|(value, place)| parse(value.trim()).map_err(|why| fault(why, place)))
            .transpose()
    }
}

fn switch(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err("it must be true or false".to_owned()),
    }
}

fn backend(text: &str) -> Result<Vec<Backend>, String> {
    let names = || {
        Backend::NATIVE
            .iter()
            .map(|backend| backend.name())
            .collect::<Vec<_>>()
            .join(" or ")
    };
    let found = Backend::NATIVE
        .iter()
        .find(|backend| backend.name().eq_ignore_ascii_case(text));
    found.map(|backend| vec![*backend]).ok_or_else(|| {
        format!(
            "it must be {}; only --no-sandbox turns the sandbox off",
            names()
        )
    })
}

/// The first server, and the others.
fn servers<'a>(
    texts: impl Iterator<Item = &'a str>,
) -> Result<(Option<String>, Vec<String>), String> {
    let mut addresses =
        texts.map(|text| text.parse::<Address>().map(|address| address.to_string()));
    Ok((
        addresses.next().transpose()?,
        addresses.collect::<Result<_, _>>()?,
    ))
}

fn project_settings(raw: &Raw, project: &Project, no_sandbox: bool) -> Result<ProjectSettings> {
    let usual = ProjectSettings::default();
    let services = raw
        .parsed("services", test_needs::services)?
        .unwrap_or_default();
    let host_ports = raw
        .parsed("host_ports", test_needs::ports)?
        .unwrap_or_default();
    if let Some(both) = services.iter().find(|one| host_ports.contains(&one.port)) {
        return Err(Error::setup(
            format!("port {} is in both `services` and `host_ports`", both.port),
            "Keep one: a service is the job's own server, and a host port is yours.",
        ));
    }
    Ok(ProjectSettings {
        build: raw.text("build"),
        test: raw.text("test"),
        start: raw.text("start"),
        test_one: raw.text("test_one"),
        test_file: raw.text("test_file"),
        junit: raw.text("junit"),
        example_time: raw
            .parsed("example_time", duration)?
            .unwrap_or(usual.example_time),
        test_time: raw
            .parsed("test_time", duration)?
            .unwrap_or(usual.test_time),
        install: raw.parsed("install", switch)?.unwrap_or(usual.install),
        loopback: raw.parsed("loopback", switch)?.unwrap_or(usual.loopback),
        env: raw
            .parsed("env", test_needs::variables)?
            .unwrap_or_default(),
        setup: raw.text("setup"),
        services,
        pass_env: raw
            .parsed("pass_env", test_needs::names)?
            .unwrap_or_default(),
        host_ports,
        readable: readable(raw, project),
        sandboxes: if no_sandbox {
            vec![Backend::Unconfined]
        } else {
            raw.parsed("sandbox", backend)?.unwrap_or(usual.sandboxes)
        },
    })
}

pub(crate) fn resolve(project: &Project, flags: &RunFlags) -> Result<Settings> {
    let sources = Sources::gather(project)?;
    let raw = sources.merged();
    let usual = Patience::default();
    let existing = |path: &Option<PathBuf>| {
        path.as_ref()
            .map(|path| path.canonicalize().map_err(Error::at(path)))
            .transpose()
    };
    let (server, more_servers) = servers(flags.server.iter().map(String::as_str))
        .map_err(|why| Error::setup(why, "Correct --server."))?;
    let given = Options {
        server,
        more_servers,
        parallel: flags.parallel,
        model: flags.model.clone(),
        planner_model: flags.planner_model.clone(),
        context: flags.context,
        holdout: existing(&flags.holdout)?,
        probe: existing(&flags.probe)?,
        score: flags
            .score
            .clone()
            .zip(flags.target)
            .map(|(command, target)| Scoring { command, target }),
        merge: flags.merge,
        ..Options::default()
    };
    let (server, more_servers) = raw
        .parsed("server", |list| servers(list.split(',')))?
        .unwrap_or_default();
    let configured = Options {
        server,
        more_servers,
        parallel: raw.parsed("parallel", lanes)?,
        model: raw.text("model"),
        planner_model: raw.text("planner_model"),
        think: raw
            .parsed("think", |text| {
                if text.eq_ignore_ascii_case("auto") {
                    Ok(None)
                } else {
                    switch(text).map(Some)
                }
            })?
            .flatten(),
        context: raw.parsed("context", positive)?,
        ..Options::default()
    };
    let project_settings = project_settings(&raw, project, flags.no_sandbox)?;
    trust::demand(project, &sources.grants(project)?)?;
    Ok(Settings {
        credential: sources.credential(flags),
        waits_for_server: false,
        retries_disagreements: false,
        proven_models: crate::commands::bench::Results::load(project).proven_models(),
        patience: Patience {
            outage: raw.parsed("server_wait", duration)?.unwrap_or(usual.outage),
            silence: raw.parsed("token_wait", duration)?.unwrap_or(usual.silence),
        },
        given,
        configured,
        max_iterations: flags
            .max_iterations
            .or(raw.parsed("max_iterations", positive)?)
            .unwrap_or(30),
        max_time: flags.max_time.or(raw.parsed("max_time", duration)?),
        project: project_settings,
    })
}
