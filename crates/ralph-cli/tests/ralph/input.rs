//! Bad input gets its cause and the next thing to do, and changes nothing.

use crate::support::*;

#[test]
fn a_bad_intent_is_explained_and_nothing_changes() {
    let deep: String = (0..40)
        .map(|depth| format!("{}- a\n", "  ".repeat(depth)))
        .collect();
    let cases: [(&[u8], &str); 6] = [
        (b" \n", "is empty"),
        (b"\x00\x01\x02", "binary"),
        (b"Do it.\n```\n$ echo 'open\nx\n```\n", "line 3"),
        (b"Do it.\n```\n$ true\n[exit many]\n```\n", "[exit 1]"),
        (deep.as_bytes(), "32 deep"),
        (&vec![b'a'; 2 << 20], "1 MiB"),
    ];
    let server = greeter();
    Site::without_git(&[])
        .start(&server, &[])
        .exits(2)
        .says("ralph discover");
    for (bytes, cause) in cases {
        let site = Site::without_git(&[]);
        site.write("intent.md", bytes);
        site.start(&server, &[]).exits(2).says(cause);
        site.ralph(&["check"]).exits(2).says(cause);
        assert_eq!(site.folder.read_dir().unwrap().count(), 1);
    }
}

#[test]
fn no_server_or_an_unknown_model_changes_nothing() {
    let site = Site::without_git(&[("intent.md", GREET)]);
    let server = greeter();
    site.start(&server, &["--model", "absent"])
        .exits(4)
        .says("it has coder, planner");
    server.set_down(true);
    site.start(&server, &[]).exits(4).says("ollama serve");
    assert!(!site.folder.join(".git").exists());
}

#[test]
fn a_missing_tool_or_identity_is_found_before_any_generation() {
    let server = greeter();
    Site::with(&[
        ("intent.md", GREET),
        ("ralph.toml", "build = 'no-such-compiler a.c'"),
    ])
    .start(&server, &[])
    .exits(2)
    .says("no-such-compiler");
    let site = greeting_project();
    site.write("../home/.gitconfig", "");
    site.start(&server, &[])
        .exits(2)
        .says("git config --global user.name");
    assert!(server.all_requests().is_empty());
}

#[test]
fn a_damaged_or_newer_state_file_is_named_and_kept() {
    for (content, cause) in [
        ("{\"version\": 1, \"runs\": [", "damaged"),
        ("{\"version\": 99}", "newer Ralph"),
    ] {
        let site = greeting_project();
        site.write(".git/ralph/state.json", content);
        site.start(&greeter(), &[])
            .exits(2)
            .says(cause)
            .says("state.json");
        site.ralph(&["status"]).exits(2).says(cause);
        assert_eq!(site.read(".git/ralph/state.json"), content);
    }
}

#[test]
fn settings_come_from_flags_then_variables_then_the_project_then_the_user() {
    let mut site = Site::with(&[]);
    let server = Server::always(text("1"));
    let tried = |site: &Site, flags: &[&str], name: &str| {
        site.ralph(&[&["doctor", "--server", &server.url], flags].concat())
            .says(&format!("{name} (it has"));
    };
    site.write("../home/.config/ralph/config.toml", "model = 'users'");
    tried(&site, &[], "users");
    site.write(
        "ralph.toml",
        "\u{feff}# Mine\r\nModel = 'projects'\r\nmax-time = '8H'\r\n",
    );
    tried(&site, &[], "projects");
    site.variables = vec![("RALPH_MODEL", "variables".into())];
    tried(&site, &[], "variables");
    tried(&site, &["--model", "flags"], "flags");
}

#[test]
fn a_bad_setting_is_named() {
    let cases = [
        ("modle = 'a'", "`modle`"),
        ("context = 0", "above 0"),
        ("\nmodel = a", "line 2"),
        ("sandbox = 'none'", "--no-sandbox"),
        ("api_key = 'k'", "RALPH_API_KEY"),
    ];
    for (settings, cause) in cases {
        Site::without_git(&[("intent.md", GREET), ("ralph.toml", settings)])
            .ralph(&["start"])
            .exits(2)
            .says(cause)
            .says("ralph.toml");
    }
}

#[test]
fn check_needs_no_model_and_changes_nothing() {
    let site = Site::without_git(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ]);
    site.ralph(&["check"])
        .exits(1)
        .says("1 requirement, 0 constraints, 1 example")
        .says("NameError")
        .says("Tests: 1 of 1");
    site.write("calc.py", format!("{CALC}{DOUBLER}"));
    site.ralph(&["check"]).exits(0);
    site.write("calc.py", DOUBLER);
    site.ralph(&["check"])
        .exits(1)
        .says("✗ test_calc.T.test_half");
    assert_eq!(site.folder.read_dir().unwrap().count(), 3);
    Site::without_git(&[("intent.md", "Be nice.")])
        .ralph(&["check"])
        .exits(1)
        .says("nothing to check");
}
