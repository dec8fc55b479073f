//! Splits a reply at its code fences.
//!
//! A Markdown parser cannot do this job. Models nest fences of the same length, and CommonMark
//! would end the outer block at the first inner fence.

use super::heredoc::HeredocTracker;
use super::patch::is_patch;
use super::path::looks_like_path;
use super::search_block::{closes_search_block, opens_search_block};
use super::{Block, label};
use crate::prose::is_prose;

/// A block as it stands in the reply.
#[derive(Debug, Default)]
pub(super) struct FencedBlock {
    /// The text between the previous block and this one.
    pub text_before: String,
    /// What follows the opening fence on its line.
    info: String,
    pub body: String,
    pub is_closed: bool,
}

impl FencedBlock {
    /// The first word after the opening fence, in lower case.
    pub(super) fn tag(&self) -> String {
        let first_word = self.info.split([' ', ':', ',', '{']).next();
        first_word.unwrap_or_default().to_lowercase()
    }

    /// The block with its labels parsed.
    pub(super) fn to_block(&self) -> Block {
        let line_above = last_nonblank(self.text_before.lines());
        let mut tag = self.tag();
        if looks_like_path(&tag) || tag == "append" {
            tag.clear();
        }
        Block {
            path: label::find_path(line_above, &self.info, &self.body),
            mentioned_path: label::only_path_in(line_above),
            tag,
            body: self.body.clone(),
            placement: label::placement(line_above, &self.info),
        }
    }

    fn is_markdown(&self) -> bool {
        let path = self.to_block().path.unwrap_or_default();
        matches!(self.tag().as_str(), "md" | "markdown") || path.ends_with(".md")
    }
}

pub(super) fn is_shell_tag(tag: &str) -> bool {
    matches!(
        tag,
        "bash"
            | "sh"
            | "shell"
            | "zsh"
            | "console"
            | "shell-session"
            | "shellscript"
            | "terminal"
            | "run"
    )
}

/// A line of three or more backticks or tildes.
#[derive(Clone, Copy)]
struct Fence<'a> {
    indent: usize,
    character: char,
    length: usize,
    info: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let unindented = line.trim_start_matches([' ', '\t']);
        let character = unindented.chars().next()?;
        let info = unindented.trim_start_matches(character);
        let length = unindented.len() - info.len();
        if !matches!(character, '`' | '~') || length < 3 || info.contains('`') {
            return None;
        }
        Some(Self {
            indent: line.len() - unindented.len(),
            character,
            length,
            info: info.trim(),
        })
    }

    /// The fence on `line`, if it has the same character as `opening` and is at least as long.
    fn parse_matching(line: &'a str, opening: Fence) -> Option<Self> {
        Self::parse(line)
            .filter(|fence| fence.character == opening.character && fence.length >= opening.length)
    }
}

/// Follows heredocs and search blocks. Inside either, a fence is content.
#[derive(Default)]
struct Quoting {
    heredocs: HeredocTracker,
    in_search_block: bool,
}

impl Quoting {
    fn track_search_block(&mut self, line: &str) {
        self.in_search_block =
            (self.in_search_block || opens_search_block(line)) && !closes_search_block(line);
    }

    fn hides_fences(&self) -> bool {
        self.in_search_block || self.heredocs.is_inside()
    }
}

/// The blocks of `text`, and the text after the last closed block.
pub(super) fn split(text: &str) -> (Vec<FencedBlock>, String) {
    let lines: Vec<&str> = text.lines().collect();
    let mut rest = lines.as_slice();
    let mut blocks = Vec::new();
    let mut text_outside = String::new();
    let mut quoting = Quoting::default();
    while let Some(line) = rest.split_off_first() {
        quoting.track_search_block(line);
        if !quoting.hides_fences()
            && let Some(opening) = Fence::parse(line)
        {
            let text_before = std::mem::take(&mut text_outside);
            blocks.push(take_block(&mut rest, opening, text_before));
            continue;
        }
        let may_be_shell = !quoting.in_search_block && !is_prose(line);
        if quoting.heredocs.is_inside() || may_be_shell {
            quoting.heredocs.read_line(line);
        }
        text_outside.push_str(line);
        text_outside.push('\n');
    }
    (blocks, text_outside)
}

/// Takes a block's body and its closing fence from the start of `lines`.
fn take_block(lines: &mut &[&str], opening: Fence, text_before: String) -> FencedBlock {
    let mut block = FencedBlock {
        text_before,
        info: opening.info.to_owned(),
        ..FencedBlock::default()
    };
    let closing = find_closing_fence(lines, opening, &block);
    block.is_closed = closing.is_some();
    let body_length = closing.unwrap_or(lines.len());
    for line in &lines[..body_length] {
        block.body.push_str(dedent(line, opening.indent));
        block.body.push('\n');
    }
    *lines = lines.get(body_length + 1..).unwrap_or_default();
    block
}

/// The index in `lines` of the fence that closes `block`.
fn find_closing_fence(lines: &[&str], opening: Fence, block: &FencedBlock) -> Option<usize> {
    let tag = block.tag();
    let is_search_block = lines.iter().take(3).any(|line| opens_search_block(line));
    let is_diff = tag == "diff" || is_patch(&lines[..lines.len().min(2)].join("\n"));
    if block.is_markdown() && opening.length == 3 && !is_search_block && !is_diff {
        return find_end_of_markdown(lines, opening);
    }
    let may_be_shell = !is_diff && (tag.is_empty() || is_shell_tag(&tag));
    // In a diff, a fence that is indented by one space is a line of context.
    let max_indent = opening.indent + if is_diff { 0 } else { 3 };
    let mut quoting = Quoting::default();
    let mut open_inner_blocks = 0;
    for (index, line) in lines.iter().enumerate() {
        quoting.track_search_block(line);
        if !quoting.hides_fences()
            && let Some(fence) = Fence::parse_matching(line, opening)
            && fence.indent <= max_indent
        {
            if !fence.info.is_empty() {
                open_inner_blocks += 1;
            } else if open_inner_blocks > 0 {
                open_inner_blocks -= 1;
            } else {
                return Some(index);
            }
        } else if may_be_shell && !quoting.in_search_block {
            quoting.heredocs.read_line(dedent(line, opening.indent));
        }
    }
    None
}

/// A Markdown file's own fences come in pairs, so the file ends at a fence with no partner.
///
/// A bare fence has no partner if it is the last fence, or if the next fence opens another block.
/// A fence is taken to open a block when it has a tag, or a path above it.
fn find_end_of_markdown(lines: &[&str], opening: Fence) -> Option<usize> {
    let mut in_inner_block = false;
    let mut unpaired = None;
    for (index, line) in lines.iter().enumerate() {
        let Some(fence) = Fence::parse_matching(line, opening) else {
            continue;
        };
        let is_bare = fence.info.is_empty();
        let line_above = last_nonblank(lines[..index].iter().copied());
        if unpaired.is_some() && (!is_bare || label::parse_path_line(line_above).is_some()) {
            break;
        }
        unpaired = (is_bare && !in_inner_block).then_some(index);
        in_inner_block = !in_inner_block;
    }
    unpaired
}

fn last_nonblank<'a>(mut lines: impl DoubleEndedIterator<Item = &'a str>) -> &'a str {
    lines
        .rfind(|line| !line.trim().is_empty())
        .unwrap_or_default()
}

/// Removes up to `indent` spaces or tabs from the start of `line`.
fn dedent(line: &str, indent: usize) -> &str {
    let own_indent = line.len() - line.trim_start_matches([' ', '\t']).len();
    &line[own_indent.min(indent)..]
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn an_inner_fence_does_not_end_a_block() {
        let table = [
            ("````", "```\n", "````"),
            ("~~~", "```\n", "~~~"),
            ("```python", "```sh\nrun\n```\n", "```"),
            ("```bash", "cat <<EOF\n```\nEOF\n", "```"),
            ("```diff", " ```\n-a\n+b\n", "```"),
            (
                "```",
                "<<<<<<< SEARCH\n```\n=======\n>>>>>>> REPLACE\n",
                "```",
            ),
            (
                "```markdown",
                "# A\n```sh\nrun\n```\nThen:\n```\nout\n```\nEnd.\n",
                "```",
            ),
        ];
        for (opening, body, closing) in table {
            let text = format!("{opening}\n{body}{closing}\n\na.py\n```\nx = 1\n```\nDone.");
            let (blocks, tail) = split(&text);
            let bodies: Vec<&str> = blocks.iter().map(|block| block.body.as_str()).collect();
            assert_eq!(bodies, [body, "x = 1\n"], "{opening}");
            assert_eq!(tail, "Done.\n", "{opening}");
        }
    }

    #[test]
    fn the_body_loses_the_indentation_of_its_fence() {
        let (blocks, _) = split("1. Add this:\n   ```\n   if a:\n       b\n   ```");
        assert_eq!(blocks[0].body, "if a:\n    b\n");
    }
}
