//! Writing the intent without losing one that is there.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ralph_core::{Error, Result};

pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut staged = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        staged.write_all(text.as_bytes())?;
        staged
            .persist(path)
            .map(drop)
            .map_err(|failed| failed.error)
    };
    write().map_err(Error::at(path))
}

/// Gives the name under which an earlier, different file was kept.
pub fn write_intent(path: &Path, text: &str) -> Result<Option<PathBuf>> {
    let differs = path.exists() && std::fs::read(path).map_err(Error::at(path))? != text.as_bytes();
    let backup = (1..)
        .map(|number| path.with_extension(format!("{number}.md")))
        .find(|backup| backup.symlink_metadata().is_err())
        .filter(|_| differs);
    backup
        .as_ref()
        .map(|backup| std::fs::copy(path, backup).map_err(Error::at(backup)))
        .transpose()?;
    replace(path, text)?;
    Ok(backup)
}
