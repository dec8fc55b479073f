//! Speaks the DevTools protocol to a browser in the sandbox, through two named pipes.
//!
//! The sandbox has a network of its own, so a client that needs a socket could not reach the browser.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use serde_json::{Value, json};

/// What makes the browser use the pipes.
pub(super) const PIPE_OPTIONS: &str =
    "--remote-debugging-pipe 3<\"$TMPDIR/commands\" 4>\"$TMPDIR/replies\"";
/// A page can make the browser send any amount.
const MAX_BYTES: u64 = 128 << 20;
const MAX_KEPT_EVENTS: usize = 2000;

/// Each method gives `None` once the browser has gone.
pub(super) struct Connection {
    commands: File,
    replies: io::Take<BufReader<File>>,
    last_id: u64,
    /// The tab that commands go to.
    session: Option<Value>,
    /// The latest events.
    pub events: VecDeque<Value>,
}

impl Connection {
    /// Makes the pipes in `folder`. Reading ends when both the browser and the returned file have closed.
    ///
    /// The pipes are opened before the job starts, so the job cannot put another file in their place.
    pub(super) fn create(folder: &Path) -> io::Result<(Self, File)> {
        let commands = open_new_pipe(&folder.join("commands"))?;
        let keep_open = open_new_pipe(&folder.join("replies"))?;
        let connection = Self {
            commands,
            replies: BufReader::new(File::open(folder.join("replies"))?).take(MAX_BYTES),
            last_id: 0,
            session: None,
            events: VecDeque::new(),
        };
        Ok((connection, keep_open))
    }

    /// Opens a tab, to which the next commands go.
    pub(super) fn open_tab(&mut self) -> Option<()> {
        self.session = None;
        let tab = self.call("Target.createTarget", json!({ "url": "about:blank" }))?;
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        self.session = Some(self.call("Target.attachToTarget", attach)?["sessionId"].take());
        self.events.clear();
        Some(())
    }

    /// The result of a command. It is null if the browser has refused the command.
    pub(super) fn call(&mut self, method: &str, parameters: Value) -> Option<Value> {
        let id = self.send(method, parameters)?;
        loop {
            let mut message = self.receive()?;
            if message["id"] == id {
                return Some(message["result"].take());
            }
        }
    }

    /// Waits for an event of this name, unless `events` has one.
    pub(super) fn wait_for(&mut self, name: &str) -> Option<()> {
        if self.events.iter().any(|event| event["method"] == name) {
            return Some(());
        }
        while self.receive()?["method"] != name {}
        Some(())
    }

    fn send(&mut self, method: &str, parameters: Value) -> Option<u64> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": parameters });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        self.commands
            .write_all(format!("{command}\0").as_bytes())
            .ok()?;
        Some(self.last_id)
    }

    fn receive(&mut self) -> Option<Value> {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).ok()?;
        // JavaScript's strings may hold half a character, which is not valid JSON. Such a message counts as null.
        let message: Value = serde_json::from_slice(bytes.strip_suffix(b"\0")?).unwrap_or_default();
        if message["method"] == "Page.javascriptDialogOpening" {
            // A page stands still while it shows a dialog.
            self.send("Page.handleJavaScriptDialog", json!({ "accept": true }))?;
        }
        if message["method"].is_string() && message.get("sessionId") == self.session.as_ref() {
            if self.events.len() == MAX_KEPT_EVENTS {
                self.events.pop_front();
            }
            self.events.push_back(message.clone());
        }
        Some(message)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.session = None;
        self.send("Browser.close", json!({}));
        // A pipe that nobody holds open would keep a browser that is still starting from opening it.
        while self.receive().is_some() {}
    }
}

/// The pipe is opened in both directions, since opening one end alone would wait for the other.
fn open_new_pipe(path: &Path) -> io::Result<File> {
    nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRWXU)?;
    File::options().read(true).write(true).open(path)
}
