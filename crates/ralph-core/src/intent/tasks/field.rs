//! What a key of an object, or a column of a table, says about a task.

use crate::text::regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::intent) enum Field {
    Title,
    /// "Summary", "Name" and the like. It is the title of a task that has no other.
    OtherTitle,
    Description,
    /// More text about the work.
    Detail,
    /// Acceptance criteria or subtasks.
    Criteria,
    Status,
    /// Why a task was closed.
    Resolution,
    /// True if the task is done.
    Tick,
    /// Ids, dates, people and the like, which say nothing about the work.
    Bookkeeping,
    Unknown,
}

/// A name that ends in one of these words is bookkeeping, as "Issue key" and `created_at` are.
const BOOKKEEPING_WORDS: &str = "id ids iid uuid key number url link links references metadata \
    at on date created updated started triaged resolved canceled archived viewed changed due \
    by assignee assignees author creator reporter owner lead watchers participants name \
    type priority estimate points label labels tags category status team project milestone \
    sprint cycle iteration epic parent dependencies dependents blocks comment comments attachment";

impl Field {
    pub(in crate::intent) fn from_name(name: &str) -> Self {
        let words = split_words(name);
        let joined = words.concat();
        match joined.as_str() {
            "title" => Self::Title,
            "summary" | "name" | "subject" | "task" | "taskname" | "feature" | "requirement"
            | "story" | "userstory" => Self::OtherTitle,
            "description" | "body" => Self::Description,
            "details" | "notes" | "design" | "teststrategy" => Self::Detail,
            "subtasks" | "checklist" => Self::Criteria,
            "status" | "state" | "statuscategory" => Self::Status,
            "resolution" | "statereason" | "closereason" => Self::Resolution,
            "passes" | "complete" | "completed" | "done" | "closed" => Self::Tick,
            "parentsummary" | "projectdescription" | "projectitems" | "reactiongroups"
            | "deletereason" | "relatedto" | "duplicateof" | "timestats" => Self::Bookkeeping,
            _ if joined.contains("criteria") || joined.contains("acceptance") => Self::Criteria,
            _ if words.last().is_some_and(|word| is_bookkeeping(word)) => Self::Bookkeeping,
            _ => Self::Unknown,
        }
    }

    pub(in crate::intent) fn is_title(self) -> bool {
        matches!(self, Self::Title | Self::OtherTitle)
    }
}

fn is_bookkeeping(word: &str) -> bool {
    BOOKKEEPING_WORDS.split(' ').any(|known| known == word)
}

/// The words of `Due Date`, `due_date` or `dueDate`, in lower case.
fn split_words(name: &str) -> Vec<String> {
    let words = regex!(r"\p{Lu}*[\p{Ll}\p{Lo}]+|\p{Lu}+").find_iter(name);
    words.map(|word| word.as_str().to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::Field::{self, *};

    #[test]
    fn a_name_gives_its_field_in_any_spelling() {
        let table = [
            (" TITLE ", Title),
            ("Summary", OtherTitle),
            ("Parent summary", Bookkeeping),
            ("stateReason", Resolution),
            ("state_reason", Resolution),
            ("SLA Status", Bookkeeping),
            ("Custom field (Acceptance Criteria)", Criteria),
            ("createdAt", Bookkeeping),
            ("Project ID", Bookkeeping),
            ("Output format", Unknown),
            ("", Unknown),
        ];
        for (name, expected) in table {
            assert_eq!(Field::from_name(name), expected, "{name}");
        }
    }
}
