//! What a heading says about the text beneath it. The known headings are listed in `headings.txt`.

use std::sync::LazyLock;

use globset::{Glob, GlobSet, GlobSetBuilder};
use strum::EnumString;

use crate::text::regex;

/// Limits suffix patterns: `*stack` matches "Tech stack", but not a whole sentence that ends in "stack".
const MAX_WORDS_FOR_SUFFIX: usize = 3;

static KNOWN_HEADINGS: LazyLock<KnownHeadings> =
    LazyLock::new(|| KnownHeadings::parse(include_str!("headings.txt")));

/// What a section is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Topic {
    Requirements,
    Constraints,
    /// Non-goals, and what is out of scope.
    Exclusions,
    /// Later ideas and open questions.
    Later,
    Examples,
    /// The list "May change".
    MayChange,
    /// The list "Do not touch".
    Protected,
    /// Glossaries, references and the like.
    Context,
    /// An overview or a background. It is work only if nothing else says what is wanted.
    Introduction,
    /// Chores for an agent, such as committing. Ralph does those itself.
    Orders,
    /// The part of an issue form that describes the bug.
    Fault,
    /// The part of an issue form that says what should happen.
    Expected,
    Other,
}

/// What a row of `headings.txt` means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Topic(Topic),
    /// "System requirements": requirements, unless another section lists the work.
    Platform,
    /// "Stack" or "Rules": constraints, unless they stand among the requirements.
    Conventions,
}

impl Topic {
    /// The topic of a section, from its heading and the topic of the section around it.
    pub(super) fn from_heading(heading: &str, parent: Self) -> Self {
        // "Story 2: Future dates" is a story, whatever words follow the number.
        let is_numbered = is_numbered_work(heading);
        let names_requirement = heading.to_lowercase().contains("requirement");
        let meaning = if is_numbered && !names_requirement {
            None
        } else if is_story_heading(heading) {
            Some(Meaning::Topic(Self::Requirements))
        } else {
            KNOWN_HEADINGS.find(heading)
        };
        let own = match meaning {
            Some(Meaning::Topic(topic)) => topic,
            Some(Meaning::Platform) => Self::Requirements,
            Some(Meaning::Conventions) if parent == Self::Requirements => parent,
            Some(Meaning::Conventions) => Self::Constraints,
            None => Self::Other,
        };
        match (own, parent) {
            (Self::MayChange | Self::Protected | Self::Exclusions | Self::Later, _) => own,
            (_, Self::Exclusions | Self::Later) => parent,
            (Self::Introduction | Self::Fault | Self::Expected, Self::Requirements) => parent,
            (Self::Other, Self::Introduction) if is_numbered => Self::Other,
            (Self::Other, _) => parent,
            _ => own,
        }
    }

    /// Whether a story or a list in such a section can supply requirements.
    pub(super) fn may_hold_work(self) -> bool {
        matches!(self, Self::Other | Self::Requirements)
    }

    /// Whether a transcript in such a section is meant as an example.
    pub(super) fn declares_examples(self) -> bool {
        matches!(self, Self::Requirements | Self::Examples | Self::Expected)
    }

    /// Whether such a section limits the work.
    pub(super) fn limits_work(self) -> bool {
        matches!(
            self,
            Self::Constraints | Self::Exclusions | Self::MayChange | Self::Protected
        )
    }
}

/// Whether `heading` is "System requirements" or the like.
pub(super) fn is_platform_heading(heading: &str) -> bool {
    KNOWN_HEADINGS.find(heading) == Some(Meaning::Platform)
}

/// Whether the requirements under `heading` are to be taken out of the project, as in a change of OpenSpec.
pub(super) fn is_removal_heading(heading: &str) -> bool {
    normalize(heading) == "removed requirements"
}

/// Whether `heading` names one story or task, as "US-001: Pin a note", "Task 3" and "Requirement: Export" do.
pub(super) fn is_story_heading(heading: &str) -> bool {
    regex!(r"^\W*(?:[\d.]+\s+)?(?:[A-Z]{1,5}[-0]\d+|(?i:user story|story|task|requirement|feature|要件|需求|요구사항)\s*#?\d+|(?i:requirement):\s*\S)").is_match(heading)
}

/// Whether `heading` names a story, or a stage of a plan such as "Phase 2".
pub(super) fn is_numbered_work(heading: &str) -> bool {
    let stage = regex!(
        r"(?i)^\W*(phase|step|milestone|stage|part|sprint|fase|étape|schritt|этап|フェーズ|阶段)\s*\d"
    );
    is_story_heading(heading) || stage.is_match(heading)
}

/// The first top-level heading is the title, unless it is plainly the name of a section.
pub(super) fn can_be_title(heading: &str) -> bool {
    !matches!(
        normalize(heading).as_str(),
        "requirements" | "functional requirements" | "constraints" | "examples"
    )
}

/// The words of `heading` in lower case, without numbers, emoji, punctuation or remarks in brackets.
fn normalize(heading: &str) -> String {
    let lower_case = regex!(r"\(.*?\)|（.*?）")
        .replace_all(heading, " ")
        .to_lowercase();
    let words: Vec<&str> = lower_case
        .split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    words.join(" ")
}

/// The patterns of `headings.txt`, in its order.
struct KnownHeadings {
    globs: GlobSet,
    /// One rule for each glob.
    rules: Vec<Rule>,
}

struct Rule {
    meaning: Meaning,
    max_words: usize,
}

impl KnownHeadings {
    fn parse(table: &str) -> Self {
        let mut globs = GlobSetBuilder::new();
        let mut rules = Vec::new();
        let mut add = |glob: &str, meaning, max_words| {
            globs.add(Glob::new(glob).expect("headings.txt has valid globs"));
            rules.push(Rule { meaning, max_words });
        };
        let rows = table.lines().filter(|line| !line.starts_with('#'));
        for (name, patterns) in rows.filter_map(|row| row.split_once(": ")) {
            let meaning = match name {
                "platform" => Meaning::Platform,
                "conventions" => Meaning::Conventions,
                _ => Meaning::Topic(name.parse().expect("headings.txt names known topics")),
            };
            for pattern in patterns.split(", ") {
                match pattern.strip_prefix('*') {
                    Some(suffix) if !suffix.ends_with('*') => {
                        add(suffix, meaning, MAX_WORDS_FOR_SUFFIX);
                        add(&format!("* {suffix}"), meaning, MAX_WORDS_FOR_SUFFIX);
                    }
                    _ => add(pattern, meaning, usize::MAX),
                }
            }
        }
        Self {
            globs: globs.build().expect("headings.txt has valid globs"),
            rules,
        }
    }

    /// The meaning of the first pattern that matches `heading`.
    fn find(&self, heading: &str) -> Option<Meaning> {
        let words = normalize(heading);
        let word_count = words.split(' ').count();
        let mut fitting = self
            .globs
            .matches(&words)
            .into_iter()
            .map(|index| &self.rules[index]);
        let rule = fitting.find(|rule| word_count <= rule.max_words)?;
        Some(rule.meaning)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_gives_its_topic() {
        let table = [
            ("2. Functional Requirements (v1)", Topic::Requirements),
            ("機能要件", Topic::Requirements),
            ("System requirements", Topic::Requirements),
            ("Non-requirements", Topic::Exclusions),
            ("Don't touch", Topic::Protected),
            ("Future ideas", Topic::Later),
            ("Stack", Topic::Constraints),
            ("🧰 Tech stack", Topic::Constraints),
            ("Haystack", Topic::Other),
            ("Push it on the stack", Topic::Other),
            ("Story 2: Future work", Topic::Other),
            ("Requirement: API version", Topic::Requirements),
            ("RENAMED Requirements", Topic::Context),
            ("Steps to reproduce", Topic::Fault),
            ("", Topic::Other),
        ];
        for (heading, expected) in table {
            assert_eq!(
                Topic::from_heading(heading, Topic::Other),
                expected,
                "{heading}"
            );
        }
    }

    #[test]
    fn the_section_around_a_heading_may_decide_its_topic() {
        let table = [
            ("Export", Topic::Requirements, Topic::Requirements),
            ("Rules", Topic::Requirements, Topic::Requirements),
            ("Overview", Topic::Requirements, Topic::Requirements),
            ("Constraints", Topic::Requirements, Topic::Constraints),
            ("Requirements", Topic::Later, Topic::Later),
            ("Do not touch", Topic::Later, Topic::Protected),
            ("Export", Topic::Introduction, Topic::Introduction),
            ("Phase 1", Topic::Introduction, Topic::Other),
        ];
        for (heading, parent, expected) in table {
            assert_eq!(Topic::from_heading(heading, parent), expected, "{heading}");
        }
    }
}
