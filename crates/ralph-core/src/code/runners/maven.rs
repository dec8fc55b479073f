//! Java tests that Maven runs. It runs offline (`-o`), since checks have no internet access.

use super::Runner;
use super::formats::Format;
use super::formats::junit::{JUNIT, then_concatenate_reports};
use crate::code::languages::java::JAVA;

pub(super) const MAVEN: Runner = Runner {
    name: "mvn test",
    language: &JAVA,
    detection_pattern: r"(?m)^pom\.xml$",
    replaces: &[],
    install_check: "command -v mvn",
    suite_command: then_concatenate_reports!("mvn -o -q -B --fail-at-end test", "surefire-reports"),
    file_command: then_concatenate_reports!(
        "mvn -o -q -B test -Dsurefire.failIfNoSpecifiedTests=false -Dtest={stem}",
        "surefire-reports"
    ),
    select_cases: None,
    format: Format::Report(&JUNIT),
    test_file: "{tests}{name}Test.java",
    sample_test: "@Test\nvoid whatItDoes() {\n    assertEquals(expected, actual);\n}",
};
