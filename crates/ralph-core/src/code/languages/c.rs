//! C and C++, built with CMake.

use super::{Language, Queries};

pub(crate) const C: Language = Language {
    name: "C",
    extensions: &["c"],
    fence_tags: &["c"],
    intent_words: &["c99", "c11", "c17"],
    manifests: &["CMakeLists.txt"],
    tool: ("cc", "Install a C and C++ compiler."),
    grammar: || tree_sitter_c::LANGUAGE.into(),
    queries: &QUERIES,
    // The grammar cannot read every use of a macro, so syntax errors are left to the build.
    syntax_check: Some("true {file}"),
    build: Some("cmake -S . -B target/cmake >/dev/null && cmake --build target/cmake --parallel 4"),
    is_compiled: true,
    new_manifest: None,
    main_file: "{name}.c",
    distinctive_line: r"^#include <\w+\.h>",
    project_files: &[],
    has_workspaces: true,
    gitignore: "/build\n*.o\n",
    smoke_test: "cc --version >/dev/null && echo ready",
    empty_body: "{ return 0; }",
    linters: &[],
    resolve_import: |_, _| None,
    is_public: |declaration| {
        declaration.is_function_or_class && !declaration.signature.starts_with("static ")
    },
};

pub(crate) const CPP: Language = Language {
    name: "C++",
    extensions: &["cpp", "cc", "cxx", "hpp", "hh", "h"],
    fence_tags: &["cpp", "c++", "cc", "h"],
    intent_words: &["c++"],
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    queries: &CPP_QUERIES,
    main_file: "{name}.cpp",
    distinctive_line: r"^(#include <\w+>|using namespace )",
    ..C
};

static CPP_QUERIES: Queries = Queries::new(&[CPP_OUTLINE, OUTLINE], MARKS);

const CPP_OUTLINE: &str = r"
[(namespace_definition name: (_) @name body: (_) @body) (class_specifier name: (_) @name body: (_) @body)
 (struct_specifier name: (_) @name body: (_) @body)] @container
(template_declaration (_) @inner .)
";

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
(preproc_include) @import
(function_definition
  declarator: [(function_declarator declarator: (_) @name) (_ (function_declarator declarator: (_) @name))
    (_ (_ (function_declarator declarator: (_) @name)))]
  body: (_) @body) @function
[(struct_specifier name: (_) @name) (enum_specifier name: (_) @name) (type_definition declarator: (_) @name)
 (preproc_def name: (_) @name) (preproc_function_def name: (_) @name)] @value
"#;

const MARKS: &str = r#"
(comment) @comment
(call_expression function: (identifier) @_name (#match? @_name "(?i)assert|^(EXPECT|CHECK|REQUIRE)")) @assertion
[(binary_expression operator: _ @operator) (assignment_expression operator: _ @operator)]
[(string_literal) (number_literal) (true) (false) (null)] @literal
"#;
