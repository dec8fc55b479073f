//! Runs the repository's commit hooks. A hook may run the model's code, so hooks run in the sandbox,
//! with a stand-in for the git folder.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use git2::{Oid, Repository};
use ralph_sandbox::{Access, Ending};

use super::sandbox::confine::Confinement;
use super::sandbox::git;
use super::{Checker, Site};
use crate::code::output::condense;
use crate::text::regex;
use crate::workspace::{Identity, Snapshot};
use crate::{Error, ErrorKind, Result};

/// In the order in which git runs them.
const COMMIT_HOOKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
/// The exit statuses by which the script tells which kind of hook refused.
const TREE_REFUSED: i32 = 1;
const MESSAGE_REFUSED: i32 = 2;

pub(crate) enum HookOutcome {
    /// The hooks may have changed both the message and the tree.
    Accepted {
        message: String,
        tree: Snapshot,
    },
    TreeRefused(String),
    MessageRefused(String),
}

/// The commit hooks that a repository has.
struct InstalledHooks {
    folder: PathBuf,
    names: Vec<&'static str>,
}

impl InstalledHooks {
    fn find(repository: &Repository) -> Self {
        let configured = repository
            .config()
            .and_then(|config| config.get_path("core.hooksPath"));
        let folder = match configured {
            Ok(path) => repository.workdir().unwrap_or(repository.path()).join(path),
            Err(_) => repository.commondir().join("hooks"),
        };
        let mut names = COMMIT_HOOKS.to_vec();
        names.retain(|name| is_executable(&folder.join(name)));
        Self { folder, names }
    }

    /// Lets a job read the hooks, and what the usual hook managers need.
    fn allow_in(&self, confinement: &mut Confinement, site: &Site) -> Result<()> {
        // Husky's hooks are in `.husky/_`, and call the scripts one folder up.
        let readable = match self.folder.parent() {
            Some(parent) if self.folder.ends_with("_") => parent,
            _ => &self.folder,
        };
        confinement.policy.set(readable, Access::Read);
        for name in &self.names {
            confinement
                .policy
                .set(&self.folder.join(name), Access::Read);
        }
        allow_pre_commit_store(confinement, site)?;
        if let Some(environment) = self.pre_commit_environment() {
            confinement.policy.set(&environment, Access::Read);
        }
        // Some hook managers do nothing when `CI` is set.
        confinement.unset("CI");
        Ok(())
    }

    /// The virtual environment of the Python that installed the pre-commit framework. Its hook names that Python.
    fn pre_commit_environment(&self) -> Option<PathBuf> {
        let script = crate::read_text(&self.folder.join(self.names.first()?)).ok()?;
        let python = script
            .lines()
            .find_map(|line| line.strip_prefix("INSTALL_PYTHON="))?;
        let folder = Path::new(python.trim_matches('\'')).ancestors().nth(2)?;
        let is_virtual = folder.join("pyvenv.cfg").exists();
        is_virtual.then(|| folder.to_owned())
    }

    /// A script that runs each hook as git would, with the message in `$TMPDIR/message`.
    fn script(&self, identity: &Identity) -> String {
        let mut script = format!(
            "git config user.name {}\ngit config user.email {}\n",
            shell_words::quote(&identity.name),
            shell_words::quote(&identity.email)
        );
        for name in &self.names {
            let path = self.folder.join(name);
            let hook = shell_words::quote(&path.to_string_lossy()).into_owned();
            script += &match *name {
                "pre-commit" => format!("{hook} || exit {TREE_REFUSED}\n"),
                _ => format!("{hook} \"$TMPDIR/message\" || exit {MESSAGE_REFUSED}\n"),
            };
        }
        script
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

/// The pre-commit framework keeps each hook's environment in a store. It writes only to the store's index,
/// so the job gets a copy of the index.
fn allow_pre_commit_store(confinement: &mut Confinement, site: &Site) -> Result<()> {
    let environment = &site.environment;
    let cache = environment
        .variable("XDG_CACHE_HOME")
        .map_or_else(|| environment.home.join(".cache"), PathBuf::from);
    let store = environment
        .variable("PRE_COMMIT_HOME")
        .map_or_else(|| cache.join("pre-commit"), PathBuf::from);
    let index = store.join("db.db");
    if index.exists() {
        let copy = site.temporary_folder().join("pre-commit");
        std::fs::create_dir_all(&copy).map_err(Error::at_path(&store))?;
        std::fs::copy(index, copy.join("db.db")).map_err(Error::at_path(&store))?;
        confinement.policy.set(&store, Access::Read);
        confinement.set("PRE_COMMIT_HOME", copy);
    }
    Ok(())
}

pub(crate) fn has_hooks(repository: &Repository) -> bool {
    !InstalledHooks::find(repository).names.is_empty()
}

/// Runs the hooks as if `tree` were being committed on `parent`.
pub(crate) fn run(
    checker: &mut Checker,
    identity: &Identity,
    parent: Oid,
    tree: &Snapshot,
    message: &str,
) -> Result<HookOutcome> {
    let hooks = InstalledHooks::find(tree.repository());
    if hooks.names.is_empty() {
        return Ok(HookOutcome::Accepted {
            message: message.to_owned(),
            tree: tree.clone(),
        });
    }
    let executor = &mut checker.executor;
    executor.enter(tree)?;
    let site = &executor.site;
    let mut confinement = executor.confinement.clone();
    hooks.allow_in(&mut confinement, site)?;
    std::fs::write(site.temporary_folder().join("message"), message)?;
    let script =
        git::throwaway_repository_script(&mut confinement, parent, tree) + &hooks.script(identity);
    let time = site.settings.test_time;
    let outcome = site.run(&confinement, executor.scratch.root(), &script, time)?;

    executor.scratch.record_job();
    let mut changes = executor.scratch.read_changes(tree)?.changes;
    changes.retain(|path, _| tree.has(path));
    let new_tree = tree.with_changes(changes)?;
    if outcome.ending == Ending::Exited(MESSAGE_REFUSED) {
        return Ok(HookOutcome::MessageRefused(condense(&outcome.output)));
    }
    // A formatter often changes files and then fails. Its changes are taken.
    if outcome.ending != Ending::Exited(0) && new_tree.id() == tree.id() {
        return Ok(HookOutcome::TreeRefused(format!(
            "The repository's pre-commit hook refused the change ({}):\n{}",
            outcome.ending,
            condense(&outcome.output)
        )));
    }
    let message = match executor.read_temporary_file("message") {
        Some(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        None => message.to_owned(),
    };
    Ok(HookOutcome::Accepted {
        message,
        tree: new_tree,
    })
}

/// `message` in the form of Conventional Commits, which is what most hooks demand. `None` if it has that form already.
pub(crate) fn to_conventional(message: &str) -> Option<String> {
    if message.starts_with("feat: ") {
        return None;
    }
    let mut letters = message.chars();
    let first = letters.next()?.to_lowercase();
    Some(format!("feat: {first}{}", letters.as_str()))
}

/// Runs the hooks on a squashed merge, and returns the message that they accept.
pub(crate) fn run_on_squash(
    checker: &mut Checker,
    identity: &Identity,
    parent: Oid,
    squashed: &Snapshot,
    message: &str,
) -> Result<String> {
    let refusal = match run(checker, identity, parent, squashed, message)? {
        HookOutcome::Accepted { message, tree } if tree.id() == squashed.id() => {
            return Ok(message);
        }
        HookOutcome::Accepted { .. } => "The pre-commit hook changes the files.".to_owned(),
        HookOutcome::TreeRefused(output) => output,
        HookOutcome::MessageRefused(output) => match to_conventional(message) {
            Some(message) => return run_on_squash(checker, identity, parent, squashed, &message),
            None => output,
        },
    };
    Err(Error::new(
        ErrorKind::Checks,
        format!("a commit hook refuses the squashed commit. {refusal}"),
        "Nothing was changed. Merge without --squash, or run `git merge --squash` and write the message yourself.",
    ))
}

/// Tries the hooks on a commit that changes nothing. Fails if they cannot run in the sandbox, since they
/// would then refuse every candidate.
pub(crate) fn require_working(
    checker: &mut Checker,
    identity: &Identity,
    commit: Oid,
    tree: &Snapshot,
) -> Result<()> {
    let outcome = run(checker, identity, commit, tree, "chore: try the hooks\n")?;
    let HookOutcome::TreeRefused(reason) = outcome else {
        return Ok(());
    };
    if is_caused_by_the_sandbox(&reason) {
        return Err(Error::setup(
            format!("the commit hooks cannot run in the sandbox. {reason}"),
            "Hooks run without a network. Install what they need first (`pre-commit install-hooks`), or list its folder under `readable` in ralph.toml.",
        ));
    }
    checker.events().warn(format!(
        "the pre-commit hook fails before any change, and each commit must pass it. {reason}"
    ));
    Ok(())
}

/// Whether a hook's output reports a missing program, file, permission or network.
fn is_caused_by_the_sandbox(output: &str) -> bool {
    regex!(
        r"(?i)not found|\s/\S+: No such file|No such file.*['\x22]/|No module named|Read-only file system|Permission denied|resolve host|unable to access|unexpected error"
    )
    .is_match(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_made_conventional_once() {
        let table = [
            ("Add half", Some("feat: add half")),
            ("feat: add half", None),
            ("", None),
        ];
        for (message, expected) in table {
            assert_eq!(to_conventional(message).as_deref(), expected);
        }
    }

    #[test]
    fn a_hook_that_cannot_run_is_told_from_one_that_objects() {
        let table = [
            ("ruff: command not found", true),
            ("Could not resolve host: github.com", true),
            ("calc.py:1: line too long", false),
        ];
        for (output, expected) in table {
            assert_eq!(is_caused_by_the_sandbox(output), expected, "{output}");
        }
    }
}
