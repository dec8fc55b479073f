//! Parses unified diffs and `*** Begin Patch` envelopes.
//!
//! A strict parser would reject most of them. Models miscount the lines of a hunk, leave out
//! headers, and drop the space before a line of context.

use super::{Action, Block, Placement};

/// Whether `text` starts like a diff or an envelope.
pub fn is_patch(text: &str) -> bool {
    const OPENERS: [&str; 4] = ["diff --git ", "@@ ", "*** Begin Patch", "*** Update File:"];
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default();
    let second = lines.next().unwrap_or_default();
    OPENERS.iter().any(|opener| first.starts_with(opener))
        || first == "@@"
        || (first.starts_with("--- ") && second.starts_with("+++ "))
}

/// The part of `text` from the start of a diff onwards.
pub(super) fn find_unfenced_diff(text: &str) -> Option<&str> {
    ["diff --git ", "--- "]
        .iter()
        .filter_map(|opener| text.find(opener))
        .map(|start| &text[start..])
        .find(|rest| is_patch(rest))
}

/// The actions of a diff or an envelope. Hunks that come before any file's header are for
/// `default_path`.
pub(super) fn parse(default_path: Option<String>, text: &str) -> Vec<Action> {
    let lines: Vec<&str> = text.lines().collect();
    let mut files = vec![FilePatch {
        path: default_path,
        ..FilePatch::default()
    }];
    let mut index = 0;
    while let [line, following @ ..] = &lines[index..] {
        if let Some(mut file) = FilePatch::from_diff_header(line, following) {
            // A `rename from` line may have started this file already.
            files.pop_if(|last| last.hunks.is_empty() && last.old_path == file.old_path);
            // Unless git calls it a rename, two different names are a file and its backup.
            let mut lines_above = lines[..index].iter().rev().take(4);
            if !lines_above.any(|line| line.starts_with("rename from ")) {
                file.old_path = None;
            }
            files.push(file);
            index += 1;
        } else if let Some(file) = FilePatch::from_one_line_header(line) {
            files.push(file);
        } else if let Some(file) = files.last_mut() {
            file.add_line(line, following);
        }
        index += 1;
    }
    files
        .into_iter()
        .flat_map(FilePatch::into_actions)
        .collect()
}

/// What a patch does to one file.
#[derive(Default)]
struct FilePatch<'a> {
    path: Option<String>,
    /// If this differs from `path`, the file is moved.
    old_path: Option<String>,
    operation: Operation,
    hunks: Vec<Hunk<'a>>,
    /// Other text has followed the last hunk, so no more lines belong to that hunk.
    is_hunk_ended: bool,
}

#[derive(Clone, Copy, Default)]
enum Operation {
    #[default]
    Update,
    Create,
    Delete,
}

impl<'a> FilePatch<'a> {
    /// Parses the pair of lines `--- a/old` and `+++ b/new`.
    fn from_diff_header(line: &str, following: &[&str]) -> Option<Self> {
        let old_path = parse_diff_path(line.strip_prefix("--- ")?);
        let new_path = parse_diff_path(following.first()?.strip_prefix("+++ ")?);
        let operation = match (&old_path, &new_path) {
            (None, _) => Operation::Create,
            (_, None) => Operation::Delete,
            _ => Operation::Update,
        };
        Some(Self {
            path: new_path.or(old_path.clone()),
            old_path,
            operation,
            ..Self::default()
        })
    }

    fn from_one_line_header(line: &str) -> Option<Self> {
        const HEADERS: [(&str, Operation); 4] = [
            ("*** Update File:", Operation::Update),
            ("*** Add File:", Operation::Create),
            ("*** Delete File:", Operation::Delete),
            ("rename from ", Operation::Update),
        ];
        HEADERS.into_iter().find_map(|(header, operation)| {
            let path = line.strip_prefix(header)?.trim();
            Some(Self {
                path: Some(path.to_owned()),
                old_path: Some(path.to_owned()),
                operation,
                ..Self::default()
            })
        })
    }

    fn add_line(&mut self, line: &'a str, following: &[&str]) {
        if let Some(path) = line
            .strip_prefix("*** Move to:")
            .or(line.strip_prefix("rename to "))
        {
            self.path = Some(path.trim().to_owned());
            self.is_hunk_ended = false;
        } else if let Some(header) = line.strip_prefix("@@") {
            self.start_hunk(header);
        } else {
            if line.starts_with([' ', '+', '-', '\\']) {
                // The first hunk may lack its `@@` line.
                if self.hunks.is_empty() {
                    self.start_hunk("");
                }
            } else if !line.is_empty() && !is_unmarked_context(line, following) {
                self.is_hunk_ended = true;
            }
            if !self.is_hunk_ended
                && let Some(hunk) = self.hunks.last_mut()
            {
                hunk.lines.push(line);
            }
        }
    }

    fn start_hunk(&mut self, header: &'a str) {
        self.hunks.push(Hunk {
            header,
            lines: Vec::new(),
        });
        self.is_hunk_ended = false;
    }

    fn into_actions(self) -> Vec<Action> {
        match self.operation {
            Operation::Create => vec![Action::Code(Block {
                path: self.path,
                body: self.hunks.iter().map(Hunk::new_text).collect(),
                placement: Placement::Whole,
                ..Block::default()
            })],
            Operation::Delete => self.path.into_iter().map(Action::Delete).collect(),
            Operation::Update => {
                let mut actions = Vec::new();
                if let Some(from) = self.old_path
                    && let Some(to) = self.path.clone()
                    && from != to
                {
                    actions.push(Action::Move { from, to });
                }
                for hunk in &self.hunks {
                    actions.extend(hunk.to_action(self.path.clone()));
                }
                actions
            }
        }
    }
}

/// The path in a `---` or `+++` line. `None` stands for `/dev/null`.
fn parse_diff_path(text: &str) -> Option<String> {
    let without_date = text.split('\t').next().unwrap_or_default();
    let path = without_date.trim().trim_matches('"');
    if path == "/dev/null" {
        return None;
    }
    let without_prefix = path.strip_prefix("a/").or(path.strip_prefix("b/"));
    Some(without_prefix.unwrap_or(path).to_owned())
}

/// Whether `line` is context that lost its leading space. It is if more hunk lines follow shortly.
fn is_unmarked_context(line: &str, following: &[&str]) -> bool {
    if line.starts_with("*** ") || line.starts_with("diff ") || line.starts_with("```") {
        return false;
    }
    following
        .iter()
        .take(4)
        .take_while(|next| !next.starts_with("@@") && !next.starts_with("--- "))
        .any(|next| next.starts_with(['+', '-', ' ']))
}

struct Hunk<'a> {
    /// What follows the first `@@`.
    header: &'a str,
    lines: Vec<&'a str>,
}

impl Hunk<'_> {
    fn old_text(&self) -> String {
        self.text_without('+')
    }

    fn new_text(&self) -> String {
        self.text_without('-')
    }

    /// The hunk's text, without the lines that start with `marker`.
    fn text_without(&self, marker: char) -> String {
        let mut lines = self.lines.as_slice();
        while let [earlier @ .., ""] = lines {
            lines = earlier;
        }
        let mut text = String::new();
        for line in lines {
            // A backslash starts the note "No newline at end of file".
            if !line.starts_with([marker, '\\']) {
                text.push_str(line.strip_prefix([' ', '+', '-']).unwrap_or(line));
                text.push('\n');
            }
        }
        text
    }

    /// `None` if the hunk changes nothing.
    fn to_action(&self, path: Option<String>) -> Option<Action> {
        let search = self.old_text();
        let replace = self.new_text();
        if search == replace {
            return None;
        }
        let (line, below) = self.parse_header();
        Some(Action::Hunk {
            path,
            line,
            below: below.trim().to_owned(),
            search,
            replace,
        })
    }

    /// The line number and the text in `@@ -12,3 +12,4 @@ def f():`. An envelope has only the text.
    fn parse_header(&self) -> (Option<usize>, &str) {
        let Some(ranges) = self.header.trim_start().strip_prefix('-') else {
            return (None, self.header.trim_matches(['@', ' ', '.']));
        };
        let first_number = ranges.split([',', ' ']).next().unwrap_or_default();
        let (_, text) = ranges.split_once("@@").unwrap_or_default();
        (first_number.parse().ok(), text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hunk(line: Option<usize>, below: &str, search: &str, replace: &str) -> Action {
        Action::Hunk {
            path: Some("a.py".into()),
            line,
            below: below.into(),
            search: search.into(),
            replace: replace.into(),
        }
    }

    #[test]
    fn a_hunk_is_read_whatever_its_header_says() {
        let table = [
            (
                "@@ -7,90 +7,1 @@ def f():\n a\n-b\n+c\n",
                hunk(Some(7), "def f():", "a\nb\n", "a\nc\n"),
            ),
            (
                "@@ def f():\n-b\n+c\n",
                hunk(None, "def f():", "b\n", "c\n"),
            ),
            ("-b\n+c\n\n\n", hunk(None, "", "b\n", "c\n")),
            (
                "@@ ... @@\na\n\n-b\n+c\n",
                hunk(None, "", "a\n\nb\n", "a\n\nc\n"),
            ),
            ("@@\n-b\n+c\nThat is all.\n", hunk(None, "", "b\n", "c\n")),
            (
                "@@\n-b\n\\ No newline at end of file\n+c\n",
                hunk(None, "", "b\n", "c\n"),
            ),
            (
                "--- a.py.orig\n+++ a.py\n@@\n-b\n+c\n",
                hunk(None, "", "b\n", "c\n"),
            ),
        ];
        for (text, expected) in table {
            assert_eq!(parse(Some("a.py".into()), text), [expected], "{text}");
        }
    }

    #[test]
    fn both_forms_create_delete_and_move_files() {
        let create = Action::Code(Block {
            path: Some("a.py".into()),
            body: "x\n".into(),
            placement: Placement::Whole,
            ..Block::default()
        });
        let delete = Action::Delete("a.py".into());
        let rename = Action::Move {
            from: "a.py".into(),
            to: "b.py".into(),
        };
        let table = [
            (
                "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x\n",
                create.clone(),
            ),
            ("*** Add File: a.py\n+x\n", create),
            (
                "--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
                delete.clone(),
            ),
            ("*** Delete File: a.py\n", delete),
            (
                "rename from a.py\nrename to b.py\n--- a/a.py\n+++ b/b.py\n",
                rename.clone(),
            ),
            ("*** Update File: a.py\n*** Move to: b.py\n", rename),
        ];
        for (text, expected) in table {
            assert_eq!(parse(None, text), [expected], "{text}");
        }
    }
}
