//! Python.

use super::{ImportTarget, Language, Linter, LinterRole, Queries};
use crate::code::paths::beside;

pub(crate) static PYTHON: Language = Language {
    name: "Python",
    extensions: &["py"],
    fence_tags: &["python", "py", "python3"],
    intent_words: &["python", "python3", "pytest", "unittest"],
    manifests: &[
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        "pytest.ini",
        "tox.ini",
        "conftest.py",
        "manage.py",
    ],
    tool: ("python3", "Install Python 3."),
    grammar: || tree_sitter_python::LANGUAGE.into(),
    syntax_check: Some(
        "python3 -I -S -c 'import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], \"rb\").read(), sys.argv[1], \"exec\")' {file}",
    ),
    build: None,
    new_manifest: None,
    main_file: "{name}.py",
    distinctive_line: r"^(def \w+\(.*\).*:$|from [\w.]+ import |if __name__ ==)",
    queries: &QUERIES,
    project_files: &["pyproject.toml", "setup.py", "setup.cfg"],
    has_workspaces: false,
    is_compiled: false,
    gitignore: "__pycache__/\n.venv/\n",
    smoke_test: "python3 -c 'print(\"ready\")'",
    empty_body: "return None",
    linters: &[
        Linter {
            name: "ruff",
            signs: r"ruff\.toml|tool\.ruff|ruff-pre-commit",
            role: LinterRole::Formats,
            command: "ruff check -q --no-cache --force-exclude --fix-only --stdin-filename {file} < {file} | ruff format -q --no-cache --force-exclude --stdin-filename {file}",
        },
        Linter {
            name: "ruff",
            signs: r"ruff\.toml|tool\.ruff|ruff-pre-commit",
            role: LinterRole::ChecksFiles,
            command: "ruff check -q --no-cache --force-exclude --no-fix --output-format concise {files}",
        },
        Linter {
            name: "mypy",
            signs: r"mypy\.ini|\[(tool\.)?mypy",
            role: LinterRole::ChecksProject,
            // Without files in its settings, mypy gets the changed ones. A stub stands for its module, as in a package.
            command: "mypy --no-pretty 2>/dev/null; [ $? -lt 2 ] || { set --; for path in {files}; do \
                [ -f \"$path\"i ] && path=\"$path\"i; set -- \"$@\" \"$path\"; done; mypy --no-pretty \"$@\"; }",
        },
        Linter {
            name: "flake8",
            signs: r"\.flake8|\[flake8\]",
            role: LinterRole::ChecksFiles,
            command: "flake8 {files}",
        },
    ],
    resolve_import,
    is_public: |declaration| declaration.is_function_or_class,
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
[(import_statement) (import_from_statement) (future_import_statement)] @import
(if_statement condition: (comparison_operator . (identifier) @_name) (#eq? @_name "__name__") (#set! name "if main")) @value
(decorated_definition
  (decorator (attribute attribute: (identifier) @_role))
  definition: (function_definition name: (_) @name body: (_) @body)
  (#eq? @_role "setter") (#set! name "{name}=")) @function
(function_definition name: (_) @name body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @container
(assignment left: (_) @name) @value
(string) @docstring
[(decorated_definition definition: (_) @inner) (expression_statement . (_) @inner)]
"#;

const MARKS: &str = r#"
[(comment) (expression_statement . (string) .)] @comment
(assert_statement) @assertion
(call function: (attribute) @_name (#eq? @_name "os._exit")) @disarm
(assignment left: (attribute object: (_) @_name) (#match? @_name "TestCase$")) @disarm
(function_definition name: (_) @_name (#any-of? @_name "assertEqual" "assertTrue" "load_tests")) @disarm
(call function: [(identifier) @_name (attribute attribute: (_) @_name)] (#match? @_name "^(assert|raises$|warns$)")) @assertion
(module (import_statement name: [(dotted_name) @module (aliased_import name: (_) @module)]))
(module (import_from_statement module_name: (_) @module))
(module (import_from_statement module_name: (_) @module name: [(dotted_name) @imported (aliased_import name: (_) @imported)]))
[(binary_operator operator: _ @operator) (comparison_operator operators: _ @operator)
 (boolean_operator operator: _ @operator) (augmented_assignment operator: _ @operator)]
[(string) (integer) (float) (true) (false) (none) (list) (tuple) (dictionary) (set) (unary_operator argument: (integer))] @literal
"#;

fn resolve_import(importer: &str, module: &str) -> Option<ImportTarget> {
    let name = module.trim_start_matches('.');
    let leading_dots = module.len() - name.len();
    let path = name.replace('.', "/");
    let bases = if leading_dots == 0 {
        vec![path.clone(), format!("src/{path}"), beside(importer, &path)]
    } else {
        let upwards = "../".repeat(leading_dots - 1);
        vec![beside(importer, &format!("{upwards}{path}"))]
    };
    let mut candidates = Vec::new();
    for base in bases {
        candidates.push(format!("{base}.py"));
        candidates.push(format!("{base}/__init__.py"));
    }
    Some(ImportTarget {
        candidates,
        is_local: leading_dots > 0 && !name.is_empty(),
    })
}
