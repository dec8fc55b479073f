//! Splits a reply at its code fences. Models nest fences of one length, which CommonMark cannot read.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::patch::{closes_search, opens_search};

#[derive(Debug)]
pub(super) struct Fenced {
    /// The text between the previous block and this one.
    pub before: String,
    pub info: String,
    pub body: String,
    pub closed: bool,
}

impl Fenced {
    pub(super) fn tag(&self) -> String {
        self.info
            .split([' ', ':', ',', '{'])
            .next()
            .unwrap_or_default()
            .to_lowercase()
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

#[derive(Clone, Copy)]
struct Marker<'a> {
    indent: usize,
    sign: char,
    length: usize,
    info: &'a str,
}

fn marker(line: &str) -> Option<Marker<'_>> {
    let rest = line.trim_start_matches([' ', '\t']);
    let sign = rest
        .chars()
        .next()
        .filter(|sign| matches!(sign, '`' | '~'))?;
    let info = rest.trim_start_matches(sign);
    let length = rest.len() - info.len();
    (length >= 3 && !info.contains('`')).then(|| Marker {
        indent: line.len() - rest.len(),
        sign,
        length,
        info: info.trim(),
    })
}

/// The blocks of `text`, and what follows the last closed one.
pub(super) fn split(text: &str) -> (Vec<Fenced>, String) {
    let lines: Vec<&str> = text.lines().collect();
    let (mut blocks, mut prose, mut at) = (Vec::new(), String::new(), 0);
    let (mut heredocs, mut in_edit) = (Heredocs::default(), false);
    while let Some(line) = lines.get(at) {
        at += 1;
        in_edit = is_in_edit(in_edit, line);
        let Some(open) = marker(line).filter(|_| !heredocs.are_open() && !in_edit) else {
            if heredocs.are_open() || !in_edit && !super::is_prose(line) {
                heredocs.feed(line);
            }
            prose.push_str(line);
            prose.push('\n');
            continue;
        };
        let mut block = Fenced {
            before: std::mem::take(&mut prose),
            info: open.info.to_owned(),
            body: String::new(),
            closed: false,
        };
        let end = closing_line(&lines[at..], open, &block);
        block.closed = end.is_some();
        let length = end.unwrap_or(lines.len() - at);
        for line in &lines[at..at + length] {
            block.body.push_str(dedent(line, open.indent));
            block.body.push('\n');
        }
        at += length + 1;
        blocks.push(block);
    }
    (blocks, prose)
}

/// Between the ends of a search block, a fence is content.
fn is_in_edit(was: bool, line: &str) -> bool {
    (was || opens_search(line)) && !closes_search(line)
}

fn dedent(line: &str, indent: usize) -> &str {
    &line[line
        .bytes()
        .take(indent)
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()..]
}

fn closing_line(lines: &[&str], open: Marker, block: &Fenced) -> Option<usize> {
    let like_open = |line| marker(line).filter(|m| m.sign == open.sign && m.length >= open.length);
    let tag = block.tag();
    let is_markdown = matches!(tag.as_str(), "md" | "markdown")
        || super::label::block(block)
            .path
            .is_some_and(|path| path.ends_with(".md"));
    let is_edit = lines.iter().take(3).any(|line| opens_search(line));
    let is_diff = tag == "diff" || super::is_patch(&lines[..lines.len().min(2)].join("\n"));
    if is_markdown && open.length == 3 && !is_edit && !is_diff {
        return markdown_end(lines, |line| like_open(line).map(|m| m.info.is_empty()));
    }
    let reads_heredocs = tag.is_empty() || is_shell_tag(&tag);
    let (mut heredocs, mut depth, mut in_edit) = (Heredocs::default(), 0, false);
    // In a diff, one space marks a line of context.
    let deepest = open.indent + if is_diff { 0 } else { 3 };
    for (at, line) in lines.iter().enumerate() {
        in_edit = is_in_edit(in_edit, line);
        match like_open(line).filter(|m| !heredocs.are_open() && !in_edit && m.indent <= deepest) {
            Some(inner) if !inner.info.is_empty() => depth += 1,
            Some(_) if depth > 0 => depth -= 1,
            Some(_) => return Some(at),
            None if reads_heredocs && !in_edit && !is_diff => {
                heredocs.feed(dedent(line, open.indent))
            }
            None => {}
        }
    }
    None
}

/// Inner fences of a Markdown file come in pairs, so it ends at an odd one: the last before another file's label.
fn markdown_end<'a>(
    lines: &[&'a str],
    is_bare_fence: impl Fn(&'a str) -> Option<bool>,
) -> Option<usize> {
    let (mut inside, mut end) = (false, None);
    for (at, line) in lines.iter().enumerate() {
        let Some(bare) = is_bare_fence(line) else {
            continue;
        };
        let label = lines[..at]
            .iter()
            .rev()
            .find(|line| !line.trim().is_empty());
        if inside
            && (!bare || label.is_some_and(|line| super::label::path_alone(line).is_some()))
            && end.is_some()
        {
            return end;
        }
        end = (!inside && bare).then_some(at);
        inside = !inside;
    }
    end
}

pub(super) fn ends_inside_heredoc(text: &str) -> bool {
    let mut heredocs = Heredocs::default();
    text.lines().for_each(|line| heredocs.feed(line));
    heredocs.are_open()
}

/// Follows heredocs line by line, well enough to know that a fence or a sentence inside one is content.
#[derive(Default)]
pub(super) struct Heredocs {
    awaited: VecDeque<String>,
}

impl Heredocs {
    pub(super) fn are_open(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub(super) fn feed(&mut self, line: &str) {
        static OPENER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"<<<+|\(\(.*?\)\)|<<-?\s*\\?['"]?([A-Za-z_][\w.-]*)['"]?|'[^']*'|"[^"$]*"|(?:^|\s)#.*"#)
                .expect("a valid pattern")
        });
        match self.awaited.front() {
            Some(end) if line.trim_start_matches('\t') == end => drop(self.awaited.pop_front()),
            Some(_) => {}
            None if line.contains("<<") => {
                self.awaited.extend(
                    OPENER
                        .captures_iter(line)
                        .filter_map(|found| Some(found.get(1)?.as_str().to_owned())),
                );
            }
            None => {}
        }
    }
}
