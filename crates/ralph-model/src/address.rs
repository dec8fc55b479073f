//! A server's address, parsed the way that Ollama parses `OLLAMA_HOST`.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use reqwest::Url;

const OLLAMA_PORT: u16 = 11434;

/// Hosted services. Ralph refuses these domains and their subdomains.
const CLOUD_DOMAINS: [&str; 9] = [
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

/// A server's base URL. It holds no credentials, so it may be logged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address(Url);

impl Address {
    pub fn is_loopback(&self) -> bool {
        if self.host() == "localhost" {
            return true;
        }
        let ip = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        ip.is_ok_and(|ip| ip.is_loopback())
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn is_cloud(&self) -> bool {
        let host = self.host();
        CLOUD_DOMAINS
            .into_iter()
            .any(|domain| host == domain || host.ends_with(&format!(".{domain}")))
    }

    fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }
}

/// Where Ollama listens unless it is told otherwise.
impl Default for Address {
    fn default() -> Self {
        Self(Url::parse("http://127.0.0.1:11434").expect("a valid URL"))
    }
}

impl FromStr for Address {
    type Err = String;

    /// Every part is optional. With no scheme, the default port is Ollama's. With a scheme, the
    /// default port is that of the scheme.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_matches(['"', '\'']).trim();
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) => (Some(scheme), rest),
            None => (None, text),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if authority.contains('@') || path.contains('?') {
            return Err("a server's address cannot hold a password or a query; \
                        put the key in RALPH_API_KEY"
                .to_owned());
        }

        let (host, port) = split_host_and_port(authority);
        let host = wildcard_to_loopback(&host);
        let port = match port {
            Some(port) => format!(":{port}"),
            None if scheme.is_none() => format!(":{OLLAMA_PORT}"),
            None => String::new(),
        };
        let scheme = scheme.unwrap_or("http");
        let path = format!("/{}", path.trim_end_matches('/'));
        // The OpenAI-style routes begin with `/v1` themselves.
        let path = path.strip_suffix("/v1").unwrap_or(&path);

        match Url::parse(&format!("{scheme}://{host}{port}{path}")) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ => Err(format!(
                "{text:?} is not an address like http://127.0.0.1:11434"
            )),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

/// A bare IPv6 address gets its brackets. A port that is not a number is ignored.
fn split_host_and_port(authority: &str) -> (String, Option<u16>) {
    if authority.parse::<Ipv6Addr>().is_ok() {
        return (format!("[{authority}]"), None);
    }
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host.to_owned(), port.parse().ok()),
        _ => (authority.to_owned(), None),
    }
}

/// A server that listens on every interface is reached through loopback.
fn wildcard_to_loopback(host: &str) -> &str {
    match host {
        "" | "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        _ => host,
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn addresses_are_read_as_ollama_reads_them() {
        let table = [
            ("", "http://127.0.0.1:11434"),
            (" 'box' ", "http://box:11434"),
            (":8080", "http://127.0.0.1:8080"),
            ("box:port", "http://box:11434"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("::", "http://[::1]:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("[::1]:9", "http://[::1]:9"),
            ("http://box", "http://box"),
            ("https://box/llm/v1/", "https://box/llm"),
        ];
        for (text, expected) in table {
            assert_eq!(address(text).to_string(), expected, "{text}");
        }
    }

    #[test]
    fn a_secret_is_refused_and_not_quoted() {
        for text in ["http://me:secret@box", "http://box/?key=secret"] {
            let error = text.parse::<Address>().unwrap_err();
            assert!(!error.contains("secret"), "{error}");
        }
    }

    #[test]
    fn a_scheme_other_than_http_is_refused() {
        assert!("ftp://box".parse::<Address>().is_err());
    }

    #[test]
    fn a_hosted_service_is_known_by_its_domain() {
        let table = [
            ("ollama.com", true),
            ("https://api.openai.com/v1", true),
            ("myollama.com", false),
            ("box", false),
        ];
        for (text, expected) in table {
            assert_eq!(address(text).is_cloud(), expected, "{text}");
        }
    }

    #[test]
    fn loopback_is_known_by_name_and_by_number() {
        let table = [
            ("localhost", true),
            ("127.0.0.2", true),
            ("::1", true),
            ("192.168.1.20", false),
            ("box", false),
        ];
        for (text, expected) in table {
            assert_eq!(address(text).is_loopback(), expected, "{text}");
        }
    }
}
