//! `ralph doctor`: tries each part of the set-up, and says how to fix what fails.

use std::time::Duration;

use ralph_core::{
    Error, FolderReport, Intent, NotPassing, Project, ProjectSettings, Result, Sandbox,
    choose_sandbox, plural,
};
use ralph_model::{
    CancellationToken, FailureClass, Message, Model, Request, Server, Thinking, Timeouts,
};

use crate::args::ModelFlags;
use crate::bench_results::BenchResults;
use crate::model_server::ModelSettings;
use crate::terminal::{self, Tone, paint};
use crate::view::TestCounts;
use crate::{exit_code, machine};

pub(super) fn run(project: &Project, flags: &ModelFlags) -> Result<u8> {
    let model_settings = ModelSettings::resolve(project, flags)?;
    let mut checklist = Checklist::default();
    machine::async_runtime()?.block_on(check_models(&mut checklist, project, &model_settings));
    let identity = ralph_core::check_git(project);
    checklist.report(
        "git",
        identity.map(|identity| format!("commits as {identity}")),
    );
    check_sandbox_and_tests(&mut checklist, project, &model_settings.settings.project);
    // Most projects have no web page, so a missing browser is only a note.
    if let Some(lack) = project.environment().missing_browser_warning() {
        terminal::say(&format!("  Note: {lack}"));
    }
    if let Some(ranking) = describe_ranking(&BenchResults::load(project)) {
        checklist.pass("bench", &ranking);
    }
    if project.intents[0].exists() {
        checklist.report(
            "intent",
            Intent::load(&project.intents).map(describe_intent),
        );
    }
    if project.state_file().exists() {
        checklist.report(
            "state",
            project
                .runs()
                .state()
                .map(|state| plural(state.runs.len(), "run")),
        );
    }
    Ok(checklist.first_error_code.unwrap_or(exit_code::SUCCESS))
}

/// Prints a line for each part of the set-up.
#[derive(Default)]
struct Checklist {
    first_error_code: Option<u8>,
}

impl Checklist {
    fn report(&mut self, part: &str, result: Result<String>) {
        match result {
            Ok(finding) => self.pass(part, &finding),
            Err(error) => self.fail(part, &error),
        }
    }

    fn pass(&self, part: &str, finding: &str) {
        let mark = paint(Tone::Good, "✓");
        terminal::print_raw_line(&format!("{mark} {part}: {}", paint(Tone::Plain, finding)));
    }

    fn fail(&mut self, part: &str, error: &Error) {
        let mark = paint(Tone::Bad, "✗");
        let text = paint(Tone::Plain, &format!("{error}\n    Fix: {}", error.hint));
        terminal::print_raw_line(&format!("{mark} {part}: {text}"));
        self.first_error_code.get_or_insert(error.exit_code());
    }
}

async fn check_models(
    checklist: &mut Checklist,
    project: &Project,
    model_settings: &ModelSettings,
) {
    let server = match model_settings.connect(project.environment()).await {
        Ok(server) => server,
        Err(error) => return checklist.fail("server", &error),
    };
    checklist.pass(
        "server",
        &format!("{} at {}", server.kind().name(), server.address()),
    );

    let options = &model_settings.options;
    let mut models = Vec::new();
    if options.planner_model.is_some() {
        models.push(("planner", options.planner_model.clone()));
    }
    models.push(("model", options.model.clone()));
    for (part, name) in models {
        let spinner = terminal::spinner("loading the model");
        let result = try_model(&server, name, model_settings).await;
        spinner.finish_and_clear();
        checklist.report(part, result);
    }
}

/// Each of these parts needs the one before it, so the first failure ends the series.
fn check_sandbox_and_tests(
    checklist: &mut Checklist,
    project: &Project,
    settings: &ProjectSettings,
) {
    match choose_sandbox(settings, project.environment()) {
        Ok(sandbox) => checklist.pass("sandbox", &describe_sandbox(sandbox)),
        Err(error) => return checklist.fail("sandbox", &error),
    }
    match ralph_core::check_tools(project, settings) {
        Ok(tools) if tools.is_empty() => checklist.pass("tools", "none needed yet"),
        Ok(tools) => checklist.pass("tools", &tools.join(", ")),
        Err(error) => return checklist.fail("tools", &error),
    }
    let report = terminal::with_spinner("running the hooks and the tests", || {
        ralph_core::check_last_commit(project, settings)
    });
    checklist.report("last commit", report.and_then(judge_tests));
}

fn describe_sandbox(sandbox: Sandbox) -> String {
    let name = sandbox.backend.name();
    format!(
        "{name}; it blocked a trial write outside it{}",
        format_notes(sandbox.limitation)
    )
}

fn describe_intent(intent: Intent) -> String {
    let requirements = plural(intent.requirements.len(), "requirement");
    let examples = plural(intent.examples().count(), "example");
    format!("{requirements}, {examples}")
}

/// `None` if `ralph bench` has tried no model here.
fn describe_ranking(results: &BenchResults) -> Option<String> {
    let scores: Vec<String> = results
        .ranking()
        .iter()
        .map(|score| format!("{} solved {} of {}", score.name, score.solved, score.tasks))
        .collect();
    if scores.is_empty() {
        return None;
    }
    Some(scores.join("; "))
}

/// An error if a suite cannot run, or a test lacks what the sandbox withholds. Other failing tests are only listed.
fn judge_tests(report: FolderReport) -> Result<String> {
    let useless_tests = if report.unrunnable_suites.is_empty() {
        NotPassing::describe(&report.not_passing)
    } else {
        report.unrunnable_suites.clone()
    };
    let mut notes = report.warnings.clone();
    for tests in useless_tests {
        notes.push(format!(
            "these tests do not pass, so they cannot catch a regression: {tests}"
        ));
    }
    let counts = TestCounts::from_report(&report);
    let totals = if counts.ran == 0 {
        "no test ran in the sandbox".to_owned()
    } else {
        format!(
            "{} of {} pass in the sandbox",
            counts.passed,
            plural(counts.ran, "test")
        )
    };
    let finding = format!("{totals}{}{}", counts.skipped_clause(), format_notes(notes));

    let has_remedy = report
        .not_passing
        .iter()
        .any(|test| test.remedy().is_some());
    if has_remedy || !report.unrunnable_suites.is_empty() {
        return Err(Error::setup(
            finding,
            "Give the tests what they need in ralph.toml. Otherwise `ralph start` asks the model to find the settings.",
        ));
    }
    Ok(finding)
}

fn format_notes(notes: impl IntoIterator<Item = String>) -> String {
    notes
        .into_iter()
        .map(|note| format!("\n    Note: {}", note.replace('\n', "\n    ")))
        .collect()
}

/// Loads the model, has it answer and call a tool, and describes it. Without a `name`, the default model is tried.
async fn try_model(
    server: &Server,
    name: Option<String>,
    model_settings: &ModelSettings,
) -> Result<String> {
    let ModelSettings { settings, options } = model_settings;
    let name = match name {
        Some(name) => name,
        None => ralph_core::default_model(server, settings).await?,
    };
    let mut model = server.load_model(&name, options.context).await?;
    model.timeouts = Timeouts {
        outage: Duration::ZERO,
        ..settings.timeouts
    };
    send_trial_request(&mut model).await?;
    let tools = ralph_core::try_tools(&mut model).await?;

    let profile = model.profile();
    let budget = model.budget();
    let overflow = if profile.refuses_overflow {
        "The server refuses a prompt that is too long"
    } else {
        "The server may silently cut a long prompt, so Ralph counts the tokens itself"
    };
    let thinking = describe_thinking(profile.thinking, options.think, budget.thinking_room());
    let lines = [
        format!(
            "{} answers; context window {} tokens, from {}",
            profile.id,
            budget.window(),
            profile.window_source
        ),
        overflow.to_owned(),
        format!("Sampling: {}", model.describe_sampling()),
        format!("The model {thinking}"),
        format!("The model {tools}"),
    ];
    let notes = profile.warnings.iter().cloned().chain(model.advice().await);
    Ok(lines.join("\n    ") + &format_notes(notes))
}

async fn send_trial_request(model: &mut Model) -> Result<()> {
    let request = Request {
        messages: vec![Message::User("Count from 1 to 5.".to_owned())],
        min_answer_tokens: 16,
        max_answer_tokens: 32,
        seed: 1,
        ..Request::default()
    };
    match model
        .complete(&request, &mut (), &CancellationToken::new())
        .await
    {
        Ok(_) => Ok(()),
        // A reply that ran out of tokens still shows that the model answers.
        Err(failure)
            if matches!(
                failure.class,
                FailureClass::OutputCap | FailureClass::ThinkingSpent
            ) =>
        {
            Ok(())
        }
        Err(failure) => Err(failure.into()),
    }
}

/// Completes the sentence "The model ...".
fn describe_thinking(ability: Thinking, think_setting: Option<bool>, max_tokens: usize) -> String {
    let limit = format!("up to {max_tokens} tokens in a turn");
    match (ability, think_setting) {
        (Thinking::Never, _) => "does not think, according to the server".to_owned(),
        (Thinking::Always, _) => format!("always thinks, {limit}"),
        (_, Some(false)) => "does not think, because the setting `think` is false".to_owned(),
        (_, Some(true)) => {
            format!("thinks about every request, {limit}, because the setting `think` is true")
        }
        (Thinking::OnRequest, None) => format!("thinks while it plans, codes and tests, {limit}"),
        (Thinking::Unknown, None) => format!(
            "is asked to think while it plans, codes and tests, {limit}; the server does not say whether it can"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_think_counts_only_where_the_model_has_a_choice() {
        let table = [
            (Thinking::Never, Some(true), "does not think, according to"),
            (Thinking::Always, Some(false), "always thinks"),
            (Thinking::OnRequest, Some(false), "does not think, because"),
            (Thinking::Unknown, Some(true), "thinks about every request"),
            (Thinking::OnRequest, None, "thinks while it plans"),
            (Thinking::Unknown, None, "is asked to think"),
        ];
        for (ability, setting, start) in table {
            let words = describe_thinking(ability, setting, 100);
            assert!(words.starts_with(start), "{words}");
        }
    }

    #[test]
    fn a_suite_that_cannot_run_is_an_error() {
        let mut report = FolderReport {
            tests_passed: 2,
            ..FolderReport::default()
        };
        assert_eq!(
            judge_tests(report.clone()).unwrap(),
            "2 of 2 tests pass in the sandbox"
        );
        report.unrunnable_suites.push("npm test".to_owned());
        assert!(
            judge_tests(report)
                .unwrap_err()
                .message
                .ends_with("npm test")
        );
    }
}
