//! Replies of a model without tools, and what Ralph makes of each.
//!
//! A case is a folder under `tests/edits`. It has the project in `before/` and the model's reply in
//! `reply.txt`. It also has one outcome: either the files that are committed in `after/`, or words
//! of the refusal in `refusal.txt`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::*;

#[test]
fn a_usable_reply_changes_just_what_it_means_to() {
    for case in cases_in("apply") {
        assert_is_committed(&case);
    }
}

#[test]
fn lines_that_a_reply_leaves_out_are_restored() {
    for case in cases_in("restore") {
        assert_is_committed(&case);
    }
}

#[test]
fn a_reply_that_would_damage_a_file_is_refused() {
    for case in cases_in("refuse") {
        assert_is_refused(&case);
    }
}

fn assert_is_committed(case: &Path) {
    let (site, outcome) = run_case(case);
    let context = format!("{}\n{}", case.display(), outcome.text);
    assert_eq!(site.commit_count(), 1, "{context}");
    let worktree = PathBuf::from(site.field("worktree"));
    let after = case.join("after");
    for expected in files_under(&after) {
        let committed = worktree.join(expected.strip_prefix(&after).unwrap());
        assert_eq!(read(&committed), read(&expected), "{context}");
    }
}

fn assert_is_refused(case: &Path) {
    let (site, outcome) = run_case(case);
    let context = format!("{}\n{}", case.display(), outcome.text);
    assert_eq!(site.commit_count(), 0, "{context}");
    let refusal = first_refusal(&site).expect(&context);
    let expected = read(&case.join("refusal.txt"));
    assert!(refusal.contains(expected.trim()), "{refusal}\n{context}");
}

/// Runs one step on the case's project, with a model that always gives the case's reply.
fn run_case(case: &Path) -> (Site, Outcome) {
    let site = Site::with(&[]);
    let before = case.join("before");
    for path in files_under(&before) {
        site.write(
            path.strip_prefix(&before).unwrap(),
            fs::read(&path).unwrap(),
        );
    }
    site.commit_all();
    let reply = read(&case.join("reply.txt"));
    let model_without_tools = Server::coding(vec![text(&reply)]).without_tools();
    let outcome = site.try_once(&model_without_tools);
    (site, outcome)
}

/// Why the first attempt failed. Either its reply was unusable, or the gate rejected it.
fn first_refusal(site: &Site) -> Option<String> {
    for line in site.ralph(&["logs", "--json"]).stdout.lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["event"] == "unusable" || event["event"] == "gate" {
            return event["reason"].as_str().map(str::to_owned);
        }
    }
    None
}

fn cases_in(group: &str) -> Vec<PathBuf> {
    let all_groups = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/edits");
    entries_of(&all_groups.join(group))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in entries_of(folder) {
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}
