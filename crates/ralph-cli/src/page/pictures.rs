//! The pictures of a run's web pages.

use base64::Engine;
use minijinja::{Value, context};
use ralph_core::{Picture, Run, Screen};

use super::Mode;

/// Each changed page with its faults, and its pictures from before and after.
pub(super) fn of_pages(run: &Run, mode: Mode) -> Vec<Value> {
    let mut pages = Vec::new();
    for page in &run.results.pages {
        let on = |screen| {
            context! {
                before => source(run, Picture::Before(&page.name, screen), mode),
                after => source(run, Picture::After(&page.name, screen), mode),
            }
        };
        pages.push(context! {
            name => page.name,
            warnings => page.warnings(),
            phone => on(Screen::Phone),
            laptop => on(Screen::Laptop),
        });
    }
    pages
}

/// The value for the `src` of an image. `None` if the run has no such picture.
pub(super) fn source(run: &Run, picture: Picture, mode: Mode) -> Option<String> {
    let name = picture.file_name();
    let file = run.picture_file(&name)?;
    Some(match mode {
        // The time makes the browser fetch a picture that was taken again.
        Mode::Served => format!(
            "picture?run={}&name={name}&time={}",
            run.feature, run.updated
        ),
        Mode::Saved => {
            let encoded =
                base64::engine::general_purpose::STANDARD.encode(std::fs::read(file).ok()?);
            format!("data:image/png;base64,{encoded}")
        }
    })
}
