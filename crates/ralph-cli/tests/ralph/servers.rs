//! The handshake, the budget and each failure class, against scripted servers.

use crate::support::*;

#[test]
fn each_kind_of_server_is_recognised_and_reaches_a_commit() {
    let kinds = [
        (Flavour::Ollama, "Ollama"),
        (Flavour::LlamaServer, "llama-server"),
        (Flavour::LlamaSwap, "llama-swap"),
        (Flavour::LmStudio, "LM Studio"),
        (Flavour::Vllm, "vLLM"),
    ];
    for (flavour, name) in kinds {
        let site = greeting_project();
        let server = greeter().with_flavour(flavour).with_window(4096);
        site.start(&server, &["--context", "32768"])
            .exits(2)
            .says("32768")
            .says("4096");
        assert!(server.all_requests().is_empty());
        site.start(&server, &[])
            .exits(0)
            .says(&format!("coder on {name}"))
            .says("window 4096");
        assert!(server.requests(Purpose::Code)[0].has_tools(), "{name}");
    }
}

#[test]
fn a_bad_reply_of_any_class_never_becomes_a_commit() {
    let whole = format!("```bash\n{GREETER}```");
    let faults = [
        ("output-cap", Answer::Cut(format!("```bash\n{GREETER}"))),
        ("output-cap", Answer::Cut(whole.clone())),
        (
            "window-full",
            Answer::Refusal(400, "the input length exceeds the context length"),
        ),
        ("thinking-spent", Answer::Thinking(3000)),
        (
            "repetition",
            Answer::Stalled(format!(
                "```bash\n{GREETER}{}",
                "echo the same line again\n".repeat(200)
            )),
        ),
        ("empty-reply", text(" ")),
    ];
    for (class, answer) in faults {
        let site = greeting_project();
        site.try_once(&Server::always(answer)).exits(3);
        assert_eq!(site.events("no_reply")[0]["class"].as_str(), Some(class));
        assert_eq!(site.commit_count(), 0);
    }
}

#[test]
fn a_failure_that_passes_is_waited_out_and_its_text_is_not_used() {
    let faults = [
        (
            "in mid-stream",
            Answer::Broken("```bash\necho \"Hello, $1!\" # cut\n```".into()),
        ),
        (
            "runner failed",
            Answer::Refusal(500, "llama runner process has terminated"),
        ),
        (
            "out of memory",
            Answer::Refusal(500, "model requires more system memory"),
        ),
        ("still loading", Answer::Refusal(503, "Loading model")),
    ];
    for (words, fault) in faults {
        let site = greeting_project();
        site.start(&Server::coding(vec![fault, submit_greet(GREETER)]), &[])
            .exits(0)
            .says(words);
        assert_eq!(site.committed("greet.sh"), GREETER);
    }
}

#[test]
fn a_failure_that_stays_ends_the_run_with_its_remedy() {
    for (remedy, fault) in [
        ("RALPH_API_KEY", Answer::Refusal(401, "no")),
        ("ralph model pull", Answer::Refusal(404, "model not found")),
        ("server's log", Answer::Refusal(500, "crash")),
    ] {
        let site = greeting_project();
        site.start(&Server::always(fault), &[])
            .exits(4)
            .says(remedy);
        assert_eq!(site.field("status"), "failed");
        assert_eq!(site.commit_count(), 0);
    }
}

#[test]
fn a_server_that_restarts_with_a_smaller_window_does_not_end_the_run() {
    let site = greeting_project();
    let server = Server::coding(vec![Answer::Broken("```".into()), submit_greet(GREETER)]);
    site.start(&server, &["--detach"]).exits(0);
    wait_until("the first reply", || !server.all_requests().is_empty());
    server.set_down(true);
    server.set_window(2048);
    wait_until("the outage is seen", || {
        site.ralph(&["logs"]).text.contains("trying again")
    });
    server.set_down(false);
    site.ralph(&["logs", "-f"])
        .exits(0)
        .says("from 8192 to 2048")
        .says("done: 1 verified");
}

#[test]
fn no_request_passes_the_window() {
    // Few statements and long strings fill a window, and are quick to parse.
    let body = format!("    print('{}')\n", "some words ".repeat(40));
    let big: String = (0..150)
        .map(|n| format!("def helper_{n}(value):\n{body}    return value + {n}\n\n\n"))
        .collect();
    for window in [2048, 3000, 8192, 32_768, 131_072] {
        let site = Site::with(&[
            ("intent.md", DOUBLE),
            ("calc.py", &big),
            ("AGENTS.md", &"Be careful, always.\n".repeat(5000)),
        ]);
        let noisy = "def double(n):\n    raise ValueError('noise ' * 50000)\n";
        let turns = [
            submit_edit(
                "calc.py",
                "def helper_0(",
                &format!("{noisy}\n\ndef helper_0("),
            ),
            submit_edit("calc.py", noisy, DOUBLER),
        ];
        // Ralph gives no tools in a window below 4096 tokens.
        let blocks = [code_block(noisy), code_block(DOUBLER)];
        let server = Server::coding_by(move |request| {
            request.next_of(if request.has_tools() { &turns } else { &blocks })
        })
        .with_window(window);
        site.start(&server, &[]).exits(0);
        for request in server.all_requests() {
            assert!(
                request.prompt.len() / 3
                    + request.body["options"]["num_predict"].as_u64().unwrap() as usize
                    <= window
            );
            assert_eq!(request.body["truncate"], false);
            assert_eq!(request.body["think"], false);
        }
    }
}

#[test]
fn two_models_swap_only_for_the_plan_and_the_review() {
    let site = Site::with(&[("intent.md", "Write a script that greets its argument.\n")]);
    let server = Server::coding(vec![submit_files(&[("greet.sh", GREETER)])]);
    site.start(&server, &["--model", "coder", "--planner-model", "planner"])
        .exits(5);
    let mut models: Vec<String> = server
        .all_requests()
        .iter()
        .map(|request| request.body["model"].to_string())
        .collect();
    models.dedup();
    assert_eq!(models.concat(), r#""planner""coder""planner""#);
}

#[test]
fn prompts_go_to_the_server_and_nowhere_else() {
    let server = greeter();
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut site = greeting_project();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    site.variables = vec![
        ("http_proxy", address.clone()),
        ("ALL_PROXY", address),
        ("RALPH_API_KEY", "made-up-key".into()),
    ];
    site.start(&server, &["--model", "big:cloud"])
        .exits(2)
        .says("cloud");
    let outcome = site.start(&server, &[]).exits(0);
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
    assert!(
        server.all_requests()[0]
            .headers
            .contains("Bearer made-up-key")
    );
    assert!(
        ![
            outcome.text,
            site.read(site.field("state_file")),
            site.read(site.field("log_file"))
        ]
        .concat()
        .contains("made-up-key")
    );
}

#[test]
fn a_stopped_ollama_is_started() {
    let server = greeter();
    let mut site = greeting_project();
    let mark = site.root.path().join("started");
    site.write_script(
        "../bin/ollama",
        &format!("echo \"$1\" > '{}'", mark.display()),
    );
    site.variables = vec![
        ("OLLAMA_HOST", server.url.clone()),
        (
            "PATH",
            format!(
                "{}/bin:{}",
                site.root.path().display(),
                std::env::var("PATH").unwrap()
            ),
        ),
    ];
    server.set_down(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("ollama is run", || mark.exists());
            server.set_down(false);
        });
        site.ralph(&["start"]).exits(0).says("Started Ollama");
    });
    assert_eq!(site.read(&mark), "serve\n");
}

#[test]
fn doctor_and_model_commands_report_and_give_fixes() {
    let site = calculator();
    let server = Server::always(text("1 2 3 4 5"));
    site.ralph(&["doctor", "--server", &server.url])
        .exits(0)
        .says("window 8192")
        .says("✓ sandbox")
        .says("unittest");
    site.ralph(&["doctor", "--server", &server.url, "--model", "absent"])
        .exits(4)
        .says("Fix: ")
        .says("✓ git");
    site.ralph(&["model", "list", "--server", &server.url])
        .exits(0)
        .says("(the default)")
        .says("never used");
    site.ralph(&["model", "pull", "small", "--server", &server.url])
        .exits(0)
        .says("pulling 50%")
        .says("small is ready");
}
