//! Asking for a generated test.

use minijinja::context;
use ralph_guard::{Action, Reply};
use ralph_model::Request;

use super::Session;
use super::ask::Question;
use super::briefing::render;
use super::listen::{ASSERTIONS, Ear, Enough, assertions_end, block_end};
use super::models::Role;
use super::shape::import_line;
use super::step::Step;
use super::test_first::{asserts, test_name};
use crate::Result;
use crate::context::{Room, view};
use crate::gate::public_names;
use crate::language::{self, is_test, tag_for, tag_suits};
use crate::text::{fenced, regex};

/// All of a test but its assertions.
struct Frame {
    opening: String,
    closing: &'static str,
    /// It runs a program, and trims the line end from what that prints.
    is_program: bool,
}

impl Session {
    /// `None` if the intent leaves open how the step's code is called.
    fn frame(&self, step: &Step, path: &str) -> Option<Frame> {
        let (form, file) = (self.checker.toolchain.runner.as_ref()?.form?, &step.files[0]);
        let language =
            language::of_path(file).filter(|_| tag_suits(tag_for(file), path) && self.loads_with_require(file))?;
        let usage = self.usage(file);
        let is_program = usage.is_some() || language.scaffold.is_some() && file == language.main_file;
        let text = if is_program {
            let manifest = self.start_for(step, None).ok()?.text("Cargo.toml").unwrap_or_default();
            let package = regex!(r#"(?m)^name = "(.+)""#).captures(&manifest).map(|found| found[1].to_owned());
            let command = if usage.is_some_and(|usage| usage.has_input) {
                "echo".to_owned()
            } else {
                format!("{} {file}", language.tool.0)
            };
            form.program.replace("{command}", &command).replace("{package}", &package.unwrap_or_default())
        } else {
            let mut names =
                [public_names(file, &self.head.text(file).unwrap_or_default()), self.promised_names(file)].concat();
            names.retain(|name| !name.contains('.') && crate::text::has_word(&self.intent.demands(), name));
            names.sort();
            names.dedup();
            form.library?.replace("{import}", &import_line(path, file, &names)?)
        };
        Some(Frame {
            opening: format!("```{}\n{}", tag_for(path), text.replace("{name}", &test_name(&step.title))),
            closing: form.closing,
            is_program,
        })
    }

    /// A tiny model's test is as often wrong as its code. Neither sees the other, so that their agreement means something.
    pub(super) fn is_written_apart(&self, step: &Step) -> bool {
        let draft = self.run.progress.get(&step.goal.key).and_then(|progress| progress.draft.as_ref());
        self.habits.is_tiny && self.is_terse(step) && draft.is_some_and(|draft| self.frame(step, &draft.path).is_some())
    }

    pub(super) fn ask_for_test(
        &mut self,
        step: &Step,
        path: &str,
        complaint: Option<&str>,
        temperature: f64,
    ) -> Result<String> {
        let budget = self.models.budget(Role::Coder);
        let (mut room, query) = (Room::new(budget, budget.code_room()), step.query(""));
        let (runner, shape) = self
            .checker
            .toolchain
            .runner
            .as_ref()
            .map(|runner| (runner.name.clone(), runner.shape.clone()))
            .unwrap_or_default();
        let frame =
            self.frame(step, path).filter(|_| self.habits.is_tiny && self.is_terse(step) && self.models.can_continue());
        let shape = (!shape.is_empty() && frame.is_none()).then(|| fenced(tag_for(path), &shape));
        // The intent above already says it.
        let goal =
            Some(&step.goal.text).filter(|_| self.intent.requirements.len() > 1 || !self.shows_whole_intent(&room));
        let task = context! { path, runner, shape, complaint, goal, assertions => frame.is_some().then_some(ASSERTIONS), title => step.is_planned.then_some(&step.title), files => step.files.iter().take(4).collect::<Vec<_>>() };
        room.spend(&render("test", task.clone())?);
        let (preamble, guidance) =
            (self.preamble(&query, &[], &mut room), self.guidance(&step.goal.key, false, &mut room));
        let own_tests = self.checker.toolchain.test_files(&self.head);
        let sample = self
            .index
            .rank(&self.head, &query)
            .into_iter()
            .find(|path| own_tests.contains(&path.as_str()))
            .or(own_tests.first().map(|path| (*path).to_owned()));
        let mut views = Vec::new();
        if let Some((text, sample)) =
            sample.filter(|_| frame.is_none()).and_then(|sample| Some((self.head.text(&sample)?, sample)))
        {
            let start: Vec<&str> = text.lines().take(20).collect();
            views.push(room.take_start(
                &format!("{sample} (its start)\n{}", fenced(tag_for(&sample), &start.join("\n"))),
                room.left / 4,
            ));
        }
        for (file, text) in step.files.iter().take(3).filter_map(|file| Some((file, self.head.text(file)?))) {
            let most = (room.left * 2 / 3).min(budget.window() / 4);
            views.push(view::file(file, &text, &query, &mut room, most).text);
        }
        let prompt = render("test", context! { preamble, guidance, views, ..task })?;
        let opening = frame.as_ref().map(|frame| frame.opening.clone()).unwrap_or_default();
        let enough = if frame.is_some() { Enough::Assertions } else { Enough::Code(Ear::new(path, false)) };
        let request = Request { prompt, opening, most_answer: budget.code_room(), temperature, ..Request::default() };
        let mut text =
            self.ask(Question::new("test", Role::Coder, request, enough))?.map(|reply| reply.text).unwrap_or_default();
        if frame.as_ref().is_some_and(|frame| frame.is_program) {
            text = regex!(r#"(?m)\\n(["']\)?;?)$"#).replace_all(&text, "$1").into_owned();
        }
        if let Some((frame, end)) = frame.zip(assertions_end(&text)).filter(|_| block_end(&text).is_none()) {
            text = format!("{}{}```", &text[..end], frame.closing);
        }
        let blocks = Reply::read(&text).actions.into_iter().filter_map(|action| match action {
            Action::Code(block) if block.path.as_deref().is_none_or(is_test) && tag_suits(&block.tag, path) => {
                Some(block.body)
            }
            _ => None,
        });
        Ok(blocks.min_by_key(|body| !asserts(body)).unwrap_or_default())
    }
}
