//! A bug report that states a call: a model without tools writes the code first, and that call judges its attempts.

use super::*;

const REPORT: &str = "Ich rief `half(5)` auf und wollte `2.5`, bekam aber `2`.\n";
const FIXED: &str = "def half(n):\n    return n / 2\n";

fn project(report: &str) -> Site {
    Site::with(&[
        ("intent.md", report),
        ("shop/__init__.py", ""),
        ("shop/calc.py", CALC),
    ])
}

/// Gives these bodies in turn, and this test whenever it is asked for one.
fn model(bodies: &[&str], test: &str) -> Server {
    let bodies = bodies.iter().map(|body| code_block(body)).collect();
    Server::coding_and_checking(bodies, code_block(test)).without_tools()
}

#[test]
fn the_code_comes_first_and_its_test_gets_the_real_import() {
    for import in ["", "from your_module import half"] {
        let site = project(REPORT);
        let server = model(&[FIXED], &unit_test(import, "it", &["half(7), 3.5"]));
        site.start(&server, &[]).exits(0);
        let requests = server.all_requests();
        assert_eq!(requests[0].purpose, Purpose::Code);
        assert_eq!(requests[1].purpose, Purpose::Test);
        assert!(
            requests[1]
                .last_message()
                .contains("from shop.calc import half")
        );
        assert!(
            site.committed("tests/test_calc.py")
                .contains("from shop.calc import half")
        );
    }
}

#[test]
fn tests_that_come_with_the_code_end_in_a_test_file_that_runs() {
    let test = unit_test("", "it", &["half(7), 3.5"]);
    let with_tests =
        format!("{FIXED}\n\n{test}\n\nif __name__ == '__main__':\n    unittest.main()\n");
    let reply = labelled_blocks(&[("shop/calc.py", &with_tests), ("tests/test_half.py", &test)]);
    let site = project(REPORT);
    site.try_once(&coding_without_tools(vec![reply]));
    assert_eq!(site.committed("shop/calc.py"), FIXED);
    assert!(
        site.committed("tests/test_half.py")
            .contains("from shop.calc import half")
    );
}

#[test]
fn a_broken_test_never_holds_the_fix_back() {
    for test in [
        unit_test("import nowhere", "it", &["half(5), 2.5"]),
        unit_test("", "it", &["half(5), 9"]),
    ] {
        let site = project(REPORT);
        site.start(&model(&[FIXED], &test), &[])
            .exits(5)
            .says("was left out");
        assert_eq!(site.changed_files(), "shop/calc.py\n");
        assert_eq!(site.committed("shop/calc.py"), FIXED);
    }
}

#[test]
fn the_reports_call_judges_attempts_and_verifies_nothing() {
    let site = project(REPORT);
    let server = model(&[CALC, "def half(n):\n    return n\n", FIXED], "");
    site.start(&server, &[])
        .exits(5)
        .says("`half(5)` gives `5`. It should give `2.5`.");
    assert_eq!(site.committed("shop/calc.py"), FIXED);
    // Each miss ends its conversation, and every other one writes the function anew.
    let attempts = server.requests(Purpose::Code);
    let is_anew = |request: &Request| request.prompt.contains("Write it anew");
    assert!(attempts.iter().all(|request| request.turn() == 0));
    assert_eq!(
        Vec::from_iter(attempts.iter().map(is_anew)),
        [false, true, false]
    );
}

#[test]
fn a_wrong_guess_at_the_wanted_value_does_not_stop_the_work_for_good() {
    let site = project("On my machine `half(5)` gives `3`, which is rounded.\n");
    site.start(
        &model(&[FIXED], &unit_test("", "it", &["half(7), 3.5"])),
        &[],
    )
    .exits(0);
    assert_eq!(site.committed("shop/calc.py"), FIXED);
}

#[test]
fn a_reading_that_only_repeats_the_call_which_chose_the_fix_verifies_nothing() {
    let fitted = "def half(n):\n    return n / 2 if n == 5 else n // 2\n";
    project(REPORT)
        .start(
            &model(&[fitted], &unit_test("", "it", &["half(5), 2.5"])),
            &[],
        )
        .exits(5)
        .says("the fix was checked only with the call in the bug report");
}

#[test]
fn a_function_that_was_written_anew_to_meet_a_call_is_not_verified() {
    let anew = "def half(n):\n    whole, rest = divmod(abs(n), 2)\n    part = rest / 2\n    return whole + part\n";
    let test = unit_test("", "it", &["half(7), 3.5", "half(8), 4"]);
    project(REPORT)
        .start(&model(&[anew], &test), &[])
        .exits(5)
        .says("`half` was written anew");
}

#[test]
fn one_lane_mends_a_reported_fault_while_the_other_writes_the_function_anew() {
    let server = crate::parallel::answering_together(2, |request| match request.purpose {
        Purpose::Code => code_block("def half(n):\n    return n / 2\n"),
        _ => useless_reply(),
    })
    .without_tools();
    let report = "I called `half(5)` and wanted `2.5`, but got `2`.\n";
    Site::with(&[("intent.md", report), ("calc.py", CALC)])
        .start(&server, &["--parallel", "2"])
        .exits(5);
    let requests = server.requests(Purpose::Code);
    let anew = requests[..2]
        .iter()
        .filter(|request| request.prompt.contains("Write it anew"));
    assert_eq!(anew.count(), 1);
}
