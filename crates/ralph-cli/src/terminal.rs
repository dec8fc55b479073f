//! The only place that writes to the terminal. A closed pipe is not an error, and outside text stays text.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use console::{Style, style};
use indicatif::{ProgressBar, ProgressStyle};
use ralph_core::printable;

/// For text that is already safe: Ralph's own, or from [`paint`].
pub(crate) fn write(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

pub(crate) fn line(text: &str) {
    write(&format!("{text}\n"));
}

pub(crate) fn say(text: &str) {
    line(&printable(text));
}

#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Plain,
    Good,
    Bad,
    Warn,
    Strong,
    Faint,
}

pub(crate) fn paint(tone: Tone, text: &str) -> String {
    let style = match tone {
        Tone::Plain => Style::new(),
        Tone::Good => Style::new().green(),
        Tone::Bad => Style::new().red(),
        Tone::Warn => Style::new().yellow(),
        Tone::Strong => Style::new().bold(),
        Tone::Faint => Style::new().dim(),
    };
    style.apply_to(printable(text)).to_string()
}

pub(crate) fn indented(text: &str, depth: usize) -> String {
    text.trim_end()
        .lines()
        .map(|line| format!("{:depth$}{line}", ""))
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn error(message: &str, hint: &str) {
    let _ = writeln!(
        std::io::stderr(),
        "{} {}\n{}",
        style("error:").red().for_stderr(),
        printable(message),
        printable(hint)
    );
}

pub(crate) fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// An impatient Enter must not answer a question that nobody has seen.
pub(crate) fn forget_typed_keys() {
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// Draws nothing unless both outputs are a terminal.
pub(crate) fn spinner(message: &str) -> ProgressBar {
    if !std::io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(150));
    spinner
}

/// For example "1h 5m" or "12s".
pub(crate) fn span(millis: u64) -> String {
    match millis / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// On standard error, which leaves standard output to the result.
pub(crate) fn progress(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", ralph_core::printable(text));
}
