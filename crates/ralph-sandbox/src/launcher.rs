//! The small Bash script that runs first in the sandbox, and then starts the job's own script.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::Job;

/// Its first argument is the job's script. The other arguments are `NAME=value` pairs to export.
///
/// Standard input is the lifeline: a socket whose other end only Ralph holds. A background reader waits
/// for the socket to close, and then kills the process group. So the job ends with Ralph, however Ralph dies.
const LAUNCHER: &str = r#"exec 3<&0 </dev/null
( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
ulimit -c 0
[ $# = 1 ] || export "${@:2}"
exec -a bash "$BASH" --noprofile --norc -c "$1" bash 3<&-"#;

/// Tells Ralph that the job's network exists, and waits until Ralph has forwarded the ports into it.
const AWAIT_PORTS: &str = "echo >&0 && read -r _ || exit\n";

/// The program and arguments that run `job` through the launcher.
pub(crate) fn command_line(job: &Job, forwarded_ports: &[u16]) -> Vec<OsString> {
    let launcher = if forwarded_ports.is_empty() {
        LAUNCHER.to_owned()
    } else {
        format!("{AWAIT_PORTS}{LAUNCHER}")
    };
    let words = [
        "bash",
        "--noprofile",
        "--norc",
        "-c",
        &launcher,
        "bash",
        job.script,
    ];
    let mut words = Vec::from(words.map(OsString::from));
    for (name, value) in job.exports {
        words.push([name.as_os_str(), value].join("=".as_ref()));
    }
    words
}

/// A new session has no controlling terminal. So the command cannot ask for a password, or type into the
/// user's shell.
pub(crate) fn start_in_new_session(command: &mut Command) {
    #[expect(unsafe_code, reason = "std has no stable setsid")]
    // SAFETY: setsid is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            Ok(())
        });
    }
}
