//! The spec review: it compares code and intent, may reopen work, and can close none.

use minijinja::context;
use ralph_model::Request;
use serde::Deserialize;
use serde_json::json;
use similar::{DiffTag, TextDiff};

use super::Session;
use super::ask::{Question, first_object};
use super::briefing::render;
use super::listen::Enough;
use super::models::Role;
use crate::Result;
use crate::context::{Query, Room, view};
use crate::language::{is_source, is_test};
use crate::state::Finding;
use crate::text::one_line;

const MOST_ROUNDS: u32 = 2;
const MOST_PROMPTS: usize = 24;
const ANSWER_TOKENS: usize = 512;

#[derive(Deserialize)]
struct Review {
    #[serde(default)]
    follows_intent: bool,
    differences: Vec<Difference>,
}

#[derive(Deserialize)]
struct Difference {
    file: String,
    intent_says: String,
    code_says: String,
    problem: String,
}

fn quotes(text: &str, quote: &str) -> bool {
    let plain = |text: &str| text.replace(['`', '*'], "").split_whitespace().collect::<String>();
    plain(quote).len() >= 4 && plain(text).contains(&plain(quote))
}

impl Session {
    /// True if it reopened work.
    pub(super) fn review(&mut self) -> Result<bool> {
        let mut files = self.head.changed(&self.base);
        files.retain(|path| is_source(path) && !is_test(path) && self.head.has(path));
        let is_due = self.run.reviews == 0
            || self.run.reviews < MOST_ROUNDS && self.run.findings.iter().any(|finding| finding.fixed);
        if files.is_empty() || !is_due {
            return Ok(false);
        }
        if self.models.is_tiny(Role::Planner) {
            self.events
                .note("No spec review: a model this small approves wrong code. A larger --planner-model would do one.");
            return Ok(false);
        }
        let known = self.run.findings.len();
        let whole = Room::new(self.models.budget(Role::Planner), ANSWER_TOKENS);
        let changed: Vec<(String, usize)> = files.iter().flat_map(|path| self.changed_lines(path)).collect();
        let mut prompts = Vec::new();
        for intent in self.intent_in_parts(&whole, whole.left * 2 / 5) {
            let (mut query, mut empty) = (Query::new(&intent), whole);
            query.places.clone_from(&changed);
            empty.spend(&render("review", context! { intent })?);
            let (mut groups, mut room): (Vec<Vec<String>>, Room) = (Vec::new(), empty.share(0));
            for (path, text) in files.iter().filter_map(|path| Some((path, self.head.text(path)?))) {
                // Of a file that was there before, what changed and what bears on the intent are enough.
                let most = if self.base.has(path) { empty.left / 2 } else { empty.left };
                if room.left < room.size(&text).min(most) {
                    room = empty;
                    groups.push(Vec::new());
                }
                groups
                    .last_mut()
                    .into_iter()
                    .for_each(|views| views.push(view::file(path, &text, &query, &mut room, most).text));
            }
            prompts.extend(groups.into_iter().map(|views| render("review", context! { intent, views })));
        }
        if prompts.len() > MOST_PROMPTS {
            self.events.warn(format!(
                "the spec review reads only {MOST_PROMPTS} of its {} parts; a larger window needs fewer",
                prompts.len()
            ));
        }
        for prompt in prompts.into_iter().take(MOST_PROMPTS) {
            self.review_part(prompt?, &files)?;
        }
        self.run.reviews += 1;
        self.save()?;
        Ok(self.run.findings.len() > known)
    }

    /// Where each of the run's changes to an existing file begins.
    fn changed_lines(&self, path: &str) -> Vec<(String, usize)> {
        let Some((old, new)) = self.base.text(path).zip(self.head.text(path)) else { return Vec::new() };
        let diff = TextDiff::from_lines(&old, &new);
        let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
        changes.map(|change| (path.to_owned(), change.new_range().start + 1)).collect()
    }

    fn review_part(&mut self, prompt: String, files: &[String]) -> Result<()> {
        let text = json!({ "type": "string", "maxLength": 200 });
        let fields = json!({ "file": text, "intent_says": text, "code_says": text, "problem": text });
        let difference = json!({ "type": "object", "properties": fields, "required": ["file", "intent_says", "code_says", "problem"] });
        let properties = json!({ "follows_intent": { "type": "boolean" }, "differences": { "type": "array", "items": difference, "maxItems": 3 } });
        let schema =
            json!({ "type": "object", "properties": properties, "required": ["follows_intent", "differences"] });
        let request = Request { prompt, schema: Some(schema), most_answer: ANSWER_TOKENS, ..Request::default() };
        let answer = self.ask(Question::new("review", Role::Planner, request, Enough::Approval))?;
        let review = answer.ok().and_then(|reply| first_object::<Review>(&reply.text));
        // A finding that misquotes either side was imagined.
        for found in
            review.into_iter().filter(|review| !review.follows_intent).flat_map(|review| review.differences).take(3)
        {
            let is_real = files.contains(&found.file)
                && quotes(&self.intent.text(), &found.intent_says)
                && self.head.text(&found.file).is_some_and(|code| quotes(&code, &found.code_says));
            let finding = Finding {
                file: found.file,
                quote: one_line(&found.intent_says, 200),
                problem: one_line(&found.problem, 240),
                fixed: false,
            };
            if is_real
                && !self.run.findings.iter().any(|known| known.quote == finding.quote && known.file == finding.file)
            {
                self.events.note(format!("The spec review reopens {}: {}", finding.file, finding.problem));
                self.run.findings.push(finding);
            }
        }
        Ok(())
    }
}
