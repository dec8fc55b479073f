//! What the status of a task means, in the words of any tracker.

use super::field::is_listed_in;

const TICKS: [char; 3] = ['✅', '✓', '✔'];

/// How far a task has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::intent) enum Progress {
    #[default]
    Open,
    Finished,
    /// Cancelled, deleted or put off. It must not be built.
    Dropped,
}

impl Progress {
    /// An unknown status is open, so that no work is lost to a guess.
    pub(in crate::intent) fn from_status(status: &str) -> Self {
        match to_letters(status).as_str() {
            "done" | "complete" | "completed" | "closed" | "finished" | "resolved" | "fixed"
            | "merged" | "shipped" | "released" | "implemented" => Self::Finished,
            "cancelled" | "canceled" | "deferred" | "dropped" | "removed" | "deleted"
            | "tombstone" | "archived" | "abandoned" | "obsolete" | "superseded" | "duplicate"
            | "rejected" | "declined" | "notplanned" | "wontdo" | "wontfix" => Self::Dropped,
            "" if status.contains(TICKS) => Self::Finished,
            _ => Self::Open,
        }
    }
}

/// Whether `status` is said of work, and seldom of a thing. A door may be closed too, and a post deleted.
pub(in crate::intent) fn is_status_of_work(status: &str) -> bool {
    let words = "done implemented todo inprogress notstarted notplanned wontdo wontfix";
    status.contains(TICKS) || is_listed_in(words, &to_letters(status))
}

fn to_letters(status: &str) -> String {
    let mut letters = status.to_lowercase();
    letters.retain(char::is_alphabetic);
    letters
}

#[cfg(test)]
mod tests {
    use super::Progress::{self, *};

    #[test]
    fn a_status_is_open_unless_all_of_it_says_otherwise() {
        let table = [
            ("CLOSED", Finished),
            (" ✅ **Done** ", Finished),
            ("✔", Finished),
            ("Won’t Do", Dropped),
            ("NOT_PLANNED", Dropped),
            ("tombstone", Dropped),
            ("in_progress", Open),
            ("Not done", Open),
            ("Done soon", Open),
            ("Unresolved", Open),
            ("Wartet", Open),
            ("", Open),
        ];
        for (status, expected) in table {
            assert_eq!(Progress::from_status(status), expected, "{status}");
        }
    }
}
