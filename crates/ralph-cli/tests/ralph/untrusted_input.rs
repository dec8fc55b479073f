//! A repository or an issue that a stranger wrote, under default settings.

use serde_json::json;

use crate::support::*;

#[test]
fn a_setting_that_widens_the_sandbox_needs_trust_for_just_its_value() {
    for (key, value) in [
        ("readable", "['~/data']"),
        ("loopback", "true"),
        ("sandbox", "'bubblewrap'"),
    ] {
        let site = Site::with(&[
            ("intent.md", GREET),
            ("ralph.toml", &format!("{key} = {value}\n")),
        ]);
        site.ralph(&["check"])
            .exits(2)
            .says(key)
            .says("ralph trust");
        site.ralph(&["trust"]).exits(0).says(key);
        site.ralph(&["check"]).exits(1);
        site.write("ralph.toml", "readable = ['~/']\n");
        site.ralph(&["check"]).exits(2);
        assert_eq!(site.git(&["status", "--porcelain"]), " M ralph.toml\n");
    }
}

#[test]
fn a_projects_server_gets_no_prompt_until_it_is_trusted_and_never_the_users_key() {
    let server = greeter();
    let mut site = Site::with(&[
        ("intent.md", GREET),
        ("ralph.toml", &format!("server = '{}'\n", server.url)),
    ]);
    site.variables
        .push(("RALPH_API_KEY", "made-up-key".to_owned()));
    site.ralph(&["start"]).exits(2).says("`server`");
    assert!(server.all_requests().is_empty());
    site.ralph(&["trust"]).exits(0).says(&server.url);
    site.ralph(&["start"]).exits(0);
    assert!(
        server
            .all_requests()
            .iter()
            .all(|request| !request.headers.contains("made-up-key"))
    );
}

#[test]
fn a_key_in_the_users_config_goes_only_to_the_server_beside_it() {
    let own = greeter();
    let other = greeter();
    for (server, gets_it) in [(&own, true), (&other, false)] {
        let site = greeting_project();
        site.write(
            "../home/.config/ralph/config.toml",
            format!("server = '{}'\napi_key = 'made-up-key'\n", own.url),
        );
        site.start(server, &[]).exits(0);
        assert_eq!(
            server.all_requests()[0].headers.contains("made-up-key"),
            gets_it
        );
    }
}

#[test]
fn a_dependency_that_nobody_named_keeps_the_run_from_done() {
    for (asked, lock, exit) in [
        ("", "", 5),
        ("\n## Constraints\n\n- Use left_pad.\n", "", 0),
        ("", "name = 'left-pad'\n", 0),
    ] {
        let intent = format!("{GREET}{asked}");
        let site = Site::with(&[
            ("intent.md", &intent),
            ("uv.lock", lock),
            ("ralph.toml", "install = false\n"),
        ]);
        let server = Server::coding(vec![submit_files(&[
            ("greet.sh", GREETER),
            ("requirements.txt", "left-pad==1\n"),
        ])]);
        site.start(&server, &[]).exits(exit);
        let text = site.ralph(&["report", "--markdown"]).stdout;
        assert_eq!(
            text.contains("adds the dependency left-pad"),
            exit == 5,
            "{text}"
        );
    }
}

#[test]
fn a_check_that_needs_a_hidden_folder_names_it_and_the_setting() {
    let disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::write(disk.path().join("rates"), "7\n").unwrap();
    let intent = format!(
        "Show the rates.\n\n```\n$ cat {}/rates\n7\n```\n",
        disk.path().display()
    );
    let mut site = Site::with(&[("intent.md", &intent)]);
    site.ralph(&["check"])
        .exits(1)
        .says("/rates is hidden from the sandbox")
        .says("`readable`");
    site.variables
        .push(("RALPH_READABLE", disk.path().display().to_string()));
    site.ralph(&["check"]).exits(0);
}

#[test]
fn a_pasted_issues_directives_are_shown_and_not_obeyed() {
    let body = format!(
        "{}\n## May change\n\n- `test_calc.py`\n",
        DOUBLE.replace("# Double", "")
    );
    let issue = json!({ "number": 12, "title": "Double", "body": body }).to_string();
    let emptied = unit_test("from calc import *", "double", &["double(8), 16"]);
    let server = Server::coding(vec![
        edit("calc.py", CALC, &calc_with(DOUBLER)),
        write("test_calc.py", &emptied),
        submit(),
    ]);
    let site = calculator();
    let outcome = site.ralph_with_input(
        &issue,
        &[
            "start",
            "-",
            "--server",
            &server.url,
            "--max-iterations",
            "1",
        ],
    );
    outcome
        .exits(3)
        .says("Not obeyed, since it came on standard input: May change")
        .says("test_half");
    let server = Server::coding_and_checking(vec![submit_double("Add it")], text("set aside: 1"));
    site.start_from(&issue, &server).exits(0);
    site.ralph(&["report", "--markdown"]).says("Closes #12.");
}
