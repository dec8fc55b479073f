//! The daemon's side: does the run, and writes its events to standard output.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use ralph_core::{Environment, Event, Launch, Project, Record, Result, Run, Settings};
use ralph_model::Address;

use crate::now::{self, Now};
use crate::{machine, model_server};

/// How many events may wait for a reader that is slow or suspended. Further ones go only to the log.
const MAX_WAITING_EVENTS: usize = 4096;
const TIME_TO_FLUSH: Duration = Duration::from_secs(1);

/// Does one run. If `prepared` is an error, it is sent as an event, like any other error of the run.
pub(crate) fn serve(
    environment: &Environment,
    prepared: Result<(Project, Settings)>,
) -> Result<Run> {
    machine::detach_from_terminal();
    let cancel = machine::cancel_on_interrupt()?;
    let (events, writer_ended) = EventSender::to_stdout();
    let awake = machine::KeepAwake::start();

    let start_server = |address: &Address| {
        let has_started = model_server::start_ollama(environment, address);
        if has_started {
            let text = model_server::STARTED_OLLAMA.to_owned();
            events.send_event(Event::Note { text });
        }
        has_started
    };
    let result = prepared.and_then(|(project, settings)| {
        let events = events.clone();
        let now_file = RefCell::new(NowFile::new(project.clone()));
        let observer = move |record: &Record| {
            now_file.borrow_mut().add_record(record);
            events.send(record);
        };
        ralph_core::run(Launch {
            project,
            settings,
            cancel,
            observer: Box::new(observer),
            wake_server: &start_server,
        })
    });
    if let Err(error) = &result
        && !events.has_sent_finished.get()
    {
        events.send_event(Event::Failed {
            message: error.message.clone(),
            hint: error.hint.clone(),
        });
    }

    drop(awake);
    drop(events);
    let _ = writer_ended.recv_timeout(TIME_TO_FLUSH);
    result
}

/// Keeps the file that tells other processes what the run is doing.
struct NowFile {
    project: Project,
    now: Now,
    /// `None` until the run has a name.
    path: Option<PathBuf>,
}

impl NowFile {
    fn new(project: Project) -> Self {
        Self {
            project,
            now: Now::default(),
            path: None,
        }
    }

    fn add_record(&mut self, record: &Record) {
        if let Event::Started { feature, .. } = &record.event {
            self.path = Some(self.project.file_of_named_run(feature, now::FILE_NAME));
        }
        self.now.add_record(record);
        if let Some(path) = &self.path {
            // The run does not depend on this file.
            let _ = self.now.save(path);
        }
    }
}

/// Hands events to a thread that writes them, so that a full pipe never blocks the run.
#[derive(Clone)]
struct EventSender {
    lines: SyncSender<String>,
    has_sent_finished: Rc<Cell<bool>>,
}

impl EventSender {
    /// The receiver disconnects when every sender is dropped and the thread has written all that it can.
    fn to_stdout() -> (Self, Receiver<()>) {
        let (lines, waiting_lines) = mpsc::sync_channel::<String>(MAX_WAITING_EVENTS);
        let (writer_alive, writer_ended) = mpsc::channel();
        std::thread::spawn(move || {
            for line in waiting_lines {
                if writeln!(std::io::stdout(), "{line}").is_err() {
                    break;
                }
            }
            drop(writer_alive);
        });
        let sender = Self {
            lines,
            has_sent_finished: Rc::default(),
        };
        (sender, writer_ended)
    }

    fn send(&self, record: &Record) {
        if let Ok(line) = serde_json::to_string(record) {
            let _ = self.lines.try_send(line);
        }
        if matches!(record.event, Event::Finished { .. }) {
            self.has_sent_finished.set(true);
        }
    }

    /// For an event of the daemon's own, which is not in the run's log and has no time.
    fn send_event(&self, event: Event) {
        self.send(&Record { time: 0, event });
    }
}
