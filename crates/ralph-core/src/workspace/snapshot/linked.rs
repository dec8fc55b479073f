//! Submodules and Git LFS files, whose content a tree only points to.
//! Checks get that content, and Ralph's commits never change it.

use std::path::PathBuf;
use std::rc::Rc;

use git2::Repository;

use super::Snapshot;
use crate::workspace::Entry;

const MAX_LFS_POINTER_BYTES: usize = 1024;

impl Snapshot {
    /// Where Git LFS stores the content of `entry`. Returns `None` if `entry` is not an LFS pointer.
    pub(in crate::workspace) fn lfs_object_path(&self, entry: Entry) -> Option<PathBuf> {
        if self.size(entry)? > MAX_LFS_POINTER_BYTES {
            return None;
        }
        let text = String::from_utf8(self.bytes(entry).ok()?).ok()?;
        let hash = parse_lfs_pointer(&text)?;
        let store = self.git_folder().join("lfs/objects");
        Some(store.join(&hash[..2]).join(&hash[2..4]).join(hash))
    }

    /// The tree of each submodule that the checkout has, nested ones included, at the commit that its parent names.
    /// Each comes with its folder from the root, which ends in `/`.
    pub(crate) fn submodules(&self) -> Vec<(String, Self)> {
        let mut submodules = Vec::new();
        for (path, entry) in self.entries() {
            if entry.is_submodule()
                && let Some(tree) = self.open_submodule(path, *entry)
            {
                for (folder, nested) in tree.submodules() {
                    submodules.push((format!("{path}/{folder}"), nested));
                }
                submodules.push((format!("{path}/"), tree));
            }
        }
        submodules
    }

    fn open_submodule(&self, path: &str, entry: Entry) -> Option<Self> {
        let repository = Repository::open(self.repository.workdir()?.join(path)).ok()?;
        Self::from_commit(&Rc::new(repository), entry.id, "").ok()
    }
}

/// The SHA-256 hash in an LFS pointer. The hash becomes part of a path, so it must be hexadecimal.
fn parse_lfs_pointer(text: &str) -> Option<&str> {
    let second_line = text
        .strip_prefix("version https://git-lfs")?
        .lines()
        .nth(1)?;
    let hash = second_line.strip_prefix("oid sha256:")?;
    let is_valid = hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_valid.then_some(hash)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_pointer_with_a_whole_hash_is_read() {
        const VERSION: &str = "version https://git-lfs.github.com/spec/v1";
        let table = [
            (VERSION, "ab".repeat(32), true),
            (VERSION, "ab".to_owned(), false),
            (VERSION, "../a".repeat(16), false),
            ("version 2", "ab".repeat(32), false),
        ];
        for (first_line, hash, is_pointer) in table {
            let text = format!("{first_line}\noid sha256:{hash}\nsize 3\n");
            let expected = is_pointer.then_some(hash.as_str());
            assert_eq!(super::parse_lfs_pointer(&text), expected, "{text}");
        }
    }
}
