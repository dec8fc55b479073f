//! From a model's reply to actions.

mod fence;
mod filler;
mod label;
mod patch;
mod thinking;
mod tool_call;

pub(crate) use filler::{command, is_prose};
pub use label::looks_like_path;
pub use patch::is_patch;
pub use thinking::strip_thinking;
pub use tool_call::fault_in_a_call;

use fence::Fenced;
use serde_json::json;

use crate::Call;

/// One thing that a reply asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Code for a file.
    Code(Block),
    /// Replace `search` with `replace`, in `path` or else in the step's file.
    Edit {
        path: Option<String>,
        search: String,
        replace: String,
    },
    /// A tool call that was written as text, or as a block that is tagged with the tool.
    Call(Call),
    /// An edit from a patch, which may say near which `line`, or `below` which text, it belongs.
    Hunk {
        path: Option<String>,
        line: Option<usize>,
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

/// A fenced block and what the reply says of where it goes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block {
    /// The path given as the block's label.
    pub path: Option<String>,
    /// The one path in the sentence before the block: a hint, since it may introduce a usage example.
    pub mentioned: Option<String>,
    /// The fence's language tag, in lower case.
    pub tag: String,
    pub body: String,
    pub placement: Placement,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Placement {
    /// Whatever the prompt asked for.
    #[default]
    AsAsked,
    Append,
    /// A patch that makes a new file.
    Whole,
}

impl Block {
    /// The script in this block, if it is tagged as shell.
    pub fn script(&self) -> Option<String> {
        fence::is_shell_tag(&self.tag).then(|| filler::without_prompts(&self.body))
    }
}

/// A reply, whole or still arriving.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    pub actions: Vec<Action>,
    /// A block that was opened and never closed. Its body is not to be applied.
    pub unclosed: Option<Block>,
    /// The text before the first block.
    pub lead: String,
    /// The text after the last closed block.
    pub tail: String,
}

impl Reply {
    pub fn read(text: &str) -> Self {
        if text.len() > crate::MAX_REPLY_BYTES {
            return Self::default();
        }
        let text = strip_thinking(text).replace("\r\n", "\n");
        if let Some(actions) = tool_call::actions(&text) {
            return Self {
                actions,
                ..Self::default()
            };
        }
        // An envelope has an end of its own, so a fence inside it is content.
        if let Some((before, rest)) = text
            .split_once("*** Begin Patch\n")
            .filter(|(before, _)| before.matches("```").count() <= 1 && !before.contains("```m"))
        {
            let (body, tail) = rest.rsplit_once("*** End Patch").unzip();
            let unclosed = body.is_none().then(Block::default);
            let actions = patch::actions(None, body.unwrap_or_default());
            return Self {
                actions,
                unclosed,
                lead: before.trim().to_owned(),
                tail: tail.unwrap_or_default().to_owned(),
            };
        }
        let (fences, tail) = fence::split(&text);
        let lead = fences
            .first()
            .map_or(&tail, |first| &first.before)
            .trim()
            .to_owned();
        let mut reply = Self {
            lead,
            ..Self::default()
        };
        for fenced in &fences {
            let block = label::block(fenced);
            reply
                .actions
                .extend(patch::search_blocks(None, &fenced.before));
            if fenced.closed {
                reply.actions.extend(actions_of(fenced, block));
            } else {
                reply.unclosed = Some(block);
            }
        }
        reply.actions.extend(patch::search_blocks(None, &tail));
        if reply.actions.is_empty()
            && let Some(start) = ["diff --git ", "--- "]
                .iter()
                .find_map(|sign| tail.find(sign).filter(|at| is_patch(&tail[*at..])))
        {
            reply.actions = patch::actions(None, &tail[start..]);
        }
        reply.tail = tail;
        reply
    }
}

fn actions_of(fenced: &Fenced, block: Block) -> Vec<Action> {
    let lines = || {
        block
            .body
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
    };
    let call = |tool: &str, arguments| Action::Call(Call::new(tool, arguments));
    match fenced.tag().as_str() {
        "run" => {
            return vec![call(
                "run",
                json!({ "command": filler::without_prompts(&block.body) }),
            )];
        }
        "read" => {
            return lines()
                .map(|path| call("read", json!({ "path": path })))
                .collect();
        }
        "search" if !block.body.contains("<<<<") => {
            return lines()
                .map(|text| call("search", json!({ "text": text })))
                .collect();
        }
        "delete" => return lines().map(Action::Delete).collect(),
        "move" | "rename" => return lines().filter_map(|line| moved(&line)).collect(),
        _ => {}
    }
    if block.path.is_none()
        && let Some(calls) = tool_call::actions(&block.body)
    {
        return calls;
    }
    let path = block.path.clone().or_else(|| block.mentioned.clone());
    let mut found = patch::search_blocks(path.clone(), &block.body);
    let is_a_patch_file = block
        .path
        .as_ref()
        .is_some_and(|path| path.ends_with(".diff") || path.ends_with(".patch"));
    if found.is_empty()
        && !is_a_patch_file
        && (is_patch(&block.body) || matches!(block.tag.as_str(), "diff" | "patch" | "udiff"))
    {
        found = patch::actions(path, &block.body);
    }
    if found.is_empty() {
        vec![Action::Code(block)]
    } else {
        found
    }
}

fn moved(line: &str) -> Option<Action> {
    let (from, to) = [" -> ", " => ", " to ", " "]
        .iter()
        .find_map(|sign| line.split_once(sign))?;
    Some(Action::Move {
        from: from.trim().to_owned(),
        to: to.trim().to_owned(),
    })
}
