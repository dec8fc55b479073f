//! How an intent's examples use the project: which files they run or import, and which names they import.

use super::toolchain::Toolchain;
use crate::Intent;
use crate::code::languages::is_source;
use crate::code::source::commands::simple_commands;
use crate::code::source::references::{self, Reference};
use crate::intent::named_paths;
use crate::paths::is_test;
use crate::text::file_name;
use crate::work::Check;
use crate::workspace::Snapshot;

/// What is needed to tell which of the project's files an example means.
pub(crate) struct Usage<'a> {
    pub tree: &'a Snapshot,
    pub intent: &'a Intent,
    pub toolchain: &'a Toolchain,
}

impl Usage<'_> {
    /// The source files that `text` names. Each exists, or may be written.
    pub(crate) fn named_sources(&self, text: &str) -> Vec<String> {
        let mut sources = Vec::new();
        for name in named_paths(text) {
            if !is_source(&name) || is_test(&name) {
                continue;
            }
            let path = self.resolve_bare_name(name);
            if let Ok(writable) = self.tree.writable_path(&path) {
                sources.push(writable);
            } else if self.tree.has(&path) {
                sources.push(path);
            }
        }
        sources
    }

    /// A name without a folder means the file of that name, if the project has exactly one.
    fn resolve_bare_name(&self, name: String) -> String {
        if self.tree.has(&name) {
            return name;
        }
        let namesakes: Vec<&str> = self
            .tree
            .paths()
            .filter(|path| path.ends_with(&name) && file_name(path) == name)
            .collect();
        match namesakes[..] {
            [only] => only.to_owned(),
            _ => name,
        }
    }

    /// The files that the examples among `checks` run or import, each with the names that are imported from it.
    pub(crate) fn files_used_by(&self, checks: &[Check]) -> Vec<(String, Vec<String>)> {
        let named_in_intent = self.named_sources(&self.intent.text());
        let mut used = Vec::new();
        for example in checks.iter().filter_map(Check::example) {
            for reference in references::in_command(&example.command) {
                if let Some(path) = self.imported_file(&reference, &named_in_intent) {
                    used.push((path, reference.names));
                }
            }
            let mut run = self.named_sources(&example.command);
            // In a project with a build, `./program` is what the build makes.
            if named_in_intent.is_empty() && self.toolchain.build_command(self.tree).is_none() {
                run.extend(self.scripts_run_by(&example.command));
            }
            used.extend(run.into_iter().map(|path| (path, Vec::new())));
        }
        used
    }

    /// The file of the project that an import means, even if it is yet to be written. `None` for an installed package.
    fn imported_file(&self, reference: &Reference, named_in_intent: &[String]) -> Option<String> {
        let mut candidates = reference.candidates.iter();
        if let Some(path) =
            candidates.find(|path| self.tree.has(path) || named_in_intent.contains(path))
        {
            return Some(path.clone());
        }
        let is_asked_for = !reference.names.is_empty()
            && named_in_intent.is_empty()
            && self
                .intent
                .requirements_and_constraints()
                .contains(&reference.target);
        if reference.is_local || is_asked_for {
            reference.candidates.first().cloned()
        } else {
            None
        }
    }

    /// The files without an extension that `command` runs as `./name`.
    fn scripts_run_by(&self, command: &str) -> Vec<String> {
        let mut scripts = Vec::new();
        for simple in simple_commands(command) {
            if let Some(name) = simple
                .words
                .first()
                .and_then(|program| program.strip_prefix("./"))
                && !name.contains('.')
                && let Ok(path) = self.tree.writable_path(name)
            {
                scripts.push(path);
            }
        }
        scripts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_means_the_only_file_that_has_it() {
        let (_folder, tree) = crate::tree_of(&[
            ("shop/cart.py", ""),
            ("shop/util.py", ""),
            ("tax/util.py", ""),
        ]);
        let intent = Intent::parse(&[("intent.md".to_owned(), "Add a flag.".to_owned())]).unwrap();
        let toolchain = Toolchain::detect(&tree, None, &crate::ProjectSettings::default());
        let usage = Usage {
            tree: &tree,
            intent: &intent,
            toolchain: &toolchain,
        };
        let table = [
            ("Change `cart.py`.", vec!["shop/cart.py"]),
            ("Change `util.py`.", vec!["util.py"]),
            (
                "Add `new.py`, `test_new.py` and `notes.md`.",
                vec!["new.py"],
            ),
        ];
        for (text, expected) in table {
            assert_eq!(usage.named_sources(text), expected);
        }
    }
}
