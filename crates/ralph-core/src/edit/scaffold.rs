//! Adds the files that a new project needs beside its first code: a manifest, a README and so on.

use crate::intent::cues;
use crate::text::{fenced, one_line, slug};
use crate::workspace::{Change, Snapshot};
use crate::{Intent, Result, code};

/// Lines for `.gitignore` in any language: what running an app or its tests leaves behind.
const ALWAYS_IGNORED: &str = "*.db\n*.sqlite*\n*.log\n.env\n/dist\n/test-results\n";
const MAX_README_REQUIREMENTS: usize = 30;
const MAX_REQUIREMENT_LENGTH: usize = 400;

/// `tree` with the files that its new code needs. `is_free` says whether the user's own folder has
/// no file at a path.
pub(crate) fn with_scaffold(
    parent: &Snapshot,
    tree: &Snapshot,
    intent: &Intent,
    is_free: &dyn Fn(&str) -> bool,
) -> Result<Snapshot> {
    let changed = tree.changed_since(parent);
    let mut tree = with_manifest(tree, &changed, intent)?;
    let adds_code = changed
        .iter()
        .any(|path| code::is_source(path) && !is_shell_script(path));
    if adds_code && !parent.paths().any(code::is_source) {
        let mut files = Vec::new();
        // If the intent mentions a README, the model writes it.
        if !intent.text().contains("README") {
            files.push(("README.md", readme(&tree, intent)));
        }
        if let Some(text) = gitignore(&changed) {
            files.push((".gitignore", text));
        }
        files.retain(|(path, _)| !tree.has(path) && is_free(path));
        let changes = files
            .into_iter()
            .map(|(path, text)| (path.to_owned(), Change::Text(text)));
        tree = tree.with_changes(changes.collect())?;
    }
    // Without `__init__.py`, pytest and unittest do not find both the tests and the code under test.
    let adds_python_tests = changed
        .iter()
        .any(|path| path.starts_with("tests/") && path.ends_with(".py"));
    if adds_python_tests && !parent.has_folder("tests") && !tree.has("tests/__init__.py") {
        tree = tree.with_text("tests/__init__.py", "")?;
    }
    Ok(tree)
}

/// A shell script alone does not make a project.
fn is_shell_script(path: &str) -> bool {
    path.ends_with(".sh")
}

/// `tree` with a manifest, if it has none and the language of the `changed` files needs one.
fn with_manifest(tree: &Snapshot, changed: &[String], intent: &Intent) -> Result<Snapshot> {
    if let Some(language) = changed.iter().find_map(|path| code::language_of(path))
        && let Some(template) = language.new_manifest
        && let Some(manifest) = language.manifests.first()
        && !tree.paths().any(|path| path.ends_with(manifest))
    {
        return tree.with_text(manifest, &template.replace("{name}", &package_name(intent)));
    }
    Ok(tree.clone())
}

fn package_name(intent: &Intent) -> String {
    if let Some(name) = cues::package_name(&intent.text()) {
        return name;
    }
    let letters = intent
        .title
        .replace(|c: char| !c.is_ascii_alphabetic(), " ");
    let name = format!("{}-app", slug(&letters, "-", 2));
    name.trim_start_matches('-').to_owned()
}

fn readme(tree: &Snapshot, intent: &Intent) -> String {
    let mut text = format!("# {}\n\n", intent.title);
    for requirement in intent.requirements.iter().take(MAX_README_REQUIREMENTS) {
        text += &format!(
            "- {}\n",
            one_line(&requirement.text, MAX_REQUIREMENT_LENGTH)
        );
    }
    let first_example = intent.examples().find(|example| !example.is_doctest);
    let example_command = first_example.map(|example| example.command.clone());
    if let Some(command) = code::start::command_for_user(tree).or(example_command) {
        text += &format!("\n## Run it\n\n{}\n", fenced("sh", &command));
    }
    text
}

fn gitignore(changed: &[String]) -> Option<String> {
    let language = changed
        .iter()
        .filter(|path| !is_shell_script(path))
        .find_map(|path| code::language_of(path))?;
    Some(format!("{}{ALWAYS_IGNORED}", language.gitignore))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_project_gets_the_files_that_it_lacks() {
        // Each row has the project's one file, the step's new file, and the files that are added.
        let table: [(&str, &str, &[&str]); 6] = [
            ("notes.txt", "app.py", &[".gitignore", "README.md"]),
            ("README.md", "app.py", &[".gitignore"]),
            ("README.md", "main.go", &[".gitignore", "go.mod"]),
            ("notes.txt", "run.sh", &[]),
            ("old.py", "app.py", &[]),
            ("old.py", "tests/test_old.py", &["tests/__init__.py"]),
        ];
        let intent = Intent::parse(&[("intent.md".into(), "Greet the user.".into())]).unwrap();
        for (old_file, new_file, expected) in table {
            let (_folder, parent) = crate::workspace::tree_of(&[(old_file, "\n")]);
            let tree = parent.with_text(new_file, "\n").unwrap();
            let scaffolded = with_scaffold(&parent, &tree, &intent, &|_| true).unwrap();
            assert_eq!(
                scaffolded.changed_since(&tree),
                expected,
                "{old_file} {new_file}"
            );
        }
    }
}
