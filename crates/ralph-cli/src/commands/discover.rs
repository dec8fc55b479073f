//! `ralph discover`: the terminal and the model behind the interview.

use std::path::Path;
use std::time::Duration;

use dialoguer::theme::ColorfulTheme;
use ralph_core::{Error, ErrorKind, Options, Project, Result, Settings, one_line, printable};
use ralph_discover::{
    Adviser, Answers, Dialogue, Interview, Outcome, Said, synthesize, uncovered, write_intent,
};
use ralph_model::{CancellationToken, Model, Request};
use rustyline::error::ReadlineError;

use super::model::{connect, resolve};
use crate::args::ModelFlags;
use crate::terminal::{self, Tone, paint};
use crate::{daemon, machine};

fn stopped() -> Error {
    Error::new(
        ErrorKind::Stopped,
        "the interview was stopped",
        "Your answers are kept; `ralph discover` will offer them.",
    )
}

pub(crate) fn run(
    project: &Project,
    idea: &str,
    answers_file: Option<&Path>,
    flags: ModelFlags,
) -> Result<u8> {
    if answers_file.is_none() && !terminal::is_interactive() {
        return Err(Error::setup(
            "the interview needs a terminal",
            "Without one, give the answers in a TOML file: `ralph discover --answers FILE`.",
        ));
    }
    let (settings, options) = resolve(project, flags.clone())?;
    let (survey, cancel) = (
        ralph_core::Survey::new(project, &settings.project).unwrap_or_default(),
        CancellationToken::new(),
    );
    let stopper = cancel.clone();
    machine::on_interrupt(move || stopper.cancel())?;
    let mut adviser = adviser(
        project,
        &settings,
        &options,
        &cancel,
        answers_file.is_none(),
    )?;
    let outcome = if let Some(path) = answers_file {
        let mut answers = Answers::load(path)?;
        answers.idea = [
            idea,
            if answers.idea.trim() == idea {
                ""
            } else {
                &answers.idea
            },
        ]
        .join("\n")
        .trim()
        .to_owned();
        if answers.is_empty() {
            return Err(Error::setup(
                format!("{} does not say what to build", path.display()),
                "Give it an `idea`, or pass one: `ralph discover \"an idea\" --answers FILE`.",
            ));
        }
        answers.note_survey(&survey);
        adviser.cut_into_scenarios(&mut answers)?;
        adviser.add_requirements(&mut answers)?;
        adviser.apology().inspect(|apology| terminal::say(apology));
        let intent = synthesize(&answers);
        uncovered(&intent).iter().for_each(|(number, text)| {
            terminal::say(&format!(
                "No example covers requirement {number}: {}",
                one_line(text, 80)
            ))
        });
        Outcome {
            intent,
            start_now: false,
        }
    } else {
        let mut dialogue =
            Terminal(rustyline::DefaultEditor::new().map_err(std::io::Error::other)?);
        let mut answers = Answers::default();
        answers.idea = idea.to_owned();
        if let Some(kept) = Answers::kept_at(&project.answers_file())
            && dialogue.choose(
                &format!(
                    "Go on with your answers about \"{}\"?",
                    one_line(&kept.idea, 50)
                ),
                &["Yes", "No, start again"],
                0,
            )? == 0
        {
            answers = kept;
        }
        Interview {
            dialogue: &mut dialogue,
            adviser,
            survey,
            answers,
            kept_at: project.answers_file(),
        }
        .conduct()?
    };
    let backup = write_intent(
        &project.environment().folder.join("intent.md"),
        &outcome.intent,
    )?;
    if answers_file.is_none() {
        let _ = std::fs::remove_file(project.answers_file());
    }
    backup.iter().for_each(|path| {
        terminal::say(&format!(
            "The earlier intent is kept as {}.",
            path.file_name().unwrap_or_default().display()
        ))
    });
    terminal::say(if outcome.start_now {
        "Wrote intent.md.\n"
    } else {
        "Wrote intent.md. Next: `ralph start`."
    });
    let given = [("--server", flags.server), ("--model", flags.model)]
        .into_iter()
        .filter_map(|(flag, value)| Some(format!("{flag}={}", value?).into()));
    if outcome.start_now {
        daemon::follow(
            project,
            ["start".into()].into_iter().chain(given).collect(),
            false,
        )
    } else {
        Ok(0)
    }
}

/// The model is loaded at its first use, so the first questions need no server.
fn adviser<'a>(
    project: &'a Project,
    settings: &'a Settings,
    options: &'a Options,
    cancel: &'a CancellationToken,
    reads_keys: bool,
) -> Result<Adviser<'a>> {
    let (runtime, mut loaded) = (machine::runtime()?, None::<Model>);
    Ok(
        Adviser::new(Box::new(move |doing: &str, request: &Request| {
            let work = async {
                let model = match &mut loaded {
                    Some(model) => model,
                    None => {
                        let server = connect(project, settings, options).await?;
                        let name = match options
                            .planner_model
                            .clone()
                            .filter(|_| settings.given.model.is_none())
                            .or(options.model.clone())
                        {
                            Some(name) => name,
                            None => ralph_core::default_model(&server, settings).await?,
                        };
                        loaded.insert(server.open(&name, options.context).await?)
                    }
                };
                // A person is waiting.
                model.patience = ralph_model::Patience {
                    outage: Duration::from_secs(2),
                    ..settings.patience
                };
                match model.complete(request, &mut (), cancel).await {
                    Err(failure) if failure.class.is_bad_reply() => Ok(None),
                    completion => Ok(Some(completion?.reply.text)),
                }
            };
            let spinner = terminal::spinner(doing);
            let reply = runtime.block_on(cancel.run_until_cancelled(work));
            spinner.finish_and_clear();
            if reads_keys {
                terminal::forget_typed_keys();
            }
            reply
                .filter(|_| !cancel.is_cancelled())
                .unwrap_or_else(|| Err(stopped()))
        }))
        .knowing(project),
    )
}

/// Menus and the editor are dialoguer's. Text comes through rustyline, which takes a paste of several lines whole.
struct Terminal(rustyline::DefaultEditor);

impl Dialogue for Terminal {
    fn say(&mut self, text: &str) {
        terminal::say(text);
    }

    fn heading(&mut self, text: &str) {
        terminal::line(&format!("\n{}", paint(Tone::Strong, text)));
    }

    fn ask(&mut self, question: &str, recommended: Option<&str>, draft: &str) -> Result<Said> {
        terminal::say(question);
        recommended.inspect(|answer| {
            terminal::line(&paint(Tone::Faint, &format!("Recommended: {answer}")))
        });
        let typed = match self.0.readline_with_initial("> ", (draft, "")) {
            Ok(typed) => typed.replace("\r\n", "\n").replace('\r', "\n"),
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => return Err(stopped()),
            Err(error) => return Err(std::io::Error::other(error).into()),
        };
        Ok(
            match typed
                .strip_prefix(draft)
                .filter(|added| added.trim().starts_with('/'))
                .unwrap_or(&typed)
                .trim()
            {
                "/back" | "<" => Said::Back,
                "/skip" => Said::Skip,
                "/done" => Said::Done,
                "" => recommended.map_or(Said::Skip, |answer| Said::Text(answer.to_owned())),
                _ => Said::Text(typed.trim().to_owned()),
            },
        )
    }

    fn choose(&mut self, question: &str, choices: &[&str], default: usize) -> Result<usize> {
        dialoguer::Select::with_theme(&ColorfulTheme::default())
            .with_prompt(printable(question))
            .items(choices)
            .default(default)
            .interact()
            .map_err(|_| {
                let _ = console::Term::stderr().show_cursor();
                stopped()
            })
    }

    fn edit(&mut self, text: &str) -> Result<Option<String>> {
        let edited = dialoguer::Editor::default()
            .extension(".md")
            .trim_newlines(false)
            .require_save(false)
            .edit(text);
        let edited = edited.inspect_err(|error| {
            terminal::say(&format!(
                "The editor did not run ({error}). Set EDITOR, or accept and edit intent.md afterwards."
            ))
        });
        Ok(edited.ok().flatten().filter(|edited| edited != text))
    }
}
