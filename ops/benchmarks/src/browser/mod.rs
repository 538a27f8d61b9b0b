//! What a game costs the page that hosts it.

pub mod cpu;
pub mod latency;
pub mod start;
mod throttle;
pub mod whole;

/// The two kinds of origin, each as its label, its host and the best encoding that Chromium
/// accepts.
const ORIGINS: [(&str, &str, &str); 2] = [
    ("HTTPS or localhost", "127.0.0.1", "br"),
    ("plain HTTP", "hmi.test", "gzip"),
];

pub fn block_on(measure: impl Future<Output = ()>) {
    tokio::runtime::Runtime::new().unwrap().block_on(measure);
}
