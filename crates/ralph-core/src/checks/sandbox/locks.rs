//! Writes the lock file of a project that the run itself creates.

use super::dependencies::NPM_LOCK;
use super::executor::Executor;
use crate::Result;
use crate::checks::Checker;
use crate::workspace::Snapshot;

/// `tree` with the lock file that its package manager writes. That is done only if the user had no manifest
/// at `base`, and the manifest has changed since `parent`.
pub(crate) fn with_lock_file(
    checker: &mut Checker,
    base: &Snapshot,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<Snapshot> {
    let needs_a_lock = |manifest: &str| {
        !base.has(manifest) && tree.has(manifest) && tree.entry(manifest) != parent.entry(manifest)
    };
    let (path, content) = if needs_a_lock("Cargo.toml") {
        ("Cargo.lock", cargo_lock(&mut checker.executor, tree)?)
    } else if needs_a_lock("package.json") {
        (NPM_LOCK, npm_lock(&mut checker.executor, tree)?)
    } else {
        return Ok(tree.clone());
    };
    match content {
        Some(content) => tree.with_text(path, &String::from_utf8_lossy(&content)),
        None => Ok(tree.clone()),
    }
}

fn cargo_lock(executor: &mut Executor, tree: &Snapshot) -> Result<Option<Vec<u8>>> {
    executor.enter(tree)?;
    let script =
        "cargo metadata --offline --format-version 1 >/dev/null && cp Cargo.lock \"$TMPDIR/lock\"";
    executor.run(script, executor.site.settings.test_time)?;
    Ok(executor.read_temporary_file("lock"))
}

/// Entering a tree installs its packages, and that writes the lock file.
fn npm_lock(executor: &mut Executor, tree: &Snapshot) -> Result<Option<Vec<u8>>> {
    executor.enter(tree)?;
    let folder = executor.dependencies.installed_node_folder();
    Ok(folder.and_then(|folder| std::fs::read(folder.join(NPM_LOCK)).ok()))
}
