//! Writes a thread out for the model, and shortens one that is too long for the context window.

use super::{Comment, Thread};
use crate::text::{clip_middle, plural};

const PRECEDENCE: &str = "Where these differ, a maintainer's word outranks anyone else's, \
    and a later decision outranks an earlier one. What a maintainer turned down is not to be built.";
/// For the heading, `PRECEDENCE`, and the lines on what was left out.
const FRAME_BYTES: usize = 400;
/// For the mark that stands for the middle of a clipped text.
const CLIP_MARK_BYTES: usize = 8;
/// A shorter piece of a comment says too little.
const MIN_CLIPPED_BYTES: usize = 300;

/// A thread as a prompt shows it.
pub(crate) struct ShownThread {
    pub text: String,
    /// It has the whole body, and all that the maintainers wrote.
    pub has_all_work: bool,
    /// What was left out, if anything was.
    pub omission: Option<String>,
}

impl Thread {
    pub(crate) fn to_markdown(&self) -> String {
        self.shown_within(usize::MAX).text
    }

    /// The thread in about `max_bytes`. Other people's comments go first. The maintainers' latest go last.
    pub(crate) fn shown_within(&self, max_bytes: usize) -> ShownThread {
        let mut room = max_bytes.saturating_sub(self.title.len() + FRAME_BYTES);
        let maintainers_bytes: usize = self
            .maintainers_comments()
            .map(|comment| comment.to_markdown().len() + 2)
            .sum();
        let body_room = room - maintainers_bytes.min(room / 2);
        let body = clip_middle(&self.body, body_room.saturating_sub(CLIP_MARK_BYTES));
        room = room.saturating_sub(body.len());

        let mut shown: Vec<Option<String>> = vec![None; self.comments.len()];
        let mut is_clipped = body != self.body;
        for position in self.positions_by_importance() {
            let comment = &self.comments[position];
            let mut text = comment.to_markdown();
            if text.len() + 2 > room {
                if !comment.is_by_a_maintainer() || room < MIN_CLIPPED_BYTES {
                    continue;
                }
                text = clip_middle(&text, room);
                is_clipped = true;
            }
            room = room.saturating_sub(text.len() + 2);
            shown[position] = Some(text);
        }

        let left_out: Vec<&Comment> = (0..shown.len())
            .filter(|position| shown[*position].is_none())
            .map(|position| &self.comments[position])
            .collect();
        let omission = describe_omission(&left_out, is_clipped);
        // Many changelogs cite the issue.
        let number = self.number.map(|number| format!(" (issue #{number})"));
        let heading = format!("# {}{}", self.title, number.unwrap_or_default());
        let mut parts = vec![heading, body];
        if !self.comments.is_empty() {
            parts.push("## Comments on the issue".to_owned());
        }
        parts.extend(shown.into_iter().flatten());
        parts.extend(omission.iter().map(|text| format!("({text}.)")));
        if self.has_a_maintainers_word() {
            parts.push(PRECEDENCE.to_owned());
        }
        parts.retain(|part| !part.is_empty());
        ShownThread {
            text: parts.join("\n\n"),
            has_all_work: !is_clipped && !left_out.iter().any(|it| it.is_by_a_maintainer()),
            omission,
        }
    }

    /// The maintainers' comments, then those that a maintainer answers, then the rest. In each group the latest is first.
    fn positions_by_importance(&self) -> Vec<usize> {
        let is_maintainers = |position: usize| {
            self.comments
                .get(position)
                .is_some_and(Comment::is_by_a_maintainer)
        };
        let mut positions: Vec<usize> = (0..self.comments.len()).rev().collect();
        positions.sort_by_key(|position| {
            if is_maintainers(*position) {
                0
            } else if is_maintainers(position + 1) {
                1
            } else {
                2
            }
        });
        positions
    }
}

fn describe_omission(left_out: &[&Comment], is_clipped: bool) -> Option<String> {
    let by_maintainers = left_out.iter().filter(|it| it.is_by_a_maintainer()).count();
    let by_others = left_out.len() - by_maintainers;
    let mut parts = Vec::new();
    if by_others > 0 {
        let comments = plural(by_others, "comment");
        parts.push(format!("{comments} not by a maintainer"));
    }
    if by_maintainers > 0 {
        let comments = plural(by_maintainers, "comment");
        parts.push(format!("{comments} by maintainers"));
    }
    if is_clipped {
        parts.push("the middle of a long text".to_owned());
    }
    (!parts.is_empty()).then(|| format!("Left out for lack of room: {}", parts.join(", ")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::intent::thread::thread_of;

    #[test]
    fn a_maintainers_word_and_what_it_answers_outlast_other_comments() {
        let chatter = "Me too. ".repeat(50);
        let mut comments = vec![("NONE", "Or round?"), ("OWNER", "Yes, that.")];
        comments.extend([("NONE", chatter.as_str()); 20]);
        let shown = thread_of("Half", "It is 1.5.", &comments).shown_within(700);
        assert!(shown.has_all_work);
        insta::assert_snapshot!(shown.text, @r"
        # Half

        It is 1.5.

        ## Comments on the issue

        Someone else:
        ```text
        Or round?
        ```

        A maintainer:
        ```text
        Yes, that.
        ```

        (Left out for lack of room: 20 comments not by a maintainer.)

        Where these differ, a maintainer's word outranks anyone else's, and a later decision outranks an earlier one. What a maintainer turned down is not to be built.
        ");
    }

    proptest! {
        #![proptest_config(crate::seeded(38))]

        #[test]
        fn any_thread_fits_and_keeps_the_last_decision(
            body_words in 0..2000_usize,
            comments in prop::collection::vec((any::<bool>(), 1..400_usize), 0..30),
            max_bytes in 1500..9000_usize,
        ) {
            let texts: Vec<String> = comments.iter().map(|(_, words)| "é ".repeat(*words)).collect();
            let mut all: Vec<(&str, &str)> = Vec::new();
            for ((is_maintainers, _), text) in comments.iter().zip(&texts) {
                all.push((if *is_maintainers { "MEMBER" } else { "NONE" }, text));
            }
            all.push(("OWNER", "Round down."));
            let thread = thread_of("Half", &"語 ".repeat(body_words), &all);
            let shown = thread.shown_within(max_bytes);
            prop_assert!(shown.text.len() <= max_bytes);
            prop_assert!(shown.text.contains("Round down."));
            prop_assert_eq!(shown.omission.is_none(), shown.text == thread.to_markdown());
        }
    }
}
