//! When to hang up: all that was asked for has arrived, and nothing says that more is coming.

use ralph_guard::{Action, Reply};

use crate::code::{is_source, tag_suits};
use crate::intent::named_paths;
use crate::text::regex;

/// After this much talk with no new block, none is coming.
const LONG_TAIL_BYTES: usize = 400;
/// A model that labels its blocks, or may send several, gets a line or two to start the next.
const SHORT_TAIL_BYTES: usize = 60;

/// Few, since each further one is a chance for a small model to be wrong.
pub(super) const ASSERTIONS: usize = 3;
/// A line of a test that grows past this is a list that will not end.
const LONGEST_ASSERTION_BYTES: usize = 200;

/// What was asked for.
#[derive(Clone)]
pub(super) enum Enough {
    Never,
    Code(CodeWatcher),
    /// The one block that was begun for the model.
    Block,
    /// That, up to a demonstration of the functions above it.
    Library,
    /// That block, or [`ASSERTIONS`] in it.
    Assertions,
    /// A review that finds nothing.
    Approval,
}

impl Enough {
    pub(super) fn is_reached(&mut self, text: &str) -> bool {
        match self {
            Self::Never => false,
            Self::Code(watcher) => watcher.is_whole(text),
            Self::Block => block_end(text).is_some(),
            Self::Library => block_end(text).or(demonstration(text)).is_some(),
            Self::Assertions => block_end(text).or(assertions_end(text)).is_some(),
            Self::Approval => regex!(r#"^\s*\{\s*"follows_intent"\s*:\s*true"#).is_match(text),
        }
    }
}

/// Where a top-level comment announces one. Exports may still follow it, unless they came before.
fn demonstration(text: &str) -> Option<usize> {
    let start =
        regex!(r"(?i)\n+(#|//) *(examples?|usage|test(s|ing)?)( usage| cases?| the \w+)?:?\n").find(text)?.start();
    let code = &text[..start];
    (regex!(r"(?m)^(def|class) \w+.*:$").is_match(code) || code.contains("module.exports")).then_some(start)
}

/// A model may end its turn in place of closing a block that it did not open.
pub(super) fn close_block(text: &mut String, enough: &Enough) {
    text.truncate(demonstration(text).filter(|_| matches!(enough, Enough::Library)).unwrap_or(text.len()));
    if block_end(text).is_none() {
        text.push_str(if text.ends_with('\n') { "```" } else { "\n```" });
    }
}

/// Where the block that `text` starts with is closed.
pub(super) fn block_end(text: &str) -> Option<usize> {
    text.find("\n```")
}

/// The end of the last assertion wanted, or the start of a line that runs on.
pub(super) fn assertions_end(text: &str) -> Option<usize> {
    let last = regex!(r"(?m)^\s*((self\.)?assert|test )(.*[,(\[]\n)*.*[^,(\[\n]\n").find_iter(text).nth(ASSERTIONS - 1);
    let running_on = || text.rfind('\n').map(|at| at + 1).filter(|at| text.len() - at > LONGEST_ASSERTION_BYTES);
    last.map(|line| line.end()).or_else(running_on)
}

#[derive(Clone)]
pub(super) struct CodeWatcher {
    file: String,
    /// Further blocks without a label would belong to the file too.
    takes_several: bool,
    heard: usize,
    has_closed_block: bool,
}

impl CodeWatcher {
    pub(super) fn new(file: &str, takes_several: bool) -> Self {
        Self { file: file.to_owned(), takes_several, heard: 0, has_closed_block: false }
    }

    fn is_whole(&mut self, text: &str) -> bool {
        let new = text.get(self.heard..).unwrap_or(text);
        self.heard = text.len();
        if !self.has_closed_block && !new.contains(['`', '~']) {
            return false;
        }
        let reply = Reply::read(text);
        let mut written = vec![self.file.as_str()];
        let (mut has_answer, mut is_labelled) = (false, false);
        for action in &reply.actions {
            if let Action::Code(block) = action {
                has_answer |=
                    block.path.as_ref().map_or(tag_suits(&block.tag, &self.file), |path| path.ends_with(&self.file));
                is_labelled |= block.path.is_some();
                written.extend(block.path.as_deref());
            } else {
                // A patch outside a fence has no end that could be seen.
                (has_answer, is_labelled) =
                    (!matches!(action, Action::Hunk { .. }) || text.contains("```") || text.contains("*** End"), true);
            }
        }
        self.has_closed_block = has_answer;
        let is_new = |path: &String| !written.iter().any(|known| known.ends_with(path.as_str()));
        match &reply.unclosed {
            _ if !has_answer => false,
            Some(block) => {
                let is_more = block.path.is_some()
                    || block.mentioned.as_ref().is_some_and(is_new)
                    || self.takes_several && tag_suits(&block.tag, &self.file)
                    || ["read", "search", "outline", "references", "run", "move", "delete", "diff"]
                        .contains(&block.tag.as_str());
                self.has_closed_block = !is_more;
                !is_more && !block.body.contains("<<<<")
            }
            None if named_paths(&reply.tail).iter().any(|path| is_new(path) && (is_source(path) || is_labelled)) => {
                reply.tail.len() > LONG_TAIL_BYTES
            }
            None => {
                !is_labelled && !self.takes_several
                    || reply.tail.len() > SHORT_TAIL_BYTES && !reply.tail.contains("<<<<")
            }
        }
    }
}
