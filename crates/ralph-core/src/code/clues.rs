//! What a report gives beyond its words: the frames of a trace, quoted messages, and the names of code.

use std::collections::BTreeMap;

use crate::text::{identifiers, regex};

/// One line of a trace. Its path may be from another machine.
pub(super) struct Frame {
    path: String,
    pub function: String,
    /// 1 for the innermost of its trace, and less for each one further out.
    pub weight: f64,
}

impl Frame {
    /// Whether it is in the project's file at `path`. An installed copy lacks folders such as `src`.
    pub(super) fn is_in(&self, path: &str) -> bool {
        let (theirs, ours) = (self.path.rsplit('/'), path.rsplit('/'));
        let shared = theirs
            .clone()
            .zip(ours.clone())
            .take_while(|(one, other)| one == other)
            .count();
        shared
            >= ours
                .filter(|part| !matches!(*part, "src" | "lib"))
                .count()
                .min(theirs.count())
                .clamp(1, 3)
    }
}

pub(super) struct Clues {
    pub title: String,
    pub frames: Vec<Frame>,
    /// Runs of words that may stand in the source as they are.
    pub messages: Vec<String>,
    /// Each identifier, with how surely it names code that the text is about.
    pub names: BTreeMap<String, f64>,
    /// Paths and dotted modules, as paths without an extension.
    pub modules: Vec<String>,
}

impl Clues {
    /// `is_ours` tells whether a frame is in the project.
    pub(super) fn in_text(text: &str, is_ours: &dyn Fn(&Frame) -> bool) -> Self {
        let title = text
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default()
            .to_owned();
        let frame = regex!(
            r#"([\w.\\/-]+\.\w+)(?:", line \d+, in (\w+)|:\d+(?::\d+)?(?::? in (\w+))?| in (\w+)\()"#
        );
        let mut frames = Vec::new();
        for trace in text.split("Traceback (most").take(20) {
            let found = frame.captures_iter(trace).map(|found| Frame {
                path: found[1]
                    .replace('\\', "/")
                    .trim_start_matches("./")
                    .to_owned(),
                function: found
                    .iter()
                    .skip(2)
                    .flatten()
                    .next()
                    .map_or("", |name| name.as_str())
                    .to_owned(),
                weight: 0.0,
            });
            let mut own: Vec<Frame> = found.take(200).filter(is_ours).collect();
            // Python lists the innermost frame last, and most others first.
            if own.iter().any(|frame| frame.path.ends_with(".py")) {
                own.reverse();
            }
            frames.extend(own.into_iter().zip(0..).map(|(frame, depth)| Frame {
                weight: 1.0 / (1.0 + 0.5 * f64::from(depth)),
                ..frame
            }));
        }
        let said =
            regex!(r#"(?m)(?:Error|Exception|Warning|error|WARNING)\w*: (.+)$|"([^"\n]{15,})""#)
                .captures_iter(text);
        let said = said
            .filter_map(|found| found.get(1).or(found.get(2)))
            .flat_map(|line| regex!(r"[A-Za-z]+(?:,? [A-Za-z]+){2,5}").find_iter(line.as_str()));
        let messages = said
            .map(|run| run.as_str().to_owned())
            .filter(|run| run.len() >= 15)
            .take(12)
            .collect();
        let mut is_under_a_frame = false;
        let is_prose = |line: &&str| {
            let is_a_frame = line.trim_start().starts_with("File \"");
            !std::mem::replace(&mut is_under_a_frame, is_a_frame) && !is_a_frame
        };
        let prose = text.lines().filter(is_prose).collect::<Vec<_>>().join("\n");
        let mut names = BTreeMap::new();
        let mut note = |text: &str, weight: f64| {
            for name in identifiers(text).filter(|name| name.len() > 2).take(400) {
                let known: &mut f64 = names.entry(name.to_owned()).or_default();
                *known = known.max(weight);
            }
        };
        note(&prose, 0.15);
        note(&title, 0.7);
        let code = regex!(r"`[^`\n]+`|\w+\(|\w*_\w+|\b\w*[a-z][A-Z]\w+|\.\w+");
        code.find_iter(&prose)
            .take(300)
            .for_each(|code| note(code.as_str(), 1.0));
        code.find_iter(&title)
            .for_each(|code| note(code.as_str(), 2.0));
        let dotted = regex!(r"\b\w+(?:[./]\w+)+")
            .find_iter(&prose)
            .map(|found| found.as_str().replace('.', "/"));
        Self {
            title,
            frames,
            messages,
            names,
            modules: dotted.take(200).collect(),
        }
    }
}
