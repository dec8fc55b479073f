//! One visit to a page: it is loaded as on a laptop and as on a phone, and is measured and photographed.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};

use super::devtools::Connection;
use super::fault::{Fault, PHONE_WIDTH};
use crate::Screen;
use crate::code::{pages, start};
use crate::text::one_line;

/// The job writes this to the app's log when the start command has ended.
pub(super) const APP_HAS_ENDED: &str = "ralph-app-has-ended";
const TIME_TO_START: Duration = Duration::from_secs(20);
const TIME_BETWEEN_TRIES: Duration = Duration::from_millis(200);
/// An app may fetch its content after its page has loaded.
const TIME_TO_FETCH: Duration = Duration::from_millis(500);
/// The page's clock is wound forward this far, so that its timers fire.
const PAGE_MILLIS: u32 = 3000;
const MAX_LOG_BYTES: u64 = 64 << 10;
const MAX_ERRORS: usize = 4;
const MAX_UNNAMED_CONTROLS: usize = 5;
/// The roles, as Chromium names them, that a person cannot use without a name.
const CONTROLS: &str = "button link textbox searchbox checkbox radio switch combobox listbox slider spinbutton \
    tab menuitem Date DateTime InputTime ColorWell";

pub(super) enum Target {
    File(PathBuf),
    App {
        /// What the server prints. It may name its port there.
        log: File,
        /// The other ports that it may listen on.
        ports: Vec<u16>,
    },
}

/// What a browser has found on a page.
pub(crate) struct PageView {
    pub errors: Vec<String>,
    pub faults: Vec<Fault>,
    on_a_laptop: Vec<u8>,
    on_a_phone: Vec<u8>,
}

impl PageView {
    /// A PNG that is cropped to the page's content.
    pub(crate) fn picture(&self, screen: Screen) -> &[u8] {
        match screen {
            Screen::Laptop => &self.on_a_laptop,
            Screen::Phone => &self.on_a_phone,
        }
    }

    /// This view, with `change` applied to each text that came from the page.
    pub(super) fn with_texts(mut self, change: impl Fn(&str) -> String) -> Self {
        let elements = self.faults.iter_mut().filter_map(|fault| match fault {
            Fault::ScrollsSideways { element, .. } | Fault::UnnamedControl(element) => {
                Some(element)
            }
            Fault::Shrunk => None,
        });
        for text in self.errors.iter_mut().chain(elements) {
            *text = one_line(&change(text), 300);
        }
        self
    }
}

/// `None` if the page does not load.
pub(super) fn visit(mut browser: Connection, mut target: Target) -> Option<PageView> {
    load(&mut browser, &mut target, Screen::Laptop)?;
    let mut errors: Vec<String> = browser.events.iter().filter_map(error_in).collect();
    errors.truncate(MAX_ERRORS);
    let on_a_laptop = photograph(&mut browser, Screen::Laptop)?;

    load(&mut browser, &mut target, Screen::Phone)?;
    let mut faults = Vec::from_iter(fault_of_width(&mut browser));
    faults.extend(unnamed_controls(&mut browser)?);
    Some(PageView {
        errors,
        faults,
        on_a_laptop,
        on_a_phone: photograph(&mut browser, Screen::Phone)?,
    })
}

fn load(browser: &mut Connection, target: &mut Target, screen: Screen) -> Option<()> {
    browser.open_tab()?;
    for method in ["Page.enable", "Runtime.enable", "Log.enable"] {
        browser.call(method, json!({}))?;
    }
    let metrics = match screen {
        Screen::Laptop => {
            json!({ "width": 1200, "height": 750, "deviceScaleFactor": 1, "mobile": false })
        }
        Screen::Phone => {
            json!({ "width": PHONE_WIDTH, "height": 844, "deviceScaleFactor": 1, "mobile": true })
        }
    };
    browser.call("Emulation.setDeviceMetricsOverride", metrics)?;
    match target {
        Target::File(path) => {
            navigate(browser, url::Url::from_file_path(path).ok()?.as_str())?.then_some(())?;
        }
        Target::App { log, ports } => {
            open_app(browser, log, ports)?;
            std::thread::sleep(TIME_TO_FETCH);
        }
    }
    let policy = json!({ "policy": "advance", "budget": PAGE_MILLIS, "maxVirtualTimeTaskStarvationCount": 100 });
    browser.call("Emulation.setVirtualTimePolicy", policy)?;
    browser.wait_for("Emulation.virtualTimeBudgetExpired")
}

/// Whether `address` answers. If it does, the page has loaded.
fn navigate(browser: &mut Connection, address: &str) -> Option<bool> {
    browser.events.clear();
    let result = browser.call("Page.navigate", json!({ "url": address }))?;
    browser.wait_for("Page.loadEventFired")?;
    Some(result["errorText"].is_null())
}

fn open_app(browser: &mut Connection, log: &mut File, ports: &[u16]) -> Option<()> {
    let began = Instant::now();
    while began.elapsed() < TIME_TO_START {
        let mut printed = Vec::new();
        log.rewind().ok()?;
        log.take(MAX_LOG_BYTES).read_to_end(&mut printed).ok()?;
        let printed = String::from_utf8_lossy(&printed);
        for port in start::port_in(&console::strip_ansi_codes(&printed))
            .iter()
            .chain(ports)
        {
            if navigate(browser, &format!("http://localhost:{port}/"))? {
                return shows_a_page(browser).then_some(());
            }
        }
        if printed.contains(APP_HAS_ENDED) {
            break;
        }
        std::thread::sleep(TIME_BETWEEN_TRIES);
    }
    None
}

/// An error's page is not the app, and nor is an answer in JSON.
fn shows_a_page(browser: &mut Connection) -> bool {
    let expression = "document.contentType === 'text/html' && \
        !(performance.getEntriesByType('navigation')[0]?.responseStatus >= 400)";
    evaluate(browser, expression) == Some(true.into())
}

/// The error that `event` reports: an exception, a call of `console.error`, or a file of the page that is missing.
fn error_in(event: &Value) -> Option<String> {
    let details = &event["params"];
    match event["method"].as_str()? {
        "Runtime.exceptionThrown" => {
            let details = &details["exceptionDetails"];
            let message = text_of(&details["exception"]);
            let file = details["url"]
                .as_str()
                .unwrap_or_default()
                .rsplit('/')
                .next()?;
            let line = details["lineNumber"].as_u64()? + 1;
            Some(format!(
                "Uncaught {} at {file}:{line}",
                message.lines().next()?
            ))
        }
        "Runtime.consoleAPICalled" if details["type"] == "error" => {
            Some(Vec::from_iter(details["args"].as_array()?.iter().map(text_of)).join(" "))
        }
        "Log.entryAdded" if details["entry"]["source"] == "network" => {
            let file = details["entry"]["url"].as_str()?.strip_prefix("file://")?;
            Some(format!("cannot load {}", file.rsplit('/').next()?))
        }
        _ => None,
    }
}

/// A JavaScript value, as a console shows it.
fn text_of(object: &Value) -> String {
    let text = object["value"].as_str().or(object["description"].as_str());
    text.map_or_else(|| object["value"].to_string(), str::to_owned)
}

fn evaluate(browser: &mut Connection, expression: &str) -> Option<Value> {
    let parameters = json!({ "expression": expression, "returnByValue": true });
    Some(browser.call("Runtime.evaluate", parameters)?["result"]["value"].take())
}

fn photograph(browser: &mut Connection, screen: Screen) -> Option<Vec<u8>> {
    let mut clip = evaluate(browser, &format!("({})()", pages::CONTENT_BOX))?;
    clip.as_object_mut()?.insert("scale".to_owned(), 1.into());
    if screen == Screen::Phone {
        // The picture keeps the screen's edges, so that it shows what is too small, or does not fit.
        let width = evaluate(browser, "document.documentElement.clientWidth")?.as_u64()?;
        clip["x"] = 0.into();
        clip["width"] = width.into();
        clip["scale"] = (PHONE_WIDTH as f64 / width as f64).into();
    }
    let parameters = json!({ "clip": clip, "captureBeyondViewport": true });
    let picture = browser.call("Page.captureScreenshot", parameters)?;
    let encoded = picture["data"].as_str()?;
    base64::engine::general_purpose::STANDARD
        .decode(encoded)
        .ok()
}

fn fault_of_width(browser: &mut Connection) -> Option<Fault> {
    if evaluate(browser, "document.documentElement.clientWidth")?.as_u64()? > PHONE_WIDTH {
        return Some(Fault::Shrunk);
    }
    let width = evaluate(browser, "document.documentElement.scrollWidth")?.as_u64()?;
    if width <= PHONE_WIDTH {
        return None;
    }
    let expression = format!("({})()", include_str!("widest_element.js"));
    let widest = browser.call("Runtime.evaluate", json!({ "expression": expression }))?;
    let element = opening_tag(browser, json!({ "objectId": widest["result"]["objectId"] }))?;
    Some(Fault::ScrollsSideways { width, element })
}

fn unnamed_controls(browser: &mut Connection) -> Option<Vec<Fault>> {
    let tree = browser.call("Accessibility.getFullAXTree", json!({}))?;
    let mut faults = Vec::new();
    for node in tree["nodes"].as_array().into_iter().flatten() {
        let is_a_control = CONTROLS
            .split(' ')
            .any(|role| node["role"]["value"] == role);
        let name = node["name"]["value"].as_str().unwrap_or_default();
        if is_a_control && name.trim().is_empty() && faults.len() < MAX_UNNAMED_CONTROLS {
            let element = opening_tag(
                browser,
                json!({ "backendNodeId": node["backendDOMNodeId"] }),
            )?;
            let fault = Fault::UnnamedControl(element);
            if !faults.contains(&fault) {
                faults.push(fault);
            }
        }
    }
    Some(faults)
}

/// For example `<input id="amount">`. `element` says which element is meant.
fn opening_tag(browser: &mut Connection, element: Value) -> Option<String> {
    let described = browser.call("DOM.describeNode", element)?;
    let node = &described["node"];
    let mut tag = format!("<{}", node["localName"].as_str().unwrap_or("body"));
    let attributes = node["attributes"].as_array().map_or(&[][..], Vec::as_slice);
    for pair in attributes.chunks_exact(2) {
        if let Some(name @ ("id" | "class" | "type" | "name" | "href")) = pair[0].as_str() {
            tag += &format!(" {name}={}", pair[1]);
        }
    }
    Some(tag + ">")
}
