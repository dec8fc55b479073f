//! What the user does while a run is alive or stopped: edits the intent, steers, or sends feedback.

use std::rc::Rc;

use super::{Journal, Judge, hand_edits};
use crate::agent::Agent;
use crate::code::pages;
use crate::code::toolchain::Toolchain;
use crate::state::Guidance;
use crate::text::one_line;
use crate::workspace::Workspace;
use crate::{Event, Intent, Result, Revision, Source};

/// Takes in all that the user has changed since the last call. Returns whether there was anything.
pub(super) fn apply(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    let has_hand_edits = hand_edits::adopt(judge, workspace, journal)?;
    let has_guidance = take_guidance(journal)?;
    let has_new_intent = take_edited_intent(judge, workspace, journal)?;

    let intent = judge.intent();
    agent.offer_browser(pages::may_use_playwright(&workspace.head, &intent));
    judge.checker.find_secrets(&workspace.head, &intent);
    agent.keep_out_of_prompts(judge.canaries(), judge.checker.secrets().clone());

    let has_changed = has_hand_edits || has_guidance || has_new_intent;
    if has_changed {
        journal.ledger.forget_attempts();
        journal.save()?;
    }
    Ok(has_changed)
}

/// Whether guidance is waiting, or the intent's files no longer say what `intent` does.
pub(super) fn has_new_input(intent: &Intent, journal: &Journal) -> bool {
    let inbox = journal.project.store().inbox(&journal.run.feature);
    !inbox.is_empty() || load_intent(journal).is_ok_and(|now| differ(&now, intent))
}

fn load_intent(journal: &Journal) -> Result<Intent> {
    let intent = Intent::load_with_labels(&journal.project.intents, &journal.reading())?;
    journal.run.add_later_input(intent)
}

fn differ(one: &Intent, other: &Intent) -> bool {
    one.texts != other.texts
        || one.requirements != other.requirements
        || one.constraints != other.constraints
        || one.example_blocks != other.example_blocks
}

/// Reads the intent's files again. Returns whether the intent has changed.
pub(super) fn take_edited_intent(
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<bool> {
    let old = judge.intent();
    let has_work = workspace.head.id() != workspace.base.id();
    if has_work
        && let Ok(now) = load_intent(journal)
        && now.files != old.files
    {
        let revisions = &mut journal.run.input.revisions;
        require_new_constraints(&old, &now, revisions);
        // As feedback, an issue's new comments leave the verdicts on the earlier work standing.
        let comments = now.comments_since(&old).into_iter();
        revisions.extend(Revision::from_comments(Source::Issue, comments));
    }
    let intent = match load_intent(journal) {
        Ok(intent) if differ(&intent, &old) => intent,
        Ok(_) => return Ok(false),
        Err(error) => {
            let warning = format!("{error}; the run goes on with the intent as it was");
            journal.events.warn_once(warning);
            return Ok(false);
        }
    };
    if intent.files != old.files {
        journal.events.note("The intent was edited.");
    }
    journal.events.emit(Event::Intent(intent.summary()));
    for requirement in &intent.requirements {
        let key = requirement.key();
        if has_work && old.requirements.iter().all(|known| known.key() != key) {
            journal
                .ledger
                .record_new_wording(&key, &journal.run.git.head);
        }
    }
    judge.checker.toolchain =
        Toolchain::detect(&workspace.head, Some(&intent), &journal.settings.project);
    journal.run.input.intent_texts = intent.files.clone();
    journal.run.title = intent.title.clone();
    journal.run.reviews = 0;
    judge.criteria.inherited_examples = journal.inherited_examples(&intent)?;
    judge.criteria.intent = Rc::new(intent.with_project_paths(workspace.base.paths()));
    Ok(true)
}

/// The code so far was written without a constraint that is added now. So that constraint becomes a requirement too,
/// until it is taken out of the intent again.
fn require_new_constraints(old: &Intent, now: &Intent, revisions: &mut Vec<Revision>) {
    for constraint in &now.constraints {
        if !old.constraints.contains(constraint) {
            revisions.push(Revision::Typed(constraint.clone()));
        }
    }
    revisions.retain(|revision| {
        let text = revision.text();
        !old.constraints.iter().any(|it| it == text) || now.texts[0].contains(text)
    });
}

/// Moves what `steer` and `revise` have left in the inbox to the run. Returns whether there was anything.
fn take_guidance(journal: &mut Journal) -> Result<bool> {
    let waiting = journal
        .project
        .store()
        .inbox(&journal.run.feature)
        .waiting();
    for path in &waiting {
        let guidance = Guidance::read(path)?;
        for question in &mut journal.run.questions {
            question
                .answer
                .get_or_insert_with(|| guidance.text().to_owned());
        }
        let excerpt = one_line(guidance.text(), 200);
        let input = &mut journal.run.input;
        match guidance {
            Guidance::Feedback(revision) => {
                journal.events.note(format!("Feedback: {excerpt}"));
                add_as_latest(&mut input.revisions, revision);
            }
            Guidance::Steering(text) => {
                journal.events.note(format!("Steering: {excerpt}"));
                add_as_latest(&mut input.steering, text);
            }
        }
        journal.save()?;
        std::fs::remove_file(path)?;
    }
    Ok(!waiting.is_empty())
}

fn add_as_latest<T: PartialEq>(list: &mut Vec<T>, new: T) {
    list.retain(|known| *known != new);
    list.push(new);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intent_with(constraints: &str) -> Intent {
        let text = format!("## Requirements\n\n- It triples.\n\n## Constraints\n\n{constraints}");
        Intent::parse(&[("intent.md".into(), text)]).unwrap()
    }

    #[test]
    fn a_constraint_that_is_added_later_is_a_requirement_until_it_is_removed() {
        let first = intent_with("- Use Python.\n");
        let second = intent_with("- Use Python.\n- Use no floats.\n");
        let mut revisions = vec!["Rename it.".into()];
        require_new_constraints(&first, &second, &mut revisions);
        assert_eq!(revisions, ["Rename it.".into(), "Use no floats.".into()]);
        require_new_constraints(&second, &first, &mut revisions);
        assert_eq!(revisions, ["Rename it.".into()]);
    }
}
