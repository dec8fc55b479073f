//! `notes.md`: why earlier attempts failed. Ralph keeps the file short, and the user may edit it.

use std::path::PathBuf;

use crate::text::one_line;
use crate::{Error, Result};

const MAX_NOTES: usize = 40;
const NOTES_FOR_EACH_TOPIC: usize = 3;

/// The file of notes. Each of Ralph's lines has the form `- [topic] note`.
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
        let newest = &lines[lines.len().saturating_sub(MAX_NOTES)..];
        std::fs::write(&self.path, newest.join("\n") + "\n").map_err(Error::at_path(&self.path))
    }

    /// Adds a note, without repeating one. If the topic then has too many, its oldest is removed.
    pub(crate) fn add(&self, topic: &str, note: &str) -> Result<()> {
        let mut lines = self.lines();
        let tag = format!("- [{topic}] ");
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

    /// Removes the notes on a topic that is done.
    pub(crate) fn remove_topic(&self, topic: &str) -> Result<()> {
        let mut lines = self.lines();
        lines.retain(|line| !line.starts_with(&format!("- [{topic}] ")));
        self.save(&lines)
    }

    /// The notes on `topic`, and the notes that have no topic.
    pub(crate) fn for_topic(&self, topic: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_keeps_its_newest_notes_once_each() {
        let table: [(&[&str], &str); 3] = [
            (&["a", "b"], "- a\n- b"),
            (&["a", "b", "a"], "- b\n- a"),
            (&["a", "b", "c", "d"], "- b\n- c\n- d"),
        ];
        for (added, expected) in table {
            let folder = tempfile::tempdir().unwrap();
            let notes = Notes {
                path: folder.path().join("notes.md"),
            };
            notes.add("other", "x").unwrap();
            for note in added {
                notes.add("goal", note).unwrap();
            }
            assert_eq!(notes.for_topic("goal"), expected);
        }
    }
}
