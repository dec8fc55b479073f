//! Python.

use crate::code::fixup::{Broken, Fixup, without_demonstration};
use crate::code::references::{Target, beside};
use crate::code::syntax::Queries;
use crate::code::{Language, Linter, LinterRole, ProgramForm, RunnerRow, TestForm};
use crate::text::{has_word, regex};

pub(super) static PYTHON: Language = Language {
    name: "Python",
    extensions: &["py"],
    tags: &["python", "py", "python3"],
    words: &["python", "python3", "pytest", "unittest"],
    manifests: &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini", "conftest.py"],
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
        RunnerRow {
            name: "pytest",
            signs: r"(?m)\bpytest\b|^def test_|^conftest\.py$",
            probe: "python3 -c 'import pytest'",
            all: "python3 -m pytest -q --tb=short -p no:cacheprovider --maxfail=0 --continue-on-collection-errors --junitxml={report}{ignored}",
            one: "python3 -m pytest -q --tb=short -p no:cacheprovider --maxfail=0 --junitxml={report} {file}",
            select: Some(|names| format!(" -k '{}'", names.join(" or "))),
            test_file: "{tests}test_{name}.py",
            shape: "def test_what_it_does():\n    assert actual == expected",
            form: Some(TestForm {
                library: Some("{import}\n\n\ndef test_{name}():"),
                program: "from subprocess import getoutput\n\n\ndef test_{name}():\n    assert getoutput(\"{command}",
                assertion: "    assert {call} == {result}",
                remark: "    # ",
                closing: "",
            }),
        },
        RunnerRow {
            name: "unittest",
            signs: "",
            probe: "python3 -c 'import unittest'",
            all: "python3 -m unittest -v -b {files}",
            one: "python3 -m unittest -v -b {file}",
            select: Some(|names| format!(" -k {}", names.join(" -k "))),
            test_file: "{tests}test_{name}.py",
            shape: "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_what_it_does(self):\n        self.assertEqual(actual, expected)",
            form: Some(TestForm {
                library: Some(
                    "import unittest\n\n{import}\n\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):",
                ),
                program: "import unittest\nfrom subprocess import getoutput\n\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):\n        self.assertEqual(getoutput(\"{command}",
                assertion: "        self.assertEqual({call}, {result})",
                remark: "        # ",
                closing: "",
            }),
        },
    ],
    module_form: None,
    import: Some("from {module} import {names}"),
    program_form: Some(ProgramForm { first_line: "import sys", arguments: "sys.argv", input: "sys.stdin.read()" }),
    queries: &QUERIES,
    project_files: &["pyproject.toml", "setup.py", "setup.cfg"],
    has_workspaces: false,
    ignored: "__pycache__/\n.venv/\n",
    hello: "python3 -c 'print(\"ready\")'",
    bodies: ("return None", "return {value}"),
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
    fixups: &[with_missing_import, without_demonstration, with_main_called],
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
        0 => vec![folder.clone(), format!("src/{folder}"), beside(from, &folder)],
        _ => vec![beside(from, &format!("{}{folder}", "../".repeat(dots - 1)))],
    };
    let files = bases.iter().flat_map(|base| [format!("{base}.py"), format!("{base}/__init__.py")]);
    Some((files.collect(), dots > 0 && !module.is_empty()))
}

const MODULES: &str = "sys os re json math string itertools functools collections operator random time datetime csv heapq bisect argparse statistics hashlib";

const NAMES: [(&str, &str); 5] = [
    ("typing", "List Dict Tuple Optional Set Any Union Callable Iterable"),
    ("collections", "Counter defaultdict deque OrderedDict namedtuple"),
    ("functools", "reduce lru_cache"),
    ("dataclasses", "dataclass"),
    ("pathlib", "Path"),
];

fn with_missing_import(broken: &Broken) -> Option<Fixup> {
    let name = regex!(r"NameError: name '(\w+)' is not defined").captures(broken.output)?.get(1)?.as_str();
    let import = match NAMES.iter().find(|(_, names)| has_word(names, name)) {
        Some((module, _)) => format!("from {module} import {name}"),
        None => has_word(MODULES, name).then(|| format!("import {name}"))?,
    };
    has_word(broken.source, name).then_some(Fixup::Add(import))
}

fn with_main_called(broken: &Broken) -> Option<Fixup> {
    let is_never_called = broken.source.contains("def main():") && broken.source.matches("main(").count() == 1;
    (is_never_called && !broken.is_imported).then(|| {
        Fixup::Replace(format!("{}\n\n\nif __name__ == \"__main__\":\n    main()\n", broken.source.trim_end()))
    })
}
