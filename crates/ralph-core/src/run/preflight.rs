//! All that is checked before any generation. Nothing of the user's changes until all of it has passed.

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use git2::{Oid, Repository};

use super::Judge;
use super::parts::{Extras, assemble, open_durably};
use super::{Journal, Launch, commit, ending, hand_edits};
use crate::agent::{Agent, Client, Models};
use crate::checks;
use crate::event::{Events, now};
use crate::intent::Labels;
use crate::state::Lock;
use crate::stop::StopSignal;
use crate::text::{plural, slug};
use crate::workspace::{self, Branch, Identity, Snapshot, Workspace};
use crate::{
    Error, Event, GitRecord, Intent, Options, Project, Result, Run, State, Status, UserInput,
};

const MOST_RUNS_OF_ONE_NAME: u32 = 1000;

pub(super) enum Begun {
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

pub(super) fn begin(launch: Launch) -> Result<Begun> {
    let Launch {
        mut project,
        mut settings,
        cancel,
        observer,
        wake_server,
    } = launch;
    let (events, stop) = (
        Events::new(observer),
        StopSignal {
            cancel,
            deadline: settings
                .max_time
                .and_then(|time| Instant::now().checked_add(time)),
        },
    );
    let lock = project
        .repository
        .as_ref()
        .map(|_| project.store().lock(&project.runs().intent_lock()))
        .transpose()?;
    let (mut state, intent) = (project.runs().state()?, Intent::load(&project.intents)?);
    let mut earlier = take_earlier_run(&project, &mut state, &intent, &settings.given)?;
    let run_lock = earlier
        .as_ref()
        .map(|run| project.store().lock_run(&run.feature))
        .transpose()?;
    let flags = settings.given.clone().or(earlier
        .as_ref()
        .map(|run| run.input.options.clone())
        .unwrap_or_default());
    if let Some(lock) = &run_lock
        && !settings.retries_disagreements
        && let Some(mut run) = earlier.take_if(|run| is_settled(&project, run, &intent, &flags))
    {
        run.input.options = flags;
        events.note(format!(
            "This intent's run is already {}.",
            run.status.name()
        ));
        ending::merge_if_wanted(&project, &state, &mut run, &settings, &events);
        project.store().save_as_latest(&run, lock)?;
        return Ok(Begun::AlreadyFinished(Box::new(run)));
    }
    let options = flags.clone().or(settings.configured.clone());
    // A resumed run begins with the intent as it was, so that an edit since then is taken as any other is.
    let intent = earlier
        .as_ref()
        .and_then(|run| project.runs().intent_of(run).ok())
        .unwrap_or(intent);
    events.emit(Event::Intent(intent.summary()));
    let extras = Extras::load(
        &project,
        &mut settings,
        options.clone(),
        &intent,
        events.clone(),
        stop.clone(),
    )?;
    let identity =
        Identity::from_git_settings(project.repository.as_deref(), &project.environment)?;
    let is_home = project
        .environment
        .home
        .canonicalize()
        .is_ok_and(|home| home.starts_with(&project.root));
    if project.repository.is_none() && is_home {
        return Err(Error::setup(
            "Ralph will not make your home folder a git repository",
            "Move the intent into a folder of its own, and start there.",
        ));
    }
    if project.repository.is_some() {
        crate::check_git(&project)?;
    } else {
        crate::check_tools(&project, &settings.project)?;
    }
    let models = Models::open(&settings, &options, wake_server, &stop, &events)?;

    let lock = lock.map_or_else(|| make_repository(&project, &mut state, &events), Ok)?;
    let repository = Rc::new(open_durably(&project)?);
    project.repository = Some(Rc::clone(&repository));
    identity.test_signing(&repository)?;
    let is_resumed = earlier.is_some();
    let (mut run, run_lock) = earlier
        .zip(run_lock)
        .map_or_else(|| new_run(&project, &state, &intent, &identity), Ok)?;
    let lock = lock.and(run_lock);
    let branch = Branch::for_run(&repository, &run);
    if run.git.worktree_ready && branch.relink_worktree().map(|()| branch.has_worktree())? {
        branch.require_no_unfinished_operation()?;
    }
    let is_updated = project.work_of(&run).is_behind()?;
    if is_updated {
        super::update::onto_the_checkout(&project, &mut run, &identity, &events)?;
    }
    run.git.is_behind = false;
    (run.status, run.pid, run.reason, run.input.options) =
        (Status::Running, Some(std::process::id()), None, flags);
    (
        run.input.intent_texts,
        run.title,
        run.activity.context_window,
    ) = (
        intent.file_texts().to_owned(),
        intent.title.clone(),
        models.window(),
    );
    // In a large project this takes as long as all the rest.
    let checkout = (!is_resumed && workspace::head_commit(&repository)?.is_some())
        .then(|| project.root.clone());
    let uncommitted = std::thread::spawn(move || {
        checkout.map_or(Ok(Vec::new()), |root| {
            workspace::uncommitted_paths(&Repository::open(root)?)
        })
    });
    let outage = settings.patience.outage;
    let (mut judge, mut workspace, mut journal) =
        assemble(project, settings, extras, intent, run, state, lock)?;
    if is_updated {
        hand_edits::follow_new_tip(&mut judge, &mut workspace, &mut journal)?;
    }
    if journal.settings.retries_disagreements {
        journal.ledger.retry_readings();
    }
    checks::tools::require(&mut judge.checker, &workspace.head)?;
    checks::hooks::require_working(
        &mut judge.checker,
        &workspace.identity,
        workspace.commit,
        &workspace.head,
    )?;
    let slots = models.slots(&journal.project.environment.data)?;
    let client = Client::new(
        models,
        events,
        stop.clone(),
        outage,
        Rc::clone(&journal.prompt_stats),
        slots,
    );
    let agent = Agent::new(client);
    open(&workspace, &mut journal, &judge.intent(), is_resumed)?;
    warn_of_uncommitted(workspace::join_thread(uncommitted)?, &journal);
    Ok(Begun::Ready(Box::new(ReadyRun {
        agent,
        judge,
        workspace,
        journal,
        stop,
    })))
}

fn open(
    workspace: &Workspace,
    journal: &mut Journal,
    intent: &Intent,
    resumed: bool,
) -> Result<()> {
    let log = journal.file("events.jsonl");
    log.parent()
        .map(std::fs::create_dir_all)
        .transpose()
        .map_err(Error::at_path(&log))?;
    journal
        .project
        .store()
        .save_as_latest(&journal.run, &journal.lock)?;
    journal.save()?;
    journal.events.log_to(&log)?;
    commit::recover(workspace, journal)?;
    let run = &journal.run;
    let sandbox = journal
        .settings
        .project
        .sandboxes
        .iter()
        .map(|backend| backend.name())
        .collect();
    journal.events.emit(Event::Started {
        feature: run.feature.clone(),
        branch: run.git.branch.clone(),
        worktree: run.git.worktree.clone(),
        sandbox,
        resumed,
    });
    if crate::code::pages::may_use_playwright(&workspace.head, intent)
        && let Some(lack) = journal.project.environment.lack_of_a_browser()
    {
        journal.events.warn(lack);
    }
    let (requirements, limit) = (intent.requirements.len(), journal.settings.max_iterations);
    if requirements > limit as usize {
        journal.events.warn(format!("there are {requirements} requirements and only {limit} iterations; raise --max-iterations, or resume when the run stops"));
    }
    Ok(())
}

fn warn_of_uncommitted(mut uncommitted: Vec<String>, journal: &Journal) {
    let run = &journal.run;
    let is_ralphs = |path: &Path| {
        journal
            .project
            .intents
            .iter()
            .chain(&run.input.options.holdout)
            .chain(&run.input.options.probe)
            .any(|own| own == path)
            || path.ends_with("ralph.toml")
    };
    uncommitted.retain(|path| !is_ralphs(&journal.project.root.join(path)));
    if !uncommitted.is_empty() {
        let names = uncommitted[..uncommitted.len().min(4)].join(", ");
        journal.events.warn(format!(
            "the run starts from your last commit, and does not see {} ({names})",
            plural(uncommitted.len(), "uncommitted file")
        ));
    }
}

/// A finished run, of which nothing more is asked, and whose verdicts are still of its branch.
fn is_settled(project: &Project, run: &Run, intent: &Intent, flags: &Options) -> bool {
    let has_moved = project.git().is_ok_and(|git| {
        Branch::for_run(git, run)
            .tip()
            .is_some_and(|tip| tip.to_string() != run.git.head)
    });
    let is_read_alike = || {
        project.runs().intent_of(run).is_ok_and(|read| {
            read.undecided.is_empty()
                || !project.run_file(run, Labels::FILE).exists()
                || read.requirements.iter().map(|one| &one.text).eq(run
                    .results
                    .requirements
                    .iter()
                    .map(|one| &one.text))
        })
    };
    run.status.is_finished()
        && !project.work_of(run).is_behind().unwrap_or(true)
        && run.input.intent_texts == intent.texts
        && (&flags.holdout, &flags.score) == (&run.input.options.holdout, &run.input.options.score)
        && (run.git.cleaned
            || !has_moved
                && !project.work_of(run).has_hand_edits()
                && project.store().inbox(&run.feature).is_empty()
                && is_read_alike())
}

/// Takes out of `state` the run that this start goes on with.
fn take_earlier_run(
    project: &Project,
    state: &mut State,
    intent: &Intent,
    given: &Options,
) -> Result<Option<Run>> {
    let is_meant = |run: &Run| {
        project
            .feature
            .as_ref()
            .is_none_or(|feature| *feature == run.feature)
    };
    let Some(position) = state.runs.iter().rposition(|run| {
        is_meant(run) && run.input.intents == project.intents && run.git.prefix == project.prefix()
    }) else {
        return Ok(None);
    };
    let run = &state.runs[position];
    let shares_work = run.title == intent.title
        || run.intent().is_ok_and(|old| {
            old.requirements
                .iter()
                .any(|requirement| intent.requirements.contains(requirement))
        });
    let goes_on = match () {
        () if run.status.is_finished()
            && !project.store().inbox(&run.feature).has_feedback()
            && project.work_of(run).was_undone()?
            && !project.work_of(run).has_hand_edits() =>
        {
            false
        }
        () if is_settled(
            project,
            run,
            intent,
            &given.clone().or(run.input.options.clone()),
        ) =>
        {
            !run.git.cleaned || run.git.merged
        }
        () if run.input.intent_texts == intent.texts
            || project.store().inbox(&run.feature).has_feedback() =>
        {
            !run.git.cleaned
        }
        () if run.status.is_finished() => {
            shares_work && project.work_of(run).has_unmerged_commits()?
        }
        () => shares_work && !run.git.cleaned,
    };
    let mut run = goes_on.then(|| state.runs.remove(position));
    // A run that has made nothing yet begins again from what the user has committed since.
    if let Some(run) = run.as_mut().filter(|run| {
        !run.status.is_finished()
            && run.git.base == run.git.head
            && !project.work_of(run).has_hand_edits()
    }) && Branch::for_run(project.git()?, run)
        .tip()
        .is_some_and(|tip| tip.to_string() == run.git.head)
        && let Some(now) = project
            .starting_point()?
            .map(|commit| commit.to_string())
            .filter(|now| *now != run.git.base)
        && (project.start.is_some()
            || !state.runs.iter().any(|below| {
                below.git.head == run.git.base
                    && below.git.head != below.git.base
                    && !below.git.merged
            }))
    {
        run.git.pending_from = Some(std::mem::replace(&mut run.git.head, now.clone()));
        run.git.base = now;
    }
    Ok(run)
}

fn make_repository(project: &Project, state: &mut State, events: &Events) -> Result<Lock> {
    let lock = project.store().lock(&project.runs().intent_lock())?;
    state.made_repository = true;
    project
        .store()
        .change(|stored| stored.made_repository = true)?;
    Repository::init(&project.root)?;
    events.note("This folder is now a git repository.");
    Ok(lock)
}

fn new_run(
    project: &Project,
    state: &State,
    intent: &Intent,
    identity: &Identity,
) -> Result<(Run, Lock)> {
    let repository = project.git()?;
    let base = project
        .starting_point()?
        .map_or_else(|| first_commit(project, state, identity), Ok)?
        .to_string();
    let name = Some(slug(&intent.title, "-", 5))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "work".to_owned());
    // Another run may be choosing the same name at this moment.
    let claim = |name: String| {
        let lock = project.store().lock_run(&name).ok()?;
        let is_free = project
            .runs()
            .state()
            .ok()?
            .runs
            .iter()
            .all(|run| run.feature != name)
            && repository
                .find_reference(&format!("refs/heads/ralph/{name}"))
                .is_err();
        is_free.then_some((name, lock))
    };
    let mut names = [name.clone()]
        .into_iter()
        .chain((2..MOST_RUNS_OF_ONE_NAME).map(|number| format!("{name}-{number}")));
    let (feature, lock) = names.find_map(claim).ok_or_else(|| {
        Error::setup(
            "no name for the run is free",
            "Give the intent another title.",
        )
    })?;
    if repository.find_reference("refs/heads/ralph").is_ok() {
        return Err(Error::setup(
            "a branch named `ralph` leaves no room for Ralph's own, which are named ralph/…",
            "Rename it: `git branch -m ralph another-name`.",
        ));
    }
    let run = Run {
        git: GitRecord {
            branch: format!("ralph/{feature}"),
            worktree: project.run_folder(&feature).join("worktree"),
            prefix: project.prefix(),
            head: base.clone(),
            base,
            ..GitRecord::default()
        },
        input: UserInput {
            intents: project.intents.clone(),
            ..UserInput::default()
        },
        feature,
        started: now(),
        ..Run::default()
    };
    Ok((run, lock))
}

/// The folder's files as a root commit. In a repository that the user made, only the run's branch has it until a merge.
fn first_commit(project: &Project, state: &State, identity: &Identity) -> Result<Oid> {
    let repository = project.git()?;
    let tree = Snapshot::from_folder(repository, &project.root, "", &|_| false)?;
    let commit = identity.commit(repository, tree.id(), &[], "Add the folder's files\n")?;
    if state.made_repository {
        let mut index = repository.index()?;
        index.read_tree(&repository.find_tree(tree.id())?)?;
        index.write()?;
        repository.reference(
            repository
                .find_reference("HEAD")?
                .symbolic_target()?
                .unwrap_or("HEAD"),
            commit,
            true,
            "ralph",
        )?;
    }
    Ok(commit)
}
