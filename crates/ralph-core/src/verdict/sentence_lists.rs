//! Parses the lists in which the writer of a second reading names sentences: `covers: 1, 2` and `set aside: 3`.
//!
//! The lists count from 1. The positions returned count from 0, and are below `count`.

use crate::text::regex;

/// The sentences that a test case's name and comments say that it covers.
pub(super) fn parse_covered(label: &str, count: usize) -> Vec<usize> {
    let lists =
        regex!(r"(?i)(?:covers?|sentences?)[ :_#]*(\d[\d ,–-]*(?:and \d+)?)").captures_iter(label);
    lists.flat_map(|list| parse_list(&list[1], count)).collect()
}

/// The sentences that a reply sets aside, as asking for nothing.
pub(super) fn parse_set_aside(reply: &str, count: usize) -> Vec<usize> {
    let lists = regex!(r"(?i)set[ _-]aside[ :*]*(?:sentences? )?(\d[\d ,–-]*(?:and \d+)?)")
        .captures_iter(reply);
    lists.flat_map(|list| parse_list(&list[1], count)).collect()
}

/// Parses a list such as `1, 3-5 and 7`.
fn parse_list(list: &str, count: usize) -> Vec<usize> {
    let mut positions = Vec::new();
    for item in regex!(r"(\d+)(?:\s*[-–]\s*(\d+))?").captures_iter(list) {
        let first: usize = item[1].parse().unwrap_or(0);
        let last = item.get(2).and_then(|last| last.as_str().parse().ok());
        let numbers = first.max(1)..=last.unwrap_or(first).min(count);
        positions.extend(numbers.map(|number| number - 1));
    }
    positions
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_list_has_numbers_and_ranges() {
        let table: [(&str, &[usize]); 4] = [
            ("1, 3-4 and 5", &[0, 2, 3, 4]),
            ("4–9", &[3, 4]),
            ("0", &[]),
            ("3-2", &[]),
        ];
        for (list, positions) in table {
            assert_eq!(parse_list(list, 5), positions, "{list}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(33))]

        #[test]
        fn a_list_names_only_sentences_that_exist(list in "[0-9 ,-]{0,40}", count in 0..9_usize) {
            prop_assert!(parse_list(&list, count).iter().all(|at| *at < count));
        }
    }
}
