//! Rust.

use super::{ImportTarget, Language, Linter, LinterRole, Queries};
use crate::code::paths::beside;
use crate::text::stem;

pub(crate) static RUST: Language = Language {
    name: "Rust",
    extensions: &["rs"],
    fence_tags: &["rust", "rs"],
    intent_words: &["rust", "cargo"],
    manifests: &["Cargo.toml"],
    tool: ("cargo", "Install Rust with rustup."),
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    syntax_check: None,
    build: Some("cargo build -q --workspace --message-format short"),
    new_manifest: Some("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
    main_file: "src/main.rs",
    distinctive_line: r"^((pub )?fn \w+.*\{$|use std::)",
    queries: &QUERIES,
    project_files: &["Cargo.toml"],
    has_workspaces: true,
    is_compiled: true,
    gitignore: "/target\n",
    smoke_test: "cd \"$TMPDIR\" && echo 'fn main() { println!(\"ready\") }' | rustc -o hello - && ./hello",
    empty_body: "{ Default::default() }",
    linters: &[
        Linter {
            name: "rustfmt",
            signs: r"Cargo\.toml",
            role: LinterRole::Formats,
            command: "rustfmt --edition \"$(cargo metadata --no-deps --format-version 1 | grep -o '\"edition\":\"[0-9]*' | head -1 | tr -dc 0-9)\" < {file}",
        },
        Linter {
            name: "cargo-clippy",
            signs: r"clippy",
            role: LinterRole::ChecksProject,
            command: "cargo clippy -q --workspace --all-targets --message-format short",
        },
    ],
    resolve_import,
    is_public: |declaration| declaration.signature.trim_start().starts_with("pub "),
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
[(use_declaration) (extern_crate_declaration)] @import
(impl_item trait: (_) @trait type: (_) @type body: (_) @body (#set! name "impl {trait} for {type}")) @container
(impl_item type: (_) @type body: (_) @body (#set! name "impl {type}")) @container
[(trait_item name: (_) @name body: (_) @body) (mod_item name: (_) @name body: (_) @body)] @container
[(function_item name: (_) @name body: (_) @body) (macro_definition name: (_) @name)] @function
[(struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name) (const_item name: (_) @name)
 (static_item name: (_) @name) (type_item name: (_) @name) (function_signature_item name: (_) @name) (mod_item name: (_) @name)] @value
"#;

const MARKS: &str = r#"
[(line_comment) (block_comment)] @comment
(macro_invocation macro: (_) @_name (#match? @_name "assert")) @assertion
(attribute_item (attribute . (identifier) @_name) (#eq? @_name "should_panic")) @assertion
((source_file (mod_item name: (_) @module !body)) @_file (#not-match? @_file "[#].path"))
[(binary_expression operator: _ @operator) (compound_assignment_expr operator: _ @operator)]
[(string_literal) (integer_literal) (float_literal) (boolean_literal) (array_expression)] @literal
"#;

/// The files that `mod name;` may mean.
fn resolve_import(importer: &str, name: &str) -> Option<ImportTarget> {
    let mut candidates = Vec::new();
    for base in [name.to_owned(), format!("{}/{name}", stem(importer))] {
        candidates.push(beside(importer, &format!("{base}.rs")));
        candidates.push(beside(importer, &format!("{base}/mod.rs")));
    }
    Some(ImportTarget {
        candidates,
        is_local: true,
    })
}
