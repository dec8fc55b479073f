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
        let (site, server) = (
            Site::with(&[("intent.md", GREET)]),
            Server::of(flavour, 4096, |_| code(GREETER)),
        );
        site.start(&server, &["--context", "32768"])
            .exits(2)
            .says("32768")
            .says("4096");
        assert!(server.all_calls().is_empty());
        site.start(&server, &[])
            .exits(0)
            .says(&format!("coder on {name}"))
            .says("window 4096");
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
        let site = Site::with(&[("intent.md", GREET)]);
        site.try_once(&Server::always(answer)).exits(3);
        assert_eq!(
            (
                site.events("no_reply")[0]["class"].as_str(),
                site.commit_count()
            ),
            (Some(class), 0)
        );
    }
}

#[test]
fn a_failure_that_passes_is_waited_out_and_its_text_is_not_used() {
    let faults = [
        (
            "in mid-stream",
            Answer::Broken("```bash\necho \"Hello, $1!\" # cut\n```".into()),
        ),
        ("nothing came", Answer::Stalled("```bash\n".into())),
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
        let site = Site::with(&[("intent.md", GREET), ("ralph.toml", "token_wait = '2s'")]);
        site.start(&Server::coding(vec![fault, code(GREETER)]), &[])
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
        let site = Site::with(&[("intent.md", GREET)]);
        site.start(&Server::always(fault), &[])
            .exits(4)
            .says(remedy);
        assert_eq!(
            (site.field("status").as_str(), site.commit_count()),
            ("failed", 0)
        );
    }
}

#[test]
fn a_server_that_restarts_with_a_smaller_window_does_not_end_the_run() {
    let site = Site::with(&[("intent.md", GREET)]);
    let server = Server::coding(vec![Answer::Broken("```".into()), code(GREETER)]);
    site.start(&server, &["--detach"]).exits(0);
    wait_until("the first reply", || !server.all_calls().is_empty());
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
fn a_cut_reply_leads_to_a_skeleton_and_then_one_piece_at_a_time() {
    let site = Site::with(&[("intent.md", DOUBLE)]);
    let skeleton = "def add(a, b):\n    pass  # TODO\n\n\ndef double(n):\n    pass  # TODO\n";
    let replies = vec![
        Answer::Cut("```python\ndef".into()),
        code(skeleton),
        code("def add(a, b):\n    return a + b\n"),
        code("def double(n):\n    return add(n, n)\n"),
    ];
    let server = Server::coding(replies);
    site.start(&server, &[]).exits(0);
    assert!(server.calls(Kind::Code)[1].prompt.contains("skeleton"));
    assert_eq!(
        (
            site.commit_count(),
            site.committed("calc.py").contains("TODO")
        ),
        (1, false)
    );
}

#[test]
fn no_request_passes_the_window() {
    let big: String = (0..1500)
        .map(|n| format!("def helper_{n}(value):\n    return value + {n}\n\n\n"))
        .collect();
    for window in [2048, 3000, 8192, 32_768, 131_072] {
        let site = Site::with(&[
            ("intent.md", DOUBLE),
            ("calc.py", &big),
            ("AGENTS.md", &"Be careful, always.\n".repeat(5000)),
        ]);
        let noisy = "def double(n):\n    raise ValueError('noise ' * 50000)\n";
        let server = Server::of(Flavour::Ollama, window, move |call| {
            code(if call.number == 0 { noisy } else { DOUBLER })
        });
        site.start(&server, &[]).exits(0);
        for call in server.all_calls() {
            assert!(
                call.prompt.len() / 3
                    + call.body["options"]["num_predict"].as_u64().unwrap() as usize
                    <= window
            );
            assert_eq!(
                (&call.body["truncate"], &call.body["think"]),
                (&false.into(), &false.into())
            );
        }
    }
}

#[test]
fn two_models_swap_only_for_the_plan_and_the_review() {
    let site = Site::with(&[("intent.md", "Write a script that greets its argument.\n")]);
    let server = Server::always(files(&[("greet.sh", GREETER)]));
    site.start(&server, &["--model", "coder", "--planner-model", "planner"])
        .exits(5);
    let mut models: Vec<String> = server
        .all_calls()
        .iter()
        .map(|call| call.body["model"].to_string())
        .collect();
    models.dedup();
    assert_eq!(models.concat(), r#""planner""coder""planner""#);
}

#[test]
fn prompts_go_to_the_server_and_nowhere_else() {
    let (server, proxy) = (
        Server::always(code(GREETER)),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let mut site = Site::with(&[("intent.md", GREET)]);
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
    assert!(
        proxy.accept().is_err() && server.all_calls()[0].headers.contains("Bearer made-up-key")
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
    let (server, mut site) = (
        Server::always(code(GREETER)),
        Site::with(&[("intent.md", GREET)]),
    );
    let mark = site.root.path().join("started");
    site.script(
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
    let (site, server) = (calculator(), Server::always(text("1 2 3 4 5")));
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
