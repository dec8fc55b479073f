//! `-` in a list of intents, which stands for standard input.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use ralph_core::{Error, Intent, Pasted, Project, Result};

use crate::terminal;

const MOST_BYTES: u64 = 32 << 20;

pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads standard input, and keeps each intent in it as a file.
pub(crate) fn save(project: &Project) -> Result<Vec<PathBuf>> {
    if std::io::stdin().is_terminal() {
        terminal::say("Type or paste the intent, and end it with Ctrl-D.");
    }
    let mut bytes = Vec::new();
    if std::io::stdin()
        .take(MOST_BYTES + 1)
        .read_to_end(&mut bytes)? as u64
        > MOST_BYTES
    {
        return Err(Error::setup(
            "standard input is over 32 MiB",
            "Send fewer issues at a time.",
        ));
    }
    let all = Pasted::read(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))?;
    let folder = project.pasted_folder();
    std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    let keep = |Pasted { name, text }| {
        let path = folder.join(&name);
        Intent::parse(&[(name, String::clone(&text))])?;
        ralph_core::write_atomically(&path, text.as_bytes()).map(|()| path)
    };
    all.into_iter().map(keep).collect()
}
