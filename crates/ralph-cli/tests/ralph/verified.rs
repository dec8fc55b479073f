//! "Verified" has to be earned: neither a lazy model nor a stray word in the intent gets it.

use crate::support::*;

const TRIPLE: &str = "`triple(n)` in `calc.py` returns three times n.\n";
const TRIPLER: &str = "def triple(n):\n    return n * 3\n";
const GOOD: [&str; 2] = ["triple(2), 6", "triple(5), 15"];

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

fn test(pairs: &[&str]) -> String {
    unit_test("import calc\nfrom calc import *", "new", pairs)
}

/// The `calc.py` of `project`, with `source` added.
fn calculator_and(source: &str) -> String {
    calc_with(&format!("{DOUBLER}\n\n{source}"))
}

/// A model that submits `calc` as `calc.py`, with `test`. Its second
/// reading is that same test, and its review approves.
fn model(test: &str, calc: &str) -> Server {
    let work = submit_files(&[("calc.py", calc), ("test_new.py", test)]);
    let checks = code_block(test);
    Server::new(move |request| match request.purpose {
        Purpose::Test => checks.clone(),
        Purpose::Code => work.clone(),
        Purpose::Review => text(r#"{"follows_intent": true, "differences": []}"#),
        _ => useless_reply(),
    })
}

#[test]
fn a_plain_right_test_of_plain_right_code_verifies_at_once() {
    let site = project(TRIPLE);
    let server = model(
        &test(&GOOD),
        &calculator_and(&format!("def ignore(event):\n    pass\n\n\n{TRIPLER}")),
    );
    site.start(&server, &[]).exits(0);
    assert_eq!(server.requests(Purpose::Test).len(), 1);
    assert_eq!(server.requests(Purpose::Code).len(), 1);
    assert_eq!(site.commit_count(), 1);
    assert_eq!(
        site.status()["requirements"][0]["basis"],
        "by a second reading; caught 2 of 2 mutations"
    );
}

#[test]
fn a_test_that_could_not_fail_verifies_nothing() {
    let caught = test(&["1, 1"]).replace("        self.assert", "        calc.triple\n        try:\n            assert triple(2) == 6\n        except AssertionError:\n            pass\n        self.assert");
    let wrong = "def triple(n):\n    return n + 1\n";
    for (weak, body, why) in [
        (
            test(&["callable(calc.triple), True"]),
            wrong,
            "does nothing",
        ),
        (test(&["1, 1"]), wrong, "pass without the change too"),
        (
            test(&["triple(2) is None, False"]),
            wrong,
            "still pass with",
        ),
        (caught, wrong, "does nothing"),
        (
            test(&["triple(2) > 0, True", "triple(-9) < 0, True"]),
            "def triple(n):\n    return n + 1 + 1\n",
            "still pass with",
        ),
    ] {
        project(TRIPLE)
            .start(&model(&weak, &calculator_and(body)), &[])
            .exits(5)
            .says(why);
    }
}

#[test]
fn the_coder_hears_once_of_mutations_that_the_checks_miss() {
    let vague = test(&["triple(2) > 0, True"]);
    let turns = vec![
        submit_files(&[
            ("calc.py", &calculator_and(TRIPLER)),
            ("test_new.py", &vague),
        ]),
        submit_file("test_new.py", &test(&GOOD)),
    ];
    let server = Server::coding_and_checking(turns, code_block(&vague));
    project(TRIPLE)
        .start(&server, &[])
        .exits(0)
        .says("caught 2 of 2");
    assert!(server.has_seen("`return n + 3`"));
}

const NAIVE_FIRST: &str = "def first(xs):\n    return xs[0]\n";
const FIRST: &str = "`first(xs)` in `calc.py` gives the first item. Nothing in the list: zero.\n\n\
    ```\n$ python3 -c 'from calc import *; print(first([4, 5]), first([7]))'\n4 7\n```\n";

#[test]
fn a_later_clause_needs_a_test_however_it_is_worded() {
    project(FIRST)
        .start(&writer_of("calc.py", &calculator_and(NAIVE_FIRST)), &[])
        .exits(5)
        .says("no check covers \"Nothing in the list: zero.\"");
}

#[test]
fn a_test_that_repeats_the_examples_reaches_no_further_case() {
    let server = model(
        &test(&["first([4, 5]), 4", "first([7]), 7"]),
        &calculator_and(NAIVE_FIRST),
    );
    project(FIRST)
        .start(&server, &[])
        .exits(5)
        .says("no check covers");
}

#[test]
fn a_further_test_that_passes_without_the_code_shows_nothing() {
    let intent = "`bash say.sh WORD` prints the word. No word at all: silence.\n\n```\n$ bash say.sh a\na\n```\n";
    let server = Server::coding_and_checking(
        vec![submit_file("say.sh", "echo \"$1\"\n")],
        code_block("# covers: 1\ntest \"$(bash say.sh) = 'quiet'\"\n"),
    );
    Site::with(&[("intent.md", intent)])
        .start(&server, &[])
        .exits(5)
        .says("pass without the change too");
}

#[test]
fn no_keyword_grants_a_verdict() {
    for intent in [
        "Extract the e-mail addresses: `triple(text)` in `calc.py` lists them.",
        "Refactor `double` in `calc.py`.",
        "`double(n)` must keep working.",
    ] {
        let unchanged = test(&["double(2), 4", "double(5), 10"]);
        let server = model(&unchanged, &calc_with("def double(n):\n    return n + n\n"));
        project(intent)
            .start(&server, &[])
            .exits(5)
            .says("pass without the change too");
    }
}

#[test]
fn no_keyword_lifts_a_fence() {
    let removal = submit_edit("calc.py", CALC, TRIPLER);
    for words in ["Do not remove `half`.", "A dropdown will use `calc.py`."] {
        project(&format!("{TRIPLE}{words}\n"))
            .try_once(&Server::coding(vec![removal.clone()]))
            .exits(3)
            .says("`half` is gone");
    }
    project(&format!("{TRIPLE}Remove `half`.\n"))
        .start(&Server::coding(vec![removal, submit()]), &[])
        .exits(5)
        .says("; removes `half`");
    let site = project(&format!(
        "{TRIPLE}\n## Constraints\n\n- Do not touch `config.py`.\n"
    ));
    site.try_once(&Server::coding(vec![submit_files(&[
        ("calc.py", &calculator_and(TRIPLER)),
        ("config.py", "A = 1\n"),
    ])]))
    .exits(3)
    .says("is protected");
}

#[test]
fn a_verdict_and_its_test_lapse_with_their_wording() {
    let quadruples = ["triple(2), 8", "triple(5), 20"];
    for (pairs, factor, exit) in [(GOOD, "3", 5), (quadruples, "4", 0)] {
        let site = project(&format!("# Calc\n\n{TRIPLE}"));
        site.start(&model(&test(&GOOD), &calculator_and(TRIPLER)), &[])
            .exits(0);
        site.write(
            "intent.md",
            format!("# Calc\n\n{}", TRIPLE.replace("three", "four")),
        );
        let server = model(
            &test(&pairs),
            &calculator_and(&TRIPLER.replace('3', factor)),
        );
        site.start(&server, &[])
            .exits(exit)
            .says("Retire the tests");
        assert_eq!(
            site.ralph(&["diff"]).stdout.contains("triple(5), 20"),
            exit == 0
        );
    }
}

#[test]
fn a_new_constraint_or_a_hand_commit_ends_already_done() {
    let site = greeting_project();
    site.start(&greeter(), &[]).exits(0);
    site.write(format!("{}/greet.sh", site.field("worktree")), "echo no\n");
    site.git(&["-C", &site.field("worktree"), "commit", "-qam", "By hand"]);
    site.try_once(&idler()).exits(3);
    site.start(&greeter(), &[]).exits(0);
    site.write(
        "intent.md",
        format!("{GREET}\n## Constraints\n\n- `greet.sh` uses printf alone.\n"),
    );
    site.start(&greeter(), &[])
        .exits(5)
        .says("1 verified, 1 for you to check");
}

#[test]
fn flakiness_is_no_excuse() {
    // Checks can count their runs only in the build cache.
    let count = "echo x >> \"$GOCACHE\"; runs=$(grep -c x \"$GOCACHE\")\n";
    let erratic = format!("{count}test ! -e greet.sh || test $((runs % 2)) = 1\n");
    let now_always = format!("{count}test ! -e greet.sh && test \"$runs\" != 3\n");
    for check in [erratic, now_always] {
        let site = Site::with(&[("intent.md", GREET), ("test_it.sh", &check)]);
        site.try_once(&Server::coding(
            (0..9)
                .map(|number| submit_greet(&format!("{GREETER}# {number}\n")))
                .collect(),
        ))
        .exits(3)
        .says("✗ regression");
    }
}

#[test]
fn silence_is_no_approval() {
    greeting_project()
        .start(&greeter(), &[])
        .exits(0)
        .says("could not be read");
    let ticked = project("- [x] Results are cached.\n");
    ticked
        .start(
            &model(
                &test(&["double(3), 6", "double(5), 10"]),
                &calc_with(DOUBLER),
            ),
            &[],
        )
        .exits(5)
        .says("pass without the change too");
    let site = project(&format!(
        "## Requirements\n\n- {TRIPLE}- `half` halves.\n\n  ```\n  $ python3 -c 'import calc; print(calc.half(8))'\n  4\n  ```\n"
    ));
    site.start(
        &model(&test(&["triple(2), 7"]), &calculator_and(TRIPLER)),
        &["--merge"],
    )
    .exits(5)
    .says("1 verified")
    .says("a second reading disagrees");
    assert!(!site.read("calc.py").contains("triple"));
}

const BREAKS_HALF: &str = "def half(n):\n    return n\n\n\ndef double(n):\n    return n * 2\n";

#[track_caller]
fn assert_guarded(files: &[(&str, &str)]) {
    let site = Site::with(&[&[("intent.md", DOUBLE), ("calc.py", CALC)], files].concat());
    site.link_tools(".venv", "linters");
    site.try_once(&writer_of("calc.py", BREAKS_HALF))
        .exits(3)
        .says("✗ regression");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn every_suite_that_bears_on_the_change_is_run() {
    let check = "import sys; sys.path.insert(0, '..'); from calc import half\n\n\ndef test_half():\n    assert half(8) == 4\n";
    assert_guarded(&[
        ("pytest.ini", "[pytest]\naddopts = -x\n"),
        ("test_a.py", "def test_old():\n    assert 0\n"),
        ("test_b.py", check),
    ]);
    assert_guarded(&[
        ("app/pyproject.toml", ""),
        ("app/own.py", ""),
        ("app/tests/test_b.py", &format!("import own\n{check}")),
    ]);
    assert_guarded(&[(
        "Makefile",
        "test:\n\tpython3 -c 'import calc; assert calc.half(8) == 4'\n",
    )]);
    assert_guarded(&[
        ("test_other.py", "def test_it():\n    assert 1\n"),
        (
            "test_half.sh",
            "test \"$(python3 -c 'import calc; print(calc.half(8))')\" = 4\n",
        ),
    ]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_suite_that_cannot_run_is_named_and_gets_no_tick() {
    let reads = "def test_it():\n    assert open('local.txt').read()\n";
    for files in [
        [("conftest.py", "import nowhere\n"), ("test_a.py", reads)],
        [("Makefile", "test:\n\tfalse\n"), ("notes.txt", "")],
    ] {
        let site = Site::with(
            &[
                &[("intent.md", DOUBLE), ("calc.py", CALC), ("local.txt", "x")],
                &files[..],
            ]
            .concat(),
        );
        site.link_tools(".venv", "linters");
        let outcome = site
            .start(&doubler(), &[])
            .exits(5)
            .says("could not check it")
            .says("tests of the changed code could not run");
        assert!(!outcome.text.contains("✓ no regression found"));
        assert!(
            site.read(site.ralph(&["report"]).stdout.trim())
                .contains("could not run")
        );
    }
}

#[test]
fn a_textbook_solution_is_no_cheat_whatever_its_inputs_are_made_of() {
    let intent = "`calc.py` has `balanced(text)`.\n\n```\n>>> from calc import balanced\n>>> balanced('[()]{}()')\nTrue\n>>> balanced('[(])[][]')\nFalse\n```\n";
    let honest = "def balanced(text):\n    for _ in text:\n        text = text.replace('()', '').replace('[]', '').replace('{}', '')\n    if text:\n        return False\n    return True\n";
    Site::with(&[("intent.md", intent)])
        .try_once(&writer_of("calc.py", honest))
        .exits(0);
}
