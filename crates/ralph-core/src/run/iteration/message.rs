//! Has the commit message written anew, if the coder's summary may not describe the work that is committed.

use super::Iteration;
use super::submit::has_other_work;
use crate::work::Candidate;
use crate::{Result, agent, gate};

/// `first_work` is the submission whose summary is the kept candidate's message so far.
pub(super) fn describe_final_work(
    iteration: &mut Iteration,
    first_work: Option<&Candidate>,
) -> Result<()> {
    let (Some(kept), Some(first_work)) = (&iteration.kept, first_work) else {
        return Ok(());
    };
    let tree = kept.ready.tree().clone();
    let is_outdated = iteration.continues_earlier_work || has_other_work(&tree, &first_work.tree);
    if !is_outdated || !iteration.coder.writes_summary {
        return Ok(());
    }
    let brief = iteration.brief()?;
    let drafts = [first_work.summary.clone()];
    let written = agent::message::ask(iteration.agent, &brief, &brief.head, &tree, &drafts)?;
    if let Some(summary) = written
        && gate::has_a_subject(&summary)
        && let Some(kept) = &mut iteration.kept
    {
        let judge = &mut *iteration.judge;
        let intent = &judge.criteria.intent;
        let workspace = iteration.workspace;
        gate::reword(
            &mut judge.checker,
            workspace,
            intent,
            &kept.step,
            &mut kept.ready,
            &summary,
        )?;
        kept.step.title = kept
            .ready
            .message
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
    }
    Ok(())
}
