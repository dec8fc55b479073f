use serde_json::Value;

use crate::servers::ollama;
use crate::{Class, Failure, Server};

const MOST_TRIES: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullProgress {
    pub status: String,
    pub completed: u64,
    pub total: u64,
}

impl Server {
    /// Has Ollama download a model. Ollama keeps partial files, so asking again resumes.
    pub async fn pull(
        &self,
        name: &str,
        progress: &mut dyn FnMut(PullProgress),
    ) -> Result<(), Failure> {
        if ollama::is_cloud_name(name) {
            return Err(Failure::new(Class::CloudModel, format!("{name} is one")));
        }
        let mut result = self.pull_once(name, progress).await;
        for _ in 1..MOST_TRIES {
            if result
                .as_ref()
                .is_err_and(|failure| failure.class == Class::DeadStream)
            {
                result = self.pull_once(name, progress).await;
            }
        }
        result
    }

    async fn pull_once(
        &self,
        name: &str,
        progress: &mut dyn FnMut(PullProgress),
    ) -> Result<(), Failure> {
        let mut lines = self.protocol.pull(&self.http, name).await?;
        while let Some(line) = lines.next().await? {
            let line: Value = serde_json::from_str(&line).unwrap_or_default();
            if let Some(failure) = self.http.error_in(400, &line) {
                return Err(Failure::new(
                    Class::Rejected,
                    format!("it could not download {name}: {}", failure.detail),
                ));
            }
            let status = line["status"].as_str().unwrap_or_default().to_owned();
            if status == "success" {
                return Ok(());
            }
            progress(PullProgress {
                status,
                completed: line["completed"].as_u64().unwrap_or(0),
                total: line["total"].as_u64().unwrap_or(0),
            });
        }
        Err(Failure::new(
            Class::DeadStream,
            "the download broke off; the same command resumes it",
        ))
    }
}
