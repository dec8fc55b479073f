//! TypeScript, and its dialect with markup.

use super::javascript::{self, JAVASCRIPT};
use crate::code::Language;
use crate::code::syntax::Queries;

pub(super) const TYPESCRIPT: Language = Language {
    name: "TypeScript",
    extensions: &["ts", "mts", "cts"],
    tags: &["typescript", "ts"],
    words: &["typescript"],
    manifests: &["tsconfig.json"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    queries: &QUERIES,
    syntax: None,
    // With only references at its root, as Vite makes it, a project is checked by nothing but `-b`.
    build: Some(
        "command -v tsc >/dev/null || exit 0; if grep -q '\"references\"' tsconfig.json; then tsc -b --force; else tsc --noEmit; fi",
    ),
    main_file: "src/{name}.ts",
    telltale: r"^(export )?interface \w+ \{",
    ..JAVASCRIPT
};

pub(super) const TSX: Language = Language {
    extensions: &["tsx"],
    tags: &["tsx"],
    words: &[],
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    queries: &TSX_QUERIES,
    build: None,
    ..TYPESCRIPT
};

static QUERIES: Queries = Queries::new(&[javascript::OUTLINE, OUTLINE], javascript::MARKS);
static TSX_QUERIES: Queries = Queries::new(&[javascript::OUTLINE, OUTLINE], javascript::MARKS);

const OUTLINE: &str = r"
(abstract_class_declaration name: (_) @name body: (_) @body) @container
[(interface_declaration name: (_) @name) (type_alias_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (public_field_definition name: (_) @name)] @value
";
