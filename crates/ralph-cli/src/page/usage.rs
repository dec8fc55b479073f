//! Where a run's time and tokens went, added up from its log.

use std::collections::BTreeMap;

use ralph_core::{Event, Record};
use serde::Serialize;

/// About how many bytes of code or prose make a token.
const BYTES_PER_TOKEN: usize = 3;

#[derive(Default, Serialize)]
pub(super) struct Usage {
    by_purpose: BTreeMap<String, RequestTotals>,
    /// For each cause, how often it invalidated the server's prompt cache for a whole conversation.
    cache_breaks: BTreeMap<String, usize>,
    pub reading_millis: u64,
    pub writing_millis: u64,
    pub checking_millis: u64,
    /// The time from the first event to the last, without the pauses before each resume.
    working_millis: u64,
    #[serde(skip)]
    cursor: Cursor,
}

/// The totals of all requests with one purpose.
#[derive(Default, Serialize)]
struct RequestTotals {
    requests: usize,
    tokens_read: usize,
    /// Those of the tokens read that a server can take from its cache. `None` if the log does not say.
    tokens_cacheable: Option<usize>,
    tokens_written: usize,
    millis: u64,
}

/// How far the log has been read.
#[derive(Default)]
struct Cursor {
    last_event_time: Option<u64>,
    last_purpose: String,
    /// Replies and checks can overlap, and each moment must count once. Time before this has been counted.
    counted_until: u64,
}

impl Usage {
    pub(super) fn add_record(&mut self, Record { time, event }: &Record) {
        self.add_working_time(*time, event);
        match event {
            Event::Prompt {
                purpose,
                tokens,
                repeated,
                cache_break,
                ..
            } => {
                self.cursor.last_purpose.clone_from(purpose);
                let totals = self.current_totals();
                totals.requests += 1;
                totals.tokens_read += tokens;
                if let Some(repeated) = repeated {
                    *totals.tokens_cacheable.get_or_insert(0) += repeated;
                }
                if let Some(cause) = cache_break {
                    *self.cache_breaks.entry(cause.clone()).or_default() += 1;
                }
            }
            Event::Reply {
                millis,
                writing_millis,
                output_tokens,
                ..
            } => {
                let millis = self.add_reply(*time, *millis, *output_tokens);
                let writing_millis = millis.min(*writing_millis);
                self.writing_millis += writing_millis;
                self.reading_millis += millis - writing_millis;
            }
            Event::NoReply { millis, text, .. } => {
                self.writing_millis += self.add_reply(*time, *millis, text.len() / BYTES_PER_TOKEN);
            }
            Event::Check { millis, .. } => {
                let millis = self.cursor.uncounted_part(*time, *millis);
                // Checks that ran side by side are logged together, so each may claim only its own share.
                self.cursor.counted_until += millis;
                self.checking_millis += millis;
            }
            _ => {}
        }
    }

    /// The time that neither the model nor a check took.
    pub(super) fn own_millis(&self) -> u64 {
        self.total_millis() - self.attributed_millis()
    }

    /// Never 0, so it is safe as a divisor.
    pub(super) fn total_millis(&self) -> u64 {
        self.working_millis.max(self.attributed_millis()).max(1)
    }

    fn attributed_millis(&self) -> u64 {
        self.reading_millis + self.writing_millis + self.checking_millis
    }

    fn add_working_time(&mut self, time: u64, event: &Event) {
        // Each start of a run begins with this event, so the time before it was a pause.
        let follows_a_pause = matches!(event, Event::Intent(_));
        if let Some(last_time) = self.cursor.last_event_time
            && !follows_a_pause
        {
            self.working_millis += time.saturating_sub(last_time);
        }
        self.cursor.last_event_time = Some(time);
    }

    /// Adds a reply to the totals of its purpose, and returns the time that was counted for it.
    fn add_reply(&mut self, end: u64, millis: u64, tokens: usize) -> u64 {
        let millis = self.cursor.uncounted_part(end, millis);
        self.cursor.counted_until = end;
        let totals = self.current_totals();
        totals.tokens_written += tokens;
        totals.millis += millis;
        millis
    }

    fn current_totals(&mut self) -> &mut RequestTotals {
        let purpose = self.cursor.last_purpose.clone();
        self.by_purpose.entry(purpose).or_default()
    }
}

impl Cursor {
    /// Of work that took `millis` and ended at `end`, the time that is not yet counted.
    fn uncounted_part(&self, end: u64, millis: u64) -> u64 {
        millis.min(end.saturating_sub(self.counted_until))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn start(time: u64) -> Value {
        json!({
            "time": time, "event": "intent", "title": "", "requirements": [], "constraints": [],
            "examples": 0, "remarks": [],
        })
    }

    fn reply(time: u64, millis: u64, writing_millis: u64) -> Value {
        json!({
            "time": time, "event": "reply", "text": "", "prompt_tokens": 0, "output_tokens": 0,
            "millis": millis, "writing_millis": writing_millis,
        })
    }

    fn check(time: u64, millis: u64) -> Value {
        json!({ "time": time, "event": "check", "name": "", "passed": true, "output": "", "millis": millis })
    }

    #[test]
    fn each_moment_counts_once() {
        // The log, and the milliseconds of reading, writing, checking and Ralph itself.
        let table = [
            (
                vec![start(0), reply(100, 90, 60), check(150, 40)],
                [30, 60, 40, 20],
            ),
            // Two replies at once.
            (
                vec![start(0), reply(100, 100, 100), reply(120, 120, 120)],
                [0, 120, 0, 0],
            ),
            // Two checks at once.
            (
                vec![start(0), check(100, 80), check(100, 80)],
                [0, 0, 100, 0],
            ),
            // A pause before a resume.
            (
                vec![start(0), check(10, 10), start(9000), check(9010, 10)],
                [0, 0, 20, 0],
            ),
        ];
        for (log, expected) in table {
            let mut usage = Usage::default();
            for record in log {
                usage.add_record(&serde_json::from_value(record).unwrap());
            }
            let times = [
                usage.reading_millis,
                usage.writing_millis,
                usage.checking_millis,
                usage.own_millis(),
            ];
            assert_eq!(times, expected);
        }
    }
}
