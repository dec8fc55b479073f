//! PHP.

use super::{Language, Queries};

pub(crate) const PHP: Language = Language {
    name: "PHP",
    extensions: &["php"],
    fence_tags: &["php"],
    intent_words: &["php"],
    manifests: &["composer.json", "phpunit.xml", "phpunit.xml.dist"],
    tool: ("php", "Install PHP."),
    grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    queries: &QUERIES,
    syntax_check: Some("php -l {file}"),
    build: None,
    is_compiled: false,
    new_manifest: None,
    main_file: "{name}.php",
    distinctive_line: r"^<\?php",
    project_files: &["composer.json"],
    has_workspaces: false,
    gitignore: "/vendor\n",
    smoke_test: "php -r 'echo \"ready\\n\";'",
    empty_body: "{}",
    linters: &[],
    resolve_import: |_, _| None,
    is_public: |declaration| {
        declaration.is_function_or_class && !declaration.signature.contains("private ")
    },
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
[(php_tag) (namespace_use_declaration) (namespace_definition !body)] @import
[(function_definition name: (_) @name body: (_) @body) (method_declaration name: (_) @name body: (_) @body)] @function
[(class_declaration name: (_) @name body: (_) @body) (trait_declaration name: (_) @name body: (_) @body)
 (interface_declaration name: (_) @name body: (_) @body) (namespace_definition name: (_) @name body: (_) @body)] @container
"#;

const MARKS: &str = r#"
(comment) @comment
([(member_call_expression name: (_) @_name) (scoped_call_expression name: (_) @_name)] @assertion
 (#match? @_name "^(assert|expectException)"))
[(binary_expression operator: _ @operator) (augmented_assignment_expression operator: _ @operator)]
[(string) (encapsed_string) (integer) (float) (boolean) (null)] @literal
"#;
