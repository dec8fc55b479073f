//! Where a path leads, and whether a command may change what is there.

use super::walk::Walk;
use super::word::{COMPUTED, UNSET, is_known, shown};
use crate::refusal::{Verdict, refuse};

// The real folders are unknown here. These names cannot be written in a script, so `..` never leads back in.
pub(super) const PROJECT: &str = "/\u{5}/\u{5}/project";
pub(super) const HOME: &str = "/\u{6}/home";
pub(super) const SCRATCH: &str = "/tmp";

const STAY_INSIDE: &str = "Use a path inside the project, or under /tmp";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Write,
    /// Removes or rewrites everything beneath the path.
    Sweep,
}

/// `path` made absolute, with `.` and `..` folded away.
pub(super) fn resolve(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

fn beneath<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

fn matches_git_folder(part: &str) -> bool {
    let literal = part.split(['*', '?', '[']).next().unwrap_or_default();
    part.eq_ignore_ascii_case(".git")
        || literal != part && literal.starts_with('.') && ".git".starts_with(literal)
}

impl Walk {
    pub(super) fn is_inside(&self, path: &str) -> bool {
        let absolute = resolve(&self.scope.folder, path);
        beneath(&absolute, PROJECT)
            .or(beneath(&absolute, SCRATCH))
            .is_some()
    }

    pub(super) fn may_change(&mut self, path: &str, change: Change) -> Verdict {
        let absolute = resolve(&self.scope.folder, path);
        let is_stream = matches!(
            absolute.as_str(),
            "/dev/null" | "/dev/stdout" | "/dev/stderr"
        ) || absolute.starts_with("/dev/fd/");
        if is_stream && change == Change::Write {
            return Ok(());
        }
        self.changes = true;
        self.overwrites |= beneath(&absolute, SCRATCH).is_none();
        let name = shown(path);
        if path.starts_with(UNSET) {
            return refuse(
                format!(
                    "{name} starts with a variable that is not set: each command gets a fresh shell"
                ),
                "Write the path out",
            );
        }
        let Some(inner) = beneath(&absolute, PROJECT).or(beneath(&absolute, SCRATCH)) else {
            return refuse(format!("{name} is outside the project"), STAY_INSIDE);
        };
        if inner.split('/').any(matches_git_folder) {
            return refuse(
                format!("{name} reaches git's own files"),
                "Change only the project's files; Ralph does the commits",
            );
        }
        if inner.split('/').any(|part| part == "~") {
            return refuse(
                "a quoted ~ is a folder named ~, one slip away from the home folder",
                STAY_INSIDE,
            );
        }
        let top = inner.split('/').next().unwrap_or_default();
        if change == Change::Sweep
            && !is_known(top)
            && !top.starts_with(|c: char| c.is_alphanumeric())
        {
            return refuse(
                format!("what {name} stands for is known only when it runs"),
                "Name the folder to remove",
            );
        }
        if change == Change::Sweep
            && top.chars().all(|c| matches!(c, '*' | '?' | '.' | COMPUTED))
            && (top == inner || inner.ends_with('*'))
        {
            return refuse(
                format!("{name} is a whole tree of files"),
                "Name the files or the subfolder that you mean",
            );
        }
        Ok(())
    }
}
