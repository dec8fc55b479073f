//! Reads what a command printed. This file cuts output down to the lines that matter.

pub(crate) mod compared_values;
pub(crate) mod results;
pub(crate) mod test_errors;

use crate::text::{clip_middle, regex};

const MAX_LINES: usize = 24;
const LONGEST_LINE: usize = 240;
/// A long output keeps this many lines before its first error, and at its end.
const CONTEXT_LINES: usize = 4;

/// `output` without noise, and cut to the part around its first error if it is still long.
pub(crate) fn condense(output: &str) -> String {
    let output = console::strip_ansi_codes(output);
    let mut kept = remove_noise(&output);
    if kept.lines.len() > MAX_LINES {
        remove_warnings(&mut kept.lines);
    }
    if kept.lines.len() > MAX_LINES {
        cut_around_first_error(&kept)
    } else {
        join_clipped(&kept.lines)
    }
}

/// Whether [`condense`] must leave out more than noise.
pub(crate) fn is_cut_by_condense(output: &str) -> bool {
    condense(output).lines().count() > MAX_LINES
}

/// [`condense`] without the lines that hold a time or a percentage, so that two runs of one failure compare equal.
pub(crate) fn condense_without_times(output: &str) -> String {
    let time_or_percentage = regex!(r"\b\d+(\.\d+)?m?s\b|\[\s*\d+%\]$");
    let text = condense(output);
    // In a line with quotes, the number may be a value under test.
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| !time_or_percentage.is_match(line) || line.contains(['"', '\'']))
        .collect();
    lines.join("\n")
}

/// The name that an error says is undefined, or cannot be imported.
pub(crate) fn find_undefined_name(output: &str) -> Option<&str> {
    let found = regex!(
        r"(?:NameError: name|ReferenceError:|fixture|cannot import name|No module named|export named|undefined:|cannot find function) [`']?(\w+)"
    )
    .captures(output)?;
    Some(found.get(1)?.as_str())
}

struct KeptLines<'a> {
    lines: Vec<&'a str>,
    /// The line that ends the last Python traceback.
    last_exception: Option<&'a str>,
}

/// Leaves out blank lines, repeats, the frames of libraries, and what runners print about themselves.
fn remove_noise(output: &str) -> KeptLines<'_> {
    let mut lines: Vec<&str> = Vec::new();
    let mut last_exception = None;
    let mut frame: Option<PythonFrame> = None;
    for line in output.lines().map(str::trim_end) {
        if line.is_empty() {
            continue;
        }
        let previous = frame;
        frame = PythonFrame::parse(line).or(previous.filter(|frame| indent(line) > frame.indent));
        let is_exception =
            frame.is_none() && previous.is_some_and(|frame| indent(line) < frame.indent);
        let is_in_a_library = frame.is_some_and(|frame| frame.is_in_a_library);
        let is_a_repeat = lines.iter().rev().take(4).any(|earlier| *earlier == line);
        if is_exception {
            last_exception = Some(line);
            lines.push(line);
        } else if !is_in_a_library && !is_a_repeat && !is_noise(line) {
            lines.push(line);
        }
    }
    KeptLines {
        lines,
        last_exception,
    }
}

/// Node's own frames, rulers, and the counters and progress of runners and compilers.
fn is_noise(line: &str) -> bool {
    let noise = regex!(
        r#"(?x)^\s*(at\ .*node:|(at\ )?\[eval\]|at\ (async\ )?[\w.<>]+\ \(<anonymous>\)|node:internal|Node\.js\ v|Traceback\ \(most|[\^~\ ]+$|[-=_.]{5,}\s*$|---$|\.\.\.$|duration_ms|
        type:|failureType|stack:|location:|1\.\.\d|TAP\ version|\#\ (Subtest|tests|suites|pass|fail|cancelled|skipped|todo|duration)|ok\ \d|Compiling\ |Finished\ |
        note:\ run\ with|Ran\ \d+\ tests?\ in|===\ RUN|---\ PASS|Require\ stack|throw\ err|.*\(node:.*\)$|FAILED\ \(\w+=)|\.\.\.\ (ok|FAIL|ERROR)$"#
    );
    noise.is_match(line)
}

/// One call in a Python traceback. Its source lines are indented further than
/// its `File` line. The exception's line is indented less.
#[derive(Clone, Copy)]
struct PythonFrame {
    indent: usize,
    is_in_a_library: bool,
}

impl PythonFrame {
    fn parse(line: &str) -> Option<Self> {
        let path = line.trim_start().strip_prefix("File \"")?;
        Some(Self {
            indent: indent(line),
            is_in_a_library: path.starts_with(['/', '<']),
        })
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Removes a compiler's warnings, with the source lines and hints under them. They would crowd out the failure.
fn remove_warnings(lines: &mut Vec<&str>) {
    let mut is_in_a_warning = false;
    lines.retain(|line| {
        let is_a_continuation = line
            .starts_with(|letter: char| letter == ' ' || letter.is_ascii_digit())
            || ["help:", "note:", "..."]
                .iter()
                .any(|start| line.starts_with(start));
        is_in_a_warning = line.starts_with("warning: ") || (is_in_a_warning && is_a_continuation);
        !is_in_a_warning
    });
}

/// The lines from just before the first error, and the last few. There must be more than [`MAX_LINES`].
fn cut_around_first_error(kept: &KeptLines) -> String {
    let lines = &kept.lines;
    let error = regex!(
        r"^(FAIL:|ERROR:|E  |error\b|\s*not ok|--- FAIL|\s*●|---- )|: error\b|Error:|panicked at"
    );
    let left_out = lines.len() - MAX_LINES;
    let first_error = lines
        .iter()
        .position(|line| error.is_match(line))
        .unwrap_or(0);
    let head_start = first_error.saturating_sub(CONTEXT_LINES).min(left_out);
    let head = head_start..head_start + MAX_LINES - CONTEXT_LINES;
    let tail_start = lines.len() - CONTEXT_LINES;
    let mut tail = lines[tail_start..].to_vec();
    // A long message, or a runner's summary, may have pushed the last exception out of the tail.
    if let Some(at) = lines
        .iter()
        .rposition(|line| Some(*line) == kept.last_exception)
        && at < tail_start
        && !head.contains(&at)
    {
        tail[0] = lines[at];
    }
    format!(
        "{}\n[{left_out} more lines]\n{}",
        join_clipped(&lines[head]),
        join_clipped(&tail)
    )
}

fn join_clipped(lines: &[&str]) -> String {
    let clipped: Vec<String> = lines
        .iter()
        .map(|line| clip_middle(line, LONGEST_LINE).replace('\n', " "))
        .collect();
    clipped.join("\n")
}

#[cfg(test)]
mod tests {
    use super::condense;

    #[test]
    fn the_exception_is_always_kept_and_colour_codes_never_are() {
        let frames = |count, path: &str| -> String {
            let frame =
                |line| format!("      File \"{path}\", line {line}\n        call_{line}()\n");
            (0..count).map(frame).collect()
        };
        let message: String = (0..40).map(|line| format!("    detail {line}\n")).collect();
        for (frames, after) in [
            (frames(2, "<doctest example[1]>"), ""),
            (frames(2, "/usr/lib/x.py"), ""),
            (frames(30, "calc.py"), &message),
        ] {
            let output =
                format!("Exception raised:\n{frames}    \u{1b}[31mHalt\u{1b}[0m: no\n{after}");
            let short = condense(&output);
            assert!(
                short.contains("    Halt: no") && !short.contains('\u{1b}'),
                "{short}"
            );
        }
    }

    #[test]
    fn warnings_are_left_out_of_a_long_output() {
        let warning = |line| {
            format!(
                "warning: old {line}\n --> a.rs:{line}\n{line} | Error::new()\nhelp: mend {line}\n"
            )
        };
        let warnings: String = (0..30).map(warning).collect();
        assert_eq!(condense(&format!("{warnings}left: 1\n")), "left: 1");
    }

    #[test]
    fn the_error_survives_a_long_output_and_library_frames_do_not() {
        let chatter: String = (0..500).map(|number| format!("line {number}\n")).collect();
        let trace = "  File \"/usr/lib/x.py\", line 1\n    inner()\n  File \"a.py\", line 2\n    f()\nValueError: no\n";
        let short = condense(&format!("{chatter}{trace}{chatter}"));
        assert!(
            short.contains("a.py")
                && short.contains("ValueError: no")
                && !short.contains("inner")
                && short.lines().count() < 30
        );
    }

    #[test]
    fn a_time_is_left_out_unless_it_may_be_a_value() {
        let output = "1 failed in 0.52s\nF. [100%]\nassert '5s' == '6s'\n";
        assert_eq!(super::condense_without_times(output), "assert '5s' == '6s'");
    }

    #[test]
    fn an_undefined_name_is_found_in_each_language() {
        let table = [
            ("NameError: name 'half' is not defined", Some("half")),
            ("ReferenceError: half is not defined", Some("half")),
            ("./a.go:3:2: undefined: half", Some("half")),
            ("error[E0425]: cannot find function `half`", Some("half")),
            ("AssertionError: 1 != 2", None),
        ];
        for (output, expected) in table {
            assert_eq!(super::find_undefined_name(output), expected);
        }
    }
}
