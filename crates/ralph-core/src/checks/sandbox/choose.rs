//! Which sandbox works on this machine.

use std::ffi::OsString;

use ralph_sandbox::{Backend, Network};

use crate::{Environment, Error, ProjectSettings, Result};

const MEND_BUBBLEWRAP: &str = "Install it. On Ubuntu 24.04, AppArmor must also allow it:
  sudo apt-get install bubblewrap apparmor-profiles
  sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict";

/// A back end that is proved to work here.
#[derive(Debug, Clone)]
pub struct Sandbox {
    pub backend: Backend,
    pub(crate) network: Network,
    /// What checks cannot do in it, with the commands that would give a better one.
    pub shortfall: Option<String>,
}

impl Sandbox {
    /// Whether jobs listen on the same ports as each other and as the user's programs.
    pub(crate) fn shares_ports(&self) -> bool {
        self.network != Network::Closed && !self.backend.has_private_network(self.network)
    }
}

/// The first back end that works. Landlock goes without a loopback where the system allows none.
pub fn choose_sandbox(settings: &ProjectSettings, environment: &Environment) -> Result<Sandbox> {
    let search_path = OsString::from(environment.variable("PATH").unwrap_or("/usr/bin:/bin"));
    let needs_loopback =
        settings.loopback || !settings.services.is_empty() || !settings.host_ports.is_empty();
    let loopback = if settings.loopback {
        Network::WholeLoopback
    } else {
        Network::Loopback
    };
    let mut choices = Vec::from_iter(settings.sandboxes.iter().map(|one| (*one, loopback)));
    if settings.sandboxes.contains(&Backend::Landlock) && !needs_loopback {
        choices.push((Backend::Landlock, Network::Closed));
    }
    let mut faults = Vec::new();
    for (backend, network) in choices {
        let folder = tempfile::tempdir()?;
        let proof = match backend {
            Backend::Unconfined => Ok(()),
            _ => backend.self_test(&folder.path().canonicalize()?, &search_path, network),
        };
        match proof {
            Ok(()) => {
                return Ok(Sandbox {
                    backend,
                    network,
                    shortfall: faults
                        .first()
                        .map(|fault: &String| shortfall(fault, network)),
                });
            }
            Err(error) => faults.push(format!("{}: {error}", backend.name())),
        }
    }
    let needs = if needs_loopback {
        "with a loopback "
    } else {
        ""
    };
    let unconfined = "With --no-sandbox, the model's code runs unconfined.";
    Err(Error::setup(
        format!("no sandbox {needs}works here ({})", faults.join("; ")),
        if cfg!(target_os = "linux") {
            format!("Ralph needs bubblewrap. {MEND_BUBBLEWRAP}\n{unconfined}")
        } else {
            unconfined.to_owned()
        },
    ))
}

fn shortfall(fault: &str, network: Network) -> String {
    let lost = match network {
        Network::Closed => "listen on a port or open any socket",
        _ => "open a Unix socket",
    };
    format!(
        "no test can {lost} under Landlock ({fault}). bubblewrap allows that. {MEND_BUBBLEWRAP}"
    )
}
