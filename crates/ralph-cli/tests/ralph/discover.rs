//! The interview, through its real prompts in a pseudo-terminal.

use rexpect::session::PtySession;
use serde_json::json;

use crate::support::*;

/// A menu shows the cursor again when it has taken its answer.
const CURSOR_SHOWN: &str = "\u{1b}[?25h";
const DOWN: &str = "\u{1b}[B";

/// A model that answers each question of the interview, and then meets the intent.
fn interviewer() -> Server {
    Server::new(|request| match request.purpose {
        Purpose::Other => text(&interview_answer(&request.prompt).to_string()),
        Purpose::Code => submit_greet(GREETER),
        _ => useless_reply(),
    })
}

fn interview_answer(prompt: &str) -> serde_json::Value {
    if prompt.contains("one short question") {
        json!({ "question": "What if no name is given?", "recommended": "Greet nobody" })
    } else if prompt.contains("three shell commands") {
        json!({
            "main": { "command": "bash greet.sh Bo", "output": "Hello, Bo!", "exit": 0 },
            "edge": { "command": "bash greet.sh x", "output": "wrong", "exit": 0 },
            "error": { "command": "bash greet.sh y", "output": "unwanted", "exit": 0 },
        })
    } else if prompt.contains("The author's comment") {
        json!({ "changes": [{ "number": 0, "becomes": ["Output never contains colour codes."] }] })
    } else if prompt.contains("Cut this into scenarios") && prompt.contains("tick") {
        json!({ "scenarios": ["I add a task.", "I tick it off, and", "I reload the page."], "is_a_web_page": true })
    } else {
        json!({ "requirements": [] })
    }
}

/// A user at a terminal where `ralph discover` runs.
struct Person(PtySession);

impl Person {
    fn starts_interview(site: &Site, server: &Server, idea: &[&str]) -> Self {
        let mut command = site.command(&[&["discover", "--server", &server.url], idea].concat());
        command
            .env("TERM", "xterm")
            .stdin(std::process::Stdio::inherit());
        Self(rexpect::session::spawn_command(command, Some(30_000)).unwrap())
    }

    fn sees(&mut self, text: &str) -> &mut Self {
        self.0.exp_string(text).unwrap();
        self
    }

    fn presses(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
        self
    }

    /// Waits for the question and for its input line, which asks the terminal to mark pastes.
    fn answers(&mut self, question: &str, answer: &str) -> &mut Self {
        self.sees(question)
            .sees("\u{1b}[?2004h")
            .presses(answer)
            .presses("\r")
    }

    /// Waits until a menu shows its last choice, and picks the one at `position`.
    fn picks(&mut self, last_choice: &str, position: usize) -> &mut Self {
        self.sees(last_choice)
            .presses(&DOWN.repeat(position))
            .presses("\r")
            .sees(CURSOR_SHOWN)
    }

    fn gives_the_basics(&mut self) -> &mut Self {
        self.answers("what hurts", "Guests feel ignored")
            .answers(
                "what do they see",
                "They run `greet.sh NAME` and are greeted",
            )
            .answers("out of scope", "Bash only, no colours")
    }

    fn skips_to_the_preview(&mut self) -> &mut Self {
        self.answers("no name", "/done")
            .picks("Drop it", 0)
            .picks("Drop it", 2)
            .picks("Drop it", 2)
            .answers("your own", "")
    }

    fn leaves_with(&mut self, code: i32) {
        self.0.exp_eof().unwrap();
        assert!(format!("{:?}", self.0.process().wait().unwrap()).ends_with(&format!(", {code})")));
    }
}

#[test]
fn the_main_path_ends_in_a_run() {
    let site = Site::without_git(&[]);
    let server = interviewer();
    let mut person = Person::starts_interview(&site, &server, &["a greeter"]);
    person
        .gives_the_basics()
        .answers("Recommended: Greet nobody", "");
    person
        .picks("Drop it", 0)
        .picks("Drop it", 1)
        .answers("The command", "")
        .answers("must it print", "\u{15}Hello, x!")
        .picks("Drop it", 2)
        .answers("your own", "");
    person
        .picks("Go back", 3)
        .sees("1 verified, 1 for you to check")
        .leaves_with(5);
    insta::assert_snapshot!("intent_of_the_main_path", site.read("intent.md"));
    assert_eq!(site.read("greet.sh"), GREETER);
}

#[test]
fn going_back_a_paste_and_a_comment_all_reach_the_intent() {
    let site = calculator();
    let server = interviewer();
    let mut person = Person::starts_interview(&site, &server, &[]);
    person
        .answers("want to build", "a greeter")
        .answers("what hurts", "first")
        .answers("what do they see", "/back")
        .answers("what hurts", " and second");
    person
        .answers(
            "what do they see",
            "\u{1b}[200~Run it:\r  挨拶 Zoë\u{1b}[201~",
        )
        .answers("out of scope", "")
        .sees("Python, tests by unittest")
        .picks("No", 0);
    person
        .skips_to_the_preview()
        .picks("Go back", 2)
        .answers("be different", "plain text please")
        .picks("Go back", 0)
        .sees("kept as intent.1.md")
        .leaves_with(0);
    insta::assert_snapshot!("intent_after_a_paste_and_a_comment", site.read("intent.md"));
    assert_eq!(site.read("intent.1.md"), DOUBLE);
}

#[test]
fn the_intent_can_be_changed_in_an_editor() {
    let mut site = Site::without_git(&[]);
    let server = interviewer();
    site.write_script("../editor", "echo 'Added in the editor.' >> \"$1\"");
    site.variables = vec![(
        "EDITOR",
        site.root.path().join("editor").display().to_string(),
    )];
    let mut person = Person::starts_interview(&site, &server, &["a greeter"]);
    person
        .gives_the_basics()
        .skips_to_the_preview()
        .picks("Go back", 1)
        .sees("Added in the editor")
        .picks("start the run", 0)
        .leaves_with(0);
    assert!(site.read("intent.md").ends_with("Added in the editor.\n"));
}

#[test]
fn ctrl_c_keeps_the_answers_and_the_next_start_offers_them() {
    let site = Site::without_git(&[]);
    let server = interviewer();
    Person::starts_interview(&site, &server, &["a greeter"])
        .gives_the_basics()
        .sees("no name")
        .sees("\u{1b}[?2004h")
        .presses("\u{3}")
        .sees("answers are kept")
        .leaves_with(130);
    assert!(!site.folder.join("intent.md").exists());
    Person::starts_interview(&site, &server, &[])
        .picks("start again", 0)
        .skips_to_the_preview()
        .picks("Go back", 0)
        .leaves_with(0);
    assert!(site.read("intent.md").contains("Guests feel ignored"));
}

#[test]
fn with_no_terminal_an_answers_file_is_needed_and_is_enough() {
    let answers = "idea = 'A greeter'\nexperience = '`greet.sh NAME` greets within 250 ms'\nconstraints = 'no colours'\nexamples = '''\n$ bash greet.sh Al\nHello, Al!\n'''\n";
    let site = Site::without_git(&[("../answers.toml", answers), ("../bad.toml", "idae = 'x'")]);
    let server = interviewer();
    site.ralph(&["discover"]).exits(2).says("--answers");
    site.ralph(&["discover", "--answers", "../bad.toml"])
        .exits(2)
        .says("`idae`");
    let discover = |server: &Server| {
        site.ralph(&[
            "discover",
            "--answers",
            "../answers.toml",
            "--server",
            &server.url,
        ])
        .exits(0)
    };
    assert!(!discover(&server).text.contains("plain template"));
    assert!(!site.read("intent.md").contains("Hello, Bo"));
    discover(&Server::always(text("I like turtles"))).says("plain template");
    server.set_down(true);
    discover(&server)
        .says("plain template")
        .says("no model server");
    site.ralph(&["check"])
        .exits(1)
        .says("250 ms (1 example)")
        .says("no colours");
}

#[test]
fn a_key_pressed_while_the_model_works_answers_nothing() {
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = std::sync::Mutex::new(released);
    let server = Server::new(move |_| {
        let _ = released.lock().unwrap().recv();
        text(
            &json!({ "question": "What if no name is given?", "recommended": "Greet nobody" })
                .to_string(),
        )
    });
    let site = Site::without_git(&[]);
    let mut person = Person::starts_interview(&site, &server, &["a greeter"]);
    person.gives_the_basics().sees("follow-ups").presses("\r");
    drop(release);
    person
        .answers("Recommended: Greet nobody", "Greet the world")
        .answers("your own", "");
    person.picks("Go back", 0).leaves_with(0);
    assert!(
        site.read("intent.md")
            .contains("no name is given: Greet the world")
    );
}

#[test]
fn an_app_gets_a_requirement_for_each_scenario_and_no_shell_example() {
    let site = Site::without_git(&[]);
    let server = interviewer();
    let said = "I add a task, tick it off and reload the page";
    let mut person = Person::starts_interview(&site, &server, &["a to-do list"]);
    person
        .answers("what hurts", "")
        .answers("what do they see", said)
        .answers("out of scope", "")
        .answers("no name", "/done");
    person
        .answers("on what", "My family")
        .answers("How should it look", "/back")
        .answers("on what", ", on their phones")
        .answers("How should it look", "Calm and green")
        .picks("check the page myself", 0)
        .picks("Go back", 0)
        .leaves_with(0);
    let intent = site.read("intent.md");
    assert!(intent.contains(said));
    assert!(intent.contains("Playwright"));
    let wishes = "- Who uses it, and on what: My family, on their phones\n- How it should look: Calm and green\n";
    assert!(intent.contains(wishes), "{intent}");
    assert!(intent.contains("- I add a task.\n- I tick"));
    assert!(!server.has_seen("three shell commands"));
}
