//! What the web pages share. Each page is one file that loads nothing and runs no script.

use std::path::Path;

use minijinja::context;
use ralph_core::{Error, Result, printable};
use serde::Serialize;

const MAX_DIFF_LINES: usize = 1500;

pub(super) fn write_page(template: &str, values: minijinja::Value, path: &Path) -> Result<()> {
    let values = context! { style => include_str!("style.css"), ..values };
    // The extension `.html` makes minijinja escape every value.
    let page = minijinja::Environment::new()
        .render_named_str("page.html", template, values)
        .map_err(|error| {
            Error::setup(
                format!("the report could not be made: {error}"),
                "This is a fault in Ralph; please report it.",
            )
        })?;
    std::fs::write(path, printable(&page)).map_err(Error::at_path(path))
}

/// The start of a patch, ready to be coloured.
#[derive(Serialize)]
pub(super) struct ShownDiff {
    lines: Vec<DiffLine>,
    omitted_lines: usize,
}

#[derive(Serialize)]
struct DiffLine {
    text: String,
    css_class: &'static str,
}

impl ShownDiff {
    pub(super) fn from_patch(patch: &str) -> Self {
        Self {
            lines: patch
                .lines()
                .take(MAX_DIFF_LINES)
                .map(DiffLine::new)
                .collect(),
            omitted_lines: patch.lines().count().saturating_sub(MAX_DIFF_LINES),
        }
    }
}

impl DiffLine {
    fn new(text: &str) -> Self {
        let css_class = match text.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            Some(' ') => "",
            _ => "soft",
        };
        Self {
            text: text.to_owned(),
            css_class,
        }
    }
}
