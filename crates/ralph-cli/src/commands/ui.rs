//! `ralph ui`.

use ralph_core::{Project, Result};

use crate::args::UiArgs;
use crate::ui::{Claim, Server};
use crate::{exit_code, machine, terminal};

pub(super) fn run(project: &Project, args: &UiArgs) -> Result<u8> {
    let claimed = match Claim::for_project(project)? {
        Claim::Won(claimed) => claimed,
        Claim::ServedElsewhere(address) => {
            terminal::say(&address.url());
            terminal::say_on_stderr("Another `ralph ui` serves this repository's page already.");
            return Ok(exit_code::SUCCESS);
        }
    };
    terminal::say(&claimed.address.url());
    terminal::say_on_stderr(
        "Whoever has this address can steer your runs. Ctrl-C closes the page, and stops no run.",
    );
    let mut server = Server::new(
        project,
        claimed.address.clone(),
        args.model_flags.to_arguments(),
    )?;
    if !args.no_open {
        machine::open_in_browser(&server.one_time_url()?);
    }
    server.serve(&claimed.listener)?;
    Ok(exit_code::SUCCESS)
}
