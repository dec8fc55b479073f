//! Checks that the guard judges any text without a crash or a hang. No input is ever run.
#![no_main]

use ralph_guard::{Reply, SedDialect, approve, approve_reply};

/// libFuzzer's own hook aborts on every panic, even on a panic of the shell parser that the guard
/// catches. This hook only prints. A panic that the guard does not catch still aborts.
fn print_panics() {
    std::panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
}

libfuzzer_sys::fuzz_target!(init: print_panics(), |text: &str| {
    let _ = Reply::parse(text);
    let _ = approve_reply(text, SedDialect::Gnu);
    let _ = approve(text, SedDialect::Bsd);
});
