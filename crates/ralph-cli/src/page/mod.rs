//! The web page. `ralph ui` serves it, and `ralph report` saves it as one file without its buttons.
//!
//! It has two views: all runs (`overview.rs`), and one run (`review.rs`). The Rust files gather the values, and the
//! files in `templates/` lay them out. `page.js` keeps the served page up to date.

mod card;
mod chart;
mod conversations;
mod diff;
mod history;
mod overview;
mod pictures;
mod review;
mod usage;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use minijinja::{Value, context};
use ralph_core::{Error, Project, Result, Run, fingerprint, plural, printable};

use crate::now::Now;
use crate::queue::Queue;
use crate::view::format_duration;

pub(crate) const STYLE: &str = include_str!("style.css");
pub(crate) const SCRIPT: &str = include_str!("page.js");

/// The extension `.html` makes minijinja escape every value.
const TEMPLATES: [(&str, &str); 7] = [
    ("layout.html", include_str!("templates/layout.html")),
    ("overview.html", include_str!("templates/overview.html")),
    ("review.html", include_str!("templates/review.html")),
    ("card.html", include_str!("templates/card.html")),
    ("now.html", include_str!("templates/now.html")),
    ("diff.html", include_str!("templates/diff.html")),
    ("history.html", include_str!("templates/history.html")),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// With buttons. Pictures and the log are fetched when they are needed.
    Served,
    /// One file that loads nothing and runs no script.
    Saved,
}

/// A text that changes whenever the page may have, apart from what the runs are doing at this moment.
pub(crate) fn change_stamp(project: &Project) -> String {
    let queue = Queue::for_project(project).change_stamp();
    fingerprint(&format!("{} {queue}", project.runs().change_stamp()))
}

pub(crate) fn serve_overview(project: &Project) -> Result<String> {
    // The stamp is taken first, so that it is never newer than the values.
    let stamp = change_stamp(project);
    let values = overview::values(project, Mode::Served)?;
    render(
        "overview.html",
        project,
        Mode::Served,
        context! { stamp, ..values },
    )
}

/// The view of the project's run. The diff is left out if it is still the one with the key `shown_diff`.
pub(crate) fn serve_run(project: &Project, shown_diff: Option<&str>) -> Result<String> {
    let stamp = change_stamp(project);
    let values = review::values(project, &project.runs().latest()?, Mode::Served, shown_diff)?;
    render(
        "review.html",
        project,
        Mode::Served,
        context! { stamp, ..values },
    )
}

/// The part of a run's view that comes from its log.
pub(crate) fn serve_history(project: &Project) -> Result<String> {
    let history = history::values(project, &project.runs().latest()?)?;
    render("history.html", project, Mode::Served, context! { history })
}

/// The part of a run's card that changes while it works.
pub(crate) fn serve_now(project: &Project, run: &Run) -> Result<String> {
    let now = card::NowView::new(run, Now::load(project, run));
    render("now.html", project, Mode::Served, context! { now })
}

/// Writes the view of `run` to `output`, or else beside the run's log, and returns its path.
pub(crate) fn save_run(project: &Project, run: &Run, output: Option<PathBuf>) -> Result<PathBuf> {
    let path = output.unwrap_or_else(|| project.run_file(run, "report.html"));
    let values = review::values(project, run, Mode::Saved, None)?;
    save("review.html", project, values, &path)?;
    Ok(path)
}

/// Writes the view of all runs to `output`, or else beside the state file, and returns its path.
pub(crate) fn save_overview(project: &Project, output: Option<PathBuf>) -> Result<PathBuf> {
    let path = output.unwrap_or_else(|| project.state_file().with_file_name("report.html"));
    save(
        "overview.html",
        project,
        overview::values(project, Mode::Saved)?,
        &path,
    )?;
    Ok(path)
}

fn save(template: &str, project: &Project, values: Value, path: &Path) -> Result<()> {
    let page = render(
        template,
        project,
        Mode::Saved,
        context! { style => STYLE, ..values },
    )?;
    std::fs::write(path, page).map_err(Error::at_path(path))
}

fn render(template: &str, project: &Project, mode: Mode, values: Value) -> Result<String> {
    static COMPILED: LazyLock<Result<minijinja::Environment, minijinja::Error>> =
        LazyLock::new(compile);
    let values = context! {
        served => mode == Mode::Served,
        repository => project.root().file_name().unwrap_or_default().to_string_lossy(),
        ..values
    };
    let templates = COMPILED.as_ref().map_err(template_error)?;
    let page = templates
        .get_template(template)
        .and_then(|template| template.render(values));
    Ok(printable(&page.map_err(|error| template_error(&error))?))
}

fn compile() -> Result<minijinja::Environment<'static>, minijinja::Error> {
    let mut templates = minijinja::Environment::new();
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.add_filter("duration", format_duration);
    templates.add_filter("plural", plural);
    templates.add_filter("prose", prose);
    for (name, source) in TEMPLATES {
        templates.add_template(name, source)?;
    }
    Ok(templates)
}

fn template_error(error: &minijinja::Error) -> Error {
    Error::setup(
        format!("the page could not be made: {error:#}"),
        "This is a fault in Ralph; please report it.",
    )
}

/// `text`, escaped, with what stands between two backticks shown as code. No other Markdown is obeyed.
fn prose(text: &str) -> Value {
    let has_simple_spans = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    if !has_simple_spans {
        return text.into();
    }
    let mut html = String::new();
    for (position, piece) in text.split('`').enumerate() {
        let piece = minijinja::HtmlEscape(piece);
        if position % 2 == 1 {
            html += &format!("<code>{piece}</code>");
        } else {
            html += &piece.to_string();
        }
    }
    Value::from_safe_string(html)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_gets_code_spans_and_no_other_markup() {
        let table = [
            ("Add `f(n)`.", "Add <code>f(n)</code>."),
            ("`<b>` and <i>", "<code>&lt;b&gt;</code> and &lt;i&gt;"),
            ("one ` and <i>", "one ` and &lt;i&gt;"),
            ("```\n<i>\n```", "```\n&lt;i&gt;\n```"),
        ];
        let templates = compile().unwrap();
        for (text, expected) in table {
            let html =
                templates.render_named_str("a.html", "{{ text | prose }}", context! { text });
            assert_eq!(html.unwrap(), expected);
        }
    }
}
