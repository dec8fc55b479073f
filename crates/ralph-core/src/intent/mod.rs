//! What the user asked for: requirements, constraints and examples.

mod clauses;
pub(crate) mod cues;
mod directives;
mod elements;
mod example;
mod headings;
mod link;
mod markdown;
mod pasted;
mod path_lists;
mod prose;
mod reading;
mod report;
mod sort;
mod stories;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use clauses::clauses;
pub(crate) use directives::protects;
pub use example::{Example, ExampleBlock};
pub(crate) use link::{code_names, code_spans, named_paths, outside_blocks};
pub use pasted::Pasted;
pub(crate) use reading::{Label, Reading, Undecided};

use crate::text::{self, fingerprint, one_line};
use crate::{Error, Result};

const MAX_REQUIREMENTS: usize = 1000;
const MAX_EXAMPLES: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Intent {
    pub title: String,
    /// Never empty.
    pub requirements: Vec<Requirement>,
    pub constraints: Vec<String>,
    pub blocks: Vec<ExampleBlock>,
    /// Each file as written.
    pub(crate) texts: Vec<String>,
    /// The other sections, for a window too small for the whole text.
    pub(crate) background: Vec<String>,
    pub(crate) may_change: Vec<String>,
    pub(crate) protected: Vec<String>,
    /// For each entry that leaves out its file's folders: that file.
    pub(crate) whole_paths: BTreeMap<String, String>,
    /// What the reader decided or skipped.
    pub(crate) remarks: Vec<String>,
    /// Each block that is not work, with the reason.
    pub(crate) left_out: Vec<String>,
    pub(crate) undecided: Vec<Undecided>,
    /// Names that the prose says must stay.
    pub(crate) kept: Vec<String>,
    /// It reads as a bug report. That is a guess, so it only shapes prompts and withholds evidence.
    pub(crate) is_report: bool,
    /// A stranger may have written it, so the commands that it names are not used.
    pub(crate) is_pasted: bool,
    /// Transcripts of that fault. They are run to find it, and never have to pass.
    pub(crate) symptoms: Vec<ExampleBlock>,
    /// Its blocks of Python, which in a report may show the fault too.
    pub(crate) scripts: Vec<String>,
    /// How many of the last requirements came after the work began, and outrank the others.
    pub(crate) late: usize,
    /// Its requirements are the parts of one text of a few pages, which Ralph cut by length alone.
    pub(crate) is_one_text: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Requirement {
    pub text: String,
    /// The user's claim that it is done; no proof.
    pub ticked: bool,
}

impl Requirement {
    /// Its sentences and nested items. Never empty.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let sentences = clauses(&self.text);
        if sentences.is_empty() {
            return vec![self.text.clone()];
        }
        sentences
    }

    /// Stays the same while the words do, wherever they move in the file.
    pub(crate) fn key(&self) -> String {
        fingerprint(&self.text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// What was parsed, to show before a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub title: String,
    /// Each requirement with the number of examples that prove it.
    pub requirements: Vec<(String, usize)>,
    pub constraints: Vec<String>,
    pub examples: usize,
    pub remarks: Vec<String>,
}

impl Intent {
    /// Reads several files as one intent.
    pub fn load(paths: &[PathBuf]) -> Result<Self> {
        Self::load_as(paths, &Reading::default())
    }

    pub(crate) fn load_as(paths: &[PathBuf], reading: &Reading) -> Result<Self> {
        let read = |path: &PathBuf| {
            if !path.exists() {
                return Err(Error::setup(
                    format!("there is no {}", path.display()),
                    "Write it (one paragraph is enough), or run `ralph discover`.",
                ));
            }
            Ok((
                path.file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
                text::read_text(path)?,
            ))
        };
        let intent = Self::parse_as(
            &paths.iter().map(read).collect::<Result<Vec<_>>>()?,
            reading,
        )?;
        if let [only] = paths {
            intent.refuse_pointer(only)?;
        }
        Ok(intent)
    }

    /// Reads files, given as their names and texts.
    pub fn parse(files: &[(String, String)]) -> Result<Self> {
        Self::parse_as(files, &Reading::default())
    }

    pub(crate) fn parse_as(files: &[(String, String)], reading: &Reading) -> Result<Self> {
        let mut intent = Self::default();
        let mut sections = Vec::new();
        for (name, text) in files {
            intent.texts.push(text.trim().to_owned());
            if name.to_lowercase().ends_with(".json") {
                stories::read_file(name, text, &mut intent)?;
            } else {
                let mut read = markdown::read(name, text, &mut intent)?;
                if pasted::is_pasted(name) {
                    intent.disobey(&mut read);
                }
                sections.extend(read);
            }
        }
        sort::set_platform_apart(&mut sections);
        let guessed = sort::sort(&sections, reading, &mut intent);
        let names = files
            .iter()
            .map(|(name, _)| name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let Some(first) = intent.requirements.first() else {
            return Err(Error::setup(
                format!("{names} is empty: it asks for nothing"),
                "Say what you want built (one paragraph is enough), or run `ralph discover`.",
            ));
        };
        if intent.title.is_empty() {
            intent.title = one_line(
                first
                    .text
                    .trim_start_matches(['#', ' '])
                    .lines()
                    .next()
                    .unwrap_or_default(),
                60,
            );
        }
        if intent.requirements.len() > MAX_REQUIREMENTS || intent.examples().count() > MAX_EXAMPLES
        {
            let message = format!(
                "{names} has more than {MAX_REQUIREMENTS} requirements or {MAX_EXAMPLES} examples"
            );
            return Err(Error::setup(
                message,
                "Split it into several intents, and run them one after another.",
            ));
        }
        link::connect(&mut intent);
        (intent.may_change, intent.protected) = (
            link::entries(&intent.may_change),
            link::entries(&intent.protected),
        );
        intent.protect(guessed);
        intent.protect(path_lists::under_an_order(&sections));
        intent.add_protections();
        Ok(intent)
    }

    pub(crate) fn revised(mut self, revisions: &[String]) -> Result<Self> {
        revisions.iter().try_for_each(|text| self.add_late(text))?;
        Ok(self)
    }

    /// The text of each of its files.
    pub(crate) fn file_texts(&self) -> &[String] {
        &self.texts[..self.texts.len() - self.late]
    }

    /// Adds a requirement that outranks those before it. Its examples replace any of the same command.
    fn add_late(&mut self, text: &str) -> Result<()> {
        let mut late = Self::default();
        let sections = markdown::read("the feedback", text, &mut late)?;
        let words: Vec<&str> = sections
            .iter()
            .flat_map(|section| &section.parts)
            .filter_map(markdown::Part::written)
            .collect();
        let index = self.requirements.len();
        for block in &mut self.blocks {
            block
                .examples
                .retain(|old| late.examples().all(|new| new.command != old.command));
        }
        self.blocks
            .extend(late.blocks.into_iter().map(|block| ExampleBlock {
                under: Some(index),
                is_declared: true,
                ..block
            }));
        self.blocks
            .iter_mut()
            .filter(|block| block.under == Some(index))
            .flat_map(|block| &mut block.examples)
            .for_each(|example| example.proves = vec![index]);
        self.requirements.push(Requirement {
            text: if words.is_empty() {
                text.to_owned()
            } else {
                words.join("\n")
            },
            ticked: false,
        });
        self.texts.push(format!(
            "## Review feedback, which outranks all above\n\n{text}"
        ));
        self.late += 1;
        self.add_protections();
        Ok(())
    }

    /// Whether an example that passed from the start still shows the requirement at `index`. In a report it shows no fix.
    pub(crate) fn vouches_for(&self, block: &ExampleBlock, index: usize) -> bool {
        block.is_declared && (!self.is_report || self.is_late(index))
    }

    pub(crate) fn is_late(&self, requirement: usize) -> bool {
        requirement + self.late >= self.requirements.len()
    }

    /// Each block that was not read as work, with the reason.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// Reads a file that holds only examples.
    pub(crate) fn load_examples(path: &Path) -> Result<Vec<ExampleBlock>> {
        let mut found = Self::default();
        markdown::read(
            &path.display().to_string(),
            &text::read_text(path)?,
            &mut found,
        )?;
        if found.blocks.is_empty() {
            return Err(Error::setup(
                format!("{} holds no example", path.display()),
                "Put `$ command` lines and their output in a code block.",
            ));
        }
        Ok(found.blocks)
    }

    pub fn examples(&self) -> impl Iterator<Item = &Example> {
        self.blocks.iter().flat_map(|block| &block.examples)
    }

    pub fn summary(&self) -> Summary {
        let mut proofs = vec![0; self.requirements.len()];
        self.examples()
            .flat_map(|example| &example.proves)
            .for_each(|index| proofs[*index] += 1);
        let protected = self
            .protected
            .iter()
            .filter(|path| !path.contains(' '))
            .map(|path| format!("Protects `{path}`"));
        Summary {
            title: self.title.clone(),
            requirements: self
                .requirements
                .iter()
                .map(|requirement| requirement.text.clone())
                .zip(proofs)
                .collect(),
            constraints: self.constraints.clone(),
            examples: self.examples().count(),
            remarks: protected
                .chain(self.remarks.clone())
                .chain(
                    self.left_out
                        .iter()
                        .map(|block| format!("Left out as {block}")),
                )
                .collect(),
        }
    }

    pub fn has_heading(&self) -> bool {
        self.texts.iter().any(|text| text.starts_with("# "))
    }

    pub(crate) fn text(&self) -> String {
        self.texts.join("\n\n")
    }

    /// The text without its transcripts.
    pub(crate) fn prose(&self) -> String {
        text::regex!(
            r"(?ms)^\s*(```|~~~)[^\n]*\n\s*(\$ |>>>).*?(```|~~~)|^\s*(\$|>>>) [^\n]*(\n[^\n]+)*"
        )
        .replace_all(&self.text(), "")
        .into_owned()
    }

    /// The requirements and constraints: the parts whose file names are demands and not passing mentions.
    pub(crate) fn demands(&self) -> String {
        let requirements = self
            .requirements
            .iter()
            .map(|requirement| requirement.text.as_str());
        requirements
            .chain(self.constraints.iter().map(String::as_str))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// A file such as `PROMPT.md` only says where the work is kept.
    fn refuse_pointer(&self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let text = self.text();
        let mut tasks = cues::task_files(&text);
        tasks.retain(|name| folder.join(name).is_file() && folder.join(name) != path);
        if tasks.is_empty()
            || !self.blocks.is_empty()
            || !self
                .remarks
                .iter()
                .any(|remark| remark.starts_with(sort::WHOLE_TEXT))
        {
            return Ok(());
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Err(Error::setup(
            format!("{name} only points to the work in {}", tasks.join(", ")),
            format!("Name them too: `ralph start {name} {}`.", tasks.join(" ")),
        ))
    }
}

impl crate::Run {
    /// The intent as the run last read it.
    pub(crate) fn intent(&self) -> Result<Intent> {
        self.intent_as(&Reading::default())
    }

    pub(crate) fn intent_as(&self, reading: &Reading) -> Result<Intent> {
        let names = self.input.intents.iter().map(|path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        Intent::parse_as(
            &names
                .zip(self.input.intent_texts.iter().cloned())
                .collect::<Vec<_>>(),
            reading,
        )?
        .revised(&self.input.revisions)
    }
}
