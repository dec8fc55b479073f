//! `ralph report`.

use ralph_core::{Project, Result, printable};

use crate::args::ReportArgs;
use crate::{exit_code, page, report, terminal};

pub(super) fn report_one(project: &Project, args: &ReportArgs) -> Result<u8> {
    let run = project.runs().latest()?;
    if args.markdown {
        terminal::print_raw(&printable(&report::pull_request_text(project, &run)));
    } else if args.title {
        terminal::say(&project.runs().title_of(&run));
    } else {
        let path = page::save_run(project, &run, args.output.clone())?;
        terminal::say(&path.display().to_string());
    }
    Ok(exit_code::SUCCESS)
}

pub(super) fn report_all(project: &Project, args: &ReportArgs) -> Result<u8> {
    let path = page::save_overview(project, args.output.clone())?;
    terminal::say(&path.display().to_string());
    Ok(exit_code::SUCCESS)
}
