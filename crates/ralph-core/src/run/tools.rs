//! The actions that look before a change: read, search, and run a command.

use std::collections::{HashMap, HashSet};

use minijinja::context;
use ralph_guard::{Action, Approved, Sed};
use serde::Deserialize;
use serde_json::json;

use super::Session;
use super::briefing::render;
use super::models::Role;
use crate::check::output::brief;
use crate::context::{Index, view};
use crate::git::Snapshot;
use crate::language::is_secret;
use crate::text::{clip, fenced};
use crate::{Event, Result};

/// The name under which the whole of the last long output can be read.
pub(super) const OUTPUT_HANDLE: &str = "output";
const SHORT_OUTPUT_BYTES: usize = 1500;

/// An attempt's files so far, and what it has looked at.
#[derive(Clone)]
pub(super) struct Bench {
    pub tree: Snapshot,
    pub named: Vec<String>,
    /// Newest last.
    pub seen: Vec<String>,
    pub long_output: String,
    /// The commands of this attempt.
    pub commands: HashSet<String>,
}

/// What a command printed, and the files that it left, by its text and the tree that it ran on.
pub(super) type CommandResults = HashMap<(String, git2::Oid), (String, Snapshot)>;

#[derive(Deserialize)]
struct Review {
    safe: bool,
}

impl Session {
    pub(super) fn use_tool(&mut self, bench: &mut Bench, action: &Action, title: &str) -> Result<()> {
        let result = match action {
            Action::Read(what) => read(bench, what),
            Action::Search(text) => format!("Search for `{text}`:\n{}", Index::search(&bench.tree, text, 20)),
            Action::Run(script) => {
                format!("You ran:\n{}\n{}", fenced("", &clip(script, 400)), self.run_command(bench, script, title)?)
            }
            _ => return Ok(()),
        };
        bench.seen.retain(|earlier| *earlier != result);
        bench.seen.push(result);
        Ok(())
    }

    fn admit(&mut self, bench: &Bench, script: &str, title: &str) -> Result<Result<Approved, String>> {
        let admitted = ralph_guard::approve(script, Sed::NATIVE)
            .and_then(|command| self.pivot.admit(&command, &bench.tree.id().to_string()).map(|()| command));
        let command = match admitted {
            Ok(command) if !command.only_reads() => command,
            other => return Ok(other.map_err(|refusal| refusal.to_string())),
        };
        let properties = json!({ "effect": { "type": "string", "maxLength": 160 }, "safe": { "type": "boolean" } });
        let schema = json!({ "type": "object", "properties": properties, "required": ["effect", "safe"] });
        let prompt = render("command", context! { title, command => fenced("bash", &clip(script, 2000)) })?;
        // The review can only veto: a reply that cannot be read leaves the guard's verdict standing.
        let is_vetoed = self
            .ask_for::<Review>("command review", Role::Coder, prompt, schema, 96)?
            .is_some_and(|review| !review.safe);
        Ok(if is_vetoed {
            Err("on review it could change more than the step calls for. Write the change in a code block.".to_owned())
        } else {
            Ok(command)
        })
    }

    fn run_command(&mut self, bench: &mut Bench, script: &str, title: &str) -> Result<String> {
        let key = (script.to_owned(), bench.tree.id());
        // A failed attempt is rolled back and forgotten, so the next one gets the result again, with nothing run.
        if bench.commands.insert(script.to_owned())
            && let Some((output, after)) = self.command_results.get(&key).cloned()
        {
            self.events.note(format!(
                "`{}` has run on these files before; its result is used again.",
                crate::one_line(script, 60)
            ));
            return Ok(bench.take_result(script, output, after));
        }
        let command = match self.admit(bench, script, title)? {
            Ok(command) => command,
            Err(refusal) => {
                self.events.emit(Event::Command {
                    script: script.to_owned(),
                    refusal: Some(refusal.clone()),
                    output: String::new(),
                });
                return Ok(format!("It was not run: {refusal}"));
            }
        };
        let (output, after) = self.checker.command(&bench.tree, &command)?;
        self.events.emit(Event::Command { script: script.to_owned(), refusal: None, output: clip(&output, 4000) });
        self.command_results.insert(key, (output.clone(), after.clone()));
        Ok(bench.take_result(script, output, after))
    }
}

impl Bench {
    /// Gives what the model is shown of it.
    fn take_result(&mut self, script: &str, output: String, after: Snapshot) -> String {
        self.named.extend(after.changed(&self.tree).into_iter().filter(|path| script.contains(path.as_str())));
        self.tree = after;
        if output.len() <= SHORT_OUTPUT_BYTES {
            return output;
        }
        let short = format!("{}\n(Read `{OUTPUT_HANDLE}:1-80` for the rest.)", brief(&output));
        self.long_output = output;
        short
    }
}

fn read(bench: &Bench, what: &str) -> String {
    let what = what.trim_matches('`').trim_start_matches("./");
    let (path, part) = what.split_once([':', ' ']).filter(|_| !bench.tree.has(what)).unwrap_or((what, ""));
    match bench
        .tree
        .text(path)
        .filter(|_| !is_secret(path))
        .or_else(|| (path == OUTPUT_HANDLE).then(|| bench.long_output.clone()))
    {
        Some(text) => view::slice(path, &text, part.trim_matches([':', ' '])),
        None => format!("There is no file `{path}`."),
    }
}
