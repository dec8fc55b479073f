//! `ralph doctor`: every part of the set-up, each with its fix.

use std::time::Duration;

use ralph_core::{
    Error, FolderReport, Intent, NotPassing, Options, Project, Result, Sandbox, Settings,
    choose_sandbox, plural,
};
use ralph_model::{CancellationToken, Class, Message, Request, Server, Thinking};

use super::model::{connect, resolve};
use crate::args::ModelFlags;
use crate::machine;
use crate::terminal::{self, Tone, paint};

/// The exit code of the first failure.
#[derive(Default)]
struct Findings(u8);

impl Findings {
    fn note(&mut self, part: &str, result: Result<String>) -> bool {
        match &result {
            Ok(found) => terminal::line(&format!(
                "{} {part}: {}",
                paint(Tone::Good, "✓"),
                paint(Tone::Plain, found)
            )),
            Err(error) => terminal::line(&format!(
                "{} {part}: {}",
                paint(Tone::Bad, "✗"),
                paint(Tone::Plain, &format!("{error}\n    Fix: {}", error.hint))
            )),
        }
        self.0 = result
            .as_ref()
            .err()
            .filter(|_| self.0 == 0)
            .map_or(self.0, Error::exit_code);
        result.is_ok()
    }
}

pub(crate) fn run(project: &Project, flags: ModelFlags) -> Result<u8> {
    let (settings, options) = resolve(project, flags)?;
    let mut findings = Findings::default();
    machine::runtime()?.block_on(async {
        let server = connect(project, &settings, &options).await;
        findings.note(
            "server",
            server
                .clone()
                .map(|server| format!("{} at {}", server.kind().name(), server.address())),
        );
        let Ok(server) = server else { return };
        let planner = options
            .planner_model
            .clone()
            .map(|name| ("planner", Some(name)));
        for (part, name) in planner
            .into_iter()
            .chain([("model", options.model.clone())])
        {
            let spinner = terminal::spinner("loading the model");
            let found = try_model(&server, name, &settings, &options).await;
            spinner.finish_and_clear();
            findings.note(part, found);
        }
    });
    findings.note(
        "git",
        ralph_core::check_git(project, )
            .map(|identity| format!("commits as {identity}")),
    );
    let sandbox = choose_sandbox(&settings.project, project.environment());
    if findings.note("sandbox", sandbox.map(about_sandbox)) {
        let tools = ralph_core::check_tools(project, &settings.project);
        if findings.note(
            "tools",
            tools.map(|names| {
                if names.is_empty() {
                    "none needed yet".to_owned()
                } else {
                    names.join(", ")
                }
            }),
        ) {
            let spinner = terminal::spinner("running the hooks and the tests");
            let base = ralph_core::check_last_commit(project, &settings.project);
            spinner.finish_and_clear();
            findings.note("last commit", base.and_then(about_tests));
        }
    }
    // Most projects have no page, so this fails nothing.
    if let Some(lack) = project.environment().lack_of_a_browser() {
        terminal::line(&paint(Tone::Plain, &format!("  Note: {lack}")));
    }
    if let Some(standings) = super::bench::Results::load(project).standings() {
        findings.note("bench", Ok(standings));
    }
    if project.intents[0].exists() {
        let counts = |intent: Intent| {
            format!(
                "{}, {}",
                plural(intent.requirements.len(), "requirement"),
                plural(intent.examples().count(), "example")
            )
        };
        findings.note("intent", Intent::load(&project.intents).map(counts));
    }
    if project.state_file().exists() {
        findings.note(
            "state",
            project.runs().state().map(|state| plural(state.runs.len(), "run")),
        );
    }
    Ok(findings.0)
}

fn about_sandbox(sandbox: Sandbox) -> String {
    let name = sandbox.backend.name();
    format!(
        "{name}; a write outside it failed, as it must{}",
        notes(sandbox.shortfall)
    )
}

/// An error if tests fail for what the sandbox withholds. One that fails for the user too is only named.
fn about_tests(report: FolderReport) -> Result<String> {
    let total = plural(report.tests_passed + report.not_passing.len(), "test");
    let idle = if report.unguarded.is_empty() {
        NotPassing::describe(&report.not_passing)
    } else {
        report.unguarded.clone()
    };
    let idle = idle
        .iter()
        .map(|tests| format!("these guard nothing: {tests}"));
    let found = format!(
        "{} of {total} pass in the sandbox{}",
        report.tests_passed,
        notes(report.warnings.iter().cloned().chain(idle))
    );
    let any_lacks = report
        .not_passing
        .iter()
        .any(|test| test.remedy().is_some());
    if any_lacks || !report.unguarded.is_empty() {
        let hint =
            "Give them what they need in ralph.toml. Else `ralph start` has the model look for it.";
        return Err(Error::setup(found, hint));
    }
    Ok(found)
}

fn notes(texts: impl IntoIterator<Item = String>) -> String {
    let note = |text: String| format!("\n    Note: {}", text.replace('\n', "\n    "));
    texts.into_iter().map(note).collect()
}

async fn try_model(
    server: &Server,
    name: Option<String>,
    settings: &Settings,
    options: &Options,
) -> Result<String> {
    let name = match name {
        Some(name) => name,
        None => ralph_core::default_model(server, settings).await?,
    };
    let mut model = server.open(&name, options.context).await?;
    model.patience = ralph_model::Patience {
        outage: Duration::ZERO,
        ..settings.patience
    };
    let request = Request {
        messages: vec![Message::User("Count from 1 to 5.".to_owned())],
        least_answer: 16,
        most_answer: 32,
        seed: 1,
        ..Request::default()
    };
    match model
        .complete(&request, &mut (), &CancellationToken::new())
        .await
    {
        Err(failure) if !matches!(failure.class, Class::OutputCap | Class::ThinkingSpent) => {
            return Err(failure.into());
        }
        _ => {}
    }
    let tools = ralph_core::try_tools(&mut model).await?;
    let profile = model.profile();
    let thinking = about_thinking(profile.thinking, options.think, model.budget().thinking());
    let overflow = if profile.refuses_overflow {
        "the server refuses a prompt that is too long"
    } else {
        "the server may cut a long prompt, so Ralph's own count guards it"
    };
    let notes = notes(profile.warnings.iter().cloned().chain(model.advice().await));
    Ok(format!(
        "{} answers; window {} tokens, from {}; {overflow}\n    Sampling: {}\n    It {thinking}\n    It {tools}{notes}",
        profile.id,
        model.budget().window(),
        profile.window_source,
        model.sampling()
    ))
}

/// `setting` is `think`, and `tokens` the most that one thought may take.
fn about_thinking(thinking: Thinking, setting: Option<bool>, tokens: usize) -> String {
    let limit = format!("up to {tokens} tokens in a turn");
    match (thinking, setting) {
        (Thinking::Never, _) => "does not think, by the server's word".to_owned(),
        (Thinking::Always, _) => format!("always thinks, {limit}"),
        (_, Some(false)) => "does not think, from the setting `think`".to_owned(),
        (_, Some(true)) => format!("thinks about every request, from the setting `think`, {limit}"),
        (Thinking::OnRequest, None) => format!("thinks while it plans, codes and tests, {limit}"),
        (Thinking::Unknown, None) => format!(
            "is asked to think while it plans, codes and tests, {limit}; the server does not tell if it can"
        ),
    }
}
