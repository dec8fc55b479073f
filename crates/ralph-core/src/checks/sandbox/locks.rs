//! The lock file of a project that the run begins.

use super::dependencies::NPM_LOCK;
use crate::Result;
use crate::checks::Checker;
use crate::workspace::Snapshot;

impl Checker {
    /// `tree` with the lock file that its package manager writes, if the project is new and its manifest
    /// differs from that of `parent`.
    pub(crate) fn with_lock(
        &mut self,
        base: &Snapshot,
        parent: &Snapshot,
        tree: &Snapshot,
    ) -> Result<Snapshot> {
        let is_due = |manifest: &str| {
            !base.has(manifest)
                && tree.has(manifest)
                && tree.entry(manifest) != parent.entry(manifest)
        };
        let time = self.test_time();
        let executor = &mut self.executor;
        let (name, lock) = if is_due("Cargo.toml") {
            executor.enter(tree)?;
            executor.run("cargo metadata --offline --format-version 1 >/dev/null && cp Cargo.lock \"$TMPDIR/lock\"", time)?;
            ("Cargo.lock", executor.collect("lock"))
        } else if is_due("package.json") {
            executor.enter(tree)?;
            let installed = executor.dependencies.installed_node_folder();
            (
                NPM_LOCK,
                installed.and_then(|folder| std::fs::read(folder.join(NPM_LOCK)).ok()),
            )
        } else {
            return Ok(tree.clone());
        };
        lock.map_or(Ok(tree.clone()), |lock| {
            tree.with_text(name, &String::from_utf8_lossy(&lock))
        })
    }
}
