//! TypeScript, with and without JSX.

use super::javascript::{self, JAVASCRIPT};
use super::{Language, Queries};

pub(crate) const TYPESCRIPT: Language = Language {
    name: "TypeScript",
    extensions: &["ts", "mts", "cts"],
    fence_tags: &["typescript", "ts"],
    intent_words: &["typescript"],
    manifests: &["tsconfig.json"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    queries: &QUERIES,
    syntax_check: None,
    // Vite makes a `tsconfig.json` that only has references, and `tsc` follows those only with `-b`.
    build: Some(
        "command -v tsc >/dev/null || exit 0; if grep -q '\"references\"' tsconfig.json; then tsc -b --force; else tsc --noEmit; fi",
    ),
    main_file: "src/{name}.ts",
    distinctive_line: r"^(export )?interface \w+ \{",
    ..JAVASCRIPT
};

pub(crate) const TSX: Language = Language {
    extensions: &["tsx"],
    fence_tags: &["tsx"],
    intent_words: &[],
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
