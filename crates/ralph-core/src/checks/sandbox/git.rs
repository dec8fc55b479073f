//! A stand-in git folder for the scratch copy. It reads the repository's objects, and cannot write them.

use std::path::Path;

use git2::Oid;
use ralph_sandbox::Access;

use super::confine::Confinement;
use crate::workspace::Snapshot;

/// A script that makes the copy a repository, with `head` checked out and `tree` in its index.
pub(crate) fn stand_in(confinement: &mut Confinement, head: Oid, tree: &Snapshot) -> String {
    let common = tree.git_folder();
    let quote = |path: &Path| shell_words::quote(&path.to_string_lossy()).into_owned();
    let objects = tree.object_folders();
    for folder in &objects {
        confinement.policy.set(folder, Access::Read);
    }
    let mut steps = vec![
        "git -c init.defaultBranch=work init -q .".to_owned(),
        format!("echo {} > .git/objects/info/alternates", quote(&objects[0])),
    ];
    if common.join("shallow").exists() {
        confinement
            .policy
            .set(&common.join("shallow"), Access::Read);
        steps.push(format!(
            "cp {} .git/shallow",
            quote(&common.join("shallow"))
        ));
    }
    steps.extend([
        format!("git update-ref HEAD {head}"),
        format!("git read-tree {}", tree.id()),
        "git update-index -q --ignore-missing --refresh".to_owned(),
        // Hidden and LFS files differ from their blobs, and must not look changed.
        "git diff-files -z --name-only | git update-index -z --skip-worktree --stdin".to_owned(),
    ]);
    steps.join(" && ") + " || exit 1\n"
}
