//! The historian: what a sample costs to store and to forward, and how a trend's cost grows with its range.

mod device;
pub mod forwarding;
mod ramp;
pub mod storage;
pub mod trend;

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tagfrag_e2e::Gateway;

/// Far longer than any of these benchmarks takes.
const TIMEOUT: Duration = Duration::from_secs(1800);
const POLL: Duration = Duration::from_millis(10);

/// Starts a gateway with exactly this project and an empty data folder.
fn gateway(project: &str, flags: &[&str]) -> Gateway {
    let mut gateway = Gateway::start();
    gateway.stop(Signal::TERM);
    fs::remove_dir_all(gateway.path("data")).unwrap();
    fs::write(gateway.path("project.toml"), project).unwrap();
    gateway.start_again_with(flags);
    gateway
}

/// The project file's entry for a writable float tag with history.
fn tag(path: &str) -> String {
    format!("[[tags]]\npath = '{path}'\ntype = 'float'\nhistory = true\n")
}

fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(began.elapsed() < TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(POLL);
    }
}
