//! Any text gets a verdict, with no crash and no hang.
#![no_main]

use ralph_guard::{Reply, Sed, approve, judge};

/// The guard turns a panic of its shell parser into a refusal, so those are listed; any that escapes still aborts.
fn list_panics() {
    std::panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
}

libfuzzer_sys::fuzz_target!(init: list_panics(), |text: &str| {
    let _ = Reply::read(text);
    let _ = judge(text, Sed::Gnu);
    let _ = approve(text, Sed::Bsd);
});
