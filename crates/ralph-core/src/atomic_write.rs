//! Writes a file in one step.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// Readers see the old content or the new, also after a power cut.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let staged = path.with_added_extension("new");
    let write = || {
        let mut file = File::create(&staged)?;
        file.write_all(content)?;
        file.sync_all()?;
        fs::rename(&staged, path)?;
        path.parent()
            .map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    };
    write().map_err(Error::at_path(path))
}
