//! The command line. The doc comments here are the help, from which the man page and `docs/cli.md` are generated.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand};

use crate::parse;

const AFTER_HELP: &str = "\
An intent is a Markdown file that says what you want.
A run is Ralph's work on one intent. It commits to a branch of its own.

Exit codes:
  0    Done
  1    The run is stuck, or a check failed
  2    The input, the usage or the set-up is wrong
  3    A limit of time or iterations was reached
  4    The model server cannot be used
  5    Finished, with something for you to check
  130  Stopped";

/// A coding agent for local models: from intent.md to tested commits.
#[derive(Parser)]
#[command(name = "ralph", version, after_help = AFTER_HELP)]
pub(crate) struct Arguments {
    /// Marks the background process that Ralph starts to do a command's work.
    #[arg(long, hide = true)]
    pub as_daemon: bool,
    /// Tells a process that the queue started which run is its own, as JSON.
    #[arg(long, hide = true)]
    pub turn: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Answer questions about an idea, and get an intent.md
    Discover(DiscoverArgs),
    /// Start work on an intent, or resume its unfinished run, and show the progress
    Start(StartArgs),
    /// Resume the latest unfinished run; its limits start again from zero
    Resume {
        #[command(flatten)]
        which: WhichRun,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Ask for a change to a run's work; it becomes a requirement that overrides older ones
    Revise {
        /// The change that you want; `-` reads a pull request's review, a CI log or text from standard input
        #[arg(required = true)]
        text: Vec<String>,
        #[command(flatten)]
        which: WhichRun,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Record that you have checked what Ralph could not; with nothing left, the run is done
    Accept {
        /// The requirements' numbers in `ralph status` [default: all that is left for you to check]
        #[arg(value_name = "NUMBER", value_parser = parse::positive_number::<usize>)]
        numbers: Vec<usize>,
        #[command(flatten)]
        which: WhichRun,
    },
    /// Watch, steer and review the runs in your browser
    Ui(UiArgs),
    /// Remove one commit from a run, and check the rest again; needs no model
    Drop(DropArgs),
    /// Queue several intents, to be worked on while you are away
    Queue {
        #[command(subcommand)]
        command: QueueCommand,
    },
    /// List the runs, with the latest at the end
    Runs {
        /// Print a JSON array of what `status --json` prints
        #[arg(long)]
        json: bool,
    },
    /// Show the latest run's status, and the verdict on each requirement
    Status {
        #[command(flatten)]
        which: WhichRun,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// Print every line, even if they do not fit on one screen
        #[arg(long, conflicts_with = "json")]
        full: bool,
    },
    /// Show what the latest run has done, step by step
    Logs(LogsArgs),
    /// Stop every run that is in progress, and the queue
    Stop {
        #[command(flatten)]
        which: WhichRun,
    },
    /// Give the model a hint for its next attempt
    Steer {
        #[command(flatten)]
        which: WhichRun,
        /// The hint
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Show the changes of the latest run that are not merged yet
    Diff(DiffArgs),
    /// Merge the latest run's commits into your checkout
    Merge(MergeArgs),
    /// Remove the worktrees, caches and branches of runs that have ended
    Clean(CleanArgs),
    /// Write a report on the latest run, as one HTML file
    Report(ReportArgs),
    /// Run the intent's examples and the project's tests on this folder; needs no model
    Check(CheckArgs),
    /// List the files that best match the intent, with the best first; needs no model
    Locate {
        /// The files that make up the intent [default: intent.md]
        #[arg(value_name = "INTENT")]
        intents: Vec<PathBuf>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Compare models by having them redo past commits of this repository
    Bench(BenchArgs),
    /// Allow the settings in this project's ralph.toml that choose a server or widen the sandbox
    Trust,
    /// Say whether Ralph would run a model's command, read from standard input; runs nothing
    Guard {
        /// Print the verdict, the command and the reason as JSON
        #[arg(long)]
        json: bool,
    },
    /// Check the server, the model, git, the sandbox and the project's tools
    Doctor(ModelFlags),
    /// List and download models
    Model {
        /// The model server [default: Ollama on this machine]
        #[arg(long, value_name = "URL", global = true)]
        server: Option<String>,
        #[command(subcommand)]
        command: ModelCommand,
    },
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Print the help of every command, in Markdown
        #[arg(long)]
        markdown: bool,
    },
}

#[derive(Args)]
pub(crate) struct WhichRun {
    /// Act on the run with this name; `ralph runs` lists the names
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
}

#[derive(Args)]
pub(crate) struct DiscoverArgs {
    /// What you want to build, in a few words
    pub idea: Vec<String>,
    /// Read the answers from a TOML file with the keys idea, problem, experience, constraints and examples
    #[arg(long, value_name = "FILE")]
    pub answers: Option<PathBuf>,
    #[command(flatten)]
    pub model_flags: ModelFlags,
}

#[derive(Args)]
pub(crate) struct StartArgs {
    /// The files that make up the intent; `-` reads text or an issue's JSON from standard input [default: intent.md]
    #[arg(value_name = "INTENT")]
    pub intents: Vec<PathBuf>,
    /// The intent in words, such as "fix the typo in the README"
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Args)]
pub(crate) struct UiArgs {
    /// Only print the page's address, and open no browser
    #[arg(long)]
    pub no_open: bool,
    #[command(flatten)]
    pub model_flags: ModelFlags,
}

#[derive(Args)]
pub(crate) struct DropArgs {
    /// The commit to remove
    pub commit: String,
    /// Run the checks without the sandbox
    #[arg(long)]
    pub no_sandbox: bool,
    #[command(flatten)]
    pub which: WhichRun,
}

#[derive(Args)]
pub(crate) struct LogsArgs {
    #[command(flatten)]
    pub which: WhichRun,
    /// Keep printing until the run ends
    #[arg(short, long)]
    pub follow: bool,
    /// Print every event, as one JSON object on each line
    #[arg(long)]
    pub json: bool,
    /// Include the text of each prompt, reply and check
    #[arg(long, conflicts_with = "json")]
    pub full: bool,
}

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// Print only one line for each changed file
    #[arg(long)]
    pub stat: bool,
    /// Include the changes that are merged already
    #[arg(long)]
    pub whole: bool,
    #[command(flatten)]
    pub which: WhichRun,
}

#[derive(Args)]
pub(crate) struct MergeArgs {
    /// Combine a run's commits into one
    #[arg(long)]
    pub squash: bool,
    /// Merge every run that is done, after checking that their changes work together
    #[arg(long, conflicts_with = "run")]
    pub all: bool,
    #[command(flatten)]
    pub which: WhichRun,
    /// If the checks must run again, run them without the sandbox
    #[arg(long)]
    pub no_sandbox: bool,
}

#[derive(Args)]
pub(crate) struct CleanArgs {
    #[command(flatten)]
    pub which: WhichRun,
    /// Also remove work that is not merged, without asking
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// Print the text for a pull request instead
    #[arg(long, conflicts_with = "output")]
    pub markdown: bool,
    /// Print the title for a pull request instead
    #[arg(long, conflicts_with_all = ["markdown", "output"])]
    pub title: bool,
    /// Write one page that covers all runs that are not merged
    #[arg(long, conflicts_with_all = ["markdown", "title", "run"])]
    pub all: bool,
    #[command(flatten)]
    pub which: WhichRun,
    /// Where to write the page [default: under .git/ralph]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// The files that make up the intent [default: intent.md]
    #[arg(value_name = "INTENT")]
    pub intents: Vec<PathBuf>,
    /// Run the examples and tests without the sandbox
    #[arg(long)]
    pub no_sandbox: bool,
    /// Print the parsed intent and the results as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct BenchArgs {
    /// A model to try; may be repeated [default: the configured one, or else all that the server has]
    #[arg(long, value_name = "NAME")]
    pub model: Vec<String>,
    /// The model server
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// How many past commits each model is asked to redo
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=100))]
    pub tasks: usize,
    /// Stop after this long; the next `ralph bench` continues from there
    #[arg(long, value_name = "TIME", value_parser = parse::duration)]
    pub max_time: Option<Duration>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    /// Run the models' code without the sandbox
    #[arg(long)]
    pub no_sandbox: bool,
}

#[derive(Subcommand)]
pub(crate) enum QueueCommand {
    /// Add intents; each gets a run and a branch of its own
    Add {
        /// The intents' files; `-` reads text, or issues as JSON or CSV, from standard input
        #[arg(value_name = "INTENT", required = true)]
        intents: Vec<PathBuf>,
    },
    /// Show the queue, and how each run ended
    List,
    /// Remove intents from the queue
    Remove {
        /// The intents' files, or their numbers in `ralph queue list`
        #[arg(value_name = "INTENT", required = true)]
        intents: Vec<PathBuf>,
    },
    /// Work through the queue; --max-time is shared among its runs
    Start(Box<QueueStartArgs>),
}

#[derive(Args)]
pub(crate) struct QueueStartArgs {
    /// Start each run from the last one that ended as done, and not from HEAD
    #[arg(long)]
    pub stack: bool,
    /// How many runs work at once
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "stack")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=32))]
    pub jobs: u8,
    #[command(flatten)]
    pub flags: RunFlags,
}

#[derive(Subcommand)]
pub(crate) enum ModelCommand {
    /// List the server's models, and say which fit in memory
    List,
    /// Have Ollama download a model; run it again to resume a download
    Pull {
        /// The model's name in Ollama's library
        name: String,
    },
}

#[derive(Args, Default)]
pub(crate) struct ModelFlags {
    /// The model server [default: Ollama on this machine]
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// The model [default: the best installed one that fits in memory]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

impl ModelFlags {
    /// These flags, to be given to another command.
    pub(crate) fn to_arguments(&self) -> Vec<String> {
        let server = self
            .server
            .iter()
            .map(|server| format!("--server={server}"));
        let model = self.model.iter().map(|model| format!("--model={model}"));
        server.chain(model).collect()
    }
}

#[derive(Args, Default)]
pub(crate) struct RunFlags {
    /// The model server; repeat the flag to make attempts on several at once [default: Ollama on this machine]
    #[arg(long, value_name = "URL")]
    pub server: Vec<String>,
    /// The model [default: the best installed one that fits in memory]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// How many attempts at a step to make at once [default: one for each server]
    #[arg(long, value_name = "N", value_parser = parse::parallel_count)]
    pub parallel: Option<usize>,
    /// A second model that plans, reviews, and helps when progress stalls
    #[arg(long, value_name = "NAME")]
    pub planner_model: Option<String>,
    /// The size of the context window [default: the server's, or what fits in memory]
    #[arg(long, value_name = "TOKENS", value_parser = parse::positive_number::<usize>)]
    pub context: Option<usize>,
    /// Stop after this many iterations; each is one step, with one commit at most [default: 30]
    #[arg(long, value_name = "N", value_parser = parse::positive_number::<u32>)]
    pub max_iterations: Option<u32>,
    /// Stop after this long, such as 90s, 45m or 8h
    #[arg(long, value_name = "TIME", value_parser = parse::duration)]
    pub max_time: Option<Duration>,
    /// Examples that are hidden from the model; the run is done only if they pass
    #[arg(long, value_name = "FILE")]
    pub holdout: Option<PathBuf>,
    /// Hidden variations of the examples; they run after each commit, to show code that fits only the examples
    #[arg(long, value_name = "FILE")]
    pub probe: Option<PathBuf>,
    /// A command that scores the work; its output must end with a number, and higher is better
    #[arg(long, value_name = "COMMAND", requires = "target")]
    pub score: Option<String>,
    /// The score that the run must reach to be done
    #[arg(
        long,
        value_name = "N",
        requires = "score",
        allow_negative_numbers = true
    )]
    #[arg(value_parser = parse::finite_number)]
    pub target: Option<f64>,
    /// Return as soon as the run has begun, and leave it working in the background
    #[arg(long)]
    pub detach: bool,
    /// Merge into your checkout when the run is done
    #[arg(long)]
    pub merge: bool,
    /// Run the model's code without the sandbox
    #[arg(long)]
    pub no_sandbox: bool,
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;

    #[test]
    fn flags_that_do_not_go_together_are_refused() {
        let table = [
            ("merge --all --squash", None),
            ("start --score true --target -1", None),
            ("merge --all --run a", Some(ErrorKind::ArgumentConflict)),
            ("report --all --markdown", Some(ErrorKind::ArgumentConflict)),
            ("logs --json --full", Some(ErrorKind::ArgumentConflict)),
            (
                "queue start --stack --jobs 2",
                Some(ErrorKind::ArgumentConflict),
            ),
            (
                "start --score true",
                Some(ErrorKind::MissingRequiredArgument),
            ),
            ("bench --tasks 0", Some(ErrorKind::ValueValidation)),
        ];
        for (line, expected) in table {
            let parsed = Arguments::try_parse_from(format!("ralph {line}").split(' '));
            assert_eq!(parsed.err().map(|error| error.kind()), expected, "{line}");
        }
    }
}
