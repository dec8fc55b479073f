//! What a job may read and write, and which variables it gets.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use ralph_sandbox::{Backend, Policy};

/// The sandbox's policy for a job, together with the job's variables.
#[derive(Clone)]
pub(crate) struct Confinement {
    pub policy: Policy,
    backend: Backend,
    /// Variables that Ralph or the user chose. The program that starts the sandbox gets them too.
    variables: Vec<(OsString, OsString)>,
    /// Variables that the project can influence. They are set only inside the sandbox, and override `variables`.
    exports: Vec<(OsString, OsString)>,
}

impl Confinement {
    /// A confinement with no variables yet.
    pub(super) fn new(policy: Policy, backend: Backend) -> Self {
        Self {
            policy,
            backend,
            variables: Vec::new(),
            exports: Vec::new(),
        }
    }

    /// A copy in which `temporary` is the job's temporary folder, and also its home folder.
    pub(crate) fn with_temporary(&self, temporary: &Path) -> Self {
        let mut confinement = Self {
            policy: self.policy.with_temporary(temporary),
            ..self.clone()
        };
        confinement.set("HOME", temporary);
        // Apple's `python3`, `git` and `cc` print a warning when they cannot write this cache.
        confinement.set("xcrun_db", temporary.join("xcrun_db"));
        // On macOS, Chrome and the system's libraries ignore both `TMPDIR` and `HOME`.
        if cfg!(target_os = "macos") {
            confinement.set("MAC_CHROMIUM_TMPDIR", temporary);
            confinement.set("CFFIXED_USER_HOME", temporary);
        }
        if let Some(options) = java_options(self.backend, temporary) {
            confinement.set("JAVA_TOOL_OPTIONS", options);
        }
        confinement
    }

    /// `output` without the line that Java prints whenever `JAVA_TOOL_OPTIONS` is set.
    pub(crate) fn without_java_notice(&self, output: String) -> String {
        let Some(options) = self.value("JAVA_TOOL_OPTIONS") else {
            return output;
        };
        let notice = format!("Picked up JAVA_TOOL_OPTIONS: {}\n", options.display());
        output.replace(&notice, "")
    }

    pub(crate) fn variables(&self) -> &[(OsString, OsString)] {
        &self.variables
    }

    pub(crate) fn exports(&self) -> &[(OsString, OsString)] {
        &self.exports
    }

    /// The value that a job's script finds in the variable `name`.
    pub(crate) fn value(&self, name: &str) -> Option<&OsStr> {
        let mut all = self.exports.iter().chain(&self.variables);
        let (_, value) = all.find(|(other, _)| other == name)?;
        Some(value)
    }

    /// Sets a variable to a value that Ralph or the user chose.
    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(name);
        self.variables.push((name.into(), value.into()));
    }

    /// Sets a variable only inside the sandbox. Use this for any value that the project can influence.
    pub(crate) fn export(&mut self, name: &str, value: impl Into<OsString>) {
        self.exports.retain(|(other, _)| other != name);
        self.exports.push((name.into(), value.into()));
    }

    pub(crate) fn unset(&mut self, name: &str) {
        self.variables.retain(|(other, _)| other != name);
        self.exports.retain(|(other, _)| other != name);
    }

    /// Puts `folder` first in a list such as `PATH`, only inside the sandbox.
    /// Otherwise a package could ship a program named `bwrap`, which would run unconfined.
    pub(crate) fn prepend(&mut self, name: &str, folder: &Path) {
        let mut list = folder.as_os_str().to_owned();
        if let Some(rest) = self.value(name) {
            list.push(":");
            list.push(rest);
        }
        self.export(name, list);
    }
}

/// Java ignores `TMPDIR`. So it must be told of the temporary folder wherever `/tmp` is not writable.
fn java_options(backend: Backend, temporary: &Path) -> Option<String> {
    let folder_option = format!("-Djava.io.tmpdir=\"{}\"", temporary.display());
    match backend {
        Backend::Landlock => Some(folder_option),
        // Java would connect to `::ffff:127.0.0.1`, which no Seatbelt rule can name.
        Backend::Seatbelt => Some(folder_option + " -Djava.net.preferIPv4Stack=true"),
        Backend::Bubblewrap | Backend::Unconfined => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn confinement(backend: Backend) -> Confinement {
        let temporary = Path::new("/made-up/tmp");
        Confinement::new(Policy::new(temporary), backend).with_temporary(temporary)
    }

    #[test]
    fn a_prepended_folder_is_seen_only_inside_the_sandbox() {
        let mut confinement = confinement(Backend::Bubblewrap);
        confinement.set("PATH", "/system");
        confinement.prepend("PATH", Path::new("/package"));
        assert_eq!(confinement.value("PATH").unwrap(), "/package:/system");
        let outside = ("PATH".into(), "/system".into());
        assert!(confinement.variables().contains(&outside));
    }

    #[test]
    fn javas_notice_is_removed_only_where_ralph_caused_it() {
        let output = "Picked up JAVA_TOOL_OPTIONS: -Djava.io.tmpdir=\"/made-up/tmp\"\nhello\n";
        for (backend, expected) in [
            (Backend::Landlock, "hello\n"),
            (Backend::Bubblewrap, output),
        ] {
            assert_eq!(
                confinement(backend).without_java_notice(output.to_owned()),
                expected
            );
        }
    }
}
