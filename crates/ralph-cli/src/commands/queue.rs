//! `ralph queue`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ralph_core::{Error, ErrorKind, Intent, Project, Result, Run, SavedIntent, Status};

use crate::args::{QueueCommand, RunFlags};
use crate::daemon::{self, AfterStart, Role};
use crate::queue::{self, Entry, Outcome, Queue};
use crate::{exit_code, machine, page, settings, stdin, terminal, view};

const HOW_TO_ADD: &str = "Add to it with `ralph queue add INTENT...`.";
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// `queue start` runs as three kinds of process: the foreground, the supervisor, and a worker for each run.
pub(super) fn run(
    project: &Project,
    command: QueueCommand,
    role: Role,
    turn_json: Option<&str>,
) -> Result<u8> {
    match command {
        QueueCommand::Add { intents } => add(project, &intents)?,
        QueueCommand::Remove { intents } => remove(project, &intents)?,
        QueueCommand::List => {}
        QueueCommand::Start(args) => {
            return match (turn_json, role) {
                (Some(turn_json), _) => queue::take_turn(project, args.flags, turn_json),
                (None, Role::Daemon) => queue::supervise(project, &args),
                (None, Role::Foreground) => start(project, &args.flags),
            };
        }
    }
    print_list(project)?;
    Ok(exit_code::SUCCESS)
}

/// Queues each intent that can be used, and reports the others while the user is present to mend them.
fn add(project: &Project, intents: &[PathBuf]) -> Result<()> {
    super::welcome::refuse_a_sentence(intents)?;
    let mut new_entries = Vec::new();
    let mut faults = Vec::new();
    for intent in expand_dash(project, intents) {
        match intent.and_then(|intent| checked_entry(project, &intent)) {
            Ok(entry) => new_entries.push(entry),
            Err(error) if error.kind == ErrorKind::NothingToDo => {
                terminal::say_on_stderr(&format!("Not queued: {error}"));
            }
            Err(error) => faults.push(error),
        }
    }
    // With nothing to queue, the last fault is the command's own error.
    let fatal = if new_entries.is_empty() {
        faults.pop()
    } else {
        None
    };
    for fault in faults {
        terminal::say_on_stderr(&format!("Not queued: {fault}\n  {}", fault.hint));
    }
    if let Some(error) = fatal {
        return Err(error);
    }
    if new_entries.is_empty() {
        terminal::say("There is no open issue or task to add.");
    }
    store(project, new_entries)
}

/// `intents`, with the items of standard input in place of `-`.
fn expand_dash(project: &Project, intents: &[PathBuf]) -> Vec<Result<SavedIntent>> {
    let mut paths = Vec::new();
    for path in intents {
        if stdin::is_dash(path) {
            paths.extend(stdin::save_intents(project).unwrap_or_else(|error| vec![Err(error)]));
        } else {
            paths.push(Ok(SavedIntent {
                path: path.clone(),
                run_without_news: None,
            }));
        }
    }
    paths
}

fn checked_entry(project: &Project, intent: &SavedIntent) -> Result<Entry> {
    Intent::load(std::slice::from_ref(&intent.path))?;
    let mut entry = new_entry(project, &intent.path)?;
    if let Some(run) = &intent.run_without_news {
        entry.outcome = Some(Outcome::of_run(run));
        entry.has_no_news = true;
    }
    Ok(entry)
}

/// A queue that ran to its end is replaced, even by nothing. Otherwise `queue start` would repeat the last night.
fn store(project: &Project, new_entries: Vec<Entry>) -> Result<()> {
    let queue = Queue::for_project(project);
    queue.update(|entries| {
        let is_queue_finished =
            queue.supervisor_pid().is_none() && entries.iter().all(Entry::has_ended);
        if is_queue_finished {
            entries.clear();
        }
        for new in new_entries {
            match entries.iter_mut().find(|old| old.intent == new.intent) {
                Some(old) => *old = new,
                None => entries.push(new),
            }
        }
        Ok(())
    })
}

fn new_entry(project: &Project, intent: &Path) -> Result<Entry> {
    let opened = Project::open(project.environment().clone(), &[intent.to_owned()])?;
    Ok(Entry {
        intent: relative_if_inside(&opened.intents[0], project.root()),
        folder: relative_if_inside(&opened.folder, project.root()),
        outcome: None,
        has_no_news: false,
    })
}

fn relative_if_inside(path: &Path, folder: &Path) -> PathBuf {
    path.strip_prefix(folder).unwrap_or(path).to_owned()
}

/// Each of `names` is an intent's path, or its number in the list.
fn remove(project: &Project, names: &[PathBuf]) -> Result<()> {
    Queue::for_project(project).update(|entries| {
        let mut unwanted = Vec::new();
        for name in names {
            let intent = new_entry(project, name)?.intent;
            let by_path = entries.iter().find(|entry| entry.intent == intent);
            let Some(entry) = by_path.or_else(|| find_by_number(entries, name)) else {
                return Err(Error::setup(
                    format!("{} is not in the queue", name.display()),
                    "`ralph queue list` shows the queue.",
                ));
            };
            unwanted.push(entry.intent.clone());
        }
        entries.retain(|entry| !unwanted.contains(&entry.intent));
        Ok(())
    })
}

/// The list counts from 1.
fn find_by_number<'a>(entries: &'a [Entry], name: &Path) -> Option<&'a Entry> {
    let number: usize = name.to_str()?.parse().ok()?;
    entries.get(number.checked_sub(1)?)
}

fn print_list(project: &Project) -> Result<()> {
    let entries = Queue::for_project(project).entries()?;
    let runs = project.runs().all()?;
    if entries.is_empty() {
        terminal::say(&format!("The queue is empty. {HOW_TO_ADD}"));
    }
    for (number, entry) in (1..).zip(&entries) {
        let name = relative_if_inside(&entry.intent, &project.pasted_folder());
        let news = if entry.has_no_news { "no news; " } else { "" };
        let status = describe_entry(project, entry, &runs);
        terminal::say(&format!("{number}. {}  {news}{status}", name.display()));
    }
    Ok(())
}

fn describe_entry(project: &Project, entry: &Entry, runs: &[Run]) -> String {
    let Some(outcome) = &entry.outcome else {
        let intents = [project.root().join(&entry.intent)];
        let is_running = runs
            .iter()
            .any(|run| run.status == Status::Running && run.input.intents == intents);
        return if is_running { "running" } else { "waiting" }.to_owned();
    };
    // The run's own record is newer than the outcome if the user has resumed or revised the run since.
    match runs
        .iter()
        .find(|run| entry.run_name() == Some(&run.feature))
    {
        Some(run) => format!("{} (--run {})", view::status_line(run), run.feature),
        None => format!("{}: {}", outcome.status.name(), outcome.note),
    }
}

/// Starts the supervisor and shows its events, or waits for one that is at work already.
fn start(project: &Project, flags: &RunFlags) -> Result<u8> {
    // A faulty setting is reported here, since the supervisor has no terminal.
    settings::resolve(project, flags)?;
    let queue = Queue::for_project(project);
    if let Some(pid) = queue.supervisor_pid() {
        terminal::say("The queue is running already. Follow its current run with `ralph logs -f`.");
        if flags.detach {
            return Ok(exit_code::SUCCESS);
        }
        while queue.supervisor_pid() == Some(pid) {
            std::thread::sleep(POLL_INTERVAL);
        }
    } else {
        prepare_entries(&queue)?;
        let after_start = if flags.detach {
            AfterStart::DetachFromQueue
        } else {
            AfterStart::Follow
        };
        let end = daemon::start_and_show_events(project, machine::own_arguments(), after_start)?;
        if end.is_none() {
            return Ok(exit_code::SUCCESS);
        }
    }
    print_results(project, &queue.entries()?)
}

/// A queue that was stopped continues where it was. One that ran to its end starts over, apart from issues without news.
fn prepare_entries(queue: &Queue) -> Result<()> {
    if queue.entries()?.is_empty() {
        return Err(Error::setup("the queue is empty", HOW_TO_ADD));
    }
    queue.update(|entries| {
        if entries.iter().all(Entry::has_ended) {
            for entry in entries.iter_mut().filter(|entry| !entry.has_no_news) {
                entry.outcome = None;
            }
        }
        Ok(())
    })
}

/// Returns the exit code of the whole queue.
fn print_results(project: &Project, entries: &[Entry]) -> Result<u8> {
    terminal::say(&format!("\nThe queue: {}", queue::count_done(entries)));
    // A run may have made the folder a repository, so the project is opened again.
    let reopened = Project::open(project.environment().clone(), &[])?;
    print_list(&reopened)?;
    let page = page::save_overview(&reopened, None)?;
    terminal::say(&format!(
        "Review the runs with `ralph ui`, or in this report: {}",
        page.display()
    ));
    if !entries.iter().all(Entry::has_ended) {
        terminal::say("Continue with `ralph queue start`.");
        return Ok(exit_code::STOPPED);
    }
    Ok(exit_code::success_if(entries.iter().all(Entry::is_done)))
}
