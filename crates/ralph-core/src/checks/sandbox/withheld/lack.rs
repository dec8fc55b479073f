//! What a job can lack in the sandbox, and the advice for each case. Both the user and the model read the advice.

use std::path::PathBuf;

/// Something that the user has outside the sandbox, and that a job seems to need.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Lack {
    /// The variable with this name.
    Variable(String),
    /// A file of the checkout that git ignores.
    Ignored(String),
    /// A new file of the checkout that is not committed yet.
    Uncommitted(String),
    /// A file outside the project.
    Hidden(PathBuf),
    /// A server on localhost, with its port if the error names one.
    Server(Option<u16>),
    /// Sockets of any kind.
    Loopback,
    Internet,
}

/// Names the cause, and the setting that would fix it.
impl std::fmt::Display for Lack {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Variable(name) => write!(
                out,
                "Checks do not get your variable {name}. Set it under `env` in ralph.toml, or list it under `pass_env`."
            ),
            Self::Ignored(path) => write!(
                out,
                "{path} is ignored by git, so checks do not have it. Set `setup` in ralph.toml to the command that makes it, or, if none does, list it in .worktreeinclude."
            ),
            Self::Uncommitted(path) => write!(out, "{path} is not committed. Commit it."),
            Self::Hidden(path) => write!(
                out,
                "{} is hidden from the sandbox. To show it, list it under `readable` in ralph.toml, and run `ralph trust`.",
                path.display()
            ),
            Self::Server(port) => write!(
                out,
                "No server answers{} in the sandbox. Start one with `services` in ralph.toml, or open yours with `host_ports`.",
                port.map(|port| format!(" on port {port}")).unwrap_or_default()
            ),
            Self::Loopback => out.write_str(
                "This sandbox allows no sockets. `ralph doctor` gives the commands that mend it.",
            ),
            Self::Internet => out.write_str(
                "Checks reach no other host. With `services` and `env` in ralph.toml, a test can use a server on localhost.",
            ),
        }
    }
}
