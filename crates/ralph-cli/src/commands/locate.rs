//! `ralph locate`: lists the places in the code that best match the intent.

use ralph_core::{Intent, Project, Result};
use serde_json::json;

use super::Format;
use crate::{exit_code, terminal};

const MAX_LISTED_PLACES: usize = 15;

pub(super) fn run(project: &Project, format: Format) -> Result<u8> {
    let intent = Intent::load(&project.intents)?;
    let places = ralph_core::locate(&project.folder, &intent.text());
    if format == Format::Json {
        terminal::print_json(&json!({ "places": places }));
    } else if places.is_empty() {
        terminal::say("No source file here shares a word with the intent.");
    } else {
        for place in places.iter().take(MAX_LISTED_PLACES) {
            let definition = place.name.as_deref().unwrap_or_default();
            terminal::say(format!("{}  {definition}", place.path).trim_end());
        }
    }
    Ok(exit_code::SUCCESS)
}
