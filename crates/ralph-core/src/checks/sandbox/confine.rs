//! What a check may read, write and know.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use ralph_sandbox::{Access, Backend, Policy};

use super::programs;
use super::site::Site;
use crate::Environment;

/// The toolchains that live in the home folder.
const TOOLCHAINS: &str = ".cargo .rustup .pyenv .nvm .volta .asdf .fnm .bun .deno .rbenv .gem .sdkman .nix-profile .m2/repository go/pkg/mod \
    .local/bin .local/lib .local/share/mise .local/share/uv .local/share/fnm .local/share/pnpm .config/mise .tool-versions Library/Python";
const PASSED_ON: &str = "LANG LC_ALL TZ USER LOGNAME RUSTUP_TOOLCHAIN PYENV_VERSION GOROOT JAVA_HOME DEVELOPER_DIR SDKROOT NVM_DIR CONDA_PREFIX GEM_HOME DOTNET_ROOT";
/// Tools that look under the home folder unless a variable says where they live.
const HOMES: [(&str, &str); 10] = [
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("GOMODCACHE", "go/pkg/mod"),
    ("RBENV_ROOT", ".rbenv"),
    ("NUGET_PACKAGES", ".nuget/packages"),
    (
        "PLAYWRIGHT_BROWSERS_PATH",
        if cfg!(target_os = "macos") {
            "Library/Caches/ms-playwright"
        } else {
            ".cache/ms-playwright"
        },
    ),
    ("COREPACK_HOME", ".cache/node/corepack"),
];
/// Java prints this whenever that variable is set.
const JAVAS_NOTICE: &str = "Picked up JAVA_TOOL_OPTIONS: ";
const FIXED: [(&str, &str); 9] = [
    ("CI", "1"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // Standard output and error then interleave as they do on a terminal.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONUTF8", "1"),
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("GOFLAGS", "-buildvcs=false"),
];

/// Where `pip install --user` puts packages. On macOS each version has a folder, and the newest is taken.
fn python_user_base(environment: &Environment) -> PathBuf {
    let versions = environment
        .home
        .join("Library/Python")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let newest = versions
        .map(|entry| entry.path())
        .max_by_key(|path| (path.as_os_str().len(), path.clone()));
    environment
        .variable("PYTHONUSERBASE")
        .map(PathBuf::from)
        .or(newest)
        .unwrap_or_else(|| environment.home.join(".local"))
}

#[derive(Clone)]
pub(crate) struct Confinement {
    pub policy: Policy,
    backend: Backend,
    /// Ralph's and the user's. The sandbox's launcher gets them too.
    variables: Vec<(OsString, OsString)>,
    /// Those that the project has a say in. They are set inside the sandbox.
    exports: Vec<(OsString, OsString)>,
}

impl Confinement {
    /// What the site hides wins over everything that toolchains need.
    pub(crate) fn new(site: &Site) -> Self {
        let environment = &site.environment;
        let home = &environment.home;
        let mut policy = Policy::new(&site.temporary());
        let search_path =
            std::env::split_paths(environment.variable("PATH").unwrap_or("/usr/bin:/bin"));
        let search_path: Vec<PathBuf> = search_path.filter(|folder| folder.is_absolute()).collect();
        let homes = HOMES.map(|(name, usual)| {
            (
                name,
                environment
                    .variable(name)
                    .map_or_else(|| home.join(usual), PathBuf::from),
            )
        });
        let named = PASSED_ON
            .split(' ')
            .filter_map(|name| environment.variable(name))
            .map(PathBuf::from);
        let readable = TOOLCHAINS
            .split_whitespace()
            .map(|path| home.join(path))
            .chain(
                search_path
                    .iter()
                    .flat_map(|folder| programs::needs(folder, home)),
            )
            .chain(named.filter(|path| path.is_absolute()))
            .chain([python_user_base(environment).join("lib")])
            .chain(homes.iter().map(|(_, path)| path.clone()));
        for path in readable.filter(|path| !home.starts_with(path)) {
            policy.set(&path, Access::Read);
        }
        // These stay hidden even where they lie inside a toolchain.
        let private = ["XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"]
            .iter()
            .filter_map(|name| environment.variable(name));
        let credentials = ["credentials", "credentials.toml"].map(|name| homes[0].1.join(name));
        for path in private
            .map(PathBuf::from)
            .chain([home.clone(), environment.data.clone()])
            .chain(credentials)
        {
            policy.set(&path, Access::Hidden);
        }
        for path in &site.settings.readable {
            policy.set(path, Access::Read);
        }
        for path in &site.hidden {
            policy.set(path, Access::Hidden);
        }
        policy.network = site.sandbox.network;

        let mut confinement = Self {
            policy,
            backend: site.sandbox.backend,
            variables: Vec::new(),
            exports: Vec::new(),
        };
        PASSED_ON
            .split(' ')
            .filter_map(|name| Some((name, environment.variable(name)?)))
            .chain(FIXED)
            .for_each(|(name, value)| confinement.set(name, value));
        homes
            .into_iter()
            .filter(|(_, path)| path.exists())
            .for_each(|(name, path)| confinement.set(name, path));
        confinement.set(
            "PATH",
            std::env::join_paths(search_path).unwrap_or_default(),
        );
        confinement.set("PYTHONUSERBASE", python_user_base(environment));
        confinement.with_temporary(&site.temporary())
    }

    pub(crate) fn with_temporary(&self, temporary: &Path) -> Self {
        let mut confinement = Self {
            policy: self.policy.with_temporary(temporary),
            ..self.clone()
        };
        confinement.set("HOME", temporary);
        // Apple's `python3`, `git` and `cc` print a warning when they cannot write this cache.
        confinement.set("xcrun_db", temporary.join("xcrun_db"));
        // On macOS, Chrome and the system's libraries heed neither `TMPDIR` nor `HOME`.
        if cfg!(target_os = "macos") {
            confinement.set("MAC_CHROMIUM_TMPDIR", temporary);
            confinement.set("CFFIXED_USER_HOME", temporary);
        }
        // Java heeds no `TMPDIR`, and only bubblewrap can give it a `/tmp`.
        let java = format!("-Djava.io.tmpdir=\"{}\"", temporary.display());
        match self.backend {
            Backend::Landlock => confinement.set("JAVA_TOOL_OPTIONS", java),
            // Java would call `::ffff:127.0.0.1`, which no Seatbelt rule can name.
            Backend::Seatbelt => confinement.set(
                "JAVA_TOOL_OPTIONS",
                java + " -Djava.net.preferIPv4Stack=true",
            ),
            Backend::Bubblewrap | Backend::Unconfined => {}
        }
        confinement
    }

    /// A job's output without what only these variables made it print.
    pub(crate) fn cleaned(&self, mut output: String) -> String {
        if let Some(options) = self.value("JAVA_TOOL_OPTIONS") {
            output = output.replace(&format!("{JAVAS_NOTICE}{}\n", options.display()), "");
        }
        output
    }

    pub(crate) fn variables(&self) -> &[(OsString, OsString)] {
        &self.variables
    }

    pub(crate) fn exports(&self) -> &[(OsString, OsString)] {
        &self.exports
    }

    /// What a job's script finds in this variable.
    pub(crate) fn value(&self, name: &str) -> Option<&OsStr> {
        let mut all = self.exports.iter().chain(&self.variables);
        let (_, value) = all.find(|(known, _)| known == name)?;
        Some(value)
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(name);
        self.variables.push((name.into(), value.into()));
    }

    pub(crate) fn export(&mut self, name: &str, value: impl Into<OsString>) {
        self.exports.retain(|(known, _)| known != name);
        self.exports.push((name.into(), value.into()));
    }

    pub(crate) fn unset(&mut self, name: &str) {
        self.variables.retain(|(known, _)| known != name);
        self.exports.retain(|(known, _)| known != name);
    }

    /// Puts `folder` first in a list such as `PATH`. A package's programs may be there, so the launcher never looks in it.
    pub(crate) fn prepend(&mut self, name: &str, folder: &Path) {
        let mut list = folder.as_os_str().to_owned();
        if let Some(rest) = self.value(name) {
            list.extend([":".as_ref(), rest]);
        }
        self.export(name, list);
    }
}
