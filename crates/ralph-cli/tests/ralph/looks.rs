//! How a web page looks: what the model is asked and shown, the checks at a phone's width, and the pictures.

use base64::Engine;

use crate::support::*;

const INTENT: &str = "`index.html` has a box for a name.\n";
const HEAD: &str = "<!doctype html>\n<meta name=\"viewport\" content=\"width=device-width\">\n<link rel=\"stylesheet\" href=\"site.css\">\n";
const BOX: &str = "<label>Name <input></label>\n";
const STYLES: &str = "label { color: teal; }\n";

fn with_a_page(body: &str) -> Site {
    Site::with(&[
        ("index.html", &format!("{HEAD}{body}")),
        ("site.css", STYLES),
        ("app.js", "let a;\n"),
    ])
}

/// The width and the height of each picture in the report, by its description.
fn pictures(site: &Site) -> Vec<(String, u32, u32)> {
    let report = site.read(site.ralph(&["report"]).stdout.trim());
    let mut found = Vec::new();
    for image in report
        .split("<img src=\"data:image&#x2f;png;base64,")
        .skip(1)
    {
        let parts = Vec::from_iter(image.splitn(4, '"'));
        let png = base64::engine::general_purpose::STANDARD
            .decode(parts[0].replace("&#x2f;", "/"))
            .unwrap();
        let number_at = |at: usize| u32::from_be_bytes(png[at..at + 4].try_into().unwrap());
        found.push((parts[2].to_owned(), number_at(16), number_at(20)));
    }
    found
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_new_page_is_asked_to_look_finished_and_hears_once_of_its_faults_on_a_phone() {
    let site = Site::without_git(&[("intent.md", INTENT)]);
    let wide =
        format!("{HEAD}<div class=\"wide\" style=\"width: 700px\"><input id=\"name\"></div>\n");
    let server = Server::coding(vec![
        submit_files(&[("index.html", &wide), ("site.css", STYLES)]),
        submit_edit("index.html", "<input", "<input aria-label=\"Name\""),
        submit(),
    ]);
    site.start(&server, &[])
        .exits(5)
        .says("; 1 fault on a phone")
        .says("Open the app: ")
        .says("open index.html");
    let requests = server.requests(Purpose::Code);
    assert!(
        requests[0].prompt.contains("look finished")
            && !requests[0].prompt.contains("smallest change")
    );
    let advice = requests[1].last_message();
    assert!(
        advice.contains("scrolls sideways: <div class=\"wide\">"),
        "{advice}"
    );
    assert!(
        advice.contains("without a name or label: <input id=\"name\">"),
        "{advice}"
    );
    assert!(!requests[2].last_message().contains("sideways"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_change_of_look_shows_the_model_the_page_and_the_user_both_pictures() {
    for has_vision in [false, true] {
        let site = with_a_page(&format!("{BOX}<button></button>\n"));
        let mut server = Server::coding(vec![
            submit_edit("site.css", "teal;", "navy; font-size: 2em;"),
            submit(),
        ]);
        if has_vision {
            server = server.with_feature(Feature::Vision);
        }
        site.start(&server, &["-m", "Hazla más bonita"]).exits(5);
        let requests = server.requests(Purpose::Code);
        for part in [
            BOX.trim(),
            STYLES.trim(),
            "On a phone, index.html has a control without a name",
        ] {
            assert!(
                requests[0].prompt.contains(part),
                "{part}: {}",
                requests[0].prompt
            );
        }
        assert_eq!(requests[0].messages()[0]["images"].is_array(), has_vision);
        // The page had its fault before, so the change is not blamed for it.
        assert!(!server.has_seen("But on a phone"));

        let pictures = pictures(&site);
        let names = Vec::from_iter(
            pictures
                .iter()
                .map(|(name, ..)| name.trim_start_matches("index.html: ")),
        );
        assert_eq!(
            names,
            [
                "Before, on a phone",
                "Now, on a phone",
                "Before, on a laptop",
                "Now, on a laptop"
            ]
        );
        assert!(
            pictures
                .iter()
                .all(|(_, width, height)| *width < 500 && *height < 150),
            "{pictures:?}"
        );
    }
}

fn change_a_page_served_by(command: &str) -> (Site, Outcome) {
    let site = Site::with(&[
        ("Procfile", &format!("web: {command}\n")),
        ("site/index.html", "<!doctype html>\n<p>Hello\n"),
    ]);
    let server = Server::coding(vec![
        submit_edit("site/index.html", "Hello", "Welcome"),
        submit(),
    ]);
    let outcome = site.start(&server, &["-m", "`site/index.html` says welcome."]);
    (site, outcome)
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_page_of_a_server_is_checked_through_that_server() {
    let (site, outcome) = change_a_page_served_by("python3 -m http.server $PORT --directory site");
    outcome
        .exits(5)
        .says("On a phone, the app is shown shrunk")
        .says("&& python3 -m http.server 8000");
    assert_eq!(pictures(&site).len(), 4);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_server_that_gives_no_page_is_reported_as_not_checked() {
    let gives_an_error = "python3 -c 'import http.server as h, os; \
        h.test(h.BaseHTTPRequestHandler, port=int(os.environ[\"PORT\"]), bind=\"127.0.0.1\")'";
    for command in ["false", gives_an_error] {
        let (site, outcome) = change_a_page_served_by(command);
        outcome.exits(5).says("A browser could not open the app");
        assert_eq!(pictures(&site), []);
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_fault_on_a_phone_is_still_reported_after_another_commit_is_dropped() {
    let site = with_a_page("<button></button>\n");
    let server = Server::coding(vec![submit_edit("site.css", "teal", "navy"), submit()]);
    site.start(&server, &["-m", "`site.css` uses navy."])
        .says("1 fault on a phone");
    let worktree = site.field("worktree");
    site.write(
        format!("{worktree}/site.css"),
        "label { color: navy; margin: 0; }\n",
    );
    site.start(&idler(), &["-m", "`site.css` uses navy."]);
    let last = site.git(&["-C", &worktree, "rev-parse", "HEAD"]);
    site.ralph(&["drop", last.trim()])
        .says("unverified")
        .says("1 fault on a phone");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn each_kind_of_error_on_each_changed_page_is_refused_and_a_dialog_is_none() {
    let table = [
        ("<script>alert('Hello')</script>", None),
        (
            "<script>setTimeout(() => missing(), 2000)</script>",
            Some("missing is not defined at other.html:4"),
        ),
        ("<script>console.error('no', 2)</script>", Some("no 2")),
        (
            "<script>Promise.reject(new Error('late'))</script>",
            Some("late"),
        ),
        (
            "<script>document.body?.append(Object.assign(new Image(), { src: 'a' + '.png' }))</script>",
            Some("cannot load a.png"),
        ),
    ];
    for (script, error) in table {
        let site = with_a_page(BOX);
        let work = submit_files(&[
            (
                "index.html",
                &format!("{HEAD}{BOX}<a href=\"other.html\">More</a>\n"),
            ),
            ("other.html", &format!("{HEAD}<p>{script}\n")),
        ]);
        let server = Server::coding(vec![work, Answer::Refusal(401, "no key")]);
        let outcome = site.start(&server, &["-m", "Add `other.html`."]);
        assert_eq!(
            outcome.text.contains("shows errors in a browser"),
            error.is_some(),
            "{}",
            outcome.text
        );
        outcome.says(error.unwrap_or("Committed"));
    }
}

#[test]
fn a_model_that_is_told_to_use_playwright_sees_no_sample_of_another_runner() {
    for (allowed, shows_sample) in [("", true), ("Tests may use Playwright.\n", false)] {
        let intent = format!("`app.js` draws a box for a name.\n{allowed}");
        let site = Site::without_git(&[("intent.md", &intent)]);
        let server = Server::coding(vec![submit()]);
        site.start(&server, &["--max-iterations", "1"]);
        let prompt = &server.requests(Purpose::Code)[0].prompt;
        assert_eq!(prompt.contains("node:test"), shows_sample, "{prompt}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_model_with_vision_gets_the_picture_even_if_it_has_no_tools() {
    let server = idler().without_tools().with_feature(Feature::Vision);
    let arguments = ["-m", "Centre index.html", "--max-iterations", "1"];
    with_a_page(BOX).start(&server, &arguments);
    assert!(server.requests(Purpose::Code)[0].messages()[0]["images"].is_array());
}
