//! The servers that a project's tests need, such as a database.
//!
//! Each job starts its own servers, so that no check sees another check's data. A service's `prepare` command runs
//! only once, and each start gets a copy of what it made. The scripts built here call the functions in `services.sh`.

use std::net::TcpStream;
use std::path::Path;
use std::time::{Duration, Instant};

use ralph_sandbox::{Backend, Ending, Outcome};

use super::scratch::JobWrites;
use super::site::Site;
use crate::text::{clip_middle, one_line};
use crate::workspace::Snapshot;
use crate::{Error, Result, Service};

/// The subfolder of the jobs folder that keeps what each `prepare` command made.
pub(super) const PREPARED_FOLDER: &str = "prepared";
const SHELL_FUNCTIONS: &str = include_str!("services.sh");
const MAX_START_TIME: Duration = Duration::from_secs(60);
/// To start its services, a job gets twice the time that the trial start took, plus this.
const START_TIME_MARGIN: Duration = Duration::from_secs(2);
/// How long the previous job's servers may take to release their ports.
const PORT_RELEASE_TIME: Duration = Duration::from_secs(2);
const FAILURE_HINT: &str = "Correct it under `services` in ralph.toml. It must listen on its `port`, and can keep its data in $TMPDIR.";

/// How to start a project's services for a job. The default value has no services.
#[derive(Clone, Default)]
pub(crate) struct Services {
    /// Starts every service, and waits until all are ready.
    start_script: String,
    /// What the start adds to a job's time limit.
    start_time: Duration,
    /// The services' ports, if jobs share the machine's network.
    shared_ports: Vec<u16>,
    /// The files and folders that the services make in the project. They never become part of a candidate.
    created_paths: Vec<String>,
    /// The ignored files that the services make, from the root. They must be gone before the next start.
    untracked_files: Vec<String>,
    /// Whether the project's `setup` command works on the services' data, and so runs after each start.
    pub(super) has_setup: bool,
}

impl Services {
    pub(super) fn new(site: &Site) -> Self {
        let mut services = Self {
            start_script: start_script(site),
            ..Self::default()
        };
        if site.sandbox.shares_ports() {
            let configured = &site.settings.services;
            services.shared_ports = configured.iter().map(|service| service.port).collect();
        }
        services
    }

    /// Remembers how long a trial start in `tree` took, and what it wrote.
    pub(super) fn record_trial(&mut self, took: Duration, written: JobWrites, tree: &Snapshot) {
        self.start_time = took * 2 + START_TIME_MARGIN;
        self.untracked_files = written.untracked;
        let written_paths = written.changes.into_keys().chain(written.refused);
        self.created_paths = written_paths
            .filter_map(|path| shortest_new_prefix(tree, &path))
            .collect();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.start_script.is_empty()
    }

    /// Calls `run_job` with a script that starts the services and then runs `script`.
    /// The start does not count against `time`.
    pub(crate) fn run_beside(
        &self,
        script: &str,
        time: Duration,
        run_job: &mut dyn FnMut(&str, Duration) -> Result<Outcome>,
    ) -> Result<Outcome> {
        if self.is_empty() {
            return run_job(script, time);
        }
        for port in &self.shared_ports {
            wait_until_free(*port)?;
        }
        let start = &self.start_script;
        let script = shell_words::quote(script);
        let whole_script = format!("{SHELL_FUNCTIONS}{start}bash -c {script} bash\nexit");
        run_job(&whole_script, time + self.start_time)
    }

    /// Makes the setup `command` run after each start. `took` is how long it took to run once.
    pub(crate) fn add_setup(&mut self, command: &str, took: Duration) {
        let command = shell_words::quote(command);
        self.start_script += &format!(
            "bash -c {command} >\"$TMPDIR/service-setup.log\" 2>&1 || give_up setup 'The setup command failed.'\n"
        );
        self.start_time += took * 2;
        self.has_setup = true;
    }

    /// Whether `path`, from the root, is an ignored file of the services or shares a subfolder with one.
    pub(super) fn owns_untracked_file(&self, path: &str) -> bool {
        let folder = parent_folder(path);
        self.untracked_files
            .iter()
            .any(|file| file == path || (folder.is_some() && parent_folder(file) == folder))
    }

    /// Whether `path` is, or lies in, something that the services make in the project.
    pub(crate) fn owns_path(&self, path: &str) -> bool {
        self.created_paths
            .iter()
            .any(|created| Path::new(path).starts_with(created))
    }
}

/// The script that runs the `prepare` command of `service`, if it has one.
pub(super) fn prepare_script(number: usize, service: &Service) -> Option<String> {
    let command = shell_words::quote(service.prepare.as_ref()?);
    let message = quoted_failure_message(service, "could not be prepared");
    Some(format!(
        "{SHELL_FUNCTIONS}new_folder {number}; as_service {number} {command} || give_up {number} {message}"
    ))
}

/// Starts all services in parallel, and then waits for each.
fn start_script(site: &Site) -> String {
    let mut starts = String::new();
    // Under bubblewrap, a server's shared memory is freed with the job's namespaces.
    if site.sandbox.backend != Backend::Bubblewrap {
        starts += "trap release_services EXIT\n";
    }
    let mut waits = String::new();
    let seconds = MAX_START_TIME.min(site.settings.example_time * 3).as_secs();
    for (number, service) in site.settings.services.iter().enumerate() {
        let mut folder_arguments = vec![number.to_string()];
        if service.prepare.is_some() {
            let prepared = site.jobs.join(PREPARED_FOLDER).join(number.to_string());
            folder_arguments.push(prepared.to_string_lossy().into_owned());
        }
        let command = shell_words::quote(&service.run);
        starts += &format!("new_folder {}\n", shell_words::join(folder_arguments));
        starts += &format!("start_service {number} {command}\n");

        let port = service.port;
        let ready = shell_words::quote(service.ready.as_deref().unwrap_or(":"));
        let message = quoted_failure_message(service, &format!("did not come up on port {port}"));
        waits += &format!("await_service {number} {port} {ready} {seconds} {message}\n");
    }
    starts + &waits
}

fn quoted_failure_message(service: &Service, failure: &str) -> String {
    let message = format!("The service `{}` {failure}.", one_line(&service.run, 80));
    shell_words::quote(&message).into_owned()
}

/// Fails unless the job that prepared or started the services has succeeded.
pub(super) fn require_success(outcome: &Outcome) -> Result<()> {
    let message = match outcome.ending {
        Ending::Exited(0) => return Ok(()),
        Ending::Exited(_) => clip_middle(outcome.output.trim(), 2000),
        ending => format!("a service was {ending}"),
    };
    Err(Error::setup(message, FAILURE_HINT))
}

/// Fails if `port` stays in use. Otherwise a test could mistake the user's own server for the job's.
fn wait_until_free(port: u16) -> Result<()> {
    let began = Instant::now();
    while TcpStream::connect(("localhost", port)).is_ok() {
        if began.elapsed() > PORT_RELEASE_TIME {
            return Err(Error::setup(
                format!("a service needs port {port}, which is in use on this machine"),
                "This sandbox has no private network. Stop that server, or give the service another port and tell the tests with `env`.",
            ));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// Returns `None` for a path at the top level.
fn parent_folder(path: &str) -> Option<&str> {
    let (folder, _name) = path.rsplit_once('/')?;
    Some(folder)
}

/// The outermost folder of `path` that `tree` lacks, or else `path` itself if `tree` lacks it.
fn shortest_new_prefix(tree: &Snapshot, path: &str) -> Option<String> {
    let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    folders
        .chain([path])
        .find(|prefix| !tree.has_file_or_folder(prefix))
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Services whose trial wrote in a new folder, in an old folder and in an old file.
    fn services_after_a_trial() -> Services {
        let (_folder, tree) = crate::workspace::tree_of(&[("src/app.py", "")]);
        let written = JobWrites {
            refused: ["data/db/1", "src/server.pid", "src/app.py"]
                .map(String::from)
                .into(),
            untracked: ["dump.rdb", "logs/1.log"].map(String::from).into(),
            ..JobWrites::default()
        };
        let mut services = Services::default();
        services.record_trial(Duration::ZERO, written, &tree);
        services
    }

    #[test]
    fn services_own_the_folders_that_they_make_and_nothing_of_the_project() {
        let services = services_after_a_trial();
        let table = [
            ("data/db/2", true),
            ("src/server.pid", true),
            ("database.py", false),
            ("src/app.py", false),
            ("src/new.py", false),
        ];
        for (path, expected) in table {
            assert_eq!(services.owns_path(path), expected, "{path}");
        }
    }

    #[test]
    fn services_own_the_ignored_files_beside_theirs_except_at_the_top() {
        let services = services_after_a_trial();
        for (path, expected) in [("dump.rdb", true), ("logs/2.log", true), ("todo.db", false)] {
            assert_eq!(services.owns_untracked_file(path), expected, "{path}");
        }
    }
}
