//! Test support: a gateway process, and HTTP and WebSocket clients for it.

mod accounts;
mod alarms;
mod client;
mod clock;
mod holds;
mod in_process;
mod page;
mod process;

use std::time::{Duration, Instant};

pub use accounts::PASSWORD;
pub use client::{Client, Response};
pub use in_process::InProcessGateway;
pub use page::PageSocket;
pub use process::{Gateway, Site};

pub const FIRE: &str = "[default]Doom/Controls/Fire";
pub const RATE: &str = "[default]Doom/Line/Rate";
pub const RUNNING: &str = "[default]Doom/Line/Running";

/// The timeout of every wait. Only a failing test waits this long.
pub const TEST_TIMEOUT: Duration = Duration::from_secs(60);

/// Polls until `probe` returns `Some`, and panics after [`TEST_TIMEOUT`].
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < TEST_TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, fragment: &str) {
    assert!(text.contains(fragment), "{fragment:?} is not in {text:?}");
}

/// A text that can hardly be compressed.
pub fn noise(seed: usize, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..length).map(|_| random.alphanumeric()).collect()
}
