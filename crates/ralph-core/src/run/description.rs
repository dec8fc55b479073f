//! What the reports say in the model's words: what an issue's discussion comes to, and what the run has changed.

use super::{Journal, Judge};
use crate::agent::{self, Agent, labels};
use crate::state::Description;
use crate::text::fingerprint;
use crate::workspace::Workspace;
use crate::{Result, gate};

/// Tells the user what the intent's thread is taken to ask for, and what of it does not fit in a prompt.
pub(super) fn read_discussion(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let intent = judge.intent();
    if intent.thread.is_none() {
        return Ok(());
    }
    let brief = journal.brief(judge, workspace)?;
    if let Some(omission) = agent::discussion::omission(agent, &brief) {
        journal.add_caveat(format!(
            "the model was not shown all of the issue. {omission}"
        ));
    }
    let known = journal.run.results.discussion.as_ref();
    if known.is_none_or(|known| known.fingerprint != fingerprint(&intent.text())) {
        journal.run.results.discussion = None;
        let is_answered = intent.has_a_maintainers_word() || !intent.feedback.is_empty();
        if is_answered && labels::can_label(agent) {
            journal.run.results.discussion = agent::discussion::ask(agent, &brief)?;
        }
        journal.save()?;
    }
    judge.criteria.has_turned_down_proposal = journal.run.results.has_turned_down_proposal();
    if let Some(discussion) = &journal.run.results.discussion {
        journal.events.note(format!("Asked: {}", discussion.asked));
        for proposal in &discussion.turned_down {
            journal.events.note(format!("Turned down: {proposal}"));
        }
    }
    Ok(())
}

/// Has one message written for a run of several commits, unless the intent's own title describes that run.
/// An issue's title may name what was turned down, and feedback may have changed the work.
pub(super) fn describe_run(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let intent = judge.intent();
    let run = &journal.run;
    let is_needed = run.git.commits.len() > 1 && (intent.is_pasted || !intent.feedback.is_empty());
    let known = run.results.description.as_ref();
    if !is_needed
        || known.is_some_and(|known| known.head == run.git.head)
        || !agent.coder_abilities().writes_summary
    {
        return Ok(());
    }
    let mut drafts = Vec::new();
    for commit in &run.git.commits {
        let commit = workspace.repository.find_commit(commit.id.parse()?)?;
        let message = String::from_utf8_lossy(commit.message_bytes());
        drafts.extend(message.lines().next().map(str::to_owned));
        drafts.push(gate::explanation_in(&message));
    }
    let brief = journal.brief(judge, workspace)?;
    let summary = agent::message::ask(agent, &brief, &workspace.base, &workspace.head, &drafts)?;
    if let Some(summary) = summary.filter(|summary| gate::has_a_subject(summary)) {
        journal.run.results.description = Some(Description {
            head: journal.run.git.head.clone(),
            message: gate::tidy_summary(&summary),
        });
    }
    Ok(())
}
