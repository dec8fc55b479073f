//! What a heading says about the text beneath it. The headings themselves are in `headings.txt`.

use crate::text::regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Requirements,
    Constraints,
    Exclusions,
    /// Later ideas and open questions.
    Later,
    Examples,
    MayChange,
    Protected,
    /// Glossaries, references and the like: never work.
    Context,
    /// Context too, unless nothing else says what is wanted.
    Introduction,
    /// Chores for an agent. Here those belong to the harness.
    Orders,
    /// The parts of an issue form.
    Fault,
    Expected,
    Other,
}

/// Without numbers, pictures, signs and a remark in brackets.
fn plain(heading: &str) -> String {
    let lower = regex!(r"\(.*?\)|（.*?）")
        .replace_all(heading, " ")
        .to_lowercase();
    lower
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn listed(words: &str) -> Option<&'static str> {
    let fits = |pattern: &str| match (
        pattern.starts_with('*'),
        pattern.ends_with('*'),
        pattern.trim_matches('*'),
    ) {
        (true, true, core) => words.contains(core),
        (true, false, core) => {
            words == core || words.ends_with(&format!(" {core}")) && words.split(' ').count() <= 3
        }
        (false, true, core) => words.starts_with(core),
        (false, false, core) => words == core,
    };
    let rows = include_str!("headings.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| row.split_once(": "))
        .find(|(_, patterns)| patterns.split(", ").any(fits))
        .map(|(name, _)| name)
}

impl Topic {
    pub(super) fn of(heading: &str, parent: Self) -> Self {
        // "Story 2: Future dates" is about its story, whatever words follow the number.
        let name = if is_numbered_work(heading) && !heading.to_lowercase().contains("requirement") {
            None
        } else {
            listed(&plain(heading))
        };
        match name.unwrap_or_default() {
            "may-change" => Self::MayChange,
            "protected" => Self::Protected,
            "exclusions" => Self::Exclusions,
            "later" => Self::Later,
            _ if matches!(parent, Self::Exclusions | Self::Later) => parent,
            "requirements" | "platform" => Self::Requirements,
            "constraints" => Self::Constraints,
            "examples" => Self::Examples,
            "context" => Self::Context,
            "orders" => Self::Orders,
            _ if parent == Self::Requirements => parent,
            "introduction" => Self::Introduction,
            "fault" => Self::Fault,
            "expected" => Self::Expected,
            "conventions" => Self::Constraints,
            _ if parent == Self::Introduction && is_numbered_work(heading) => Self::Other,
            _ => parent,
        }
    }
}

pub(super) fn is_about_the_platform(heading: &str) -> bool {
    listed(&plain(heading)) == Some("platform")
}

/// A heading such as "US-001: Pin a note", "Task 3" or "Requirement: Export": all that is under it is one requirement.
pub(super) fn is_story(heading: &str) -> bool {
    regex!(r"^\W*(?:[\d.]+\s+)?(?:[A-Z]{1,5}[-0]\d+|(?i:user story|story|task|requirement|feature|要件|需求|요구사항)\s*#?\d+|(?i:requirement):\s*\S)").is_match(heading)
}

pub(super) fn is_numbered_work(heading: &str) -> bool {
    is_story(heading)
        || regex!(r"(?i)^\W*(phase|step|milestone|stage|part|sprint|fase|étape|schritt|этап|フェーズ|阶段)\s*\d")
            .is_match(heading)
}

/// The first top-level heading is the title, unless it is plainly a section's name.
pub(super) fn can_be_title(heading: &str) -> bool {
    ![
        "requirements",
        "functional requirements",
        "constraints",
        "examples",
    ]
    .contains(&plain(heading).as_str())
}
