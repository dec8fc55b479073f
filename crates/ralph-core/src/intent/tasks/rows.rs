//! Finds the tasks in CSV. Cells may be separated by commas, semicolons or tabs.

use csv::{Position, ReaderBuilder, StringRecord};
use serde_json::Value;

use super::field::Field;
use super::task::Fields;
use crate::{Error, Result};

const DELIMITERS: [u8; 3] = *b",;\t";
/// A spreadsheet may have a caption above its header.
const MAX_ROWS_ABOVE_HEADER: usize = 5;
/// A row that is added to the text. A quote that is never closed swallows it, which the parser does not report.
const END_MARK: &str = "\0";

/// Whether the first line of `text` is the header of a list of tasks.
pub(super) fn starts_with_header(text: &str) -> bool {
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let headers = DELIMITERS.map(|delimiter| read_rows(first_line, delimiter));
    headers.iter().flatten().any(|row| {
        let columns: Vec<Field> = row.iter().map(Field::from_name).collect();
        columns.iter().any(|column| column.is_title())
            && (columns.contains(&Field::Status) || columns.contains(&Field::Description))
    })
}

/// The fields of each row below the header.
pub(super) fn find_tasks(name: &str, text: &str) -> Result<Vec<Fields>> {
    let marked = format!("{text}\n{END_MARK}");
    let readings = DELIMITERS.map(|delimiter| skip_to_header(read_rows(&marked, delimiter)));
    let widest = readings
        .iter()
        .max_by_key(|rows| rows.first().map(StringRecord::len));
    let Some([header, rows @ .., last]) = widest.map(Vec::as_slice) else {
        return Err(Error::setup(
            format!("{name} has no column of titles or descriptions"),
            "Name the columns in the first row: Title, Description, Status.",
        ));
    };
    if last.as_slice() != END_MARK {
        return Err(broken_row(name, last, "has a quote that is never closed"));
    }
    let mut tasks = Vec::new();
    for row in rows.iter().filter(|row| !row.as_slice().trim().is_empty()) {
        if row
            .iter()
            .skip(header.len())
            .any(|cell| !cell.trim().is_empty())
        {
            return Err(broken_row(name, row, "has more cells than the header"));
        }
        tasks.push(to_fields(header, row));
    }
    Ok(tasks)
}

fn read_rows(text: &str, delimiter: u8) -> Vec<StringRecord> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    // With rows of any length allowed, reading a string cannot fail.
    reader.into_records().flatten().collect()
}

/// The rows from the header on. The header is the first of the top rows that names the most known columns.
fn skip_to_header(mut rows: Vec<StringRecord>) -> Vec<StringRecord> {
    let top = rows.iter().enumerate().take(MAX_ROWS_ABOVE_HEADER + 1);
    let header = top
        .filter(|(_, row)| row.iter().any(names_the_work))
        .min_by_key(|(_, row)| std::cmp::Reverse(count_known_columns(row)));
    let start = header.map_or(rows.len(), |(index, _)| index);
    rows.split_off(start)
}

fn names_the_work(column: &str) -> bool {
    let field = Field::from_name(column);
    field.is_title() || field == Field::Description
}

fn count_known_columns(row: &StringRecord) -> usize {
    let columns = row.iter().map(Field::from_name);
    columns.filter(|column| *column != Field::Unknown).count()
}

fn to_fields(header: &StringRecord, row: &StringRecord) -> Fields {
    let mut fields = Fields::new();
    for (column, cell) in header.iter().zip(row) {
        match fields.get_mut(column) {
            // Jira repeats a column for each of its values.
            Some(Value::String(earlier)) => *earlier += &format!("\n{cell}"),
            _ => {
                fields.insert(column.to_owned(), to_value(column, cell));
            }
        }
    }
    fields
}

fn to_value(column: &str, cell: &str) -> Value {
    if Field::from_name(column) != Field::Tick {
        return cell.into();
    }
    let mark = cell.trim().to_lowercase();
    matches!(mark.as_str(), "true" | "yes" | "x" | "1").into()
}

fn broken_row(name: &str, row: &StringRecord, fault: &str) -> Error {
    let line = row.position().map_or(1, Position::line);
    Error::setup(
        format!("{name} is not valid CSV: the row at line {line} {fault}"),
        "Export it again, or put quotes around each cell that has a separator in it.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::tasks::task::Task;

    #[test]
    fn a_table_gives_the_same_task_however_it_is_saved() {
        let table = [
            "Title,Description\n\"A, b\",C",
            "TITLE;description\r\nA, b;C\r\n;\r\n",
            "Summary\tLabels\tLabels\tDescription\nA, b\tx\ty\tC\n",
            "Summary\n\nID, Title, Description\n1,\"A, b\",C,,\n",
        ];
        for text in table {
            let tasks = find_tasks("a.csv", text).unwrap();
            let texts = tasks.iter().map(|fields| Task::from_fields(fields).text());
            assert_eq!(Vec::from_iter(texts), ["A, b\nC"], "{text}");
        }
    }

    #[test]
    fn a_broken_table_is_an_error_that_names_the_line() {
        let table = [
            (
                "Title,Status\nA,Todo\n\"B,Done\nC,Todo",
                "line 3 has a quote",
            ),
            ("Title,Status\nA, b,Done", "line 2 has more cells"),
            ("Price,Size\n1,2", "no column of titles"),
        ];
        for (text, expected) in table {
            let error = find_tasks("a.csv", text).unwrap_err();
            assert!(error.message.contains(expected), "{error}");
        }
    }
}
