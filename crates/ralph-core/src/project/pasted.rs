//! Saves an intent that came without a file. An issue without news leaves its file, and so its run, as it is.

use std::path::{Path, PathBuf};

use super::Project;
use crate::intent::Thread;
use crate::text::fingerprint;
use crate::{Error, PastedIntent, Result, Run, Status, write_atomically};

pub struct SavedIntent {
    pub path: PathBuf,
    /// The earlier run, if that can do no more and nothing in the issue has changed for it.
    pub run_without_news: Option<Run>,
}

/// Saves the text of `ralph start -m`. These are the user's own words, so the file is not marked as pasted.
pub fn save_typed(project: &Project, text: &str) -> Result<PathBuf> {
    if text.trim().is_empty() {
        return Err(Error::setup(
            "the text after -m is empty",
            "Say what you want: `ralph start -m \"fix the typo in the README\"`.",
        ));
    }
    // Words whose work is merged ask for that work anew, as "update the dependencies" does. A new file makes a new run.
    let mut name = fingerprint(text.trim());
    let path = loop {
        let path = new_file(project, &format!("text-{name}.md"))?;
        if !is_finished_and_merged(project, &path)? {
            break path;
        }
        name = fingerprint(&name);
    };
    write_atomically(&path, text.as_bytes())?;
    Ok(path)
}

/// Whether that holds for the latest run of `intent`.
fn is_finished_and_merged(project: &Project, intent: &PathBuf) -> Result<bool> {
    let runs = project.runs().state()?.runs;
    let Some(run) = runs
        .into_iter()
        .rfind(|run| run.input.intents.contains(intent))
    else {
        return Ok(false);
    };
    let run = project.runs().refresh(run)?;
    Ok(run.status.is_finished() && run.git.merged)
}

fn new_file(project: &Project, name: &str) -> Result<PathBuf> {
    let folder = project.pasted_folder();
    std::fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
    Ok(folder.join(name))
}

pub fn save_pasted(project: &Project, pasted: &PastedIntent) -> Result<SavedIntent> {
    let path = new_file(project, &pasted.name)?;
    let Some((run, known_text)) = find_run_without_news(project, &path, pasted)? else {
        write_atomically(&path, pasted.text.as_bytes())?;
        return Ok(SavedIntent {
            path,
            run_without_news: None,
        });
    };
    write_atomically(&path, known_text.as_bytes())?;
    let has_ended = run.status.is_finished() || run.status == Status::Stuck;
    let has_guidance = !project.store().inbox(&run.feature).is_empty();
    Ok(SavedIntent {
        path,
        run_without_news: (has_ended && !has_guidance).then_some(run),
    })
}

/// The latest run of the thread at `path`, with the text that it has read, if `pasted` has no news for it.
fn find_run_without_news(
    project: &Project,
    path: &Path,
    pasted: &PastedIntent,
) -> Result<Option<(Run, String)>> {
    for run in project.runs().state()?.runs.into_iter().rev() {
        let mut files = run.input.intents.iter().zip(run.input.intent_texts.clone());
        let Some((_, known_text)) = files.find(|(own, _)| *own == path) else {
            continue;
        };
        let thread = Thread::from_file(&pasted.name, &pasted.text).transpose()?;
        let known = Thread::from_file(&pasted.name, &known_text).transpose()?;
        let (Some(thread), Some(known)) = (thread, known) else {
            return Ok(None);
        };
        let run = project.runs().refresh(run)?;
        // Work that was cleaned away without a merge must be done again.
        let is_discarded = run.git.cleaned && !run.git.merged;
        if is_discarded || thread.has_news_since(&known) {
            return Ok(None);
        }
        return Ok(Some((run, known_text)));
    }
    Ok(None)
}
