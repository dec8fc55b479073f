//! `ralph start` and `ralph resume`.

use ralph_core::{Error, Project, Result};

use crate::args::RunFlags;
use crate::{daemon, settings};

pub(crate) fn start(project: Project, flags: RunFlags, as_daemon: bool) -> Result<u8> {
    if as_daemon {
        let settings = settings::resolve(&project, &flags);
        return daemon::serve(project, settings);
    }
    daemon::follow(&project, std::env::args_os().skip(1).collect(), flags.detach)
}

pub(crate) fn resume(project: &Project, flags: RunFlags, as_daemon: bool) -> Result<u8> {
    let unfinished = project.state()?.runs.into_iter().rfind(|run| !run.status.is_finished() && !run.cleaned);
    let run = unfinished
        .ok_or_else(|| Error::setup("there is no unfinished run to resume", "Begin one with `ralph start`."))?;
    start(project.of_run(&run), flags, as_daemon)
}
