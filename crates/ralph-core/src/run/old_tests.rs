//! Old tests that the intent has outdated. A conversation that never sees the candidate rewrites them.

use super::iteration::Iteration;
use super::retire;
use crate::agent::{self, Outcome};
use crate::code::is_test;
use crate::work::Candidate;
use crate::workspace::Snapshot;
use crate::{Result, edit, gate};

impl Iteration<'_> {
    /// Gives the candidate these old tests as that conversation rewrites them. False if the candidate stays as it is.
    pub(super) fn update_old_tests(
        &mut self,
        candidate: &mut Candidate,
        outdated: &[String],
    ) -> Result<bool> {
        let head = &self.workspace.head;
        // Feedback outranks the tests that Ralph generated. The old work's second reading still guards it.
        let generated = retire::among(outdated, &self.journal.ledger.tests());
        if self.step.goal.is_feedback && !generated.is_empty() {
            candidate.tree = retire::without(&candidate.tree, &generated)?;
            self.step.retires.extend(generated);
            return Ok(true);
        }
        let written = match self.rewritten.clone() {
            Some(earlier) => earlier,
            None => self.rewrite_old_tests(outdated)?,
        };
        let paths = gate::rewritten_files(head, &written);
        self.rewritten = Some(head.taking(&written, paths.iter().map(String::as_str))?);
        candidate.tree = edit::with_rewritten_tests(head, &candidate.tree, &written, &paths)?;
        Ok(!paths.is_empty())
    }

    /// A conversation's own files lack the updates, so each later candidate of it gets them again.
    pub(super) fn with_updated_tests(&self, tree: &Snapshot) -> Result<Snapshot> {
        let head = &self.workspace.head;
        let tree = retire::without(tree, &self.step.retires)?;
        match &self.rewritten {
            Some(rewritten) => {
                edit::with_rewritten_tests(head, &tree, rewritten, &rewritten.changed(head))
            }
            None => Ok(tree),
        }
    }

    /// The last commit, as a conversation leaves it that was asked whether the intent outdates these tests.
    fn rewrite_old_tests(&mut self, outdated: &[String]) -> Result<Snapshot> {
        self.journal.events.note("Old tests may be out of date. A conversation that has not seen the code looks at them.");
        let mut brief = self.journal.brief(self.judge, self.workspace)?;
        let mut step = self.step.clone();
        let mut commit = self.workspace.commit;
        // Work that is committed already may have broken them, and the conversation must not see that either.
        if step
            .goal
            .checks
            .iter()
            .any(|check| outdated.contains(&check.name()))
        {
            let mut work = brief.head.changed(&brief.base);
            work.retain(|path| !is_test(path));
            brief.head = brief
                .head
                .taking(&brief.base, work.iter().map(String::as_str))?;
            step.goal.text = brief.intent.title.clone();
            commit = self.journal.run.base.parse()?;
        }
        let mut conversation = agent::task::for_old_tests(self.agent, &brief, &step, outdated)?;
        let mut runner = self.judge.runner(commit);
        Ok(match conversation.run(self.agent, &mut runner)? {
            Outcome::Submitted(written) => written.tree,
            Outcome::Asked(_) | Outcome::Stalled { .. } => self.workspace.head.clone(),
        })
    }
}
