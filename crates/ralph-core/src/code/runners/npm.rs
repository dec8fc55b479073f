//! `npm test`, for a `test` script whose runner has no file in this folder. Single files run with `node --test`.

use super::Runner;
use super::node::NODE_TEST;

/// For a script that calls one of a few small runners, or runs a file with Node.
pub(super) const SMALL_RUNNER_SCRIPT: Runner = Runner {
    name: "npm test",
    detection_pattern: r#""test"\s*:\s*"(?:\w+=\S+ )*(?:ava|tap|tape|uvu|jasmine|node [^-])"#,
    replaces: &["npm test", "npm run test"],
    install_check: "command -v npm",
    suite_command: "npm test --silent",
    ..NODE_TEST
};

pub(super) const ANY_SCRIPT: Runner = Runner {
    detection_pattern: r#""scripts"\s*:\s*\{[^}]*"test"\s*:\s*"\w"#,
    ..SMALL_RUNNER_SCRIPT
};
