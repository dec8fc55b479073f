//! Has the model say which check is about which clause of a requirement.

use minijinja::context;
use ralph_model::Purpose;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Agent;
use super::models::Role;
use super::prompt::{Prompt, render};
use crate::Result;
use crate::text::clip;

const MOST_CLAUSES: usize = 60;
const CHECK_BYTES: usize = 700;

#[derive(Deserialize, JsonSchema)]
struct Pairs {
    #[schemars(length(max = MOST_CLAUSES))]
    pairs: Vec<Pair>,
    #[serde(default)]
    #[schemars(length(max = MOST_CLAUSES))]
    ask_for_nothing: Vec<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Pair {
    sentence: usize,
    #[serde(default)]
    #[schemars(with = "usize")]
    test: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Remarks {
    #[schemars(length(max = MOST_CLAUSES))]
    ask_for_nothing: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Pairing {
    /// Each clause with the name of its check.
    pub pairs: Vec<(String, String)>,
    /// The clauses that two separate readings found to ask for nothing.
    pub remarks: Vec<String>,
}

/// `checks` has the name and the text of each, the likeliest first. `remarks` are the clauses known to be that.
pub(crate) fn propose(
    agent: &mut Agent,
    clauses: &[String],
    checks: &[(String, String)],
    remarks: &[String],
) -> Result<Pairing> {
    let clauses = &clauses[..clauses.len().min(MOST_CLAUSES)];
    let mut tokens = agent.allowance(Role::Coder, false);
    tokens.spend(&render("pairs", context! { clauses })?);
    let texts = checks
        .iter()
        .map(|(_, text)| {
            text.lines()
                .map(str::trim_end)
                .filter(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join("\n")
        })
        .map(|text| clip(&text, CHECK_BYTES));
    let shown: Vec<String> = texts.take_while(|text| tokens.take(text)).collect();
    let prompt = Prompt::new(Vec::new(), "pairs", context! { clauses, checks => shown })?;
    let answer = agent.client.ask_for::<Pairs>(
        Purpose::Intent,
        Role::Coder,
        &prompt,
        48 + 24 * clauses.len(),
    )?;
    let mut pairing = Pairing::default();
    let Some(answer) = answer else {
        return Ok(pairing);
    };
    let clause = |number: usize| clauses.get(number.checked_sub(1)?);
    let check = |number: usize| checks[..shown.len()].get(number.checked_sub(1)?);
    for pair in answer.pairs {
        if let (Some(clause), Some((name, _))) = (clause(pair.sentence), pair.test.and_then(check))
        {
            pairing.pairs.push((clause.clone(), name.clone()));
        }
    }
    let mut idle = answer.ask_for_nothing;
    idle.retain(|number| clause(*number).is_some_and(|clause| !remarks.contains(clause)));
    if idle.is_empty() {
        return Ok(pairing);
    }
    // This reading sees no test, so a missing one cannot sway it.
    let prompt = Prompt::new(Vec::new(), "remarks", context! { clauses })?;
    let second = agent.client.ask_for::<Remarks>(
        Purpose::Intent,
        Role::Coder,
        &prompt,
        32 + 4 * clauses.len(),
    )?;
    idle.retain(|number| {
        second
            .as_ref()
            .is_some_and(|second| second.ask_for_nothing.contains(number))
    });
    pairing.remarks = idle
        .into_iter()
        .map(|number| clauses[number - 1].clone())
        .collect();
    Ok(pairing)
}
