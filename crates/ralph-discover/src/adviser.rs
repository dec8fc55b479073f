//! What the model offers: follow-up questions, examples, and requirements that the user left unsaid.

use minijinja::context;
use ralph_core::{ErrorKind, Result, one_line, printable};
use ralph_model::Request;
use serde_json::{Value, json};

use crate::answers::FollowUp;
use crate::synthesis::{check_examples, own_requirements};
use crate::{Answers, synthesize};

const MOST_ADDED: usize = 3;

/// Sends a request while showing what it is for. An error means that the server is lost, or that the user stopped.
pub type Ask<'a> = Box<dyn FnMut(&str, &Request) -> Result<Option<String>> + 'a>;

pub struct Adviser<'a> {
    ask: Ask<'a>,
    /// Why the model is no longer asked.
    lost: Option<String>,
    has_helped: bool,
}

fn text(most: usize) -> Value {
    json!({ "type": "string", "maxLength": most })
}

fn object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({ "type": "object", "required": required, "properties": properties })
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2).map(str::to_lowercase).collect()
}

/// The share of the words of `text` that `other` has too.
pub(crate) fn overlap(text: &str, other: &str) -> f64 {
    let (own, others) = (words(text), words(other));
    own.iter().filter(|word| others.contains(word)).count() as f64 / own.len().max(1) as f64
}

impl<'a> Adviser<'a> {
    pub fn new(ask: Ask<'a>) -> Self {
        Self { ask, lost: None, has_helped: false }
    }

    /// Why the intent is a plain template, if it is.
    pub fn apology(&self) -> Option<String> {
        let cause = self.lost.clone().or((!self.has_helped).then(|| "the model gave nothing usable".to_owned()))?;
        Some(format!("The intent is a plain template from your answers: {cause}."))
    }

    fn json(
        &mut self,
        doing: &str,
        task: &str,
        values: minijinja::Value,
        answers: &Answers,
        schema: Value,
        most_answer: usize,
    ) -> Result<Value> {
        let prompt = minijinja::Environment::new()
            .render_str(task, context! { intent => synthesize(answers).split("\n<!-- ").next(), ..values })
            .unwrap_or_default();
        let request = Request {
            prompt,
            schema: Some(schema),
            least_answer: most_answer / 2,
            most_answer,
            temperature: 0.3,
            seed: 1,
            ..Request::default()
        };
        let reply = match if self.lost.is_some() { Ok(None) } else { (self.ask)(doing, &request) } {
            Err(error) if error.kind == ErrorKind::Stopped => return Err(error),
            Err(error) => {
                self.lost = Some(error.message);
                None
            }
            Ok(reply) => reply,
        };
        let reply = reply.unwrap_or_default();
        let reply = reply.rsplit("</think>").next().unwrap_or_default();
        let value = reply
            .find('{')
            .and_then(|start| serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>().next()?.ok());
        Ok(value.unwrap_or_default())
    }

    /// `None` when the model has nothing new to ask.
    pub(crate) fn follow_up(&mut self, answers: &Answers) -> Result<Option<FollowUp>> {
        let asked: Vec<&String> = answers.follow_ups.iter().map(|earlier| &earlier.question).collect();
        let schema = object(json!({ "question": text(160), "recommended": text(160) }));
        let reply = self.json(
            "Thinking of a question",
            include_str!("prompts/follow_up.j2"),
            context! { asked },
            answers,
            schema,
            128,
        )?;
        let field =
            |name: &str| reply[name].as_str().map(|value| one_line(value, 200)).filter(|value| !value.is_empty());
        let new = field("question")
            .zip(field("recommended"))
            .filter(|(question, _)| asked.iter().all(|earlier| overlap(question, earlier) < 0.7));
        self.has_helped |= new.is_some();
        Ok(new.map(|(question, recommended)| FollowUp { question, recommended, answer: String::new() }))
    }

    /// Each as its kind and its transcript.
    pub(crate) fn examples(&mut self, answers: &Answers) -> Result<Vec<(&'static str, String)>> {
        let example = object(json!({ "command": text(200), "output": text(200), "exit": { "type": "integer" } }));
        let schema = object(json!({ "main": example, "edge": example, "error": example }));
        let reply =
            self.json("Drafting examples", include_str!("prompts/examples.j2"), context! {}, answers, schema, 384)?;
        let mut found: Vec<(&str, String)> = Vec::new();
        for (key, kind) in [("main", "the main path"), ("edge", "an edge"), ("error", "an error")] {
            let Some((command, output)) = reply[key]["command"].as_str().zip(reply[key]["output"].as_str()) else {
                continue;
            };
            let (command, exit) = (
                command.trim().trim_start_matches("$ ").to_owned(),
                reply[key]["exit"].as_u64().unwrap_or(0).min(255) as i32,
            );
            let mut example = ralph_core::Example::default();
            (example.command, example.expected, example.exit) = (command, output.trim_end().to_owned(), exit);
            let transcript = printable(&example.transcript());
            if check_examples(&transcript) == Ok(1)
                && found.iter().all(|(_, earlier)| earlier.lines().next() != transcript.lines().next())
            {
                found.push((kind, transcript));
            }
        }
        self.has_helped |= !found.is_empty();
        Ok(found)
    }

    /// Sets the requirements that the model adds. It never rewrites the user's.
    pub fn add_requirements(&mut self, answers: &mut Answers) -> Result<()> {
        let schema = object(json!({ "requirements": { "type": "array", "items": text(200), "maxItems": MOST_ADDED } }));
        let earlier = std::mem::take(&mut answers.added);
        let values = context! { earlier, comment => answers.comments.last() };
        let reply = self.json(
            "Looking for what is missing",
            include_str!("prompts/requirements.j2"),
            values,
            answers,
            schema,
            256,
        )?;
        self.has_helped |= reply["requirements"].is_array();
        let mut known = own_requirements(answers).join(" ") + " " + &answers.constraints + " " + &answers.idea;
        for text in reply["requirements"].as_array().into_iter().flatten().filter_map(Value::as_str).take(MOST_ADDED) {
            if words(text).len() >= 3 && overlap(text, &known) < 0.6 {
                known += text;
                answers.added.push(one_line(text, 200));
            }
        }
        Ok(())
    }
}
