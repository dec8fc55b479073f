//! Which files a goal is about, by the harness's own lights.

use super::Session;
use super::goal::{Aim, Goal};
use crate::check::Check;
use crate::context::Query;
use crate::gate::public_names;
use crate::git::Snapshot;
use crate::intent::named_paths;
use crate::language::{is_source, is_test, references};
use crate::text::{file_name, identifiers, slug};

pub(super) struct Located {
    /// The likeliest first; never empty.
    pub files: Vec<String>,
    /// The intent or its examples name the first, so there is nothing to ask.
    pub is_certain: bool,
}

/// The project's own file that an error's trace ends in.
pub(super) fn file_in_error(tree: &Snapshot, output: &str) -> Option<String> {
    place_in_error(tree, output).map(|(path, _)| path)
}

/// That file, with the line.
pub(super) fn place_in_error(tree: &Snapshot, output: &str) -> Option<(String, usize)> {
    let mut places = Query::new(output).places;
    places.retain(|(path, _)| tree.has(path) && !is_test(path));
    // Python lists the innermost frame last, and most others first.
    if output.contains("Traceback") { places.pop() } else { places.into_iter().next() }
}

impl Session {
    /// The source files that `text` names; a bare name means the one file that has it.
    fn named_sources(&self, text: &str) -> Vec<String> {
        let resolve = |name: String| {
            let mut same = self.head.paths().filter(|path| !name.contains('/') && file_name(path) == name);
            let only = same.next().filter(|_| same.next().is_none()).map(str::to_owned);
            only.filter(|_| !self.head.has(&name)).unwrap_or(name)
        };
        named_paths(text)
            .into_iter()
            .filter(|path| is_source(path) && !is_test(path))
            .map(resolve)
            .filter_map(|path| self.head.writable(&path).ok())
            .collect()
    }

    /// The files that these examples run or import, with the names that they take from each.
    pub(super) fn used_by(&self, checks: &[Check]) -> Vec<(String, Vec<String>)> {
        let named = self.named_sources(&self.intent.text());
        let mut used = Vec::new();
        for command in checks.iter().filter_map(Check::example).map(|example| &example.command) {
            for reference in references::of_command(command) {
                let known = reference.candidates.iter().find(|path| self.head.has(path) || named.contains(path));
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
            let scripts = command
                .split([';', '|', '&'])
                .filter_map(|part| part.split_whitespace().next()?.strip_prefix("./"))
                .filter(|name| named.is_empty() && !name.contains('.'));
            let scripts: Vec<String> = scripts
                .filter(|_| self.checker.toolchain.build(&self.head).is_none())
                .filter_map(|name| self.head.writable(name).ok())
                .collect();
            used.extend(self.named_sources(command).into_iter().chain(scripts).map(|path| (path, Vec::new())));
        }
        used
    }

    /// The names that these examples take from `file`, each once.
    pub(super) fn names_used(&self, checks: &[Check], file: &str) -> Vec<String> {
        let names = self.used_by(checks).into_iter().filter(|(path, _)| path == file).flat_map(|(_, names)| names);
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn locate(&mut self, goal: &Goal, failure: &str) -> Located {
        let given = match &goal.aim {
            Aim::Stubs(path, _) | Aim::MissingFile(path) => Some(path.clone()),
            Aim::Finding(index) => Some(self.run.findings[*index].file.clone()),
            _ => None,
        };
        if let Some(path) = given {
            return Located { files: vec![path], is_certain: true };
        }
        // A package's front door is seldom where the names that its examples call are defined.
        let commands = goal.checks.iter().filter_map(Check::example).map(|example| example.command.as_str());
        let asked = [goal.text.as_str()].into_iter().chain(commands).collect::<Vec<_>>().join("\n");
        let query = Query::new(&format!("{asked}\n{failure}"));
        let (in_goal, in_intent) = (self.named_sources(&goal.text), self.named_sources(&self.intent.text()));
        let used: Vec<String> = self.used_by(&goal.checks).into_iter().map(|(path, _)| path).collect();
        let mut ranked = self.index.rank(&self.head, &query);
        ranked.retain(|path| !is_test(path));
        let own_names = Query::new(&asked);
        let defines = |path: &&String| {
            public_names(path, &self.head.text(path).unwrap_or_default())
                .iter()
                .any(|name| own_names.code_names().any(|wanted| identifiers(name).last() == Some(wanted)))
        };
        let defining: Vec<String> = ranked.iter().take(3).filter(defines).cloned().collect();
        let lacking: Vec<String> = used.iter().filter(|path| !self.head.has(path)).cloned().collect();
        let in_error = file_in_error(&self.head, failure).filter(|_| in_goal.is_empty());
        let only_one = if in_intent.len() == 1 { in_intent.clone() } else { Vec::new() };
        let mut files: Vec<String> = [in_goal, in_error.into_iter().collect(), lacking, only_one, defining].concat();
        let is_named = !files.is_empty() || !used.is_empty() && !self.is_large_project();
        files.extend(used);
        let language = self.checker.toolchain.language;
        let main_file = language
            .map_or("{name}.py", |language| language.main_file)
            .replace("{name}", &slug(&self.run.feature, "_", 2));
        let is_certain = is_named
            || ranked.len() == 1
            || ranked.is_empty() && language.is_some_and(|language| language.scaffold.is_some());
        if files.is_empty() {
            let documents = named_paths(&goal.text)
                .into_iter()
                .filter(|path| self.head.has(path) || path.ends_with(".md"))
                .filter_map(|path| self.head.writable(&path).ok());
            files = documents.chain(ranked.into_iter().take(3)).chain(in_intent).chain(self.planned_files()).collect();
        }
        let mut seen = std::collections::HashSet::new();
        files.retain(|path| seen.insert(path.clone()));
        files.extend(files.is_empty().then_some(main_file));
        Located { files, is_certain }
    }
}
