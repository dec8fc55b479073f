//! Parsers for the values of flags and settings. An error says what the value must be.

use std::str::FromStr;
use std::time::Duration;

const MAX_PARALLEL: usize = 64;
/// A longer time is a typing error, and could overflow a deadline.
const MAX_SECONDS: u64 = 366 * 24 * 3600;

/// `T` is an unsigned integer type.
pub(crate) fn positive_number<T: FromStr + Default + PartialEq>(text: &str) -> Result<T, String> {
    match text.trim().parse::<T>() {
        Ok(number) if number != T::default() => Ok(number),
        _ => Err("it must be a whole number above 0".to_owned()),
    }
}

pub(crate) fn finite_number(text: &str) -> Result<f64, String> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err("it must be a number".to_owned()),
    }
}

/// How many conversations may run at once.
pub(crate) fn parallel_count(text: &str) -> Result<usize, String> {
    match positive_number(text) {
        Ok(count) if count <= MAX_PARALLEL => Ok(count),
        _ => Err(format!(
            "it must be a whole number from 1 to {MAX_PARALLEL}"
        )),
    }
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(&text.trim().to_lowercase()) {
        Ok(time) if !time.is_zero() && time.as_secs() < MAX_SECONDS => Ok(time),
        _ => Err("it must be a time with its unit, such as 90s, 45m or 8h".to_owned()),
    }
}

pub(crate) fn boolean(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err("it must be true or false".to_owned()),
    }
}

/// `None` stands for "auto".
pub(crate) fn boolean_or_auto(text: &str) -> Result<Option<bool>, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(None);
    }
    boolean(text).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_a_unit_and_a_sensible_length() {
        let table = [
            ("90s", Some(90)),
            (" 8H ", Some(8 * 3600)),
            ("1h 30m", Some(5400)),
            ("90", None),
            ("0s", None),
            ("2years", None),
        ];
        for (text, seconds) in table {
            assert_eq!(
                duration(text).ok(),
                seconds.map(Duration::from_secs),
                "{text}"
            );
        }
    }

    #[test]
    fn a_parallel_count_is_from_1_to_64() {
        let table = [
            ("1", Some(1)),
            (" 64 ", Some(64)),
            ("0", None),
            ("65", None),
            ("-1", None),
            ("1.5", None),
        ];
        for (text, count) in table {
            assert_eq!(parallel_count(text).ok(), count, "{text}");
        }
    }

    #[test]
    fn a_target_is_a_finite_number() {
        for (text, number) in [("-2.5", Some(-2.5)), ("inf", None), ("NaN", None)] {
            assert_eq!(finite_number(text).ok(), number, "{text}");
        }
    }

    #[test]
    fn a_switch_has_several_spellings() {
        let table = [
            ("YES", Ok(Some(true))),
            ("0", Ok(Some(false))),
            ("Auto", Ok(None)),
            ("on", Err("it must be true or false".to_owned())),
        ];
        for (text, expected) in table {
            assert_eq!(boolean_or_auto(text), expected, "{text}");
        }
    }
}
