//! `search`: matching lines, and the definitions that they are in.

use ralph_guard::Call;

use super::{CallError, Shell, Spec, Tool, Workbench, list_briefly, require};
use crate::code::search::{Hit, SearchResults, search};

const MAX_HITS: usize = 500;

pub(super) struct Search;

impl Tool for Search {
    fn spec(&self) -> Spec {
        Spec {
            name: "search",
            aliases: &["grep", "grep_search", "search_files", "find"],
            description: "List the project's lines that hold a text",
            required: &[("text", "string")],
            optional: &[],
        }
    }

    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        _: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let text = call.text_argument(&["text", "query", "pattern", "regex"]);
        let text = require(text.filter(|text| !text.is_empty()), "text")?;
        let SearchResults { mut hits, skipped } =
            search(&workbench.tree, &|line| line.find(&text), MAX_HITS);
        // Models often pass a regex where literal text is expected.
        if hits.is_empty()
            && let Ok(pattern) = regex::RegexBuilder::new(&text)
                .case_insensitive(true)
                .multi_line(true)
                .build()
        {
            let find = |line: &str| Some(pattern.find(line)?.start());
            hits = search(&workbench.tree, &find, MAX_HITS).hits;
        }
        if hits.is_empty() {
            return Ok(nothing_found(&text, &skipped));
        }
        let mut lines: Vec<String> = hits.iter().map(describe_hit).collect();
        if hits.len() == MAX_HITS {
            lines.push(format!(
                "[Only the first {MAX_HITS} are listed. Search for a longer text.]"
            ));
        }
        Ok(workbench.shorten_output(&lines.join("\n")))
    }
}

fn nothing_found(text: &str, skipped: &[String]) -> String {
    let mut result = format!(
        "No line of the project's own files holds `{text}`. To search dependencies or ignored files, run grep."
    );
    if !skipped.is_empty() {
        result += &format!(
            "\nNot searched, as large, binary or secret: {}.",
            list_briefly(skipped)
        );
    }
    result
}

fn describe_hit(hit: &Hit) -> String {
    let Hit {
        path,
        line_number,
        definition,
        line,
    } = hit;
    match definition {
        Some(name) => format!("{path}:{line_number} (in {name}): {line}"),
        None => format!("{path}:{line_number}: {line}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn a_hit_names_its_definition_and_a_pattern_is_the_second_resort() {
        let mut workbench =
            Bench::with(&[("a.py", "class A:\n    def b(self):\n        return LIMIT\n")]);
        for text in ["LIMIT", "lim.t|other"] {
            assert_eq!(
                workbench.call("search", json!({ "text": text })).unwrap(),
                "a.py:3 (in A.b): return LIMIT"
            );
        }
    }

    #[test]
    fn a_hit_in_a_long_or_minified_line_shows_the_match() {
        let line = format!("{}needle{}", "é,".repeat(900), ",b".repeat(900));
        for path in ["words.json", "app.min.js", "Cargo.lock"] {
            let result = Bench::with(&[(path, &line)]).call("search", json!({ "text": "needle" }));
            let result = result.unwrap();
            assert!(
                result.contains(",needle,") && result.len() < 200,
                "{result}"
            );
        }
    }

    #[test]
    fn a_miss_names_what_was_not_searched() {
        let large = "needle\n".repeat(200_000);
        let mut workbench = Bench::with(&[("data.txt", &large), (".env", "needle")]);
        let result = workbench
            .call("search", json!({ "text": "needle" }))
            .unwrap();
        assert!(result.ends_with("secret: data.txt, .env."), "{result}");
    }

    #[test]
    fn what_is_left_out_can_be_read() {
        let mut workbench = Bench::with(&[("a.txt", &"needle\n".repeat(300))]);
        assert!(
            workbench
                .call("search", json!({ "text": "needle" }))
                .unwrap()
                .contains("@output")
        );
        let rest = workbench.call(
            "read",
            json!({ "path": "@output", "offset": 150, "limit": 1 }),
        );
        assert!(rest.unwrap().contains("a.txt:150: needle"));
    }
}
