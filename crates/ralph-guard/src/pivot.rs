//! The redundancy pivot: a call is not made twice on the same files.

use std::collections::HashSet;

use crate::{Call, Refusal};

/// Remembers each call with the files that it met, so a cycle is seen as readily as a repeat.
#[derive(Debug, Default)]
pub struct Pivot {
    made: HashSet<(String, Vec<String>)>,
}

impl Pivot {
    /// Admits `call` unless it was already made on `files`. The refusal names the next useful act.
    pub fn admit(&mut self, call: &Call, files: &str) -> Result<(), Refusal> {
        let command = call
            .script()
            .and_then(|script| shell_words::split(&script).ok());
        let words = command.unwrap_or_else(|| vec![call.name.clone(), call.arguments.to_string()]);
        let advice = next_act(&words);
        if self.made.insert((files.to_owned(), words)) {
            Ok(())
        } else {
            Err(Refusal::new(
                "that call was already made on these same files",
                advice,
            ))
        }
    }
}

fn next_act(words: &[String]) -> String {
    let target = words.last().map_or("", String::as_str);
    match words.first().map(String::as_str) {
        Some("touch") => format!("Write the content of {target} now"),
        Some("mkdir") => format!("Write the file that belongs in {target} now"),
        Some("edit" | "write") => {
            "Read the file as it is now, and then make another change".to_owned()
        }
        Some("read" | "search" | "cat" | "head" | "tail" | "ls" | "grep" | "rg" | "find") => {
            "Its result is above. Look at something else, or make the change now".to_owned()
        }
        _ => "It can only give the same result. Change the code first".to_owned(),
    }
}
