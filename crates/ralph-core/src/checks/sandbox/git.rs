//! Gives the scratch copy a throwaway git repository, for hooks and for the model's `git` commands.
//! That repository can read the objects of the user's repository, and cannot write them.

use git2::Oid;
use ralph_sandbox::Access;

use super::confine::Confinement;
use super::folders::quote_path;
use crate::workspace::Snapshot;

/// Returns a script that makes its working folder a repository, with `head` as HEAD and `tree` in the index.
/// `confinement` gets read access to what the script needs.
pub(crate) fn throwaway_repository_script(
    confinement: &mut Confinement,
    head: Oid,
    tree: &Snapshot,
) -> String {
    let object_folders = tree.object_folders();
    for folder in &object_folders {
        confinement.policy.set(folder, Access::Read);
    }
    let objects = quote_path(&object_folders[0]);
    let mut steps = vec![
        "git -c init.defaultBranch=work init -q .".to_owned(),
        format!("echo {objects} > .git/objects/info/alternates"),
    ];
    // Without this file, git would look for the commits that a shallow clone lacks.
    let shallow = tree.git_folder().join("shallow");
    if shallow.exists() {
        confinement.policy.set(&shallow, Access::Read);
        steps.push(format!("cp {} .git/shallow", quote_path(&shallow)));
    }
    steps.extend([
        format!("git update-ref HEAD {head}"),
        format!("git read-tree {}", tree.id()),
        "git update-index -q --ignore-missing --refresh".to_owned(),
        // Hidden files and LFS files differ from their blobs, but must not look changed.
        "git diff-files -z --name-only | git update-index -z --skip-worktree --stdin".to_owned(),
    ]);
    steps.join(" && ") + " || exit 1\n"
}
