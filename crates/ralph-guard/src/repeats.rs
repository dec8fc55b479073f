//! Notices a model that repeats a call on unchanged files, and tells it what to do instead.

use std::collections::{HashMap, HashSet};

use crate::{Call, Refusal};

/// A call that is made this often is a loop. Twice is not enough: the model may only be fetching a result again after
/// the history was truncated.
const CALLS_THAT_MAKE_A_LOOP: u32 = 3;

/// The calls of one conversation. All are remembered, so a loop of alternating calls is noticed too.
#[derive(Debug, Default)]
pub struct RepeatDetector {
    history: HashMap<CallOnFiles, CallHistory>,
    /// The calls that may have changed untracked files, each as its words.
    untracked_writers: HashSet<Vec<String>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CallOnFiles {
    words: Vec<String>,
    /// Identifies the content of the files at the time of the call.
    files_id: String,
}

#[derive(Debug, Default)]
struct CallHistory {
    times_made: u32,
    /// The model can still see an up-to-date result of the call.
    is_result_shown: bool,
}

/// A call that may be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Useful,
    /// The same call was already made twice on these files.
    Looping,
}

impl RepeatDetector {
    /// Refuses `call` if the model can still see its result on the same files. `files_id` must
    /// change whenever the tracked files do.
    pub fn admit(&mut self, call: &Call, files_id: &str) -> Result<Admission, Refusal> {
        let words = words_of(call);
        let advice = advice_after_repeat(&words);
        let key = CallOnFiles {
            words,
            files_id: files_id.to_owned(),
        };
        let history = self.history.entry(key).or_default();
        if history.is_result_shown {
            return Err(Refusal::new(
                "that call was already made on these same files",
                advice,
            ));
        }
        history.is_result_shown = true;
        history.times_made += 1;
        if history.times_made < CALLS_THAT_MAKE_A_LOOP {
            Ok(Admission::Useful)
        } else {
            Ok(Admission::Looping)
        }
    }

    /// Records that old results were cut from the conversation, so every call may be made again.
    pub fn record_results_cut(&mut self) {
        for history in self.history.values_mut() {
            history.is_result_shown = false;
        }
    }

    /// Records that `call` may have changed untracked files. The results of all other calls may
    /// then be out of date.
    pub fn record_untracked_change(&mut self, call: &Call) {
        let writer = words_of(call);
        // Only a new change resets the counts, since alternating between known changes is a loop too.
        let is_new_change = self.untracked_writers.insert(writer.clone());
        if is_new_change {
            self.history.retain(|key, _| key.words == writer);
        }
        for (key, history) in &mut self.history {
            if key.words != writer {
                history.is_result_shown = false;
            }
        }
    }
}

/// A call normalised for comparison. Spacing and quoting are ignored.
fn words_of(call: &Call) -> Vec<String> {
    if let Some(script) = call.script()
        && let Ok(words) = shell_words::split(&script)
    {
        return words;
    }
    vec![call.name.clone(), call.arguments.to_string()]
}

fn advice_after_repeat(words: &[String]) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn command(script: &str) -> Call {
        Call::new("run", serde_json::json!({ "command": script }))
    }

    #[test]
    fn a_repeat_or_cycle_on_an_unchanged_tree_is_refused() {
        let mut repeats = RepeatDetector::default();
        assert!(repeats.admit(&command("touch a.py"), "tree").is_ok());
        assert!(repeats.admit(&command("ls"), "tree").is_ok());
        let refusal = repeats
            .admit(&command("touch  'a.py'"), "tree")
            .unwrap_err();
        assert!(refusal.to_string().contains("Write the content of a.py"));
        assert!(repeats.admit(&command("ls"), "changed tree").is_ok());
    }

    #[test]
    fn a_call_whose_result_was_cut_is_a_loop_the_third_time() {
        let mut repeats = RepeatDetector::default();
        for expected in [Admission::Useful, Admission::Useful, Admission::Looping] {
            assert_eq!(repeats.admit(&command("ls"), "tree"), Ok(expected));
            repeats.record_results_cut();
        }
    }

    #[test]
    fn a_new_change_of_untracked_files_is_progress_and_changes_in_turn_are_a_loop() {
        let table = [
            ("echo 1 >/tmp/a", Admission::Useful),
            ("echo 2 >/tmp/a", Admission::Useful),
            ("echo 3 >/tmp/a", Admission::Useful),
            ("echo 1 >/tmp/a", Admission::Useful),
            ("echo 2 >/tmp/a", Admission::Looping),
        ];
        let mut repeats = RepeatDetector::default();
        for (change, expected) in table {
            repeats.record_untracked_change(&command(change));
            assert_eq!(repeats.admit(&command("cat /tmp/a"), "tree"), Ok(expected));
        }
    }
}
