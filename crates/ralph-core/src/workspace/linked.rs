//! What a tree only points to: submodules and LFS files. Checks get their content, and no commit changes them.

use std::path::PathBuf;
use std::rc::Rc;

use git2::Repository;

use super::{Entry, Snapshot};

const MAX_POINTER_BYTES: usize = 1024;

impl Snapshot {
    /// Where Git LFS keeps the content that `entry` stands for, if it is a pointer.
    pub(crate) fn large_file(&self, entry: Entry) -> Option<PathBuf> {
        self.repository
            .odb()
            .ok()?
            .read_header(entry.id)
            .ok()
            .filter(|(size, _)| *size <= MAX_POINTER_BYTES)?;
        let text = String::from_utf8(self.bytes(entry).ok()?).ok()?;
        let id = text
            .strip_prefix("version https://git-lfs")?
            .lines()
            .nth(1)?
            .strip_prefix("oid sha256:")?;
        if id.len() != 64 || !id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        Some(
            self.repository
                .commondir()
                .join("lfs/objects")
                .join(&id[..2])
                .join(&id[2..4])
                .join(id),
        )
    }

    /// The tree of each submodule that the checkout has, at the commit that this tree names; with its folder.
    pub(crate) fn submodules(&self) -> Vec<(String, Self)> {
        let open = |(path, entry): (&str, &Entry)| {
            let repository = Rc::new(Repository::open(self.repository.workdir()?.join(path)).ok()?);
            let tree = Self::of_commit(&repository, entry.id, "").ok()?;
            let inner = tree
                .submodules()
                .into_iter()
                .map(|(folder, tree)| (format!("{path}/{folder}"), tree));
            Some(
                inner
                    .chain([(format!("{path}/"), tree)])
                    .collect::<Vec<_>>(),
            )
        };
        self.entries()
            .filter(|(_, entry)| entry.is_submodule())
            .filter_map(open)
            .flatten()
            .collect()
    }
}
