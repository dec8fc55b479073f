//! How the interview talks to the user.

use ralph_core::Result;

/// The user's terminal. When the user presses Ctrl-C, a method fails with `ErrorKind::Stopped`.
pub trait Dialogue {
    fn say(&mut self, text: &str);

    fn heading(&mut self, text: &str);

    /// Asks for text. The input begins as `prefill`, which the user may edit. An empty input
    /// stands for `recommended`, or skips the question if nothing is recommended.
    fn ask(&mut self, question: &str, recommended: Option<&str>, prefill: &str) -> Result<Input>;

    /// Shows a menu, and returns the position of the choice.
    fn choose(&mut self, question: &str, choices: &[&str], default: usize) -> Result<usize>;

    /// Opens `text` in the user's editor. `None` if the user changed nothing.
    fn edit(&mut self, text: &str) -> Result<Option<String>>;
}

/// The user's response to a question.
pub enum Input {
    Text(String),
    /// Leave this question unanswered.
    Skip,
    /// Return to the question before.
    Back,
    /// Ask no more questions of this kind.
    Done,
}

/// Shows a menu in which each label stands for a value, and returns the chosen value.
pub(crate) fn choose_value<T: Copy + PartialEq>(
    dialogue: &mut dyn Dialogue,
    question: &str,
    menu: &[(&str, T)],
    default: T,
) -> Result<T> {
    let labels: Vec<&str> = menu.iter().map(|(label, _)| *label).collect();
    let default_position = menu.iter().position(|(_, value)| *value == default);
    let chosen = dialogue.choose(question, &labels, default_position.unwrap_or(0))?;
    Ok(menu.get(chosen).map_or(default, |(_, value)| *value))
}
