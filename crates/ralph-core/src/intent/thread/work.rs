//! What a thread asks for: its title, its body and the maintainers' comments. Other comments are only background.

use std::ops::Range;

use super::{Comment, Thread};
use crate::Result;
use crate::intent::example::Proposal;
use crate::intent::markup::{with_closed_fence, without_images};
use crate::intent::reading::Labels;
use crate::intent::{Intent, Requirement, markdown, proofs, prose, sort, split_sentences};
use crate::text::{one_line, plural};

/// A thread, and what it has added to an intent.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ThreadWork {
    pub thread: Thread,
    /// The position of its text in `Intent::texts`.
    pub text_position: usize,
    /// The positions of its requirements.
    pub requirements: Range<usize>,
    /// The sentences that come from its body. Only these may be covered by the body's examples.
    pub body_sentences: Vec<String>,
    pub image_count: usize,
}

impl Intent {
    /// Adds the work of `thread`, whose text is at `text_position`.
    pub(in crate::intent) fn add_thread(
        &mut self,
        thread: Thread,
        text_position: usize,
        labels: &Labels,
    ) -> Result<()> {
        let (body_text, image_count) = without_images(&thread.body);
        let mut body = read_body(&thread.title, &body_text, labels)?;
        let body_sentences = body
            .requirements
            .iter()
            .flat_map(|requirement| split_sentences(&requirement.text))
            .collect();

        let first = self.requirements.len();
        let requirements = join_requirements(&thread, &body, labels);
        // The examples of a body without requirements belong to the title.
        let subjects = &requirements[..body.requirements.len().max(1)];
        proofs::link_examples(&mut body.example_blocks, subjects);
        for mut block in std::mem::take(&mut body.example_blocks) {
            for example in &mut block.examples {
                example.proves.iter_mut().for_each(|index| *index += first);
            }
            self.proposals.push(Proposal {
                block,
                is_withdrawn: false,
            });
        }

        let total_bytes: usize = requirements.iter().map(|it| it.text.len()).sum();
        self.is_one_split_text =
            first == 0 && requirements.len() > 1 && total_bytes <= sort::MAX_SINGLE_JOB_BYTES;
        self.requirements.extend(requirements);
        self.take_context_from(body);
        self.remarks
            .extend(describe_reading(&thread, self.proposals.len(), image_count));
        self.thread = Some(ThreadWork {
            thread,
            text_position,
            requirements: first..self.requirements.len(),
            body_sentences,
            image_count,
        });
        Ok(())
    }

    /// Takes all that `body` has, other than its requirements and its examples.
    fn take_context_from(&mut self, body: Self) {
        self.title = body.title;
        self.constraints.extend(body.constraints);
        self.background.extend(body.background);
        self.symptoms.extend(body.symptoms);
        self.python_blocks.extend(body.python_blocks);
        self.undecided.extend(body.undecided);
        self.left_out.extend(body.left_out);
        self.remarks.extend(body.remarks);
        self.is_bug_report |= body.is_bug_report;
        self.is_pasted = true;
    }

    /// The maintainers' comments that this intent's thread has, and that of `earlier` lacks.
    pub(crate) fn comments_since(&self, earlier: &Self) -> Vec<&Comment> {
        match (&self.thread, &earlier.thread) {
            (Some(now), Some(earlier)) => now.thread.comments_since(&earlier.thread),
            _ => Vec::new(),
        }
    }

    /// Whether the requirement at this index comes from a thread.
    pub(crate) fn is_from_thread(&self, requirement: usize) -> bool {
        let work = self.thread.as_ref();
        work.is_some_and(|work| work.requirements.contains(&requirement))
    }

    /// Whether the intent is a thread in which a maintainer has commented.
    pub(crate) fn has_a_maintainers_word(&self) -> bool {
        let work = self.thread.as_ref();
        work.is_some_and(|work| work.thread.has_a_maintainers_word())
    }

    /// Whether an example may stand for this sentence. The reporter's example says nothing on a title or a comment.
    pub(crate) fn may_example_cover(&self, requirement: usize, sentence: &str) -> bool {
        match &self.thread {
            Some(work) if work.requirements.contains(&requirement) => {
                work.body_sentences.iter().any(|own| own == sentence)
            }
            _ => true,
        }
    }

    /// The whole text, with `shown` in place of the thread.
    pub(crate) fn text_with_thread_as(&self, shown: &str) -> String {
        let mut texts: Vec<&str> = self.texts.iter().map(String::as_str).collect();
        if let Some(work) = &self.thread {
            texts[work.text_position] = shown;
        }
        texts.join("\n\n")
    }

    /// How many images the issue has. The model sees none of them.
    pub fn image_count(&self) -> usize {
        self.thread.as_ref().map_or(0, |work| work.image_count)
    }
}

/// The body as an intent of its own. It may have no requirement.
fn read_body(title: &str, text: &str, labels: &Labels) -> Result<Intent> {
    let mut body = Intent {
        title: one_line(title, 100),
        ..Intent::default()
    };
    let mut sections = markdown::read_sections("the issue", text, &mut body)?;
    body.drop_untrusted_directives(&mut sections);
    sort::sort_sections(&sections, labels, &mut body);
    // The body is never all of a thread's work.
    body.remarks
        .retain(|remark| remark != sort::WHOLE_TEXT_REMARK);
    Ok(body)
}

/// A short thread is one requirement. If the body has several, the title and the comments follow them.
fn join_requirements(thread: &Thread, body: &Intent, labels: &Labels) -> Vec<Requirement> {
    let mut requirements = Vec::new();
    let mut text = thread.title.clone();
    match body.requirements.as_slice() {
        [only] if only.text == thread.title => {}
        [only] => text += &format!("\n\n{}", with_closed_fence(&only.text)),
        several => requirements = several.to_vec(),
    }
    let comments = thread
        .maintainers_comments()
        .filter(|comment| !labels.is_feedback(&comment.key()));
    for piece in comments.flat_map(Comment::to_pieces) {
        let piece = format!("A maintainer: {piece}");
        if text.len() + piece.len() > 2 * prose::MAX_PIECE_BYTES {
            requirements.push(Requirement::open(std::mem::replace(&mut text, piece)));
        } else {
            text += &format!("\n\n{piece}");
        }
    }
    requirements.push(Requirement::open(text));
    requirements
}

/// What the user is told of a thread, before any model has read it.
fn describe_reading(thread: &Thread, proposal_count: usize, image_count: usize) -> Vec<String> {
    let mut remarks = Vec::new();
    for comment in thread.maintainers_comments() {
        let words = comment.excerpt();
        remarks.push(format!("A maintainer outranks the reporter: {words}"));
    }
    let others = thread.comments.len() - remarks.len();
    if others > 0 {
        let comments = plural(others, "comment");
        remarks.push(format!("Only background: {comments} not by a maintainer"));
    }
    if proposal_count > 0 {
        let examples = plural(proposal_count, "example");
        remarks.push(format!(
            "Only proposed, so no commit depends on it: {examples}"
        ));
    }
    if image_count > 0 {
        let images = plural(image_count, "image");
        remarks.push(format!("The model cannot see the issue's {images}"));
    }
    remarks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::thread::thread_of;

    const SKETCH: &str = "```\n>>> double(2, thrice=True)\n6\n```";

    fn read(body: &str, comments: &[(&str, &str)]) -> Intent {
        let file = thread_of("Triple it", body, comments).to_file();
        Intent::parse(&[("issue-1.thread.json".to_owned(), file)]).unwrap()
    }

    fn sentences(intent: &Intent) -> Vec<Vec<String>> {
        intent
            .requirements
            .iter()
            .map(Requirement::sentences)
            .collect()
    }

    #[test]
    fn the_title_is_work_whatever_the_body_has() {
        let bodies = [
            "",
            "Triple it",
            "<!-- Describe the change -->",
            "<img width=\"600\" alt=\"Image\" src=\"a.png\" />",
            "![Screenshot](a.png)",
            SKETCH,
        ];
        for body in bodies {
            assert_eq!(sentences(&read(body, &[])), [["Triple it"]], "{body}");
        }
    }

    #[test]
    fn only_a_maintainers_comment_is_work() {
        let comments = [
            ("NONE", "## Requirements\n- [ ] Mine"),
            ("MEMBER", "No flag."),
        ];
        let table: [(&str, &[&[&str]]); 3] = [
            (
                "Add a flag.",
                &[&["Triple it", "Add a flag.", "A maintainer: No flag."]],
            ),
            (
                "So:\n\n````\nnever closed",
                &[&["Triple it", "So:", "A maintainer: No flag."]],
            ),
            (
                "- [ ] One\n- [ ] Two",
                &[&["One"], &["Two"], &["Triple it", "A maintainer: No flag."]],
            ),
        ];
        for (body, expected) in table {
            let intent = read(body, &comments);
            assert_eq!(sentences(&intent), expected, "{body}");
            assert!(intent.text().contains("Mine"));
        }
    }

    #[test]
    fn an_example_is_a_proposal_that_covers_only_the_body() {
        let intent = read(&format!("Like so:\n\n{SKETCH}"), &[]);
        assert!(intent.example_blocks.is_empty());
        assert_eq!(intent.proposals.len(), 1);
        assert!(intent.may_example_cover(0, "Like so:"));
        assert!(!intent.may_example_cover(0, "Triple it"));
    }

    #[test]
    fn the_users_own_file_keeps_its_examples_and_directives_beside_a_thread() {
        let body = format!("{SKETCH}\n\n## May change\n\n- `a.py`");
        let own = "Be quick.\n\n```\n$ a\n1\n```\n\n## May change\n\n- `b.py`";
        let files = [
            (
                "issue-1.thread.json".to_owned(),
                thread_of("Triple it", &body, &[]).to_file(),
            ),
            ("mine.md".to_owned(), own.to_owned()),
        ];
        let intent = Intent::parse(&files).unwrap();
        assert_eq!(sentences(&intent), [["Be quick."], ["Triple it"]]);
        assert_eq!(intent.may_change, ["b.py"]);
        assert_eq!(intent.example_blocks[0].examples[0].proves, [0]);
        assert_eq!(intent.proposals[0].block.examples[0].proves, [1]);
    }
}
