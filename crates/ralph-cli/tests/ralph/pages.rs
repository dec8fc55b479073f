//! Web pages and services, which are verified only by a check that met them as a person would.

use crate::support::*;

const INTENT: &str = "On the page `index.html`, a button adds one to a count.\n";
const PAGE: &str =
    "<!doctype html>\n<button>Add</button>\n<output>0</output>\n<script src=\"app.js\"></script>\n";
const APP: &str = "document.querySelector('button').onclick = () => {\n  const output = document.querySelector('output');\n  output.value = Number(output.value) + 1;\n};\n";
const CLICKS: &str = "const { expect, test } = require('@playwright/test');\n\ntest('adds one', async ({ page }) => {\n  await page.goto(`file://${process.cwd()}/index.html`);\n  await page.getByRole('button').click();\n  await expect(page.getByRole('status')).toHaveText('1', { timeout: 300 });\n  await page.getByRole('button').click();\n  await expect(page.getByRole('status')).toHaveText('2', { timeout: 300 });\n});\n";

fn with_playwright() -> Site {
    let manifest = r#"{"devDependencies": {"@playwright/test": "1"}}"#;
    let site = Site::with(&[
        ("intent.md", INTENT),
        ("package.json", manifest),
        (".gitignore", "node_modules\n"),
    ]);
    site.link_tools("node_modules", "node/node_modules");
    site
}

#[test]
fn a_page_that_never_loads_its_tested_script_is_not_verified() {
    let logic = "function next(count) {\n  return count + 1;\n}\nmodule.exports = { next };\n";
    let test = "const test = require('node:test');\nconst assert = require('node:assert');\nconst { next } = require('../app');\n\ntest('adds one', () => {\n  assert.equal(next(1), 2);\n  assert.equal(next(5), 6);\n});\n";
    let dead = "<!doctype html>\n<button>Add</button>\n";
    let work = vec![
        write("app.js", logic),
        write("tests/app.test.js", test),
        submit(),
    ];
    let server = Server::coding_and_checking(work, code_block(test));
    let intent = "A button adds one to a count.\n";
    let site = Site::with(&[
        ("intent.md", intent),
        ("package.json", "{}\n"),
        ("index.html", dead),
    ]);
    site.start(&server, &["--merge"])
        .exits(5)
        .says("no check drove index.html in a browser");
    assert_eq!(site.status()["merged"], false);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_playwright_test_verifies_a_page_and_refuses_a_dead_one() {
    let site = with_playwright();
    let browse = serde_json::json!({ "url": "index.html", "actions": "await page.getByRole('button').click()" });
    let work = vec![
        write(
            "index.html",
            &PAGE.replace("<script src=\"app.js\"></script>\n", ""),
        ),
        write("app.js", APP),
        write("tests/app.spec.js", CLICKS),
        submit(),
        write("index.html", PAGE),
        tool_call("browse", browse),
        submit(),
    ];
    let server = Server::coding_and_checking(work, code_block(CLICKS));
    site.start(&server, &[])
        .exits(0)
        .says("✗ a check of this step fails");
    let reading = &server.requests(Purpose::Test)[0].prompt;
    assert!(reading.contains("- button \"Add\""), "{reading}");
    assert!(!reading.contains("onclick"), "{reading}");
    assert_eq!(site.committed("index.html"), PAGE);
    assert!(server.has_seen("status: \"1\""));
    site.ralph(&["report", "-o", "../report.html"]).exits(0);
    assert!(
        site.read("../report.html")
            .contains("The page as its test left it")
    );
    site.ralph(&["report", "--markdown"])
        .says("open index.html")
        .says("`playwright`: 1 passed");
}

#[test]
fn a_service_lives_until_its_block_ends() {
    let fetch = "$ curl -s localhost:8000/note.txt";
    let intent = format!(
        "Serve the note.\n\n```\n$ python3 -m http.server 8000 &\n{fetch}\nhello\n$ false\n[exit 1]\n```\n"
    );
    let site = Site::with(&[("intent.md", &intent), ("note.txt", "hello\n")]);
    site.ralph(&["check"]).exits(0);
    site.write("note.txt", "other\n");
    site.ralph(&["check"]).exits(1).says("other");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_button_that_does_nothing_and_a_count_that_a_reload_loses_are_refused() {
    let kept = CLICKS.replace("300 });\n});", "300 });\n  await page.reload();\n  await expect(page.getByRole('status')).toHaveText('2', { timeout: 300 });\n});");
    for (app, test) in [
        ("document.title = 'Count';\n", CLICKS),
        (APP, kept.as_str()),
    ] {
        let site = with_playwright();
        let files = [
            write("index.html", PAGE),
            write("app.js", app),
            write("tests/app.spec.js", test),
            submit(),
            Answer::Refusal(401, "no key"),
        ];
        site.start(&Server::coding(files.into()), &[])
            .exits(4)
            .says("✗ a check of this step fails");
        assert_eq!(site.commit_count(), 0);
    }
}

#[test]
fn an_example_that_calls_a_service_gets_it_started() {
    let intent = "Serve the note.\n\n```\n$ curl -s localhost:8123/note.txt\nhello\n```\n";
    let site = Site::with(&[("intent.md", intent), ("note.txt", "hello\n")]);
    site.ralph(&["check"]).exits(1);
    site.write("Procfile", "web: python3 -m http.server $PORT\n");
    site.ralph(&["check"]).exits(0);
    site.write(
        "ralph.toml",
        "start = 'echo No such table'\nexample_time = '2s'\n",
    );
    site.ralph(&["check"]).exits(1).says("No such table");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the tools of scripts/test"]
fn with_no_browser_the_user_hears_how_to_get_one_and_the_page_ends_unverified() {
    let mut site = with_playwright();
    let programs = site.root.path().join("programs/bin");
    std::fs::create_dir_all(&programs).unwrap();
    for folder in std::env::split_paths(&std::env::var("PATH").unwrap()) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.contains("chrom") {
                // The first of a name wins, as on the PATH.
                let _ = std::os::unix::fs::symlink(entry.path(), programs.join(name));
            }
        }
    }
    site.variables = vec![("PATH", programs.display().to_string())];
    let server = Server::coding(vec![
        write("index.html", PAGE),
        write("app.js", APP),
        write("tests/app.spec.js", CLICKS),
        submit(),
    ]);
    site.ralph(&["doctor", "--server", &server.url])
        .says("Install Chromium");
    site.start(&server, &[]).exits(5).says("Install Chromium");
    assert_eq!(site.committed("app.js"), APP);
}
