//! JavaScript. TypeScript shares its runners and queries.

use crate::code::references::{Target, beside};
use crate::code::syntax::Queries;
use crate::code::{Language, Linter, LinterRole, RunnerRow, is_source};

pub(super) const JAVASCRIPT: Language = Language {
    name: "JavaScript",
    extensions: &["js", "mjs", "cjs", "jsx"],
    tags: &["javascript", "js", "node", "jsx", "mjs", "cjs"],
    words: &["javascript", "node", "commonjs", "npm", "browser", "html"],
    manifests: &["package.json"],
    tool: ("node", "Install Node.js 20 or later."),
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    // A browser's module is no valid script, and Node reads no JSX.
    syntax: Some(
        "node --input-type=module --check < {file} 2>/dev/null || grep -q -e '/>' -e '</' {file} || node --check {file}",
    ),
    queries: &QUERIES,
    project_files: &["package.json"],
    has_workspaces: false,
    is_compiled: false,
    ignored: "node_modules/\n",
    hello: "node -p '\"ready\"'",
    hollow_body: "{}",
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
    resolve,
    is_public: super::is_definition,
    build: None,
    scaffold: None,
    main_file: "{name}.js",
    telltale: r"^(const \w+ = require\(|module\.exports\b|console\.log\(|export (default|function|const) )",
    runners: &[
        VITEST_SCRIPT,
        JEST_SCRIPT,
        MOCHA_SCRIPT,
        BUN_SCRIPT,
        VITEST,
        JEST,
        MOCHA,
        BUN,
        NPM_TEST,
        SIGNS_OF_NODE_TEST,
        OTHER_SCRIPT,
        NODE_TEST,
    ],
};

// A `test` script of one command is run as it is written, and only given a reporter.
const VITEST_SCRIPT: RunnerRow = RunnerRow {
    signs: r#""test"\s*:\s*"[^"&|;]*\bvitest\b[^"&|;]*""#,
    all: "npm test --silent -- --reporter=default --reporter=junit --outputFile.junit={report}",
    one: "npm test --silent -- --reporter=default --reporter=junit --outputFile.junit={report} {file}",
    ..VITEST
};

const JEST_SCRIPT: RunnerRow = RunnerRow {
    signs: r#""test"\s*:\s*"[^"&|;]*\bjest\b[^"&|;]*""#,
    all: "npm test --silent -- --ci --json --outputFile={report}",
    one: "npm test --silent -- --ci --json --outputFile={report} --runTestsByPath {file}",
    ..JEST
};

const MOCHA_SCRIPT: RunnerRow = RunnerRow {
    signs: r#""test"\s*:\s*"[^"&|;]*\bmocha\b[^"&|;]*""#,
    all: "npm test --silent -- --reporter=tap",
    one: "npm test --silent -- --reporter=tap {file}",
    ..MOCHA
};

const BUN_SCRIPT: RunnerRow = RunnerRow {
    signs: r#""test"\s*:\s*"[^"&|;]*\bbun test\b[^"&|;]*""#,
    all: "bun run --silent test --reporter=junit --reporter-outfile={report}",
    one: "bun run --silent test --reporter=junit --reporter-outfile={report} ./{file}",
    ..BUN
};

const BUN: RunnerRow = RunnerRow {
    name: "bun test",
    signs: r"\bbun[: ]test\b",
    probe: "command -v bun",
    all: "bun test --reporter=junit --reporter-outfile={report}",
    one: "bun test --reporter=junit --reporter-outfile={report} ./{file}",
    select: None,
    test_file: "{tests}{name}.test.{extension}",
    shape: "import { expect, test } from 'bun:test';",
};

const MOCHA: RunnerRow = RunnerRow {
    name: "mocha",
    signs: r#""mocha""#,
    probe: "command -v mocha",
    all: "mocha --reporter=tap {files}",
    one: "mocha --reporter=tap {file}",
    select: None,
    test_file: "{tests}{name}.test.{extension}",
    shape: "const assert = require('node:assert');\n\nit('does this', () => {\n  assert.deepStrictEqual(actual, expected);\n});",
};

const VITEST: RunnerRow = RunnerRow {
    name: "vitest",
    signs: r"(?i)\bvitest\b",
    probe: "command -v vitest",
    all: "vitest run --reporter=default --reporter=junit --outputFile.junit={report}",
    one: "vitest run --reporter=default --reporter=junit --outputFile.junit={report} {file}",
    select: None,
    test_file: "{tests}{name}.test.{extension}",
    shape: "import { expect, test } from 'vitest';",
};

const JEST: RunnerRow = RunnerRow {
    name: "jest",
    signs: r#""jest"|\b[Jj]est\b"#,
    probe: "command -v jest",
    all: "jest --ci --json --outputFile={report}",
    one: "jest --ci --json --outputFile={report} --runTestsByPath {file}",
    select: None,
    test_file: "{tests}{name}.test.{extension}",
    shape: "test('what it does', () => {\n  expect(actual).toEqual(expected);\n});",
};

const NPM_TEST: RunnerRow = RunnerRow {
    name: "npm test",
    signs: r#""test"\s*:\s*"(?:\w+=\S+ )*(?:ava|tap|tape|uvu|jasmine|node [^-])"#,
    probe: "command -v npm",
    all: "npm test --silent",
    ..NODE_TEST
};

// The last two are scripts that run no tests of this suite.
const SIGNS_OF_NODE_TEST: RunnerRow = RunnerRow {
    signs: r#"node:test|--test\b|"test"\s*:\s*"(?:echo|[^"]*playwright)"#,
    ..NODE_TEST
};

const OTHER_SCRIPT: RunnerRow = RunnerRow {
    signs: r#""scripts"\s*:\s*\{[^}]*"test"\s*:\s*"\w"#,
    ..NPM_TEST
};

const NODE_TEST: RunnerRow = RunnerRow {
    name: "node --test",
    signs: "",
    probe: "node -e \"require('node:test')\"",
    all: "for test in {files}; do echo \"# File: $test\"; node --test --test-reporter=tap \"$test\" || status=1; done; exit ${status:-0}",
    one: "echo '# File:' {file}; node --test --test-reporter=tap {file}",
    select: None,
    test_file: "{tests}{name}.test.{extension}",
    shape: "const test = require('node:test');\nconst assert = require('node:assert');\n\ntest('what it does', () => {\n  assert.deepStrictEqual(actual, expected);\n});",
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

fn resolve(from: &str, target: &str) -> Option<Target> {
    const ENDINGS: &str =
        ".js .ts .jsx .tsx .mjs .cjs .json .d.ts /index.js /index.ts /index.tsx /package.json";
    let base = (target.starts_with('.') && !target.contains('?')).then(|| beside(from, target))?;
    let mut files: Vec<String> = ENDINGS
        .split(' ')
        .map(|ending| format!("{base}{ending}").trim_start_matches('/').to_owned())
        .collect();
    files.insert(usize::from(!is_source(&base)), base.clone());
    // TypeScript imports its own files by the names that they compile to.
    files.extend(base.strip_suffix(".js").map(|bare| format!("{bare}.ts")));
    Some((files, true))
}
