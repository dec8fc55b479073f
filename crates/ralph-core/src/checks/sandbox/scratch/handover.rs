//! Passes the scratch copy from one run to the next, which then need not write a large project again.
//!
//! Beside the files, a run leaves a seal (a hash, see `seal`) for each file that it wrote. The next run keeps a file
//! only if the file still matches its seal.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::{Scratch, Stamp};
use crate::Result;
use crate::checks::sandbox::folders::empty_folder;
use crate::workspace::Entry;

const SEALS_FILE: &str = "seals";
const FILES_FOLDER: &str = "files";

/// A hash that stands for "the file `name` holds `entry` as long as it has `stamp`".
/// Another build of Ralph may hash differently. It then trusts no file, which is safe.
pub(super) fn seal(name: &str, stamp: Stamp, entry: Entry) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((name, stamp, entry))
}

impl Scratch {
    /// Moves the files to the folder `spare`, for the next run. No job may run here afterwards.
    pub(crate) fn hand_over(&mut self, spare: &Path) -> Result<()> {
        let mut seals = Vec::new();
        for (name, known) in &self.known_files {
            if let Some(entry) = known.entry {
                seals.extend(seal(name, known.stamp, entry).to_le_bytes());
            }
        }
        empty_folder(spare)?;
        fs::write(spare.join(SEALS_FILE), seals)?;
        Ok(fs::rename(&self.root, spare.join(FILES_FOLDER))?)
    }

    /// Takes the files that an earlier run left in `spare`. Call this before the first reset.
    pub(crate) fn take_over(&mut self, spare: &Path) -> Result<()> {
        let bytes = fs::read(spare.join(SEALS_FILE))?;
        fs::rename(spare.join(FILES_FOLDER), &self.root)?;
        let (seals, _remainder) = bytes.as_chunks();
        self.inherited_seals = Some(seals.iter().copied().map(u64::from_le_bytes).collect());
        Ok(())
    }
}
