//! The command line. The man page and `docs/cli.md` are generated from it.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

const MOST_PARALLEL: usize = 64;
const EXIT_CODES: &str = "Exit codes: 0 done; 1 stuck, or a check failed; 2 bad input, usage or set-up; 3 a limit was reached; \
    4 the model server is unusable; 5 finished, with something for you to check; 130 stopped.";

/// A coding agent for local models: from intent.md to tested commits.
#[derive(Parser)]
#[command(name = "ralph", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[arg(long, hide = true)]
    pub as_daemon: bool,
    /// One run of the queue's, as JSON.
    #[arg(long, hide = true)]
    pub turn: Option<String>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Turn an idea into intent.md, by interview
    Discover {
        /// What you want to build, in a few words
        idea: Vec<String>,
        /// Take the answers from a TOML file: idea, problem, experience, constraints, examples
        #[arg(long, value_name = "FILE")]
        answers: Option<PathBuf>,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Start a run, or resume this intent's, and follow it
    Start {
        /// The files that make up the intent; `-` reads text or an issue's JSON from standard input [default: intent.md]
        #[arg(value_name = "INTENT")]
        intents: Vec<PathBuf>,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Resume the latest unfinished run, with fresh limits
    Resume {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Give review feedback on a run, finished or not; it becomes a requirement that outranks older ones
    Revise {
        /// The feedback
        #[arg(required = true)]
        text: Vec<String>,
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Take one commit out of a run, and check it again; needs no model
    Drop {
        /// The commit
        commit: String,
        /// Run the checks unconfined
        #[arg(long)]
        no_sandbox: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Line up tonight's work, one run for each intent
    Queue {
        #[command(subcommand)]
        command: QueueCommand,
    },
    /// List the runs, the latest last
    Runs {
        /// Print a JSON array of what `status --json` prints
        #[arg(long)]
        json: bool,
    },
    /// Show how the latest run stands
    Status {
        #[command(flatten)]
        which: Which,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Show what the latest run has done
    Logs {
        #[command(flatten)]
        which: Which,
        /// Keep printing until the run ends
        #[arg(short, long)]
        follow: bool,
        /// Print every event, one JSON object to a line
        #[arg(long)]
        json: bool,
        /// Include each prompt, reply and check
        #[arg(long, conflicts_with = "json")]
        full: bool,
    },
    /// Stop the run that is alive, and the queue
    Stop {
        #[command(flatten)]
        which: Which,
    },
    /// Give guidance for the next attempt
    Steer {
        #[command(flatten)]
        which: Which,
        /// The guidance
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Show all that the latest run has changed
    Diff {
        /// Print a line for each file
        #[arg(long)]
        stat: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Take the latest run's commits into your checkout
    Merge {
        /// Make one commit of them
        #[arg(long)]
        squash: bool,
        /// Take every run that is done, each checked on top of the ones before
        #[arg(long, conflicts_with = "run")]
        all: bool,
        #[command(flatten)]
        which: Which,
        /// If the checks must run again, run them unconfined
        #[arg(long)]
        no_sandbox: bool,
    },
    /// Remove the worktrees, caches and branches of runs that have ended
    Clean {
        #[command(flatten)]
        which: Which,
        /// Drop unmerged work too, without asking
        #[arg(long)]
        force: bool,
    },
    /// Write the latest run's report, as one HTML file
    Report {
        /// Print the text of a pull request instead
        #[arg(long, conflicts_with = "output")]
        markdown: bool,
        /// Write one page for every run that is not merged
        #[arg(long, conflicts_with_all = ["markdown", "run"])]
        all: bool,
        #[command(flatten)]
        which: Which,
        /// Where to write it [default: with the run's log, under .git/ralph]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Run the intent's examples and the project's tests on this folder; needs no model
    Check {
        /// The files that make up the intent [default: intent.md]
        #[arg(value_name = "INTENT")]
        intents: Vec<PathBuf>,
        /// Run them unconfined
        #[arg(long)]
        no_sandbox: bool,
        /// Print what was read and the results as one JSON object
        #[arg(long)]
        json: bool,
    },
    /// List where Ralph would look in this folder, the likeliest first; needs no model
    Locate {
        /// The files that make up the intent [default: intent.md]
        #[arg(value_name = "INTENT")]
        intents: Vec<PathBuf>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Try models on this repository's own past commits
    Bench {
        #[command(flatten)]
        flags: BenchFlags,
    },
    /// Allow what this project's ralph.toml asks for beyond the sandbox
    Trust,
    /// Judge a model's command, read from standard input; runs nothing
    Guard {
        /// Print verdict, command and reason as JSON
        #[arg(long)]
        json: bool,
    },
    /// Check the server, the model, git, the sandbox and the project's tools
    Doctor {
        #[command(flatten)]
        model: ModelFlags,
    },
    /// See and get models
    Model {
        /// The model server [default: Ollama on this machine]
        #[arg(long, value_name = "URL", global = true)]
        server: Option<String>,
        #[command(subcommand)]
        command: ModelCommand,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Print the reference of every command, in Markdown
        #[arg(long)]
        markdown: bool,
    },
}

#[derive(Args)]
pub(crate) struct Which {
    /// The run that is meant, as `ralph runs` names it
    #[arg(long, value_name = "FEATURE")]
    pub run: Option<String>,
}

#[derive(Args)]
pub(crate) struct BenchFlags {
    /// A model to try; may be repeated [default: the configured one, or else all that the server has]
    #[arg(long, value_name = "NAME")]
    pub model: Vec<String>,
    /// The model server
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// How many commits to try
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=100))]
    pub tasks: usize,
    /// Stop after this long; the next `ralph bench` goes on
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    /// Run the models' code unconfined
    #[arg(long)]
    pub no_sandbox: bool,
}

#[derive(Subcommand)]
pub(crate) enum QueueCommand {
    /// Add intents, each of which gets a run and a branch of its own
    Add {
        /// Their files; `-` reads text, or the JSON of a list of issues, from standard input
        #[arg(value_name = "INTENT", required = true)]
        intents: Vec<PathBuf>,
    },
    /// Show the queue, and how each run ended
    List,
    /// Take intents out of the queue
    Remove {
        /// Their files, or their numbers in the list
        #[arg(value_name = "INTENT", required = true)]
        intents: Vec<PathBuf>,
    },
    /// Work through the queue; --max-time is shared among its runs
    Start {
        /// Build each run on the last one that was done, and not on HEAD
        #[arg(long)]
        stack: bool,
        /// How many runs work at once
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=32), conflicts_with = "stack")]
        jobs: u8,
        #[command(flatten)]
        flags: Box<RunFlags>,
    },
}

#[derive(Subcommand)]
pub(crate) enum ModelCommand {
    /// List the server's models, and which fit in memory
    List,
    /// Have Ollama download a model; asking again resumes
    Pull {
        /// Its name in Ollama's library
        name: String,
    },
}

#[derive(Args, Default, Clone)]
pub(crate) struct ModelFlags {
    /// The model server [default: Ollama on this machine]
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// The model [default: the best installed one that fits]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

#[derive(Args, Default)]
pub(crate) struct RunFlags {
    /// The model server; give it again to draw candidates on several [default: Ollama on this machine]
    #[arg(long, value_name = "URL")]
    pub server: Vec<String>,
    /// The model [default: the best installed one that fits]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Hold this many conversations on a step at once, over the servers' slots [default: one for each server]
    #[arg(long, value_name = "N", value_parser = lanes)]
    pub parallel: Option<usize>,
    /// A second model, for the plan, plateaus and the review
    #[arg(long, value_name = "NAME")]
    pub planner_model: Option<String>,
    /// The window [default: what is served, or what fits in memory]
    #[arg(long, value_name = "TOKENS", value_parser = positive::<usize>)]
    pub context: Option<usize>,
    /// Stop after this many iterations [default: 30]
    #[arg(long, value_name = "N", value_parser = positive::<u32>)]
    pub max_iterations: Option<u32>,
    /// Stop after this long, such as 90s, 45m or 8h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,
    /// Examples that the model never sees, and that "done" needs
    #[arg(long, value_name = "FILE")]
    pub holdout: Option<PathBuf>,
    /// Unseen variations of the examples, run after each commit
    #[arg(long, value_name = "FILE")]
    pub probe: Option<PathBuf>,
    /// A command that prints a number last; higher is better
    #[arg(long, value_name = "COMMAND", requires = "target")]
    pub score: Option<String>,
    /// The score that "done" needs
    #[arg(long, value_name = "N", requires = "score", allow_negative_numbers = true, value_parser = finite)]
    pub target: Option<f64>,
    /// Return as soon as the run has begun
    #[arg(long)]
    pub detach: bool,
    /// Merge when the run is done
    #[arg(long)]
    pub merge: bool,
    /// Run the model's code unconfined
    #[arg(long)]
    pub no_sandbox: bool,
}

pub(crate) fn positive<T: std::str::FromStr + Default + PartialEq>(
    text: &str,
) -> Result<T, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| *number != T::default())
        .ok_or_else(|| "it must be a whole number above 0".to_owned())
}

pub(crate) fn lanes(text: &str) -> Result<usize, String> {
    positive(text)
        .ok()
        .filter(|number| *number <= MOST_PARALLEL)
        .ok_or_else(|| format!("it must be a whole number from 1 to {MOST_PARALLEL}"))
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let is_sane = |time: &Duration| !time.is_zero() && time.as_secs() < 366 * 24 * 3600;
    humantime::parse_duration(&text.trim().to_lowercase())
        .ok()
        .filter(is_sane)
        .ok_or_else(|| "it must be a time with its unit, such as 90s, 45m or 8h".to_owned())
}

fn finite(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| "it must be a number".to_owned())
}
