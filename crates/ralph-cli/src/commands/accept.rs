//! `ralph accept`.

use ralph_core::{Project, Result};

use crate::{exit_code, terminal, view};

pub(super) fn run(project: &Project, numbers: &[usize]) -> Result<u8> {
    let run = ralph_core::accept(project, numbers)?;
    terminal::print_raw_line(&view::run_summary(project, &run));
    Ok(exit_code::SUCCESS)
}
