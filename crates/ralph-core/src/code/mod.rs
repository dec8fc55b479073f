//! What Ralph knows about code. Nothing here runs a command: it reads text, and says which commands to run.
//!
//! | Folder | Its job |
//! |---|---|
//! | `languages` | A file for each language: its grammar, queries, build and linters |
//! | `runners` | A file for each test runner: how to detect it, run it and read its output |
//! | `source` | Reads source files: outlines, imports, changes and mutants |
//! | `test_files` | Reads and edits files of tests |
//! | `output` | Reads what a command printed: test results and errors |
//! | `project` | Finds out how a project is built, tested and started |
//! | `finding` | Finds the code that a text is about |
//! | `secrets` | Recognises keys and passwords |

mod finding;
pub(crate) mod languages;
pub(crate) mod output;
mod paths;
mod project;
mod runners;
pub(crate) mod secrets;
mod source;
mod test_files;

pub(crate) use finding::index::{Index, SelectedFiles};
pub(crate) use finding::query::Query;
pub(crate) use finding::{index, locate, query, rank, search};
pub(crate) use languages::fence_tags::{fence_tag_for, fence_tag_suits};
pub(crate) use languages::{Language, Linter, LinterRole, is_source, language_of};
pub(crate) use output::results::{is_result_of, last_word};
pub(crate) use output::{results, test_errors};
pub(crate) use project::{manifests, pages, python_packages, start, suites, toolchain, usage};
pub(crate) use secrets::tokens;
pub(crate) use source::data::introduced_parse_error;
pub(crate) use source::interface::{new_signatures, without_bodies, without_new_behaviour};
pub(crate) use source::names::public_names;
pub(crate) use source::stubs::{find_stubs, unfinished_functions};
pub(crate) use source::{
    colours, mentions, mutants, new_syntax_error, outline, references, syntax,
};
pub(crate) use test_files::cases::{list_test_cases, test_case_names, without_cases};
pub(crate) use test_files::{imports, test_source};

pub(crate) use crate::paths::{is_key_file, is_test};
