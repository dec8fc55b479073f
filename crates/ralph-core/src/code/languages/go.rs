//! Go.

use crate::code::syntax::Queries;
use crate::code::{Language, Linter, LinterRole, RunnerRow};

pub(super) static GO: Language = Language {
    name: "Go",
    extensions: &["go"],
    tags: &["go", "golang"],
    words: &["golang", "go.mod"],
    manifests: &["go.mod"],
    tool: ("go", "Install Go."),
    grammar: || tree_sitter_go::LANGUAGE.into(),
    syntax: None,
    build: Some("go build -o /dev/null ./..."),
    scaffold: Some("module {name}\n\ngo 1.19\n"),
    main_file: "main.go",
    telltale: r"^(package main$|func \w+\(.*\{$)",
    runners: &[RunnerRow {
        name: "go test",
        signs: "",
        probe: "go version",
        all: "go test -v ./...",
        one: "go test -v -run \"^($(sed -n 's/^func \\(Test[A-Za-z0-9_]*\\).*/\\1/p' {file} | paste -sd '|' -))$\" \"./$(dirname {file})\"",
        select: Some(|names| format!(" -run '^({})$'", names.join("|"))),
        test_file: "{beside}{name}_test.go",
        shape: "func TestWhatItDoes(t *testing.T) {\n\tif actual != expected {\n\t\tt.Errorf(\"got %v\", actual)\n\t}\n}",
    }],
    queries: &QUERIES,
    project_files: &["go.mod"],
    has_workspaces: false,
    is_compiled: true,
    ignored: "*.test\n",
    hello: "go version >/dev/null && echo ready",
    hollow_body: "{ panic(0) }",
    linters: &[Linter {
        name: "gofmt",
        signs: r"go\.mod",
        role: LinterRole::Formats,
        command: "gofmt {file}",
    }],
    resolve: |_, _| None,
    is_public: |item, _| item.own_name().starts_with(char::is_uppercase),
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
