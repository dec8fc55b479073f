//! `ralph logs`: prints a run's `events.jsonl`, and can follow it as it grows.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, UNIX_EPOCH};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use ralph_core::{Error, Event, Project, Record, Result};

use crate::args::LogsArgs;
use crate::terminal::{Tone, paint};
use crate::{exit_code, view};

/// A daemon that is killed writes no last event, so its lock is checked this often.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Caps timestamps at the year 6429. Formatting fails after the year 9999, and a damaged log may hold any number.
const MAX_TIME_MILLIS: u64 = 1 << 47;

pub(super) fn run(project: &Project, args: &LogsArgs) -> Result<u8> {
    let run = project.runs().latest()?;
    let path = project.run_file(&run, "events.jsonl");
    let mut log = BufReader::new(File::open(&path).map_err(Error::at_path(&path))?);
    // Keep `sender` alive: with no file watcher, a closed channel would make the wait below return at once.
    let (sender, changes) = mpsc::channel();
    let _watcher = if args.follow {
        watch_file(&path, sender.clone())
    } else {
        None
    };
    let mut line = Vec::new();
    loop {
        // This is asked before reading, so that the last events of a run that ends meanwhile are printed.
        let expects_more = args.follow && project.for_run(&run).runs().daemon_pid().is_some();
        // A line that is only half written stays in `line`, and is completed in a later round.
        while log.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if let Some(text) = render_line(&line, args) {
                let is_pipe_closed = writeln!(std::io::stdout(), "{text}").is_err();
                if is_pipe_closed {
                    return Ok(exit_code::SUCCESS);
                }
            }
            line.clear();
        }
        if !expects_more {
            return Ok(exit_code::SUCCESS);
        }
        let _ = changes.recv_timeout(POLL_INTERVAL);
    }
}

fn watch_file(
    path: &Path,
    changes: Sender<notify::Result<notify::Event>>,
) -> Option<RecommendedWatcher> {
    let mut watcher = notify::recommended_watcher(changes).ok()?;
    watcher.watch(path, RecursiveMode::NonRecursive).ok()?;
    Some(watcher)
}

/// `None` for a damaged line, and for an event that is not shown with these flags.
fn render_line(line: &[u8], args: &LogsArgs) -> Option<String> {
    let Record { time, event } = serde_json::from_slice(line).ok()?;
    if args.json {
        return Some(String::from_utf8_lossy(line).trim_end().to_owned());
    }
    let mut parts = Vec::new();
    if args.full {
        parts.extend(view::event_details(&event));
    }
    if let Some(mut description) = view::describe_event(&event) {
        if matches!(
            event,
            Event::Started { .. } | Event::Step { .. } | Event::Finished { .. }
        ) {
            description += &paint(Tone::Faint, &format!("  {}", format_time(time)));
        }
        parts.push(description);
    }
    if parts.is_empty() {
        return None;
    }
    Some(parts.join("\n"))
}

fn format_time(millis_since_1970: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_millis(millis_since_1970.min(MAX_TIME_MILLIS));
    humantime::format_rfc3339_seconds(time).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_can_be_shown_as_a_time() {
        assert_eq!(format_time(1500), "1970-01-01T00:00:01Z");
        assert!(format_time(u64::MAX).starts_with("6429-"));
    }
}
