//! From answers to `intent.md`. The harness writes it, so the user's words, numbers and rules arrive as they were said.

use ralph_core::{Intent, Result, one_line};

use crate::Answers;

const PLAYWRIGHT: &str =
    "Tests drive the page with Playwright, which is allowed as a development dependency.";
const ADDED: &str = "(added by the model)";
const RECOMMENDED: &str = "(the model's recommendation, accepted)";

pub(crate) fn parse(text: &str) -> Result<Intent> {
    Intent::parse(&[("intent.md".to_owned(), text.to_owned())])
}

fn fenced(tag: &str, body: &str) -> String {
    let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{tag}\n{}\n{fence}", body.trim_end())
}

fn indented(text: &str) -> String {
    text.lines()
        .map(|line| {
            if line.is_empty() {
                String::new()
            } else {
                format!("  {line}")
            }
        })
        .collect::<Vec<_>>()
        .join("\n")
}

/// For text that Markdown would read as structure.
fn quoted(text: &str) -> String {
    fenced(
        "text",
        &text
            .lines()
            .map(|line| format!("| {line}\n"))
            .collect::<String>(),
    )
}

/// Whether `text`, placed above a list of requirements, leaves that list alone, and has examples only if it should.
fn is_harmless(text: &str, has_examples: bool) -> bool {
    let is_alone = |intent: Intent| {
        intent.requirements.len() == 1
            && intent.constraints.is_empty()
            && intent.blocks.is_empty() != has_examples
    };
    let has_heading = text.lines().any(|line| {
        line.trim_start().starts_with(['#', '=']) || line.trim_start().starts_with("--")
    });
    (has_examples || !has_heading)
        && parse(&format!("# T\n\n{text}\n\n## Requirements\n\n- x\n"))
            .is_ok_and(|intent| intent.requirements[0].text == "x" && is_alone(intent))
}

fn paragraph(text: &str) -> String {
    if is_harmless(text.trim(), false) {
        text.trim().to_owned()
    } else {
        quoted(text)
    }
}

pub(crate) fn item(text: &str) -> String {
    let plain = format!("- {}", indented(text).trim_start());
    let holds_it = |intent: Intent| {
        let [first, last] = intent.requirements.as_slice() else {
            return false;
        };
        last.text == "x"
            && intent.blocks.len() == 1
            && text.lines().all(|line| first.text.contains(line.trim()))
    };
    let is_a_constraint = |intent: Intent| {
        text.lines()
            .all(|line| intent.constraints.concat().contains(line.trim()))
    };
    if parse(&format!(
        "## Requirements\n\n{plain}\n\n  ```\n  $ a\n  b\n  ```\n- x\n"
    ))
    .is_ok_and(holds_it)
        && parse(&format!("- [ ] x\n\n## Constraints\n\n{plain}\n")).is_ok_and(is_a_constraint)
    {
        plain
    } else {
        format!("- As written:\n{}", indented(&quoted(text)))
    }
}

/// The things that an answer lists: its bullets, or its lines if each is a statement, or else the whole of it.
fn statements(answer: &str) -> Vec<String> {
    let lines: Vec<&str> = answer
        .trim()
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let unmarked = |line: &str| {
        let (mark, rest) = line.split_once(' ')?;
        (matches!(mark, "-" | "*" | "•")
            || mark
                .strip_suffix(['.', ')'])
                .is_some_and(|number| number.parse::<u8>().is_ok()))
        .then(|| rest.trim().to_owned())
    };
    let is_statement = |line: &&str| {
        line.starts_with(char::is_alphabetic)
            && line.trim().contains(' ')
            && !line.trim_end().ends_with([':', ','])
    };
    match lines
        .iter()
        .map(|line| unmarked(line).filter(|rest| !rest.is_empty()))
        .collect::<Option<Vec<_>>>()
    {
        Some(bullets) => bullets,
        None if lines.iter().all(is_statement) => lines
            .into_iter()
            .map(|line| line.trim().to_owned())
            .collect(),
        None => vec![answer.trim().to_owned()],
    }
}

/// The requirements in the user's own words.
pub(crate) fn own_requirements(answers: &Answers) -> Vec<String> {
    if !answers.scenarios.is_empty() {
        return answers.scenarios.clone();
    }
    let source = [&answers.experience, &answers.idea, &answers.problem]
        .into_iter()
        .find(|answer| !answer.trim().is_empty());
    source.map_or_else(
        || vec!["The examples pass.".to_owned()],
        |answer| statements(answer),
    )
}

/// An answer's words about examples, and the examples themselves in a block.
fn split_examples(text: &str) -> (String, String) {
    let is_command =
        |line: &str| line.trim_start().starts_with("$ ") || line.trim_start().starts_with(">>>");
    let start: usize = text
        .split_inclusive('\n')
        .take_while(|line| !is_command(line) && !line.trim_start().starts_with("```"))
        .map(str::len)
        .sum();
    match text.split_at(start) {
        (words, block) if is_command(block) => (
            words.to_owned(),
            fenced(
                if block.trim_start().starts_with('$') {
                    "console"
                } else {
                    "pycon"
                },
                block,
            ),
        ),
        (words, block) => (words.to_owned(), block.trim().to_owned()),
    }
}

/// How many examples `text` holds; an error if one cannot be read.
pub(crate) fn check_examples(text: &str) -> Result<usize> {
    Ok(parse(&format!(
        "- [ ] x\n\n## Examples\n\n{}",
        split_examples(text).1
    ))?
    .examples()
    .count())
}

fn example_parts(text: &str) -> (Option<String>, Option<String>) {
    let (words, block) = split_examples(text);
    let has_block = !block.is_empty() && is_harmless(&block, true);
    let words = if has_block { &words } else { text };
    (
        (!words.trim().is_empty()).then(|| paragraph(words)),
        has_block.then_some(block),
    )
}

pub fn synthesize(answers: &Answers) -> String {
    let own = own_requirements(answers);
    let (words, block) = example_parts(&answers.examples);
    let confirmed = answers.confirmed.iter().filter_map(|example| {
        Some((
            example.shows.filter(|at| *at < own.len()),
            example_parts(&example.transcript).1?,
        ))
    });
    let mut blocks: Vec<(Option<usize>, String)> = block
        .map(|block| (None, block))
        .into_iter()
        .chain(confirmed)
        .collect();
    // Whatever the model adds, examples of a sole requirement are examples of that one.
    blocks
        .iter_mut()
        .filter(|(_, block)| {
            own.len() == 1 && block.ends_with("```") && block.matches("\n```").count() == 1
        })
        .for_each(|(shows, _)| *shows = Some(0));
    let under = |at: Option<usize>| {
        blocks
            .iter()
            .filter(move |(shows, _)| *shows == at)
            .map(|(_, block)| block.clone())
    };
    let with_examples = |(at, text): (usize, &String)| {
        under(Some(at)).fold(item(text), |item, block| {
            format!("{item}\n\n{}\n", indented(&block)).replace("\n\n\n  `", "\n\n  `")
        })
    };
    let added = answers
        .added
        .iter()
        .map(|text| item(&format!("{} {ADDED}", one_line(text, 300))));
    let decided = answers
        .follow_ups
        .iter()
        .filter(|asked| !asked.answer.trim().is_empty())
        .map(|asked| {
            let mark = if asked.answer == asked.recommended {
                RECOMMENDED
            } else {
                ""
            };
            // As one sentence it is one clause, which one test can show.
            format!(
                "{}: {} {mark}",
                one_line(&asked.question, 300).trim_end_matches(['?', '？']),
                asked.answer.trim()
            )
            .trim_end()
            .to_owned()
        });
    // As requirements, each of these gets a verdict of its own.
    let decided = decided
        .chain(answers.comments.clone())
        .map(|text| item(&text));
    let requirements: Vec<String> = own
        .iter()
        .enumerate()
        .map(with_examples)
        .chain(decided)
        .chain(added)
        .collect();
    let constraints: Vec<String> = statements(&answers.constraints)
        .iter()
        .map(String::as_str)
        .chain(answers.may_use_playwright.then_some(PLAYWRIGHT))
        .map(item)
        .collect();
    let title = Some(one_line(
        answers.idea.trim().lines().next().unwrap_or_default(),
        60,
    ))
    .filter(|title| parse(&format!("# {title}\n\nx")).is_ok_and(|intent| intent.title == *title));
    let is_said_elsewhere = |answer: &String| {
        answer.trim().is_empty()
            || own == [answer.trim()]
            || title.as_deref() == Some(answer.trim())
    };
    // Scenarios are the model's cut, so the answer that they came from stays too.
    let cut = (!answers.scenarios.is_empty() && !answers.is_revised).then_some(&answers.experience);
    let purpose: Vec<String> = [&answers.idea, &answers.problem]
        .into_iter()
        .chain(cut)
        .filter(|answer| !is_said_elsewhere(answer))
        .map(|answer| paragraph(answer))
        .collect();
    let examples: Vec<String> = words.into_iter().chain(under(None)).collect();
    let sections = [
        ("Purpose", purpose.join("\n\n")),
        ("Requirements", requirements.join("\n")),
        ("Constraints", constraints.join("\n")),
        ("Examples", examples.join("\n\n")),
    ];
    let sections = sections
        .into_iter()
        .filter(|(_, body)| !body.is_empty())
        .map(|(name, body)| format!("\n## {name}\n\n{}\n", body.trim_end()));
    let text = format!(
        "# {}\n{}",
        title.as_deref().unwrap_or("Intent"),
        sections.collect::<String>()
    );
    let numbers: Vec<String> = uncovered(&text)
        .into_iter()
        .map(|(number, _)| number.to_string())
        .collect();
    if numbers.is_empty() {
        text
    } else {
        format!(
            "{text}\n<!-- Requirements that no example covers: {} -->\n",
            numbers.join(", ")
        )
    }
}

/// The requirements of an intent that no example proves, with their numbers.
pub fn uncovered(text: &str) -> Vec<(usize, String)> {
    let requirements = parse(text)
        .map(|intent| intent.summary().requirements)
        .unwrap_or_default();
    (1..)
        .zip(requirements)
        .filter(|(_, (_, examples))| *examples == 0)
        .map(|(number, (text, _))| (number, text))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{parse, synthesize};
    use crate::Answers;
    use crate::answers::{Confirmed, FollowUp};

    fn answer() -> impl Strategy<Value = String> {
        let odd = [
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
        let line = prop_oneof![3 => "[a-zA-Z0-9 .,:*_`#<>é-]{0,30}", 2 => prop::sample::select(odd.to_vec()).prop_map(str::to_owned)];
        prop::collection::vec(line, 0..4).prop_map(|lines| lines.join("\n"))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, cases: 300, ..ProptestConfig::default() })]

        #[test]
        fn any_answers_parse_back_whole(
            idea in answer(), problem in answer(), experience in answer(), constraints in answer(), reply in answer(), added in answer(),
            examples in prop::collection::vec(("[a-z]{1,8}( [a-z0-9]{1,8}){0,3}", "[a-zA-Z#`][a-z `#]{0,12}[a-z]", prop::option::of(0..3_usize)), 0..3),
        ) {
            let confirmed = examples.iter().map(|(command, output, shows)| Confirmed { transcript: format!("$ {command}\n{output}"), shows: *shows }).collect();
            let follow_ups = vec![FollowUp { question: "Which?".into(), recommended: "This".into(), answer: reply.clone() }];
            let answers = Answers { idea, problem, experience, constraints, confirmed, follow_ups, added: vec![added], ..Answers::default() };
            let text = synthesize(&answers);
            let intent = parse(&text).unwrap();
            let requirements: String = intent.requirements.iter().map(|requirement| requirement.text.clone()).collect();
            let constraints = intent.constraints.concat();
            for (answer, place) in [(&answers.experience, &requirements), (&answers.constraints, &constraints), (&reply, &requirements), (&answers.idea, &text), (&answers.problem, &text)] {
                for line in answer.lines().map(|line| line.trim().trim_start_matches(|c: char| c.is_ascii_digit() || "-*.) ".contains(c))) {
                    prop_assert!(place.contains(line), "{line:?} is not in its place in:\n{text}");
                }
            }
            let mut found: Vec<_> = intent.examples().map(|example| (example.command.clone(), example.expected.clone())).collect();
            let mut given: Vec<_> = examples.into_iter().map(|(command, output, _)| (command, output)).collect();
            found.sort();
            given.sort();
            prop_assert_eq!(found, given, "{}", text);
        }
    }
}
