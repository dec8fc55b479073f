//! `ralph steer` and `ralph revise`. Each leaves a text in the run's inbox, which the run reads before its next step.

use super::Project;
use crate::code::output::condense;
use crate::intent::{Comment, MAX_FEEDBACK_BYTES, PipedFeedback};
use crate::state::Guidance;
use crate::text::plural;
use crate::{Error, Result, Revision, Run, Source};

const HOW_TO_GET_LINE_COMMENTS: &str = "A review may have comments on lines, which `gh pr view` leaves out. \
    Pipe those in too: `gh api --paginate 'repos/{owner}/{repo}/pulls/NUMBER/comments'`.";

/// What `ralph revise -` has made of its input.
pub struct Revised {
    pub run: Run,
    /// False if the run has had all of this feedback before, or the input has no maintainer's comment.
    pub has_new_work: bool,
    /// For the user: what was taken from the input.
    pub note: Option<String>,
}

/// Leaves advice for the model. Returns the run that gets it.
pub fn steer(project: &Project, advice: &str) -> Result<Run> {
    check_size(advice)?;
    let run = recipient(project)?;
    if run.status.is_finished() {
        return Err(Error::setup(
            format!("the run {} has ended", run.feature),
            "Ask for a change with `ralph revise`.",
        ));
    }
    let inbox = project.store().inbox(&run.feature);
    inbox.post(&[Guidance::Steering(advice.trim().to_owned())])?;
    Ok(run)
}

/// Leaves feedback, which becomes a requirement. Returns the run that gets it.
pub fn revise(project: &Project, feedback: &str) -> Result<Run> {
    check_size(feedback)?;
    let run = recipient(project)?;
    post_feedback(project, &run, vec![feedback.trim().into()])?;
    Ok(run)
}

/// Leaves the feedback that came on standard input: a review, a log or plain text.
pub fn revise_from_input(project: &Project, input: &str) -> Result<Revised> {
    let feedback = PipedFeedback::parse(input)?;
    let run = recipient(project)?;
    let mut note = None;
    let revisions = match feedback {
        PipedFeedback::Text(text) => {
            check_size(&text)?;
            vec![Revision::from_piped(Source::Text, text)]
        }
        PipedFeedback::Log(log) => {
            let excerpt = condense(&log);
            check_has_text(&excerpt)?;
            note = Some(format!(
                "The input is read as the log of a failure. The model gets {} of its {}.",
                excerpt.lines().count(),
                plural(log.lines().count(), "line")
            ));
            vec![Revision::from_log(&excerpt)]
        }
        PipedFeedback::Review {
            comments,
            lacks_line_comments,
        } => {
            let new = new_comments(project, &run, &comments)?;
            let mut text = describe_comments(&comments, new.len());
            if lacks_line_comments {
                text += &format!("\n{HOW_TO_GET_LINE_COMMENTS}");
            }
            note = Some(text);
            Revision::from_comments(Source::Review, new.into_iter())
        }
    };
    let has_new_work = !revisions.is_empty();
    post_feedback(project, &run, revisions)?;
    Ok(Revised {
        run,
        has_new_work,
        note,
    })
}

fn post_feedback(project: &Project, run: &Run, revisions: Vec<Revision>) -> Result<()> {
    let all: Vec<Guidance> = revisions.into_iter().map(Guidance::Feedback).collect();
    project.store().inbox(&run.feature).post(&all)
}

/// The maintainers' comments that are in no feedback of `run`, and that do not wait in its inbox.
fn new_comments<'a>(
    project: &Project,
    run: &Run,
    comments: &'a [Comment],
) -> Result<Vec<&'a Comment>> {
    let mut known = run.input.revisions.clone();
    for path in project.store().inbox(&run.feature).waiting() {
        if let Guidance::Feedback(revision) = Guidance::read(&path)? {
            known.push(revision);
        }
    }
    let keys: Vec<&String> = known.iter().flat_map(Revision::comments).collect();
    Ok(comments
        .iter()
        .filter(|comment| comment.is_by_a_maintainer() && !keys.contains(&&comment.key()))
        .collect())
}

fn describe_comments(comments: &[Comment], new_count: usize) -> String {
    let by_maintainers = comments.iter().filter(|it| it.is_by_a_maintainer()).count();
    let mut note = format!("{} by a maintainer.", plural(new_count, "new comment"));
    if by_maintainers > new_count {
        note += &format!(" Taken before: {}.", by_maintainers - new_count);
    }
    if comments.len() > by_maintainers {
        let others = comments.len() - by_maintainers;
        note += &format!(" By others, and so left out: {others}.");
    }
    note
}

fn check_has_text(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::setup(
            "the guidance is empty",
            "Say what you want in a sentence or two.",
        ));
    }
    Ok(())
}

fn check_size(text: &str) -> Result<()> {
    check_has_text(text)?;
    if text.len() > MAX_FEEDBACK_BYTES {
        return Err(Error::setup(
            format!("the guidance has more than {MAX_FEEDBACK_BYTES} bytes"),
            "Say it in a sentence or two, or edit the intent.",
        ));
    }
    Ok(())
}

fn recipient(project: &Project) -> Result<Run> {
    let run = project.runs().latest()?;
    if run.git.cleaned {
        return Err(Error::setup(
            format!("the run {} has ended, and was cleaned up", run.feature),
            "Add what you want to the intent, then run `ralph start`.",
        ));
    }
    Ok(run)
}
