//! What `ralph bench` has found so far, and its table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ralph_core::{Error, Project, Result};
use serde::{Deserialize, Serialize};

use crate::terminal;

#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    pub solved: bool,
    pub said_done: bool,
    pub seconds: u64,
    /// Read and written.
    pub tokens: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Results {
    #[serde(skip)]
    folder: PathBuf,
    /// The tests that grade each commit.
    graders: BTreeMap<String, BTreeSet<String>>,
    /// By model, and then by commit.
    trials: BTreeMap<String, BTreeMap<String, Trial>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    tasks: usize,
    solved: usize,
    wrong_done: usize,
    /// All time and tokens count, those of failed tasks too.
    minutes_per_solve: Option<f64>,
    tokens_per_solve: Option<usize>,
    /// The percentages between which the true rate lies, 19 times in 20.
    likely_rate: [u8; 2],
}

impl Results {
    pub(crate) fn load(project: &Project) -> Self {
        let folder = project.bench_folder();
        let stored = std::fs::read(folder.join("results.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self {
            folder,
            ..stored.unwrap_or_default()
        }
    }

    fn write(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        std::fs::create_dir_all(&self.folder).map_err(Error::at(&self.folder))?;
        let path = self.folder.join(name);
        ralph_core::write_atomically(&path, content).map(|()| path)
    }

    fn save(&self) -> Result<()> {
        self.write(
            "results.json",
            &serde_json::to_vec(self).map_err(std::io::Error::other)?,
        )
        .map(drop)
    }

    pub(super) fn graders(&self, commit: &str) -> Option<&BTreeSet<String>> {
        self.graders.get(commit)
    }

    pub(super) fn has(&self, model: &str, commit: &str) -> bool {
        self.trials
            .get(model)
            .is_some_and(|trials| trials.contains_key(commit))
    }

    pub(super) fn note_task(&mut self, commit: &str, graders: &BTreeSet<String>) -> Result<()> {
        self.graders.insert(commit.to_owned(), graders.clone());
        self.save()
    }

    pub(super) fn note_trial(&mut self, model: &str, commit: &str, trial: Trial) -> Result<()> {
        self.trials
            .entry(model.to_owned())
            .or_default()
            .insert(commit.to_owned(), trial);
        self.save()
    }

    fn row<'a>(&self, name: &'a str, commits: &[String]) -> Row<'a> {
        let trials: Vec<&Trial> = commits
            .iter()
            .filter_map(|commit| self.trials.get(name)?.get(commit))
            .collect();
        let solved = trials.iter().filter(|trial| trial.solved).count();
        let seconds: u64 = trials.iter().map(|trial| trial.seconds).sum();
        Row {
            name,
            tasks: trials.len(),
            solved,
            wrong_done: trials
                .iter()
                .filter(|trial| trial.said_done && !trial.solved)
                .count(),
            minutes_per_solve: (solved > 0)
                .then(|| (seconds as f64 / solved as f64 / 6.0).round() / 10.0),
            tokens_per_solve: trials
                .iter()
                .map(|trial| trial.tokens)
                .sum::<usize>()
                .checked_div(solved),
            likely_rate: likely_rate(solved, trials.len()),
        }
    }

    /// Every model on all that it was tried on, the best first. A wrong "done" cancels a solve.
    fn ranking(&self) -> Vec<Row<'_>> {
        let commits: Vec<String> = self.graders.keys().cloned().collect();
        let mut rows: Vec<Row> = self
            .trials
            .keys()
            .map(|name| self.row(name, &commits))
            .collect();
        rows.sort_by_key(|row| {
            let [least_rate, _] = likely_rate(row.solved.saturating_sub(row.wrong_done), row.tasks);
            (std::cmp::Reverse(least_rate), row.tokens_per_solve)
        });
        rows
    }

    pub(crate) fn proven_models(&self) -> Vec<String> {
        let proven = self
            .ranking()
            .into_iter()
            .filter(|row| row.solved > row.wrong_done);
        proven.map(|row| row.name.to_owned()).collect()
    }

    /// In a line; `None` if no model has been tried.
    pub(crate) fn standings(&self) -> Option<String> {
        let words = |row: &Row| format!("{} solved {} of {}", row.name, row.solved, row.tasks);
        (!self.trials.is_empty()).then(|| {
            self.ranking()
                .iter()
                .map(words)
                .collect::<Vec<_>>()
                .join("; ")
        })
    }

    pub(super) fn show(&self, models: &[String], commits: &[String], as_json: bool) -> Result<()> {
        let rows: Vec<Row> = models
            .iter()
            .map(|model| self.row(model, commits))
            .collect();
        let mut templates = minijinja::Environment::new();
        templates.set_auto_escape_callback(|_| minijinja::AutoEscape::Html);
        let html = templates
            .render_str(include_str!("page.html"), minijinja::context! { rows })
            .map_err(std::io::Error::other)?;
        let page = self.write("index.html", html.as_bytes())?;
        if as_json {
            let json = serde_json::json!({ "models": rows, "commits": commits, "page": page.to_string_lossy() });
            terminal::line(&format!("{json:#}"));
            return Ok(());
        }
        let width = models
            .iter()
            .map(String::len)
            .max()
            .unwrap_or(0)
            .max("Model".len());
        terminal::say(&format!(
            "{:width$}  Solved    Likely rate  Wrong \"done\"  Minutes a solve  Tokens a solve",
            "Model"
        ));
        for Row {
            name,
            tasks,
            solved,
            wrong_done,
            minutes_per_solve,
            tokens_per_solve,
            likely_rate: [low, high],
        } in rows
        {
            let solved = format!("{solved} of {tasks}");
            let rate = format!("{low}% to {high}%");
            let minutes =
                minutes_per_solve.map_or("-".to_owned(), |minutes| format!("{minutes:.1}"));
            let tokens = tokens_per_solve.map_or("-".to_owned(), |tokens| tokens.to_string());
            terminal::say(&format!(
                "{name:width$}  {solved:8}  {rate:11}  {wrong_done:<12}  {minutes:15}  {tokens}"
            ));
        }
        terminal::say(&format!("\nThe same as a page: {}", page.display()));
        Ok(())
    }
}

/// Wilson's score interval.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "a percentage"
)]
fn likely_rate(solved: usize, tasks: usize) -> [u8; 2] {
    const Z: f64 = 1.96;
    if tasks == 0 {
        return [0, 100];
    }
    let solved = solved as f64;
    let tasks = tasks as f64;
    let middle = solved + Z * Z / 2.0;
    let reach = Z * (solved * (tasks - solved) / tasks + Z * Z / 4.0).sqrt();
    [middle - reach, middle + reach].map(|end| (100.0 * end / (tasks + Z * Z)).round() as u8)
}

#[cfg(test)]
mod tests {
    #[test]
    fn few_tasks_leave_a_wide_range() {
        assert_eq!(
            [(0, 10), (5, 10), (10, 10)].map(|(solved, tasks)| super::likely_rate(solved, tasks)),
            [[0, 28], [24, 76], [72, 100]]
        );
    }
}
