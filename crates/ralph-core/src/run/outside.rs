//! What people do while a run is alive or stopped: edit the intent, steer, and change the worktree.

use super::Session;
use crate::language::toolchain::Toolchain;
use crate::text::one_line;
use crate::{Event, Intent, Result};

impl Session {
    /// True if the work in hand should be thought through again.
    pub(super) fn take_outside_changes(&mut self) -> Result<bool> {
        let changed = [self.take_edited_intent(), self.take_steering()?, self.take_hand_edits()?].contains(&true);
        if changed {
            self.forget_tries();
            self.save()?;
        }
        Ok(changed)
    }

    pub(super) fn take_edited_intent(&mut self) -> bool {
        match Intent::load(&self.project.intents) {
            Ok(intent) if intent.texts != self.intent.texts => {
                self.events.note("The intent was edited.");
                self.events.emit(Event::Intent(intent.summary()));
                self.checker.toolchain = Toolchain::detect(&self.head, Some(&intent), &self.settings.project);
                (self.run.intent_texts, self.run.title, self.intent) =
                    (intent.texts.clone(), intent.title.clone(), intent);
                return true;
            }
            Err(error) if self.intent_fault.as_ref() != Some(&error.message) => {
                self.events.warn(format!("{error}; the run goes on with the intent as it was"));
                self.intent_fault = Some(error.message);
            }
            _ => {}
        }
        false
    }

    pub(super) fn take_steering(&mut self) -> Result<bool> {
        let inbox = self.project.store().inbox(&self.run.feature);
        for path in &inbox {
            let guidance = crate::read_text(path)?;
            self.events.note(format!("Steering: {}", one_line(&guidance, 200)));
            self.run.steering.retain(|known| *known != guidance);
            self.run.steering.push(guidance);
            self.save()?;
            std::fs::remove_file(path)?;
        }
        Ok(!inbox.is_empty())
    }

    /// A person's commits on the branch are adopted, and their uncommitted edits become a commit of their own.
    pub(super) fn take_hand_edits(&mut self) -> Result<bool> {
        if !self.branch.has_worktree() || self.branch.tip().is_none() {
            self.recover()?;
        }
        let theirs = self.branch.tip().filter(|tip| tip.to_string() != self.run.head);
        if let Some(tip) = theirs {
            (self.head, self.run.head) = (self.head.at(tip)?, tip.to_string());
            self.events.note("The branch has moved; the run goes on from there.");
        }
        let edited = self.branch.hand_edits(&self.head)?;
        if let Some(edited) = &edited {
            self.record(edited, "Keep the edits made by hand\n")?;
        }
        Ok(theirs.is_some() || edited.is_some())
    }
}
