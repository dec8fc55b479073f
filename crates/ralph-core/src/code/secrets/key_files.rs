//! Picks out the secret values in a key file, such as `.env`, and leaves its ordinary settings.

use serde_json::Value;

use super::randomness::has_a_random_word;
use crate::text::{contains_any, file_name, regex};

/// Shorter values are ordinary settings, such as `true` or a port.
const SHORTEST_SECRET: usize = 8;
/// The minimum length of a secret whose name marks it as one.
const SHORTEST_PASSWORD: usize = 5;
/// A name with one of these anywhere in it is that of a secret.
const SECRET_WORDS: [&str; 4] = ["passw", "secret", "passphrase", "credential"];
/// A name that ends in one of these is that of a secret. Before other words, as in `TOKEN_TTL`, they say little.
const SECRET_ENDINGS: [&str; 8] = ["pass", "pwd", "pw", "psw", "token", "key", "auth", "salt"];

struct Setting {
    /// Empty for a value without a name, such as a line of a private key.
    name: String,
    value: String,
}

impl Setting {
    /// Removes the quotes and commas around `value`.
    fn unquoted(name: &str, value: &str) -> Self {
        Self {
            name: name.to_owned(),
            value: value.trim_matches(['"', '\'', ',']).to_owned(),
        }
    }
}

/// The texts that must be masked for the key file at `path`.
pub(super) fn secrets_in(path: &str, text: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    for Setting { name, value } in parse_settings(path, text) {
        secrets.extend(password_in(&value).map(str::to_owned));
        if is_secret(&name, &value) && !repeats_its_name(&name, &value) {
            secrets.extend(printed_forms(&value));
        }
    }
    secrets
}

/// The texts that must be masked for a variable that the user passes to the checks. Any long value counts here.
pub(super) fn secrets_in_variable(name: &str, value: &str) -> Vec<String> {
    let shortest = if is_secret_name(name) {
        SHORTEST_PASSWORD
    } else {
        SHORTEST_SECRET
    };
    let mut secrets = Vec::new();
    secrets.extend(password_in(value).map(str::to_owned));
    if value.len() >= shortest && !repeats_its_name(name, value) {
        secrets.extend(printed_forms(value));
    }
    secrets
}

fn parse_settings(path: &str, text: &str) -> Vec<Setting> {
    let text = text.trim_start_matches('\u{feff}');
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        parse_json("", &json)
    } else if file_name(path) == ".netrc" {
        parse_netrc(text)
    } else {
        text.lines()
            .flat_map(|line| parse_line(line.trim()))
            .collect()
    }
}

/// Every string in `json`, under the name of its nearest field.
fn parse_json(name: &str, json: &Value) -> Vec<Setting> {
    match json {
        Value::String(text) => vec![Setting {
            name: name.to_owned(),
            value: text.clone(),
        }],
        Value::Array(items) => items
            .iter()
            .flat_map(|item| parse_json(name, item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| parse_json(name, field))
            .collect(),
        _ => Vec::new(),
    }
}

/// Programs differ in whether they honour quotes in this file, so it is read in both ways.
fn parse_netrc(text: &str) -> Vec<Setting> {
    let quoted_words = shell_words::split(text).unwrap_or_default();
    let mut settings = parse_words(text.split_whitespace());
    settings.extend(parse_words(quoted_words.iter().map(String::as_str)));
    settings.retain(|setting| setting.name == "password");
    settings
}

/// Takes each word for a value, and the word before it for its name.
fn parse_words<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut previous = "";
    for word in words {
        settings.push(Setting::unquoted(previous, word));
        previous = word;
    }
    settings
}

/// A line of `.env`, INI, YAML or PEM. A setting counts even after `export`, or in a comment.
fn parse_line(line: &str) -> Vec<Setting> {
    let setting = regex!(
        r#"(?x) (?:^|[\s\#;]) "? (?<name> //\S+:\w+ | [\w.-]+ ) "? \s* (?: =\s* | :\s+ )
            (?: "(?<double> (?:\\.|[^"\\])+ )" | '(?<single> [^']+ )' | (?<bare> [^=].*? ) (?:\s\#.*)? $ )"#
    );
    let Some(found) = setting.captures(line) else {
        if line.starts_with(['#', ';']) {
            return Vec::new();
        }
        return parse_words(line.split_whitespace());
    };
    let value = found
        .name("double")
        .or(found.name("single"))
        .or(found.name("bare"));
    let value = value.map_or("", |value| value.as_str().trim());
    // One variable may hold the whole JSON file of a service account.
    if let Ok(json @ Value::Object(_)) = serde_json::from_str(value) {
        return parse_json(&found["name"], &json);
    }
    let unescaped = value.replace("\\n", "\n").replace("\\\"", "\"");
    vec![Setting::unquoted(&found["name"], &unescaped)]
}

fn is_secret(name: &str, value: &str) -> bool {
    // A word, a number or an address.
    let is_plain = value.chars().all(char::is_alphabetic)
        || value.chars().all(char::is_numeric)
        || value.contains("://");
    if is_secret_name(name) {
        let shortest = if is_plain {
            SHORTEST_SECRET
        } else {
            SHORTEST_PASSWORD
        };
        return value.len() >= shortest;
    }
    // As in `API_TOKEN_PROD=one-two-a`.
    let has_suspect_name = !is_plain && !value.contains(' ') && contains_any(name, &SECRET_ENDINGS);
    value.len() >= SHORTEST_SECRET && (has_suspect_name || looks_secret(value))
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    contains_any(&name, &SECRET_WORDS) || SECRET_ENDINGS.iter().any(|word| name.ends_with(word))
}

/// Judges by the value alone, since its name may be in any language.
/// `Europe/Berlin`, `en_US.UTF-8` and `eu-west-1` do not look secret.
fn looks_secret(value: &str) -> bool {
    if value.contains("://") {
        return password_in(value).is_some() || has_a_random_word(value);
    }
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let small_letters = value.bytes().filter(u8::is_ascii_lowercase).count();
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_mixed = capitals > 0 && small_letters > 0 && digits > 1;
    let has_a_symbol =
        value.contains(['!', '#', '&', '^', '?', '~', '%']) && capitals + small_letters > 3;
    let looks_like_a_password = (is_mixed || has_a_symbol) && !value.contains(' ');
    looks_like_a_password || has_a_random_word(value)
}

/// As in `DB_PASSWORD=password`. To mask that value would hide a common word.
fn repeats_its_name(name: &str, value: &str) -> bool {
    name.to_lowercase().contains(&value.to_lowercase())
}

/// Each line of a value, as it is and as JSON prints it. The first and last lines of a PEM key are not secret.
fn printed_forms(value: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for line in value.lines().map(str::trim) {
        if line.len() >= SHORTEST_PASSWORD && !line.starts_with("-----") {
            forms.push(line.to_owned());
            forms.push(line.replace('\\', "\\\\").replace('"', "\\\""));
        }
    }
    forms
}

/// The password in `protocol://user:password@host`.
/// One that repeats the user or the protocol, as in `postgres:postgres`, is a common word and is left out.
fn password_in(address: &str) -> Option<&str> {
    let (protocol, rest) = address.split_once("://")?;
    let (credentials, _host) = rest.rsplit_once('@')?;
    let (user, password) = credentials.split_once(':')?;
    let is_common = [user, "password"].contains(&password) || protocol.contains(password);
    if is_common || password.len() < SHORTEST_PASSWORD {
        return None;
    }
    Some(password)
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
