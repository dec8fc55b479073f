//! Settings as text, read from files and variables. Each value remembers where it was set, for error messages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ralph_core::{Environment, Error, Result, read_text};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, VariantNames};

/// The name of a setting. `docs/settings.md` says what each means.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, EnumString, VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Setting {
    Server,
    Model,
    PlannerModel,
    Parallel,
    Context,
    ApiKey,
    MaxIterations,
    MaxTime,
    ServerWait,
    TokenWait,
    Build,
    Start,
    Test,
    TestOne,
    TestFile,
    Junit,
    ExampleTime,
    TestTime,
    Install,
    Loopback,
    Readable,
    Sandbox,
    Think,
    OnFinish,
    Env,
    Setup,
    Services,
    PassEnv,
    HostPorts,
}

impl Setting {
    /// Whether the value has a structure, and so is kept as TOML.
    fn is_structured(self) -> bool {
        matches!(self, Self::Env | Self::Services)
    }

    /// What stands between the items when a list is given as one text. `None` if the setting takes no list.
    fn list_separator(self) -> Option<&'static str> {
        match self {
            Self::Server | Self::PassEnv | Self::HostPorts => Some(","),
            Self::Readable => Some(":"),
            _ => None,
        }
    }
}

#[derive(Clone)]
struct RawValue {
    text: String,
    /// The path of the file, or the name of the variable, that set it.
    origin: String,
}

#[derive(Default, Clone)]
pub(super) struct RawSettings(BTreeMap<Setting, RawValue>);

impl RawSettings {
    pub(super) fn from_variables(environment: &Environment) -> Self {
        let mut settings = Self::default();
        let own_variables = Setting::iter().map(|key| (key, format!("RALPH_{key}").to_uppercase()));
        for (key, name) in own_variables.chain([(Setting::Server, "OLLAMA_HOST".to_owned())]) {
            if let Some(text) = environment.variable(&name) {
                settings.set_if_absent(key, text.to_owned(), name);
            }
        }
        settings
    }

    /// An earlier file overrides a later one. A file that does not exist is skipped.
    pub(super) fn from_files(paths: &[PathBuf]) -> Result<Self> {
        let mut settings = Self::default();
        for path in paths.iter().filter(|path| path.exists()) {
            settings = settings.or(&Self::from_toml(path, &read_text(path)?)?);
        }
        Ok(settings)
    }

    pub(super) fn from_toml(path: &Path, text: &str) -> Result<Self> {
        let origin = path.display().to_string();
        let table: toml::Table = text
            .parse()
            .map_err(|error| syntax_error(&error, text, &origin))?;
        let mut settings = Self::default();
        for (name, value) in table {
            let key = parse_key(&name, &value, &origin)?;
            if path.ends_with("ralph.toml") {
                refuse_in_project_file(key, &origin)?;
            }
            settings.set_if_absent(key, value_to_text(key, &value, &origin)?, origin.clone());
        }
        Ok(settings)
    }

    /// These settings, with those of `fallback` for the keys that they lack.
    pub(super) fn or(&self, fallback: &Self) -> Self {
        let mut merged = fallback.clone();
        merged.0.extend(self.0.clone());
        merged
    }

    /// The setting's text. An empty one counts as not set.
    pub(super) fn text(&self, key: Setting) -> Option<String> {
        match self.0.get(&key)?.text.trim() {
            "" => None,
            text => Some(text.to_owned()),
        }
    }

    /// The setting as `parser` reads it. An error names the setting and where it was set.
    pub(super) fn parse<T>(
        &self,
        key: Setting,
        parser: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let Some(RawValue { text, origin }) = self.0.get(&key) else {
            return Ok(None);
        };
        match parser(text.trim()) {
            Ok(value) => Ok(Some(value)),
            Err(why) => Err(Error::setup(
                format!("`{key}` in {origin} cannot be used: {why}"),
                "Correct it, or remove it to get the default.",
            )),
        }
    }

    fn set_if_absent(&mut self, key: Setting, text: String, origin: String) {
        self.0.entry(key).or_insert(RawValue { text, origin });
    }
}

/// The parser's full message is not used, because it quotes the line, which may hold an API key.
fn syntax_error(error: &toml::de::Error, text: &str, origin: &str) -> Error {
    let offset = error.span().map_or(0, |span| span.start);
    let bytes_before = text.bytes().take(offset);
    let line = 1 + bytes_before.filter(|byte| *byte == b'\n').count();
    Error::setup(
        format!(
            "{origin} line {line} is not TOML: {}",
            error.message().trim()
        ),
        "Write each setting like: model = \"qwen2.5-coder:7b\"",
    )
}

/// Case does not matter, and `-` may stand for `_`. A section such as `[model]` is not a setting.
fn parse_key(name: &str, value: &toml::Value, origin: &str) -> Result<Setting> {
    match name.to_lowercase().replace('-', "_").parse::<Setting>() {
        Ok(key) if key.is_structured() || !value.is_table() => Ok(key),
        _ => Err(Error::setup(
            format!("{origin} has `{name}`, which is not a setting"),
            format!(
                "The settings, all at the top level, are: {}.",
                Setting::VARIANTS.join(", ")
            ),
        )),
    }
}

/// A project's file is shared through git, so it may hold neither a secret nor a command that escapes the sandbox.
fn refuse_in_project_file(key: Setting, origin: &str) -> Result<()> {
    match key {
        Setting::ApiKey => Err(Error::setup(
            format!("{origin} holds an API key, where it could be committed"),
            "Move it to RALPH_API_KEY, or to ~/.config/ralph/config.toml.",
        )),
        Setting::OnFinish => Err(Error::setup(
            format!("{origin} sets `on_finish`, a command that would run outside the sandbox"),
            "Move it to ~/.config/ralph/config.toml.",
        )),
        _ => Ok(()),
    }
}

/// Writes a TOML value as it would be given in a `RALPH_*` variable, so that one parser serves both.
fn value_to_text(key: Setting, value: &toml::Value, origin: &str) -> Result<String> {
    if key.is_structured() {
        return Ok(value.to_string());
    }
    let Some(items) = value.as_array() else {
        return Ok(without_quotes(value));
    };
    let Some(separator) = key.list_separator() else {
        return Err(Error::setup(
            format!("`{key}` in {origin} is a list"),
            "Write it as one value; a command is one string.",
        ));
    };
    let texts: Vec<String> = items.iter().map(without_quotes).collect();
    Ok(texts.join(separator))
}

fn without_quotes(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project_file(text: &str) -> Result<RawSettings> {
        RawSettings::from_toml(Path::new("ralph.toml"), text)
    }

    #[test]
    fn a_toml_value_becomes_text() {
        let table = [
            (
                "Planner-Model = ' big '",
                Setting::PlannerModel,
                Some("big"),
            ),
            ("context = 4096", Setting::Context, Some("4096")),
            ("host_ports = [80, 81]", Setting::HostPorts, Some("80,81")),
            ("readable = ['/a', '/b']", Setting::Readable, Some("/a:/b")),
            ("[env]\nA = 1", Setting::Env, Some("{ A = 1 }")),
            ("test = ''", Setting::Test, None),
        ];
        for (toml, key, expected) in table {
            assert_eq!(
                project_file(toml).unwrap().text(key).as_deref(),
                expected,
                "{toml}"
            );
        }
    }

    #[test]
    fn a_mistake_in_a_file_is_named() {
        let table = [
            (
                "modle = 'a'",
                "ralph.toml has `modle`, which is not a setting",
            ),
            (
                "[model]\nname = 'a'",
                "ralph.toml has `model`, which is not a setting",
            ),
            ("test = ['a', 'b']", "`test` in ralph.toml is a list"),
            ("api_key = 'a'", "ralph.toml holds an API key"),
            ("on_finish = 'a'", "ralph.toml sets `on_finish`"),
            ("model = 'a'\ntest = ", "ralph.toml line 2 is not TOML"),
        ];
        for (toml, start) in table {
            let message = project_file(toml).err().unwrap().message;
            assert!(message.starts_with(start), "{message}");
        }
    }

    #[test]
    fn a_syntax_error_does_not_quote_the_line() {
        let error = project_file("api_key = made-up-secret").err().unwrap();
        assert!(!error.message.contains("made-up-secret"), "{error}");
    }
}
