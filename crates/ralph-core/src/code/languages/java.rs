//! Java, built with Maven or Gradle.

use super::{Language, Queries};

pub(crate) const JAVA: Language = Language {
    name: "Java",
    extensions: &["java"],
    fence_tags: &["java"],
    intent_words: &["java", "maven", "gradle"],
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    tool: ("java", "Install a JDK."),
    grammar: || tree_sitter_java::LANGUAGE.into(),
    queries: &QUERIES,
    // The grammar lags behind the language, so syntax errors are left to the build.
    syntax_check: Some("true {file}"),
    build: Some("mvn -o -q -B compile"),
    is_compiled: true,
    new_manifest: None,
    main_file: "Main.java",
    distinctive_line: r"^import java\.",
    project_files: &["pom.xml", "build.gradle", "build.gradle.kts"],
    has_workspaces: true,
    gitignore: "*.class\ntarget/\n",
    smoke_test: "java --version >/dev/null && echo ready",
    empty_body: "{ throw new RuntimeException(); }",
    linters: &[],
    resolve_import: |_, _| None,
    is_public: |declaration| declaration.signature.trim_start().starts_with("public "),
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
