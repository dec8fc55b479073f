//! The first message of each conversation that changes files: a step, or a rewrite of old tests.

use crate::code::pages;
use minijinja::context;
use ralph_model::Purpose;

use super::allowance::Allowance;
use super::brief::query_for;
use super::conversation::{Conversation, Task};
use super::fenced::Adapter;
use super::models::Role;
use super::prompt::{Prompt, render};
use super::{Agent, Brief, view};
use crate::Result;
use crate::code::imports::{self, Import};
use crate::code::suites::folder_of;
use crate::code::{self, Query, is_test};
use crate::state::Sensitive;
use crate::text::{clip, fenced, has_word, stem};
use crate::work::{Aim, Start, Step};
use crate::workspace::Snapshot;

const MOST_SHOWN_FILES: usize = 3;
const MOST_SHOWN_FAILURES: usize = 3;

/// A third of the room stays free for the turns.
pub(super) fn allowance(agent: &Agent, role: Role) -> Allowance {
    let whole = agent.allowance(role);
    whole.share(whole.left * 2 / 3)
}

fn adapter(brief: &Brief, step: &Step, pending: Vec<String>) -> Adapter {
    Adapter {
        head: brief.head.clone(),
        files: Vec::new(),
        test_file: brief.test_home(step),
        about: format!("{} {}", step.title, step.goal.text),
        rewrites_tests: false,
        may_skip: step.checks.is_empty() && step.reported_call.is_none(),
        pending,
        test_shape: None,
    }
}

/// What a test at `home` looks like: one of its neighbours, or else the runner's own sample with these imports.
pub(super) fn sample_test(
    brief: &Brief,
    tree: &Snapshot,
    home: &str,
    imports: &[Import],
    query: &Query,
    tokens: &mut Allowance,
) -> Option<String> {
    let suite = brief.toolchain.suite_for(home)?;
    let mut neighbours = suite.files(tree);
    neighbours.sort_by_key(|path| (*path != home, folder_of(path) != folder_of(home)));
    if let Some(path) = neighbours.first() {
        return Some(view::test_sample(path, &tree.text(path)?, query, tokens));
    }
    let sample = fenced(
        code::tag_for(home),
        &imports::sample(tree, home, &suite.shape, imports),
    );
    (!suite.shape.is_empty())
        .then(|| format!("A test for {} has this shape:\n{sample}", suite.name))
}

/// The conversation that does `step`. With `wants_test`, it is asked for tests too.
pub(crate) fn for_step(
    agent: &Agent,
    brief: &Brief,
    step: &Step,
    start: &Start,
    tree: &Snapshot,
    wants_test: bool,
) -> Result<Conversation> {
    let role = if start.asks_planner {
        Role::Planner
    } else {
        Role::Coder
    };
    let has_tools = agent.has_tools(role);
    let mut tokens = allowance(agent, role);
    let failure = start
        .from
        .as_ref()
        .map_or(&step.failure, |best| &best.rejection.reason);
    let query = query_for(step, &format!("{failure}\n{}", brief.trace_of_the_report()));
    let home = brief.test_home(step);
    let changed = tree.changed(&brief.head);
    let task = context! {
        has_tools, wants_test, changed,
        goal => brief.goal_text(step, &tokens),
        title => step.is_planned.then_some(&step.title),
        dispute => start.dispute,
        subjects => brief.subjects,
        can_look => brief.is_large_project() && step.reported_call.is_none(),
        asks_for_cause => step.reported_call.is_some(),
        writes_anew => start.writes_anew,
        has_old_tests => brief.may_have_tests(),
        is_new => brief.sources().next().is_none(),
        needs_playwright => pages::may_use_playwright(tree, &brief.intent) && !pages::has_playwright(tree),
        is_scored => step.goal.aim == Aim::Score,
        unhelpful => start.unhelpful,
    };
    tokens.spend(&render("step_task", task.clone())?);
    let mut shown = brief.intent_parts(&query, &step.goal.checks, &mut tokens);
    let mut rules = brief.further_rules();
    shown.push(rules.for_files(&step.files, &mut tokens));
    shown.extend(brief.findings_so_far(&mut tokens));
    let guidance = brief.guidance(has_tools.then_some(step.goal.key.as_str()), &mut tokens);
    let failure = tokens.take_start(failure, tokens.left / 4);
    let suite = home
        .as_ref()
        .and_then(|home| brief.toolchain.suite_for(home));
    let tests = home.as_ref().filter(|_| wants_test && has_tools).map(|home| {
        let sample = sample_test(brief, tree, home, &[], &query, &mut tokens);
        context! { home, sample, command => suite.and_then(|suite| suite.plain_command_for(home)) }
    });
    if has_tools && brief.is_large_project() {
        shown.push(brief.project_outline(&format!("{}\n{failure}", step.goal.text), &mut tokens));
    }
    shown.extend(brief.views(tree, step, &query, &mut tokens));
    shown.extend(guidance);

    let task = Task {
        purpose: Purpose::Code,
        role,
        temperature: start.temperature,
        has_tools,
        prompt: Prompt::new(shown, "step_task", context! { failure, tests, ..task })?.text(),
        start: tree.clone(),
        adapter: Some(Adapter {
            files: step.files.clone(),
            test_shape: suite
                .map(|suite| suite.shape.clone())
                .filter(|shape| !shape.is_empty()),
            ..adapter(brief, step, step.files.clone())
        }),
        checks: None,
        rules: Some(rules),
    };
    Conversation::new(agent, task)
}

/// A conversation that sees the intent and these old tests, and no candidate. It may rewrite them.
pub(crate) fn for_old_tests(
    agent: &Agent,
    brief: &Brief,
    step: &Step,
    outdated: &[String],
) -> Result<Conversation> {
    let mut tokens = allowance(agent, Role::Coder);
    let names = clip(&outdated.join("\n"), 1500);
    let task = context! { names, goal => brief.goal_text(step, &tokens), has_tools => agent.has_tools(Role::Coder) };
    tokens.spend(&render("old_tests", task.clone())?);
    let mut query = Query::new(&format!("{}\n{names}", step.goal.text));
    let mut files: Vec<String> = brief
        .head
        .paths()
        .filter(|path| is_test(path) && names.contains(path))
        .map(str::to_owned)
        .collect();
    for path in brief.toolchain.test_files(&brief.head) {
        let mut cases = code::test_cases(
            path,
            &brief
                .head
                .text(path)
                .filter(|_| files.is_empty() || has_word(&names, stem(path)))
                .unwrap_or_default(),
        );
        cases.retain(|case| has_word(&names, case));
        cases.iter().for_each(|case| query.point_at(case));
        if !cases.is_empty() && !files.iter().any(|known| known == path) {
            files.push(path.to_owned());
        }
    }
    let mut shown = brief.intent_parts(&query, &[], &mut tokens);
    let mut rules = brief.further_rules();
    shown.push(rules.for_files(&files, &mut tokens));
    shown.extend(brief.guidance(None, &mut tokens));
    for path in files.iter().take(MOST_SHOWN_FILES) {
        let most = brief.share_of(path, &tokens);
        shown.push(view::file(
            path,
            &brief.head.text(path).unwrap_or_default(),
            &query,
            &mut tokens,
            most,
        ));
    }
    let adapter = Adapter {
        rewrites_tests: true,
        may_skip: true,
        ..adapter(brief, step, files)
    };
    let prompt = Prompt::new(shown, "old_tests", task)?.text();
    let has_tools = agent.has_tools(Role::Coder);
    let question = Task::question(
        Purpose::Test,
        Role::Coder,
        has_tools,
        prompt,
        brief.head.clone(),
    );
    Conversation::new(
        agent,
        Task {
            adapter: Some(adapter),
            rules: Some(rules),
            ..question
        },
    )
}

/// What the coder is told when a second reading disagrees.
pub(crate) fn disagreement(agent: &Agent, failures: &[&str]) -> Result<String> {
    let failures = &failures[..failures.len().min(MOST_SHOWN_FAILURES)];
    render(
        "disagreement",
        context! { failures, has_tools => agent.has_tools(Role::Coder) },
    )
}

/// What the coder is asked when its candidate loses something, or holds files that nothing uses.
pub(crate) fn side_effects(effects: &[Sensitive]) -> Result<String> {
    render("side_effects", context! { effects })
}
