//! What a newcomer types first: `ralph` alone, or a sentence.

use crate::support::*;

const SENTENCE: &str = "Add `double(n)` to `calc.py`.";

fn doubler_with_a_reading() -> Server {
    let reading = code_block(&double_checks("1", ""));
    Server::coding_and_checking(vec![submit_double("Add double")], reading)
}

#[test]
fn a_sentence_starts_a_run_and_the_same_sentence_finds_it_until_it_is_merged() {
    let site = Site::with(&[
        ("intent.md", GREET),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
    ]);
    let server = doubler_with_a_reading();
    site.start(&server, &["-m", SENTENCE])
        .exits(0)
        .says("1 verified");
    assert!(!server.has_seen("greet.sh"));
    assert_eq!(site.git(&["status", "--porcelain"]), "");
    site.start(&server, &["-m", SENTENCE])
        .exits(0)
        .says("already done");
    site.start(&server, &["-m", " "]).exits(2).says("is empty");

    let first = site.field("feature");
    site.ralph(&["merge"]).exits(0);
    site.start(&idler(), &["-m", SENTENCE]);
    assert_ne!(site.field("feature"), first);
}

#[test]
fn a_sentence_about_the_readme_is_not_taken_for_one_about_the_only_source_file() {
    let start = |server: &Server, sentence: &str| {
        let files = [("README.md", "A libary\n"), ("a.py", ""), ("calc.py", CALC)];
        Site::with(&files).start(server, &["-m", sentence, "--max-iterations", "1"]);
    };
    let with_tools = idler();
    start(&with_tools, "fix the typo in the README");
    assert!(
        with_tools.requests(Purpose::Code)[0]
            .prompt
            .contains("A libary")
    );

    // A model without tools must choose the file. In the second case, the first guess is the empty one.
    for sentence in ["fix the typo in the README", "be quicker"] {
        let without_tools = idler().without_tools();
        start(&without_tools, sentence);
        assert!(
            !without_tools.requests(Purpose::Step).is_empty(),
            "{sentence}"
        );
    }
}

#[test]
fn words_start_a_run_in_an_empty_folder_and_their_lists_are_obeyed() {
    let site = Site::without_git(&[]);
    let words = format!("{GREET}\n## Do not touch\n\n- `other.sh`\n");
    let both = submit_files(&[("greet.sh", GREETER), ("other.sh", "echo\n")]);
    let server = Server::coding(vec![both, submit_after([run("rm other.sh")]), submit()]);
    site.start(&server, &["-m", &words])
        .exits(0)
        .says("forbidden");
    assert_eq!(site.read("greet.sh"), GREETER);
}

#[test]
fn a_sentence_where_a_file_belongs_gets_the_command_that_works() {
    let site = Site::with(&[("README.md", "Helo\n")]);
    let hint = "ralph start -m 'fix the typo in README.md'";
    site.ralph(&["start", "fix the typo in README.md"])
        .exits(2)
        .says(hint);
    site.ralph(&["start", "fix", "the", "typo", "in", "README.md"])
        .exits(2)
        .says(hint);
    site.ralph(&["queue", "add", "fix the typo in README.md"])
        .exits(2)
        .says(hint);
    let missing = site
        .ralph(&["start", "plan.md"])
        .exits(2)
        .says("there is no");
    assert!(!missing.text.contains("-m 'plan.md'"));
}

#[test]
fn ralph_alone_says_where_to_begin() {
    let site = Site::with(&[]);
    site.ralph(&[])
        .exits(0)
        .says("ralph start -m")
        .says("ralph discover");
    site.write("intent.md", GREET);
    site.ralph(&[]).exits(0).says("start on intent.md");
    site.start(&greeter(), &[]).exits(0);
    site.ralph(&[])
        .exits(0)
        .says("done: 1 verified")
        .says("ralph ui");
}

#[test]
fn a_server_with_no_model_says_just_that() {
    let server = greeter().with_feature(Feature::NoModel);
    for flags in [&[][..], &["--model", "any"]] {
        let outcome = greeting_project()
            .start(&server, flags)
            .exits(4)
            .says("the server has no model");
        assert!(!outcome.text.contains("memory"), "{}", outcome.text);
    }
}
