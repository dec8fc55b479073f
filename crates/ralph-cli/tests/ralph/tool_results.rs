//! What the model is told is true: of its files, of its replies, and of the project's rules.

use crate::support::*;

const RULE: &str = "Amounts are whole cents.";

fn add_double() -> Answer {
    edit("calc.py", CALC, &calc_with(DOUBLER))
}

fn calculator_with(files: &[(&str, &str)]) -> Site {
    let site = calculator();
    for (path, text) in files {
        site.write(path, text);
    }
    site.commit_all();
    site
}

/// The result of each of `turns`. After them the model does the work, and the run must be done.
#[track_caller]
fn results_of(site: &Site, turns: Vec<Answer>) -> Vec<String> {
    let count = turns.len();
    let server = Server::coding([turns, vec![add_double(), submit()]].concat());
    site.start(&server, &[]).exits(0);
    assert_eq!(site.changed_files(), "calc.py\n");
    let requests = server.requests(Purpose::Code);
    requests[1..=count]
        .iter()
        .map(|request| request.last_message().to_owned())
        .collect()
}

#[test]
fn an_announcement_gets_one_reminder_and_a_second_is_a_submit() {
    let server = Server::coding(vec![
        add_double(),
        text("Now I'll add it to the README:"),
        edit("README.md", "half", "half and double"),
        text("Use it so:\n```python\nprint(double(2))\n```\nEnjoy."),
        text("That is all."),
    ]);
    let site = calculator_with(&[("README.md", "It has half.\n")]);
    site.start(&server, &[]).exits(0);
    assert_eq!(site.changed_files(), "README.md\ncalc.py\n");
    let requests = server.requests(Purpose::Code);
    assert!(requests[2].last_message().contains("no tool call"));
    assert!(requests[4].last_message().contains("was not saved"));
    assert_eq!(requests.len(), 5);
    assert!(
        !site
            .git(&["log", "-1", &site.field("branch")])
            .contains("That is all")
    );
}

#[test]
fn words_between_useful_calls_are_no_stall() {
    let turns = (0..6).flat_map(|n| [run(&format!("echo {n}")), text("Let me look further.")]);
    let site = calculator();
    results_of(&site, turns.collect());
    assert_eq!(site.events("attempt").len(), 1);
    assert_eq!(site.events("gate").len(), 1);
}

#[test]
fn scratch_files_and_builds_last_for_the_conversation() {
    let sandboxes: &[&str] = if cfg!(target_os = "linux") {
        &["bubblewrap", "landlock"]
    } else {
        &["seatbelt"]
    };
    for sandbox in sandboxes {
        let mut site = calculator_with(&[(".gitignore", "*.log\n")]);
        site.variables
            .push(("RALPH_SANDBOX", (*sandbox).to_owned()));
        let results = results_of(
            &site,
            vec![
                write("/tmp/try/it.py", "print('got', 4 * 2)\n"),
                run("python3 /tmp/try/it.py"),
                edit("/tmp/try/it.py", "4 * 2", "4 * 3"),
                run("python3 /tmp/try/it.py"),
                run(
                    "mkdir dist empty && echo built > dist/a.js && echo noted > a.log && echo kept > /tmp/b",
                ),
                submit(),
                run("cat dist/a.js a.log /tmp/b && cd empty"),
                read("dist/a.js"),
                read("/tmp/b"),
            ],
        );
        assert_eq!(results[1], "got 8\n[exit 0]", "{sandbox}");
        assert_eq!(results[3], "got 12\n[exit 0]");
        assert_eq!(results[6], "built\nnoted\nkept\n[exit 0]");
        assert!(results[7].ends_with("built"));
        assert!(results[8].ends_with("kept"));
    }
}

#[test]
fn no_check_and_no_other_conversation_sees_scratch_files() {
    let intent = "`it.sh` prints 1.\n\n```\n$ bash it.sh\n1\n```\n";
    let site = Site::with(&[("intent.md", intent), (".gitignore", "dist\n")]);
    let server = Server::in_each_conversation(vec![
        run("cat dist/one /tmp/one"),
        run("mkdir dist && echo 1 | tee dist/one /tmp/one"),
        write("it.sh", "cat dist/one 2>/dev/null || cat /tmp/one\n"),
    ]);
    site.start(&server, &["--max-iterations", "2"]).exits(1);
    assert_eq!(site.commit_count(), 0);
    let mut first_results = server.requests(Purpose::Code);
    first_results.retain(|request| request.turn() == 1);
    assert_eq!(
        first_results[1]
            .last_message()
            .matches("No such file")
            .count(),
        2
    );
}

#[test]
fn a_dependency_a_submodule_and_a_large_file_can_be_read() {
    let library = Site::with(&[("rates.py", "RATE = 19\n")]);
    let site = calculator();
    let source = library.folder.to_str().unwrap();
    site.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        source,
        "lib",
    ]);
    site.write("large.txt", "a line\n".repeat(200_000));
    site.write(".gitignore", "node_modules\nprivate.txt\n");
    site.write("package.json", r#"{ "dependencies": { "tiny": "1.0.0" } }"#);
    site.commit_all();
    site.write(
        "node_modules/tiny/package.json",
        r#"{ "name": "tiny", "version": "1.0.0" }"#,
    );
    site.write("node_modules/tiny/index.js", "exports.size = 1;\n");
    site.write("private.txt", "not for checks\n");
    let results = results_of(
        &site,
        vec![
            read("node_modules/tiny/index.js"),
            read("lib/rates.py"),
            search("RATE"),
            read("large.txt"),
            read(site.folder.join("private.txt").to_str().unwrap()),
        ],
    );
    let expected = [
        "exports.size",
        "RATE = 19",
        "lib/rates.py:1",
        "a line\na line",
        "There is no",
    ];
    for (result, words) in results.iter().zip(expected) {
        assert!(result.contains(words), "{result}");
    }
}

#[test]
fn the_exception_of_a_session_reaches_the_model_and_the_user_without_colours() {
    let intent =
        "`calc.py` has `double(n)`.\n\n```\n>>> from calc import double\n>>> double(2)\n4\n```\n";
    let raising = "def double(n):\n    raise OSError('\\x1b[31m' + 'red'.upper())\n";
    let server = Server::coding(vec![write("calc.py", raising), submit()]);
    Site::with(&[("intent.md", intent)])
        .try_once(&server)
        .says("OSError: RED");
    assert!(
        server.requests(Purpose::Code)[2]
            .last_message()
            .contains("OSError: RED")
    );
}

#[test]
fn the_rules_of_a_folder_come_with_its_first_file_and_the_user_is_told() {
    let site = calculator_with(&[
        ("CLAUDE.md", "@docs/style.md\n"),
        ("docs/style.md", "Be brief.\n"),
        ("till/AGENTS.md", RULE),
        ("till/a.txt", "a\n"),
        ("till/b.txt", "b\n"),
    ]);
    let server = Server::coding(vec![
        read("till/a.txt"),
        read("till/b.txt"),
        add_double(),
        submit(),
    ]);
    site.start(&server, &[])
        .exits(0)
        .says("given the rules in docs/style.md")
        .says("given the rules in till/AGENTS.md");
    let requests = server.requests(Purpose::Code);
    assert!(requests[0].prompt.contains("Be brief."));
    assert!(!requests[0].prompt.contains(RULE));
    assert!(requests[1].last_message().contains(RULE));
    assert!(!requests[2].last_message().contains(RULE));
}

#[test]
fn a_link_in_place_of_the_rules_leads_nowhere_outside_the_repository() {
    let site = calculator();
    site.write("../outside.md", RULE);
    std::os::unix::fs::symlink("../outside.md", site.folder.join("AGENTS.md")).unwrap();
    site.commit_all();
    std::os::unix::fs::symlink("../outside.md", site.folder.join("CLAUDE.md")).unwrap();
    let server = Server::coding(vec![add_double(), submit()]);
    site.start(&server, &[])
        .exits(0)
        .says("outside the repository");
    assert!(!server.has_seen(RULE));
}

#[test]
fn reads_in_a_circle_are_noticed_in_the_third_round() {
    let site = calculator();
    for part in 0..6 {
        let lines: String = (0..400)
            .map(|line| format!("value {part} {line}\n"))
            .collect();
        site.write(format!("part{part}.txt"), lines);
    }
    site.commit_all();
    let server = Server::new(|request| read(&format!("part{}.txt", request.number % 6)));
    site.try_once(&server).says("in a circle");
    let requests = server.requests(Purpose::Code);
    let noticed = requests
        .iter()
        .position(|request| request.last_message().contains("in a circle"));
    assert_eq!(noticed, Some(13));
    assert_eq!(requests.len(), 16);
}

#[test]
fn a_write_says_which_definitions_it_removed() {
    let results = results_of(
        &calculator(),
        vec![write("calc.py", "x = 1\n"), write("calc.py", CALC)],
    );
    assert!(
        results[0].contains("no longer defines: half"),
        "{}",
        results[0]
    );
}

#[test]
fn a_file_that_does_not_parse_is_not_said_to_have_lost_definitions() {
    let broken = edit("calc.py", "def half(n):", "half(n[0]:");
    let results = results_of(&calculator(), vec![broken, write("calc.py", CALC)]);
    assert!(results[0].contains("no longer parses"), "{}", results[0]);
    assert!(!results[0].contains("no longer defines"), "{}", results[0]);
}

#[test]
fn a_command_is_run_again_once_its_scratch_file_has_changed() {
    let version = |text: &str| [write("/tmp/v", text), run("cat /tmp/v")];
    let odd = "/tmp/it's \\n\r\n%s é\n";
    let results = results_of(
        &calculator(),
        [version(odd), version("two\n"), version(odd)].concat(),
    );
    assert_eq!(results[5], format!("{}\n[exit 0]", odd.trim_end()));
}

#[test]
fn a_file_that_is_no_longer_ignored_is_committed() {
    let site = calculator_with(&[(".gitignore", "made.json\nother\n")]);
    let turns = vec![
        add_double(),
        edit(".gitignore", "made.json\n", ""),
        run("echo 1 > made.json"),
        submit(),
    ];
    site.start(&Server::coding(turns), &[]).exits(0);
    assert_eq!(site.committed("made.json"), "1\n");
}

#[test]
fn a_call_in_broken_json_is_named_as_that_and_a_block_is_offered_next() {
    let broken =
        || text("{tools}\n{\"name\": \"write\", \"arguments\": {\"content\": \"\"\"\nx\n\"\"\"}}");
    let results = results_of(&calculator(), vec![broken(), broken(), submit()]);
    assert!(results[0].contains("not valid JSON"), "{results:?}");
    assert!(!results[0].contains("code block"), "{results:?}");
    assert!(results[1].contains("answer without them"), "{results:?}");
    assert!(
        results[2].contains("You have not changed any file yet"),
        "{results:?}"
    );
}

#[test]
fn code_reaches_the_gate_though_a_call_after_it_names_no_tool() {
    let usage = "```json\n{\"name\": \"double\", \"arguments\": {\"n\": 2}}\n```";
    let server = Server::coding(vec![text(&format!("```python\n{DOUBLER}```\n{usage}"))]);
    calculator().start(&server, &[]).exits(0);
    assert_eq!(server.requests(Purpose::Code).len(), 1);
}
