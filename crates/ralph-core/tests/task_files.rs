//! The task files of other tools, as files and on standard input.

use proptest::prelude::*;
use ralph_core::{ErrorKind, Intent, PastedIntent, Result};
use serde_json::{Value, json};

const BEADS: &str = r#"{"id":"pan-1","title":"Fax orders","status":"closed","close_reason":"Nobody has a fax"}
{"id":"pan-2","title":"Export","description":"Write a file.","acceptance_criteria":"- One row each","status":"in_progress","assignee":"Ana de la Cruz","dependencies":[{"depends_on_id":"pan-1"}]}
{"id":"pan-3","title":"Telex orders","status":"tombstone"}
"#;
const LINEAR: &str = "\u{feff}ID,Title,Description,Status,Assignee,Acceptance Criteria\r
PAN-1,Fax orders,By night.,Canceled,,\r
PAN-2,Export,Write a file.,Needs a look,Ana de la Cruz,One row each\r
PAN-3,Telex orders,,Done,,\r
";
const JIRA: &str = "Summary,Issue key,Status,Resolution,Project description,Description,Custom field (Acceptance Criteria)
Fax orders,PAN-1,Done,Won't Do,All about the pantry,,
Export,PAN-2,To Do,Unresolved,All about the pantry,Write a file.,One row each
Telex orders,PAN-3,Resolved,Fixed,All about the pantry,,
";
const LISTS: [(&str, &str); 3] = [
    ("issues.jsonl", BEADS),
    ("export.csv", LINEAR),
    ("Jira.CSV", JIRA),
];

fn parse(name: &str, text: &str) -> Result<Intent> {
    Intent::parse(&[(name.to_owned(), text.to_owned())])
}

fn work(intent: &Intent) -> Vec<&str> {
    let requirements = intent.requirements.iter();
    requirements.map(|one| one.text.as_str()).collect()
}

#[test]
fn a_closed_task_of_a_tracker_is_listed_and_is_no_work() {
    for (name, text) in LISTS {
        let intent = parse(name, text).unwrap();
        assert_eq!(work(&intent), ["Export\nWrite a file.\n- One row each"]);
        assert_eq!(intent.left_out().len(), 2, "{name}");
    }
}

#[test]
fn a_task_on_standard_input_keeps_its_criteria() {
    for (name, text) in LISTS {
        let items = PastedIntent::parse(text).unwrap();
        let [Err(closed), Ok(open), Err(_)] = items.as_slice() else {
            panic!("{name}: {items:?}");
        };
        assert!(
            closed
                .message
                .starts_with("item 1 (Fax orders): its status is")
        );
        let work = work(&parse(&open.name, &open.text).unwrap()).join("\n");
        assert!(work.contains("Write a file.") && work.contains("One row each"));
    }
}

#[test]
fn a_bad_item_is_named_and_spoils_no_other() {
    let issues = json!([
        { "number": 1, "title": "A", "body": "Add it.", "state": "OPEN", "milestone": { "title": "v1" } },
        { "number": 2, "body": "Add it." },
        { "number": 3, "title": "C", "body": "a".repeat(1 << 20) },
        { "number": 4, "title": "D", "body": "", "state": "CLOSED", "stateReason": "NOT_PLANNED" },
        { "iid": 5, "title": "E", "description": "Add it.", "state": "opened" },
    ]);
    let items = PastedIntent::parse(&issues.to_string()).unwrap();
    let outcomes = items
        .into_iter()
        .map(|item| item.map_or_else(|error| error.message, |intent| intent.name));
    let expected = [
        "issue-1.thread.json",
        "item 2 (#2): it has no title",
        "item 3 (#3 C): the text is larger than 1 MiB",
        "item 4 (#4 D): its status is not planned",
        "issue-5.thread.json",
    ];
    assert_eq!(Vec::from_iter(outcomes), expected);
}

#[test]
fn a_file_with_nothing_left_to_do_says_so() {
    let table = [
        ("a.csv", "Title,Status\nA,Done\nB,Canceled"),
        (
            "a.json",
            r#"[{"number": 1, "title": "A", "state": "CLOSED"}]"#,
        ),
        ("a.md", "---\nstatus: Done\n---\n\n- [ ] A\n"),
    ];
    for (name, text) in table {
        let error = parse(name, text).unwrap_err();
        assert_eq!(error.kind, ErrorKind::NothingToDo, "{error}");
    }
    let plan = parse("prd.json", r#"[{"title": "A", "status": "done"}]"#).unwrap();
    assert!(plan.requirements[0].ticked);
    assert!(plan.summary().remarks[0].starts_with("Nothing is left to do"));
}

#[test]
fn front_matter_gives_the_title_and_may_hold_the_task() {
    let table: [(&str, &str, &str, &[&str]); 5] = [
        (
            "status: To Do",
            "## Description\n\nAdd it.\n\n## Acceptance Criteria\n\n- [ ] A",
            "Export",
            &["Description\nAdd it.", "A"],
        ),
        ("status: To Do", "", "Export", &["Export"]),
        (
            "status: To Do\ncriteria: [A]",
            "Add it.",
            "Export",
            &["Add it.", "A"],
        ),
        (
            "description: A command of ours",
            "Add it.",
            "Export",
            &["Add it."],
        ),
        ("id: 7", "# Import\n\nAdd it.", "Import", &["Add it."]),
    ];
    for (fields, body, title, expected) in table {
        let intent = parse(
            "a.md",
            &format!("---\ntitle: Export\n{fields}\n---\n\n{body}\n"),
        )
        .unwrap();
        assert_eq!(intent.title, title);
        assert_eq!(work(&intent), expected, "{fields}");
    }
}

#[test]
fn a_removed_requirement_says_so_and_a_renamed_one_is_no_work() {
    let text = "## REMOVED Requirements\n\n- Telex\n\n### Requirement: Fax\n\n```\n$ fax\nsent\n```\n\n### Requirement: Post\n\n\
        ## RENAMED Requirements\n\n- FROM: `Letters`\n- TO: `Mail`\n\n\
        ## MODIFIED Requirements\n\n### Requirement: Mail\nIt SHALL mail daily.\n";
    let intent = parse("spec.md", text).unwrap();
    let removals = work(&intent)
        .into_iter()
        .map(|text| text.starts_with("Remove this"));
    assert_eq!(Vec::from_iter(removals), [true, true, true, false]);
    assert_eq!(intent.example_blocks, []);
    assert!(intent.left_out()[0].contains("Letters"));
}

#[test]
fn prose_above_a_checklist_is_work_only_in_its_own_file() {
    let plan = "# Shop\n\nFüge einen Export hinzu.\n\n- [ ] A\n";
    let files = [("PROMPT.md", "Study the plan."), ("plan.md", plan)];
    let intent = Intent::parse(&files.map(|(name, text)| (name.into(), text.into()))).unwrap();
    assert_eq!(work(&intent), ["A", "Füge einen Export hinzu."]);
    assert_eq!(intent.left_out(), ["context: Study the plan."]);
}

#[test]
fn a_task_that_is_only_a_heading_is_work() {
    let text = "## Task 1: Export\n\n## Task 2: Import\n\nFrom CSV.\n\n## Notes\n\n## Requirements\n\n### Sort by name\n";
    let intent = parse("plan.md", text).unwrap();
    assert_eq!(
        work(&intent),
        [
            "Task 1: Export",
            "Task 2: Import\nFrom CSV.",
            "Sort by name"
        ]
    );
    assert_eq!(intent.left_out(), ["context: Notes"]);
}

#[test]
fn a_status_column_ticks_or_drops_its_row() {
    let text = "| Task | Status |\n|---|---|\n| A | Done |\n| B | Cancelled |\n| C | Blocked |\n";
    let intent = parse("plan.md", text).unwrap();
    assert_eq!(work(&intent), ["A", "C"]);
    assert!(intent.requirements[0].ticked && !intent.requirements[1].ticked);
    assert_eq!(intent.left_out(), ["cancelled: B"]);
}

#[test]
fn a_field_whose_name_ends_like_bookkeeping_is_read_or_named() {
    let table = [
        (
            "expected_status",
            json!("It returns 404 then"),
            "A\nIt returns 404 then",
            false,
        ),
        (
            "return_type",
            json!("A list of rows"),
            "A\nA list of rows",
            false,
        ),
        (
            "sorted_by",
            json!(["The name comes first"]),
            "A\n- The name comes first",
            false,
        ),
        ("expected_status", json!(404), "A", true),
        ("return_type", json!("list"), "A", true),
        ("created_by", json!("Ana de la Cruz"), "A", false),
        ("depends_on", json!(["US-1"]), "A", false),
    ];
    for (name, value, text, is_named) in table {
        let intent = parse(
            "a.json",
            &json!([{ "title": "A", name: value }]).to_string(),
        )
        .unwrap();
        assert_eq!(work(&intent), [text], "{name}");
        let remarks = intent.summary().remarks.join("\n");
        assert_eq!(remarks.contains(name), is_named, "{name}");
    }
}

#[test]
fn only_a_list_of_stories_makes_a_task_a_plan() {
    let whole: &[&str] = &["A\nB\n- C"];
    let table = [
        (
            "files",
            json!([{ "path": "a.py", "description": "C" }]),
            whole,
        ),
        ("steps", json!([{ "description": "C" }]), whole),
        ("steps", json!([{ "title": "C" }]), whole),
        ("screen", json!({ "title": "C" }), whole),
        ("userStories", json!([{ "description": "C" }]), &["C"]),
        ("aufgaben", json!([{ "title": "C" }]), &["C"]),
        ("backlog", json!({ "tasks": [{ "title": "C" }] }), &["C"]),
    ];
    for (name, value, expected) in table {
        let task = json!({ "title": "A", "description": "B", name: value });
        for root in [json!({ "tasks": [task] }), task] {
            let intent = parse("a.json", &root.to_string()).unwrap();
            assert_eq!(work(&intent), expected, "{root}");
        }
    }
}

#[test]
fn an_issue_keeps_its_number_whatever_objects_it_holds() {
    let app = json!({ "name": "Sync", "description": "It copies issues", "permissions": { "issues": "write" } });
    let table = [
        ("performed_via_github_app", app),
        ("pulls", json!([{ "title": "A first try" }])),
    ];
    for (name, value) in table {
        let issue = json!({ "number": 6, "title": "A", "body": "Add it.", name: value });
        let items = PastedIntent::parse(&issue.to_string()).unwrap();
        assert!(items[0].as_ref().unwrap().name.starts_with("issue-6."));
    }
}

#[test]
fn a_task_on_standard_input_keeps_its_comments_and_what_its_plan_says() {
    let story = json!({ "title": "Export", "description": "Write a file.", "passes": false });
    let table: [(Value, &str, &[&str]); 3] = [
        (
            json!({ "title": "Export", "status": "open", "comments": [{ "author": "ana", "text": "Use tabs." }] }),
            "Use tabs.",
            &[],
        ),
        (
            json!({ "description": "A pantry app.", "constraints": ["No new dependency"], "userStories": [story, story] }),
            "A pantry app.",
            &["No new dependency"],
        ),
        (
            json!({ "constraints": "No network", "epics": [{ "description": "All about files.", "stories": [story] }] }),
            "All about files.",
            &["No network"],
        ),
    ];
    for (input, kept, constraints) in table {
        for item in PastedIntent::parse(&input.to_string()).unwrap() {
            let item = item.unwrap();
            assert!(item.text.contains(kept), "{}", item.text);
            let intent = parse(&item.name, &item.text).unwrap();
            assert_eq!(intent.constraints, constraints, "{input}");
            assert!(work(&intent)[0].contains("Export"), "{input}");
            assert!(!work(&intent)[0].contains(kept), "{input}");
        }
    }
}

fn tasks() -> impl Strategy<Value = Vec<(String, &'static str)>> {
    let status = prop::sample::select(vec!["Todo", "Closed", "Canceled", "Odd"]);
    prop::collection::vec(("T[a-zé ,;\"\n]{0,12}", status), 1..5)
}

fn to_json_lines(tasks: &[(String, &str)]) -> String {
    let objects = tasks
        .iter()
        .map(|(title, status)| json!({ "title": title, "status": status }));
    objects.map(|object: Value| format!("{object}\n")).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(3),
        cases: 64,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_gives_the_same_items_and_loses_none(tasks in tasks()) {
        let lines = to_json_lines(&tasks);
        let list = format!("[{}]", lines.trim().replace('\n', ","));
        let mut rows = "Title,Status\n".to_owned();
        for (title, status) in &tasks {
            rows += &format!("\"{}\",{status}\n", title.replace('"', "\"\""));
        }
        let items = PastedIntent::parse(&lines).unwrap();
        prop_assert_eq!(items.len(), tasks.len());
        prop_assert_eq!(&PastedIntent::parse(&list).unwrap(), &items);
        prop_assert_eq!(&PastedIntent::parse(&rows).unwrap(), &items);
    }

    #[test]
    fn json_that_is_cut_off_is_an_error_that_names_the_place(tasks in tasks(), cut: prop::sample::Index) {
        let lines = to_json_lines(&tasks);
        let start: String = lines.chars().take(1 + cut.index(lines.chars().count())).collect();
        prop_assume!(!start.trim_end().ends_with('}'));
        let error = PastedIntent::parse(&start).unwrap_err();
        let place = format!("line {} column", start.lines().count());
        prop_assert!(error.message.contains(&place), "{}", error);
    }
}
