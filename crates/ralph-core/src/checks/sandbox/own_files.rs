//! Keeps the files that a conversation's commands make outside its candidate: temporary files and ignored files.
//!
//! The conversation's next command finds these files again. No check ever sees them, because they are in the
//! scratch copy only while a command runs.

use std::fs;
use std::path::{Path, PathBuf};

use ralph_guard::Approved;
use ralph_sandbox::Backend;

use ralph_guard::TMP;

use super::folders::{empty_folder, is_real_folder};
use super::site::Site;
use crate::text::regex;
use crate::work::ConversationFiles;
use crate::workspace::{Change, Changes, Snapshot};
use crate::{Error, Result};

/// The subfolder of the jobs folder in which each conversation has a folder.
pub(super) const CONVERSATIONS_FOLDER: &str = "conversations";

/// The folders of one conversation.
pub(super) struct ConversationFolders {
    /// What the conversation's commands get as `$TMPDIR`.
    pub temporary: PathBuf,
    /// Holds the untracked files between commands, at the same relative paths as in the scratch copy.
    untracked: PathBuf,
    /// Whether the sandbox forbids `/tmp`. Landlock and Seatbelt cannot show another folder under that name.
    tmp_is_forbidden: bool,
}

impl ConversationFolders {
    /// Creates the folders on a conversation's first command. They are removed when `own_files` is dropped.
    pub(super) fn open(own_files: &mut ConversationFiles, site: &Site) -> Result<Self> {
        let parent = site.jobs.join(CONVERSATIONS_FOLDER);
        let folder = match own_files.folder.take() {
            Some(folder) => folder,
            None => tempfile::tempdir_in(&parent).map_err(Error::at_path(&parent))?,
        };
        let folder = own_files.folder.insert(folder).path();
        let temporary = folder.join("tmp");
        let untracked = folder.join("files");
        fs::create_dir_all(&temporary).map_err(Error::at_path(&temporary))?;
        fs::create_dir_all(&untracked).map_err(Error::at_path(&untracked))?;
        Ok(Self {
            temporary,
            untracked,
            tmp_is_forbidden: matches!(site.sandbox.backend, Backend::Landlock | Backend::Seatbelt),
        })
    }

    /// Moves the kept untracked files into `scratch`, which holds `tree`. Returns whether there were any.
    pub(super) fn restore_untracked(&self, scratch: &Path, tree: &Snapshot) -> Result<bool> {
        let mut has_any = false;
        let mut walk = walkdir::WalkDir::new(&self.untracked)
            .min_depth(1)
            .into_iter();
        while let Some(entry) = walk.next() {
            has_any = true;
            let entry = entry.map_err(std::io::Error::from)?;
            let source = entry.path();
            let name = source.strip_prefix(&self.untracked).unwrap_or(source);
            let target = scratch.join(name);
            if is_real_folder(&target) {
                continue;
            }
            if entry.file_type().is_dir() {
                // This fails if the tree has a file or a link there. A link could lead anywhere.
                if fs::create_dir(&target).is_err() {
                    walk.skip_current_dir();
                }
            } else if tree.entry_from_root(&name.to_string_lossy()).is_none() {
                fs::rename(source, &target).map_err(Error::at_path(&target))?;
            }
        }
        if has_any {
            empty_folder(&self.untracked)?;
        }
        Ok(has_any)
    }

    /// Moves these files and empty folders out of `scratch`, to keep them for the next command.
    /// Errors are ignored: like a cache, these files can be made again.
    pub(super) fn stash_untracked<'a>(
        &self,
        scratch: &Path,
        names: impl Iterator<Item = &'a String>,
    ) {
        for name in names {
            let source = scratch.join(name);
            let target = self.untracked.join(name);
            if is_real_folder(&source) {
                let _ = fs::create_dir_all(&target);
                continue;
            }
            if let Some(parent) = target.parent() {
                let _ = fs::create_dir_all(parent);
            }
            let _ = fs::rename(&source, &target);
        }
    }

    /// The command's script. If `/tmp` is forbidden, each path under it is moved to the temporary folder.
    pub(super) fn script_with_real_tmp(&self, command: &Approved) -> String {
        if !self.tmp_is_forbidden {
            return command.script().to_owned();
        }
        let folder = self.temporary.to_string_lossy();
        command.script_with_tmp_at(&folder, &|rest| {
            Path::new(&format!("{folder}{rest}")).exists()
        })
    }

    /// `text` with `/tmp` in place of the temporary folder's real path.
    pub(super) fn hide_real_tmp(&self, text: &str) -> String {
        text.replace(&*self.temporary.to_string_lossy(), TMP)
    }

    /// Puts `/tmp` in place of the temporary folder's real path, in each text file that a command wrote.
    pub(super) fn hide_real_tmp_in_files(&self, changes: &mut Changes) {
        for change in changes.values_mut() {
            if let Change::File(bytes, _) = change
                && let Ok(text) = std::str::from_utf8(bytes)
                && text.contains(&*self.temporary.to_string_lossy())
            {
                *bytes = self.hide_real_tmp(text).into_bytes();
            }
        }
    }

    /// Advice for the model, if its command seems to have failed because `/tmp` is forbidden.
    pub(super) fn forbidden_tmp_hint(&self, output: &str) -> Option<&'static str> {
        const HINT: &str =
            "\n(Ralph: inside a program or a longer text, use $TMPDIR in place of /tmp.)";
        let file_error = regex!(r"(?i)denied|not permitted|no such file");
        let applies = self.tmp_is_forbidden && output.contains(TMP) && file_error.is_match(output);
        applies.then_some(HINT)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hint_needs_a_forbidden_tmp_and_a_file_error_that_names_it() {
        let table = [
            (true, "Permission denied: '/tmp/a'", true),
            (false, "Permission denied: '/tmp/a'", false),
            (true, "Permission denied: 'a'", false),
            (true, "/tmp/a.py: SyntaxError", false),
        ];
        for (tmp_is_forbidden, output, expected) in table {
            let folders = super::ConversationFolders {
                temporary: "/made-up/tmp".into(),
                untracked: "/made-up/files".into(),
                tmp_is_forbidden,
            };
            assert_eq!(
                folders.forbidden_tmp_hint(output).is_some(),
                expected,
                "{output}"
            );
        }
    }
}
