//! Each changed file must parse, unless it did not parse before either.

use super::consistency::foreign_language;
use crate::checks::{self, Checker};
use crate::gate::Gate;
use crate::gate::diff::{ChangedFile, Diff};
use crate::work::Rejection;
use crate::{Checkpoint, Result, code};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    for file in gate.diff.files().filter(|file| !file.after.is_empty()) {
        let Some(error) = new_error(gate.checker, &gate.diff, &file)? else {
            continue;
        };
        // "This is Python in a shell script" helps the model more than the shell's syntax error.
        if let Some(reason) = foreign_language(file.path, &file.after) {
            return Ok(Some(Rejection::for_broken_rule(
                Checkpoint::Architecture,
                reason,
            )));
        }
        let reason = format!("`{}` does not parse:\n{error}", file.path);
        return Ok(Some(Rejection::new(Checkpoint::Build, reason)));
    }
    Ok(None)
}

fn new_error(checker: &mut Checker, diff: &Diff, file: &ChangedFile) -> Result<Option<String>> {
    let path = file.path;
    let Some(language) = code::language_of(path) else {
        return Ok(code::introduced_parse_error(
            path,
            &file.before,
            &file.after,
        ));
    };
    let Some(error) = checks::syntax::find_error(checker, language, diff.candidate, path)? else {
        return Ok(None);
    };
    if checks::syntax::find_error(checker, language, diff.parent, path)?.is_some() {
        return Ok(None);
    }
    Ok(Some(error))
}
