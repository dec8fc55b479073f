//! Judges a shell script on a real parse. The sandbox is what confines it; this turns mistakes into advice.

mod files;
mod git;
mod parse;
mod place;
mod programs;
mod sed;
mod sed_script;
mod tmp;
mod walk;
mod word;
mod wrappers;

use crate::Refusal;
use crate::refusal::refuse;

const MAX_SCRIPT_BYTES: usize = 64 * 1024;

/// Which `sed` will run the script: the two disagree about `-i`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sed {
    Gnu,
    Bsd,
}

impl Sed {
    /// The `sed` that this operating system ships.
    pub const NATIVE: Self = if cfg!(target_os = "macos") {
        Self::Bsd
    } else {
        Self::Gnu
    };
}

/// A script that passed the guard. Only [`approve`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approved {
    script: String,
    only_reads: bool,
    overwrites: bool,
    detaches: bool,
}

impl Approved {
    pub fn script(&self) -> &str {
        &self.script
    }

    /// The script with `folder` in place of `/tmp`, for a sandbox that cannot show it under that name.
    pub fn script_with_tmp_at(&self, folder: &str, exists: &dyn Fn(&str) -> bool) -> String {
        tmp::moved(&self.script, folder, exists)
    }

    /// True when every command in the script is known to change nothing.
    pub fn only_reads(&self) -> bool {
        self.only_reads
    }

    /// True when the script names a file of the project to delete or write over.
    pub fn overwrites(&self) -> bool {
        self.overwrites
    }

    /// True when the script starts a process in the background.
    pub fn detaches(&self) -> bool {
        self.detaches
    }
}

/// Judges a script that will run in a fresh Bash at the project's root.
pub fn approve(script: &str, sed: Sed) -> Result<Approved, Refusal> {
    if script.len() > MAX_SCRIPT_BYTES {
        return refuse(
            "the command is longer than 64 KiB",
            "Write long content as a file",
        );
    }
    if script.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')) {
        return refuse(
            "the command holds a control character",
            "Write it as an escape, such as $'\\r'",
        );
    }
    let mut walk = walk::Walk::new(sed);
    walk.script(script)?;
    if walk.commands == 0 {
        return refuse(
            "the reply holds no command",
            "Send the command alone, in a ```bash block",
        );
    }
    Ok(Approved {
        script: script.to_owned(),
        only_reads: !walk.changes,
        overwrites: walk.overwrites,
        detaches: walk.detaches,
    })
}
