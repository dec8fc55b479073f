mod server;
mod site;

use std::time::{Duration, Instant};

use serde_json::json;
pub(crate) use server::{Answer, Call, Flavour, Kind, Server};
pub(crate) use site::{Outcome, Site};

pub(crate) const GREET: &str = "# Greet\n\n## Requirements\n\n- `greet.sh NAME` greets NAME.\n\n## Examples\n\n```console\n$ bash greet.sh Adalovelace\nHello, Adalovelace!\n```\n";
pub(crate) const GREETER: &str = "echo \"Hello, $1!\"\n";

pub(crate) const DOUBLE: &str = "# Double\n\n## Requirements\n\n- `calc.py` has `double(n)`.\n\n## Examples\n\n```console\n$ python3 -c \"from calc import *; print(double(123456))\"\n246912\n```\n";
pub(crate) const CALC: &str = "def half(n):\n    return n // 2\n";
pub(crate) const CALC_TESTS: &str = "import unittest\nfrom calc import *\n\n\nclass T(unittest.TestCase):\n    def test_half(self):\n        self.assertEqual(half(8), 4)\n";
pub(crate) const DOUBLER: &str = "def double(n):\n    return n * 2\n";

/// A reply that is one bare code block.
pub(crate) fn code(body: &str) -> Answer {
    Answer::Text(format!("```\n{body}```\n"))
}

/// A reply of labelled files.
pub(crate) fn files(files: &[(&str, &str)]) -> Answer {
    Answer::Text(
        files
            .iter()
            .map(|(path, body)| format!("{path}\n```\n{body}```\n"))
            .collect(),
    )
}

/// A reply that is one native call.
pub(crate) fn calling(tool: &'static str, arguments: serde_json::Value) -> Answer {
    Answer::Calls(vec![(tool, arguments)])
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Answer {
    calling("edit", json!({ "path": path, "old": old, "new": new }))
}

pub(crate) fn write(path: &str, content: &str) -> Answer {
    calling("write", json!({ "path": path, "content": content }))
}

pub(crate) fn run(command: &str) -> Answer {
    calling("run", json!({ "command": command }))
}

pub(crate) fn submit() -> Answer {
    calling("submit", json!({ "summary": "Done." }))
}

pub(crate) fn text(text: &str) -> Answer {
    Answer::Text(text.to_owned())
}

/// A project with `half`, its test, and an intent that asks for `double`.
pub(crate) fn calculator() -> Site {
    Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ])
}

/// `calculator`, where the test of `half` first runs the statement `need`. Git ignores `made/`.
pub(crate) fn half_needing(need: &str, settings: &str) -> Site {
    let test = CALC_TESTS.replace("        self", &format!("        {need}\n        self"));
    Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", &format!("import os, socket, time\n{test}")),
        ("ralph.toml", settings),
        (".gitignore", "made/\n"),
    ])
}

/// The turns of a model that adds `double` and spoils `half`. If that is refused, it mends `half`.
pub(crate) fn doubling_turns() -> Vec<Answer> {
    vec![
        edit("calc.py", "n // 2\n", &format!("n // 1\n\n\n{DOUBLER}")),
        submit(),
        edit("calc.py", "n // 1", "n // 2"),
        submit(),
    ]
}

pub(crate) fn doubling_and_spoiling() -> Server {
    Server::working(doubling_turns())
}

#[track_caller]
pub(crate) fn half_is_guarded(site: &Site) {
    site.start(&doubling_and_spoiling(), &[])
        .exits(0)
        .says("✗ regression")
        .says("✓ regression");
    assert_eq!(site.changed(), "calc.py\n");
}

/// Something that `scripts/test` installed.
pub(crate) fn cached_tool(path: &str) -> std::path::PathBuf {
    let cache = std::env::var("RALPH_DEV_CACHE").expect("scripts/test sets RALPH_DEV_CACHE");
    std::path::Path::new(&cache).join(path)
}

/// An intent that `NAME.sh` prints `result`.
pub(crate) fn script_intent(name: &str, result: u32) -> String {
    format!("# {name}\n\nMake `{name}.sh` so.\n\n```\n$ bash {name}.sh\n{result}\n```\n")
}

/// The runs `next` and `step`, both done. `step` changes what the example of `next` prints.
pub(crate) fn two_runs_that_clash() -> Site {
    let site = Site::with(&[
        ("step.sh", "echo 1\n"),
        ("a.md", &script_intent("next", 1)),
        ("b.md", &script_intent("step", 2)),
    ]);
    site.start(&Server::always(code("bash step.sh\n")), &["a.md"])
        .exits(0);
    site.start(&Server::always(code("echo 2\n")), &["b.md"])
        .exits(0);
    site
}

/// An intent for `count` scripts, and a model that writes whichever is asked for.
pub(crate) fn scripts(count: usize) -> (String, impl Fn(&Call) -> Answer + Send + Sync + 'static) {
    let item =
        |n| format!("- `s{n}.sh` prints its number.\n\n  ```\n  $ bash s{n}.sh\n  {n}\n  ```\n");
    let write = move |call: &Call| match (1..=count)
        .find(|n| call.prompt.contains(&format!("complete `s{n}.sh`")))
    {
        Some(n) => code(&format!("echo {n}\n")),
        None => text("{}"),
    };
    (
        format!(
            "# Scripts\n\n## Requirements\n\n{}",
            (1..=count).map(item).collect::<String>()
        ),
        write,
    )
}

/// The limit only keeps a broken test from hanging.
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn kill(process: u64, signal: rustix::process::Signal) {
    let _ = rustix::process::kill_process(
        rustix::process::Pid::from_raw(process.try_into().unwrap()).unwrap(),
        signal,
    );
}

/// A file of one test, which asserts that each of `pairs` is two equal things.
pub(crate) fn unit_test(imports: &str, name: &str, pairs: &[&str]) -> String {
    let assertions: String = pairs
        .iter()
        .map(|pair| format!("        self.assertEqual({pair})\n"))
        .collect();
    format!(
        "import unittest\n{imports}\n\n\nclass T(unittest.TestCase):\n    def test_{name}(self):\n{assertions}"
    )
}
