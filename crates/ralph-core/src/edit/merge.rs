//! Puts a block's definitions into a file: those of the same name are replaced, new ones added, the rest untouched.

use std::ops::Range;

use super::{indent_of, reindent};
use crate::code::Language;
use crate::code::outline::{Item, Kind, MAIN_GUARD, first_error, items};
use crate::text::{has_word, identifiers, regex};

/// Stands in for the class around methods that cannot be parsed alone.
const SOME_CLASS: &str = "SomeClass";

struct Merge<'a> {
    old: &'a str,
    new: &'a str,
    /// Text that may name the class which a bare method belongs to.
    hint: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

pub(crate) fn merge(
    language: &'static Language,
    old: &str,
    block: &str,
    hint: &str,
) -> Result<String, String> {
    let mut new = reindent(block, indent_of(block), "");
    if are_methods(language, old, &new) {
        new = regex!(r"(?m)^(async )?function ")
            .replace_all(&new, "$1")
            .into_owned();
    }
    if let Some(line) = first_error(language, &new) {
        let wrapped = format!("class {SOME_CLASS} {{\n{new}\n}}\n");
        if first_error(language, &wrapped).is_some()
            || !items(language, &wrapped)
                .iter()
                .any(|item| item.kind == Kind::Container)
        {
            // The compiler's own message is more use to the model, so the gate gets to see the block.
            tracing::debug!(line, "a block does not parse");
            return Ok(format!("{}\n\n{block}", old.trim_end()));
        }
        new = wrapped;
    }
    let mut merge = Merge {
        old,
        new: &new,
        hint,
        edits: Vec::new(),
    };
    merge.top_level(&items(language, old), &items(language, &new))?;
    // Further names of an import go in before a line that follows it.
    merge
        .edits
        .sort_by_key(|(range, text)| (range.start, range.end, !text.starts_with(',')));
    let (mut result, mut at) = (String::new(), 0);
    for (range, text) in &merge.edits {
        // A name that the block defines twice is replaced once.
        if let Some(kept) = old.get(at..range.start) {
            result.extend([kept, text]);
            at = range.end;
        }
    }
    result += &old[at..];
    Ok(if result.ends_with('\n') || merge.edits.is_empty() {
        result
    } else {
        result + "\n"
    })
}

/// JavaScript functions that use `this` are meant for the file's class, unless the file has them as functions.
fn are_methods(language: &'static Language, old: &str, block: &str) -> bool {
    if !block.contains("this.") {
        return false;
    }
    let (old, new) = (items(language, old), items(language, block));
    let is_a_method = |item: &Item| {
        let code = item.code(block);
        code.trim_start_matches("async ")
            .strip_prefix("function ")
            .is_some_and(|name| !name.starts_with(char::is_uppercase))
            && code.contains("this.")
            && old.iter().all(|own| own.name != item.name)
    };
    old.iter().any(|item| item.kind == Kind::Container) && new.iter().all(is_a_method)
}

/// Whether an item belongs at the end of a file, after every definition.
fn is_epilogue(item: &Item) -> bool {
    item.kind == Kind::Statement
        || [
            MAIN_GUARD,
            "module.exports",
            "export ",
            "export default",
            "tests",
        ]
        .contains(&item.name.as_str())
}

impl Merge<'_> {
    fn top_level(&mut self, old: &[Item], new: &[Item]) -> Result<(), String> {
        let gap = if self.old.contains("\n\n\n") || self.new.contains("def ") {
            "\n\n\n"
        } else {
            "\n\n"
        };
        let epilogue = old.iter().rev().take_while(|item| is_epilogue(item)).last();
        for (position, item) in new.iter().enumerate() {
            let text = item.text(self.new);
            let is_method = item.kind == Kind::Function
                && regex!(r"\(\s*(&(mut )?|mut )?(self|cls)\b").is_match(item.signature(self.new));
            let twin = self.twin(old, item);
            let homes = || {
                old.iter().filter(|container| {
                    container
                        .members
                        .iter()
                        .any(|member| member.name == item.name)
                })
            };
            match (item.kind, twin) {
                (Kind::Docstring, _) => {}
                (Kind::Import, _) => self.import(old, text),
                (Kind::Statement, _) if self.old.contains(item.code(self.new).trim()) => {}
                (Kind::Container, _) if item.name == SOME_CLASS => item
                    .members
                    .iter()
                    .try_for_each(|member| self.method(old, member))?,
                (_, None)
                    if is_method
                        || item.kind == Kind::Function
                            && text.contains("@staticmethod")
                            && homes().count() == 1 =>
                {
                    self.method(old, item)?
                }
                (_, Some(twin)) => self.replace(twin, item),
                _ => {
                    // A new constant must stand before its users; a new function goes where the block has it.
                    let next = new[position + 1..]
                        .iter()
                        .filter(|next| !is_epilogue(next) || is_epilogue(item))
                        .find_map(|next| self.twin(old, next));
                    match next.or(epilogue.filter(|_| !is_epilogue(item))) {
                        Some(next) => self.insert(next.range.start, format!("{text}{gap}")),
                        None => self.insert(
                            self.old.trim_end().len(),
                            format!(
                                "{}{text}",
                                if self.old.trim().is_empty() { "" } else { gap }
                            ),
                        ),
                    }
                }
            }
        }
        Ok(())
    }

    /// The item of the same name. Of several `impl` blocks, the one that has its first member; of overloads, the last.
    fn twin<'i>(&self, old: &'i [Item], item: &Item) -> Option<&'i Item> {
        let mut named = old
            .iter()
            .filter(|other| !item.name.is_empty() && other.name == item.name);
        let shares = |other: &&Item| {
            other
                .members
                .iter()
                .any(|member| item.members.iter().any(|own| own.name == member.name))
        };
        named.clone().find(shares).or_else(|| {
            if item.kind == Kind::Function {
                named.next_back()
            } else {
                named.next()
            }
        })
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push((at..at, text));
    }

    fn replace(&mut self, old: &Item, new: &Item) {
        if old.kind == Kind::Container && new.kind == Kind::Container && !old.members.is_empty() {
            let (old_head, new_head) = (old.signature(self.old), new.signature(self.new));
            if new_head.trim().len() > old_head.trim().len()
                && new_head.chars().last() == old_head.chars().last()
            {
                let at = old.code_start + old.code(self.old).find(old_head).unwrap_or(0);
                self.edits.push((
                    at..at + old_head.len(),
                    format!("{}{}", indent_of(old_head), new_head.trim()),
                ));
            }
            return new
                .members
                .iter()
                .for_each(|member| self.member(old, member));
        }
        let (was, now) = (old.code(self.old), new.code(self.new));
        // Comments and attributes above the old definition stay, unless the block brings its own.
        let head_of = |item: &Item, source: &str| {
            item.code_start + item.code(source).find(item.signature(source)).unwrap_or(0)
        };
        let has_attributes = head_of(new, self.new) > new.code_start;
        let start = match () {
            () if new.range.start < new.code_start
                && (has_attributes || head_of(old, self.old) == old.code_start) =>
            {
                (old.range.start, new.range.start)
            }
            () if has_attributes => (old.code_start, new.code_start),
            () => (head_of(old, self.old), new.code_start),
        };
        let text = match exported(was).zip(exported(now)) {
            Some((before, after)) if before.iter().any(|name| !after.contains(name)) => {
                let added = after.iter().filter(|name| !before.contains(name));
                format!(
                    "module.exports = {{ {} }};",
                    before
                        .iter()
                        .chain(added)
                        .copied()
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            _ => {
                let mut text = self.new[start.1..new.range.end].to_owned();
                // So does its docstring.
                if let (Some(kept), None, Some(body)) =
                    (old.docstring(self.old), new.docstring(self.new), &new.body)
                    && let (head, indent) =
                        self.new[..body.start].rsplit_once('\n').unwrap_or_default()
                    && indent.trim().is_empty()
                    && !head.is_empty()
                {
                    let docstring = reindent(&self.old[kept], indent_of(was), indent_of(now));
                    text.insert_str(
                        body.start - start.1,
                        &format!("{}\n{indent}", docstring.trim_start()),
                    );
                }
                reindent(&text, indent_of(now), indent_of(was))
            }
        };
        self.edits.push((start.0..old.range.end, text));
    }

    fn member(&mut self, container: &Item, member: &Item) {
        let text = member.text(self.new);
        match (
            self.twin(&container.members, member),
            container.members.last(),
        ) {
            (Some(twin), _) => self.replace(twin, member),
            (None, Some(last))
                if !member.name.is_empty()
                    || member.kind == Kind::Import && !self.old.contains(text.trim()) =>
            {
                let moved = reindent(text, indent_of(text), indent_of(last.text(self.old)));
                let line_end = self.old[last.range.end..]
                    .find('\n')
                    .filter(|_| last.range.end == container.range.end);
                self.insert(
                    last.range.end + line_end.unwrap_or(0),
                    format!("\n\n{moved}"),
                );
            }
            _ => {}
        }
    }

    /// A method with no class around it goes to the class that has it, else the one that the step speaks of.
    fn method(&mut self, old: &[Item], method: &Item) -> Result<(), String> {
        let classes: Vec<&Item> = old
            .iter()
            .filter(|item| {
                item.kind == Kind::Container && !item.members.is_empty() && item.name != "tests"
            })
            .collect();
        let owners: Vec<&Item> = classes
            .iter()
            .copied()
            .filter(|class| {
                class
                    .members
                    .iter()
                    .any(|member| member.name == method.name)
            })
            .collect();
        let possible = if owners.is_empty() {
            classes
                .into_iter()
                .filter(|class| !class.name.contains(" for "))
                .collect()
        } else {
            owners
        };
        let is_hinted = |class: &&&Item| {
            identifiers(&class.name)
                .last()
                .is_some_and(|name| has_word(self.hint, name))
        };
        let hinted: Vec<&Item> = possible.iter().filter(is_hinted).copied().collect();
        match (possible.as_slice(), hinted.as_slice()) {
            ([only], _) | (_, [only]) => self.member(only, method),
            _ => {
                return Err(format!(
                    "It is not clear which class `{}` belongs to. Put the class's first line above it.",
                    method.name
                ));
            }
        }
        Ok(())
    }

    fn import(&mut self, old: &[Item], text: &str) {
        let imports: Vec<&Item> = old
            .iter()
            .filter(|item| item.kind == Kind::Import)
            .collect();
        let covers = |wide: &str, narrow: &str| {
            identifiers(narrow).all(|word| has_word(wide, word))
                && module_of(wide) == module_of(narrow)
                && (wide.contains('*') || !narrow.contains('*'))
        };
        if imports
            .iter()
            .any(|import| covers(import.code(self.old), text))
        {
            return;
        }
        let narrower = imports
            .iter()
            .find(|import| covers(text, import.code(self.old)));
        let joinable = imports.iter().find_map(|import| {
            Some((
                import.range.end,
                names_to_join(import.code(self.old), text)?,
            ))
        });
        let preamble = || {
            old.iter()
                .take_while(|item| matches!(item.kind, Kind::Import | Kind::Docstring))
        };
        let is_alike = |item: &&Item| {
            item.kind == Kind::Import
                && identifiers(item.code(self.old)).next() == identifiers(text).next()
        };
        match (
            narrower,
            joinable,
            preamble()
                .filter(is_alike)
                .last()
                .or_else(|| preamble().last()),
        ) {
            (Some(narrower), ..) => self
                .edits
                .push((narrower.code_start..narrower.range.end, text.to_owned())),
            (None, Some((end, names)), _) => self.insert(end, names),
            (None, None, Some(last)) => self.insert(
                last.range.end,
                format!(
                    "{}{text}",
                    if last.kind == Kind::Import {
                        "\n"
                    } else {
                        "\n\n"
                    }
                ),
            ),
            (None, None, None) => self.insert(
                old.first().map_or(0, |first| first.range.start),
                format!("{text}\n\n"),
            ),
        }
    }
}

/// What an import takes its names from; `import a` and `from a import b` are different things.
fn module_of(import: &str) -> &str {
    let module =
        regex!(r#"^from [\w.]+|(?:from |require\()['"][^'"]+|^import \("#).find(import.trim());
    module.map_or(import.trim().trim_end_matches(';'), |module| {
        module.as_str()
    })
}

/// What `from a import b` lacks of `from a import b, c`: `, c`.
fn names_to_join(old: &str, new: &str) -> Option<String> {
    let list = regex!(r"^from ([\w.]+) import (\w+(?:, \w+)*)$");
    let (old, new) = list
        .captures(old)
        .zip(list.captures(new))
        .filter(|(old, new)| old[1] == new[1])?;
    Some(
        new[2]
            .split(", ")
            .filter(|name| !has_word(&old[2], name))
            .flat_map(|name| [", ", name])
            .collect(),
    )
}

/// The names in `module.exports = { a, b }`.
fn exported(text: &str) -> Option<Vec<&str>> {
    Some(
        identifiers(
            regex!(r"^module\.exports\s*=\s*\{([\w\s,]*)\};?$")
                .captures(text)?
                .get(1)?
                .as_str(),
        )
        .collect(),
    )
}

#[cfg(test)]
mod tests {
    use crate::code::of_path;

    fn merged(path: &str, old: &str, block: &str) -> String {
        super::merge(of_path(path).unwrap(), old, block, "").unwrap()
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
        let (old, block) = (
            "import csv\nfrom os import sep\n\nA = 1\n",
            "import sys\nfrom os import name\n",
        );
        assert_eq!(
            merged("a.py", old, block),
            "import csv\nimport sys\nfrom os import sep, name\n\nA = 1\n"
        );
        assert_eq!(
            merged("a.py", "from os import sep\n", block),
            "from os import sep, name\nimport sys\n"
        );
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
                of_path("a.py").unwrap(),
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
