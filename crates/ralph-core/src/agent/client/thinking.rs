//! Which requests have the model's thinking switched on, and for how long.

use std::time::Duration;

use ralph_model::{Purpose, ThinkingLimit};

/// The thinking for one reply may take the run's remaining time divided by this.
const TIME_DIVISOR: u32 = 12;
const TOKENS_FOR_A_COMMAND: usize = 128;

/// The limit on thinking for one request. `None` if the model should not think.
pub(crate) fn limit(
    purpose: Purpose,
    think_setting: Option<bool>,
    time_left: Option<Duration>,
) -> Option<ThinkingLimit> {
    let thinks_by_default = !matches!(purpose, Purpose::Intent | Purpose::Review);
    if !think_setting.unwrap_or(thinks_by_default) {
        return None;
    }
    let mut limit = ThinkingLimit::UNLIMITED;
    // A command is reviewed inside a conversation. Switching thinking off there could break the server's cache.
    if purpose == Purpose::Command {
        limit.tokens = TOKENS_FOR_A_COMMAND;
    }
    if let Some(left) = time_left {
        limit.time = left / TIME_DIVISOR;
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
        for (purpose, think_setting, thinks) in table {
            assert_eq!(
                limit(purpose, think_setting, None).is_some(),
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
