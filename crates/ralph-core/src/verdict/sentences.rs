//! Decides which sentences of a requirement the user's own checks cover.

use crate::Intent;
use crate::intent::code_names;
use crate::text::called_names;
use crate::work::Check;

/// Each sentence of the requirement at `index`, with the check of the user's that covers it.
///
/// A check covers one sentence: the only one that names a function that it calls, or else the first. A last sentence
/// that ends in a colon introduces an example, so that example covers it too.
pub(crate) fn with_users_checks<'a>(
    intent: &Intent,
    index: usize,
    checks: &'a [Check],
) -> Vec<(String, Option<&'a Check>)> {
    let sentences = intent.requirements[index].sentences();
    let coverable: Vec<usize> = (0..sentences.len())
        .filter(|at| intent.may_example_cover(index, &sentences[*at]))
        .collect();
    let texts: Vec<String> = coverable.iter().map(|at| sentences[*at].clone()).collect();
    let mut covering: Vec<Option<&Check>> = vec![None; sentences.len()];
    for check in checks {
        let code = check.example().map_or("", |example| &example.command);
        let named = sentences_naming_calls(code, &texts);
        if let Some(at) = coverable.get(named.first().copied().unwrap_or(0)) {
            covering[*at].get_or_insert(check);
        }
    }
    if let Some(last) = coverable.last()
        && sentences[*last].ends_with([':', '：'])
        && let Some(example) = checks.iter().rfind(|check| check.example().is_some())
    {
        covering[*last].get_or_insert(example);
    }
    sentences.into_iter().zip(covering).collect()
}

/// For each function that `code` calls and exactly one sentence names, the position of that sentence.
pub(super) fn sentences_naming_calls(code: &str, sentences: &[String]) -> Vec<usize> {
    let names: Vec<Vec<&str>> = sentences
        .iter()
        .map(|sentence| code_names(sentence))
        .collect();
    let mut found = Vec::new();
    for called in called_names(code) {
        let naming: Vec<usize> = (0..names.len())
            .filter(|at| names[*at].contains(&called))
            .collect();
        if let [only] = naming[..]
            && !found.contains(&only)
        {
            found.push(only);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_covers_one_sentence() {
        // The requirement, the function that each example calls, and the sentences that are covered.
        let table: [(&str, &[&str], &[bool]); 6] = [
            ("It triples.", &["triple"], &[true]),
            (
                "`triple(n)` triples. Negatives fail.",
                &["triple", "triple"],
                &[true, false],
            ),
            (
                "Results are cached. `triple(n)` triples.",
                &["triple"],
                &[false, true],
            ),
            (
                "`triple(n)` triples. `half(n)` halves.",
                &["half", "triple"],
                &[true, true],
            ),
            ("`triple(n)` triples. Expected:", &["triple"], &[true, true]),
            ("`triple(n)` triples. Expected:", &[], &[false, false]),
        ];
        for (text, calls, expected) in table {
            let blocks: String = calls
                .iter()
                .map(|name| format!("\n\n```\n>>> {name}(1)\n3\n```"))
                .collect();
            let intent = Intent::parse(&[(
                "intent.md".into(),
                format!("## Requirements\n\n- {text}{blocks}"),
            )])
            .unwrap();
            let checks = Check::from_blocks(&intent.example_blocks);
            let found = with_users_checks(&intent, 0, &checks);
            let covered: Vec<bool> = found.iter().map(|(_, check)| check.is_some()).collect();
            assert_eq!(covered, expected, "{text}");
        }
    }
}
