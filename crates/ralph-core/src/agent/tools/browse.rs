//! `browse`: a page of the candidate, as a person would meet it. It is offered where Playwright is.

use ralph_guard::{Call, SedDialect};

use super::{Fault, Shell, Spec, Tool, Workbench, need};
use crate::code::{pages, start};

pub(super) const NAME: &str = "browse";

pub(super) struct Browse;

impl Tool for Browse {
    fn spec(&self) -> Spec {
        Spec {
            name: NAME,
            other_names: &["browser", "open_page"],
            description: "Open an HTML file or a localhost address, run `actions` (Playwright code on `page`), and show \
                          the page and its console. `start` is the command that starts a server",
            required: &[("url", "string")],
            optional: &[("actions", "string"), ("start", "string")],
        }
    }

    fn call(
        &self,
        call: &Call,
        bench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, Fault> {
        let url = need(call.text_argument(&["url"]).or(call.path()), "url")?;
        if !pages::has_playwright(&bench.tree) {
            return Err(format!(
                "First list {} in the devDependencies of package.json.",
                pages::PLAYWRIGHT_PACKAGE
            )
            .into());
        }
        let actions = call.text_argument(&["actions"]).unwrap_or_default();
        let start = call
            .text_argument(&["start"])
            .or_else(|| start::command(&bench.tree));
        let script = pages::browse_script(&url, &actions, start.as_deref());
        let command = ralph_guard::approve(&script, SedDialect::NATIVE)
            .map_err(|refusal| refusal.to_string());
        let ran = shell
            .run(bench, command, &format!("browse {url}"))?
            .map_err(|refusal| format!("It was not opened: {refusal}"))?;
        Ok(bench.shortened(ran.output.trim_end()))
    }
}
