//! Takes a run's own commits into the checkout, and no others; never over uncommitted work.

use std::path::Path;
use std::rc::Rc;

use git2::{Oid, Repository};

use super::branch::{checkout_options, update_index};
use super::history::{self, contains};
use super::{Identity, Snapshot, head_commit, worktree};
use crate::{Error, Result, Run};

/// A merge that has been worked out and not yet made.
#[derive(Clone)]
pub(crate) struct Merge {
    repository: Rc<Repository>,
    head: Option<Oid>,
    /// What HEAD is to become.
    pub commit: Oid,
    /// The checkout's last commit, and what it would become.
    pub before: Snapshot,
    pub after: Snapshot,
}

pub(crate) fn is_merged(repository: &Repository, commit: Oid) -> Result<bool> {
    Ok(head_commit(repository)?.is_some_and(|head| contains(repository, head, commit)))
}

/// The run's last commit that the checkout has only as a copy, squashed or replayed.
pub(crate) fn copied_tip(repository: &Repository, run: &Run) -> Result<Option<Oid>> {
    let Some(copied) = &run.git.copied else {
        return Ok(None);
    };
    Ok(is_merged(repository, copied.copy.parse()?)?.then_some(copied.tip.parse()?))
}

/// Whether the checkout's last commit has all that changed from `base` to `tip`, however it came there.
pub(crate) fn head_has_changes(repository: &Repository, base: Oid, tip: Oid) -> Result<bool> {
    let Some(head) = head_commit(repository)? else {
        return Ok(false);
    };
    history::has_changes(repository, head, base, tip)
}

/// Whether the checkout only looks at a run: its HEAD is on a run's branch, or detached where no branch of the user's has `tip`.
pub(crate) fn is_trying_out(repository: &Repository, tip: Oid) -> Result<bool> {
    let is_users = |name: &str| !name.starts_with("refs/heads/ralph/");
    if let Some(branch) = repository.find_reference("HEAD")?.symbolic_target()? {
        return Ok(!is_users(branch));
    }
    let mut branches = repository.references_glob("refs/heads/*")?.flatten();
    Ok(!branches.any(|branch| {
        branch.name().is_ok_and(is_users)
            && branch
                .target()
                .is_some_and(|own| contains(repository, own, tip))
    }))
}

impl Merge {
    /// A merge of nothing yet. In a repository with no commit it begins from the base of `first`.
    pub(crate) fn begin(repository: &Rc<Repository>, first: &Run) -> Result<Self> {
        if repository.state() != git2::RepositoryState::Clean {
            return Err(Error::setup(
                "a merge, rebase or the like is under way in this checkout",
                "Finish or abort it, then run `ralph merge`.",
            ));
        }
        let head = head_commit(repository)?;
        let commit = head.unwrap_or(first.git.base.parse()?);
        let before = Snapshot::of_commit(repository, commit, &first.git.prefix)?;
        Ok(Self {
            repository: Rc::clone(repository),
            head,
            commit,
            after: before.clone(),
            before,
        })
    }

    /// This merge, and then the work of `run`. With a `squash` message, that becomes one commit.
    pub(crate) fn and(
        &self,
        identity: &Identity,
        run: &Run,
        tip: Oid,
        squash: Option<&str>,
    ) -> Result<Self> {
        let repository = &self.repository;
        let copied = copied_tip(repository, run)?;
        let since = copied.unwrap_or(run.git.base.parse()?);
        let onto = self.commit;
        let hint = format!(
            "Resolve it with `git cherry-pick {since:.7}..{}`.",
            run.git.branch
        );
        // A plain merge would also bring back a base that the user has reset or amended away.
        let is_plain = copied.is_none() && contains(repository, onto, since);
        let shared = if is_plain {
            repository.merge_base(onto, tip)?
        } else {
            since
        };
        let commits = history::between(repository, since, tip)?;
        let can_replay =
            contains(repository, tip, since) && !history::has_a_merge(repository, &commits);
        let commit = if squash.is_some() || !is_plain && !can_replay {
            let tree = history::apply(repository, shared, tip, onto)?
                .map_err(|paths| history::conflict(&paths, &hint))?;
            identity.commit(
                repository,
                tree,
                &[onto],
                squash.unwrap_or(&format!("Follow {}\n", run.git.branch)),
            )?
        } else if !is_plain {
            history::replay(repository, identity, &commits, onto, &hint)?
        } else if shared == onto {
            tip
        } else {
            let hint = format!("Resolve it with `git merge {}`.", run.git.branch);
            let message = format!("Merge {}\n", run.git.branch);
            history::merge(repository, identity, [onto, tip], &message, &hint)?
        };
        Ok(Self {
            commit,
            after: self.after.at(commit)?,
            ..self.clone()
        })
    }

    fn root(&self) -> &Path {
        self.repository.workdir().unwrap_or(self.repository.path())
    }

    /// Looks at the files themselves, so that ignored, untracked and unwatched ones are safe too.
    pub(crate) fn refuse_overwriting(&self) -> Result<()> {
        let (root, index, mut at_risk) = (self.root(), self.repository.index()?, Vec::new());
        let trees = [
            self.repository.find_tree(self.before.id())?,
            self.repository.find_tree(self.after.id())?,
        ];
        for path in self.after.changed_from_root(&self.before) {
            let relative = Path::new(path);
            let known = trees
                .each_ref()
                .map(|tree| tree.get_path(relative).ok().map(|entry| entry.id()));
            let is_staged = index
                .get_path(relative, 0)
                .is_some_and(|entry| !known.contains(&Some(entry.id)));
            let is_no_folder = |folder: &Path| {
                root.join(folder)
                    .symlink_metadata()
                    .is_ok_and(|found| !found.is_dir())
            };
            let is_blocked =
                root.join(path).is_dir() || relative.ancestors().skip(1).any(is_no_folder);
            if is_staged
                || is_blocked
                || !worktree::holds_one_of(&self.repository, &index, relative, &known)?
            {
                at_risk.push(path);
            }
        }
        if at_risk.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the merge would overwrite uncommitted work in {}",
            at_risk.join(", ")
        );
        Err(Error::setup(
            message,
            "Nothing was changed. Commit, stash or move that work, then run `ralph merge`.",
        ))
    }

    /// Every file is written aside before any takes its place, so a full disk truncates none.
    fn write_files(&self) -> Result<()> {
        let (paths, root) = (self.after.changed_from_root(&self.before), self.root());
        if paths.is_empty() {
            return Ok(());
        }
        let aside = tempfile::Builder::new()
            .prefix(".ralph-merge")
            .tempdir_in(root)
            .map_err(Error::at(root))?;
        let (tree, mut options) = (
            self.repository.find_tree(self.after.id())?,
            checkout_options(&paths)?,
        );
        self.repository.checkout_tree(
            tree.as_object(),
            Some(options.target_dir(aside.path()).update_index(false)),
        )?;
        for path in paths
            .iter()
            .filter(|path| tree.get_path(Path::new(path)).is_ok())
        {
            let file = root.join(path);
            file.parent()
                .map(std::fs::create_dir_all)
                .transpose()
                .map_err(Error::at(&file))?;
            std::fs::rename(aside.path().join(path), &file).map_err(Error::at(&file))?;
        }
        update_index(&self.repository, &tree, &paths)?;
        self.after.smudge_checkout(&paths)
    }

    pub(crate) fn make(self, branches: &str) -> Result<()> {
        // The checks in between may have taken minutes.
        self.refuse_overwriting()?;
        if head_commit(&self.repository)? != self.head {
            return Err(Error::setup(
                "the checkout moved during the merge",
                "Run `ralph merge` again.",
            ));
        }
        self.write_files()?;
        if self.head.is_none() {
            let mut index = self.repository.index()?;
            index.read_tree(&self.repository.find_tree(self.after.id())?)?;
            index.write()?;
        }
        let head = self.repository.find_reference("HEAD")?;
        let name = head.symbolic_target()?.unwrap_or("HEAD");
        Ok(self
            .repository
            .reference(name, self.commit, true, &format!("merge {branches}"))
            .map(drop)?)
    }
}
