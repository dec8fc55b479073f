//! What the tools of one conversation share: the candidate, and what the model has seen of it.

use std::collections::HashSet;

use ralph_guard::Call;
use ralph_model::Budget;

use crate::edit::SeenLines;
use crate::work::ConversationFiles;
use crate::workspace::Snapshot;

/// The path under which the whole of the last long output can be read.
pub(super) const OUTPUT_PATH: &str = "@output";

/// What the model has handed in, to end its turn.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Submitted {
    /// The candidate, with this summary.
    Work(String),
    Question(String),
}

/// The state that a conversation's calls work on.
pub(crate) struct Workbench {
    /// The candidate.
    pub tree: Snapshot,
    /// The files that the conversation began with.
    start: Snapshot,
    /// The files as they were when the model last got feedback on them.
    judged: Snapshot,
    /// Whether a tool call has changed the candidate. A fenced block does not count.
    pub has_edited_with_tools: bool,
    /// The lines that the model has been shown, or has written.
    pub seen: SeenLines,
    pub submitted: Option<Submitted>,
    /// Whether `ask` is allowed. Only the coder's questions reach the user.
    pub may_ask: bool,
    /// The conversation's files that are not in the candidate, such as those in `/tmp`.
    pub own_files: ConversationFiles,
    /// Whether the last call may have changed `own_files`.
    pub may_have_written: bool,
    pub budget: Budget,
    /// The whole of the last output that was shortened.
    pub(super) long_output: String,
    /// New paths that `write` has refused once, for being nearly the same as an existing path.
    pub(super) refused_paths: HashSet<String>,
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
            may_have_written: false,
            budget,
            long_output: String::new(),
            refused_paths: HashSet::new(),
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

    /// A version key that changes whenever `call` could give another result. It is used to detect repeated calls.
    pub(crate) fn version_for(&self, call: &Call) -> String {
        let reads_output = call
            .path()
            .is_some_and(|path| path.starts_with(OUTPUT_PATH));
        let output_length = if reads_output {
            self.long_output.len()
        } else {
            0
        };
        format!(
            "{} {} {output_length}",
            self.tree.id(),
            self.refused_paths.len()
        )
    }
}
