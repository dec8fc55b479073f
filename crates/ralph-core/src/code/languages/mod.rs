//! One file for each language. To add one, write its file and list it here.

mod go;
mod javascript;
mod python;
mod rust;
mod shell;
mod typescript;

pub(super) use shell::SHELL;

use super::Language;
use super::outline::{Item, Kind};

pub(crate) static ALL: [&Language; 7] = [
    &python::PYTHON,
    &javascript::JAVASCRIPT,
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &rust::RUST,
    &go::GO,
    &SHELL,
];

/// For a language with no mark of what is public.
fn is_definition(item: &Item, _source: &str) -> bool {
    matches!(item.kind, Kind::Function | Kind::Container)
}
