//! Shows the intent, and lets the user accept, edit or revise it.

use ralph_core::{Result, one_line};

use super::{Interview, Outcome};
use crate::dialogue::choose_value;
use crate::markdown::parse_intent;
use crate::{Input, render_intent, uncovered_requirements};

/// What the user does with the intent that is shown.
#[derive(Clone, Copy, PartialEq)]
enum PreviewChoice {
    Accept,
    Edit,
    Revise,
    AcceptAndStart,
    GoBack,
}

impl Interview<'_> {
    /// Repeats until the user accepts the intent. `None` if the user goes back instead.
    pub(super) fn preview(&mut self) -> Result<Option<Outcome>> {
        loop {
            let intent = match &self.answers.edited_intent {
                Some(edited) => edited.clone(),
                None => render_intent(&self.answers),
            };
            self.show_intent(&intent);

            let parsed = parse_intent(&intent);
            let mut default = PreviewChoice::Accept;
            if let Err(error) = &parsed {
                let hint = &error.hint;
                self.dialogue
                    .say(&format!("This cannot be used yet: {error}. {hint}"));
                default = PreviewChoice::Edit;
            }

            let choice = self.ask_what_next(default)?;
            match choice {
                PreviewChoice::Accept | PreviewChoice::AcceptAndStart => {
                    if parsed.is_ok() {
                        let start_now = choice == PreviewChoice::AcceptAndStart;
                        return Ok(Some(Outcome { intent, start_now }));
                    }
                    self.edit_by_hand(&intent)?;
                }
                PreviewChoice::Edit => self.edit_by_hand(&intent)?,
                PreviewChoice::Revise => self.revise_by_comment()?,
                PreviewChoice::GoBack => return Ok(None),
            }
            self.save_answers()?;
        }
    }

    fn show_intent(&mut self, intent: &str) {
        self.dialogue.heading("intent.md");
        self.dialogue.say(intent);
        // With Playwright, checks in a browser cover the requirements in place of examples.
        if self.answers.may_use_playwright {
            return;
        }
        for (number, text) in uncovered_requirements(intent) {
            let text = one_line(&text, 80);
            self.dialogue
                .say(&format!("No example covers requirement {number}: {text}"));
        }
    }

    fn ask_what_next(&mut self, default: PreviewChoice) -> Result<PreviewChoice> {
        let mut menu = vec![
            ("Accept", PreviewChoice::Accept),
            ("Edit in $EDITOR", PreviewChoice::Edit),
            ("Revise by comment", PreviewChoice::Revise),
            ("Accept and start the run", PreviewChoice::AcceptAndStart),
        ];
        // Once the text is edited by hand, going back to the answers would lose the edit.
        if self.answers.edited_intent.is_none() {
            menu.push(("Go back", PreviewChoice::GoBack));
        }
        choose_value(self.dialogue, "What next?", &menu, default)
    }

    fn edit_by_hand(&mut self, intent: &str) -> Result<()> {
        if let Some(edited) = self.dialogue.edit(intent)? {
            self.answers.edited_intent = Some(edited);
        }
        Ok(())
    }

    /// The model changes the requirements. The comment itself is added only if the user says so.
    fn revise_by_comment(&mut self) -> Result<()> {
        let Input::Text(comment) = self.dialogue.ask("What should be different?", None, "")? else {
            return Ok(());
        };
        if self.answers.edited_intent.is_some() {
            self.dialogue
                .say("You have edited the draft by hand, so please change it in the editor.");
            return Ok(());
        }
        let has_changed = self.adviser.revise(&mut self.answers, &comment)?;
        if has_changed {
            return Ok(());
        }
        let menu = [
            ("Leave the draft as it is", false),
            ("Add my words as a requirement", true),
        ];
        if choose_value(self.dialogue, "The model changed nothing.", &menu, false)? {
            self.answers.comments.push(comment);
        }
        Ok(())
    }
}
