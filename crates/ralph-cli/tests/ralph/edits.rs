//! Each folder under `tests/edits` is a project `before`, a model's reply, and the files `after` it.
//! Under `apply` that result is committed. Under `keep` the reply may also be refused, with advice.

use std::path::{Path, PathBuf};

use crate::support::*;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn holds(kind: &str) {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/edits")
        .join(kind);
    for case in cases.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let (site, before, after) = (Site::with(&[]), case.join("before"), case.join("after"));
        files_under(&before).iter().for_each(|path| {
            site.write(
                path.strip_prefix(&before).unwrap(),
                std::fs::read(path).unwrap(),
            )
        });
        site.commit_all();
        let outcome = site.try_once(&Server::coding(vec![text(
            &std::fs::read_to_string(case.join("reply.txt")).unwrap(),
        )]));
        if kind == "keep" && site.commit_count() == 0 {
            let advice = [
                "send an edit",
                "SEARCH and REPLACE",
                "UTF-8",
                "does not parse",
                "never closed",
                "each marker",
            ];
            let log = site.ralph(&["logs", "--json"]).stdout;
            let refusals: String = log
                .lines()
                .filter(|line| line.contains("\"reason\""))
                .collect();
            assert!(
                advice.iter().any(|words| refusals.contains(words)),
                "{}: {}",
                case.display(),
                outcome.text
            );
            continue;
        }
        for path in files_under(&after) {
            let committed = std::fs::read(
                Path::new(&site.field("worktree")).join(path.strip_prefix(&after).unwrap()),
            )
            .unwrap();
            assert!(
                committed == std::fs::read(&path).unwrap(),
                "{}:\n{}\n{}",
                case.display(),
                String::from_utf8_lossy(&committed),
                outcome.text
            );
        }
    }
}

#[test]
fn a_usable_reply_changes_just_what_it_means_to() {
    holds("apply");
}

#[test]
fn a_reply_that_would_lose_content_is_merged_or_refused() {
    holds("keep");
}
