//! What the model offers: follow-up questions, examples, and requirements that the user left unsaid.

use crate::draft::{Change, keep_the_words};
use minijinja::context;
use ralph_core::{ErrorKind, Project, Result, one_line, printable};
use ralph_model::{Message, Purpose, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::answers::FollowUp;
use crate::synthesis::{check_examples, own_requirements};
use crate::{Answers, synthesize};

const MOST_ADDED: usize = 3;
const MOST_PLACES: usize = 4;

/// Sends a request while showing what it is for. An error means that the server is lost, or that the user stopped.
pub type Ask<'a> = Box<dyn FnMut(&str, &Request) -> Result<Option<String>> + 'a>;

pub struct Adviser<'a> {
    ask: Ask<'a>,
    project: Option<&'a Project>,
    /// Why the model is no longer asked.
    lost: Option<String>,
    has_helped: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Question {
    #[schemars(length(max = 160))]
    question: String,
    #[schemars(length(max = 160))]
    recommended: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Drafts {
    main: Draft,
    edge: Draft,
    error: Draft,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Draft {
    #[schemars(length(max = 200))]
    command: String,
    #[schemars(length(max = 200))]
    output: String,
    exit: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Missing {
    #[schemars(length(max = MOST_ADDED), inner(length(max = 200)))]
    requirements: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Scenarios {
    #[schemars(length(max = 20), inner(length(max = 300)))]
    scenarios: Vec<String>,
    is_a_web_page: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Revision {
    #[schemars(length(max = 12))]
    changes: Vec<Change>,
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .map(str::to_lowercase)
        .collect()
}

/// The share of the words of `text` that `other` has too.
pub(crate) fn overlap(text: &str, other: &str) -> f64 {
    let (own, others) = (words(text), words(other));
    own.iter().filter(|word| others.contains(word)).count() as f64 / own.len().max(1) as f64
}

impl<'a> Adviser<'a> {
    pub fn new(ask: Ask<'a>) -> Self {
        Self {
            ask,
            project: None,
            lost: None,
            has_helped: false,
        }
    }

    /// Lets the questions be about the code that `project` has.
    pub fn knowing(self, project: &'a Project) -> Self {
        Self {
            project: Some(project),
            ..self
        }
    }

    /// The definitions that the answers are likeliest to be about.
    pub(crate) fn places(&self, answers: &Answers) -> Vec<String> {
        let text = [&answers.idea, &answers.problem, &answers.experience]
            .map(String::as_str)
            .join("\n");
        let places = self
            .project
            .map(|project| project.locate_text(&text))
            .unwrap_or_default()
            .into_iter()
            .take(MOST_PLACES);
        places
            .map(|place| {
                place.name.map_or(place.path.clone(), |name| {
                    format!("`{name}` in {}", place.path)
                })
            })
            .collect()
    }

    /// Why the intent is a plain template, if it is.
    pub fn apology(&self) -> Option<String> {
        let cause = self
            .lost
            .clone()
            .or((!self.has_helped).then(|| "the model gave nothing usable".to_owned()))?;
        Some(format!(
            "The intent is a plain template from your answers: {cause}."
        ))
    }

    fn json<T: DeserializeOwned + JsonSchema>(
        &mut self,
        doing: &str,
        task: &str,
        values: minijinja::Value,
        answers: &Answers,
        most_answer: usize,
    ) -> Result<Option<T>> {
        let prompt = minijinja::Environment::new()
            .render_str(
                task,
                context! { intent => synthesize(answers).split("\n<!-- ").next(), ..values },
            )
            .unwrap_or_default();
        let request = Request {
            purpose: Purpose::Interview,
            messages: vec![Message::User(prompt)],
            schema: Some(ralph_core::reply_schema::<T>()),
            least_answer: most_answer / 2,
            most_answer,
            temperature: 0.3,
            seed: 1,
            ..Request::default()
        };
        let reply = match if self.lost.is_some() {
            Ok(None)
        } else {
            (self.ask)(doing, &request)
        } {
            Err(error) if error.kind == ErrorKind::Stopped => return Err(error),
            Err(error) => {
                self.lost = Some(error.message);
                None
            }
            Ok(reply) => reply,
        };
        let reply = reply.unwrap_or_default();
        let reply = reply.rsplit("</think>").next().unwrap_or_default();
        Ok(reply.find('{').and_then(|start| {
            serde_json::Deserializer::from_str(&reply[start..])
                .into_iter()
                .next()?
                .ok()
        }))
    }

    /// `None` when the model has nothing new to ask.
    pub(crate) fn follow_up(&mut self, answers: &Answers) -> Result<Option<FollowUp>> {
        let asked: Vec<&String> = answers
            .follow_ups
            .iter()
            .map(|earlier| &earlier.question)
            .collect();
        let reply = self.json::<Question>(
            "Thinking of a question",
            include_str!("prompts/follow_up.j2"),
            context! { asked, places => self.places(answers) },
            answers,
            128,
        )?;
        let field = |value: &str| Some(one_line(value, 200)).filter(|value| !value.is_empty());
        let new = reply
            .and_then(|reply| field(&reply.question).zip(field(&reply.recommended)))
            .filter(|(question, _)| asked.iter().all(|earlier| overlap(question, earlier) < 0.7));
        self.has_helped |= new.is_some();
        Ok(new.map(|(question, recommended)| FollowUp {
            question,
            recommended,
            answer: String::new(),
        }))
    }

    /// Each as its kind and its transcript.
    pub(crate) fn examples(&mut self, answers: &Answers) -> Result<Vec<(&'static str, String)>> {
        let reply: Drafts = self
            .json(
                "Drafting examples",
                include_str!("prompts/examples.j2"),
                context! {},
                answers,
                384,
            )?
            .unwrap_or_default();
        let mut found: Vec<(&str, String)> = Vec::new();
        for (
            Draft {
                command,
                output,
                exit,
            },
            kind,
        ) in [
            (reply.main, "the main path"),
            (reply.edge, "an edge"),
            (reply.error, "an error"),
        ] {
            let (command, exit) = (
                command.trim().trim_start_matches("$ ").to_owned(),
                exit.clamp(0, 255) as i32,
            );
            let mut example = ralph_core::Example::default();
            (example.command, example.expected, example.exit) =
                (command, output.trim_end().to_owned(), exit);
            let transcript = printable(&example.transcript());
            if check_examples(&transcript) == Ok(1)
                && found
                    .iter()
                    .all(|(_, earlier)| earlier.lines().next() != transcript.lines().next())
            {
                found.push((kind, transcript));
            }
        }
        self.has_helped |= !found.is_empty();
        Ok(found)
    }

    /// Makes a requirement of each thing that a person does, if the model can cut the user's words so.
    pub fn cut_into_scenarios(&mut self, answers: &mut Answers) -> Result<()> {
        let own = own_requirements(answers);
        let said = own.join("\n");
        let task = include_str!("prompts/scenarios.j2");
        let reply: Scenarios = self
            .json("Writing scenarios", task, context! { said }, answers, 768)?
            .unwrap_or_default();
        answers.is_a_web_page = reply.is_a_web_page;
        // An example that is tied to a requirement would lose its place.
        let may_cut = answers.confirmed.is_empty() && answers.examples.trim().is_empty();
        if may_cut && reply.scenarios.len() > own.len() && keep_the_words(&said, &reply.scenarios) {
            answers.scenarios = reply.scenarios;
            self.has_helped = true;
        }
        Ok(())
    }

    /// Changes the requirements as `comment` asks. False if the model changed none.
    pub(crate) fn revise(&mut self, answers: &mut Answers, comment: &str) -> Result<bool> {
        let values = context! { comment, requirements => answers.requirements() };
        let reply = self.json::<Revision>(
            "Revising",
            include_str!("prompts/revision.j2"),
            values,
            answers,
            768,
        )?;
        Ok(reply.is_some_and(|reply| answers.apply(reply.changes)))
    }

    /// Sets the requirements that the model adds. It never rewrites the user's.
    pub fn add_requirements(&mut self, answers: &mut Answers) -> Result<()> {
        answers.added.clear();
        let reply = self.json::<Missing>(
            "Looking for what is missing",
            include_str!("prompts/requirements.j2"),
            context! {},
            answers,
            256,
        )?;
        self.has_helped |= reply.is_some();
        let mut known =
            own_requirements(answers).join(" ") + " " + &answers.constraints + " " + &answers.idea;
        for text in reply
            .iter()
            .flat_map(|reply| &reply.requirements)
            .take(MOST_ADDED)
        {
            if words(text).len() >= 3 && overlap(text, &known) < 0.6 {
                known += text;
                answers.added.push(one_line(text, 200));
            }
        }
        Ok(())
    }
}
