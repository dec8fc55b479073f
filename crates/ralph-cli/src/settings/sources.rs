//! The places that settings come from, apart from flags, and the rules that depend on the place.

use std::path::PathBuf;

use ralph_core::{Credential, Project, Result};
use ralph_model::Address;

use super::raw::{RawSettings, Setting};

pub(super) struct Sources {
    variables: RawSettings,
    /// From `ralph.toml`. Anyone who can commit may have written it.
    pub project_file: RawSettings,
    /// From `~/.config/ralph/config.toml`.
    user_file: RawSettings,
}

impl Sources {
    pub(super) fn read(project: &Project) -> Result<Self> {
        let environment = project.environment();
        let config_home = match environment.variable("XDG_CONFIG_HOME") {
            Some(folder) => PathBuf::from(folder),
            None => environment.home.join(".config"),
        };
        Ok(Self {
            variables: RawSettings::from_variables(environment),
            user_file: RawSettings::from_files(&[config_home.join("ralph/config.toml")])?,
            project_file: RawSettings::from_files(&project.settings_files())?,
        })
    }

    pub(super) fn merged(&self) -> RawSettings {
        self.variables.or(&self.project_file).or(&self.user_file)
    }

    /// The API key, and the servers that may get it. A project must not be able to send the key to a server of its own.
    pub(super) fn credential(&self, flag_servers: &[String]) -> Option<Credential> {
        let key = self.merged().text(Setting::ApiKey)?.into();
        let user_file_servers = servers_in(&self.user_file);
        let is_key_from_user_file = self.variables.text(Setting::ApiKey).is_none();
        if is_key_from_user_file && !user_file_servers.is_empty() {
            return Some(Credential::For(key, user_file_servers));
        }
        let named_by_user = [
            valid_addresses(flag_servers.iter().map(String::as_str)),
            servers_in(&self.variables),
            user_file_servers,
        ]
        .concat();
        let mut named_only_by_project = servers_in(&self.project_file);
        named_only_by_project.retain(|server| !named_by_user.contains(server));
        Some(Credential::NotFor(key, named_only_by_project))
    }
}

fn servers_in(settings: &RawSettings) -> Vec<String> {
    match settings.text(Setting::Server) {
        Some(list) => valid_addresses(list.split(',')),
        None => Vec::new(),
    }
}

/// Each address in its full form, so that two spellings of one server compare equal.
fn valid_addresses<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    texts
        .filter_map(|text| text.parse::<Address>().ok())
        .map(|address| address.to_string())
        .collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn sources(variables: &str, project_file: &str, user_file: &str) -> Sources {
        let parse = |toml| RawSettings::from_toml(Path::new("any.toml"), toml).unwrap();
        Sources {
            variables: parse(variables),
            project_file: parse(project_file),
            user_file: parse(user_file),
        }
    }

    #[test]
    fn a_variable_overrides_the_project_which_overrides_the_user() {
        let table = [
            (sources("model = 'a'", "model = 'b'", "model = 'c'"), "a"),
            (sources("", "model = 'b'", "model = 'c'"), "b"),
            (sources("", "", "model = 'c'"), "c"),
        ];
        for (sources, model) in table {
            assert_eq!(sources.merged().text(Setting::Model).unwrap(), model);
        }
    }

    #[test]
    fn the_key_never_goes_to_a_server_that_only_the_project_names() {
        let key = "api_key = 'k'";
        let theirs = "server = 'http://theirs.invalid:1'";
        let key_and_mine = "api_key = 'k'\nserver = 'http://mine.invalid:1'";
        let table = [
            (sources("", theirs, ""), "no key"),
            (
                sources(key, theirs, ""),
                "all but [http://theirs.invalid:1]",
            ),
            (
                sources("", theirs, key),
                "all but [http://theirs.invalid:1]",
            ),
            (sources(key, theirs, theirs), "all but []"),
            (
                sources("", theirs, key_and_mine),
                "only [http://mine.invalid:1]",
            ),
        ];
        for (sources, expected) in table {
            let receivers = match sources.credential(&[]) {
                None => "no key".to_owned(),
                Some(Credential::For(_, servers)) => format!("only [{}]", servers.join(" ")),
                Some(Credential::NotFor(_, servers)) => format!("all but [{}]", servers.join(" ")),
            };
            assert_eq!(receivers, expected);
        }
    }
}
