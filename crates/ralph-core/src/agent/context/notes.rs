//! What was learnt and what failed, in a short file that the harness keeps and a person may edit.

use std::path::PathBuf;

use crate::text::one_line;
use crate::{Error, Result};

const MOST_NOTES: usize = 40;
const NOTES_FOR_EACH_TOPIC: usize = 3;

pub(crate) struct Notes {
    pub path: PathBuf,
}

impl Notes {
    fn lines(&self) -> Vec<String> {
        crate::read_text(&self.path)
            .unwrap_or_default()
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(str::to_owned)
            .collect()
    }

    fn save(&self, lines: &[String]) -> Result<()> {
        std::fs::write(
            &self.path,
            lines[lines.len().saturating_sub(MOST_NOTES)..].join("\n") + "\n",
        )
        .map_err(Error::at_path(&self.path))
    }

    /// A repeat is kept once, and a topic's oldest notes give way to its newest.
    pub(crate) fn add(&self, topic: &str, note: &str) -> Result<()> {
        let (mut lines, tag) = (self.lines(), format!("- [{topic}] "));
        let line = format!("{tag}{}", one_line(note, 240));
        lines.retain(|known| *known != line);
        lines.push(line);
        if lines.iter().filter(|known| known.starts_with(&tag)).count() > NOTES_FOR_EACH_TOPIC
            && let Some(oldest) = lines.iter().position(|known| known.starts_with(&tag))
        {
            lines.remove(oldest);
        }
        self.save(&lines)
    }

    /// Once a topic is done, how it failed no longer matters.
    pub(crate) fn close(&self, topic: &str) -> Result<()> {
        let mut lines = self.lines();
        lines.retain(|line| !line.starts_with(&format!("- [{topic}] ")));
        self.save(&lines)
    }

    /// The notes on `topic`, and those that have none.
    pub(crate) fn on(&self, topic: &str) -> String {
        let tag = format!("[{topic}] ");
        let lines = self
            .lines()
            .into_iter()
            .filter(|line| line.contains(&tag) || !line.starts_with("- ["));
        lines
            .map(|line| line.replacen(&tag, "", 1))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
