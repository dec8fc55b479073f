//! Observing: what the files and the checks say is still to do, and how each requirement stands.

use super::Session;
use crate::check::Check;
use crate::gate::emptiness::stubs;
use crate::intent::named_paths;
use crate::language::is_source;
use crate::language::results::Case;
use crate::text::{fingerprint, has_word, identifiers, plural, regex, stem};
use crate::{Event, RequirementReport, Result, Verdict};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Aim {
    Requirement(usize),
    /// Examples that prove no one requirement, or tests that have come to fail.
    Checks,
    Stubs(String, Vec<String>),
    MissingFile(String),
    Finding(usize),
    Holdout,
    Score,
}

#[derive(Debug, Clone)]
pub(super) struct Goal {
    /// The same from one iteration to the next.
    pub key: String,
    pub aim: Aim,
    pub text: String,
    /// Those that fail now.
    pub checks: Vec<Check>,
}

impl Goal {
    fn new(key: impl Into<String>, aim: Aim, text: impl Into<String>, checks: Vec<Check>) -> Self {
        Self { key: key.into(), aim, text: text.into(), checks }
    }
}

/// Work that changes no behaviour, so that the tests which exist are its acceptance.
pub(super) fn is_refactoring(text: &str) -> bool {
    regex!(r"(?i)^\W*(refactor|extract|inline|tidy|clean up|simplify)\b|without (changing|any change in) (its |the )?behaviou?r").is_match(text)
}

impl Session {
    fn failing(&mut self, checks: &[Check]) -> Result<Vec<Check>> {
        let mut failing = Vec::new();
        for check in checks {
            if !self.is_shown_by_suite(check)? && !self.checker.judge(&self.head, check)?.passed {
                failing.push(check.clone());
            }
        }
        Ok(failing)
    }

    fn is_shown_by_suite(&mut self, check: &Check) -> Result<bool> {
        let Some(test) =
            self.run.tests.iter().find(|test| matches!(check, Check::TestFile(path) if *path == test.path))
        else {
            return Ok(false);
        };
        let suite = self.checker.suite(&self.head)?;
        Ok(self.head.has(&test.path)
            && !test.cases.is_empty()
            && test.cases.iter().all(|name| suite.cases.get(name) == Some(&Case::Passed)))
    }

    /// The user's failing tests that a requirement names, or asks to fix.
    fn tests_named_by(&mut self, requirement: &str) -> Result<Vec<Check>> {
        let suite = self.checker.suite(&self.base)?;
        let failed: Vec<&String> =
            suite.cases.iter().filter(|(_, case)| **case == Case::Failed).map(|(name, _)| name).collect();
        let text = if self.intent.requirements.len() == 1 { self.intent.text() } else { requirement.to_owned() };
        let sentences = regex!(r"[.;]\s+|\n\s*[-*\n]")
            .split(&text)
            .filter(|sentence| !regex!(r"(?i)\b(ignore|unrelated|known|leave|not|never|don't)\b").is_match(sentence));
        let text = sentences.collect::<Vec<_>>().join("\n");
        let by_name = |name: &&String| {
            text.contains(name.as_str())
                || identifiers(name)
                    .last()
                    .is_some_and(|own| own.to_lowercase().starts_with("test") && own.len() > 5 && has_word(&text, own))
        };
        let files = named_paths(&text);
        let by_file = |name: &&String| {
            files.iter().any(|path| {
                crate::language::is_test(path) && (has_word(name, stem(path)) || name.contains(path.as_str()))
            })
        };
        let asks_for_all = regex!(r"(?i)\bfix\b.*\btests?\b|\b(make|get)\b.*\b(tests?|suite)\b.*\b(pass|green)|\bfailing\b.*\btests?\b|\btests?\b.*\b(fails?|failing)\b").is_match(&text);
        let groups: [Vec<&String>; 3] = [
            failed.iter().copied().filter(by_name).collect(),
            failed.iter().copied().filter(by_file).collect(),
            if asks_for_all { failed } else { Vec::new() },
        ];
        Ok(groups
            .into_iter()
            .find(|group| !group.is_empty())
            .unwrap_or_default()
            .into_iter()
            .cloned()
            .map(Check::Case)
            .collect())
    }

    pub(super) fn score_target(&self) -> Option<f64> {
        self.run.options.score.as_ref().map(|scoring| scoring.target)
    }

    /// Everything that is still to do, the most pressing first. Also brings each requirement's report up to date.
    pub(super) fn observe(&mut self) -> Result<Vec<Goal>> {
        self.checker.remember_only(&[self.base.id(), self.head.id()]);
        let examples = Check::of_blocks(&self.intent.blocks);
        let failing = self.failing(&examples)?;
        let mut goals = self.broken_goals()?;
        goals.extend(self.stub_goals());
        let (mut reports, mut open) = (Vec::new(), Vec::new());
        for index in 0..self.intent.requirements.len() {
            let own: Vec<Check> = examples
                .iter()
                .filter(|check| check.example().is_some_and(|example| example.proves.contains(&index)))
                .cloned()
                .collect();
            let (report, goal) = self.assess(index, own)?;
            reports.push(report);
            open.extend(goal.map(|goal| (self.intent.requirements[index].ticked, goal)));
        }
        open.sort_by_key(|(ticked, _)| *ticked);
        goals.extend(open.into_iter().map(|(_, goal)| goal));
        let loose: Vec<Check> = failing
            .iter()
            .filter(|check| check.example().is_some_and(|example| example.proves.is_empty()))
            .cloned()
            .collect();
        goals.extend(
            (!loose.is_empty()).then(|| Goal::new("examples", Aim::Checks, "Make the intent's examples pass", loose)),
        );
        goals.extend(self.score_goal()?);
        // These have no check of their own, so they must not commit what an open goal's checks have refused.
        if goals.is_empty() {
            goals = self.closing_goals();
        }
        self.run.requirements = reports;
        if !examples.is_empty() {
            self.events.emit(Event::Observed { passing: examples.len() - failing.len(), total: examples.len() });
            self.run.last_test_result =
                Some(format!("{} of {} pass", examples.len() - failing.len(), plural(examples.len(), "example")));
        }
        self.save()?;
        Ok(goals)
    }

    fn assess(&mut self, index: usize, examples: Vec<Check>) -> Result<(RequirementReport, Option<Goal>)> {
        let (text, key) = (self.intent.requirements[index].text.clone(), self.intent.requirements[index].key());
        let progress = self.run.progress.get(&key).cloned().unwrap_or_default();
        let tests = self.tests_named_by(&text)?;
        let generated =
            self.run.tests.iter().filter(|test| test.requirement == key).map(|test| Check::TestFile(test.path.clone()));
        let (basis, checks, is_users): (&str, Vec<Check>, bool) = match self.score_target() {
            _ if !examples.is_empty() => ("your example", [examples, tests].concat(), true),
            _ if !tests.is_empty() => ("your test", tests, true),
            Some(target) => ("the score", vec![Check::Score(target)], true),
            None => ("a generated test", generated.collect(), false),
        };
        let failing = self.failing(&checks)?;
        let is_guarded_refactoring = is_refactoring(&text)
            && !progress.steps.is_empty()
            && self.checker.suite(&self.head)?.cases.values().any(|case| *case == Case::Passed);
        let (verdict, basis) = match () {
            () if !failing.is_empty() && (progress.failed_attempts > 0 || progress.settled) => {
                (Verdict::Failing, format!("{basis} fails"))
            }
            () if !failing.is_empty() || !is_users && !progress.settled => (Verdict::Open, String::new()),
            () if !checks.is_empty() && (is_users || progress.dropped_tests < super::test_first::MOST_DROPPED) => {
                (Verdict::Verified, format!("by {basis}"))
            }
            () if is_guarded_refactoring => (Verdict::Verified, "by the existing tests, which still pass".to_owned()),
            () if progress.dropped_tests > 0 => {
                (Verdict::Unverified, "its generated test never passed, and was dropped".to_owned())
            }
            () if progress.steps.is_empty() => {
                (Verdict::Unverified, "the model found nothing to change, and no check shows it".to_owned())
            }
            () => (Verdict::Unverified, "written, but no check shows it".to_owned()),
        };
        let is_open =
            matches!(verdict, Verdict::Open | Verdict::Failing) && !matches!(checks.as_slice(), [Check::Score(_)]);
        let report = RequirementReport {
            text: text.clone(),
            verdict,
            basis,
            evidence: checks.iter().map(Check::name).collect(),
        };
        Ok((report, is_open.then(|| Goal::new(key, Aim::Requirement(index), text, failing))))
    }

    /// What passed when the run began and fails now. The gate lets no such commit through, but a person's edit may be one.
    fn broken_goals(&mut self) -> Result<Vec<Goal>> {
        let (before, now) = (self.checker.suite(&self.base)?, self.checker.suite(&self.head)?);
        let is_broken = |name: &String| {
            before
                .cases
                .get(name)
                .map_or(before.passed && crate::check::is_load_failure(name), |case| *case == Case::Passed)
        };
        let cases = now
            .cases
            .iter()
            .filter(|(name, case)| **case == Case::Failed && is_broken(name) && !self.run.flaky.contains(*name));
        let mut checks: Vec<Check> = cases.map(|(name, _)| Check::Case(name.clone())).collect();
        for check in self.failing(&self.inherited.clone())? {
            checks.extend(
                (self.checker.judge(&self.base, &check)?.passed && !self.run.flaky.contains(&check.name()))
                    .then_some(check),
            );
        }
        Ok((!checks.is_empty())
            .then(|| Goal::new("regression", Aim::Checks, "Repair what passed before this run and fails now", checks))
            .into_iter()
            .collect())
    }

    fn stub_goals(&mut self) -> Vec<Goal> {
        let mut goals = Vec::new();
        for path in self.head.changed(&self.base) {
            let Some(entry) = self.head.entry(&path) else { continue };
            let find = || {
                let old = stubs(&path, &self.base.text(&path).unwrap_or_default());
                stubs(&path, &self.head.text(&path).unwrap_or_default())
                    .into_iter()
                    .filter(|name| !old.contains(name))
                    .collect()
            };
            let names: &Vec<String> = self.known_stubs.entry(entry.id).or_insert_with(find);
            if let Some(first) = names.first() {
                goals.push(Goal::new(
                    format!("stubs {path}"),
                    Aim::Stubs(path.clone(), names.clone()),
                    format!("Write the real body of `{first}` in `{path}`"),
                    Vec::new(),
                ));
            }
        }
        goals
    }

    fn score_goal(&mut self) -> Result<Option<Goal>> {
        let Some(target) = self.score_target() else { return Ok(None) };
        let score = self.checker.score(&self.head)?.score();
        let least = score.map_or(f64::MIN, f64::next_up);
        Ok(score
            .is_none_or(|score| score < target)
            .then(|| Goal::new("score", Aim::Score, format!("Raise the score to {target}"), vec![Check::Score(least)])))
    }

    fn closing_goals(&self) -> Vec<Goal> {
        let is_settled = |goal: &Goal| self.run.progress.get(&goal.key).is_some_and(|progress| progress.settled);
        let demanded = named_paths(&self.intent.demands());
        let missing = self
            .planned_files()
            .into_iter()
            .filter(|path| is_source(path) && demanded.contains(path) && !self.head.has(path) && !self.base.has(path));
        let missing = missing.map(|path| {
            Goal::new(format!("missing {path}"), Aim::MissingFile(path.clone()), format!("Write `{path}`"), Vec::new())
        });
        let findings = self.run.findings.iter().enumerate().map(|(index, finding)| {
            let text =
                format!("Make `{}` follow \"{}\". A review found: {}", finding.file, finding.quote, finding.problem);
            Goal::new(fingerprint(&text), Aim::Finding(index), text, Vec::new())
        });
        let holdout_failed = !self.holdout.is_empty()
            && self.has_holdout_runs_left()
            && self
                .run
                .holdout_runs
                .last()
                .is_some_and(|last| last.commit == self.run.head && last.passed < last.total);
        let text =
            "Handle every case that the intent describes, not only its examples: checks that you cannot see still fail";
        missing
            .chain(findings.filter(|goal| !is_settled(goal)))
            .chain(holdout_failed.then(|| Goal::new("holdout", Aim::Holdout, text, Vec::new())))
            .collect()
    }

    /// The first goal that has been tried least. One that has stalled is set aside.
    pub(super) fn choose<'a>(&self, goals: &'a [Goal]) -> Option<&'a Goal> {
        let open = goals.iter().filter(|goal| !self.tries.get(&goal.key).is_some_and(super::tries::Tries::has_stalled));
        open.min_by_key(|goal| self.tries.get(&goal.key).map_or(0, super::tries::Tries::rounds))
    }
}
