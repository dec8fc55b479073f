//! A change that passes its tests may still be wrong for calls that need no model to judge: the examples in the function's
//! own file, and empty or zero inputs that worked before. Python only. It can withhold a verdict, and never grants one.

use super::subject::Subject;
use crate::Result;
use crate::text::{clip, has_word, identifiers, one_line};
use crate::verify::{Checker, Ran};
use crate::workspace::Snapshot;

const SCRIPT: &str = include_str!("other_calls.py");
const MOST_FUNCTIONS: usize = 3;

/// Each call of that kind, with its detail.
fn lines<'a>(output: &'a str, kind: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    output.lines().filter_map(move |line| {
        line.strip_prefix(kind)?
            .strip_prefix('\t')?
            .split_once('\t')
    })
}

impl Checker {
    /// `tests` is the text of the change's tests, whose first call gives the inputs' form.
    pub(super) fn other_calls(
        &mut self,
        base: &Snapshot,
        head: &Snapshot,
        subjects: &[Subject],
        tests: &str,
    ) -> Result<Vec<String>> {
        let mut gaps = Vec::new();
        let is_old_function = |subject: &&Subject| {
            !subject.changed.is_new
                && subject.changed.has_parameters
                && subject.changed.name == subject.own_name()
        };
        for subject in subjects.iter().filter(is_old_function).take(MOST_FUNCTIONS) {
            let Some(module) = subject.path.trim_start_matches("src/").strip_suffix(".py") else {
                continue;
            };
            let (name, tests) = (subject.own_name(), clip(tests, 20_000));
            if !format!("{tests}{}", subject.source)
                .replace(&format!("def {name}("), "")
                .contains(&format!("{name}("))
            {
                continue;
            }
            let module = module.trim_end_matches("/__init__").replace('/', ".");
            let script = shell_words::join(["python3", "-c", SCRIPT, &module, name, &tests]);
            let mut output_on = |tree: &Snapshot| -> Result<String> {
                self.enter_built(tree)?;
                Ok(Ran::plain(
                    "It",
                    self.executor
                        .run(&script, self.executor.site.settings.example_time)?,
                )
                .output)
            };
            let now = output_on(head)?;
            for (call, shown) in lines(&now, "contradicts").take(1) {
                let text = format!(
                    "{} says that `{call}` gives `{shown}`, and it does not",
                    subject.path
                );
                gaps.push(one_line(&text, 300));
            }
            if lines(&now, "crashes").next().is_some() {
                let before = output_on(base)?;
                // An error that a test asks for is no crash.
                let is_new = |(call, error): &(&str, &str)| {
                    let is_wanted = identifiers(error)
                        .next()
                        .is_some_and(|name| has_word(&tests, name));
                    !is_wanted && lines(&before, "returns").any(|(worked, _)| worked == *call)
                };
                gaps.extend(lines(&now, "crashes").find(is_new).map(|(call, error)| {
                    one_line(
                        &format!("`{call}` worked before, and now raises {error}"),
                        300,
                    )
                }));
            }
        }
        Ok(gaps)
    }
}
