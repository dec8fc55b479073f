//! Saves an intent that came on standard input. An issue that has a run already gives that run only its news.

use std::path::{Path, PathBuf};

use super::{Project, guidance};
use crate::intent::Thread;
use crate::{Error, PastedIntent, Result, Revision, Run, Source, Status, write_atomically};

pub struct SavedIntent {
    pub path: PathBuf,
    /// The issue's earlier run, if that can do no more and nothing in the issue has changed for it.
    pub run_without_news: Option<Run>,
}

pub fn save_pasted(project: &Project, pasted: &PastedIntent) -> Result<SavedIntent> {
    let folder = project.pasted_folder();
    std::fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
    let mut saved = SavedIntent {
        path: folder.join(&pasted.name),
        run_without_news: None,
    };
    let thread = Thread::from_file(&pasted.name, &pasted.text).transpose()?;
    let (Some(thread), Some((run, known))) = (thread, find_earlier_run(project, &saved.path)?)
    else {
        write_atomically(&saved.path, pasted.text.as_bytes())?;
        return Ok(saved);
    };

    let mut new_comments = guidance::new_comments(project, &run, &thread.comments)?;
    new_comments.retain(|new| known.comments.iter().all(|old| old.key() != new.key()));
    let has_news =
        !new_comments.is_empty() || thread.title != known.title || thread.body != known.body;
    let is_open_work = !run.git.commits.is_empty() && !run.git.merged && !run.git.cleaned;
    let to_store = if is_open_work {
        // As feedback, the comments leave the verdicts on the earlier work standing.
        let revisions = Revision::from_comments(Source::Issue, new_comments.into_iter());
        guidance::post_feedback(project, &run, revisions)?;
        Thread {
            comments: known.comments,
            ..thread
        }
    } else if has_news {
        thread
    } else {
        known
    };
    write_atomically(&saved.path, to_store.to_file().as_bytes())?;

    let has_guidance = !project.store().inbox(&run.feature).is_empty();
    let can_do_no_more = run.status.is_finished() || run.status == Status::Stuck;
    if !has_news && !has_guidance && can_do_no_more {
        saved.run_without_news = Some(run);
    }
    Ok(saved)
}

/// The latest run of the thread at `path`, and the thread as that run has read it.
/// A run that was cleaned away without a merge does not count, since its work must be done again.
fn find_earlier_run(project: &Project, path: &Path) -> Result<Option<(Run, Thread)>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    for run in project.runs().state()?.runs.into_iter().rev() {
        let mut files = run.input.intents.iter().zip(&run.input.intent_texts);
        let Some((_, text)) = files.find(|(own, _)| *own == path) else {
            continue;
        };
        let thread = Thread::from_file(&name, text).transpose()?;
        let run = project.runs().refresh(run)?;
        if run.git.cleaned && !run.git.merged {
            return Ok(None);
        }
        return Ok(thread.map(|thread| (run, thread)));
    }
    Ok(None)
}
