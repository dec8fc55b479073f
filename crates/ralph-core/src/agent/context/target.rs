//! Finds the files that a goal is about, without asking the model.

use super::{Brief, without_repeats};
use crate::Place;
use crate::code::locate::file_in_error;
use crate::code::rank::{RankedFile, rank};
use crate::code::{Index, Query, SelectedFiles, is_source, is_test};
use crate::intent::{named_paths, without_fenced_blocks};
use crate::text::{has_word, identifiers, slug, stem};
use crate::work::{Check, Goal, GoalKind};
use crate::workspace::Snapshot;

/// Where the work on a goal is likely to be.
pub(crate) struct Located {
    /// The likeliest comes first. The list is never empty.
    pub files: Vec<String>,
    /// Whether the first file is so likely that the model need not be asked.
    pub is_certain: bool,
    /// Whether the goal names several files, or a name that several files use.
    pub may_need_more_files: bool,
    /// The likeliest definitions in the likeliest files.
    pub places: Vec<Place>,
}

/// Finds the files for `goal`. `failure` is the output of its failing check, if it has one.
pub(crate) fn locate(brief: &Brief, goal: &Goal, failure: &str) -> Located {
    if let GoalKind::Stubs(path, _) | GoalKind::Finding(_, path) = &goal.kind {
        return Located {
            files: vec![path.clone()],
            is_certain: true,
            may_need_more_files: false,
            places: Vec::new(),
        };
    }
    let clues = Clues::gather(brief, goal, failure);
    let mut files = clues.indicated_files(failure);
    let is_certain = !files.is_empty() || clues.leave_no_choice();
    files.extend_from_slice(&clues.used_by_examples);
    if files.is_empty() || brief.intent.is_bug_report {
        files.extend(clues.guessed_files());
    }
    if files.is_empty() {
        files.push(new_main_file(brief));
    }
    Located {
        files: without_repeats(files),
        is_certain,
        may_need_more_files: clues.suggest_several_files(),
        places: clues.ranked.iter().flat_map(likely_definitions).collect(),
    }
}

/// What the intent and the project say about a goal's files.
struct Clues<'a> {
    brief: &'a Brief,
    goal: &'a Goal,
    /// The words of the goal, and of its examples' commands.
    query: Query,
    named_in_goal: Vec<String>,
    named_in_intent: Vec<String>,
    used_by_examples: Vec<String>,
    /// The files that the goal names and that are not source code, such as settings or a page.
    documents: Vec<String>,
    /// The goal may ask to change these, or only refer to them.
    documents_by_title: Vec<String>,
    /// The source files, the best match first.
    ranked: Vec<RankedFile>,
}

impl<'a> Clues<'a> {
    fn gather(brief: &'a Brief, goal: &'a Goal, failure: &str) -> Self {
        let intent = &brief.intent;
        let goal_text = text_with_commands(goal);
        let named_in_goal = named_sources(brief, &goal.text);
        let topic = if intent.is_bug_report {
            format!(
                "{}\n{}\n{failure}",
                intent.text(),
                brief.reproduction.full_output
            )
        } else {
            format!("{goal_text}\n{failure}")
        };
        // Where the user has named files, the rest of a large project is read only after the work has stalled.
        let ranks_only_named_files = !named_in_goal.is_empty()
            && !intent.is_bug_report
            && goal.plateaus == 0
            && brief.is_large_project();
        let called = &brief.reproduction.called_functions;
        let ranked = if ranks_only_named_files {
            let files = SelectedFiles(&brief.head, &named_in_goal);
            rank(&Index::default(), &files, &topic, called)
        } else {
            rank(&brief.index, &brief.head, &topic, called)
        };
        Self {
            brief,
            goal,
            query: Query::new(&goal_text),
            named_in_goal,
            named_in_intent: named_sources(brief, &intent.text()),
            used_by_examples: brief.files_used_by(&goal.checks),
            documents: named_documents(brief, goal),
            documents_by_title: documents_by_title(&brief.head, &goal.text),
            ranked,
        }
    }

    /// The files that the goal, the failure or the intent points at, the likeliest first.
    fn indicated_files(&self, failure: &str) -> Vec<String> {
        let head = &self.brief.head;
        let mut files = self.named_in_goal.clone();
        if files.is_empty() {
            files.extend(file_in_error(head, failure));
        }
        let missing = self.used_by_examples.iter().filter(|path| !head.has(path));
        files.extend(missing.cloned());

        let defining = self.defining_files();
        // Feedback may be about other code than the intent was.
        let is_about_other_code = self.goal.is_feedback && !defining.is_empty();
        if let [only_file] = self.named_in_intent.as_slice()
            && !is_about_other_code
        {
            files.push(only_file.clone());
        }
        files.extend(defining);
        files
    }

    /// The best matches that define a name of the goal. An example may only import that name, through `__init__.py`.
    fn defining_files(&self) -> Vec<String> {
        let most = if self.brief.intent.is_bug_report {
            1
        } else {
            3
        };
        let mut files = Vec::new();
        for file in self.ranked.iter().take(most) {
            if self.query.code_names().any(|name| defines(file, name)) {
                files.push(file.path.clone());
            }
        }
        files
    }

    /// Whether the first file is certain even though nothing points at it.
    fn leave_no_choice(&self) -> bool {
        let head = &self.brief.head;
        if !self.used_by_examples.is_empty() && !self.brief.is_large_project() {
            return true;
        }
        if !self.documents_by_title.is_empty() {
            return false;
        }
        let is_empty = |file: &RankedFile| {
            head.text(&file.path)
                .is_none_or(|text| text.trim().is_empty())
        };
        match self.ranked.as_slice() {
            [] => {
                let language = self.brief.toolchain.language;
                let has_standard_layout =
                    language.is_some_and(|language| language.new_manifest.is_some());
                has_standard_layout || self.documents.iter().any(|path| head.has(path))
            }
            [_] => true,
            [first, others @ ..] => !is_empty(first) && others.iter().all(is_empty),
        }
    }

    /// The files to try when nothing points at one, the likeliest first.
    fn guessed_files(&self) -> Vec<String> {
        let mut files = self.documents.clone();
        files.extend(self.ranked.iter().take(3).map(|file| file.path.clone()));
        files.extend_from_slice(&self.documents_by_title);
        files.extend_from_slice(&self.named_in_intent);
        files.extend(self.brief.plan.files(&self.brief.head));
        files
    }

    fn suggest_several_files(&self) -> bool {
        if self.brief.intent.is_bug_report {
            return false;
        }
        if named_paths(&self.goal.text).len() > 1 {
            return true;
        }
        let mut names = self.query.code_names().take(4);
        !self.brief.is_large_project()
            && names.any(|name| is_used_in_several_files(self.brief, name))
    }
}

/// The goal's text, and then the command of each of its examples.
fn text_with_commands(goal: &Goal) -> String {
    let mut lines = vec![goal.text.as_str()];
    for example in goal.checks.iter().filter_map(Check::example) {
        lines.push(&example.command);
    }
    lines.join("\n")
}

/// The source files that `text` asks to change.
fn named_sources(brief: &Brief, text: &str) -> Vec<String> {
    if !brief.intent.is_bug_report {
        return brief.usage().named_sources(text);
    }
    // A bug report also names the reporter's own files, and the files in a stack trace.
    let mut paths = brief.usage().named_sources(&prose_of_report(text));
    paths.retain(|path| brief.head.has(path));
    paths
}

/// A bug report without its code blocks and the frames of its stack traces.
fn prose_of_report(report: &str) -> String {
    let text = without_fenced_blocks(report);
    let mut lines: Vec<&str> = text.lines().collect();
    lines.retain(|line| !line.trim_start().starts_with("File \""));
    lines.join("\n")
}

/// The files that the goal names, other than source code. Only a Markdown file may be new.
fn named_documents(brief: &Brief, goal: &Goal) -> Vec<String> {
    if brief.intent.is_bug_report {
        return Vec::new();
    }
    let mut paths = named_paths(&goal.text);
    paths.retain(|path| !is_source(path) && (brief.head.has(path) || path.ends_with(".md")));
    paths
}

/// The top-level documents that `text` names in capitals and without an extension, as in "the README".
pub(super) fn documents_by_title(tree: &Snapshot, text: &str) -> Vec<String> {
    let is_named = |path: &&str| {
        let title = stem(path);
        title.starts_with(char::is_uppercase)
            && title == title.to_uppercase()
            && has_word(text, title)
    };
    let documents = tree
        .paths()
        .filter(|path| !path.contains('/') && !is_source(path));
    documents.filter(is_named).map(str::to_owned).collect()
}

/// Whether `file` has a function or a method called `name`.
fn defines(file: &RankedFile, name: &str) -> bool {
    file.definitions
        .iter()
        .any(|(_, full_name)| identifiers(full_name).last() == Some(name))
}

fn is_used_in_several_files(brief: &Brief, name: &str) -> bool {
    let users = brief.index.files_using(&brief.head, name);
    users.iter().filter(|path| !is_test(path)).count() > 1
}

/// The path for the first source file of a new project.
fn new_main_file(brief: &Brief) -> String {
    let language = brief.toolchain.language;
    let pattern = language.map_or("{name}.py", |language| language.main_file);
    pattern.replace("{name}", &slug(&brief.intent.title, "_", 2))
}

/// The file's likeliest definition, and up to two more that are nearly as likely.
fn likely_definitions(file: &RankedFile) -> Vec<Place> {
    let best = file.definitions.first().map_or(0.0, |(score, _)| *score);
    let mut places = Vec::new();
    for (score, name) in file.definitions.iter().take(3) {
        if *score > 0.0 && *score >= 0.75 * best {
            places.push(Place::new(&file.path, name));
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_named_by_its_title_in_capitals() {
        let paths = [
            "README.rst",
            "LICENSE",
            "package.json",
            "docs/FAQ.md",
            "A.py",
            "1.txt",
        ];
        let (_folder, tree) = crate::tree_of(&paths.map(|path| (path, "")));
        let table = [
            ("Corrige el README.", "README.rst"),
            ("Update the year in LICENSE", "LICENSE"),
            ("A package with 1 FAQ needs a license", ""),
        ];
        for (text, expected) in table {
            assert_eq!(
                documents_by_title(&tree, text).join(" "),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn files_in_a_reports_code_or_stack_trace_are_not_named() {
        let table = [
            ("The fault is in `till.py`.", true),
            ("It fails:\n```\npython till.py\n```", false),
            ("It fails:\n  File \"till.py\", line 3", false),
        ];
        for (report, expected) in table {
            assert_eq!(
                prose_of_report(report).contains("till.py"),
                expected,
                "{report}"
            );
        }
    }
}
