//! Asks the model for follow-up questions, examples, and requirements that the user left unsaid.
//!
//! Every suggestion is optional. With no server or a useless model, the interview continues without them.

mod replies;

use minijinja::context;
use ralph_core::{ErrorKind, Project, Result, one_line, reply_schema};
use ralph_model::{Message, Purpose, Request};

use crate::answers::FollowUp;
use crate::examples::count_examples;
use crate::words::{keeps_words_and_numbers, significant_words, word_overlap};
use crate::{Answers, render_intent};
use replies::{
    MAX_ADDED_REQUIREMENTS, MissingRequirements, PromptReply, ProposedQuestion, ProposedRuns,
    Revision, Scenarios, parse_reply,
};

/// How many places in the code are named as related to the answers.
const MAX_RELATED_PLACES: usize = 4;
/// A question repeats an earlier one if they share this much of its words.
const REPEATED_QUESTION_OVERLAP: f64 = 0.7;
/// A requirement is not new if this much of its words have been said already.
const KNOWN_REQUIREMENT_OVERLAP: f64 = 0.6;
const MIN_REQUIREMENT_WORDS: usize = 3;

/// Sends a request to the model, and meanwhile shows the given status to the user.
///
/// It returns `None` for an unusable reply. An error means that the server is lost, or that the
/// user has stopped the interview.
pub type SendRequest<'a> = Box<dyn FnMut(&str, &Request) -> Result<Option<String>> + 'a>;

/// The model's part in the interview.
pub struct Adviser<'a> {
    ask: SendRequest<'a>,
    project: Option<&'a Project>,
    /// The error that ended contact with the server. Once it is set, the model is not asked again.
    server_error: Option<String>,
    /// Whether any reply has been usable.
    has_helped: bool,
}

/// An example that the model proposes, and the user has yet to confirm.
pub(crate) struct ProposedExample {
    /// What the example is for, such as "an error".
    pub case: &'static str,
    pub transcript: String,
}

impl<'a> Adviser<'a> {
    pub fn new(ask: SendRequest<'a>) -> Self {
        Self {
            ask,
            project: None,
            server_error: None,
            has_helped: false,
        }
    }

    /// Lets the follow-up questions refer to the code of `project`.
    pub fn with_project(self, project: &'a Project) -> Self {
        Self {
            project: Some(project),
            ..self
        }
    }

    /// A note for the user if the intent had to be written without the model's help.
    pub fn fallback_note(&self) -> Option<String> {
        let cause = match &self.server_error {
            Some(error) => error,
            None if self.has_helped => return None,
            None => "the model gave nothing usable",
        };
        Some(format!(
            "The intent is a plain template from your answers: {cause}."
        ))
    }

    /// The definitions and files of the project that the answers are likeliest to be about.
    pub(crate) fn related_code(&self, answers: &Answers) -> Vec<String> {
        let Some(project) = self.project else {
            return Vec::new();
        };
        let text = format!(
            "{}\n{}\n{}",
            answers.idea, answers.problem, answers.experience
        );
        let places = ralph_core::locate(&project.folder, &text);
        places
            .into_iter()
            .take(MAX_RELATED_PLACES)
            .map(|place| match place.name {
                Some(name) => format!("`{name}` in {}", place.path),
                None => place.path,
            })
            .collect()
    }

    /// The next question for the user. `None` if the model has nothing new to ask.
    pub(crate) fn propose_follow_up(&mut self, answers: &Answers) -> Result<Option<FollowUp>> {
        let asked: Vec<&String> = answers
            .follow_ups
            .iter()
            .map(|follow_up| &follow_up.question)
            .collect();
        let variables = context! { asked, places => self.related_code(answers) };
        let reply: ProposedQuestion = self.ask_model(answers, variables)?.unwrap_or_default();

        let question = one_line(&reply.question, 200);
        let recommended = one_line(&reply.recommended, 200);
        let is_repeated = asked
            .iter()
            .any(|earlier| word_overlap(&question, earlier) >= REPEATED_QUESTION_OVERLAP);
        if question.is_empty() || recommended.is_empty() || is_repeated {
            return Ok(None);
        }
        self.has_helped = true;
        Ok(Some(FollowUp {
            question,
            recommended,
            answer: String::new(),
        }))
    }

    /// Up to three valid examples, each with a different command.
    pub(crate) fn propose_examples(&mut self, answers: &Answers) -> Result<Vec<ProposedExample>> {
        let reply: ProposedRuns = self.ask_model(answers, context! {})?.unwrap_or_default();
        let runs = [
            ("the main path", reply.main),
            ("an edge case", reply.edge),
            ("an error", reply.error),
        ];
        let mut examples: Vec<ProposedExample> = Vec::new();
        for (case, run) in runs {
            let transcript = run.transcript();
            let command = transcript.lines().next();
            let is_repeated = examples
                .iter()
                .any(|earlier| earlier.transcript.lines().next() == command);
            if count_examples(&transcript) == Ok(1) && !is_repeated {
                self.has_helped = true;
                examples.push(ProposedExample { case, transcript });
            }
        }
        Ok(examples)
    }

    /// Has the model split the user's requirements into one for each thing that a person does.
    /// The split is used only if it keeps the user's words and numbers.
    pub fn split_into_scenarios(&mut self, answers: &mut Answers) -> Result<()> {
        let requirements = answers.own_requirements();
        let said = requirements.join("\n");
        let reply: Scenarios = self
            .ask_model(answers, context! { said })?
            .unwrap_or_default();
        answers.is_a_web_page = reply.is_a_web_page;

        // After a split, an example would no longer be under the requirement that it shows.
        let has_examples =
            !answers.confirmed_examples.is_empty() || !answers.examples.trim().is_empty();
        let is_finer = reply.scenarios.len() > requirements.len();
        if !has_examples && is_finer && keeps_words_and_numbers(&said, &reply.scenarios.join(" ")) {
            answers.scenarios = reply.scenarios;
            self.has_helped = true;
        }
        Ok(())
    }

    /// Has the model add the requirements that it finds missing, in place of any that it added
    /// before. The user's own stay as they are.
    pub fn add_missing_requirements(&mut self, answers: &mut Answers) -> Result<()> {
        answers.added_by_model.clear();
        let Some(reply) = self.ask_model::<MissingRequirements>(answers, context! {})? else {
            return Ok(());
        };
        self.has_helped = true;

        let own = answers.own_requirements().join(" ");
        let mut known = format!("{own} {} {}", answers.constraints, answers.idea);
        for text in reply.requirements.iter().take(MAX_ADDED_REQUIREMENTS) {
            let is_a_sentence = significant_words(text).len() >= MIN_REQUIREMENT_WORDS;
            if is_a_sentence && word_overlap(text, &known) < KNOWN_REQUIREMENT_OVERLAP {
                known += text;
                answers.added_by_model.push(one_line(text, 200));
            }
        }
        Ok(())
    }

    /// Has the model change the requirements as `comment` asks. Returns whether any changed.
    pub(crate) fn revise(&mut self, answers: &mut Answers, comment: &str) -> Result<bool> {
        let variables = context! { comment, requirements => answers.all_requirements() };
        match self.ask_model::<Revision>(answers, variables)? {
            Some(revision) => Ok(answers.apply_changes(revision.changes)),
            None => Ok(false),
        }
    }

    /// `None` if the server is unreachable or the reply is unusable. Fails only if the user stops the interview.
    fn ask_model<T: PromptReply>(
        &mut self,
        answers: &Answers,
        variables: minijinja::Value,
    ) -> Result<Option<T>> {
        if self.server_error.is_some() {
            return Ok(None);
        }
        let request = build_request::<T>(answers, variables);
        match (self.ask)(T::STATUS, &request) {
            Ok(Some(reply)) => Ok(parse_reply(&reply)),
            Ok(None) => Ok(None),
            Err(error) if error.kind == ErrorKind::Stopped => Err(error),
            Err(error) => {
                self.server_error = Some(error.message);
                Ok(None)
            }
        }
    }
}

fn build_request<T: PromptReply>(answers: &Answers, variables: minijinja::Value) -> Request {
    let intent = render_intent(answers);
    // The comment at the end of the intent is meant for the user.
    let intent = intent.split("\n<!-- ").next().unwrap_or_default();
    let prompt = minijinja::Environment::new()
        .render_str(T::TEMPLATE, context! { intent, ..variables })
        .unwrap_or_default();
    Request {
        purpose: Purpose::Interview,
        messages: vec![Message::User(prompt)],
        schema: Some(reply_schema::<T>()),
        min_answer_tokens: T::MAX_TOKENS / 2,
        max_answer_tokens: T::MAX_TOKENS,
        temperature: 0.3,
        seed: 1,
        ..Request::default()
    }
}

#[cfg(test)]
mod tests {
    use ralph_core::Error;
    use serde_json::{Value, json};

    use super::*;

    fn always_replying(reply: Value) -> Adviser<'static> {
        Adviser::new(Box::new(move |_, _| Ok(Some(reply.to_string()))))
    }

    fn answers() -> Answers {
        Answers {
            idea: "I add a task and tick it off".to_owned(),
            ..Answers::default()
        }
    }

    #[test]
    fn a_prompt_holds_the_intent_without_its_comment() {
        let request = build_request::<Scenarios>(&answers(), context! { said => "the words" });
        let prompt = request.text();
        assert!(prompt.starts_with("# I add a task"), "{prompt}");
        assert!(prompt.contains("\nthe words\n"), "{prompt}");
        assert!(!prompt.contains("<!--"), "{prompt}");
    }

    #[test]
    fn a_follow_up_must_be_new_and_have_a_recommendation() {
        let table = [
            ("Where are tasks stored?", "In a file", true),
            ("Where are tasks stored?", "", false),
            ("What if the list is empty, then?", "Say so", false),
            ("", "Say so", false),
        ];
        let mut answers = answers();
        answers.follow_ups.push(FollowUp {
            question: "What if the list is empty?".to_owned(),
            ..FollowUp::default()
        });
        for (question, recommended, expected) in table {
            let reply = json!({ "question": question, "recommended": recommended });
            let follow_up = always_replying(reply).propose_follow_up(&answers).unwrap();
            assert_eq!(follow_up.is_some(), expected, "{question} {recommended}");
        }
    }

    #[test]
    fn examples_are_tidied_and_a_repeated_command_is_dropped() {
        let mut adviser = always_replying(json!({
            "main": { "command": "$ todo add a", "output": "added\n" },
            "edge": { "command": "todo add a", "output": "again" },
            "error": { "command": "todo", "exit": 300 },
        }));
        let examples = adviser.propose_examples(&answers()).unwrap();
        let transcripts: Vec<_> = examples.iter().map(|found| &found.transcript).collect();
        assert_eq!(transcripts, ["$ todo add a\nadded", "$ todo\n[exit 255]"]);
    }

    #[test]
    fn scenarios_are_used_only_if_they_are_a_faithful_split() {
        // The model's scenarios, the user's examples, and how many scenarios are used.
        let table = [
            (json!(["I add a task and", "I tick it off"]), "", 2),
            (json!(["I add a task and", "I tick it off"]), "$ todo", 0),
            (json!(["I add a task", "I delete it"]), "", 0),
            (json!(["I add a task and tick it off"]), "", 0),
        ];
        for (scenarios, examples, expected) in table {
            let mut answers = answers();
            answers.examples = examples.to_owned();
            let mut adviser = always_replying(json!({ "scenarios": scenarios }));
            adviser.split_into_scenarios(&mut answers).unwrap();
            assert_eq!(answers.scenarios.len(), expected, "{scenarios}");
        }
    }

    #[test]
    fn only_a_sentence_that_says_something_new_is_added() {
        let requirements = [
            "Be fast",
            "Add a task, and tick it",
            "Data survives a restart",
        ];
        let mut adviser = always_replying(json!({ "requirements": requirements }));
        let mut answers = answers();
        adviser.add_missing_requirements(&mut answers).unwrap();
        assert_eq!(answers.added_by_model, ["Data survives a restart"]);
        assert_eq!(adviser.fallback_note(), None);
    }

    #[test]
    fn a_lost_server_is_asked_only_once() {
        let mut requests = 0;
        let mut adviser = Adviser::new(Box::new(|_, _| {
            requests += 1;
            Err(Error::new(ErrorKind::Server, "it is down", ""))
        }));
        adviser.split_into_scenarios(&mut answers()).unwrap();
        adviser.add_missing_requirements(&mut answers()).unwrap();
        assert!(adviser.fallback_note().unwrap().ends_with(": it is down."));
        drop(adviser);
        assert_eq!(requests, 1);
    }
}
