//! What a file or a command says that it needs from the project's other files.

use crate::text::{extension, identifiers, regex, stem};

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
        Some(language) => (language.references)(path, source),
        None if extension(path) == "html" => html(path, source),
        None => Vec::new(),
    }
}

/// What an example's command imports, in any language.
pub(crate) fn of_command(command: &str) -> Vec<Reference> {
    let statements = command.replace(['"', ';'], "\n").replace(">>> ", "").replace("-c '", "\n");
    let statements = regex!(r"python3? -m ([\w.]+)").replace_all(&statements, "\nimport $1\n");
    let unindented: Vec<&str> = statements.lines().map(str::trim_start).collect();
    [python("", &unindented.join("\n")), javascript("", command)].concat()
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

fn local(target: &str, candidates: Vec<String>) -> Reference {
    Reference { target: target.to_owned(), candidates, names: Vec::new(), is_local: true }
}

pub(super) fn none(_: &str, _: &str) -> Vec<Reference> {
    Vec::new()
}

pub(super) fn python(path: &str, source: &str) -> Vec<Reference> {
    let imports =
        regex!(r"(?m)^(?:from (\.*)([\w.]*) import (\([^)]*\)|[^\n#]*)|import ([\w.]+))").captures_iter(source);
    let reference = |found: regex::Captures| {
        let part = |group| found.get(group).map_or("", |part| part.as_str());
        let (dots, module) = (part(1).len(), format!("{}{}", part(2), part(4)));
        let folder = module.replace('.', "/");
        let bases = match dots {
            0 => vec![folder.clone(), format!("src/{folder}"), beside(path, &folder)],
            _ => vec![beside(path, &format!("{}{folder}", "../".repeat(dots - 1)))],
        };
        let uncommented = regex!(r"#.*").replace_all(part(3), "");
        Reference {
            target: format!("{}{module}", part(1)),
            candidates: bases.iter().flat_map(|base| [format!("{base}.py"), format!("{base}/__init__.py")]).collect(),
            names: uncommented.split(',').filter_map(|name| identifiers(name).next()).map(str::to_owned).collect(),
            is_local: dots > 0 && !module.is_empty(),
        }
    };
    imports.map(reference).collect()
}

pub(super) fn javascript(path: &str, source: &str) -> Vec<Reference> {
    let code = regex!(r"(?m)^\s*(//|/?\*).*").replace_all(source, "");
    let imports = regex!(
        r#"(?:\{([\w\s,:]*)\}\s*=?\s*)?(?:require\(|from |import\(?\s*)\\?['"](\.\.?/[^'"\\?]*)\\?['"](?:\)\.(\w+))?"#
    )
    .captures_iter(&code);
    let reference = |found: regex::Captures| {
        let base = beside(path, &found[2]);
        let endings = [
            ".js",
            ".ts",
            ".jsx",
            ".tsx",
            ".mjs",
            ".cjs",
            ".json",
            ".d.ts",
            "/index.js",
            "/index.ts",
            "/index.tsx",
            "/package.json",
        ];
        let mut candidates: Vec<String> =
            endings.iter().map(|ending| format!("{base}{ending}").trim_start_matches('/').to_owned()).collect();
        candidates.insert(if super::is_source(&base) { 0 } else { 1 }, base.clone());
        // TypeScript imports its own files by the names that they compile to.
        candidates.extend(base.strip_suffix(".js").map(|bare| format!("{bare}.ts")));
        let listed = found.get(1).or(found.get(3)).map_or("", |names| names.as_str()).split(',');
        let names =
            listed.filter_map(|name| identifiers(name).find(|word| *word != "type")).map(str::to_owned).collect();
        Reference { names, ..local(&found[2], candidates) }
    };
    imports.map(reference).collect()
}

pub(super) fn rust(path: &str, source: &str) -> Vec<Reference> {
    let modules =
        regex!(r"(?m)^(?:pub(?:\(\w+\))? )?mod (\w+);").captures_iter(source).filter(|_| !source.contains("#[path"));
    let files = |name: &str| {
        [
            format!("{name}.rs"),
            format!("{name}/mod.rs"),
            format!("{}/{name}.rs", stem(path)),
            format!("{}/{name}/mod.rs", stem(path)),
        ]
    };
    modules.map(|found| local(&found[1], files(&found[1]).map(|file| beside(path, &file)).into())).collect()
}

pub(super) fn shell(path: &str, source: &str) -> Vec<Reference> {
    let sourced = regex!(r"(?m)^\s*(?:source|\.) (\.?[\w/.-]+\.sh)\s*$").captures_iter(source);
    sourced
        .map(|found| Reference {
            is_local: !found[1].starts_with('/'),
            ..local(&found[1], vec![beside("", &found[1]), beside(path, &found[1])])
        })
        .collect()
}

fn html(path: &str, source: &str) -> Vec<Reference> {
    let links =
        regex!(r#"<(?:script|link)\b[^>]*\b(?:src|href)=["']([\w.][\w./-]*\.(?:m?js|css))["']"#).captures_iter(source);
    links.map(|found| local(&found[1], vec![beside(path, &found[1])])).collect()
}
