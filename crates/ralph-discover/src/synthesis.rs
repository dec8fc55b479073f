//! Writes `intent.md` from the answers.
//!
//! Ralph writes it and the model does not, so the user's words and numbers arrive unchanged.

use ralph_core::one_line;

use crate::Answers;
use crate::answers::FollowUp;
use crate::examples::ExampleText;
use crate::markdown::{
    indent, is_example_block, is_plain_title, list_item, paragraph, parse_intent,
};
use crate::requirements::split_statements;

const PLAYWRIGHT_CONSTRAINT: &str =
    "Tests drive the page with Playwright, which is allowed as a development dependency.";
const ADDED_MARK: &str = "(added by the model)";
const RECOMMENDED_MARK: &str = "(the model's recommendation, accepted)";

/// A fenced block of examples, and its place in the intent.
struct PlacedBlock {
    markdown: String,
    /// The position of the requirement that the block goes under. `None` for the section
    /// "Examples".
    requirement: Option<usize>,
}

/// The text of the intent. A comment at its end names the requirements that no example covers.
pub fn render_intent(answers: &Answers) -> String {
    let intent = write_sections(answers);
    let numbers: Vec<String> = uncovered_requirements(&intent)
        .into_iter()
        .map(|(number, _)| number.to_string())
        .collect();
    if numbers.is_empty() {
        return intent;
    }
    let numbers = numbers.join(", ");
    format!("{intent}\n<!-- Requirements that no example covers: {numbers} -->\n")
}

/// The number, from 1, and the text of each requirement of `intent` that no example covers.
pub fn uncovered_requirements(intent: &str) -> Vec<(usize, String)> {
    let Ok(intent) = parse_intent(intent) else {
        return Vec::new();
    };
    let mut uncovered = Vec::new();
    for (number, (text, examples)) in (1..).zip(intent.summary().requirements) {
        if examples == 0 {
            uncovered.push((number, text));
        }
    }
    uncovered
}

fn write_sections(answers: &Answers) -> String {
    let title = title_from(&answers.idea);
    let blocks = place_example_blocks(answers);
    let sections = [
        ("Purpose", purpose_section(answers, title.as_deref())),
        ("Requirements", requirements_section(answers, &blocks)),
        ("Constraints", constraints_section(answers)),
        ("Examples", examples_section(answers, &blocks)),
    ];
    let mut intent = format!("# {}\n", title.as_deref().unwrap_or("Intent"));
    for (heading, body) in sections {
        if !body.is_empty() {
            intent += &format!("\n## {heading}\n\n{}\n", body.trim_end());
        }
    }
    intent
}

/// The first line of the idea, unless Markdown would change it.
fn title_from(idea: &str) -> Option<String> {
    let first_line = idea.trim().lines().next().unwrap_or_default();
    let title = one_line(first_line, 60);
    is_plain_title(&title).then_some(title)
}

/// The answers that neither the title nor the requirements already give word for word.
fn purpose_section(answers: &Answers, title: Option<&str>) -> String {
    let mut sources = vec![&answers.idea, &answers.problem];
    // The model wrote the scenarios, so the answer that they came from is kept as well.
    if !answers.scenarios.is_empty() && !answers.is_revised {
        sources.push(&answers.experience);
    }
    let requirements = answers.own_requirements();
    let mut paragraphs = Vec::new();
    for answer in sources {
        let text = answer.trim();
        let is_said_elsewhere = title == Some(text) || requirements == [text];
        if !text.is_empty() && !is_said_elsewhere {
            paragraphs.push(paragraph(answer));
        }
    }
    paragraphs.join("\n\n")
}

/// Follow-ups and comments are listed as requirements, so that each gets a verdict of its own.
fn requirements_section(answers: &Answers, blocks: &[PlacedBlock]) -> String {
    let mut items = Vec::new();
    for (position, text) in answers.own_requirements().iter().enumerate() {
        let mut item = list_item(text);
        for block in blocks {
            if block.requirement == Some(position) {
                item = append_block(&item, &block.markdown);
            }
        }
        items.push(item);
    }
    for follow_up in answers.answered_follow_ups() {
        items.push(list_item(&follow_up_sentence(follow_up)));
    }
    for comment in &answers.comments {
        items.push(list_item(comment));
    }
    for text in &answers.added_by_model {
        items.push(list_item(&format!("{} {ADDED_MARK}", one_line(text, 300))));
    }
    items.join("\n")
}

fn append_block(item: &str, block: &str) -> String {
    let joined = format!("{item}\n\n{}\n", indent(block));
    // One empty line is enough between two blocks.
    joined.replace("\n\n\n  `", "\n\n  `")
}

/// The question and its answer become one sentence, so that one test can cover it.
fn follow_up_sentence(follow_up: &FollowUp) -> String {
    let question = one_line(&follow_up.question, 300);
    let question = question.trim_end_matches(['?', '？']);
    let answer = follow_up.answer.trim();
    if follow_up.took_recommendation() {
        format!("{question}: {answer} {RECOMMENDED_MARK}")
    } else {
        format!("{question}: {answer}")
    }
}

fn constraints_section(answers: &Answers) -> String {
    let mut constraints = split_statements(&answers.constraints);
    // No test can show a look, so it is a constraint. Every step of the run is told it.
    for (label, answer) in [
        ("Who uses it, and on what", &answers.audience),
        ("How it should look", &answers.look),
    ] {
        if !answer.trim().is_empty() {
            constraints.push(format!("{label}: {}", answer.trim()));
        }
    }
    if answers.may_use_playwright {
        constraints.push(PLAYWRIGHT_CONSTRAINT.to_owned());
    }
    let items: Vec<String> = constraints.iter().map(|text| list_item(text)).collect();
    items.join("\n")
}

/// The user's words about the examples, and the blocks that belong to no single requirement.
fn examples_section(answers: &Answers, blocks: &[PlacedBlock]) -> String {
    let typed = ExampleText::split(&answers.examples);
    // If the block is unusable, the whole answer is kept as words.
    let words = if is_example_block(&typed.block) {
        typed.introduction
    } else {
        &answers.examples
    };
    let mut parts = Vec::new();
    if !words.trim().is_empty() {
        parts.push(paragraph(words));
    }
    for block in blocks {
        if block.requirement.is_none() {
            parts.push(block.markdown.clone());
        }
    }
    parts.join("\n\n")
}

/// The blocks of the typed examples and of the confirmed ones, each with its place.
fn place_example_blocks(answers: &Answers) -> Vec<PlacedBlock> {
    let mut sources = vec![(&answers.examples, None)];
    for example in &answers.confirmed_examples {
        sources.push((&example.transcript, example.requirement));
    }

    let own_count = answers.own_requirements().len();
    let mut blocks = Vec::new();
    for (text, chosen) in sources {
        let markdown = ExampleText::split(text).block;
        if !is_example_block(&markdown) {
            continue;
        }
        // If the user gave only one requirement, the examples show that one, whatever the model
        // adds.
        let requirement = if own_count == 1 && is_one_fenced_block(&markdown) {
            Some(0)
        } else {
            chosen.filter(|position| *position < own_count)
        };
        blocks.push(PlacedBlock {
            markdown,
            requirement,
        });
    }
    blocks
}

fn is_one_fenced_block(markdown: &str) -> bool {
    markdown.ends_with("```") && markdown.matches("\n```").count() == 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::answers::ConfirmedExample;

    /// Lines that Markdown, or the parser of intents, could take for structure.
    const AWKWARD_LINES: &[&str] = &[
        "# Requirements",
        "## Constraints",
        "Examples:",
        "- [x] done",
        "```",
        "~~~",
        "$ ls",
        "> quote",
        "---",
        "===",
        "<!--",
        "1. one",
        "    deep",
        "",
        "日本語 の 文",
        "no ads",
    ];

    fn any_answer() -> impl Strategy<Value = String> {
        let line = prop_oneof![
            3 => "[a-zA-Z0-9 .,:*_`#<>é-]{0,30}",
            2 => prop::sample::select(AWKWARD_LINES).prop_map(str::to_owned),
        ];
        prop::collection::vec(line, 0..4).prop_map(|lines| lines.join("\n"))
    }

    fn any_example() -> impl Strategy<Value = ConfirmedExample> {
        let transcript = "[$] [a-z]{1,8}( [a-z0-9]{1,8}){0,3}\n[a-zA-Z#`][a-z `#]{0,12}[a-z]";
        let requirement = prop::option::of(0..3_usize);
        (transcript, requirement).prop_map(|(transcript, requirement)| ConfirmedExample {
            transcript,
            requirement,
        })
    }

    fn follow_up(answer: &str) -> FollowUp {
        FollowUp {
            question: "Which?".to_owned(),
            recommended: "This".to_owned(),
            answer: answer.to_owned(),
        }
    }

    fn without_list_marker(line: &str) -> &str {
        line.trim()
            .trim_start_matches(|letter: char| letter.is_ascii_digit() || "-*.) ".contains(letter))
    }

    #[test]
    fn each_answer_goes_to_its_section() {
        let answers = Answers {
            idea: "A greeter".to_owned(),
            problem: "Guests feel ignored.".to_owned(),
            experience: "- It greets.\n- It waves.".to_owned(),
            constraints: "Bash only".to_owned(),
            follow_ups: vec![follow_up("This"), follow_up(""), follow_up("That")],
            confirmed_examples: vec![ConfirmedExample {
                transcript: "$ greet\nHello".to_owned(),
                requirement: Some(0),
            }],
            added_by_model: vec!["It exits.".to_owned()],
            ..Answers::default()
        };
        let expected = "\
# A greeter

## Purpose

Guests feel ignored.

## Requirements

- It greets.

  ```console
  $ greet
  Hello
  ```

- It waves.
- Which: This (the model's recommendation, accepted)
- Which: That
- It exits. (added by the model)

## Constraints

- Bash only

<!-- Requirements that no example covers: 2, 3, 4, 5 -->
";
        assert_eq!(render_intent(&answers), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            cases: 300,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_answers_parse_back_whole(
            idea in any_answer(),
            problem in any_answer(),
            experience in any_answer(),
            constraints in any_answer(),
            reply in any_answer(),
            added in any_answer(),
            confirmed_examples in prop::collection::vec(any_example(), 0..3),
        ) {
            let answers = Answers {
                idea,
                problem,
                experience,
                constraints,
                confirmed_examples,
                follow_ups: vec![follow_up(&reply)],
                added_by_model: vec![added],
                ..Answers::default()
            };
            let text = render_intent(&answers);
            let intent = parse_intent(&text).unwrap();

            let requirements: String =
                intent.requirements.iter().map(|found| found.text.as_str()).collect();
            let constraints = intent.constraints.concat();
            let places = [
                (&answers.idea, &text),
                (&answers.problem, &text),
                (&answers.experience, &requirements),
                (&answers.constraints, &constraints),
                (&reply, &requirements),
            ];
            for (answer, place) in places {
                for line in answer.lines().map(without_list_marker) {
                    prop_assert!(place.contains(line), "{line:?} is not in its place in:\n{text}");
                }
            }

            let mut found: Vec<String> =
                intent.examples().map(|example| example.transcript()).collect();
            let mut given: Vec<String> =
                answers.confirmed_examples.into_iter().map(|example| example.transcript).collect();
            found.sort();
            given.sort();
            prop_assert_eq!(found, given, "{}", text);
        }
    }
}
