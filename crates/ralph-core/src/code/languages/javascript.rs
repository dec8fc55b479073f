//! JavaScript. TypeScript shares its linters and queries.

use super::{ImportTarget, Language, Linter, LinterRole, Queries, is_source};
use crate::code::paths::beside;

pub(crate) const JAVASCRIPT: Language = Language {
    name: "JavaScript",
    extensions: &["js", "mjs", "cjs", "jsx"],
    fence_tags: &["javascript", "js", "node", "jsx", "mjs", "cjs"],
    intent_words: &["javascript", "node", "commonjs", "npm", "browser", "html"],
    manifests: &["package.json"],
    tool: ("node", "Install Node.js 20 or later."),
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    // A file passes if it is a valid module or a valid script. Node cannot read JSX, so a file with tags passes too.
    syntax_check: Some(
        "node --input-type=module --check < {file} 2>/dev/null || grep -q -e '/>' -e '</' {file} || node --check {file}",
    ),
    queries: &QUERIES,
    project_files: &["package.json"],
    has_workspaces: false,
    is_compiled: false,
    gitignore: "node_modules/\n",
    smoke_test: "node -p '\"ready\"'",
    empty_body: "{}",
    linters: &[
        Linter {
            name: "prettier",
            signs: r#"\.prettierrc|prettier\.config|"prettier""#,
            role: LinterRole::Formats,
            command: "prettier {file}",
        },
        Linter {
            name: "eslint",
            signs: r#"\.eslintrc|eslint\.config|"eslintConfig""#,
            role: LinterRole::ChecksFiles,
            command: "eslint {files}",
        },
    ],
    resolve_import,
    is_public: |declaration| declaration.is_function_or_class,
    build: None,
    new_manifest: None,
    main_file: "{name}.js",
    distinctive_line: r"^(const \w+ = require\(|module\.exports\b|console\.log\(|export (default|function|const) )",
};

static QUERIES: Queries = Queries::new(
    &[OUTLINE, "(field_definition property: (_) @name) @value"],
    MARKS,
);

pub(super) const OUTLINE: &str = r#"
(import_statement) @import
(variable_declarator
  value: [(call_expression function: (identifier) @_name) (member_expression object: (call_expression function: (identifier) @_name))]
  (#eq? @_name "require")) @import
(if_statement condition: (_) @_test (#match? @_test "^.require.main") (#set! name "if main")) @value
(call_expression
  function: [(identifier) @call (member_expression object: (identifier) @call)]
  arguments: (arguments . [(string) (template_string)] @title [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#any-of? @call "describe" "context" "suite") (#set! name "{call} {title}")) @container
(call_expression
  function: [(identifier) @call (member_expression object: (identifier) @call)]
  arguments: (arguments . [(string) (template_string)] @title [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#any-of? @call "test" "it") (#set! name "{call} {title}")) @function
(method_definition "set" name: (_) @name body: (_) @body (#set! name "{name}=")) @function
[(function_declaration name: (_) @name body: (_) @body)
 (generator_function_declaration name: (_) @name body: (_) @body)
 (method_definition name: (_) @name body: (_) @body)
 (variable_declarator name: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
 (assignment_expression left: (_) @name right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])] @function
(class_declaration name: (_) @name body: (_) @body) @container
[(variable_declarator name: (_) @name) (assignment_expression left: (_) @name)] @value
(export_statement (export_clause) source: (_)? @from (#set! name "export {from}")) @value
(export_statement value: (_) (#set! name "export default")) @value
(string) @docstring
[(export_statement declaration: (_) @inner) (expression_statement . (_) @inner)
 (lexical_declaration . (_) @inner) (variable_declaration . (_) @inner)]
"#;

pub(super) const MARKS: &str = r#"
(comment) @comment
(call_expression function: (member_expression) @_name (#any-of? @_name "test.only" "it.only" "describe.only" "suite.only" "process.exit")) @disarm
(assignment_expression left: (member_expression object: (_) @_name) (#eq? @_name "assert")) @disarm
(call_expression function: (_) @_name (#match? @_name "^(console.)?assert|^expect[(.]|^t[.](is|equal|deepEqual|same|true|ok|throws)$")) @assertion
[(import_statement source: (string (string_fragment) @module)) (export_statement source: (string (string_fragment) @module))]
(import_statement (import_clause (named_imports (import_specifier name: (_) @imported))) source: (string (string_fragment) @module))
(call_expression function: (_) @_name arguments: (arguments . (string (string_fragment) @module)) (#any-of? @_name "require" "import"))
(variable_declarator
  name: (object_pattern [(shorthand_property_identifier_pattern) @imported (pair_pattern key: (_) @imported)])
  value: (call_expression function: (_) @_name arguments: (arguments . (string (string_fragment) @module))) (#eq? @_name "require"))
(member_expression
  object: (call_expression function: (_) @_name arguments: (arguments . (string (string_fragment) @module)))
  property: (_) @imported (#eq? @_name "require"))
[(binary_expression operator: _ @operator) (augmented_assignment_expression operator: _ @operator)]
[(string) (template_string) (number) (true) (false) (null) (array) (object)] @literal
"#;

/// The suffixes that Node and bundlers try on an import that does not name a file in full.
const IMPLIED_ENDINGS: [&str; 12] = [
    ".js",
    ".ts",
    ".jsx",
    ".tsx",
    ".mjs",
    ".cjs",
    ".json",
    ".d.ts",
    "/index.js",
    "/index.ts",
    "/index.tsx",
    "/package.json",
];

fn resolve_import(importer: &str, module: &str) -> Option<ImportTarget> {
    // Other imports name a package, or ask a bundler for something, as `./logo.svg?raw` does.
    if !module.starts_with('.') || module.contains('?') {
        return None;
    }
    let base = beside(importer, module);
    let mut candidates = Vec::new();
    for ending in IMPLIED_ENDINGS {
        candidates.push(format!("{base}{ending}").trim_start_matches('/').to_owned());
    }
    let position_as_written = if is_source(&base) { 0 } else { 1 };
    candidates.insert(position_as_written, base.clone());
    // TypeScript imports its own files by the names that they compile to.
    if let Some(bare) = base.strip_suffix(".js") {
        candidates.push(format!("{bare}.ts"));
    }
    Some(ImportTarget {
        candidates,
        is_local: true,
    })
}
