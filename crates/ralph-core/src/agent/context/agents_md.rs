//! The project's rules for an agent: `AGENTS.md` and `CLAUDE.md`, in each folder, with the files that they import.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::allowance::Allowance;
use crate::event::Events;
use crate::paths::is_key_file;
use crate::text::{plural, regex};
use crate::workspace::Snapshot;

const FILE_NAMES: [&str; 7] = [
    "AGENTS.md",
    "Agents.md",
    "agents.md",
    "CLAUDE.md",
    "Claude.md",
    "claude.md",
    ".claude/CLAUDE.md",
];
/// How many imports and links in a row are followed.
const MAX_IMPORT_DEPTH: usize = 5;

/// Finds the files of rules, and gives each to the model once. Paths here start at the repository's root.
#[derive(Clone)]
pub(crate) struct AgentsMd {
    tree: Snapshot,
    /// The user's own folder, for rules that are not committed.
    checkout: PathBuf,
    events: Events,
    /// The paths already visited and the texts already sent, so that no rule is sent twice.
    given: HashSet<String>,
}

struct RulesFile {
    path: String,
    text: String,
}

/// What stands at a path.
enum Content {
    Text(String),
    /// A symbolic link, with its target.
    Link(String),
}

impl AgentsMd {
    pub(crate) fn new(tree: Snapshot, checkout: PathBuf, events: Events) -> Self {
        Self {
            tree,
            checkout,
            events,
            given: HashSet::new(),
        }
    }

    /// The token budget for rules in one prompt or result.
    /// It depends only on the window's size, so the cached prompt prefix is stable.
    fn room(window: usize) -> usize {
        (window / 12).max(window.saturating_sub(8192) / 4)
    }

    /// The rules that apply to every file of the project.
    pub(crate) fn top_level(&mut self, tokens: &mut Allowance) -> String {
        self.for_files(&[""], tokens)
    }

    /// Marks the top-level rules as sent.
    pub(crate) fn skip_top_level(&mut self) {
        self.take_unsent_files(&[""]);
    }

    /// Reads the unsent rules of each ancestor folder of `paths`, and marks them as sent.
    fn take_unsent_files(&mut self, paths: &[impl AsRef<str>]) -> Vec<RulesFile> {
        let mut files = Vec::new();
        for path in paths {
            let path = format!("{}{}", self.tree.prefix(), path.as_ref());
            let ends = path.match_indices('/').map(|(at, _)| at + 1);
            for folder in [0].into_iter().chain(ends).map(|end| &path[..end]) {
                for name in FILE_NAMES {
                    self.gather(format!("{folder}{name}"), 0, &mut files);
                }
            }
        }
        files
    }

    /// The text of the unsent rules that apply to `paths`.
    pub(crate) fn for_files(
        &mut self,
        paths: &[impl AsRef<str>],
        tokens: &mut Allowance,
    ) -> String {
        let files = self.take_unsent_files(paths);
        let mut share = tokens.share(Self::room(tokens.window()));
        // The shortest are sized first, so that one long file does not crowd out the others.
        let mut order = Vec::from_iter(0..files.len());
        order.sort_by_key(|at| files[*at].text.len());
        let mut parts = vec![String::new(); files.len()];
        for (done, at) in order.into_iter().enumerate() {
            let most = share.left / (files.len() - done);
            let RulesFile { path, text } = &files[at];
            parts[at] = self.fit_file(path, text, &mut share, most);
        }
        let text = parts.join("\n\n");
        if !text.is_empty() {
            tokens.spend(&text);
        }
        text
    }

    /// Adds the file at `path`, and then each that it imports.
    fn gather(&mut self, path: String, depth: usize, files: &mut Vec<RulesFile>) {
        if depth > MAX_IMPORT_DEPTH || is_key_file(&path) || !self.given.insert(path.clone()) {
            return;
        }
        let targets = match self.read_content(&path, depth) {
            None => return,
            Some(Content::Link(target)) => vec![target],
            Some(Content::Text(text)) => {
                let imports = imports(&text);
                let has_own_words = text.split_whitespace().count() > imports.len();
                if has_own_words && self.given.insert(text.trim().to_owned()) {
                    files.push(RulesFile {
                        path: path.clone(),
                        text,
                    });
                }
                imports
            }
        };
        for target in targets {
            match resolve_relative(&path, &target) {
                Some(resolved) => self.gather(resolved, depth + 1, files),
                None => self.events.warn_once(format!(
                    "{path} leads to {target}, which is outside the repository and was not read"
                )),
            }
        }
    }

    /// Reads `path` from the commit, or else from the user's folder.
    fn read_content(&self, path: &str, depth: usize) -> Option<Content> {
        let Some(entry) = self.tree.entry_from_root(path) else {
            return self.read_uncommitted(path, depth);
        };
        let Some(text) = crate::decode(&self.tree.bytes(entry).ok()?) else {
            self.warn_not_read(path, "it is not UTF-8 text");
            return None;
        };
        if entry.is_link() {
            Some(Content::Link(text))
        } else {
            Some(Content::Text(text))
        }
    }

    fn read_uncommitted(&self, path: &str, depth: usize) -> Option<Content> {
        let levels_below_root = self.tree.prefix().matches('/').count();
        let root = self.checkout.ancestors().nth(levels_below_root)?;
        let file = root.join(path);
        if !file.is_file() {
            return None;
        }
        // An import could name any file of the user's, and a linked folder could lead to one.
        let is_imported = depth > 0;
        let mut folders = Path::new(path).ancestors().skip(1);
        if is_imported
            || folders.any(|folder| folder != Path::new("") && root.join(folder).is_symlink())
        {
            self.warn_not_read(path, "it is not committed");
            return None;
        }
        if let Ok(target) = file.read_link() {
            return Some(Content::Link(target.to_string_lossy().into_owned()));
        }
        match crate::read_text(&file) {
            Ok(text) => Some(Content::Text(text)),
            Err(error) => {
                self.warn_not_read(path, &error.message);
                None
            }
        }
    }

    fn warn_not_read(&self, path: &str, reason: &str) {
        self.events
            .warn_once(format!("the rules in {path} were not read, since {reason}"));
    }

    /// As much of one file as fits in `most` tokens. The user is told how much that is.
    fn fit_file(&self, path: &str, text: &str, share: &mut Allowance, most: usize) -> String {
        let name = path.strip_prefix(self.tree.prefix()).unwrap_or(path);
        let text = text.trim_end();
        let start = share.take_start(text, most);
        if start == text {
            self.events
                .note_once(format!("The model is given the rules in {name}."));
            return format!("The project's rules in {name}:\n{start}");
        }
        let count = start.lines().count() - 1;
        self.events.warn_once(format!(
            "the model is given only {count} of the {} of {name}; shorten it, or raise --context",
            plural(text.lines().count(), "line")
        ));
        format!(
            "The project's rules in {name}:\n{start} The rest begins at line {}.",
            count + 1
        )
    }
}

/// The path after each `@` that begins a word, outside code.
fn imports(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_in_a_block = false;
    for event in pulldown_cmark::TextMergeStream::new(pulldown_cmark::Parser::new(text)) {
        match event {
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::CodeBlock(_)) => is_in_a_block = true,
            pulldown_cmark::Event::End(_) => is_in_a_block = false,
            pulldown_cmark::Event::Text(words) if !is_in_a_block => {
                let paths = regex!(r"(?:^|[\s(])@([\w./~-]*\w)").captures_iter(&words);
                found.extend(paths.map(|path| path[1].to_owned()));
            }
            _ => {}
        }
    }
    found
}

/// The path that `target` means in the file at `path`. `None` if that is outside the repository.
fn resolve_relative(path: &str, target: &str) -> Option<String> {
    let mut whole = Path::new(path).parent()?.to_owned();
    for part in Path::new(target).components() {
        match part {
            Component::Normal(name) if name != "~" => whole.push(name),
            Component::CurDir => {}
            Component::ParentDir if whole.pop() => {}
            _ => return None,
        }
    }
    whole.to_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(files: &[(&str, &str)], path: &str) -> (String, Vec<String>) {
        let (folder, tree) = crate::workspace::tree_of(files);
        let (events, warnings) = Events::keeping_warnings();
        let mut tokens = Allowance::new(ralph_model::Budget::new(8192), 0);
        let text =
            AgentsMd::new(tree, folder.path().join("none"), events).for_files(&[path], &mut tokens);
        (text, warnings.take())
    }

    #[test]
    fn a_rule_is_given_once_wherever_it_is_written() {
        let table: [&[(&str, &str)]; 7] = [
            &[("CLAUDE.md", "Use cents.")],
            &[(".claude/CLAUDE.md", "Use cents.")],
            &[("agents.md", "\u{feff}Use cents.\r\n")],
            &[("AGENTS.md", "Use cents."), ("CLAUDE.md", "Use cents.\n")],
            &[
                ("CLAUDE.md", "@AGENTS.md"),
                ("AGENTS.md", "Use cents. @CLAUDE.md"),
            ],
            &[("AGENTS.md", "Be brief."), ("app/AGENTS.md", "Use cents.")],
            &[
                ("app/CLAUDE.md", "See @../docs/a_b.md."),
                ("docs/a_b.md", "Use cents."),
            ],
        ];
        for files in table {
            let (text, warnings) = given(files, "app/src/main.py");
            assert_eq!(text.matches("Use cents.").count(), 1, "{files:?}: {text}");
            assert!(warnings.is_empty(), "{warnings:?}");
        }
    }

    #[test]
    fn ignores_sibling_folders_code_spans_and_key_files() {
        let files = [
            ("AGENTS.md", "Run `@a.md`, and see @.env\n```\n@a.md\n```\n"),
            ("a.md", "Use cents."),
            (".env", "Use cents."),
            ("web/AGENTS.md", "Use cents."),
        ];
        assert!(!given(&files, "app/main.py").0.contains("cents"));
    }

    #[test]
    fn what_is_left_out_is_told_and_crowds_out_nothing() {
        let long = "Keep each thing in its place.\n".repeat(500);
        let files = [
            ("AGENTS.md", &*long),
            ("CLAUDE.md", "Use cents. @~/mine.md"),
        ];
        let (text, warnings) = given(&files, "a.py");
        assert!(text.contains("The rest begins at line") && text.contains("Use cents."));
        assert!(warnings[0].contains("~/mine.md"), "{warnings:?}");
        assert!(
            warnings[1].contains("of the 500 lines of AGENTS.md"),
            "{warnings:?}"
        );
    }

    #[test]
    fn an_import_stays_inside_the_repository() {
        let table = [
            ("./b.md", Some("app/b.md")),
            ("../b.md", Some("b.md")),
            ("../../b.md", None),
            ("~/b.md", None),
            ("/b.md", None),
        ];
        for (target, expected) in table {
            assert_eq!(
                resolve_relative("app/AGENTS.md", target).as_deref(),
                expected,
                "{target}"
            );
        }
    }
}
