//! Keeps what a conversation's commands make beside its candidate. It is in the scratch copy only while one of them runs.

use std::fs;
use std::path::{Path, PathBuf};

use ralph_guard::Approved;
use ralph_sandbox::Backend;

use super::scratch::empty_folder;
use super::site::Site;
use crate::text::regex;
use crate::work::OwnFiles;
use crate::workspace::{Change, Changes, Snapshot};
use crate::{Error, Result};

/// In the jobs folder, it holds a folder for each conversation.
pub(super) const CONVERSATIONS: &str = "conversations";
const TMP: &str = "/tmp";

pub(super) struct Folders {
    pub temporary: PathBuf,
    /// Laid out like the scratch copy.
    untracked: PathBuf,
    /// Only bubblewrap can show a job another folder as `/tmp`.
    tmp_is_closed: bool,
}

impl Folders {
    pub(super) fn of(own: &mut OwnFiles, site: &Site) -> Result<Self> {
        let parent = site.jobs.join(CONVERSATIONS);
        let folder = match own.folder.take() {
            Some(folder) => folder,
            None => tempfile::tempdir_in(&parent).map_err(Error::at(&parent))?,
        };
        let folder = own.folder.insert(folder).path();
        let temporary = folder.join("tmp");
        let untracked = folder.join("files");
        fs::create_dir_all(&temporary).map_err(Error::at(&temporary))?;
        fs::create_dir_all(&untracked).map_err(Error::at(&untracked))?;
        Ok(Self {
            temporary,
            untracked,
            tmp_is_closed: matches!(site.sandbox.backend, Backend::Landlock | Backend::Seatbelt),
        })
    }

    /// Moves the untracked files into `root`, where `tree` is laid out. False if there are none.
    pub(super) fn bring_into(&self, root: &Path, tree: &Snapshot) -> Result<bool> {
        let mut has_any = false;
        let mut walk = walkdir::WalkDir::new(&self.untracked)
            .min_depth(1)
            .into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(std::io::Error::from)?;
            let name = entry
                .path()
                .strip_prefix(&self.untracked)
                .unwrap_or(entry.path());
            let target = root.join(name);
            let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
            has_any = true;
            if entry.file_type().is_dir() {
                // A link in its place could lead anywhere.
                if !is_folder(&target) && fs::create_dir(&target).is_err() {
                    walk.skip_current_dir();
                }
            } else if !is_folder(&target) && tree.entry_from_root(&name.to_string_lossy()).is_none()
            {
                fs::rename(entry.path(), &target).map_err(Error::at(&target))?;
            }
        }
        if has_any {
            empty_folder(&self.untracked)?;
        }
        Ok(has_any)
    }

    /// Moves these files and folders out of `root`. One that cannot be moved is lost, as a cache may be.
    pub(super) fn take_from<'a>(&self, root: &Path, names: impl Iterator<Item = &'a String>) {
        for name in names {
            let source = root.join(name);
            let target = self.untracked.join(name);
            if source.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                let _ = fs::create_dir_all(&target);
            } else {
                let _ = target.parent().map(fs::create_dir_all);
                let _ = fs::rename(&source, &target);
            }
        }
    }

    /// Its script, with the temporary folder in each path under `/tmp` if the real one is closed.
    pub(super) fn with_real_paths(&self, command: &Approved) -> String {
        if !self.tmp_is_closed {
            return command.script().to_owned();
        }
        let folder = self.temporary.to_string_lossy();
        command.script_with_tmp_at(&folder, &|rest| {
            Path::new(&format!("{folder}{rest}")).exists()
        })
    }

    /// The reverse, for what a command has printed.
    pub(super) fn with_usual_paths(&self, text: &str) -> String {
        text.replace(&*self.temporary.to_string_lossy(), TMP)
    }

    /// The reverse, for what a command has written into the project.
    pub(super) fn restore_paths(&self, changes: &mut Changes) {
        for change in changes.values_mut() {
            if let Change::File(bytes, _) = change
                && let Ok(text) = std::str::from_utf8(bytes)
                && text.contains(&*self.temporary.to_string_lossy())
            {
                *bytes = self.with_usual_paths(text).into_bytes();
            }
        }
    }

    /// For a failed command that may have met the closed `/tmp`.
    pub(super) fn hint_for(&self, output: &str) -> Option<&'static str> {
        let may_be_closed = regex!(r"(?i)denied|not permitted|no such file");
        (self.tmp_is_closed && output.contains(TMP) && may_be_closed.is_match(output)).then_some(
            "\n(Ralph: inside a program or a longer text, use $TMPDIR in place of /tmp.)",
        )
    }
}
