//! Content that a reply would make vanish, though nothing asked for that, is put back or the reply is refused.
//! It is the loss that is judged, and never the wording of a comment that stands for it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};

use super::line_ends::keeping_line_ends;
use crate::code::outline::{self, Kind};
use crate::code::{of_path, syntax};
use crate::text::{extension, has_word, identifiers, one_line};

/// Lines are paired with their changed forms only in a stretch this small, since that costs its square.
const MOST_PAIRS: usize = 40_000;

/// The lines that a model has been shown, or has written itself.
#[derive(Default)]
pub(crate) struct Seen(HashSet<String>);

impl Seen {
    pub(crate) fn add(&mut self, text: &str) {
        self.0
            .extend(text.lines().map(|line| line.trim().to_owned()));
    }

    pub(crate) fn has(&self, text: &str) -> bool {
        text.lines()
            .all(|line| !has_words(line) || self.0.contains(line.trim()))
    }
}

/// Which of these vanishing lines stand under a heading or key that `asked` names.
fn under_a_named_key(lines: &[&str], asked: &str) -> Vec<bool> {
    let depth = |line: &&str| super::indent_of(line).len();
    let is_heading = |line: &&str| line.starts_with(['[', '#']);
    let has_headings = lines.iter().any(is_heading);
    let outermost = lines
        .iter()
        .filter(|line| has_words(line))
        .map(depth)
        .min()
        .unwrap_or(0);
    let asked = asked.to_lowercase();
    let mut is_named = false;
    let mut judge = |line: &&str| {
        let is_key = if has_headings {
            is_heading(line)
        } else {
            has_words(line) && depth(line) == outermost
        };
        if is_key {
            is_named = identifiers(line)
                .next()
                .is_some_and(|key| has_word(&asked, &key.to_lowercase()));
        }
        is_named
    };
    lines.iter().map(&mut judge).collect()
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

/// A line that holds no content of the file's kind: a comment, an ellipsis, or an aside in brackets.
fn is_aside(path: &str, line: &str) -> bool {
    const OPENERS: [&str; 11] = [
        "//", "/*", "{/*", "<!--", "-- ", "; ", "% ", ".. ", "...", "…", "[...",
    ];
    let line = line.trim();
    let in_brackets = line
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    OPENERS.iter().any(|opener| line.starts_with(opener))
        || in_brackets.is_some_and(|words| words.contains(' ') && !words.contains(['(', ')']))
        || line.starts_with('#') && !matches!(extension(path), "md" | "markdown" | "css")
}

/// For each old line, the new one that is its changed form. Pairs keep their order.
fn changed_forms(old: &[&str], new: &[&str], path: &str) -> Vec<Option<usize>> {
    let (mut forms, mut from) = (vec![None; old.len()], 0);
    for (at, line) in new
        .iter()
        .enumerate()
        .filter(|(_, line)| has_words(line) && old.len() * new.len() <= MOST_PAIRS)
    {
        let likeness = |other: &str| TextDiff::from_chars(line.trim(), other.trim()).ratio();
        let kindred = (from..old.len()).filter(|other| {
            is_aside(path, old[*other]) == is_aside(path, line)
                && old[*other].len() + line.len() < 1000
        });
        let best = kindred
            .map(|other| (likeness(old[other]), other))
            .rev()
            .max_by(|one, other| one.0.total_cmp(&other.0));
        if let Some((_, other)) = best.filter(|(likeness, _)| *likeness > 0.6) {
            (forms[other], from) = (Some(at), other + 1);
        }
    }
    forms
}

/// The old lines of each function that is mostly new, and about as long as before. A diff cuts such a function into
/// pieces at chance likenesses, and a piece by itself can look like a loss.
fn written_anew(path: &str, old: &str, new: &str) -> Vec<Range<usize>> {
    let functions = |source: &str| {
        let items = outline::of_file(path, source);
        let own = outline::flatten(&items)
            .into_iter()
            .filter(|(_, item)| item.kind == Kind::Function);
        own.map(|(name, item)| (name, item.range.clone()))
            .collect::<HashMap<_, _>>()
    };
    let (old_code, new_code) = (
        syntax::without_comments(path, old),
        syntax::without_comments(path, new),
    );
    let (new_functions, ends) = (
        functions(&new_code),
        old_code
            .match_indices('\n')
            .map(|(at, _)| at)
            .collect::<Vec<_>>(),
    );
    let lines = |code: &str| {
        code.lines()
            .map(|line| line.trim().to_owned())
            .filter(|line| has_words(line))
            .collect::<HashSet<_>>()
    };
    let line_of = |at: usize| ends.partition_point(|end| *end < at);
    let anew = |(name, range): (String, Range<usize>)| {
        let (before, after) = (
            lines(&old_code[range.clone()]),
            lines(&new_code[new_functions.get(&name)?.clone()]),
        );
        let (gone, come) = (
            before.difference(&after).count(),
            after.difference(&before).count(),
        );
        (come >= 4 && 2 * come > after.len() && gone < come + 3)
            .then(|| line_of(range.start)..line_of(range.end) + 1)
    };
    functions(&old_code).into_iter().filter_map(anew).collect()
}

/// A reply that replaces a file, or whole definitions in it.
pub(super) struct Rewrite<'a> {
    pub path: &'a str,
    pub old: &'a str,
    pub new: &'a str,
    pub seen: &'a Seen,
    /// It came by the tool that replaces a file, so it is no fragment.
    pub is_meant_whole: bool,
    /// The words of the step.
    pub asked: &'a str,
}

/// The text of a file whose `old` content the tool `write` replaces.
pub(crate) fn replace_whole(
    path: &str,
    old: &str,
    content: &str,
    seen: &Seen,
) -> Result<String, String> {
    if old.is_empty() {
        return Ok(content.to_owned());
    }
    let new = &content.replace("\r\n", "\n");
    keeping_line_ends(old, |old| {
        without_loss(&Rewrite {
            path,
            old,
            new,
            seen,
            is_meant_whole: true,
            asked: "",
        })
    })
}

/// The new text with what it would lose put back. The error is written for the model.
pub(super) fn without_loss(rewrite: &Rewrite) -> Result<String, String> {
    let &Rewrite {
        path,
        old,
        new,
        seen,
        is_meant_whole,
        asked,
    } = rewrite;
    let (before, after): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let (is_code, code) = (of_path(path).is_some(), syntax::without_comments(path, old));
    let is_remark: Vec<bool> = code
        .lines()
        .map(|line| is_code && line.trim().is_empty())
        .collect();
    let trimmed = |lines: &[&'_ str]| {
        lines
            .iter()
            .map(|line| line.trim().to_owned())
            .collect::<Vec<_>>()
    };
    let changes = capture_diff_slices(Algorithm::Patience, &trimmed(&before), &trimmed(&after));
    let arrivals = changes
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal)
        .flat_map(|change| &after[change.new_range()]);
    let moved: HashSet<&str> = arrivals.map(|line| line.trim()).collect();
    let (mut kept, mut restored) = (Vec::<&str>::new(), None);
    let anew = written_anew(path, old, new);
    // A fragment changes some line. A reply that only takes lines out means to.
    let only_removes = moved.is_empty();
    for change in &changes {
        let is_anew = anew.iter().any(|lines| {
            lines.start <= change.old_range().start && change.old_range().end <= lines.end
        });
        let (gone, come) = (&before[change.old_range()], &after[change.new_range()]);
        let is_seen = gone.iter().all(|line| seen.has(line));
        if matches!(change.tag(), DiffTag::Equal | DiffTag::Insert) || is_anew && is_seen {
            kept.extend(come);
            continue;
        }
        let forms = changed_forms(gone, come, path);
        let asked = under_a_named_key(gone, if only_removes { asked } else { "" });
        let is_lost = |at: &usize| {
            forms[*at].is_none()
                && !asked[*at]
                && has_words(gone[*at])
                && !moved.contains(gone[*at].trim())
        };
        let lost: Vec<usize> = (0..gone.len()).filter(is_lost).collect();
        let substance = lost
            .iter()
            .filter(|at| is_remark.get(change.old_range().start + **at) != Some(&true))
            .count();
        let added = (0..come.len())
            .filter(|at| !forms.contains(&Some(*at)))
            .map(|at| come[at]);
        let (asides, content): (Vec<&str>, Vec<&str>) = added
            .filter(|line| has_words(line) || is_aside(path, line))
            .partition(|line| is_aside(path, line));
        let stands_in = !asides.is_empty() && substance > 0;
        let is_sound = match (is_code, content.len()) {
            _ if lost.is_empty() || is_meant_whole && is_seen && !stands_in => true,
            (true, 0) if substance == 0 => !asides.is_empty(),
            (true, 0) => !stands_in && is_seen,
            (true, added) => {
                substance < if stands_in { added + 3 } else { 2 * added + 4 }
                    || !stands_in && is_seen
            }
            (false, added) => {
                substance <= added || substance == added + 1 && added > 1 && !stands_in
            }
        };
        if is_sound {
            kept.extend(come);
            continue;
        }
        restored = Some(refusal(path, gone[lost[0]], lost.len()));
        // Code that is simply left out may have been meant to go, so only the model can say.
        let is_plain = content.is_empty()
            && extension(path) != "json"
            && (!is_code || substance == 0 || stands_in);
        if !is_plain {
            return Err(restored.unwrap_or_default());
        }
        let stays = |at: usize| {
            forms[at]
                .map(|form| come[form])
                .or((!asked[at] && (is_lost(&at) || !has_words(gone[at]))).then_some(gone[at]))
        };
        kept.extend((0..gone.len()).filter_map(stays));
    }
    match restored {
        None => Ok(new.to_owned()),
        Some(refusal) if kept == before => Err(refusal),
        Some(_) => Ok(kept.join("\n") + if old.ends_with('\n') { "\n" } else { "" }),
    }
}

fn refusal(path: &str, first: &str, count: usize) -> String {
    format!(
        "It would remove {} of `{path}`, from `{}` on. Keep every line that the step is not about, or send an edit of just the lines that change.",
        crate::plural(count, "line"),
        one_line(first, 60)
    )
}
