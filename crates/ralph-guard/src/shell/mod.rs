//! Judges a shell script by parsing it and visiting each command.
//!
//! The sandbox is what confines a script. The guard catches mistakes early and answers them with
//! advice. `walk` does the visiting, and the other modules hold rules that need no state.

mod arguments;
mod file_commands;
mod git;
mod parse;
mod path;
mod refused_programs;
mod sed;
mod sed_script;
mod tmp;
mod value;
mod walk;

pub use sed::SedDialect;
pub use value::TMP;

use crate::refusal::{Result, refuse};
use walk::{Effects, Walk};

const MAX_SCRIPT_BYTES: usize = 64 * 1024;

/// A script that passed the guard. Only [`approve`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approved {
    script: String,
    effects: Effects,
}

impl Approved {
    pub fn script(&self) -> &str {
        &self.script
    }

    /// The script with `folder` in place of `/tmp`, for a sandbox that cannot mount a folder there.
    /// `exists` says whether a file exists, given the part of its path after `/tmp`.
    pub fn script_with_tmp_at(&self, folder: &str, exists: &dyn Fn(&str) -> bool) -> String {
        tmp::replace_tmp(&self.script, folder, exists)
    }

    /// True when every command in the script is known to change nothing.
    pub fn only_reads(&self) -> bool {
        !self.effects.may_change_files
    }

    /// True when the script names a file of the project to delete or write over.
    pub fn overwrites(&self) -> bool {
        self.effects.overwrites
    }

    /// True when the script starts a process in the background.
    pub fn detaches(&self) -> bool {
        self.effects.detaches
    }
}

/// Judges a script that will run in a fresh Bash at the project's root.
pub fn approve(script: &str, sed: SedDialect) -> Result<Approved> {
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
    let mut walk = Walk::new(sed);
    walk.visit_script(script)?;
    if walk.commands_visited == 0 {
        return refuse(
            "the reply holds no command",
            "Send the command alone, in a ```bash block",
        );
    }
    Ok(Approved {
        script: script.to_owned(),
        effects: walk.effects,
    })
}
