//! C#.

use super::{Language, Queries};

pub(crate) const CSHARP: Language = Language {
    name: "C#",
    extensions: &["cs"],
    fence_tags: &["csharp", "cs", "c#"],
    intent_words: &["c#", "dotnet"],
    manifests: &["Directory.Build.props", "global.json"],
    tool: ("dotnet", "Install the .NET SDK."),
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    queries: &QUERIES,
    // The grammar lags behind the language, so syntax errors are left to the build.
    syntax_check: Some("true {file}"),
    build: Some("dotnet build --nologo -v quiet"),
    is_compiled: true,
    new_manifest: None,
    main_file: "Program.cs",
    distinctive_line: r"^using System[;.]",
    project_files: &[],
    has_workspaces: true,
    gitignore: "bin/\nobj/\n",
    smoke_test: "dotnet --version >/dev/null && echo ready",
    empty_body: "{ return default; }",
    linters: &[],
    resolve_import: |_, _| None,
    is_public: |declaration| declaration.signature.trim_start().starts_with("public "),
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
