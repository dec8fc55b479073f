//! One line for each changed file, as `git diff --stat` prints it.
//!
//! libgit2 has such a format too. But when it scales its bars, it draws a deletion for a file that has none.

use ralph_core::{FileChange, plural, printable};

const LONGEST_BAR: usize = 40;

pub(crate) fn format_stat(files: &[FileChange]) -> String {
    let Some(most) = files.iter().map(|file| file.added + file.removed).max() else {
        return String::new();
    };
    let names = Vec::from_iter(files.iter().map(name_of));
    let name_width = names
        .iter()
        .map(|name| name.chars().count())
        .max()
        .unwrap_or(0);
    let count_width = most.to_string().len();
    let mut text = String::new();
    for (file, name) in files.iter().zip(names) {
        let change = if file.is_binary {
            "Bin".to_owned()
        } else {
            let bar = "+".repeat(scale(file.added, most)) + &"-".repeat(scale(file.removed, most));
            format!("{:count_width$} {bar}", file.added + file.removed)
        };
        text += &format!(" {name:name_width$} | {}\n", change.trim_end());
    }
    text += &format!(" {} changed", plural(files.len(), "file"));
    let added = files.iter().map(|file| file.added).sum();
    if added > 0 {
        text += &format!(", {}(+)", plural(added, "insertion"));
    }
    let removed = files.iter().map(|file| file.removed).sum();
    if removed > 0 {
        text += &format!(", {}(-)", plural(removed, "deletion"));
    }
    text + "\n"
}

fn name_of(file: &FileChange) -> String {
    match &file.old_path {
        Some(old) => printable(&format!("{old} => {}", file.path)),
        None => printable(&file.path),
    }
}

/// The length of the bar for `lines`. Only no lines give no bar.
fn scale(lines: usize, most: usize) -> usize {
    (lines * LONGEST_BAR).div_ceil(most.max(LONGEST_BAR))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scaled_bar_has_a_sign_only_for_lines_that_exist() {
        let file = |path: &str, added, removed| FileChange {
            path: path.to_owned(),
            added,
            removed,
            ..FileChange::default()
        };
        let files = [
            file("long.py", 400, 0),
            file("new.py", 3, 0),
            file("old.py", 0, 1),
        ];
        insta::assert_snapshot!(format_stat(&files), @r"
        long.py | 400 ++++++++++++++++++++++++++++++++++++++++
        new.py  |   3 +
        old.py  |   1 -
        3 files changed, 403 insertions(+), 1 deletion(-)
        ");
    }
}
