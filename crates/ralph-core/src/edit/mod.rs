//! Applies a model's edit to a file, or says why it cannot. Every `String` error here goes to the
//! model.
//!
//! - The tool `edit` uses [`replace_text`], and the tool `write` uses [`replace_whole_file`].
//! - For a model without tools, [`Target`] applies each block, search block and hunk of a reply.

mod indent;
mod leaks;
mod line_ends;
mod loss;
mod merge;
mod scaffold;
mod search;
mod seen;
mod stray_tests;
mod target;
mod test_file;

pub(crate) use leaks::find_leak;
pub(crate) use loss::replace_whole_file;
pub(crate) use scaffold::with_scaffold;
pub(crate) use search::replace_text;
pub(crate) use seen::SeenLines;
pub(crate) use target::{AnswerForm, Target};
pub(crate) use test_file::{text_with_tests_added, with_rewritten_tests, without_tests};

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use ralph_guard::Reply;

    use super::{AnswerForm, SeenLines, Target, replace_whole_file};

    const PATHS: &[&str] = &[
        "a.yaml", "a.ini", "a.md", "a.sql", "Makefile", "a.py", "a.js", "a.sh",
    ];
    const PLACEHOLDERS: &[&str] = &[
        "",
        "# ...\n",
        "// Rest wie oben\n",
        "(and so on)\n",
        "...\n",
    ];

    #[derive(Debug, Clone, Copy, PartialEq)]
    enum Form {
        Block,
        WriteTool,
        SearchBlock,
        Diff,
    }

    fn apply_reply(path: &str, old: &str, reply: &str) -> Result<String, String> {
        let (_folder, tree) = crate::workspace::tree_of(&[(path, old)]);
        let target = Target {
            tree: &tree,
            file: path,
            mode: AnswerForm::Whole,
            other_files: &[],
            step_text: "Set it to 2.",
            seen: &SeenLines::default(),
        };
        let (_, text) = target
            .apply_action(&Reply::parse(reply).actions[0], &[])?
            .unwrap();
        Ok(text)
    }

    proptest! {
        #![proptest_config(crate::seeded(7))]

        /// The reply changes one line, and repeats any of the other lines.
        #[test]
        fn lines_outside_the_target_are_unchanged_or_the_reply_is_refused(
            path in select(PATHS),
            lines in prop::collection::vec(("[a-z]{6}", "\r?\n", any::<bool>()), 3..14),
            target: Index,
            placeholder in select(PLACEHOLDERS),
            form in select(vec![Form::Block, Form::WriteTool, Form::SearchBlock, Form::Diff]),
        ) {
            let target = target.index(lines.len());
            let mut old = String::new();
            let mut expected = String::new();
            let mut fragment = String::new();
            for (index, (word, line_end, is_repeated)) in lines.iter().enumerate() {
                let value = if index == target { 2 } else { 1 };
                old += &format!("{word}_{index}=1{line_end}");
                expected += &format!("{word}_{index}={value}{line_end}");
                if index == target || *is_repeated {
                    fragment += &format!("{word}_{index}={value}\n");
                }
            }
            fragment += placeholder;
            let key = format!("{}_{target}", lines[target].0);
            let search_block = format!("<<<<<<< SEARCH\n{key}=1\n=======\n{key}=2\n>>>>>>> REPLACE");
            let diff = format!("```diff\n@@ -90,4 +3,7 @@\n-{key}=1\n+{key}=2\n```\n");

            let result = match form {
                Form::Block => apply_reply(path, &old, &format!("{path}\n```\n{fragment}```\n")),
                Form::WriteTool => replace_whole_file(path, &old, &fragment, &SeenLines::default()),
                Form::SearchBlock => apply_reply(path, &old, &search_block),
                Form::Diff => apply_reply(path, &old, &diff),
            };

            match result {
                Ok(text) => {
                    // A placeholder that replaces no line may be saved, as any new comment is.
                    let settings = text.split_inclusive('\n').filter(|line| line.contains('='));
                    prop_assert_eq!(settings.collect::<String>(), expected);
                }
                Err(_) => prop_assert!(matches!(form, Form::Block | Form::WriteTool)),
            }
        }
    }
}
