//! The names that a file offers, and those of them that have no body yet.

use super::outline::{self, Item, Kind, MAIN_GUARD, flatten};
use super::syntax::without_comments;
use super::{is_test, of_path};
use crate::text::{has_word, identifiers, regex};

/// What a body that does nothing holds, or returns.
const EMPTY_BODIES: [&str; 12] = [
    "", "pass", "...", "None", "null", "nil", "0", "False", "false", "[]", "\"\"", "''",
];

/// Functions, classes and their methods that other code may call.
pub(crate) fn public_names(path: &str, source: &str) -> Vec<String> {
    let Some(language) = of_path(path) else {
        return Vec::new();
    };
    // Python marks a module as private by its name.
    if crate::text::stem(path)
        .strip_prefix('_')
        .is_some_and(|rest| !rest.starts_with('_'))
    {
        return Vec::new();
    }
    let is_private =
        |name: &str| name == MAIN_GUARD || name.split('.').any(|part| part.starts_with(['_', '#']));
    let items = outline::items(language, source);
    let public = flatten(&items)
        .into_iter()
        .filter(|(name, item)| (language.is_public)(item, source) && !is_private(name));
    public.map(|(name, _)| name).collect()
}

/// The functions in a file whose bodies are yet to be written.
pub(crate) fn stubs(path: &str, source: &str) -> Vec<String> {
    bodiless(path, source)
        .into_iter()
        .filter(|(_, says_so)| *says_so)
        .map(|(name, _)| name)
        .collect()
}

/// The functions that do nothing, each with whether it says that it is unfinished. A bare `pass` may well be meant.
pub(crate) fn bodiless(path: &str, source: &str) -> Vec<(String, bool)> {
    let items = if is_test(path) {
        Vec::new()
    } else {
        outline::of_file(path, source)
    };
    let is_interface = |item: &Item| {
        ["abstractmethod", "overload", "ABC", "Protocol"]
            .iter()
            .any(|word| has_word(item.code(source), word))
    };
    let concrete: Vec<Item> = items
        .into_iter()
        .filter(|item| !is_interface(item))
        .collect();
    let code = without_comments(path, source);
    flatten(&concrete)
        .into_iter()
        .filter_map(|(name, item)| Some((name, is_stub(item, source, &code)?)))
        .collect()
}

/// `None` if it has a real body.
fn is_stub(item: &Item, source: &str, code: &str) -> Option<bool> {
    let body = item.body.clone().filter(|_| item.kind == Kind::Function)?;
    let bare = code[body].trim_matches(|c: char| c.is_whitespace() || "{};".contains(c));
    let says_so = regex!(r"(?i)(#|//|/\*).*\b(todo|fixme|implement|your code|placeholder)")
        .is_match(item.code(source));
    let gives_up = regex!(r#"(?i)^(raise NotImplementedError.*|(todo|unimplemented)!\(.*\)|(throw new Error|panic)\(['"`](todo|not (yet )?implemented|unimplemented).*)$"#).is_match(bare);
    let is_unfinished = gives_up
        || says_so && EMPTY_BODIES.contains(&bare.strip_prefix("return").unwrap_or(bare).trim());
    (is_unfinished || matches!(bare, "pass" | "...")).then_some(is_unfinished)
}

/// The names of a file's test cases.
pub(crate) fn test_cases(path: &str, source: &str) -> Vec<String> {
    let items = outline::of_file(path, source);
    flatten(&items)
        .into_iter()
        .filter(|(_, item)| item.is_test_case(source))
        .map(|(_, item)| item.case_name().to_owned())
        .collect()
}

/// `source` without the test cases whose names fit, and without a class that has no others.
pub(crate) fn without_cases(path: &str, source: &str, fits: &dyn Fn(&str) -> bool) -> String {
    let items = outline::of_file(path, source);
    let goes = |item: &Item| item.is_test_case(source) && fits(item.case_name());
    let is_emptied = |item: &Item| !item.members.is_empty() && item.members.iter().all(goes);
    let gone = flatten(&items)
        .into_iter()
        .filter(|(_, item)| goes(item) || is_emptied(item));
    let mut ranges: Vec<_> = gone
        .map(|(_, item)| source[..item.range.start].trim_end().len()..item.range.end)
        .collect();
    ranges.dedup_by(|inner, outer| outer.contains(&inner.start));
    let mut text = source.to_owned();
    for range in ranges.into_iter().rev() {
        text.replace_range(range, "");
    }
    text
}

/// A runner's result without the row of a parametrized test, as in `test[a-1]`.
fn without_row(result: &str) -> &str {
    match result.split_once('[') {
        Some((test, _)) if result.ends_with(']') => test,
        _ => result,
    }
}

/// The word by which a result is found in a test's source.
pub(crate) fn last_word(result: &str) -> &str {
    identifiers(without_row(result)).last().unwrap_or_default()
}

/// Whether a runner's `result` is that of the test case `name`.
pub(crate) fn is_result_of(result: &str, name: &str) -> bool {
    let bare = if name.contains('[') {
        result
    } else {
        without_row(result)
    };
    // Gradle puts brackets behind a method's name.
    bare.strip_suffix(name)
        .or(bare
            .strip_suffix("()")
            .and_then(|method| method.strip_suffix(name)))
        .is_some_and(|owner| owner.is_empty() || owner.ends_with(['.', ':', ' ']))
}
