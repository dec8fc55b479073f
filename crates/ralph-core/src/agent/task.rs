//! The prompt of each conversation that changes files: a step, or a rewrite of old tests.
//!
//! A prompt shows the intent first and the task last, so that the prompt's prefix stays in the server's cache.
//! The wording of each task is a template in `prompts/`.

use minijinja::context;
use ralph_model::{Purpose, picture_tokens};

use super::client::Role;
use super::context::{Allowance, query_for, view};
use super::conversation::{Conversation, Expected, FileRequests, Task};
use super::prompt::{Prompt, render};
use super::{Agent, Brief};
use crate::Result;
use crate::code::imports::{self, Import};
use crate::code::suites::folder_of;
use crate::code::{self, Query, is_source, is_test, pages};
use crate::state::NotableChange;
use crate::text::{clip_middle, extension, fenced, has_word, stem};
use crate::work::{ConversationStart, GoalKind, Step};
use crate::workspace::Snapshot;

const MAX_SHOWN_FILES: usize = 3;
const MAX_SHOWN_FAILURES: usize = 3;

/// Opens the conversation that does `step`. The model starts with the files of `tree`.
pub(crate) fn for_step(
    agent: &Agent,
    brief: &Brief,
    step: &Step,
    start: &ConversationStart,
    tree: &Snapshot,
) -> Result<Conversation> {
    let role = if start.asks_planner {
        Role::Planner
    } else {
        Role::Coder
    };
    let has_tools = agent.has_tools(role);
    let failure = match &start.earlier_candidate {
        Some(earlier) => &earlier.rejection.reason,
        None => &step.failure,
    };
    let query = query_for(step, &format!("{failure}\n{}", brief.bug_report_output()));
    let test_file = brief.test_file_for(step);

    // Each part spends tokens from what is left, so the parts that matter most are taken first.
    let mut tokens = first_message_allowance(agent, role);
    let picture = match &step.page {
        Some(page) if agent.sees_pictures(role) => Some(page.picture.clone()),
        _ => None,
    };
    tokens.left = tokens.left.saturating_sub(picture_tokens(picture.as_ref()));
    let task = context! {
        has_picture => picture.is_some(),
        ..step_task_values(brief, step, start, tree, has_tools, &tokens)
    };
    tokens.spend(&render("step_task", task.clone())?);
    let mut shown = brief.intent_parts(&query, &step.goal.checks, &mut tokens);
    let mut rules = brief.subfolder_rules();
    shown.push(rules.for_files(&step.files, &mut tokens));
    shown.extend(brief.findings_so_far(&mut tokens));
    // A small model that is shown its earlier failures repeats them.
    let notes_topic = has_tools.then_some(step.goal.key.as_str());
    let guidance = brief.guidance(notes_topic, &mut tokens);
    let failure = tokens.take_start(failure, tokens.left / 4);
    let mut tests = None;
    if let Some(test_file) = &test_file
        && has_tools
        && step.should_add_a_test()
        && step.checks.is_empty()
    {
        tests = Some(how_to_test(brief, tree, test_file, &query, &mut tokens));
    }
    if has_tools && brief.is_large_project() {
        let topic = format!("{}\n{failure}", step.goal.text);
        shown.push(brief.project_outline(&topic, &mut tokens));
    }
    shown.extend(brief.file_views(tree, step, &query, &mut tokens));
    shown.extend(guidance);
    let prompt = Prompt::new(shown, "step_task", context! { failure, tests, ..task })?;

    let requests = FileRequests {
        files: step.files.clone(),
        test_shape: test_file.and_then(|path| shape_of_a_test(brief, &path)),
        ..file_requests(brief, step, step.files.clone())
    };
    let task = Task {
        purpose: Purpose::Code,
        role,
        temperature: start.temperature,
        prompt: prompt.text(),
        picture,
        start: tree.clone(),
        expected: Expected::Changes(Box::new(requests)),
        rules: has_tools.then_some(rules),
    };
    Conversation::new(agent, task)
}

/// The values that `prompts/step_task.j2` is filled with.
fn step_task_values(
    brief: &Brief,
    step: &Step,
    start: &ConversationStart,
    tree: &Snapshot,
    has_tools: bool,
    tokens: &Allowance,
) -> minijinja::Value {
    let is_for_the_thread = matches!(
        step.goal.kind,
        GoalKind::Requirement(index) if brief.intent.is_from_thread(index)
    );
    // A rival is to read the text for itself.
    let shows_discussion = is_for_the_thread && start.dispute.is_none();
    let mut checks = step.checks.iter();
    context! {
        has_tools,
        discussion => if shows_discussion { brief.discussion.as_ref() } else { None },
        is_for_an_issue => is_for_the_thread,
        has_outranked_example => checks.any(|check| check.outranked_command(&brief.intent).is_some()),
        changed => tree.changed_since(&brief.head),
        goal => brief.goal_text(step, tokens),
        title => step.is_planned.then_some(&step.title),
        dispute => start.dispute,
        subjects => brief.commit_subjects,
        can_look => brief.is_large_project() && step.reported_call.is_none(),
        asks_for_cause => step.reported_call.is_some(),
        writes_anew => start.rewrites_from_scratch,
        has_old_tests => brief.may_have_tests(),
        is_new => !brief.has_code(),
        page => step.page,
        makes_a_page => makes_a_page(brief, step),
        needs_playwright => pages::may_use_playwright(tree, &brief.intent) && !pages::has_playwright(tree),
        is_scored => step.goal.kind == GoalKind::Score,
        unhelpful => start.unhelpful_ideas,
    }
}

/// Whether the step is likely to work on a web page that the project did not have before this run.
fn makes_a_page(brief: &Brief, step: &Step) -> bool {
    let planned = brief.plan.files(&brief.head);
    let mut files = step.files.iter().chain(&planned);
    let names_a_new_page = files.any(|path| extension(path) == "html" && !brief.base.has(path));
    let is_a_new_app =
        !brief.base.paths().any(is_source) && pages::may_use_playwright(&brief.head, &brief.intent);
    names_a_new_page || is_a_new_app
}

/// Where a new test goes, what one looks like, and the command that runs it.
fn how_to_test(
    brief: &Brief,
    tree: &Snapshot,
    test_file: &str,
    query: &Query,
    tokens: &mut Allowance,
) -> minijinja::Value {
    let suite = brief.toolchain.suite_for(test_file);
    context! {
        home => test_file,
        sample => sample_test(brief, tree, test_file, &[], query, tokens),
        command => suite.and_then(|suite| suite.plain_command_for(test_file)),
    }
}

/// The test runner's own sample of a test, if it has one.
fn shape_of_a_test(brief: &Brief, test_file: &str) -> Option<String> {
    let suite = brief.toolchain.suite_for(test_file)?;
    (!suite.sample_test.is_empty()).then(|| suite.sample_test.clone())
}

/// What a test in `test_file` looks like: the nearest test of the project, or else the runner's sample with `imports`.
pub(super) fn sample_test(
    brief: &Brief,
    tree: &Snapshot,
    test_file: &str,
    imports: &[Import],
    query: &Query,
    tokens: &mut Allowance,
) -> Option<String> {
    let suite = brief.toolchain.suite_for(test_file)?;
    let mut neighbours = suite.files(tree);
    neighbours.sort_by_key(|path| (*path != test_file, folder_of(path) != folder_of(test_file)));
    if let Some(path) = neighbours.first() {
        return Some(view::test_sample(path, &tree.text(path)?, query, tokens));
    }
    let shape = shape_of_a_test(brief, test_file)?;
    let sample = imports::sample_with_imports(tree, test_file, &shape, imports);
    Some(format!(
        "A test for {} has this shape:\n{}",
        suite.name,
        fenced(code::fence_tag_for(test_file), &sample)
    ))
}

/// The tokens for a conversation's first message. A third of the room stays free for the turns.
pub(super) fn first_message_allowance(agent: &Agent, role: Role) -> Allowance {
    let whole = agent.allowance(role);
    whole.share(whole.left * 2 / 3)
}

/// Tells the adapter which files (`pending`) to ask a model without tools for.
fn file_requests(brief: &Brief, step: &Step, pending: Vec<String>) -> FileRequests {
    FileRequests {
        head: brief.head.clone(),
        files: Vec::new(),
        test_file: brief.test_file_for(step),
        about: format!("{} {}", step.title, step.goal.text),
        rewrites_tests: false,
        may_skip: step.checks.is_empty() && step.reported_call.is_none(),
        pending,
        test_shape: None,
    }
}

/// Opens a conversation that may rewrite the `outdated` tests. It sees the intent and those tests, and no candidate.
pub(crate) fn for_old_tests(
    agent: &Agent,
    brief: &Brief,
    step: &Step,
    outdated: &[String],
) -> Result<Conversation> {
    let has_tools = agent.has_tools(Role::Coder);
    let mut tokens = first_message_allowance(agent, Role::Coder);
    let names = clip_middle(&outdated.join("\n"), 1500);
    let values = context! { names, has_tools, goal => brief.goal_text(step, &tokens) };
    tokens.spend(&render("old_tests", values.clone())?);
    let mut query = Query::new(&format!("{}\n{names}", step.goal.text));
    let files = find_named_tests(brief, &names, &mut query);

    let mut shown = brief.intent_parts(&query, &[], &mut tokens);
    let mut rules = brief.subfolder_rules();
    shown.push(rules.for_files(&files, &mut tokens));
    shown.extend(brief.guidance(None, &mut tokens));
    for path in files.iter().take(MAX_SHOWN_FILES) {
        let source = brief.head.text(path).unwrap_or_default();
        let most = brief.tokens_for_file(path, &tokens);
        shown.push(view::file(path, &source, &query, &mut tokens, most));
    }
    let prompt = Prompt::new(shown, "old_tests", values)?.text();

    let requests = FileRequests {
        rewrites_tests: true,
        may_skip: true,
        ..file_requests(brief, step, files)
    };
    let expected = Expected::Changes(Box::new(requests));
    let start = brief.head.clone();
    let mut task = Task::new(Purpose::Test, Role::Coder, prompt, start, expected);
    task.rules = has_tools.then_some(rules);
    Conversation::new(agent, task)
}

/// The files that hold the tests in `names`. Points `query` at each of those test cases.
fn find_named_tests(brief: &Brief, names: &str, query: &mut Query) -> Vec<String> {
    let mut files: Vec<String> = brief
        .head
        .paths()
        .filter(|path| is_test(path) && names.contains(path))
        .map(str::to_owned)
        .collect();
    for path in brief.toolchain.test_files(&brief.head) {
        if !files.is_empty() && !has_word(names, stem(path)) {
            continue;
        }
        let mut cases = code::test_case_names(path, &brief.head.text(path).unwrap_or_default());
        cases.retain(|case| has_word(names, case));
        for case in &cases {
            query.require_name(case);
        }
        if !cases.is_empty() && !files.iter().any(|known| known == path) {
            files.push(path.to_owned());
        }
    }
    files
}

/// What the coder is told when checks of the second reading fail.
pub(crate) fn describe_disagreement(agent: &Agent, failures: &[&str]) -> Result<String> {
    let failures = &failures[..failures.len().min(MAX_SHOWN_FAILURES)];
    let has_tools = agent.has_tools(Role::Coder);
    render("disagreement", context! { failures, has_tools })
}

/// What the coder is asked when its candidate loses something, or adds files that nothing uses.
pub(crate) fn ask_about_side_effects(effects: &[NotableChange]) -> Result<String> {
    render("side_effects", context! { effects })
}
