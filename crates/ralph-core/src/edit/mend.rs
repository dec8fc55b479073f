//! Mechanical repairs that need no model. A mended file goes through the gate like any other.

use crate::language::Language;
use crate::language::outline::{Item, Kind, MAIN_GUARD, items};
use crate::text::{has_word, regex};

pub(crate) struct Broken<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    /// What the failing check printed.
    pub output: &'a str,
    /// Whether the checks import the file, rather than run it.
    pub is_imported: bool,
    /// The names that the checks take from it.
    pub wanted: &'a [String],
}

pub(crate) type Mend = fn(&Broken) -> Option<String>;

const PYTHON_MODULES: &str = "sys os re json math string itertools functools collections operator random time datetime csv heapq bisect argparse statistics hashlib";
const PYTHON_NAMES: [(&str, &str); 5] = [
    ("typing", "List Dict Tuple Optional Set Any Union Callable Iterable"),
    ("collections", "Counter defaultdict deque OrderedDict namedtuple"),
    ("functools", "reduce lru_cache"),
    ("dataclasses", "dataclass"),
    ("pathlib", "Path"),
];

pub(crate) fn with_missing_import(broken: &Broken) -> Option<String> {
    let name = regex!(r"NameError: name '(\w+)' is not defined").captures(broken.output)?.get(1)?.as_str();
    let import = match PYTHON_NAMES.iter().find(|(_, names)| has_word(names, name)) {
        Some((module, _)) => format!("from {module} import {name}"),
        None => has_word(PYTHON_MODULES, name).then(|| format!("import {name}"))?,
    };
    super::merge(broken.language, broken.source, &import, "").ok().filter(|_| has_word(broken.source, name))
}

/// Small models end a library with a usage example, which then prints at every import.
pub(crate) fn without_demonstration(broken: &Broken) -> Option<String> {
    let all = items(broken.language, broken.source);
    let is_export = |item: &Item| item.code(broken.source).contains("exports") || item.name == MAIN_GUARD;
    let last_definition = all.iter().rposition(|item| {
        matches!(item.kind, Kind::Function | Kind::Container)
            || item.name == "module.exports" && item.code(broken.source).contains('\n')
    })?;
    let (kept, rest) = all.split_at(last_definition + 1);
    if !broken.is_imported || !rest.iter().any(|item| item.kind == Kind::Statement && !is_export(item)) {
        return None;
    }
    let head = &broken.source[..kept.last()?.range.end];
    let still_needed = rest.iter().filter(|item| {
        is_export(item)
            || item.kind == Kind::Value && !item.code(broken.source).contains('(') && has_word(head, &item.name)
    });
    Some(still_needed.fold(head.to_owned(), |text, item| format!("{text}\n\n{}", item.text(broken.source))) + "\n")
}

/// The examples show the shape of the export, which small models get wrong more often than the logic.
pub(crate) fn with_named_exports(broken: &Broken) -> Option<String> {
    let all = items(broken.language, broken.source);
    let is_misshapen = regex!(
        r"is not a (function|constructor)|Unexpected token 'export'|ERR_REQUIRE_ESM|Cannot (read|destructure) propert"
    )
    .is_match(broken.output);
    if let ([name], true) = (broken.wanted, is_misshapen)
        && all.iter().any(|item| item.name == "module.exports" && item.kind == Kind::Function)
    {
        return Some(broken.source.replacen("module.exports", &format!("module.exports.{name}"), 1));
    }
    let is_defined = |name: &&str| {
        all.iter().any(|item| {
            item.name == *name && (item.kind != Kind::Value || !broken.output.contains(&format!("{name} is not a")))
        })
    };
    let names: Vec<&str> = broken.wanted.iter().map(String::as_str).filter(is_defined).collect();
    if !is_misshapen || names.is_empty() {
        return None;
    }
    let is_export = |item: &&Item| item.name.contains("exports") || item.name.starts_with("export ");
    let kept = all
        .iter()
        .filter(|item| !is_export(item))
        .map(|item| regex!(r"(?m)^export (default )?").replace(item.text(broken.source), "").into_owned());
    Some(format!("{}\n\nmodule.exports = {{ {} }};\n", kept.collect::<Vec<_>>().join("\n\n"), names.join(", ")))
}

pub(crate) fn with_main_called(broken: &Broken) -> Option<String> {
    let is_never_called = broken.source.contains("def main():") && broken.source.matches("main(").count() == 1;
    (is_never_called && !broken.is_imported)
        .then(|| format!("{}\n\n\nif __name__ == \"__main__\":\n    main()\n", broken.source.trim_end()))
}
