//! `ralph model list` and `ralph model pull`.

use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use ralph_core::{Options, Project, Result, Settings, one_line};
use ralph_model::{Kind, Memory, Server};

use crate::args::{ModelFlags, RunFlags};
use crate::{machine, settings, terminal};

/// The settings, and the options in effect, for a command that needs only a server and a model.
pub(crate) fn resolve(project: &Project, flags: ModelFlags) -> Result<(Settings, Options)> {
    let flags = RunFlags {
        server: flags.server.into_iter().collect(),
        model: flags.model,
        ..RunFlags::default()
    };
    let settings = settings::resolve(project, &flags)?;
    let options = settings.given.clone().or(settings.configured.clone());
    Ok((settings, options))
}

pub(crate) async fn connect(
    project: &Project,
    settings: &Settings,
    options: &Options,
) -> Result<Server> {
    let wake = |address: &_| {
        machine::wake_ollama(project.environment(), address)
            .then(|| terminal::say("Started Ollama, which will keep running."))
            .is_some()
    };
    ralph_core::connect(settings, options, &wake).await
}

pub(crate) fn list(project: &Project, server: Option<String>) -> Result<u8> {
    let (settings, options) = resolve(
        project,
        ModelFlags {
            server,
            model: None,
        },
    )?;
    machine::runtime()?.block_on(async {
        let server = connect(project, &settings, &options).await?;
        let (models, chosen) = (
            server.models().await?,
            ralph_core::default_model(&server, &settings).await.ok(),
        );
        terminal::say(&format!(
            "{} at {}{}",
            server.kind().name(),
            server.address(),
            if models.is_empty() {
                " has no model."
            } else {
                ":"
            }
        ));
        let width = models
            .iter()
            .map(|model| model.name.len())
            .max()
            .unwrap_or(0)
            .min(60);
        for model in &models {
            let fit = match server.window_that_fits(model).await {
                _ if model.is_cloud => "a cloud model; never used".to_owned(),
                Some(..2048) => "does not fit in memory".to_owned(),
                Some(window) => format!("fits, with a window of up to {window}"),
                None => "whether it fits is up to the server".to_owned(),
            };
            let size = model
                .bytes
                .map(|bytes| DecimalBytes(bytes).to_string())
                .unwrap_or_default();
            let mark = if chosen.as_ref() == Some(&model.name) {
                " (the default)"
            } else {
                ""
            };
            terminal::say(&format!(
                "  {:width$}  {size:>10}  {fit}{mark}",
                one_line(&model.name, 200)
            ));
        }
        let advice = Memory::of_this_machine().recommendation();
        if server.kind() == Kind::Ollama
            && server.address().is_loopback()
            && models.iter().all(|model| model.name != advice.name)
        {
            terminal::say(&format!(
                "For this machine's memory: `ralph model pull {}` ({})",
                advice.name,
                DecimalBytes(advice.bytes)
            ));
        }
        Ok(0)
    })
}

pub(crate) fn pull(project: &Project, server: Option<String>, name: &str) -> Result<u8> {
    let (settings, options) = resolve(
        project,
        ModelFlags {
            server,
            model: None,
        },
    )?;
    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}",
    )
    .unwrap_or_else(|_| ProgressStyle::default_bar());
    let (bar, mut last) = (ProgressBar::new(0).with_style(style), String::new());
    let mut show = |progress: ralph_model::PullProgress| {
        bar.set_length(progress.total);
        bar.set_position(progress.completed);
        bar.set_message(one_line(&progress.status, 30));
        let tenths = progress
            .completed
            .saturating_mul(10)
            .checked_div(progress.total)
            .map(|tenths| format!(" {}%", tenths.saturating_mul(10)))
            .unwrap_or_default();
        let line = format!("{}{tenths}", progress.status);
        if bar.is_hidden() && line != last {
            terminal::say(&line);
            last = line;
        }
    };
    let pulled = machine::runtime()?.block_on(async {
        Ok::<_, ralph_core::Error>(
            connect(project, &settings, &options)
                .await?
                .pull(name, &mut show)
                .await?,
        )
    });
    bar.finish_and_clear();
    pulled?;
    terminal::say(&format!(
        "{name} is ready. Use it with `ralph start --model {name}`."
    ));
    Ok(0)
}
