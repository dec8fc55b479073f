//! The `build` checkpoint: what changed parses, builds and gives the linters no new complaint.

use super::{Gate, architecture};
use crate::work::Rejection;
use crate::{Checkpoint, Result, code};

impl Gate<'_> {
    pub(super) fn parse(&mut self) -> Result<Option<Rejection>> {
        for (path, before, after) in self.diff.texts().filter(|(_, _, after)| !after.is_empty()) {
            let fault = match code::of_path(path) {
                None => code::broken_format(path, &before, &after),
                Some(language) => {
                    match self
                        .checker
                        .syntax_error(language, self.diff.candidate, path)?
                    {
                        Some(_)
                            if self
                                .checker
                                .syntax_error(language, self.diff.parent, path)?
                                .is_some() =>
                        {
                            None
                        }
                        fault => fault,
                    }
                }
            };
            let Some(fault) = fault else { continue };
            return Ok(Some(match architecture::foreign_language(path, &after) {
                Some(reason) => Rejection::rule(Checkpoint::Architecture, reason),
                None => Rejection::new(
                    Checkpoint::Build,
                    format!("`{path}` does not parse:\n{fault}"),
                ),
            }));
        }
        Ok(None)
    }

    pub(super) fn build(&mut self) -> Result<Option<Rejection>> {
        if let Some(rejection) = self.broken_build()? {
            return Ok(Some(rejection));
        }
        if let Some(rejection) = self.broken_page()? {
            return Ok(Some(rejection));
        }
        let complaint = self
            .checker
            .new_complaints(self.diff.parent, self.diff.candidate)?;
        Ok(complaint.map(|complaint| Rejection::new(Checkpoint::Build, complaint)))
    }

    /// A build that was broken before, in files that this step leaves alone, is an old failure.
    fn broken_build(&mut self) -> Result<Option<Rejection>> {
        let Some(ran) = self
            .checker
            .build(self.diff.candidate)?
            .filter(|ran| !ran.passed)
        else {
            return Ok(None);
        };
        let is_old = !self
            .diff
            .paths
            .iter()
            .any(|path| ran.output.contains(path.as_str()))
            && self
                .checker
                .build(self.diff.parent)?
                .is_some_and(|before| !before.passed && before.output == ran.output);
        Ok((!is_old).then(|| ran.rejection(Checkpoint::Build)))
    }

    fn broken_page(&mut self) -> Result<Option<Rejection>> {
        let parent = self.diff.parent;
        let Some(page) = self
            .checker
            .page(self.diff.candidate, &self.diff.paths)?
            .filter(|ran| !ran.passed)
        else {
            return Ok(None);
        };
        let is_the_runs_own = parent.id() != self.standard.base.id();
        let before = self.checker.page(parent, &self.diff.paths)?;
        let is_new = before
            .is_none_or(|before| before.passed || is_the_runs_own && before.output != page.output);
        Ok((is_new && self.checker.loads_a_blank_page(parent)?)
            .then(|| page.rejection(Checkpoint::Build)))
    }
}
