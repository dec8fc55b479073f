//! Lenient readers for a server's JSON, in which any field may be missing or null.

use serde_json::Value;

/// The items of an array. Any other value has none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// The text of a string. Any other value is empty.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A whole number above zero. A size or count of zero is treated as missing.
pub(crate) fn positive(value: &Value) -> Option<usize> {
    match value.as_u64()? {
        0 => None,
        number => usize::try_from(number).ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::positive;

    #[test]
    fn only_a_whole_number_above_zero_is_positive() {
        let table = [
            (json!(7), Some(7)),
            (json!(0), None),
            (json!(-1), None),
            (json!("7"), None),
            (json!(null), None),
        ];
        for (value, expected) in table {
            assert_eq!(positive(&value), expected, "{value}");
        }
    }
}
