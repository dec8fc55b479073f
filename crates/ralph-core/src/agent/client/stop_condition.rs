//! When to hang up: all that was asked for has arrived, and nothing says that more is coming.

use ralph_guard::{Action, Reply};

use crate::code::{fence_tag_suits, is_source};
use crate::intent::named_paths;

/// After this much talk with no new block, none is coming.
const LONG_TAIL_BYTES: usize = 400;
/// A model that labels its blocks, or may send several, gets a line or two to start the next.
const SHORT_TAIL_BYTES: usize = 60;

/// What was asked for.
#[derive(Clone)]
pub(crate) enum StopCondition {
    EndOfReply,
    WholeCode(CodeWatcher),
    /// A review that finds nothing.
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

#[derive(Clone)]
pub(crate) struct CodeWatcher {
    file: String,
    /// Further blocks without a label would belong to the file too.
    takes_several: bool,
    heard: usize,
    has_closed_block: bool,
}

impl CodeWatcher {
    pub(crate) fn new(file: &str, takes_several: bool) -> Self {
        Self {
            file: file.to_owned(),
            takes_several,
            heard: 0,
            has_closed_block: false,
        }
    }

    fn is_whole(&mut self, text: &str) -> bool {
        let new = text.get(self.heard..).unwrap_or(text);
        self.heard = text.len();
        if !self.has_closed_block && !new.contains(['`', '~']) {
            return false;
        }
        let reply = Reply::parse(text);
        let mut written = vec![self.file.as_str()];
        let (mut has_answer, mut is_labelled) = (false, false);
        for action in &reply.actions {
            if let Action::Code(block) = action {
                has_answer |= block
                    .path
                    .as_ref()
                    .map_or(fence_tag_suits(&block.tag, &self.file), |path| {
                        path.ends_with(&self.file)
                    });
                is_labelled |= block.path.is_some();
                written.extend(block.path.as_deref());
            } else {
                // A patch outside a fence has no end that could be seen.
                (has_answer, is_labelled) = (
                    !matches!(action, Action::Hunk { .. })
                        || text.contains("```")
                        || text.contains("*** End"),
                    true,
                );
            }
        }
        self.has_closed_block = has_answer;
        let is_new = |path: &String| !written.iter().any(|known| known.ends_with(path.as_str()));
        match &reply.unclosed {
            _ if !has_answer => false,
            Some(block) => {
                let is_more = block.path.is_some()
                    || block.mentioned_path.as_ref().is_some_and(is_new)
                    || self.takes_several && fence_tag_suits(&block.tag, &self.file)
                    || ["read", "search", "run", "move", "delete", "diff"]
                        .contains(&block.tag.as_str());
                self.has_closed_block = !is_more;
                !is_more && !block.body.contains("<<<<")
            }
            None if named_paths(&reply.text_after)
                .iter()
                .any(|path| is_new(path) && (is_source(path) || is_labelled)) =>
            {
                reply.text_after.len() > LONG_TAIL_BYTES
            }
            None => {
                !is_labelled && !self.takes_several
                    || reply.text_after.len() > SHORT_TAIL_BYTES
                        && !reply.text_after.contains("<<<<")
            }
        }
    }
}
