//! Turns flags, variables and files into checked settings.
//!
//! The first of these places that sets a value wins: a flag, a `RALPH_*` variable, the project's `ralph.toml`, the
//! user's `config.toml`, the default.

mod project;
mod raw;
mod sources;
mod test_needs;
pub(crate) mod trust;

use std::path::{Path, PathBuf};

use ralph_core::{Error, Options, Project, Result, Scoring, Settings};
use ralph_model::{Address, Timeouts};

use crate::args::RunFlags;
use crate::bench_results::BenchResults;
use crate::parse;
use raw::{RawSettings, Setting};
use sources::Sources;

const DEFAULT_MAX_ITERATIONS: u32 = 30;

pub(crate) fn resolve(project: &Project, flags: &RunFlags) -> Result<Settings> {
    let sources = Sources::read(project)?;
    let raw = sources.merged();
    let given = options_from_flags(flags)?;
    let configured = options_from_settings(&raw)?;
    let project_settings = project::project_settings(&raw, project, flags)?;
    trust::require_trust(project, &sources)?;
    let patience = patience(&raw)?;
    let max_iterations = raw.parse(Setting::MaxIterations, parse::positive_number)?;
    let max_time = raw.parse(Setting::MaxTime, parse::duration)?;
    Ok(Settings {
        credential: sources.credential(&flags.server),
        waits_for_server: false,
        retries_disagreements: false,
        proven_models: BenchResults::load(project).proven_models(),
        timeouts: patience,
        flags: given,
        configured,
        max_iterations: flags
            .max_iterations
            .or(max_iterations)
            .unwrap_or(DEFAULT_MAX_ITERATIONS),
        max_time: flags.max_time.or(max_time),
        project: project_settings,
    })
}

/// For a command that runs checks but no model. Its only flag that is a setting is `--no-sandbox`.
pub(crate) fn resolve_for_checks(project: &Project, no_sandbox: bool) -> Result<Settings> {
    let flags = RunFlags {
        no_sandbox,
        ..RunFlags::default()
    };
    resolve(project, &flags)
}

pub(crate) fn on_finish_command(project: &Project) -> Result<Option<String>> {
    Ok(Sources::read(project)?.merged().text(Setting::OnFinish))
}

fn options_from_flags(flags: &RunFlags) -> Result<Options> {
    let mut servers = parse_addresses(flags.server.iter().map(String::as_str))
        .map_err(|why| Error::setup(why, "Correct --server."))?
        .into_iter();
    let scoring = flags.score.clone().zip(flags.target);
    Ok(Options {
        server: servers.next(),
        more_servers: servers.collect(),
        parallel: flags.parallel,
        model: flags.model.clone(),
        planner_model: flags.planner_model.clone(),
        context: flags.context,
        holdout: absolute_path(flags.holdout.as_deref())?,
        probe: absolute_path(flags.probe.as_deref())?,
        score: scoring.map(|(command, target)| Scoring { command, target }),
        merge: flags.merge,
        ..Options::default()
    })
}

fn options_from_settings(raw: &RawSettings) -> Result<Options> {
    let mut servers = raw
        .parse(Setting::Server, |list| parse_addresses(list.split(',')))?
        .unwrap_or_default()
        .into_iter();
    Ok(Options {
        server: servers.next(),
        more_servers: servers.collect(),
        parallel: raw.parse(Setting::Parallel, parse::parallel_count)?,
        model: raw.text(Setting::Model),
        planner_model: raw.text(Setting::PlannerModel),
        think: raw.parse(Setting::Think, parse::boolean_or_auto)?.flatten(),
        context: raw.parse(Setting::Context, parse::positive_number)?,
        ..Options::default()
    })
}

fn patience(raw: &RawSettings) -> Result<Timeouts> {
    let default = Timeouts::default();
    Ok(Timeouts {
        outage: raw
            .parse(Setting::ServerWait, parse::duration)?
            .unwrap_or(default.outage),
        silence: raw
            .parse(Setting::TokenWait, parse::duration)?
            .unwrap_or(default.silence),
    })
}

fn parse_addresses<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Vec<String>, String> {
    texts
        .map(|text| text.parse::<Address>().map(|address| address.to_string()))
        .collect()
}

/// A run records the path, and may be resumed from another folder. The file must exist.
fn absolute_path(path: Option<&Path>) -> Result<Option<PathBuf>> {
    match path {
        Some(path) => Ok(Some(path.canonicalize().map_err(Error::at_path(path))?)),
        None => Ok(None),
    }
}
