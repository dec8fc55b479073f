//! `ralph discover`: connects the interview of `ralph-discover` to the terminal and to a model.

mod dialogue;
mod model;

use std::ffi::OsString;
use std::path::Path;

use ralph_core::{Error, ErrorKind, Project, Result, Survey, one_line};
use ralph_discover::{
    Adviser, Answers, Dialogue, Interview, Outcome, render_intent, uncovered_requirements,
    write_intent,
};
use ralph_model::Request;

use crate::args::DiscoverArgs;
use crate::daemon::{self, AfterStart};
use crate::model_server::ModelSettings;
use crate::{exit_code, terminal};
use dialogue::TerminalDialogue;
use model::LazyModel;

pub(super) fn run(project: &Project, args: &DiscoverArgs) -> Result<u8> {
    let is_interview = args.answers.is_none();
    if is_interview && !terminal::is_interactive() {
        return Err(Error::setup(
            "the interview needs a terminal",
            "Without one, give the answers in a TOML file: `ralph discover --answers FILE`.",
        ));
    }
    let model_settings = ModelSettings::resolve(project, &args.model_flags)?;
    let survey =
        ralph_core::Survey::new(project, &model_settings.settings.project).unwrap_or_default();
    let mut model = LazyModel::new(project.environment(), &model_settings)?;
    let ask_model = move |activity: &str, request: &Request| {
        let reply = terminal::with_spinner(activity, || model.ask(request));
        if is_interview {
            terminal::discard_typed_keys();
        }
        reply
    };
    let adviser = Adviser::new(Box::new(ask_model)).with_project(project);

    let idea = args.idea.join(" ");
    let outcome = match &args.answers {
        Some(path) => intent_from_answers_file(path, &idea, adviser, &survey)?,
        None => interview(project, idea, adviser, survey)?,
    };

    let intent_path = project.environment().folder.join("intent.md");
    let backup = write_intent(&intent_path, &outcome.intent)?;
    if is_interview {
        let _ = std::fs::remove_file(project.answers_file());
    }
    if let Some(backup) = backup {
        let name = backup.file_name().unwrap_or_default().display();
        terminal::say(&format!("The earlier intent is kept as {name}."));
    }
    if !outcome.start_now {
        terminal::say("Wrote intent.md. Next: `ralph start`.");
        return Ok(exit_code::SUCCESS);
    }
    terminal::say("Wrote intent.md.\n");
    let mut arguments = vec![OsString::from("start")];
    arguments.extend(
        args.model_flags
            .to_arguments()
            .into_iter()
            .map(OsString::from),
    );
    daemon::follow_run(project, arguments, AfterStart::Follow)
}

fn interview(project: &Project, idea: String, adviser: Adviser, survey: Survey) -> Result<Outcome> {
    let mut dialogue = TerminalDialogue::new()?;
    let mut answers = Answers::default();
    answers.idea = idea;
    if let Some(saved) = Answers::load_saved(&project.answers_file()) {
        let question = format!(
            "Go on with your answers about \"{}\"?",
            one_line(&saved.idea, 50)
        );
        let choice = dialogue.choose(&question, &["Yes", "No, start again"], 0)?;
        if choice == 0 {
            answers = saved;
        }
    }
    Interview {
        dialogue: &mut dialogue,
        adviser,
        survey,
        answers,
        answers_path: project.answers_file(),
    }
    .conduct()
}

fn intent_from_answers_file(
    path: &Path,
    idea: &str,
    mut adviser: Adviser,
    survey: &Survey,
) -> Result<Outcome> {
    let mut answers = Answers::from_toml_file(path)?;
    answers.idea = combine_ideas(idea, &answers.idea);
    if answers.is_empty() {
        return Err(Error::setup(
            format!("{} does not say what to build", path.display()),
            "Give it an `idea`, or pass one: `ralph discover \"an idea\" --answers FILE`.",
        ));
    }
    answers.add_stack_constraint(survey);
    adviser.split_into_scenarios(&mut answers)?;
    adviser.add_missing_requirements(&mut answers)?;
    if let Some(apology) = adviser.fallback_note() {
        terminal::say(&apology);
    }
    let intent = render_intent(&answers);
    for (number, text) in uncovered_requirements(&intent) {
        terminal::say(&format!(
            "No example covers requirement {number}: {}",
            one_line(&text, 80)
        ));
    }
    Ok(Outcome {
        intent,
        start_now: false,
    })
}

fn combine_ideas(from_arguments: &str, from_file: &str) -> String {
    if from_file.trim() == from_arguments {
        return from_arguments.to_owned();
    }
    format!("{from_arguments}\n{from_file}").trim().to_owned()
}

fn stopped_error() -> Error {
    Error::new(
        ErrorKind::Stopped,
        "the interview was stopped",
        "Your answers are kept; `ralph discover` will offer them.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ideas_are_kept_unless_they_are_the_same() {
        let table = [
            ("a clock", "", "a clock"),
            ("", "a clock\n", "a clock"),
            ("a clock", " a clock ", "a clock"),
            ("a clock", "with an alarm", "a clock\nwith an alarm"),
        ];
        for (from_arguments, from_file, expected) in table {
            assert_eq!(combine_ideas(from_arguments, from_file), expected);
        }
    }
}
