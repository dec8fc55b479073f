//! Writes the lines by which a test imports the changed code. Small models often guess these wrongly.

use crate::code::paths::{folders_above, relative_path};
use crate::code::source::names::public_names;
use crate::code::source::outline::{self, Item, ItemKind};
use crate::code::source::syntax::without_comments;
use crate::code::source::{mutants, references};
use crate::paths::is_test;
use crate::text::{extension, has_word, identifiers};
use crate::workspace::Snapshot;

/// The modules that a Python test often uses and forgets to import.
const USUAL_MODULES: [&str; 3] = ["unittest", "pytest", "math"];
const MAX_NAMES: usize = 8;

/// The names that a test imports from one file.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Import {
    pub file: String,
    pub names: Vec<String>,
}

impl Import {
    /// The import as a line of the test file at `test_path`. Ralph can write it only for Python and JavaScript.
    pub(crate) fn line(&self, tree: &Snapshot, test_path: &str) -> Option<String> {
        let names = self.names.join(", ");
        if extension(&self.file) == "py" && extension(test_path) == "py" {
            let module = python_module(&self.file)?;
            return Some(format!("from {module} import {names}"));
        }
        if !is_javascript(&self.file) || !is_javascript(test_path) {
            return None;
        }
        let source = tree.text(&self.file)?;
        let path = relative_path(test_path, &self.file);
        if has_word(&source, "export") && !source.contains("export default") {
            Some(format!("import {{ {names} }} from '{path}';"))
        } else if source.contains("module.exports = {") {
            Some(format!("const {{ {names} }} = require('{path}');"))
        } else {
            None
        }
    }
}

fn is_javascript(path: &str) -> bool {
    matches!(extension(path), "js" | "mjs" | "cjs")
}

/// The name by which Python imports the file at `path`, if it has one.
pub(crate) fn python_module(path: &str) -> Option<String> {
    let bare = path.strip_suffix(".py")?.trim_end_matches("/__init__");
    let module = match bare.split_once("/src/") {
        Some((_, inside)) => inside,
        None => bare.trim_start_matches("src/"),
    };
    if module.contains(['-', ' ', '.']) {
        return None;
    }
    Some(module.replace('/', "."))
}

/// The imports that a test of the change from `old` to `new` needs: the public functions and classes that changed.
pub(crate) fn needed_for_change(old: &Snapshot, new: &Snapshot) -> Vec<Import> {
    let mut imports = Vec::new();
    for file in new
        .changed_since(old)
        .into_iter()
        .filter(|path| !is_test(path))
    {
        let source = new.text(&file).unwrap_or_default();
        let changes = mutants::find_changes(&file, &old.text(&file).unwrap_or_default(), &source);
        // A changed method is imported through its class.
        let changed_names: Vec<&str> = changes
            .iter()
            .filter_map(|change| identifiers(&change.name).next())
            .collect();
        let mut names = public_names(&file, &source);
        names.retain(|name| changed_names.contains(&name.as_str()));
        if is_javascript(&file) {
            let exports = export_clauses(&source);
            names.retain(|name| has_word(&exports, name));
        }
        names.truncate(MAX_NAMES);
        if !names.is_empty() {
            imports.push(Import { file, names });
        }
    }
    imports
}

/// The parts of a JavaScript file that name its exports. A test that imports any other name does not load.
fn export_clauses(source: &str) -> String {
    let mut parts = Vec::new();
    for opening in ["export {", "module.exports = {"] {
        let lists = source.split(opening).skip(1);
        parts.extend(lists.filter_map(|list| list.split('}').next()));
    }
    let declarations = source.lines().filter(|line| line.starts_with("export "));
    parts.extend(declarations.filter_map(|line| line.split(['(', '=']).next()));
    parts.join("\n")
}

/// A runner's `sample_test` as it must be written at `path`: in that file's kind of module, and with `imports`.
pub(crate) fn sample_with_imports(
    tree: &Snapshot,
    path: &str,
    sample_test: &str,
    imports: &[Import],
) -> String {
    let import_lines: Vec<String> = imports
        .iter()
        .filter_map(|import| import.line(tree, path))
        .collect();
    let must_use_import =
        is_es_module(tree, path) || import_lines.iter().any(|line| line.starts_with("import {"));
    let mut lines: Vec<String> = Vec::new();
    for line in sample_test.lines() {
        if must_use_import && let Some(import) = require_as_import(line) {
            lines.push(import);
        } else {
            lines.push(line.to_owned());
        }
    }
    let end_of_imports = lines.iter().take_while(|line| is_import_line(line)).count();
    if end_of_imports == 0 && !import_lines.is_empty() {
        lines.insert(0, String::new());
    }
    lines.splice(end_of_imports..end_of_imports, import_lines);
    lines.join("\n")
}

/// Whether the file at `path` is an ES module, in which `require` does not exist.
fn is_es_module(tree: &Snapshot, path: &str) -> bool {
    match extension(path) {
        "mjs" | "ts" => true,
        "js" => {
            let mut folders = folders_above(path).chain([""]);
            let nearest = folders.find_map(|folder| tree.text(&format!("{folder}package.json")));
            let manifest: serde_json::Value =
                serde_json::from_str(&nearest.unwrap_or_default()).unwrap_or_default();
            manifest["type"] == "module"
        }
        _ => false,
    }
}

/// Turns `const a = require('b');` into `import a from 'b';`.
fn require_as_import(line: &str) -> Option<String> {
    let (name, module) = line.strip_prefix("const ")?.split_once(" = require(")?;
    Some(format!(
        "import {name} from {};",
        module.trim_end_matches(");")
    ))
}

fn is_import_line(line: &str) -> bool {
    ["import ", "from ", "const "]
        .iter()
        .any(|start| line.starts_with(start))
}

/// `test` with the imports that it lacks.
/// If the test defines the tested code itself, or imports it from a missing file, that definition or import is removed.
pub(crate) fn with_fixed_imports(
    tree: &Snapshot,
    path: &str,
    test: &str,
    imports: &[Import],
) -> String {
    let mut text = test.to_owned();
    for import in imports {
        if import.line(tree, path).is_none() {
            continue;
        }
        text = without_substitutes(tree, path, &text, import);
        let missing = missing_part(import, path, &text);
        if !missing.names.is_empty()
            && let Some(line) = missing.line(tree, path)
        {
            text = format!("{line}\n{text}");
        }
    }
    for module in USUAL_MODULES {
        let line = format!("import {module}");
        if extension(path) == "py" && is_used_as_a_module(&text, module) && !text.contains(&line) {
            text = format!("{line}\n{text}");
        }
    }
    text
}

/// `import` with only the names that `test` calls and does not import.
fn missing_part(import: &Import, path: &str, test: &str) -> Import {
    let code = without_comments(path, test);
    let imported: Vec<String> = references::in_file(path, test)
        .into_iter()
        .flat_map(|reference| reference.names)
        .collect();
    let mut missing = import.clone();
    missing
        .names
        .retain(|name| is_called_unqualified(&code, name) && !imported.contains(name));
    missing
}

/// Whether `code` calls `name(...)`, and not only `module.name(...)`.
fn is_called_unqualified(code: &str, name: &str) -> bool {
    let without_qualified_uses = code.replace(&format!(".{name}"), "");
    has_word(&without_qualified_uses, name) && code.contains(&format!("{name}("))
}

fn is_used_as_a_module(code: &str, module: &str) -> bool {
    has_word(code, module) && code.contains(&format!("{module}."))
}

/// `test` without the definitions and the wrong imports that take the place of `import`.
fn without_substitutes(tree: &Snapshot, path: &str, test: &str, import: &Import) -> String {
    let mut text = test.to_owned();
    for item in outline::file_items(path, test).iter().rev() {
        let is_a_copy = item.body.is_some() && import.names.contains(&item.name);
        if is_a_copy || imports_from_missing_file(tree, path, test, item, &import.names) {
            text.replace_range(item.range.clone(), "");
        }
    }
    text
}

/// Whether `item` imports one of `names` from a file that the project does not have.
fn imports_from_missing_file(
    tree: &Snapshot,
    path: &str,
    test: &str,
    item: &Item,
    names: &[String],
) -> bool {
    item.kind == ItemKind::Import
        && references::in_file(path, item.code(test))
            .iter()
            .any(|reference| {
                reference.names.iter().any(|name| names.contains(name))
                    && !reference.candidates.iter().any(|file| tree.has(file))
            })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn import(file: &str) -> [Import; 1] {
        [Import {
            file: file.to_owned(),
            names: vec!["half".to_owned()],
        }]
    }

    #[test]
    fn a_sample_has_the_real_import_in_the_projects_kind_of_module() {
        let shape = "const test = require('node:test');\n\ntest();";
        let table = [
            (
                "{}",
                "module.exports = { half };",
                "const test = require('node:test');\nconst { half } = require('../lib/a.js');\n\ntest();",
            ),
            (
                r#"{"type": "module"}"#,
                "export function half() {}",
                "import test from 'node:test';\nimport { half } from '../lib/a.js';\n\ntest();",
            ),
        ];
        for (manifest, source, expected) in table {
            let (_folder, tree) =
                crate::tree_of(&[("package.json", manifest), ("lib/a.js", source)]);
            assert_eq!(
                sample_with_imports(&tree, "tests/a.test.js", shape, &import("lib/a.js")),
                expected
            );
        }
    }

    #[test]
    fn only_what_javascript_exports_is_imported() {
        let helper = "function floor(n) { return n; }\n";
        let (_folder, empty) = crate::tree_of(&[("package.json", "{}")]);
        for rest in [
            "export const half = (n) => floor(n / 2);",
            "function half(n) { return floor(n / 2); }\nexport {\n  half,\n};",
            "function half(n) { return floor(n / 2); }\nmodule.exports = { half };",
        ] {
            let tree = empty
                .with_text("a.js", &format!("{helper}{rest}\n"))
                .unwrap();
            assert_eq!(needed_for_change(&empty, &tree), import("a.js"), "{rest}");
        }
    }

    #[test]
    fn a_test_gets_the_import_that_it_lacks_or_guessed() {
        let (_folder, tree) =
            crate::tree_of(&[("src/shop/__init__.py", ""), ("src/shop/calc.py", "")]);
        let real = "from shop.calc import half";
        let table = [
            ("", real),
            ("from your_module import half", real),
            ("def half(n):\n    return 1", real),
            (real, real),
            // The package's own export may be what is tested.
            ("from shop import half", "from shop import half"),
        ];
        for (head, expected) in table {
            let text = with_fixed_imports(
                &tree,
                "test_a.py",
                &format!("{head}\nassert half(2)"),
                &import("src/shop/calc.py"),
            );
            let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
            assert_eq!(lines, [expected, "assert half(2)"], "{head}");
        }
    }

    #[test]
    fn a_python_module_is_named_from_below_src() {
        let table = [
            ("shop/cart.py", Some("shop.cart")),
            ("src/shop/__init__.py", Some("shop")),
            ("apps/my-shop/src/cart.py", Some("cart")),
            ("my-script.py", None),
            ("cart.js", None),
        ];
        for (path, expected) in table {
            assert_eq!(python_module(path).as_deref(), expected);
        }
    }
}
