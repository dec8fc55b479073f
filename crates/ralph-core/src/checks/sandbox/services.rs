//! The servers that tests need. Each job starts its own, so no check sees another's data.
//! What `prepare` makes is made once, and copied for each start.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use ralph_sandbox::{Access, Backend, Ending, Outcome};

use super::executor::Executor;
use super::scratch::{Written, empty_folder};
use super::site::Site;
use crate::text::{clip, one_line};
use crate::workspace::Snapshot;
use crate::{Error, Result, Service};

const FUNCTIONS: &str = include_str!("services.sh");
const LONGEST_START: Duration = Duration::from_secs(60);
/// A job gets twice what the first start took, and this much more.
const TIME_MARGIN: Duration = Duration::from_secs(2);
/// The last job's servers may need this long to go.
const LONGEST_END: Duration = Duration::from_secs(2);
const HINT: &str = "Correct it under `services` in ralph.toml. It must listen on its `port`, and can keep its data in $TMPDIR.";

/// Services that have come up once.
#[derive(Clone, Default)]
pub(crate) struct Services {
    start: String,
    stop: &'static str,
    time: Duration,
    /// Their ports, where a job has no network of its own.
    shared_ports: Vec<u16>,
    /// The files and folders that they make in the project, which are no part of a candidate.
    written: Vec<String>,
    /// The ignored files that they make, from the root. Each start must find them gone.
    untracked: Vec<String>,
    /// `setup` works on their data, and so runs after each start.
    pub has_setup: bool,
}

impl Services {
    pub(crate) fn are_none(&self) -> bool {
        self.start.is_empty()
    }

    /// Has `job` run `script` beside the services. Their start is not counted against `time`.
    pub(crate) fn around(
        &self,
        script: &str,
        time: Duration,
        job: &mut dyn FnMut(&str, Duration) -> Result<Outcome>,
    ) -> Result<Outcome> {
        if self.are_none() {
            return job(script, time);
        }
        self.shared_ports
            .iter()
            .try_for_each(|port| require_free(*port))?;
        let script = shell_words::quote(script);
        let whole = format!(
            "{FUNCTIONS}{}{}bash -c {script} bash\nexit",
            self.stop, self.start
        );
        job(&whole, time + self.time)
    }

    pub(crate) fn add_setup(&mut self, command: &str, took: Duration) {
        let command = shell_words::quote(command);
        self.start += &format!(
            "bash -c {command} >\"$TMPDIR/service-setup.log\" 2>&1 || give_up setup 'The setup command failed.'\n"
        );
        self.time += took * 2;
        self.has_setup = true;
    }

    /// Whether `name` is one of their ignored files, or lies in a folder of those.
    pub(super) fn have_left(&self, name: &str) -> bool {
        let folder = |name: &str| name.rsplit_once('/').map(|(folder, _)| folder.to_owned());
        let own = folder(name);
        self.untracked
            .iter()
            .any(|theirs| theirs == name || own.is_some() && folder(theirs) == own)
    }

    pub(crate) fn have_written(&self, path: &str) -> bool {
        self.written
            .iter()
            .any(|own| std::path::Path::new(path).starts_with(own))
    }
}

impl Executor {
    /// Prepares the services and starts them once, in the tree last entered. Fails if one does not come up.
    pub(crate) fn services(&mut self) -> Result<&mut Services> {
        if self.services.are_none()
            && !self.site.settings.services.is_empty()
            && let Some(tree) = self.entered.clone()
        {
            self.prepare_services()?;
            self.services = self.try_services(&tree)?;
            self.enter(&tree)?;
        }
        Ok(&mut self.services)
    }

    fn prepare_services(&mut self) -> Result<()> {
        let prepared = self.site.jobs.join(PREPARED);
        empty_folder(&prepared)?;
        self.confinement.policy.set(&prepared, Access::Read);
        for (number, service) in self.site.settings.services.clone().iter().enumerate() {
            let Some(command) = &service.prepare else {
                continue;
            };
            let script = format!(
                "{FUNCTIONS}new_folder {number}; as_service {number} {} || give_up {number} {}",
                shell_words::quote(command),
                message(service, "could not be prepared")
            );
            require_success(&self.run(&script, self.site.settings.test_time)?)?;
            let made = self.site.temporary().join(format!("service-{number}"));
            // A link there could lead anywhere, and is moved as a link.
            std::fs::rename(&made, prepared.join(number.to_string())).map_err(Error::at(&made))?;
        }
        Ok(())
    }

    fn try_services(&mut self, tree: &Snapshot) -> Result<Services> {
        let site = &self.site;
        let mut services = Services {
            start: start_script(site),
            // bubblewrap's namespaces take all of a server's resources with them.
            stop: match site.sandbox.backend {
                Backend::Bubblewrap => "",
                _ => "trap release_services EXIT\n",
            },
            ..Services::default()
        };
        if site.sandbox.shares_ports() {
            services.shared_ports = site.settings.services.iter().map(|one| one.port).collect();
        }
        let time = site.settings.test_time;
        let began = Instant::now();
        require_success(
            &services.around("true", time, &mut |script, time| self.run(script, time))?,
        )?;
        services.time = began.elapsed() * 2 + TIME_MARGIN;
        let Written {
            changes,
            not_kept,
            untracked,
        } = self.scratch.changes(tree)?;
        services.untracked = untracked;
        let written = changes.into_keys().chain(not_kept);
        services.written = written.filter_map(|path| new_part(tree, &path)).collect();
        Ok(services)
    }
}

pub(super) const PREPARED: &str = "prepared";

/// All start at once, and then each is waited for.
fn start_script(site: &Site) -> String {
    let mut starts = String::new();
    let mut waits = String::new();
    for (number, service) in site.settings.services.iter().enumerate() {
        let mut folder = vec![number.to_string()];
        if service.prepare.is_some() {
            let prepared = site.jobs.join(PREPARED).join(number.to_string());
            folder.push(prepared.to_string_lossy().into_owned());
        }
        starts += &format!(
            "new_folder {}\nstart_service {number} {}\n",
            shell_words::join(folder),
            shell_words::quote(&service.run)
        );
        waits += &format!(
            "await_service {number} {} {} {} {}\n",
            service.port,
            shell_words::quote(service.ready.as_deref().unwrap_or(":")),
            LONGEST_START.min(site.settings.example_time * 3).as_secs(),
            message(
                service,
                &format!("did not come up on port {}", service.port)
            )
        );
    }
    starts + &waits
}

fn message(service: &Service, what: &str) -> String {
    let text = format!("The service `{}` {what}.", one_line(&service.run, 80));
    shell_words::quote(&text).into_owned()
}

fn require_success(outcome: &Outcome) -> Result<()> {
    match outcome.ending {
        Ending::Exited(0) => Ok(()),
        Ending::Exited(_) => Err(Error::setup(clip(outcome.output.trim(), 2000), HINT)),
        ending => Err(Error::setup(format!("a service was {ending}"), HINT)),
    }
}

/// A test must never take the user's own server for the job's.
fn require_free(port: u16) -> Result<()> {
    let began = Instant::now();
    while TcpStream::connect(("localhost", port)).is_ok() {
        if began.elapsed() > LONGEST_END {
            return Err(Error::setup(
                format!("a service needs port {port}, which is in use on this machine"),
                "This sandbox has no private network. Stop that server, or give the service another port and tell the tests with `env`.",
            ));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// The first folder or file on the way to `path` that `tree` lacks.
fn new_part(tree: &Snapshot, path: &str) -> Option<String> {
    let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders
        .chain([path])
        .find(|part| !tree.has(part) && !tree.has_folder(part))
        .map(str::to_owned)
}
