//! The replies that a scripted model gives: text, one tool call, or several calls that end in `submit`.

use serde_json::{Value, json};

use super::{Answer, DOUBLER, calc_with, double_checks};

pub(crate) fn text(text: &str) -> Answer {
    Answer::Text(text.to_owned())
}

/// An empty JSON object. Ralph can use it as no plan, review or test, and goes on without one.
pub(crate) fn useless_reply() -> Answer {
    text("{}")
}

/// One bare code block. A second reading has this form, and so has the code of a model without tools.
pub(crate) fn code_block(body: &str) -> Answer {
    Answer::Text(format!("```\n{body}```\n"))
}

pub(crate) fn tool_call(tool: &'static str, arguments: Value) -> Answer {
    Answer::Calls(vec![(tool, arguments)])
}

pub(crate) fn read(path: &str) -> Answer {
    tool_call("read", json!({ "path": path }))
}

pub(crate) fn search(text: &str) -> Answer {
    tool_call("search", json!({ "text": text }))
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Answer {
    tool_call("edit", json!({ "path": path, "old": old, "new": new }))
}

pub(crate) fn write(path: &str, content: &str) -> Answer {
    tool_call("write", json!({ "path": path, "content": content }))
}

pub(crate) fn run(command: &str) -> Answer {
    tool_call("run", json!({ "command": command }))
}

pub(crate) fn submit() -> Answer {
    submit_saying("Done.")
}

pub(crate) fn submit_saying(summary: &str) -> Answer {
    tool_call("submit", json!({ "summary": summary }))
}

/// One reply that makes all the tool calls of `replies`, in order.
pub(crate) fn in_one_reply(replies: impl IntoIterator<Item = Answer>) -> Answer {
    let mut all = Vec::new();
    for reply in replies {
        let Answer::Calls(calls) = reply else {
            panic!("{reply:?} is no tool call");
        };
        all.extend(calls);
    }
    Answer::Calls(all)
}

/// One reply that makes these tool calls and then submits.
pub(crate) fn submit_after(calls: impl IntoIterator<Item = Answer>) -> Answer {
    in_one_reply(calls.into_iter().chain([submit()]))
}

/// One reply that writes each path with its content and then submits.
pub(crate) fn submit_files(files: &[(&str, &str)]) -> Answer {
    submit_after(files.iter().map(|(path, content)| write(path, content)))
}

pub(crate) fn submit_file(path: &str, content: &str) -> Answer {
    submit_after([write(path, content)])
}

pub(crate) fn submit_edit(path: &str, old: &str, new: &str) -> Answer {
    submit_after([edit(path, old, new)])
}

/// Submits `source` as `greet.sh`.
pub(crate) fn submit_greet(source: &str) -> Answer {
    submit_file("greet.sh", source)
}

/// Submits `calc.py` with `source` added after `half`.
pub(crate) fn submit_calc_with(source: &str) -> Answer {
    submit_file("calc.py", &calc_with(source))
}

/// One reply that adds `double` and a test of it, and submits with this summary.
pub(crate) fn submit_double(summary: &str) -> Answer {
    in_one_reply([
        write("calc.py", &calc_with(DOUBLER)),
        write("test_double.py", &double_checks("", "")),
        submit_saying(summary),
    ])
}
