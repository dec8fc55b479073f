//! Intents as people write and save them.

#![expect(clippy::unwrap_used, reason = "tests")]

use proptest::prelude::*;
use ralph_core::{Intent, Run, State, decode};

const CLEAN: &str = "# Tally\n\nCounts things.\n\n## Requirements\n\n- `count(x)` counts.\n- `total(x)` adds up.\n\n## Constraints\n\n- No packages.\n\n## Examples\n\n```console\n$ python3 -c \"print(count('aa'))\"\n2\n```\n";

fn parse(text: &str) -> Intent {
    Intent::parse(&[("intent.md".to_owned(), decode(text.as_bytes()).unwrap())]).unwrap()
}

fn requirements(text: &str) -> Vec<String> {
    parse(text)
        .requirements
        .into_iter()
        .map(|requirement| requirement.text)
        .collect()
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn an_example_in_its_own_section_proves_only_what_it_calls() {
    assert_eq!(
        parse(CLEAN)
            .summary()
            .requirements
            .iter()
            .map(|(_, examples)| *examples)
            .collect::<Vec<_>>(),
        [1, 0]
    );
}

#[test]
fn an_example_that_shows_a_quoted_message_proves_the_requirement_that_quotes_it() {
    let text = "## Requirements\n\n- `bash age.sh YEAR` prints an age.\n- With no year it prints `usage: age YEAR`.\n- For a later year it prints `0`.\n- For a word it prints `no such year`.\n\n## Examples\n\n```\n$ bash age.sh\nusage: age YEAR\n$ bash age.sh $(date +%Y)\n0\n```\n";
    let proofs: Vec<usize> = parse(text)
        .summary()
        .requirements
        .iter()
        .map(|(_, examples)| *examples)
        .collect();
    assert_eq!(proofs, [2, 1, 0, 0]);
}

#[test]
fn boxes_are_requirements_except_among_exclusions_and_later_ideas() {
    let text = "# Plan\n\n## Phase 1\n\n- [x] Read\n1. [ ] Write\n\n## Non-goals\n\n- [ ] Sync\n\n## Future work\n\n- [ ] Plugins\n\n## Steps\n\n- [ ] Commit your changes\n";
    assert_eq!(requirements(text), ["Read", "Write"]);
    assert!(
        parse(text).requirements[0].ticked && parse(text).constraints == ["Out of scope: Sync"]
    );
}

#[test]
fn one_box_in_a_plain_list_does_not_displace_the_rest() {
    let text = "# Chores\n\n## Adding\n\n- `add` stores a chore\n\n## Listing\n\n- `list` shows each\n- [ ] marks an open one\n";
    let read = requirements(text).join("\n");
    assert!(
        read.contains("`add` stores a chore") && read.contains("marks an open one"),
        "{read}"
    );
}

#[test]
fn prose_is_a_requirement_and_asides_give_nothing() {
    let intent = parse("---\ntitle: Other\n---\n<!--\n- [ ] hidden\n-->\nMake a clock.\n");
    assert_eq!(
        (intent.title.as_str(), intent.requirements.len()),
        ("Make a clock.", 1)
    );
}

#[test]
fn blocks_that_only_illustrate_are_skipped_and_listed() {
    let intent = parse(
        "Do it.\n\n```\n$ npm run dev\n```\n\n```\n$ tool <file>\nok\n```\n\n```\n$(date)\nls\n```\n\n```python\nx = 1\n>>> x\n```\n",
    );
    assert!(
        intent.blocks.is_empty()
            && intent
                .summary()
                .remarks
                .iter()
                .filter(|remark| remark.starts_with("Skipped"))
                .count()
                == 2
    );
}

#[test]
fn an_example_has_continued_lines_and_an_exit_status() {
    let example = parse("Do it.\n\n```\n$ a &&\n> b\nout\n[exit 3]\n```\n")
        .blocks
        .remove(0)
        .examples
        .remove(0);
    assert_eq!(
        (
            example.command.as_str(),
            example.expected.as_str(),
            example.exit
        ),
        ("a &&\nb", "out", 3)
    );
}

#[test]
fn specs_are_read_as_their_writers_meant() {
    for line in include_str!("spec-cases.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let words =
            |list: &serde_json::Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
        let text = case["intent"].as_str().unwrap();
        let (found, wanted) = (requirements(text), case["requirements"].as_array().unwrap());
        let holds =
            |(found, wanted): (&String, _)| words(wanted).iter().all(|word| found.contains(word));
        assert!(
            found.len() == wanted.len() && found.iter().zip(wanted).all(holds),
            "{}: {found:?}",
            case["name"]
        );
        assert!(
            words(&case["not_requirements"])
                .iter()
                .all(|word| !found.concat().contains(word)),
            "{}",
            case["name"]
        );
        assert!(
            words(&case["constraints"])
                .iter()
                .all(|word| parse(text).constraints.concat().contains(word)),
            "{}",
            case["name"]
        );
    }
}

#[test]
fn a_long_paragraph_is_one_requirement() {
    let demands = [
        "The tool reads a file of expenses, in which each line has a date, a category and an amount.",
        "It prints the total of each category, e.g. for food, with the largest first and two decimals.",
        "A line that cannot be read is reported with its number. Otherwise nothing goes to standard error.",
        "With `--month 2024.01` it counts only that month.",
    ];
    assert_eq!(requirements(&demands.join(" ")), [demands.join(" ")]);
}

#[test]
fn a_transcript_that_waits_for_a_person_is_no_example() {
    assert!(
        parse("Take dictation.\n\n```\n$ dictate\nListening...\nhello there\n```\n")
            .blocks
            .is_empty()
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_way_a_file_is_typed_or_saved_changes_nothing(
        bullet in prop::sample::select(vec!["- ", "* ", "+ ", "1. ", "1) ", "• ", "- [ ] "]),
        heading in prop::sample::select(vec!["## Requirements", "## REQUIREMENTS", "### requirements:", "**Requirements**", "Requirements:", "##Requirements", "Requirements\n---"]),
        fence in prop::sample::select(vec!["```", "~~~", "````"]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r", " \n"]),
        mark in prop::sample::select(vec!["", "\u{feff}", "\n\n"]),
    ) {
        let typed = CLEAN.replace("- `", &format!("{bullet}`")).replace("## Requirements", heading).replace("```", fence).replace('\n', end);
        prop_assert_eq!(parse(&format!("{mark}{typed}")).summary(), parse(CLEAN).summary());
    }

    #[test]
    fn any_text_gives_a_requirement_or_a_message(
        lines in prop::collection::vec(prop_oneof!["\\PC{0,20}", "( {0,5})(- |1\\. |> |# |## Requirements|```|\\$ |>>> |- \\[x\\] |<!--|---|\\[exit )\\PC{0,8}"], 0..24),
    ) {
        match Intent::parse(&[("intent.md".to_owned(), lines.join("\n"))]) {
            Ok(intent) => prop_assert!(!intent.summary().requirements.is_empty()),
            Err(error) => prop_assert!(error.message.contains("intent.md") && !error.hint.is_empty()),
        }
    }

    #[test]
    fn the_state_keeps_any_text_and_number(title in any::<String>(), steering in prop::collection::vec(any::<String>(), 0..3), iteration: u32, started: u64) {
        let mut run = Run::default();
        (run.title, run.steering, run.iteration, run.started) = (title, steering, iteration, started);
        let state = State { runs: vec![run], ..State::default() };
        prop_assert_eq!(serde_json::from_slice::<State>(&serde_json::to_vec(&state).unwrap()).unwrap(), state);
    }
}

#[test]
fn a_story_is_work_by_its_form_under_any_heading() {
    let (one, two) = (
        "As a cook, I want to list recipes",
        "As a guest, I'd like to rate them",
    );
    for body in [
        format!("- **RE01:** {one}\n- **RE02:** {two}"),
        format!("```\n{one}\n\n{two}\n```"),
        format!("| Wish | Size |\n|---|---|\n| {one} | 1 |\n| {two} | 2 |"),
    ] {
        let found = requirements(&format!(
            "# Kitchen\n\n## Recipes\n\n{body}\n\n## Backlog\n\n- As a cat, I want fish\n"
        ));
        assert!(
            found.len() == 2 && found[0].contains(one) && found[1].contains(two),
            "{found:?}"
        );
    }
}

#[test]
fn answers_to_a_forms_question_are_no_tasks() {
    let found = requirements(
        "# Bulk stop\n\nStop many at once.\n\n### Would you like to help?\n\n- [ ] Yes\n- [x] No\n",
    );
    assert_eq!(found, ["Stop many at once."]);
}

#[test]
fn a_long_log_in_a_report_is_cut_and_the_short_blocks_beside_it_stay() {
    let log: String = (0..400)
        .map(|n| format!("gen/file_{n}.py: a warning\n"))
        .collect();
    let text = format!(
        "# Ignored paths\n\n### Bug description\n\nIt lints all.\n\n### Command\n\n```\nlint --skip gen\n```\n\n### Output\n\n```\n{log}```\n"
    );
    let [read] = &requirements(&text)[..] else {
        panic!("one fault is one requirement")
    };
    assert!(
        read.contains("lint --skip gen") && read.contains("file_0.py") && read.len() < 1000,
        "{read}"
    );
    assert_eq!(read.matches("```").count(), 4);
}

#[test]
fn a_named_requirement_keeps_its_scenarios_and_a_box_needs_no_space() {
    let one = |name| {
        let scenario =
            |case| format!("#### Scenario: {case}\n- **WHEN** it is {case}\n- **THEN** say so\n\n");
        format!(
            "### Requirement: {name}\nIt SHALL {name}.\n\n{}{}",
            scenario("empty"),
            scenario("full")
        )
    };
    let read = requirements(&format!(
        "## ADDED Requirements\n\n{}{}",
        one("export"),
        one("import")
    ));
    assert!(
        read.len() == 2 && read[1].contains("SHALL import") && read[1].contains("it is full"),
        "{read:?}"
    );
    assert_eq!(
        requirements("# Chores\n\n- [x] sweep\n- [] mop\n- [] dust\n"),
        ["sweep", "mop", "dust"]
    );
}

#[test]
fn any_mark_but_a_tick_is_open() {
    assert_eq!(
        requirements("- [~] Add import\n- [ ] Add export\n- [/] Add sync\n"),
        ["Add import", "Add export", "Add sync"]
    );
}

#[test]
fn each_open_task_of_a_json_file_is_taken_whole() {
    let text = r#"{"master": {"metadata": {"description": "Tasks for master"}, "tasks": [
        {"id": 1, "title": "Export", "details": "Write CSV", "status": "pending", "subtasks": [{"title": "Quote commas"}]},
        {"id": 2, "title": "Fax", "status": "cancelled"}]}}"#;
    let intent = Intent::parse(&[("tasks.json".to_owned(), text.to_owned())]).unwrap();
    assert_eq!(
        intent.summary().requirements,
        [("Export\nWrite CSV\n- Quote commas".to_owned(), 0)]
    );
    assert_eq!(intent.left_out(), ["cancelled: Fax"]);
}

#[test]
fn features_are_the_work_beside_what_the_program_runs_on() {
    let work = requirements(
        "# App\n\n## Core Features\n\n- Add notes\n- List notes\n\n## System Requirements\n\n- Python 3.11\n",
    )
    .concat();
    assert!(
        work.contains("Add notes") && work.contains("List notes") && !work.contains("Python"),
        "{work}"
    );
    assert_eq!(
        requirements("## System Requirements\n\n- It adds notes.\n"),
        ["It adds notes."]
    );
}

#[test]
fn optional_boxes_are_shown_as_left_out() {
    let text = "## Tasks\n\n- [ ] Add export\n\n## Optional\n\n- [ ] Add themes\n";
    let intent = Intent::parse(&[("intent.md".to_owned(), text.to_owned())]).unwrap();
    assert!(intent.requirements.len() == 1 && intent.left_out().concat().contains("Add themes"));
}

#[test]
fn an_example_indented_with_no_break_spaces_is_read() {
    let text = "Add it.\n\n    $ bash a.sh\n    1\n"
        .replace("    ", &"\u{a0}".repeat(4))
        .replace("$ ", "$\u{a0}");
    let intent = Intent::parse(&[("intent.md".to_owned(), text)]).unwrap();
    assert_eq!(
        intent
            .examples()
            .map(|example| example.command.as_str())
            .collect::<Vec<_>>(),
        ["bash a.sh"]
    );
}

#[test]
fn the_opening_of_a_long_text_without_a_list_is_work() {
    let errors = "A wrong number raises an error. ".repeat(90);
    let text = format!("# Numbers\n\nClean up phone numbers.\n\n## Errors\n\n{errors}\n");
    assert!(requirements(&text)[0].contains("Clean up phone numbers."));
}

#[test]
fn a_long_code_block_is_not_cut_into_requirements() {
    let song = "Take one down. Pass it around.\n".repeat(400);
    let found = requirements(&format!(
        "Print the song.\n\n```\n{song}```\n\nUse `song.py`.\n"
    ));
    assert_eq!(found.len(), 1);
    assert!(found[0].contains("Print the song.") && found[0].contains("Use `song.py`."));
}

#[test]
fn a_list_under_the_title_that_is_not_work_is_shown_as_left_out() {
    let intent = parse("# To do\n\n- Fix the crash\n\n## Features\n\n- [ ] Add login\n");
    assert!(intent.summary().remarks.concat().contains("Fix the crash"));
}

#[test]
fn a_task_keeps_its_nested_parts_and_is_open_while_one_is() {
    let json = r#"[{"title": "A", "status": "done", "scenario": {"steps": "Open the page"},
        "subtasks": [{"title": "Add watch", "status": "pending"}]}]"#;
    let intent = Intent::parse(&[("tasks.json".to_owned(), json.to_owned())]).unwrap();
    assert_eq!(
        intent.requirements[0].text,
        "A\n- Open the page\n- Add watch"
    );
    assert!(!intent.requirements[0].ticked);
    assert!(!parse("- [x] A\n  - [ ] Add watch\n").requirements[0].ticked);
}
