//! No file may gain one of the user's secrets, or text in the form of a service's token.

use crate::code::tokens;
use crate::gate::Gate;
use crate::work::Rejection;
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let diff = &gate.diff;
    let old_paths = diff.candidate.renames_since(diff.parent);
    let intent = gate.criteria.intent.text();
    for path in &diff.paths {
        let before = content(diff.parent, old_paths.get(path).unwrap_or(path));
        let after = content(diff.candidate, path);
        let users_secret = gate.checker.secrets().find_added(&before, &after);
        // A token that the user wrote in the intent is allowed.
        let secret = users_secret.or_else(|| tokens::find_added(&(before + &intent), &after));
        if let Some((offset, what)) = secret {
            let line = after[..offset].matches('\n').count() + 1;
            let reason = format!(
                "`{path}` gains {what}, in line {line}. Read it from the environment, or make one while the test runs. \
                 If it is no secret, the user can allow it by writing it in the intent."
            );
            return Ok(Some(Rejection::for_broken_rule(
                Checkpoint::Architecture,
                reason,
            )));
        }
    }
    Ok(None)
}

/// Binary files are read too, since an archive or a database can hold a secret.
fn content(tree: &Snapshot, path: &str) -> String {
    let bytes = tree.entry(path).and_then(|entry| tree.bytes(entry).ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
