//! Has the model write a second reading: checks made from the intent, without sight of the code.
//!
//! This file chooses the sentences, prepares what the reader is shown, and runs its checks. The reader may correct a
//! broken file once, and is asked once about sentences that it left out.

use super::commit::Accepted;
use super::{Journal, Judge};
use crate::agent::{Agent, Assignment, Brief, Reader};
use crate::checks::browser;
use crate::code::{imports, is_source, is_test, pages};
use crate::intent::code_names;
use crate::state::{SecondReading, Sentence};
use crate::text::has_word;
use crate::verdict::{Ledger, agreement, pieces, readers_view, sentences, users_checks};
use crate::work::{GoalKind, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Result, one_line};

/// Further requirements join a reading while it has fewer sentences than this.
const MAX_SENTENCES: usize = 40;
const FILE_NAME: &str = "second_reading";

/// The work that a reading is to check, and the sentences that ask for it.
struct Work<'a> {
    tree: &'a Snapshot,
    /// The tree without the first requirement's own work, if it has any.
    before: Option<Snapshot>,
    /// The files that the work is in, or is likeliest to be in.
    files: Vec<String>,
    sentences: Vec<Sentence>,
    /// The keys of further requirements that the work seems to meet, though no step was made for them.
    presumed_met: Vec<String>,
}

/// Makes one reading of requirements whose work is committed already.
/// `awaiting_reading` holds their positions in the intent.
pub(super) fn read_committed_work(
    awaiting_reading: &[usize],
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let mut sentences = Vec::new();
    for index in awaiting_reading {
        if sentences.len() < MAX_SENTENCES {
            sentences.extend(sentences_to_read(
                judge,
                &journal.ledger,
                &workspace.head,
                *index,
            )?);
        }
    }
    let has_own_work = sentences
        .first()
        .is_some_and(|first| !journal.ledger.progress(&first.requirement).steps.is_empty());
    let work = Work {
        tree: &workspace.head,
        before: has_own_work.then(|| workspace.base.clone()),
        files: work_files(&workspace.base, &workspace.head),
        sentences,
        presumed_met: Vec::new(),
    };
    let reading = write_reading(&work, agent, judge, workspace, journal)?;
    journal.ledger.keep_reading(reading);
    journal.save()
}

/// The step's reading, with its results on `candidate`. An existing reading is run again. Otherwise one is written.
/// `None` if the user's own checks leave no sentence to read.
pub(super) fn read_candidate(
    candidate: &Accepted,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<Option<SecondReading>> {
    let step = &candidate.step;
    let GoalKind::Requirement(index) = step.goal.kind else {
        return Ok(None);
    };
    let tree = candidate.ready.tree();
    let known = candidate.result.reading.as_ref();
    if let Some(known) = known.or_else(|| journal.ledger.reading_of(&step.goal.key)) {
        let mut reading = known.clone();
        agreement::run(
            &mut judge.checker,
            &judge.criteria.intent,
            tree,
            &mut reading,
        )?;
        return Ok(Some(reading));
    }

    let head = &workspace.head;
    let ledger_after = journal.ledger.after_step(step, &candidate.result);
    let files = work_files(head, tree);
    let mut work = Work {
        tree,
        before: (!files.is_empty()).then(|| head.clone()),
        files,
        sentences: sentences_to_read(judge, &ledger_after, tree, index)?,
        presumed_met: Vec::new(),
    };
    if work.sentences.is_empty() && !step.is_whole_intent {
        return Ok(None);
    }
    add_other_requirements(
        &mut work,
        step,
        head,
        &ledger_after,
        judge,
        &mut journal.ledger,
    )?;
    if work.sentences.is_empty() {
        return Ok(None);
    }
    if work.files.is_empty() {
        work.files = [step.files.clone(), work_files(&workspace.base, tree)].concat();
        work.files.dedup();
    }
    let reading = write_reading(&work, agent, judge, workspace, journal)?;

    // The ledger keeps the reading for later candidates too, but only for the step's own requirements.
    let mut own_reading = reading.clone();
    for key in &work.presumed_met {
        own_reading.release(key);
    }
    journal.ledger.keep_reading(own_reading);
    journal.save()?;
    Ok(Some(reading))
}

/// Adds the open requirements that `step` seems to have met too. That is a guess, and their checks decide.
fn add_other_requirements(
    work: &mut Work,
    step: &Step,
    head: &Snapshot,
    ledger_after: &Ledger,
    judge: &mut Judge,
    ledger: &mut Ledger,
) -> Result<()> {
    let intent = judge.intent();
    let changed = pieces::changed(head, work.tree);
    let is_new = |name: &&str| changed.iter().any(|piece| piece.own_name() == *name);
    for (index, requirement) in intent.requirements.iter().enumerate() {
        let key = requirement.key();
        if step.goal.kind == GoalKind::Requirement(index)
            || ledger_after.progress(&key).work_is_finished
        {
            continue;
        }
        let names = code_names(&requirement.text);
        let is_named = names.iter().any(is_new)
            && names
                .iter()
                .all(|name| is_in_files(work.tree, &work.files, name));
        // If this step found its work already done, the next requirements are often done too.
        let seems_met = work.before.is_none() || is_named;
        let has_room = work.sentences.len() < MAX_SENTENCES;
        let joins =
            step.is_whole_intent || (seems_met && has_room && ledger.claim_early_reading(&key));
        if !joins {
            continue;
        }
        let sentences = sentences_to_read(judge, ledger_after, work.tree, index)?;
        work.sentences.extend(sentences);
        if !step.is_whole_intent {
            work.presumed_met.push(key);
        }
    }
    Ok(())
}

fn is_in_files(tree: &Snapshot, files: &[String], name: &str) -> bool {
    files
        .iter()
        .any(|path| tree.text(path).is_some_and(|text| has_word(&text, name)))
}

/// The changed files other than tests, with the source files first.
fn work_files(before: &Snapshot, tree: &Snapshot) -> Vec<String> {
    let mut files = tree.changed_since(before);
    files.retain(|path| !is_test(path));
    files.sort_by_key(|path| (!is_source(path), !tree.has(path)));
    files
}

/// The sentences of a requirement that no check of the user's covers. Empty while one of the user's checks fails.
fn sentences_to_read(
    judge: &mut Judge,
    ledger: &Ledger,
    tree: &Snapshot,
    index: usize,
) -> Result<Vec<Sentence>> {
    let requirement = &judge.criteria.intent.requirements[index];
    let repaired_suite = ledger.progress(&requirement.key()).repaired_suite;
    let users = users_checks::find(
        &mut judge.checker,
        &judge.criteria,
        tree,
        index,
        repaired_suite,
    )?
    .proving;
    let is_scored = users.is_empty() && judge.criteria.target_score.is_some();
    if is_scored || !judge.checker.failing(tree, &users)?.is_empty() {
        return Ok(Vec::new());
    }
    let mut open = Vec::new();
    for (text, check) in sentences::with_users_checks(&judge.criteria.intent, index, &users) {
        if check.is_none() {
            open.push(Sentence {
                requirement: requirement.key(),
                text,
                is_set_aside: false,
            });
        }
    }
    Ok(open)
}

/// The conversation with the reader. Each file that it writes is run on the work.
fn write_reading(
    work: &Work,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<SecondReading> {
    let intent = judge.intent();
    let mut reading = SecondReading::new(&intent, work.sentences.clone());
    let brief = journal.brief(judge, workspace)?;
    let Some((assignment, spare_path)) = prepare_assignment(work, judge, &brief)? else {
        return Ok(reading);
    };
    journal.events.note(
        "The model writes checks from the intent, without seeing the code (the second reading).",
    );
    let mut reader = Reader::new(agent, &brief, &assignment)?;
    // Git must not show the reader the run's commits.
    let base = journal.run.git.base.parse()?;
    let mut path = &assignment.checks_path;
    let mut may_correct = true;
    let mut may_ask_again = true;
    while let Some(written) = reader.next_reply(agent, &mut judge.runner(base))? {
        reading.mark_set_aside(&written.full_text);
        if let Some(source) = &written.source {
            reading.remove_file(path);
            reading.add_file(&intent, path, source);
        }
        let fault = agreement::run(&mut judge.checker, &intent, work.tree, &mut reading)?;
        cover_only_sentence(work, judge, &mut reading)?;
        release_failing(&work.presumed_met, &mut reading);
        let unanswered = reading.unanswered();
        if may_correct && let Some(fault) = fault {
            may_correct = false;
            reader.send_feedback(format!(
                "Your file has a fault of its own:\n{fault}\n\nWrite the whole file again."
            ))?;
        } else if may_ask_again && !unanswered.is_empty() && !reading.disagrees() {
            may_ask_again = false;
            if reading.files.contains_key(path) {
                path = &spare_path;
            }
            reader.send_feedback(ask_about_unanswered(&reading, &unanswered))?;
        } else {
            break;
        }
    }
    release_unproven(&work.presumed_met, &mut reading);
    Ok(reading)
}

/// What the reader is shown, and a path for a second file of checks. `None` if the project has no way to run a test.
fn prepare_assignment(
    work: &Work,
    judge: &mut Judge,
    brief: &Brief,
) -> Result<Option<(Assignment, String)>> {
    let sentences: Vec<String> = work
        .sentences
        .iter()
        .map(|sentence| sentence.text.clone())
        .collect();
    let words = sentences.join("\n");
    let blind = readers_view::without_work(&judge.criteria, work.tree)?;
    let Some(suite) = brief.suite_for(work.tree, &work.files, &words) else {
        return Ok(None);
    };
    let source = work.files.first().map_or("", String::as_str);
    let paths = [FILE_NAME.to_owned(), format!("{FILE_NAME}_more")]
        .map(|name| suite.new_test_file(&blind, source, &name));
    let [Some(path), Some(spare_path)] = paths else {
        return Ok(None);
    };
    let mut page = None;
    if let Some(name) = pages::page_for_change(work.tree, &work.files, &words) {
        page = browser::accessibility_tree(&mut judge.checker, work.tree, name)?
            .map(|tree| (name.to_owned(), tree));
    }
    let mut imports = imports::needed_for_change(&judge.criteria.base, work.tree);
    imports.retain(|import| page.is_none() && work.files.contains(&import.file));
    let files = work.files.clone();
    let assignment = Assignment {
        sentences,
        tree_without_code: blind,
        files,
        imports,
        page,
        checks_path: path,
    };
    Ok(Some((assignment, spare_path)))
}

/// If the reading has only one sentence, checks without a `covers:` comment are taken to cover it.
///
/// If the intent has other requirements, the checks may be about those. So they must then fail without this work.
fn cover_only_sentence(work: &Work, judge: &mut Judge, reading: &mut SecondReading) -> Result<()> {
    let intent = &judge.criteria.intent;
    let mut read = intent
        .requirements
        .iter()
        .filter(|requirement| reading.requirements.contains(&requirement.key()));
    let has_one_sentence =
        reading.sentences.len() == 1 && read.all(|requirement| requirement.sentences().len() == 1);
    if !has_one_sentence || reading.checks.iter().all(|check| !check.covers.is_empty()) {
        return Ok(());
    }
    let is_about_the_sentence = if intent.requirements.len() == 1 {
        true
    } else if let Some(before) = &work.before {
        let checks = Vec::from_iter(&reading.checks);
        agreement::fails_on(&mut judge.checker, before, reading, &checks)?
    } else {
        false
    };
    if is_about_the_sentence {
        for check in &mut reading.checks {
            check.covers = vec![0];
        }
    }
    Ok(())
}

/// Drops a `presumed_met` requirement from the reading if one of its checks fails. It then needs its own step.
fn release_failing(presumed_met: &[String], reading: &mut SecondReading) {
    for key in presumed_met {
        if reading
            .checks_of(key)
            .any(|check| check.failure().is_some())
        {
            reading.release(key);
        }
    }
}

/// Once the reader has finished, drops each `presumed_met` requirement that the checks do not show to be met.
fn release_unproven(presumed_met: &[String], reading: &mut SecondReading) {
    for key in presumed_met {
        if !reading.agrees_on(key) || reading.checks_of(key).next().is_none() {
            reading.release(key);
        }
    }
}

fn ask_about_unanswered(reading: &SecondReading, unanswered: &[usize]) -> String {
    let mut list = String::new();
    for position in unanswered {
        let text = one_line(&reading.sentences[*position].text, 300);
        list += &format!("{}. {text}\n", position + 1);
    }
    format!(
        "No test case covers these sentences, and they are not set aside:\n{list}\n\
         Does such a sentence state a result or a rule of its own? If not, reply only `set aside: ` and its number. \
         If so, reply with one code block: a new file with a test case for it, under a `covers:` comment."
    )
}
