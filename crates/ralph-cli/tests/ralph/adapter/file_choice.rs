//! Ralph chooses the files for a model without tools: where the code goes, and where its test goes.

use super::*;
use crate::bug_reports::{CLAIM, STATS, good_test, project};

const FIXED: &str = "def mean(values):\n    return sum(values) / len(values)\n";

#[test]
fn a_fix_comes_with_a_test_among_its_neighbours_and_says_its_cause() {
    let site = project(CLAIM);
    let explained_fix = text(&format!(
        "Cause: the division drops the fraction.\n```python\n{FIXED}```\n"
    ));
    site.start(
        &Server::coding_and_checking(vec![explained_fix], good_test()).without_tools(),
        &[],
    )
    .exits(0)
    .says("caught 1 of 1 mutation");
    assert_eq!(site.changed_files(), "stats/core.py\ntests/test_core.py\n");
    assert_eq!(site.committed("stats/core.py"), STATS.replace("//", "/"));
    let message = site.git(&["log", "-1", "--format=%B", &site.field("branch")]);
    assert!(message.contains("Cause: the division drops"), "{message}");
}

#[test]
fn a_step_that_names_a_file_without_its_folder_makes_no_second_one() {
    let site = project("Make averages keep their fraction.\n");
    let server = without_tools(|request| match request.purpose {
        Purpose::Step => text(r#"{"title": "Keep the fraction", "files": ["core.py"]}"#),
        Purpose::Test => good_test(),
        _ => code_block(FIXED),
    });
    site.start(&server, &[]).exits(0);
    assert_eq!(site.changed_files(), "stats/core.py\ntests/test_core.py\n");
}

#[test]
fn a_new_project_gets_a_readme_an_ignore_file_and_a_tests_folder() {
    let site = Site::with(&[("intent.md", "# Calc\n\n`calc.py` has `double(n)`.\n")]);
    let test = code_block(&unit_test(
        "from calc import double",
        "double",
        &["double(2), 4", "double(5), 10"],
    ));
    site.start(
        &without_tools(move |request| {
            if request.purpose == Purpose::Test {
                test.clone()
            } else {
                code_block(DOUBLER)
            }
        }),
        &[],
    )
    .exits(0);
    assert_eq!(
        site.changed_files(),
        ".gitignore\nREADME.md\ncalc.py\ntests/__init__.py\ntests/test_calc.py\n"
    );
}
