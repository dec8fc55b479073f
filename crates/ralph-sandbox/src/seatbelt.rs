use std::ffi::OsString;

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

/// Paths travel as parameters, so that none can be read as profile text. A later rule overrides an earlier one.
pub(crate) fn prefix(policy: &Policy) -> Vec<OsString> {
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
    profile += match policy.network {
        Network::Closed => "",
        Network::Loopback => {
            "(allow network-bind network-inbound (local ip \"localhost:*\"))\n(allow network-outbound (remote ip \"localhost:*\"))\n"
        }
        Network::Open => "(allow network*)\n",
    };
    words.extend(["-p".into(), profile.into()]);
    words
}
