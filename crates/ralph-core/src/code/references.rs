//! What a file or a command says that it needs from the project's other files.

use std::collections::BTreeMap;

use super::syntax::Parsed;
use super::{Language, commands, of_tag};
use crate::text::{extension, regex};

/// The files that an import may mean, and whether it must be one of them.
pub(crate) type Target = (Vec<String>, bool);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reference {
    /// As written.
    pub target: String,
    /// The files that it may mean, the likeliest first.
    pub candidates: Vec<String>,
    /// The names taken from it.
    pub names: Vec<String>,
    /// False when it may as well be an installed package.
    pub is_local: bool,
}

pub(crate) fn of_file(path: &str, source: &str) -> Vec<Reference> {
    match super::of_path(path) {
        Some(language) => imports(language, path, source),
        None if extension(path) == "html" => html(path, source),
        None => Vec::new(),
    }
}

fn imports(language: &'static Language, path: &str, source: &str) -> Vec<Reference> {
    let Some(parsed) = Parsed::new(language, source) else {
        return Vec::new();
    };
    let mut modules: BTreeMap<usize, (&str, Vec<String>)> = BTreeMap::new();
    for found in parsed.marks() {
        let Some(module) = found.get("module") else {
            continue;
        };
        let (_, names) = modules
            .entry(module.start_byte())
            .or_insert((parsed.text(module), Vec::new()));
        names.extend(
            found
                .get("imported")
                .map(|name| parsed.text(name).to_owned()),
        );
    }
    let reference = |(target, names): (&str, Vec<String>)| {
        let (candidates, is_local) = (language.resolve)(path, target)?;
        Some(Reference {
            target: target.to_owned(),
            candidates,
            names,
            is_local,
        })
    };
    modules.into_values().filter_map(reference).collect()
}

/// What an example's command imports, in any language.
pub(crate) fn of_command(command: &str) -> Vec<Reference> {
    let programs = commands::inline_programs(command).into_iter();
    programs
        .filter_map(|(tool, code)| Some(imports(of_tag(&tool)?, "", &code)))
        .flatten()
        .collect()
}

/// `relative` as seen from the file at `path`.
pub(crate) fn beside(path: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn html(path: &str, source: &str) -> Vec<Reference> {
    let links =
        regex!(r#"<(?:script|link)\b[^>]*\b(?:src|href)=["']([\w.][\w./-]*\.(?:m?js|css))["']"#)
            .captures_iter(source);
    links
        .map(|found| Reference {
            target: found[1].to_owned(),
            candidates: vec![beside(path, &found[1])],
            names: Vec::new(),
            is_local: true,
        })
        .collect()
}
