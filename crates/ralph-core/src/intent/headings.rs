//! What a heading says about the text beneath it.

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
    Other,
}

impl Topic {
    pub(super) fn of(heading: &str, parent: Self) -> Self {
        let lower = heading.to_lowercase().replace(['-', '_'], " ");
        let words = lower.trim_matches(|c: char| !c.is_alphabetic());
        match words {
            "may change" => Self::MayChange,
            "do not touch" | "don't touch" | "don’t touch" => Self::Protected,
            _ if regex!(r"non ?goals?|out of scope|not in scope|exclusions?|^excluded|won.t (do|have)|^not (doing|included)|non requirements").is_match(words) => Self::Exclusions,
            _ if regex!(r"^(future|later|backlog|someday|stretch)\b|\bfuture (work|ideas|enhancements)|open questions|^questions$|nice to haves?").is_match(words) => Self::Later,
            _ if matches!(parent, Self::Exclusions | Self::Later) => parent,
            _ if words.contains("requirement") => Self::Requirements,
            _ if words.contains("constraint") => Self::Constraints,
            _ if regex!(r"^(\w+ )?examples$").is_match(words) => Self::Examples,
            _ if parent == Self::Other && regex!(r"^(\w+ )?(stack|rules|conventions|guidelines)$").is_match(words) => Self::Constraints,
            _ => parent,
        }
    }
}

/// The first top-level heading is the title, unless it is plainly a section's name.
pub(super) fn can_be_title(heading: &str) -> bool {
    !regex!(r"(?i)^\W*((functional )?requirements|constraints|examples)\W*$").is_match(heading)
}

/// Orders about signals, ticks and commits were written for other agents. Here those belong to the harness.
pub(super) fn is_order_to_the_agent(text: &str) -> bool {
    text.len() < 300
        && regex!(
            r"(?ix)<promise>
            | ^\W*(when|once|if|after)\b.{0,60}\b(done|finished|complete|completed|pass)\b.{0,20}\b(output|print|say|reply|respond|emit)\b.{0,20}(?-i:DONE|COMPLETE)
            | ^\W*(git\ commit|commit\ (your|the|all|after|each|with|often|changes))\b
            | ^\W*(tick|check\ off|mark)\b.{0,40}\b(box|boxes|checkbox|in\ this\ (file|plan|list))\b"
        )
        .is_match(text)
}
