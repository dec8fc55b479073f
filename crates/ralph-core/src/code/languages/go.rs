//! Go.

use super::{Language, Linter, LinterRole, Queries};

pub(crate) static GO: Language = Language {
    name: "Go",
    extensions: &["go"],
    fence_tags: &["go", "golang"],
    intent_words: &["golang", "go.mod"],
    manifests: &["go.mod"],
    tool: ("go", "Install Go."),
    grammar: || tree_sitter_go::LANGUAGE.into(),
    syntax_check: None,
    build: Some("go build -o /dev/null ./..."),
    new_manifest: Some("module {name}\n\ngo 1.19\n"),
    main_file: "main.go",
    distinctive_line: r"^(package main$|func \w+\(.*\{$)",
    queries: &QUERIES,
    project_files: &["go.mod"],
    has_workspaces: false,
    is_compiled: true,
    gitignore: "*.test\n",
    smoke_test: "go version >/dev/null && echo ready",
    empty_body: "{ panic(0) }",
    linters: &[Linter {
        name: "gofmt",
        signs: r"go\.mod",
        role: LinterRole::Formats,
        command: "gofmt {file}",
    }],
    resolve_import: |_, _| None,
    is_public: |declaration| declaration.name.starts_with(char::is_uppercase),
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
[(import_declaration) (package_clause)] @import
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name body: (_) @body
  (#set! name "{owner}.{name}")) @function
(function_declaration name: (_) @name body: (_) @body) @function
[(type_spec name: (_) @name) (const_spec name: (_) @name) (var_spec name: (_) @name)] @value
[(type_declaration . (_) @inner) (const_declaration . (_) @inner) (var_declaration . (_) @inner)]
"#;

const MARKS: &str = r#"
(comment) @comment
(call_expression function: (_) @_name (#match? @_name "^(t[.](Error|Fatal|Fail)|assert[.]|require[.])")) @assertion
[(binary_expression operator: _ @operator) (assignment_statement operator: _ @operator)]
[(interpreted_string_literal) (int_literal) (float_literal) (true) (false) (nil)] @literal
"#;
