//! What the tools of one conversation share: the candidate, and what the model has seen of it.

use std::collections::HashSet;

use ralph_guard::Call;
use ralph_model::Budget;
use similar::TextDiff;

use super::{Fault, listed};
use crate::agent::context::Allowance;
use crate::code;
use crate::edit::{self, SeenLines};
use crate::text::{clip_middle, plural};
use crate::work::ConversationFiles;
use crate::workspace::Snapshot;

/// The path under which the whole of the last long output can be read.
pub(super) const OUTPUT: &str = "@output";
const LONGEST_LINE: usize = 2000;
const MOST_RESULT_TOKENS: usize = 3000;
/// The model knows what it wrote. The ends of a long change show it how that fits the lines around it.
const LINES_AT_EACH_END: usize = 3;

/// How the model has handed in its turn.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Submitted {
    /// With its summary.
    Work(String),
    Question(String),
}

pub(crate) struct Workbench {
    /// The candidate.
    pub tree: Snapshot,
    /// The files that the conversation began with.
    start: Snapshot,
    /// The files as they were when the model last got feedback on them.
    judged: Snapshot,
    /// Whether a tool call has changed the candidate. A fenced block does not count.
    pub has_edited_with_tools: bool,
    pub seen: SeenLines,
    pub submitted: Option<Submitted>,
    /// Only the coder's questions reach the user.
    pub may_ask: bool,
    pub own_files: ConversationFiles,
    /// Whether the last call may have changed those.
    pub has_written: bool,
    pub budget: Budget,
    pub(super) long_output: String,
    /// New paths that were refused once, as too like another.
    pub(super) queried: HashSet<String>,
}

impl Workbench {
    pub(crate) fn new(tree: Snapshot, budget: Budget) -> Self {
        Self {
            start: tree.clone(),
            judged: tree.clone(),
            tree,
            has_edited_with_tools: false,
            seen: SeenLines::default(),
            submitted: None,
            may_ask: false,
            own_files: ConversationFiles::default(),
            has_written: false,
            budget,
            long_output: String::new(),
            queried: HashSet::new(),
        }
    }

    /// The files that the conversation has changed.
    pub(crate) fn changed_paths(&self) -> Vec<String> {
        self.tree.changed_since(&self.start)
    }

    pub(crate) fn is_unchanged(&self) -> bool {
        self.tree.id() == self.start.id()
    }

    pub(crate) fn has_unjudged_changes(&self) -> bool {
        self.tree.id() != self.judged.id()
    }

    pub(crate) fn mark_judged(&mut self) {
        self.judged = self.tree.clone();
    }

    pub(crate) fn undo_unjudged_changes(&mut self) {
        self.tree = self.judged.clone();
    }

    /// Differs whenever `call` could give another result.
    pub(crate) fn version_for(&self, call: &Call) -> String {
        let output = call.path().filter(|path| path.starts_with(OUTPUT));
        format!(
            "{} {} {}",
            self.tree.id(),
            self.queried.len(),
            output.map_or(0, |_| self.long_output.len()),
        )
    }

    /// The tokens that one result may take.
    pub(crate) fn room(&self) -> Allowance {
        Allowance::new(self.budget, 0).share((self.budget.window() / 6).min(MOST_RESULT_TOKENS))
    }

    /// As many of `lines` as fit in `room`.
    pub(super) fn fitting<'a>(
        lines: impl Iterator<Item = &'a str>,
        mut room: Allowance,
    ) -> Vec<String> {
        let longest = LONGEST_LINE.min(room.left);
        lines
            .map(|line| clipped(line, longest))
            .take_while(|line| room.take(line))
            .collect()
    }

    /// `output` if it fits in a result. Else its start and its end, and how to get the rest.
    pub(crate) fn shortened(&mut self, output: &str) -> String {
        let room = self.room();
        if room.fits(output) {
            return output.to_owned();
        }
        let start = Self::fitting(output.lines(), room.share(room.left / 3));
        let count = output.lines().count();
        let mut end = Self::fitting(
            output.lines().rev().take(count - start.len()),
            room.share(room.left * 3 / 5),
        );
        end.reverse();
        let left_out = plural(count - start.len() - end.len(), "line");
        let gap = format!(
            "[{left_out} left out. {}]",
            self.keep_output(output, start.len() + 1)
        );
        [start, vec![gap], end].concat().join("\n")
    }

    /// Says how to read `output` from this line on.
    pub(crate) fn keep_output(&mut self, output: &str, line: usize) -> String {
        output.clone_into(&mut self.long_output);
        format!("For all of it, read the path {OUTPUT} with offset {line}.")
    }

    /// Makes `new` the file's text. `given` are the model's own texts in it.
    pub(super) fn save(
        &mut self,
        path: &str,
        new: &str,
        given: &[String],
    ) -> Result<String, Fault> {
        let old = self.tree.text(path);
        let before = old.as_deref().unwrap_or_default();
        if let Some(leak) = given
            .iter()
            .find_map(|text| edit::find_leak(path, before, new, text))
        {
            return Err(format!("`{path}` was not changed. {leak}").into());
        }
        if old.as_deref() == Some(new) {
            return Err(format!("`{path}` has this text already, so nothing changed.").into());
        }
        self.tree = self.tree.with_text(path, new)?;
        given.iter().for_each(|text| self.seen.add(text));
        let lines = plural(new.lines().count(), "line");
        let mut result = match &old {
            // The model has just written all of it, and need not read it again.
            Some(_) if given == [new] => format!("Replaced `{path}`, with {lines}."),
            Some(old) => format!("Changed `{path}`.\n{}", self.changed_lines(old, new)),
            None => format!("Made `{path}`, with {lines}."),
        };
        // What a file defines cannot be told while it does not parse.
        if let Some(error) = code::new_syntax_error(path, before, new) {
            return Ok(format!(
                "{result}\nIt no longer parses: {}",
                clip_middle(&error, 300)
            ));
        }
        let mut gone = code::public_names(path, before);
        let kept = code::public_names(path, new);
        gone.retain(|name| !kept.contains(name));
        if !gone.is_empty() {
            result += &format!("\nIt no longer defines: {}.", listed(&gone));
        }
        Ok(result)
    }

    fn changed_lines(&self, old: &str, new: &str) -> String {
        let lines: Vec<&str> = new.lines().collect();
        let mut parts = Vec::new();
        for group in TextDiff::from_lines(old, new).grouped_ops(2) {
            let Some((first, last)) = group.first().zip(group.last()) else {
                continue;
            };
            let range = first.new_range().start..last.new_range().end.min(lines.len());
            let shown = ends_of(lines.get(range.clone()).unwrap_or_default());
            parts.push(format!(
                "Lines {}-{} are now:\n{shown}",
                range.start + 1,
                range.end
            ));
        }
        self.room().take_start(&parts.join("\n"), usize::MAX)
    }
}

fn clipped(line: &str, longest: usize) -> String {
    if line.len() <= longest {
        return line.to_owned();
    }
    let (start, rest) = line.split_at(line.floor_char_boundary(longest));
    let left_out = plural(rest.chars().count(), "more character");
    format!("{start}[{left_out} on this line]")
}

fn ends_of(lines: &[&str]) -> String {
    if lines.len() <= 3 * LINES_AT_EACH_END {
        return lines.join("\n");
    }
    let (start, rest) = lines.split_at(LINES_AT_EACH_END);
    let (middle, end) = rest.split_at(rest.len() - LINES_AT_EACH_END);
    let gap = format!("[{} not shown]", plural(middle.len(), "line"));
    [start, &[&gap], end].concat().join("\n")
}
