//! Chooses the best sandbox that works on this machine.

use ralph_sandbox::{Backend, Network};

use crate::{Environment, Error, ProjectSettings, Result};

const HOW_TO_GET_BUBBLEWRAP: &str = "Install it. On Ubuntu 24.04, AppArmor must also allow it:
  sudo apt-get install bubblewrap apparmor-profiles
  sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict";

/// A back end that has passed its self-test on this machine.
#[derive(Debug, Clone)]
pub struct Sandbox {
    pub backend: Backend,
    pub(crate) network: Network,
    /// Set if a better back end failed. It tells the user what tests cannot do here, and how to get the better one.
    pub limitation: Option<String>,
}

impl Sandbox {
    /// Whether jobs listen on the same ports as each other and as the user's programs.
    pub(crate) fn shares_ports(&self) -> bool {
        self.network != Network::Closed && !self.backend.has_private_network(self.network)
    }
}

/// The first back end in the settings that works.
pub fn choose_sandbox(settings: &ProjectSettings, environment: &Environment) -> Result<Sandbox> {
    let search_path = environment.variable("PATH").unwrap_or("/usr/bin:/bin");
    let mut failures: Vec<String> = Vec::new();
    for (backend, network) in choices(settings) {
        if backend != Backend::Unconfined {
            let folder = tempfile::tempdir()?;
            let folder_path = folder.path().canonicalize()?;
            if let Err(error) = backend.self_test(&folder_path, search_path.as_ref(), network) {
                failures.push(format!("{}: {error}", backend.name()));
                continue;
            }
        }
        let first_failure = failures.first();
        return Ok(Sandbox {
            backend,
            network,
            limitation: first_failure.map(|failure| describe_fallback(failure, network)),
        });
    }
    Err(no_sandbox_error(settings, &failures))
}

/// What to try, in order.
fn choices(settings: &ProjectSettings) -> Vec<(Backend, Network)> {
    let network = if settings.loopback {
        Network::WholeLoopback
    } else {
        Network::Loopback
    };
    let mut choices = Vec::from_iter(settings.sandboxes.iter().map(|backend| (*backend, network)));
    // Some systems forbid the namespace that a private loopback needs. Landlock still works there, without sockets.
    if settings.sandboxes.contains(&Backend::Landlock) && !needs_loopback(settings) {
        choices.push((Backend::Landlock, Network::Closed));
    }
    choices
}

fn needs_loopback(settings: &ProjectSettings) -> bool {
    settings.loopback || !settings.services.is_empty() || !settings.host_ports.is_empty()
}

fn describe_fallback(failure: &str, network: Network) -> String {
    let forbidden = match network {
        Network::Closed => "listen on a port or open any socket",
        _ => "open a Unix socket",
    };
    format!(
        "no test can {forbidden} under Landlock ({failure}). bubblewrap allows that. {HOW_TO_GET_BUBBLEWRAP}"
    )
}

fn no_sandbox_error(settings: &ProjectSettings, failures: &[String]) -> Error {
    const WITHOUT_SANDBOX: &str = "With --no-sandbox, the model's code runs unconfined.";
    let wanted = if needs_loopback(settings) {
        "sandbox with a loopback"
    } else {
        "sandbox"
    };
    let hint = if cfg!(target_os = "linux") {
        format!("Ralph needs bubblewrap. {HOW_TO_GET_BUBBLEWRAP}\n{WITHOUT_SANDBOX}")
    } else {
        WITHOUT_SANDBOX.to_owned()
    };
    let failures = failures.join("; ");
    Error::setup(format!("no {wanted} works here ({failures})"), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn landlock_without_sockets_is_the_last_choice_unless_a_loopback_is_needed() {
        let mut settings = ProjectSettings {
            sandboxes: vec![Backend::Bubblewrap, Backend::Landlock],
            ..ProjectSettings::default()
        };
        let expected = [
            (Backend::Bubblewrap, Network::Loopback),
            (Backend::Landlock, Network::Loopback),
            (Backend::Landlock, Network::Closed),
        ];
        assert_eq!(choices(&settings), expected);

        settings.host_ports = vec![5432];
        assert_eq!(choices(&settings), expected[..2]);
    }
}
