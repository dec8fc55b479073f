//! Java, built with Maven or Gradle.

use crate::code::syntax::Queries;
use crate::code::{Language, RunnerRow};

pub(super) const JAVA: Language = Language {
    name: "Java",
    extensions: &["java"],
    tags: &["java"],
    words: &["java", "maven", "gradle"],
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    tool: ("java", "Install a JDK."),
    grammar: || tree_sitter_java::LANGUAGE.into(),
    queries: &QUERIES,
    // The grammar lags behind the language, so only the compiler judges.
    syntax: Some("true {file}"),
    build: Some("mvn -o -q -B compile"),
    is_compiled: true,
    scaffold: None,
    main_file: "Main.java",
    telltale: r"^import java\.",
    runners: &[MAVEN, GRADLE],
    project_files: &["pom.xml", "build.gradle", "build.gradle.kts"],
    has_workspaces: true,
    ignored: "*.class\ntarget/\n",
    hello: "java --version >/dev/null && echo ready",
    hollow_body: "{ throw new RuntimeException(); }",
    linters: &[],
    resolve: |_, _| None,
    is_public: |item, source| item.signature(source).trim_start().starts_with("public "),
};

/// Runs `$command`, and joins the JUnit files that it writes under `$folder` into one report.
macro_rules! with_reports {
    ($command:literal, $folder:literal) => {
        concat!(
            "reports() { find . -path '*/", $folder, "/*' -name 'TEST-*.xml' \"$@\"; }; reports -delete\n",
            $command,
            "\nstatus=$?; { echo '<all>'; reports -exec sed 's/<?xml[^>]*>//' {} +; echo '</all>'; } > {report}; exit $status"
        )
    };
}

const MAVEN: RunnerRow = RunnerRow {
    name: "mvn test",
    signs: r"(?m)^pom\.xml$",
    probe: "command -v mvn",
    all: with_reports!("mvn -o -q -B --fail-at-end test", "surefire-reports"),
    one: with_reports!(
        "mvn -o -q -B test -Dsurefire.failIfNoSpecifiedTests=false -Dtest={stem}",
        "surefire-reports"
    ),
    select: None,
    test_file: "{tests}{name}Test.java",
    shape: "@Test\nvoid whatItDoes() {\n    assertEquals(expected, actual);\n}",
};

const GRADLE: RunnerRow = RunnerRow {
    name: "gradle test",
    signs: r"(?m)^build\.gradle",
    probe: "true",
    all: with_reports!(
        "gradle --offline --no-daemon --continue test",
        "test-results"
    ),
    one: with_reports!(
        "gradle --offline --no-daemon test --tests '*'{stem}",
        "test-results"
    ),
    ..MAVEN
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
[(import_declaration) (package_declaration)] @import
[(method_declaration name: (_) @name body: (_) @body) (constructor_declaration name: (_) @name body: (_) @body)] @function
[(class_declaration name: (_) @name body: (_) @body) (interface_declaration name: (_) @name body: (_) @body)
 (record_declaration name: (_) @name body: (_) @body)] @container
[(enum_declaration name: (_) @name) (field_declaration declarator: (_ name: (_) @name))] @value
"#;

const MARKS: &str = r#"
[(line_comment) (block_comment)] @comment
(method_invocation name: (_) @_name (#match? @_name "^(assert|verify$)")) @assertion
[(binary_expression operator: _ @operator) (assignment_expression operator: _ @operator)]
[(string_literal) (decimal_integer_literal) (decimal_floating_point_literal) (true) (false) (null_literal)] @literal
"#;
