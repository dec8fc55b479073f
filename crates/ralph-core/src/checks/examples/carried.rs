//! Results of examples that stand for a later tree without being run on it. No run ends as done on one.

use crate::checks::Checker;
use crate::work::Check;
use crate::workspace::Snapshot;

fn transcript(check: &Check) -> Option<String> {
    match check {
        Check::Example(block, _) => Some(block.transcript()),
        _ => None,
    }
}

impl Checker {
    /// Lets the results of `examples` on `parent` stand for `tree`. A block with one of `due` in it is left to run.
    pub(crate) fn carry(
        &mut self,
        parent: &Snapshot,
        tree: &Snapshot,
        examples: &[Check],
        due: &[Check],
    ) {
        let due = Vec::from_iter(due.iter().filter_map(transcript));
        for block in examples
            .iter()
            .filter_map(transcript)
            .filter(|block| !due.contains(block))
        {
            let key = (tree.id(), block.clone());
            if !self.remembered.contains_key(&key)
                && let Some(results) = self.remembered.get(&(parent.id(), block)).cloned()
            {
                self.remembered.insert(key.clone(), results);
                self.carried.insert(key);
            }
        }
    }

    pub(crate) fn is_carried(&self, tree: &Snapshot, check: &Check) -> bool {
        transcript(check).is_some_and(|block| self.carried.contains(&(tree.id(), block)))
    }

    /// Makes these checks run when they are next asked for. False if none of them was carried.
    pub(crate) fn forget_carried(&mut self, tree: &Snapshot, checks: &[Check]) -> bool {
        let mut was_carried = false;
        for block in checks.iter().filter_map(transcript) {
            let key = (tree.id(), block);
            if self.carried.remove(&key) {
                self.remembered.remove(&key);
                was_carried = true;
            }
        }
        was_carried
    }

    /// The same for all.
    pub(crate) fn forget_all_carried(&mut self) -> bool {
        let was_carried = !self.carried.is_empty();
        for key in self.carried.drain() {
            self.remembered.remove(&key);
        }
        was_carried
    }
}
