//! Java tests that Gradle runs. They are written as for Maven.

use super::Runner;
use super::formats::junit::then_concatenate_reports;
use super::maven::MAVEN;

pub(super) const GRADLE: Runner = Runner {
    name: "gradle test",
    detection_pattern: r"(?m)^build\.gradle",
    install_check: "true",
    suite_command: then_concatenate_reports!(
        "gradle --offline --no-daemon --continue test",
        "test-results"
    ),
    file_command: then_concatenate_reports!(
        "gradle --offline --no-daemon test --tests '*'{stem}",
        "test-results"
    ),
    ..MAVEN
};
