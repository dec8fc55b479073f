//! How a runner's output names its results and errors.
//!
//! The two formats that many runners share are in this folder. A format of one runner is in that runner's file.

pub(super) mod junit;
pub(super) mod tap;

/// The outcome of a test case. The order makes the worse of two outcomes the greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TestOutcome {
    Passed,
    Skipped,
    Failed,
}

impl TestOutcome {
    /// Any word that is not known counts as a failure.
    pub(super) fn from_word(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            "ok" | "pass" | "passed" => Self::Passed,
            "skip" | "skipped" | "ignored" | "pending" | "todo" | "expected failure" => {
                Self::Skipped
            }
            _ => Self::Failed,
        }
    }
}

/// The name and the outcome of each test. A name may come more than once.
pub(crate) type Results = Vec<(String, TestOutcome)>;

/// The name of each test, and why it failed or was skipped.
/// A name may lack the first parts of the result's name, up to a `::`.
pub(crate) type Errors = Vec<(String, String)>;

/// A format must be a `static`, since formats are told apart by their addresses.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    /// The runner writes the file `{report}`.
    Report(&'static ReportFormat),
    Printed(&'static PrintedFormat),
}

/// Both functions give `None` for a report in another format.
pub(crate) struct ReportFormat {
    pub parse_results: fn(report: &str) -> Option<Results>,
    pub parse_errors: fn(report: &str) -> Option<Errors>,
}

/// A project's own command may print any format, so these functions are tried on the output of other runners too.
/// They must find nothing there.
pub(crate) struct PrintedFormat {
    pub parse_results: fn(output: &str) -> Results,
    /// Rewrites the output before markers are looked for, if a line alone does not say enough.
    pub prepare_for_markers: Option<fn(output: &str) -> String>,
    pub parse_marker: fn(line: &str) -> Option<Marker>,
}

/// A line of output that tells where a test's error begins or ends.
pub(crate) enum Marker {
    /// The lines that follow are the error of the test of this name.
    ErrorOf(String),
    EndOfError,
    Skipped {
        name: String,
        reason: String,
    },
    /// The current error is that of a group, which failed only because the preceding test did.
    SameErrorAsBefore,
}
