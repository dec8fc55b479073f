//! An action and a tree in; a candidate tree, or the reason why not, out.

mod line_ends;
mod loss;
mod merge;
mod place;
mod scaffold;
mod search;
mod stray_tests;
mod test_file;
mod transport;

pub(crate) use loss::{Seen, replace_whole};
use merge::merge;
pub(crate) use place::{Mode, Target};
pub(crate) use scaffold::with_scaffold;
pub(crate) use search::replace_text;
pub(crate) use test_file::{with_rewritten_tests, with_test, without_tests};
pub(crate) use transport::leak;

fn indent_of(text: &str) -> &str {
    let line = text
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

/// `text` with the indentation `from` changed to `to`.
fn reindent(text: &str, from: &str, to: &str) -> String {
    if from == to {
        return text.to_owned();
    }
    let moved = |line: &str| match line.strip_prefix(from) {
        Some(rest) if !line.trim().is_empty() => format!("{to}{rest}"),
        _ => line.to_owned(),
    };
    text.split_inclusive('\n').map(moved).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ralph_guard::Reply;

    use super::{Mode, Seen, Target};

    proptest! {
        #![proptest_config(crate::seeded(7))]

        /// The reply changes one line, and shows any part of the file around it, in any form.
        #[test]
        fn lines_outside_the_target_are_unchanged_or_the_reply_is_refused(
            path in prop::sample::select(vec!["a.yaml", "a.ini", "a.md", "a.sql", "Makefile", "a.py", "a.js", "a.sh"]),
            lines in prop::collection::vec(("[a-z]{6}", "\r?\n", any::<bool>()), 3..14),
            target: prop::sample::Index,
            aside in prop::sample::select(vec!["", "# ...\n", "// Rest wie oben\n", "(and so on)\n", "...\n"]),
            form in 0..4,
        ) {
            let at = target.index(lines.len());
            let line = |number: usize, value: u32| format!("{}_{number}={value}", lines[number].0);
            let file = |value| (0..lines.len()).map(|n| line(n, if n == at { value } else { 1 }) + &lines[n].1).collect::<String>();
            let part: String = (0..lines.len()).filter(|n| *n == at || lines[*n].2).map(|n| line(n, if n == at { 2 } else { 1 }) + "\n").collect();
            let reply = match form {
                0 => format!("{path}\n```\n{part}{aside}```\n"),
                1 => part + aside,
                2 => format!("<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE\n", line(at, 1), line(at, 2)),
                _ => format!("```diff\n@@ -90,4 +3,7 @@\n-{}\n+{}\n```\n", line(at, 1), line(at, 2)),
            };
            let (_folder, tree) = crate::workspace::tree_of(&[(path, &file(1))]);
            let target = Target { tree: &tree, file: path, mode: Mode::Whole, others: &[], hint: "Set it to 2.", seen: &Seen::default() };
            let changed = match form {
                1 => super::replace_whole(path, &file(1), &reply, &Seen::default()),
                _ => target.change(&Reply::read(&reply).actions[0], &[]).map(|change| change.unwrap().1),
            };
            match changed {
                Ok(text) => {
                    let right = file(2);
                    // An aside that stands for nothing is only an addition.
                    let kept: String = text.split_inclusive('\n').filter(|line| line.contains('=')).collect();
                    prop_assert_eq!(kept, right);
                }
                Err(_) => prop_assert!(form < 2),
            }
        }
    }
}
