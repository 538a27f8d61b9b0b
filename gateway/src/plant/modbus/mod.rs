//! To be written.

use super::Port;

/// A device's settings and points.
#[derive(Debug, PartialEq)]
pub struct Client {}

impl Client {
    /// Makes one connection and serves it until it is lost. Returns why, as a sentence.
    pub async fn run(&self, _port: &Port) -> String {
        String::new()
    }
}

/// What the project publishes.
#[derive(Debug, Default, PartialEq)]
pub struct Map {}
