//! The conversation of a second reading. The model sees the intent and the interface, but no code, and writes checks.

use minijinja::context;
use ralph_guard::{Action, Reply};
use ralph_model::Purpose;

use super::client::Role;
use super::context::{Allowance, view};
use super::conversation::{Conversation, Expected, Feedback, FeedbackKind, Outcome, Task};
use super::prompt::{Prompt, render};
use super::{Agent, Brief, CommandRunner, task};
use crate::Result;
use crate::code::imports::{self, Import};
use crate::code::{self, Query, fence_tag_suits, is_source, is_test, pages, test_source};
use crate::edit::{AnswerForm, SeenLines, Target};
use crate::text::{extension, fenced, one_line};
use crate::workspace::Snapshot;

const MAX_SHOWN_FILES: usize = 3;
const INTERFACE_TOKENS: usize = 500;
/// If the prompt shows the whole intent, this much of a sentence is enough to identify it.
const SHOWN_LETTERS: usize = 70;
const MIN_CASES: usize = 3;
/// Most sentences of a discussion ask for nothing, or repeat another.
const MAX_DEMANDS_IN_A_THREAD: usize = 6;

/// What a reader is to check.
pub(crate) struct Assignment {
    pub sentences: Vec<String>,
    /// The project with the names that the work adds, but without the work's code or tests.
    pub tree_without_code: Snapshot,
    /// The files that the work is in.
    pub files: Vec<String>,
    /// How a test imports the work.
    pub imports: Vec<Import>,
    /// The page that the work is for, with its accessibility tree.
    pub page: Option<(String, String)>,
    /// The path for the file of checks.
    pub checks_path: String,
}

/// One reply of the reader's.
pub(crate) struct ReaderReply {
    /// The file of checks, if the reply has one.
    pub source: Option<String>,
    /// All the text of the reply: its prose, its summary and its checks.
    pub full_text: String,
}

/// A conversation that writes the checks for one assignment.
pub(crate) struct Reader<'a> {
    assignment: &'a Assignment,
    conversation: Conversation,
    /// The reader's files after its last reply.
    tree: Snapshot,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(agent: &Agent, brief: &Brief, assignment: &'a Assignment) -> Result<Self> {
        let cases_for_a_sentence = if agent.has_tools(Role::Coder) { 2 } else { 1 };
        let mut sentences_to_check = MIN_CASES.max(assignment.sentences.len());
        if brief.intent.thread.is_some() && brief.intent.requirements.len() == 1 {
            sentences_to_check = sentences_to_check.min(MAX_DEMANDS_IN_A_THREAD);
        }
        let most_cases = sentences_to_check * cases_for_a_sentence;
        let task = Task::new(
            Purpose::Test,
            Role::Coder,
            build_prompt(agent, brief, assignment, most_cases)?,
            assignment.tree_without_code.clone(),
            Expected::Checks {
                path: assignment.checks_path.clone(),
                most_cases,
            },
        );
        Ok(Self {
            assignment,
            conversation: Conversation::new(agent, task)?,
            tree: assignment.tree_without_code.clone(),
        })
    }

    /// The model's next reply. `None` if the conversation stalls.
    pub(crate) fn next_reply(
        &mut self,
        agent: &mut Agent,
        runner: CommandRunner,
    ) -> Result<Option<ReaderReply>> {
        let Outcome::Submitted(submitted) = self.conversation.run(agent, runner)? else {
            return Ok(None);
        };
        let said = self.conversation.last_reply();
        let before = std::mem::replace(&mut self.tree, submitted.tree);
        let Assignment {
            tree_without_code: blind,
            checks_path: path,
            imports,
            ..
        } = self.assignment;
        let source = self
            .checks_in_reply(&Reply::parse(said))
            .or_else(|| self.checks_in_changed_file(&before, &self.tree));
        let words = [
            said,
            &submitted.summary,
            source.as_deref().unwrap_or_default(),
        ]
        .join("\n");
        let source =
            source.map(|source| imports::with_fixed_imports(blind, path, &source, imports));
        Ok(Some(ReaderReply {
            source,
            full_text: words,
        }))
    }

    /// Answers the last reply with `text`, to ask for another.
    pub(crate) fn send_feedback(&mut self, text: String) -> Result<()> {
        self.conversation.add_feedback(&Feedback {
            text,
            output: String::new(),
            kind: FeedbackKind::MissingTest,
        })
    }

    /// The checks in a reply's fenced blocks or patches. If the reply was cut off, its whole cases are kept.
    fn checks_in_reply(&self, reply: &Reply) -> Option<String> {
        let path = &self.assignment.checks_path;
        for action in &reply.actions {
            let source = match action {
                Action::Code(block) if fence_tag_suits(&block.tag, path) => {
                    Some(block.body.clone())
                }
                Action::Code(_) | Action::Call(_) => None,
                patch => self.checks_in_patch(patch),
            };
            if source
                .as_ref()
                .is_some_and(|source| has_checks(path, source))
            {
                return source;
            }
        }
        test_source::keep_complete_cases(path, &reply.unclosed.as_ref()?.body)
    }

    /// The cases that a diff adds to a file of tests.
    fn checks_in_patch(&self, patch: &Action) -> Option<String> {
        let target = Target {
            tree: &self.tree,
            file: &self.assignment.checks_path,
            mode: AnswerForm::Edits,
            other_files: &[],
            step_text: "",
            seen: &SeenLines::default(),
        };
        let (path, text) = target.apply_action(patch, &[]).ok()??;
        self.checks_in_changed_file(&self.tree, &self.tree.with_text(&path, &text).ok()?)
    }

    /// The first file of tests that changed, without the cases that the project had.
    fn checks_in_changed_file(&self, before: &Snapshot, after: &Snapshot) -> Option<String> {
        let is_a_test = |path: &String| {
            is_test(path) && extension(path) == extension(&self.assignment.checks_path)
        };
        let path = after.changed_since(before).into_iter().find(is_a_test)?;
        let old = self
            .assignment
            .tree_without_code
            .text(&path)
            .unwrap_or_default();
        let source = after.text(&path)?;
        let cases = test_source::commented_cases(&path, &source);
        let is_old = |name: &str| {
            cases
                .iter()
                .any(|case| case.name == name && old.contains(&source[case.range.clone()]))
        };
        Some(code::without_cases(&path, &source, &is_old))
    }
}

fn has_checks(path: &str, source: &str) -> bool {
    !code::test_case_names(path, source).is_empty() || code::syntax::has_assertion(path, source)
}

fn build_prompt(
    agent: &Agent,
    brief: &Brief,
    assignment: &Assignment,
    most_cases: usize,
) -> Result<String> {
    let Assignment {
        tree_without_code: blind,
        checks_path: path,
        imports,
        ..
    } = assignment;
    let mut tokens = task::first_message_allowance(agent, Role::Coder);
    let query = Query::new(&assignment.sentences.join("\n"));
    // In a thread, a sentence is hard to find again, and a decision often stands at its end.
    let letters = if brief.shows_whole_intent(&tokens) && brief.intent.thread.is_none() {
        SHOWN_LETTERS
    } else {
        usize::MAX
    };
    let sentences: Vec<String> = assignment
        .sentences
        .iter()
        .map(|text| one_line(text, letters))
        .collect();
    let task = context! {
        sentences, path, most_cases,
        has_tools => agent.has_tools(Role::Coder),
        comment => if matches!(extension(path), "py" | "rb" | "sh") { "#" } else { "//" },
        has_feedback => !brief.intent.feedback.is_empty(),
        has_a_maintainers_word => brief.intent.has_a_maintainers_word(),
        address => assignment.page.as_ref().map(|(page, _)| page_address(blind, page)),
    };
    tokens.spend(&render("second_reading", task.clone())?);
    let mut shown = brief.intent_parts(&query, &[], &mut tokens);
    shown.extend(brief.guidance(None, &mut tokens));
    shown.extend(describe_interface(assignment, &query, &mut tokens));
    let sample =
        task::sample_test(brief, blind, path, imports, &query, &mut tokens).unwrap_or_default();
    let all_imports = imports.iter().filter_map(|import| import.line(blind, path));
    let missing_imports: Vec<String> = all_imports.filter(|line| !sample.contains(line)).collect();
    shown.push(sample);
    if !missing_imports.is_empty() {
        shown.push(format!(
            "The code is imported so:\n{}",
            fenced("", &missing_imports.join("\n"))
        ));
    }
    Ok(Prompt::new(shown, "second_reading", task)?.text())
}

/// A page's address, as JavaScript.
fn page_address(tree: &Snapshot, page: &str) -> String {
    match pages::server_address(tree) {
        Some(address) => format!("'{address}'"),
        None => format!(
            "'file://' + process.cwd() + {}",
            serde_json::json!(format!("/{page}"))
        ),
    }
}

/// A page's accessibility tree, or else the definitions of the work without their bodies.
fn describe_interface(
    assignment: &Assignment,
    query: &Query,
    tokens: &mut Allowance,
) -> Vec<String> {
    if let Some((page, tree)) = &assignment.page {
        let tree = tokens.take_start(tree, tokens.left / 3);
        return vec![format!(
            "When it opens, {page} has this accessibility tree:\n{}",
            fenced("", &tree)
        )];
    }
    let mut query = query.clone();
    for name in assignment.imports.iter().flat_map(|import| &import.names) {
        query.require_name(name);
    }
    let mut views = Vec::new();
    let sources = assignment.files.iter().filter(|path| is_source(path));
    for path in sources.take(MAX_SHOWN_FILES) {
        let source = code::without_bodies(
            path,
            &assignment.tree_without_code.text(path).unwrap_or_default(),
        );
        if code::language_of(path).is_some() && !source.trim().is_empty() {
            views.push(view::file(path, &source, &query, tokens, INTERFACE_TOKENS));
        }
    }
    views
}
