//! The results of `ralph bench` as a table, as JSON and as a web page.

use std::path::PathBuf;

use minijinja::context;
use ralph_core::Result;
use serde_json::json;

use crate::bench_results::{BenchResults, ModelScore};
use crate::commands::Format;
use crate::terminal;

const HEADINGS: [&str; 6] = [
    "Model",
    "Solved",
    "Likely solve rate",
    "Wrongly \"done\"",
    "Minutes per solve",
    "Tokens per solve",
];

type Row = [String; HEADINGS.len()];

pub(super) fn print_results(
    results: &BenchResults,
    models: &[String],
    commits: &[String],
    format: Format,
) -> Result<()> {
    let scores: Vec<ModelScore> = models
        .iter()
        .map(|model| results.score(model, commits))
        .collect();
    let rows: Vec<Row> = scores.iter().map(to_row).collect();
    let page = write_page(results, &rows)?;
    match format {
        Format::Json => terminal::print_json(&json!({
            "models": scores,
            "commits": commits,
            "page": page.to_string_lossy(),
        })),
        Format::Text => {
            terminal::say(&format_table(&rows));
            terminal::say(&format!(
                "\nThis table, with its columns explained: {}",
                page.display()
            ));
        }
    }
    Ok(())
}

fn to_row(score: &ModelScore) -> Row {
    let [low, high] = score.likely_rate;
    let minutes = score
        .minutes_per_solve
        .map(|minutes| format!("{minutes:.1}"));
    let tokens = score.tokens_per_solve.map(|tokens| tokens.to_string());
    [
        score.name.to_owned(),
        format!("{} of {}", score.solved, score.tasks),
        format!("{low}% to {high}%"),
        score.wrong_done.to_string(),
        minutes.unwrap_or_else(|| "-".to_owned()),
        tokens.unwrap_or_else(|| "-".to_owned()),
    ]
}

fn format_table(rows: &[Row]) -> String {
    let mut table = vec![HEADINGS.map(str::to_owned)];
    table.extend_from_slice(rows);
    let mut lines = vec![String::new(); table.len()];
    for column in 0..HEADINGS.len() {
        let width = table.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for (line, row) in lines.iter_mut().zip(&table) {
            *line += &format!("{:width$}  ", row[column]);
        }
    }
    let trimmed: Vec<&str> = lines.iter().map(|line| line.trim_end()).collect();
    trimmed.join("\n")
}

fn write_page(results: &BenchResults, rows: &[Row]) -> Result<PathBuf> {
    // The extension `.html` makes minijinja escape every value.
    let html = minijinja::Environment::new()
        .render_named_str(
            "page.html",
            include_str!("page.html"),
            context! { headings => HEADINGS, rows },
        )
        .map_err(std::io::Error::other)?;
    results.write_file("index.html", html.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_columns_line_up() {
        let score = ModelScore {
            name: "small-coder",
            tasks: 10,
            solved: 0,
            wrong_done: 2,
            minutes_per_solve: None,
            tokens_per_solve: None,
            likely_rate: [0, 28],
        };
        insta::assert_snapshot!(format_table(&[to_row(&score)]), @r#"
        Model        Solved   Likely solve rate  Wrongly "done"  Minutes per solve  Tokens per solve
        small-coder  0 of 10  0% to 28%          2               -                  -
        "#);
    }
}
