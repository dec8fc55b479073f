//! A model without tools. Ralph asks it for one fenced block at a time, and turns each block into a call.

mod blocks;
mod commands;
mod file_choice;
mod reported_calls;
mod verdicts;

use crate::support::*;

/// `Server::new`, for a model without tools.
fn without_tools(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Server {
    Server::new(script).without_tools()
}

fn coding_without_tools(turns: Vec<Answer>) -> Server {
    Server::coding(turns).without_tools()
}

fn always_without_tools(answer: Answer) -> Server {
    Server::always(answer).without_tools()
}

/// A reply with a code block for each file, under the file's path.
fn labelled_blocks(files: &[(&str, &str)]) -> Answer {
    let blocks = files
        .iter()
        .map(|(path, body)| format!("{path}\n```\n{body}```\n"));
    Answer::Text(blocks.collect())
}
