//! Recognizes missing files, sockets and variables in the text of errors and of source code.

use super::Lack;
use crate::paths::is_code;
use crate::text::{contains_any, file_name, regex, stem};

/// Bounds the work on a very long output.
const MAX_ERROR_LINES: usize = 100;
/// How systems and runtimes say that a file is missing or forbidden.
const FILE_ERRORS: [&str; 14] = [
    "no such file",
    "enoent",
    "not found",
    "no module named",
    "cannot find",
    "cannot import",
    "cannot open",
    "can't open",
    "cannot access",
    "failed to resolve",
    "does not exist",
    "permission denied",
    "eacces",
    "not permitted",
];
/// How systems and runtimes say that nothing listens on a port.
const SERVER_ERRORS: [&str; 5] = [
    "connection refused",
    "econnrefused",
    "could not connect",
    "can't connect",
    "connection to server",
];
/// How systems and runtimes say that another host cannot be reached.
const INTERNET_ERRORS: [&str; 9] = [
    "failure in name resolution",
    "name or service not known",
    "nodename nor servname",
    "network is unreachable",
    "could not resolve host",
    "getaddrinfo",
    "no such host",
    "unknownhostexception",
    "failed to lookup address",
];

pub(super) fn reports_forbidden_socket(error: &str) -> bool {
    contains_any(error, &["socket", "listen", "bind", "connect"])
        && contains_any(error, &["not permitted", "eperm"])
}

/// The possible paths in those lines of `error` that report a missing or forbidden file.
pub(super) fn unavailable_paths(error: &str) -> impl Iterator<Item = &str> {
    error
        .lines()
        .filter(|line| contains_any(line, &FILE_ERRORS))
        .take(MAX_ERROR_LINES)
        .flat_map(possible_paths)
}

/// The words of `line` that may be paths or module names: those in quotes, and those with a dot or a slash.
pub(super) fn possible_paths(line: &str) -> impl Iterator<Item = &str> {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    line.split(|letter: char| letter.is_whitespace() || ":,()".contains(letter))
        // This removes a sentence's final period, and what is left of `file://`.
        .map(|word| word.trim_end_matches('.').trim_start_matches("//"))
        .filter(|word| word.starts_with(QUOTES) || word.contains(['.', '/']))
        .map(|word| word.trim_matches(QUOTES))
}

/// Whether `mention`, a path or a module name, may refer to the file `path`.
/// If `path` ends in `/`, it is a folder, and `mention` may also refer to something inside it.
pub(super) fn may_refer_to(mention: &str, path: &str) -> bool {
    let mut module_parts = mention.split(['/', '.']);
    if let Some(folder) = path.strip_suffix('/') {
        let name = file_name(folder);
        return module_parts.any(|part| part == name)
            || mention.split('/').any(|part| part == name);
    }
    let module = stem(path);
    if is_code(path) && module_parts.any(|part| part == module) {
        return !module.is_empty();
    }
    file_name(mention) == file_name(path)
}

/// Whether `error` reports an unreachable host or a refused connection, and which.
pub(super) fn parse_connection_failure(error: &str) -> Option<Lack> {
    if contains_any(error, &INTERNET_ERRORS) {
        return Some(Lack::Internet);
    }
    if !contains_any(error, &SERVER_ERRORS) {
        return None;
    }
    let port = regex!(r"(?:\bport[ =]|localhost:|127\.0\.0\.1:|::1\]?:|PGSQL\.)(\d{2,5})\b")
        .captures(error)
        .and_then(|captures| captures[1].parse().ok());
    Some(Lack::Server(port))
}

/// Whether `source` has the whole of `name` after a quote, a `$` or `env.`.
pub(super) fn reads_variable(source: &str, name: &str) -> bool {
    const OPENINGS: [&str; 5] = ["'", "\"", "$", "${", "env."];
    source.match_indices(name).any(|(at, _)| {
        let before = &source[..at];
        let after = &source[at + name.len()..];
        OPENINGS.iter().any(|opening| before.ends_with(opening))
            && !after.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_an_untracked_file_by_its_path_or_its_module() {
        let table = [
            (
                "No module named 'pkg._version'",
                "src/pkg/_version.py",
                true,
            ),
            (
                "Cannot find module 'node_modules/a/dist/x.js'.",
                "packages/a/dist/",
                true,
            ),
            ("Cannot find module './generated'", "lib/generated.ts", true),
            ("open .env: no such file", ".env", true),
            ("No module named 'calc'", "calc.log", false),
            ("the build was not found", "build/", false),
        ];
        for (line, entry, expected) in table {
            let found = possible_paths(line).any(|mention| may_refer_to(mention, entry));
            assert_eq!(found, expected, "{line}");
        }
    }

    #[test]
    fn a_refused_connection_is_distinguished_from_a_missing_internet() {
        let table = [
            (
                "connect ECONNREFUSED 127.0.0.1:6379",
                Some(Lack::Server(Some(6379))),
            ),
            (
                "connection to server at \"localhost\" (::1), port 5432 failed",
                Some(Lack::Server(Some(5432))),
            ),
            ("[Errno 111] Connection refused", Some(Lack::Server(None))),
            ("getaddrinfo EAI_AGAIN db", Some(Lack::Internet)),
            ("AssertionError: port 80 != port 81", None),
        ];
        for (error, lack) in table {
            assert_eq!(parse_connection_failure(error), lack, "{error}");
        }
    }

    #[test]
    fn a_variable_is_read_by_its_whole_name() {
        let table = [
            ("os.environ.get('SHOP')", true),
            ("process.env.SHOP;", true),
            ("settings.SHOP", false),
            ("os.environ['SHOP_DB']", false),
        ];
        for (source, is_read) in table {
            assert_eq!(reads_variable(source, "SHOP"), is_read, "{source}");
        }
    }
}
