//! The lines with which a test imports the code of a change. Models guess them wrongly, and Ralph knows them.

use super::outline::{self, Kind};
use super::{is_test, mutants, public_names, references};
use crate::text::{extension, has_word, identifiers};
use crate::workspace::Snapshot;

/// The modules that a test of Python often uses and forgets to import.
const USUAL_MODULES: [&str; 3] = ["unittest", "pytest", "math"];
const MOST_NAMES: usize = 8;

/// The names that a test takes from one file.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Import {
    pub file: String,
    pub names: Vec<String>,
}

/// For each file that changed from `old` to `new`, its public functions and classes that changed.
pub(crate) fn of_change(old: &Snapshot, new: &Snapshot) -> Vec<Import> {
    let mut imports = Vec::new();
    for file in new.changed(old).into_iter().filter(|path| !is_test(path)) {
        let source = new.text(&file).unwrap_or_default();
        let changed = mutants::changed(&file, &old.text(&file).unwrap_or_default(), &source);
        let mut names = public_names(&file, &source);
        names.retain(|name| {
            changed
                .iter()
                .any(|piece| identifiers(&piece.name).next() == Some(name))
        });
        if matches!(extension(&file), "js" | "mjs" | "cjs") {
            let exported = exports_of(&source);
            names.retain(|name| has_word(&exported, name));
        }
        names.truncate(MOST_NAMES);
        if !names.is_empty() {
            imports.push(Import { file, names });
        }
    }
    imports
}

/// The parts of a JavaScript file that name its exports. An import of any other name stops a test from loading.
fn exports_of(source: &str) -> String {
    let mut parts = Vec::new();
    for opening in ["export {", "module.exports = {"] {
        let lists = source.split(opening).skip(1);
        parts.extend(lists.filter_map(|list| list.split('}').next()));
    }
    let declarations = source.lines().filter(|line| line.starts_with("export "));
    parts.extend(declarations.filter_map(|line| line.split(['(', '=']).next()));
    parts.join("\n")
}

impl Import {
    /// The line for the test file at `from`. `None` in a language whose imports Ralph cannot tell.
    pub(crate) fn line(&self, tree: &Snapshot, from: &str) -> Option<String> {
        let names = self.names.join(", ");
        match (extension(&self.file), extension(from)) {
            ("py", "py") => Some(format!(
                "from {} import {names}",
                python_module(&self.file)?
            )),
            ("js" | "mjs" | "cjs", "js" | "mjs" | "cjs") => {
                let source = tree.text(&self.file)?;
                let path = relative(from, &self.file);
                if has_word(&source, "export") && !source.contains("export default") {
                    Some(format!("import {{ {names} }} from '{path}';"))
                } else if source.contains("module.exports = {") {
                    Some(format!("const {{ {names} }} = require('{path}');"))
                } else {
                    None
                }
            }
            _ => None,
        }
    }
}

/// The name by which Python imports the file at `path`, if it has one.
pub(crate) fn python_module(path: &str) -> Option<String> {
    let bare = path.strip_suffix(".py")?.trim_end_matches("/__init__");
    let module = bare
        .split_once("/src/")
        .map_or(bare.trim_start_matches("src/"), |(_, inside)| inside);
    (!module.contains(['-', ' ', '.'])).then(|| module.replace('/', "."))
}

fn relative(from: &str, to: &str) -> String {
    let folders = from.split('/').count() - 1;
    let shared = from
        .split('/')
        .take(folders)
        .zip(to.split('/'))
        .take_while(|(one, other)| one == other)
        .count();
    let rest: Vec<&str> = to.split('/').skip(shared).collect();
    match folders - shared {
        0 => format!("./{}", rest.join("/")),
        up => format!("{}{}", "../".repeat(up), rest.join("/")),
    }
}

/// Whether the file at `path` is an ES module, in which `require` does not exist.
fn is_es_module(tree: &Snapshot, path: &str) -> bool {
    let mut folders = path
        .rmatch_indices('/')
        .map(|(at, _)| &path[..=at])
        .chain([""]);
    let manifest = folders.find_map(|folder| tree.text(&format!("{folder}package.json")));
    let manifest: serde_json::Value =
        serde_json::from_str(&manifest.unwrap_or_default()).unwrap_or_default();
    matches!(extension(path), "mjs" | "ts")
        || extension(path) == "js" && manifest["type"] == "module"
}

/// A runner's sample test, as it must be at `path`: in that file's kind of module, and with these imports.
pub(crate) fn sample(tree: &Snapshot, path: &str, shape: &str, imports: &[Import]) -> String {
    let own: Vec<String> = imports
        .iter()
        .filter_map(|import| import.line(tree, path))
        .collect();
    let uses_import =
        is_es_module(tree, path) || own.iter().any(|line| line.starts_with("import {"));
    let mut lines: Vec<String> = Vec::new();
    for line in shape.lines() {
        let required = line
            .strip_prefix("const ")
            .and_then(|rest| rest.split_once(" = require("));
        lines.push(match required {
            Some((name, module)) if uses_import => {
                format!("import {name} from {};", module.trim_end_matches(");"))
            }
            _ => line.to_owned(),
        });
    }
    let head = lines.iter().take_while(|line| {
        ["import ", "from ", "const "]
            .iter()
            .any(|start| line.starts_with(start))
    });
    let at = head.count();
    if at == 0 && !own.is_empty() {
        lines.insert(0, String::new());
    }
    lines.splice(at..at, own);
    lines.join("\n")
}

/// `test` with the imports that it lacks. Its own copies of the code go, and so do imports of that code from nowhere.
pub(crate) fn mended(tree: &Snapshot, path: &str, test: &str, imports: &[Import]) -> String {
    let mut text = test.to_owned();
    for import in imports
        .iter()
        .filter(|import| import.line(tree, path).is_some())
    {
        text = without_stand_ins(tree, path, &text, import);
        let code = super::syntax::without_comments(path, &text);
        let imported: Vec<String> = references::of_file(path, &text)
            .into_iter()
            .flat_map(|found| found.names)
            .collect();
        let mut lacking = import.clone();
        lacking
            .names
            .retain(|name| is_called_bare(&code, name) && !imported.contains(name));
        if let Some(line) = lacking
            .line(tree, path)
            .filter(|_| !lacking.names.is_empty())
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

fn is_called_bare(code: &str, name: &str) -> bool {
    has_word(&code.replace(&format!(".{name}"), ""), name) && code.contains(&format!("{name}("))
}

fn is_used_as_a_module(code: &str, module: &str) -> bool {
    has_word(code, module) && code.contains(&format!("{module}."))
}

fn without_stand_ins(tree: &Snapshot, path: &str, test: &str, import: &Import) -> String {
    let mut text = test.to_owned();
    for item in outline::of_file(path, test).iter().rev() {
        let is_a_copy = item.body.is_some() && import.names.contains(&item.name);
        let is_from_nowhere = item.kind == Kind::Import
            && references::of_file(path, item.code(test))
                .iter()
                .any(|found| {
                    found.names.iter().any(|name| import.names.contains(name))
                        && !found.candidates.iter().any(|file| tree.has(file))
                });
        if is_a_copy || is_from_nowhere {
            text.replace_range(item.range.clone(), "");
        }
    }
    text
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
                sample(&tree, "tests/a.test.js", shape, &import("lib/a.js")),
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
            assert_eq!(of_change(&empty, &tree), import("a.js"), "{rest}");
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
            let text = mended(
                &tree,
                "test_a.py",
                &format!("{head}\nassert half(2)"),
                &import("src/shop/calc.py"),
            );
            let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
            assert_eq!(lines, [expected, "assert half(2)"], "{head}");
        }
    }
}
