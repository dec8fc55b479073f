//! Preflight: all that is checked before the model is asked for anything.
//!
//! It continues an earlier run (`earlier_run.rs`) or makes a new one (`new_run.rs`). When every check has passed, the
//! run is saved and announced (`opening.rs`).

mod earlier_run;
mod new_run;
mod opening;

use std::rc::Rc;
use std::time::Instant;

use super::assembly::{LockedRun, OptionFiles, Startup, assemble, open_with_fsync};
use super::{Journal, Judge, Launch, ending, hand_edits, update};
use crate::agent::{Agent, Client, Models};
use crate::checks::{hooks, tools};
use crate::event::Events;
use crate::state::Lock;
use crate::stop::StopSignal;
use crate::workspace::{Branch, Identity, Workspace};
use crate::{Error, Event, Intent, Options, Project, Result, Run, Status, check_git, check_tools};
use opening::UncommittedFiles;

/// How preflight ends, if it does not fail.
pub(super) enum Outcome {
    Ready(Box<ReadyRun>),
    AlreadyFinished(Box<Run>),
}

/// The parts of a run that has passed preflight.
pub(super) struct ReadyRun {
    pub agent: Agent,
    pub judge: Judge,
    pub workspace: Workspace,
    pub journal: Journal,
    pub stop: StopSignal,
}

/// A run that has been chosen and locked, and whose parts are not built yet.
struct ChosenRun {
    locked: LockedRun,
    is_resumed: bool,
}

pub(super) fn begin(launch: Launch) -> Result<Outcome> {
    let max_time = launch.settings.max_time;
    let stop = StopSignal {
        cancel: launch.cancel,
        deadline: max_time.and_then(|time| Instant::now().checked_add(time)),
    };
    // Locks are files in the repository. A folder that has none yet is locked when the repository is made.
    let intent_lock = match launch.project.repository {
        Some(_) => Some(lock_intent(&launch.project)?),
        None => None,
    };
    let mut startup = Startup {
        state: launch.project.runs().state()?,
        project: launch.project,
        settings: launch.settings,
        events: Events::new(launch.observer),
        stop,
    };
    let mut intent = Intent::load(&startup.project.intents)?;

    let mut earlier = earlier_run::take_from_state(&mut startup, &intent)?;
    let mut flags = startup.settings.flags.clone();
    if let Some(earlier) = &earlier {
        flags = flags.or(earlier.run.input.options.clone());
    }
    // A disagreement that the user has settled is not the model's to reopen.
    if earlier
        .as_ref()
        .is_some_and(|it| it.run.results.acceptance.is_some())
    {
        startup.settings.retries_disagreements = false;
    }
    if !startup.settings.retries_disagreements
        && let Some(settled) = earlier
            .take_if(|it| earlier_run::is_settled(&startup.project, &it.run, &intent, &flags))
    {
        return report_as_finished(&startup, settled, flags);
    }

    // A resumed run begins with the intent as it was. An edit since then is handled like an edit during the run.
    if let Some(earlier) = &earlier
        && let Ok(stored) = startup.project.runs().intent_of(&earlier.run)
    {
        intent = stored;
    }
    startup.events.emit(Event::Intent(intent.summary()));
    let options = flags.clone().or(startup.settings.configured.clone());
    let files = OptionFiles::load(&mut startup, options.clone(), &intent)?;
    let project = &startup.project;
    let identity =
        Identity::from_git_settings(project.repository.as_deref(), &project.environment)?;
    require_usable_folder(&startup)?;
    let models = Models::open(
        &startup.settings,
        &options,
        launch.wake_server,
        &startup.stop,
        &startup.events,
    )?;

    // Nothing of the user's has changed up to here.
    let mut chosen = resume_or_create(&mut startup, intent_lock, earlier, &intent, &identity)?;
    chosen.locked.run.input.options = flags;
    let ready = make_ready(startup, chosen, files, intent, &identity, models)?;
    Ok(Outcome::Ready(Box::new(ready)))
}

/// Keeps a second process from working on the same intent.
fn lock_intent(project: &Project) -> Result<Lock> {
    project.store().lock(&project.runs().intent_lock())
}

/// Reports a run that has no work left (see `earlier_run::is_settled`), and merges it if the flags ask for that.
fn report_as_finished(startup: &Startup, settled: LockedRun, flags: Options) -> Result<Outcome> {
    let Startup {
        project,
        state,
        settings,
        events,
        ..
    } = startup;
    let LockedRun { mut run, lock } = settled;
    run.input.options = flags;
    events.note(format!(
        "This intent's run is already {}.",
        run.status.name()
    ));
    ending::merge_if_wanted(project, state, &mut run, settings, events);
    project.store().save_as_latest(&run, &lock)?;
    Ok(Outcome::AlreadyFinished(Box::new(run)))
}

/// The folder must be a repository that Ralph supports, or be fit to become one.
fn require_usable_folder(startup: &Startup) -> Result<()> {
    let project = &startup.project;
    if project.repository.is_some() {
        check_git(project)?;
        return Ok(());
    }
    let home = project.environment.home.canonicalize();
    if home.is_ok_and(|home| home.starts_with(&project.root)) {
        return Err(Error::setup(
            "Ralph will not make your home folder a git repository",
            "Move the intent into a folder of its own, and start there.",
        ));
    }
    // A missing tool should be found before the folder is made a repository.
    check_tools(project, &startup.settings.project)?;
    Ok(())
}

/// Opens or makes the repository. Returns the `earlier` run, or else a new one, holding the intent's lock too.
fn resume_or_create(
    startup: &mut Startup,
    intent_lock: Option<Lock>,
    earlier: Option<LockedRun>,
    intent: &Intent,
    identity: &Identity,
) -> Result<ChosenRun> {
    let intent_lock = match intent_lock {
        Some(lock) => lock,
        None => {
            let lock = lock_intent(&startup.project)?;
            new_run::make_repository(startup)?;
            lock
        }
    };
    let repository = Rc::new(open_with_fsync(&startup.project)?);
    startup.project.repository = Some(Rc::clone(&repository));
    identity.test_signing(&repository)?;

    let is_resumed = earlier.is_some();
    let mut locked = match earlier {
        Some(earlier) => earlier,
        None => new_run::create(&startup.project, &startup.state, intent, identity)?,
    };
    locked.lock = intent_lock.combined_with(locked.lock);
    if locked.run.git.worktree_ready {
        let branch = Branch::for_run(&repository, &locked.run);
        branch.relink_worktree()?;
        if branch.has_worktree() {
            branch.require_no_unfinished_operation()?;
        }
    }
    Ok(ChosenRun { locked, is_resumed })
}

/// Builds the run's parts, tries the project's tools and hooks with them, and opens the run.
fn make_ready(
    startup: Startup,
    chosen: ChosenRun,
    files: OptionFiles,
    intent: Intent,
    identity: &Identity,
    models: Models,
) -> Result<ReadyRun> {
    let ChosenRun {
        mut locked,
        is_resumed,
    } = chosen;
    let run = &mut locked.run;
    let was_behind = startup.project.work_of(run).is_behind()?;
    if was_behind {
        update::move_onto_checkout(&startup.project, run, identity, &startup.events)?;
    }
    mark_as_running(run, &intent, models.coder_window());
    let uncommitted = if is_resumed {
        None
    } else {
        UncommittedFiles::start_listing(&startup.project)?
    };

    let stop = startup.stop.clone();
    let (mut judge, mut workspace, mut journal) = assemble(startup, files, intent, locked)?;
    if was_behind {
        hand_edits::follow_new_tip(&mut judge, &mut workspace, &mut journal)?;
    }
    if journal.settings.retries_disagreements {
        journal.ledger.retry_readings();
    }
    let checker = &mut judge.checker;
    tools::require(checker, &workspace.head)?;
    hooks::require_working(
        checker,
        &workspace.identity,
        workspace.commit,
        &workspace.head,
    )?;
    let agent = create_agent(models, &journal, &stop)?;

    opening::save_and_start_log(&workspace, &mut journal)?;
    opening::announce(&journal, is_resumed);
    opening::warn_of_limits(&workspace, &journal, &judge.intent());
    if let Some(uncommitted) = uncommitted {
        uncommitted.warn(&journal)?;
    }
    Ok(ReadyRun {
        agent,
        judge,
        workspace,
        journal,
        stop,
    })
}

fn mark_as_running(run: &mut Run, intent: &Intent, context_window: usize) {
    run.take_up();
    run.status = Status::Running;
    run.pid = Some(std::process::id());
    run.reason = None;
    run.title = intent.title.clone();
    run.input.intent_texts = intent.files.clone();
    run.activity.context_window = context_window;
    run.git.is_behind = false;
}

fn create_agent(models: Models, journal: &Journal, stop: &StopSignal) -> Result<Agent> {
    let slots = models.shared_slots(&journal.project.environment.data)?;
    Ok(Agent::new(Client::new(
        models,
        journal.events.clone(),
        stop.clone(),
        journal.settings.timeouts.outage,
        Rc::clone(&journal.prompt_stats),
        slots,
    )))
}
