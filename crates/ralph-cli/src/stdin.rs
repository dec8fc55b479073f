//! Intents that come on standard input, for which `-` stands in a list of files.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use ralph_core::{Error, PastedIntent, Project, Result};

use crate::terminal;

const MAX_BYTES: u64 = 32 << 20;

pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads standard input, and saves each intent in it as a file. Each item gives its path, or why it cannot be used.
pub(crate) fn save_intents(project: &Project) -> Result<Vec<Result<PathBuf>>> {
    let intents = PastedIntent::parse(&read_to_end()?)?;
    let folder = project.pasted_folder();
    std::fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
    let mut paths: Vec<Result<PathBuf>> = Vec::new();
    for (position, intent) in (1..).zip(intents) {
        paths.push(intent.and_then(|PastedIntent { name, text }| {
            let path = folder.join(&name);
            if paths.iter().flatten().any(|earlier| *earlier == path) {
                return Err(Error::setup(
                    format!("item {position}: an earlier item has the same number or text"),
                    "Send each issue once, and from one repository.",
                ));
            }
            ralph_core::write_atomically(&path, text.as_bytes())?;
            Ok(path)
        }));
    }
    Ok(paths)
}

fn read_to_end() -> Result<String> {
    if std::io::stdin().is_terminal() {
        terminal::say("Type or paste the intent, and end it with Ctrl-D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::setup(
            "standard input is over 32 MiB",
            "Send fewer issues at a time.",
        ));
    }
    // A pasted log may have stray bytes in it.
    Ok(ralph_core::decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned()))
}
