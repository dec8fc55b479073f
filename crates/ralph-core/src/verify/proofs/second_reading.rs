//! Tests that were written from the requirement and the interface alone, and what they say of the code.

use std::collections::BTreeMap;

use crate::Result;
use crate::code::locate::file_in_error;
use crate::code::results::Case;
use crate::code::{self, is_test};
use crate::verify::checker::is_load_failure;
use crate::verify::gate::{Diff, tests_in};
use crate::verify::{Ran, Verifier};
use crate::work::Check;
use crate::workspace::{Change, Snapshot};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Agreement {
    #[default]
    NotRead,
    Agrees,
    /// How its test fails: the input, and both answers.
    Disagrees(String),
}

fn is_broken(tree: &Snapshot, ran: &Ran) -> bool {
    let failed: Vec<&String> = ran
        .cases
        .iter()
        .filter(|(_, case)| **case == Case::Failed)
        .map(|(name, _)| name)
        .collect();
    // A script is its own test, so its failure has only the file's name.
    let never_ran = failed
        .iter()
        .all(|name| is_load_failure(name) && !name.ends_with(".sh"));
    let has_own_fault = code::output::lacks_a_name(&ran.output);
    // Code that never answers leaves no result either, and that is its own fault.
    let has_failed = !ran.passed && !ran.ran_out_of_time;
    has_failed && (never_ran || has_own_fault) && file_in_error(tree, &ran.output).is_none()
}

impl Verifier {
    /// `tree` with the run's new names, and with none of its code or tests.
    pub(crate) fn without_work(&self, tree: &Snapshot) -> Result<Snapshot> {
        let base = &self.standard.base;
        let asked = self.standard.intent.text();
        let mut changes = BTreeMap::new();
        for path in tree.changed(base) {
            let new = tree.text(&path).unwrap_or_default();
            let old = base.text(&path).unwrap_or_default();
            let is_manifest = code::languages::ALL
                .iter()
                .any(|language| language.manifests.contains(&crate::text::file_name(&path)));
            let change = match code::of_path(&path) {
                _ if is_manifest || new.is_empty() && !is_test(&path) => continue,
                Some(language) if !is_test(&path) => {
                    let known = code::test_cases(&path, &old);
                    let interface = code::without_work(language, &old, &new, &asked);
                    Change::Text(code::without_cases(&path, &interface, &|name| {
                        !known.iter().any(|old| old == name)
                    }))
                }
                _ if path.ends_with("__init__.py") => continue,
                _ => base.content(&path)?,
            };
            changes.insert(path, change);
        }
        tree.with(changes)
    }

    /// The test files that `written` adds to `blind`, or why they show nothing. `real` has the work.
    pub(crate) fn take_second_reading(
        &mut self,
        blind: &Snapshot,
        written: &Snapshot,
        real: &Snapshot,
    ) -> Result<Result<BTreeMap<String, String>, String>> {
        let paths = written
            .changed(blind)
            .into_iter()
            .filter(|path| is_test(path));
        let files: BTreeMap<String, String> = paths
            .filter_map(|path| Some((path.clone(), written.text(&path)?)))
            .collect();
        let (tree, checks) = self.with_reading(blind, &files)?;
        if checks.is_empty() {
            return Ok(Err("It adds no test case.".to_owned()));
        }
        for check in &checks {
            let ran = self.checker.judge(&tree, check)?;
            if !is_broken(&tree, &ran) {
                continue;
            }
            // An interface may lack what its module needs to load. The real code tells, and its output is not shown.
            let (real, _) = self.with_reading(real, &files)?;
            if is_broken(&real, &*self.checker.judge(&real, check)?) {
                return Ok(Err(format!("The test is broken itself. {}", ran.failure)));
            }
        }
        Ok(Ok(files))
    }

    /// `tree` with these test files, and the cases that they add to the user's.
    pub(super) fn with_reading(
        &self,
        tree: &Snapshot,
        files: &BTreeMap<String, String>,
    ) -> Result<(Snapshot, Vec<Check>)> {
        let changes = || {
            files
                .iter()
                .map(|(path, text)| (path.clone(), Change::Text(text.clone())))
                .collect()
        };
        let base = &self.standard.base;
        let checks = tests_in(
            &Diff::new(base, &base.with(changes())?),
            &self.checker.toolchain,
        );
        Ok((tree.with(changes())?, checks))
    }

    /// Tests that pass without the work cannot agree with it, unless the work `is_older` than the run.
    pub(super) fn agreement(
        &mut self,
        head: &Snapshot,
        files: &BTreeMap<String, String>,
        is_older: bool,
    ) -> Result<Agreement> {
        let (tree, checks) = self.with_reading(head, files)?;
        for check in &checks {
            let ran = self.checker.judge(&tree, check)?;
            if is_broken(&tree, &ran) {
                return Ok(Agreement::NotRead);
            }
            if !ran.passed {
                return Ok(Agreement::Disagrees(ran.failure.clone()));
            }
        }
        if checks.is_empty() {
            return Ok(Agreement::NotRead);
        }
        let (before, _) = self.with_reading(&self.standard.base, files)?;
        let notices = is_older || !self.failing(&before, &checks)?.is_empty();
        Ok(if notices {
            Agreement::Agrees
        } else {
            Agreement::NotRead
        })
    }
}
