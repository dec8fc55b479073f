//! The clues in a bug report beyond its words: the frames of a trace, quoted messages, and the names of code.

use std::collections::BTreeMap;

use crate::text::{identifiers, regex};

/// How surely an identifier names the code that a report is about, by where and how it is written.
const WORD_IN_PROSE: f64 = 0.15;
const WORD_IN_TITLE: f64 = 0.7;
pub(super) const CODE_IN_PROSE: f64 = 1.0;
const CODE_IN_TITLE: f64 = 2.0;
/// A shorter run of words is found in too many files.
const SHORTEST_MESSAGE: usize = 15;

/// One line of a stack trace.
pub(super) struct Frame {
    /// This may be a path on another machine.
    path: String,
    /// Empty if the trace does not name it.
    pub function: String,
    /// 1 for the innermost frame of its trace, and less for each frame further out.
    pub weight: f64,
}

impl Frame {
    /// Whether the frame is in the project's file at `path`. The two paths must share up to three last parts.
    pub(super) fn is_in(&self, path: &str) -> bool {
        let pairs = self.path.rsplit('/').zip(path.rsplit('/'));
        let shared_parts = pairs.take_while(|(one, other)| one == other).count();
        // An installed copy of the project lacks these folders.
        let project_parts = path
            .split('/')
            .filter(|part| !matches!(*part, "src" | "lib"))
            .count();
        let frame_parts = self.path.split('/').count();
        shared_parts >= project_parts.min(frame_parts).clamp(1, 3)
    }
}

pub(super) struct Clues {
    /// The first line of the report.
    pub title: String,
    /// Only those in the project's own files.
    pub frames: Vec<Frame>,
    /// Parts of error messages, which the source may hold word for word.
    pub messages: Vec<String>,
    /// Each identifier, with how surely it names the code that the report is about.
    pub names: BTreeMap<String, f64>,
    /// Paths and dotted names, with `/` for each dot: `shop.cart` gives `shop/cart`, and `cart.py` gives `cart/py`.
    pub modules: Vec<String>,
}

impl Clues {
    pub(super) fn from_report(text: &str, is_in_project: &dyn Fn(&Frame) -> bool) -> Self {
        let title = text
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default();
        let prose = without_python_frames(text);
        let traces = text.split("Traceback (most").take(20);
        let dotted_names = regex!(r"\b\w+(?:[./]\w+)+").find_iter(&prose).take(200);
        Self {
            title: title.to_owned(),
            frames: traces
                .flat_map(|trace| parse_trace(trace, is_in_project))
                .collect(),
            messages: find_messages(text),
            names: weigh_names(title, &prose),
            modules: dotted_names
                .map(|name| name.as_str().replace('.', "/"))
                .collect(),
        }
    }
}

/// The frames that are in the project, the innermost first.
fn parse_trace(trace: &str, is_in_project: &dyn Fn(&Frame) -> bool) -> Vec<Frame> {
    // A path, followed by one of `", line 3, in f`, `:3:7: in f` and ` in f(`.
    let pattern = regex!(
        r#"([\w.\\/-]+\.\w+)(?:", line \d+, in (\w+)|:\d+(?::\d+)?(?::? in (\w+))?| in (\w+)\()"#
    );
    let mut frames = Vec::new();
    for found in pattern.captures_iter(trace).take(200) {
        let function = found.get(2).or(found.get(3)).or(found.get(4));
        let frame = Frame {
            path: found[1]
                .replace('\\', "/")
                .trim_start_matches("./")
                .to_owned(),
            function: function.map_or("", |name| name.as_str()).to_owned(),
            weight: 0.0,
        };
        if is_in_project(&frame) {
            frames.push(frame);
        }
    }
    // Python lists the innermost frame last, and most other languages list it first.
    if frames.iter().any(|frame| frame.path.ends_with(".py")) {
        frames.reverse();
    }
    for (depth, frame) in frames.iter_mut().enumerate() {
        frame.weight = 1.0 / (1.0 + 0.5 * depth as f64);
    }
    frames
}

/// Runs of three to six plain words in an error or in quotes. The rest of a message may be values that were filled in.
fn find_messages(text: &str) -> Vec<String> {
    let error_or_quotation =
        regex!(r#"(?m)(?:Error|Exception|Warning|error|WARNING)\w*: (.+)$|"([^"\n]{15,})""#);
    let plain_words = regex!(r"[A-Za-z]+(?:,? [A-Za-z]+){2,5}");
    let messages = error_or_quotation
        .captures_iter(text)
        .filter_map(|found| found.get(1).or(found.get(2)));
    messages
        .flat_map(|message| plain_words.find_iter(message.as_str()))
        .filter(|words| words.len() >= SHORTEST_MESSAGE)
        .map(|words| words.as_str().to_owned())
        .take(12)
        .collect()
}

/// `text` without each `File "..."` line and the line of source under it.
fn without_python_frames(text: &str) -> String {
    let mut lines = Vec::new();
    let mut follows_a_frame = false;
    for line in text.lines() {
        let is_a_frame = line.trim_start().starts_with("File \"");
        if !is_a_frame && !follows_a_frame {
            lines.push(line);
        }
        follows_a_frame = is_a_frame;
    }
    lines.join("\n")
}

/// Gives each identifier the greatest weight of the places in which it appears.
fn weigh_names(title: &str, prose: &str) -> BTreeMap<String, f64> {
    // Text in backticks, a call, snake_case, camelCase, or a name after a dot.
    let code = regex!(r"`[^`\n]+`|\w+\(|\w*_\w+|\b\w*[a-z][A-Z]\w+|\.\w+");
    let mut places = vec![(prose, WORD_IN_PROSE), (title, WORD_IN_TITLE)];
    places.extend(
        code.find_iter(prose)
            .take(300)
            .map(|found| (found.as_str(), CODE_IN_PROSE)),
    );
    places.extend(
        code.find_iter(title)
            .map(|found| (found.as_str(), CODE_IN_TITLE)),
    );
    let mut names = BTreeMap::<String, f64>::new();
    for (text, weight) in places {
        for name in identifiers(text).filter(|name| name.len() > 2).take(400) {
            let greatest = names.entry(name.to_owned()).or_default();
            *greatest = greatest.max(weight);
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_of_an_installed_copy_is_in_the_projects_file() {
        let table = [
            ("/venv/site-packages/shop/cart.py", "src/shop/cart.py", true),
            ("cart.py", "src/shop/cart.py", true),
            (
                "/venv/site-packages/other/cart.py",
                "src/shop/cart.py",
                false,
            ),
        ];
        for (frame_path, path, expected) in table {
            let frames = parse_trace(&format!("{frame_path}:3"), &|_| true);
            assert_eq!(frames[0].is_in(path), expected, "{frame_path}");
        }
    }

    #[test]
    fn a_report_gives_its_frames_messages_and_names() {
        let report = "Crash in `total`\n\nI call add_item twice.\nTraceback (most recent call last):\n  \
            File \"app.py\", line 1, in main\n    run_all()\n  File \"cart.py\", line 9, in total\n    fail()\n\
            ValueError: the price is missing: 7\n";
        let clues = Clues::from_report(report, &|_| true);
        let functions: Vec<&str> = clues
            .frames
            .iter()
            .map(|frame| frame.function.as_str())
            .collect();
        assert_eq!(functions, ["total", "main"]);
        assert_eq!(clues.messages, ["the price is missing"]);
        let table = [
            ("total", Some(CODE_IN_TITLE)),
            ("Crash", Some(WORD_IN_TITLE)),
            ("add_item", Some(CODE_IN_PROSE)),
            ("twice", Some(WORD_IN_PROSE)),
            ("run_all", None),
        ];
        for (name, weight) in table {
            assert_eq!(clues.names.get(name).copied(), weight, "{name}");
        }
    }
}
