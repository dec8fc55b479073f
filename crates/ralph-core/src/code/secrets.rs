//! Keys and tokens: those that the project's key files hold, and what looks like one.

use leakguard::{Kind, Redactor};

use crate::Intent;
use crate::paths::is_secret;
use crate::text::{file_name, has_word, holds_any};
use crate::workspace::Snapshot;

const MASK: &str = "[hidden secret]";
/// Shorter values are settings, such as `true` or a port.
const SHORTEST_SECRET: usize = 8;
const SHORTEST_PASSWORD: usize = 5;
/// A value of nothing but small letters, such as `localhost`, is a secret only under a name with one of these.
const SECRET_NAMES: [&str; 5] = ["pass", "secret", "token", "key", "auth"];
const CREDENTIALS: [Kind; 10] = [
    Kind::PrivateKey,
    Kind::AwsAccessKey,
    Kind::AzureConnectionString,
    Kind::DiscordToken,
    Kind::GitHubToken,
    Kind::GoogleApiKey,
    Kind::OpenAiKey,
    Kind::SlackToken,
    Kind::StripeKey,
    Kind::TelegramToken,
];

/// Values to mask, the longest first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    /// The values in the committed key files that the intent does not name.
    pub(crate) fn of(tree: &Snapshot, intent: &Intent) -> Self {
        let asked = intent.text();
        let files = tree
            .paths()
            .filter(|path| is_secret(path) && !has_word(&asked, file_name(path)));
        // A filter may decrypt a key file for the checks.
        let checked_out = |path: &str| {
            let from_root = format!("{}{path}", tree.prefix());
            if tree.is_filtered(&from_root) {
                String::from_utf8(tree.smudged(&from_root, tree.entry(path)?).ok()?).ok()
            } else {
                tree.text(path)
            }
        };
        let texts: Vec<String> = files.filter_map(checked_out).collect();
        let mut secrets = Self::in_files(&texts);
        secrets.0.retain(|value| !asked.contains(value));
        secrets
    }

    pub(crate) fn in_files(texts: &[String]) -> Self {
        Self::new(texts.iter().flat_map(|text| text.lines()).filter_map(value))
    }

    /// The values of these variables, and the password in one that is an address.
    pub(crate) fn in_variables<'a>(variables: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            let shortest = if holds_any(name, &SECRET_NAMES) {
                SHORTEST_PASSWORD
            } else {
                SHORTEST_SECRET
            };
            values.extend((value.len() >= shortest).then_some(value));
            values.extend(password_in(value));
        }
        Self::new(values.into_iter())
    }

    pub(crate) fn and(self, others: &Self) -> Self {
        Self::new(self.0.iter().chain(&others.0).map(String::as_str))
    }

    pub(crate) fn only(&self, counts: &dyn Fn(&str) -> bool) -> Self {
        Self::new(
            self.0
                .iter()
                .map(String::as_str)
                .filter(|value| counts(value)),
        )
    }

    fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut values = Vec::from_iter(values.map(str::to_owned));
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub(crate) fn mask(&self, text: &mut String) {
        for value in &self.0 {
            if text.contains(value) {
                *text = text.replace(value, MASK);
            }
        }
    }

    /// What a change from `before` to `after` adds, in words that do not repeat it.
    pub(crate) fn added(&self, before: &str, after: &str) -> Option<&'static str> {
        if self
            .0
            .iter()
            .any(|value| after.contains(value) && !before.contains(value))
        {
            return Some("a value from one of the project's key files or passed variables");
        }
        if !self.0.is_empty() && after.matches(MASK).count() > before.matches(MASK).count() {
            return Some("the mark that stands for a secret in what you are shown");
        }
        let found = Redactor::only(&CREDENTIALS).find(after);
        let new = found
            .iter()
            .find(|found| !before.contains(&after[found.start..found.end]))?;
        Some(if new.kind == Kind::PrivateKey {
            "what looks like a private key"
        } else {
            "what looks like an access token"
        })
    }
}

/// One that is also the user's name, as in `postgres:postgres`, would mask a common word.
fn password_in(address: &str) -> Option<&str> {
    let (login, _) = address.split_once("://")?.1.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    (password != user && password.len() >= SHORTEST_PASSWORD).then_some(password)
}

/// The secret on one line of a key file.
fn value(line: &str) -> Option<&str> {
    let line = line.trim();
    if line.starts_with('#') || line.starts_with("-----") {
        return None;
    }
    let setting = line
        .trim_end_matches('=')
        .split_once(['=', ':'])
        .or(line.rsplit_once(' '));
    let (name, value) = setting.unwrap_or(("", line));
    let value = value
        .split(" #")
        .next()?
        .trim()
        .trim_matches(['"', '\'', ',']);
    let is_named_so = SECRET_NAMES
        .iter()
        .any(|word| name.to_lowercase().contains(word));
    let is_a_word = value
        .chars()
        .all(|letter| letter.is_ascii_lowercase() || "_-./".contains(letter));
    let is_local = ["localhost", "127.0.0.1"]
        .iter()
        .any(|host| value.contains(host))
        && !value.contains('@');
    (value.len() >= SHORTEST_SECRET && (is_named_so || !is_a_word && !is_local)).then_some(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_passed_variable_is_masked_unless_it_is_a_short_setting() {
        let variables = [
            ("MODE", "test"),
            ("DB_PASS", "s3cr3t"),
            ("URL", "pg://me:hunter2@db/a"),
        ];
        let mut text = "test s3cr3t pg://me:hunter2@db/a hunter2".to_owned();
        super::Secrets::in_variables(variables.into_iter()).mask(&mut text);
        assert_eq!(text.replace(super::MASK, "*"), "test * * *");
    }

    #[test]
    fn a_secret_is_told_from_a_setting() {
        let table = [
            (
                "export DB_PASSWORD='correcthorse' # old",
                Some("correcthorse"),
            ),
            (
                "URL=postgres://u:p4ss@localhost/db",
                Some("postgres://u:p4ss@localhost/db"),
            ),
            (
                "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC==",
                Some("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC=="),
            ),
            ("  \"client_secret\": \"abcdefgh\",", Some("abcdefgh")),
            (
                "machine host.example login me password hunter2hunter2",
                Some("hunter2hunter2"),
            ),
            ("MODE=development", None),
            ("URL=http://localhost:8000", None),
            ("PORT=8080", None),
        ];
        for (line, secret) in table {
            assert_eq!(super::value(line), secret, "{line}");
        }
    }
}
