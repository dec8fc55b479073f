//! Pairs each clause of a requirement with a check of its own.

use super::subject::{Wording, texts_of_cases};
use crate::Intent;
use crate::intent::{Stated, clauses, code_spans};
use crate::state::Progress;
use crate::text::{called_names, fingerprint, has_word, squeezed};
use crate::verify::Verifier;
use crate::work::{Check, Claims};
use crate::workspace::Snapshot;

/// Almost any test holds one of these, so they tie no clause to it.
const COMMON_VALUES: [&str; 8] = ["0", "1", "True", "true", "False", "false", "\"\"", "''"];

/// One test case or example that a clause could be paired with.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Offer {
    pub(super) check: Check,
    pub name: String,
    pub text: String,
    /// The user gave it for this requirement, or it came with this requirement's work.
    pub(super) is_own: bool,
    /// It is not from before the run.
    pub is_new: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Pair {
    Checked(Offer),
    /// Two separate readings found that it asks for nothing.
    Remark,
    Open,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Clause {
    pub text: String,
    pair: Pair,
}

impl Clause {
    pub(crate) fn offer(&self) -> Option<&Offer> {
        match &self.pair {
            Pair::Checked(offer) => Some(offer),
            _ => None,
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.pair == Pair::Open
    }

    pub(crate) fn is_remark(&self) -> bool {
        self.pair == Pair::Remark
    }
}

impl Verifier {
    /// The requirement's own checks, the run's other tests, and the old tests in the same files.
    pub(super) fn offers(&self, head: &Snapshot, own: &[Check], claims: &Claims) -> Vec<Offer> {
        let own: Vec<Check> = own.iter().flat_map(Check::one_by_one).collect();
        let mut offers = Vec::new();
        let mut paths = Vec::new();
        let mut test_files = None;
        for check in &own {
            if let Check::Test(path, _) = check {
                paths.push(path.as_str());
                continue;
            }
            let is_by_name = matches!(check, Check::Case(_));
            let files: &[&str] = if is_by_name {
                test_files.get_or_insert_with(|| self.checker.toolchain.test_files(head))
            } else {
                &[]
            };
            let text = Wording::of(std::slice::from_ref(check), head, files).text;
            offers.push(Offer {
                check: check.clone(),
                name: check.name(),
                text,
                is_own: true,
                is_new: true,
            });
        }
        paths.extend(claims.tests.iter().map(|test| test.path.as_str()));
        paths.sort_unstable();
        paths.dedup();
        for path in paths {
            for (check, text) in texts_of_cases(head, path) {
                let is_new = claims
                    .tests
                    .iter()
                    .any(|test| test.check().one_by_one().contains(&check));
                let is_own =
                    own.contains(&check) || own.contains(&Check::Test(path.to_owned(), Vec::new()));
                offers.push(Offer {
                    name: check.name(),
                    is_own,
                    check,
                    text,
                    is_new,
                });
            }
        }
        offers.sort_by_key(|offer| (!offer.is_own, !offer.is_new));
        offers
    }
}

/// Whether `check` holds all that `clause` writes as code and `others` do not. There must be some.
fn is_marked(clause: &str, others: &str, check: &str) -> bool {
    let stated = Stated::in_text(clause);
    let is_telling =
        |word: &&String| !others.contains(word.as_str()) && !COMMON_VALUES.contains(&word.as_str());
    let is_called = |name: &String| called_names(check).any(|called| called == name);
    let is_held = |value: &String| has_word(check, value.trim_matches(['"', '\'']));
    let values = stated.values.iter().filter(is_telling).map(is_held);
    // A parameter's name is not called, and a command's words need not stand together.
    let names = stated
        .names
        .iter()
        .filter(is_telling)
        .map(is_called)
        .filter(|is_called| *is_called);
    let phrases = stated
        .phrases
        .iter()
        .filter(is_telling)
        .map(is_held)
        .filter(|is_held| *is_held);
    let marks: Vec<bool> = values.chain(names).chain(phrases).collect();
    !marks.is_empty() && !marks.contains(&false)
}

/// Whether `check` makes the very call whose result `clause` states. A report states a wrong result
/// and then the right one, and one check answers both.
fn makes_its_call(clause: &str, check: &str) -> bool {
    let has_literals = |span: &&str| {
        let arguments = span
            .split_once('(')
            .filter(|_| span.ends_with(')'))
            .map(|(_, rest)| rest);
        arguments.is_some_and(|rest| {
            rest.starts_with(|letter: char| !letter.is_alphabetic() && letter != ')')
        })
    };
    let (calls, results): (Vec<&str>, Vec<&str>) = code_spans(clause).partition(has_literals);
    calls.len() == 1 && results.len() == 1 && squeezed(check).contains(&squeezed(calls[0]))
}

/// The model's pairs come first. Then a clause takes a check that has its marks, and the first clause any of its own.
pub(super) fn pair(
    intent: &Intent,
    index: usize,
    offers: &[Offer],
    progress: &Progress,
) -> Vec<Clause> {
    let mut texts = clauses(&intent.requirements[index].text);
    if texts.is_empty() {
        texts.push(intent.requirements[index].text.clone());
    }
    let mut free: Vec<&Offer> = offers.iter().collect();
    let mut take = |fits: &dyn Fn(&Offer) -> bool| {
        let at = free.iter().position(|offer| fits(offer))?;
        Some(Pair::Checked(free.remove(at).clone()))
    };
    let mut pairs: Vec<Option<Pair>> = Vec::new();
    for key in texts.iter().map(|text| fingerprint(text)) {
        let proposed = take(&|offer| progress.pairs.get(&key) == Some(&offer.name));
        pairs.push(proposed.or(progress.remarks.contains(&key).then_some(Pair::Remark)));
    }
    let rivals = intent
        .requirements
        .iter()
        .enumerate()
        .filter(|(other, _)| *other != index && !intent.is_late(*other));
    let rivals: String = rivals
        .map(|(_, requirement)| requirement.text.as_str())
        .collect();
    for at in (0..texts.len()).rev() {
        let earlier = texts[..at].concat();
        let is_tied = |offer: &Offer| match offer.is_own {
            true => is_marked(&texts[at], &earlier, &offer.text),
            false => {
                offer.is_new && is_marked(&texts[at], &format!("{earlier}{rivals}"), &offer.text)
            }
        };
        if pairs[at].is_none() && at == 0 {
            pairs[at] = take(&|offer| offer.is_own && is_tied(offer))
                .or_else(|| take(&|offer| offer.is_own));
        }
        if pairs[at].is_none() {
            pairs[at] = take(&is_tied);
        }
        if pairs[at].is_none() {
            // A clause such as "Expected:" only leads up to a transcript.
            let leads_to =
                |offer: &Offer| texts[at].ends_with([':', '：']) && offer.check.example().is_some();
            let shared = offers.iter().find(|offer| {
                offer.is_own
                    && (leads_to(offer) || at == 0 && makes_its_call(&texts[at], &offer.text))
            });
            pairs[at] = shared.cloned().map(Pair::Checked);
        }
    }
    texts
        .into_iter()
        .zip(pairs)
        .map(|(text, pair)| Clause {
            text,
            pair: pair.unwrap_or(Pair::Open),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(name: &str, text: &str, is_own: bool) -> Offer {
        Offer {
            check: Check::Case(name.into()),
            name: name.into(),
            text: text.into(),
            is_own,
            is_new: true,
        }
    }

    /// The name of each clause's check: `?` if it is open, and `-` for a remark.
    fn paired(text: &str, offers: &[Offer], progress: &Progress) -> String {
        let intent = Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
        let clauses = pair(&intent, intent.requirements.len() - 1, offers, progress);
        let name = |clause: Clause| match clause.pair {
            Pair::Checked(offer) => offer.name,
            Pair::Remark => "-".to_owned(),
            Pair::Open => "?".to_owned(),
        };
        clauses.into_iter().map(name).collect()
    }

    #[test]
    fn structure_pairs_only_what_it_can_tie() {
        let own = [
            offer("a", "triple(-1) ValueError", true),
            offer("b", "triple(2) == 6", true),
        ];
        let borrowed = [offer("c", "triple(2) == 6", false)];
        let table: [(&str, &[Offer], &str); 9] = [
            (
                "`triple(-1)` gives `-3`. It should raise `ValueError`.",
                &own[..1],
                "aa",
            ),
            (
                "`triple(-2)` gives `-6`. It should raise `ValueError`.",
                &own[..1],
                "?a",
            ),
            ("`triple(n)` triples.", &own, "a"),
            ("`triple(n)` triples. Negatives are rejected.", &own, "a?"),
            (
                "`triple(n)` triples. `triple` rejects negatives.",
                &own,
                "a?",
            ),
            (
                "`triple(n)` triples. Negatives raise `ValueError`.",
                &own,
                "ba",
            ),
            (
                "`triple(n)` triples. Negatives raise `ValueError`.",
                &own[..1],
                "?a",
            ),
            (
                "# Requirements\n- Add `half`.\n- Add `triple`.",
                &borrowed,
                "c",
            ),
            (
                "# Requirements\n- Add `triple`.\n- `triple` rejects negatives.",
                &borrowed,
                "?",
            ),
        ];
        for (text, offers, expected) in table {
            assert_eq!(
                paired(text, offers, &Progress::default()),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn the_models_pairs_count_once_each_and_only_for_a_check_that_exists() {
        let offers = [offer("a", "", true), offer("b", "", true)];
        let key = |clause| fingerprint(clause);
        let table = [
            (["b", "a"], "ba-"),
            (["a", "a"], "a?-"),
            (["a", "nowhere"], "a?-"),
        ];
        for ([first, second], expected) in table {
            let pairs = [
                (key("One."), first.to_owned()),
                (key("Two."), second.to_owned()),
            ]
            .into();
            let progress = Progress {
                pairs,
                remarks: vec![key("Thanks!")],
                ..Progress::default()
            };
            assert_eq!(paired("One. Two. Thanks!", &offers, &progress), expected);
        }
    }
}
