//! Parses a model's reply into actions.
//!
//! A reply is parsed as the first of these forms that matches:
//!
//! 1. Tool calls that are written as text (`tool_call`).
//! 2. A `*** Begin Patch` envelope (`patch`).
//! 3. Fenced blocks (`fence`), each with an optional path (`label`). A block holds code, search
//!    blocks (`search_block`), a patch or a call.
//! 4. A unified diff with no fence.

mod command;
mod fence;
mod heredoc;
mod label;
mod patch;
mod path;
mod search_block;
mod thinking;
mod tool_call;
mod transcript;

pub(crate) use command::extract_command;
pub use patch::is_patch;
pub use path::looks_like_path;
pub use thinking::strip_thinking;
pub use tool_call::find_call_syntax_error;

use fence::FencedBlock;
use serde_json::{Value, json};

use crate::Call;

/// One thing that a reply asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Code for a file.
    Code(Block),
    /// A search block: replace `search` with `replace`, in `path` or else in the step's file.
    Edit {
        path: Option<String>,
        search: String,
        replace: String,
    },
    /// A tool call that was written as text, or as a block that is tagged with the tool's name.
    Call(Call),
    /// One hunk of a patch. It is like `Edit`, but may say where in the file it belongs.
    Hunk {
        path: Option<String>,
        /// The number of its first line in the old file.
        line: Option<usize>,
        /// The start of a line above it, such as `def limit():`. May be empty.
        below: String,
        search: String,
        replace: String,
    },
    Move {
        from: String,
        to: String,
    },
    Delete(String),
}

/// A fenced block, and what the reply says about the file that it is for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block {
    /// The path that the block is labelled with.
    pub path: Option<String>,
    /// The only path in the sentence above the block. It is just a hint, because the sentence may
    /// introduce an example of how to use that file.
    pub mentioned_path: Option<String>,
    /// The fence's language tag, in lower case.
    pub tag: String,
    pub body: String,
    pub placement: Placement,
}

/// How a block's body goes into its file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Placement {
    /// In the way that the prompt asked for.
    #[default]
    AsAsked,
    /// At the end of the file.
    Append,
    /// As the whole file, because a patch creates it.
    Whole,
}

impl Block {
    /// The script in this block, if it is tagged as shell.
    pub fn script(&self) -> Option<String> {
        fence::is_shell_tag(&self.tag).then(|| transcript::commands(&self.body))
    }
}

/// A parsed reply, which may be whole or still arriving.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    pub actions: Vec<Action>,
    /// A block that was opened and never closed. Its body must not be applied.
    pub unclosed: Option<Block>,
    /// The text before the first block.
    pub text_before: String,
    /// The text after the last closed block.
    pub text_after: String,
}

impl Reply {
    /// Parses a reply. Text in no known form gives no actions.
    pub fn parse(text: &str) -> Self {
        if text.len() > crate::MAX_REPLY_BYTES {
            return Self::default();
        }
        let text = strip_thinking(text).replace("\r\n", "\n");
        if let Some(actions) = tool_call::parse(&text) {
            return Self {
                actions,
                ..Self::default()
            };
        }
        Self::from_envelope(&text).unwrap_or_else(|| Self::from_fences(&text))
    }

    /// An envelope has its own end marker, so a fence inside it is content.
    fn from_envelope(text: &str) -> Option<Self> {
        let (before, rest) = text.split_once("*** Begin Patch\n")?;
        let follows_a_block = before.matches("```").count() > 1;
        let is_quoted_in_markdown = before.contains("```m");
        if follows_a_block || is_quoted_in_markdown {
            return None;
        }
        let mut reply = Self {
            text_before: before.trim().to_owned(),
            ..Self::default()
        };
        match rest.rsplit_once("*** End Patch") {
            Some((body, tail)) => {
                reply.actions = patch::parse(None, body);
                reply.text_after = tail.to_owned();
            }
            None => reply.unclosed = Some(Block::default()),
        }
        Some(reply)
    }

    fn from_fences(text: &str) -> Self {
        let (blocks, tail) = fence::split(text);
        let mut actions = Vec::new();
        let mut unclosed = None;
        for fenced in &blocks {
            actions.extend(search_block::parse(None, &fenced.text_before));
            if fenced.is_closed {
                actions.extend(actions_in_block(fenced));
            } else {
                unclosed = Some(fenced.to_block());
            }
        }
        actions.extend(search_block::parse(None, &tail));
        if actions.is_empty()
            && let Some(diff) = patch::find_unfenced_diff(&tail)
        {
            actions = patch::parse(None, diff);
        }
        let lead = blocks.first().map_or(&tail, |first| &first.text_before);
        Self {
            actions,
            unclosed,
            text_before: lead.trim().to_owned(),
            text_after: tail,
        }
    }
}

fn actions_in_block(fenced: &FencedBlock) -> Vec<Action> {
    if let Some(actions) = actions_named_by_tag(&fenced.tag(), &fenced.body) {
        return actions;
    }
    let block = fenced.to_block();
    if block.path.is_none()
        && let Some(calls) = tool_call::parse(&block.body)
    {
        return calls;
    }
    let path = block.path.clone().or_else(|| block.mentioned_path.clone());
    let mut edits = search_block::parse(path.clone(), &block.body);
    if edits.is_empty() && is_patch_to_apply(&block) {
        edits = patch::parse(path, &block.body);
    }
    if edits.is_empty() {
        vec![Action::Code(block)]
    } else {
        edits
    }
}

/// A patch that is labelled as a `.diff` or `.patch` file is that file's content.
fn is_patch_to_apply(block: &Block) -> bool {
    let path = block.path.as_deref().unwrap_or_default();
    if path.ends_with(".diff") || path.ends_with(".patch") {
        return false;
    }
    is_patch(&block.body) || matches!(block.tag.as_str(), "diff" | "patch" | "udiff")
}

/// The actions of a block whose tag is a verb, such as `run` or `read`.
fn actions_named_by_tag(tag: &str, body: &str) -> Option<Vec<Action>> {
    let lines = body.lines().map(str::trim).filter(|line| !line.is_empty());
    let actions = match tag {
        "run" => vec![call(tag, json!({ "command": transcript::commands(body) }))],
        "read" => lines
            .map(|path| call(tag, json!({ "path": path })))
            .collect(),
        // A search block is sometimes tagged `search` too.
        "search" if !body.contains("<<<<") => lines
            .map(|text| call(tag, json!({ "text": text })))
            .collect(),
        "delete" => lines.map(|path| Action::Delete(path.to_owned())).collect(),
        "move" | "rename" => lines.filter_map(parse_move).collect(),
        _ => return None,
    };
    Some(actions)
}

fn call(tool: &str, arguments: Value) -> Action {
    Action::Call(Call::new(tool, arguments))
}

fn parse_move(line: &str) -> Option<Action> {
    let (from, to) = [" -> ", " => ", " to ", " "]
        .iter()
        .find_map(|separator| line.split_once(separator))?;
    Some(Action::Move {
        from: from.trim().to_owned(),
        to: to.trim().to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_that_is_a_verb_names_the_action() {
        let move_a_to_b = Action::Move {
            from: "a".into(),
            to: "b".into(),
        };
        let table = [
            ("run", "$ ls\na.py", call("run", json!({ "command": "ls" }))),
            ("read", "a.py", call("read", json!({ "path": "a.py" }))),
            ("search", "f(", call("search", json!({ "text": "f(" }))),
            ("delete", "a.py", Action::Delete("a.py".into())),
            ("move", "a b", move_a_to_b.clone()),
            ("rename", "a -> b", move_a_to_b),
        ];
        for (tag, body, expected) in table {
            let reply = Reply::parse(&format!("```{tag}\n{body}\n```"));
            assert_eq!(reply.actions, [expected], "{tag}");
        }
    }

    #[test]
    fn an_unclosed_block_or_envelope_is_no_action() {
        for text in [
            "a.py\n```python\ndef f():\n",
            "*** Begin Patch\n*** Update File: a.py\n-x\n+y\n",
        ] {
            let reply = Reply::parse(text);
            assert_eq!(reply.actions, [], "{text}");
            assert!(reply.unclosed.is_some(), "{text}");
        }
    }

    #[test]
    fn a_patch_that_is_labelled_as_a_patch_file_is_content() {
        let actions = Reply::parse("fix.patch\n```diff\n@@ -1 +1 @@\n-x\n+y\n```").actions;
        assert!(matches!(actions[..], [Action::Code(_)]), "{actions:?}");
    }
}
