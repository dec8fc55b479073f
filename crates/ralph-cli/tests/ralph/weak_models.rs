//! What Ralph does for a model that copies what it should repair, and does not do to one that needs no such help.

use crate::support::*;

const TRIPLE: &str = "# Triple\n\n## Requirements\n\n- `calc.py` has `triple(n)`.\n\n## Constraints\n\n- Python.\n";
const ECHO: &str = "# Echo\n\n## Requirements\n\n- `echo.py` prints its argument.\n\n## Examples\n\n```\n$ python3 echo.py ada\nada\n```\n";

/// The rest of a block that Ralph began.
fn rest(body: &str) -> Answer {
    Answer::Text(format!("\n{body}```\nThis works because "))
}

#[test]
fn a_tiny_models_reply_is_begun_with_what_the_examples_show() {
    let (site, server) = (Site::with(&[("intent.md", ECHO)]), Server::always(rest("print(sys.argv[1])\n")).tiny());
    site.start(&server, &[]).exits(0).says("No spec review");
    assert_eq!(site.committed("echo.py"), "import sys\nprint(sys.argv[1])\n");
    let calls = server.all_calls();
    assert_eq!((calls.len(), calls[0].opening.as_str()), (1, "```python\nimport sys"));
    assert!(calls[0].prompt.contains("takes its arguments from `sys.argv`"), "{}", calls[0].prompt);
}

#[test]
fn a_larger_model_writes_its_own_reply_and_is_reviewed() {
    let (site, server) = (Site::with(&[("intent.md", ECHO)]), Server::always(code("import sys\nprint(sys.argv[1])\n")));
    site.start(&server, &[]).exits(0);
    let asked = &server.calls(Kind::Code)[0];
    assert!(asked.opening.is_empty() && asked.body["logprobs"].is_null() && !asked.prompt.contains("sys.argv"));
    assert_eq!(server.calls(Kind::Review).len(), 1);
}

#[test]
fn a_failed_reply_is_varied_where_the_model_nearly_chose_otherwise() {
    let server = Server::new(|call| match call.number {
        0 => Answer::Unsure(
            "\n# so ends it\necho \"Hello, $1.\"\n```\n".into(),
            vec![("ends ", "goes "), ("$1.\"\n", "$1!\"\n")],
        ),
        _ => text("```\n"),
    })
    .tiny();
    let site = Site::with(&[("intent.md", GREET)]);
    site.start(&server, &[]).exits(0).says("Attempt 2, variation");
    let calls = server.all_calls();
    assert_eq!((calls.len(), &calls[0].prompt), (2, &calls[1].prompt));
    assert_eq!(site.committed("greet.sh"), format!("# so ends it\n{GREETER}"));
}

#[test]
fn a_fork_that_two_samples_share_is_taken_once() {
    let server = Server::new(|call| match call.number {
        0 | 2 => Answer::Unsure("\n# so ends it\necho \"Hello, $1.\"\n```\n".into(), vec![("$1.\"\n", "$1?\"\n")]),
        1 => text("```\n"),
        _ => rest(GREETER),
    });
    Site::with(&[("intent.md", GREET)]).start(&server.tiny(), &[]).exits(0).says("Attempt 4, fresh");
}

#[test]
fn with_the_help_switched_off_a_tiny_model_is_treated_as_any_other() {
    let site = Site::with(&[("intent.md", ECHO), ("ralph.toml", "assist = false")]);
    let server = Server::always(code("import sys\nprint(sys.argv[1])\n")).tiny();
    site.start(&server, &[]).exits(0);
    assert!(server.all_calls().iter().all(|call| call.opening.is_empty()) && server.calls(Kind::Review).len() == 1);
}

/// A tiny model whose tests say in turn that `triple(2)` is each of `claims`, and whose code is right.
fn claiming(claims: &'static [u32]) -> Server {
    let script = move |call: &Call| match call.kind {
        Kind::Test => rest(&format!(
            "        self.assertEqual(triple(2), {})\n        self.assertEqual(triple(0), 0)\n",
            claims[call.number % claims.len()]
        )),
        _ => rest(&format!("def triple(n):\n    return {}\n", ["n * 3", "3 * n"][call.number % 2])),
    };
    Server::new(script).tiny()
}

#[test]
fn a_test_and_code_that_are_written_apart_are_trusted_where_they_agree() {
    let (site, server) = (Site::with(&[("intent.md", TRIPLE)]), claiming(&[6]));
    site.start(&server, &[]).exits(0).says("by a generated test");
    let asked = &server.calls(Kind::Code)[0];
    assert!(!asked.prompt.contains("assertEqual") && asked.body["logprobs"].is_null());
}

#[test]
fn two_samples_that_agree_outvote_a_test_and_meet_the_next_one() {
    let (site, server) = (Site::with(&[("intent.md", TRIPLE)]), claiming(&[7, 6]));
    site.start(&server, &[]).exits(0).says("contradicted by two samples").says("an earlier candidate");
    assert_eq!((server.calls(Kind::Code).len(), site.commit_count()), (2, 1));
}

#[test]
fn giving_the_old_code_back_does_not_outvote_the_test_of_feedback() {
    let site = Site::with(&[("intent.md", TRIPLE)]);
    site.start(&claiming(&[6]), &[]).exits(0);
    let written = site.committed("calc.py");
    let server = Server::new(move |call| match (call.kind, call.number) {
        (Kind::Test, _) => rest("        self.assertEqual(triple(None), 0)\n        self.assertEqual(triple(4), 12)\n"),
        (_, 0) => rest(&written),
        _ => rest("def triple(n):\n    return (n or 0) * 3\n"),
    })
    .tiny();
    let outcome = site.ralph(&["revise", "`triple(None)` returns 0", "--server", &server.url]).exits(0);
    assert!(!outcome.stdout.contains("contradicted") && site.committed("calc.py").contains("n or 0"));
}

#[test]
fn agreement_with_no_test_that_passes_is_never_done() {
    let site = Site::with(&[("intent.md", TRIPLE)]);
    site.start(&claiming(&[7, 8]), &[]).exits(5).says("was dropped");
}

#[test]
fn a_test_of_a_program_may_expect_its_last_line_end() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => text(" ada\"), \"ada\\n\")\n```\n"),
        _ => rest("print(sys.argv[1])\n"),
    });
    let intent = "# Echo\n\n## Requirements\n\n- `python3 echo.py WORD` prints the word.\n";
    Site::with(&[("intent.md", intent)]).start(&server.tiny(), &[]).exits(0).says("by a generated test");
}

#[test]
fn code_below_a_crash_is_not_varied() {
    let server = Server::new(|call| match call.number {
        0 => Answer::Unsure("\nopen('lost')\nprint(1 + 2)\n```\n".into(), vec![("+ ", "- ")]),
        _ => rest("print(sys.argv[1])\n"),
    });
    Site::with(&[("intent.md", ECHO)]).start(&server.tiny(), &[]).exits(0).says("Attempt 2, fresh");
}

#[test]
fn a_begun_block_is_whole_when_the_model_ends_its_turn() {
    let (site, server) = (Site::with(&[("intent.md", ECHO)]), Server::always(text("\nprint(sys.argv[1])")).tiny());
    site.start(&server, &[]).exits(0);
    assert_eq!(server.all_calls().len(), 1);
}

#[test]
fn an_assertion_that_runs_on_is_left_out() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => Answer::Stalled(format!(
            "\n        self.assertEqual(triple(2), 6)\n        self.assertEqual(triple(0), 0)\n        self.assertIn(triple(3), {:?}",
            Vec::from_iter(0..90)
        )),
        _ => rest("def triple(n):\n    return n * 3\n"),
    });
    Site::with(&[("intent.md", TRIPLE)]).start(&server.tiny(), &[]).exits(0).says("by a generated test");
}

#[test]
fn a_shell_test_may_compare_with_one_equals_sign() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => text(" Ada)\" = \"Hello, Ada!\"\n```\n"),
        _ => rest(GREETER),
    });
    let intent = "# Greet\n\n## Requirements\n\n- `bash greet.sh NAME` greets.\n";
    Site::with(&[("intent.md", intent)]).start(&server.tiny(), &[]).exits(0).says("by a generated test");
}

#[test]
fn samples_cannot_outvote_an_assertion_that_the_users_code_passes() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => rest("        self.assertEqual(triple(0), 0)\n        self.assertEqual(triple(2), 6)\n"),
        _ => rest(&format!("    return {}\n", ["n + 4", "4 + n", "n * 3"][call.number.min(2)])),
    })
    .tiny();
    let site = Site::with(&[("intent.md", TRIPLE), ("calc.py", "def triple(n):\n    return n * 2\n")]);
    site.start(&server, &[]).exits(0);
    assert_eq!(server.calls(Kind::Test).len(), 1);
}

#[test]
fn a_tiny_model_never_sees_the_new_code_that_its_test_is_to_judge() {
    let intent = "# Sums\n\n## Requirements\n\n- `calc.py` has `double(n)`.\n- `calc.py` has `triple(n)`.\n";
    let server = Server::new(|call| match (call.kind, call.number) {
        (Kind::Test, 0) => {
            text("\n        self.assertEqual(double(4), 8)\n        self.assertEqual(double(1), 2)\n```\n")
        }
        (Kind::Test, _) => {
            text("\n        self.assertEqual(triple(4), 12)\n        self.assertEqual(triple(1), 3)\n```\n")
        }
        _ => text("\ndef double(n):\n    return n * 2\n\n\ndef triple(n):\n    return n + n + n\n```\n"),
    })
    .tiny();
    Site::with(&[("intent.md", intent), ("calc.py", CALC)]).start(&server, &[]).exits(0);
    let prompt = &server.calls(Kind::Test)[1].prompt;
    assert!(prompt.contains("n // 2") && prompt.contains("def double(n):") && !prompt.contains("n * 2"), "{prompt}");
}

#[test]
fn a_method_gets_a_begun_test_and_comes_with_those_that_the_test_calls() {
    let intent =
        "## Requirements\n\nAdd to `Tally` in `tally.py`:\n\n- `up()` adds one.\n- `read()` gives the count.\n";
    let server = Server::new(|call| match call.kind {
        Kind::Test => rest("        tally = Tally()\n        tally.up()\n        self.assertEqual(tally.read(), 1)\n"),
        _ => rest("def up(self):\n    self.count += 1\n\n\ndef read(self):\n    return self.count\n"),
    })
    .tiny();
    let site = Site::with(&[
        ("intent.md", intent),
        ("tally.py", "class Tally:\n    def __init__(self):\n        self.count = 0\n"),
    ]);
    site.start(&server, &["--max-iterations", "1"]).exits(3);
    assert!(server.calls(Kind::Test)[0].opening.contains("from tally import Tally\n"));
    assert!(server.calls(Kind::Code)[0].prompt.contains("`up()` and `read()`") && site.commit_count() == 1);
}

#[test]
fn examples_that_prove_no_one_requirement_come_before_a_tiny_models_tests() {
    let intent = "## Requirements\n\n- It greets.\n- It is polite.\n\n## Examples\n\n```\n$ bash greet.sh Ada\nHello, Ada!\n```\n";
    let (site, server) = (Site::with(&[("intent.md", intent)]), Server::always(rest(GREETER)).tiny());
    site.start(&server, &["--max-iterations", "1"]).exits(3);
    assert_eq!((server.calls(Kind::Test).len(), site.commit_count()), (0, 1));
}

#[test]
fn a_further_test_that_the_code_fails_withholds_done() {
    let example =
        |call, result| format!("\n\n  ```\n  $ python3 -c 'from calc import *; print({call})'\n  {result}\n  ```\n");
    let intent = format!(
        "## Requirements\n\n- `calc.py` has `double(n)`.{}- `calc.py` has `triple(n)`. Negative numbers give zero.{}",
        example("double(2)", 4),
        example("triple(2)", 6)
    );
    let server = Server::new(|call| match call.kind {
        Kind::Test => rest("        self.assertEqual(triple(-5), 0)\n"),
        _ => rest("def double(n):\n    return n * 2\n\n\ndef triple(n):\n    return n * 3\n"),
    })
    .tiny();
    Site::with(&[("intent.md", &intent)]).start(&server, &[]).exits(5).says("never passed");
    let asked = &server.calls(Kind::Test)[0];
    assert!(asked.opening.ends_with("# Negative numbers give zero") && !asked.prompt.contains("print("));
}

#[test]
fn a_copier_is_shown_no_body_of_the_functions_that_it_is_to_fix() {
    let intent = "Fix `up(n)` and `down(n)` in `calc.py`.\n\n```\n$ python3 -c 'from calc import *; print(up(1), down(1))'\n2 0\n```\n";
    let faulty = "def up(n):\n    return n + 11\n\n\ndef down(n):\n    return n - 11\n";
    let server =
        Server::new(move |call| rest(&faulty.replace("11", if call.prompt.contains("11") { "11" } else { "1" })));
    Site::with(&[("intent.md", intent), ("calc.py", faulty)]).start(&server.tiny(), &[]).exits(0).says("Attempt 2");
}

#[test]
fn a_demonstration_below_a_new_library_is_hung_up_on() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => rest("        self.assertEqual(triple(2), 6)\n        self.assertEqual(triple(0), 0)\n"),
        _ => Answer::Stalled("\ndef triple(n):\n    return n * 3\n\n# Example usage:\nprint(triple(".into()),
    });
    let site = Site::with(&[("intent.md", TRIPLE)]);
    site.start(&server.tiny(), &[]).exits(0);
    assert_eq!(site.committed("calc.py"), "def triple(n):\n    return n * 3\n");
}

#[test]
fn a_wrong_assertion_that_the_faulty_code_passes_goes_and_its_samples_meet_the_next_test() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => rest(&format!(
            "        self.assertEqual(triple(1), {})\n        self.assertEqual(triple(2), 6)\n",
            [2, 3][call.number.min(1)]
        )),
        _ => {
            let head = if call.opening.contains("def ") { "" } else { "def triple(n):\n" };
            rest(&format!("{head}    return {}\n", ["n + 7", "n * 3", "n + 8", "n + 9"][call.number.min(3)]))
        }
    })
    .tiny();
    let site = Site::with(&[("intent.md", TRIPLE), ("calc.py", "def triple(n):\n    return n * 2\n")]);
    site.start(&server, &[]).exits(0).says("an earlier candidate");
    assert!(site.committed("calc.py").contains("n * 3") && server.calls(Kind::Code).len() == 4);
}

#[test]
fn a_shell_test_may_write_line_ends_as_escapes() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => text(" a)\" = \"a\\na\"\ntest \"$(bash two.sh b)\" = \"b\\nb\"\n```\n"),
        _ => rest("echo \"$1\"\necho \"$1\"\n"),
    });
    let intent = "# Two\n\n## Requirements\n\n- `bash two.sh WORD` prints the word twice.\n";
    Site::with(&[("intent.md", intent)]).start(&server.tiny(), &[]).exits(0).says("by a generated test");
}

#[test]
fn the_last_assertion_may_take_two_lines() {
    let assertion = |n: u32| format!("        self.assertEqual(triple({n}),\n                         {})\n", 3 * n);
    let server = Server::new(move |call| match call.kind {
        Kind::Test => Answer::Stalled(format!("\n{}", [1, 2, 3].map(assertion).concat())),
        _ => rest("def triple(n):\n    return n * 3\n"),
    });
    Site::with(&[("intent.md", TRIPLE)]).start(&server.tiny(), &[]).exits(0).says("by a generated test");
}

#[test]
fn samples_that_lack_what_was_asked_for_outvote_no_test() {
    let server = Server::new(|call| match call.kind {
        Kind::Test => rest("        self.assertEqual(triple(2), 6)\n        self.assertEqual(triple(0), 0)\n"),
        _ => rest(&format!("def {}(n):\n    return n * 3\n", ["thrice", "treble", "triple"][call.number.min(2)])),
    })
    .tiny();
    Site::with(&[("intent.md", TRIPLE)]).start(&server, &[]).exits(0);
    assert_eq!(server.calls(Kind::Test).len(), 1);
}
