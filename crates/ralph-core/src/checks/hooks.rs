//! The repository's commit hooks. They may run the model's code, so they run in the sandbox, on a stand-in git folder.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use git2::{Oid, Repository};
use ralph_sandbox::{Access, Ending};

use crate::checks::Checker;
use crate::checks::sandbox::confine::Confinement;
use crate::checks::sandbox::git;
use crate::code::output::brief;
use crate::text::regex;
use crate::workspace::{Identity, Snapshot};
use crate::{Error, Result};

pub(crate) enum Hooked {
    /// The message and the tree, as the hooks left them.
    Accepted(String, Snapshot),
    TreeRefused(String),
    MessageRefused(String),
}

/// Where the hooks are, and the names of those that bear on a commit.
fn installed(repository: &Repository) -> (PathBuf, Vec<&'static str>) {
    let configured = repository
        .config()
        .and_then(|config| config.get_path("core.hooksPath"));
    let folder = configured.map_or_else(
        |_| repository.commondir().join("hooks"),
        |path| repository.workdir().unwrap_or(repository.path()).join(path),
    );
    let is_active = |name: &&str| {
        folder
            .join(name)
            .metadata()
            .is_ok_and(|found| found.permissions().mode() & 0o111 != 0)
    };
    let names = ["pre-commit", "prepare-commit-msg", "commit-msg"]
        .into_iter()
        .filter(is_active)
        .collect();
    (folder, names)
}

pub(crate) fn has_hooks(repository: &Repository) -> bool {
    !installed(repository).1.is_empty()
}

/// `message` in the form of Conventional Commits, the commonest rule of a hook. `None` if it has that form.
pub(crate) fn conventional(message: &str) -> Option<String> {
    let mut letters = message.chars();
    let first = letters.next()?.to_lowercase();
    (!message.starts_with("feat: ")).then(|| format!("feat: {first}{}", letters.as_str()))
}

impl Checker {
    /// The message of a squashed merge, as the hooks accept it.
    pub(crate) fn hooked_squash(
        &mut self,
        identity: &Identity,
        parent: Oid,
        tree: &Snapshot,
        message: &str,
    ) -> Result<String> {
        let refusal = match self.hooks(identity, parent, tree, message)? {
            Hooked::Accepted(message, after) if after.id() == tree.id() => return Ok(message),
            Hooked::Accepted(..) => "The pre-commit hook changes the files.".to_owned(),
            Hooked::TreeRefused(output) => output,
            Hooked::MessageRefused(output) => match conventional(message) {
                Some(message) => return self.hooked_squash(identity, parent, tree, &message),
                None => output,
            },
        };
        let hint = "Nothing was changed. Merge without --squash, or run `git merge --squash` and write the message yourself.";
        Err(Error::new(
            crate::ErrorKind::Checks,
            format!("a commit hook refuses the squashed commit. {refusal}"),
            hint,
        ))
    }

    /// A hook that refuses a commit of nothing would refuse every candidate, and no model could help that.
    pub(crate) fn prove_hooks(
        &mut self,
        identity: &Identity,
        commit: Oid,
        tree: &Snapshot,
    ) -> Result<()> {
        let Hooked::TreeRefused(reason) =
            self.hooks(identity, commit, tree, "chore: try the hooks\n")?
        else {
            return Ok(());
        };
        let is_set_up = regex!(
            r"(?i)not found|\s/\S+: No such file|No such file.*['\x22]/|No module named|Read-only file system|Permission denied|resolve host|unable to access|unexpected error"
        );
        if !is_set_up.is_match(&reason) {
            self.executor
                .site
                .events
                .warn(format!("the pre-commit hook fails before any change, and each commit must pass it. {reason}"));
            return Ok(());
        }
        let hint = "Hooks run without a network. Install what they need first (`pre-commit install-hooks`), or list its folder under `readable` in ralph.toml.";
        Err(Error::setup(
            format!("the commit hooks cannot run in the sandbox. {reason}"),
            hint,
        ))
    }

    /// The pre-commit framework keeps each hook's environment in a store, and writes only to the store's index.
    fn lend_hook_store(&self, confinement: &mut Confinement) -> Result<()> {
        let (site, environment) = (&self.executor.site, &self.executor.site.environment);
        let cache = environment
            .variable("XDG_CACHE_HOME")
            .map_or_else(|| environment.home.join(".cache"), PathBuf::from);
        let store = environment
            .variable("PRE_COMMIT_HOME")
            .map_or_else(|| cache.join("pre-commit"), PathBuf::from);
        let own = site.temporary().join("pre-commit");
        if store.join("db.db").exists() {
            std::fs::create_dir_all(&own)
                .and_then(|()| std::fs::copy(store.join("db.db"), own.join("db.db")))
                .map_err(Error::at(&store))?;
            confinement.policy.set(&store, Access::Read);
            confinement.set("PRE_COMMIT_HOME", own);
        }
        Ok(())
    }

    pub(crate) fn hooks(
        &mut self,
        identity: &Identity,
        parent: Oid,
        tree: &Snapshot,
        message: &str,
    ) -> Result<Hooked> {
        let (folder, names) = installed(tree.repository());
        if names.is_empty() {
            return Ok(Hooked::Accepted(message.to_owned(), tree.clone()));
        }
        self.executor.enter(tree)?;
        let (site, mut confinement) = (&self.executor.site, self.executor.confinement.clone());
        // Husky's hooks call their neighbours one folder up.
        let beside = folder
            .parent()
            .filter(|_| folder.ends_with("_"))
            .unwrap_or(&folder);
        confinement.policy.set(beside, Access::Read);
        names
            .iter()
            .for_each(|name| confinement.policy.set(&folder.join(name), Access::Read));
        self.lend_hook_store(&mut confinement)?;
        // The framework's hook names the Python that installed it, wherever that is.
        let text = crate::read_text(&folder.join(names[0])).unwrap_or_default();
        let program = text
            .lines()
            .find_map(|line| line.strip_prefix("INSTALL_PYTHON="));
        let python =
            program.and_then(|program| Path::new(program.trim_matches('\'')).ancestors().nth(2));
        python
            .filter(|folder| folder.join("pyvenv.cfg").exists())
            .inspect(|folder| confinement.policy.set(folder, Access::Read));
        // Some hook managers do nothing on a build server.
        confinement.unset("CI");
        std::fs::write(site.temporary().join("message"), message)?;
        let quote = |path: &Path| shell_words::quote(&path.to_string_lossy()).into_owned();
        let mut script = git::stand_in(&mut confinement, parent, tree);
        script += &format!(
            "git config user.name {}\n",
            shell_words::quote(&identity.name)
        );
        script += &format!(
            "git config user.email {}\n",
            shell_words::quote(&identity.email)
        );
        for name in names {
            let (arguments, status) = if name == "pre-commit" {
                ("", 1)
            } else {
                (" \"$TMPDIR/message\"", 2)
            };
            script += &format!(
                "{}{arguments} || exit {status}\n",
                quote(&folder.join(name))
            );
        }
        let outcome = site.run(
            &confinement,
            self.executor.scratch.root(),
            &script,
            self.test_time(),
        )?;
        self.executor.scratch.touch();
        let mut changes = self.executor.scratch.changes(tree)?.changes;
        changes.retain(|path, _| tree.has(path));
        let after = tree.with(changes)?;
        Ok(match outcome.ending {
            Ending::Exited(2) => Hooked::MessageRefused(brief(&outcome.output)),
            // A formatter that changes files and then fails has said what it wants.
            ending if ending == Ending::Exited(0) || after.id() != tree.id() => Hooked::Accepted(
                self.executor.collect("message").map_or_else(
                    || message.to_owned(),
                    |bytes| String::from_utf8_lossy(&bytes).into_owned(),
                ),
                after,
            ),
            ending => Hooked::TreeRefused(format!(
                "The repository's pre-commit hook refused the change ({ending}):\n{}",
                brief(&outcome.output)
            )),
        })
    }
}
