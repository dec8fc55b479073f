//! Where structure does not decide, the model labels blocks, and the user may correct it.

use serde_json::{Value, json};

use crate::support::*;

const SPEC: &str = "# Tools\n\n## Greeting\n\n- [ ] `greet.sh NAME` greets NAME.\n\n  ```\n  $ bash greet.sh Adalovelace\n  Hello, Adalovelace!\n  ```\n\n## Routine\n\n- [ ] Update the diary daily\n\n## Flavour\n\nEverything is plain POSIX.\n";

fn labelling(labels: [&'static str; 2]) -> Server {
    let labels: Vec<Value> = (1..)
        .zip(labels)
        .map(|(block, label)| json!({ "block": block, "label": label }))
        .collect();
    Server::new(move |request| match request.purpose {
        Purpose::Intent => text(&json!({ "labels": labels }).to_string()),
        Purpose::Code => submit_greet(GREETER),
        _ => useless_reply(),
    })
}

#[test]
fn the_labels_are_used_shown_kept_and_may_be_corrected() {
    let site = Site::with(&[("intent.md", SPEC)]);
    let server = labelling(["order", "constraint"]);
    site.start(&server, &[])
        .exits(0)
        .says("1 requirement, 1 constraint")
        .says("Not a requirement (an order to the agent, says reading.md): Routine");
    assert!(
        site.read(site.ralph(&["report"]).stdout.trim())
            .contains("Update the diary")
    );
    let path = site.field("plan_file").replace("plan.md", "reading.md");
    site.write(&path, site.read(&path).replace("- order:", "* Work:"));
    site.start(&server, &[])
        .exits(5)
        .says("1 verified, 1 for you to check");
    assert_eq!(server.requests(Purpose::Intent).len(), 1);
}

#[test]
fn a_reading_that_is_unusable_or_leaves_no_work_changes_nothing() {
    let spec = "# Tools\n\n## Greeting\n\n- [ ] `greet.sh NAME` greets NAME.\n\n## Routine\n\n- [ ] Update the diary daily\n";
    for server in [greeter(), labelling(["context"; 2])] {
        let site = Site::with(&[("intent.md", spec)]);
        site.start(&server, &[]).exits(5);
        assert_eq!(site.status()["requirements"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_tiny_model_is_not_asked_to_label() {
    let site = Site::with(&[("intent.md", SPEC)]);
    let server = labelling(["order", "constraint"]).with_feature(Feature::TinyModel);
    site.try_once(&server).exits(3);
    assert!(server.requests(Purpose::Intent).is_empty());
    assert!(!server.requests(Purpose::Code).is_empty());
}

#[test]
fn a_label_cannot_drop_an_example() {
    let site = Site::with(&[("intent.md", SPEC)]);
    site.start(&labelling(["later"; 2]), &[])
        .exits(0)
        .says("✓ 1. `greet.sh NAME` greets NAME.");
}

#[test]
fn a_spec_of_40000_characters_is_labelled_in_a_4k_window() {
    let sections: String = (0..40)
        .map(|n| {
            format!(
                "## Topic {n}\n\n{}\n\n",
                format!("Words about matter{n}. ").repeat(52)
            )
        })
        .collect();
    let server =
        Server::always(text(r#"{"labels": [{"block": 1, "label": "context"}]}"#)).with_window(4096);
    assert!(sections.len() > 40_000);
    Site::with(&[("intent.md", &sections)])
        .try_once(&server)
        .exits(3)
        .says("36 requirements");
}

#[test]
fn check_prints_what_it_read_as_json() {
    let site = Site::with(&[(
        "intent.md",
        &format!("{GREET}\n## Glossary\n\nA name is a word.\n\n## Rules\n\n- No network\n"),
    )]);
    let read: Value =
        serde_json::from_str(&site.ralph(&["check", "--json"]).exits(1).stdout).unwrap();
    assert_eq!(
        &read["requirements"][0]["text"],
        &json!("`greet.sh NAME` greets NAME.")
    );
    assert_eq!(&read["constraints"], &json!(["No network"]));
    assert_eq!(
        read["left_out"],
        json!(["context: Glossary A name is a word."])
    );
}

#[test]
fn a_runner_that_is_only_mentioned_is_not_demanded() {
    let intent = "## Requirements\n\n- `calc.js` parses the output of jest or vitest.\n";
    Site::with(&[("intent.md", intent)])
        .ralph(&["check"])
        .exits(1)
        .says("nothing to check");
}
