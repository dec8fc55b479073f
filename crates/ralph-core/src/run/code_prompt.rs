//! What the model is asked when it is to write one file of an attempt.

use minijinja::context;

use super::Session;
use super::apply::Mode;
use super::attempt::Attempt;
use super::briefing::render;
use super::goal::Aim;
use super::models::Role;
use super::shape::signatures;
use super::step::Step;
use super::tools::{Bench, OUTPUT_HANDLE};
use super::tries::Approach;
use crate::Result;
use crate::check::Check;
use crate::context::{Room, view};
use crate::language;
use crate::language::outline::{self, Kind};

/// A script this short is simpler to write again than to edit.
const SHORT_SCRIPT_LINES: usize = 80;

#[derive(Clone)]
pub(super) struct Asked {
    pub prompt: String,
    pub mode: Mode,
    /// The start of the reply, if Ralph writes it.
    pub opening: String,
}

fn mode_for(path: &str, source: &str, is_shown_whole: bool, can_be_rewritten: bool) -> Mode {
    let items = outline::of_file(path, source);
    let has_definitions = items.iter().any(|item| matches!(item.kind, Kind::Function | Kind::Container));
    let is_script = items.iter().any(|item| {
        item.kind == Kind::Statement || item.name == outline::MAIN_GUARD && item.code(source).lines().count() > 3
    });
    let is_short = source.lines().count() <= SHORT_SCRIPT_LINES;
    match () {
        () if is_shown_whole && can_be_rewritten && (!has_definitions || is_script && is_short) => Mode::Whole,
        () if has_definitions => Mode::Definitions,
        () => Mode::Edits,
    }
}

impl Session {
    /// A small job that needs no tools and few words.
    pub(super) fn is_terse(&self, step: &Step) -> bool {
        !step.is_planned && self.has_short_intent() && !self.is_large_project()
    }

    pub(super) fn code_prompt(
        &mut self,
        attempt: &Attempt,
        bench: &Bench,
        pending: &[String],
        may_look: bool,
    ) -> Result<Asked> {
        let (step, tree, file) = (attempt.step, &bench.tree, pending[0].as_str());
        let budget = self.models.budget(attempt.role);
        let mut room = Room::new(budget, budget.code_room());
        let source = tree.text(file).filter(|text| attempt.approach != Approach::Rewrite && !text.trim().is_empty());
        let is_terse = self.is_terse(step);
        let tools = may_look && !is_terse && !self.models.is_tiny(attempt.role);
        let failure = match &attempt.repairing {
            Some(failed) if tools && failed.rejection.output.len() > 2 * failed.rejection.reason.len() => {
                format!("{}\n(Read `{OUTPUT_HANDLE}:1-80` for all of it.)", failed.rejection.reason)
            }
            Some(failed) => failed.rejection.reason.clone(),
            None if source.is_some() && !step.checks.is_empty() => step.failure.clone(),
            None => String::new(),
        };
        let goal = match &step.goal.aim {
            Aim::Stubs(_, names) if attempt.approach != Approach::Piece && names.len() > 1 => {
                format!("Write the real bodies of {} in `{file}`", names[..names.len().min(4)].join(", "))
            }
            // The intent above already says it, and a new file should serve all of it.
            Aim::Requirement(_) | Aim::Checks
                if is_terse
                    && self.shows_whole_intent(&room)
                    && (source.is_none() || self.intent.requirements.len() == 1) =>
            {
                String::new()
            }
            _ => step.goal.text.clone(),
        };
        let tried: Vec<&str> = self
            .run
            .scores
            .iter()
            .rev()
            .take_while(|entry| !entry.accepted)
            .take(4)
            .map(|entry| entry.hypothesis.as_str())
            .collect();
        let scoring = (step.goal.aim == Aim::Score && !self.run.scores.is_empty()).then_some(if tried.len() >= 3 {
            "explore"
        } else {
            "converge"
        });
        let may_skip = source.is_some()
            && attempt.repairing.is_none()
            && (step.checks.is_empty() || step.files.len() > 1)
            && matches!(step.goal.aim, Aim::Requirement(_) | Aim::Checks | Aim::Finding(_));
        // Now and then the name is left out, in case the change belongs in another function.
        let is_narrow = is_terse && attempt.failures % 4 != 3 && matches!(step.goal.aim, Aim::Requirement(_));
        let only = if is_narrow { signatures(&step.goal.text) } else { Vec::new() };
        let shape = if is_terse && source.is_none() { self.module_shape(file) } else { Vec::new() };
        let is_guided = self.habits.is_copier() && !(attempt.role == Role::Planner && self.models.has_own_planner());
        let inputs = if is_guided && source.is_none() { self.inputs_of(file) } else { Vec::new() };
        let task = context! { file, goal, only, shape, inputs, tools, is_terse, scoring, tried, may_skip, others => pending[1..].iter().take(6).collect::<Vec<_>>(), approach => attempt.approach.name(),
            title => step.is_planned.then_some(&step.title), complaint => attempt.complaint.as_ref().map(|text| crate::text::clip(text, 900)),
        };
        room.spend(&render("code", context! { mode => "definitions", ..task.clone() })?);
        let query = step.query(&failure);
        let preamble = self.preamble(&query, &step.goal.checks, &mut room);
        let guidance = self.guidance(&step.goal.key, !is_terse && attempt.repairing.is_none(), &mut room);
        let failure = if failure.is_empty() { failure } else { room.take_start(&failure, room.left / 3) };
        let mut looked = room.share(room.left * 2 / 3);
        let mut seen: Vec<String> = bench
            .seen
            .iter()
            .rev()
            .map(|result| looked.take_start(result, usize::MAX))
            .take_while(|text| text != "[…]")
            .collect();
        seen.reverse();
        seen.iter().for_each(|text| room.spend(text));
        let tests = step
            .checks
            .iter()
            .filter(|check| matches!(check, Check::TestFile(_)))
            .map(Check::name)
            .take(usize::from(attempt.repairing.is_some() || !self.is_written_apart(step)));
        let tests: Vec<String> = tests
            .filter_map(|path| tree.text(&path).map(|text| (path, text)))
            .map(|(path, text)| {
                let most = room.left / 3;
                view::file(&path, &text, &query, &mut room, most).text
            })
            .collect();
        let most = (room.left * 5 / 6).min((budget.window() * 2 / 5).max(1800));
        let focus = source.as_ref().map(|source| view::file(file, source, &query, &mut room, most));
        let mode = match source.as_ref().zip(focus.as_ref()) {
            None => Mode::Whole,
            Some((source, focus)) => {
                let is_own_and_short = attempt.repairing.is_some()
                    && !self.head.has(file)
                    && source.lines().count() <= SHORT_SCRIPT_LINES / 2;
                let can_be_rewritten = attempt.approach != Approach::Piece && room.size(source) <= budget.code_room();
                let is_broken = language::of_path(file)
                    .is_some_and(|language| outline::first_error(language, source).is_some())
                    && attempt.repairing.is_some();
                match () {
                    () if focus.is_whole && can_be_rewritten && (is_own_and_short || is_broken) => Mode::Whole,
                    () if is_broken => Mode::Edits,
                    () => mode_for(file, source, focus.is_whole, can_be_rewritten),
                }
            }
        };
        let views: Vec<String> = self
            .neighbours(tree, file, step, &query, &mut room)
            .into_iter()
            .chain(tests)
            .chain(focus.map(|focus| focus.text))
            .filter(|text| !text.is_empty())
            .collect();
        let may_begin = is_guided
            && !tools
            && !may_skip
            && scoring.is_none()
            && mode != Mode::Edits
            && !matches!(attempt.approach, Approach::Skeleton | Approach::Piece);
        let (mut preamble, mut opening) = (preamble, String::new());
        if may_begin && language::of_path(file).is_some() && self.models.can_continue() {
            let first_lines = match (&source, self.outline_in_intent(file)) {
                (None, Some((block, outline))) => {
                    // It is read once, as the start of the reply.
                    preamble = preamble.replacen(&block, "", 1);
                    outline
                }
                (None, None) => self.first_lines(file, tree, &step.goal.text),
                (Some(source), _) if mode == Mode::Definitions => super::shape::signature_in(file, source, &only),
                (Some(_), _) => String::new(),
            };
            opening = format!("```{}\n{first_lines}", language::tag_for(file)).trim_end().to_owned();
        }
        let values =
            context! { preamble, views, guidance, failure, mode => mode.name(), seen => seen.join("\n\n"), ..task };
        Ok(Asked { prompt: render("code", values)?, mode, opening })
    }
}
