//! The shape that the intent gives its code. Small models get that wrong more often than the logic, so prompts spell it out.

use super::Session;
use crate::check::Check;
use crate::intent::code_spans;
use crate::language;
use crate::text::regex;

/// The functions that `text` names with their parameters, such as `Shelf.take(title)`.
pub(super) fn signatures(text: &str) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    code_spans(text)
        .filter(|span| regex!(r"^[A-Za-z_][\w.]*\([\w\s,=*]*\)$").is_match(span) && seen.insert(*span))
        .collect()
}

impl Session {
    /// The lines that a new module must have for the examples to load it, where its language exports by hand.
    pub(super) fn module_shape(&self, file: &str) -> Vec<String> {
        let Some(form) = language::of_path(file).and_then(|language| language.module_form.as_ref()) else {
            return Vec::new();
        };
        let mut examples = Check::of_blocks(&self.intent.blocks);
        examples.retain(|check| check.example().is_some_and(|example| example.command.contains(form.loaded_by)));
        let mut names: Vec<String> =
            self.used_by(&examples).into_iter().filter(|(path, _)| path == file).flat_map(|(_, names)| names).collect();
        names.sort();
        names.dedup();
        let demands = self.intent.demands();
        let is_exported = |signature: &&str| {
            signature.starts_with(char::is_lowercase)
                && names.iter().any(|name| signature.starts_with(&format!("{name}(")))
        };
        let functions = signatures(&demands)
            .into_iter()
            .filter(is_exported)
            .map(|signature| form.function.replace("{signature}", signature));
        functions.chain((!names.is_empty()).then(|| form.exports.replace("{names}", &names.join(", ")))).collect()
    }
}
