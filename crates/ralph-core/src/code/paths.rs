//! Operations on the paths of a tree, which are strings with `/` between their parts.

use crate::text::file_name;

/// The folder that `path` is in, with its final `/`. It is empty for the project's own folder.
pub(crate) fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

/// The folders above `path`, the innermost first, each with its final `/`. The project's own is left out.
pub(super) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..=at])
}

pub(super) fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(bare, _)| bare)
}

/// The path that `relative` means when the file at `path` names it.
pub(super) fn beside(path: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The path by which the file at `from` names the file at `to`. It begins with `./` or `../`.
pub(super) fn relative_path(from: &str, to: &str) -> String {
    let depth = from.matches('/').count();
    let pairs = from.split('/').take(depth).zip(to.split('/'));
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let rest: Vec<&str> = to.split('/').skip(shared).collect();
    match depth - shared {
        0 => format!("./{}", rest.join("/")),
        levels => format!("{}{}", "../".repeat(levels), rest.join("/")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_leads_from_one_file_to_another() {
        let table = [
            ("a.js", "./b.js", "b.js"),
            ("src/a.js", "./lib/b.js", "src/lib/b.js"),
            ("tests/unit/a.js", "../../src/b.js", "src/b.js"),
        ];
        for (from, relative, to) in table {
            assert_eq!(beside(from, relative), to);
            assert_eq!(relative_path(from, to), relative);
        }
    }

    #[test]
    fn a_path_that_leaves_the_project_keeps_its_dots() {
        assert_eq!(beside("src/a.js", "../../../b.js"), "../../b.js");
    }
}
