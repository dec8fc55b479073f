//! Before the first step: a way to run the project's tests, where Ralph knows none.

use super::Journal;
use super::Judge;
use crate::Result;
use crate::agent::{self, Agent};
use crate::workspace::Workspace;

const MOST_PROPOSALS: usize = 3;

pub(super) fn find_test_command(
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &mut Journal,
) -> Result<()> {
    if journal.run.iteration > 0 {
        return Ok(());
    }
    let Some(mut fault) = judge.checker.why_no_test_runs(&workspace.base)? else {
        return Ok(());
    };
    journal
        .events
        .note("The project's tests do not run. The model looks for a command that runs them.");
    for _ in 0..MOST_PROPOSALS {
        let brief = journal.brief(judge, workspace)?;
        let mut runner = |tree: &_, command: &_| judge.command(workspace.commit, tree, command);
        let Some((command, junit)) = agent::set_up::propose(agent, &brief, &mut runner, &fault)?
        else {
            break;
        };
        match judge
            .checker
            .try_test_command(&judge.standard, &command, junit)?
        {
            Ok(found) => {
                journal.caveat(format!(
                    "the tests ran with a command that the model found. To keep it, put this in ralph.toml: {}",
                    found.as_settings()
                ));
                journal.settings.project = journal
                    .settings
                    .project
                    .clone()
                    .or_testing_with(Some(&found));
                journal.run.test_command = Some(found);
                return journal.save();
            }
            Err(reason) => {
                journal.events.note(crate::one_line(&reason, 200));
                fault = reason;
            }
        }
    }
    Ok(())
}
