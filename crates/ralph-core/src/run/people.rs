//! What people do while a run is alive or stopped: edit the intent, steer, and change the worktree.

use std::rc::Rc;

use super::{Journal, Judge, hand_edits};
use crate::agent::Agent;
use crate::code::toolchain::Toolchain;
use crate::text::one_line;
use crate::workspace::Workspace;
use crate::{Event, Intent, Result};

/// True if the work in hand should be thought through again.
pub(super) fn take_changes(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    let has_changed = hand_edits::adopt(judge, workspace, journal)?
        | take_steering(journal)?
        | take_intent(judge, workspace, journal)?;
    agent.offer_browser(crate::code::pages::may_use_playwright(
        &workspace.head,
        &judge.intent(),
    ));
    let intent = judge.intent();
    judge.checker.find_secrets(&workspace.head, &intent);
    agent.keep_out_of_prompts(judge.canaries(), judge.checker.secrets().clone());
    if has_changed {
        journal.ledger.forget_attempts();
        journal.save()?;
    }
    Ok(has_changed)
}

/// Whether an edited intent or guidance is waiting.
pub(super) fn have_spoken(intent: &Intent, journal: &Journal) -> bool {
    !journal
        .project
        .store()
        .inbox(&journal.run.feature)
        .is_empty()
        || load(journal).is_ok_and(|now| differs(&now, intent))
}

fn load(journal: &Journal) -> Result<Intent> {
    Intent::load_as(&journal.project.intents, &journal.reading())?.revised(&journal.run.revisions)
}

fn differs(one: &Intent, other: &Intent) -> bool {
    (&one.texts, &one.requirements, &one.constraints, &one.blocks)
        != (
            &other.texts,
            &other.requirements,
            &other.constraints,
            &other.blocks,
        )
}

pub(super) fn take_intent(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    let old = judge.intent();
    let has_work = workspace.head.id() != workspace.base.id();
    // A constraint that comes after the code is work of its own, which no verdict so far covers.
    if let Some(now) = load(journal)
        .ok()
        .filter(|now| has_work && now.file_texts() != old.file_texts())
    {
        journal.run.revisions.extend(
            now.constraints
                .into_iter()
                .filter(|constraint| !old.constraints.contains(constraint)),
        );
        journal
            .run
            .revisions
            .retain(|late| !old.constraints.contains(late) || now.texts[0].contains(late.as_str()));
    }
    let intent = match load(journal) {
        Ok(intent) if differs(&intent, &old) => intent,
        Ok(_) => return Ok(false),
        Err(error) => {
            journal.events.warn_once(format!(
                "{error}; the run goes on with the intent as it was"
            ));
            return Ok(false);
        }
    };
    if intent.file_texts() != old.file_texts() {
        journal.events.note("The intent was edited.");
    }
    journal.events.emit(Event::Intent(intent.summary()));
    for new in intent.requirements.iter().filter(|requirement| {
        has_work
            && old
                .requirements
                .iter()
                .all(|known| known.key() != requirement.key())
    }) {
        journal.ledger.note_wording(&new.key(), &journal.run.head);
    }
    judge.checker.toolchain =
        Toolchain::detect(&workspace.head, Some(&intent), &journal.settings.project);
    journal.run.intent_texts = intent.file_texts().to_owned();
    journal.run.title = intent.title.clone();
    journal.run.reviews = 0;
    judge.standard.inherited = journal.inherited_examples(&intent)?;
    judge.standard.intent = Rc::new(intent.with_files_of(workspace.base.paths()));
    Ok(true)
}

fn take_steering(journal: &mut Journal) -> Result<bool> {
    let inbox = journal.project.store().inbox(&journal.run.feature);
    for path in &inbox {
        let guidance = crate::read_text(path)?;
        let is_feedback = path
            .extension()
            .is_some_and(|end| end == crate::state::FEEDBACK);
        journal.events.note(format!(
            "{}: {}",
            if is_feedback { "Feedback" } else { "Steering" },
            one_line(&guidance, 200)
        ));
        for question in &mut journal.run.questions {
            question.answer.get_or_insert_with(|| guidance.clone());
        }
        let kept = if is_feedback {
            &mut journal.run.revisions
        } else {
            &mut journal.run.steering
        };
        kept.retain(|known| *known != guidance);
        kept.push(guidance);
        journal.save()?;
        std::fs::remove_file(path)?;
    }
    Ok(!inbox.is_empty())
}
