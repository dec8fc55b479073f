//! Reads and edits files of tests. `cases.rs` lists a file's test cases, and the other files build on that list.

pub(super) mod cases;
pub(crate) mod imports;
mod statements;
pub(crate) mod test_source;
