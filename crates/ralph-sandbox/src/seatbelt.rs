//! The Seatbelt back end, for macOS. It turns a policy into a profile for `sandbox-exec`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::process::Command;

use crate::{Access, Network, Policy};

/// The rules that every profile begins with. A later rule overrides an earlier one.
///
/// Launch Services stays reachable, because Chrome aborts if it cannot register there.
/// Only `lsopen` is denied, since a program opened through it would run unconfined.
const BASE_PROFILE: &str = r#"(version 1)
(allow default)
(deny file-read-data file-write*)
(allow file-read-data (literal "/") (subpath "/dev"))
(deny network*)
(deny appleevent-send)
(deny signal)
(allow signal (target same-sandbox))
(deny mach-lookup (global-name "com.apple.SecurityServer"))
(deny lsopen)
(deny job-creation)
(allow file-write* (literal "/dev/null") (literal "/dev/dtracehelper") (regex #"^/dev/(fd/|ttys|ptmx)"))
"#;

/// Lets a job listen on every address, as most servers do, and connect only to `localhost`.
/// A profile can name no other host than `localhost` and `*`.
const LOOPBACK_RULES: &str = r#"(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// The words to put before a command, so that it runs under `policy`.
pub(crate) fn command_prefix(policy: &Policy) -> io::Result<Vec<OsString>> {
    let mut profile = BASE_PROFILE.to_owned();
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    // Each path is passed as a parameter, so that no path can be read as a rule.
    for (number, (path, access)) in policy.rules().enumerate() {
        let parameter = format!("P{number}");
        profile += &path_rules(&parameter, access);
        let mut definition = OsString::from(format!("-D{parameter}="));
        definition.push(path);
        words.push(definition);
    }
    profile += &network_rules(policy)?;
    words.extend(["-p".into(), profile.into()]);
    Ok(words)
}

/// The rules that give `access` to the path in `parameter`, and to all beneath it.
fn path_rules(parameter: &str, access: Access) -> String {
    let path = format!("(subpath (param \"{parameter}\"))");
    match access {
        Access::Hidden => format!("(deny file-read-data file-write* {path})\n"),
        Access::Read => format!("(allow file-read-data {path})\n(deny file-write* {path})\n"),
        // Tools such as tsx talk to their children through a Unix socket in the temporary folder.
        Access::Write => format!(
            "(allow file-read-data file-write* network-bind network-inbound network-outbound {path})\n"
        ),
    }
}

fn network_rules(policy: &Policy) -> io::Result<String> {
    Ok(match policy.network {
        Network::Closed => String::new(),
        Network::Loopback => {
            let in_use = parse_ports_in_use(&run_netstat()?);
            loopback_rules(&in_use, &policy.host_ports)
        }
        Network::WholeLoopback => LOOPBACK_RULES.to_owned(),
        Network::Open => "(allow network*)\n".to_owned(),
    })
}

/// Allows the loopback, but for the ports that other programs use and that `host_ports` does not list.
fn loopback_rules(in_use: &BTreeSet<u16>, host_ports: &[u16]) -> String {
    let mut rules = LOOPBACK_RULES.to_owned();
    for port in in_use.iter().filter(|port| !host_ports.contains(port)) {
        rules += &format!("(deny network-outbound (remote ip \"localhost:{port}\"))\n");
    }
    rules
}

fn run_netstat() -> io::Result<String> {
    #[expect(clippy::disallowed_methods, reason = "it runs a fixed command")]
    let output = Command::new("/usr/sbin/netstat").arg("-an").output()?;
    if !output.status.success() {
        return Err(io::Error::other("netstat cannot list the ports in use"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The ports that some program listens on, from the output of `netstat -an`.
fn parse_ports_in_use(netstat: &str) -> BTreeSet<u16> {
    netstat.lines().filter_map(parse_listening_port).collect()
}

/// A listening socket has `*.*` as its foreign address. Its local address ends in `.PORT`.
fn parse_listening_port(line: &str) -> Option<u16> {
    let columns: Vec<&str> = line.split_whitespace().collect();
    let [_, _, _, local_address, "*.*", ..] = columns[..] else {
        return None;
    };
    let (_host, port) = local_address.rsplit_once('.')?;
    port.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_port_in_use_is_denied_unless_it_is_listed() {
        let netstat = "Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)\n\
            tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN\n\
            tcp46      0      0  *.6379                 *.*                    LISTEN\n\
            tcp6       0      0  ::1.11434              *.*                    LISTEN\n\
            tcp4       0      0  127.0.0.1.50001        127.0.0.1.5432         ESTABLISHED\n\
            udp4       0      0  *.5353                 *.*\n\
            udp4       0      0  *.*                    *.*\n";
        let in_use = super::parse_ports_in_use(netstat);
        assert_eq!(in_use, [5353, 5432, 6379, 11434].into());
        let rules = super::loopback_rules(&in_use, &[5432]);
        assert!(rules.ends_with("(deny network-outbound (remote ip \"localhost:11434\"))\n"));
        assert!(!rules.contains("5432"));
    }
}
