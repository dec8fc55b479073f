//! Shell scripts, read as Bash.

use super::{ImportTarget, Language, Queries};
use crate::code::paths::beside;

pub(crate) static SHELL: Language = Language {
    name: "shell",
    extensions: &["sh", "bash"],
    fence_tags: &["bash", "sh", "shell", "zsh"],
    intent_words: &["bash", "shell script", "posix"],
    manifests: &[],
    tool: ("bash", "Install Bash."),
    grammar: || tree_sitter_bash::LANGUAGE.into(),
    syntax_check: Some("bash -n {file}"),
    build: None,
    new_manifest: None,
    main_file: "{name}.sh",
    distinctive_line: r"^#!/.*\b(ba)?sh$",
    queries: &QUERIES,
    project_files: &[],
    has_workspaces: false,
    is_compiled: false,
    gitignore: "",
    smoke_test: "echo ready",
    linters: &[],
    empty_body: "{ :; }",
    resolve_import,
    is_public: |declaration| declaration.is_function_or_class,
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r"
(function_definition name: (_) @name body: (_) @body) @function
(variable_assignment name: (_) @name) @value
";

const MARKS: &str = r#"
(comment) @comment
(test_command) @assertion
(command name: (_) @_name (#match? @_name "^(test|grep|diff|cmp|assert.*)$")) @assertion
(command name: (_) @_name . argument: (word) @module (#any-of? @_name "source" "."))
(command) @command
(binary_expression operator: _ @operator)
[(string) (raw_string) (number)] @literal
"#;

/// A script sources another from the project's folder, or from its own.
fn resolve_import(importer: &str, script: &str) -> Option<ImportTarget> {
    if !script.ends_with(".sh") {
        return None;
    }
    Some(ImportTarget {
        candidates: vec![beside("", script), beside(importer, script)],
        is_local: !script.starts_with('/'),
    })
}
