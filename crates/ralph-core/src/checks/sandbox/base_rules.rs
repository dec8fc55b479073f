//! The rules that every job starts from: it can use the user's toolchains, and sees nothing else of the home folder.

use std::path::PathBuf;

use ralph_sandbox::{Access, Policy};

use super::confine::Confinement;
use super::folders::entries_in;
use super::programs;
use super::site::Site;
use crate::Environment;

/// Where toolchains live in the home folder.
const TOOLCHAIN_PATHS: &[&str] = &[
    ".cargo",
    ".rustup",
    ".pyenv",
    ".nvm",
    ".volta",
    ".asdf",
    ".fnm",
    ".bun",
    ".deno",
    ".rbenv",
    ".gem",
    ".sdkman",
    ".nix-profile",
    ".m2/repository",
    "go/pkg/mod",
    ".local/bin",
    ".local/lib",
    ".local/share/mise",
    ".local/share/uv",
    ".local/share/fnm",
    ".local/share/pnpm",
    ".config/mise",
    ".tool-versions",
    "Library/Python",
];

/// The user's variables that every job gets. If a value is an absolute path, that path is readable too.
const INHERITED_VARIABLES: &[&str] = &[
    "LANG",
    "LC_ALL",
    "TZ",
    "USER",
    "LOGNAME",
    "RUSTUP_TOOLCHAIN",
    "PYENV_VERSION",
    "GOROOT",
    "JAVA_HOME",
    "DEVELOPER_DIR",
    "SDKROOT",
    "NVM_DIR",
    "CONDA_PREFIX",
    "GEM_HOME",
    "DOTNET_ROOT",
];

const FIXED_VARIABLES: [(&str, &str); 9] = [
    ("CI", "1"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // Standard output and standard error then interleave as they do on a terminal.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONUTF8", "1"),
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("GOFLAGS", "-buildvcs=false"),
];

/// A folder that a tool looks for in the home folder, unless a variable names another place.
/// A job's home folder is empty, so the job gets that variable.
struct ToolHome {
    variable: &'static str,
    /// Relative to the home folder.
    default: &'static str,
}

impl ToolHome {
    const fn new(variable: &'static str, default: &'static str) -> Self {
        Self { variable, default }
    }

    fn path(&self, environment: &Environment) -> PathBuf {
        match environment.variable(self.variable) {
            Some(path) => PathBuf::from(path),
            None => environment.home.join(self.default),
        }
    }
}

const CARGO_HOME: ToolHome = ToolHome::new("CARGO_HOME", ".cargo");
const PLAYWRIGHT_BROWSERS: &str = if cfg!(target_os = "macos") {
    "Library/Caches/ms-playwright"
} else {
    ".cache/ms-playwright"
};
const TOOL_HOMES: [ToolHome; 10] = [
    CARGO_HOME,
    ToolHome::new("RUSTUP_HOME", ".rustup"),
    ToolHome::new("PYENV_ROOT", ".pyenv"),
    ToolHome::new("VOLTA_HOME", ".volta"),
    ToolHome::new("ASDF_DATA_DIR", ".asdf"),
    ToolHome::new("GOMODCACHE", "go/pkg/mod"),
    ToolHome::new("RBENV_ROOT", ".rbenv"),
    ToolHome::new("NUGET_PACKAGES", ".nuget/packages"),
    ToolHome::new("PLAYWRIGHT_BROWSERS_PATH", PLAYWRIGHT_BROWSERS),
    ToolHome::new("COREPACK_HOME", ".cache/node/corepack"),
];

pub(super) fn base_confinement(site: &Site) -> Confinement {
    let environment = &site.environment;
    let mut confinement = Confinement::new(base_policy(site), site.sandbox.backend);
    for name in INHERITED_VARIABLES {
        if let Some(value) = environment.variable(name) {
            confinement.set(name, value);
        }
    }
    for (name, value) in FIXED_VARIABLES {
        confinement.set(name, value);
    }
    for tool_home in TOOL_HOMES {
        let path = tool_home.path(environment);
        if path.exists() {
            confinement.set(tool_home.variable, path);
        }
    }
    let search_path = std::env::join_paths(search_path(environment));
    confinement.set("PATH", search_path.unwrap_or_default());
    confinement.set("PYTHONUSERBASE", python_user_base(environment));
    confinement.with_temporary(&site.temporary_folder())
}

/// For the same path, a later rule replaces an earlier one. So `site.hidden` overrides every other rule.
fn base_policy(site: &Site) -> Policy {
    let mut policy = Policy::new(&site.temporary_folder());
    for path in toolchain_paths(&site.environment) {
        policy.set(&path, Access::Read);
    }
    for path in private_paths(&site.environment) {
        policy.set(&path, Access::Hidden);
    }
    for path in &site.settings.readable {
        policy.set(path, Access::Read);
    }
    for path in &site.hidden {
        policy.set(path, Access::Hidden);
    }
    policy.network = site.sandbox.network;
    policy
}

/// What must be readable for the user's toolchains to run. No path contains the whole home folder.
fn toolchain_paths(environment: &Environment) -> Vec<PathBuf> {
    let home = &environment.home;
    let mut paths = Vec::from_iter(TOOLCHAIN_PATHS.iter().map(|path| home.join(path)));
    for folder in search_path(environment) {
        paths.extend(programs::paths_needed_by(&folder, home));
    }
    for name in INHERITED_VARIABLES {
        if let Some(path) = environment.variable(name).map(PathBuf::from)
            && path.is_absolute()
        {
            paths.push(path);
        }
    }
    paths.push(python_user_base(environment).join("lib"));
    paths.extend(TOOL_HOMES.iter().map(|tool| tool.path(environment)));
    paths.retain(|path| !home.starts_with(path));
    paths
}

/// What stays hidden even if it lies inside a toolchain.
fn private_paths(environment: &Environment) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for name in ["XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"] {
        paths.extend(environment.variable(name).map(PathBuf::from));
    }
    let cargo_home = CARGO_HOME.path(environment);
    paths.extend([
        environment.home.clone(),
        environment.data.clone(),
        cargo_home.join("credentials"),
        cargo_home.join("credentials.toml"),
    ]);
    paths
}

/// The absolute folders of the user's `PATH`. A relative folder would find the project's own programs.
fn search_path(environment: &Environment) -> Vec<PathBuf> {
    let list = environment.variable("PATH").unwrap_or("/usr/bin:/bin");
    std::env::split_paths(list)
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// Where `pip install --user` puts packages.
fn python_user_base(environment: &Environment) -> PathBuf {
    if let Some(path) = environment.variable("PYTHONUSERBASE") {
        return PathBuf::from(path);
    }
    // macOS has a folder for each version. The length is compared first, so that 3.12 comes after 3.9.
    let newest_on_macos = entries_in(&environment.home.join("Library/Python"))
        .map(|entry| entry.path())
        .max_by_key(|path| (path.as_os_str().len(), path.clone()));
    newest_on_macos.unwrap_or_else(|| environment.home.join(".local"))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn environment(home: &Path, variable: &str, value: &str) -> Environment {
        Environment {
            folder: home.to_owned(),
            home: home.to_owned(),
            data: home.join("data"),
            variables: [
                ("PATH".to_owned(), "/made-up/bin".to_owned()),
                (variable.to_owned(), value.to_owned()),
            ]
            .into(),
        }
    }

    #[test]
    fn a_variable_can_show_a_toolchain_but_never_the_whole_home_folder() {
        let table = [
            ("JAVA_HOME", "/made-up/home/jdk", true),
            ("CARGO_HOME", "/made-up/cargo", true),
            ("JAVA_HOME", "/made-up/home", false),
            ("PATH", "/made-up", false),
            ("PATH", "bin", false),
            ("UNKNOWN_HOME", "/made-up/tool", false),
        ];
        for (variable, value, expected) in table {
            let paths = toolchain_paths(&environment(Path::new("/made-up/home"), variable, value));
            assert_eq!(
                paths.contains(&value.into()),
                expected,
                "{variable}={value}"
            );
        }
    }

    #[test]
    fn the_newest_python_of_macos_has_the_users_packages() {
        let home = tempfile::tempdir().unwrap();
        let versions = home.path().join("Library/Python");
        for version in ["3.9", "3.12", "3.11"] {
            std::fs::create_dir_all(versions.join(version)).unwrap();
        }
        let environment = environment(home.path(), "LANG", "C");
        assert_eq!(python_user_base(&environment), versions.join("3.12"));
    }
}
