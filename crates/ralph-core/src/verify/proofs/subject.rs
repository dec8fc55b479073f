//! A requirement's checks as text, and the code that they are about.

use std::ops::Range;

use crate::code::mutants::{self, Changed};
use crate::code::outline::{self, flatten};
use crate::code::syntax::marked;
use crate::code::{self, is_result_of, is_test};
use crate::text::{called_names, has_word, identifiers};
use crate::work::Check;
use crate::workspace::Snapshot;

/// What a requirement's checks say.
#[derive(Default)]
pub(super) struct Wording {
    pub text: String,
    /// The literals of each assertion in a test.
    pub assertions: Vec<Vec<String>>,
    /// How many different things they try.
    pub tries: usize,
    distinct: std::collections::HashSet<String>,
}

/// The literals in `range` that are not part of another.
pub(super) fn literals_in(
    path: &str,
    source: &str,
    ranges: &[Range<usize>],
) -> Vec<Vec<Range<usize>>> {
    let all = marked(path, source, &["literal"]);
    let holds = |outer: &Range<usize>, inner: &Range<usize>| {
        outer.start <= inner.start && inner.end <= outer.end
    };
    let outermost: Vec<&Range<usize>> = all
        .iter()
        .filter(|inner| {
            !all.iter()
                .any(|outer| outer != *inner && holds(outer, inner))
        })
        .collect();
    ranges
        .iter()
        .map(|range| {
            outermost
                .iter()
                .filter(|literal| holds(range, literal))
                .map(|literal| (*literal).clone())
                .collect()
        })
        .collect()
}

impl Wording {
    /// `test_files` are searched for the user's tests, which are known only by name.
    pub(super) fn of(checks: &[Check], tree: &Snapshot, test_files: &[&str]) -> Self {
        let mut wording = Self::default();
        for check in checks {
            match check {
                Check::Example(block, index) => {
                    let example = &block.examples[*index];
                    wording.text += &format!("{}\n", example.transcript());
                    let calls: Vec<&str> = called_names(&example.command).collect();
                    let repeats = calls
                        .iter()
                        .map(|call| calls.iter().filter(|other| *other == call).count())
                        .max()
                        .unwrap_or(0);
                    wording.tries += repeats
                        .max(example.expected.lines().count())
                        .max(code::commands::simple_commands(&example.command).len())
                        .max(1);
                }
                Check::Test(path, names) => wording.add_cases(
                    tree,
                    path,
                    &|name| names.is_empty() || names.iter().any(|own| own == name),
                    names.is_empty(),
                ),
                Check::Case(result) => {
                    let may_hold = |path: &&&str| {
                        tree.text(path).is_some_and(|text| {
                            identifiers(result)
                                .last()
                                .is_some_and(|name| text.contains(name))
                                || result.contains(crate::text::stem(path))
                        })
                    };
                    test_files.iter().filter(may_hold).for_each(|path| {
                        wording.add_cases(
                            tree,
                            path,
                            &|name| is_result_of(result, name),
                            crate::verify::checker::is_load_failure(result),
                        )
                    });
                }
                Check::Score(_) => {}
            }
        }
        wording
    }

    fn add_cases(
        &mut self,
        tree: &Snapshot,
        path: &str,
        is_own: &dyn Fn(&str) -> bool,
        is_whole: bool,
    ) {
        let source = tree.text(path).unwrap_or_default();
        let items = outline::of_file(path, &source);
        let cases = flatten(&items)
            .into_iter()
            .filter(|(_, item)| item.is_test_case(&source) && is_own(item.case_name()));
        let ranges: Vec<Range<usize>> = if is_whole {
            std::iter::once(0..source.len()).collect()
        } else {
            cases.map(|(_, item)| item.range.clone()).collect()
        };
        let code = code::syntax::without_comments(path, &source);
        let mut assertions = marked(path, &source, &["assertion"]);
        assertions.retain(|assertion| ranges.iter().any(|range| range.contains(&assertion.start)));
        // `expect(a).toBe(b)` is one assertion, and not two.
        assertions.reverse();
        assertions.dedup_by_key(|assertion| assertion.start);
        assertions.reverse();
        let text: String = ranges
            .iter()
            .map(|range| format!("{}\n", &code[range.clone()]))
            .collect();
        let loops = ["for", "parametrize", "each", "forEach"]
            .iter()
            .any(|word| has_word(&text, word));
        let count = assertions
            .iter()
            .filter(|range| {
                self.distinct
                    .insert(crate::text::squeezed(&source[(*range).clone()]))
            })
            .count()
            + if loops { 9 } else { 0 };
        self.tries += count;
        self.text += &text;
        self.assertions
            .extend(
                literals_in(path, &source, &assertions)
                    .into_iter()
                    .map(|literals| {
                        literals
                            .into_iter()
                            .map(|range| source[range].to_owned())
                            .collect()
                    }),
            );
    }
}

/// Each test case of a file, with its code. A script of assertions is one case.
pub(super) fn texts_of_cases(tree: &Snapshot, path: &str) -> Vec<(Check, String)> {
    let Some(source) = tree.text(path) else {
        return Vec::new();
    };
    let code = code::syntax::without_comments(path, &source);
    let items = outline::of_file(path, &source);
    let cases = flatten(&items)
        .into_iter()
        .filter(|(_, item)| item.is_test_case(&source));
    let check = |names| Check::Test(path.to_owned(), names);
    let mut found: Vec<_> = cases
        .map(|(_, item)| {
            (
                check(vec![item.case_name().to_owned()]),
                item.code(&code).to_owned(),
            )
        })
        .collect();
    if found.is_empty() {
        found.push((check(Vec::new()), code));
    }
    found
}

/// A changed piece of one file.
pub(super) struct Subject {
    pub path: String,
    pub source: String,
    pub changed: Changed,
}

impl Subject {
    pub(super) fn own_name(&self) -> &str {
        identifiers(&self.changed.name).last().unwrap_or_default()
    }

    pub(super) fn place(&self) -> String {
        format!("{}: {}", self.path, self.changed.name)
    }

    pub(super) fn code(&self) -> String {
        self.changed
            .lines
            .iter()
            .map(|line| &self.source[line.clone()])
            .collect()
    }

    pub(super) fn whole(&self) -> &str {
        &self.source[self.changed.body.clone().unwrap_or_default()]
    }
}

/// Every piece of these files that `base` does not have so. With no `base`, all of each is taken as new.
pub(super) fn pieces(base: Option<&Snapshot>, head: &Snapshot, paths: &[String]) -> Vec<Subject> {
    let in_file = |path: &String| {
        let source = head.text(path).unwrap_or_default();
        // A file that was moved is compared with what it was.
        let gone = || {
            base.into_iter().flat_map(|base| {
                head.changed(base)
                    .into_iter()
                    .filter(|old| !head.has(old))
                    .filter_map(|old| base.text(&old))
            })
        };
        let moved = || gone().find(|old| similar::TextDiff::from_lines(old, &source).ratio() > 0.6);
        let old = base
            .and_then(|base| base.text(path))
            .or_else(moved)
            .unwrap_or_default();
        mutants::changed(path, &old, &source)
            .into_iter()
            .map(|changed| Subject {
                path: path.clone(),
                source: source.clone(),
                changed,
            })
            .collect::<Vec<_>>()
    };
    paths
        .iter()
        .filter(|path| code::of_path(path).is_some() && !is_test(path))
        .flat_map(in_file)
        .collect()
}

/// The pieces that `text` names and those that they call. If it names none, all but the `others`' are its own.
pub(super) fn named_by(mut all: Vec<Subject>, text: &str, others: &[String]) -> Vec<Subject> {
    let (mut own, mut reach): (Vec<Subject>, String) = (Vec::new(), text.to_owned());
    while let Some(at) = all
        .iter()
        .position(|piece| has_word(&reach, piece.own_name()))
    {
        reach += all[at].whole();
        own.push(all.remove(at));
    }
    all.retain(|piece| own.is_empty() && !others.iter().any(|name| name == piece.own_name()));
    own.into_iter().chain(all).collect()
}
