//! The secret values in a key file. Each kind of file is read by its own grammar.

use serde_json::Value;

use super::tokens::has_a_random_word;
use crate::text::{file_name, holds_any, regex};

/// Shorter values are settings, such as `true` or a port.
const SHORTEST_SECRET: usize = 8;
const SHORTEST_PASSWORD: usize = 5;
const SECRET_NAMES: [&str; 7] = [
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "auth",
    "credential",
];

/// A name and its value. A line of a key has no name.
type Setting = (String, String);

pub(super) fn secrets_in(path: &str, text: &str) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut settings = Vec::new();
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        add_json("", &json, &mut settings);
    } else if file_name(path) == ".netrc" {
        let words = shell_words::split(text)
            .unwrap_or_else(|_| text.split_whitespace().map(str::to_owned).collect());
        settings.extend(
            words
                .windows(2)
                .map(|pair| (pair[0].clone(), pair[1].clone()))
                .filter(|(name, _)| name == "password"),
        );
    } else {
        add_lines(text, &mut settings);
    }
    let is_secret = |(name, value): &&Setting| {
        value.len() >= SHORTEST_SECRET && holds_any(name, &SECRET_NAMES) || looks_secret(value)
    };
    let secrets = settings
        .iter()
        .filter(is_secret)
        .filter(|(name, value)| !repeats_its_name(name, value));
    let passwords = settings.iter().filter_map(|(_, value)| password_in(value));
    secrets
        .flat_map(|(_, value)| forms_of(value))
        .chain(passwords.map(str::to_owned))
        .collect()
}

/// The user has chosen to pass this variable, so any longer value counts.
pub(super) fn secrets_in_variable(name: &str, value: &str) -> Vec<String> {
    let shortest = if holds_any(name, &SECRET_NAMES) {
        SHORTEST_PASSWORD
    } else {
        SHORTEST_SECRET
    };
    let mut secrets = Vec::from_iter(password_in(value).map(str::to_owned));
    if value.len() >= shortest && !repeats_its_name(name, value) {
        secrets.extend(forms_of(value));
    }
    secrets
}

fn add_json(name: &str, value: &Value, settings: &mut Vec<Setting>) {
    match value {
        Value::String(text) => settings.push((name.to_owned(), text.clone())),
        Value::Array(items) => items.iter().for_each(|item| add_json(name, item, settings)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, field)| add_json(name, field, settings)),
        _ => {}
    }
}

/// The grammar of `.env`, which reads INI files, flat YAML and PEM too. A quoted value may span lines.
fn add_lines(text: &str, settings: &mut Vec<Setting>) {
    let line = regex!(
        r#"(?mx) ^[\ \t]* (?:
            (?<key> [\w+/-]{16,} ={0,2} ) [\ \t\r]* $
            | (?:export\s+)? (?<name> //\S+:\w+ | [^\s\#;=:]+ ) [\ \t]* [=:] [\ \t]*
              (?: "(?<double> (?:\\.|[^"\\])* )" | '(?<single> [^']* )' | (?<bare> [^\n]*? ) (?:[\ \t]\#.*)? \r?$ ) )"#
    );
    for found in line.captures_iter(text) {
        let part = |name| found.name(name).map(|part| part.as_str().trim());
        let name = part("name").unwrap_or("key");
        let value = ["key", "double", "single", "bare"]
            .into_iter()
            .find_map(part)
            .unwrap_or_default();
        // A service account's whole file may stand in one variable.
        if let Ok(json @ Value::Object(_)) = serde_json::from_str(value) {
            add_json(name, &json, settings);
        }
        settings.push((
            name.to_owned(),
            value.replace("\\n", "\n").replace("\\\"", "\""),
        ));
    }
}

/// Whatever its name, in any language. `Europe/Berlin`, `10485760` and `eu-west-1` do not.
fn looks_secret(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    let is_mixed =
        has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    value.len() >= SHORTEST_SECRET
        && (is_mixed || has_a_random_word(value) || password_in(value).is_some())
}

/// As in `DB_PASSWORD=password`.
fn repeats_its_name(name: &str, value: &str) -> bool {
    name.to_lowercase().contains(&value.to_lowercase())
}

/// Each line of a value, as it is and as JSON prints it.
fn forms_of(value: &str) -> Vec<String> {
    let lines = value.lines().map(str::trim);
    let lines = lines.filter(|line| line.len() >= SHORTEST_PASSWORD && !line.starts_with("-----"));
    let escaped = |line: &str| line.replace('\\', "\\\\").replace('"', "\\\"");
    lines
        .flat_map(|line| [line.to_owned(), escaped(line)])
        .collect()
}

/// One that is also the user's name, as in `postgres:postgres`, or the word itself, would mask a common word.
fn password_in(address: &str) -> Option<&str> {
    let (login, _) = address.split_once("://")?.1.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    (password != user && password != "password" && password.len() >= SHORTEST_PASSWORD)
        .then_some(password)
}

#[cfg(test)]
mod tests {
    use super::secrets_in;

    #[test]
    fn a_secret_is_told_from_a_setting_in_each_kind_of_file() {
        let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC==";
        let pem = format!("-----BEGIN KEY-----\n{key}\n-----END KEY-----\n");
        let table: [(&str, &str, &[&str]); 13] = [
            (
                ".env",
                "export DB_PASSWORD='correct horse' # old\r\n",
                &["correct horse"],
            ),
            (
                ".env",
                "TOKEN = a#b-c-d-e # old\r\n# KEY=commented\n",
                &["a#b-c-d-e"],
            ),
            (
                ".env",
                "URL=pg://u:hunter2@localhost/db",
                &["hunter2", "pg://u:hunter2@localhost/db"],
            ),
            (".env", "CLAVE=Sommer2024!", &["Sommer2024!"]),
            (".env", &format!("KEY=\"{pem}\"\nMODE=development"), &[key]),
            (".env", r#"ACCOUNT={"secret": "abcdefgh"}"#, &["abcdefgh"]),
            (
                ".env",
                "DB_PASSWORD=password\nPOSTGRES_PASSWORD=postgres",
                &[],
            ),
            (
                ".env",
                "LEVEL=CRITICAL\nTZ=Europe/Berlin\nMAX=10485760\nURL=http://localhost:8000",
                &[],
            ),
            (
                "credentials.json",
                r#"{"web":{"id":"some-name","client_secret":"abcdefgh"}}"#,
                &["abcdefgh"],
            ),
            (
                "credentials",
                "[default]\naws_secret_access_key = abc/defgh\n",
                &["abc/defgh"],
            ),
            (
                ".netrc",
                "machine a.example password onetwothree login me",
                &["onetwothree"],
            ),
            (
                ".npmrc",
                "engine-strict=true\n//host.example/:_authToken=abcdefgh",
                &["abcdefgh"],
            ),
            ("id_rsa", &pem, &[key]),
        ];
        for (path, text, secrets) in table {
            let found = std::collections::BTreeSet::from_iter(secrets_in(path, text));
            assert_eq!(Vec::from_iter(found), secrets, "{text}");
        }
    }
}
