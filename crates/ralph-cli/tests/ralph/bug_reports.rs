//! From a pasted bug report to a verified fix.

use serde_json::{Value, json};

use crate::support::*;

pub(crate) const STATS: &str =
    "def mean(values):\n    \"\"\"The average.\"\"\"\n    return sum(values) // len(values)\n";
pub(crate) const CLAIM: &str = "# Wrong mean\n\n`mean([1, 2])` gives `1`. It should give `1.5`.\n";

const FRACTIONS: [&str; 2] = ["mean([1, 2]), 1.5", "mean([1, 4]), 2.5"];

pub(crate) fn project(intent: &str) -> Site {
    let old = unit_test("from stats.core import mean", "old", &["mean([2, 2]), 2"]);
    let site = Site::with(&[
        ("intent.md", intent),
        ("stats/__init__.py", "from .core import mean\n"),
        ("stats/core.py", STATS),
        ("tests/test_core.py", &old),
    ]);
    for n in 0..12 {
        site.write(
            format!("stats/part_{n}.py"),
            format!("def part_{n}(values):\n    return values\n"),
        );
    }
    site.commit_all();
    site
}

pub(crate) fn good_test() -> Answer {
    code_block(&unit_test(
        "from stats.core import mean\n# covers: 1, 2",
        "fraction",
        &FRACTIONS,
    ))
}

/// Adds a case that asserts `pairs` to the project's test file.
fn add_test(pairs: &[&str]) -> Answer {
    let old_case = "    def test_old(";
    edit(
        "tests/test_core.py",
        old_case,
        &format!("{}\n{old_case}", test_case("fraction", pairs)),
    )
}

/// Submits the right fix, with a test that asserts `pairs`.
fn submit_fix(pairs: &[&str]) -> Answer {
    submit_after([edit("stats/core.py", "//", "/"), add_test(pairs)])
}

/// A model whose fix, test and second reading are right.
fn fixer() -> Server {
    Server::coding_and_checking(vec![submit_fix(&FRACTIONS), submit()], good_test())
}

/// A model that submits `work`, and whose second reading asserts `pairs`.
fn checking_only(pairs: &[&str], work: Answer) -> Server {
    let checks = code_block(&unit_test("from stats.core import mean", "a", pairs));
    Server::coding_and_checking(vec![work, submit()], checks)
}

/// Like `fixer`, and it reads each transcript as a mere report.
fn fixer_that_doubts_transcripts() -> Server {
    Server::new(|request| match request.purpose {
        Purpose::Intent => text(r#"{"is_only_reported": true}"#),
        Purpose::Test => good_test(),
        Purpose::Code => request.next_of(&[submit_fix(&FRACTIONS), submit()]),
        _ => useless_reply(),
    })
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
    let server = Server::coding_and_checking(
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
    let prompt = &server.requests(Purpose::Code)[2].prompt;
    assert!(prompt.contains("1 != 1.5"), "{prompt}");
    assert!(!prompt.contains("FAIL: test_older_0"), "{prompt}");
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
        site.start(&fixer(), &[]).exits(0).says("happens here too");
        assert_eq!(site.changed_files(), "stats/core.py\ntests/test_core.py\n");
        let site = project(&report);
        site.start(&idler(), &[]).exits(5);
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
    site.start(&fixer(), &[]).exits(0).says("by your example");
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
    site.start(&fixer(), &[]).exits(0).says("A symptom");
    for (before, after, proof) in [
        ("1", "1.5", "by your example"),
        ("1 on my host", "1.5 on my host", "by a second reading"),
    ] {
        let site = project(&format!(
            "# Halves\n\n{}\nIt should print:\n\n{}",
            block(before),
            block(after)
        ));
        site.start(&fixer(), &[]).exits(0).says(proof);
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
    site.start(&fixer(), &[]).exits(0);
    assert_eq!(site.changed_files(), "stats/core.py\ntests/test_core.py\n");
}

#[test]
fn the_model_may_read_a_passing_transcript_as_the_fault() {
    let site = project(
        "# Fractions\n\nHalves get lost:\n\n```\n>>> from stats import mean\n>>> mean([1, 2])\n1\n```\n",
    );
    let server = fixer_that_doubts_transcripts();
    site.start(&server, &[]).exits(0).says("A symptom");
}

#[test]
fn the_model_may_read_a_failing_transcript_as_the_authors_set_up() {
    let site = project(
        "# Fractions\n\n## Wish\n\n`mean` in `stats/core.py` keeps halves.\n\n## My machine\n\nA laptop.\n\n```\n$ uname\nPlan9\n```\n",
    );
    let server = fixer_that_doubts_transcripts();
    site.try_once(&server).exits(0).says("A symptom");
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_test_that_demands_the_symptom_or_leaves_out_the_claim_verifies_nothing() {
    for wrong in ["mean([1, 2]), 1", "mean([1, 4]), 2.5"] {
        let pairs = [wrong, "mean([3, 4]), 3.5"];
        let server = checking_only(&pairs, submit_fix(&pairs));
        project(CLAIM).start(&server, &[]).exits(5);
    }
}

#[test]
fn a_report_that_cannot_be_reproduced_is_not_verified() {
    let site = project(
        "# Crash in mean\n\n```\n>>> mean([2, 2])\nTraceback (most recent call last):\nKeyError: 2\n```\n",
    );
    let pairs = ["mean([4, 4]), 4"];
    let server = checking_only(&pairs, submit_fix(&pairs));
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
fn what_a_successful_command_lists_is_not_cut_down_like_an_error() {
    let site = project(CLAIM);
    let listing: String = (0..90)
        .map(|n| format!("entry {n} of the list\n\n"))
        .collect();
    site.write("list.txt", &listing);
    site.commit_all();
    let server = Server::coding_and_checking(
        vec![run("cat list.txt"), submit_fix(&FRACTIONS)],
        good_test(),
    );
    site.start(&server, &[]).exits(0);
    assert!(
        server.requests(Purpose::Code)[1]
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
    let mut turns = Vec::new();
    for offset in [1, 91, 181, 271] {
        turns.push(tool_call(
            "read",
            json!({ "path": "notes.txt", "offset": offset }),
        ));
    }
    turns.push(submit_fix(&FRACTIONS));
    let server = Server::coding_and_checking(turns, good_test()).with_window(4096);
    site.start(&server, &[]).exits(0);
    let last = server.requests(Purpose::Code).pop().unwrap().prompt;
    assert!(last.contains("no longer shown"), "{last}");
    assert!(last.contains("note number 271"), "{last}");
    assert!(last.contains("It should give"), "{last}");
}

#[test]
fn a_module_is_renamed_with_no_shim_and_the_headline_says_so() {
    let site = project("Rename the module `stats.core` to `stats._core`, with no shim.\n");
    let test = unit_test(
        "import importlib.util",
        "moved",
        &["importlib.util.find_spec('stats.core'), None"],
    );
    let work = submit_after([
        run("mv stats/core.py stats/_core.py"),
        edit("stats/__init__.py", "core import", "_core import"),
        edit("tests/test_core.py", "core import", "_core import"),
        write("tests/test_moved.py", &test),
    ]);
    let server = Server::coding_and_checking(vec![work, submit()], code_block(&test));
    site.start(&server, &[])
        .exits(0)
        .says("1 verified; removes stats/core.py");
    assert_eq!(site.committed("stats/_core.py"), STATS);
    assert!(
        !site
            .git(&["ls-tree", "-r", &site.field("branch")])
            .contains("stats/core.py")
    );
    let review = &server.requests(Purpose::Review)[0].prompt;
    assert!(
        review.contains("stats/core.py was moved to stats/_core.py"),
        "{review}"
    );
    assert!(!review.contains("+def mean"), "{review}");
    let message = site.git(&["log", "-1", "--format=%B", &site.field("branch")]);
    assert!(
        message.contains("- Move stats/core.py to stats/_core.py\n"),
        "{message}"
    );
    assert!(!message.contains("Remove"), "{message}");
}

#[test]
fn a_new_project_gets_a_readme_an_ignore_file_and_a_tests_folder() {
    let site = Site::with(&[("intent.md", "# Calc\n\n`calc.py` has `double(n)`.\n")]);
    let test = unit_test(
        "from calc import double",
        "double",
        &["double(2), 4", "double(5), 10"],
    );
    let work = submit_files(&[("calc.py", DOUBLER), ("tests/test_calc.py", &test)]);
    site.start(
        &Server::coding_and_checking(vec![work], code_block(&test)),
        &[],
    )
    .exits(0);
    assert_eq!(
        site.changed_files(),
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
    let turns = replies.map(|added| submit_file("calc.py", &format!("{old}\n\n{added}")));
    site.start(&Server::coding(turns.into()), &[])
        .exits(0)
        .says("ruff has a new complaint")
        .says("mypy has a new complaint");
    assert_eq!(
        site.committed("calc.py"),
        format!("{old}\n\ndef double(n: int) -> int:\n    return n * 2\n")
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_module_with_a_stub_is_checked_by_its_stub() {
    let site = calculator();
    site.write("mypy.ini", "[mypy]\nstrict = true\n");
    site.write("calc.pyi", "def half(n: int) -> int: ...\n");
    site.commit_all();
    site.link_tools(".venv", "linters");
    site.try_once(&doubler()).exits(0);
    site.ralph(&["report", "--markdown"])
        .says("mypy: no new complaint on 1 changed file");
}

#[test]
fn old_complaints_stay_old_however_many_there_are() {
    let mut site = calculator();
    site.write(".flake8", "");
    // Each complaint names the file's size, so all of them move with a change.
    let complaints =
        "size=$(wc -c < \"$1\"); seq 20000 | sed \"s/.*/$1:$size: old complaint &/\"; exit 1";
    site.write_script("tools/flake8", complaints);
    site.commit_all();
    site.put_on_path(site.folder.join("tools"));
    site.try_once(&doubler()).exits(0);
    site.ralph(&["report", "--markdown"])
        .says("flake8: no new complaint");
}

#[test]
fn a_fix_for_just_the_reported_call_is_not_verified() {
    let pairs = ["mean([1, 2]), 1.5"];
    let special_case = edit(
        "stats/core.py",
        "    return sum",
        "    if values == [1, 2]:\n        return 1.5\n    return sum",
    );
    let server = checking_only(&pairs, submit_after([special_case, add_test(&pairs)]));
    project(CLAIM).try_once(&server).exits(5);
}
