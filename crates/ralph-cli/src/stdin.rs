//! Standard input, for which `-` stands among the arguments.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Read};
use std::path::Path;

use ralph_core::{Error, PastedIntent, Project, Result, SavedIntent};

use crate::terminal;

const MAX_BYTES: u64 = 32 << 20;

pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads standard input, and saves each intent in it as a file. An item that cannot be used gives an error.
pub(crate) fn save_intents(project: &Project) -> Result<Vec<Result<SavedIntent>>> {
    let intents = PastedIntent::parse(&read_to_end("the intent")?)?;
    let mut names = BTreeSet::new();
    let mut saved = Vec::new();
    for (position, intent) in (1..).zip(intents) {
        saved.push(intent.and_then(|intent| {
            if !names.insert(intent.name.clone()) {
                return Err(Error::setup(
                    format!("item {position}: an earlier item has the same number or text"),
                    "Send each issue once, and from one repository.",
                ));
            }
            ralph_core::save_pasted(project, &intent)
        }));
    }
    Ok(saved)
}

/// `what` names the input, for a user who is to type it.
pub(crate) fn read_to_end(what: &str) -> Result<String> {
    if std::io::stdin().is_terminal() {
        terminal::say(&format!("Type or paste {what}, and end it with Ctrl-D."));
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::setup(
            "standard input is over 32 MiB",
            "Send fewer issues at a time, or only the end of a log.",
        ));
    }
    // A pasted log may have stray bytes in it.
    Ok(ralph_core::decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned()))
}
