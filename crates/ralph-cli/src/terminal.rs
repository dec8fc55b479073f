//! Writes to the terminal.
//!
//! Text from a model or a project may hold escape codes, so it must pass through [`say`] or [`paint`], which make it
//! safe. Write errors are ignored, since a closed pipe, as in `ralph diff | head`, is normal.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use console::{Style, style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ralph_core::printable;

/// Prints any text as a line, with its escape codes made safe.
pub(crate) fn say(text: &str) {
    print_raw_line(&printable(text));
}

/// Like [`say`], in a colour.
pub(crate) fn say_in(tone: Tone, text: &str) {
    print_raw_line(&paint(tone, text));
}

/// Like [`say`], for text that must not mix with a command's result on standard output.
pub(crate) fn say_on_stderr(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// Prints text unchanged. It must be safe already: Ralph's own, JSON, or from [`paint`].
pub(crate) fn print_raw(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

/// Like [`print_raw`], with a line end.
pub(crate) fn print_raw_line(text: &str) {
    print_raw(&format!("{text}\n"));
}

pub(crate) fn print_json(value: &serde_json::Value) {
    print_raw_line(&format!("{value:#}"));
}

pub(crate) fn print_error(message: &str, hint: &str) {
    let _ = writeln!(
        std::io::stderr(),
        "{} {}\n{}",
        style("error:").red().for_stderr(),
        printable(message),
        printable(hint)
    );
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

/// Makes `text` safe to print, and colours it if the terminal shows colours.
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

pub(crate) fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

#[derive(Clone, Copy)]
pub(crate) struct ScreenSize {
    pub rows: usize,
    pub columns: usize,
}

/// Outside a terminal, the screen has the usual 24 rows, and no line is too long for it.
pub(crate) fn screen_size() -> ScreenSize {
    let (rows, columns) = console::Term::stdout()
        .size_checked()
        .unwrap_or((24, u16::MAX));
    ScreenSize {
        rows: rows.into(),
        columns: columns.into(),
    }
}

/// Asks a yes-or-no question. Any answer but yes counts as no.
pub(crate) fn confirm(question: &str) -> bool {
    dialoguer::Confirm::new()
        .with_prompt(printable(question))
        .default(false)
        .interact()
        .unwrap_or(false)
}

/// An Enter that was pressed during a wait must not answer the next question.
pub(crate) fn discard_typed_keys() {
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// Draws nothing unless standard output and standard error are both a terminal.
pub(crate) fn spinner(message: &str) -> ProgressBar {
    if !std::io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(150));
    spinner
}

/// Shows a spinner while `work` runs.
pub(crate) fn with_spinner<T>(message: &str, work: impl FnOnce() -> T) -> T {
    let spinner = spinner(message);
    let result = work();
    spinner.finish_and_clear();
    result
}
