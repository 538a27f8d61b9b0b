//! Independent peers on loopback, for the tests of the plant protocols.
//!
//! A test that uses this has `plant` in its module's path, so that `ops/test plant` runs them all.

mod example;
pub mod mosquitto;
pub mod opcua;
mod port;
mod process;

pub use example::example;
pub use port::Port;
pub use process::Peer;
