//! Heuristic patterns that match English prose.
//!
//! A match is only a guess. It may shape a prompt or add a protection, but never gives a verdict or a permission.
//! So a text in another language loses nothing but a hint.

use regex::Regex;

use super::names::named_paths;
use super::sentences::split_sentences;
use crate::text::{contains_any, identifiers, regex};

/// Whether `text` has one of `phrases` as whole words. The phrases are in lower case.
fn contains_phrase(text: &str, phrases: &[&str]) -> bool {
    let words: Vec<&str> = identifiers(text).collect();
    let padded = format!(" {} ", words.join(" ").to_lowercase());
    phrases
        .iter()
        .any(|phrase| padded.contains(&format!(" {phrase} ")))
}

/// `text` without the markup, bullets and emoji before its first word.
fn trim_leading_symbols(text: &str) -> &str {
    text.trim_start_matches(|sign: char| !sign.is_alphanumeric())
}

// Instructions that protect a file or a name

/// An order such as "do not edit or rename `a.py` and `b.py`".
struct Prohibition {
    /// In lower case, as written.
    verbs: String,
    /// The files or names that the verbs apply to.
    objects: Vec<String>,
}

impl Prohibition {
    /// Whether the order forbids any change, and not only removal or renaming.
    fn forbids_editing(&self) -> bool {
        let stems = ["touch", "edit", "chang", "modify", "alter", "rewrit"];
        stems.iter().any(|stem| self.verbs.contains(stem))
    }
}

fn find_prohibitions(text: &str) -> Vec<Prohibition> {
    let order = regex!(
        r"(?ix) (?: \b(?:not|never|without) | n['’]t ) \s+ (?:ever\s+)?
            (?<verbs> (?: (?:touch|edit|chang|modify|alter|rewrit|remov|delet|drop|renam)(?:e|ing|ping)? (?:,?\ or\ |,\ |\s+) )+ )
            (?:the\s+)?(?:file\s+)? (?<names> (?: `?[\w./-]+(?:\(\))?`? (?:,\ (?:and\ |or\ )?|\ and\ |\ or\ )? )+ ) (?<possessive>['’]s)?
        | \b(?:leave|keep)\s+ (?<alone> `?[\w./-]+`? ) \s+ (?:alone|untouched|unchanged|as\ it)"
    );
    let mut prohibitions = Vec::new();
    for found in order.captures_iter(text) {
        // "Do not change `calc.py`'s interface" does not protect the file.
        if found.name("possessive").is_some() {
            continue;
        }
        let Some(list) = found.name("names").or(found.name("alone")) else {
            continue;
        };
        let objects = list
            .as_str()
            .split([' ', ','])
            .map(|name| name.trim_end_matches('.').trim_matches(['`', '(', ')']))
            .filter(|name| !name.is_empty());
        let verbs = found.name("verbs").map_or("touch", |verbs| verbs.as_str());
        prohibitions.push(Prohibition {
            verbs: verbs.to_lowercase(),
            objects: objects.map(str::to_owned).collect(),
        });
    }
    prohibitions
}

/// The objects of orders such as "do not edit `config.py`" and "leave `config.py` alone".
pub(super) fn names_not_to_edit(text: &str) -> Vec<String> {
    find_prohibitions(text)
        .into_iter()
        .filter(Prohibition::forbids_editing)
        .flat_map(|prohibition| prohibition.objects)
        .collect()
}

/// The objects of those orders, and of orders such as "do not remove `half`".
pub(super) fn names_not_to_remove(text: &str) -> Vec<String> {
    find_prohibitions(text)
        .into_iter()
        .flat_map(|prohibition| prohibition.objects)
        .collect()
}

/// Whether `line` is an order such as "Do not modify these files:", which names no path itself.
pub(super) fn forbids_changing_what_follows(line: &str) -> bool {
    // The pattern needs an object, and "Do not modify:" has none.
    let order = format!("{} these", line.trim_end_matches([':', '*', '!']));
    !names_not_to_edit(&order).is_empty() && named_paths(line).is_empty()
}

// Bug reports and issue forms

pub(super) fn describes_a_bug(text: &str) -> bool {
    regex!(
        r"(?isx) \b(bug|crash(es|ed)|regression|reproduce|repro|broken|incorrect(ly)?|unexpected(ly)?|wrongly
            | (is|are|gives?|returns?|prints?|a|the)\ wrong\b | ^wrong
            | fails\ (with|when|to|on|for) | does\ ?n[o'’]t\ work | I\ (get|got|see|expected) | fix\ the\ cause)\b
        | (?m:^\W*actual\b)
        | `[^`]*\)`\s+(gives|gave|returns|returned|prints|raises|throws|yields|never)\b .{0,400}? \b(should|ought|expected|instead|supposed)\b"
    )
    .is_match(text)
}

/// Whether the sentence before a transcript says that the transcript shows what happens today.
pub(super) fn introduces_actual_output(sentence: &str) -> bool {
    let phrases = [
        "actual",
        "actually",
        "reproduce",
        "currently",
        "today",
        "instead",
        "but",
        "i get",
        "i got",
        "i see",
        "what happens",
        "output is",
    ];
    contains_phrase(sentence, &phrases)
}

/// Whether the sentence before a transcript says that the transcript shows what should happen.
pub(super) fn introduces_wanted_output(sentence: &str) -> bool {
    let phrases = [
        "expect",
        "expected",
        "expecting",
        "should",
        "must",
        "want",
        "wanted",
        "desired",
        "after the fix",
    ];
    contains_phrase(sentence, &phrases)
}

pub(super) fn starts_with_expected(sentence: &str) -> bool {
    let first_word = identifiers(sentence).next();
    first_word.is_some_and(|word| word.eq_ignore_ascii_case("expected"))
}

/// Whether `heading` is a form's question, such as "Would you like to help?". Its checkboxes are not tasks.
pub(super) fn is_question_to_the_reporter(heading: &str) -> bool {
    let first_words: Vec<&str> = identifiers(heading).take(2).collect();
    let openings = [
        "would you",
        "will you",
        "do you",
        "did you",
        "are you",
        "have you",
        "can you",
        "could you",
    ];
    heading.contains('?') && contains_phrase(&first_words.join(" "), &openings)
}

/// Whether a checkbox is one that a form makes the reporter tick, such as "I have searched the issues".
pub(super) fn is_reporters_confirmation(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let subject = words.next().unwrap_or_default();
    let verb = words.next().unwrap_or_default();
    let verbs = [
        "have",
        "am",
        "use",
        "agree",
        "read",
        "ran",
        "confirm",
        "understand",
        "will",
        "would",
    ];
    matches!(subject, "I" | "I've" | "I’ve" | "I'm" | "I’m")
        && (verb.ends_with("ed") || contains_phrase(verb, &verbs))
}

// Texts that were written for other agents

/// Whether `text` tells an agent to print a signal, rerun checks, commit or tick boxes.
pub(super) fn is_order_to_the_agent(text: &str) -> bool {
    let order = regex!(
        r"(?ix) <promise>
        | ^\W*(when|once|if|after)\b.{0,60}\b(done|finished|complete|completed|pass)\b.{0,20}\b(output|print|say|reply|respond|emit)\b.{0,20}(?-i:DONE|COMPLETE)
        | ^\W*(run|re-?run)\ (the|all)\ (tests?|linters?|checks)\ (after|before)\ (each|every|commit)
        | ^\W*(git\ commit|commit\ (your|the|all|after|each|with|often|changes))\b
        | ^\W*(tick|check\ off|mark)\b.{0,40}\b(box|boxes|checkbox|in\ this\ (file|plan|list))\b"
    );
    // A longer text probably says more than the order.
    text.len() < 300 && order.is_match(text)
}

/// The files that a text such as `PROMPT.md` tells an agent to take its tasks from.
pub(super) fn task_files(text: &str) -> Vec<String> {
    let mentions_tasks = regex!(
        r"(?i)\b(next|highest.priority|most important|each|every|all|one|the) (\w+ )?(task|item|story|stories|thing)s?\b"
    );
    if !mentions_tasks.is_match(text) {
        return Vec::new();
    }
    let name_parts = [
        "prd",
        "plan",
        "task",
        "todo",
        "spec",
        "stories",
        "requirements",
    ];
    // Such texts import a file as `@plan.md`.
    let mut files = named_paths(&text.replace('@', " "));
    files.retain(|name| name.ends_with(".md") || name.ends_with(".json"));
    files.retain(|name| contains_any(name, &name_parts));
    files.sort();
    files
}

// User stories

/// Whether `text` has the form "As a cook, I want…", perhaps after an id. Such a text is work under any heading.
pub(super) fn is_user_story(text: &str) -> bool {
    regex!(r"(?is)^\W*([\w-]+\d\W+)?as an? .{2,120}\bI( want| need| would like|['’]d like)\b")
        .is_match(text)
}

/// Whether `text` begins with a story, perhaps after the label "User story" or "Description".
pub(super) fn starts_with_story(text: &str) -> bool {
    let text = trim_leading_symbols(text).to_lowercase();
    let story = text
        .strip_prefix("user story")
        .or_else(|| text.strip_prefix("description"))
        .unwrap_or(&text);
    trim_leading_symbols(story).starts_with("as a") && contains_story(story)
}

pub(super) fn contains_story(text: &str) -> bool {
    regex!(r"(?i)\bas an? .{2,60} I (want|need|can)").is_match(text)
}

/// Whether `text` introduces the acceptance criteria of a story.
pub(super) fn starts_criteria(text: &str) -> bool {
    let text = trim_leading_symbols(text).to_lowercase();
    text.starts_with("acceptance criteria") || text.starts_with("acceptance scenarios")
}

/// Whether a table with this header cell lists work.
pub(super) fn is_work_column(header: &str) -> bool {
    matches!(
        header.to_lowercase().as_str(),
        "requirement" | "task" | "user story" | "story"
    )
}

// The project's tools

/// Whether `text` asks for the project's failing tests to be fixed. They must then pass before any commit.
pub(crate) fn asks_to_fix_tests(text: &str) -> bool {
    regex!(
        r"(?imx) ^\W*(please\ )? (
            (fix|repair)\ ((the|all|any|our|my|failing|broken|red|unit|\d+)\ )*(tests?|test\ suite)\b
            | (make|get)\ ((the|all|our|my|failing|unit)\ )*(tests?|(test\ )?suite)\ (to\ )?(pass|green)
            | ((the|some|several|a|one|\d+)\ )?tests?\ (is\ |are\ )?(fails?|failing)\b )"
    )
    .is_match(text)
}

/// The name in "a package called `shop`", for the manifest of a new project.
pub(crate) fn package_name(text: &str) -> Option<String> {
    let named = regex!(
        r"(?i)\b(?:package|crate|module|binary)(?: is)?(?: named| called)? `([A-Za-z][\w/.-]*)`"
    );
    named.captures(text).map(|found| found[1].to_owned())
}

/// A pattern that captures the command in "build with `make`".
pub(crate) fn build_command_pattern() -> &'static Regex {
    regex!(r"(?i)\b(?:builds?|built|compiles?)\b[^`\n]{0,12}(?:with|by|:) *`([^`\n]+)`")
}

/// A pattern that captures the command in "run the tests with `make check`".
pub(crate) fn test_command_pattern() -> &'static Regex {
    regex!(r"(?i)\btests?\b[^`\n]{0,16}(?:with|by|command is|:) *`([^`\n]+)`")
}

/// The sentences of `text` that may choose a test runner, one to a line.
pub(crate) fn sentences_choosing_a_runner(text: &str) -> String {
    let mut sentences: Vec<String> = text.lines().flat_map(split_sentences).collect();
    sentences.retain(|sentence| may_choose_a_runner(sentence));
    sentences.join("\n")
}

/// "Test with pytest" chooses a runner. "Parse the output of pytest" only mentions one.
fn may_choose_a_runner(sentence: &str) -> bool {
    let choices = [
        "use",
        "using",
        "with",
        "run",
        "runs",
        "under",
        "framework",
        "runner",
        "stack",
        "test",
        "tests",
        "testing",
    ];
    let hedges = [
        "not",
        "no",
        "never",
        "like",
        "such as",
        "or",
        "e g",
        "for example",
        "parse",
        "parses",
        "output of",
        "optional",
    ];
    // An item such as "Python and pytest" has no verb.
    let is_bare_list = identifiers(sentence).count() <= 4;
    (is_bare_list || contains_phrase(sentence, &choices)) && !contains_phrase(sentence, &hedges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_may_protect_a_file_or_a_name() {
        let text = "Do not touch `config.py`. Leave vendor.js alone. Keep `a.py` short. Never remove `half`.";
        assert_eq!(names_not_to_edit(text), ["config.py", "vendor.js"]);
        assert_eq!(
            names_not_to_remove(text),
            ["config.py", "vendor.js", "half"]
        );
        assert!(names_not_to_edit("Do not change `calc.py`'s interface.").is_empty());
    }

    #[test]
    fn each_cue_tells_its_text_from_a_similar_one() {
        type Cue = fn(&str) -> bool;
        let table: [(Cue, &str, &str); 12] = [
            (
                forbids_changing_what_follows,
                "Do not modify:",
                "Do not modify a.py:",
            ),
            (
                describes_a_bug,
                "`f(1)` gives 2 but should give 3",
                "`f(1)` should give 3",
            ),
            (
                introduces_actual_output,
                "Today I get:",
                "The button shows:",
            ),
            (introduces_wanted_output, "It should print:", "It prints:"),
            (
                is_question_to_the_reporter,
                "Would you help?",
                "What would you add?",
            ),
            (
                is_reporters_confirmation,
                "I searched the issues",
                "I want a search",
            ),
            (
                is_order_to_the_agent,
                "When done, print DONE",
                "When done, print the total",
            ),
            (
                is_user_story,
                "US-1: As a cook, I want lists",
                "As a rule, lists are sorted",
            ),
            (
                starts_with_story,
                "**Description:** As a cook I need lists",
                "Say: as a cook I need lists",
            ),
            (
                asks_to_fix_tests,
                "Please fix the failing tests",
                "Fix the parser and add tests",
            ),
            (
                may_choose_a_runner,
                "Write the tests with pytest",
                "Parse the output of pytest",
            ),
            (
                may_choose_a_runner,
                "Python and pytest",
                "The idea comes from the pytest docs",
            ),
        ];
        for (cue, matching, similar) in table {
            assert!(cue(matching), "{matching}");
            assert!(!cue(similar), "{similar}");
        }
    }

    #[test]
    fn a_prompt_file_points_to_its_task_files() {
        let table: [(&str, &[&str]); 2] = [
            (
                "Do the next task of @PLAN.md and prd.json. See README.md.",
                &["PLAN.md", "prd.json"],
            ),
            ("Write PLAN.md.", &[]),
        ];
        for (text, expected) in table {
            assert_eq!(task_files(text), expected, "{text}");
        }
    }
}
