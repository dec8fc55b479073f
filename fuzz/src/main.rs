//! Any text gets a verdict, with no panic and no hang.
#![no_main]

use ralph_guard::{Reply, Sed, approve, judge};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Reply::read(text);
    let _ = judge(text, Sed::Gnu);
    let _ = approve(text, Sed::Bsd);
});
