//! Each language row, through its real tools. Those that a machine may lack are run by `scripts/test`.

use crate::support::*;

/// A fix that breaks the project's test is blocked by that test's name, and the right one is committed.
#[track_caller]
fn assert_regression_is_blocked_and_fix_lands(
    site: &Site,
    path: &str,
    wrong: &str,
    right: &str,
    test: &str,
) {
    let server = Server::coding(vec![submit_file(path, wrong), submit_file(path, right)]);
    site.start(&server, &[]).exits(0);
    let verdict = &site.events("gate")[0];
    assert_eq!(verdict["failed"], "regression", "{verdict}");
    assert!(
        verdict["reason"].as_str().unwrap().contains(test),
        "{verdict}"
    );
}

const JS_INTENT: &str = "`calc.js` exports `double(n)`.\n\n```\n$ node -e \"console.log(require('./calc').double(4))\"\n8\n```\n";
const JS_CALC: &str = "function half(n) { return n / 2; }\n\nmodule.exports = { half };\n";
const JS_RIGHT: &str = "function half(n) { return n / 2; }\nfunction double(n) { return n * 2; }\nmodule.exports = { half, double };\n";

#[test]
fn javascript_with_nodes_own_runner() {
    let test = "require('node:test')('halves', () => require('node:assert').equal(require('./calc').half(8), 4));\n";
    let site = Site::with(&[
        ("intent.md", JS_INTENT),
        ("calc.js", JS_CALC),
        ("calc.test.js", test),
    ]);
    assert_regression_is_blocked_and_fix_lands(
        &site,
        "calc.js",
        &JS_RIGHT.replace("/ 2", "/ 3"),
        JS_RIGHT,
        "halves",
    );
}

#[test]
fn rust_gets_its_manifest_and_its_compilers_errors() {
    let site = Site::with(&[(
        "intent.md",
        "A Rust package named `args` prints how many arguments it has.\n\n```\n$ cargo run -q -- a b\n2\n```\n",
    )]);
    let server = Server::coding(vec![
        submit_file("src/main.rs", "fn main() { let n: u8 = \"2\"; }\n"),
        submit_file(
            "src/main.rs",
            "fn main() { println!(\"{}\", std::env::args().count() - 1); }\n",
        ),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(
        server.requests(Purpose::Code)[1]
            .prompt
            .contains("mismatched types")
    );
    assert!(site.committed("Cargo.toml").contains("\"args\""));
    assert_eq!(
        site.changed_files(),
        ".gitignore\nCargo.lock\nCargo.toml\nREADME.md\nsrc/main.rs\n"
    );
}

#[test]
fn any_other_language_works_through_commands_and_junit() {
    let tests = "[ \"$(echo 8 | awk -f calc.awk)\" = 4 ] || fault='<failure/>'\necho \"<testsuite><testcase name='halves'>$fault</testcase></testsuite>\" > out.xml\n";
    let intent = "`calc.awk` prints 0 for the word none.\n\n```\n$ echo none | ./calc\n0!\n```\n";
    let settings = "build = \"echo 'exec awk -f calc.awk' > calc && chmod +x calc\"\ntest = 'sh run-checks'\njunit = 'out.xml'\n";
    let site = Site::with(&[
        ("intent.md", intent),
        ("calc.awk", "{ print $1 / 2 }\n"),
        ("run-checks", tests),
        ("ralph.toml", settings),
    ]);
    assert_regression_is_blocked_and_fix_lands(
        &site,
        "calc.awk",
        "{ print 0 \"!\" }\n",
        "{ print $1 / 2 ($1 + 0 ? \"\" : \"!\") }\n",
        "halves",
    );
}

#[test]
fn the_checkouts_dependencies_are_used_read_only() {
    let site = Site::with(&[
        ("intent.md", JS_INTENT),
        ("package.json", r#"{"dependencies": {"twice": "1"}}"#),
    ]);
    site.write(
        "node_modules/twice/index.js",
        "module.exports = (n) => n * 2;\n",
    );
    let user = "try { require('fs').writeFileSync(require.resolve('twice'), ''); } catch {}\nexports.double = require('twice');\n";
    site.try_once(&writer_of("calc.js", user)).exits(0);
    assert!(site.read("node_modules/twice/index.js").contains("n * 2"));
}

#[test]
fn the_checkouts_packages_serve_where_one_is_missing_and_installs_are_off() {
    let site = Site::with(&[
        ("intent.md", JS_INTENT),
        (".gitignore", "node_modules\n"),
        ("ralph.toml", "install = false\n"),
        (
            "package.json",
            r#"{"dependencies": {"twice": "1", "unused": "1"}}"#,
        ),
    ]);
    site.write(
        "node_modules/twice/index.js",
        "module.exports = (n) => n * 2;\n",
    );
    site.try_once(&writer_of(
        "calc.js",
        "exports.double = require('twice');\n",
    ))
    .exits(0);
}

#[test]
fn a_missing_dependency_is_installed_by_the_harness_on_the_record() {
    let mut site = Site::with(&[
        ("intent.md", JS_INTENT),
        ("package.json", r#"{"dependencies": {"twice": "1"}}"#),
    ]);
    site.write_script("../tools/bin/npm", "[ \"$1 $2\" = 'install --ignore-scripts' ] && mkdir -p node_modules/twice && echo 'module.exports = (n) => n * 2' > node_modules/twice/index.js");
    site.put_on_path(site.root.path().join("tools/bin"));
    site.try_once(&writer_of(
        "calc.js",
        "exports.double = require('twice');\n",
    ))
    .exits(0)
    .says("Installing the dependencies in package.json");
    assert!(!site.folder.join("node_modules").exists());
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn pytest_from_the_checkouts_environment_imports_the_runs_code() {
    let test = "from calc import half\n\n\ndef test_half():\n    assert half(8) == 4\n";
    let site = Site::with(&[
        ("intent.md", DOUBLE),
        ("src/calc.py", CALC),
        ("tests/test_calc.py", test),
    ]);
    site.link_tools(".venv", "linters");
    assert_regression_is_blocked_and_fix_lands(
        &site,
        "src/calc.py",
        &format!("def half(n):\n    return n\n{DOUBLER}"),
        &format!("{CALC}{DOUBLER}"),
        "test_half",
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn jest() {
    let test = "test('halves', () => expect(require('./calc').half(8)).toBe(4));\n";
    let site = Site::with(&[
        ("intent.md", JS_INTENT),
        ("calc.js", JS_CALC),
        ("calc.test.js", test),
        ("package.json", r#"{"devDependencies": {"jest": "*"}}"#),
    ]);
    site.link_tools("node_modules", "node/node_modules");
    assert_regression_is_blocked_and_fix_lands(
        &site,
        "calc.js",
        &JS_RIGHT.replace("/ 2", "/ 3"),
        JS_RIGHT,
        "halves",
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn typescript_with_vitest() {
    let test = "import { expect, test } from 'vitest';\nimport { half, double } from './calc';\ntest('halves', () => expect(half(8)).toBe(4));\ntest('doubles', () => expect(double(4)).toBe(8));\n";
    let right = "export function half(n: number) { return n / 2; }\nexport function double(n: number) { return n * 2; }\n";
    let site = Site::with(&[
        ("intent.md", "Fix the failing test, in `src/calc.ts`.\n"),
        ("src/calc.ts", &right.replace("* 2", "* 3")),
        ("src/calc.test.ts", test),
        (
            "tsconfig.json",
            r#"{"files": ["src/calc.ts"], "compilerOptions": {"strict": true, "types": [], "lib": ["es5"]}}"#,
        ),
        (
            "package.json",
            r#"{"devDependencies": {"vitest": "*", "typescript": "*"}}"#,
        ),
    ]);
    site.link_tools("node_modules", "node/node_modules");
    assert_regression_is_blocked_and_fix_lands(
        &site,
        "src/calc.ts",
        &right.replace("/ 2", "/ 3"),
        right,
        "halves",
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn go() {
    let test = "package calc\n\nimport \"testing\"\n\nfunc TestHalf(t *testing.T) { if Half(8) != 4 { t.Fail() } }\nfunc TestDouble(t *testing.T) { if Double(4) != 8 { t.Fail() } }\n";
    let right = "package calc\n\nfunc Half(n int) int { return n / 2 }\n\nfunc Double(n int) int { return n * 2 }\n";
    let mut site = Site::with(&[
        ("intent.md", "Make TestDouble pass.\n"),
        ("go.mod", "module calc\n\ngo 1.19\n"),
        ("calc.go", &right.replace("* 2", "* 3")),
        ("calc_test.go", test),
    ]);
    use_a_warm_go_cache(&mut site);
    assert_regression_is_blocked_and_fix_lands(
        &site,
        "calc.go",
        &right.replace("/ 2", "/ 3"),
        right,
        "TestHalf",
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_page_must_load_without_a_console_error_and_is_pictured_in_the_report() {
    let site = Site::with(&[("intent.md", "Write `index.html`, a page with a heading.\n")]);
    let page = |script: &str| {
        submit_file(
            "index.html",
            &format!("<!doctype html>\n<h1>Hi</h1>\n<script>{script}</script>\n"),
        )
    };
    site.start(
        &Server::coding(vec![page("missing();"), page("console.log('fine');")]),
        &[],
    )
    .exits(5)
    .says("missing is not defined");
    assert!(site.committed("index.html").contains("fine"));
    assert!(
        site.read(site.ralph(&["report"]).stdout.trim())
            .contains("src=\"data:image&#x2f;png;base64,iVBOR")
    );
}

/// Each run begins with an empty build cache, and Go needs half a minute to compile its standard library into that.
/// So this fills a cache that outlasts the test, and puts a `go` on the PATH that begins with a copy of it.
fn use_a_warm_go_cache(site: &mut Site) {
    let warm = cached_tool("go-build");
    Outcome::from_command(
        site.program("go")
            .args(["test", "-run", "^$"])
            .env("GOCACHE", &warm),
    )
    .exits(0);
    let go = Outcome::from_command(site.program("sh").args(["-c", "command -v go"]))
        .exits(0)
        .stdout;
    let copy = format!(
        "[ -e \"$GOCACHE\" ] || cp -R '{}' \"$GOCACHE\"",
        warm.display()
    );
    site.write_script(
        "../tools/bin/go",
        &format!("{copy}\nexec '{}' \"$@\"", go.trim()),
    );
    site.put_on_path(site.root.path().join("tools/bin"));
    site.variables
        .push(("RALPH_READABLE", warm.display().to_string()));
}
