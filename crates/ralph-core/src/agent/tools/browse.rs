//! `browse`: opens a page of the candidate in a browser. It is offered where Playwright can run.

use ralph_guard::{Call, SedDialect};

use super::{CallError, Shell, Spec, Tool, Workbench, require};
use crate::code::{pages, start};

pub(super) struct Browse;

impl Tool for Browse {
    fn spec(&self) -> Spec {
        Spec {
            name: "browse",
            aliases: &["browser", "open_page"],
            description: "Open an HTML file or a localhost address, run `actions` (Playwright code on `page`), and show \
                          the page and its console. `start` is the command that starts a server",
            required: &[("url", "string")],
            optional: &[("actions", "string"), ("start", "string")],
        }
    }

    fn needs_browser(&self) -> bool {
        true
    }

    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let url = require(call.text_argument(&["url"]).or(call.path()), "url")?;
        if !pages::has_playwright(&workbench.tree) {
            return Err(format!(
                "First list {} in the devDependencies of package.json.",
                pages::PLAYWRIGHT_PACKAGE
            )
            .into());
        }
        let actions = call.text_argument(&["actions"]).unwrap_or_default();
        let start = call
            .text_argument(&["start"])
            .or_else(|| start::command(&workbench.tree));
        let script = pages::browse_script(&url, &actions, start.as_deref());
        let command = ralph_guard::approve(&script, SedDialect::NATIVE)
            .map_err(|refusal| refusal.to_string());
        let ran = shell
            .run(workbench, command, &format!("browse {url}"))?
            .map_err(|refusal| format!("It was not opened: {refusal}"))?;
        Ok(workbench.shorten_output(ran.output.trim_end()))
    }
}
