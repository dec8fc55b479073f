//! The HTML report of a run.

use crate::support::*;

const MARKUP: &str = "<script>document.title='ran'</script><img src=x>";

fn reported() -> (Site, String) {
    let site = Site::with(&[(
        "intent.md",
        &GREET.replace("greets NAME.", &format!("greets NAME. `{MARKUP}`")),
    )]);
    site.start(
        &Server::coding(vec![
            submit_greet(&format!("echo \"{MARKUP}\"\n")),
            submit_greet(&format!("# </pre>{MARKUP}\n{GREETER}")),
        ]),
        &[],
    )
    .exits(0);
    let path = site.ralph(&["report"]).exits(0).stdout.trim().to_owned();
    (site, path)
}

#[test]
fn the_report_has_the_evidence_and_all_text_stays_text() {
    let (site, path) = reported();
    let page = site.read(path);
    for part in [
        "1 verified",
        "ralph merge",
        "bash greet.sh Adalovelace",
        "<ins>",
        "Actual",
        "Context use",
        "Where the time went",
        "<td>code</td><td>2</td>",
        "&lt;script&gt;",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(
        [
            "<script", "<img", "href=", "url(", "@import", "<link", "<button"
        ]
        .iter()
        .all(|part| !page.contains(part))
    );
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn chromium_draws_the_report_and_runs_nothing_in_it() {
    let (site, path) = reported();
    let page = Outcome::from_command(site.program("chromium").args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--dump-dom",
        &path,
    ]))
    .exits(0)
    .stdout;
    assert!(page.contains("<title>Greet: done</title>"));
    assert_eq!(page.matches("<svg").count(), 4);
    assert!(!page.contains("<img"));
}

#[test]
fn the_report_names_what_broke_the_cache() {
    let site = greeting_project();
    let server = Server::new(|request| match (request.purpose, request.number) {
        (Purpose::Code, number @ 0..8) => run(&format!("seq {number}0000 {number}2000")),
        (Purpose::Code, 8) => write("greet.sh", GREETER),
        _ => submit(),
    });
    site.start(&server, &[]).exits(0);
    let prompts = site.events("prompt");
    assert!(prompts[1]["cache_break"].is_null());
    assert!(prompts[1]["repeated"].as_u64() > Some(100));
    site.ralph(&["report", "-o", "../report.html"]).exits(0);
    assert!(site.read("../report.html").contains("the window was full"));
}
