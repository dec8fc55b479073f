//! Writes files so that nothing of the user's is lost.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ralph_core::{Error, Result};

/// Writes the intent to `path`. A different file that was there is copied first, and the path of
/// that backup is returned.
pub fn write_intent(path: &Path, text: &str) -> Result<Option<PathBuf>> {
    let mut backup = None;
    if path.exists() && std::fs::read(path).map_err(Error::at_path(path))? != text.as_bytes() {
        let copy = unused_backup_path(path);
        std::fs::copy(path, &copy).map_err(Error::at_path(&copy))?;
        backup = Some(copy);
    }
    write_atomically(path, text)?;
    Ok(backup)
}

/// Writes to a temporary file and renames it, so that a crash leaves no half-written file.
pub(crate) fn write_atomically(path: &Path, text: &str) -> Result<()> {
    write_and_rename(path, text).map_err(Error::at_path(path))
}

fn write_and_rename(path: &Path, text: &str) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut temporary = tempfile::Builder::new()
        // By default, only its owner may read a temporary file. The umask still applies.
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)?;
    temporary.write_all(text.as_bytes())?;
    temporary.persist(path)?;
    Ok(())
}

/// The first of `intent.1.md`, `intent.2.md` and so on that does not exist.
fn unused_backup_path(path: &Path) -> PathBuf {
    let mut number = 1;
    loop {
        let backup = path.with_extension(format!("{number}.md"));
        // Unlike `exists`, this also sees a broken link.
        if backup.symlink_metadata().is_err() {
            return backup;
        }
        number += 1;
    }
}

#[cfg(test)]
mod tests {
    use std::fs::read_to_string;

    use super::write_intent;

    #[test]
    fn each_different_intent_is_kept_under_a_new_name() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let path = folder.join("intent.md");
        let writes = [
            ("first", None),
            ("first", None),
            ("second", Some(folder.join("intent.1.md"))),
            ("third", Some(folder.join("intent.2.md"))),
        ];
        for (text, backup) in writes {
            assert_eq!(write_intent(&path, text).unwrap(), backup);
            assert_eq!(read_to_string(&path).unwrap(), text);
        }
        assert_eq!(read_to_string(folder.join("intent.1.md")).unwrap(), "first");
    }
}
