//! The files that a new project needs beside its first code.

use crate::intent::cues;
use crate::text::{one_line, slug};
use crate::workspace::{Change, Snapshot};
use crate::{Intent, Result, code};

/// What running an app or its tests leaves behind, in any language.
const MADE_BY_USE: &str = "*.db\n*.sqlite*\n*.log\n.env\n/dist\n/test-results\n";

/// `tree` with what its new files lack. `is_free` says that the user's folder has no file of that name.
pub(crate) fn with_scaffold(
    parent: &Snapshot,
    tree: &Snapshot,
    intent: &Intent,
    is_free: &dyn Fn(&str) -> bool,
) -> Result<Snapshot> {
    let changed = tree.changed(parent);
    let mut tree = with_manifest(tree, &changed, intent)?;
    // A lone shell script is no project.
    let is_first_code = changed
        .iter()
        .any(|path| code::is_source(path) && !path.ends_with(".sh"))
        && !parent.paths().any(code::is_source);
    if is_first_code {
        tree = with_basics(&tree, &changed, intent, is_free)?;
    }
    // Without it, neither of Python's runners finds both the tests and the code beside their folder.
    let has_python_tests = changed
        .iter()
        .any(|path| path.starts_with("tests/") && path.ends_with(".py"));
    if has_python_tests && !parent.has_folder("tests") && !tree.has("tests/__init__.py") {
        tree = tree.with_text("tests/__init__.py", "")?;
    }
    Ok(tree)
}

/// `tree` with a manifest, if the language of `files` builds nothing without one.
fn with_manifest(tree: &Snapshot, files: &[String], intent: &Intent) -> Result<Snapshot> {
    let language = files.iter().find_map(|path| code::of_path(path));
    let needed = language.and_then(|language| language.scaffold.zip(language.manifests.first()));
    let Some((scaffold, manifest)) =
        needed.filter(|(_, manifest)| !tree.paths().any(|path| path.ends_with(*manifest)))
    else {
        return Ok(tree.clone());
    };
    let name = cues::package_name(&intent.text()).unwrap_or_else(|| {
        let words = slug(
            &intent
                .title
                .replace(|c: char| !c.is_ascii_alphabetic(), " "),
            "-",
            2,
        );
        format!("{words}-app").trim_start_matches('-').to_owned()
    });
    tree.with_text(manifest, &scaffold.replace("{name}", &name))
}

/// `tree` with the README and the ignore file that a new project should have, where `is_missing` says so.
fn with_basics(
    tree: &Snapshot,
    files: &[String],
    intent: &Intent,
    is_missing: &dyn Fn(&str) -> bool,
) -> Result<Snapshot> {
    let features: String = intent
        .requirements
        .iter()
        .take(30)
        .map(|requirement| format!("- {}\n", one_line(&requirement.text, 400)))
        .collect();
    let first_example = intent
        .examples()
        .find(|example| !example.is_session)
        .map(|example| example.command.clone());
    let how = code::start::for_a_person(tree)
        .or(first_example)
        .map(|command| format!("\n## Run it\n\n{}\n", crate::text::fenced("sh", &command)));
    let readme = Some(format!(
        "# {}\n\n{features}{}",
        intent.title,
        how.unwrap_or_default()
    ))
    .filter(|_| !intent.text().contains("README"));
    let ignored = files
        .iter()
        .filter(|path| !path.ends_with(".sh"))
        .find_map(|path| code::of_path(path))
        .map(|language| format!("{}{MADE_BY_USE}", language.ignored));
    let files = [("README.md", readme), (".gitignore", ignored)]
        .into_iter()
        .filter(|(path, _)| !tree.has(path) && is_missing(path));
    tree.with(
        files
            .filter_map(|(path, text)| Some((path.to_owned(), Change::Text(text?))))
            .collect(),
    )
}
