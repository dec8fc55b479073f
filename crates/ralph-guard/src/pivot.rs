//! The redundancy pivot: a command is not run twice on the same files.

use std::collections::VecDeque;

use crate::{Approved, Refusal};

const REMEMBERED: usize = 64;

/// Remembers recent commands with the tree that each ran on, so a cycle is seen as readily as a repeat.
#[derive(Debug, Default)]
pub struct Pivot {
    recent: VecDeque<(String, Vec<String>)>,
}

impl Pivot {
    /// Admits `command` unless it has already run on `tree`; the refusal names the next useful act.
    pub fn admit(&mut self, command: &Approved, tree: &str) -> Result<(), Refusal> {
        let words = shell_words::split(command.script()).unwrap_or_else(|_| vec![command.script().to_owned()]);
        let entry = (tree.to_owned(), words);
        if self.recent.contains(&entry) {
            return Err(Refusal::new("that command has already run on these same files", next_act(&entry.1)));
        }
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back(entry);
        Ok(())
    }
}

fn next_act(words: &[String]) -> String {
    let target = words.last().map_or("", String::as_str);
    match words.first().map(String::as_str) {
        Some("touch") => format!("Write the content of {target} now, in a code block"),
        Some("mkdir") => format!("Write the file that belongs in {target} now, in a code block"),
        Some("cat" | "head" | "tail" | "ls" | "grep" | "rg" | "find" | "wc" | "pwd" | "tree") => {
            "You have seen its output. Write the change now, in a code block".to_owned()
        }
        _ => "It can only give the same result. Change the code first, in a code block".to_owned(),
    }
}
