//! Which paths the model may write to. The model reads the messages in this file.

use super::Snapshot;
use crate::workspace::Entry;

const MAX_NAME_BYTES: usize = 255;
const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq, Eq)]
enum Refusal {
    Outside,
    Protected,
    InLfs,
    NotText,
    NotAFile,
    BuildOutput,
}

impl Refusal {
    fn message(&self, path: &str) -> String {
        let reason = match self {
            Self::Outside => "is outside the project",
            Self::Protected => "is protected",
            Self::InLfs => "is kept in Git LFS, and Ralph leaves it as it is",
            Self::NotAFile => "is a folder, a link or inside a submodule",
            Self::BuildOutput => "is build output or a dependency, which are never committed",
            Self::NotText => {
                return format!(
                    "`{path}` is not UTF-8 text, or is over 1 MiB, so Ralph cannot edit it and keep its bytes. Convert it to UTF-8 first."
                );
            }
        };
        format!("`{path}` {reason}. Write only to files of the project, by their relative paths.")
    }
}

impl Snapshot {
    /// Returns `path` without `./` and doubled slashes, or the message that tells the model why it is refused.
    pub(crate) fn writable_path(&self, path: &str) -> Result<String, String> {
        self.check_writable(path)
            .map_err(|refusal| refusal.message(path))
    }

    fn check_writable(&self, path: &str) -> Result<String, Refusal> {
        let path = normalize(path)?;
        if self.hidden.contains(&self.path_from_root(&path)) {
            return Err(Refusal::Protected);
        }
        let entry = self.entry(&path);
        if entry.is_some_and(|entry| self.lfs_object_path(entry).is_some()) {
            return Err(Refusal::InLfs);
        }
        let exists_but_is_not_text = entry.is_some() && self.text(&path).is_none();
        if exists_but_is_not_text && entry.is_some_and(Entry::is_regular_file) {
            return Err(Refusal::NotText);
        }
        let mut parents = path.match_indices('/').map(|(at, _)| &path[..at]);
        let has_a_file_as_parent = parents.any(|parent| self.has(parent));
        if exists_but_is_not_text || has_a_file_as_parent || self.has_folder(&path) {
            return Err(Refusal::NotAFile);
        }
        if entry.is_none() && self.is_build_output(&path) {
            return Err(Refusal::BuildOutput);
        }
        Ok(path)
    }
}

/// Removes empty and `.` parts from `path`. Refuses a path that no tree could allow.
fn normalize(path: &str) -> Result<String, Refusal> {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    if parts.is_empty()
        || path.starts_with(['/', '~'])
        || parts.contains(&"..")
        || path.contains(|letter: char| letter.is_control() || letter == '\\')
    {
        return Err(Refusal::Outside);
    }
    let has_a_forbidden_part = parts
        .iter()
        .any(|part| part.eq_ignore_ascii_case(".git") || part.len() > MAX_NAME_BYTES);
    if has_a_forbidden_part || parts.len() > MAX_DEPTH {
        return Err(Refusal::Protected);
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use git2::FileMode;

    use super::Refusal;
    use crate::workspace::{Change, tree_of};

    #[test]
    fn each_path_is_normalized_or_refused_for_one_reason() {
        let pointer = format!("version https://git-lfs\noid sha256:{}\n", "0".repeat(64));
        let (_folder, tree) = tree_of(&[
            ("src/app.py", ""),
            ("build/make.py", ""),
            ("image.png", "\0"),
            ("video.mp4", &pointer),
            ("holdout.md", ""),
        ]);
        let link = Change::File(b"src".to_vec(), FileMode::Link);
        let tree = tree
            .with_changes([("link".to_owned(), link)].into())
            .unwrap();
        let tree = tree.with_hidden(["holdout.md".to_owned()].into());
        let table = [
            ("./src//app.py", Ok("src/app.py")),
            ("src/new/file.py", Ok("src/new/file.py")),
            ("build/new.py", Ok("build/new.py")),
            (".", Err(Refusal::Outside)),
            ("/made-up/a", Err(Refusal::Outside)),
            ("~/a", Err(Refusal::Outside)),
            ("src/../a", Err(Refusal::Outside)),
            ("src\\a", Err(Refusal::Outside)),
            (".GIT/config", Err(Refusal::Protected)),
            ("holdout.md", Err(Refusal::Protected)),
            ("video.mp4", Err(Refusal::InLfs)),
            ("image.png", Err(Refusal::NotText)),
            ("src", Err(Refusal::NotAFile)),
            ("link", Err(Refusal::NotAFile)),
            ("link/app.py", Err(Refusal::NotAFile)),
            ("dist/app.js", Err(Refusal::BuildOutput)),
        ];
        for (path, expected) in table {
            let expected = expected.map(str::to_owned);
            assert_eq!(tree.check_writable(path), expected, "{path}");
        }
    }
}
