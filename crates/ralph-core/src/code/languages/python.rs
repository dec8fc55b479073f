//! Python.

use crate::code::references::{Target, beside};
use crate::code::syntax::Queries;
use crate::code::{Language, Linter, LinterRole, RunnerRow};

pub(super) static PYTHON: Language = Language {
    name: "Python",
    extensions: &["py"],
    tags: &["python", "py", "python3"],
    words: &["python", "python3", "pytest", "unittest"],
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
    syntax: Some(
        "python3 -I -S -c 'import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], \"rb\").read(), sys.argv[1], \"exec\")' {file}",
    ),
    build: None,
    scaffold: None,
    main_file: "{name}.py",
    telltale: r"^(def \w+\(.*\).*:$|from [\w.]+ import |if __name__ ==)",
    runners: &[
        PYTEST_IN_USE,
        RunnerRow {
            name: "manage.py test",
            signs: r"(?m)^manage\.py$",
            probe: "python3 -c 'import django'",
            all: "python3 manage.py test --noinput -v 2",
            one: "python3 manage.py test --noinput -v 2 $(echo {file} | sed 's/[.]py$//' | tr / .)",
            select: Some(|names| format!(" -k {}", names.join(" -k "))),
            test_file: "{beside}test_{name}.py",
            shape: "from django.test import TestCase\n\n\nclass Test(TestCase):\n    def test_what_it_does(self):\n        self.assertEqual(actual, expected)",
        },
        PYTEST,
        RunnerRow {
            name: "unittest",
            signs: "",
            probe: "python3 -c 'import unittest'",
            all: "python3 -m unittest -v -b {files}",
            one: "python3 -m unittest -v -b {file}",
            select: Some(|names| format!(" -k {}", names.join(" -k "))),
            test_file: "{tests}test_{name}.py",
            shape: "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_what_it_does(self):\n        self.assertEqual(actual, expected)",
        },
    ],
    queries: &QUERIES,
    project_files: &["pyproject.toml", "setup.py", "setup.cfg"],
    has_workspaces: false,
    is_compiled: false,
    ignored: "__pycache__/\n.venv/\n",
    hello: "python3 -c 'print(\"ready\")'",
    hollow_body: "return None",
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
            command: "mypy --no-pretty 2>/dev/null; [ $? -lt 2 ] || mypy --no-pretty {files}",
        },
    ],
    resolve,
    is_public: super::is_definition,
};

const PYTEST: RunnerRow = RunnerRow {
    name: "pytest",
    signs: r"(?m)\bpytest\b|^def test_|^conftest\.py$",
    probe: "python3 -c 'import pytest'",
    all: "python3 -m pytest -q --tb=short --override-ini=cache_dir={report}.cache --maxfail=0 --continue-on-collection-errors --junitxml={report}{ignored}",
    one: "python3 -m pytest -q --tb=short --override-ini=cache_dir={report}.cache --maxfail=0 --junitxml={report} {file}",
    select: Some(|names| format!(" -k '{}'", names.join(" or "))),
    test_file: "{tests}test_{name}.py",
    shape: "def test_what_it_does():\n    assert actual == expected",
};

// A Django project may list pytest among its packages, and still run its tests through manage.py.
const PYTEST_IN_USE: RunnerRow = RunnerRow {
    signs: r"(?m)pytest[-_]django|^(conftest\.py|pytest\.ini)$|^\[(tool[.:])?pytest|^def test_|^import pytest",
    ..PYTEST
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

fn resolve(from: &str, target: &str) -> Option<Target> {
    let module = target.trim_start_matches('.');
    let (dots, folder) = (target.len() - module.len(), module.replace('.', "/"));
    let bases = match dots {
        0 => vec![
            folder.clone(),
            format!("src/{folder}"),
            beside(from, &folder),
        ],
        _ => vec![beside(from, &format!("{}{folder}", "../".repeat(dots - 1)))],
    };
    let files = bases
        .iter()
        .flat_map(|base| [format!("{base}.py"), format!("{base}/__init__.py")]);
    Some((files.collect(), dots > 0 && !module.is_empty()))
}
