//! Work that is saved, and that saving it changes no result. `scripts/overhead.py` has the times.

use crate::support::*;

#[test]
fn the_suite_runs_on_the_base_and_on_each_candidate_that_passed_its_own_checks() {
    let site = calculator();
    site.start(
        &Server::coding(vec![
            submit_calc_with("def double(n):\n    return n\n"),
            submit_calc_with(DOUBLER),
        ]),
        &[],
    )
    .exits(0);
    assert_eq!(
        site.events("check")
            .iter()
            .filter(|check| check["name"] == "tests")
            .count(),
        2
    );
}

#[test]
fn examples_that_run_side_by_side_never_see_each_others_files() {
    for file in ["own", "$TMPDIR/own", "$HOME/own"] {
        let block = |n| {
            format!("```\n$ echo {n} >> {file}; sleep 0.2; cat {file}; rm {file}\n{n}\n```\n\n")
        };
        let intent = format!("{GREET}\n{}", (1..=3).map(block).collect::<String>());
        let site = Site::with(&[("intent.md", &intent)]);
        site.start(&greeter(), &[]).exits(0);
        let failed = |check: &&serde_json::Value| {
            check["passed"] == false && !check["name"].to_string().contains("greet.sh")
        };
        assert_eq!(site.events("check").iter().find(failed), None);
    }
}

#[test]
fn the_files_and_folders_of_a_rejected_candidate_are_gone_for_the_next() {
    let site = greeting_project();
    let wrong = submit_files(&[
        ("greet.sh", "echo Hi\n"),
        ("lib/deep/more.sh", "echo more\n"),
    ]);
    let right = submit_after([
        run("rm -r lib"),
        write("greet.sh", "test -e lib || echo \"Hello, $1!\"\n"),
    ]);
    site.try_once(&Server::coding(vec![wrong, right])).exits(0);
    assert_eq!(site.changed_files(), "greet.sh\n");
}

#[test]
fn a_large_file_is_as_committed_whatever_the_checkout_holds() {
    let intent = format!("{GREET}\n```\n$ cat data/*.txt | tr -s ab\nab\n```\n");
    let [kept, edited] = ["a", "b"].map(|letter| letter.repeat(5 << 20));
    let site = Site::with(&[
        ("intent.md", &intent),
        ("data/1.txt", &kept),
        ("data/2.txt", &edited),
    ]);
    site.write("data/2.txt", "c".repeat(5 << 20));
    site.start(&greeter(), &[]).exits(0);
    let worktree = std::path::PathBuf::from(site.field("worktree"));
    assert!(site.read(worktree.join("data/1.txt")) == kept);
    assert!(site.read(worktree.join("data/2.txt")) == edited);
    assert_eq!(
        site.git(&["-C", worktree.to_str().unwrap(), "status", "--short"]),
        ""
    );
    assert_eq!(site.commit_count(), 1);
}

#[test]
fn a_later_run_takes_over_the_scratch_copy_and_nothing_that_was_left_in_it() {
    let clean = "# Again\n\n```\n$ cat data.txt; ls -A; bash greet.sh Bo\nkept\ndata.txt\ngreet.sh\nHello, Bo!\n```\n\nMake it greet.\n";
    let site = Site::with(&[("intent.md", GREET), ("data.txt", "kept\n")]);
    let spare = |site: &Site| {
        std::path::Path::new(&site.field("worktree")).with_file_name("sandbox/spare/files")
    };
    site.start(&greeter(), &[]).exits(0);
    let first = spare(&site);
    std::fs::write(first.join("data.txt"), "lost\n").unwrap();
    std::fs::create_dir_all(first.join("target/debug")).unwrap();
    site.write("intent.md", clean);
    site.start(&greeter(), &[]).exits(0);
    assert!(!first.exists());
    assert!(spare(&site).exists());
}

#[test]
fn a_large_projects_worktree_is_whole_by_the_first_commit() {
    let names: Vec<String> = (0..2100)
        .map(|number| format!("notes/{number}.txt"))
        .collect();
    let files: Vec<(&str, &str)> = names
        .iter()
        .map(|name| (name.as_str(), "note\n"))
        .chain([("intent.md", GREET)])
        .collect();
    let site = Site::with(&files);
    site.start(&greeter(), &[]).exits(0);
    let worktree = site.field("worktree");
    assert_eq!(site.git(&["-C", &worktree, "status", "--short"]), "");
    assert_eq!(site.changed_files(), "greet.sh\n");
    assert!(
        site.git(&["worktree", "list"])
            .contains(&format!("{worktree} "))
    );
}
