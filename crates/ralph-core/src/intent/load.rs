//! Builds an intent from its files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::left_out::LeftOut;
use super::reading::Labels;
use super::section::Section;
use super::thread::Thread;
use super::{
    ExampleBlock, Intent, Requirement, cues, markdown, pasted, path_lists, proofs, sort, tasks,
};
use crate::text::{one_line, read_text};
use crate::{Error, Result, Run};

const MAX_REQUIREMENTS: usize = 1000;
const MAX_EXAMPLES: usize = 2000;

impl Intent {
    /// Reads several files as one intent.
    pub fn load(paths: &[PathBuf]) -> Result<Self> {
        Self::load_with_labels(paths, &Labels::default())
    }

    /// Like `load`, with the labels of `reading` for the blocks that structure does not decide.
    pub(crate) fn load_with_labels(paths: &[PathBuf], reading: &Labels) -> Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            if !path.exists() {
                return Err(Error::setup(
                    format!("there is no {}", path.display()),
                    "Write it (one paragraph is enough), or run `ralph discover`.",
                ));
            }
            files.push((base_name(path), read_text(path)?));
        }
        let intent = Self::parse_with_labels(&files, reading)?;
        if let [only] = paths {
            intent.refuse_pointer_file(only)?;
        }
        Ok(intent)
    }

    /// Parses several files, each given as its name and its text, as one intent.
    pub fn parse(files: &[(String, String)]) -> Result<Self> {
        Self::parse_with_labels(files, &Labels::default())
    }

    /// Like `parse`, with the labels of `reading` for the blocks that structure does not decide.
    pub(crate) fn parse_with_labels(files: &[(String, String)], reading: &Labels) -> Result<Self> {
        let mut intent = Self::default();
        let mut sections = Vec::new();
        let mut threads = Vec::new();
        for (name, text) in files {
            intent.files.push(text.trim().to_owned());
            if let Some(thread) = Thread::from_file(name, text).transpose()? {
                intent.texts.push(thread.to_markdown());
                threads.push((thread, intent.texts.len() - 1));
            } else {
                sections.extend(intent.add_file(name, text)?);
            }
        }
        sort::mark_platform_as_constraints(&mut sections);
        let paths_in_constraints = sort::sort_sections(&sections, reading, &mut intent);
        intent.require_lone_examples();
        proofs::link_examples(&mut intent.example_blocks, &intent.requirements);
        for (thread, text_position) in threads {
            intent.add_thread(thread, text_position, reading)?;
        }

        let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        intent.check_size(&names.join(", "))?;
        if intent.title.is_empty() {
            let first = intent.requirements[0].text.trim_start_matches(['#', ' ']);
            intent.title = one_line(first.lines().next().unwrap_or_default(), 60);
        }
        intent.protect_paths(paths_in_constraints);
        intent.protect_paths(path_lists::find_forbidden_paths(&sections));
        intent.add_protections_from_prose();
        Ok(intent)
    }

    /// Reads one file, and returns the sections that `sort.rs` has yet to classify. A list of tasks has none.
    fn add_file(&mut self, name: &str, text: &str) -> Result<Vec<Section>> {
        self.texts.push(text.trim().to_owned());
        if tasks::is_list_file(name) {
            tasks::read_list_file(name, text, self)?;
            return Ok(Vec::new());
        }
        let mut sections = markdown::read_with_front_matter(name, text, self)?;
        if pasted::is_pasted(name) {
            self.is_pasted = true;
            self.drop_untrusted_directives(&mut sections);
        }
        Ok(sections)
    }

    /// An intent may consist of examples alone.
    fn require_lone_examples(&mut self) {
        let has_transcripts = !self.example_blocks.is_empty() || !self.symptoms.is_empty();
        if self.requirements.is_empty() && has_transcripts {
            let text = format!("{}\nThe examples pass.", self.title);
            self.requirements
                .push(Requirement::open(text.trim().to_owned()));
        }
    }

    fn check_size(&self, file_names: &str) -> Result<()> {
        if self.requirements.is_empty() {
            let statuses = BTreeSet::from_iter(self.left_out.iter().filter_map(LeftOut::status));
            if !statuses.is_empty() {
                return Err(tasks::nothing_to_do(format!(
                    "nothing is left to do in {file_names}: every task is {}",
                    Vec::from_iter(statuses).join(" or ")
                )));
            }
            return Err(Error::setup(
                format!("{file_names} is empty: it asks for nothing"),
                "Say what you want built (one paragraph is enough), or run `ralph discover`.",
            ));
        }
        let example_count: usize = self.all_blocks().iter().map(|it| it.examples.len()).sum();
        if self.requirements.len() > MAX_REQUIREMENTS || example_count > MAX_EXAMPLES {
            return Err(Error::setup(
                format!(
                    "{file_names} has more than {MAX_REQUIREMENTS} requirements or {MAX_EXAMPLES} examples"
                ),
                "Split it into several intents, and run them one after another.",
            ));
        }
        Ok(())
    }

    /// Refuses a file such as `PROMPT.md`, which only says in which other files the work is kept.
    fn refuse_pointer_file(&self, path: &Path) -> Result<()> {
        if !self.is_from_prose || !self.example_blocks.is_empty() {
            return Ok(());
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut task_files = cues::task_files(&self.text());
        task_files.retain(|name| folder.join(name).is_file() && folder.join(name) != path);
        if task_files.is_empty() {
            return Ok(());
        }
        let name = base_name(path);
        Err(Error::setup(
            format!(
                "{name} only points to the work in {}",
                task_files.join(", ")
            ),
            format!(
                "Name them too: `ralph start {name} {}`.",
                task_files.join(" ")
            ),
        ))
    }

    /// Reads a file that holds only examples, such as a holdout.
    pub(crate) fn load_examples(path: &Path) -> Result<Vec<ExampleBlock>> {
        let name = path.display().to_string();
        let mut intent = Self::default();
        markdown::read_sections(&name, &read_text(path)?, &mut intent)?;
        if intent.example_blocks.is_empty() {
            return Err(Error::setup(
                format!("{name} holds no example"),
                "Put `$ command` lines and their output in a code block.",
            ));
        }
        Ok(intent.example_blocks)
    }
}

impl Run {
    /// The intent from the texts that the run has stored, with its feedback.
    pub(crate) fn intent(&self) -> Result<Intent> {
        self.intent_with_labels(&Labels::default().with_feedback(&self.input.revisions))
    }

    /// Like `intent`, with the labels of `reading`.
    pub(crate) fn intent_with_labels(&self, reading: &Labels) -> Result<Intent> {
        let names = self.input.intents.iter().map(|path| base_name(path));
        let files: Vec<(String, String)> = names.zip(self.input.intent_texts.clone()).collect();
        self.add_later_input(Intent::parse_with_labels(&files, reading)?)
    }

    /// `intent` with the run's feedback, and without the examples that the feedback has overruled.
    pub(crate) fn add_later_input(&self, intent: Intent) -> Result<Intent> {
        let intent = intent.with_feedback(&self.input.revisions)?;
        Ok(intent.with_examples_withdrawn(&self.input.withdrawn_examples))
    }
}

fn base_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
