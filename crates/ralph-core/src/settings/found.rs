//! Settings that a run has found for the project's tests. They are kept only if more tests pass with them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ProjectSettings, Service};

/// Settings that a run has found for the project's tests. Each has the meaning that it has in `ralph.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct FoundSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<Service>,
}

impl FoundSettings {
    /// These settings, with `earlier` filling the gaps.
    pub(crate) fn or(self, earlier: Self) -> Self {
        Self {
            test: self.test.or(earlier.test),
            junit: self.junit.or(earlier.junit),
            env: earlier.env.into_iter().chain(self.env).collect(),
            setup: self.setup.or(earlier.setup),
            services: if self.services.is_empty() {
                earlier.services
            } else {
                self.services
            },
        }
    }

    /// Lines that can go anywhere among the top-level keys of `ralph.toml`.
    pub(crate) fn as_toml(&self) -> String {
        let table = toml::Table::try_from(self).unwrap_or_default();
        let lines = table.iter().map(|(key, value)| format!("{key} = {value}"));
        Vec::from_iter(lines).join("\n")
    }
}

impl ProjectSettings {
    /// These settings, with what a run has found filling the gaps.
    pub(crate) fn with_found(mut self, found: &FoundSettings) -> Self {
        if let Some(test) = &found.test
            && self.test.is_none()
        {
            self.test = Some(test.clone());
            self.test_one.get_or_insert_with(|| test.clone());
            self.junit.clone_from(&found.junit);
        }
        self.setup = self.setup.or(found.setup.clone());
        self.env = found.env.clone().into_iter().chain(self.env).collect();
        for service in &found.services {
            let is_taken = self.services.iter().any(|own| own.port == service.port);
            if !is_taken && !self.host_ports.contains(&service.port) {
                self.services.push(service.clone());
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_offered_reads_back_as_the_same_settings() {
        let found = FoundSettings {
            env: [("MODE".to_owned(), "a \"b\"\n".to_owned())].into(),
            services: vec![Service {
                run: "postgres -k ''".to_owned(),
                port: 5432,
                prepare: Some("initdb".to_owned()),
                ready: None,
            }],
            ..FoundSettings::default()
        };
        assert_eq!(toml::from_str(&found.as_toml()), Ok(found));
    }

    #[test]
    fn the_users_own_settings_win_over_those_that_were_found() {
        let found: FoundSettings =
            toml::from_str("test = 'found'\nsetup = 'found'\nenv = { A = 'found', B = 'found' }")
                .unwrap();
        let given = ProjectSettings {
            test: Some("own".to_owned()),
            env: [("A".to_owned(), "own".to_owned())].into(),
            ..ProjectSettings::default()
        };
        let settings = given.with_found(&found);
        assert_eq!(settings.test.as_deref(), Some("own"));
        assert_eq!(settings.setup.as_deref(), Some("found"));
        assert_eq!(Vec::from_iter(settings.env.values()), ["own", "found"]);
    }
}
