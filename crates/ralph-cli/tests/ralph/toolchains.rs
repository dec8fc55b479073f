//! Real repositories have hooks, workspaces, submodules and large files.

use crate::support::*;

fn run_tool(site: &Site, tool: &str, arguments: &[&str]) {
    let program = cached_tool(tool);
    Outcome::from_command(site.program(&program.to_string_lossy()).args(arguments)).exits(0);
}

#[test]
#[ignore = "needs pre-commit and ruff, which scripts/test installs"]
fn the_pre_commit_framework_runs_its_installed_hooks() {
    let site = calculator();
    site.write(
        "../hooks/.pre-commit-hooks.yaml",
        "- {id: lint, name: lint, entry: lint.sh, language: script, types: [python]}\n",
    );
    site.write_script(
        "../hooks/lint.sh",
        "exec ruff check --no-cache --select F401 \"$@\"",
    );
    for arguments in [
        &["init", "-q"][..],
        &["add", "-A"],
        &["commit", "-qm", "Hooks"],
    ] {
        site.git(&[&["-C", "../hooks"], arguments].concat());
    }
    let revision = site.git(&["-C", "../hooks", "rev-parse", "HEAD"]);
    site.write(
        ".pre-commit-config.yaml",
        format!(
            "repos:\n- repo: {}/hooks\n  rev: {revision}  hooks: [{{id: lint}}]\n",
            site.root.path().display()
        ),
    );
    site.write(".gitignore", ".venv\n");
    site.commit_all();
    site.link_tools(".venv", "linters");
    run_tool(&site, "linters/bin/pre-commit", &["install"]);
    let server = Server::coding(vec![
        submit_file("calc.py", &format!("import os\n\n\n{}", calc_with(DOUBLER))),
        submit_calc_with(DOUBLER),
    ]);
    site.start(&server, &[])
        .exits(2)
        .says("pre-commit install-hooks");
    assert!(server.all_requests().is_empty());
    run_tool(&site, "linters/bin/pre-commit", &["install-hooks"]);
    site.start(&server, &[]).exits(0);
    let refusal = site.events("gate")[0]["reason"].to_string();
    assert!(refusal.contains("F401"), "{refusal}");
    assert!(!refusal.contains("Stashing"), "{refusal}");
}

#[test]
#[ignore = "needs husky, which scripts/test installs"]
fn huskys_hooks_are_obeyed() {
    let site = Site::with(&[
        ("intent.md", GREET),
        (".husky/pre-commit", "! grep -s rude greet.sh\n"),
    ]);
    run_tool(&site, "node/node_modules/.bin/husky", &[]);
    site.start(
        &Server::coding(vec![
            submit_greet(&format!("{GREETER}# rude\n")),
            submit_greet(GREETER),
        ]),
        &[],
    )
    .exits(0)
    .says("hook refused");
}

#[test]
#[ignore = "needs TypeScript, which scripts/test installs"]
fn a_type_error_is_caught_where_the_root_config_has_only_references() {
    let site = Site::with(&[
        (
            "intent.md",
            "`src/limit.ts` exports `limit`.\n\n```\n$ grep -c 'const limit' src/limit.ts\n1\n```\n",
        ),
        (
            "package.json",
            r#"{"type": "module", "devDependencies": {"typescript": "5", "vite": "6"}}"#,
        ),
        (
            "tsconfig.json",
            r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#,
        ),
        (
            "tsconfig.app.json",
            r#"{"compilerOptions": {"noEmit": true, "strict": true, "types": [], "lib": ["es5"]}, "include": ["src"]}"#,
        ),
        ("src/main.ts", "export const name: string = 'app'\n"),
    ]);
    site.link_tools("node_modules", "node/node_modules");
    let server = Server::coding(vec![
        submit_file("src/limit.ts", "export const limit: number = 'ten'\n"),
        submit_file("src/limit.ts", "export const limit: number = 10\n"),
    ]);
    site.start(&server, &[]).exits(0).says("TS2322");
}

#[test]
#[ignore = "needs pnpm, which scripts/test installs"]
fn a_package_of_a_pnpm_workspace_sees_its_siblings_new_code() {
    let site = Site::with(&[
        (
            "intent.md",
            "`packages/lib/index.js` exports `double`.\n\n```\n$ cd packages/app && node -p \"require('lib').double(4)\"\n8\n```\n",
        ),
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"private": true}"#),
        ("pnpm-workspace.yaml", "packages: ['packages/*']\n"),
        (
            "packages/app/package.json",
            r#"{"name": "app", "dependencies": {"lib": "workspace:*"}}"#,
        ),
        (
            "packages/lib/package.json",
            r#"{"name": "lib", "version": "1.0.0"}"#,
        ),
        ("packages/lib/index.js", "exports.half = (n) => n / 2\n"),
    ]);
    run_tool(
        &site,
        "node/node_modules/.bin/pnpm",
        &["install", "--offline"],
    );
    site.commit_all();
    site.start(
        &writer_of(
            "packages/lib/index.js",
            "exports.half = (n) => n / 2\nexports.double = (n) => n * 2\n",
        ),
        &[],
    )
    .exits(0);
}

#[test]
fn the_tests_of_a_virtual_cargo_workspace_guard_it() {
    let library = "pub fn half(n: u8) -> u8 {\n    n / 2\n}\n\n#[test]\nfn halves() {\n    assert_eq!(half(8), 4);\n}\n";
    let site = Site::with(&[
        (
            "intent.md",
            "Add `double` to `calc/src/lib.rs`.\n\n```\n$ grep -c 'fn double' calc/src/lib.rs\n1\n```\n",
        ),
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"calc\"]\nresolver = \"2\"\n",
        ),
        (
            "calc/Cargo.toml",
            "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
        ),
        ("calc/src/lib.rs", library),
    ]);
    let double = "pub fn double(n: u8) -> u8 {\n    n * 2\n}\n";
    let right = format!("{library}\n{double}");
    let server = Server::coding(vec![
        submit_file("calc/src/lib.rs", &right.replace("n / 2", "n")),
        submit_file("calc/src/lib.rs", &right),
    ]);
    site.start(&server, &[]).exits(0).says("✗ regression");
}

#[test]
#[ignore = "needs git-lfs, which scripts/test installs"]
fn checks_see_a_submodule_and_an_lfs_file_and_no_commit_changes_them() {
    let site = Site::with(&[(
        "intent.md",
        "`show.sh` prints both files.\n\n```\n$ bash show.sh\ninner\nlarge\n```\n",
    )]);
    site.write("../inner/word.txt", "inner\n");
    for arguments in [
        &["init", "-q"][..],
        &["add", "-A"],
        &["commit", "-qm", "Inner"],
    ] {
        site.git(&[&["-C", "../inner"], arguments].concat());
    }
    site.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        "../inner",
        "lib",
    ]);
    site.git(&["lfs", "install", "--local"]);
    site.git(&["lfs", "track", "*.bin"]);
    site.write("data.bin", "large\n");
    site.commit_all();
    let show = "cat lib/word.txt data.bin\n";
    let server = Server::coding(vec![
        write("data.bin", "x\n"),
        write("lib/word.txt", "x\n"),
        submit_file("show.sh", show),
    ]);
    site.start(&server, &["--merge"])
        .exits(0)
        .says("Git LFS")
        .says("inside a submodule");
    assert!(!site.git(&["diff", "--name-only", "HEAD~"]).contains("lib"));
    assert!(site.git(&["status", "--porcelain"]).is_empty());
    assert_eq!(site.read("data.bin"), "large\n");
    site.ralph(&["clean"]).exits(0).says("Cleaned up");
}

#[test]
fn a_repository_that_cannot_be_read_is_refused_with_the_cause() {
    let server = greeter();
    for (arguments, cause) in [
        (["config", "core.sparseCheckout", "true"], "sparse"),
        (["update-index", "-q", "--split-index"], "split index"),
    ] {
        let site = greeting_project();
        site.git(&arguments);
        site.start(&server, &[]).exits(2).says(cause);
    }
    let site = Site::without_git(&[("intent.md", GREET)]);
    site.git(&["init", "-q", "--object-format=sha256"]);
    site.start(&server, &[]).exits(2).says("SHA-256");
}

#[test]
fn an_identity_that_depends_on_the_remote_is_used() {
    let site = greeting_project();
    site.write("../home/work", "[user]\nemail = work@example.invalid\n");
    site.git(&[
        "config",
        "--global",
        "includeIf.hasconfig:remote.*.url:https://example.invalid/**.path",
        "work",
    ]);
    site.git(&["remote", "add", "origin", "https://example.invalid/project"]);
    site.start(&greeter(), &[]).exits(0);
    assert_eq!(
        site.git(&["log", "-1", "--format=%ae", "ralph/greet"]),
        "work@example.invalid\n"
    );
}

#[test]
fn a_start_in_a_package_uses_the_environment_at_the_root() {
    let mut site = Site::with(&[(
        "app/intent.md",
        "`where.sh` runs `marker`.\n\n```\n$ bash where.sh\nroot\n```\n",
    )]);
    site.write(".venv/pyvenv.cfg", "");
    site.write_script(".venv/bin/marker", "echo root");
    site.folder.push("app");
    site.start(&writer_of("where.sh", "marker\n"), &[]).exits(0);
}

#[test]
fn the_shell_parsers_panic_is_not_shown() {
    let site = Site::without_git(&[("reply", "```sh\necho ~99999999999999999999999999\n```\n")]);
    let outcome = Outcome::from_command(
        site.command(&["guard"])
            .stdin(std::fs::File::open(site.folder.join("reply")).unwrap()),
    );
    assert!(!outcome.says("refuse").text.contains("panicked"));
}
