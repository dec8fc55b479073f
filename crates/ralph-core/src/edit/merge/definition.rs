//! Replaces one definition with another. Models tend to drop comments, attributes, docstrings and
//! exports, so the old ones stay unless the new definition brings its own.

use super::Splice;
use crate::code::outline::Item;
use crate::edit::indent::{indent_of, reindent};
use crate::text::{identifiers, regex};

/// An item with the text that it is in. Its parts come in this order: comments, attributes,
/// signature, body.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    item: &'a Item,
    source: &'a str,
}

impl<'a> Definition<'a> {
    pub(super) fn new(item: &'a Item, source: &'a str) -> Self {
        Self { item, source }
    }

    fn code(self) -> &'a str {
        self.item.code(self.source)
    }

    fn signature(self) -> &'a str {
        self.item.signature(self.source)
    }

    fn signature_start(self) -> usize {
        self.item.code_start + self.code().find(self.signature()).unwrap_or(0)
    }

    fn has_comments(self) -> bool {
        self.item.range.start < self.item.code_start
    }

    fn has_attributes(self) -> bool {
        self.item.code_start < self.signature_start()
    }

    fn docstring(self) -> Option<&'a str> {
        Some(&self.source[self.item.docstring(self.source)?])
    }

    /// The indentation of the body, if the body starts on a line of its own.
    fn body_indent(self) -> Option<&'a str> {
        let body = self.item.body.as_ref()?;
        let (above, indent) = self.source[..body.start].rsplit_once('\n')?;
        (!above.is_empty() && indent.trim().is_empty()).then_some(indent)
    }
}

/// Takes a class's new first line only if it is longer, as when it adds a base class.
pub(super) fn extend_signature(old: Definition, new: Definition) -> Option<Splice> {
    let is_longer = new.signature().trim().len() > old.signature().trim().len();
    let ends_alike = new.signature().chars().last() == old.signature().chars().last();
    if !is_longer || !ends_alike {
        return None;
    }
    let start = old.signature_start();
    Some(Splice {
        range: start..start + old.signature().len(),
        text: format!("{}{}", indent_of(old.signature()), new.signature().trim()),
    })
}

pub(super) fn replace(old: Definition, new: Definition) -> Splice {
    // Old comments cannot be replaced while the old attributes below them stay.
    let replaces_comments = new.has_comments() && (new.has_attributes() || !old.has_attributes());
    let (old_start, new_start) = if replaces_comments {
        (old.item.range.start, new.item.range.start)
    } else if new.has_attributes() {
        (old.item.code_start, new.item.code_start)
    } else {
        (old.signature_start(), new.item.code_start)
    };
    Splice {
        range: old_start..old.item.range.end,
        text: join_exports(old.code(), new.code())
            .unwrap_or_else(|| replacement_text(old, new, new_start)),
    }
}

/// The text of `new` from `start` on, with the indentation and the docstring of `old`.
fn replacement_text(old: Definition, new: Definition, start: usize) -> String {
    let old_indent = indent_of(old.code());
    let new_indent = indent_of(new.code());
    let mut text = new.source[start..new.item.range.end].to_owned();
    if new.docstring().is_none()
        && let Some(docstring) = old.docstring()
        && let Some(body) = &new.item.body
        && let Some(body_indent) = new.body_indent()
    {
        let docstring = reindent(docstring, old_indent, new_indent);
        text.insert_str(
            body.start - start,
            &format!("{}\n{body_indent}", docstring.trim_start()),
        );
    }
    reindent(&text, new_indent, old_indent)
}

/// If the new `module.exports` would drop an old name, returns one that exports the names of both.
fn join_exports(old: &str, new: &str) -> Option<String> {
    let old_names = exported_names(old)?;
    let mut new_names = exported_names(new)?;
    if old_names.iter().all(|name| new_names.contains(name)) {
        return None;
    }
    new_names.retain(|name| !old_names.contains(name));
    let names = [old_names, new_names].concat().join(", ");
    Some(format!("module.exports = {{ {names} }};"))
}

/// The names in `module.exports = { a, b }`.
fn exported_names(code: &str) -> Option<Vec<&str>> {
    let captures = regex!(r"^module\.exports\s*=\s*\{([\w\s,]*)\};?$").captures(code)?;
    Some(identifiers(captures.get(1)?.as_str()).collect())
}
