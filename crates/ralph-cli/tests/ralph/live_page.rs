//! `ralph ui`. The files in `tests/browser` drive the page in Chromium, on the nights that are prepared here.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::*;

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Runs the tests of one file in `tests/browser`.
fn drive(site: &Site, server: &Server, file: &str) {
    let config = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/playwright.config.cjs");
    let chromium = Outcome::from_command(site.program("which").arg("chromium")).stdout;
    let modules = cached_tool("node/node_modules");
    Outcome::from_command(
        site.program(modules.join(".bin/playwright").to_str().unwrap())
            .args(["test", file, "--config"])
            .arg(config)
            .env("NODE_PATH", modules)
            .env("CHROMIUM", chromium.trim())
            .env("RALPH", env!("CARGO_BIN_EXE_ralph"))
            .env("RALPH_SERVER", &server.url),
    )
    .exits(0);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_person_watches_and_steers_the_night_in_the_page() {
    let server = Server::coding_by(|request| {
        if request.prompt.contains("issue.sh") {
            submit_file("issue.sh", "echo 1\n")
        } else if request.prompt.contains("Please hurry") {
            submit_file("slow.sh", "echo 1\n")
        } else {
            Answer::Endless
        }
    });
    drive(
        &Site::with(&[("README.md", "Scripts\n")]),
        &server,
        "tonight",
    );
}

/// The function `name`, with a test of its own.
fn submit_function(name: &str, body: &str) -> Answer {
    let test = unit_test(
        &format!("from {name} import *"),
        name,
        &[&format!("{name}(1), 1")],
    );
    submit_files(&[
        (
            &format!("{name}.py"),
            &format!("def {name}(n):\n    return {body}\n"),
        ),
        (&format!("test_{name}.py"), &test),
    ])
}

fn reading_of(name: &str, result: i32) -> Answer {
    let test = unit_test(
        &format!("from {name} import *"),
        name,
        &[&format!("{name}(-3), {result}")],
    );
    code_block(&format!("# covers: 1\n{test}"))
}

fn model_of_the_morning(request: &Request) -> Answer {
    let says = |words: &str| request.prompt.contains(words);
    match request.purpose {
        Purpose::Test if says("# square") => reading_of("square", -9),
        Purpose::Test if says("# cube") => reading_of("cube", -27),
        Purpose::Code if says("# square") => submit_function("square", "n * n"),
        Purpose::Code if says("the right answer is") => submit_function("cube", "n ** 3"),
        Purpose::Code if says("# cube") => submit_function("cube", "abs(n) ** 3"),
        Purpose::Code if says("Print the number one") => submit_file("asking.sh", "echo 1\n"),
        Purpose::Code if says("# asking") => tool_call(
            "ask",
            json!({ "question": format!("Which number? {MARKUP}") }),
        ),
        Purpose::Code if says("# notes") => submit_file("notes.md", "Hello. Goodbye.\n"),
        Purpose::Code if says("Use printf") => submit_file("one.sh", "printf '1\\n'\n"),
        Purpose::Code if says("# one") => submit_file("one.sh", &format!("# {MARKUP}\necho 1\n")),
        Purpose::Code => submit_file("two.sh", "echo 2\n"),
        _ => useless_reply(),
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_person_reviews_the_morning_in_the_page() {
    let intents: [(&str, &str); 6] = [
        ("a.md", &script_intent("asking", 1)),
        ("b.md", "# square\n\n`square.py` has `square(n)`.\n"),
        ("c.md", "# cube\n\n`cube.py` has `cube(n)`.\n"),
        (
            "d.md",
            "# notes\n\n## Requirements\n\n- `notes.md` greets.\n- `notes.md` takes leave.\n- `notes.md` is short.\n",
        ),
        ("e.md", &script_intent("one", 1)),
        ("f.md", &script_intent("two", 2)),
    ];
    let site = Site::with(&[&intents[..], &[("README.md", "Small things\n")]].concat());
    let server = Server::new(model_of_the_morning);
    site.ralph(&[&["queue", "add"][..], &intents.map(|(name, _)| name)].concat())
        .exits(0);
    site.ralph(&["queue", "start", "--server", &server.url])
        .exits(1)
        .says("2 of 6 done");
    drive(&site, &server, "morning");
}

/// A `ralph ui` that ends with its test.
struct Ui {
    process: Child,
    url: String,
}

impl Ui {
    fn start(site: &Site, flags: &[&str]) -> Self {
        let mut command = site.command(&[&["ui"], flags].concat());
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self {
            url: lines.next().unwrap().unwrap(),
            process,
        }
    }

    fn origin(&self) -> &str {
        self.url.rsplitn(3, '/').nth(2).unwrap()
    }

    fn act(&self, site: &Site, origin: &str, form: serde_json::Value) -> Outcome {
        let origin = format!("Origin: {origin}");
        let json = "Content-Type: application/json";
        curl(
            site,
            &format!("{}act", self.url),
            &["-H", &origin, "-H", json, "-d", &form.to_string()],
        )
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The response, with its headers.
fn curl(site: &Site, url: &str, options: &[&str]) -> Outcome {
    Outcome::from_command(site.program("curl").args(["-si", url]).args(options))
}

#[test]
fn the_page_answers_only_its_own_address_and_acts_only_for_itself() {
    let site = greeting_project();
    site.start(&greeter(), &[]).exits(0);
    let ui = Ui::start(&site, &["--no-open"]);
    assert!(ui.url.starts_with("http://127.0.0.1:"));
    curl(&site, &ui.url, &[])
        .says("200 OK")
        .says("default-src 'none'")
        .says("Ready to merge");
    curl(&site, ui.origin(), &[]).says("403 Forbidden");
    curl(&site, &ui.url, &["-H", "Host: other.invalid"]).says("403 Forbidden");
    curl(
        &site,
        &format!("{}picture?name=../worktree/greet.sh", ui.url),
        &[],
    )
    .says("no such picture");

    let merge = json!({ "action": "merge-all" });
    ui.act(&site, "http://127.0.0.1:8000", merge.clone())
        .says("403 Forbidden");
    assert_eq!(site.status()["merged"], false);
    ui.act(&site, ui.origin(), merge).says("200 OK");
    assert_eq!(site.status()["merged"], true);
}

#[test]
fn work_that_the_page_has_not_shown_is_neither_accepted_nor_merged() {
    let site = Site::with(&[("intent.md", "# Notes\n\n`notes.md` greets.\n")]);
    site.start(&writer_of("notes.md", "Hello\n"), &[]).exits(5);
    let ui = Ui::start(&site, &["--no-open"]);
    for action in ["accept", "merge"] {
        let form = json!({ "action": action, "run": "notes", "head": "an earlier commit" });
        ui.act(&site, ui.origin(), form).says("has changed since");
    }
    assert_eq!(site.status()["status"], "unverified");
    assert_eq!(site.status()["merged"], false);
}

#[test]
fn the_browsers_command_line_has_an_address_that_works_once() {
    let mut site = Site::without_git(&[]);
    for opener in ["open", "xdg-open"] {
        site.write_script(
            &format!("../bin/{opener}"),
            "echo \"$1\" > ../new && mv ../new ../opened",
        );
    }
    site.put_on_path(site.root.path().join("bin"));
    let ui = Ui::start(&site, &[]);
    wait_until("a browser opens", || {
        site.root.path().join("opened").exists()
    });
    let opened = site.read("../opened");
    assert!(!opened.contains(ui.url.trim_end_matches('/')));
    curl(&site, opened.trim(), &["-L"]).says("What should Ralph do?");
    curl(&site, opened.trim(), &[]).says("403 Forbidden");

    site.ralph(&["ui", "--no-open"]).exits(0).says(&ui.url);
}
