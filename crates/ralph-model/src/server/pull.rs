//! Has a server download a model. Only Ollama can.

use serde_json::Value;

use super::{Server, refuse_cloud_name};
use crate::json::text;
use crate::{Failure, FailureClass};

const MAX_TRIES: usize = 4;

/// How far a download has come.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullProgress {
    /// The server's words for the current stage, such as "pulling manifest".
    pub status: String,
    /// The bytes of the current file that have arrived.
    pub completed: u64,
    /// The bytes of the current file, or 0 in a stage that downloads nothing.
    pub total: u64,
}

impl Server {
    /// Downloads the model `name`. Ollama keeps partial files, so a broken download is resumed.
    pub async fn pull(
        &self,
        name: &str,
        on_progress: &mut dyn FnMut(PullProgress),
    ) -> Result<(), Failure> {
        refuse_cloud_name(name)?;
        let mut tries = 1;
        loop {
            match self.pull_once(name, on_progress).await {
                Err(failure) if failure.class == FailureClass::DeadStream && tries < MAX_TRIES => {
                    tries += 1;
                }
                result => return result,
            }
        }
    }

    async fn pull_once(
        &self,
        name: &str,
        on_progress: &mut dyn FnMut(PullProgress),
    ) -> Result<(), Failure> {
        let mut lines = self.protocol.start_pull(&self.http, name).await?;
        while let Some(line) = lines.next().await? {
            let line: Value = serde_json::from_str(&line).unwrap_or_default();
            if let Some(failure) = self.http.find_failure(400, &line) {
                let detail = format!("it could not download {name}: {}", failure.detail);
                return Err(Failure::new(FailureClass::Rejected, detail));
            }
            let status = text(&line["status"]);
            if status == "success" {
                return Ok(());
            }
            on_progress(PullProgress {
                status: status.to_owned(),
                completed: line["completed"].as_u64().unwrap_or(0),
                total: line["total"].as_u64().unwrap_or(0),
            });
        }
        Err(Failure::new(
            FailureClass::DeadStream,
            "the download broke off; the same command resumes it",
        ))
    }
}
