//! A file or a public name of the user's may be deleted only if the intent names it.

use crate::gate::{Gate, removals};
use crate::state::NotableChange;
use crate::text::file_name;
use crate::work::Rejection;
use crate::{Checkpoint, Intent, Result};

/// A rejection lists up to this many deletions, since the model restores only those that are listed.
const MAX_LISTED: usize = 6;

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let faults: Vec<String> = removals::find(&gate.diff, &gate.criteria.base)
        .iter()
        .filter_map(|removal| why_forbidden(removal, &gate.criteria.intent))
        .take(MAX_LISTED)
        .collect();
    if faults.is_empty() {
        return Ok(None);
    }
    let reason = faults.join("\n");
    Ok(Some(Rejection::for_broken_rule(
        Checkpoint::Architecture,
        reason,
    )))
}

fn why_forbidden(removal: &NotableChange, intent: &Intent) -> Option<String> {
    if removal.is_ordered_by(intent) {
        return None;
    }
    let what = match removal {
        NotableChange::File { path } if !may_delete_file(path, intent) => {
            format!("`{path}` was deleted")
        }
        NotableChange::Name { path, name } if !may_remove_name(name, intent) => {
            format!("`{name}` is gone from `{path}`")
        }
        _ => return None,
    };
    Some(format!(
        "{what}, and the intent does not ask for that. Keep it."
    ))
}

fn may_delete_file(path: &str, intent: &Intent) -> bool {
    intent.mentions_file(path) && !says_to_keep(intent, file_name(path))
}

fn may_remove_name(name: &str, intent: &Intent) -> bool {
    let name = removals::unqualified(name);
    intent.mentions_word(name) && !says_to_keep(intent, name)
}

fn says_to_keep(intent: &Intent, word: &str) -> bool {
    intent.protected_names.iter().any(|kept| kept == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_intent_names_may_go() {
        let text = "Remove `old.py` and `half`.";
        let intent = Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
        let file = |path: &str| NotableChange::File { path: path.into() };
        let name = |name: &str| NotableChange::Name {
            path: "calc.py".into(),
            name: name.into(),
        };
        let table = [
            (file("old.py"), true),
            (file("other.py"), false),
            (name("Calc.half"), true),
            (name("double"), false),
        ];
        for (removal, may_go) in table {
            assert_eq!(
                why_forbidden(&removal, &intent).is_none(),
                may_go,
                "{removal:?}"
            );
        }
    }
}
