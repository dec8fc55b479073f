//! Tells an open page what has changed.
//!
//! The files are polled and not watched, since a run that is killed changes none of them.

use std::collections::HashMap;
use std::time::Duration;

use axum::response::sse::Event;
use ralph_core::{Environment, Project, Result, Run, Status};
use serde_json::json;
use tokio::sync::mpsc::Sender;

use crate::page;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// What a page has been told so far.
#[derive(Default)]
struct Told {
    stamp: String,
    running: Vec<Run>,
    /// By the name of each run.
    now_html: HashMap<String, String>,
}

/// Sends events until the page is closed.
pub(super) fn follow(environment: &Environment, page: &Sender<Event>) {
    let mut told = Told::default();
    while !page.is_closed() {
        // After a fault, such as a damaged state, the page asks for itself and shows the cause.
        let news = told
            .news(environment)
            .unwrap_or_else(|error| told.new_stamp(error.message));
        for event in news {
            let _ = page.blocking_send(event);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

impl Told {
    fn news(&mut self, environment: &Environment) -> Result<Vec<Event>> {
        // The folder may become a repository at any time.
        let project = Project::open(environment.clone(), &[])?;
        let stamp = page::change_stamp(&project);
        if stamp != self.stamp {
            self.running = project.runs().state().unwrap_or_default().runs;
            self.running.retain(|run| run.status == Status::Running);
            self.now_html.clear();
        }
        let mut events = self.new_stamp(stamp);
        for run in &self.running {
            let html = page::serve_now(&project, run)?;
            if self.now_html.get(&run.feature) != Some(&html) {
                let data = json!({ "run": run.feature, "html": html });
                events.push(Event::default().event("now").data(data.to_string()));
                self.now_html.insert(run.feature.clone(), html);
            }
        }
        Ok(events)
    }

    /// The event for `stamp`, unless the page has had it.
    fn new_stamp(&mut self, stamp: String) -> Vec<Event> {
        if stamp == self.stamp {
            return Vec::new();
        }
        self.stamp = stamp;
        vec![Event::default().event("stamp").data(&self.stamp)]
    }
}
