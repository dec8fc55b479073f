//! A model runs as its makers run it: with their sampling, with thinking, and with a long window.

use serde_json::{Value, json};

use crate::support::*;

fn first_request(server: &Server, settings: &str) -> Value {
    Site::with(&[("intent.md", GREET), ("ralph.toml", settings)])
        .start(server, &[])
        .exits(0);
    server.requests(Purpose::Code)[0].body.clone()
}

fn doctor(server: &Server) -> Outcome {
    greeting_project()
        .ralph(&["doctor", "--server", &server.url])
        .exits(0)
}

#[test]
fn the_sampling_of_a_models_file_or_its_server_is_not_overridden() {
    for flavour in [
        Flavour::Ollama,
        Flavour::LlamaServer,
        Flavour::LmStudio,
        Flavour::Vllm,
        Flavour::Mlx,
    ] {
        let request = first_request(
            &greeter()
                .with_flavour(flavour)
                .with_feature(Feature::OwnSampling),
            "",
        );
        for name in ["temperature", "top_p", "repeat_penalty", "presence_penalty"] {
            assert!(request[name].is_null(), "{request}");
            assert!(request["options"][name].is_null(), "{request}");
        }
    }
}

#[test]
fn doctor_says_where_each_value_comes_from() {
    doctor(
        &greeter()
            .with_feature(Feature::OwnSampling)
            .with_feature(Feature::Thinking),
    )
    .says("repeat_penalty 1.05, temperature 0.7 from the Modelfile; top_p 0.95 from Ralph")
    .says("thinks while it plans, codes and tests");
    doctor(&greeter().with_flavour(Flavour::LlamaServer))
        .says("window 8192 tokens, from the server")
        .says("temperature 0.9 from the server")
        .says("--spec-type ngram-mod");
}

#[test]
fn a_model_that_can_think_does_so_while_it_codes_and_is_never_greedy() {
    for (settings, thinks) in [("", true), ("think = false", false)] {
        let request = first_request(&greeter().with_feature(Feature::Thinking), settings);
        assert_eq!(request["think"], thinks);
        assert_eq!(request["options"]["temperature"], 0.6);
    }
}

#[test]
fn a_thought_that_reaches_its_limit_is_closed_and_kept() {
    let server = Server::coding(vec![
        Answer::Thinking(150),
        write("greet.sh", GREETER),
        submit(),
    ]);
    let server = server.with_feature(Feature::Thinking);
    greeting_project().start(&server, &[]).exits(0);
    let requests = server.requests(Purpose::Code);
    for request in &requests[1..] {
        let thought = request.messages()[1]["thinking"].as_str().unwrap();
        assert!(thought.starts_with("hm hm"));
        assert_eq!(request.body["think"], true);
    }
    assert_eq!(requests.len(), 3);
}

#[test]
fn a_model_that_cannot_go_on_from_a_closed_thought_answers_without_one() {
    let server = Server::new(|request| match request.body["think"].as_bool() {
        Some(true) => Answer::Thinking(150),
        _ if request.purpose == Purpose::Code => submit_greet(GREETER),
        _ => useless_reply(),
    });
    let server = server.with_feature(Feature::Thinking);
    greeting_project().start(&server, &[]).exits(0);
    assert_eq!(server.requests(Purpose::Code)[2].messages().len(), 1);
}

#[test]
fn the_window_is_the_largest_that_keeps_the_model_on_its_gpu() {
    let table = [
        (200_000, 131_072, "from the model's training"),
        (70_000, 65_536, "from the room on the GPU"),
        (20_000, 16_384, "from the room on the GPU"),
        (1000, 32_768, "only 90% of coder is on the GPU"),
    ];
    for (room, window, words) in table {
        let server = greeter().with_gpu_for(room);
        assert_eq!(first_request(&server, "")["options"]["num_ctx"], window);
        doctor(&server).says(words);
    }
}

#[test]
fn mlx_lm_is_asked_for_its_own_model_and_made_to_sample() {
    let server = greeter().with_flavour(Flavour::Mlx);
    let request = first_request(&server, "");
    assert_eq!(request["model"], "default_model");
    assert_eq!(request["temperature"], 0.6);
    assert!(request["seed"].is_null());
    assert_eq!(
        request["chat_template_kwargs"],
        json!({ "enable_thinking": true, "preserve_thinking": true })
    );
}

#[test]
fn jobs_take_turns_once_the_slots_turn_out_to_share_a_cache() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    static AT_WORK: AtomicUsize = AtomicUsize::new(0);
    static OVERFLOWS: AtomicUsize = AtomicUsize::new(0);
    let server = Server::new(|request| {
        let is_alone = AT_WORK.fetch_add(1, SeqCst) == 0;
        if is_alone {
            wait_until("two requests have met", || OVERFLOWS.load(SeqCst) > 0);
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        AT_WORK.fetch_sub(1, SeqCst);
        if !is_alone {
            OVERFLOWS.fetch_add(1, SeqCst);
            return Answer::Refusal(500, "Context size has been exceeded.");
        }
        match request.purpose {
            Purpose::Code if request.prompt.contains("one.sh") => submit_file("one.sh", "echo 1\n"),
            Purpose::Code => submit_file("two.sh", "echo 2\n"),
            _ => useless_reply(),
        }
    });
    let server = server
        .with_flavour(Flavour::LlamaServer)
        .with_feature(Feature::FourSlots);
    let site = Site::with(&[
        ("a.md", &script_intent("one", 1)),
        ("b.md", &script_intent("two", 2)),
    ]);
    site.ralph(&["queue", "add", "a.md", "b.md"]).exits(0);
    site.ralph(&["queue", "start", "--jobs", "2", "--server", &server.url])
        .exits(0);
    assert_eq!(OVERFLOWS.load(SeqCst), 1);
}

#[test]
fn a_model_stops_thinking_once_the_time_allows_no_useful_thought() {
    let slow = Answer::Buffered(6, Box::new(Answer::Thinking(20)));
    let server = Server::coding(vec![slow, write("greet.sh", GREETER), submit()]);
    let server = server.with_feature(Feature::Thinking);
    greeting_project()
        .start(&server, &["--max-time", "60s"])
        .exits(0);
    let switches = server
        .requests(Purpose::Code)
        .into_iter()
        .map(|request| request.body["think"] == true);
    assert_eq!(Vec::from_iter(switches), [true, true, false]);
}
