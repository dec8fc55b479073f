//! `ralph steer`.

use ralph_core::{Project, Result, Status};

use crate::{exit_code, terminal};

pub(super) fn run(project: &Project, hint: &str) -> Result<u8> {
    let run = ralph_core::steer(project, hint)?;
    if run.status == Status::Running {
        terminal::say("The model will get your hint in its next attempt.");
    } else {
        terminal::say("Saved. The model will get your hint after `ralph resume`.");
    }
    Ok(exit_code::SUCCESS)
}
