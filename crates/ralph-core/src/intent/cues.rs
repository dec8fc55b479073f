//! Every pattern over English prose. A cue is a guess: it may shape a prompt or add a protection.
//! None grants a verdict or a permit, so a text in another language loses nothing but a hint.

use crate::text::{identifiers, regex};

fn has_any(text: &str, phrases: &[&str]) -> bool {
    let words = identifiers(text)
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase();
    phrases
        .iter()
        .any(|phrase| format!(" {words} ").contains(&format!(" {phrase} ")))
}

/// The files or names after a "do not", with the verbs that it forbids.
fn forbidden(text: &str) -> Vec<(String, Vec<String>)> {
    let order = regex!(
        r"(?ix) (?: \b(?:not|never|without) | n['’]t ) \s+ (?:ever\s+)?
            (?<verbs> (?: (?:touch|edit|chang|modify|alter|rewrit|remov|delet|drop|renam)(?:e|ing|ping)? (?:,?\ or\ |,\ |\s+) )+ )
            (?:the\s+)?(?:file\s+)? (?<names> (?: `?[\w./-]+(?:\(\))?`? (?:,\ (?:and\ |or\ )?|\ and\ |\ or\ )? )+ ) (?<rest>['’]s)?
        | \b(?:leave|keep)\s+ (?<alone> `?[\w./-]+`? ) \s+ (?:alone|untouched|unchanged|as\ it)"
    );
    let in_order = |found: regex::Captures| {
        // In "`calc.py`'s interface" the file is not the object.
        let names = found
            .name("names")
            .or(found.name("alone"))
            .filter(|_| found.name("rest").is_none())?;
        let names = names
            .as_str()
            .split([' ', ','])
            .map(|name| name.trim_end_matches('.').trim_matches(['`', '(', ')']));
        let verbs = found.name("verbs").map_or("touch", |verbs| verbs.as_str());
        Some((
            verbs.to_lowercase(),
            names
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
        ))
    };
    order.captures_iter(text).filter_map(in_order).collect()
}

/// The objects of "do not edit `config.py`" and "leave `config.py` alone".
pub(super) fn left_alone(text: &str) -> Vec<String> {
    let edits = |verbs: &str| {
        ["touch", "edit", "chang", "modify", "alter", "rewrit"]
            .iter()
            .any(|verb| verbs.contains(verb))
    };
    forbidden(text)
        .into_iter()
        .filter(|(verbs, _)| edits(verbs))
        .flat_map(|(_, names)| names)
        .collect()
}

/// Whether `lead`, such as "Do not modify these files:", is such an order and names no path itself.
pub(super) fn forbids_changing_what_follows(lead: &str) -> bool {
    let order = format!("{} these", lead.trim_end_matches([':', '*', '!']));
    !left_alone(&order).is_empty() && super::named_paths(lead).is_empty()
}

/// The objects of any such order, "do not remove `half`" among them.
pub(super) fn not_to_be_removed(text: &str) -> Vec<String> {
    forbidden(text)
        .into_iter()
        .flat_map(|(_, names)| names)
        .collect()
}

/// The project's failing tests must then pass before anything is committed.
pub(crate) fn asks_to_fix_tests(text: &str) -> bool {
    regex!(
        r"(?imx) ^\W*(please\ )? (
            (fix|repair)\ ((the|all|any|our|my|failing|broken|red|unit|\d+)\ )*(tests?|test\ suite)\b
            | (make|get)\ ((the|all|our|my|failing|unit)\ )*(tests?|(test\ )?suite)\ (to\ )?(pass|green)
            | ((the|some|several|a|one|\d+)\ )?tests?\ (is\ |are\ )?(fails?|failing)\b )"
    )
    .is_match(text)
}

pub(super) fn tells_of_a_fault(text: &str) -> bool {
    regex!(
        r"(?isx) \b(bug|crash(es|ed)|regression|reproduce|repro|broken|incorrect(ly)?|unexpected(ly)?|wrongly
            | (is|are|gives?|returns?|prints?|a|the)\ wrong\b | ^wrong
            | fails\ (with|when|to|on|for) | does\ ?n[o'’]t\ work | I\ (get|got|see|expected) | fix\ the\ cause)\b
        | (?m:^\W*actual\b)
        | `[^`]*\)`\s+(gives|gave|returns|returned|prints|raises|throws|yields|never)\b .{0,400}? \b(should|ought|expected|instead|supposed)\b"
    )
    .is_match(text)
}

/// Of the sentence before a transcript.
pub(super) fn introduces_today(lead: &str) -> bool {
    let words = [
        "actual",
        "actually",
        "reproduce",
        "currently",
        "today",
        "instead",
        "but",
    ];
    has_any(lead, &words)
        || has_any(
            lead,
            &["i get", "i got", "i see", "what happens", "output is"],
        )
}

pub(super) fn introduces_a_wish(lead: &str) -> bool {
    has_any(
        lead,
        &[
            "expect",
            "expected",
            "expecting",
            "should",
            "must",
            "want",
            "wanted",
            "desired",
            "after the fix",
        ],
    )
}

pub(super) fn is_expected_label(lead: &str) -> bool {
    identifiers(lead)
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case("expected"))
}

/// Orders about signals, ticks and commits were written for other agents.
pub(super) fn is_order_to_the_agent(text: &str) -> bool {
    let order = regex!(
        r"(?ix) <promise>
        | ^\W*(when|once|if|after)\b.{0,60}\b(done|finished|complete|completed|pass)\b.{0,20}\b(output|print|say|reply|respond|emit)\b.{0,20}(?-i:DONE|COMPLETE)
        | ^\W*(run|re-?run)\ (the|all)\ (tests?|linters?|checks)\ (after|before)\ (each|every|commit)
        | ^\W*(git\ commit|commit\ (your|the|all|after|each|with|often|changes))\b
        | ^\W*(tick|check\ off|mark)\b.{0,40}\b(box|boxes|checkbox|in\ this\ (file|plan|list))\b"
    );
    text.len() < 300 && order.is_match(text)
}

/// "As a cook, I want…" is work by its form, under whatever heading.
pub(super) fn tells_a_story(text: &str) -> bool {
    regex!(r"(?is)^\W*([\w-]+\d\W+)?as an? .{2,120}\bI( want| need| would like|['’]d like)\b")
        .is_match(text)
}

/// Boxes under "Would you like to help?" are answers, and no tasks.
pub(super) fn asks_the_writer(heading: &str) -> bool {
    let start = identifiers(heading).take(2).collect::<Vec<_>>().join(" ");
    let questions = [
        "would you",
        "will you",
        "do you",
        "did you",
        "are you",
        "have you",
        "can you",
        "could you",
    ];
    heading.contains('?') && has_any(&start, &questions)
}

/// A box that a form has its reporter tick.
pub(super) fn is_a_pledge(words: &str) -> bool {
    let mut parts = words.split_whitespace();
    let is_first_person = parts
        .next()
        .is_some_and(|word| ["I", "I've", "I’ve", "I'm", "I’m"].contains(&word));
    let verb = parts.next().unwrap_or_default();
    let pledges = [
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
    is_first_person && (verb.ends_with("ed") || has_any(verb, &pledges))
}

/// The files that a text such as `PROMPT.md` tells an agent to take its tasks from.
pub(super) fn task_files(text: &str) -> Vec<String> {
    let hands_on = regex!(
        r"(?i)\b(next|highest.priority|most important|each|every|all|one|the) (\w+ )?(task|item|story|stories|thing)s?\b"
    );
    if !hands_on.is_match(text) {
        return Vec::new();
    }
    let kinds = [
        "prd",
        "plan",
        "task",
        "todo",
        "spec",
        "stories",
        "requirements",
    ];
    let mut files = super::named_paths(&text.replace('@', " "));
    files.retain(|name| name.ends_with(".md") || name.ends_with(".json"));
    files.retain(|name| kinds.iter().any(|kind| name.to_lowercase().contains(kind)));
    files.sort();
    files
}

/// The name for a new project's manifest.
pub(crate) fn package_name(text: &str) -> Option<String> {
    let named = regex!(
        r"(?i)\b(?:package|crate|module|binary)(?: is)?(?: named| called)? `([A-Za-z][\w/.-]*)`"
    );
    named.captures(text).map(|found| found[1].to_owned())
}

/// The command in "build with `make`". It adds a check.
pub(crate) fn build_command() -> &'static regex::Regex {
    regex!(r"(?i)\b(?:builds?|built|compiles?)\b[^`\n]{0,12}(?:with|by|:) *`([^`\n]+)`")
}

/// The command in "run the tests with `make check`".
pub(crate) fn test_command() -> &'static regex::Regex {
    regex!(r"(?i)\btests?\b[^`\n]{0,16}(?:with|by|command is|:) *`([^`\n]+)`")
}

/// The sentences that may choose a test runner. One that is only mentioned is not demanded.
pub(crate) fn runner_wishes(demands: &str) -> String {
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
    let chooses = |clause: &String| {
        (has_any(clause, &choices) || identifiers(clause).count() <= 4) && !has_any(clause, &hedges)
    };
    demands
        .lines()
        .flat_map(super::clauses)
        .filter(chooses)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A story may stand behind a label.
pub(super) fn opens_a_story(text: &str) -> bool {
    let text = text
        .trim_start_matches(|sign: char| !sign.is_alphanumeric())
        .to_lowercase();
    let rest = ["user story", "description"]
        .iter()
        .find_map(|label| text.strip_prefix(label))
        .unwrap_or(&text);
    rest.trim_start_matches(|sign: char| !sign.is_alphanumeric())
        .starts_with("as a")
        && holds_a_story(rest)
}

pub(super) fn holds_a_story(text: &str) -> bool {
    regex!(r"(?i)\bas an? .{2,60} I (want|need|can)").is_match(text)
}

pub(super) fn heads_criteria(text: &str) -> bool {
    let text = text
        .trim_start_matches(|sign: char| !sign.is_alphanumeric())
        .to_lowercase();
    text.starts_with("acceptance criteria") || text.starts_with("acceptance scenarios")
}

pub(super) fn names_a_column_of_work(cell: &str) -> bool {
    ["requirement", "task", "user story", "story"].contains(&cell.trim().to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_may_protect_a_file_or_a_name() {
        let text = "Do not touch `config.py`. Leave vendor.js alone. Keep `a.py` short. Never remove `half`.";
        assert_eq!(left_alone(text), ["config.py", "vendor.js"]);
        assert_eq!(not_to_be_removed(text), ["config.py", "vendor.js", "half"]);
        assert!(left_alone("Do not change `calc.py`'s interface.").is_empty());
    }
}
