//! From a reply's blocks and edits to changed files. Every error here is written for the model.

use ralph_guard::{Action, Block, Placement};

use super::line_ends::keeping_line_ends;
use super::loss::{Rewrite, Seen, without_loss};
use super::merge;
use super::search::{Hint, replace_near, replace_once};
use super::stray_tests::without_stray_tests;
use crate::code::outline::{self, Item, Kind, MAIN_GUARD};
use crate::code::{self, public_names, tag_suits};
use crate::text::{extension, file_name};
use crate::workspace::Snapshot;

/// What the prompt asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Whole,
    Definitions,
    Edits,
}

impl Mode {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::Definitions => "definitions",
            Self::Edits => "edits",
        }
    }
}

pub(crate) struct Target<'a> {
    pub tree: &'a Snapshot,
    pub file: &'a str,
    pub mode: Mode,
    /// The step's other files, which take blocks that cannot be this one's.
    pub others: &'a [String],
    /// The step's words, which may say whose method a bare one is, or name a section that goes.
    pub hint: &'a str,
    pub seen: &'a Seen,
}

impl Target<'_> {
    /// The file that `action` writes, if any, with its new text. `written` has the reply's earlier files.
    pub(crate) fn change(
        &self,
        action: &Action,
        written: &[String],
    ) -> Result<Option<(String, String)>, String> {
        let tree = self.tree;
        let path = match action {
            Action::Code(block) => self.path_for(block, written),
            Action::Edit { path, search, .. } | Action::Hunk { path, search, .. } => {
                // A name like `Parser.run` reads as a path, and lines can only be found in a file that exists.
                let named = path.as_deref().map(|path| self.resolve(path));
                let is_meant =
                    |path: &&str| search.trim().is_empty() || path.contains('/') || tree.has(path);
                Some(named.filter(is_meant).unwrap_or(self.file).to_owned())
            }
            _ => None,
        };
        let Some(path) = path.map(|path| tree.writable(&path)).transpose()? else {
            return Ok(None);
        };
        let new = keeping_line_ends(&tree.text(&path).unwrap_or_default(), |old| {
            let in_file = |fault| format!("In `{path}`: {fault}");
            match action {
                Action::Edit {
                    search, replace, ..
                } => replace_once(old, search, replace).map_err(in_file),
                Action::Hunk {
                    line,
                    below,
                    search,
                    replace,
                    ..
                } => replace_near(old, search, replace, &Hint { line: *line, below })
                    .map_err(in_file),
                Action::Code(block) => without_loss(&Rewrite {
                    path: &path,
                    old,
                    new: &without_stray_tests(
                        &path,
                        old,
                        &self.place(&path, old, block)?,
                        self.hint,
                    ),
                    seen: self.seen,
                    is_meant_whole: false,
                    asked: self.hint,
                }),
                _ => Ok(old.to_owned()),
            }
        })?;
        Ok(Some((path, new)))
    }

    /// A label that has only the file's name means the step's file of that name.
    pub(crate) fn resolve<'a>(&'a self, label: &'a str) -> &'a str {
        let mut own = [self.file]
            .into_iter()
            .chain(self.others.iter().map(String::as_str));
        own.find(|path| file_name(path) == label && !self.tree.has(label))
            .unwrap_or(label)
    }

    fn path_for(&self, block: &Block, written: &[String]) -> Option<String> {
        if let Some(path) = &block.path {
            return Some(self.resolve(path).to_owned());
        }
        let is_free =
            |path: &&str| tag_suits(&block.tag, path) && written.iter().all(|known| known != path);
        let mentioned = block
            .mentioned
            .as_deref()
            .map(|path| self.resolve(path))
            .filter(|path| {
                self.others.iter().any(|other| other == path)
                    || !written.is_empty()
                        && !block.tag.is_empty()
                        && !self.tree.has(path)
                        && block.script().is_none()
            });
        let own = [self.file].into_iter().chain(
            self.others
                .iter()
                .map(String::as_str)
                .filter(|_| !block.tag.is_empty() && !tag_suits(&block.tag, self.file)),
        );
        let has_definitions = || {
            outline::of_file(self.file, &block.body).iter().any(|item| {
                matches!(item.kind, Kind::Function | Kind::Container)
                    && !item.is_test_case(&block.body)
            })
        };
        let again = || {
            Some(self.file).filter(|file| {
                self.mode == Mode::Definitions && tag_suits(&block.tag, file) && has_definitions()
            })
        };
        mentioned
            .into_iter()
            .chain(own)
            .find(is_free)
            .or_else(again)
            .map(str::to_owned)
    }

    fn place(&self, path: &str, old: &str, block: &Block) -> Result<String, String> {
        let is_broken_edit = block
            .body
            .lines()
            .any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>"))
            && !old.contains("<<<<<<<");
        let may_quote_one = matches!(extension(path), "diff" | "patch");
        if !may_quote_one
            && (ralph_guard::is_patch(&block.body)
                || matches!(block.tag.as_str(), "diff" | "patch")
                || is_broken_edit && !path.ends_with(".md"))
        {
            return Err(format!(
                "That block is an edit that cannot be read, and not the content of `{path}`. Send it again, with each marker."
            ));
        }
        if block.placement == Placement::Append {
            return Ok(format!(
                "{old}{}{}",
                if old.ends_with('\n') || old.is_empty() {
                    ""
                } else {
                    "\n"
                },
                block.body
            ));
        }
        let is_asked_whole = self.mode == Mode::Whole && path == self.file;
        let Some(language) = code::of_path(path).filter(|_| block.placement != Placement::Whole)
        else {
            return Ok(block.body.clone());
        };
        let (had, has) = (public_names(path, old), public_names(path, &block.body));
        let kept = had.iter().filter(|name| has.contains(name)).count();
        let is_script = |items: &[Item]| items.iter().any(|item| item.kind == Kind::Statement);
        let (old_items, new_items) = (
            outline::items(language, old),
            outline::items(language, &block.body),
        );
        let has_ending =
            |items: &[Item]| is_script(items) || items.iter().any(|item| item.name == MAIN_GUARD);
        // Asked for a whole file, a small model often sends only what it changed; asked for a part, the whole script.
        let is_whole = match is_asked_whole {
            true => {
                kept == had.len()
                    && (has_ending(&new_items) || !has_ending(&old_items) || had.is_empty())
                    || has_ending(&new_items) && has_ending(&old_items) && !has.is_empty()
            }
            false => {
                kept == had.len()
                    && is_script(&old_items)
                    && is_script(&new_items)
                    && block.body.len() > old.len() * 2 / 3
            }
        };
        if is_whole || old.trim().is_empty() {
            Ok(block.body.clone())
        } else {
            merge(language, old, &block.body, self.hint)
        }
    }
}
