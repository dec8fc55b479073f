//! Reads the rows of a Markdown table as list items.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::cues::is_work_column;
use super::elements::Checkbox;
use super::section::Item;

struct Row<'a> {
    written: &'a str,
    /// The cells that are not empty, as written.
    cells: Vec<&'a str>,
}

/// One item for each row below the header, if the whole of `paragraph` is a table.
pub(super) fn parse_items(paragraph: &str) -> Option<Vec<Item>> {
    let rows = parse_rows(paragraph)?;
    let (header, body) = rows.split_first()?;
    let lists_work = header.cells.iter().any(|cell| is_work_column(cell));
    let mut items: Vec<Item> = body.iter().map(row_to_item).collect();
    if lists_work {
        for item in &mut items {
            item.checkbox.get_or_insert(Checkbox::Open);
        }
    }
    Some(items)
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
        .map(str::trim)
        .filter(|cell| !cell.is_empty());
    Row {
        written: text[row].trim_end_matches('\n'),
        cells: cells.collect(),
    }
}

fn row_to_item(row: &Row) -> Item {
    let mut words = row.cells.clone();
    words.retain(|cell| parse_checkbox(cell).is_none());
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
            let items = parse_items(&format!("| A | B |\n|---|:-:|\n{row}")).unwrap();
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
        let items = parse_items("| Task | Size |\n|---|---|\n| Add | 1 |").unwrap();
        assert_eq!(items[0].checkbox, Some(Checkbox::Open));
    }

    #[test]
    fn a_paragraph_with_other_text_is_no_table() {
        for text in ["a | b\nc | d", "See:\n| a | b |\n|---|---|\n| 1 | 2 |"] {
            assert_eq!(parse_items(text), None, "{text}");
        }
    }
}
