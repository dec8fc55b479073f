//! Adds an import to a file without repeating what the file already imports.

use super::Splice;
use crate::code::outline::{Item, ItemKind};
use crate::text::{has_word, identifiers, regex};

/// The splice that adds `import` to `source`, whose items are `items`. `None` if it is not needed.
pub(super) fn add(source: &str, items: &[Item], import: &str) -> Option<Splice> {
    let old_imports: Vec<&Item> = items
        .iter()
        .filter(|item| item.kind == ItemKind::Import)
        .collect();
    if old_imports
        .iter()
        .any(|old| includes(old.code(source), import))
    {
        return None;
    }
    if let Some(narrower) = old_imports
        .iter()
        .find(|old| includes(import, old.code(source)))
    {
        return Some(Splice {
            range: narrower.code_start..narrower.range.end,
            text: import.to_owned(),
        });
    }
    for old in old_imports {
        if let Some(names) = names_to_append(old.code(source), import) {
            return Some(Splice::insert(old.range.end, names));
        }
    }
    Some(add_line(source, items, import))
}

/// A new line goes below the last import that starts with the same keyword. Failing that, it goes
/// below the imports and the docstring at the top of the file.
fn add_line(source: &str, items: &[Item], import: &str) -> Splice {
    let preamble: Vec<&Item> = items
        .iter()
        .take_while(|item| matches!(item.kind, ItemKind::Import | ItemKind::Docstring))
        .collect();
    let keyword = identifiers(import).next();
    let last_alike = preamble.iter().rfind(|item| {
        item.kind == ItemKind::Import && identifiers(item.code(source)).next() == keyword
    });
    match last_alike.or(preamble.last()) {
        Some(above) if above.kind == ItemKind::Import => {
            Splice::insert(above.range.end, format!("\n{import}"))
        }
        Some(docstring) => Splice::insert(docstring.range.end, format!("\n\n{import}")),
        None => {
            let top = items.first().map_or(0, |first| first.range.start);
            Splice::insert(top, format!("{import}\n\n"))
        }
    }
}

/// Whether the import `wide` imports everything that `narrow` does.
fn includes(wide: &str, narrow: &str) -> bool {
    module_of(wide) == module_of(narrow)
        && identifiers(narrow).all(|name| has_word(wide, name))
        && (wide.contains('*') || !narrow.contains('*'))
}

/// The part of an import that says where its names come from. For a form such as `import a`, that
/// is the whole statement.
fn module_of(import: &str) -> &str {
    let import = import.trim();
    match regex!(r#"^from [\w.]+|(?:from |require\()['"][^'"]+|^import \("#).find(import) {
        Some(module) => module.as_str(),
        None => import.trim_end_matches(';'),
    }
}

/// For `from a import b` and `from a import c`, this is `, c`.
fn names_to_append(old: &str, new: &str) -> Option<String> {
    let from_import = regex!(r"^from (?<module>[\w.]+) import (?<names>\w+(?:, \w+)*)$");
    let old = from_import.captures(old)?;
    let new = from_import.captures(new)?;
    if old["module"] != new["module"] {
        return None;
    }
    let missing = new["names"]
        .split(", ")
        .filter(|name| !has_word(&old["names"], name));
    Some(missing.flat_map(|name| [", ", name]).collect())
}
