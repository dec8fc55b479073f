//! Runs what a bug report shows, to see whether it happens here and which code it goes through.

use std::rc::Rc;
use std::time::Instant;

use crate::checks::{Checker, Ran};
use crate::code::output::brief;
use crate::text::{clip, regex};
use crate::work::Reproduction;
use crate::workspace::Snapshot;
use crate::{Example, ExampleBlock, Intent, Place, Result};

const MOST_SCRIPTS: usize = 3;
/// Reports show a session without its imports, so the project's own package stands in for them.
const REPLAY: &str = include_str!("replay.py");

/// The last line of a trace, which names its error.
fn error_in(text: &str) -> Option<&str> {
    regex!(r"(?m)^(?:[\w.]+\.)?(\w+(?:Error|Exception))\b")
        .captures_iter(text)
        .last()
        .and_then(|found| Some(found.get(1)?.as_str()))
}

fn python(code: &str) -> String {
    format!("python3 -c {}", shell_words::quote(code))
}

/// Each thing to run as a script, with what the report says that it prints.
fn trials(intent: &Intent, tree: &Snapshot) -> Vec<(String, Example)> {
    let is_package =
        |folder: &&str| !crate::code::is_test(&format!("{folder}/")) && !folder.contains('/');
    let package = tree
        .paths()
        .filter_map(|path| path.trim_start_matches("src/").strip_suffix("/__init__.py"))
        .find(is_package);
    let mut earlier = String::new();
    let mut trial = |block: &ExampleBlock| {
        let shown = Example {
            expected: block
                .examples
                .iter()
                .map(|example| example.expected.clone())
                .collect::<Vec<_>>()
                .join("\n"),
            ..Example::default()
        };
        if let [
            session @ Example {
                is_session: true, ..
            },
        ] = block.examples.as_slice()
        {
            // One session often goes on from the last.
            let script = format!(
                "{} {}",
                python(REPLAY),
                shell_words::join([package.unwrap_or_default(), &earlier, &session.command])
            );
            earlier += &format!("{}\n\n", session.command);
            let printed = session
                .command
                .lines()
                .rev()
                .take_while(|line| !line.starts_with(">>>") && !line.starts_with("... "));
            return (
                script,
                Example {
                    expected: format!(
                        "...{}",
                        printed
                            .collect::<Vec<_>>()
                            .into_iter()
                            .rev()
                            .collect::<Vec<_>>()
                            .join("\n")
                    ),
                    ..shown
                },
            );
        }
        let commands = block
            .examples
            .iter()
            .map(|example| example.command.clone())
            .collect::<Vec<_>>()
            .join("\n");
        // The script that it runs is usually the block of code above it.
        let lacking = regex!(r"\bpython[\d.]* +([\w./-]+\.py)")
            .captures_iter(&commands)
            .map(|found| found[1].to_owned())
            .find(|path| !tree.has(path) && !commands.contains(&format!("> {path}")));
        let write = lacking.zip(intent.scripts.first()).map(|(path, code)| {
            format!(
                "printf %s {} > {}\n",
                shell_words::quote(code),
                shell_words::quote(&path)
            )
        });
        (format!("{}{commands}", write.unwrap_or_default()), shown)
    };
    let mut trials: Vec<(String, Example)> = intent
        .symptoms
        .iter()
        .take(2 * MOST_SCRIPTS)
        .map(&mut trial)
        .collect();
    // Of a bare script, a report tells only the error.
    let crash = Example {
        expected: error_in(&intent.text())
            .unwrap_or("(nothing to compare)")
            .to_owned(),
        ..Example::default()
    };
    trials.extend(
        intent
            .scripts
            .iter()
            .take(if trials.is_empty() { MOST_SCRIPTS } else { 0 })
            .map(|code| (python(code), crash.clone())),
    );
    trials
}

impl Checker {
    /// What a report's script prints, and the functions of the project's that it runs.
    fn traced(&mut self, tree: &Snapshot, script: &str) -> Result<(String, String)> {
        self.enter_built(tree)?;
        std::fs::write(
            self.executor.site.temporary().join("sitecustomize.py"),
            include_str!("tracer.py"),
        )?;
        let began = Instant::now();
        let script = format!(
            "export PYTHONPATH=$TMPDIR:$PYTHONPATH; python() {{ python3 \"$@\"; }}\n{script}"
        );
        let ran = Ran::plain(
            "It",
            self.executor
                .run_with_services(&script, self.executor.site.settings.example_time * 2)?,
        );
        self.log(
            "what the report shows",
            &Ran {
                passed: true,
                ..ran.clone()
            },
            began.elapsed(),
        );
        let functions = self.executor.collect("ran").unwrap_or_default();
        Ok((ran.output, String::from_utf8_lossy(&functions).into_owned()))
    }

    /// Empty unless the intent is a report with something to run.
    pub(crate) fn reproduce(
        &mut self,
        intent: &Intent,
        tree: &Snapshot,
    ) -> Result<Rc<Reproduction>> {
        let key = (tree.id(), crate::text::fingerprint(&intent.text()));
        if let Some(known) = self.reproductions.get(&key) {
            return Ok(Rc::clone(known));
        }
        let mut found = Reproduction::default();
        let all = if intent.is_report || !intent.symptoms.is_empty() {
            trials(intent, tree)
        } else {
            Vec::new()
        };
        for (script, shown) in all {
            let (output, ran) = self.traced(tree, &script)?;
            let error = error_in(&shown.expected);
            let is_alike = error.map_or_else(
                || shown.accepts(&output) && shown.expected != "...",
                |error| error_in(&output) == Some(error),
            );
            found.tried += 1;
            if is_alike || found.alike == 0 {
                found.output = clip(&brief(&output), 1200);
                found.trace = clip(&output, 8000);
                found.ran = ran
                    .lines()
                    .filter_map(|line| line.split_once('\t'))
                    .map(|(path, name)| Place::new(path, name))
                    .collect();
            }
            found.alike += usize::from(is_alike);
        }
        Ok(Rc::clone(
            self.reproductions.entry(key).or_insert(Rc::new(found)),
        ))
    }
}
