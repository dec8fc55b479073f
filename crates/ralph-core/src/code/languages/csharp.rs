//! C#.

use crate::code::syntax::Queries;
use crate::code::{Language, RunnerRow};

pub(super) const CSHARP: Language = Language {
    name: "C#",
    extensions: &["cs"],
    tags: &["csharp", "cs", "c#"],
    words: &["c#", "dotnet"],
    manifests: &["Directory.Build.props", "global.json"],
    tool: ("dotnet", "Install the .NET SDK."),
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    queries: &QUERIES,
    // The grammar lags behind the language, so only the compiler judges.
    syntax: Some("true {file}"),
    build: Some("dotnet build --nologo -v quiet"),
    is_compiled: true,
    scaffold: None,
    main_file: "Program.cs",
    telltale: r"^using System[;.]",
    runners: &[RunnerRow {
        name: "dotnet test",
        signs: "",
        probe: "command -v dotnet",
        all: "dotnet test --nologo --logger 'console;verbosity=normal'",
        one: "dotnet test --nologo --logger 'console;verbosity=normal' --filter {stem}",
        select: None,
        test_file: "{tests}{name}Tests.cs",
        shape: "[Fact]\npublic void WhatItDoes()\n{\n    Assert.Equal(expected, actual);\n}",
    }],
    project_files: &[],
    has_workspaces: true,
    ignored: "bin/\nobj/\n",
    hello: "dotnet --version >/dev/null && echo ready",
    hollow_body: "{ return default; }",
    linters: &[],
    resolve: |_, _| None,
    is_public: |item, source| item.signature(source).trim_start().starts_with("public "),
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
[(using_directive) (file_scoped_namespace_declaration)] @import
[(method_declaration name: (_) @name body: (_) @body) (constructor_declaration name: (_) @name body: (_) @body)] @function
[(namespace_declaration name: (_) @name body: (_) @body) (class_declaration name: (_) @name body: (_) @body)
 (struct_declaration name: (_) @name body: (_) @body) (interface_declaration name: (_) @name body: (_) @body)] @container
[(enum_declaration name: (_) @name) (property_declaration name: (_) @name) (record_declaration name: (_) @name)] @value
"#;

const MARKS: &str = r#"
(comment) @comment
(invocation_expression function: (_) @_name (#match? @_name "^Assert[.]|[.]Should")) @assertion
[(binary_expression operator: _ @operator) (assignment_expression operator: _ @operator)]
[(string_literal) (integer_literal) (real_literal) (boolean_literal) (null_literal)] @literal
"#;
