//! Finds syntax errors, with the language's own tool where that is installed.

use ralph_sandbox::Ending;

use super::Checker;
use crate::Result;
use crate::code::suites::fill_file_placeholders;
use crate::code::{self, Language, output};
use crate::workspace::Snapshot;

/// Why the source file at `path` does not parse. `None` if it parses, or is not in `tree`.
pub(crate) fn find_error(
    checker: &mut Checker,
    language: &'static Language,
    tree: &Snapshot,
    path: &str,
) -> Result<Option<String>> {
    let Some(text) = tree.text(path) else {
        return Ok(None);
    };
    let environment = &checker.executor.site.environment;
    if let Some(command) = language.syntax_check
        && environment.find_program(language.tool.0).is_some()
    {
        let time = checker.settings().test_time;
        checker.executor.enter(tree)?;
        let outcome = checker
            .executor
            .run(&fill_file_placeholders(command, path), time)?;
        if outcome.ending == Ending::Exited(0) {
            return Ok(None);
        }
        return Ok(Some(output::condense(&outcome.output)));
    }
    // The build will find the error. A compiler knows newer syntax than Ralph's grammar does.
    let is_compiled =
        language.new_manifest.is_some() && checker.toolchain.build_command(tree).is_some();
    if is_compiled {
        return Ok(None);
    }
    Ok(code::new_syntax_error(path, "", &text))
}
