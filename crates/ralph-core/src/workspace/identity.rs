//! Who commits, and whether they sign.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use git2::{Config, Oid, Repository, Signature};

use crate::{Environment, Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub name: String,
    pub email: String,
    signs: bool,
}

fn ask_git(repository: &Repository, key: &str) -> Option<String> {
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
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Identity {
    pub(crate) fn find(repository: Option<&Repository>, environment: &Environment) -> Result<Self> {
        let mut configs = vec![repository.map_or_else(Config::open_default, Repository::config)?];
        configs.extend(
            environment
                .variable("GIT_CONFIG_GLOBAL")
                .and_then(|path| Config::open(Path::new(path)).ok()),
        );
        // libgit2 skips `includeIf "hasconfig:…"`, and would commit under the wrong name.
        let has_condition = configs[0]
            .entries(Some("^includeif\\.hasconfig:"))?
            .next()
            .is_some();
        let from_git = |key: &str| {
            repository
                .filter(|_| has_condition)
                .and_then(|repository| ask_git(repository, key))
        };
        let find = |variable: &str, key: &str| {
            let configured = || {
                from_git(key).or_else(|| {
                    configs
                        .iter()
                        .find_map(|config| config.get_string(key).ok())
                })
            };
            environment
                .variable(variable)
                .map(str::to_owned)
                .or_else(configured)
                .filter(|value| !value.trim().is_empty())
        };
        let (Some(name), Some(email)) = (
            find("GIT_AUTHOR_NAME", "user.name"),
            find("GIT_AUTHOR_EMAIL", "user.email"),
        ) else {
            let hint = "Run `git config --global user.name \"Your Name\"` and `git config --global user.email you@example.com`.";
            return Err(Error::setup(
                "git has no identity (user.name and user.email) to commit with",
                hint,
            ));
        };
        Ok(Self {
            name,
            email,
            signs: from_git("commit.gpgSign").is_some_and(|signs| signs == "true")
                || configs
                    .iter()
                    .find_map(|config| config.get_bool("commit.gpgSign").ok())
                    .unwrap_or(false),
        })
    }

    /// Makes a commit object; no branch moves.
    pub(crate) fn commit(
        &self,
        repository: &Repository,
        tree: Oid,
        parents: &[Oid],
        message: &str,
    ) -> Result<Oid> {
        if self.signs {
            return self.signed_commit(repository, tree, parents, message);
        }
        let signature = Signature::now(&self.name, &self.email)?;
        let parents = parents
            .iter()
            .map(|parent| repository.find_commit(*parent))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(repository.commit(
            None,
            &signature,
            &signature,
            message,
            &repository.find_tree(tree)?,
            &parents.iter().collect::<Vec<_>>(),
        )?)
    }

    /// A key that cannot sign is better found before the first hour of work than after it.
    pub(crate) fn prove_signing(&self, repository: &Repository) -> Result<()> {
        if self.signs {
            self.signed_commit(
                repository,
                repository.treebuilder(None)?.write()?,
                &[],
                "Test the signing key",
            )?;
        }
        Ok(())
    }

    fn signed_commit(
        &self,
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
        git.args(
            parents
                .iter()
                .flat_map(|parent| ["-p".to_owned(), parent.to_string()]),
        );
        let mut child = git
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(Error::at(Path::new("git")))?;
        child
            .stdin
            .take()
            .map(|mut input| input.write_all(message.as_bytes()))
            .transpose()?;
        let output = child.wait_with_output()?;
        if !output.status.success() {
            let message = format!(
                "git could not sign a commit: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            return Err(Error::setup(
                message,
                "Unlock your key in its agent, or set commit.gpgSign to false for this repository.",
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().parse()?)
    }
}
