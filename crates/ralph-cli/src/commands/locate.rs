//! `ralph locate`.

use ralph_core::{Intent, Project, Result};
use serde_json::json;

use crate::terminal;

const LISTED: usize = 15;

pub(crate) fn run(project: &Project, as_json: bool) -> Result<u8> {
    let places = project.locate(&Intent::load(&project.intents)?);
    if as_json {
        terminal::line(&format!("{:#}", json!({ "places": places })));
    } else if places.is_empty() {
        terminal::say("No source file here shares a word with the intent.");
    } else {
        places.iter().take(LISTED).for_each(|place| {
            terminal::say(
                format!(
                    "{}  {}",
                    place.path,
                    place.name.as_deref().unwrap_or_default()
                )
                .trim_end(),
            )
        });
    }
    Ok(0)
}
