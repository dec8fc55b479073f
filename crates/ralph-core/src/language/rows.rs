//! The languages that Ralph knows.

use super::{Language, ModuleForm, ProgramForm, RunnerRow, TestForm, references};
use crate::edit::mend;

const NODE: (&str, &str) = ("node", "Install Node.js 20 or later.");

const VITEST: RunnerRow = RunnerRow {
    name: "vitest",
    signs: r"(?i)\bvitest\b",
    probe: "command -v vitest",
    all: "vitest run --reporter=default --reporter=junit --outputFile.junit={report}",
    one: "vitest run --reporter=default --reporter=junit --outputFile.junit={report} {file}",
    test_file: "{tests}{name}.test.{extension}",
    shape: "import { expect, test } from 'vitest';",
    form: None,
};

const JEST: RunnerRow = RunnerRow {
    name: "jest",
    signs: r#""jest"|\b[Jj]est\b"#,
    probe: "command -v jest",
    all: "jest --ci --json --outputFile={report}",
    one: "jest --ci --json --outputFile={report} --runTestsByPath {file}",
    test_file: "{tests}{name}.test.{extension}",
    shape: "test('what it does', () => {\n  expect(actual).toEqual(expected);\n});",
    form: None,
};

const NPM_TEST: RunnerRow = RunnerRow {
    name: "npm test",
    signs: r#""test"\s*:\s*"(?:mocha|ava|tap|tape|uvu|jasmine|node [^-])"#,
    probe: "command -v npm",
    all: "npm test --silent",
    ..NODE_TEST
};

const NODE_TEST: RunnerRow = RunnerRow {
    name: "node --test",
    signs: "",
    probe: "node -e \"require('node:test')\"",
    all: "node --test --test-reporter=tap {files}",
    one: "node --test --test-reporter=tap {file}",
    test_file: "{tests}{name}.test.{extension}",
    shape: "const test = require('node:test');\nconst assert = require('node:assert');\n\ntest('what it does', () => {\n  assert.deepStrictEqual(actual, expected);\n});",
    form: Some(TestForm {
        library: Some(
            "const test = require('node:test');\nconst assert = require('node:assert');\n{import}\n\ntest('{name}', () => {",
        ),
        program: "const test = require('node:test');\nconst assert = require('node:assert');\nconst { execSync } = require('node:child_process');\n\nconst output = (command) => execSync(command).toString().trimEnd();\n\ntest('{name}', () => {\n  assert.strictEqual(output(\"{command}",
        closing: "});\n",
    }),
};

const JAVASCRIPT: Language = Language {
    name: "JavaScript",
    extensions: &["js", "mjs", "cjs", "jsx"],
    tags: &["javascript", "js", "node", "jsx", "mjs", "cjs"],
    words: &["javascript", "node", "commonjs", "npm", "browser", "html"],
    manifests: &["package.json"],
    tool: NODE,
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    // A browser's module is no valid script, and Node reads no JSX.
    syntax: Some(
        "node --input-type=module --check < {file} 2>/dev/null || grep -q -e '/>' -e '</' {file} || node --check {file}",
    ),
    build: None,
    scaffold: None,
    main_file: "{name}.js",
    telltale: r"^(const \w+ = require\(|module\.exports\b|console\.log\(|export (default|function|const) )",
    runners: &[VITEST, JEST, NPM_TEST, NODE_TEST],
    references: references::javascript,
    mends: &[mend::without_demonstration, mend::with_named_exports],
    module_form: Some(ModuleForm {
        loaded_by: "require(",
        function: "function {signature}",
        exports: "module.exports = { {names} };",
    }),
    import: Some("const { {names} } = require('{path}');"),
    program_form: Some(ProgramForm {
        first_line: "",
        arguments: "process.argv.slice(2)",
        input: "require('fs').readFileSync(0, 'utf8')",
    }),
};

const TYPESCRIPT: Language = Language {
    name: "TypeScript",
    extensions: &["ts", "mts", "cts"],
    tags: &["typescript", "ts"],
    words: &["typescript"],
    manifests: &["tsconfig.json"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    syntax: None,
    build: Some("! command -v tsc >/dev/null || tsc --noEmit"),
    main_file: "src/{name}.ts",
    telltale: r"^(export )?interface \w+ \{",
    mends: &[],
    module_form: None,
    import: None,
    program_form: None,
    ..JAVASCRIPT
};

pub(super) static LANGUAGES: [Language; 7] = [
    Language {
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
            RunnerRow {
                name: "pytest",
                signs: r"(?m)\bpytest\b|^def test_|^conftest\.py$",
                probe: "python3 -c 'import pytest'",
                all: "python3 -m pytest -q --tb=short -p no:cacheprovider --continue-on-collection-errors --junitxml={report}",
                one: "python3 -m pytest -q --tb=short -p no:cacheprovider --junitxml={report} {file}",
                test_file: "{tests}test_{name}.py",
                shape: "def test_what_it_does():\n    assert actual == expected",
                form: Some(TestForm {
                    library: Some("{import}\n\n\ndef test_{name}():"),
                    program: "from subprocess import getoutput\n\n\ndef test_{name}():\n    assert getoutput(\"{command}",
                    closing: "",
                }),
            },
            RunnerRow {
                name: "unittest",
                signs: "",
                probe: "python3 -c 'import unittest'",
                all: "python3 -m unittest -v -b {files}",
                one: "python3 -m unittest -v -b {file}",
                test_file: "{tests}test_{name}.py",
                shape: "import unittest\n\n\nclass Test(unittest.TestCase):\n    def test_what_it_does(self):\n        self.assertEqual(actual, expected)",
                form: Some(TestForm {
                    library: Some(
                        "import unittest\n\n{import}\n\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):",
                    ),
                    program: "import unittest\nfrom subprocess import getoutput\n\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):\n        self.assertEqual(getoutput(\"{command}",
                    closing: "",
                }),
            },
        ],
        references: references::python,
        mends: &[mend::with_missing_import, mend::without_demonstration, mend::with_main_called],
        module_form: None,
        import: Some("from {module} import {names}"),
        program_form: Some(ProgramForm { first_line: "import sys", arguments: "sys.argv", input: "sys.stdin.read()" }),
    },
    JAVASCRIPT,
    TYPESCRIPT,
    Language {
        extensions: &["tsx"],
        tags: &["tsx"],
        words: &[],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        build: None,
        ..TYPESCRIPT
    },
    Language {
        name: "Rust",
        extensions: &["rs"],
        tags: &["rust", "rs"],
        words: &["rust", "cargo"],
        manifests: &["Cargo.toml"],
        tool: ("cargo", "Install Rust with rustup."),
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        syntax: None,
        build: Some("cargo build -q --message-format short"),
        scaffold: Some("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        main_file: "src/main.rs",
        telltale: r"^((pub )?fn \w+.*\{$|use std::)",
        runners: &[RunnerRow {
            name: "cargo test",
            signs: "",
            probe: "cargo --version",
            all: "cargo test --no-fail-fast",
            one: "cargo test --test {stem}",
            test_file: "tests/{name}.rs",
            shape: "// A program is run with std::process::Command::new(env!(\"CARGO_BIN_EXE_<package>\")).\n#[test]\nfn what_it_does() {\n    assert_eq!(actual, expected);\n}",
            form: Some(TestForm {
                library: None,
                program: "fn output(arguments: &[&str]) -> String {\n    let run = std::process::Command::new(env!(\"CARGO_BIN_EXE_{package}\")).args(arguments).output();\n    String::from_utf8(run.unwrap().stdout).unwrap().trim_end().to_owned()\n}\n\n#[test]\nfn test_{name}() {\n    assert_eq!(output(&",
                closing: "}\n",
            }),
        }],
        references: references::rust,
        mends: &[],
        module_form: None,
        import: None,
        program_form: None,
    },
    Language {
        name: "Go",
        extensions: &["go"],
        tags: &["go", "golang"],
        words: &["golang", "go.mod"],
        manifests: &["go.mod"],
        tool: ("go", "Install Go."),
        grammar: || tree_sitter_go::LANGUAGE.into(),
        syntax: None,
        build: Some("go build -o /dev/null ./..."),
        scaffold: Some("module {name}\n\ngo 1.19\n"),
        main_file: "main.go",
        telltale: r"^(package main$|func \w+\(.*\{$)",
        runners: &[RunnerRow {
            name: "go test",
            signs: "",
            probe: "go version",
            all: "go test -v ./...",
            one: "go test -v -run \"^($(sed -n 's/^func \\(Test[A-Za-z0-9_]*\\).*/\\1/p' {file} | paste -sd '|' -))$\" \"./$(dirname {file})\"",
            test_file: "{beside}{name}_test.go",
            shape: "func TestWhatItDoes(t *testing.T) {\n\tif actual != expected {\n\t\tt.Errorf(\"got %v\", actual)\n\t}\n}",
            form: None,
        }],
        references: references::none,
        mends: &[],
        module_form: None,
        import: None,
        program_form: None,
    },
    Language {
        name: "shell",
        extensions: &["sh", "bash"],
        tags: &["bash", "sh", "shell", "zsh"],
        words: &["bash", "shell script", "posix"],
        manifests: &[],
        tool: ("bash", "Install Bash."),
        grammar: || tree_sitter_bash::LANGUAGE.into(),
        syntax: Some("bash -n {file}"),
        build: None,
        scaffold: None,
        main_file: "{name}.sh",
        telltale: r"^#!/.*\b(ba)?sh$",
        runners: &[RunnerRow {
            name: "shell tests",
            signs: "",
            probe: "true",
            all: "for test in {files}; do bash -e \"$test\" && echo \"ok - $test\" || echo \"not ok - $test\"; done",
            one: "bash -e {file} && echo ok - {file} || echo not ok - {file}",
            test_file: "{tests}test_{name}.sh",
            shape: "# Runs in the project's folder, and fails at the first command that fails.\ntest \"$(command)\" = \"expected\"",
            form: Some(TestForm { library: None, program: "test \"$({command}", closing: "" }),
        }],
        references: references::shell,
        mends: &[],
        module_form: None,
        import: None,
        program_form: None,
    },
];
