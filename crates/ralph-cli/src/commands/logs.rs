//! `ralph logs`.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::time::{Duration, UNIX_EPOCH};

use notify::Watcher;
use ralph_core::{Error, Event, Project, Record, Result};

use crate::terminal::{Tone, paint};
use crate::view::{describe, in_full};

/// A daemon that is killed writes nothing, so its lock is looked at this often.
const PULSE: Duration = Duration::from_millis(500);

fn render(line: &[u8], as_json: bool, is_full: bool) -> Option<String> {
    let record: Record = serde_json::from_slice(line).ok()?;
    if as_json {
        return Some(String::from_utf8_lossy(line).trim_end().to_owned());
    }
    let when = || {
        paint(
            Tone::Faint,
            &format!(
                "  {}",
                humantime::format_rfc3339_seconds(
                    UNIX_EPOCH + Duration::from_millis(record.time.min(1 << 47))
                )
            ),
        )
    };
    let is_dated = matches!(
        record.event,
        Event::Started { .. } | Event::Step { .. } | Event::Finished { .. }
    );
    let short = describe(&record.event).map(|text| if is_dated { text + &when() } else { text });
    let parts: Vec<String> = in_full(&record.event)
        .filter(|_| is_full)
        .into_iter()
        .chain(short)
        .collect();
    (!parts.is_empty()).then(|| parts.join("\n"))
}

pub(crate) fn run(project: &Project, follow: bool, as_json: bool, is_full: bool) -> Result<u8> {
    let run = project.runs().latest()?;
    let path = project.run_file(&run, "events.jsonl");
    let mut log = BufReader::new(File::open(&path).map_err(Error::at(&path))?);
    let (sender, changes) = std::sync::mpsc::channel();
    let mut watcher = follow
        .then(|| notify::recommended_watcher(sender.clone()).ok())
        .flatten();
    watcher
        .iter_mut()
        .for_each(|watcher| drop(watcher.watch(&path, notify::RecursiveMode::NonRecursive)));
    let mut line = Vec::new();
    loop {
        let is_alive = follow && project.for_run(&run).runs().daemon().is_some();
        while log.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if render(&line, as_json, is_full)
                .is_some_and(|text| writeln!(std::io::stdout(), "{text}").is_err())
            {
                return Ok(0);
            }
            line.clear();
        }
        if !is_alive {
            return Ok(0);
        }
        let _ = changes.recv_timeout(PULSE);
    }
}
