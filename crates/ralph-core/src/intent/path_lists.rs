//! Lists of paths under a heading that Ralph does not know. They may be files that must not change.

use super::clauses::item_text;
use super::cues;
use super::directives::is_a_path;
use super::markdown::{Part, Section};
use crate::text::regex;

/// The paths that a line begins with, and the rest of it.
fn leading_paths(line: &str) -> (Vec<String>, &str) {
    let word = regex!(
        r"^(?:\*\*)?\[?(?:`(?<code>[^`]+)`|(?<plain>[\w./*-]*[\w/]))(?:\]\([^)]*\))?(?:\*\*)?[,;\s]*"
    );
    let mut rest = item_text(line).unwrap_or(line).trim();
    let mut paths = Vec::new();
    while let Some(found) = word.captures(rest)
        && let Some(path) = found.name("code").or(found.name("plain"))
        && is_a_path(path.as_str())
    {
        paths.push(path.as_str().to_owned());
        rest = &rest[found.get_match().end()..];
    }
    (paths, rest)
}

/// The paths of the items among `paragraphs`. None, if an item says more than that: it may be a rule for changing the file.
pub(super) fn listed(paragraphs: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for item in paragraphs.iter().filter(|text| item_text(text).is_some()) {
        let (paths, rest) = leading_paths(item);
        if paths.is_empty() || !rest.is_empty() && !rest.starts_with('(') {
            return Vec::new();
        }
        all.extend(paths);
    }
    all
}

/// The paths in a list that an order such as "Do not modify these files" leads into.
pub(super) fn under_an_order(sections: &[Section]) -> Vec<String> {
    let mut all = Vec::new();
    for section in sections {
        let mut is_ordered = cues::forbids_changing_what_follows(&section.heading);
        let lines = section
            .parts
            .iter()
            .filter_map(Part::written)
            .flat_map(str::lines);
        for line in lines
            .map(str::trim)
            .filter(|line| line.contains(char::is_alphanumeric))
        {
            let (paths, rest) = leading_paths(line);
            if paths.is_empty() && line.trim_end_matches('*').ends_with(':') {
                is_ordered = cues::forbids_changing_what_follows(line);
            } else if paths.is_empty() && item_text(line).is_none() && !all.is_empty() {
                is_ordered = false;
            } else if is_ordered && !rest.starts_with(char::is_alphabetic) {
                all.extend(paths);
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::Intent;

    #[test]
    fn an_order_protects_its_list_however_that_is_spelled_and_no_later_one() {
        let table = [
            "## Do not modify\n\n- **a.py**\n- [b.py](b.py): shared",
            "## DO NOT EDIT THESE FILES!\n\n1. `a.py`, `b.py` - shared\n2. the tests",
            "## Do not modify\n\n```\na.py\nb.py\n```",
            "## Constraints\n\nDo not modify the following files:\n\n- a.py\n- b.py",
            "## Constraints\n\n- Do not modify:\n  - `a.py`\n  - `b.py`\n- `c.py` uses no imports.",
            "## Rules\n\nDo not modify:\n\n- a.py\n- b.py\n\nLook at these.\n\n- `c.py`",
        ];
        for section in table {
            let text = format!("## Requirements\n\n- Add it.\n\n{section}\n");
            let intent = Intent::parse(&[("intent.md".to_owned(), text)]).unwrap();
            assert_eq!(intent.protected, ["a.py", "b.py"], "{section}");
        }
    }

    #[test]
    fn a_sentence_about_a_file_is_no_list_of_paths() {
        for item in [
            "- `calc.py` must stay free of imports.",
            "- `calc.py`: keep it pure",
        ] {
            assert!(super::listed(&[item.to_owned()]).is_empty(), "{item}");
        }
    }
}
