//! Which files belong to the scorer. They are pinned, kept from the model, and always the user's own version.

use std::path::{Path, PathBuf};

use crate::code::is_source;
use crate::intent::named_paths;
use crate::workspace::{Change, Snapshot};
use crate::{Intent, Result};

pub(crate) struct ScorerFiles {
    command: String,
    /// By their paths in the project.
    inside: Vec<String>,
    pub outside: Vec<PathBuf>,
}

impl ScorerFiles {
    /// The first script that the command names, and the data that either of them names.
    pub(crate) fn find(folder: &Path, command: &str, intent: &Intent) -> Self {
        let command = command.replace(&format!("{}/", folder.display()), "./");
        let mut work = named_paths(&intent.demands());
        work.retain(|path| is_source(path));
        let is_the_work = |word: &String| work == [word.trim_start_matches("./")];
        let words = shell_words::split(&command).unwrap_or_default();
        let files: Vec<PathBuf> = words
            .iter()
            .filter(|word| !is_the_work(word))
            .map(|word| folder.join(word))
            .filter(|path| path.is_file())
            .collect();
        let script = files
            .iter()
            .find_map(|path| Some((path, crate::read_text(path).ok()?)));
        let beside = script.iter().flat_map(|(script, text)| {
            named_paths(text)
                .into_iter()
                .flat_map(|name| [script.with_file_name(&name), folder.join(name)])
        });
        let is_data = |path: &PathBuf| {
            path.is_file()
                && !is_source(&path.to_string_lossy())
                && !intent
                    .demands()
                    .contains(&*path.file_name().unwrap_or_default().to_string_lossy())
        };
        let all = script
            .iter()
            .map(|(script, _)| (*script).clone())
            .chain(files.iter().cloned().chain(beside).filter(is_data));
        let mut found = Self {
            command,
            inside: Vec::new(),
            outside: Vec::new(),
        };
        for path in all.filter_map(|path| path.canonicalize().ok()) {
            match path.strip_prefix(folder) {
                Ok(inside) => found.inside.push(inside.to_string_lossy().into_owned()),
                Err(_) => found.outside.push(path),
            }
        }
        found
    }

    pub(crate) fn unseen(&self, intent: &Intent, prefix: &str) -> Vec<String> {
        let unseen = self.inside.iter().filter(|path| {
            !intent
                .examples()
                .any(|example| example.command.contains(path.as_str()))
        });
        unseen.map(|path| format!("{prefix}{path}")).collect()
    }

    /// The command, the files, and a tree that has them as the checkout does.
    pub(crate) fn load(
        self,
        folder: &Path,
        base: &Snapshot,
    ) -> Result<(String, Vec<String>, Snapshot)> {
        let files = self
            .inside
            .iter()
            .map(|path| Ok((path.clone(), Change::read(&folder.join(path))?)));
        let original = base
            .revealing(&self.inside)
            .with(files.collect::<Result<_>>()?)?;
        Ok((self.command, self.inside, original))
    }
}
