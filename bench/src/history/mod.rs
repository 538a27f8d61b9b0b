//! The historian: how fast it forwards, and how a trend's cost grows with its range.

pub mod forwarding;
mod ramp;
pub mod trend;

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tagfrag_e2e::Gateway;

/// Far longer than any load here takes.
const PATIENCE: Duration = Duration::from_secs(1800);
const POLL: Duration = Duration::from_millis(10);

/// A gateway that has this project and no other tags.
fn gateway(project: &str, flags: &[&str]) -> Gateway {
    let mut gateway = Gateway::start();
    gateway.stop(Signal::TERM);
    fs::remove_dir_all(gateway.path("data")).unwrap();
    fs::write(gateway.path("project.toml"), project).unwrap();
    gateway.start_again_with(flags);
    gateway
}

/// The declaration of a writable number that keeps history.
fn tag(path: &str) -> String {
    format!("[[tags]]\npath = '{path}'\ntype = 'float'\nhistory = true\n")
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(POLL);
    }
}
