//! Whether the user's tests guard a change. A test that passes neither before nor after it shows nothing.

use std::collections::{BTreeSet, HashMap};

use crate::Result;
use crate::checks::{Checker, NotPassing, did_not_load};
use crate::code::mentions::{self, Definition, Mention, Sources};
use crate::code::results::{Case, Cases};
use crate::code::{is_result_of, last_word};
use crate::text::{has_word, stem};
use crate::workspace::Snapshot;

/// How far the callers of a changed definition are followed, and how many at each step.
const MOST_STEPS: usize = 4;
const MOST_CALLERS: usize = 50;

/// The user's tests that guard nothing, in lines for a reader.
#[derive(Default)]
pub(crate) struct Unguarded {
    /// Those that bear on the change, and so keep the run from `done`.
    pub blocking: Vec<String>,
    pub unrelated: Vec<String>,
}

pub(crate) fn unguarded(
    checker: &mut Checker,
    base: &Snapshot,
    tree: &Snapshot,
) -> Result<Unguarded> {
    let blocking = checker.suites_that_cannot_run(base, tree)?;
    if !blocking.is_empty() {
        return Ok(Unguarded {
            blocking,
            ..Unguarded::default()
        });
    }
    let changed = mentions::changed_definitions(base, tree);
    let before = checker.suite(base)?;
    let mut tests = checker.not_passing(tree)?;
    tests.retain(|test| {
        before
            .cases
            .get(&test.name)
            .is_some_and(|case| *case != Case::Passed)
    });
    // A test that has gone with leave counts as it was.
    let mut cases = before.cases.clone();
    cases.extend(checker.suite(tree)?.cases.clone());
    let names = Vec::from_iter(changed.iter().filter_map(|one| one.name.as_deref()));
    let unreported = checker.unreported(base, &cases, &names);
    cases.extend(
        unreported
            .iter()
            .map(|test| (test.name.clone(), Case::Skipped)),
    );
    tests.extend(unreported);
    let mut bearing = BTreeSet::new();
    if !changed.is_empty() && !tests.is_empty() {
        let results = Results::of(&cases, &tests);
        let sources = Sources::of(base);
        bearing.extend(
            changed
                .iter()
                .flat_map(|one| bearing_on(one, &sources, &results)),
        );
    }
    let bears = |test: &&NotPassing| bearing.contains(test.name.as_str());
    Ok(Unguarded {
        blocking: NotPassing::describe(tests.iter().filter(bears)),
        unrelated: NotPassing::describe(tests.iter().filter(|test| !bears(test) && test.is_news())),
    })
}

/// The tests that keep a change to `definition` from being done:
///
/// - those that name it, if none of them passes. Where none names it, those that name its nearest callers;
/// - one that names it or a caller, and that may pass in the user's shell;
/// - all that may pass there, if it is old code and no test is known to reach it.
fn bearing_on<'a>(
    definition: &Definition,
    sources: &Sources,
    results: &Results<'a>,
) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut is_named = false;
    let mut names = Vec::from_iter(definition.name.clone());
    let mut seen = BTreeSet::from_iter(names.clone());
    for _ in 0..MOST_STEPS {
        let mut naming = Vec::new();
        let mut callers = Vec::new();
        for mention in sources.mentions(&names) {
            match mention {
                Mention::Test(path, title) => {
                    naming.extend(results.of_test(path, title.as_deref()))
                }
                Mention::Definition(name) if seen.insert(name.clone()) => callers.push(name),
                Mention::Definition(_) => {}
            }
            if results.may_pass_elsewhere.is_empty()
                && naming.iter().any(|name| results.passes(name))
            {
                return found;
            }
        }
        if !is_named && !naming.iter().any(|name| results.passes(name)) {
            found.extend(&naming);
        }
        found.extend(
            naming
                .iter()
                .filter(|name| results.may_pass_elsewhere.contains(*name)),
        );
        is_named |= !naming.is_empty();
        callers.truncate(MOST_CALLERS);
        names = callers;
    }
    if !is_named && !definition.is_new {
        found.extend(&results.may_pass_elsewhere);
    }
    found
}

/// A suite's results, to be found by a test's file and title.
struct Results<'a> {
    cases: &'a Cases,
    by_last_word: HashMap<&'a str, Vec<&'a str>>,
    /// Failures and skips that stand for a whole file or class.
    of_groups: Vec<&'a str>,
    may_pass_elsewhere: BTreeSet<&'a str>,
}

impl<'a> Results<'a> {
    fn of(cases: &'a Cases, not_passing: &'a [NotPassing]) -> Self {
        let mut by_last_word: HashMap<&str, Vec<&str>> = HashMap::new();
        for name in cases.keys() {
            by_last_word.entry(last_word(name)).or_default().push(name);
        }
        let of_groups = not_passing
            .iter()
            .map(|test| test.name.as_str())
            .filter(|name| did_not_load(name) || last_word(name).starts_with("setUp"));
        let doubtful = not_passing.iter().filter(|test| test.may_pass_elsewhere());
        Self {
            cases,
            by_last_word,
            of_groups: of_groups.collect(),
            may_pass_elsewhere: doubtful.map(|test| test.name.as_str()).collect(),
        }
    }

    fn passes(&self, name: &str) -> bool {
        self.cases.get(name) == Some(&Case::Passed)
    }

    /// Some runners name no file. A result that names this one is taken before those.
    fn of_test(&self, path: &str, title: Option<&str>) -> Vec<&'a str> {
        let is_here = |name: &&str| has_word(name, stem(path));
        let Some(title) = title else {
            return self
                .cases
                .keys()
                .map(String::as_str)
                .filter(is_here)
                .collect();
        };
        let alike = self
            .by_last_word
            .get(last_word(title))
            .into_iter()
            .flatten();
        let titled = Vec::from_iter(alike.copied().filter(|name| is_result_of(name, title)));
        let here = Vec::from_iter(titled.iter().copied().filter(is_here));
        let of_its_file = Vec::from_iter(self.of_groups.iter().copied().filter(is_here));
        [here, of_its_file, titled]
            .into_iter()
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }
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
        let mut cases = Cases::new();
        let mut not_passing = Vec::new();
        for title in crate::code::test_cases("test_m.py", TESTS) {
            let name = format!("test_m::{title}");
            let fails = failing.contains(&title.as_str());
            cases.insert(
                name.clone(),
                if fails { Case::Failed } else { Case::Passed },
            );
            not_passing.extend(fails.then(|| NotPassing {
                name,
                is_skipped: false,
                error: String::new(),
                lack: lack.clone(),
            }));
        }
        let definition = Definition {
            name: Some(name.to_owned()),
            is_new,
        };
        let found = bearing_on(
            &definition,
            &Sources::of(&tree),
            &Results::of(&cases, &not_passing),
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
