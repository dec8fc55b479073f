//! Intents that come on standard input, for which `-` stands in a list of files.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use ralph_core::{Error, Intent, PastedIntent, Project, Result};

use crate::terminal;

const MAX_BYTES: u64 = 32 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads standard input, saves each intent in it as a file, and returns their paths.
pub(crate) fn save_intents(project: &Project) -> Result<Vec<PathBuf>> {
    let intents = PastedIntent::parse(read_to_end()?.trim_start_matches(BYTE_ORDER_MARK))?;
    let folder = project.pasted_folder();
    std::fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
    let mut paths = Vec::new();
    for PastedIntent { name, text } in intents {
        let path = folder.join(&name);
        // An intent that does not parse is not saved.
        Intent::parse(&[(name, text.clone())])?;
        ralph_core::write_atomically(&path, text.as_bytes())?;
        paths.push(path);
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
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
