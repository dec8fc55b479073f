//! What the user's shell has and the sandbox has not, and whether an error looks like the lack of it.
//! This is a guess. It adds hints and can keep a run from `done`, and grants nothing.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use git2::{Repository, Status, StatusOptions};
use ralph_sandbox::{Backend, Network};

use super::site::{Place, Site};
use crate::paths::{is_code, is_dependency};
use crate::text::{file_name, has_word, holds_any, regex, stem};

const MOST_LINES_TRIED: usize = 100;
const SET_BY_ANY_SHELL: [&str; 5] = ["PWD", "OLDPWD", "SHLVL", "SHELL", "TMPDIR"];
const ENV_FILES: [&str; 3] = [".env", ".env.test", ".env.local"];
/// How systems and runtimes say that a file cannot be had.
const NO_FILE: [&str; 14] = [
    "no such file",
    "enoent",
    "not found",
    "no module named",
    "cannot find",
    "cannot import",
    "cannot open",
    "can't open",
    "cannot access",
    "failed to resolve",
    "does not exist",
    "permission denied",
    "eacces",
    "not permitted",
];
const NO_SERVER: [&str; 5] = [
    "connection refused",
    "econnrefused",
    "could not connect",
    "can't connect",
    "connection to server",
];
const NO_INTERNET: [&str; 9] = [
    "failure in name resolution",
    "name or service not known",
    "nodename nor servname",
    "network is unreachable",
    "could not resolve host",
    "getaddrinfo",
    "no such host",
    "unknownhostexception",
    "failed to lookup address",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Lack {
    Variable(String),
    Ignored(String),
    Uncommitted(String),
    Hidden(PathBuf),
    Server(Option<u16>),
    Loopback,
    Internet,
}

/// The cause, and the setting that would mend it.
impl std::fmt::Display for Lack {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Variable(name) => write!(
                out,
                "Checks do not get your variable {name}. Set it under `env` in ralph.toml, or list it under `pass_env`."
            ),
            Self::Ignored(path) => write!(
                out,
                "{path} is ignored by git, so checks do not have it. Set `setup` in ralph.toml to the command that makes it, or, if none does, list it in .worktreeinclude."
            ),
            Self::Uncommitted(path) => write!(out, "{path} is not committed. Commit it."),
            Self::Hidden(path) => write!(
                out,
                "{} is hidden from the sandbox. To show it, list it under `readable` in ralph.toml, and run `ralph trust`.",
                path.display()
            ),
            Self::Server(port) => write!(
                out,
                "No server answers{} in the sandbox. Start one with `services` in ralph.toml, or open yours with `host_ports`.",
                port.map(|port| format!(" on port {port}")).unwrap_or_default()
            ),
            Self::Loopback => out.write_str(
                "This sandbox allows no sockets. `ralph doctor` gives the commands that mend it.",
            ),
            Self::Internet => out.write_str(
                "Checks reach no other host. With `services` and `env` in ralph.toml, a test can use a server on localhost.",
            ),
        }
    }
}

pub(crate) struct Withheld {
    checkout: PathBuf,
    hidden: Vec<PathBuf>,
    /// The names of the user's variables.
    variables: Vec<String>,
    /// The variables in the checkout's uncommitted `.env` files, each with its file.
    in_env_files: Vec<(String, &'static str)>,
    /// The checkout's files and folders that git does not track. Listing them takes a walk.
    untracked: OnceLock<Vec<Untracked>>,
}

struct Untracked {
    /// From the project's folder. That of a folder ends in `/`.
    path: String,
    is_ignored: bool,
}

impl Withheld {
    pub(crate) fn at(site: &Site) -> Self {
        let mut variables = Vec::from_iter(site.environment.variables.keys().cloned());
        variables.retain(|name| {
            name.len() > 2
                && !name.contains(char::is_lowercase)
                && !name.starts_with("RALPH_")
                && !SET_BY_ANY_SHELL.contains(&name.as_str())
        });
        let mut in_env_files = Vec::new();
        for file in ENV_FILES
            .into_iter()
            .filter(|file| !site.users_tree.has(file))
        {
            let text = crate::read_text(&site.checkout.join(file)).unwrap_or_default();
            let names = regex!(r"(?m)^(?:export +)?([A-Z]\w{2,}) *=").captures_iter(&text);
            in_env_files.extend(names.map(|found| (found[1].to_owned(), file)));
        }
        Self {
            in_env_files,
            checkout: site.checkout.clone(),
            hidden: site.hidden.clone(),
            variables,
            untracked: OnceLock::new(),
        }
    }

    /// What a test with this error seems to lack.
    pub(crate) fn lack_in(&self, error: &str, place: &Place) -> Option<Lack> {
        self.socket_or_file(error, place)
            .or_else(|| self.variable(place, &|name| has_word(error, name)))
            .or_else(|| lack_of_a_peer(error))
    }

    /// The same for the reason of a skip, which may name a file in any words.
    pub(crate) fn lack_in_reason(&self, reason: &str, place: &Place) -> Option<Lack> {
        let mut paths = paths_in(reason.lines().next()?);
        paths
            .find_map(|path| self.left_out(path, place.folder))
            .or_else(|| self.lack_in(reason, place))
    }

    /// The same for any job. Its other errors are as likely to be faults of the code.
    pub(crate) fn hint_for(&self, output: &str, place: &Place) -> Option<Lack> {
        self.socket_or_file(output, place)
            .filter(|lack| !matches!(lack, Lack::Uncommitted(_)))
    }

    /// A variable of the user's that `source` seems to read, and that checks do not get.
    pub(crate) fn variable_read_in(&self, source: &str, place: &Place) -> Option<Lack> {
        self.variable(place, &|name| reads_variable(source, name))
    }

    fn variable(&self, place: &Place, is_named: &dyn Fn(&str) -> bool) -> Option<Lack> {
        let is_lacked = |name: &str| place.confinement.value(name).is_none() && is_named(name);
        if let Some(name) = self.variables.iter().find(|name| is_lacked(name)) {
            return Some(Lack::Variable(name.clone()));
        }
        let mut in_files = self.in_env_files.iter();
        let (_, file) =
            in_files.find(|(name, file)| is_lacked(name) && !place.folder.join(file).exists())?;
        Some(Lack::Ignored((*file).to_owned()))
    }

    fn socket_or_file(&self, error: &str, place: &Place) -> Option<Lack> {
        if place.confinement.policy.network == Network::Closed
            && holds_any(error, &["socket", "listen", "bind", "connect"])
            && holds_any(error, &["not permitted", "eperm"])
        {
            return Some(Lack::Loopback);
        }
        let complaints = error.lines().filter(|line| holds_any(line, &NO_FILE));
        complaints
            .take(MOST_LINES_TRIED)
            .flat_map(paths_in)
            .find_map(|path| {
                if path.starts_with('/') {
                    hidden(Path::new(path), place)
                } else {
                    self.left_out(path, place.folder)
                }
            })
    }

    /// The file of the checkout's that `named` may mean, if `copy` lacks it.
    fn left_out(&self, named: &str, copy: &Path) -> Option<Lack> {
        let untracked = self
            .untracked
            .get_or_init(|| untracked_in(&self.checkout).unwrap_or_default());
        let found = untracked.iter().find(|one| {
            may_mean(named, &one.path)
                && !copy.join(&one.path).exists()
                && !self.hidden.contains(&self.checkout.join(&one.path))
        })?;
        Some(if found.is_ignored {
            Lack::Ignored(found.path.clone())
        } else {
            Lack::Uncommitted(found.path.clone())
        })
    }
}

fn untracked_in(checkout: &Path) -> Option<Vec<Untracked>> {
    let repository = Repository::discover(checkout).ok()?;
    let root = repository.workdir()?.canonicalize().ok()?;
    let prefix = checkout.strip_prefix(root).ok()?.join("");
    let mut options = StatusOptions::new();
    options
        .include_untracked(true)
        .include_ignored(true)
        .exclude_submodules(true)
        .update_index(false);
    let statuses = repository.statuses(Some(&mut options)).ok()?;
    let untracked = |entry: git2::StatusEntry| {
        let path = entry.path().ok()?.strip_prefix(prefix.to_str()?)?;
        let counts = entry.status().intersects(Status::WT_NEW | Status::IGNORED);
        (counts && !is_dependency(path)).then(|| Untracked {
            path: path.to_owned(),
            is_ignored: entry.status().is_ignored(),
        })
    };
    Some(statuses.iter().filter_map(untracked).collect())
}

fn hidden(path: &Path, place: &Place) -> Option<Lack> {
    let real = path.canonicalize().ok()?;
    let is_hidden = place.backend != Backend::Unconfined
        && place.confinement.policy.hides_all_of(&real)
        && !real.starts_with("/dev")
        && !real.starts_with("/proc");
    is_hidden.then(|| Lack::Hidden(path.to_owned()))
}

/// The words of a line that may be paths or modules: those in quotes, and those with a dot or a slash.
fn paths_in(line: &str) -> impl Iterator<Item = &str> {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    line.split(|letter: char| letter.is_whitespace() || ":,()".contains(letter))
        .map(|word| word.trim_end_matches('.').trim_start_matches("//"))
        .filter(|word| word.starts_with(QUOTES) || word.contains(['.', '/']))
        .map(|word| word.trim_matches(QUOTES))
}

/// Whether a path or module in an error may be the untracked `entry`, or be inside it.
fn may_mean(named: &str, entry: &str) -> bool {
    let mut parts = named.split(['/', '.']);
    match entry.strip_suffix('/') {
        Some(folder) => {
            let name = file_name(folder);
            parts.any(|part| part == name) || named.split('/').any(|part| part == name)
        }
        None if is_code(entry) && parts.any(|part| part == stem(entry)) => !stem(entry).is_empty(),
        None => file_name(named) == file_name(entry),
    }
}

fn lack_of_a_peer(error: &str) -> Option<Lack> {
    if holds_any(error, &NO_INTERNET) {
        return Some(Lack::Internet);
    }
    let port = regex!(r"(?:\bport[ =]|localhost:|127\.0\.0\.1:|::1\]?:|PGSQL\.)(\d{2,5})\b")
        .captures(error)
        .and_then(|found| found[1].parse().ok());
    holds_any(error, &NO_SERVER).then_some(Lack::Server(port))
}

fn reads_variable(source: &str, name: &str) -> bool {
    source.match_indices(name).any(|(at, _)| {
        let goes_on = |letter: char| letter.is_alphanumeric() || letter == '_';
        ["'", "\"", "$", "${", "env."]
            .iter()
            .any(|start| source[..at].ends_with(start))
            && !source[at + name.len()..].starts_with(goes_on)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_an_untracked_file_by_its_path_or_its_module() {
        let table = [
            (
                "No module named 'pkg._version'",
                "src/pkg/_version.py",
                true,
            ),
            (
                "Cannot find module 'node_modules/a/dist/x.js'.",
                "packages/a/dist/",
                true,
            ),
            ("Cannot find module './generated'", "lib/generated.ts", true),
            ("open .env: no such file", ".env", true),
            ("No module named 'calc'", "calc.log", false),
            ("the build was not found", "build/", false),
        ];
        for (line, entry, is_meant) in table {
            let found = paths_in(line).any(|named| may_mean(named, entry));
            assert_eq!(found, is_meant, "{line}");
        }
    }

    #[test]
    fn a_refused_connection_is_told_from_a_missing_internet() {
        let table = [
            (
                "connect ECONNREFUSED 127.0.0.1:6379",
                Some(Lack::Server(Some(6379))),
            ),
            (
                "connection to server at \"localhost\" (::1), port 5432 failed",
                Some(Lack::Server(Some(5432))),
            ),
            ("[Errno 111] Connection refused", Some(Lack::Server(None))),
            ("getaddrinfo EAI_AGAIN db", Some(Lack::Internet)),
            ("AssertionError: port 80 != port 81", None),
        ];
        for (error, lack) in table {
            assert_eq!(lack_of_a_peer(error), lack, "{error}");
        }
    }

    #[test]
    fn a_variable_is_read_by_its_whole_name() {
        let table = [
            ("os.environ.get('SHOP')", true),
            ("process.env.SHOP;", true),
            ("settings.SHOP", false),
            ("os.environ['SHOP_DB']", false),
        ];
        for (source, is_read) in table {
            assert_eq!(reads_variable(source, "SHOP"), is_read, "{source}");
        }
    }
}
