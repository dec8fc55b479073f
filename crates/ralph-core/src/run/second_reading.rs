//! Has a second reading made: which sentences it gets, what it is shown, and its two further chances.

use super::commit::Accepted;
use super::{Journal, Judge};
use crate::agent::{Agent, Assignment, Brief, Reader};
use crate::checks;
use crate::code::{imports, is_source, is_test, pages};
use crate::intent::code_names;
use crate::state::{SecondReading, Sentence};
use crate::verdict::{Ledger, agreement, pieces, readers_view, sentences, users_checks};
use crate::work::{GoalKind, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Result, one_line};

/// Further requirements join a reading while it has fewer sentences than this.
const MOST_SENTENCES: usize = 40;
const FILE_NAME: &str = "second_reading";

/// Work that is to be read.
struct Subject<'a> {
    tree: &'a Snapshot,
    /// The tree without the first requirement's own work, if it has any.
    before: Option<Snapshot>,
    /// The files that the work is in, or is likeliest to be in.
    files: Vec<String>,
    sentences: Vec<Sentence>,
    /// The keys of the requirements that only seem to be met.
    hoped_for: Vec<String>,
}

/// Reads requirements whose work is committed already.
pub(super) fn of_committed_work(
    unread: &[usize],
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let mut sentences = Vec::new();
    for index in unread {
        if sentences.len() < MOST_SENTENCES {
            sentences.extend(open_sentences(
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
    let subject = Subject {
        tree: &workspace.head,
        before: has_own_work.then(|| workspace.base.clone()),
        files: work_files(&workspace.base, &workspace.head),
        sentences,
        hoped_for: Vec::new(),
    };
    let reading = read(&subject, agent, judge, workspace, journal)?;
    journal.ledger.keep_reading(reading);
    journal.save()
}

/// The step's reading, with its results on `candidate`. A reading that exists is run again, and else one is made.
/// `None` if the user's own checks leave no sentence to read.
pub(super) fn of_candidate(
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
    let ledger_after = journal.ledger.after(step, &candidate.result);
    let files = work_files(head, tree);
    let mut subject = Subject {
        tree,
        before: (!files.is_empty()).then(|| head.clone()),
        files,
        sentences: open_sentences(judge, &ledger_after, tree, index)?,
        hoped_for: Vec::new(),
    };
    if subject.sentences.is_empty() && !step.is_whole_intent {
        return Ok(None);
    }
    add_other_requirements(
        &mut subject,
        step,
        head,
        &ledger_after,
        judge,
        &mut journal.ledger,
    )?;
    if subject.sentences.is_empty() {
        return Ok(None);
    }
    if subject.files.is_empty() {
        subject.files = [step.files.clone(), work_files(&workspace.base, tree)].concat();
        subject.files.dedup();
    }
    let reading = read(&subject, agent, judge, workspace, journal)?;

    // The ledger keeps the reading for later candidates too, but only for the step's own requirements.
    let mut own = reading.clone();
    for key in &subject.hoped_for {
        own.release(key);
    }
    journal.ledger.keep_reading(own);
    journal.save()?;
    Ok(Some(reading))
}

/// Adds the open requirements that `step` seems to have met too. That is a guess, and their checks decide.
fn add_other_requirements(
    subject: &mut Subject,
    step: &Step,
    head: &Snapshot,
    ledger_after: &Ledger,
    judge: &mut Judge,
    ledger: &mut Ledger,
) -> Result<()> {
    let intent = judge.intent();
    let changed = pieces::changed(head, subject.tree);
    let is_new = |name: &&str| changed.iter().any(|piece| piece.own_name() == *name);
    for (index, requirement) in intent.requirements.iter().enumerate() {
        let key = requirement.key();
        if step.goal.kind == GoalKind::Requirement(index) || ledger_after.progress(&key).settled {
            continue;
        }
        let names = code_names(&requirement.text);
        let is_named = names.iter().any(is_new)
            && names
                .iter()
                .all(|name| is_in_files(subject.tree, &subject.files, name));
        // Where one step finds its work done, the next ones often would too.
        let seems_met = subject.before.is_none() || is_named;
        let has_room = subject.sentences.len() < MOST_SENTENCES;
        let joins = step.is_whole_intent || seems_met && has_room && ledger.may_read_early(&key);
        if !joins {
            continue;
        }
        let sentences = open_sentences(judge, ledger_after, subject.tree, index)?;
        subject.sentences.extend(sentences);
        if !step.is_whole_intent {
            subject.hoped_for.push(key);
        }
    }
    Ok(())
}

fn is_in_files(tree: &Snapshot, files: &[String], name: &str) -> bool {
    files.iter().any(|path| {
        tree.text(path)
            .is_some_and(|text| crate::text::has_word(&text, name))
    })
}

/// The files that changed and are no tests, the source files first.
fn work_files(before: &Snapshot, tree: &Snapshot) -> Vec<String> {
    let mut files = tree.changed_since(before);
    files.retain(|path| !is_test(path));
    files.sort_by_key(|path| (!is_source(path), !tree.has(path)));
    files
}

/// The sentences of a requirement for which no check of the user's stands. None while one of those checks fails.
fn open_sentences(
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
    for (text, check) in sentences::with_users_checks(requirement, &users) {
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

fn read(
    subject: &Subject,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<SecondReading> {
    let mut reading = SecondReading::new(&judge.criteria.intent, subject.sentences.clone());
    let brief = journal.brief(judge, workspace)?;
    let Some((assignment, spare_path)) = assignment(subject, judge, &brief)? else {
        return Ok(reading);
    };
    journal.events.note(
        "The model writes checks from the intent, without seeing the code (the second reading).",
    );
    let mut reader = Reader::new(agent, &brief, &assignment)?;
    // Git must not show it the run's commits.
    let base = journal.run.git.base.parse()?;
    let mut path = &assignment.path;
    let (mut may_retry, mut may_ask_again) = (true, true);
    loop {
        let mut runner = judge.runner(base);
        let Some(written) = reader.write(agent, &mut runner)? else {
            break;
        };
        reading.note_set_aside(&written.words);
        if let Some(source) = &written.source {
            reading.remove_file(path);
            reading.add_file(&judge.criteria.intent, path, source);
        }
        let fault = agreement::run(
            &mut judge.checker,
            &judge.criteria.intent,
            subject.tree,
            &mut reading,
        )?;
        cover_a_sole_sentence(subject, judge, &mut reading)?;
        release_unmet(subject, &mut reading, false);
        let unanswered = reading.unanswered();
        if let Some(fault) = fault.filter(|_| may_retry) {
            may_retry = false;
            reader.answer(format!(
                "Your file has a fault of its own:\n{fault}\n\nWrite the whole file again."
            ))?;
        } else if !unanswered.is_empty() && may_ask_again && !reading.disagrees() {
            may_ask_again = false;
            if reading.files.contains_key(path) {
                path = &spare_path;
            }
            reader.answer(question_on(&reading, &unanswered))?;
        } else {
            break;
        }
    }
    release_unmet(subject, &mut reading, true);
    Ok(reading)
}

/// What the reader is shown, and a path for a second file of checks. `None` if the project has no way to run a test.
fn assignment(
    subject: &Subject,
    judge: &mut Judge,
    brief: &Brief,
) -> Result<Option<(Assignment, String)>> {
    let sentences: Vec<String> = subject
        .sentences
        .iter()
        .map(|sentence| sentence.text.clone())
        .collect();
    let words = sentences.join("\n");
    let blind = readers_view::without_work(&judge.criteria, subject.tree)?;
    let Some(suite) = brief.suite_for(subject.tree, &subject.files, &words) else {
        return Ok(None);
    };
    let source = subject.files.first().map_or("", String::as_str);
    let paths = [FILE_NAME.to_owned(), format!("{FILE_NAME}_more")]
        .map(|name| suite.new_test_file(&blind, source, &name));
    let [Some(path), Some(spare_path)] = paths else {
        return Ok(None);
    };
    let mut page = None;
    if let Some(name) = pages::page_for_change(subject.tree, &subject.files, &words) {
        page = checks::browser::accessibility_tree(&mut judge.checker, subject.tree, name)?
            .map(|tree| (name.to_owned(), tree));
    }
    let mut imports = imports::needed_for_change(&judge.criteria.base, subject.tree);
    imports.retain(|import| page.is_none() && subject.files.contains(&import.file));
    let files = subject.files.clone();
    Ok(Some((
        Assignment {
            sentences,
            blind,
            files,
            imports,
            page,
            path,
        },
        spare_path,
    )))
}

/// Checks with no list can only be about a sole sentence. Beside other requirements they must also fail without
/// its own work, or they may be about one of those.
fn cover_a_sole_sentence(
    subject: &Subject,
    judge: &mut Judge,
    reading: &mut SecondReading,
) -> Result<()> {
    let intent = &judge.criteria.intent;
    let mut read = intent
        .requirements
        .iter()
        .filter(|requirement| reading.requirements.contains(&requirement.key()));
    let is_sole =
        reading.sentences.len() == 1 && read.all(|requirement| requirement.sentences().len() == 1);
    if !is_sole || reading.checks.iter().all(|check| !check.covers.is_empty()) {
        return Ok(());
    }
    let is_evident = match &subject.before {
        _ if intent.requirements.len() == 1 => true,
        Some(before) => agreement::fails_on(
            &mut judge.checker,
            before,
            reading,
            &Vec::from_iter(&reading.checks),
        )?,
        None => false,
    };
    if is_evident {
        reading
            .checks
            .iter_mut()
            .for_each(|check| check.covers = vec![0]);
    }
    Ok(())
}

/// A requirement that only seemed to be met goes back to the coder if a check of it fails, or in the end if it has none.
fn release_unmet(subject: &Subject, reading: &mut SecondReading, is_the_end: bool) {
    for key in &subject.hoped_for {
        let fails = reading
            .checks_of(key)
            .any(|check| check.failure().is_some());
        if fails
            || is_the_end && (!reading.agrees_on(key) || reading.checks_of(key).next().is_none())
        {
            reading.release(key);
        }
    }
}

fn question_on(reading: &SecondReading, unanswered: &[usize]) -> String {
    let line = |at: &usize| {
        format!(
            "{}. {}\n",
            at + 1,
            one_line(&reading.sentences[*at].text, 300)
        )
    };
    format!(
        "No test case covers these sentences, and they are not set aside:\n{}\n\
         Does such a sentence state a result or a rule of its own? If not, reply only `set aside: ` and its number. \
         If so, reply with one code block: a new file with a test case for it, under a `covers:` comment.",
        unanswered.iter().map(line).collect::<String>()
    )
}
