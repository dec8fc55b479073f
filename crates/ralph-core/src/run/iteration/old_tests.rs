//! Old tests that the intent has made obsolete. A conversation that never sees the candidate rewrites them.

use super::Iteration;
use crate::agent::{self, Outcome};
use crate::code::is_test;
use crate::run::retire;
use crate::workspace::Snapshot;
use crate::{Result, edit, gate};

#[derive(Default)]
pub(super) struct OldTests {
    /// The last commit with the old tests rewritten. It is set once a conversation has been asked to do that.
    rewritten: Option<Snapshot>,
}

impl OldTests {
    pub(super) fn rewritten(&self) -> Option<&Snapshot> {
        self.rewritten.as_ref()
    }

    /// `candidate` with the `outdated` tests rewritten or taken out. `None` if they stay as they are.
    pub(super) fn update(
        &mut self,
        iteration: &mut Iteration,
        candidate: &Snapshot,
        outdated: &[String],
    ) -> Result<Option<Snapshot>> {
        // Feedback outranks the tests that Ralph generated. The second reading of the old work still guards that work.
        let generated = retire::generated_cases(outdated, &iteration.journal.ledger.tests());
        if iteration.step.goal.is_feedback && !generated.is_empty() {
            let tree = retire::without_cases(candidate, &generated)?;
            iteration.step.retired_tests.extend(generated);
            return Ok(Some(tree));
        }
        let head = &iteration.workspace.head;
        let written = match &self.rewritten {
            Some(earlier) => earlier.clone(),
            None => ask_for_a_rewrite(iteration, outdated)?,
        };
        let paths = gate::rewritten_files(head, &written);
        self.rewritten = Some(head.with_files_from(&written, paths.iter().map(String::as_str))?);
        if paths.is_empty() {
            return Ok(None);
        }
        edit::with_rewritten_tests(head, candidate, &written, &paths).map(Some)
    }

    /// The rewritten tests never reach the coder's own files, so this applies them to each later candidate.
    pub(super) fn apply_earlier_updates(
        &self,
        iteration: &Iteration,
        candidate: &Snapshot,
    ) -> Result<Snapshot> {
        let head = &iteration.workspace.head;
        let tree = retire::without_cases(candidate, &iteration.step.retired_tests)?;
        match &self.rewritten {
            Some(rewritten) => {
                edit::with_rewritten_tests(head, &tree, rewritten, &rewritten.changed_since(head))
            }
            None => Ok(tree),
        }
    }
}

/// Asks a fresh conversation to rewrite these tests if they are obsolete. It starts from the last commit.
/// Returns its files.
fn ask_for_a_rewrite(iteration: &mut Iteration, outdated: &[String]) -> Result<Snapshot> {
    iteration.journal.events.note(
        "Old tests may be out of date. A conversation that has not seen the code looks at them.",
    );
    let mut brief = iteration.brief()?;
    let mut step = iteration.step.clone();
    let mut visible_commit = iteration.workspace.commit;
    // If the tests already fail on the last commit, committed work broke them. Hide that work too.
    let mut failing_now = step.goal.checks.iter();
    if failing_now.any(|check| outdated.contains(&check.name())) {
        let mut work = brief.head.changed_since(&brief.base);
        work.retain(|path| !is_test(path));
        brief.head = brief
            .head
            .with_files_from(&brief.base, work.iter().map(String::as_str))?;
        step.goal.text = brief.intent.title.clone();
        visible_commit = iteration.journal.run.git.base.parse()?;
    }
    let mut conversation = agent::task::for_old_tests(iteration.agent, &brief, &step, outdated)?;
    let mut runner = iteration.judge.runner(visible_commit);
    Ok(match conversation.run(iteration.agent, &mut runner)? {
        Outcome::Submitted(written) => written.tree,
        Outcome::Asked(_) | Outcome::Stalled { .. } => iteration.workspace.head.clone(),
    })
}
