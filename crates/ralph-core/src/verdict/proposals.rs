//! Finds the proposed examples that the work does not follow. No commit waits for them, so the user must be told.

use crate::checks::Checker;
use crate::text::{has_word, one_line};
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;
use crate::{Notice, Result};

pub(crate) struct FailingProposal {
    /// The first example of the block that fails.
    pub check: Check,
    is_withdrawn: bool,
    /// Nobody is known to have turned it down.
    pub still_stands: bool,
}

pub(crate) fn failing(
    checker: &mut Checker,
    criteria: &Criteria,
    tree: &Snapshot,
) -> Result<Vec<FailingProposal>> {
    let mut found = Vec::new();
    for proposal in &criteria.intent.proposals {
        let checks = Check::from_blocks(std::slice::from_ref(&proposal.block));
        let Some(check) = checker.failing(tree, &checks)?.into_iter().next() else {
            continue;
        };
        // A transcript that passed before the work may only have shown the fault.
        let may_be_a_symptom =
            !proposal.block.is_declared && checker.run(&criteria.base, &check)?.passed;
        let shows_nothing = may_be_a_symptom || lacks_its_imports(checker, tree, &check)?;
        if proposal.is_withdrawn || !shows_nothing {
            found.push(FailingProposal {
                check,
                is_withdrawn: proposal.is_withdrawn,
                still_stands: !proposal.is_withdrawn && !criteria.has_turned_down_proposal,
            });
        }
    }
    Ok(found)
}

/// Reporters often leave the imports out of a Python session. It then fails on any code, and shows nothing.
fn lacks_its_imports(checker: &mut Checker, tree: &Snapshot, check: &Check) -> Result<bool> {
    let has_no_import = check
        .example()
        .is_some_and(|example| example.is_doctest && !has_word(&example.command, "import"));
    Ok(has_no_import && has_word(&checker.run(tree, check)?.output, "NameError"))
}

impl FailingProposal {
    pub(super) fn to_notice(&self) -> Notice {
        let owner = if self.is_withdrawn {
            "your"
        } else {
            "the issue's"
        };
        let example = one_line(&self.check.name(), 80).replace('`', "'");
        Notice {
            text: format!("does not pass {owner} example `{example}`"),
            needs_a_look: self.is_withdrawn || self.still_stands,
        }
    }
}
