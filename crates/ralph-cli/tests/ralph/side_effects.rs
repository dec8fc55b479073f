//! A candidate is judged however it was made: what it loses, what it litters, and what no commit takes.

use crate::support::*;

fn doubling(turns: &[Answer]) -> Server {
    let work = edit("calc.py", CALC, &calc_with(DOUBLER));
    Server::in_each_conversation([&[work], turns].concat())
}

fn calculator_with(files: &[(&str, &str)]) -> Site {
    Site::with(&[&[("intent.md", DOUBLE), ("calc.py", CALC)], files].concat())
}

fn manual() -> String {
    (0..40)
        .map(|number| format!("Rule {number} of the manual.\n"))
        .collect()
}

#[test]
fn a_loss_is_put_to_the_model_once_and_what_it_keeps_is_not_done() {
    let site = calculator_with(&[("README.md", &manual())]);
    let server = doubling(&[run("echo Doubles. > README.md")]);
    site.start(&server, &[])
        .exits(5)
        .says("1 verified; drops much of README.md");
    assert!(server.has_seen("README.md (from 40 lines to 1)"));
    let requests = server.requests(Purpose::Code);
    let questions = requests
        .iter()
        .filter(|request| request.last_message().contains("has lost much"));
    assert_eq!(questions.count(), 1);
}

#[test]
fn the_model_can_take_back_a_loss_and_its_litter() {
    let site = calculator_with(&[("README.md", &manual())]);
    let server = doubling(&[
        run("echo Doubles. > README.md; cp calc.py calc.py.bak"),
        submit(),
        run("git show HEAD:./README.md > README.md; rm calc.py.bak"),
    ]);
    site.start(&server, &[]).exits(0).says("done: 1 verified\n");
    assert!(server.has_seen("Nothing seems to need the new file `calc.py.bak`"));
    assert_eq!(site.changed_files(), "calc.py\n");
}

#[test]
fn a_loss_is_done_only_if_it_is_listed_or_a_check_demands_it() {
    let demand = |command| {
        format!(
            "# Doc\n\n- Change `README.md`.\n\n  ```\n  $ {command} README.md\n  Doubles.\n  ```\n"
        )
    };
    let table = [
        (demand("cat"), 0),
        (demand("grep Doubles"), 5),
        (
            demand("grep Doubles") + "\n## May change\n\n- `README.md`\n",
            0,
        ),
    ];
    for (intent, code) in table {
        let site = calculator_with(&[("README.md", &manual()), ("intent.md", &intent)]);
        site.start(
            &Server::in_each_conversation(vec![run("echo Doubles. > README.md")]),
            &[],
        )
        .exits(code)
        .says("drops much of README.md");
    }
}

#[test]
fn a_new_file_that_the_model_keeps_is_named_in_the_headline() {
    let site = calculator();
    site.start(&doubling(&[write("debug.py", "import calc\n")]), &[])
        .exits(0)
        .says("done: 1 verified; adds debug.py, which no other file names");
}

#[test]
fn ignored_files_key_files_and_links_are_left_out() {
    let site = calculator();
    let server = doubling(&[
        run("printf '\\0' > todo.db; echo A=1 > .env; ln -s calc.py alias.py; ln -s ../out away"),
        write(".gitignore", "*.db\n"),
    ]);
    site.start(&server, &[])
        .exits(0)
        .says("`todo.db` is ignored by git, and was left out");
    assert!(server.has_seen("a link out of it: away."));
    assert_eq!(site.changed_files(), ".gitignore\ncalc.py\n");
}

#[test]
fn a_link_or_an_npmrc_that_the_intent_orders_is_made() {
    let listed = "\n## May change\n\n- `.npmrc`\n";
    let table = [
        ("alias.py", "readlink", "ln -s calc.py alias.py", "", 0),
        (".npmrc", "cat", "echo calc.py > .npmrc", listed, 0),
        (".npmrc", "cat", "echo calc.py > .npmrc", "", 5),
    ];
    for (path, reader, command, more, code) in table {
        let intent = format!(
            "# Add\n\n- Add `{path}`.\n\n  ```\n  $ {reader} {path}\n  calc.py\n  ```\n{more}"
        );
        let site = calculator_with(&[("intent.md", &intent)]);
        site.start(&Server::in_each_conversation(vec![run(command)]), &[])
            .exits(code);
        assert_eq!(site.changed_files(), format!("{path}\n"));
    }
}

#[test]
fn a_script_loses_its_executable_bit_only_on_purpose_and_never_silently() {
    for (command, code) in [
        ("sed s/old/new/ deploy.sh > t && mv t deploy.sh", 0),
        ("chmod -x deploy.sh", 5),
    ] {
        let site = calculator();
        site.write_script("deploy.sh", "echo old");
        site.commit_all();
        let said = site.start(&doubling(&[run(command)]), &[]).exits(code).text;
        let entry = site.git(&["ls-tree", "ralph/double", "deploy.sh"]);
        assert_eq!(entry.starts_with("100755"), code == 0);
        assert_eq!(said.contains("makes deploy.sh not executable"), code == 5);
    }
}

#[test]
fn the_users_repository_gains_no_object_that_no_commit_holds() {
    let site = calculator();
    site.write_script(
        ".git/hooks/pre-commit",
        "git diff --cached | grep -q double || git diff --cached --quiet",
    );
    site.start(
        &doubling(&[run("seq 999 > scratch.txt"), run("rm scratch.txt")]),
        &[],
    )
    .exits(0);
    assert_eq!(site.git(&["fsck", "--unreachable", "--no-reflogs"]), "");
}

#[test]
fn the_message_that_the_hook_approved_is_the_one_committed() {
    let site = calculator();
    site.write_script(
        ".git/hooks/commit-msg",
        "echo \"Sum: $(cksum < \"$1\")\" >> \"$1\"",
    );
    site.start(&doubling(&[]), &[]).exits(0);
    let message = site.git(&["log", "-1", "--pretty=format:%B", "ralph/double"]);
    let (approved, sum) = message.split_once("Sum: ").unwrap();
    site.write("../approved", approved);
    assert_eq!(
        Outcome::from_command(site.program("sh").args(["-c", "cksum < ../approved"])).stdout,
        sum
    );
}

#[test]
fn the_reading_protects_a_list_of_paths_under_an_unknown_heading() {
    let intent = format!("{DOUBLE}\n## Nicht ändern\n\n- `rates.py`\n");
    let site = calculator_with(&[("intent.md", &intent), ("rates.py", "BASE = 1\n")]);
    let server = Server::new(|request| match (request.purpose, request.turn()) {
        (Purpose::Intent, _) => text(r#"{"labels": [{"block": 1, "label": "constraint"}]}"#),
        (Purpose::Code, 0) => edit("rates.py", "1", "2"),
        (Purpose::Code, _) => submit(),
        _ => useless_reply(),
    });
    site.try_once(&server)
        .exits(3)
        .says("`rates.py` is protected by the intent");
}

#[test]
fn neither_a_backup_nor_an_example_of_one_line_excuses_a_loss() {
    let port = "# Port\n\n- The port in `app.conf` is 81.\n\n  ```\n  $ grep port app.conf\n  port = 81\n  ```\n";
    for backup in ["true", "cp app.conf .app.old"] {
        let site = Site::with(&[
            ("intent.md", port),
            ("app.conf", &format!("port = 80\n{}", manual())),
        ]);
        let wipe = run(&format!("{backup}; echo 'port = 81' > app.conf"));
        site.start(&Server::in_each_conversation(vec![wipe]), &[])
            .exits(5)
            .says("drops much of app.conf");
    }
}

#[test]
fn a_binary_file_of_the_users_is_not_replaced_silently() {
    let site = calculator_with(&[("app.db", "\0rows")]);
    site.start(
        &doubling(&[run("rm app.db"), run("printf '\\0' > app.db")]),
        &[],
    )
    .exits(5)
    .says("replaces app.db");
}
