//! The arrows between layers point one way. `docs/architecture.md` has the same table.

use std::path::Path;

use regex::Regex;

/// Each layer, and the others that it may use. The crate's other modules are small, and open to all.
const LAYERS: [(&str, &[&str]); 11] = [
    (
        "run",
        &[
            "project",
            "agent",
            "verdict",
            "gate",
            "checks",
            "edit",
            "code",
            "work",
            "workspace",
            "intent",
        ],
    ),
    (
        "project",
        &["checks", "code", "work", "workspace", "intent"],
    ),
    ("agent", &["edit", "code", "work", "workspace", "intent"]),
    (
        "verdict",
        &["gate", "checks", "code", "work", "workspace", "intent"],
    ),
    ("gate", &["checks", "code", "work", "workspace", "intent"]),
    ("checks", &["code", "work", "workspace", "intent"]),
    ("edit", &["code", "work", "workspace", "intent"]),
    ("code", &["work", "workspace", "intent"]),
    ("work", &["workspace", "intent"]),
    ("workspace", &[]),
    ("intent", &[]),
];

/// What the crate's root gives out of the two layers at the top.
const GIVEN_OUT: [(&str, &str); 6] = [
    ("default_model", "agent"),
    ("try_tools", "agent"),
    ("Project", "project"),
    ("Survey", "project"),
    ("Launch", "run"),
    ("connect", "agent"),
];

/// The first name of each path that starts with `crate::`, in a list too.
#[cfg(test)]
fn used_by(source: &str) -> Vec<String> {
    let (paths, name) = (
        Regex::new(r"crate::(\w+|\{[^;]*)").unwrap(),
        Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap(),
    );
    let names = |path: regex::Captures| {
        name.captures_iter(&path[1])
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>()
    };
    paths.captures_iter(source).flat_map(names).collect()
}

#[test]
fn no_layer_uses_one_that_it_may_not() {
    let (root, mut faults) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        Vec::new(),
    );
    for entry in walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path().strip_prefix(&root).unwrap();
        let own = path
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let allowed = LAYERS
            .iter()
            .find(|(layer, _)| *layer == own)
            .map_or(&[][..], |(_, allowed)| allowed);
        for name in used_by(&std::fs::read_to_string(entry.path()).unwrap()) {
            let used = GIVEN_OUT
                .iter()
                .find(|(given, _)| *given == name)
                .map_or(name.as_str(), |(_, layer)| layer);
            if used != own
                && LAYERS.iter().any(|(layer, _)| *layer == used)
                && !allowed.contains(&used)
            {
                faults.push(format!("{} uses {used}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_use_is_seen_in_each_spelling() {
    assert_eq!(
        used_by("use crate::{Error, agent};\nfn f() { crate::run::go() }"),
        ["Error", "agent", "run"]
    );
}
