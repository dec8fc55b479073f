//! Puts a requirement's checks to the trials that suit their kind.

use std::cell::LazyCell;

use super::strength::{Strength, Trial};
use super::subject::{self, Subject, Wording};
use super::{Basis, Verifier};
use crate::Result;
use crate::code::results::Case;
use crate::code::{self, is_result_of, test_cases};
use crate::intent::Stated;
use crate::text::{fingerprint, has_word, stem};
use crate::work::{Check, Gap};
use crate::workspace::Snapshot;

const MOST_NEIGHBOURS: usize = 3;

impl Verifier {
    /// What `checks`, which pass, are worth for the requirement at `index`. Unless `is_final`, an answer from an earlier
    /// commit stands while the checks are the same, so that a run's cost does not grow with its square.
    pub(super) fn strength(
        &mut self,
        head: &Snapshot,
        index: usize,
        basis: Basis,
        checks: &[Check],
        is_final: bool,
    ) -> Result<Strength> {
        let (intent, base) = (self.standard.intent.clone(), self.standard.base.clone());
        let (requirement, toolchain) = (&intent.requirements[index], self.checker.toolchain.clone());
        // Listing them costs a look at every path, and most answers are known already.
        let test_files = LazyCell::new(|| toolchain.test_files(head));
        let names_a_case = checks.iter().any(|check| matches!(check, Check::Case(_)));
        let wording = Wording::of(checks, head, if names_a_case { &test_files } else { &[] });
        let key = fingerprint(&format!("{}\n{}", requirement.text, wording.text));
        if let Some((_, known)) = self.strengths.get(&key).filter(|(_, known)| !is_final && known.gaps.is_empty()) {
            return Ok(known.clone());
        }
        let is_report = intent.is_report && !intent.is_late(index);
        // A report mentions many names and values, and asks for few of them.
        let stated = if is_report { Stated::default() } else { Stated::in_text(&requirement.text) };
        let subjects = self.subjects(&base, head, index, &stated, &wording, basis);
        let code = fingerprint(&subjects.iter().map(Subject::code).collect::<String>());
        if let Some((_, known)) = self.strengths.get(&key).filter(|(known, _)| *known == code) {
            return Ok(known.clone());
        }
        let mut files: Vec<String> = subjects.iter().map(|subject| subject.path.clone()).collect();
        files.dedup();
        let neighbours = self.neighbours(head, &test_files, checks, &files, &subjects)?;
        let is_generated = checks.iter().any(|check| matches!(check, Check::Test(..)));
        let is_tied = !subjects.is_empty()
            || head.changed(&base).iter().any(|path| !code::is_test(path) && !requirement.is_said_to_hold());
        let mut trial = Trial {
            checker: &mut self.checker,
            head,
            checks,
            neighbours: &neighbours,
            wording: &wording,
            subjects: &subjects,
        };
        let mut gaps = if basis == Basis::OldTests { Vec::new() } else { trial.uncovered(&stated)? };
        let mut caught = (0, 0);
        match basis {
            Basis::Score => gaps.clear(),
            Basis::Example | Basis::UsersTest if !is_generated => {
                gaps.extend(trial.ignores_input().filter(|_| wording.tries == 1))
            }
            Basis::Example | Basis::UsersTest => {}
            Basis::OldTests if checks.is_empty() && neighbours.is_empty() => {
                gaps.push(Gap::new("unreached", "no test runs the changed code"))
            }
            Basis::OldTests => gaps.extend(trial.unreached()?),
            Basis::Generated if !is_tied => gaps.push(Gap::new("untied", "nothing ties it to this requirement")),
            Basis::Generated => {
                let weakness = if is_report { trial.one_call() } else { trial.hollow()? };
                gaps.extend(weakness.map_or_else(|| trial.constant(), |gap| Ok(Some(gap)))?);
            }
        }
        if is_report {
            gaps.extend(trial.checker.other_calls(&base, head, &subjects, &wording.text)?);
        }
        // Mutants are the dearest trial, and checks with another gap are about to change anyway.
        if matches!(basis, Basis::Generated | Basis::OldTests) && gaps.is_empty() {
            let (counts, gap) = trial.mutations()?;
            (caught, gaps) = (counts, gap.into_iter().collect());
        }
        let (before, now) = (self.reproduce(&base)?, self.reproduce(head)?);
        if is_report && before.alike > 0 && now.alike == before.alike {
            gaps.push(Gap::new("symptom", "what the report shows still happens"));
        }
        let strength =
            Strength { gaps, caught, files, rests_on_old_tests: basis == Basis::OldTests && !neighbours.is_empty() };
        self.strengths.insert(key, (code, strength.clone()));
        Ok(strength)
    }

    fn subjects(
        &self,
        base: &Snapshot,
        head: &Snapshot,
        index: usize,
        stated: &Stated,
        wording: &Wording,
        basis: Basis,
    ) -> Vec<Subject> {
        let (intent, all) = (&self.standard.intent, subject::pieces(Some(base), head, &head.changed(base)));
        let requirement = &intent.requirements[index];
        let is_own = |piece: &Subject| stated.names.iter().any(|name| name == piece.own_name());
        if requirement.is_said_to_hold() && basis == Basis::Generated && !all.iter().any(is_own) {
            // The work is said to be older than the run, so it is the code that the requirement names.
            let holds_a_name = |path: &&str| {
                code::of_path(path).is_some()
                    && head.text(path).is_some_and(|text| stated.names.iter().any(|name| has_word(&text, name)))
            };
            let named = crate::intent::named_paths(&requirement.text);
            let old = subject::pieces(
                None,
                head,
                &head.paths().filter(holds_a_name).map(str::to_owned).chain(named.clone()).take(20).collect::<Vec<_>>(),
            );
            let old: Vec<Subject> = old
                .into_iter()
                .filter(|piece| is_own(piece) || stated.names.is_empty() && named.contains(&piece.path))
                .collect();
            return if old.is_empty() { subject::named_by(all, &wording.text, &[]) } else { old };
        }
        let others = intent
            .requirements
            .iter()
            .filter(|other| *other != requirement)
            .flat_map(|other| Stated::in_text(&other.text).names);
        let is_all_its_own = intent.requirements.len() == 1;
        if is_all_its_own {
            all
        } else {
            subject::named_by(
                all,
                &format!("{}\n{}", stated.names.join(" "), wording.text),
                &others.collect::<Vec<_>>(),
            )
        }
    }

    /// The passing tests in the checks' own files and in those nearest to the code, and the examples that pass.
    fn neighbours(
        &mut self,
        head: &Snapshot,
        test_files: &[&str],
        checks: &[Check],
        files: &[String],
        subjects: &[Subject],
    ) -> Result<Vec<Check>> {
        let nearness = |path: &&str| {
            let text = head.text(path).unwrap_or_default();
            let is_own = checks.iter().any(|check| check.name() == **path);
            let is_named = files.iter().any(|file| path.contains(stem(file)));
            8 * usize::from(is_own)
                + 4 * usize::from(is_named)
                + 2 * usize::from(subjects.iter().any(|subject| has_word(&text, subject.own_name())))
                + usize::from(test_files.len() <= MOST_NEIGHBOURS)
        };
        let mut near: Vec<(usize, &str)> =
            test_files.iter().map(|path| (nearness(path), *path)).filter(|(nearness, _)| *nearness > 0).collect();
        near.sort_by_key(|(nearness, _)| std::cmp::Reverse(*nearness));
        let (suite, mut found) = (self.checker.suite(head)?, Vec::new());
        for (_, path) in near.into_iter().take(MOST_NEIGHBOURS) {
            let all = test_cases(path, &head.text(path).unwrap_or_default());
            let passes = |name: &&String| {
                let mut results = suite.cases.iter().filter(|(result, _)| is_result_of(result, name)).peekable();
                results.peek().is_some()
                    && results.all(|(result, case)| *case == Case::Passed && !self.flaky().contains(result))
            };
            let names: Vec<String> = all.iter().filter(passes).cloned().collect();
            let check = Check::Test(path.to_owned(), names.clone());
            found.extend(
                ((all.is_empty() || !names.is_empty()) && self.checker.judge(head, &check)?.passed).then_some(check),
            );
        }
        for example in Check::of_blocks(&self.standard.intent.blocks)
            .into_iter()
            .filter(|example| !checks.contains(example))
            .take(6)
        {
            found.extend(self.checker.judge(head, &example)?.passed.then_some(example));
        }
        Ok(found)
    }

    /// The names that a requirement asks for, and that no source file has.
    pub(super) fn missing_names(&self, head: &Snapshot, text: &str) -> Vec<String> {
        let mut asked = Stated::in_text(text).asked;
        let changed = head.changed(&self.standard.base);
        let is_code = |path: &&str| {
            !code::is_test(path)
                && (code::is_source(path) || changed.iter().any(|own| own == path && !own.ends_with(".md")))
        };
        for path in changed.iter().map(String::as_str).chain(head.paths()).filter(is_code) {
            if asked.is_empty() {
                break;
            }
            let source =
                head.text(path).filter(|source| asked.iter().any(|name| has_word(source, name))).unwrap_or_default();
            let code = code::syntax::without_comments(path, &source);
            asked.retain(|name| !has_word(&code, name));
        }
        asked
    }
}
