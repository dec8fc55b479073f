//! Bash and its kin.

use crate::code::references::{Target, beside};
use crate::code::syntax::Queries;
use crate::code::{Language, RunnerRow};

pub(crate) static SHELL: Language = Language {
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
        select: None,
        test_file: "{tests}test_{name}.sh",
        shape: "# Runs in the project's folder, and fails at the first command that fails.\ntest \"$(command)\" = \"expected\"",
    }],
    queries: &QUERIES,
    project_files: &[],
    has_workspaces: false,
    is_compiled: false,
    ignored: "",
    hello: "echo ready",
    linters: &[],
    hollow_body: "{ :; }",
    resolve,
    is_public: super::is_definition,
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

fn resolve(from: &str, target: &str) -> Option<Target> {
    target.ends_with(".sh").then(|| {
        (
            vec![beside("", target), beside(from, target)],
            !target.starts_with('/'),
        )
    })
}
