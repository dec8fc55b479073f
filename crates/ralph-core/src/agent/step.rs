//! The next step, derived afresh each iteration.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

use super::client::Role;
use super::context::{query_for, target};
use super::prompt::{Prompt, render};
use super::{Agent, Brief, Runner, json};
use crate::Result;
use crate::code::{is_source, is_test};
use crate::intent::split_sentences;
use crate::paths::is_key_file;
use crate::text::{clip_middle, one_line};
use crate::work::{Goal, GoalKind, Step};

/// A requirement with more clauses may be too much for one commit.
const MOST_CLAUSES_IN_A_STEP: usize = 6;

#[derive(Debug, Deserialize, JsonSchema)]
struct Proposed {
    #[schemars(length(max = 100))]
    title: String,
    #[schemars(length(min = 1, max = 20), inner(length(max = 120)))]
    files: Vec<String>,
    #[schemars(with = "bool")]
    #[serde(default)]
    finishes: Option<bool>,
    #[schemars(with = "bool")]
    #[serde(default)]
    testable: Option<bool>,
}

/// The first sentence that has several words. A heading such as "Task" says nothing of the work.
fn title_of(text: &str) -> String {
    let lines = text.trim_start_matches(['#', ' ']).lines();
    let openings: Vec<String> = lines
        .filter_map(|line| split_sentences(line).into_iter().next())
        .take(2)
        .collect();
    let telling = openings
        .iter()
        .find(|opening| opening.unicode_words().nth(1).is_some());
    let first = telling.or(openings.first()).map_or("", String::as_str);
    one_line(first.trim_end_matches(['.', ';', '。']), 100)
}

/// `failure` and `output` are from the first of the goal's checks.
pub(crate) fn next(
    agent: &mut Agent,
    brief: &Brief,
    runner: Runner,
    goal: &Goal,
    failure: &str,
    output: &str,
) -> Result<Step> {
    let intent = &brief.intent;
    let located = target::of(
        brief,
        goal,
        &format!("{failure}\n{}", clip_middle(output, 4000)),
    );
    // The heading of an intent that asks for one thing is a better subject than its first sentence.
    let is_one_job = intent.is_one_job
        && intent.feedback_count == 0
        && brief.shows_whole_intent(&agent.allowance(Role::Coder));
    let is_all =
        goal.kind == GoalKind::Requirement(0) && (intent.requirements.len() == 1 || is_one_job);
    let mut step = Step {
        goal: goal.clone(),
        title: if is_all && intent.has_title() {
            title_of(&format!("{}\n{}", intent.title, goal.text))
        } else {
            title_of(&goal.text)
        },
        files: vec![located.files[goal.plateaus % located.files.len()].clone()],
        checks: goal.checks.clone(),
        failure: failure.to_owned(),
        finishes_goal: true,
        is_testable: true,
        is_whole_intent: is_all,
        ..Step::default()
    };
    // A model with tools finds its own files. The adapter must be told which to ask for.
    let lacks_files = !agent.has_tools(Role::Coder) && (!located.is_certain || located.has_rivals);
    let is_broad = is_all || split_sentences(&goal.text).len() > MOST_CLAUSES_IN_A_STEP;
    let may_need_several = is_broad && brief.plan.guidance().is_some();
    // A model without tools plans badly, and a plan could only tell it of another file.
    let knows_its_file = located.is_certain && !agent.has_tools(Role::Planner);
    let has_stalled = goal.plateaus > 0 && brief.sources().nth(1).is_some() && !knows_its_file;
    let is_open = matches!(goal.kind, GoalKind::Requirement(_) | GoalKind::Checks)
        && goal.disagreement.is_none();
    if is_open && (lacks_files || may_need_several || has_stalled) && agent.can_plan() {
        match ask(agent, brief, runner, &step)? {
            Some(proposed) => adopt(&mut step, proposed),
            None => agent.count_planner_failure(),
        }
    }
    let lacking = located
        .files
        .first()
        .filter(|path| located.is_certain && !brief.head.has(path));
    if let Some(path) = lacking.filter(|path| !step.checks.is_empty() && !step.files.contains(path))
    {
        step.files.push(path.clone());
    }
    step.places = located
        .places
        .into_iter()
        .filter(|place| step.files.contains(&place.path))
        .collect();
    Ok(step)
}

fn adopt(step: &mut Step, mut proposed: Proposed) {
    step.title = title_of(&proposed.title);
    step.is_planned = true;
    step.finishes_goal = proposed.finishes != Some(false) || !step.goal.may_split;
    step.is_testable = proposed.testable != Some(false);
    proposed.files.retain(|path| !is_test(path));
    if !proposed.files.is_empty() {
        step.files = proposed.files;
    }
    if !step.finishes_goal {
        step.checks.clear();
    }
}

/// Models leave a file's folders out. A new file is meant only if the intent names it so, or no one file fits.
fn as_meant(brief: &Brief, path: &str) -> Option<String> {
    let path = brief.head.writable_path(path).ok()?;
    if !brief.head.has(&path) && is_key_file(&path) && !brief.intent.asks_for_key_file(&path) {
        return None;
    }
    if brief.head.has(&path) || crate::intent::named_paths(&brief.intent.text()).contains(&path) {
        return Some(path);
    }
    let ending = format!("/{path}");
    let mut fitting = brief
        .head
        .paths()
        .filter(|known| known.ends_with(&ending) && is_source(known));
    match (fitting.next(), fitting.next()) {
        (Some(only), None) => Some(only.to_owned()),
        _ => ralph_guard::looks_like_path(&path).then_some(path),
    }
}

fn ask(agent: &mut Agent, brief: &Brief, runner: Runner, step: &Step) -> Result<Option<Proposed>> {
    let goal = &step.goal;
    let role = if goal.plateaus > 0 {
        Role::Planner
    } else {
        Role::Coder
    };
    let whole = agent.allowance(role);
    let mut tokens = whole.share(whole.left * 3 / 4);
    let task = context! { goal => brief.goal_text(step, &tokens), done => goal.steps };
    tokens.spend(&render("step", task.clone())?);
    let mut shown = brief.intent_parts(&query_for(step, &step.failure), &goal.checks, &mut tokens);
    shown.extend(brief.findings_so_far(&mut tokens));
    let guidance = brief.guidance(Some(&goal.key), &mut tokens);
    let failure = tokens.take_start(&step.failure, tokens.left / 4);
    let about = format!(
        "{}\n{}\n{}",
        goal.text, step.failure, brief.reproduction.trace
    );
    shown.push(brief.project_outline(&about, &mut tokens));
    shown.extend(guidance);
    let prompt = Prompt::new(shown, "step", context! { failure, ..task })?;
    let Some(mut proposed) =
        json::look_and_answer::<Proposed>(agent, brief, runner, Purpose::Step, role, &prompt)?
    else {
        return Ok(None);
    };
    let mut seen = std::collections::HashSet::new();
    proposed.files = proposed
        .files
        .iter()
        .filter_map(|path| as_meant(brief, path))
        .filter(|path| seen.insert(path.clone()))
        .collect();
    Ok((!proposed.title.trim().is_empty() && !proposed.files.is_empty()).then_some(proposed))
}
