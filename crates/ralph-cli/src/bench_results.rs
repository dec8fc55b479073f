//! What `ralph bench` has measured in this repository. The results also choose the default model.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ralph_core::{Error, Project, Result};
use serde::{Deserialize, Serialize};

const RESULTS_FILE: &str = "results.json";

/// One model's try at redoing one past commit.
#[derive(Serialize, Deserialize)]
pub(crate) struct Trial {
    /// The commit's own tests pass on the model's work.
    pub solved: bool,
    /// The run ended as "done", rightly or not.
    pub said_done: bool,
    pub seconds: u64,
    /// The tokens of prompts and replies together.
    pub tokens: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct BenchResults {
    #[serde(skip)]
    folder: PathBuf,
    /// For each commit, the tests that fail before it and pass after it.
    #[serde(rename = "graders")]
    grading_tests: BTreeMap<String, BTreeSet<String>>,
    /// By model, and then by commit.
    trials: BTreeMap<String, BTreeMap<String, Trial>>,
}

/// One model's totals. `bench --json` prints them.
#[derive(Serialize)]
pub(crate) struct ModelScore<'a> {
    pub name: &'a str,
    pub tasks: usize,
    pub solved: usize,
    /// The runs that ended as "done" and did not solve their task.
    pub wrong_done: usize,
    /// The time and tokens of failed tasks count too. `None` if no task was solved.
    pub minutes_per_solve: Option<f64>,
    pub tokens_per_solve: Option<usize>,
    /// The 95% confidence interval of the share of tasks that the model solves, in percent.
    pub likely_rate: [u8; 2],
}

impl BenchResults {
    /// A file that is missing or damaged gives no results.
    pub(crate) fn load(project: &Project) -> Self {
        let folder = project.bench_folder();
        let bytes = std::fs::read(folder.join(RESULTS_FILE)).unwrap_or_default();
        let stored: Self = serde_json::from_slice(&bytes).unwrap_or_default();
        Self { folder, ..stored }
    }

    /// Writes a file in the folder of the results, and returns its path.
    pub(crate) fn write_file(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        std::fs::create_dir_all(&self.folder).map_err(Error::at_path(&self.folder))?;
        let path = self.folder.join(name);
        ralph_core::write_atomically(&path, content)?;
        Ok(path)
    }

    fn save(&self) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(std::io::Error::other)?;
        self.write_file(RESULTS_FILE, &bytes)?;
        Ok(())
    }

    pub(crate) fn grading_tests(&self, commit: &str) -> Option<&BTreeSet<String>> {
        self.grading_tests.get(commit)
    }

    pub(crate) fn trial(&self, model: &str, commit: &str) -> Option<&Trial> {
        self.trials.get(model)?.get(commit)
    }

    pub(crate) fn record_grading_tests(
        &mut self,
        commit: &str,
        tests: &BTreeSet<String>,
    ) -> Result<()> {
        self.grading_tests.insert(commit.to_owned(), tests.clone());
        self.save()
    }

    pub(crate) fn record_trial(&mut self, model: &str, commit: &str, trial: Trial) -> Result<()> {
        let trials = self.trials.entry(model.to_owned()).or_default();
        trials.insert(commit.to_owned(), trial);
        self.save()
    }

    /// The model's totals over those of `commits` that it has tried.
    pub(crate) fn score<'a>(&self, model: &'a str, commits: &[String]) -> ModelScore<'a> {
        let trials: Vec<&Trial> = commits
            .iter()
            .filter_map(|commit| self.trial(model, commit))
            .collect();
        let solved = trials.iter().filter(|trial| trial.solved).count();
        let wrong_done = trials
            .iter()
            .filter(|trial| trial.said_done && !trial.solved)
            .count();
        let seconds: u64 = trials.iter().map(|trial| trial.seconds).sum();
        let tokens: usize = trials.iter().map(|trial| trial.tokens).sum();
        let minutes_per_solve = if solved == 0 {
            None
        } else {
            let tenths_of_a_minute = seconds as f64 / solved as f64 / 6.0;
            Some(tenths_of_a_minute.round() / 10.0)
        };
        ModelScore {
            name: model,
            tasks: trials.len(),
            solved,
            wrong_done,
            minutes_per_solve,
            tokens_per_solve: tokens.checked_div(solved),
            likely_rate: wilson_interval(solved, trials.len()),
        }
    }

    /// Every model's totals over all its trials, the best first. Each false "done" cancels one solved task.
    pub(crate) fn ranking(&self) -> Vec<ModelScore<'_>> {
        let commits: Vec<String> = self.grading_tests.keys().cloned().collect();
        let models = self.trials.keys();
        let mut scores: Vec<ModelScore> = models.map(|model| self.score(model, &commits)).collect();
        scores.sort_by_key(|score| {
            let net_solved = score.solved.saturating_sub(score.wrong_done);
            let [lowest_likely_rate, _] = wilson_interval(net_solved, score.tasks);
            (Reverse(lowest_likely_rate), score.tokens_per_solve)
        });
        scores
    }

    /// The models that solved more tasks than they wrongly called done, the best first.
    pub(crate) fn proven_models(&self) -> Vec<String> {
        self.ranking()
            .into_iter()
            .filter(|score| score.solved > score.wrong_done)
            .map(|score| score.name.to_owned())
            .collect()
    }
}

/// Wilson's score interval for a rate of success, at 95% confidence, in percent.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "a percentage"
)]
fn wilson_interval(solved: usize, tasks: usize) -> [u8; 2] {
    const Z: f64 = 1.96;
    if tasks == 0 {
        return [0, 100];
    }
    let solved = solved as f64;
    let tasks = tasks as f64;
    let middle = solved + Z * Z / 2.0;
    let margin = Z * (solved * (tasks - solved) / tasks + Z * Z / 4.0).sqrt();
    [middle - margin, middle + margin].map(|end| (100.0 * end / (tasks + Z * Z)).round() as u8)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn few_tasks_leave_a_wide_interval() {
        let table = [
            (0, 0, [0, 100]),
            (0, 10, [0, 28]),
            (5, 10, [24, 76]),
            (10, 10, [72, 100]),
        ];
        for (solved, tasks, interval) in table {
            assert_eq!(wilson_interval(solved, tasks), interval);
        }
    }

    #[test]
    fn a_wrong_done_cancels_a_solved_task_and_fewer_tokens_break_a_tie() {
        let solved = |tokens: usize| json!({ "solved": true, "said_done": true, "seconds": 45, "tokens": tokens });
        let wrong_done = json!({ "solved": false, "said_done": true, "seconds": 45, "tokens": 1 });
        let stored = json!({
            "graders": { "c1": ["test"], "c2": ["test"] },
            "trials": {
                "boastful": { "c1": solved(1), "c2": wrong_done },
                "costly": { "c1": solved(900), "c2": solved(900) },
                "thrifty": { "c1": solved(100), "c2": solved(100) },
            },
        });
        let results: BenchResults = serde_json::from_value(stored).unwrap();
        assert_eq!(results.proven_models(), ["thrifty", "costly"]);
        assert_eq!(results.ranking()[2].minutes_per_solve, Some(1.5));
    }
}
