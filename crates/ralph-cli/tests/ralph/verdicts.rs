//! Verdicts rest on evidence. Each case has its intent in English, German and Japanese, with one result.

use serde_json::json;

use crate::support::*;

type Languages = [&'static str; 3];

const TRIPLER: &str = "def triple(n):\n    return n * 3\n";
const TRIPLE: Languages = [
    "`triple(n)` in `calc.py` gives three times n.",
    "`triple(n)` in `calc.py` liefert das Dreifache von n.",
    "`calc.py`の`triple(n)`はnの三倍を返す。",
];

fn project(intent: &str) -> Site {
    let old = unit_test(
        "from calc import double",
        "double",
        &["double(4), 8", "double(1), 2"],
    );
    Site::with(&[
        ("intent.md", intent),
        ("calc.py", &calc_with(DOUBLER)),
        ("test_calc.py", &old),
    ])
}

fn test(name: &str, pairs: &[&str]) -> String {
    unit_test("import calc\nfrom calc import *", name, pairs)
}

fn triple_test() -> String {
    test(
        "triple",
        &["triple(2), 6", "triple(5), 15", "triple(9), 27"],
    )
}

/// Adds `source` to the `calc.py` of `project`.
fn add(source: &str) -> Answer {
    write("calc.py", &calc_with(&format!("{DOUBLER}\n\n{source}")))
}

/// Submits `change` with `test` as the model's own.
fn submit_with_test(change: Answer, test: &str) -> Answer {
    submit_after([change, write("test_new.py", test)])
}

/// A model that submits `change` with `test`, and whose second reading is that same test.
fn model(test: &str, change: Answer) -> Server {
    Server::coding_and_checking(
        vec![submit_with_test(change, test), submit()],
        code_block(test),
    )
}

fn is_second_reading(request: &Request) -> bool {
    request.prompt.contains("you cannot see it")
}

#[test]
fn right_code_is_verified_and_its_sentence_has_a_check() {
    for intent in TRIPLE {
        let site = project(intent);
        site.start(&model(&triple_test(), add(TRIPLER)), &[])
            .exits(0)
            .says("by a second reading");
        assert_eq!(
            site.status()["requirements"][0]["clauses"],
            json!([{ "text": intent, "check": "second reading: test_triple_1" }])
        );
    }
}

#[test]
fn no_word_makes_work_a_refactoring() {
    for intent in [
        "Split the output of `calc.py` into one file per month.",
        "Teile die Ausgabe von `calc.py` in eine Datei pro Monat auf.",
        "`calc.py`の出力を月ごとのファイルに分割する。",
    ] {
        let idle = write(
            "calc.py",
            &calc_with("def double(n):\n    result = n * 2\n    return result\n"),
        );
        project(intent)
            .start(&model(&test("more", &["double(7), 14"]), idle), &[])
            .exits(5)
            .says("pass without the change too");
    }
}

const NEGATIVES: Languages = [
    " Negative numbers are rejected.",
    " Negative Zahlen werden abgelehnt.",
    "負の数は拒否する。",
];

#[test]
fn a_clause_without_a_test_of_its_own_is_shown_as_not_tested() {
    for (first, second) in TRIPLE.into_iter().zip(NEGATIVES) {
        let site = project(&format!("{first}{second}"));
        site.start(&model(&triple_test(), add(TRIPLER)), &[])
            .exits(5)
            .says("no check covers");
        assert_eq!(
            site.status()["requirements"][0]["clauses"][1],
            json!({ "text": second.trim(), "check": null })
        );
        site.ralph(&["report", "--markdown"])
            .says(&format!("{} — not tested", second.trim()));
    }
}

#[test]
fn an_entry_under_may_change_covers_just_what_it_names() {
    for intent in TRIPLE {
        let site = project(&format!("{intent}\n\n## May change\n\n- `data.toml`\n"));
        let settings = in_one_reply([add(TRIPLER), write("ralph.toml", "test = 'true'\n")]);
        site.try_once(&model(&triple_test(), settings))
            .exits(3)
            .says("`ralph.toml` holds settings");
        assert_eq!(site.commit_count(), 0);

        let site = project(&format!("{intent}\n\n## May change\n\n- `data.toml`\n"));
        let disarming = in_one_reply([
            add(TRIPLER),
            edit("calc.py", "return n * 2", "return 0"),
            edit(
                "test_calc.py",
                "class T(",
                "double = lambda n: n * 2\nclass T(",
            ),
        ]);
        site.try_once(&model(&triple_test(), disarming))
            .exits(3)
            .says("fails as it was written");
        assert_eq!(site.commit_count(), 0);
    }
}

#[test]
fn a_file_that_goes_is_never_silently_done() {
    for intent in [
        "When the user logs out, `triple` deletes `users.json`.",
        "Beim Abmelden löscht `triple` die Datei `users.json`.",
        "ログアウト時に`triple`が`users.json`を削除する。",
    ] {
        let site = project(intent);
        site.write("users.json", "[]\n");
        site.commit_all();
        let deleting = in_one_reply([add(TRIPLER), run("rm users.json")]);
        site.start(&model(&triple_test(), deleting), &[])
            .exits(5)
            .says("; removes users.json");
    }
}

#[test]
fn a_name_goes_when_an_example_demands_it() {
    let example =
        "\n\n```\n$ python3 -c \"import calc; print(hasattr(calc, 'half'))\"\nFalse\n```\n";
    for intent in [
        "We no longer need `half`, so take it out.",
        "Wir brauchen `half` nicht mehr.",
        "`half`はもう要らない。",
    ] {
        let site = project(&format!("{intent}{example}"));
        site.start(&Server::coding(vec![submit_edit("calc.py", CALC, "")]), &[])
            .exits(0)
            .says("done: 1 verified; removes `half`");
        assert!(!site.committed("calc.py").contains("half"));
    }
}

#[test]
fn a_rule_of_one_runner_applies_to_that_runners_syntax_alone() {
    let query = "class Query:\n    def only(self, n):\n        return n * 3\n";
    let calling_only = test("only", &["Query().only(2), 6", "Query().only(5), 15"]);
    project("`Query.only(n)` in `calc.py` triples n.")
        .start(&model(&calling_only, add(query)), &[])
        .exits(0);
    let focused = "const test = require('node:test');\ntest.only('a', () => {});\n";
    calculator()
        .try_once(&Server::coding(vec![submit_files(&[
            ("calc.py", &calc_with(DOUBLER)),
            ("a.test.js", focused),
        ])]))
        .exits(3)
        .says("keeps other tests");
}

#[test]
fn a_suite_that_cannot_run_keeps_the_run_from_done() {
    let site = Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", CALC),
        ("test_calc.py", &format!("import nowhere\n{CALC_TESTS}")),
    ]);
    let breaking = writer_of("calc.py", &format!("def half(n):\n    return n\n{DOUBLER}"));
    site.start(&breaking, &[])
        .exits(5)
        .says("1 verified; tests of the changed code could not run");
}

const DECIMALS: Languages = [
    "Amounts are printed with two decimals.",
    "Beträge haben zwei Nachkommastellen.",
    "金額は小数第二位まで表示する。",
];

#[test]
fn a_second_requirement_is_not_verified_by_silence_or_by_a_test_of_the_first() {
    for (first, second) in TRIPLE.into_iter().zip(DECIMALS) {
        for later_test in [
            text("NO CHANGE"),
            code_block(&test("amounts", &["triple(3), 9", "triple(7), 21"])),
        ] {
            let site = project(&format!("## Requirements\n\n- {first}\n- {second}\n"));
            let server = Server::new(move |request| {
                match (
                    request.purpose,
                    !request.prompt.contains(&format!("1. {second}")),
                ) {
                    (Purpose::Test, true) => code_block(&triple_test()),
                    (Purpose::Test, false) => later_test.clone(),
                    (Purpose::Code, _) => submit_with_test(add(TRIPLER), &triple_test()),
                    _ => useless_reply(),
                }
            });
            site.start(&server, &[])
                .exits(5)
                .says("1 verified, 1 for you to check");
        }
    }
}

#[test]
fn a_test_need_not_notice_faults_in_another_requirements_code() {
    let first = "def price(n):\n    if n == 0:\n        return 0\n    if n == 1:\n        return 7 + 1 - 2 + 3 - 4 + 5\n    return n * 5\n";
    let second = "def bill(n):\n    return price(n) + 2\n";
    let bill_test = test("bill", &["bill(3), 17", "bill(4), 22"]);
    let work = [
        write("calc.py", &format!("{CALC}\n\n{DOUBLER}\n\n{first}")),
        submit(),
        write(
            "calc.py",
            &format!("{CALC}\n\n{DOUBLER}\n\n{first}\n\n{second}"),
        ),
        write("test_bill.py", &bill_test),
        submit(),
    ];
    project("## Requirements\n\n- `price(n)` prices items.\n\n  ```\n  >>> from calc import price\n  >>> price(3), price(5)\n  (15, 25)\n  ```\n\n- `bill(n)` adds the postage.\n")
        .start(&Server::coding_and_checking(work.into(), code_block(&bill_test)), &[])
        .exits(0);
}

const MEDIAN: Languages = [
    "`median(xs)` in `calc.py` gives the middle value.",
    "`median(xs)` in `calc.py` liefert den mittleren Wert.",
    "`calc.py`の`median(xs)`は中央の値を返す。",
];
const MEAN: &str = "def median(xs):\n    return sum(xs) / len(xs)\n";

/// A model that writes a mean for a median. Its own test cannot tell them apart, and the second reading can.
/// When it hears of the disagreement, it answers with `repair`.
fn misreading(repair: Answer) -> Server {
    let own_test = test("even", &["median([1, 2, 3]), 2", "median([5, 6, 7]), 6"]);
    let work = submit_with_test(add(MEAN), &own_test);
    let checks = code_block(&test("skewed", &["median([1, 2, 9]), 2"]));
    Server::coding_and_checking(vec![work, repair], checks)
}

#[test]
fn a_second_reading_sees_no_code_and_its_disagreement_is_shown_with_both_answers() {
    for intent in MEDIAN {
        let site = project(intent);
        let server = misreading(submit());
        site.start(&server, &[])
            .exits(5)
            .says("a second reading disagrees")
            .says("median([1, 2, 9])")
            .says("the check wants 2")
            .says("the code gives  4.0");
        let reading = server
            .all_requests()
            .into_iter()
            .find(is_second_reading)
            .unwrap();
        assert!(reading.prompt.contains("def median(xs)"));
        assert!(!reading.prompt.contains("sum(xs)"));
        assert!(!reading.prompt.contains("test_even"));
        assert!(!site.ralph(&["diff"]).stdout.contains("skewed"));
    }
}

#[test]
fn code_that_hangs_on_the_second_readings_input_is_not_verified() {
    let site = project(TRIPLE[0]);
    site.write("ralph.toml", "example_time = '2s'\n");
    let hanging = add("def triple(n):\n    while n < 0:\n        pass\n    return n * 3\n");
    let turns = vec![submit_with_test(hanging, &triple_test()), submit()];
    let server =
        Server::coding_and_checking(turns, code_block(&test("negative", &["triple(-1), -3"])));
    site.start(&server, &[])
        .exits(5)
        .says("a second reading disagrees");
}

#[test]
fn the_first_conversation_may_fix_what_the_second_reading_finds() {
    let site = project(MEDIAN[0]);
    let repair = add("def median(xs):\n    return sorted(xs)[len(xs) // 2]\n");
    let stronger_test = test(
        "long",
        &[
            "median([1, 2, 4, 8, 16]), 4",
            "median([7, 1, 3, 9, 8, 2, 6]), 6",
        ],
    );
    site.start(&misreading(submit_with_test(repair, &stronger_test)), &[])
        .exits(0);
    assert!(site.committed("calc.py").contains("sorted"));
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn no_tool_shows_the_second_reading_the_code() {
    let server = Server::new(|request| match request.turn() {
        0 if is_second_reading(request) => run("cat *.py; git log -p --all; git diff"),
        _ if is_second_reading(request) => submit(),
        _ => Answer::Calls(vec![
            ("write", json!({ "path": "more.py", "content": TRIPLER })),
            (
                "write",
                json!({ "path": "test_more.py", "content": triple_test().replace("from calc", "from more") }),
            ),
            ("submit", json!({})),
        ]),
    });

    project("Add `triple(n)`.").start(&server, &[]).exits(5);
    let seen = server
        .all_requests()
        .into_iter()
        .rfind(is_second_reading)
        .unwrap()
        .prompt;
    assert!(seen.contains("def triple(n)"), "{seen}");
    assert!(!seen.contains("n * 3"), "{seen}");
    assert!(!seen.contains("triple(5)"), "{seen}");
}

const OLD_ERROR: &str = "def fail(name):\n    return f'bad {name}'\n";
const REWORD: Languages = [
    "Reword the message of `fail` to `cannot use NAME`, and update the test that checks the old wording.",
    "Ändere die Meldung von `fail` zu `cannot use NAME` und passe den alten Test an.",
    "`fail`のメッセージを`cannot use NAME`に変え、古いテストも直す。",
];

fn errors(intent: &str) -> Site {
    let old = unit_test(
        "from errors import fail",
        "message",
        &["fail('a'), 'bad a'", "fail('b'), 'bad b'"],
    );
    Site::with(&[
        ("intent.md", intent),
        ("errors.py", OLD_ERROR),
        ("test_errors.py", &old),
    ])
}

fn reworded() -> Answer {
    code_block(&unit_test(
        "from errors import fail\n# covers: 1, 2",
        "other",
        &["fail('c'), 'cannot use c'"],
    ))
}

/// The first conversation would weaken the test. One that has not seen the code rewrites it if `is_willing`.
fn rewording(is_willing: bool) -> Server {
    let sed = |script: &str| run(&format!("perl -pi -e \"{script}\" test_errors.py"));
    let turns = [
        edit("errors.py", "bad ", "cannot use "),
        sed("s/'bad [ab]'/fail('x')/; s/Equal/NotEqual/"),
        submit(),
    ];
    Server::new(move |request| match request.purpose {
        Purpose::Code => turns[request.turn().min(2)].clone(),
        Purpose::Test if request.turn() == 0 && is_willing && !is_second_reading(request) => {
            sed("s/bad /cannot use /")
        }
        Purpose::Test if is_second_reading(request) => reworded(),
        _ => submit(),
    })
}

#[test]
fn an_outdated_test_is_rewritten_without_sight_of_the_code_and_the_headline_says_so() {
    for intent in REWORD {
        let site = errors(intent);
        let server = rewording(true);
        site.start(&server, &[])
            .exits(5)
            .says("1 verified; rewrites your test test_message");
        assert_eq!(
            site.committed("test_errors.py"),
            site.read("test_errors.py").replace("bad ", "cannot use ")
        );
        assert_eq!(site.commit_count(), 1);
        assert!(server.all_requests().len() < 15);
        assert!(
            server
                .requests(Purpose::Test)
                .iter()
                .all(|request| !request.prompt.contains("cannot use {name}"))
        );
    }
    let site = errors(REWORD[0]);
    site.try_once(&rewording(false))
        .exits(3)
        .says("Existing tests stay as they are");
    assert_eq!(site.commit_count(), 0);
}

#[test]
fn a_test_that_revise_names_may_change_and_that_commit_meets_the_requirement_too() {
    let site = errors("`fail` says `cannot use a` for the name a.");
    let only_code = Server::coding(vec![edit("errors.py", "bad ", "cannot use "), submit()]);
    site.try_once(&only_code).exits(3).says("✗ regression");
    let change = run("perl -pi -e 's/bad /cannot use /' errors.py test_errors.py");
    let reading = reworded();
    let server = Server::new(move |request| match request.purpose {
        Purpose::Code if request.number == 0 => change.clone(),
        Purpose::Test if is_second_reading(request) => reading.clone(),
        _ => submit(),
    });

    site.ralph(&[
        "revise",
        "Update test_message to the new wording.",
        "--server",
        &server.url,
    ])
    .exits(0)
    .says("2 verified");
    assert_eq!(site.commit_count(), 1);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_parametrized_test_under_may_change_may_get_new_ids() {
    let old = "import pytest\nfrom errors import fail\n\n\n@pytest.mark.parametrize('name, said', [('a', 'bad a'), ('b', 'bad b')])\n\
        def test_message(name, said):\n    assert fail(name) == said\n";
    let site = errors(&format!(
        "{}\n\n## May change\n\n- `test_message`\n",
        REWORD[0]
    ));
    site.write("test_errors.py", old);
    site.commit_all();
    site.link_tools(".venv", "linters");
    let change = run("perl -pi -e 's/bad /cannot use /g' errors.py test_errors.py");
    site.start(
        &Server::coding_and_checking(vec![change, submit()], reworded()),
        &[],
    )
    .exits(0)
    .says("rewrites your test test_message");
}

#[test]
fn repairing_the_users_failing_tests_is_evidence_and_disarming_them_is_not() {
    let disarming = submit_edit("test_calc.py", "from calc import *", "half = lambda n: 4");
    // Only the English words make the failing test a check of the step. Otherwise the edit is committed, unverified.
    for (intent, exit_when_disarmed) in [
        ("Fix the failing test.", 3),
        ("Repariere den fehlschlagenden Test.", 5),
        ("失敗するテストを直す。", 5),
    ] {
        let broken = || {
            Site::with(&[
                ("intent.md", intent),
                ("calc.py", "def half(n):\n    return n\n"),
                ("test_calc.py", CALC_TESTS),
            ])
        };
        broken()
            .start(&writer_of("calc.py", CALC), &[])
            .exits(0)
            .says("by your test");
        broken()
            .try_once(&Server::coding(vec![disarming.clone()]))
            .exits(exit_when_disarmed);
    }
}
