//! Real projects and long specs in a small window.

use serde_json::json;

use crate::support::*;

/// A model with a window of 4096 tokens, which answers requests for code with `turns`.
fn small_window(turns: Vec<Answer>) -> Server {
    Server::coding(turns).with_window(4096)
}

fn raise_the_fee() -> Answer {
    edit("shop/pricing.py", "weight * 2", "weight * 3")
}

/// A project of 200 small files, and one long file with Windows line ends that holds `shipping_fee`.
pub(crate) fn warehouse(intent: &str) -> Site {
    let filler = |from: usize| {
        (from..from + 150)
            .map(|n| format!("def step_{n}(value):\n    return value + {n}\n\n\n"))
            .collect::<String>()
    };
    let site = Site::with(&[
        ("intent.md", intent),
        ("AGENTS.md", "Never use tabs.\n"),
        ("shop/__init__.py", "from .pricing import *\n"),
    ]);
    for n in 0..200 {
        site.write(
            format!("shop/part_{n}.py"),
            format!("def part_{n}(order):\n    return order\n"),
        );
    }
    site.write(
        "shop/pricing.py",
        format!(
            "{}def shipping_fee(weight):\n    return weight * 2\n\n\n{}",
            filler(0),
            filler(150)
        )
        .replace('\n', "\r\n"),
    );
    site.commit_all();
    site
}

pub(crate) const FEE: &str = "The shipping fee is 3 for each kilo, not 2.\n\n```\n$ python3 -c \"import shop; print(shop.shipping_fee(5))\"\n15\n```\n";

#[test]
fn the_code_is_found_shown_in_part_and_changed_in_place() {
    let site = warehouse(FEE);
    let server = small_window(vec![submit_after([raise_the_fee()])]);
    site.try_once(&server).exits(0);
    let prompt = &server.requests(Purpose::Code)[0].prompt;
    assert!(prompt.contains("return weight * 2"), "{prompt}");
    assert!(prompt.contains("Never use tabs"), "{prompt}");
    assert!(prompt.contains("[lines "), "{prompt}");
    assert_eq!(
        site.committed("shop/pricing.py"),
        site.read("shop/pricing.py")
            .replace("weight * 2", "weight * 3")
    );
}

#[test]
fn the_model_can_search_and_read_and_a_missed_edit_shows_the_nearest_lines() {
    let site = warehouse(FEE);
    let server = small_window(vec![
        in_one_reply([
            search("part_77("),
            tool_call("read", json!({ "path": "shop/pricing.py", "offset": 1100 })),
        ]),
        edit(
            "shop/pricing.py",
            "return weight * two",
            "return weight * 3",
        ),
        submit_after([raise_the_fee()]),
    ]);
    site.try_once(&server).exits(0);
    let prompts = server.requests(Purpose::Code);
    assert!(
        prompts[1]
            .prompt
            .contains("shop/part_77.py:1 (in part_77): def")
    );
    assert!(prompts[1].prompt.contains("(lines 1100-"));
    assert!(prompts[2].prompt.contains("The nearest lines are"));
}

#[test]
fn a_rename_reaches_every_file_and_may_rename_in_tests() {
    let intent = "Rename `half` to `halve`.\n\n```\n$ python3 -c \"import calc; print(calc.halve(8))\"\n4\n```\n";
    let site = Site::with(&[
        ("intent.md", intent),
        ("calc.py", CALC),
        ("test_calc.py", CALC_TESTS),
        ("app.py", "from calc import half\n"),
    ]);
    let rename = submit_after([run(
        "for f in *.py; do sed 's/half/halve/g' \"$f\" > x && mv x \"$f\"; done",
    )]);
    site.try_once(&Server::coding(vec![rename]))
        .exits(5)
        .says("1 verified; removes `half`");
    assert!(site.committed("app.py").contains("halve"));
    assert!(site.committed("test_calc.py").contains("test_halve"));
}

#[test]
fn a_spec_of_40000_characters_fits_a_4k_window() {
    let sections: String = (0..130)
        .map(|n| {
            format!(
                "## Topic {n}\n\n{}\n\n",
                format!("Background about matter{n}. ").repeat(12)
            )
        })
        .collect();
    let intent = format!(
        "{}\n## Constraints\n\n- No network, ever.\n\n{sections}## Punctuation\n\nWhoever greets NAME in `greet.sh` ends on a bang.\n",
        GREET
    );
    assert!(intent.len() > 40_000);
    let site = Site::with(&[("intent.md", &intent)]);
    let server = small_window(vec![submit_greet(GREETER)]);
    site.start(&server, &[]).exits(0);
    let prompt = &server.requests(Purpose::Code)[0].prompt;
    assert!(
        [
            "No network, ever.",
            "`greet.sh NAME` greets NAME.",
            "ends on a bang",
            "Hello, Adalovelace!"
        ]
        .iter()
        .all(|part| prompt.contains(part)),
        "{prompt}"
    );
    assert!(!server.requests(Purpose::Plan).is_empty());
    assert!(!server.requests(Purpose::Review).is_empty());
}

#[test]
fn stories_in_json_and_several_files_are_one_intent() {
    let stories = json!({ "userStories": [{ "title": "Greet", "description": "`greet.sh NAME` greets NAME", "acceptanceCriteria": ["It is polite"], "passes": true }] });
    let pointer = "Read prd.json and do the next story.\n";
    let site = Site::with(&[
        ("prd.json", &stories.to_string()),
        ("PROMPT.md", pointer),
        ("examples.md", &GREET[GREET.find("## Examples").unwrap()..]),
    ]);
    let server = greeter();
    site.start(&server, &["PROMPT.md"])
        .exits(2)
        .says("ralph start PROMPT.md prd.json");
    site.start(&server, &["PROMPT.md", "prd.json", "examples.md"])
        .exits(5)
        .says("no check covers \"It is polite\"");
    assert!(server.has_seen("It is polite"));
}

#[test]
fn a_merged_intents_examples_let_a_rename_pass() {
    let site = Site::with(&[("intent.md", DOUBLE)]);
    site.start(&writer_of("calc.py", DOUBLER), &["--merge"])
        .exits(0);
    let rename = "# Twice\n\nRename `double` to `twice`.\n\n```\n$ python3 -c \"import calc; print(calc.twice(2))\"\n4\n```\n";
    site.write(
        "intent.md",
        format!("{rename}\n## May change\n\n- `calc.py`\n"),
    );
    let renaming = submit_edit("calc.py", "def double", "def twice");
    site.start(&Server::coding(vec![renaming]), &["--merge"])
        .exits(0);
    site.write(
        "intent.md",
        "`calc.twice` makes 4 of 3.\n\n```\n$ python3 -c \"import calc; print(calc.twice(3))\"\n4\n```\n",
    );
    site.try_once(&writer_of("calc.py", "def twice(n):\n    return n + 1\n"))
        .exits(3)
        .says("calc.twice(2)")
        .says("May change");
}

#[test]
fn a_named_definition_is_shown_without_padding_and_the_review_sees_what_changed() {
    let site = warehouse(FEE);
    let far_change = edit("shop/pricing.py", "value + 280", "280 + value");
    let server = small_window(vec![submit_after([raise_the_fee(), far_change])]);
    site.try_once(&server).exits(0);
    let asked = &server.requests(Purpose::Code)[0].prompt;
    let reviewed = &server.requests(Purpose::Review)[0].prompt;
    assert!(!asked.contains("return value +"), "{asked}");
    assert!(reviewed.contains("return 280 + value"), "{reviewed}");
}

#[test]
fn what_a_named_function_calls_is_shown_too() {
    let site = warehouse(FEE);
    site.write(
        "shop/pricing.py",
        site.read("shop/pricing.py")
            .replace("weight * 2", "step_201(weight)"),
    );
    site.commit_all();
    let server = small_window(vec![submit_edit(
        "shop/pricing.py",
        "step_201(weight)",
        "weight * 3",
    )]);
    site.try_once(&server).exits(0);
    let prompt = &server.requests(Purpose::Code)[0].prompt;
    assert!(prompt.contains("return value + 201"), "{prompt}");
    assert!(!prompt.contains("return value + 202"), "{prompt}");
}
