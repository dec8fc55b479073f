//! Lists of paths under a heading that Ralph does not know. They may be files that must not change.

use super::clauses::item_text;
use super::cues;
use super::directives::is_a_path;
use super::markdown::{Part, Section};

/// The path that an item begins with.
fn path_of(item: &str) -> Option<String> {
    let first = match item.strip_prefix('`') {
        Some(rest) => rest.split('`').next()?,
        None => item
            .split_whitespace()
            .next()?
            .trim_end_matches([',', ':', ';']),
    };
    is_a_path(first).then(|| first.to_owned())
}

/// The paths of the items among `paragraphs`. None, unless each item begins with one.
pub(super) fn listed(paragraphs: &[String]) -> Vec<String> {
    let items = paragraphs.iter().filter_map(|text| item_text(text));
    let paths: Option<Vec<String>> = items.map(path_of).collect();
    paths.unwrap_or_default()
}

/// The paths that end an order such as "Do not modify", which stands above their list.
pub(super) fn under_an_order(sections: &[Section]) -> Vec<String> {
    let mut paths = Vec::new();
    for section in sections {
        let mut lead = section.heading.as_str();
        for part in &section.parts {
            match part {
                Part::Prose(text) if text.trim_end_matches('*').ends_with(':') => lead = text,
                Part::Item { words, .. } if cues::forbids_changing_what_follows(lead) => {
                    paths.extend(path_of(words))
                }
                _ => {}
            }
        }
    }
    paths
}
