//! Visits redirections: where a command's input comes from, and which files its output changes.

use brush_parser::ast::IoFileRedirectKind::{Append, DuplicateInput, Read};
use brush_parser::ast::IoFileRedirectTarget::{Duplicate, Fd, Filename, ProcessSubstitution};
use brush_parser::ast::{IoHereDocument, IoRedirect, RedirectList};

use super::{Input, Walk};
use crate::refusal::Result;
use crate::shell::path::Change;
use crate::shell::value::{DOWNLOADED, is_known};

impl Walk {
    pub(super) fn visit_redirects(&mut self, redirects: Option<&RedirectList>) -> Result<()> {
        for redirect in redirects.into_iter().flat_map(|list| &list.0) {
            self.visit_redirect(redirect)?;
        }
        Ok(())
    }

    pub(super) fn visit_redirect(&mut self, redirect: &IoRedirect) -> Result<()> {
        match redirect {
            IoRedirect::HereString(_, word) => {
                self.input = Input::Text(self.expand_word(&word.value)?);
            }
            IoRedirect::HereDocument(_, heredoc) => {
                self.input = Input::Text(self.expand_heredoc(heredoc)?);
            }
            IoRedirect::File(_, _, Fd(_)) => {}
            IoRedirect::File(_, _, Duplicate(word)) if is_descriptor(&word.value) => {}
            IoRedirect::File(_, kind, ProcessSubstitution(_, subshell)) => {
                let path = self.expand_process_substitution(&subshell.list)?;
                if matches!(kind, Read) {
                    self.input = if path.contains(DOWNLOADED) {
                        Input::Download
                    } else {
                        Input::Pipe
                    };
                }
            }
            IoRedirect::File(_, Read | DuplicateInput, Filename(word) | Duplicate(word)) => {
                let path = self.expand_word(&word.value)?;
                self.pipeline_files.read.push(self.absolute(&path));
                self.input = Input::File;
            }
            IoRedirect::File(_, Append, Filename(word) | Duplicate(word))
            | IoRedirect::OutputAndError(word, /* appends */ true) => {
                let path = self.expand_word(&word.value)?;
                self.visit_change(&path, Change::OneFile)?;
            }
            IoRedirect::File(_, _, Filename(word) | Duplicate(word))
            | IoRedirect::OutputAndError(word, /* appends */ false) => {
                let path = self.expand_word(&word.value)?;
                if is_known(&path) {
                    self.pipeline_files.truncated.push(self.absolute(&path));
                }
                self.visit_change(&path, Change::OneFile)?;
            }
        }
        Ok(())
    }

    fn expand_heredoc(&mut self, heredoc: &IoHereDocument) -> Result<String> {
        let body = &heredoc.doc.value;
        self.count_work(body.len())?;
        if heredoc.requires_expansion {
            self.expand_text(body)
        } else {
            Ok(body.clone())
        }
    }
}

/// Whether the word after `>&` is a descriptor, as in `2>&1` and `2>&-`, and not a file's name.
fn is_descriptor(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit() || c == '-')
}
