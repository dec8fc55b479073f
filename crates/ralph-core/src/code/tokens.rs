//! Keys and tokens that are known by their form. The forms follow each service's own, as gitleaks records them.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// What it is, how it begins, and the rest. The rest must also look random.
#[rustfmt::skip]
const FORMS: [(&str, &str, &str); 27] = [
    ("a private key", r"-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn]|[\x22'`+,]|[\w-]+: [^\n]*\n)*", r"[A-Za-z0-9+/]{40,}"),
    ("an age key", r"\bAGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("an AWS access key", r"\b(?:AKIA|ASIA)", r"[A-Z0-9]{16}\b"),
    ("an Azure key", r"\bAccountKey=", r"[A-Za-z0-9+/]{86}"),
    ("a Databricks token", r"\bdapi", r"[a-f0-9]{32}\b"),
    ("a DigitalOcean token", r"\bdo[opr]_v1_", r"[a-f0-9]{64}"),
    ("a Discord token", r"\b[MNO][\w-]{23,25}\.[\w-]{6}\.", r"[\w-]{27,38}\b"),
    ("a Docker token", r"\bdckr_pat_", r"[\w-]{27,}"),
    ("a GitHub token", r"\b(?:gh[opsru]_|github_pat_)", r"\w{36,}"),
    ("a GitLab token", r"\bgl(?:pat|dt|rt|ptt|oas|agent)-", r"[\w-]{20,}"),
    ("a Google key", r"\b(?:AIza|GOCSPX-)", r"[\w-]{28,}"),
    ("a Grafana token", r"\bgl(?:c|sa)_", r"[\w+/]{32,}"),
    ("a Hugging Face token", r"\bhf_", r"[A-Za-z0-9]{34,}"),
    ("a Linear key", r"\blin_api_", r"[A-Za-z0-9]{40}"),
    ("an npm token", r"\bnpm_", r"[A-Za-z0-9]{36}"),
    ("an OpenAI or Anthropic key", r"\bsk-", r"[\w-]{32,}"),
    ("a Postman key", r"\bPMAK-", r"[a-f0-9]{24}-[a-f0-9]{34}"),
    ("a PyPI token", r"\bpypi-AgE", r"[\w-]{50,}"),
    ("a RubyGems key", r"\brubygems_", r"[a-f0-9]{48}"),
    ("a SendGrid key", r"\bSG\.", r"[\w-]{22}\.[\w-]{43}"),
    ("a Shopify token", r"\bshp(?:at|ca|pa|ss)_", r"[A-Fa-f0-9]{32}"),
    ("a Slack token", r"\b(?:xox[abeoprs]|xapp)-", r"\d[\w-]{20,}"),
    ("a Slack webhook", r"\bhooks\.slack\.com/services/", r"[A-Za-z0-9/]{40,}"),
    ("a Stripe key", r"\b(?:[rs]k_(?:live|test)|whsec)_", r"[A-Za-z0-9]{20,}"),
    ("a Telegram token", r"(?:\b|bot)\d{8,10}:A", r"[\w-]{34}"),
    ("a Twilio key", r"\bSK", r"[a-f0-9]{32}\b"),
    ("a Vault token", r"\bhv[bs]\.", r"[\w-]{90,}"),
];
/// In bits for each character. `xxxx` has none.
const LEAST_ENTROPY: f64 = 2.0;
const SHORTEST_RANDOM_WORD: usize = 8;

/// Random letters are about half capitals. A name in camel case has far fewer.
fn has_random_case(text: &str) -> bool {
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let small = text.bytes().filter(u8::is_ascii_lowercase).count();
    capitals > 0 && capitals * 3 >= small && small * 3 >= capitals
}

/// Whether a part of `text` is no word of any language: it mixes letters with digits, or has a random case.
pub(super) fn has_a_random_word(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.any(|word| {
        let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
        word.len() >= SHORTEST_RANDOM_WORD && (is_mixed || has_random_case(word))
    })
}

/// Dashes may cut a random text into short words. It still keeps changing between small letters, capitals and digits.
fn keeps_changing_kind(text: &str) -> bool {
    let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
    let kinds = Vec::from_iter(
        letters.map(|letter| (letter.is_ascii_digit(), letter.is_ascii_uppercase())),
    );
    let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    changes * 5 >= kinds.len() * 2
}

fn entropy(text: &str) -> f64 {
    let mut counts = HashMap::<u8, f64>::new();
    for byte in text.bytes() {
        *counts.entry(byte).or_default() += 1.0;
    }
    let shares = counts.values().map(|count| count / text.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

/// `rest` is what follows the fixed start.
fn is_a_placeholder(rest: &str) -> bool {
    // An AWS key is short, and has only capitals and a few digits.
    let is_one_capital_word =
        rest.bytes().all(|letter| letter.is_ascii_uppercase()) && entropy(rest) >= 3.0;
    rest.to_lowercase().contains("example")
        || entropy(rest) < LEAST_ENTROPY
        || !has_a_random_word(rest) && !keeps_changing_kind(rest) && !is_one_capital_word
}

/// The first key or token in `after` that `before` lacks: where it begins, and what it is.
pub(crate) fn added(before: &str, after: &str) -> Option<(usize, String)> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let forms = FORMS.map(|(_, start, rest)| format!("(?-u:{start}({rest}))"));
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    PATTERN.captures_iter(after.as_bytes()).find_map(|found| {
        let (form, rest) = found
            .iter()
            .skip(1)
            .enumerate()
            .find_map(|(form, rest)| Some((form, rest?)))?;
        let rest = &after[rest.range()];
        let is_new = !before.contains(rest) && !is_a_placeholder(rest);
        is_new.then(|| {
            (
                found.get_match().start(),
                format!("what looks like {}", FORMS[form].0),
            )
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::added;

    /// Made-up text of this length. No token stands whole in this file, since scanners would refuse it.
    fn random(length: usize) -> String {
        "x7Kq2mZp9Lw4Rt8Yb3NcVd5Hf6Js"
            .chars()
            .cycle()
            .take(length)
            .collect()
    }

    #[test]
    fn a_made_up_token_of_each_common_service_is_caught() {
        let hex = |length| String::from_iter("9f3a7c1e5b2d8046".chars().cycle().take(length));
        let table = [
            ("AWS", format!("AKIA{}", "Q7XK2MZP4LW5RTYB")),
            ("AWS", format!("AKIA{}", "QZXKWMHPJLDVRTYB")),
            ("GitHub", format!("ghp_{}", random(36))),
            (
                "GitHub",
                format!("github_pat_{}_{}", random(22), random(59)),
            ),
            ("GitLab", format!("glpat-{}", random(20))),
            ("npm", format!("npm_{}", random(36))),
            ("PyPI", format!("pypi-AgEIcHlwaS5vcmc{}", random(60))),
            (
                "Slack",
                format!(
                    "xoxb-{}-{}-{}",
                    2_837_461_928_u64,
                    9_182_736_451_u64,
                    random(24)
                ),
            ),
            ("Stripe", format!("sk_live_{}", random(24))),
            ("Google", format!("AIza{}", random(35))),
            ("OpenAI", format!("sk-proj-{}", random(120))),
            ("Anthropic", format!("sk-ant-api03-{}AA", random(93))),
            (
                "Hugging Face",
                format!("hf_{}", random(60).replace(char::is_numeric, "")),
            ),
            ("SendGrid", format!("SG.{}.{}", random(22), random(43))),
            ("Twilio", format!("SK{}", hex(32))),
            ("DigitalOcean", format!("dop_v1_{}", hex(64))),
            ("Telegram", format!("{}:A{}", 583_920_174, random(34))),
            (
                "private key",
                format!("-----BEGIN RSA {}-----\\n{}", "PRIVATE KEY", random(64)),
            ),
        ];
        for (service, token) in table {
            let text = format!("A = 1\nTOKEN = \"{token}\"\n");
            let (at, what) = added("", &text).unwrap_or_default();
            assert!(at == 15 && what.contains(service), "{service}: {what}");
            assert_eq!(added(&text, &format!("{text}B = 2\n")), None);
        }
    }

    #[test]
    fn a_placeholder_a_name_and_code_about_keys_are_not() {
        for text in [
            "sk-your-openai-api-key-goes-right-here-please",
            "sk-proj-YOUR_OPENAI_API_KEY_GOES_RIGHT_HERE",
            ".sk-toggleable__label-arrow-with-a-longer-name { color: red; }",
            "sk-ant-api03-YOUR_KEY_HERE-from-the-console",
            "task-management-application-with-3rdparty-tools",
            &format!("ghp_{}", "x".repeat(36)),
            &format!("AKIA{}", "IOSFODNN7EXAMPLE"),
            &format!("sk_test_{}", "0".repeat(24)),
            "npm_config_registry_of_the_whole_organisation",
            "hf_hubDownloadTimeoutInSecondsForLargeModels",
            "pem.replace(\"-----BEGIN PRIVATE KEY-----\", \"\").replace(\"-----END PRIVATE KEY-----\", \"\")",
        ] {
            assert_eq!(added("", text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(35))]

        #[test]
        fn a_random_token_is_caught(
            text in "glpat-([A-Za-z0-9]{6}[_-]){3}[A-Za-z0-9]{6}|ghp_[A-Za-z0-9]{36}|AKIA[A-Z2-7]{16}|hf_[A-Za-z]{34}|SK[a-f0-9]{32}",
        ) {
            prop_assert!(added("", &text).is_some());
        }

        #[test]
        fn no_hyphenated_words_are_a_token(text in "(sk-|glpat-|xoxb-)([a-z]{2,12}-){4,9}") {
            prop_assert_eq!(added("", &text), None);
        }
    }
}
