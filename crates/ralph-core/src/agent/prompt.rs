//! Builds the text of a prompt, from the templates in `prompts/`.

use std::sync::LazyLock;

use crate::{Error, Result};

/// Pairs each name with the text of `prompts/NAME.j2`.
macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("prompts/", $name, ".j2")))),*] };
}

const TEMPLATES: &[(&str, &str)] = &templates![
    "arbiter",
    "command",
    "disagreement",
    "discussion",
    "fenced",
    "label",
    "look",
    "message",
    "old_tests",
    "plan",
    "review",
    "second_reading",
    "set_up",
    "side_effects",
    "step",
    "step_task",
    "transcript"
];

/// What the model is shown, and then what it is asked.
#[derive(Debug, Clone, Default)]
pub(crate) struct Prompt {
    /// The parts that change least come first, so that they stay in the server's cache.
    pub shown: Vec<String>,
    pub task: String,
}

impl Prompt {
    pub(crate) fn new(
        shown: Vec<String>,
        template: &str,
        values: minijinja::Value,
    ) -> Result<Self> {
        Ok(Self {
            shown,
            task: render(template, values)?,
        })
    }

    pub(crate) fn text(&self) -> String {
        let parts = self
            .shown
            .iter()
            .chain([&self.task])
            .map(|part| part.trim_end())
            .filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n\n")
    }
}

/// Fills the template `name` with `values`.
pub(crate) fn render(name: &str, values: minijinja::Value) -> Result<String> {
    static ENGINE: LazyLock<minijinja::Environment> = LazyLock::new(|| {
        let mut engine = minijinja::Environment::new();
        engine.set_trim_blocks(true);
        // A template is rendered to measure its size before all of its values are known.
        engine.set_undefined_behavior(minijinja::UndefinedBehavior::Chainable);
        for (name, source) in TEMPLATES {
            engine.add_template(name, source).expect("a valid template");
        }
        engine
    });
    let rendered = ENGINE
        .get_template(name)
        .and_then(|template| template.render(values));
    rendered
        .map(|prompt| prompt.trim().to_owned())
        .map_err(|error| {
            Error::setup(
                format!("the {name} prompt could not be made: {error}"),
                "This is a fault in Ralph; please report it.",
            )
        })
}
