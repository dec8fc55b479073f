//! Edits see `\n` alone. Each line that they leave as it was gets its own bytes back.

use similar::{Algorithm, DiffTag, capture_diff_slices};

pub(super) fn keeping_line_ends(
    old: &str,
    change: impl FnOnce(&str) -> Result<String, String>,
) -> Result<String, String> {
    let text = old.trim_start_matches('\u{feff}');
    let (mark, plain) = (&old[..old.len() - text.len()], text.replace("\r\n", "\n"));
    let new = change(&plain)?;
    let [written, before, after] =
        [text, &plain, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut result = mark.to_owned();
    for change in capture_diff_slices(Algorithm::Patience, &before, &after) {
        if change.tag() == DiffTag::Equal {
            result.extend(written[change.old_range()].iter().copied());
            continue;
        }
        for (offset, line) in after[change.new_range()].iter().enumerate() {
            // A new line ends as the one that it replaces, or else as the one above it.
            let place = (change.old_range().start + offset + 1)
                .min(change.old_range().end)
                .max(1);
            let model = written
                .iter()
                .take(place)
                .rfind(|line| line.ends_with('\n'));
            result += &if model.is_some_and(|line| line.ends_with("\r\n")) {
                line.replace('\n', "\r\n")
            } else {
                (*line).to_owned()
            };
        }
    }
    Ok(result)
}
