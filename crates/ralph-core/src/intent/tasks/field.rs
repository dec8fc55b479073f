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
    /// Its name only ends like bookkeeping, as `return_type` does. Its value decides.
    MaybeBookkeeping,
    Comments,
    /// What the plan around the task says. See `PLAN_KEY`.
    Plan,
    Unknown,
}

/// The key under which Ralph gives a task what its plan says. No tool uses such a name.
pub(super) const PLAN_KEY: &str = "\0plan";

/// The words that the name of bookkeeping ends in, as "Issue key" and `created_at` do.
const BOOKKEEPING_WORDS: &str = "id ids iid uuid key number url link links references metadata \
    at on date created updated started triaged resolved canceled archived viewed changed due \
    by assignee assignees author creator reporter owner lead watchers participants name \
    type priority estimate points label labels tags category status team project milestone \
    sprint cycle iteration epic parent dependencies dependents blocks comment comments attachment";
/// The other words that trackers put in such names.
const QUALIFIERS: &str = "issue sla last closed completed deleted reviewed reported assigned \
    blocked depends branch story custom field html web events repository timeline node";
/// The names that plans give to their lists of tasks.
const TASK_LISTS: &str = "tasks stories userstories features epics phases issues tickets";

impl Field {
    pub(in crate::intent) fn from_name(name: &str) -> Self {
        if name == PLAN_KEY {
            return Self::Plan;
        }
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
            "comment" | "comments" => Self::Comments,
            "performedviagithubapp" => Self::Bookkeeping,
            "parentsummary" | "projectdescription" | "projectitems" | "reactiongroups"
            | "deletereason" | "relatedto" | "duplicateof" | "timestats" => Self::Bookkeeping,
            _ if joined.contains("criteria") || joined.contains("acceptance") => Self::Criteria,
            _ => Self::from_other_words(&words),
        }
    }

    fn from_other_words(words: &[String]) -> Self {
        let is_bookkeeping = |word: &String| is_listed_in(BOOKKEEPING_WORDS, word);
        if !words.last().is_some_and(is_bookkeeping) {
            Self::Unknown
        } else if words
            .iter()
            .all(|word| is_bookkeeping(word) || is_listed_in(QUALIFIERS, word))
        {
            Self::Bookkeeping
        } else {
            Self::MaybeBookkeeping
        }
    }

    pub(in crate::intent) fn is_title(self) -> bool {
        matches!(self, Self::Title | Self::OtherTitle)
    }
}

pub(super) fn names_a_task_list(name: &str) -> bool {
    is_listed_in(TASK_LISTS, &split_words(name).concat())
}

/// The words of `list` are separated by spaces.
pub(super) fn is_listed_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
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
            ("expected_status", MaybeBookkeeping),
            ("Sorted by", MaybeBookkeeping),
            ("Output format", Unknown),
            ("", Unknown),
        ];
        for (name, expected) in table {
            assert_eq!(Field::from_name(name), expected, "{name}");
        }
    }
}
