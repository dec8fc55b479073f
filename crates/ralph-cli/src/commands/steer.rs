//! `ralph steer`.

use ralph_core::{Project, Result, Status};

use crate::{exit_code, terminal, view};

pub(super) fn run(project: &Project, hint: &str) -> Result<u8> {
    let run = ralph_core::steer(project, hint)?;
    if run.status == Status::Running {
        terminal::say("The model will get your hint in its next attempt.");
    } else {
        let text = "Saved. The model will get your hint after `ralph resume`.";
        terminal::say(&view::aim_hints(project, &run.feature, text));
    }
    Ok(exit_code::SUCCESS)
}
