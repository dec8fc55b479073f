//! The redundancy pivot: a call is not made twice on the same files.

use std::collections::{HashMap, HashSet};

use crate::{Call, Refusal};

/// The first time that a call is made again, the model may simply need its result back.
const TIMES_IN_A_CIRCLE: u32 = 3;

#[derive(Debug, Default)]
struct Made {
    times: u32,
    is_result_shown: bool,
}

/// Remembers each call with the files that it met, so a cycle is seen as readily as a repeat.
#[derive(Debug, Default)]
pub struct Pivot {
    made: HashMap<(String, Vec<String>), Made>,
    /// The calls that may have changed files which are not tracked.
    writers: HashSet<Vec<String>>,
}

/// A call that may be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admitted {
    Useful,
    /// It has twice been made on these files, and nothing was done with its result.
    InACircle,
}

impl Pivot {
    /// Admits `call` unless its result on `files` is still shown. The refusal names the next useful act.
    pub fn admit(&mut self, call: &Call, files: &str) -> Result<Admitted, Refusal> {
        let words = words_of(call);
        let advice = next_act(&words);
        let made = self.made.entry((files.to_owned(), words)).or_default();
        if made.is_result_shown {
            return Err(Refusal::new(
                "that call was already made on these same files",
                advice,
            ));
        }
        made.is_result_shown = true;
        made.times += 1;
        Ok(if made.times < TIMES_IN_A_CIRCLE {
            Admitted::Useful
        } else {
            Admitted::InACircle
        })
    }

    /// The model may need again what it can no longer see.
    pub fn note_cut(&mut self) {
        for made in self.made.values_mut() {
            made.is_result_shown = false;
        }
    }

    /// `call` may have changed files that are not tracked, so the results of all others may be out of date.
    pub fn note_change_by(&mut self, call: &Call) {
        let own = words_of(call);
        // Only a new change starts the count afresh. Changes that take turns are a circle too.
        if self.writers.insert(own.clone()) {
            self.made.retain(|(_, words), _| *words == own);
        }
        for ((_, words), made) in &mut self.made {
            made.is_result_shown &= *words == own;
        }
    }
}

fn words_of(call: &Call) -> Vec<String> {
    let command = call
        .script()
        .and_then(|script| shell_words::split(&script).ok());
    command.unwrap_or_else(|| vec![call.name.clone(), call.arguments.to_string()])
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
