//! Decides when a reply can be stopped early: all that was asked for has arrived, and no more seems to be coming.

use ralph_guard::{Action, Block, Reply};

use crate::code::{fence_tag_suits, is_source};
use crate::intent::named_paths;

/// If a reply names another file, this much prose may follow before a block for that file must start.
const LONG_TAIL_BYTES: usize = 400;
/// A model that labels its blocks, or may send several, gets a line or two to start the next.
const SHORT_TAIL_BYTES: usize = 60;
/// The tags of blocks that ask for an action.
const ACTION_TAGS: [&str; 6] = ["read", "search", "run", "move", "delete", "diff"];
/// The start of a search-and-replace edit.
const EDIT_MARKER: &str = "<<<<";

/// When the client stops reading a reply.
#[derive(Clone)]
pub(crate) enum StopCondition {
    EndOfReply,
    /// The code for the requested file has arrived.
    WholeCode(CodeWatcher),
    /// A spec review has begun to say that the code follows the intent.
    Approval,
}

impl StopCondition {
    pub(crate) fn is_reached(&mut self, text: &str) -> bool {
        match self {
            Self::EndOfReply => false,
            Self::WholeCode(watcher) => watcher.is_whole(text),
            Self::Approval => text
                .split_whitespace()
                .take(4)
                .collect::<String>()
                .starts_with(r#"{"follows_intent":true"#),
        }
    }
}

/// Watches a growing reply for the end of the code for one file.
#[derive(Clone)]
pub(crate) struct CodeWatcher {
    file: String,
    /// Whether further blocks without a label would belong to the file too.
    takes_several_blocks: bool,
    /// The length of the reply when it was last looked at.
    seen_bytes: usize,
    has_closed_block: bool,
}

/// What the finished actions of a reply amount to.
struct Received<'a> {
    has_requested_file: bool,
    /// Whether the model says which file a block is for. Such a model may go on to other files.
    uses_labels: bool,
    /// The requested file, and each file that a block is labelled with.
    paths: Vec<&'a str>,
}

impl Received<'_> {
    fn is_another_file(&self, path: &str) -> bool {
        !self.paths.iter().any(|known| known.ends_with(path))
    }
}

impl CodeWatcher {
    /// For a reply whose first block for `file` is all that is wanted.
    pub(crate) fn for_one_block(file: &str) -> Self {
        Self {
            file: file.to_owned(),
            takes_several_blocks: false,
            seen_bytes: 0,
            has_closed_block: false,
        }
    }

    /// For a reply that may spread the code for `file` over several blocks.
    pub(crate) fn for_several_blocks(file: &str) -> Self {
        Self {
            takes_several_blocks: true,
            ..Self::for_one_block(file)
        }
    }

    /// `text` is the reply so far.
    fn is_whole(&mut self, text: &str) -> bool {
        let new_text = text.get(self.seen_bytes..).unwrap_or(text);
        self.seen_bytes = text.len();
        // Only a fence can close a block, so the reply need not be parsed at every token.
        if !self.has_closed_block && !new_text.contains(['`', '~']) {
            return false;
        }
        let reply = Reply::parse(text);
        let received = summarize(&reply, text, &self.file);
        if !received.has_requested_file {
            self.has_closed_block = false;
            return false;
        }
        let Some(open_block) = &reply.unclosed else {
            self.has_closed_block = true;
            return self.is_final_prose(&reply.text_after, &received);
        };
        let is_wanted = self.is_wanted(open_block, &received);
        self.has_closed_block = !is_wanted;
        !is_wanted && !open_block.body.contains(EDIT_MARKER)
    }

    /// Whether a block that has begun after the requested code is worth waiting for.
    fn is_wanted(&self, block: &Block, received: &Received) -> bool {
        let follows_another_path = block
            .mentioned_path
            .as_ref()
            .is_some_and(|path| received.is_another_file(path));
        let continues_the_file =
            self.takes_several_blocks && fence_tag_suits(&block.tag, &self.file);
        block.path.is_some()
            || follows_another_path
            || continues_the_file
            || ACTION_TAGS.contains(&block.tag.as_str())
    }

    /// Whether the prose after the last block shows that no further block is coming.
    fn is_final_prose(&self, prose: &str, received: &Received) -> bool {
        let names_another_file = named_paths(prose).iter().any(|path| {
            received.is_another_file(path) && (is_source(path) || received.uses_labels)
        });
        if names_another_file {
            prose.len() > LONG_TAIL_BYTES
        } else if received.uses_labels || self.takes_several_blocks {
            prose.len() > SHORT_TAIL_BYTES && !prose.contains(EDIT_MARKER)
        } else {
            true
        }
    }
}

/// `reply` is the parsed `text`, and `file` is the file that was asked for.
fn summarize<'a>(reply: &'a Reply, text: &str, file: &'a str) -> Received<'a> {
    let mut received = Received {
        has_requested_file: false,
        uses_labels: false,
        paths: vec![file],
    };
    for action in &reply.actions {
        let Action::Code(block) = action else {
            // A patch outside a fence has no end marker.
            let may_go_on = matches!(action, Action::Hunk { .. })
                && !text.contains("```")
                && !text.contains("*** End");
            received.has_requested_file = !may_go_on;
            received.uses_labels = true;
            continue;
        };
        match &block.path {
            Some(path) => {
                received.has_requested_file |= path.ends_with(file);
                received.uses_labels = true;
                received.paths.push(path);
            }
            None => received.has_requested_file |= fence_tag_suits(&block.tag, file),
        }
    }
    received
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_stopped_once_no_more_code_is_likely() {
        let one = CodeWatcher::for_one_block("a.py");
        let several = CodeWatcher::for_several_blocks("a.py");
        let block = "```python\nx = 1\n```\n";
        let prose = "That is all of the change. ".repeat(4);
        let table = [
            (&one, "```python\nx = 1\n".to_owned(), false),
            (&one, block.to_owned(), true),
            (&one, format!("{block}Next comes `b.py`, which"), false),
            (&several, block.to_owned(), false),
            (&several, format!("{block}{prose}"), true),
            (&several, format!("{block}```python\ny = 2\n"), false),
        ];
        for (watcher, reply, expected) in table {
            assert_eq!(watcher.clone().is_whole(&reply), expected, "{reply}");
        }
    }

    #[test]
    fn a_review_is_stopped_only_if_it_approves() {
        let table = [
            ("{\n  \"follows_intent\": true", true),
            ("{\"follows_intent\": false", false),
            ("{\"follows", false),
        ];
        for (reply, expected) in table {
            assert_eq!(
                StopCondition::Approval.is_reached(reply),
                expected,
                "{reply}"
            );
        }
    }
}
