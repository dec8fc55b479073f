//! Finds the user's tests that should guard a change and do not. A test that passes neither before nor after
//! the change shows nothing.

use std::collections::{BTreeSet, HashMap};

use crate::Result;
use crate::checks::suites::{self, not_passing, unreported};
use crate::checks::{CheckResult, Checker, NotPassing, Unguarded, did_not_load};
use crate::code::mentions::{self, ChangedDefinition, Mention, Sources};
use crate::code::results::{Outcomes, TestOutcome};
use crate::code::{is_result_of, last_word};
use crate::text::{has_word, stem};
use crate::workspace::Snapshot;

/// How many levels are searched for tests: the changed definition, its callers, their callers, and so on.
const MAX_LEVELS: usize = 4;
const MAX_CALLERS_PER_LEVEL: usize = 50;

/// The tests that do not guard the change from `base` to `tree`.
pub(crate) fn unguarded(
    checker: &mut Checker,
    base: &Snapshot,
    tree: &Snapshot,
) -> Result<Unguarded> {
    let blocking = suites::reasons_for_not_running(checker, base, tree)?;
    if !blocking.is_empty() {
        return Ok(Unguarded {
            blocking,
            unrelated: Vec::new(),
        });
    }
    let before = checker.suite(base)?;
    let after = checker.suite(tree)?;
    // The gate computes this for a candidate, and the loop needs it again once that candidate is committed.
    if let Some(cached) = checker.cache.unguarded(&before, &after) {
        return Ok(cached);
    }
    let found = find_idle_tests(checker, base, tree, &before, &after)?;
    checker.cache.keep_unguarded(before, after, found.clone());
    Ok(found)
}

/// Lists the tests that pass neither `before` nor `after`, by whether they may cover the change.
fn find_idle_tests(
    checker: &mut Checker,
    base: &Snapshot,
    tree: &Snapshot,
    before: &CheckResult,
    after: &CheckResult,
) -> Result<Unguarded> {
    let changed = mentions::changed_definitions(base, tree);
    let mut idle = not_passing::list(checker, tree)?;
    idle.retain(|test| before.cases.contains_key(&test.name) && !before.has_passed(&test.name));
    // A test that was removed with permission keeps its old result.
    let mut cases = before.cases.clone();
    cases.extend(after.cases.clone());
    let changed_names: Vec<&str> = changed
        .iter()
        .filter_map(|one| one.name.as_deref())
        .collect();
    for test in unreported::list(checker, base, &cases, &changed_names) {
        cases.insert(test.name.clone(), TestOutcome::Skipped);
        idle.push(test);
    }

    // A skipped test that now fails turns the suite red, whatever it names.
    let mut blocking_names: BTreeSet<&str> = BTreeSet::new();
    for name in after.names_of(TestOutcome::Failed) {
        if before.cases.get(name) == Some(&TestOutcome::Skipped) {
            blocking_names.insert(name);
        }
    }
    if !changed.is_empty() && !idle.is_empty() {
        let results = Results::new(&cases, &idle);
        let sources = Sources::from_tree(base);
        for definition in &changed {
            blocking_names.extend(blocking_tests(definition, &sources, &results));
        }
    }
    let (blocking, mut unrelated): (Vec<&NotPassing>, Vec<&NotPassing>) = idle
        .iter()
        .partition(|test| blocking_names.contains(test.name.as_str()));
    unrelated.retain(|test| test.is_worth_reporting());
    Ok(Unguarded {
        blocking: NotPassing::describe(blocking),
        unrelated: NotPassing::describe(unrelated),
    })
}

/// The tests that keep a change to `definition` from being done:
///
/// - The tests that name it, if none of them passes. If no test names it, those that name its nearest callers.
/// - Each test that names it or a caller, and that may pass outside the sandbox.
/// - All tests that may pass outside the sandbox, if the definition is old and no test is known to reach it.
fn blocking_tests<'a>(
    definition: &ChangedDefinition,
    sources: &Sources,
    results: &Results<'a>,
) -> BTreeSet<&'a str> {
    let mut blocking = BTreeSet::new();
    let mut is_reached = false;
    let mut names = Vec::from_iter(definition.name.clone());
    let mut seen = BTreeSet::from_iter(names.clone());
    for _ in 0..MAX_LEVELS {
        let mut tests = Vec::new();
        let mut callers = Vec::new();
        for mention in sources.mentions(&names) {
            match mention {
                Mention::Test(path, title) => tests.extend(results.find(path, title.as_deref())),
                Mention::Definition(name) if seen.insert(name.clone()) => callers.push(name),
                Mention::Definition(_) => {}
            }
            // No further test can block, and continuing the search is slow.
            if results.may_pass_outside.is_empty() && results.any_passes(&tests) {
                return blocking;
            }
        }
        let are_nearest_and_idle = !is_reached && !results.any_passes(&tests);
        is_reached |= !tests.is_empty();
        for test in tests {
            if are_nearest_and_idle || results.may_pass_outside.contains(test) {
                blocking.insert(test);
            }
        }
        callers.truncate(MAX_CALLERS_PER_LEVEL);
        names = callers;
    }
    if !is_reached && !definition.is_new {
        blocking.extend(&results.may_pass_outside);
    }
    blocking
}

/// The names of a suite's results, indexed so that a test's file and title find them.
struct Results<'a> {
    cases: &'a Outcomes,
    by_last_word: HashMap<&'a str, Vec<&'a str>>,
    /// The failures and skips of a whole file or class.
    of_groups: Vec<&'a str>,
    /// The tests that may pass outside the sandbox.
    may_pass_outside: BTreeSet<&'a str>,
}

impl<'a> Results<'a> {
    fn new(cases: &'a Outcomes, not_passing: &'a [NotPassing]) -> Self {
        let mut by_last_word: HashMap<&str, Vec<&str>> = HashMap::new();
        for name in cases.keys() {
            by_last_word.entry(last_word(name)).or_default().push(name);
        }
        let mut of_groups = Vec::new();
        let mut may_pass_outside = BTreeSet::new();
        for test in not_passing {
            let name = test.name.as_str();
            if did_not_load(name) || last_word(name).starts_with("setUp") {
                of_groups.push(name);
            }
            if test.may_pass_outside_the_sandbox() {
                may_pass_outside.insert(name);
            }
        }
        Self {
            cases,
            by_last_word,
            of_groups,
            may_pass_outside,
        }
    }

    fn any_passes(&self, names: &[&str]) -> bool {
        names
            .iter()
            .any(|name| self.cases.get(*name) == Some(&TestOutcome::Passed))
    }

    /// The results of the test with this `title` in the file at `path`, or of all the file's tests.
    fn find(&self, path: &str, title: Option<&str>) -> Vec<&'a str> {
        let Some(title) = title else {
            return naming_file(self.cases.keys().map(String::as_str), path);
        };
        let mut titled = self
            .by_last_word
            .get(last_word(title))
            .cloned()
            .unwrap_or_default();
        titled.retain(|name| is_result_of(name, title));
        let titled_in_file = naming_file(titled.iter().copied(), path);
        if !titled_in_file.is_empty() {
            return titled_in_file;
        }
        let of_whole_file = naming_file(self.of_groups.iter().copied(), path);
        if !of_whole_file.is_empty() {
            return of_whole_file;
        }
        // Some runners name no file.
        titled
    }
}

fn naming_file<'a>(names: impl Iterator<Item = &'a str>, path: &str) -> Vec<&'a str> {
    names.filter(|name| has_word(name, stem(path))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::Lack;

    const CODE: &str = "def a(): pass\ndef b(): pass\ndef inner(): pass\ndef outer(): inner()\ndef alone(): pass\n";
    const TESTS: &str = "def test_a(): a()\ndef test_both(): a(), b()\ndef test_outer(): outer()\ndef test_page(): get('/')\n";

    /// The tests that block a change to `name`, if just `failing` fail.
    fn blocking(name: &str, is_new: bool, failing: &[&str], lack: Option<Lack>) -> Vec<String> {
        let (_folder, tree) = crate::workspace::tree_of(&[("m.py", CODE), ("test_m.py", TESTS)]);
        let mut cases = Outcomes::new();
        let mut not_passing = Vec::new();
        for title in crate::code::test_case_names("test_m.py", TESTS) {
            let name = format!("test_m::{title}");
            let fails = failing.contains(&title.as_str());
            cases.insert(
                name.clone(),
                if fails {
                    TestOutcome::Failed
                } else {
                    TestOutcome::Passed
                },
            );
            not_passing.extend(fails.then(|| NotPassing {
                name,
                is_skipped: false,
                error: String::new(),
                lack: lack.clone(),
            }));
        }
        let definition = ChangedDefinition {
            name: Some(name.to_owned()),
            is_new,
        };
        let found = blocking_tests(
            &definition,
            &Sources::from_tree(&tree),
            &Results::new(&cases, &not_passing),
        );
        found
            .iter()
            .map(|name| name.replace("test_m::", ""))
            .collect()
    }

    #[test]
    fn an_old_failure_blocks_only_where_no_passing_test_names_the_change() {
        let table = [
            ("b", "test_both", true),
            ("a", "test_both", false),
            ("inner", "test_outer", true),
            ("alone", "test_page", false),
        ];
        for (name, failing, blocks) in table {
            let expected = Vec::from_iter(blocks.then_some(failing));
            assert_eq!(blocking(name, false, &[failing], None), expected, "{name}");
        }
    }

    #[test]
    fn a_test_that_lacks_something_blocks_all_that_it_may_reach() {
        let table = [
            ("a", false, "test_both", true),
            ("a", false, "test_page", false),
            ("alone", false, "test_page", true),
            ("fresh", true, "test_page", false),
        ];
        for (name, is_new, failing, blocks) in table {
            let expected = Vec::from_iter(blocks.then_some(failing));
            let found = blocking(name, is_new, &[failing], Some(Lack::Loopback));
            assert_eq!(found, expected, "{name}");
        }
    }
}
