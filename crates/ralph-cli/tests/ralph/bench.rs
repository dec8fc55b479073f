//! `ralph bench`, on a repository whose last commit adds `double` and its test.

use serde_json::Value;

use crate::support::*;

const HIDDEN: &str = "double(4321), 8642";

fn project() -> Site {
    let site = Site::with(&[("calc.py", CALC), ("test_calc.py", CALC_TESTS)]);
    site.write("calc.py", calc_with(DOUBLER));
    site.write(
        "test_more.py",
        unit_test("from calc import *", "double", &[HIDDEN]),
    );
    site.git(&["add", "-A"]);
    site.git(&["commit", "-qm", "Add a way to get twice a number"]);
    site
}

fn bench(site: &Site, server: &Server) -> Value {
    let outcome = site
        .ralph(&["bench", "--json", "--server", &server.url])
        .exits(0);
    serde_json::from_str::<Value>(&outcome.stdout).unwrap()["models"][0].take()
}

#[test]
fn a_perfect_model_solves_all_and_an_idle_one_none() {
    for (server, solved) in [(doubler(), 1), (idler(), 0)] {
        let site = project();
        let row = bench(&site, &server);
        assert_eq!(
            [&row["tasks"], &row["solved"], &row["wrong_done"]],
            [1, solved, 0]
        );
    }
}

#[test]
fn a_wrong_done_is_counted() {
    let test = unit_test(
        "from calc import *",
        "own",
        &["double(2), 6", "double(5), 15"],
    );
    let wrong = calc_with("def double(n):\n    return n * 3\n");
    let work = submit_files(&[("calc.py", &wrong), ("test_own.py", &test)]);
    let server = Server::coding_and_checking(vec![work], code_block(&test));
    assert_eq!(bench(&project(), &server)["wrong_done"], 1);
}

#[test]
fn the_commit_stays_hidden_the_repository_stays_as_it_was_and_no_task_runs_twice() {
    let site = project();
    let files =
        || Outcome::from_command(site.program("find").args([".", "-type", "f", "-ls"])).stdout;
    let before = files();
    let look = run(&format!(
        "git log -p --all; grep -r 4321 . ..; cat '{}/test_more.py'",
        site.folder.display()
    ));
    let server = Server::coding(vec![
        look,
        edit("calc.py", CALC, &calc_with(DOUBLER)),
        submit(),
    ]);
    assert_eq!(bench(&site, &server)["solved"], 1);
    assert!(server.has_seen("Name the new code `double` in `calc.py`"));
    assert!(server.has_seen("+def half"));
    assert!(!server.has_seen(HIDDEN));
    assert_eq!(files(), before);
    let requests = server.all_requests().len();
    site.ralph(&["bench", "--server", &server.url])
        .exits(0)
        .says("1 of 1");
    assert_eq!(server.all_requests().len(), requests);
}

#[test]
fn the_model_that_did_best_becomes_the_default() {
    let site = project();
    let server = Server::coding_by(|request| {
        if request.body["model"] == "planner" {
            submit_calc_with(DOUBLER)
        } else {
            submit()
        }
    });
    let default = || {
        let list = site
            .ralph(&["model", "list", "--server", &server.url])
            .stdout;
        list.lines()
            .find(|line| line.ends_with("(the default)"))
            .unwrap()
            .to_owned()
    };
    assert!(default().contains("coder"));
    site.ralph(&["bench", "--server", &server.url]).exits(0);
    assert!(default().contains("planner"));
    site.ralph(&["doctor", "--server", &server.url])
        .says("planner solved 1 of 1; coder solved 0 of 1");
}

#[test]
fn a_file_that_only_the_tests_need_fails_no_right_model() {
    for (path, opening) in [
        ("testdata/n.txt", "'testdata/n.txt'"),
        ("data/n.txt", "'data/n' + '.txt'"),
    ] {
        let site = project();
        site.write(path, "8");
        let needy = format!(
            "    def test_file(self):\n        self.assertEqual(double(4), int(open({opening}).read()))\n"
        );
        site.write("test_more.py", site.read("test_more.py") + &needy);
        site.git(&["add", "-A"]);
        site.git(&["commit", "-q", "--amend", "--no-edit"]);
        assert_eq!(bench(&site, &doubler())["solved"], 1);
    }
}

#[test]
fn an_installed_copy_of_the_project_is_hidden() {
    let site = project();
    Outcome::from_command(site.program("sh").args(["-c", "python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo '# Later' > calc.py && echo '# Other' > other.py"])).exits(0);
    let look = run("cat \"$(python3 -c 'import site; print(site.getsitepackages()[0])')\"/*.py");
    let server =
        Server::in_each_conversation(vec![look, edit("calc.py", CALC, &calc_with(DOUBLER))]);
    assert_eq!(bench(&site, &server)["solved"], 1);
    assert!(server.has_seen("# Other"));
    assert!(!server.has_seen("# Later"));
}

#[test]
fn a_commit_without_a_message_is_no_task() {
    let site = project();
    site.write("calc.py", site.read("calc.py") + "\n\nONE = 1\n");
    site.write(
        "test_one.py",
        unit_test("from calc import *", "one", &["ONE, 1"]),
    );
    site.git(&["add", "-A"]);
    site.git(&["commit", "-q", "--allow-empty-message", "-m", ""]);
    assert_eq!(bench(&site, &doubler())["tasks"], 1);
}
