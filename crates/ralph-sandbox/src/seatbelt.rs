use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::process::Command;

use crate::{Access, Network, Policy};

/// Chrome aborts unless it can register with Launch Services. So that is reachable, and only its opening of
/// other programs, which would run unconfined, is denied.
const BASE: &str = r#"(version 1)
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

/// Most servers listen on every address. A profile can name no host but `localhost` and `*`.
const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// Paths travel as parameters, so that none can be read as profile text. A later rule overrides an earlier one.
pub(crate) fn prefix(policy: &Policy) -> io::Result<Vec<OsString>> {
    let mut profile = BASE.to_owned();
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    for (number, (path, access)) in policy.rules().enumerate() {
        let place = format!("(subpath (param \"P{number}\"))");
        profile += &match access {
            Access::Hidden => format!("(deny file-read-data file-write* {place})\n"),
            Access::Read => format!("(allow file-read-data {place})\n(deny file-write* {place})\n"),
            // Tools such as tsx talk to their children through a socket in the temporary folder.
            Access::Write => {
                format!(
                    "(allow file-read-data file-write* network-bind network-inbound network-outbound {place})\n"
                )
            }
        };
        let mut definition = OsString::from(format!("-DP{number}="));
        definition.push(path);
        words.push(definition);
    }
    profile += &match policy.network {
        Network::Closed => String::new(),
        Network::Loopback => loopback_without(&ports_in_use(&netstat()?), &policy.host_ports),
        Network::WholeLoopback => LOOPBACK.to_owned(),
        Network::Open => "(allow network*)\n".to_owned(),
    };
    words.extend(["-p".into(), profile.into()]);
    Ok(words)
}

fn loopback_without(in_use: &BTreeSet<u16>, host_ports: &[u16]) -> String {
    let mut rules = LOOPBACK.to_owned();
    for port in in_use.iter().filter(|port| !host_ports.contains(port)) {
        rules += &format!("(deny network-outbound (remote ip \"localhost:{port}\"))\n");
    }
    rules
}

fn netstat() -> io::Result<String> {
    #[expect(clippy::disallowed_methods, reason = "it runs a fixed command")]
    let output = Command::new("/usr/sbin/netstat").arg("-an").output()?;
    if !output.status.success() {
        return Err(io::Error::other("netstat cannot list the ports in use"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The ports of the sockets that wait for any peer.
fn ports_in_use(netstat: &str) -> BTreeSet<u16> {
    let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, local, "*.*", ..] => local.rsplit_once('.')?.1.parse().ok(),
        _ => None,
    };
    netstat.lines().filter_map(port).collect()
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
        let in_use = super::ports_in_use(netstat);
        assert_eq!(in_use, [5353, 5432, 6379, 11434].into());
        let rules = super::loopback_without(&in_use, &[5432]);
        assert!(rules.ends_with("(deny network-outbound (remote ip \"localhost:11434\"))\n"));
        assert!(!rules.contains("5432"));
    }
}
