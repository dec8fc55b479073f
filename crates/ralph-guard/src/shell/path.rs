//! Where a path leads, and whether a command may change what is there.

use super::value::{COMPUTED, PROJECT, TMP, UNSET, display, is_known};
use crate::refusal::{Result, refuse};

const STAY_INSIDE: &str = "Use a path inside the project, or under /tmp";

/// How much a command changes at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    OneFile,
    /// Everything beneath the path is removed or rewritten.
    Recursive,
}

/// `path` made absolute, without `.` and `..`. A relative path starts at `folder`.
pub(super) fn resolve(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

pub(super) fn is_stream(absolute: &str) -> bool {
    matches!(absolute, "/dev/null" | "/dev/stdout" | "/dev/stderr")
        || absolute.starts_with("/dev/fd/")
}

pub(super) fn is_in_tmp(absolute: &str) -> bool {
    relative_to(absolute, TMP).is_some()
}

pub(super) fn is_in_project_or_tmp(absolute: &str) -> bool {
    relative_to_project_or_tmp(absolute).is_some()
}

/// Refuses a change to `path` that a model must not make. A relative path starts at `folder`.
pub(super) fn check_change(folder: &str, path: &str, change: Change) -> Result<()> {
    let name = display(path);
    if path.starts_with(UNSET) {
        return refuse(
            format!(
                "{name} starts with a variable that is not set: each command gets a fresh shell"
            ),
            "Write the path out",
        );
    }
    let absolute = resolve(folder, path);
    let Some(relative) = relative_to_project_or_tmp(&absolute) else {
        return refuse(format!("{name} is outside the project"), STAY_INSIDE);
    };
    if relative.split('/').any(may_match_git_folder) {
        return refuse(
            format!("{name} reaches git's own files"),
            "Change only the project's files; Ralph does the commits",
        );
    }
    if relative.split('/').any(|part| part == "~") {
        return refuse(
            "a quoted ~ is a folder named ~, one slip away from the home folder",
            STAY_INSIDE,
        );
    }
    match change {
        Change::OneFile => Ok(()),
        Change::Recursive => check_recursive_change(relative, &name),
    }
}

/// Refuses a recursive change that may reach the whole project, or all of `/tmp`.
fn check_recursive_change(relative: &str, name: &str) -> Result<()> {
    let first_part = relative.split('/').next().unwrap_or_default();
    if !is_known(first_part) && !first_part.starts_with(char::is_alphanumeric) {
        return refuse(
            format!("what {name} stands for is known only when it runs"),
            "Name the folder to remove",
        );
    }
    let matches_any_name = first_part
        .chars()
        .all(|c| matches!(c, '*' | '?' | '.' | COMPUTED));
    if matches_any_name && (first_part == relative || relative.ends_with('*')) {
        return refuse(
            format!("{name} is a whole tree of files"),
            "Name the files or the subfolder that you mean",
        );
    }
    Ok(())
}

fn relative_to_project_or_tmp(absolute: &str) -> Option<&str> {
    relative_to(absolute, PROJECT).or(relative_to(absolute, TMP))
}

fn relative_to<'a>(absolute: &'a str, folder: &str) -> Option<&'a str> {
    match absolute.strip_prefix(folder)? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

/// Whether one part of a path is `.git`, or a pattern such as `.*` that may expand to it.
fn may_match_git_folder(part: &str) -> bool {
    match part.split_once(['*', '?', '[']) {
        Some((prefix, _)) => prefix.starts_with('.') && ".git".starts_with(prefix),
        None => part.eq_ignore_ascii_case(".git"),
    }
}

#[cfg(test)]
mod tests {
    use super::Change::{OneFile, Recursive};
    use super::*;

    #[test]
    fn a_named_path_in_the_project_or_tmp_may_change() {
        let table = [
            ("a.py", OneFile),
            (".gitignore", OneFile),
            ("src/../build", Recursive),
            ("*.egg-info", Recursive),
            ("*/cache", Recursive),
            ("/tmp/build", Recursive),
        ];
        for (path, change) in table {
            assert_eq!(check_change(PROJECT, path, change), Ok(()), "{path}");
        }
    }

    #[test]
    fn any_other_path_is_refused_with_its_cause() {
        let table = [
            ("../other/a", OneFile, "outside the project"),
            ("/tmpfs/a", OneFile, "outside the project"),
            ("sub/.GIT/config", OneFile, "git's own files"),
            (".g*", OneFile, "git's own files"),
            ("~/a", OneFile, "a quoted ~"),
            (&format!("{UNSET}/a"), OneFile, "not set"),
            (&format!("{COMPUTED}/a"), Recursive, "only when it runs"),
            (".", Recursive, "whole tree"),
            ("*/*", Recursive, "whole tree"),
            ("/tmp", Recursive, "whole tree"),
        ];
        for (path, change, cause) in table {
            let refusal = check_change(PROJECT, path, change).unwrap_err();
            assert!(refusal.to_string().contains(cause), "{path}: {refusal}");
        }
    }
}
