//! Intents as people write and save them.

#![expect(clippy::unwrap_used, reason = "tests")]

use proptest::prelude::*;
use ralph_core::{Intent, Run, State, decode};
use serde::Deserialize;

const CLEAN: &str = "# Tally\n\nCounts things.\n\n## Requirements\n\n- `count(x)` counts.\n- `total(x)` adds up.\n\n## Constraints\n\n- No packages.\n\n## Examples\n\n```console\n$ python3 -c \"print(count('aa'))\"\n2\n```\n";

fn parse_file(name: &str, text: &str) -> Intent {
    Intent::parse(&[(name.to_owned(), decode(text.as_bytes()).unwrap())]).unwrap()
}

fn parse(text: &str) -> Intent {
    parse_file("intent.md", text)
}

/// How many examples prove each requirement.
fn example_counts(text: &str) -> Vec<usize> {
    let requirements = parse(text).summary().requirements;
    requirements.iter().map(|(_, count)| *count).collect()
}

#[track_caller]
fn assert_contains_all(text: &str, parts: &[impl AsRef<str>]) {
    for part in parts.iter().map(AsRef::as_ref) {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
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
    assert_eq!(example_counts(CLEAN), [1, 0]);
}

#[test]
fn an_example_that_shows_a_quoted_message_proves_the_requirement_that_quotes_it() {
    let text = "## Requirements\n\n- `bash age.sh YEAR` prints an age.\n- With no year it prints `usage: age YEAR`.\n- For a later year it prints `0`.\n- For a word it prints `no such year`.\n\n## Examples\n\n```\n$ bash age.sh\nusage: age YEAR\n$ bash age.sh $(date +%Y)\n0\n```\n";
    assert_eq!(example_counts(text), [2, 1, 0, 0]);
}

#[test]
fn boxes_are_requirements_except_among_exclusions_and_later_ideas() {
    let text = "# Plan\n\n## Phase 1\n\n- [x] Read\n1. [ ] Write\n\n## Non-goals\n\n- [ ] Sync\n\n## Future work\n\n- [ ] Plugins\n\n## Steps\n\n- [ ] Commit your changes\n";
    assert_eq!(requirements(text), ["Read", "Write"]);
    let intent = parse(text);
    assert!(intent.requirements[0].ticked);
    assert_eq!(intent.constraints, ["Out of scope: Sync"]);
}

#[test]
fn one_box_in_a_plain_list_does_not_displace_the_rest() {
    let text = "# Chores\n\n## Adding\n\n- `add` stores a chore\n\n## Listing\n\n- `list` shows each\n- [ ] marks an open one\n";
    let work = requirements(text).join("\n");
    assert_contains_all(&work, &["`add` stores a chore", "marks an open one"]);
}

#[test]
fn prose_is_a_requirement_and_asides_give_nothing() {
    let intent = parse("---\ntitle: Other\n---\n<!--\n- [ ] hidden\n-->\nMake a clock.\n");
    assert_eq!(
        intent.summary().requirements,
        [("Make a clock.".to_owned(), 0)]
    );
}

#[test]
fn blocks_that_only_illustrate_are_skipped_and_listed() {
    let intent = parse(
        "Do it.\n\n```\n$ npm run dev\n```\n\n```\n$ tool <file>\nok\n```\n\n```\n$(date)\nls\n```\n\n```python\nx = 1\n>>> x\n```\n",
    );
    let mut skipped = intent.summary().remarks;
    skipped.retain(|remark| remark.starts_with("Skipped"));
    assert_eq!(intent.example_blocks, []);
    assert_eq!(skipped.len(), 2, "{skipped:?}");
}

#[test]
fn an_example_has_continued_lines_and_an_exit_status() {
    let intent = parse("Do it.\n\n```\n$ a &&\n> b\nout\n[exit 3]\n```\n");
    let example = &intent.example_blocks[0].examples[0];
    assert_eq!(example.command, "a &&\nb");
    assert_eq!(example.expected, "out");
    assert_eq!(example.exit_status, 3);
}

/// One line of `spec-cases.jsonl`.
#[derive(Deserialize)]
struct SpecCase {
    name: String,
    intent: String,
    /// For each requirement, the phrases that it must contain.
    requirements: Vec<Vec<String>>,
    /// Phrases that no requirement may contain.
    not_requirements: Vec<String>,
    /// Phrases that the constraints must contain.
    constraints: Vec<String>,
}

#[test]
fn specs_are_read_as_their_writers_meant() {
    for line in include_str!("spec-cases.jsonl").lines() {
        let case: SpecCase = serde_json::from_str(line).unwrap();
        let found = requirements(&case.intent);
        assert_eq!(
            found.len(),
            case.requirements.len(),
            "{}: {found:?}",
            case.name
        );
        for (requirement, phrases) in found.iter().zip(&case.requirements) {
            assert_contains_all(requirement, phrases);
        }
        for phrase in &case.not_requirements {
            assert!(!found.concat().contains(phrase), "{}: {phrase}", case.name);
        }
        assert_contains_all(&parse(&case.intent).constraints.concat(), &case.constraints);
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
    let intent = parse("Take dictation.\n\n```\n$ dictate\nListening...\nhello there\n```\n");
    assert_eq!(intent.example_blocks, []);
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
        let typed = CLEAN
            .replace("- `", &format!("{bullet}`"))
            .replace("## Requirements", heading)
            .replace("```", fence)
            .replace('\n', end);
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
        run.title = title;
        run.input.steering = steering;
        run.activity.iteration = iteration;
        run.started = started;
        let state = State { runs: vec![run], ..State::default() };
        let stored = serde_json::to_vec(&state).unwrap();
        prop_assert_eq!(serde_json::from_slice::<State>(&stored).unwrap(), state);
    }
}

#[test]
fn a_story_is_work_by_its_form_under_any_heading() {
    let one = "As a cook, I want to list recipes";
    let two = "As a guest, I'd like to rate them";
    for body in [
        format!("- **RE01:** {one}\n- **RE02:** {two}"),
        format!("```\n{one}\n\n{two}\n```"),
        format!("| Wish | Size |\n|---|---|\n| {one} | 1 |\n| {two} | 2 |"),
    ] {
        let found = requirements(&format!(
            "# Kitchen\n\n## Recipes\n\n{body}\n\n## Backlog\n\n- As a cat, I want fish\n"
        ));
        assert_eq!(found.len(), 2, "{found:?}");
        assert_contains_all(&found[0], &[one]);
        assert_contains_all(&found[1], &[two]);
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
    let [requirement] = &requirements(&text)[..] else {
        panic!("one fault is one requirement")
    };
    assert_contains_all(requirement, &["lint --skip gen", "file_0.py"]);
    assert!(requirement.len() < 1000, "{requirement}");
    assert_eq!(requirement.matches("```").count(), 4);
}

#[test]
fn a_named_requirement_keeps_its_scenarios() {
    let mut text = "## ADDED Requirements\n\n".to_owned();
    for name in ["export", "import"] {
        text += &format!("### Requirement: {name}\nIt SHALL {name}.\n\n");
        for case in ["empty", "full"] {
            text +=
                &format!("#### Scenario: {case}\n- **WHEN** it is {case}\n- **THEN** say so\n\n");
        }
    }
    let found = requirements(&text);
    assert_eq!(found.len(), 2, "{found:?}");
    assert_contains_all(&found[1], &["SHALL import", "it is full"]);
}

#[test]
fn a_box_needs_no_space() {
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
    let intent = parse_file("tasks.json", text);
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
    assert_contains_all(&work, &["Add notes", "List notes"]);
    assert!(!work.contains("Python"), "{work}");
    assert_eq!(
        requirements("## System Requirements\n\n- It adds notes.\n"),
        ["It adds notes."]
    );
}

#[test]
fn optional_boxes_are_shown_as_left_out() {
    let text = "## Tasks\n\n- [ ] Add export\n\n## Optional\n\n- [ ] Add themes\n";
    let intent = parse(text);
    assert_eq!(intent.requirements.len(), 1);
    assert_eq!(intent.left_out(), ["later: Optional - [ ] Add themes"]);
}

#[test]
fn an_example_indented_with_no_break_spaces_is_read() {
    let text = "Add it.\n\n    $ bash a.sh\n    1\n"
        .replace("    ", &"\u{a0}".repeat(4))
        .replace("$ ", "$\u{a0}");
    let intent = parse(&text);
    let commands: Vec<&String> = intent.examples().map(|example| &example.command).collect();
    assert_eq!(commands, ["bash a.sh"]);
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
    assert_contains_all(&found[0], &["Print the song.", "Use `song.py`."]);
}

#[test]
fn a_list_under_the_title_is_work_beside_a_checklist() {
    let intent = parse("# To do\n\n- Fix the crash\n\n## Features\n\n- [ ] Add login\n");
    assert_eq!(intent.requirements[0].text, "- Fix the crash");
}

#[test]
fn a_task_keeps_its_nested_parts_and_is_open_while_one_is() {
    let json = r#"[{"title": "A", "status": "done", "scenario": {"steps": "Open the page"},
        "subtasks": [{"title": "Add watch", "status": "pending"}]}]"#;
    let intent = parse_file("tasks.json", json);
    assert_eq!(
        intent.requirements[0].text,
        "A\n- Open the page\n- Add watch"
    );
    assert!(!intent.requirements[0].ticked);
    assert!(!parse("- [x] A\n  - [ ] Add watch\n").requirements[0].ticked);
}
