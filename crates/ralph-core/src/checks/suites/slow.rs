//! A suite that is too slow for each candidate. The test files nearest to the change stand in for
//! it, and the whole runs before the end.

use std::rc::Rc;
use std::time::Duration;

use super::run::{SUITE, joined};
use crate::Result;
use crate::checks::{Checker, Ran};
use crate::code::{self, is_source, is_test};
use crate::text::{has_word, identifiers, stem};
use crate::workspace::Snapshot;

/// A suite is slow if it takes longer than this share of `test_time`.
const SHARE_OF_TEST_TIME: u32 = 10;
/// With fewer files, the nearest would be most of the suite.
const FEWEST_FILES: usize = 20;
const NEAREST_FILES: usize = 4;

/// Which tests stand for the suite.
#[derive(Clone)]
pub(crate) enum Reach {
    Whole,
    /// All of them, for as long as a suite that is not slow would take.
    Hurried,
    Near {
        files: Vec<String>,
        has_tried_whole: bool,
    },
}

impl Checker {
    /// Runs the suite on the first tree. If it does not end soon, later runs get no more time, until `time_the_suite`.
    /// Tests that wait for a missing server would else take all of `test_time`.
    pub(crate) fn hurry_the_suite(&mut self, tree: &Snapshot) -> Result<()> {
        if self.whole_suite(tree, self.short_time())?.ran_out_of_time {
            self.reach = Reach::Hurried;
        }
        Ok(())
    }

    /// Runs the suite on the first tree, or finds that it is slow.
    pub(crate) fn time_the_suite(&mut self, tree: &Snapshot) -> Result<()> {
        self.reach = Reach::Whole;
        let has_many_files = self.files_that_run_alone(tree).len() >= FEWEST_FILES;
        if !has_many_files && self.known(tree, SUITE).is_none() {
            return Ok(());
        }
        let time = self.short_time();
        let is_quick = self.finishes(tree, time)?
            && Duration::from_millis(self.whole_suite(tree, time)?.millis) <= time;
        if has_many_files && !is_quick {
            self.events().note("The suite is slow. The tests nearest to each change run first, and all of them before the end.");
            self.reach = Reach::Near {
                files: Vec::new(),
                has_tried_whole: false,
            };
        }
        Ok(())
    }

    pub(super) fn is_slow(&self) -> bool {
        matches!(self.reach, Reach::Near { .. })
    }

    pub(super) fn short_time(&self) -> Duration {
        self.test_time() / SHARE_OF_TEST_TIME
    }

    fn finishes(&mut self, tree: &Snapshot, time: Duration) -> Result<bool> {
        let has_finished = !self.whole_suite(tree, time)?.ran_out_of_time;
        if !has_finished {
            self.remembered.remove(&(tree.id(), SUITE.to_owned()));
        }
        Ok(has_finished)
    }

    fn files_that_run_alone<'a>(&self, tree: &'a Snapshot) -> Vec<&'a str> {
        let mut files = self.toolchain.test_files(tree);
        files.retain(|path| {
            self.toolchain
                .suite_for(path)
                .is_some_and(|suite| !suite.is_custom && suite.command_for(path).is_some())
        });
        files
    }

    /// For a slow suite, chooses the test files for the change from `base` to `tree`.
    pub(crate) fn aim_at(&mut self, base: &Snapshot, tree: &Snapshot) {
        if let Reach::Near {
            has_tried_whole, ..
        } = self.reach
        {
            self.reach = Reach::Near {
                files: nearest(&self.files_that_run_alone(tree), base, tree),
                has_tried_whole,
            };
        }
    }

    /// From now on a slow suite runs whole, if it ends within `test_time`.
    pub(crate) fn widen(&mut self, tree: &Snapshot) -> Result<()> {
        if let Reach::Near {
            files,
            has_tried_whole: false,
        } = self.reach.clone()
        {
            self.events().note("Running the whole suite");
            let has_finished = self.finishes(tree, self.test_time())?;
            self.reach = if has_finished {
                Reach::Whole
            } else {
                Reach::Near {
                    files,
                    has_tried_whole: true,
                }
            };
        }
        Ok(())
    }

    pub(super) fn some_files(&mut self, tree: &Snapshot, files: &[String]) -> Result<Rc<Ran>> {
        let mut runs = Vec::new();
        for path in files.iter().filter(|path| tree.has(path)) {
            runs.push(Ran::clone(&*self.test_file(tree, path)?));
        }
        let mut all = joined(runs);
        if matches!(
            self.reach,
            Reach::Near {
                has_tried_whole: true,
                ..
            }
        ) {
            let why =
                "the whole suite within `test_time`; only the tests nearest to the change ran";
            all.unguarded.push((String::new(), why.to_owned()));
        }
        Ok(Rc::new(all))
    }
}

/// The test files that changed, and the few that are named after a changed file or use most of what changed.
fn nearest(test_files: &[&str], base: &Snapshot, tree: &Snapshot) -> Vec<String> {
    let (changed_tests, mut sources): (Vec<String>, Vec<String>) = tree
        .changed(base)
        .into_iter()
        .partition(|path| is_test(path));
    sources.retain(|path| is_source(path));
    let mut names = Vec::new();
    for path in &sources {
        let pieces = code::mutants::changed(
            path,
            &base.text(path).unwrap_or_default(),
            &tree.text(path).unwrap_or_default(),
        );
        names.extend(
            pieces
                .iter()
                .flat_map(|piece| identifiers(&piece.name))
                .map(str::to_owned),
        );
    }
    let nearness = |path: &str| {
        let text = tree.text(path).unwrap_or_default();
        let is_namesake = sources
            .iter()
            .any(|source| stem(path).contains(stem(source).trim_matches('_')));
        (
            is_namesake,
            names.iter().filter(|name| has_word(&text, name)).count(),
        )
    };
    let others = test_files.iter().filter(|path| {
        !sources.is_empty() && !changed_tests.iter().any(|changed| changed == *path)
    });
    let mut ranked: Vec<_> = others
        .map(|path| (nearness(path), *path))
        .filter(|(nearness, _)| *nearness > (false, 0))
        .collect();
    ranked.sort_by_key(|(nearness, _)| std::cmp::Reverse(*nearness));
    let own = changed_tests
        .iter()
        .map(String::as_str)
        .filter(|path| test_files.contains(path));
    own.chain(ranked.into_iter().take(NEAREST_FILES).map(|(_, path)| path))
        .map(str::to_owned)
        .collect()
}
