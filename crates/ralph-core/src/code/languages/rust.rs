//! Rust.

use crate::code::references::{Target, beside};
use crate::code::syntax::Queries;
use crate::code::{Language, Linter, LinterRole, RunnerRow};
use crate::text::stem;

pub(super) static RUST: Language = Language {
    name: "Rust",
    extensions: &["rs"],
    tags: &["rust", "rs"],
    words: &["rust", "cargo"],
    manifests: &["Cargo.toml"],
    tool: ("cargo", "Install Rust with rustup."),
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    syntax: None,
    build: Some("cargo build -q --workspace --message-format short"),
    scaffold: Some("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
    main_file: "src/main.rs",
    telltale: r"^((pub )?fn \w+.*\{$|use std::)",
    runners: &[RunnerRow {
        name: "cargo test",
        signs: "",
        probe: "cargo --version",
        all: "cargo test --workspace --no-fail-fast",
        one: "cd \"$(dirname {file})\" && cargo test --test {stem}",
        select: Some(|names| format!(" -- {}", names.join(" "))),
        test_file: "{tests}{name}.rs",
        shape: "// A program is run with std::process::Command::new(env!(\"CARGO_BIN_EXE_<package>\")).\n#[test]\nfn what_it_does() {\n    assert_eq!(actual, expected);\n}",
    }],
    queries: &QUERIES,
    project_files: &["Cargo.toml"],
    has_workspaces: true,
    is_compiled: true,
    ignored: "/target\n",
    hello: "cd \"$TMPDIR\" && echo 'fn main() { println!(\"ready\") }' | rustc -o hello - && ./hello",
    hollow_body: "{ Default::default() }",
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
    resolve,
    is_public: |item, source| item.signature(source).trim_start().starts_with("pub "),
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

fn resolve(from: &str, name: &str) -> Option<Target> {
    let bases = [name.to_owned(), format!("{}/{name}", stem(from))];
    let files = bases
        .iter()
        .flat_map(|base| [format!("{base}.rs"), format!("{base}/mod.rs")]);
    Some((files.map(|file| beside(from, &file)).collect(), true))
}
