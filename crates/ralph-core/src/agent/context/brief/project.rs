//! The parts of a prompt that show the project: an outline of its files, and the code of a step.

use super::Brief;
use crate::agent::context::{Allowance, target, view, without_repeats};
use crate::code::rank::{RankedFile, rank};
use crate::code::{Query, is_key_file, is_source, pages};
use crate::intent::named_paths;
use crate::text::{extension, has_word, stem};
use crate::work::{Check, Step};
use crate::workspace::Snapshot;

/// Prompt processing is most of a local model's time, so more of a file than this is shown only on request.
const EXCERPT_TOKENS: usize = 1200;
/// A file is not shown at all unless it can have more tokens than this.
const USELESS_EXCERPT_TOKENS: usize = 60;
const OUTLINED_FILES: usize = 6;

impl Brief {
    /// The tokens that a prompt gives to one file. A file that this run made gets more, so that it is shown whole.
    pub(crate) fn tokens_for_file(&self, path: &str, tokens: &Allowance) -> usize {
        let most = if self.base.has(path) {
            EXCERPT_TOKENS
        } else {
            (tokens.window() * 2 / 5).max(1800)
        };
        most.min(tokens.left * 5 / 6)
    }

    /// A line for each source file that matches `topic`, and one line of other files.
    pub(crate) fn project_outline(&self, topic: &str, tokens: &mut Allowance) -> String {
        let ranked = rank(
            &self.index,
            &self.head,
            topic,
            &self.reproduction.called_functions,
        );
        let mut lines = Vec::new();
        for (position, file) in ranked.iter().take(OUTLINED_FILES).enumerate() {
            let most_names = if position < OUTLINED_FILES / 2 { 4 } else { 1 };
            lines.push(self.outline_line(file, most_names, topic));
        }
        lines.push(self.other_files(topic).join(", "));
        lines.retain(|line| !line.is_empty());

        let mut share = tokens.share((tokens.window() / 6).min(600));
        let mut outline = String::new();
        for line in &lines {
            if !share.try_spend(line) {
                break;
            }
            outline += &format!("- {line}\n");
        }
        tokens.spend(&outline);
        if outline.is_empty() {
            "The project has no files yet.".to_owned()
        } else {
            format!("Files in the project:\n{outline}")
        }
    }

    /// The files that a step needs. The most important gets its tokens first, and is shown last, next to the task.
    pub(crate) fn file_views(
        &self,
        tree: &Snapshot,
        step: &Step,
        query: &Query,
        tokens: &mut Allowance,
    ) -> Vec<String> {
        let mut views = Vec::new();
        for path in self.paths_to_show(tree, step) {
            let source = tree.text(&path).unwrap_or_default();
            let mut most = self.tokens_for_file(&path, tokens);
            if !views.is_empty() {
                most /= 2;
            }
            // A model that is shown most of a file reads all of it again. So a file that nearly fits is shown whole.
            let stretched = (most * 3 / 2).min(tokens.left / 2);
            if tokens.size(&source) < stretched {
                most = most.max(stretched);
            }
            if !source.trim().is_empty() && most > USELESS_EXCERPT_TOKENS {
                views.push(view::file(&path, &source, query, tokens, most));
            }
        }
        views.reverse();
        views
    }

    /// The step's first file, its tests, the files that its goal names or uses, and its page.
    /// The most important comes first.
    fn paths_to_show(&self, tree: &Snapshot, step: &Step) -> Vec<String> {
        let first_file = &step.files[0];
        let mut paths = vec![first_file.clone()];
        paths.extend(self.files_of_test_cases(tree, &step.checks));
        paths.extend(named_paths(&step.goal.text));
        paths.extend(target::documents_by_title(tree, &step.goal.text));
        paths.extend(self.files_used_by(&step.goal.checks));
        if let Some(page) = pages::page_for_change(tree, &step.files, &step.goal.text) {
            paths.extend(pages::with_style_sheets(tree, page));
        }
        if !self.is_large_project() && (step.is_planned || !tree.has(first_file)) {
            paths.extend(self.sources().map(str::to_owned));
        }
        paths.retain(|path| !is_key_file(path));
        without_repeats(paths)
    }

    /// At most two files that hold test cases among `checks`.
    fn files_of_test_cases(&self, tree: &Snapshot, checks: &[Check]) -> Vec<String> {
        let cases = checks
            .iter()
            .filter(|check| matches!(check, Check::SuiteTest(_)));
        let names: Vec<String> = cases.map(Check::name).collect();
        let mut files = self.toolchain.test_files(tree);
        files.retain(|path| names.iter().any(|name| has_word(name, stem(path))));
        files.into_iter().take(2).map(str::to_owned).collect()
    }

    /// A file's path and the names that it defines. In a large project, only the likeliest names are given.
    fn outline_line(&self, file: &RankedFile, most_names: usize, topic: &str) -> String {
        if file.definitions.is_empty() || !self.is_large_project() {
            let source = self.head.text(&file.path).unwrap_or_default();
            return view::summary(&file.path, &source, &Query::new(topic));
        }
        let likeliest = file.definitions.iter().take(most_names);
        let names: Vec<&str> = likeliest.map(|(_, name)| name.as_str()).collect();
        format!("{}: {}", file.path, names.join(", "))
    }

    /// The documents that are most like `topic`, and the files in the top folder that are not source code.
    fn other_files(&self, topic: &str) -> Vec<String> {
        let similar = self
            .index
            .most_similar_files(&self.head, &is_document, topic);
        let documents = similar.into_iter().filter(|path| path.contains('/'));
        let top_level = self
            .head
            .paths()
            .filter(|path| !path.contains('/') && !is_source(path) && !path.starts_with('.'));
        let mut files: Vec<String> = documents.take(3).collect();
        files.extend(top_level.take(8).map(str::to_owned));
        files
    }
}

/// Whether `path` is prose, or a changelog.
fn is_document(path: &str) -> bool {
    matches!(extension(path), "md" | "rst" | "adoc") || path.to_lowercase().contains("change")
}
