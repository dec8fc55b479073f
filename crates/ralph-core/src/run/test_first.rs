//! The acceptance test comes first. Where the user gave none, the model writes one, and it must fail before the code exists.

use std::collections::HashSet;

use super::Journal;
use crate::agent::test::Wanted;
use crate::agent::{self, Agent, Brief, Stopped};
use crate::code::locate::file_in_error;
use crate::code::syntax::marked;
use crate::code::toolchain::Toolchain;
use crate::code::{self, Query};
use crate::intent::{Claim, is_refactoring};
use crate::state::Draft;
use crate::text::{has_word, regex, squeezed};
use crate::verify::{Offered, Verifier};
use crate::work::{Aim, Candidate, Failed, GapKind, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Checkpoint, Example, Intent, Result, edit, one_line};

const TRIES: u32 = 2;
/// For a further test, without which finished work stays unverified.
const FURTHER_TRIES: u32 = 3;

/// What the test leaves for the attempts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Left {
    Code,
    /// It passes, and shows that the work is done.
    ItsCommit,
    Nothing,
}

/// Gives `step` its frozen test, if it is to have one, and returns the tree that its attempts start from.
pub(super) fn prepare(
    step: &mut Step,
    agent: &mut Agent,
    verifier: &mut Verifier,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<(Snapshot, Left)> {
    if verifier.checker.toolchain.language.is_none() {
        let sketch = workspace.head.with_text(&step.files[0], "").unwrap_or_else(|_| workspace.head.clone());
        verifier.checker.toolchain =
            Toolchain::detect(&sketch, Some(&verifier.standard.intent), &journal.settings.project);
    }
    let brief = journal.brief(verifier, workspace)?;
    let mut start = edit::with_manifest(&workspace.head, &step.files, &brief.intent)?;
    // A lone shell script is no project.
    if !workspace.head.paths().any(code::is_source)
        && step.files.iter().any(|path| code::is_source(path) && !path.ends_with(".sh"))
    {
        start =
            edit::with_basics(&start, &brief.intent, &brief.toolchain, &|name| !brief.checkout.join(name).exists())?;
    }
    let (draft, left) = match (&step.goal.aim, journal.ledger.progress(&step.goal.key).draft) {
        _ if !step.goal.checks.is_empty() => (None, Left::Code),
        (Aim::Requirement(_), Some(waiting)) => (Some(waiting), Left::Code),
        (Aim::Requirement(index), None) => write(step, *index, &start, &brief, agent, verifier, journal)?,
        _ => (None, Left::Code),
    };
    journal.ledger.attempts(&step.goal).step = Some(step.clone());
    journal.save()?;
    let Some(draft) = draft else { return Ok((start, left)) };
    let (start, check) = edit::with_test(&start, &draft.path, &draft.body)?;
    // How the test fails often shows where the fault is.
    if brief.intent.is_report && left == Left::Code && agent::test::is_trusted(agent) {
        let ran = verifier.checker.judge(&start, &check)?;
        step.failure = if ran.passed { String::new() } else { ran.failure.clone() };
    }
    step.checks.push(check);
    (step.test, step.is_users_word) = (Some(draft.path), draft.is_users_word);
    Ok((start, left))
}

fn write(
    step: &Step,
    index: usize,
    start: &Snapshot,
    brief: &Brief,
    agent: &mut Agent,
    verifier: &mut Verifier,
    journal: &mut Journal,
) -> Result<(Option<Draft>, Left)> {
    let (goal, progress) = (&step.goal, journal.ledger.progress(&step.goal.key));
    let (is_further, is_report) = (!goal.gaps.is_empty(), brief.intent.is_report && !goal.is_feedback);
    let requirement = &brief.intent.requirements[index];
    let has_no_work = is_further && goal.missing.is_empty() || requirement.asks_no_change();
    let without_test = if has_no_work { Left::Nothing } else { Left::Code };
    if requirement.asks_no_change() {
        journal.ledger.settle(goal);
    }
    journal.ledger.note_gaps_asked(goal);
    let Some(home) =
        agent::test::home(brief, step).filter(|_| step.is_testable && journal.ledger.may_have_a_test(goal))
    else {
        return Ok((None, without_test));
    };
    let evident = Claim::evident(&goal.text).filter(|_| is_report && !is_further);
    let claim = match &evident {
        None if is_report && !is_further => {
            agent::reading::claim(agent, brief, &mut |tree, command| verifier.checker.command(tree, command), step)?
        }
        _ => evident.clone(),
    };
    let mut own = claim
        .as_ref()
        .and_then(|claim| agent::test::of_claim(agent, brief, step, &home, claim))
        .filter(|_| progress.dropped_tests == 0);
    let mut complaint =
        progress.has_unpassed_test.then(|| "no code could pass it. Keep to what the intent states.".to_owned());
    let (mut passed_already, tries) = (0, if is_further { FURTHER_TRIES } else { TRIES } + u32::from(own.is_some()));
    let mut disputed = HashSet::new();
    let is_known_wrong = |assertion: &str| {
        goal.gaps.iter().any(|gap| gap.kind == GapKind::Call && assertion.contains(&squeezed(&gap.key)))
    };
    for number in 0..tries {
        // What the model pointed to may be no value at all, so only an evident claim is insisted on.
        let claim = claim.as_ref().filter(|_| number == 0 || evident.is_some());
        let wanted = Wanted {
            step,
            path: &home,
            claim,
            complaint: complaint.as_deref(),
            temperature: if number + progress.dropped_tests == 0 { 0.0 } else { 0.7 },
        };
        let is_ralphs = own.is_some();
        let (path, body) = match own.take() {
            Some(body) => (home.clone(), body),
            None => {
                agent::test::write(agent, brief, &mut |tree, command| verifier.checker.command(tree, command), &wanted)?
            }
        };
        let (tree, check) = edit::with_test(start, &path, &body)?;
        let verdict =
            verifier.try_test(step, &brief.head, &Offered { body: &body, tree: &tree, check: &check, claim })?;
        let draft = Draft { path, body, blocked: 0, is_users_word: is_ralphs && evident.is_some() };
        let mut passes_before = || {
            let before =
                progress.since.as_deref().map_or(Ok(brief.base.clone()), |commit| brief.base.at(commit.parse()?))?;
            let (tree, check) =
                edit::with_test(&before.taking(&brief.head, [draft.path.as_str()])?, &draft.path, &draft.body)?;
            Ok::<_, crate::Error>(verifier.checker.judge(&tree, &check)?.passed)
        };
        let fault = match verdict {
            Err(fault) => fault,
            Ok(true) if is_further && !brief.base.has(&step.files[0]) && passes_before()? => {
                "it passes even without the code. Compare a result with what it must be.".to_owned()
            }
            Ok(true)
                if goal.gaps.iter().any(|gap| gap.kind == GapKind::Case) && repeats_examples(&draft, &brief.intent) =>
            {
                "it only repeats the examples. Use other inputs.".to_owned()
            }
            Ok(false) if requirement.asks_no_change() && !passes_before()? => {
                "it fails on the code as it was. Assert what that code does.".to_owned()
            }
            Ok(true) if is_further && goal.missing.is_empty() => return Ok((Some(draft), Left::ItsCommit)),
            Ok(true) if !is_refactoring(&goal.text) => {
                // A test that passed before this was asked for shows nothing, unless the user says that it was done by then.
                if requirement.is_said_to_hold() || !passes_before()? {
                    return Ok((Some(draft), Left::ItsCommit));
                }
                passed_already += 1;
                "it passes already. Test what is still missing.".to_owned()
            }
            // Where the code neither crashes nor lost what it could do, a doubtful test must not bend it.
            Ok(false)
                if without_test == Left::Nothing
                    && !agent::test::is_trusted(agent)
                    && !passes_before()?
                    && let output = &verifier.checker.judge(&tree, &check)?.output
                    && !shows_a_fault(step, &tree, output)
                    // A fix that rests on one call is more doubtful than an assertion that two samples make.
                    && !(is_report && failing_assertion(&tree, &draft.path, output).is_some_and(|text| is_known_wrong(&text) || !disputed.insert(text))) =>
            {
                journal.events.note("The further test and the code disagree, and this model's tests are often wrong.");
                journal.ledger.note_disagreement(goal);
                continue;
            }
            Ok(passes) => {
                let how = if passes { "pins what the code does today" } else { "fails before the code is written" };
                journal.events.note(format!("{} {how}, and is now frozen.", draft.path));
                journal.ledger.freeze(goal, draft.clone());
                return Ok((Some(draft), Left::Code));
            }
        };
        journal.events.note(format!("The generated test was refused: {}", one_line(&fault, 200)));
        complaint = Some(fault).filter(|_| !is_ralphs);
    }
    if is_report
        && !is_further
        && brief.reproduction.alike == 0
        && (passed_already == tries || passed_already > 0 && brief.reproduction.tried > 0)
    {
        journal.events.warn("the report could not be reproduced: every test of it passes on the code as it is");
        journal.ledger.note_unreproduced(goal);
        return Ok((None, Left::Nothing));
    }
    Ok((None, without_test))
}

/// Every value that it asserts with is in the user's examples.
fn repeats_examples(Draft { path, body, .. }: &Draft, intent: &Intent) -> bool {
    let examples = intent.examples().map(Example::transcript).collect::<Vec<_>>().join("\n");
    let packed = squeezed(&examples);
    let is_shown = |literal: &str| match literal.parse::<f64>() {
        Ok(_) => has_word(&examples, literal),
        Err(_) => packed.contains(squeezed(literal).trim_matches('"').trim_end_matches("\\n")),
    };
    let (assertions, literals) = (marked(path, body, &["assertion"]), marked(path, body, &["literal"]));
    let mut asserted =
        literals.into_iter().filter(|literal| assertions.iter().any(|all| all.contains(&literal.start))).peekable();
    asserted.peek().is_some() && asserted.all(|literal| is_shown(&body[literal]))
}

fn failing_line(path: &str, output: &str) -> Option<usize> {
    Query::new(output).places.into_iter().filter(|(file, _)| file == path).map(|(_, line)| line).min()
}

fn failing_assertion(tree: &Snapshot, path: &str, output: &str) -> Option<String> {
    tree.text(path)?.lines().nth(failing_line(path, output)?.checked_sub(1)?).map(squeezed)
}

/// The code crashes, or does not raise an error that the requirement states.
fn shows_a_fault(step: &Step, tree: &Snapshot, output: &str) -> bool {
    let is_stated = |key: &str| key.ends_with("Error") && output.contains(key);
    step.goal.gaps.iter().any(|gap| is_stated(&gap.key))
        || step.goal.gaps.iter().any(|gap| matches!(gap.kind, GapKind::Value | GapKind::Case))
            && file_in_error(tree, output).is_some()
}

/// The candidate with the frozen test as it was. Models like to send it back with their code, and to improve it.
pub(super) fn keep_frozen(step: &Step, start: &Snapshot, tree: &Snapshot, brief: &Brief) -> Result<Snapshot> {
    let Some(path) = step.test.as_deref() else { return Ok(tree.clone()) };
    let [frozen, now] = [start, tree].map(|tree| tree.text(path).unwrap_or_default());
    let items = code::outline::of_file(path, &frozen);
    let is_own =
        |name: &str| !code::test_cases(path, &brief.head.text(path).unwrap_or_default()).iter().any(|old| old == name);
    let mut cases = code::outline::flatten(&items).into_iter().filter(|(_, item)| item.is_test_case(&frozen));
    // The file's other tests may change where the user has allowed that.
    let may_change = brief.head.has(path) && (!brief.intent.may_change.is_empty() || !brief.intent.permits.is_empty());
    let is_intact = may_change && cases.all(|(_, case)| now.contains(case.code(&frozen)) || !is_own(case.case_name()));
    if is_intact { Ok(tree.clone()) } else { tree.taking(start, [path]) }
}

/// Generated tests are often wrong. This tells whether the frozen one stopped a candidate, and might be to blame.
pub(super) fn stopped_by_test(
    step: &Step,
    start: &Snapshot,
    failed: &Failed,
    verifier: &mut Verifier,
    workspace: &Workspace,
) -> Result<Option<Stopped>> {
    let Failed { candidate, rejection, .. } = failed;
    let is_linted = |path: &str| {
        rejection.checkpoint == Checkpoint::Build && rejection.reason.lines().skip(1).all(|line| line.starts_with(path))
    };
    let is_its_verdict =
        |path: &&str| (rejection.checkpoint == Checkpoint::Acceptance || is_linted(path)) && !rejection.breaks_a_rule;
    let Some(path) = step.test.as_deref().filter(is_its_verdict) else { return Ok(None) };
    let lacking = regex!(r"(\w+) is not a function|has no attribute '(\w+)'|cannot import name '(\w+)'")
        .captures(&rejection.output);
    let lacking = lacking.and_then(|found| found.iter().skip(1).flatten().next());
    // Code that lacks what was asked for says nothing of the test.
    if lacking.is_some_and(|name| step.goal.text.contains(&format!("{}(", name.as_str()))) {
        return Ok(None);
    }
    let on_start = verifier.checker.test_file(start, path)?;
    let is_earlier = failing_line(path, &rejection.output)
        .is_some_and(|line| on_start.passed || Some(line) < failing_line(path, &on_start.output));
    let without = Candidate { tree: candidate.tree.taking(&workspace.head, [path])?, ..candidate.clone() };
    Ok(Some(Stopped {
        without_test: without,
        is_like_head: on_start.failure == rejection.reason,
        has_users_codes_word: is_earlier && workspace.base.has(&step.files[0]),
    }))
}
