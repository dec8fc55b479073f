//! `ralph model list` and `ralph model pull`.

use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use ralph_core::{Project, Result, Settings, one_line};
use ralph_model::{Memory, PullProgress, Server, ServerKind};

use crate::args::{ModelCommand, ModelFlags};
use crate::model_server::ModelSettings;
use crate::{exit_code, machine, terminal};

const MAX_NAME_WIDTH: usize = 60;
/// A model that leaves memory for fewer tokens than this counts as not fitting.
const SMALLEST_WINDOW: usize = 2048;

pub(super) fn run(project: &Project, server: Option<String>, command: ModelCommand) -> Result<u8> {
    let flags = ModelFlags {
        server,
        model: None,
    };
    let model_settings = ModelSettings::resolve(project, &flags)?;
    machine::async_runtime()?.block_on(async {
        let server = model_settings.connect(project.environment()).await?;
        match command {
            ModelCommand::List => list(&server, &model_settings.settings).await,
            ModelCommand::Pull { name } => pull(&server, &name).await,
        }
    })?;
    Ok(exit_code::SUCCESS)
}

async fn list(server: &Server, settings: &Settings) -> Result<()> {
    let models = server.list_models().await?;
    let default_model = ralph_core::default_model(server, settings).await.ok();
    let heading = format!("{} at {}", server.kind().name(), server.address());
    if models.is_empty() {
        terminal::say(&format!("{heading} has no model."));
    } else {
        terminal::say(&format!("{heading}:"));
    }

    let longest_name = models.iter().map(|model| model.name.len()).max();
    let name_width = longest_name.unwrap_or(0).min(MAX_NAME_WIDTH);
    for model in &models {
        let mut remark = if model.is_cloud {
            "a cloud model; never used".to_owned()
        } else {
            describe_fit(server.window_that_fits(model).await)
        };
        if default_model.as_ref() == Some(&model.name) {
            remark += " (the default)";
        }
        let name = one_line(&model.name, 200);
        let size = model
            .bytes
            .map(|bytes| DecimalBytes(bytes).to_string())
            .unwrap_or_default();
        terminal::say(&format!("  {name:name_width$}  {size:>10}  {remark}"));
    }

    let recommended = Memory::of_this_machine().recommendation();
    let is_local_ollama = server.kind() == ServerKind::Ollama && server.address().is_loopback();
    if is_local_ollama && models.iter().all(|model| model.name != recommended.name) {
        terminal::say(&format!(
            "Recommended for this machine's memory: `ralph model pull {}` ({})",
            recommended.name,
            DecimalBytes(recommended.bytes)
        ));
    }
    Ok(())
}

/// `window` is the largest context window that fits in memory beside the model, if that is known.
fn describe_fit(window: Option<usize>) -> String {
    match window {
        Some(..SMALLEST_WINDOW) => "does not fit in memory".to_owned(),
        Some(window) => format!("fits, with a context window of up to {window} tokens"),
        None => "Ralph cannot tell whether it fits in memory".to_owned(),
    }
}

async fn pull(server: &Server, name: &str) -> Result<()> {
    let template = "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}";
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let mut display = PullDisplay {
        bar: ProgressBar::new(0).with_style(style),
        last_line: String::new(),
    };
    let result = server
        .pull(name, &mut |progress| display.show(&progress))
        .await;
    display.bar.finish_and_clear();
    result?;
    terminal::say(&format!(
        "{name} is ready. Use it with `ralph start --model {name}`."
    ));
    Ok(())
}

/// Shows a download as a bar. Without a terminal, it prints a line for each 10%.
struct PullDisplay {
    bar: ProgressBar,
    last_line: String,
}

impl PullDisplay {
    fn show(&mut self, progress: &PullProgress) {
        self.bar.set_length(progress.total);
        self.bar.set_position(progress.completed);
        self.bar.set_message(one_line(&progress.status, 30));
        let line = progress_line(progress);
        if self.bar.is_hidden() && line != self.last_line {
            terminal::say(&line);
            self.last_line = line;
        }
    }
}

fn progress_line(progress: &PullProgress) -> String {
    match progress
        .completed
        .saturating_mul(10)
        .checked_div(progress.total)
    {
        Some(tenths) => format!("{} {}%", progress.status, tenths.saturating_mul(10)),
        None => progress.status.clone(),
    }
}
