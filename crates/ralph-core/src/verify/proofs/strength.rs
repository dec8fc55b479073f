//! Puts a requirement's checks to the trials. A report and a feature take the same path.

use super::subject::{self, Subject, Wording};
use super::trials::Trial;
use super::{Agreement, Basis, Evidence};
use crate::Result;
use crate::code::results::Case;
use crate::code::{self, is_result_of, is_test, test_cases};
use crate::intent::{Stated, named_paths};
use crate::state::Progress;
use crate::text::{fingerprint, has_word, one_line, stem};
use crate::verify::Verifier;
use crate::work::Check;
use crate::workspace::Snapshot;

const MOST_NEIGHBOURS: usize = 3;
const MOST_NEIGHBOUR_EXAMPLES: usize = 6;
const MOST_OLD_FILES: usize = 20;

#[derive(Debug, Clone, Default)]
pub(in crate::verify) struct Strength {
    gaps: Vec<String>,
    caught: (usize, usize),
    agreement: Agreement,
}

impl Verifier {
    /// Fills in what the checks of `evidence`, which pass, are worth. Unless `is_final`, a good answer
    /// stands while the checks are the same, so that a run's cost does not grow with its square.
    pub(super) fn weigh(
        &mut self,
        head: &Snapshot,
        index: usize,
        progress: &Progress,
        is_final: bool,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let asked = evidence.clauses.iter().filter(|clause| !clause.is_remark());
        let asked = asked
            .map(|clause| clause.text.as_str())
            .collect::<Vec<_>>()
            .join("\n");
        let names_a_case = evidence
            .checks
            .iter()
            .any(|check| matches!(check, Check::Case(_)));
        let test_files = if names_a_case {
            self.checker.toolchain.test_files(head)
        } else {
            Vec::new()
        };
        let wording = Wording::of(&evidence.checks, head, &test_files);
        let key = fingerprint(&format!(
            "{asked}\n{}\n{:?}",
            wording.text,
            (&progress.second_reading, progress.is_outranked)
        ));
        let is_good = |known: &Strength| {
            known.gaps.is_empty() && !matches!(known.agreement, Agreement::Disagrees(_))
        };
        let strength = match self.strengths.get(&key) {
            Some((_, known)) if !is_final && is_good(known) => known.clone(),
            _ => {
                // The values of a requirement that feedback has changed no longer hold.
                let mut stated = if progress.is_outranked {
                    Stated::default()
                } else {
                    Stated::in_text(&asked)
                };
                stated.names.retain(|name| !self.has_removed(head, name));
                let (subjects, is_older) = self.subjects(head, index, progress, &stated, &wording);
                let code = fingerprint(&subjects.iter().map(Subject::code).collect::<String>());
                let mut strength = match self.strengths.get(&key) {
                    Some((tried, known)) if *tried == code && !subjects.is_empty() => known.clone(),
                    _ => {
                        let since = progress.since.as_deref().map(str::parse).transpose()?;
                        let parent = since
                            .map_or(Ok(self.standard.base.clone()), |commit| head.at(commit))?;
                        let neighbours = self.neighbours(head, &evidence.checks, &subjects)?;
                        let mut trial = Trial {
                            checker: &mut self.checker,
                            parent: &parent,
                            head,
                            checks: &evidence.checks,
                            neighbours: &neighbours,
                            wording: &wording,
                            subjects: &subjects,
                        };
                        try_all(&mut trial, evidence.basis, &stated, is_older)?
                    }
                };
                if let Some(files) = &progress.second_reading
                    && !progress.is_outranked
                {
                    strength.agreement = self.agreement(head, files, is_older)?;
                }
                self.strengths.insert(key, (code, strength.clone()));
                strength
            }
        };
        let open = evidence
            .clauses
            .iter()
            .filter(|clause| clause.is_open() && !evidence.checks.is_empty());
        evidence.gaps = open
            .map(|clause| format!("\"{}\" has no test of its own", one_line(&clause.text, 140)))
            .collect();
        evidence.gaps.extend(strength.gaps);
        if !evidence.checks.is_empty() && evidence.clauses.iter().all(|clause| clause.is_remark()) {
            evidence.gaps.push("no check is tied to it".to_owned());
        }
        let drives_a_page = |check: &Check| matches!(check, Check::Test(path, _) if self.checker.toolchain.drives_a_page(path));
        if evidence.basis == Basis::Generated
            && !evidence.checks.is_empty()
            && !evidence.checks.iter().any(drives_a_page)
            && let Some(page) = code::pages::page_of(head, &head.changed(&self.standard.base))
        {
            evidence.gaps.push(format!(
                "no check drove {page} in a browser, as a test with {} would",
                code::pages::PACKAGE
            ));
        }
        let before = self.reproduce(&self.standard.base.clone())?;
        if before.alike > 0
            && self.standard.intent.requirements.len() == 1
            && self.reproduce(head)?.alike == before.alike
        {
            evidence
                .gaps
                .push("what the report shows still happens".to_owned());
        }
        evidence.caught = strength.caught;
        evidence.agreement = strength.agreement;
        Ok(())
    }

    pub(crate) fn changed_pieces(parent: &Snapshot, tree: &Snapshot) -> Vec<String> {
        let pieces = subject::pieces(Some(parent), tree, &tree.changed(parent));
        pieces.iter().map(Subject::place).collect()
    }

    /// Whether the run has taken `name` out of all the code that it changed. No check can exercise it then.
    fn has_removed(&self, head: &Snapshot, name: &str) -> bool {
        let changed = head.changed(&self.standard.base);
        let holds = |tree: &Snapshot| {
            let sources = changed
                .iter()
                .filter(|path| code::is_source(path) && !is_test(path));
            sources
                .filter_map(|path| tree.text(path))
                .any(|text| has_word(&text, name))
        };
        holds(&self.standard.base) && !holds(head)
    }

    /// The code that the checks are about, and whether it is older than the run.
    fn subjects(
        &self,
        head: &Snapshot,
        index: usize,
        progress: &Progress,
        stated: &Stated,
        wording: &Wording,
    ) -> (Vec<Subject>, bool) {
        let intent = &self.standard.intent;
        let base = &self.standard.base;
        let mut all = subject::pieces(Some(base), head, &head.changed(base));
        let requirement = &intent.requirements[index];
        let is_named = |piece: &Subject| stated.names.iter().any(|name| name == piece.own_name());
        // A tick says that the work is there already, so it is the code that the requirement names.
        if requirement.ticked && !all.iter().any(is_named) {
            let holds_a_name = |path: &&str| {
                code::of_path(path).is_some()
                    && head
                        .text(path)
                        .is_some_and(|text| stated.names.iter().any(|name| has_word(&text, name)))
            };
            let files = named_paths(&requirement.text);
            let paths = head
                .paths()
                .filter(holds_a_name)
                .map(str::to_owned)
                .chain(files.clone());
            let mut old =
                subject::pieces(None, head, &paths.take(MOST_OLD_FILES).collect::<Vec<_>>());
            old.retain(|piece| {
                is_named(piece) || stated.names.is_empty() && files.contains(&piece.path)
            });
            if !old.is_empty() {
                return (old, true);
            }
        }
        if intent.requirements.len() == 1 {
            return (all, false);
        }
        // Its tests need not notice a fault in another requirement's code.
        let is_its_own = |piece: &Subject| progress.pieces.contains(&piece.place());
        if all.iter().any(is_its_own) {
            all.retain(|piece| is_its_own(piece) || is_named(piece));
        }
        let others = intent
            .requirements
            .iter()
            .filter(|other| *other != requirement);
        let others: Vec<String> = others
            .flat_map(|other| Stated::in_text(&other.text).names)
            .collect();
        (
            subject::named_by(
                all,
                &format!("{}\n{}", stated.names.join(" "), wording.text),
                &others,
            ),
            false,
        )
    }

    /// The passing tests in the checks' own files and in those nearest to the code, and the examples that pass.
    fn neighbours(
        &mut self,
        head: &Snapshot,
        checks: &[Check],
        subjects: &[Subject],
    ) -> Result<Vec<Check>> {
        let test_files = self.checker.toolchain.test_files(head);
        let nearness = |path: &str| {
            let text = head.text(path).unwrap_or_default();
            let is_own = checks
                .iter()
                .any(|check| matches!(check, Check::Test(own, _) if own == path));
            let is_named = subjects
                .iter()
                .any(|subject| path.contains(stem(&subject.path)));
            let uses_it = subjects
                .iter()
                .any(|subject| has_word(&text, subject.own_name()));
            [
                is_own,
                is_named,
                uses_it,
                test_files.len() <= MOST_NEIGHBOURS,
            ]
        };
        let mut near: Vec<_> = test_files
            .iter()
            .map(|path| (nearness(path), *path))
            .collect();
        near.retain(|(nearness, _)| nearness.contains(&true));
        near.sort_by_key(|(nearness, _)| std::cmp::Reverse(*nearness));
        let suite = self.checker.suite(head)?;
        let mut found = Vec::new();
        for (_, path) in near.into_iter().take(MOST_NEIGHBOURS) {
            let all = test_cases(path, &head.text(path).unwrap_or_default());
            let passes = |name: &&String| {
                let mut results = suite
                    .cases
                    .iter()
                    .filter(|(result, _)| is_result_of(result, name))
                    .peekable();
                results.peek().is_some()
                    && results.all(|(result, case)| {
                        *case == Case::Passed && !self.flaky().contains(result)
                    })
            };
            let names: Vec<String> = all.iter().filter(passes).cloned().collect();
            if all.is_empty() || !names.is_empty() {
                found.push(Check::Test(path.to_owned(), names));
            }
        }
        let examples = Check::of_blocks(&self.standard.intent.blocks).into_iter();
        found.extend(
            examples
                .filter(|example| !checks.contains(example))
                .take(MOST_NEIGHBOUR_EXAMPLES),
        );
        let failing = self.failing(head, &found)?;
        found.retain(|check| !failing.contains(check));
        Ok(found)
    }

    /// Whether `check` passes on `parent`, with the test files as `tree` has them.
    pub(crate) fn passes_on_parent(
        &mut self,
        parent: &Snapshot,
        tree: &Snapshot,
        check: &Check,
    ) -> Result<bool> {
        let before = parent_with_tests(parent, tree, std::slice::from_ref(check))?;
        Ok(self.checker.judge(&before, check)?.passed)
    }
}

/// The cheap trials come first. Mutants are the dearest, and wait until nothing else is open.
fn try_all(trial: &mut Trial, basis: Basis, stated: &Stated, is_older: bool) -> Result<Strength> {
    let mut strength = Strength::default();
    if trial.checks.is_empty() {
        return Ok(strength);
    }
    let mut shown = trial.wording.text.clone();
    if basis == Basis::Generated && !is_older {
        match trial.failure_on_parent()? {
            // It shows the value that was wrong, which a report states beside the right one.
            Some(failure) => shown += &failure,
            None => {
                return Ok(Strength {
                    gaps: vec!["no check fails on the parent".to_owned()],
                    ..strength
                });
            }
        }
    }
    strength.gaps = trial.unexercised(stated, &shown)?;
    strength.gaps.extend(trial.checker.other_calls(
        trial.parent,
        trial.head,
        trial.subjects,
        &shown,
    )?);
    if basis != Basis::Generated {
        strength.gaps.extend(trial.ignores_input());
        return Ok(strength);
    }
    let weakness = match trial.hollow()? {
        None => trial.constant()?.or_else(|| trial.recited()),
        found => found,
    };
    strength.gaps.extend(weakness);
    if strength.gaps.is_empty() {
        let (caught, gap) = trial.mutations()?;
        strength.caught = caught;
        strength.gaps.extend(gap);
    }
    Ok(strength)
}

/// `parent` with the tests that `tree` has. Where tests stand in a source file, that file loses only its work.
pub(super) fn parent_with_tests(
    parent: &Snapshot,
    tree: &Snapshot,
    checks: &[Check],
) -> Result<Snapshot> {
    let changed = tree.changed(parent);
    let mut result = parent.taking(
        tree,
        changed
            .iter()
            .map(String::as_str)
            .filter(|path| is_test(path)),
    )?;
    for check in checks {
        if let Check::Test(path, _) = check
            && !is_test(path)
            && let Some((language, new)) = code::of_path(path).zip(tree.text(path))
        {
            let old = parent.text(path).unwrap_or_default();
            result = result.with_text(path, &code::without_work(language, &old, &new, ""))?;
        }
    }
    Ok(result)
}
