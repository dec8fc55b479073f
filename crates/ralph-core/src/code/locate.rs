//! Where in a project an error points.

use super::{Query, is_test};
use crate::workspace::Snapshot;

/// The project's own file that an error's trace ends in.
pub(crate) fn file_in_error(tree: &Snapshot, output: &str) -> Option<String> {
    place_in_error(tree, output).map(|(path, _)| path)
}

/// That file, with the line.
pub(crate) fn place_in_error(tree: &Snapshot, output: &str) -> Option<(String, usize)> {
    let mut places = Query::new(output).places;
    places.retain(|(path, _)| tree.has(path) && !is_test(path));
    // Python lists the innermost frame last, and most others first.
    if output.contains("Traceback") {
        places.pop()
    } else {
        places.into_iter().next()
    }
}
