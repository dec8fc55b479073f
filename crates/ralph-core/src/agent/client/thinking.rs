//! Which requests a model may think about, and for how long.

use std::time::Duration;

use ralph_model::{Purpose, ThinkingLimit};

/// One thought may take this part of a run's remaining time.
const SHARE_OF_THE_TIME: u32 = 12;
const TOKENS_FOR_A_COMMAND: usize = 128;

/// `setting` is `think`. `None` if the model should not think.
pub(crate) fn limit(
    purpose: Purpose,
    setting: Option<bool>,
    time_left: Option<Duration>,
) -> Option<ThinkingLimit> {
    let is_worth_it = !matches!(purpose, Purpose::Intent | Purpose::Review);
    if !setting.unwrap_or(is_worth_it) {
        return None;
    }
    let mut limit = ThinkingLimit::UNLIMITED;
    // The review of a command is part of a conversation. Switching thought off there could cost the server its cache.
    if purpose == Purpose::Command {
        limit.tokens = TOKENS_FOR_A_COMMAND;
    }
    if let Some(left) = time_left {
        limit.time = left / SHARE_OF_THE_TIME;
    }
    Some(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_thinks_while_it_codes_and_leaves_time_to_act() {
        let table = [
            (Purpose::Code, None, true),
            (Purpose::Test, None, true),
            (Purpose::Command, None, true),
            (Purpose::Review, None, false),
            (Purpose::Review, Some(true), true),
            (Purpose::Code, Some(false), false),
        ];
        for (purpose, setting, thinks) in table {
            assert_eq!(
                limit(purpose, setting, None).is_some(),
                thinks,
                "{purpose:?}"
            );
        }
        let hour = Some(Duration::from_secs(3600));
        assert_eq!(
            limit(Purpose::Code, None, hour).unwrap().time.as_secs(),
            300
        );
    }
}
