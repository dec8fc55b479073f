//! Tool output cut to the error and the lines that matter.

use crate::text::{clip, regex};

const MOST_LINES: usize = 24;
const LONGEST_LINE: usize = 240;

/// `output` without the frames and counters of runtimes and runners.
pub(crate) fn brief(output: &str) -> String {
    let is_noise = regex!(
        r#"(?x)^\s*(at\ .*node:|(at\ )?\[eval\]|at\ (async\ )?[\w.<>]+\ \(<anonymous>\)|node:internal|Node\.js\ v|Traceback\ \(most|[\^~\ ]+$|[-=_.]{5,}\s*$|---$|\.\.\.$|duration_ms|
        type:|failureType|stack:|location:|1\.\.\d|TAP\ version|\#\ (Subtest|tests|suites|pass|fail|cancelled|skipped|todo|duration)|ok\ \d|Compiling\ |Finished\ |
        note:\ run\ with|Ran\ \d+\ tests?\ in|===\ RUN|---\ PASS|Require\ stack|throw\ err|.*\(node:.*\)$|FAILED\ \(\w+=)|\.\.\.\ (ok|FAIL|ERROR)$"#
    );
    let output = console::strip_ansi_codes(output);
    let mut lines: Vec<&str> = Vec::new();
    let mut exceptions = Vec::new();
    let mut frame: Option<Frame> = None;
    for line in output
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
    {
        let earlier = frame.take();
        frame = Frame::at(line).or(earlier.filter(|frame| indent(line) > frame.indent));
        let is_exception =
            frame.is_none() && earlier.is_some_and(|frame| indent(line) < frame.indent);
        if is_exception {
            exceptions.push(line);
        }
        let is_left_out = frame.is_some_and(|frame| frame.is_a_librarys)
            || is_noise.is_match(line)
            || lines.iter().rev().take(4).any(|earlier| *earlier == line);
        if is_exception || !is_left_out {
            lines.push(line);
        }
    }
    if lines.len() > MOST_LINES {
        drop_warnings(&mut lines);
    }
    let shorten = |lines: &[&str]| {
        lines
            .iter()
            .map(|line| clip(line, LONGEST_LINE).replace('\n', " "))
            .collect::<Vec<_>>()
            .join("\n")
    };
    if lines.len() <= MOST_LINES {
        return shorten(&lines);
    }
    let is_error = |line: &&str| {
        regex!(r"^(FAIL:|ERROR:|E  |error\b|\s*not ok|--- FAIL|\s*●|---- )|: error\b|Error:|panicked at").is_match(line)
    };
    let start = lines
        .iter()
        .position(is_error)
        .unwrap_or(0)
        .saturating_sub(4)
        .min(lines.len() - MOST_LINES);
    let head = start..start + MOST_LINES - 4;
    // The last exception may have a long message, or be followed by a runner's summary.
    let last_exception = lines
        .iter()
        .rposition(|line| exceptions.last() == Some(line));
    let mut tail = lines[lines.len() - 4..].to_vec();
    if let Some(at) = last_exception.filter(|at| !head.contains(at) && *at < lines.len() - 4) {
        tail[0] = lines[at];
    }
    format!(
        "{}\n[{} more lines]\n{}",
        shorten(&lines[head]),
        lines.len() - MOST_LINES,
        shorten(&tail)
    )
}

/// One call in a Python traceback. Its source lines stand deeper than it, and the exception less deep.
#[derive(Clone, Copy)]
struct Frame {
    indent: usize,
    is_a_librarys: bool,
}

impl Frame {
    fn at(line: &str) -> Option<Self> {
        let path = line.trim_start().strip_prefix("File \"")?;
        Some(Self {
            indent: indent(line),
            is_a_librarys: path.starts_with(['/', '<']),
        })
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Whether `brief` must leave out more than noise.
pub(crate) fn is_long(output: &str) -> bool {
    brief(output).lines().count() > MOST_LINES
}

/// The name that code failed for, because nothing defines it or gives it.
pub(crate) fn missing_name(output: &str) -> Option<&str> {
    let found = regex!(
        r"(?:NameError: name|ReferenceError:|fixture|cannot import name|No module named|export named|undefined:|cannot find function) [`']?(\w+)"
    )
    .captures(output)?;
    Some(found.get(1)?.as_str())
}

/// A failure without the lines that differ from one run to the next.
pub(crate) fn steady(output: &str) -> String {
    let is_a_count = regex!(r"\b\d+(\.\d+)?m?s\b|\[\s*\d+%\]$");
    let text = brief(output);
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| !is_a_count.is_match(line) || line.contains(['"', '\'']))
        .collect();
    lines.join("\n")
}

/// A compiler's warnings, each with the source lines and hints under it, crowd out the failure.
fn drop_warnings(lines: &mut Vec<&str>) {
    let mut in_warning = false;
    lines.retain(|line| {
        let goes_on = line.starts_with(|letter: char| letter == ' ' || letter.is_ascii_digit())
            || ["help:", "note:", "..."]
                .iter()
                .any(|start| line.starts_with(start));
        in_warning = line.starts_with("warning: ") || in_warning && goes_on;
        !in_warning
    });
}

#[cfg(test)]
mod tests {
    use super::brief;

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
            let short = brief(&output);
            assert!(
                short.contains("    Halt: no") && !short.contains('\u{1b}'),
                "{short}"
            );
        }
    }

    #[test]
    fn warnings_give_way_to_the_failure() {
        let warning = |line| {
            format!(
                "warning: old {line}\n --> a.rs:{line}\n{line} | Error::new()\nhelp: mend {line}\n"
            )
        };
        let warnings: String = (0..30).map(warning).collect();
        assert_eq!(brief(&format!("{warnings}left: 1\n")), "left: 1");
    }

    #[test]
    fn the_error_survives_a_long_output_and_library_frames_do_not() {
        let chatter: String = (0..500).map(|number| format!("line {number}\n")).collect();
        let trace = "  File \"/usr/lib/x.py\", line 1\n    inner()\n  File \"a.py\", line 2\n    f()\nValueError: no\n";
        let short = brief(&format!("{chatter}{trace}{chatter}"));
        assert!(
            short.contains("a.py")
                && short.contains("ValueError: no")
                && !short.contains("inner")
                && short.lines().count() < 30
        );
    }
}
