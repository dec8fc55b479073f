//! Chooses the next step towards a goal. The model is asked only if there is a real choice.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

use super::client::Role;
use super::context::target::{self, Located};
use super::context::{query_for, without_repeats};
use super::prompt::{Prompt, render};
use super::{Agent, Brief, CommandRunner, json};
use crate::Result;
use crate::code::{is_source, is_test};
use crate::intent::{named_paths, split_sentences};
use crate::paths::is_key_file;
use crate::text::{clip_middle, one_line};
use crate::work::{Goal, GoalKind, Step};

/// A requirement with more sentences may be too much for one commit.
const MAX_SENTENCES_IN_A_STEP: usize = 6;

#[derive(Debug, Deserialize, JsonSchema)]
struct ProposedStep {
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

/// The next step for `goal`. `failure` and `output` come from the first of the goal's checks.
pub(crate) fn choose_next(
    agent: &mut Agent,
    brief: &Brief,
    runner: CommandRunner,
    goal: &Goal,
    failure: &str,
    output: &str,
) -> Result<Step> {
    let full_failure = format!("{failure}\n{}", clip_middle(output, 4000));
    let located = target::locate(brief, goal, &full_failure);
    let mut step = default_step(agent, brief, goal, &located, failure);
    if is_worth_asking(agent, brief, &step, &located) && agent.can_plan() {
        match ask_for_step(agent, brief, runner, &step)? {
            Some(proposed) => apply_proposal(&mut step, proposed),
            None => agent.count_planner_failure(),
        }
    }
    // The checks cannot pass while a file that they need is missing, whatever the model proposed.
    if let Some(path) = located.files.first()
        && located.is_certain
        && !brief.head.has(path)
        && !step.checks.is_empty()
        && !step.files.contains(path)
    {
        step.files.push(path.clone());
    }
    step.places = located.places;
    step.places.retain(|place| step.files.contains(&place.path));
    Ok(step)
}

/// The step that Ralph takes without asking the model: the whole goal, in one file.
fn default_step(
    agent: &Agent,
    brief: &Brief,
    goal: &Goal,
    located: &Located,
    failure: &str,
) -> Step {
    let intent = &brief.intent;
    let is_one_job = intent.is_one_split_text
        && intent.feedback.is_empty()
        && brief.shows_whole_intent(&agent.allowance(Role::Coder));
    let is_whole_intent =
        goal.kind == GoalKind::Requirement(0) && (intent.requirements.len() == 1 || is_one_job);
    // The heading of an intent that asks for one thing is a better title than its first sentence.
    let title = if is_whole_intent && intent.has_title() {
        title_from(&format!("{}\n{}", intent.title, goal.text))
    } else {
        title_from(&goal.text)
    };
    // Each time that the work stalls, the next likeliest file is tried.
    let file = &located.files[goal.plateaus % located.files.len()];
    Step {
        goal: goal.clone(),
        title,
        files: vec![file.clone()],
        checks: goal.checks.clone(),
        failure: failure.to_owned(),
        finishes_goal: true,
        is_testable: true,
        is_whole_intent,
        ..Step::default()
    }
}

/// Whether the model may choose a better step than the default `step`.
fn is_worth_asking(agent: &Agent, brief: &Brief, step: &Step, located: &Located) -> bool {
    let goal = &step.goal;
    // A model with tools finds its own files. The adapter must be told which to ask for.
    let lacks_files =
        !agent.has_tools(Role::Coder) && (!located.is_certain || located.may_need_more_files);
    let is_broad =
        step.is_whole_intent || split_sentences(&goal.text).len() > MAX_SENTENCES_IN_A_STEP;
    let may_need_several_steps = is_broad && brief.plan.guidance().is_some();
    // A model without tools plans badly. All that it could add is another file.
    let cannot_do_better = located.is_certain && !agent.has_tools(Role::Planner);
    let may_end_a_stall =
        goal.plateaus > 0 && brief.sources().nth(1).is_some() && !cannot_do_better;
    let allows_a_choice = matches!(goal.kind, GoalKind::Requirement(_) | GoalKind::Checks)
        && goal.disagreement.is_none();
    allows_a_choice && (lacks_files || may_need_several_steps || may_end_a_stall)
}

/// The model's choice of step. `None` if its reply has no title, or no usable file.
fn ask_for_step(
    agent: &mut Agent,
    brief: &Brief,
    runner: CommandRunner,
    step: &Step,
) -> Result<Option<ProposedStep>> {
    let role = if step.goal.plateaus > 0 {
        Role::Planner
    } else {
        Role::Coder
    };
    let prompt = build_prompt(agent, brief, role, step)?;
    let reply =
        json::look_and_answer::<ProposedStep>(agent, brief, runner, Purpose::Step, role, &prompt)?;
    let Some(mut proposed) = reply else {
        return Ok(None);
    };
    let resolved = proposed
        .files
        .iter()
        .filter_map(|path| resolve_path(brief, path));
    proposed.files = without_repeats(resolved.collect());
    if proposed.title.trim().is_empty() || proposed.files.is_empty() {
        return Ok(None);
    }
    Ok(Some(proposed))
}

fn build_prompt(agent: &Agent, brief: &Brief, role: Role, step: &Step) -> Result<Prompt> {
    let goal = &step.goal;
    let room = agent.allowance(role);
    let mut tokens = room.share(room.left * 3 / 4);
    let task = context! { goal => brief.goal_text(step, &tokens), done => goal.steps };
    tokens.spend(&render("step", task.clone())?);
    let mut shown = brief.intent_parts(&query_for(step, &step.failure), &goal.checks, &mut tokens);
    shown.extend(brief.findings_so_far(&mut tokens));
    let guidance = brief.guidance(Some(&goal.key), &mut tokens);
    let failure = tokens.take_start(&step.failure, tokens.left / 4);
    let topic = format!(
        "{}\n{}\n{}",
        goal.text, step.failure, brief.reproduction.full_output
    );
    shown.push(brief.project_outline(&topic, &mut tokens));
    shown.extend(guidance);
    Prompt::new(shown, "step", context! { failure, ..task })
}

fn apply_proposal(step: &mut Step, mut proposed: ProposedStep) {
    step.title = title_from(&proposed.title);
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

/// The file that the model means by `path`. `None` if that may not be written.
fn resolve_path(brief: &Brief, path: &str) -> Option<String> {
    let path = brief.head.writable_path(path).ok()?;
    if brief.head.has(&path) {
        return Some(path);
    }
    if is_key_file(&path) && !brief.intent.asks_for_key_file(&path) {
        return None;
    }
    if named_paths(&brief.intent.text()).contains(&path) {
        return Some(path);
    }
    // Models leave out a file's folders. If exactly one source file ends in `path`, that file is meant.
    let ending = format!("/{path}");
    let mut matches = brief
        .head
        .paths()
        .filter(|known| known.ends_with(&ending) && is_source(known));
    match (matches.next(), matches.next()) {
        (Some(only), None) => Some(only.to_owned()),
        _ => ralph_guard::looks_like_path(&path).then_some(path),
    }
}

/// The first sentence of `text`. If that is a single word, such as the heading "Task", the next line is tried.
fn title_from(text: &str) -> String {
    let lines = text.trim_start_matches(['#', ' ']).lines();
    let sentences: Vec<String> = lines
        .filter_map(|line| split_sentences(line).into_iter().next())
        .take(2)
        .collect();
    let with_several_words = sentences
        .iter()
        .find(|sentence| sentence.unicode_words().nth(1).is_some());
    let title = with_several_words
        .or(sentences.first())
        .map_or("", String::as_str);
    one_line(title.trim_end_matches(['.', ';', '。']), 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_the_first_sentence_with_several_words() {
        let table = [
            ("Add a clock. It shows the time.", "Add a clock"),
            ("# Task\n\nAdd a clock.", "Add a clock"),
            ("# Clock", "Clock"),
            ("", ""),
        ];
        for (text, expected) in table {
            assert_eq!(title_from(text), expected);
        }
    }
}
