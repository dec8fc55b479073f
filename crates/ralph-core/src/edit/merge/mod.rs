//! Merges a block of definitions into a file. A definition replaces the file's definition of the
//! same name, or else is added. The rest of the file is left as it is.

mod definition;
mod imports;

use std::ops::Range;

use super::indent::{indent_of, reindent};
use crate::code::Language;
use crate::code::outline::{self, Item, ItemKind, MAIN_GUARD};
use crate::text::{has_word, identifiers, regex};
use definition::Definition;

/// The name of the class that is put around methods which do not parse by themselves.
const WRAPPER_CLASS: &str = "SomeClass";
/// The names of the items that belong at the end of a file.
const EPILOGUE_NAMES: [&str; 5] = [
    MAIN_GUARD,
    "module.exports",
    "export ",
    "export default",
    "tests",
];

/// `step_text` may name the class that a method without a class belongs to.
pub(super) fn merge(
    language: &'static Language,
    old: &str,
    block: &str,
    step_text: &str,
) -> Result<String, String> {
    let Some(new) = make_parsable(language, old, block) else {
        // The compiler's error helps the model more than ours would, so append the block for the gate to check.
        return Ok(format!("{}\n\n{block}", old.trim_end()));
    };
    let old_items = outline::items(language, old);
    let new_items = outline::items(language, &new);
    let mut merger = Merger {
        old,
        old_items: &old_items,
        new: &new,
        step_text,
        splices: Vec::new(),
    };
    for (index, item) in new_items.iter().enumerate() {
        merger.merge_item(item, &new_items[index + 1..])?;
    }
    Ok(apply_splices(old, merger.splices))
}

/// Text that takes the place of a range of the old file.
struct Splice {
    range: Range<usize>,
    text: String,
}

impl Splice {
    fn insert(offset: usize, text: String) -> Self {
        Self {
            range: offset..offset,
            text,
        }
    }
}

fn apply_splices(old: &str, mut splices: Vec<Splice>) -> String {
    if splices.is_empty() {
        return old.to_owned();
    }
    // Names that extend an import (`, name`) go in before a new line at the same offset.
    splices.sort_by_key(|Splice { range, text }| (range.start, range.end, !text.starts_with(',')));
    let mut result = String::new();
    let mut copied_up_to = 0;
    for Splice { range, text } in splices {
        // Splices overlap if the block defines a name twice. The first one is used.
        if let Some(unchanged) = old.get(copied_up_to..range.start) {
            result += unchanged;
            result += &text;
            copied_up_to = range.end;
        }
    }
    result += &old[copied_up_to..];
    if !result.ends_with('\n') {
        result.push('\n');
    }
    result
}

/// `block` in a form that parses: unindented, and inside a class if it is bare methods.
fn make_parsable(language: &'static Language, old: &str, block: &str) -> Option<String> {
    let mut new = reindent(block, indent_of(block), "");
    if are_methods_written_as_functions(language, old, &new) {
        new = regex!(r"(?m)^(async )?function ")
            .replace_all(&new, "$1")
            .into_owned();
    }
    let Some(line) = outline::first_error_line(language, &new) else {
        return Some(new);
    };
    let wrapped = format!("class {WRAPPER_CLASS} {{\n{new}\n}}\n");
    if outline::first_error_line(language, &wrapped).is_none()
        && has_container(&outline::items(language, &wrapped))
    {
        return Some(wrapped);
    }
    tracing::debug!(line, "a block does not parse");
    None
}

/// JavaScript functions that use `this` are meant for the file's class. Constructors are not, and
/// neither are functions that the file already has.
fn are_methods_written_as_functions(language: &'static Language, old: &str, block: &str) -> bool {
    if !block.contains("this.") {
        return false;
    }
    let old_items = outline::items(language, old);
    has_container(&old_items)
        && outline::items(language, block).iter().all(|item| {
            let code = item.code(block);
            let name = code.trim_start_matches("async ").strip_prefix("function ");
            name.is_some_and(|name| !name.starts_with(char::is_uppercase))
                && code.contains("this.")
                && old_items.iter().all(|old_item| old_item.name != item.name)
        })
}

/// Collects the splices that put the block `new` into the file `old`.
struct Merger<'a> {
    old: &'a str,
    old_items: &'a [Item],
    new: &'a str,
    step_text: &'a str,
    splices: Vec<Splice>,
}

impl<'a> Merger<'a> {
    /// Merges one top-level item of the block. `following` are the block's items after it.
    fn merge_item(&mut self, item: &Item, following: &[Item]) -> Result<(), String> {
        match item.kind {
            ItemKind::Docstring => {}
            ItemKind::Import => {
                let import = item.text(self.new);
                self.splices
                    .extend(imports::add(self.old, self.old_items, import));
            }
            ItemKind::Statement if self.old.contains(item.code(self.new).trim()) => {}
            ItemKind::Container if item.name == WRAPPER_CLASS => {
                for method in &item.members {
                    self.merge_member(self.find_class_for(method)?, method);
                }
            }
            _ => match find_namesake(self.old_items, item) {
                Some(old_item) => self.replace(old_item, item),
                None if self.is_method(item) => self.merge_member(self.find_class_for(item)?, item),
                None => self.add_top_level(item, following),
            },
        }
        Ok(())
    }

    /// Whether a top-level item of the block is really a method.
    fn is_method(&self, item: &Item) -> bool {
        if item.kind != ItemKind::Function {
            return false;
        }
        if regex!(r"\(\s*(&(mut )?|mut )?(self|cls)\b").is_match(item.signature(self.new)) {
            return true;
        }
        let owners = self
            .old_items
            .iter()
            .filter(|class| has_member(class, &item.name));
        item.text(self.new).contains("@staticmethod") && owners.count() == 1
    }

    /// A new item is inserted above the next item of the block that the file also has, so that a constant precedes the
    /// code that uses it. Otherwise it is added last, but above the file's epilogue.
    fn add_top_level(&mut self, item: &Item, following: &[Item]) {
        let text = item.text(self.new);
        let uses_two_blank_lines = self.old.contains("\n\n\n") || self.new.contains("def ");
        let gap = if uses_two_blank_lines {
            "\n\n\n"
        } else {
            "\n\n"
        };
        let mut next = following
            .iter()
            .filter(|next| is_epilogue(item) || !is_epilogue(next))
            .find_map(|next| find_namesake(self.old_items, next));
        if next.is_none() && !is_epilogue(item) {
            let epilogue = self
                .old_items
                .iter()
                .rev()
                .take_while(|item| is_epilogue(item));
            next = epilogue.last();
        }
        self.splices.push(match next {
            Some(next) => Splice::insert(next.range.start, format!("{text}{gap}")),
            None if self.old.trim().is_empty() => Splice::insert(0, text.to_owned()),
            None => Splice::insert(self.old.trim_end().len(), format!("{gap}{text}")),
        });
    }

    /// A class is merged member by member. Anything else is replaced whole.
    fn replace(&mut self, old_item: &Item, new_item: &Item) {
        let old = Definition::new(old_item, self.old);
        let new = Definition::new(new_item, self.new);
        if is_container_with_members(old_item) && new_item.kind == ItemKind::Container {
            self.splices.extend(definition::extend_signature(old, new));
            for member in &new_item.members {
                self.merge_member(old_item, member);
            }
        } else {
            self.splices.push(definition::replace(old, new));
        }
    }

    /// Merges `member` of the block into `class` of the file.
    fn merge_member(&mut self, class: &Item, member: &Item) {
        if let Some(old_member) = find_namesake(&class.members, member) {
            self.replace(old_member, member);
            return;
        }
        let text = member.text(self.new);
        let is_new_import = member.kind == ItemKind::Import && !self.old.contains(text.trim());
        if member.name.is_empty() && !is_new_import {
            return;
        }
        let Some(last) = class.members.last() else {
            return;
        };
        let mut offset = last.range.end;
        // If no bracket closes the class, the rest of its last line stays with that line.
        if offset == class.range.end {
            offset += self.old[offset..].find('\n').unwrap_or(0);
        }
        let indented = reindent(text, indent_of(text), indent_of(last.text(self.old)));
        self.splices
            .push(Splice::insert(offset, format!("\n\n{indented}")));
    }

    /// The class for a method that came without one: the class that has such a method already, or
    /// the only class. Among several, the step's text must name one.
    fn find_class_for(&self, method: &Item) -> Result<&'a Item, String> {
        let mut classes: Vec<&Item> = self
            .old_items
            .iter()
            .filter(|item| is_container_with_members(item) && item.name != "tests")
            .collect();
        if classes.iter().any(|class| has_member(class, &method.name)) {
            classes.retain(|class| has_member(class, &method.name));
        } else {
            // Rust's `impl Trait for Type` cannot take a new method.
            classes.retain(|class| !class.name.contains(" for "));
        }
        if classes.len() > 1 {
            classes.retain(|class| {
                let name = identifiers(&class.name).last();
                name.is_some_and(|name| has_word(self.step_text, name))
            });
        }
        match classes[..] {
            [class] => Ok(class),
            _ => Err(format!(
                "It is not clear which class `{}` belongs to. Put the class's first line above it.",
                method.name
            )),
        }
    }
}

/// The old item with the name of `item`. Of several `impl` blocks, it is the one that shares a
/// member with `item`. Of a function's overloads, it is the last, which has the body.
fn find_namesake<'a>(old_items: &'a [Item], item: &Item) -> Option<&'a Item> {
    if item.name.is_empty() {
        return None;
    }
    let mut namesakes = old_items.iter().filter(|old| old.name == item.name);
    let sharing_a_member = namesakes.clone().find(|old| {
        item.members
            .iter()
            .any(|member| has_member(old, &member.name))
    });
    if item.kind == ItemKind::Function {
        sharing_a_member.or(namesakes.next_back())
    } else {
        sharing_a_member.or(namesakes.next())
    }
}

fn has_member(class: &Item, name: &str) -> bool {
    class.members.iter().any(|member| member.name == name)
}

fn has_container(items: &[Item]) -> bool {
    items.iter().any(|item| item.kind == ItemKind::Container)
}

fn is_container_with_members(item: &Item) -> bool {
    item.kind == ItemKind::Container && !item.members.is_empty()
}

/// Whether an item belongs at the end of a file, after every definition.
fn is_epilogue(item: &Item) -> bool {
    item.kind == ItemKind::Statement || EPILOGUE_NAMES.contains(&item.name.as_str())
}

#[cfg(test)]
mod tests {
    use crate::code::language_of;

    fn merged(path: &str, old: &str, block: &str) -> String {
        super::merge(language_of(path).unwrap(), old, block, "").unwrap()
    }

    #[test]
    fn a_definition_is_replaced_by_name_and_the_rest_is_untouched() {
        let old = "\"\"\"Doc.\"\"\"\n\n\n# why\n@cache\ndef a():\n    return 1\n\n\ndef b():  # odd   spacing\n    return 2\n\n\nif __name__ == '__main__':\n    a()\n";
        let expected = "\"\"\"Doc.\"\"\"\n\nimport re\n\n\n# why\n@cache\ndef a():\n    return 3\n\n\ndef b():  # odd   spacing\n    return 2\n\n\ndef c():\n    return 4\n\n\nif __name__ == '__main__':\n    a()\n";
        assert_eq!(
            merged(
                "a.py",
                old,
                "import re\ndef a():\n    return 3\ndef c():\n    return 4\n"
            ),
            expected
        );
        assert_eq!(merged("a.py", old, old), old);
    }

    #[test]
    fn a_new_import_joins_those_of_its_kind() {
        let table = [
            (
                "import csv\nfrom os import sep\n",
                "import sys\nfrom os import name\n",
                "import csv\nimport sys\nfrom os import sep, name\n",
            ),
            (
                "from os import sep\n",
                "import sys\nfrom os import name\n",
                "from os import sep, name\nimport sys\n",
            ),
            (
                "from os import sep\n",
                "from os import name, sep\n",
                "from os import name, sep\n",
            ),
            (
                "from os import name, sep\n",
                "from os import sep\n",
                "from os import name, sep\n",
            ),
            (
                "from os import sep\n",
                "import os\n",
                "from os import sep\nimport os\n",
            ),
            ("A = 1\n", "import os\n", "import os\n\nA = 1\n"),
        ];
        for (old, block, expected) in table {
            assert_eq!(merged("a.py", old, block), expected);
        }
    }

    #[test]
    fn a_replaced_definition_keeps_what_the_block_does_not_bring() {
        let old = "# Why.\n@cache\ndef a():\n    \"\"\"Doc.\"\"\"\n    return 1\n";
        let table = [
            ("def a():\n    return 2\n", old.replace('1', "2")),
            (
                "@trace\ndef a():\n    return 1\n",
                old.replace("cache", "trace"),
            ),
            (
                "# New.\n@cache\ndef a():\n    return 1\n",
                old.replace("Why", "New"),
            ),
            (
                "def a():\n    \"\"\"New.\"\"\"\n    return 1\n",
                old.replace("Doc", "New"),
            ),
        ];
        for (block, expected) in table {
            assert_eq!(merged("a.py", old, block), expected);
        }
    }

    #[test]
    fn a_class_keeps_the_methods_that_the_block_leaves_out() {
        let old = "class A:\n    def x(self):\n        return 1\n";
        let expected =
            "class A:\n    def x(self):\n        return 1\n\n    def y(self):\n        return 2\n";
        for block in [
            "class A:\n    def y(self):\n        return 2\n",
            "def y(self):\n    return 2\n",
            "    def y(self):\n        return 2\n",
        ] {
            assert_eq!(merged("a.py", old, block), expected);
        }
    }

    #[test]
    fn a_method_of_two_possible_classes_is_not_guessed() {
        let old = "class A:\n    def x(self): return 1\nclass B:\n    def x(self): return 1\n";
        let merge = |hint| {
            super::merge(
                language_of("a.py").unwrap(),
                old,
                "def x(self): return 2\n",
                hint,
            )
        };
        assert!(merge("").is_err());
        assert_eq!(
            merge("`B.x` is wrong").unwrap(),
            "class A:\n    def x(self): return 1\nclass B:\n    def x(self): return 2\n"
        );
    }

    #[test]
    fn javascript_keeps_its_exports_and_takes_bare_methods() {
        let old = "class A {\n  x() { return 1; }\n}\n\nmodule.exports = { A };\n";
        assert_eq!(
            merged("a.js", old, "const b = () => 2;\nmodule.exports = { b };\n"),
            "class A {\n  x() { return 1; }\n}\n\nconst b = () => 2;\n\nmodule.exports = { A, b };\n"
        );
        assert_eq!(
            merged("a.js", old, "x() { return 3; }\n"),
            old.replace('1', "3")
        );
    }

    #[test]
    fn a_function_that_uses_this_joins_the_class() {
        let old = "class A {\n  x() { return 1; }\n}\n";
        let joined = merged("a.js", old, "function y() {\n  return this.x();\n}\n");
        assert_eq!(
            joined,
            "class A {\n  x() { return 1; }\n\n  y() {\n    return this.x();\n  }\n}\n"
        );
        assert!(
            merged("a.js", old, "function B() {\n  this.x = 1;\n}\n").contains("\nfunction B()")
        );
    }

    #[test]
    fn rust_and_go_methods_are_replaced_in_place() {
        let old =
            "struct A;\n\nimpl A {\n    /// Doc.\n    #[inline]\n    fn x(&self) -> u8 { 1 }\n}\n";
        assert_eq!(
            merged("a.rs", old, "fn x(&self) -> u8 { 2 }\n"),
            old.replace('1', "2")
        );
        let old =
            "package a\n\nfunc (a *A) X() int { return 1 }\n\nfunc (b B) X() int { return 3 }\n";
        assert_eq!(
            merged("a.go", old, "package a\nfunc (a *A) X() int { return 2 }\n"),
            old.replace('1', "2")
        );
    }
}
