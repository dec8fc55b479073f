//! From a model's reply to actions.

mod fence;
mod filler;
mod label;
mod thinking;
mod tool_call;

pub(crate) use filler::{command, is_prose};
pub use label::looks_like_path;
pub use thinking::strip_thinking;

use fence::Fenced;

/// One thing that a reply asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Code for a file.
    Code(Block),
    /// Replace `search` with `replace`, in `path` or else in the step's file.
    Edit { path: Option<String>, search: String, replace: String },
    /// A shell script that has yet to pass the guard.
    Run(String),
    /// A path, alone or with `:FROM-TO` or a definition's name.
    Read(String),
    /// Text to look for in the project.
    Search(String),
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
    /// A tool call that carries the whole file.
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
            return Self { actions, ..Self::default() };
        }
        let (fences, tail) = fence::split(&text);
        let lead = fences.first().map_or(&tail, |first| &first.before).trim().to_owned();
        let mut reply = Self { lead, ..Self::default() };
        for fenced in &fences {
            let block = label::block(fenced);
            if fenced.closed {
                reply.actions.extend(actions_of(fenced, block));
            } else {
                reply.unclosed = Some(block);
            }
        }
        if fences.is_empty() {
            reply.actions = edits(None, &tail);
        }
        reply.tail = tail;
        reply
    }
}

fn actions_of(fenced: &Fenced, block: Block) -> Vec<Action> {
    let lines = || block.body.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned);
    match fenced.tag().as_str() {
        "run" => return vec![Action::Run(filler::without_prompts(&block.body))],
        "read" => return lines().map(Action::Read).collect(),
        "search" if !block.body.contains("<<<<") => return lines().map(Action::Search).collect(),
        _ => {}
    }
    if block.path.is_none()
        && let Some(calls) = tool_call::actions(&block.body)
    {
        return calls;
    }
    let found = edits(block.path.clone().or_else(|| block.mentioned.clone()), &block.body);
    if found.is_empty() { vec![Action::Code(block)] } else { found }
}

/// The complete `<<<<<<< SEARCH`, `=======`, `>>>>>>> REPLACE` groups in `text`.
fn edits(mut path: Option<String>, text: &str) -> Vec<Action> {
    let mut found = Vec::new();
    let mut parts: Vec<String> = Vec::new();
    for line in text.lines() {
        let bare = line.trim();
        let marked = |sign: &str, word: &str| bare.starts_with(sign) && bare.to_uppercase().ends_with(word);
        match parts.as_mut_slice() {
            [] if marked("<<<<", "SEARCH") => parts.push(String::new()),
            [] => path = label::path_alone(bare).or(path),
            [_] if bare.len() >= 5 && bare.len() <= 9 && bare.bytes().all(|b| b == b'=') => parts.push(String::new()),
            [search, replace] if marked(">>>>", "REPLACE") => {
                found.push(Action::Edit { path: path.clone(), search: search.clone(), replace: replace.clone() });
                parts.clear();
            }
            [.., open] => {
                open.push_str(line);
                open.push('\n');
            }
        }
    }
    found
}
