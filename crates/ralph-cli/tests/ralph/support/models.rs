//! Scripted models that many tests use. All of them call tools.

use super::*;

/// A model that submits this one file whenever it is asked for code.
pub(crate) fn writer_of(path: &str, content: &str) -> Server {
    Server::coding(vec![submit_file(path, content)])
}

/// A model that meets the intent `GREET`.
pub(crate) fn greeter() -> Server {
    writer_of("greet.sh", GREETER)
}

/// A model that meets the intent `DOUBLE` in a project that has `CALC`.
pub(crate) fn doubler() -> Server {
    writer_of("calc.py", &calc_with(DOUBLER))
}

/// A model that submits without changing anything.
pub(crate) fn idler() -> Server {
    Server::coding(vec![submit()])
}

/// A model that meets `scripts_intent`, one script in each step.
pub(crate) fn script_writer() -> Server {
    Server::coding_by(submit_wanted_script)
}

/// Submits the script of `scripts_intent` that the request's step is about.
pub(crate) fn submit_wanted_script(request: &Request) -> Answer {
    let (_, goal) = request.prompt.split_once("Now: `s").unwrap();
    let (number, _) = goal.split_once(".sh`").unwrap();
    submit_file(&format!("s{number}.sh"), &format!("echo {number}\n"))
}

/// The turns of a model that adds `double` and spoils `half`. If the gate rejects that, the model mends `half`.
pub(crate) fn doubling_turns() -> Vec<Answer> {
    vec![
        edit("calc.py", "n // 2\n", &format!("n // 1\n\n\n{DOUBLER}")),
        submit(),
        edit("calc.py", "n // 1", "n // 2"),
        submit(),
    ]
}

pub(crate) fn doubling_and_spoiling() -> Server {
    Server::coding(doubling_turns())
}

/// Asserts that the project's test of `half` runs in the sandbox: it blocks a change that spoils `half`.
#[track_caller]
pub(crate) fn assert_half_is_guarded(site: &Site) {
    site.start(&doubling_and_spoiling(), &[])
        .exits(0)
        .says("✗ regression")
        .says("✓ no regression found");
    assert_eq!(site.changed_files(), "calc.py\n");
}
