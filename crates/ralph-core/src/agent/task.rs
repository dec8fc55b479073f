//! The first message of each conversation that changes files: a step, a second reading, a rewrite of old tests.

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
use crate::code::{self, Query, is_source, is_test};
use crate::text::{clip, fenced, has_word, stem};
use crate::work::{Aim, Start, Step};
use crate::workspace::Snapshot;

const MOST_SHOWN_FILES: usize = 3;

/// A third of the room stays free for the turns.
fn allowance(agent: &Agent, role: Role) -> Allowance {
    let whole = agent.allowance(role, agent.has_tools(role));
    whole.share(whole.left * 2 / 3)
}

fn adapter(brief: &Brief, step: &Step, pending: Vec<String>) -> Adapter {
    Adapter {
        head: brief.head.clone(),
        files: Vec::new(),
        test_file: brief.test_home(step),
        about: format!("{} {}", step.title, step.goal.text),
        rewrites_tests: false,
        may_skip: step.checks.is_empty(),
        pending,
        disputes: 0,
    }
}

/// Where a test goes, what one looks like there, and how it is run.
fn about_tests(
    brief: &Brief,
    tree: &Snapshot,
    home: &str,
    query: &Query,
    tokens: &mut Allowance,
) -> minijinja::Value {
    let suite = brief.toolchain.suite_for(home).cloned().unwrap_or_default();
    let neighbour = Some(home)
        .filter(|_| tree.has(home))
        .or_else(|| suite.files(tree).first().copied());
    let sample =
        neighbour.and_then(|path| Some(view::test_sample(path, &tree.text(path)?, query, tokens)));
    let shape = (!suite.shape.is_empty()).then(|| fenced(code::tag_for(home), &suite.shape));
    context! { home, sample, shape, runner => suite.name, command => suite.plain_command_for(home) }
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
    let query = query_for(step, failure);
    let home = brief.test_home(step);
    let changed = tree.changed(&brief.head);
    let task = context! {
        has_tools, wants_test, changed,
        goal => brief.goal_text(step, &tokens),
        title => step.is_planned.then_some(&step.title),
        gaps => step.goal.gaps,
        can_look => brief.is_large_project(),
        is_new => brief.sources().next().is_none(),
        needs_playwright => pages::may_use_playwright(tree, &brief.intent) && !pages::has_playwright(tree),
        is_scored => step.goal.aim == Aim::Score,
        unhelpful => start.unhelpful,
    };
    tokens.spend(&render("step_task", task.clone())?);
    let mut shown = brief.intent_parts(&query, &step.goal.checks, &mut tokens);
    shown.extend(brief.findings_so_far(&mut tokens));
    let guidance = brief.guidance(has_tools.then_some(step.goal.key.as_str()), &mut tokens);
    let failure = tokens.take_start(failure, tokens.left / 4);
    let tests = home
        .as_ref()
        .filter(|_| wants_test)
        .map(|home| about_tests(brief, tree, home, &query, &mut tokens));
    if has_tools && brief.is_large_project() {
        shown.push(brief.project_outline(&format!("{}\n{failure}", step.goal.text), &mut tokens));
    }
    shown.extend(brief.views(tree, step, &query, &mut tokens));
    shown.extend(guidance);

    let has_test = changed.iter().any(|path| is_test(path));
    let asks_for_test = wants_test && !has_test && !has_tools;
    let mut pending: Vec<String> = home.filter(|_| asks_for_test).into_iter().collect();
    pending.extend(step.files.clone());
    let task = Task {
        purpose: Purpose::Code,
        role,
        temperature: start.temperature,
        has_tools,
        prompt: Prompt::new(shown, "step_task", context! { failure, tests, ..task })?.text(),
        start: tree.clone(),
        adapter: Some(Adapter {
            files: step.files.clone(),
            ..adapter(brief, step, pending)
        }),
    };
    Conversation::new(agent, task)
}

/// A conversation that writes its own tests of the step's requirement. `blind` has the new names, and
/// none of the new code or tests. `None` if the project has no way to run a test.
pub(crate) fn for_second_reading(
    agent: &Agent,
    brief: &Brief,
    step: &Step,
    blind: &Snapshot,
) -> Result<Option<Conversation>> {
    let Some(home) = brief.test_home(step) else {
        return Ok(None);
    };
    let mut tokens = allowance(agent, Role::Coder);
    let query = query_for(step, "");
    let goal = brief.goal_text(step, &tokens);
    tokens.spend(&render("second_reading", context! { goal })?);
    let mut shown = brief.intent_parts(&query, &[], &mut tokens);
    let guidance = brief.guidance(None, &mut tokens);
    let tests = about_tests(brief, blind, &home, &query, &mut tokens);
    for path in step
        .files
        .iter()
        .filter(|path| is_source(path))
        .take(MOST_SHOWN_FILES)
    {
        let most = brief.share_of(path, &tokens) / 2;
        shown.push(view::file(
            path,
            &blind.text(path).unwrap_or_default(),
            &query,
            &mut tokens,
            most,
        ));
    }
    shown.extend(guidance);
    let has_tools = agent.has_tools(Role::Coder);
    let prompt = Prompt::new(shown, "second_reading", context! { goal, tests, has_tools })?;
    for_tests(
        agent,
        &prompt,
        blind,
        Adapter {
            head: blind.clone(),
            ..adapter(brief, step, vec![home])
        },
    )
    .map(Some)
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
    for_tests(
        agent,
        &Prompt::new(shown, "old_tests", task)?,
        &brief.head,
        adapter,
    )
}

fn for_tests(
    agent: &Agent,
    prompt: &Prompt,
    start: &Snapshot,
    adapter: Adapter,
) -> Result<Conversation> {
    let task = Task {
        purpose: Purpose::Test,
        role: Role::Coder,
        temperature: 0.2,
        has_tools: agent.has_tools(Role::Coder),
        prompt: prompt.text(),
        start: start.clone(),
        adapter: Some(adapter),
    };
    Conversation::new(agent, task)
}
