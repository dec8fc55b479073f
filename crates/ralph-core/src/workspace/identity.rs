//! The name and address that Ralph commits under, and whether it signs. All come from the user's git settings.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use git2::{Config, Oid, Repository, Signature};

use crate::{Environment, Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub name: String,
    pub email: String,
    signs_commits: bool,
}

impl Identity {
    /// Without a `repository`, only the user's global settings are read.
    pub(crate) fn from_git_settings(
        repository: Option<&Repository>,
        environment: &Environment,
    ) -> Result<Self> {
        let settings = GitSettings::open(repository, environment)?;
        let name = settings.text_or_override("user.name", "GIT_AUTHOR_NAME");
        let email = settings.text_or_override("user.email", "GIT_AUTHOR_EMAIL");
        let (Some(name), Some(email)) = (name, email) else {
            return Err(Error::setup(
                "git has no identity (user.name and user.email) to commit with",
                "Run `git config --global user.name \"Your Name\"` and `git config --global user.email you@example.com`.",
            ));
        };
        Ok(Self {
            name,
            email,
            signs_commits: settings.is_enabled("commit.gpgSign"),
        })
    }

    /// Makes a commit object. No branch moves.
    pub(crate) fn commit(
        &self,
        repository: &Repository,
        tree: Oid,
        parents: &[Oid],
        message: &str,
    ) -> Result<Oid> {
        if self.signs_commits {
            return signed_commit(repository, tree, parents, message);
        }
        let signature = Signature::now(&self.name, &self.email)?;
        let mut parent_commits = Vec::new();
        for parent in parents {
            parent_commits.push(repository.find_commit(*parent)?);
        }
        let parents: Vec<_> = parent_commits.iter().collect();
        let tree = repository.find_tree(tree)?;
        Ok(repository.commit(None, &signature, &signature, message, &tree, &parents)?)
    }

    /// Signs a throwaway commit, so that a locked key is found before the work starts.
    pub(crate) fn test_signing(&self, repository: &Repository) -> Result<()> {
        if self.signs_commits {
            let empty_tree = repository.treebuilder(None)?.write()?;
            signed_commit(repository, empty_tree, &[], "Test the signing key")?;
        }
        Ok(())
    }
}

/// Reads the user's git settings as the `git` command would, where libgit2 alone falls short.
struct GitSettings<'a> {
    environment: &'a Environment,
    /// In order of precedence: the first config that has a key wins.
    configs: Vec<Config>,
    /// Set if the settings use `includeIf "hasconfig:…"`. libgit2 skips those, so `git config` is asked first.
    needs_git_command: Option<&'a Repository>,
}

impl<'a> GitSettings<'a> {
    fn open(repository: Option<&'a Repository>, environment: &'a Environment) -> Result<Self> {
        let config = match repository {
            Some(repository) => repository.config()?,
            None => Config::open_default()?,
        };
        let has_skipped_include = config
            .entries(Some("^includeif\\.hasconfig:"))?
            .next()
            .is_some();
        let mut configs = vec![config];
        if let Some(path) = environment.variable("GIT_CONFIG_GLOBAL")
            && let Ok(global) = Config::open(Path::new(path))
        {
            configs.push(global);
        }
        Ok(Self {
            environment,
            configs,
            needs_git_command: if has_skipped_include {
                repository
            } else {
                None
            },
        })
    }

    /// The value of the environment's `variable`, or else of the setting `key`. A blank value counts as none.
    fn text_or_override(&self, key: &str, variable: &str) -> Option<String> {
        let value = match self.environment.variable(variable) {
            Some(value) => value.to_owned(),
            None => self.text(key)?,
        };
        (!value.trim().is_empty()).then_some(value)
    }

    fn text(&self, key: &str) -> Option<String> {
        let mut configs = self.configs.iter();
        self.ask_git_command(key)
            .or_else(|| configs.find_map(|config| config.get_string(key).ok()))
    }

    fn is_enabled(&self, key: &str) -> bool {
        let mut configs = self.configs.iter();
        self.ask_git_command(key).as_deref() == Some("true")
            || configs.find_map(|config| config.get_bool(key).ok()) == Some(true)
    }

    fn ask_git_command(&self, key: &str) -> Option<String> {
        let repository = self.needs_git_command?;
        #[expect(
            clippy::disallowed_methods,
            reason = "it only reads the user's settings"
        )]
        let output = Command::new("git")
            .arg("--git-dir")
            .arg(repository.path())
            .args(["config", "--get", key])
            .output()
            .ok()?;
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn signed_commit(
    repository: &Repository,
    tree: Oid,
    parents: &[Oid],
    message: &str,
) -> Result<Oid> {
    #[expect(
        clippy::disallowed_methods,
        reason = "only git knows every way to sign, and commit-tree runs no hook"
    )]
    let mut git = Command::new("git");
    git.arg("--git-dir")
        .arg(repository.path())
        .args(["commit-tree", "-S", &tree.to_string()]);
    for parent in parents {
        git.args(["-p", &parent.to_string()]);
    }
    let mut child = git
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(Error::at_path(Path::new("git")))?;
    if let Some(mut input) = child.stdin.take() {
        input.write_all(message.as_bytes())?;
    }
    let output = child.wait_with_output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::setup(
            format!("git could not sign a commit: {}", complaint.trim()),
            "Unlock your key in its agent, or set commit.gpgSign to false for this repository.",
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().parse()?)
}
