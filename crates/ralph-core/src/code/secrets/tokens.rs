//! Recognises the keys and tokens of common services by their forms, which follow those that gitleaks records.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::randomness::{entropy, has_a_random_word, keeps_changing_kind};

/// The form of one kind of token. Its two patterns must have no capturing groups.
struct Form {
    description: &'static str,
    /// The fixed start.
    prefix: &'static str,
    /// The rest, which must also look random.
    secret: &'static str,
}

const fn form(description: &'static str, prefix: &'static str, secret: &'static str) -> Form {
    Form {
        description,
        prefix,
        secret,
    }
}

#[rustfmt::skip]
const FORMS: &[Form] = &[
    form("a private key", r"-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn]|[\x22'`+,]|[\w-]+: [^\n]*\n)*", r"[A-Za-z0-9+/]{40,}"),
    form("an age key", r"\bAGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    form("an AWS access key", r"\b(?:AKIA|ASIA)", r"[A-Z0-9]{16}\b"),
    form("an Azure key", r"\bAccountKey=", r"[A-Za-z0-9+/]{86}"),
    form("a Databricks token", r"\bdapi", r"[a-f0-9]{32}\b"),
    form("a DigitalOcean token", r"\bdo[opr]_v1_", r"[a-f0-9]{64}"),
    form("a Discord token", r"\b[MNO][\w-]{23,25}\.[\w-]{6}\.", r"[\w-]{27,38}\b"),
    form("a Docker token", r"\bdckr_pat_", r"[\w-]{27,}"),
    form("a GitHub token", r"\b(?:gh[opsru]_|github_pat_)", r"\w{36,}"),
    form("a GitLab token", r"\bgl(?:pat|dt|rt|ptt|oas|agent)-", r"[\w-]{20,}"),
    form("a Google key", r"\b(?:AIza|GOCSPX-)", r"[\w-]{28,}"),
    form("a Grafana token", r"\bgl(?:c|sa)_", r"[\w+/]{32,}"),
    form("a Hugging Face token", r"\bhf_", r"[A-Za-z0-9]{34,}"),
    form("a Linear key", r"\blin_api_", r"[A-Za-z0-9]{40}"),
    form("an npm token", r"\bnpm_", r"[A-Za-z0-9]{36}"),
    form("an OpenAI or Anthropic key", r"\bsk-", r"[\w-]{32,}"),
    form("a Postman key", r"\bPMAK-", r"[a-f0-9]{24}-[a-f0-9]{34}"),
    form("a PyPI token", r"\bpypi-AgE", r"[\w-]{50,}"),
    form("a RubyGems key", r"\brubygems_", r"[a-f0-9]{48}"),
    form("a SendGrid key", r"\bSG\.", r"[\w-]{22}\.[\w-]{43}"),
    form("a Shopify token", r"\bshp(?:at|ca|pa|ss)_", r"[A-Fa-f0-9]{32}"),
    form("a Slack token", r"\b(?:xox[abeoprs]|xapp)-", r"\d[\w-]{20,}"),
    form("a Slack webhook", r"\bhooks\.slack\.com/services/", r"[A-Za-z0-9/]{40,}"),
    form("a Stripe key", r"\b(?:[rs]k_(?:live|test)|whsec)_", r"[A-Za-z0-9]{20,}"),
    form("a Telegram token", r"(?:\b|bot)\d{8,10}:A", r"[\w-]{34}"),
    form("a Twilio key", r"\bSK", r"[a-f0-9]{32}\b"),
    form("a Vault token", r"\bhv[bs]\.", r"[\w-]{90,}"),
];

/// Matches any of [`FORMS`]. Its capturing groups are their secret parts, in the same order.
static ANY_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let patterns: Vec<String> = FORMS
        .iter()
        .map(|form| format!("(?-u:{}({}))", form.prefix, form.secret))
        .collect();
    Regex::new(&patterns.join("|")).expect("a valid pattern")
});

/// In bits for each character.
const LEAST_ENTROPY: f64 = 2.0;
const LEAST_ENTROPY_OF_CAPITALS: f64 = 3.0;

/// The first key or token that `after` has and `before` lacks: its offset, and a description that does not repeat it.
pub(crate) fn find_added(before: &str, after: &str) -> Option<(usize, String)> {
    for found in ANY_FORM.captures_iter(after.as_bytes()) {
        for (form, group) in FORMS.iter().zip(found.iter().skip(1)) {
            let Some(group) = group else {
                continue;
            };
            let secret = &after[group.range()];
            if !before.contains(secret) && !is_a_placeholder(secret) {
                let description = format!("what looks like {}", form.description);
                return Some((found.get_match().start(), description));
            }
        }
    }
    None
}

fn is_a_placeholder(secret: &str) -> bool {
    if secret.to_lowercase().contains("example") || entropy(secret) < LEAST_ENTROPY {
        return true;
    }
    // An AWS key is short, and may happen to have only capitals.
    let has_random_capitals = secret.bytes().all(|letter| letter.is_ascii_uppercase())
        && entropy(secret) >= LEAST_ENTROPY_OF_CAPITALS;
    let looks_random =
        has_a_random_word(secret) || keeps_changing_kind(secret) || has_random_capitals;
    !looks_random
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::find_added;

    /// Made-up text of this length. This file holds no complete token, since secret scanners would flag it.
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
            let (at, what) = find_added("", &text).unwrap_or_default();
            assert!(at == 15 && what.contains(service), "{service}: {what}");
            assert_eq!(find_added(&text, &format!("{text}B = 2\n")), None);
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
            assert_eq!(find_added("", text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(35))]

        #[test]
        fn a_random_token_is_caught(
            text in "glpat-([A-Za-z0-9]{6}[_-]){3}[A-Za-z0-9]{6}|ghp_[A-Za-z0-9]{36}|AKIA[A-Z2-7]{16}|hf_[A-Za-z]{34}|SK[a-f0-9]{32}",
        ) {
            prop_assert!(find_added("", &text).is_some());
        }

        #[test]
        fn no_hyphenated_words_are_a_token(text in "(sk-|glpat-|xoxb-)([a-z]{2,12}-){4,9}") {
            prop_assert_eq!(find_added("", &text), None);
        }
    }

    #[test]
    fn each_form_has_only_the_group_of_its_secret() {
        assert_eq!(super::ANY_FORM.captures_len(), super::FORMS.len() + 1);
    }
}
