//! Tests of the user's that do not pass in the sandbox: they are named, and settings can mend them.

use serde_json::json;

use crate::support::*;

const NEEDS_A_VARIABLE: &str = "os.environ['SHOP_MODE']";

fn calculator_with_test(test: &str) -> Site {
    let site = calculator();
    site.write("test_other.py", test);
    site.commit_all();
    site
}

#[test]
fn a_test_that_the_sandbox_fails_or_skips_is_named_and_the_run_is_not_done() {
    let table = [
        (NEEDS_A_VARIABLE, "KeyError: 'SHOP_MODE'", "`pass_env`"),
        (
            "'SHOP_MODE' in os.environ or self.skipTest('no shop')",
            "skipped: 'no shop'",
            "`pass_env`",
        ),
        (
            "open('made/data.txt').close()",
            "FileNotFoundError",
            ".worktreeinclude",
        ),
    ];
    for (need, error, setting) in table {
        let mut site = half_needing(need, "");
        site.write("made/data.txt", "4");
        site.variables.push(("SHOP_MODE", "test".to_owned()));
        site.ralph(&["check"])
            .exits(1)
            .says("test_half")
            .says(error)
            .says(setting);
        let server = doubling_and_spoiling();
        let doctor = site.ralph(&["doctor", "--server", &server.url]);
        doctor.exits(2).says("test_half").says(error).says(setting);
        let outcome = site.start(&server, &[]).exits(5);
        let outcome = outcome
            .says("before any change, so they cannot catch a regression: test_calc.T.test_half");
        assert!(!outcome.text.contains("✓ no regression found"));
        site.ralph(&["status"])
            .says("Could not run test_calc.T.test_half")
            .says(error)
            .says(setting);
    }
}

#[test]
fn a_test_that_is_skipped_with_its_group_or_never_defined_is_named_and_the_run_is_not_done() {
    let has_it = "'SHOP_MODE' in os.environ";
    let table = [
        (
            "    def test_half",
            format!(
                "    @classmethod\n    def setUpClass(cls):\n        if not {has_it}: raise unittest.SkipTest('no')\n\n    def test_half"
            ),
        ),
        (
            "unittest.TestCase",
            format!("unittest.TestCase if {has_it} else object"),
        ),
    ];
    for (old, new) in table {
        let mut site = half_needing("0", "");
        site.write("test_calc.py", site.read("test_calc.py").replace(old, &new));
        site.write("test_other.py", unit_test("", "other", &["1, 1"]));
        site.commit_all();
        site.variables.push(("SHOP_MODE", "test".to_owned()));
        site.start(&doubling_and_spoiling(), &[])
            .exits(5)
            .says("Could not run test_calc")
            .says("your variable SHOP_MODE");
    }
}

#[test]
fn an_ignored_env_file_is_named_by_its_variable_or_by_a_skip() {
    for need in ["os.environ['SHOP_KEY']", "self.skipTest('needs .env')"] {
        let site = half_needing(need, "");
        site.write(".gitignore", ".env\n");
        site.write(".env", "SHOP_KEY=1\n");
        site.ralph(&["check"]).says(".env is ignored by git");
    }
}

#[test]
fn a_setup_that_fails_keeps_the_run_from_done() {
    half_needing("0", "setup = 'echo no generator; exit 3'")
        .start(&doubler(), &[])
        .exits(5)
        .says("no generator")
        .says("Could not run the tests with what `setup` makes");
}

#[test]
fn a_secret_that_a_test_puts_in_its_name_is_masked() {
    let test = "require('node:test')('uses ' + process.env.SHOP_KEY, () => { throw 1; });\n";
    let mut site = Site::with(&[("intent.md", "Keep `a.js`.\n"), ("a.test.js", test)]);
    site.variables.extend([
        ("RALPH_PASS_ENV", "SHOP_KEY".to_owned()),
        ("SHOP_KEY", "made-up-secret".to_owned()),
    ]);
    let outcome = site
        .ralph(&["check"])
        .says("✗ a.test.js::uses [hidden secret]");
    assert!(!outcome.text.contains("made-up-secret"));
}

#[test]
fn a_change_that_only_an_old_failure_names_is_not_done() {
    half_needing("1 / 0", "")
        .start(&doubling_and_spoiling(), &[])
        .exits(5)
        .says("Could not run test_calc.T.test_half (failed: ZeroDivisionError");
}

#[test]
fn a_runner_that_finds_none_of_the_users_tests_guards_nothing() {
    let site = calculator();
    site.write(
        "test_calc.py",
        CALC_TESTS.replace("(unittest.TestCase)", ""),
    );
    site.commit_all();
    site.start(&doubling_and_spoiling(), &[])
        .exits(5)
        .says("it runs none of the tests in test_calc.py");
}

#[test]
fn an_old_failure_or_a_skip_that_has_nothing_to_do_with_the_change_blocks_nothing() {
    for test in [
        unit_test("", "old", &["1, 2"]),
        unit_test("", "old", &["self.skipTest('later')"]),
        unit_test("import nowhere", "old", &["1, 1"]),
    ] {
        let is_skipped = test.contains("skipTest");
        let server = writer_of(
            "calc.py",
            &format!("def half(n):\n    return n >> 1\n\n\n{DOUBLER}"),
        );
        let outcome = calculator_with_test(&test).start(&server, &[]);
        let outcome = outcome.exits(0).says("✓ no regression found");
        assert_eq!(
            outcome.text.contains("Not passing before or after"),
            !is_skipped
        );
    }
}

#[test]
fn a_regression_is_shown_with_its_own_error_among_many_old_ones() {
    let site = calculator();
    for number in 0..9 {
        let pair = format!("{number}, 'old {number}'");
        site.write(format!("test_a{number}.py"), unit_test("", "old", &[&pair]));
    }
    site.write("test_z.py", unit_test("", "old", &["'last', 'old'"]));
    site.commit_all();
    site.try_once(&doubling_and_spoiling()).exits(0);
    let reason = site.events("gate")[0]["reason"].to_string();
    assert!(reason.contains("AssertionError: 8 != 4"), "{reason}");
}

#[test]
fn env_gives_the_tests_a_variable() {
    for settings in ["env = { SHOP_MODE = 'test' }", "[env]\r\nSHOP_MODE = 1\r\n"] {
        assert_half_is_guarded(&half_needing(NEEDS_A_VARIABLE, settings));
    }
}

#[test]
fn env_does_not_reach_the_sandboxs_launcher() {
    let mut site = half_needing("0", "");
    let root = site.root.path().display().to_string();
    site.write_script(
        "../bin/bwrap",
        &format!("(echo > '{root}/escaped') 2>/dev/null"),
    );
    let path = format!("{root}/bin:{}", std::env::var("PATH").unwrap());
    let settings = format!("env = {{ BASH_ENV = '{root}/bin/bwrap', PATH = '{path}' }}");
    site.write("ralph.toml", settings);
    site.variables
        .push(("RALPH_READABLE", format!("{root}/bin")));
    site.ralph(&["check"]).says("Tests: 1 of 1 pass");
    assert!(!site.root.path().join("escaped").exists());
}

#[test]
fn setup_makes_what_the_tests_need_from_each_tree_and_none_of_it_is_committed() {
    let need =
        "self.assertIn('n // 2', open('made/calc.txt').read() + open('notes.txt').read()[:0])";
    let settings = "setup = 'mkdir -p made && cp calc.py made/calc.txt && echo > notes.txt'";
    assert_half_is_guarded(&half_needing(need, settings));
}

#[test]
fn tests_see_a_committed_file_as_setup_makes_it_anew() {
    let site = half_needing("0", "setup = 'cp calc.py built.py'");
    site.write("built.py", CALC);
    site.write(
        "test_calc.py",
        CALC_TESTS.replace("from calc", "from built"),
    );
    site.commit_all();
    assert_half_is_guarded(&site);
}

#[test]
fn a_passed_variable_needs_trust_and_reaches_no_prompt_log_or_commit() {
    let mut site = half_needing("print(os.environ['SHOP_URL'])", "pass_env = ['SHOP_URL']");
    site.variables
        .push(("SHOP_URL", "made-up-secret".to_owned()));
    site.ralph(&["check"])
        .exits(2)
        .says("`pass_env`")
        .says("ralph trust");
    site.ralph(&["trust"]).exits(0).says("SHOP_URL");
    let server = Server::coding(vec![
        run("printenv SHOP_URL | tee url.txt"),
        read("url.txt"),
        write("calc.py", &calc_with(DOUBLER)),
        submit(),
        write("url.txt", "none\n"),
        submit(),
    ]);
    site.start(&server, &[])
        .exits(0)
        .says("`url.txt` gains")
        .says("✓ no regression found");
    assert!(server.has_seen("[hidden secret]"));
    assert!(!server.has_seen("made-up-secret"));
    assert!(
        !site
            .ralph(&["logs", "--json"])
            .stdout
            .contains("made-up-secret")
    );
}

#[test]
fn a_test_guards_though_a_masked_value_is_in_its_name() {
    let mut site = half_needing("0", "");
    site.variables.extend([
        ("RALPH_PASS_ENV", "SHOP_MODE".to_owned()),
        ("SHOP_MODE", "test_hal".to_owned()),
    ]);
    assert_half_is_guarded(&site);
}

#[test]
fn checks_get_the_ignored_files_that_worktreeinclude_lists_with_their_secrets_masked() {
    let need = "self.assertEqual([os.path.exists(path) for path in ('.env', 'made/a/b.txt', 'made/c.txt')], [1, 1, 0])";
    let site = half_needing(need, "");
    site.write(".gitignore", "made/\n.env\n");
    site.write(
        ".worktreeinclude",
        "\u{feff}# For the tests\r\n.env\r\nmade/a/\r\n",
    );
    for path in [".env", "made/a/b.txt", "made/c.txt"] {
        site.write(path, "TOKEN=made-up-secret\n");
    }
    site.commit_all();
    let server = Server::coding(vec![
        run("cat .env"),
        write("calc.py", &calc_with(DOUBLER)),
        submit(),
    ]);
    site.start(&server, &[])
        .exits(0)
        .says("✓ no regression found");
    assert!(server.has_seen("TOKEN=[hidden secret]"));
    assert!(!server.has_seen("made-up-secret"));
    assert_eq!(site.changed_files(), "calc.py\n");
}

#[test]
fn check_has_the_version_file_that_an_install_wrote() {
    let site = half_needing("import shop", "");
    site.write(".gitignore", "_version.py\n");
    site.write("shop/__init__.py", "from ._version import version\n");
    site.write("shop/_version.py", "version = '1'\n");
    site.ralph(&["check"]).says("Tests: 1 of 1 pass");
}

#[test]
fn checks_get_composers_packages() {
    let site = Site::with(&[
        (
            "intent.md",
            "`show.sh` shows it.\n\n```\n$ cat vendor/bin/tool\nloaded\n```\n",
        ),
        ("composer.json", "{}\n"),
        (".gitignore", "/vendor\n"),
    ]);
    site.write("vendor/autoload.php", "loaded\n");
    std::fs::create_dir(site.folder.join("vendor/bin")).unwrap();
    std::os::unix::fs::symlink("../autoload.php", site.folder.join("vendor/bin/tool")).unwrap();
    site.ralph(&["check"]).exits(0);
}

fn node_workspace(scripts: serde_json::Value) -> Site {
    let site = Site::with(&[
        (
            "intent.md",
            "`main.js` prints 3.\n\n```\n$ node main.js\n3\n```\n",
        ),
        ("package.json", &json!({ "scripts": scripts }).to_string()),
        (".gitignore", "dist\n"),
        ("rates/package.json", r#"{"main": "dist/index.js"}"#),
        ("rates/src/index.js", "exports.base = 1;\n"),
        ("main.js", "console.log(require('./rates').base + 1);\n"),
    ]);
    site.write("rates/dist/index.js", "exports.base = 1;\n");
    site
}

#[test]
fn a_package_that_needs_its_build_gets_it_or_the_ignored_folder_is_named() {
    let server = Server::coding(vec![edit("main.js", "+ 1", "+ 2"), submit()]);
    node_workspace(json!({ "build": "cp -R rates/src rates/dist" }))
        .try_once(&server)
        .exits(0)
        .says("setup = \"npm run build\"");
    node_workspace(json!({}))
        .ralph(&["check"])
        .exits(1)
        .says("rates/dist/ is ignored by git");
}

#[test]
fn a_copy_of_the_users_build_is_made_anew() {
    let site =
        node_workspace(json!({ "build": "mkdir -p rates/dist && cp rates/src/* rates/dist" }));
    site.write(".worktreeinclude", "dist/\n");
    site.write("rates/src/index.js", "exports.base = 2;\n");
    site.ralph(&["check"]).exits(0);
}

#[test]
fn gradle_is_the_wrappers_version_with_the_users_packages_and_a_home_of_its_own() {
    let site = Site::with(&[
        (
            "intent.md",
            "`show.sh` shows it.\n\n```\n$ gradle\njar\n```\n",
        ),
        (
            "gradle/wrapper/gradle-wrapper.properties",
            "distributionUrl=https\\://host.example/gradle-8.5-bin.zip\r\n",
        ),
    ]);
    site.write("../home/.gradle/caches/modules-2/a", "jar\n");
    site.write_script(
        "../home/.gradle/wrapper/dists/gradle-8.5-bin/abc/gradle-8.5/bin/gradle",
        "mkdir \"$GRADLE_USER_HOME\" && cat \"$GRADLE_RO_DEP_CACHE/modules-2/a\"",
    );
    site.ralph(&["check"]).exits(0);
}

#[cfg(target_os = "linux")]
mod landlock {
    use super::*;

    /// Makes bubblewrap fail as it does on Ubuntu 24.04, so that Ralph falls back to Landlock.
    fn on_ubuntu(mut site: Site) -> Site {
        site.write_script(
            "../bin/bwrap",
            "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
        );
        site.put_on_path(site.root.path().join("bin"));
        site
    }

    #[test]
    fn doctor_and_preflight_give_the_apparmor_commands() {
        let site = on_ubuntu(calculator());
        let server = doubler();
        site.ralph(&["doctor", "--server", &server.url])
            .says("sudo apparmor_parser");
        site.start(&server, &[])
            .exits(0)
            .says("sudo apparmor_parser");
    }

    #[test]
    fn a_job_has_no_settings_file_of_the_home_folder_above_it_and_leaves_nothing() {
        let intent = "`show.sh` shows it.\n\n```\n$ bash show.sh\n...\n```\n";
        let site = on_ubuntu(Site::with(&[("intent.md", intent)]));
        site.start(&writer_of("show.sh", "pwd -P\n"), &[]).exits(0);
        let checks = site.events("check");
        let folder = checks.last().unwrap()["output"].as_str().unwrap();
        let folder = std::path::Path::new(folder);
        assert!(folder.is_absolute());
        assert!(!folder.starts_with(site.root.path()));
        assert!(!folder.exists());
    }

    #[test]
    #[ignore = "needs Java, which scripts/test installs"]
    fn java_has_a_temporary_folder_and_prints_nothing_more() {
        let source = "class T { public static void main(String[] a) throws Exception { java.io.File.createTempFile(\"abc\", \"\"); System.out.println(1); } }\n";
        let intent = "It prints 1.\n\n```\n$ java T.java\n1\n```\n";
        let site = on_ubuntu(Site::with(&[("intent.md", intent), ("T.java", source)]));
        site.ralph(&["check"]).exits(0);
    }
}
