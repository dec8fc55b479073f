use std::net::{IpAddr, Ipv6Addr};

use reqwest::Url;

const OLLAMA_PORT: u16 = 11434;
const CLOUD_HOSTS: [&str; 9] = [
    "ollama.com",
    "openai.com",
    "anthropic.com",
    "openrouter.ai",
    "groq.com",
    "together.xyz",
    "mistral.ai",
    "deepseek.com",
    "googleapis.com",
];

/// Where a server is. It holds no credentials, so it may be logged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address(Url);

impl Default for Address {
    fn default() -> Self {
        Self(Url::parse("http://127.0.0.1:11434").expect("a valid URL"))
    }
}

impl std::str::FromStr for Address {
    type Err = String;

    /// Reads what Ollama reads in `OLLAMA_HOST`: with no scheme, the port is Ollama's; with one, the scheme's.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_matches(['"', '\'']).trim();
        let (scheme, rest) = text
            .split_once("://")
            .map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if authority.contains('@') || path.contains('?') {
            return Err("a server's address cannot hold a password or a query; put the key in RALPH_API_KEY".to_owned());
        }
        let (host, port) = match authority.rsplit_once(':') {
            _ if authority.parse::<Ipv6Addr>().is_ok() => (format!("[{authority}]"), None),
            Some((host, port)) if !port.ends_with(']') => {
                (host.to_owned(), port.parse::<u16>().ok())
            }
            _ => (authority.to_owned(), None),
        };
        let host = match host.as_str() {
            "" | "0.0.0.0" => "127.0.0.1",
            "[::]" => "[::1]",
            named => named,
        };
        let port = port
            .or(scheme.is_none().then_some(OLLAMA_PORT))
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let path = format!("/{}", path.trim_end_matches('/'));
        let url = Url::parse(&format!(
            "{}://{host}{port}{}",
            scheme.unwrap_or("http"),
            path.strip_suffix("/v1").unwrap_or(&path)
        ));
        let usable = url
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        usable
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not an address like http://127.0.0.1:11434"))
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl Address {
    fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub fn is_loopback(&self) -> bool {
        self.host() == "localhost"
            || self
                .host()
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|ip| ip.is_loopback())
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn is_cloud(&self) -> bool {
        CLOUD_HOSTS
            .iter()
            .any(|cloud| format!(".{}", self.host()).ends_with(&format!(".{cloud}")))
    }
}

/// A key that cannot be printed or serialised.
#[derive(Clone)]
pub struct ApiKey(pub(crate) String);

impl From<String> for ApiKey {
    fn from(key: String) -> Self {
        Self(key)
    }
}

impl std::fmt::Debug for ApiKey {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("ApiKey(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn addresses_are_read_as_ollama_reads_them() {
        let cases = [
            ("", "http://127.0.0.1:11434"),
            (" 'box' ", "http://box:11434"),
            (":8080", "http://127.0.0.1:8080"),
            ("box:port", "http://box:11434"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("::", "http://[::1]:11434"),
            ("[::1]:9", "http://[::1]:9"),
            ("http://box", "http://box"),
            ("https://box/llm/v1/", "https://box/llm"),
        ];
        for (text, expected) in cases {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), expected);
        }
        assert!(
            "http://me:secret@box"
                .parse::<Address>()
                .is_err_and(|error| !error.contains("secret"))
        );
        assert!("ftp://box".parse::<Address>().is_err());
        assert!("ollama.com".parse::<Address>().unwrap().is_cloud());
    }
}
