//! `search`: matching lines, and the definitions that they are in.

use ralph_guard::Call;

use super::{Fault, Shell, Spec, Tool, Workbench, need};
use crate::code::index::{Hit, search};

const MOST_HITS: usize = 500;

pub(super) struct Search;

impl Tool for Search {
    fn spec(&self) -> Spec {
        Spec {
            name: "search",
            other_names: &["grep", "grep_search", "search_files", "find"],
            description: "List the project's lines that hold a text",
            required: &[("text", "string")],
            optional: &[],
        }
    }

    fn call(&self, call: &Call, bench: &mut Workbench, _: &mut dyn Shell) -> Result<String, Fault> {
        let text = call.text(&["text", "query", "pattern", "regex"]);
        let text = need(text.filter(|text| !text.is_empty()), "text")?;
        let mut hits = search(&bench.tree, &|line| line.contains(&text), MOST_HITS);
        // Models often write a pattern where a text is asked for.
        if hits.is_empty()
            && let Ok(pattern) = regex::RegexBuilder::new(&text)
                .case_insensitive(true)
                .multi_line(true)
                .build()
        {
            hits = search(&bench.tree, &|line| pattern.is_match(line), MOST_HITS);
        }
        if hits.is_empty() {
            return Ok(format!("No line holds `{text}`."));
        }
        let mut lines: Vec<String> = hits.iter().map(describe).collect();
        if hits.len() == MOST_HITS {
            lines.push(format!(
                "[Only the first {MOST_HITS} are listed. Search for a longer text.]"
            ));
        }
        Ok(bench.shortened(&lines.join("\n")))
    }
}

fn describe(
    Hit {
        path,
        number,
        definition,
        line,
    }: &Hit,
) -> String {
    match definition {
        Some(name) => format!("{path}:{number} (in {name}): {line}"),
        None => format!("{path}:{number}: {line}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn a_hit_names_its_definition_and_a_pattern_is_the_second_resort() {
        let mut bench =
            Bench::with(&[("a.py", "class A:\n    def b(self):\n        return LIMIT\n")]);
        for text in ["LIMIT", "lim.t|other"] {
            assert_eq!(
                bench.call("search", json!({ "text": text })).unwrap(),
                "a.py:3 (in A.b): return LIMIT"
            );
        }
    }

    #[test]
    fn what_is_left_out_can_be_read() {
        let mut bench = Bench::with(&[("a.txt", &"needle\n".repeat(300))]);
        assert!(
            bench
                .call("search", json!({ "text": "needle" }))
                .unwrap()
                .contains("@output")
        );
        let rest = bench.call(
            "read",
            json!({ "path": "@output", "offset": 150, "limit": 1 }),
        );
        assert!(rest.unwrap().contains("a.txt:150: needle"));
    }
}
