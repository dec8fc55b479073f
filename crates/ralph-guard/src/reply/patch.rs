//! Edits in the forms that models are trained on: search blocks, unified diffs and patch envelopes.

use diffy::Line;

use super::{Action, Block, Placement, label};

pub(super) fn opens_search(line: &str) -> bool {
    let bare = line.trim();
    (bare.starts_with("<<<<") || bare.starts_with("-----"))
        && bare.to_uppercase().ends_with("SEARCH")
}

pub(super) fn closes_search(line: &str) -> bool {
    let bare = line.trim();
    (bare.starts_with(">>>>") || bare.starts_with("+++++"))
        && bare.to_uppercase().ends_with("REPLACE")
}

/// The complete search blocks in `text`. Each is split at its first divider; only the file can tell if that is content.
pub(super) fn search_blocks(mut path: Option<String>, text: &str) -> Vec<Action> {
    let (mut found, mut open) = (Vec::new(), None::<Vec<&str>>);
    for line in text.lines() {
        match &mut open {
            None if opens_search(line) => open = Some(Vec::new()),
            None => path = label::path_alone(line.trim()).or(path),
            Some(lines) if closes_search(line) => {
                let is_loose = |line: &&str| {
                    (5..=9).contains(&line.trim().len())
                        && line.trim().bytes().all(|byte| byte == b'=')
                };
                let divider = lines
                    .iter()
                    .position(|line| line.trim() == "=======")
                    .or_else(|| lines.iter().position(is_loose));
                found.extend(divider.map(|at| Action::Edit {
                    path: path.clone(),
                    search: joined(&lines[..at]),
                    replace: joined(&lines[at + 1..]),
                }));
                open = None;
            }
            Some(lines) => lines.push(line),
        }
    }
    found
}

fn joined(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// Whether `text` opens as a diff or an envelope does.
pub fn is_patch(text: &str) -> bool {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let (first, second) = (
        lines.next().unwrap_or_default(),
        lines.next().unwrap_or_default(),
    );
    ["diff --git ", "@@ ", "*** Begin Patch", "*** Update File:"]
        .iter()
        .any(|sign| first.starts_with(sign))
        || first == "@@"
        || first.starts_with("--- ") && second.starts_with("+++ ")
}

/// What a patch does to one file.
#[derive(Default)]
struct FilePatch<'a> {
    from: Option<String>,
    to: Option<String>,
    is_new: bool,
    is_gone: bool,
    /// Each with what follows its `@@`.
    hunks: Vec<(&'a str, Vec<&'a str>)>,
}

/// The actions of a diff or an envelope. `path` is for one that names no file.
pub(super) fn actions(path: Option<String>, text: &str) -> Vec<Action> {
    let (lines, mut files) = (
        text.lines().collect::<Vec<_>>(),
        vec![FilePatch {
            to: path,
            ..FilePatch::default()
        }],
    );
    let named = |rest: &str| {
        let name = rest
            .split('\t')
            .next()
            .unwrap_or_default()
            .trim()
            .trim_matches('"');
        (name != "/dev/null").then(|| {
            name.strip_prefix("a/")
                .or(name.strip_prefix("b/"))
                .unwrap_or(name)
                .to_owned()
        })
    };
    let (mut at, mut is_open) = (0, true);
    while let Some(&line) = lines.get(at) {
        at += 1;
        let after = |sign: &str| line.strip_prefix(sign).map(|rest| rest.trim().to_owned());
        let headers = line
            .strip_prefix("--- ")
            .zip(lines.get(at).and_then(|next| next.strip_prefix("+++ ")));
        if let Some((from, to)) = headers.map(|(from, to)| (named(from), named(to))) {
            at += 1;
            files.pop_if(|file| file.hunks.is_empty() && file.from == from);
            // Without git's word for it, two names are a file and its backup.
            let is_git = lines[..at]
                .iter()
                .rev()
                .take(6)
                .any(|line| line.starts_with("rename from "));
            files.push(FilePatch {
                is_new: from.is_none(),
                is_gone: to.is_none(),
                from: from.clone().filter(|_| is_git),
                to: to.or(from),
                hunks: Vec::new(),
            });
        } else if let Some(to) = after("*** Update File:")
            .or(after("*** Add File:"))
            .or(after("*** Delete File:"))
            .or(after("rename from "))
        {
            let (is_new, is_gone) = (line.starts_with("*** Add"), line.starts_with("*** Delete"));
            files.push(FilePatch {
                from: Some(to.clone()),
                to: Some(to),
                is_new,
                is_gone,
                hunks: Vec::new(),
            });
        } else if let Some(file) = files.last_mut() {
            match (
                after("*** Move to:").or(after("rename to ")),
                line.strip_prefix("@@"),
                file.hunks.last_mut(),
            ) {
                (Some(to), ..) => file.to = Some(to),
                (_, Some(header), _) => file.hunks.push((header, Vec::new())),
                _ if !line.is_empty() && !line.starts_with([' ', '+', '-', '\\']) => {
                    // A line of context may have lost its space, but only if the hunk goes on.
                    let rest = lines[at..]
                        .iter()
                        .take(4)
                        .take_while(|next| !next.starts_with("@@") && !next.starts_with("--- "));
                    let is_header = line.starts_with("*** ")
                        || line.starts_with("diff ")
                        || line.starts_with("```");
                    is_open &=
                        !is_header && rest.clone().any(|next| next.starts_with(['+', '-', ' ']));
                    file.hunks
                        .last_mut()
                        .filter(|_| is_open)
                        .into_iter()
                        .for_each(|(_, body)| body.push(line));
                    continue;
                }
                (.., Some((_, body))) if is_open => body.push(line),
                (.., None) if !line.is_empty() => file.hunks.push(("", vec![line])),
                _ => continue,
            }
        }
        is_open = true;
    }
    files
        .into_iter()
        .flat_map(FilePatch::into_actions)
        .collect()
}

impl FilePatch<'_> {
    fn into_actions(self) -> Vec<Action> {
        let sides: Vec<_> = self
            .hunks
            .iter()
            .filter_map(|(header, body)| Some((*header, sides(body)?)))
            .collect();
        if self.is_new {
            let body = sides.into_iter().map(|(_, (_, new))| new).collect();
            return vec![Action::Code(Block {
                path: self.to,
                body,
                placement: Placement::Whole,
                ..Block::default()
            })];
        }
        if self.is_gone {
            return self.to.map(Action::Delete).into_iter().collect();
        }
        let moved = self
            .from
            .zip(self.to.clone())
            .filter(|(from, to)| from != to)
            .map(|(from, to)| Action::Move { from, to });
        let hunk = |(header, (search, replace)): (&str, (String, String))| {
            let numbers = header.trim_start().strip_prefix('-');
            let line = numbers.and_then(|numbers| numbers.split([',', ' ']).next()?.parse().ok());
            let below = if numbers.is_some() {
                header.split_once("@@").map_or("", |(_, rest)| rest)
            } else {
                header.trim_matches(['@', ' ', '.'])
            };
            Action::Hunk {
                path: self.to.clone(),
                line,
                below: below.trim().to_owned(),
                search,
                replace,
            }
        };
        moved
            .into_iter()
            .chain(
                sides
                    .into_iter()
                    .filter(|(_, (old, new))| old != new)
                    .map(hunk),
            )
            .collect()
    }
}

/// A hunk's lines before and after. Models miscount them, so the parser is given a header that is right.
fn sides(body: &[&str]) -> Option<(String, String)> {
    let body = &body[..body.iter().rposition(|line| !line.is_empty())? + 1];
    let marked = |line: &&str| {
        if line.starts_with([' ', '+', '-']) {
            format!("{line}\n")
        } else {
            format!(" {line}\n")
        }
    };
    let lines: Vec<String> = body
        .iter()
        .filter(|line| !line.starts_with('\\'))
        .map(marked)
        .collect();
    let without = |sign: char| lines.iter().filter(|line| !line.starts_with(sign)).count();
    let text = format!(
        "@@ -1,{} +1,{} @@\n{}",
        without('+'),
        without('-'),
        lines.concat()
    );
    let (patch, mut old, mut new) = (
        diffy::Patch::from_str(&text).ok()?,
        String::new(),
        String::new(),
    );
    for line in patch.hunks().first()?.lines() {
        match line {
            Line::Context(text) => (old, new) = (old + text, new + text),
            Line::Delete(text) => old += text,
            Line::Insert(text) => new += text,
        }
    }
    Some((old, new))
}
