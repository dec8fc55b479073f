//! Empty files, placeholders and stubs.

use super::Diff;
use crate::language::outline::{self, Item, Kind, flatten};
use crate::language::{is_source, is_test};
use crate::text::{file_name, regex};

pub(super) fn fault(diff: &Diff) -> Option<String> {
    diff.texts().find_map(|(path, before, after)| {
        let (before, after) = (before.unwrap_or_default(), after?);
        let may_be_empty = regex!(r"^(__init__\.py|py\.typed|\.gitkeep|\.keep|\.nojekyll|requirements\.txt)$").is_match(file_name(path));
        if !has_content(path, &after) && (!may_be_empty || has_content(path, &before)) {
            return Some(format!("`{path}` is empty. Write its real content."));
        }
        let elision = regex!(r"(?im)^\s*(#|//|/\*|<!--)\s*\(?(\.\.\.|…)?\s*\(?(the )?(rest|remainder) of (the )?\w+|^\s*(#|//|/\*|<!--)\s*(\.\.\.|…)\s*\(?(existing|other|previous|same|unchanged)\b|^\s*(#|//)[^\n]{0,40}\bremains? (unchanged|the same)\W*$");
        if elision.find_iter(&after).count() > elision.find_iter(&before).count() && is_source(path) {
            return Some(format!("`{path}` has a comment that stands for code left out. Write the code itself."));
        }
        let (old_items, old_stubs) = (outline::of_file(path, &before), stubs(path, &before));
        let worked = |name: &String| !old_stubs.contains(name) && flatten(&old_items).iter().any(|(old, _)| old == name);
        let gutted = stubs(path, &after).into_iter().find(worked)?;
        Some(format!("Working code in `{gutted}` gave way to a placeholder. Keep it whole."))
    })
}

fn has_content(path: &str, text: &str) -> bool {
    let is_filler = |line: &str| {
        line.is_empty()
            || is_source(path) && regex!(r"^(# |#$|#!/|//|pass$|\.\.\.$|/\*.*\*/$|<!--.*-->$)").is_match(line)
    };
    !text.lines().map(str::trim).all(is_filler)
}

/// The functions in a file whose bodies are yet to be written.
pub(crate) fn stubs(path: &str, source: &str) -> Vec<String> {
    let items = if is_test(path) { Vec::new() } else { outline::of_file(path, source) };
    let is_interface =
        |item: &Item| regex!(r"abstractmethod|overload|\((\w+\.)?(ABC|Protocol)\b").is_match(item.code(source));
    let concrete: Vec<Item> = items.into_iter().filter(|item| !is_interface(item)).collect();
    flatten(&concrete).into_iter().filter(|(name, item)| is_stub(name, item, source)).map(|(name, _)| name).collect()
}

fn is_stub(name: &str, item: &Item, source: &str) -> bool {
    let Some(body) = item.body.clone().filter(|_| item.kind == Kind::Function) else { return false };
    let bare = regex!(r#"(?s)""".*?"""|/\*.*?\*/|(?m-s:(#|//).*$)"#).replace_all(&source[body], "");
    let bare = bare.trim_matches(|c: char| c.is_whitespace() || "{};".contains(c));
    let says_so = regex!(r"(?i)(#|//|/\*).*\b(todo|fixme|implement|your code|placeholder)").is_match(item.code(source));
    let gives_up = regex!(r#"(?i)^(raise NotImplementedError.*|(todo|unimplemented)!\(.*\)|(throw new Error|panic)\(['"`](todo|not (yet )?implemented|unimplemented).*)$"#).is_match(bare);
    let does_nothing = matches!(bare, "pass" | "...") && !name.ends_with("__");
    gives_up
        || does_nothing
        || says_so && regex!(r"^(pass|return( (None|null|nil|0|[Ff]alse|\[\]|\x22\x22|''))?)?$").is_match(bare)
}
