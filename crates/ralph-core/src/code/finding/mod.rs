//! Finds the code that a text is about, without asking the model.
//!
//! | File | Answers |
//! |---|---|
//! | `rank.rs` | Which files and functions is this report about? It uses `clues.rs` and `index.rs` |
//! | `query.rs` | How relevant is this definition or excerpt to the step? |
//! | `locate.rs` | In which file did this error happen? |
//! | `search.rs` | Which lines have this text? |

mod clues;
pub(crate) mod index;
pub(crate) mod locate;
pub(crate) mod query;
pub(crate) mod rank;
pub(crate) mod search;
mod terms;
