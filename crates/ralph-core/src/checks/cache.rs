//! Caches the results of checks, keyed by the tree that they ran on.
//!
//! An example's result can also be *carried*: copied from a parent to a later tree without running there.
//! A run never ends as done on a carried result.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use git2::Oid;

use super::result::{CheckResult, Unguarded};
use crate::work::{Check, Reproduction};
use crate::workspace::Snapshot;

/// With this many results in the cache, `keep_only` drops failures too.
const MAX_RESULTS: usize = 200;

/// A tree, and the name of a job. An example block is named by its transcript.
type Key = (Oid, String);

/// An example block has one result for each example. Any other job has one.
pub(super) type Results = HashMap<Key, Vec<Rc<CheckResult>>>;

#[derive(Default)]
pub(crate) struct Cache {
    results: Results,
    carried: HashSet<Key>,
    /// Keyed by the tree and a fingerprint of the intent.
    pub(super) reproductions: HashMap<Key, Rc<Reproduction>>,
    last_unguarded: Option<CachedUnguarded>,
}

/// The tests that guard nothing, and the two runs of the suite in which they were found.
struct CachedUnguarded {
    before: Rc<CheckResult>,
    after: Rc<CheckResult>,
    unguarded: Unguarded,
}

fn key(tree: &Snapshot, name: &str) -> Key {
    (tree.id(), name.to_owned())
}

fn transcript(check: &Check) -> Option<String> {
    match check {
        Check::Example(block, _) => Some(block.transcript()),
        _ => None,
    }
}

impl Cache {
    pub(super) fn get(&self, tree: &Snapshot, name: &str) -> Option<Rc<CheckResult>> {
        self.get_all(tree, name)?.first().cloned()
    }

    pub(super) fn get_all(&self, tree: &Snapshot, name: &str) -> Option<&Vec<Rc<CheckResult>>> {
        self.results.get(&key(tree, name))
    }

    pub(super) fn insert(&mut self, tree: &Snapshot, name: &str, results: Vec<Rc<CheckResult>>) {
        self.results.insert(key(tree, name), results);
    }

    pub(super) fn forget(&mut self, tree: &Snapshot, name: &str) {
        self.results.remove(&key(tree, name));
    }

    pub(super) fn forget_tree(&mut self, tree: &Snapshot) {
        self.results.retain(|(id, _), _| *id != tree.id());
    }

    /// Forgets the results of other trees. Their failures stay, so that a repeated candidate cannot pass by luck.
    pub(crate) fn keep_only(&mut self, trees: &[Oid]) {
        for key in self.carried.extract_if(|(tree, _)| !trees.contains(tree)) {
            self.results.remove(&key);
        }
        let has_room = self.results.len() < MAX_RESULTS;
        self.results.retain(|(tree, _), results| {
            let has_failed = results.iter().any(|result| !result.passed);
            trees.contains(tree) || has_room && has_failed
        });
    }

    /// Empties the cache until `restore_results`.
    pub(super) fn take_results(&mut self) -> Results {
        std::mem::take(&mut self.results)
    }

    pub(super) fn restore_results(&mut self, results: Results) {
        self.results = results;
    }

    /// Carries the results of `examples` from `parent` to `tree`, except for blocks that hold one of `must_run`.
    pub(crate) fn carry(
        &mut self,
        parent: &Snapshot,
        tree: &Snapshot,
        examples: &[Check],
        must_run: &[Check],
    ) {
        let must_run: Vec<String> = must_run.iter().filter_map(transcript).collect();
        for block in examples.iter().filter_map(transcript) {
            if !must_run.contains(&block)
                && self.get_all(tree, &block).is_none()
                && let Some(results) = self.get_all(parent, &block).cloned()
            {
                self.insert(tree, &block, results);
                self.carried.insert(key(tree, &block));
            }
        }
    }

    pub(crate) fn is_carried(&self, tree: &Snapshot, check: &Check) -> bool {
        transcript(check).is_some_and(|block| self.carried.contains(&(tree.id(), block)))
    }

    /// Forgets the carried results of `checks`, so that they really run. Returns whether there were any.
    pub(crate) fn forget_carried(&mut self, tree: &Snapshot, checks: &[Check]) -> bool {
        let mut had_any = false;
        for block in checks.iter().filter_map(transcript) {
            if self.carried.remove(&key(tree, &block)) {
                self.forget(tree, &block);
                had_any = true;
            }
        }
        had_any
    }

    /// Forgets every carried result. Returns whether there were any.
    pub(crate) fn forget_all_carried(&mut self) -> bool {
        let had_any = !self.carried.is_empty();
        for key in self.carried.drain() {
            self.results.remove(&key);
        }
        had_any
    }

    /// The value last passed to `keep_unguarded`, if it was computed from these same two runs of the suite.
    pub(crate) fn unguarded(
        &self,
        before: &Rc<CheckResult>,
        after: &Rc<CheckResult>,
    ) -> Option<Unguarded> {
        let cached = self.last_unguarded.as_ref()?;
        let is_current = Rc::ptr_eq(&cached.before, before) && Rc::ptr_eq(&cached.after, after);
        is_current.then(|| cached.unguarded.clone())
    }

    pub(crate) fn keep_unguarded(
        &mut self,
        before: Rc<CheckResult>,
        after: Rc<CheckResult>,
        unguarded: Unguarded,
    ) {
        self.last_unguarded = Some(CachedUnguarded {
            before,
            after,
            unguarded,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    fn passed() -> Vec<Rc<CheckResult>> {
        vec![Rc::new(CheckResult::passing())]
    }

    #[test]
    fn only_failures_outlive_their_tree() {
        let (_folder, head) = tree_of(&[("a", "1")]);
        let candidate = head.with_text("a", "2").unwrap();
        let mut cache = Cache::default();
        cache.insert(&head, "build", passed());
        cache.insert(&candidate, "build", passed());
        cache.insert(&candidate, "tests", vec![Rc::default()]);
        cache.keep_only(&[head.id()]);
        assert!(cache.get(&head, "build").is_some());
        assert!(cache.get(&candidate, "build").is_none());
        assert!(cache.get(&candidate, "tests").is_some());
    }

    #[test]
    fn a_carried_result_counts_until_it_is_forgotten() {
        let text = "Count.\n\n```\n$ echo 1\n1\n```\n\n```\n$ echo 2\n2\n```\n";
        let intent = crate::Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
        let examples = Check::from_blocks(&intent.example_blocks);
        let (_folder, parent) = tree_of(&[("a", "1")]);
        let tree = parent.with_text("a", "2").unwrap();
        let mut cache = Cache::default();
        for block in &intent.example_blocks {
            cache.insert(&parent, &block.transcript(), passed());
        }
        cache.carry(&parent, &tree, &examples, &examples[1..]);
        assert!(cache.is_carried(&tree, &examples[0]));
        assert!(!cache.is_carried(&tree, &examples[1]));
        assert!(cache.forget_carried(&tree, &examples));
        assert!(
            cache
                .get(&tree, &intent.example_blocks[0].transcript())
                .is_none()
        );
    }

    #[test]
    fn unguarded_tests_are_found_anew_after_another_run_of_the_suite() {
        let before = Rc::new(CheckResult::passing());
        let after = Rc::new(CheckResult::passing());
        let mut cache = Cache::default();
        cache.keep_unguarded(before.clone(), after.clone(), Unguarded::default());
        assert!(cache.unguarded(&before, &after).is_some());
        let another_run = Rc::new(CheckResult::passing());
        assert!(cache.unguarded(&before, &another_run).is_none());
    }
}
