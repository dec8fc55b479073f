//! Takes the pictures that the user reviews: of each changed page, and of each requirement that a browser checked.

use super::{Checker, browser, build};
use crate::code::toolchain::Toolchain;
use crate::work::Check;
use crate::workspace::Snapshot;
use crate::{Error, PageReport, Picture, Result, Screen};

/// Photographs each page that has changed from `base` to `head`, as it is in `before` and in `head`.
pub(crate) fn save_pages(
    checker: &mut Checker,
    base: &Snapshot,
    before: &Snapshot,
    head: &Snapshot,
) -> Result<Vec<PageReport>> {
    let mut reports = Vec::new();
    for page in browser::pages_affected_by(checker, head, &head.changed_since(base)) {
        let new = browser::view(checker, head, &page)?;
        let old = match new {
            Some(_) => browser::view(checker, before, &page)?,
            None => None,
        };
        for screen in [Screen::Laptop, Screen::Phone] {
            let [new, old] = [&new, &old].map(|view| Some(view.as_ref()?.picture(screen)));
            store(checker, Picture::After(page.name(), screen), new)?;
            store(
                checker,
                Picture::Before(page.name(), screen),
                old.filter(|_| old != new),
            )?;
        }
        let faults = new.iter().flat_map(|view| &view.faults);
        reports.push(PageReport {
            name: page.name().to_owned(),
            faults: faults.map(ToString::to_string).collect(),
            did_not_open: new.is_none(),
        });
    }
    Ok(reports)
}

/// With no `png`, an earlier picture is removed.
fn store(checker: &Checker, picture: Picture, png: Option<&[u8]>) -> Result<()> {
    let file = checker.executor.site.folder.join(picture.file_name());
    let _ = std::fs::remove_file(&file);
    match png {
        Some(png) => std::fs::write(&file, png).map_err(Error::at_path(&file)),
        None => Ok(()),
    }
}

/// Runs the first of `tests` that drives a page, and saves a picture of the page as that test leaves it.
pub(crate) fn save_for_requirement(
    checker: &mut Checker,
    tree: &Snapshot,
    requirement: &str,
    tests: &[Check],
) -> Result<()> {
    let picture = Picture::OfRequirement(requirement);
    let command = tests
        .iter()
        .find_map(|test| page_test_command(&checker.toolchain, test));
    let Some(command) = command else {
        return store(checker, picture, None);
    };
    checker.announce("a page test, for its picture");
    build::enter_built(checker, tree)?;
    let script = format!(
        "export RALPH_PICTURE=\"$TMPDIR/page.png\"\n{}",
        command.replace("{report}", "\"$TMPDIR/report\"")
    );
    let time = checker.settings().test_time;
    checker.executor.run_with_services(&script, time)?;
    let png = checker.executor.read_temporary_file("page.png");
    store(checker, picture, png.as_deref())
}

/// The command that runs the first case of `test`, if `test` drives a page.
fn page_test_command(toolchain: &Toolchain, test: &Check) -> Option<String> {
    let Check::TestFile(path, titles) = test else {
        return None;
    };
    let suite = toolchain.suite_for(path)?;
    if !suite.drives_pages {
        return None;
    }
    let selection = titles
        .get(..1)
        .and_then(|first| suite.select_arguments(first));
    Some(suite.command_for(path)? + &selection.unwrap_or_default())
}
