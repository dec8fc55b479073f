//! `ralph trust`.

use ralph_core::{Project, Result};

use crate::settings::trust;
use crate::{exit_code, terminal};

pub(super) fn run(project: &Project) -> Result<u8> {
    let grants = trust::allow_requested(project)?;
    if grants.is_empty() {
        terminal::say("This project asks for nothing that needs your trust.");
        return Ok(exit_code::SUCCESS);
    }
    let file = trust::settings_file_name(project);
    terminal::say(&format!("Allowed for {file}, until a value changes:"));
    for (name, value) in &grants {
        terminal::say(&format!(
            "  {name} = {value}  ({})",
            trust::explain_grant(name)
        ));
    }
    Ok(exit_code::SUCCESS)
}
