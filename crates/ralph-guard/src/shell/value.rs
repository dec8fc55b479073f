//! Placeholders for the parts of a word that cannot be known before the script runs.
//!
//! Each placeholder contains a control character. A script with a control character is refused, so
//! no script can forge a placeholder.

/// A variable that the script has not set.
pub(super) const UNSET: char = '\u{1}';
/// Text that the script computes, such as the output of a command.
pub(super) const COMPUTED: char = '\u{2}';
/// Text that the script downloads.
pub(super) const DOWNLOADED: char = '\u{3}';
/// The id of a process that the script itself started, such as `$!`.
pub(super) const CHILD_PID: char = '\u{4}';
const UNKNOWN: [char; 4] = [UNSET, COMPUTED, DOWNLOADED, CHILD_PID];

/// The project's root. Its real path is not known here.
pub(super) const PROJECT: &str = "/\u{5}/\u{5}/project";
pub(super) const HOME: &str = "/\u{6}/home";
pub const TMP: &str = "/tmp";

pub(super) fn is_known(value: &str) -> bool {
    !value.contains(UNKNOWN)
}

/// `value` with its placeholders made readable, for a refusal.
pub(super) fn display(value: &str) -> String {
    value
        .replace(UNKNOWN, "$…")
        .replace(HOME, "~")
        .replace(PROJECT, ".")
}
