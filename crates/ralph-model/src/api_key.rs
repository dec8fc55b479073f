//! The secret that a server may ask for.

use std::fmt;

/// An API key. It cannot be printed or serialised, so it reaches no log.
#[derive(Clone)]
pub struct ApiKey(String);

impl ApiKey {
    /// The key itself, for the `Authorization` header.
    pub(crate) fn secret(&self) -> &str {
        &self.0
    }

    /// `text` with a placeholder wherever it quotes the key.
    pub(crate) fn redact(&self, text: &str) -> String {
        text.replace(&self.0, "[key]")
    }
}

impl From<String> for ApiKey {
    fn from(key: String) -> Self {
        Self(key)
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("ApiKey(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::ApiKey;

    #[test]
    fn the_key_is_never_shown() {
        let key = ApiKey::from("made-up".to_owned());
        assert_eq!(format!("{key:?}"), "ApiKey(..)");
        assert_eq!(key.redact("bad key made-up"), "bad key [key]");
    }
}
