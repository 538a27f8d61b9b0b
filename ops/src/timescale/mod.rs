//! A real TimescaleDB on Linux, for the tests and for `ops/run --timescale`.

mod account;
pub mod demo;
mod install;
mod postgresql;
mod server;

pub use account::Account;
pub use install::{Flavour, Installation};
pub use server::{Cluster, Server};
