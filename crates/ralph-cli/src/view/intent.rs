//! Shows what Ralph has read from the intent, so that the user can see a misreading early.

use ralph_core::{IntentSummary, one_line, plural};

use crate::terminal::{Tone, paint};

/// Lists at most `max_items` requirements, and at most as many remarks.
pub(crate) fn describe_intent(intent: &IntentSummary, max_items: usize) -> String {
    let counts = [
        plural(intent.requirements.len(), "requirement"),
        plural(intent.constraints.len(), "constraint"),
        plural(intent.examples, "example"),
    ];
    let title = paint(Tone::Strong, &intent.title);
    let mut lines = vec![format!("{title}: {}", counts.join(", "))];
    for (number, (text, example_count)) in (1..).zip(&intent.requirements).take(max_items) {
        let examples = match example_count {
            0 => "no example".to_owned(),
            count => plural(*count, "example"),
        };
        let examples = paint(Tone::Faint, &format!("({examples})"));
        lines.push(format!("  {number}. {} {examples}", one_line(text, 100)));
    }
    let unlisted = intent.requirements.len().saturating_sub(max_items);
    if unlisted > 0 {
        lines.push(format!("  and {unlisted} more; `ralph check` lists them"));
    }
    for remark in intent.remarks.iter().take(max_items) {
        lines.push(paint(Tone::Faint, &format!("  {remark}")));
    }
    if intent.remarks.len() > max_items {
        let more = plural(intent.remarks.len() - max_items, "more remark");
        lines.push(paint(
            Tone::Faint,
            &format!("  and {more}; `ralph check` lists them"),
        ));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_requirements_is_cut() {
        let intent = IntentSummary {
            title: "Clock".into(),
            requirements: vec![
                ("It ticks.".into(), 2),
                ("It rings.".into(), 0),
                ("It glows.".into(), 0),
            ],
            constraints: Vec::new(),
            examples: 2,
            remarks: vec!["Protects `gears.py`".into()],
        };
        let text = describe_intent(&intent, 2);
        insta::assert_snapshot!(console::strip_ansi_codes(&text), @r"
        Clock: 3 requirements, 0 constraints, 2 examples
          1. It ticks. (2 examples)
          2. It rings. (no example)
          and 1 more; `ralph check` lists them
          Protects `gears.py`
        ");
    }
}
