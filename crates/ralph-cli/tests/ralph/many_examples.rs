//! The number of checks grows in line with the work. Still, no run ends as done on an earlier commit's result.

use crate::support::*;

const COUNT: usize = 14;

#[test]
fn a_change_that_only_adds_does_not_run_every_example_again() {
    let intent = scripts_intent(COUNT);
    let site = Site::with(&[("intent.md", &intent)]);
    let said = site.start(&script_writer(), &[]).exits(0).text;
    assert!(site.events("check").len() <= 5 * COUNT);
    assert!(!said.contains("earlier commit"));
}

#[test]
fn an_example_that_an_addition_broke_is_found_and_mended_before_done() {
    let intent = scripts_intent(COUNT);
    let fragile = "test -e s9.sh || echo 1\n";
    let site = Site::with(&[("intent.md", &intent), ("s1.sh", fragile)]);
    let server = script_writer();
    site.start(&server, &[]).exits(0);
    assert_eq!(site.committed("s1.sh"), "echo 1\n");
}

#[test]
fn a_run_that_stops_short_reports_what_holds_on_its_last_commit() {
    let intent = scripts_intent(COUNT);
    let site = Site::with(&[
        ("intent.md", &intent),
        ("s1.sh", "test -e s5.sh || echo 1\n"),
    ]);
    site.start(&script_writer(), &["--max-iterations", "5"])
        .exits(3)
        .says("limit: 5 verified");
    assert_ne!(site.status()["requirements"][0]["verdict"], "verified");
}

#[test]
fn merge_all_takes_every_run_but_the_one_that_breaks_another() {
    let site = Site::with(&[("c.sh", "echo 1\n")]);
    for (name, script, result) in [
        ("a", "bash c.sh\n", 1),
        ("b", "echo 5\n", 5),
        ("c", "echo 2\n", 2),
        ("d", "echo 7\n", 7),
    ] {
        site.write(format!("{name}.md"), script_intent(name, result));
        site.start(
            &writer_of(&format!("{name}.sh"), script),
            &[&format!("{name}.md")],
        )
        .exits(0);
    }
    site.ralph(&["merge", "--all"])
        .exits(1)
        .says("Left ralph/c")
        .says("Merged 3 of the 4");
    assert_eq!(site.git(&["ls-files"]), "a.sh\nb.sh\nc.sh\nd.sh\n");
    assert_eq!(site.read("c.sh"), "echo 1\n");
}
