//! Decides whether a request may be answered. It runs nothing.

use subtle::ConstantTimeEq;

use super::address::Address;

/// The parts of a request that matter here.
#[derive(Debug, Clone, Copy)]
pub(super) struct Visit<'a> {
    pub is_get: bool,
    pub path: &'a str,
    pub host: Option<&'a str>,
    pub origin: Option<&'a str>,
}

/// Why the request is refused, or `None` if it is allowed.
pub(super) fn refusal(visit: Visit, address: &Address) -> Option<&'static str> {
    if !has_own_host(visit, address) {
        return Some("This page answers only at 127.0.0.1.");
    }
    if !begins_with_secret(visit.path, &address.secret) {
        return Some(
            "This address lacks the page's secret. Run `ralph ui`, and open the address that it prints.",
        );
    }
    // A browser names the origin of every request but a plain GET.
    let own_origin = format!("http://{}", address.host());
    let is_from_the_page = visit
        .origin
        .map_or(visit.is_get, |origin| origin == own_origin);
    if !is_from_the_page {
        return Some("Only the page itself may ask for this.");
    }
    None
}

/// Another site can point its own name at 127.0.0.1. Its requests then carry that name.
pub(super) fn has_own_host(visit: Visit, address: &Address) -> bool {
    visit.host == Some(&address.host())
}

pub(super) fn begins_with_secret(path: &str, secret: &str) -> bool {
    let first_part = path.split('/').nth(1).unwrap_or_default();
    first_part.as_bytes().ct_eq(secret.as_bytes()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_needs_the_host_and_the_secret_and_an_action_the_origin() {
        let address = Address {
            port: 80,
            secret: "key".to_owned(),
        };
        let host = Some("127.0.0.1:80");
        let own = Some("http://127.0.0.1:80");
        // Whether it is a GET, its path, host and origin, and whether it is allowed.
        let table = [
            (true, "/key/", host, None, true),
            (false, "/key/act", host, own, true),
            (true, "/", host, None, false),
            (true, "/keys/", host, None, false),
            (true, "/other/key/", host, None, false),
            (true, "/key/", None, None, false),
            (true, "/key/", Some("other.invalid:80"), None, false),
            (true, "/key/", Some("127.0.0.1:81"), None, false),
            (true, "/key/", host, Some("http://other.invalid"), false),
            (false, "/key/act", host, None, false),
            (false, "/key/act", host, Some("null"), false),
            (
                false,
                "/key/act",
                host,
                Some("http://127.0.0.1:8000"),
                false,
            ),
        ];
        for (is_get, path, host, origin, is_allowed) in table {
            let visit = Visit {
                is_get,
                path,
                host,
                origin,
            };
            assert_eq!(refusal(visit, &address).is_none(), is_allowed, "{visit:?}");
        }
    }
}
