//! What the model is asked when it is to write one file of an attempt.

use minijinja::context;

use super::allowance::Allowance;
use super::assist::Wanted;
use super::brief::query_for;
use super::look::Offer;
use super::models::Role;
use super::prompt::{Prompt, render};
use super::tools::{OUTPUT_HANDLE, Working};
use super::{Agent, Brief, view};
use crate::Result;
use crate::code::outline::{self, Kind};
use crate::edit::Mode;
use crate::intent::{function_name, signatures};
use crate::text::has_word;
use crate::work::{Aim, Approach, Attempt, Check, Step};
use crate::workspace::Snapshot;

/// Of a file of the user's that is longer, a model that writes it all again leaves lines out.
const SHORT_FILE_LINES: usize = 30;
/// A script this short is simpler to write again than to edit.
const SHORT_SCRIPT_LINES: usize = 80;

#[derive(Clone)]
pub(super) struct CodeQuestion {
    pub prompt: Prompt,
    pub mode: Mode,
    /// The start of the reply, if Ralph writes it.
    pub opening: String,
    pub wants_forks: bool,
    pub temperature: f64,
    pub offer: Offer,
}

/// One turn of an attempt.
pub(super) struct Turn<'a> {
    pub step: &'a Step,
    pub attempt: &'a Attempt,
    pub working: &'a Working,
    /// The files still to be asked for; this turn is for the first.
    pub pending: &'a [String],
    /// The model has earlier turns of this step before it.
    pub has_history: bool,
}

/// The form of reply to ask for, for a file that exists.
fn mode_for(path: &str, source: &str, is_shown_whole: bool, can_be_rewritten: bool, repairs: Option<bool>) -> Mode {
    let (items, lines) = (outline::of_file(path, source), source.lines().count());
    let has_definitions = items.iter().any(|item| matches!(item.kind, Kind::Function | Kind::Container));
    let is_script = items.iter().any(|item| {
        item.kind == Kind::Statement || item.name == outline::MAIN_GUARD && item.code(source).lines().count() > 3
    });
    let is_broken = repairs.is_some()
        && crate::code::of_path(path).is_some_and(|language| outline::first_error(language, source).is_some());
    let is_new_and_short = repairs == Some(true) && lines <= SHORT_SCRIPT_LINES / 2;
    let suits_whole = is_new_and_short || is_broken || !has_definitions || is_script && lines <= SHORT_SCRIPT_LINES;
    match () {
        () if is_shown_whole && can_be_rewritten && suits_whole => Mode::Whole,
        () if has_definitions && !is_broken => Mode::Definitions,
        () => Mode::Edits,
    }
}

/// The functions that the goal names: by their signatures, or in a report the one of this file that it calls.
/// Any other that the intent asks for comes with them, if the frozen test calls it and the file lacks it.
fn named_functions<'a>(brief: &'a Brief, step: &'a Step, tree: &Snapshot, file: &str) -> Vec<&'a str> {
    let here = step.places.iter().filter(|place| place.path == file).filter_map(|place| place.name.as_deref());
    let called = here.filter(|name| step.goal.text.contains(&format!("{}(", function_name(name))));
    if brief.intent.is_report {
        return called.take(1).collect();
    }
    let text_of = |path: Option<&str>| path.and_then(|path| tree.text(path)).unwrap_or_default();
    let (own, test, source) = (signatures(&step.goal.text), text_of(step.test.as_deref()), text_of(Some(file)));
    let is_needed = |signature: &&str| {
        let name = function_name(signature);
        !own.is_empty() && !own.contains(signature) && test.contains(&format!("{name}(")) && !has_word(&source, name)
    };
    let others =
        brief.intent.requirements.iter().flat_map(|requirement| signatures(&requirement.text)).filter(is_needed);
    own.iter().copied().chain(others).collect()
}

/// The frozen test, without the others of its file.
fn own_cases(step: &Step, path: &str, text: &str, has_others: bool) -> String {
    let (items, is_own) = (outline::of_file(path, text), |name: &str| {
        step.checks.iter().any(|check| matches!(check, Check::Test(_, names) if names.iter().any(|own| own == name)))
    });
    let cases = outline::flatten(&items)
        .into_iter()
        .filter(|(_, item)| is_own(item.case_name()))
        .map(|(_, item)| item.text(text));
    let shown = if has_others { cases.collect::<Vec<_>>().join("\n\n") } else { text.to_owned() };
    crate::text::fenced(crate::code::tag_for(path), &shown)
}

/// The goal as this turn puts it; empty where the intent above already says it.
fn goal_for(brief: &Brief, turn: &Turn, is_new: bool, tokens: &Allowance) -> String {
    // A new file should serve all of the intent.
    let is_said = brief.shows_whole_intent(tokens)
        && (is_new && brief.is_small_job(turn.step) || brief.intent.requirements.len() == 1);
    match &turn.step.goal.aim {
        Aim::Stubs(file, names) if turn.attempt.approach != Approach::Piece && names.len() > 1 => {
            format!("Write the real bodies of {} in `{file}`", names[..names.len().min(4)].join(", "))
        }
        Aim::Requirement(_) | Aim::Checks if is_said => String::new(),
        _ => turn.step.goal.text.clone(),
    }
}

pub(super) fn for_turn(agent: &mut Agent, brief: &Brief, turn: &Turn) -> Result<CodeQuestion> {
    let (Turn { step, attempt, working, pending, .. }, file) = (turn, turn.pending[0].as_str());
    let (role, tree, is_repair) = (Role::of(attempt), &working.tree, attempt.repairing.is_some());
    let budget = agent.client.models.budget(role);
    let source = tree.text(file).filter(|text| attempt.approach != Approach::Rewrite && !text.trim().is_empty());
    let is_small = brief.is_small_job(step);
    let offer = agent.offer(brief, role, is_small);
    let (tools, mut tokens) = (offer != Offer::Nothing, agent.allowance(role, offer, budget.code_room()));
    let undone = attempt
        .last_failure
        .as_ref()
        .filter(|_| turn.has_history && !is_repair && attempt.complaint.is_none() && working.named == step.files);
    let is_first_file = step.files.first().is_none_or(|first| first == file);
    let failure = match attempt.repairing.as_ref().map(|failed| &failed.rejection) {
        Some(rejection) if tools && rejection.output.len() > 2 * rejection.reason.len() => {
            format!("{}\n(Read `{OUTPUT_HANDLE}:1-80` for all of it.)", rejection.reason)
        }
        Some(rejection) => rejection.reason.clone(),
        None if undone.is_some() => undone.cloned().unwrap_or_default(),
        // It is from before the files that this attempt has written.
        None if turn.has_history && !is_first_file => String::new(),
        None if source.is_some() && !step.checks.is_empty() => step.failure.clone(),
        None => String::new(),
    };
    let tried = attempt.unhelpful.as_ref().filter(|_| step.goal.aim == Aim::Score);
    let scoring = tried.map(|tried| if tried.len() >= 3 { "explore" } else { "converge" });
    let may_skip = source.is_some()
        && !is_repair
        && (step.checks.is_empty() || step.files.len() > 1)
        && matches!(step.goal.aim, Aim::Requirement(_) | Aim::Checks | Aim::Finding(..));
    // Now and then the name is left out, in case the change belongs in another function.
    let is_narrow = (is_small || !tools && !step.is_planned)
        && attempt.failures % 4 != 3
        && matches!(step.goal.aim, Aim::Requirement(_));
    let only = if is_narrow { named_functions(brief, step, tree, file) } else { Vec::new() };
    let guide =
        agent.assist.guide_code(brief, &Wanted { step, attempt, tree, file, source: source.as_deref(), only: &only });
    let task = context! {
        offer, is_undone => undone.is_some(), asks_cause => brief.intent.is_report && is_first_file && !agent.assist.lacks_judgement(role),
        may_move => brief.intent.permits.iter().any(|permit| permit.covers_file(file)),
        file, only, tools, is_small, scoring, tried, may_skip, shape => guide.shape, hints => guide.hints,
        goal => goal_for(brief, turn, source.is_none(), &tokens), others => pending[1..].iter().take(6).collect::<Vec<_>>(),
        approach => attempt.approach.name(), title => step.is_planned.then_some(&step.title),
        complaint => attempt.complaint.as_ref().map(|text| crate::text::clip(text, 900)),
    };
    tokens.spend(&render("code", context! { mode => "definitions", ..task.clone() })?);
    let how_to_look = render("look", task.clone())?;
    tokens.spend(&how_to_look);

    let query = query_for(step, &failure);
    let preamble = brief.preamble(&query, &step.goal.checks, &mut tokens);
    let guidance =
        brief.guidance((tools && !is_small && !is_repair && !turn.has_history).then_some(&step.goal.key), &mut tokens);
    let failure = if failure.is_empty() { failure } else { tokens.take_start(&failure, tokens.left / 3) };
    let test = step.test.as_ref().filter(|_| !guide.hides_test).and_then(|path| {
        // Two parts, so that a model is not shown again what it has just written.
        let parts = [
            format!("{path} is written, and must pass."),
            own_cases(step, path, &tree.text(path)?, brief.head.has(path)),
        ];
        Some(parts.map(|part| tokens.take_start(&part, tokens.left / 3)))
    });
    let most = brief.share_of(file, &tokens);
    let focus = guide
        .shown_source
        .as_ref()
        .or(source.as_ref())
        .map(|source| view::file(file, source, &query, &mut tokens, most));
    let mode = source.as_ref().zip(focus.as_ref()).map_or(Mode::Whole, |(source, focus)| {
        let can_be_rewritten = attempt.approach != Approach::Piece
            && tokens.size(source) <= budget.code_room()
            && (!brief.base.has(file) || source.lines().count() <= SHORT_FILE_LINES);
        mode_for(file, source, focus.is_whole, can_be_rewritten, is_repair.then(|| !brief.head.has(file)))
    });
    let views = brief
        .neighbours(tree, file, step, &query, &mut tokens)
        .into_iter()
        .chain(test.into_iter().flatten())
        .chain(focus.map(|focus| focus.text));
    let shown = preamble.into_iter().chain(views).chain(guidance).chain([how_to_look]).collect();
    // Only a reply that must be one block of code can be begun.
    let is_one_block = !tools
        && !turn.has_history
        && !may_skip
        && scoring.is_none()
        && !matches!(attempt.approach, Approach::Skeleton | Approach::Piece);
    let opening = guide.opening(mode).filter(|_| is_one_block && agent.client.models.can_continue());
    Ok(CodeQuestion {
        prompt: Prompt::new(shown, "code", context! { failure, mode => mode.name(), ..task })?,
        mode,
        wants_forks: guide.wants_forks && opening.is_some(),
        opening: opening.unwrap_or_default(),
        temperature: attempt.temperature,
        offer,
    })
}
