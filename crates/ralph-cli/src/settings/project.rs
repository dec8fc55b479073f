//! The settings that say how a project is built and tested, and in which sandbox.

use std::path::PathBuf;

use ralph_core::{Error, Project, ProjectSettings, Result, Service};
use ralph_sandbox::Backend;

use super::raw::{RawSettings, Setting};
use super::test_needs;
use crate::args::RunFlags;
use crate::parse;

pub(super) fn project_settings(
    raw: &RawSettings,
    project: &Project,
    flags: &RunFlags,
) -> Result<ProjectSettings> {
    let default = ProjectSettings::default();
    let services = raw
        .parse(Setting::Services, test_needs::parse_services)?
        .unwrap_or_default();
    let host_ports = raw
        .parse(Setting::HostPorts, test_needs::parse_ports)?
        .unwrap_or_default();
    refuse_shared_port(&services, &host_ports)?;
    Ok(ProjectSettings {
        build: raw.text(Setting::Build),
        test: raw.text(Setting::Test),
        start: raw.text(Setting::Start),
        test_one: raw.text(Setting::TestOne),
        test_file: raw.text(Setting::TestFile),
        junit: raw.text(Setting::Junit),
        example_time: raw
            .parse(Setting::ExampleTime, parse::duration)?
            .unwrap_or(default.example_time),
        test_time: raw
            .parse(Setting::TestTime, parse::duration)?
            .unwrap_or(default.test_time),
        install: raw
            .parse(Setting::Install, parse::boolean)?
            .unwrap_or(default.install),
        loopback: raw
            .parse(Setting::Loopback, parse::boolean)?
            .unwrap_or(default.loopback),
        env: raw
            .parse(Setting::Env, test_needs::parse_variables)?
            .unwrap_or_default(),
        setup: raw.text(Setting::Setup),
        services,
        pass_env: raw
            .parse(Setting::PassEnv, test_needs::parse_variable_names)?
            .unwrap_or_default(),
        host_ports,
        readable: readable_paths(raw, project),
        sandboxes: if flags.no_sandbox {
            vec![Backend::Unconfined]
        } else {
            let chosen = raw.parse(Setting::Sandbox, parse_sandbox)?;
            chosen.map_or(default.sandboxes, |backend| vec![backend])
        },
    })
}

/// The paths of the setting `readable`, made absolute.
pub(super) fn readable_paths(raw: &RawSettings, project: &Project) -> Vec<PathBuf> {
    let Some(list) = raw.text(Setting::Readable) else {
        return Vec::new();
    };
    list.split(':')
        .map(|path| match path.strip_prefix("~/") {
            Some(in_home) => project.environment().home.join(in_home),
            None => project.folder.join(path),
        })
        .collect()
}

fn refuse_shared_port(services: &[Service], host_ports: &[u16]) -> Result<()> {
    for Service { port, .. } in services {
        if host_ports.contains(port) {
            return Err(Error::setup(
                format!("port {port} is in both `services` and `host_ports`"),
                "Keep one. `services` starts a server in the sandbox; `host_ports` uses one that you run yourself.",
            ));
        }
    }
    Ok(())
}

fn parse_sandbox(name: &str) -> Result<Backend, String> {
    for backend in Backend::NATIVE.iter() {
        if backend.name().eq_ignore_ascii_case(name) {
            return Ok(*backend);
        }
    }
    let names: Vec<&str> = Backend::NATIVE
        .iter()
        .map(|backend| backend.name())
        .collect();
    Err(format!(
        "it must be {}; only --no-sandbox turns the sandbox off",
        names.join(" or ")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_can_choose_a_sandbox_but_cannot_turn_it_off() {
        let native = Backend::NATIVE[0];
        assert_eq!(parse_sandbox(&native.name().to_uppercase()), Ok(native));
        assert!(parse_sandbox(Backend::Unconfined.name()).is_err());
    }
}
