//! Brings a run's commits into the user's checkout. It brings no other commits, and overwrites no uncommitted work.

use std::path::Path;
use std::rc::Rc;

use git2::{Index, Oid, Repository};

use super::disk::{checkout_options, create_parent_folders, stage_or_remove, working_folder};
use super::status::file_matches_one_of;
use super::{Identity, Snapshot, head_commit, history};
use crate::{Error, Result, Run};

/// Whether `commit` is in the history of the checkout's HEAD.
pub(crate) fn is_merged(repository: &Repository, commit: Oid) -> Result<bool> {
    let head = head_commit(repository)?;
    Ok(head.is_some_and(|head| history::contains(repository, head, commit)))
}

/// The last commit of `run` that an earlier merge squashed or replayed, if the checkout still has the copy.
pub(crate) fn copied_tip(repository: &Repository, run: &Run) -> Result<Option<Oid>> {
    let Some(copied) = &run.git.copied else {
        return Ok(None);
    };
    let has_the_copy = is_merged(repository, copied.copy.parse()?)?;
    Ok(has_the_copy.then_some(copied.tip.parse()?))
}

/// Whether the checkout's HEAD already has every change from `base` to `tip`.
pub(crate) fn head_has_changes(repository: &Repository, base: Oid, tip: Oid) -> Result<bool> {
    let Some(head) = head_commit(repository)? else {
        return Ok(false);
    };
    history::has_changes(repository, head, base, tip)
}

/// Whether the user has only checked out a run to look at it, which is not a merge. That is so if HEAD is on a
/// run's branch, or if HEAD is detached and no branch of the user's contains `tip`.
pub(crate) fn is_only_viewing_run(repository: &Repository, tip: Oid) -> Result<bool> {
    if let Some(branch) = repository.find_reference("HEAD")?.symbolic_target()? {
        return Ok(is_run_branch(branch));
    }
    for branch in repository.references_glob("refs/heads/*")?.flatten() {
        if let Ok(name) = branch.name()
            && !is_run_branch(name)
            && let Some(branch_tip) = branch.target()
            && history::contains(repository, branch_tip, tip)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_run_branch(reference: &str) -> bool {
    reference.starts_with("refs/heads/ralph/")
}

/// A planned merge of one or more runs. Its commits exist, but the checkout has not changed yet.
#[derive(Clone)]
pub(crate) struct MergePlan {
    repository: Rc<Repository>,
    /// Where HEAD was when the planning began. `None` in a repository with no commit.
    old_head: Option<Oid>,
    /// Where HEAD will be after the merge.
    pub commit: Oid,
    /// The checkout's tree before the merge.
    pub before: Snapshot,
    /// The checkout's tree after the merge.
    pub after: Snapshot,
}

impl MergePlan {
    /// Plans a merge of no runs yet. In a repository with no commit, it starts from the base of `first_run`.
    pub(crate) fn begin(repository: &Rc<Repository>, first_run: &Run) -> Result<Self> {
        if repository.state() != git2::RepositoryState::Clean {
            return Err(Error::setup(
                "a merge, rebase or the like is under way in this checkout",
                "Finish or abort it, then run `ralph merge`.",
            ));
        }
        let old_head = head_commit(repository)?;
        let commit = old_head.unwrap_or(first_run.git.base.parse()?);
        let before = Snapshot::from_commit(repository, commit, &first_run.git.prefix)?;
        Ok(Self {
            repository: Rc::clone(repository),
            old_head,
            commit,
            after: before.clone(),
            before,
        })
    }

    /// This plan with the work of `run`, up to `tip`, added. With a `squash_message`, that work becomes one commit.
    pub(crate) fn with_run(
        &self,
        identity: &Identity,
        run: &Run,
        tip: Oid,
        squash_message: Option<&str>,
    ) -> Result<Self> {
        let commit = self.commit_run(identity, run, tip, squash_message)?;
        Ok(Self {
            commit,
            after: self.after.at_commit(commit)?,
            ..self.clone()
        })
    }

    /// Puts the work of `run` on top of the planned commit, and returns the new last commit.
    fn commit_run(
        &self,
        identity: &Identity,
        run: &Run,
        tip: Oid,
        squash_message: Option<&str>,
    ) -> Result<Oid> {
        let repository = &self.repository;
        let onto = self.commit;
        let branch = &run.git.branch;
        let copied_tip = copied_tip(repository, run)?;
        // The work that is still to be merged comes after this commit.
        let start = copied_tip.unwrap_or(run.git.base.parse()?);
        // If the user has reset or amended the run's base away, a true merge would bring that base back.
        let can_merge = copied_tip.is_none() && history::contains(repository, onto, start);
        let ancestor = if can_merge {
            repository.merge_base(onto, tip)?
        } else {
            start
        };
        let commits = history::commits_between(repository, start, tip)?;
        let can_replay = history::contains(repository, tip, start)
            && !history::has_a_merge(repository, &commits);
        let hint = format!("Resolve it with `git cherry-pick {start:.7}..{branch}`.");

        let must_squash = !can_merge && !can_replay;
        if squash_message.is_some() || must_squash {
            let tree = history::apply_changes(repository, ancestor, tip, onto)?.into_tree(&hint)?;
            let default_message = format!("Follow {branch}\n");
            let message = squash_message.unwrap_or(&default_message);
            return identity.commit(repository, tree, &[onto], message);
        }
        if !can_merge {
            return history::replay(repository, identity, &commits, onto, &hint);
        }
        let is_fast_forward = ancestor == onto;
        if is_fast_forward {
            return Ok(tip);
        }
        let hint = format!("Resolve it with `git merge {branch}`.");
        let message = format!("Merge {branch}\n");
        history::merge(repository, identity, [onto, tip], &message, &hint)
    }

    /// Fails if the merge would overwrite uncommitted work.
    /// It reads the files themselves, since `git status` leaves out ignored and `assume-unchanged` files.
    pub(crate) fn require_no_work_at_risk(&self) -> Result<()> {
        let index = self.repository.index()?;
        let trees = [
            self.repository.find_tree(self.before.id())?,
            self.repository.find_tree(self.after.id())?,
        ];
        let mut at_risk = Vec::new();
        for path in self.after.changed_from_root_since(&self.before) {
            let committed_blobs = trees
                .each_ref()
                .map(|tree| Some(tree.get_path(Path::new(path)).ok()?.id()));
            if self.has_uncommitted_work(&index, Path::new(path), &committed_blobs)? {
                at_risk.push(path);
            }
        }
        if at_risk.is_empty() {
            return Ok(());
        }
        let paths = at_risk.join(", ");
        Err(Error::setup(
            format!("the merge would overwrite uncommitted work in {paths}"),
            "Nothing was changed. Commit, stash or move that work, then run `ralph merge`.",
        ))
    }

    /// Whether the index or the disk has something at `path` that is none of `committed_blobs`.
    fn has_uncommitted_work(
        &self,
        index: &Index,
        path: &Path,
        committed_blobs: &[Option<Oid>],
    ) -> Result<bool> {
        let has_staged_work = index
            .get_path(path, 0)
            .is_some_and(|entry| !committed_blobs.contains(&Some(entry.id)));
        Ok(has_staged_work
            || is_blocked(working_folder(&self.repository), path)
            || !file_matches_one_of(&self.repository, index, path, committed_blobs)?)
    }

    /// Carries out the merge: writes the checkout's files and moves its branch. `branches` is for the reflog.
    pub(crate) fn apply(self, branches: &str) -> Result<()> {
        // Check again: minutes may have passed since the planning, and the user may have edited files meanwhile.
        self.require_no_work_at_risk()?;
        if head_commit(&self.repository)? != self.old_head {
            return Err(Error::setup(
                "the checkout moved to another commit during the merge",
                "Run `ralph merge` again.",
            ));
        }
        self.write_files()?;
        if self.old_head.is_none() {
            let mut index = self.repository.index()?;
            index.read_tree(&self.repository.find_tree(self.after.id())?)?;
            index.write()?;
        }
        let head = self.repository.find_reference("HEAD")?;
        let reference = head.symbolic_target()?.unwrap_or("HEAD");
        let force = true;
        self.repository
            .reference(reference, self.commit, force, &format!("merge {branches}"))?;
        Ok(())
    }

    /// Writes all files to a temporary folder first, and then renames them. So a full disk truncates none.
    fn write_files(&self) -> Result<()> {
        let paths = self.after.changed_from_root_since(&self.before);
        if paths.is_empty() {
            return Ok(());
        }
        let root = working_folder(&self.repository);
        let temporary = tempfile::Builder::new()
            .prefix(".ralph-merge")
            .tempdir_in(root)
            .map_err(Error::at_path(root))?;
        let tree = self.repository.find_tree(self.after.id())?;
        let mut options = checkout_options(&paths)?;
        options.target_dir(temporary.path()).update_index(false);
        self.repository
            .checkout_tree(tree.as_object(), Some(&mut options))?;
        for path in &paths {
            if tree.get_path(Path::new(path)).is_ok() {
                let file = root.join(path);
                create_parent_folders(&file)?;
                std::fs::rename(temporary.path().join(path), &file)
                    .map_err(Error::at_path(&file))?;
            }
        }
        stage_or_remove(&self.repository, &tree, &paths)?;
        self.after.smudge_checkout(&paths)
    }
}

/// Whether no file can be written at `path` under `root`: a folder is there, or a parent is a file or a link.
fn is_blocked(root: &Path, path: &Path) -> bool {
    let has_a_file_as_parent = path.ancestors().skip(1).any(|parent| {
        let metadata = root.join(parent).symlink_metadata();
        metadata.is_ok_and(|metadata| !metadata.is_dir())
    });
    has_a_file_as_parent || root.join(path).is_dir()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn a_folder_at_the_path_or_a_file_above_it_blocks_a_write() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("folder")).unwrap();
        std::fs::write(root.path().join("file"), "").unwrap();
        std::os::unix::fs::symlink("folder", root.path().join("link")).unwrap();
        let table = [
            ("file", false),
            ("folder/new", false),
            ("new/new", false),
            ("folder", true),
            ("file/new", true),
            ("link/new", true),
        ];
        for (path, expected) in table {
            let is_blocked = super::is_blocked(root.path(), Path::new(path));
            assert_eq!(is_blocked, expected, "{path}");
        }
    }
}
