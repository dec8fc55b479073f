//! Reads the rows of a Markdown table as list items.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::cues::is_work_column;
use super::elements::Checkbox;
use super::left_out::{LeftOut, Reason};
use super::section::Item;
use super::tasks::{Field, Progress, is_status_of_work};
use crate::text::contains_any;

pub(super) struct Table {
    /// One for each row below the header, but for the dropped ones.
    pub items: Vec<Item>,
    /// The rows with a status such as "cancelled".
    pub dropped: Vec<LeftOut>,
    /// The header and the statuses show that the rows are tasks.
    pub lists_work: bool,
}

struct Row<'a> {
    written: &'a str,
    /// As written.
    cells: Vec<&'a str>,
}

/// The table, if the whole of `paragraph` is one.
pub(super) fn parse_table(paragraph: &str) -> Option<Table> {
    let mut rows = parse_rows(paragraph)?.into_iter();
    let header = rows.next()?;
    let columns = Vec::from_iter(header.cells.iter().map(|cell| Field::from_name(cell)));
    let rows: Vec<Row> = rows.collect();
    let status_column = find_status_column(&header, &columns, &rows);
    let has_titles = columns.iter().any(|column| column.is_title());
    let mut table = Table {
        items: Vec::new(),
        dropped: Vec::new(),
        lists_work: header.cells.iter().any(|cell| is_work_column(cell))
            || (has_titles && status_column.is_some()),
    };
    for mut row in rows {
        // The status is no part of the text, so that a requirement stays the same when its status changes.
        let status_cell = status_column.and_then(|column| row.cells.get_mut(column));
        let status = status_cell.map(std::mem::take).unwrap_or_default();
        let mut item = row_to_item(&row);
        match Progress::from_status(status) {
            Progress::Dropped => {
                let reason = Reason::Status(status.to_lowercase());
                table.dropped.push(LeftOut::new(reason, &item.words));
                continue;
            }
            Progress::Finished => item.checkbox = item.checkbox.or(Some(Checkbox::Ticked)),
            Progress::Open if table.lists_work => {
                item.checkbox = item.checkbox.or(Some(Checkbox::Open));
            }
            Progress::Open => {}
        }
        table.items.push(item);
    }
    Some(table)
}

/// A column "Status" or "State" may be the specification itself, such as HTTP codes or the states of an order.
/// So it counts only if it shows a task as closed, and the table is plainly about work.
fn find_status_column(header: &Row, columns: &[Field], rows: &[Row]) -> Option<usize> {
    let index = columns.iter().position(|column| *column == Field::Status)?;
    let statuses = Vec::from_iter(rows.iter().filter_map(|row| row.cells.get(index)));
    let has_text = columns
        .iter()
        .any(|column| column.is_title() || *column == Field::Description);
    let has_closed_row = statuses
        .iter()
        .any(|status| Progress::from_status(status) != Progress::Open);
    let names_tasks = header.cells.iter().any(|cell| {
        contains_any(&cell.to_lowercase(), &["task", "story"]) && Field::from_name(cell).is_title()
    });
    let has_status_of_work = statuses.iter().any(|status| is_status_of_work(status));
    // "State" is more often said of the product, so it needs both signs.
    let is_about_work = if header.cells.get(index)?.to_lowercase().contains("state") {
        names_tasks && has_status_of_work
    } else {
        names_tasks || has_status_of_work
    };
    (has_text && has_closed_row && is_about_work).then_some(index)
}

fn parse_rows(paragraph: &str) -> Option<Vec<Row<'_>>> {
    let mut events = Parser::new_ext(paragraph, Options::ENABLE_TABLES).into_offset_iter();
    let (Event::Start(Tag::Table(_)), table) = events.next()? else {
        return None;
    };
    if table.len() < paragraph.len() {
        return None;
    }
    let mut rows = Vec::new();
    let mut cells = Vec::new();
    for (event, range) in events {
        match event {
            Event::Start(Tag::TableCell) => cells.push(range),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                rows.push(read_row(paragraph, range, &cells));
                cells.clear();
            }
            _ => {}
        }
    }
    Some(rows)
}

fn read_row<'a>(text: &'a str, row: Range<usize>, cells: &[Range<usize>]) -> Row<'a> {
    // The parser drops the cells that the header has no column for. They are the user's words too.
    let last_cell_end = cells.last().map_or(row.start, |cell| cell.end);
    let surplus = text.get(last_cell_end..row.end).unwrap_or_default();
    let cells = cells
        .iter()
        .map(|cell| &text[cell.clone()])
        .chain(surplus.split('|'))
        .map(str::trim);
    Row {
        written: text[row].trim_end_matches('\n'),
        cells: cells.collect(),
    }
}

fn row_to_item(row: &Row) -> Item {
    let mut words = row.cells.clone();
    words.retain(|cell| !cell.is_empty() && parse_checkbox(cell).is_none());
    Item {
        written: row.written.to_owned(),
        words: words.join(" | "),
        checkbox: row.cells.iter().find_map(|cell| parse_checkbox(cell)),
    }
}

fn parse_checkbox(cell: &str) -> Option<Checkbox> {
    match cell.to_lowercase().as_str() {
        "[ ]" | "- [ ]" | "[]" | "☐" | "⬜" => Some(Checkbox::Open),
        "[x]" | "- [x]" | "☑" | "☒" => Some(Checkbox::Ticked),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_keeps_all_its_words_and_gives_up_its_box() {
        let table = [
            ("| Add | 1 |", "Add | 1", None),
            ("Add | **1**", "Add | **1**", None),
            ("| Add |", "Add", None),
            ("| Add | 1 | more |", "Add | 1 | more", None),
            (r"| `a\|b` | 1 |", r"`a\|b` | 1", None),
            ("| [X] | Add |", "Add", Some(Checkbox::Ticked)),
            ("| Add | ☐ |", "Add", Some(Checkbox::Open)),
        ];
        for (row, words, checkbox) in table {
            let items = parse_table(&format!("| A | B |\n|---|:-:|\n{row}"))
                .unwrap()
                .items;
            let expected = Item {
                written: row.to_owned(),
                words: words.to_owned(),
                checkbox,
            };
            assert_eq!(items, [expected]);
        }
    }

    #[test]
    fn a_column_of_tasks_makes_each_row_an_open_box() {
        let items = parse_table("| Task | Size |\n|---|---|\n| Add | 1 |")
            .unwrap()
            .items;
        assert_eq!(items[0].checkbox, Some(Checkbox::Open));
    }

    #[test]
    fn a_status_column_counts_only_in_a_table_of_tasks() {
        let table = [
            ("Feature", "Done", "Add", Some(Checkbox::Ticked)),
            ("Requirement", "✅", "Add", Some(Checkbox::Ticked)),
            ("Name", "404", "Add | 404", None),
            ("Event", "closed", "Add | closed", None),
        ];
        for (column, status, words, checkbox) in table {
            let text = format!("| {column} | Status |\n|---|---|\n| Add | {status} |");
            let item = &parse_table(&text).unwrap().items[0];
            assert_eq!((item.words.as_str(), item.checkbox), (words, checkbox));
        }
    }

    #[test]
    fn a_state_that_may_be_the_specification_keeps_its_row_whole_and_open() {
        let table = [
            ("Requirement | State", "closed", "deleted", false),
            ("Requirement | State", "done", "cancelled", false),
            ("Requirement | Status", "closed", "deleted", false),
            ("Description | Status", "completed", "rejected", false),
            ("Task | State", "closed", "deleted", false),
            ("Task | State", "done", "cancelled", true),
            ("Task | Status", "closed", "deleted", true),
            ("Requirement | Status", "done", "cancelled", true),
        ];
        for (header, first, second, is_progress) in table {
            let text = format!("{header}\n---|---\nA | {first}\nB | {second}");
            let items = parse_table(&text).unwrap().items;
            let words = Vec::from_iter(items.iter().map(|item| item.words.clone()));
            let expected = if is_progress {
                vec!["A".to_owned()]
            } else {
                vec![format!("A | {first}"), format!("B | {second}")]
            };
            assert_eq!(words, expected, "{text}");
            assert_eq!(items[0].checkbox == Some(Checkbox::Ticked), is_progress);
        }
    }

    #[test]
    fn a_paragraph_with_other_text_is_no_table() {
        for text in ["a | b\nc | d", "See:\n| a | b |\n|---|---|\n| 1 | 2 |"] {
            assert!(parse_table(text).is_none(), "{text}");
        }
    }
}
