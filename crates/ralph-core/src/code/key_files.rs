//! The secret values in a key file. Each kind of file is read by its own grammar.

use serde_json::Value;

use super::tokens::has_a_random_word;
use crate::text::{file_name, holds_any, regex};

/// Shorter values are settings, such as `true` or a port.
const SHORTEST_SECRET: usize = 8;
const SHORTEST_PASSWORD: usize = 5;
/// A name with one of these holds a secret.
const SURE_NAMES: [&str; 4] = ["passw", "secret", "passphrase", "credential"];
/// So does one that ends in one of these. Before other words, as in `TOKEN_TTL`, they say little.
const LIKELY_NAMES: [&str; 8] = ["pass", "pwd", "pw", "psw", "token", "key", "auth", "salt"];

/// A name and its value. A line of a key has no name.
type Setting = (String, String);

pub(super) fn secrets_in(path: &str, text: &str) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut settings = Vec::new();
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        add_json("", &json, &mut settings);
    } else if file_name(path) == ".netrc" {
        add_words(text.split_whitespace(), &mut settings);
        add_words(
            shell_words::split(text)
                .unwrap_or_default()
                .iter()
                .map(String::as_str),
            &mut settings,
        );
        settings.retain(|(name, _)| name == "password");
    } else {
        text.lines()
            .for_each(|line| add_line(line.trim(), &mut settings));
    }
    let mut secrets = Vec::new();
    for (name, value) in &settings {
        secrets.extend(password_in(value).map(str::to_owned));
        if is_secret(name, value) && !repeats_its_name(name, value) {
            secrets.extend(forms_of(value));
        }
    }
    secrets
}

fn is_named_so(name: &str) -> bool {
    let name = name.to_lowercase();
    holds_any(&name, &SURE_NAMES) || LIKELY_NAMES.iter().any(|word| name.ends_with(word))
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_plain = value.chars().all(char::is_alphabetic)
        || value.chars().all(char::is_numeric)
        || value.contains("://");
    let is_named =
        is_named_so(name) || !is_plain && !value.contains(' ') && holds_any(name, &LIKELY_NAMES);
    let shortest = if is_named_so(name) && !is_plain {
        SHORTEST_PASSWORD
    } else {
        SHORTEST_SECRET
    };
    value.len() >= shortest && (is_named || looks_secret(value))
}

/// The user has chosen to pass this variable, so any longer value counts.
pub(super) fn secrets_in_variable(name: &str, value: &str) -> Vec<String> {
    let shortest = if is_named_so(name) {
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

/// Each word, under the name of the one before it.
fn add_words<'a>(words: impl Iterator<Item = &'a str>, settings: &mut Vec<Setting>) {
    let mut name = "";
    for word in words {
        settings.push((
            name.to_owned(),
            word.trim_matches(['"', '\'', ',']).to_owned(),
        ));
        name = word;
    }
}

/// A line of `.env`, INI, YAML or PEM. A setting counts behind anything, such as `export` or a comment's mark.
fn add_line(line: &str, settings: &mut Vec<Setting>) {
    let setting = regex!(
        r#"(?x) (?:^|[\s\#;]) "? (?<name> //\S+:\w+ | [\w.-]+ ) "? \s* (?: =\s* | :\s+ )
            (?: "(?<double> (?:\\.|[^"\\])+ )" | '(?<single> [^']+ )' | (?<bare> [^=].*? ) (?:\s\#.*)? $ )"#
    );
    let Some(found) = setting.captures(line) else {
        if !line.starts_with(['#', ';']) {
            add_words(line.split_whitespace(), settings);
        }
        return;
    };
    let value = ["double", "single", "bare"]
        .into_iter()
        .find_map(|part| found.name(part));
    let value = value.map_or("", |value| value.as_str().trim());
    // A service account's whole file may stand in one variable.
    if let Ok(json @ Value::Object(_)) = serde_json::from_str(value) {
        return add_json(&found["name"], &json, settings);
    }
    let value = value.replace("\\n", "\n").replace("\\\"", "\"");
    settings.push((
        found["name"].to_owned(),
        value.trim_matches(['"', '\'', ',']).to_owned(),
    ));
}

/// Whatever its name, in any language. `Europe/Berlin`, `en_US.UTF-8` and `eu-west-1` do not.
fn looks_secret(value: &str) -> bool {
    if value.contains("://") {
        return password_in(value).is_some() || has_a_random_word(value);
    }
    let count = |kind: fn(&u8) -> bool| value.bytes().filter(kind).count();
    let is_mixed = count(u8::is_ascii_uppercase) > 0
        && count(u8::is_ascii_lowercase) > 0
        && count(u8::is_ascii_digit) > 1;
    let has_a_sign =
        value.contains(['!', '#', '&', '^', '?', '~', '%']) && count(u8::is_ascii_alphabetic) > 3;
    has_a_random_word(value) || (is_mixed || has_a_sign) && !value.contains(' ')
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

/// One that is also the user's or the protocol's name, as in `postgres:postgres`, would mask a common word.
fn password_in(address: &str) -> Option<&str> {
    let (protocol, rest) = address.split_once("://")?;
    let (user, password) = rest.rsplit_once('@')?.0.split_once(':')?;
    let is_common = [user, "password"].contains(&password) || protocol.contains(password);
    (!is_common && password.len() >= SHORTEST_PASSWORD).then_some(password)
}

#[cfg(test)]
mod tests {
    use super::secrets_in;

    #[test]
    fn a_secret_is_told_from_a_setting_in_each_kind_of_file() {
        let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC==";
        let pem = format!("-----BEGIN KEY-----\n{key}\n-----END KEY-----\n");
        let table: [(&str, &str, &[&str]); 22] = [
            (
                ".env",
                "DB_PW=Correct!Horse\nKENNWORT=sommer-2024!",
                &["Correct!Horse", "sommer-2024!"],
            ),
            (
                ".env",
                "declare -x A_TOKEN=\"\"one-two-a\"\"\n# B_TOKEN=one-two-b",
                &["one-two-a", "one-two-b"],
            ),
            (
                ".env",
                "A=\"unclosed\nAPI_TOKEN_PROD=\"one-two-a\"",
                &["one-two-a"],
            ),
            (
                ".env",
                "LANG=en_US.UTF-8\nTOKEN_TTL=86400000\nAUTHOR=Jane Smith\nAUTH_MODE=required",
                &[],
            ),
            (
                ".env",
                "AUTH_URL=http://localhost:3000\nDB=postgresql://app:postgres@db/app",
                &[],
            ),
            ("django.key", "x7$Kq2!mZp9(Lw4)", &["x7$Kq2!mZp9(Lw4)"]),
            (
                "credentials",
                "https://me:blue-tiger@host",
                &["blue-tiger", "https://me:blue-tiger@host"],
            ),
            (
                "credentials",
                "password one-two-a\n  - password: one-two-b",
                &["one-two-a", "one-two-b"],
            ),
            (
                ".netrc",
                "machine a login b password #one=two:a",
                &["#one=two:a"],
            ),
            (
                ".env",
                "export DB_PASSWORD='correct horse' # old\r\n",
                &["correct horse"],
            ),
            (
                ".env",
                "TOKEN = a#b-c-d-e # old\r\n# The token is required.\n",
                &["a#b-c-d-e"],
            ),
            (
                ".env",
                "URL=pg://u:hunter2@localhost/db",
                &["hunter2", "pg://u:hunter2@localhost/db"],
            ),
            (
                ".env",
                "CLAVE=Sommer2024!\nPIN_SECRET=Tiger77\nDB_PASS=admin",
                &["Sommer2024!", "Tiger77"],
            ),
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
