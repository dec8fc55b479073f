//! How an intent's examples use the project: the files that they run or import, and the names that they take.

use super::commands::simple_commands;
use super::toolchain::Toolchain;
use super::{is_source, is_test, references};
use crate::Intent;
use crate::intent::named_paths;
use crate::text::file_name;
use crate::work::Check;
use crate::workspace::Snapshot;

pub(crate) struct Usage<'a> {
    pub tree: &'a Snapshot,
    pub intent: &'a Intent,
    pub toolchain: &'a Toolchain,
}

impl Usage<'_> {
    /// The source files that `text` names; a bare name means the one file that has it.
    pub(crate) fn named_sources(&self, text: &str) -> Vec<String> {
        let resolve = |name: String| {
            let mut same = self
                .tree
                .paths()
                .filter(|path| path.ends_with(&name) && file_name(path) == name);
            let only = same
                .next()
                .filter(|_| same.next().is_none())
                .map(str::to_owned);
            only.filter(|_| !self.tree.has(&name)).unwrap_or(name)
        };
        named_paths(text)
            .into_iter()
            .filter(|path| is_source(path) && !is_test(path))
            .map(resolve)
            .filter_map(|path| {
                self.tree
                    .writable(&path)
                    .ok()
                    .or(self.tree.has(&path).then_some(path))
            })
            .collect()
    }

    /// The files that these examples run or import, with the names that they take from each.
    pub(crate) fn used_by(&self, checks: &[Check]) -> Vec<(String, Vec<String>)> {
        let named = self.named_sources(&self.intent.text());
        let mut used = Vec::new();
        for command in checks
            .iter()
            .filter_map(Check::example)
            .map(|example| &example.command)
        {
            for reference in references::of_command(command) {
                let known = reference
                    .candidates
                    .iter()
                    .find(|path| self.tree.has(path) || named.contains(path));
                let is_projects = reference.is_local
                    || !reference.names.is_empty()
                        && named.is_empty()
                        && self.intent.demands().contains(&reference.target);
                used.extend(
                    known
                        .or(reference.candidates.first().filter(|_| is_projects))
                        .map(|path| (path.clone(), reference.names)),
                );
            }
            let scripts = simple_commands(command)
                .into_iter()
                .filter_map(|simple| Some(simple.words.first()?.strip_prefix("./")?.to_owned()))
                .filter(|name| named.is_empty() && !name.contains('.'));
            let scripts: Vec<String> = scripts
                .filter(|_| self.toolchain.build(self.tree).is_none())
                .filter_map(|name| self.tree.writable(&name).ok())
                .collect();
            used.extend(
                self.named_sources(command)
                    .into_iter()
                    .chain(scripts)
                    .map(|path| (path, Vec::new())),
            );
        }
        used
    }
}
