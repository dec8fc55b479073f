//! `ralph queue`.

use std::path::PathBuf;

use ralph_core::{Error, Intent, Project, Result, Status};

use crate::args::QueueCommand;
use crate::queue_file::{Entry, Queue};
use crate::{daemon, input, night, settings, terminal};

pub(crate) fn run(
    project: &Project,
    command: QueueCommand,
    as_daemon: bool,
    turn: Option<night::Turn>,
) -> Result<u8> {
    match (command, turn) {
        (QueueCommand::Add { intents }, _) => add(project, &intents),
        (QueueCommand::List, _) => list(project),
        (QueueCommand::Remove { intents }, _) => remove(project, &intents),
        (QueueCommand::Start { flags, .. }, Some(turn)) => night::take_turn(project, *flags, turn),
        (QueueCommand::Start { flags, stack, jobs }, None) if as_daemon => {
            night::supervise(project, &flags, stack, jobs.into())
        }
        (QueueCommand::Start { flags, .. }, None) => {
            settings::resolve(project, &flags).and_then(|_| start(project, flags.detach))
        }
    }
}

fn entry_for(project: &Project, path: &PathBuf) -> Result<Entry> {
    let own = Project::open(project.environment().clone(), std::slice::from_ref(path))?;
    let inside = |path: &PathBuf| path.strip_prefix(project.root()).unwrap_or(path).to_owned();
    Ok(Entry {
        intent: inside(&own.intents[0]),
        folder: inside(&own.folder),
        outcome: None,
    })
}

fn add(project: &Project, intents: &[PathBuf]) -> Result<u8> {
    let (queue, mut new) = (Queue::of(project), Vec::new());
    let mut paths = Vec::new();
    for path in intents {
        paths.extend(if input::is_dash(path) {
            input::save(project)?
        } else {
            vec![path.clone()]
        });
    }
    for path in &paths {
        // A fault is better found now than at three in the morning.
        Intent::load(std::slice::from_ref(path))?;
        new.push(entry_for(project, path)?);
    }
    queue.change(|entries| {
        if queue.holder().is_none() && entries.iter().all(|entry| entry.outcome.is_some()) {
            entries.clear();
        }
        for entry in new {
            match entries
                .iter_mut()
                .find(|known| known.intent == entry.intent)
            {
                Some(known) => *known = entry,
                None => entries.push(entry),
            }
        }
        Ok(())
    })?;
    list(project)
}

fn remove(project: &Project, names: &[PathBuf]) -> Result<u8> {
    Queue::of(project).change(|entries| {
        let mut unwanted = Vec::new();
        for name in names {
            let (path, number) = (
                entry_for(project, name)?.intent,
                name.to_string_lossy().parse::<usize>().ok(),
            );
            let found = entries
                .iter()
                .find(|entry| entry.intent == path)
                .or(number.and_then(|number| entries.get(number.wrapping_sub(1))));
            let missing = || {
                Error::setup(
                    format!("{} is not in the queue", name.display()),
                    "`ralph queue list` shows what is.",
                )
            };
            unwanted.push(found.ok_or_else(missing)?.intent.clone());
        }
        entries.retain(|entry| !unwanted.contains(&entry.intent));
        Ok(())
    })?;
    list(project)
}

fn list(project: &Project) -> Result<u8> {
    let entries = Queue::of(project).entries()?;
    let runs = project.runs().all()?;
    if entries.is_empty() {
        terminal::say("The queue is empty. Add to it with `ralph queue add INTENT...`.");
    }
    for (number, entry) in (1..).zip(&entries) {
        let is_running = runs.iter().any(|run| {
            run.status == Status::Running && run.intents == [project.root().join(&entry.intent)]
        });
        let standing = entry.outcome.as_ref().map_or_else(
            || if is_running { "running" } else { "waiting" }.to_owned(),
            |outcome| match runs
                .iter()
                .find(|run| outcome.feature.as_ref() == Some(&run.feature))
            {
                Some(run) => format!(
                    "{}: {} (--run {})",
                    run.status.name(),
                    run.headline(),
                    run.feature
                ),
                None => format!("{}: {}", outcome.status.name(), outcome.note),
            },
        );
        let name = entry
            .intent
            .strip_prefix(project.pasted_folder())
            .unwrap_or(&entry.intent);
        terminal::say(&format!("{number}. {}  {standing}", name.display()));
    }
    Ok(0)
}

fn start(project: &Project, detach: bool) -> Result<u8> {
    let queue = Queue::of(project);
    if let Some(process) = queue.holder() {
        terminal::say("The queue is at work already. Follow its run with `ralph logs -f`.");
        if detach {
            return Ok(0);
        }
        while queue.holder() == Some(process) {
            std::thread::sleep(night::PULSE);
        }
    } else {
        prepare(&queue)?;
        if daemon::watch(project, std::env::args_os().skip(1).collect(), detach)?.is_none() {
            return Ok(0);
        }
    }
    let entries = queue.entries()?;
    terminal::say(&format!("\nThe queue: {}", night::tally(&entries)));
    let now = Project::open(project.environment().clone(), &[])?;
    list(&now)?;
    terminal::say(&format!(
        "One page for all: {}",
        crate::report::all::write(&now, None)?.display()
    ));
    if entries.iter().any(|entry| entry.outcome.is_none()) {
        terminal::say("Go on with `ralph queue start`.");
        return Ok(daemon::STOPPED);
    }
    Ok(u8::from(!entries.iter().all(night::is_done)))
}

/// A night that was cut off goes on. After a whole one, every intent gets another turn.
fn prepare(queue: &Queue) -> Result<()> {
    if queue.entries()?.is_empty() {
        return Err(Error::setup(
            "the queue is empty",
            "Add to it with `ralph queue add INTENT...`.",
        ));
    }
    queue.change(|entries| {
        if entries.iter().all(|entry| entry.outcome.is_some()) {
            entries.iter_mut().for_each(|entry| entry.outcome = None);
        }
        Ok(())
    })
}
