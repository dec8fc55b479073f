//! From a pasted bug report to a fix, with a model that can look around.

use serde_json::{Value, json};

use crate::support::*;

const STATS: &str =
    "def mean(values):\n    \"\"\"The average.\"\"\"\n    return sum(values) // len(values)\n";
const FIXED: &str = "def mean(values):\n    return sum(values) / len(values)\n";
const CLAIM: &str = "# Wrong mean\n\n`mean([1, 2])` gives `1`. It should give `1.5`.\n";

fn project(intent: &str) -> Site {
    let old = unit_test("from stats.core import mean", "old", &["mean([2, 2]), 2"]);
    let site = Site::with(&[
        ("intent.md", intent),
        ("stats/__init__.py", "from .core import mean\n"),
        ("stats/core.py", STATS),
        ("tests/test_core.py", &old),
    ]);
    (0..12).for_each(|n| {
        site.write(
            format!("stats/part_{n}.py"),
            format!("def part_{n}(values):\n    return values\n"),
        )
    });
    site.commit_all();
    site
}

fn good_test() -> Answer {
    code(&unit_test(
        "from stats.core import mean\n# covers: 1, 2",
        "fraction",
        &["mean([1, 2]), 1.5", "mean([1, 4]), 2.5"],
    ))
}

fn fixing(test: impl Fn(usize) -> Answer + Send + Sync + 'static) -> Server {
    Server::new(move |call| match call.kind {
        Kind::Test => test(call.number),
        Kind::Code => text(&format!(
            "Cause: the division drops the fraction.\n```python\n{FIXED}```\n"
        )),
        _ => text("{}"),
    })
}

#[test]
fn a_fix_comes_with_a_test_among_its_neighbours_and_says_its_cause() {
    let site = project(CLAIM);
    site.start(&fixing(|_| good_test()), &[])
        .exits(0)
        .says("caught 1 of 1 mutation");
    assert_eq!(site.changed(), "stats/core.py\ntests/test_core.py\n");
    assert_eq!(site.committed("stats/core.py"), STATS.replace("//", "/"));
    let message = site.git(&["log", "-1", "--format=%B", &site.field("branch")]);
    assert!(
        message.contains("Cause: the division drops")
            && message.contains("Change stats/core.py: mean"),
        "{message}"
    );
}

#[test]
fn a_new_test_among_many_runs_alone_and_no_old_failure_is_shown_as_its_own() {
    let site = project(CLAIM);
    let old = |n| {
        format!(
            "\n    def test_older_{n}(self):\n        self.assertEqual(mean([{n}, {n}]), max({n}, 1), 'long broken')\n"
        )
    };
    site.write(
        "tests/test_core.py",
        site.read("tests/test_core.py") + &(0..9).map(old).collect::<String>(),
    );
    site.commit_all();
    let server = Server::working_beside(
        vec![
            edit(
                "tests/test_core.py",
                "    def test_old(",
                "    def test_fraction(self):\n        self.assertEqual(mean([1, 2]), 1.5)\n\n    def test_old(",
            ),
            submit(),
            edit("stats/core.py", "//", "/"),
            submit(),
        ],
        good_test(),
    );
    site.start(&server, &[]).exits(0);
    let prompt = &server.calls(Kind::Code)[2].prompt;
    assert!(
        prompt.contains("1 != 1.5") && !prompt.contains("FAIL: test_older_0"),
        "{prompt}"
    );
    assert!(
        site.events("check")
            .iter()
            .any(|check| check["name"] == "tests/test_core.py: test_fraction")
    );
}

#[test]
fn a_transcript_of_the_fault_never_has_to_pass_and_is_never_a_fix() {
    let session = "```\n>>> from stats import mean\n>>> mean([1, 2])\n1\n```\n";
    for report in [
        format!("# Mean drops fractions\n\nThis is what I get:\n\n{session}"),
        format!("# Mean\n\nThe mean is wrong.\n\n{session}"),
        "# Mean\n\n```python\nfrom stats import mean\nprint(mean([1, 2]))\n```\n\nActual:\n\n```\n$ touch a/__init__.py 2>/dev/null; python repro.py\n1\n```\n".to_owned(),
    ] {
        let site = project(&report);
        site.start(&fixing(|_| good_test()), &[]).exits(0).says("happens here too");
        assert_eq!(site.changed(), "stats/core.py\ntests/test_core.py\n");
        let site = project(&report);
        site.start(&Server::always(text("NO CHANGE")), &[]).exits(5);
    }
}

#[test]
fn an_expected_block_is_an_example_beside_an_actual_one() {
    let block = |result| {
        format!("```\n$ python3 -c 'import stats; print(stats.mean([1, 2]))'\n{result}\n```\n")
    };
    let site = project(&format!(
        "# Mean\n\nActual:\n\n{}\nExpected:\n\n{}",
        block("1"),
        block("1.5")
    ));
    site.start(&fixing(|_| good_test()), &[])
        .exits(0)
        .says("by your example");
}

#[test]
fn two_transcripts_of_one_command_that_differ_are_a_before_and_an_after() {
    let block = |result| {
        format!("```\n$ python3 -c 'import stats; print(stats.mean([1, 2]))'\n{result}\n```\n")
    };
    let site = project(&format!(
        "# Halves\n\n{}\nSomething like this would be nice:\n\n{}",
        block("0"),
        block("1.50")
    ));
    site.start(&fixing(|_| good_test()), &[])
        .exits(0)
        .says("A symptom");
    for (before, after, proof) in [
        ("1", "1.5", "by your example"),
        ("1 on my host", "1.5 on my host", "by a second reading"),
    ] {
        let site = project(&format!(
            "# Halves\n\n{}\nIt should print:\n\n{}",
            block(before),
            block(after)
        ));
        site.start(&fixing(|_| good_test()), &[])
            .exits(0)
            .says(proof);
    }
}

#[test]
fn checks_get_the_version_file_that_an_install_wrote_and_no_other_ignored_file() {
    let site = project(CLAIM);
    site.write(".gitignore", "_version.py\nlocal.py\n");
    let guarded = "import os\nfrom ._version import version\nfrom .core import mean\nassert not os.path.exists('stats/local.py')\n";
    site.write("stats/__init__.py", guarded);
    site.write("stats/_version.py", "version = '1.0'\n");
    site.write("stats/local.py", "PASSWORD = 'private'\n");
    site.commit_all();
    site.start(&fixing(|_| good_test()), &[]).exits(0);
    assert_eq!(site.changed(), "stats/core.py\ntests/test_core.py\n");
}

#[test]
fn the_model_may_read_a_passing_transcript_as_the_fault() {
    let site = project(
        "# Fractions\n\nHalves get lost:\n\n```\n>>> from stats import mean\n>>> mean([1, 2])\n1\n```\n",
    );
    let server = Server::new(|call| match call.kind {
        Kind::Intent => text(r#"{"is_only_reported": true}"#),
        Kind::Test => good_test(),
        _ => code(FIXED),
    });
    site.start(&server, &[]).exits(0).says("A symptom");
}

#[test]
fn the_model_may_read_a_failing_transcript_as_the_authors_set_up() {
    let site = project(
        "# Fractions\n\n## Wish\n\n`mean` in `stats/core.py` keeps halves.\n\n## My machine\n\nA laptop.\n\n```\n$ uname\nPlan9\n```\n",
    );
    let server = Server::new(|call| match call.kind {
        Kind::Intent => text(r#"{"is_only_reported": true}"#),
        Kind::Test => good_test(),
        _ => code(FIXED),
    });
    site.try_once(&server).exits(0).says("A symptom");
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_test_that_demands_the_symptom_or_leaves_out_the_claim_verifies_nothing() {
    for wrong in ["mean([1, 2]), 1", "mean([1, 4]), 2.5"] {
        let server = fixing(move |_| {
            code(&unit_test(
                "from stats.core import mean",
                "a",
                &[wrong, "mean([3, 4]), 3.5"],
            ))
        });
        project(CLAIM).start(&server, &[]).exits(5);
    }
}

#[test]
fn a_report_that_cannot_be_reproduced_is_not_verified() {
    let site = project(
        "# Crash in mean\n\n```\n>>> mean([2, 2])\nTraceback (most recent call last):\nKeyError: 2\n```\n",
    );
    let server = fixing(|_| {
        code(&unit_test(
            "from stats.core import mean",
            "a",
            &["mean([4, 4]), 4"],
        ))
    });
    site.start(&server, &[])
        .exits(5)
        .says("pass without the change too");
}

#[test]
fn locate_follows_frames_from_another_machine_and_quoted_messages() {
    let first = |report: &str| {
        let site = project(report);
        site.write(
            "stats/part_7.py",
            "class Box:\n    def open(self):\n        raise OSError('the lid is stuck fast')\n",
        );
        serde_json::from_str::<Value>(&site.ralph(&["locate", "--json"]).exits(0).stdout).unwrap()["places"][0].clone()
    };
    assert_eq!(
        first(CLAIM),
        json!({ "path": "stats/core.py", "name": "mean" })
    );
    assert_eq!(
        first("It stops with OSError: the lid is stuck fast\n"),
        json!({ "path": "stats/part_7.py", "name": "Box.open" })
    );
    assert_eq!(
        first(
            "Bug\n\n```\n  File \"C:\\lib\\site-packages\\stats\\part_3.py\", line 90, in part_3\n```\n"
        )["path"],
        "stats/part_3.py"
    );
}

#[test]
fn a_step_that_names_a_file_without_its_folder_makes_no_second_one() {
    let site = project("Make averages keep their fraction.\n");
    let server = Server::new(|call| match call.kind {
        Kind::Step => text(r#"{"title": "Keep the fraction", "files": ["core.py"]}"#),
        Kind::Test => good_test(),
        _ => code(FIXED),
    });
    site.start(&server, &[]).exits(0);
    assert_eq!(site.changed(), "stats/core.py\ntests/test_core.py\n");
}

#[test]
fn what_a_successful_command_lists_is_not_cut_down_like_an_error() {
    let site = project(CLAIM);
    let listing: String = (0..90)
        .map(|n| format!("entry {n} of the list\n\n"))
        .collect();
    site.write("list.txt", &listing);
    site.commit_all();
    let server = Server::new(|call| match (call.kind, call.number) {
        (Kind::Test, _) => good_test(),
        (Kind::Code, 0) => text("```run\ncat list.txt\n```"),
        _ => code(FIXED),
    });
    site.start(&server, &[]).exits(0);
    assert!(
        server.calls(Kind::Code)[1]
            .prompt
            .contains(listing.trim_end())
    );
}

#[test]
fn old_output_is_elided_when_the_window_fills() {
    let site = project(CLAIM);
    site.write(
        "notes.txt",
        (0..400)
            .map(|n| format!("note number {n} says little\n"))
            .collect::<String>(),
    );
    site.commit_all();
    let server = Server::of(Flavour::Ollama, 4096, |call| {
        match (call.kind, call.number) {
            (Kind::Test, _) => good_test(),
            (Kind::Code, number @ ..4) => {
                text(&format!("```read\nnotes.txt:{}-400\n```", number * 90 + 1))
            }
            _ => code(FIXED),
        }
    });
    site.start(&server, &[]).exits(0);
    let last = server.calls(Kind::Code).pop().unwrap().prompt;
    assert!(
        last.contains("no longer shown")
            && last.contains("note number 271")
            && last.contains("It should give"),
        "{last}"
    );
}

#[test]
fn a_module_is_renamed_with_no_shim_and_the_headline_says_so() {
    let site = project("Rename the module `stats.core` to `stats._core`, with no shim.\n");
    let edit = |path| {
        format!("{path}\n<<<<<<< SEARCH\ncore import\n=======\n_core import\n>>>>>>> REPLACE\n")
    };
    let reply = format!(
        "```move\nstats/core.py stats/_core.py\n```\n{}{}",
        edit("stats/__init__.py"),
        edit("tests/test_core.py")
    );
    let server = Server::new(move |call| match call.kind {
        Kind::Test => code(&unit_test(
            "import importlib.util",
            "moved",
            &["importlib.util.find_spec('stats.core'), None"],
        )),
        _ => text(&reply),
    });
    site.start(&server, &[])
        .exits(0)
        .says("1 verified; removes stats/core.py");
    assert!(
        site.committed("stats/_core.py") == STATS
            && !site
                .git(&["ls-tree", "-r", &site.field("branch")])
                .contains("stats/core.py")
    );
    let review = &server.calls(Kind::Review)[0].prompt;
    assert!(
        review.contains("stats/core.py was moved to stats/_core.py")
            && !review.contains("+def mean"),
        "{review}"
    );
    let message = site.git(&["log", "-1", "--format=%B", &site.field("branch")]);
    assert!(
        message.contains("- Move stats/core.py to stats/_core.py\n") && !message.contains("Remove"),
        "{message}"
    );
}

#[test]
fn a_new_project_gets_a_readme_an_ignore_file_and_a_tests_folder() {
    let site = Site::with(&[("intent.md", "# Calc\n\n`calc.py` has `double(n)`.\n")]);
    let test = code(&unit_test(
        "from calc import double",
        "double",
        &["double(2), 4", "double(5), 10"],
    ));
    site.start(
        &Server::new(move |call| {
            if call.kind == Kind::Test {
                test.clone()
            } else {
                code(DOUBLER)
            }
        }),
        &[],
    )
    .exits(0);
    assert_eq!(
        site.changed(),
        ".gitignore\nREADME.md\ncalc.py\ntests/__init__.py\ntests/test_calc.py\n"
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn changed_lines_are_formatted_and_only_a_new_complaint_fails_the_build() {
    let old = format!(
        "import os\n\nx  = 1\n\n\n{}",
        (0..20)
            .map(|n| format!("def f{n}() -> int:\n    return {n}\n\n\n"))
            .collect::<String>()
            .trim_end()
            .to_owned()
            + "\n"
    );
    let site = Site::with(&[
        ("intent.md", DOUBLE),
        ("calc.py", &old),
        (
            "pyproject.toml",
            "[tool.ruff]\n[tool.mypy]\nstrict = true\n",
        ),
    ]);
    site.link_tools(".venv", "linters");
    let replies = [
        "def double(n: int) -> int:\n    return n * 2 if n else nothing\n",
        DOUBLER,
        "def double( n:int )->int:\n    return n*2\n",
    ];
    site.start(&Server::coding(replies.map(code).into()), &[])
        .exits(0)
        .says("ruff has a new complaint")
        .says("mypy has a new complaint");
    assert_eq!(
        site.committed("calc.py"),
        format!("{old}\n\ndef double(n: int) -> int:\n    return n * 2\n")
    );
}

#[test]
fn a_fix_for_just_the_reported_call_is_not_verified() {
    let test = code(&unit_test(
        "from stats.core import mean",
        "a",
        &["mean([1, 2]), 1.5"],
    ));
    let special = code(
        "def mean(values):\n    if values == [1, 2]:\n        return 1.5\n    return sum(values) // len(values)\n",
    );
    let server = Server::new(move |call| {
        if call.kind == Kind::Test {
            test.clone()
        } else {
            special.clone()
        }
    });
    assert_ne!(project(CLAIM).try_once(&server).code, 0);
}
