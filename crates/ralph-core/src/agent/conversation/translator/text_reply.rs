//! A reply that has only text. The text may hold fenced blocks, patches, and calls that are written out.

use ralph_guard::{Action, Call};

use super::file_requests::FileRequests;
use crate::Result;
use crate::agent::conversation::turn::{CallEnd, Turn, TurnEnd};
use crate::agent::tools::{self, Submitted};
use crate::text::one_line;

/// Whether the model is told the result of an edit that worked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EditResults {
    Shown,
    /// A model that has just written a block need not read it again.
    Hidden,
}

/// What came of the blocks in a reply.
pub(super) enum BlocksEnd {
    /// The reply itself called `submit` or `ask`.
    Submitted(Submitted),
    /// The reply answered for the file that was requested.
    Saved,
    /// The reply read, searched or ran something, and changed no file.
    OnlyLooked,
    Unusable(String),
}

/// The calls that were made for a reply.
#[derive(Default)]
struct CallsMade {
    count: usize,
    /// The files that the reply gave code for, or changed in another way.
    answered_files: Vec<String>,
    /// Why the rest of the reply was not used.
    failure: Option<String>,
}

pub(super) struct TextReply {
    /// Without the model's thinking.
    pub text: String,
    parsed: ralph_guard::Reply,
}

impl TextReply {
    pub(super) fn parse(text: &str) -> Self {
        Self {
            text: ralph_guard::strip_thinking(text).trim().to_owned(),
            parsed: ralph_guard::Reply::parse(text),
        }
    }

    pub(super) fn is_only_words(&self) -> bool {
        self.parsed.actions.is_empty() && self.parsed.unclosed.is_none()
    }

    /// Whether there is more around its blocks than a file's name.
    pub(super) fn has_sentences(&self) -> bool {
        let lead = &self.parsed.text_before;
        lead.lines().count() > 1 || lead.contains(' ') || !self.parsed.text_after.trim().is_empty()
    }

    pub(super) fn has_code(&self) -> bool {
        !self.parsed.actions.iter().all(is_a_call)
    }

    /// Why the reply's call cannot be parsed, if the reply holds such a call and nothing else to act on.
    pub(super) fn fault_in_its_only_call(&self) -> Option<String> {
        let mut actions = self.parsed.actions.iter();
        if actions.all(|action| matches!(action, Action::Code(block) if block.tag == "json")) {
            return ralph_guard::find_call_syntax_error(&self.text);
        }
        None
    }

    /// A submission whose summary is the first line before the reply's code.
    pub(super) fn as_submission(&self) -> Submitted {
        let first_line = self.parsed.text_before.lines().next().unwrap_or_default();
        Submitted::Work(one_line(first_line, 400))
    }

    /// For a conversation that expects an answer. A reply with calls explores the project. Any other is the answer.
    pub(super) fn look_or_answer(self, results: EditResults, turn: &mut Turn) -> Result<TurnEnd> {
        if !self.parsed.actions.iter().any(is_a_call) {
            return Ok(TurnEnd::Submitted(Submitted::Work(self.text)));
        }
        let made = self.make_calls(None, results, turn)?;
        turn.workbench.submitted = None;
        Ok(made.failure.map_or(TurnEnd::Useful, TurnEnd::Wasted))
    }

    /// For a conversation that expects changes. Saves each block in the file that it is for.
    pub(super) fn save_blocks(
        &self,
        requests: &mut FileRequests,
        results: EditResults,
        turn: &mut Turn,
    ) -> Result<BlocksEnd> {
        let made = self.make_calls(Some(requests), results, turn)?;
        let summary = match turn.workbench.submitted.take() {
            Some(question @ Submitted::Question(_)) => return Ok(BlocksEnd::Submitted(question)),
            Some(Submitted::Work(summary)) => Some(summary),
            None => None,
        };
        let has_only_looked = made.count > 0 && made.answered_files.is_empty() && summary.is_none();
        let failure = match made.failure {
            Some(failure) => Some(failure),
            None if has_only_looked => return Ok(BlocksEnd::OnlyLooked),
            None => requests
                .mark_answered(&self.text, &made.answered_files)
                .err(),
        };
        if let Some(reason) = &failure {
            turn.log_unusable(reason);
        }
        Ok(match summary {
            Some(summary) if summary.trim().is_empty() => {
                BlocksEnd::Submitted(self.as_submission())
            }
            Some(summary) => BlocksEnd::Submitted(Submitted::Work(summary)),
            None => failure.map_or(BlocksEnd::Saved, BlocksEnd::Unusable),
        })
    }

    /// Makes a call for each action, until one fails. Without `requests`, blocks of code are passed over.
    fn make_calls(
        &self,
        requests: Option<&FileRequests>,
        results: EditResults,
        turn: &mut Turn,
    ) -> Result<CallsMade> {
        let mut made = CallsMade::default();
        if self.ends_in_an_open_block() {
            made.failure = Some("Its code block was never closed.".to_owned());
            return Ok(made);
        }
        for action in &self.parsed.actions {
            let before = turn.workbench.tree.clone();
            let call = match (action, requests) {
                (Action::Call(call), _) => Ok(Some(call.clone())),
                (_, Some(requests)) => requests.call_for(
                    action,
                    &self.parsed,
                    turn.workbench,
                    &mut made.answered_files,
                ),
                (_, None) => Ok(None),
            };
            match call {
                Ok(Some(call)) => made.add(&call, make_call(&call, results, turn)?),
                Ok(None) => {}
                Err(reason) => {
                    turn.history.answer_reply(reason.clone());
                    made.failure = Some(reason);
                }
            }
            made.answered_files
                .extend(turn.workbench.tree.changed_since(&before));
            if made.failure.is_some() {
                break;
            }
        }
        Ok(made)
    }

    /// An unclosed, unlabelled block after other code is only a usage example.
    fn ends_in_an_open_block(&self) -> bool {
        let open_block = self.parsed.unclosed.as_ref();
        open_block.is_some_and(|block| block.path.is_some() || self.parsed.actions.is_empty())
    }
}

impl CallsMade {
    fn add(&mut self, call: &Call, end: CallEnd) {
        self.count += 1;
        // After code, a call of an unknown tool only shows how to use that code.
        let is_a_usage_example = !self.answered_files.is_empty() && !tools::is_known(call);
        if let CallEnd::Failed(reason) = end
            && !is_a_usage_example
        {
            self.failure = Some(reason);
        }
    }
}

fn is_a_call(action: &Action) -> bool {
    matches!(action, Action::Call(_))
}

fn make_call(call: &Call, results: EditResults, turn: &mut Turn) -> Result<CallEnd> {
    let is_an_edit = matches!(tools::name_of(call), "edit" | "write");
    if is_an_edit && results == EditResults::Hidden {
        turn.save_quietly(call)
    } else {
        turn.make_call(0, call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: &str = "```python\nx = 1\n```\n";

    #[test]
    fn a_file_name_above_a_block_is_no_sentence() {
        let table = [
            (BLOCK.to_owned(), false),
            (format!("a.py\n{BLOCK}"), false),
            (format!("I changed it to this:\n{BLOCK}"), true),
            (format!("{BLOCK}That was all."), true),
        ];
        for (text, has_sentences) in table {
            let reply = TextReply::parse(&text);
            assert_eq!(reply.has_sentences(), has_sentences, "{text}");
        }
    }

    #[test]
    fn an_open_block_spoils_a_reply_unless_it_only_follows_the_code() {
        let open = "```python\nprint(x)\n";
        let table = [
            (BLOCK.to_owned(), false),
            (open.to_owned(), true),
            (format!("{BLOCK}Use it so:\n{open}"), false),
            (format!("{BLOCK}b.py\n{open}"), true),
        ];
        for (text, is_spoilt) in table {
            let reply = TextReply::parse(&text);
            assert_eq!(reply.ends_in_an_open_block(), is_spoilt, "{text}");
        }
    }
}
